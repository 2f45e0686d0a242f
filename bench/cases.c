#define _POSIX_C_SOURCE 200809L
#include "cases.h"

#include "base/file.h"
#include "parallel.h"

#include <stdlib.h>
#include <string.h>

enum { NAME, CPU_RANGE, GPU_RANGE, GROUP, CPU_ARGUMENTS, GPU_ARGUMENTS, COLUMNS };
enum { MAX_FILE_BYTES = 1 << 20 };

typedef struct {
  arena *pool;
  const char *path;
  bool gpu_sizes;
  case_list cases;
} reader;

static _Noreturn void refuse(const reader *r, const char *what, const char *field) {
  arena_fail(r->pool, WEFT_ERROR_ARGUMENT, "%s: `%s` is not %s", r->path, field, what);
}

static char *read_text(const reader *r, const char *path) {
  size_t length = 0;
  char *bytes = file_read(r->pool, path, MAX_FILE_BYTES, &length);
  if (!bytes) arena_abandon(r->pool, WEFT_ERROR_ARGUMENT);
  return bytes;
}

// Returns the rank.
static int parse_sizes(const reader *r, const char *field, size_t sizes[3]) {
  const char *at = field;
  for (int axis = 0; axis < 3; axis++) {
    char *end = NULL;
    sizes[axis] = strtoull(at, &end, 10);
    if (!sizes[axis] || (*end && *end != 'x')) break;
    if (!*end) return axis + 1;
    at = end + 1;
  }
  refuse(r, "a size such as 1024x768", field);
}

static case_argument parse_argument(const reader *r, char *field) {
  static const weft_dtype dtypes[] = {WEFT_I32, WEFT_F32, WEFT_F64};
  for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
    if (strncmp(field, weft_dtype_name(dtypes[i]), 3) != 0) continue;
    case_argument argument = {.dtype = dtypes[i]};
    char *at = field + 3;
    if (*at == '[') argument.count = strtoull(at + 1, &at, 10);
    if (*at != (argument.count ? ']' : '=')) break;
    if (argument.count && (at[1] == '<' || at[1] == '/')) argument.form = *++at;
    argument.value = strtod(at + 1, &at);
    if (!*at) return argument;
  }
  refuse(r, "an argument such as f64[100]+0.5 or i32=2", field);
}

static bench_case parse_row(const reader *r, char *row) {
  char *columns[COLUMNS];
  char *rest = NULL;
  for (int i = 0; i < COLUMNS; i++) {
    columns[i] = strtok_r(i ? NULL : row, "\t", &rest);
    if (!columns[i]) refuse(r, "followed by five columns", row);
  }
  bench_case parsed = {.name = columns[NAME]};
  parsed.rounding_decides = !strcmp(parsed.name, "escape");
  parsed.source = read_text(r, arena_format(r->pool, "%s/%s.cl", BENCH_KERNELS, parsed.name));
  parsed.range.rank = parse_sizes(r, columns[r->gpu_sizes ? GPU_RANGE : CPU_RANGE], parsed.range.size);
  if (strcmp(columns[GROUP], "auto") != 0 &&
      parse_sizes(r, columns[GROUP], parsed.range.group) != parsed.range.rank)
    refuse(r, "a group with the rank of its range", columns[GROUP]);

  char *arguments = columns[r->gpu_sizes ? GPU_ARGUMENTS : CPU_ARGUMENTS];
  for (char *field = strtok_r(arguments, " ", &rest); field; field = strtok_r(NULL, " ", &rest)) {
    if (parsed.argument_count == CASE_MAX_ARGUMENTS) refuse(r, "within the limit of 16 arguments", field);
    parsed.arguments[parsed.argument_count++] = parse_argument(r, field);
  }
  return parsed;
}

static void read_table(void *context) {
  reader *r = context;
  char *rest = NULL;
  if (!strtok_r(read_text(r, r->path), "\r\n", &rest)) return;
  for (char *row = strtok_r(NULL, "\r\n", &rest); row; row = strtok_r(NULL, "\r\n", &rest))
    LIST_PUSH(r->pool, r->cases, parse_row(r, row));
}

weft_status cases_read(arena *pool, const char *path, bool gpu_sizes, case_list *out) {
  reader r = {.pool = pool, .path = path, .gpu_sizes = gpu_sizes};
  weft_status status = arena_run(pool, read_table, &r);
  if (status == WEFT_OK) *out = r.cases;
  return status;
}

const bench_case *cases_find(const case_list *cases, const char *name) {
  for (size_t i = 0; i < cases->count; i++)
    if (!strcmp(cases->items[i].name, name)) return &cases->items[i];
  return NULL;
}

size_t case_data_bytes(const case_argument *argument) {
  return (argument->count ? argument->count : 1) * weft_dtype_size(argument->dtype);
}

// A linear congruential generator, with the constants of Knuth's MMIX.
static const uint64_t multiplier = 6364136223846793005U, increment = 1442695040888963407U;

// The state after `count` draws, by repeated squaring.
static uint64_t skip_draws(uint64_t state, size_t count) {
  for (uint64_t times = multiplier, plus = increment; count; count /= 2) {
    if (count % 2) state = state * times + plus;
    plus *= times + 1;
    times *= times;
  }
  return state;
}

static double draw(uint64_t *state, int bits) {
  *state = *state * multiplier + increment;
  return (double)(int64_t)(*state >> (64 - bits)) / (double)((int64_t)1 << bits);
}

static void set_element(weft_dtype dtype, void *data, size_t i, double value) {
  if (dtype == WEFT_I32) ((int32_t *)data)[i] = (int32_t)value;
  if (dtype == WEFT_F32) ((float *)data)[i] = (float)value;
  if (dtype == WEFT_F64) ((double *)data)[i] = value;
}

static void rise(const case_argument *argument, uint64_t seed, void *data) {
  double total = 0;
  double sum = 0;
  uint64_t ahead = seed;
  for (size_t i = 1; i < argument->count; i++) total += draw(&ahead, 53);
  for (size_t i = 0; i < argument->count; i++) {
    set_element(argument->dtype, data, i, i ? sum / total * argument->value : 0);
    sum += draw(&seed, 53);
  }
}

typedef struct {
  const case_argument *argument;
  uint64_t seed;
  void *data;
} filling;

static void fill_block(void *context, size_t first, size_t end) {
  const filling *f = context;
  weft_dtype dtype = f->argument->dtype;
  bool is_below = f->argument->form == '<';
  double least = is_below ? 0 : f->argument->value;
  double spread = is_below ? f->argument->value : f->argument->count && dtype != WEFT_I32;
  uint64_t state = skip_draws(f->seed, first);
  for (size_t i = first; i < end; i++)
    set_element(dtype, f->data, i,
                least + spread * (dtype == WEFT_F32 ? draw(&state, 24) : draw(&state, 53)));
}

void *case_make_data(const case_argument *argument, uint64_t seed) {
  filling f = {argument, seed, malloc(case_data_bytes(argument))};
  if (!f.data) return NULL;
  if (argument->form == '/')
    rise(argument, seed, f.data);
  else
    in_parallel(argument->count ? argument->count : 1, PARALLEL_BLOCK, fill_block, &f);
  return f.data;
}
