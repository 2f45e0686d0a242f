// Starts the children, and reads their answers.
#include "base/file.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/system.h"
#include "doctor/doctor.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdlib.h>

enum { MAX_ANSWER_BYTES = 16 << 20, SHOWN_LOG_BYTES = 400, MAX_FIELDS = 13 };

typedef struct {
  findings *found;
  const doctor_request *request;
  const char *program;
  const char *folder; // Takes all that the children write, their caches too.
} trials;

typedef struct {
  const char *result, *message;
} verdict;

typedef struct {
  LIST(doctor_device) devices;
  verdict listing, test;
} answer;

static verdict verdict_of(const char *failure) { return (verdict){*failure ? "failed" : "ok", failure}; }

static void read_line(arena *pool, const char *line, answer *out) {
  const char *fields[MAX_FIELDS];
  for (size_t i = 0; i < MAX_FIELDS; i++) {
    size_t length = strcspn(line, "\t");
    fields[i] = arena_string(pool, line, length);
    line += length + (line[length] != '\0');
  }
  if (same(fields[0], "listed")) out->listing = verdict_of(fields[1]);
  if (same(fields[0], "tried")) out->test = verdict_of(fields[1]);
  if (!same(fields[0], "device")) return;
  doctor_device device = {.name = fields[1],
                          .driver = arena_string(pool, fields[1], strcspn(fields[1], ":")),
                          .kind = fields[2],
                          .model = fields[3],
                          .detail = fields[4],
                          .units = strtoll(fields[5], NULL, 10),
                          .memory_bytes = strtoll(fields[6], NULL, 10),
                          .has_doubles = same(fields[7], "1"),
                          .vendor = fields[8],
                          .version = fields[9],
                          .driver_version = fields[10],
                          .platform_vendor = fields[11],
                          .platform = strtoll(fields[12], NULL, 10),
                          .result = "not tried",
                          .message = ""};
  LIST_PUSH(pool, out->devices, device);
}

// How a child ended that left a step unfinished, with its last words.
static verdict verdict_of_end(arena *pool, process_end end, const char *reason, const char *log_path) {
  size_t length = 0;
  const char *log = file_read(pool, log_path, MAX_ANSWER_BYTES, &length);
  text message = {.pool = pool};
  text_format(&message, "the process %s", end == PROCESS_ENDED ? "ended without an answer" : reason);
  const char *separator = ", and wrote: ";
  if (log && length > SHOWN_LOG_BYTES) log += length - SHOWN_LOG_BYTES;
  for (const char **word = split_at(pool, log, " \t\r\n"); *word; word++, separator = " ")
    text_format(&message, "%s%s", separator, *word);
  return (verdict){end == PROCESS_CRASHED ? "crashed"
                   : end == PROCESS_LATE  ? "timed out"
                                          : "failed",
                   text_string(&message)};
}

// `changes` are up to two more for its environment.
static answer ask_child(const trials *in, const char *task, const char *const changes[2]) {
  arena *pool = in->found->pool;
  const char *answer_path = path_join(pool, in->folder, "answer"),
             *log_path = path_join(pool, in->folder, "log");
  LIST(const char *) arguments = {0};
  LIST_PUSH(pool, arguments, in->program);
  for (const char *const *word = in->request->command + 1; *word; word++) LIST_PUSH(pool, arguments, *word);
  const char *last[] = {task, answer_path, NULL};
  for (size_t i = 0; i < COUNT_OF(last); i++) LIST_PUSH(pool, arguments, last[i]);

  const char *pocl_cache = settings_variable("POCL_CACHE_DIR");
  const char *variables[] = {arena_format(pool, TEMPORARIES_VARIABLE "=%s", in->folder),
                             arena_format(pool, "WEFT_CACHE_DIR=%s", in->folder),
                             arena_format(pool, "POCL_CACHE_DIR=%s", pocl_cache ? pocl_cache : in->folder),
                             arena_format(pool, "CUDA_CACHE_PATH=%s", in->folder),
                             changes[0],
                             changes[1],
                             NULL};
  file_remove(answer_path);
  process_terms terms = {variables, in->request->seconds, host_interrupts};
  process_end end = process_supervise(pool, arguments.items, log_path, &terms);
  if (end == PROCESS_INTERRUPTED) arena_fail(pool, WEFT_ERROR_CANCELLED, "the diagnosis was interrupted");
  verdict unfinished = verdict_of_end(pool, end, arena_format(pool, "%s", weft_last_error()), log_path);

  size_t length = 0;
  const char **lines = split_at(pool, file_read(pool, answer_path, MAX_ANSWER_BYTES, &length), "\n");
  answer out = {.listing = unfinished, .test = unfinished};
  if (*lines && same(*lines, DOCTOR_ANSWER_FORMAT)) {
    while (*++lines) read_line(pool, *lines, &out);
  } else {
    // It never reached a driver, so none is to blame.
    out.listing = out.test = (verdict){"not tried", unfinished.message};
  }
  // A driver may also break down as the process exits.
  if (end != PROCESS_ENDED && same(out.test.result, "ok")) out.test = unfinished;
  return out;
}

