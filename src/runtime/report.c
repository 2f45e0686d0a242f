#include "runtime/report.h"

#include "base/decimal.h"
#include "runtime/host.h"

#include <inttypes.h>
#include <string.h>

// ---- Faults ----

typedef struct {
  arena pool;
  const driver_launch *launch;
  const driver_report *report;
} fault;

static uint64_t size_of(const ir_memory *memory, const driver_launch *launch) {
  if (memory->parameter >= 0) return launch->arguments[memory->parameter].memory.size;
  if (memory->count_parameter >= 0)
    return memory->size * (uint32_t)launch->arguments[memory->count_parameter].bits;
  return memory->size;
}

// Names the first element of the access that is outside. A wild index may have wrapped around as a count of
// bytes, so the division comes first.
static void word_bounds(text *out, const ir_site *site, int64_t value, uint64_t size) {
  int64_t element_size = site->memory->element_size ? site->memory->element_size : 1;
  uint64_t length = size / (uint64_t)element_size;
  bool is_in_elements = site->scale % element_size == 0;
  int64_t rest =
      is_in_elements ? site->bias : (int64_t)((uint64_t)value * (uint64_t)site->scale + (uint64_t)site->bias);
  uint64_t whole = is_in_elements ? (uint64_t)value * (uint64_t)(site->scale / element_size) : 0;
  int64_t element = (int64_t)(whole + (uint64_t)(rest / element_size - (rest % element_size < 0)));
  if (element >= 0 && (uint64_t)element < length) element = (int64_t)length;
  text_format(out, " at element %" PRId64 " (it has %" PRIu64 ")", element, length);
}

static void word_access(text *out, const ir_site *site, int64_t value, const driver_launch *launch) {
  const char *verb = site->is_write ? "write" : "read";
  if (!site->memory) {
    text_format(out, "%s through a null or invalid pointer", verb);
  } else if (site->kind == IR_FAULT_POINTER) {
    text_format(out, "%s of `%s`, which is read-only", verb, site->memory->name);
  } else if (site->kind == IR_FAULT_ALIGNMENT) {
    int64_t offset = (int64_t)((uint64_t)value * (uint64_t)site->scale + (uint64_t)site->bias);
    text_format(out, "misaligned %s of `%s` at byte %" PRId64, verb, site->memory->name, offset);
  } else {
    text_format(out, "out-of-bounds %s of `%s`", verb, site->memory->name);
    word_bounds(out, site, value, size_of(site->memory, launch));
  }
}

static void word_item(text *out, const fault *it, uint64_t first) {
  uint64_t rank = it->launch->range.rank;
  text_add(out, rank > 1 ? "item (" : "item ");
  for (uint64_t axis = 0; axis < rank; axis++)
    text_format(out, "%s%" PRIu64, axis ? ", " : "", it->report->fault.item[axis] + first);
  if (rank > 1) text_add(out, ")");
}

// See <weft/internal/require.h>.
static const char CITES_SOURCE[] = "%@";

static void word_requirement(void *context) {
  fault *it = context;
  int64_t value = it->report->fault.value;
  text out = {.pool = &it->pool};
  for (const char *p = it->report->site.message; *p; p++) {
    if (p[0] != '%' || p[1] != 'd')
      text_append(&out, p, 1);
    else if (value == INT32_MIN || value == INT64_MIN)
      text_add(&out, "NA");
    else
      text_format(&out, "%" PRId64, value);
    p += p[0] == '%' && (p[1] == 'd' || p[1] == '%');
  }
  text_add(&out, "\nThis happened at ");
  word_item(&out, it, 1);
  arena_fail(&it->pool, WEFT_ERROR_FAULT, "%s.", text_string(&out));
}