// The child has a cache of its own, in which it would find no plugin.
static const char *plugin_variable(arena *pool, const doctor_driver *plugin) {
  char *variable = arena_format(pool, "PJRT_PLUGIN_PATH_%s=%s", plugin->name + strlen("xla:"), plugin->path);
  for (char *letter = variable; *letter != '='; letter++)
    if (*letter >= 'a' && *letter <= 'z') *letter = (char)(*letter - 'a' + 'A');
  return variable;
}

// Each device has a child of its own, so that one which crashes hides no other.
static void try_driver(const trials *in, doctor_driver *driver) {
  arena *pool = in->found->pool;
  const char *changes[2] = {*driver->path ? plugin_variable(pool, driver) : NULL};
  bool lists_only = in->request->flags & WEFT_LIST_ONLY;
  answer first = ask_child(in, arena_format(pool, "%s %d", driver->name, lists_only ? -1 : 0), changes);
  driver->result = first.listing.result;
  driver->message = first.listing.message;
  for (size_t i = 0; i < first.devices.count; i++) {
    doctor_device device = first.devices.items[i];
    if (!lists_only) {
      verdict test =
          i ? ask_child(in, arena_format(pool, "%s %zu", driver->name, i), changes).test : first.test;
      device.result = test.result;
      device.message = test.message;
    }
    LIST_PUSH(pool, in->found->devices, device);
  }
}

// A loader passes over a broken driver in silence, or dies with it. To learn which, it is shown one at a
// time.
static void try_vendor_files(const trials *in) {
  findings *found = in->found;
  arena *pool = found->pool;
  size_t platform_count = 0;
  EACH (doctor_device, device, found->devices)
    if (device->platform >= 0) platform_count = (size_t)device->platform + 1;
  const char *changes[2] = {arena_format(pool, "OCL_ICD_VENDORS=%s/", in->folder), "OCL_ICD_FILENAMES"};
  EACH (doctor_vendor_file, vendor, found->vendor_files) {
    verdict alone = verdict_of("");
    if (!*vendor->library) continue;
    if (platform_count < found->vendor_files.count || !*vendor->path) {
      if (!file_write(pool, path_join(pool, in->folder, "only.icd"), vendor->library,
                      strlen(vendor->library)))
        arena_abandon(pool, WEFT_ERROR_SYSTEM);
      alone = ask_child(in, arena_format(pool, "library %s", vendor->library), changes).listing;
    }
    vendor->result = alone.result;
    vendor->message = alone.message;
  }
}

static void try_drivers(void *context) {
  const trials *in = context;
  EACH (doctor_driver, driver, in->found->drivers) {
    if (went_wrong(driver->result) || (in->request->driver && !begins(driver->name, in->request->driver)))
      continue;
    try_driver(in, driver);
    if (same(driver->result, "not tried")) {
      add_problem(in->found, "child_failed", "",
                  (remedy){"Check that this program starts.", shell_word(in->found->pool, in->program)},
                  "No more devices could be tried, because %s.", driver->message);
      return;
    }
    if (same(driver->name, "opencl")) try_vendor_files(in);
  }
}

void run_trials(findings *found, const doctor_request *request) {
  trials in = {.found = found, .request = request, .program = process_find(found->pool, request->command[0])};
  if (!in.program)
    arena_fail(found->pool, WEFT_ERROR_ARGUMENT,
               "the program `%s`, which is to try the devices, was not found", request->command[0]);
  in.folder = folder_create_unique(found->pool, folder_for_temporaries(found->pool));
  if (!in.folder) {
    remedy cure = {"Name a folder that you can write.", "export TMPDIR=\"$HOME\""};
    add_problem(found, "no_temporary_folder", "", cure,
                "No device could be tried, and `cpu` can compile nothing: %s.", weft_last_error());
    return;
  }
  weft_status status = arena_run(found->pool, try_drivers, &in);
  system_remove_tree(in.folder);
  if (status != WEFT_OK) arena_abandon(found->pool, status);
}