static void word_fault(void *context) {
  fault *it = context;
  const ir_site *site = &it->report->site;
  const ir_fault_record *record = &it->report->fault;
  text sentence = {.pool = &it->pool}, message = {.pool = &it->pool};
  if (!site->at.file) text_format(&sentence, "%s: ", it->launch->kernel->name);
  if (site->kind == IR_FAULT_DIVISION)
    text_add(&sentence, "integer division by zero");
  else if (site->kind == IR_FAULT_RECURSION)
    text_add(&sentence, "recursion is too deep");
  else if (site->kind == IR_FAULT_REQUIRE)
    text_add(&sentence, site->message + strlen(CITES_SOURCE));
  else
    word_access(&sentence, site, record->value, it->launch);

  text_add(&sentence, ", by ");
  word_item(&sentence, it, 0);
  source_describe(&message, site->at, text_string(&sentence));
  arena_fail(&it->pool, WEFT_ERROR_FAULT, "%s", text_string(&message));
}

weft_status report_fault(const driver_launch *launch, const driver_report *report) {
  fault it = {.launch = launch, .report = report};
  bool is_required = report->site.kind == IR_FAULT_REQUIRE &&
                     strncmp(report->site.message, CITES_SOURCE, strlen(CITES_SOURCE)) != 0;
  weft_status status = arena_run(&it.pool, is_required ? word_requirement : word_fault, &it);
  arena_free(&it.pool);
  return status;
}

// ---- printf ----

typedef struct {
  arena pool;
  const weft_kernel *kernel;
  const uint64_t *log;
} printout;

// `conversion` runs from its % to its letter.
static void print_operand(text *out, const char *conversion, size_t length, uint64_t operand) {
  char letter = conversion[length - 1];
  bool is_integer = strchr("diouxX", letter);
  const char *spelling =
      arena_format(out->pool, "%.*s%s%c", (int)length - 1, conversion, is_integer ? "ll" : "", letter);
  double real = 0;
  memcpy(&real, &operand, sizeof real);
  if (is_integer)
    text_format(out, spelling, (unsigned long long)operand);
  else if (letter == 'c')
    text_format(out, spelling, (int)(unsigned char)operand);
  else
    text_decimal(out, spelling, real);
}

static void print_record(text *out, const ir_format *format, const uint64_t *operands) {
  const uint64_t *end = operands + format->count;
  for (const char *p = format->text; *p;) {
    size_t length = *p == '%' ? 2 + strspn(p + 1, "-+ #0123456789.") : strcspn(p, "%");
    char last = p[length - 1];
    if (*p != '%')
      text_append(out, p, length);
    else if (last == '%')
      text_add(out, "%");
    else if (last && strchr("diouxXcaAeEfFgG", last) && operands < end)
      print_operand(out, p, length, *operands++);
    else
      return;
    p += length;
  }
}

// An unchecked kernel may have overwritten the log, so nothing in it is trusted.
static void print_log(void *context) {
  printout *it = context;
  const ir_module *module = it->kernel->module->ir;
  uint64_t taken = (uint32_t)it->log[0], end = taken < IR_LOG_WORDS ? taken + 1 : IR_LOG_WORDS;
  text out = {.pool = &it->pool};
  for (uint64_t at = 1; at < end && it->log[at] && it->log[at] <= module->formats.count;) {
    const ir_format *format = &module->formats.items[it->log[at++] - 1];
    if (format->count > end - at) break;
    print_record(&out, format, it->log + at);
    at += format->count;
  }
  weft_status status = host_print(text_string(&out), out.length);
  if (status != WEFT_OK) arena_abandon(&it->pool, status);
  if (taken >= IR_LOG_WORDS)
    host_warn("some output of `%s` was lost: a launch can print %d values and calls in all",
              it->kernel->info.name, IR_LOG_WORDS - 1);
}

weft_status report_log(const weft_kernel *kernel, const uint64_t *log) {
  printout it = {.kernel = kernel, .log = log};
  weft_status status = arena_run(&it.pool, print_log, &it);
  arena_free(&it.pool);
  return status;
}
