// Running tests, and tidying up after each.
#define _GNU_SOURCE
#include "support/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// PoCL, its LLVM and the MLIR within XLA leak a little for each program that they build.
const char *__lsan_default_suppressions(void) {
  return "leak:libpocl\nleak:libLLVM\nleak:mlir::StorageUniquer\n";
}
const char *__lsan_default_options(void) { return "print_suppressions=0"; }
// LLVM allocates so much that ASan's defaults double the time of each of PoCL's builds. Some tests ask for
// more memory than there is. ASan may misjudge a loaded library's thread-local block, and crash on it at
// exit.
const char *__asan_default_options(void) {
  return "quarantine_size_mb=16:malloc_context_size=8:allocator_release_to_os_interval_ms=-1:"
         "allocator_may_return_null=1:intercept_tls_get_addr=0";
}

typedef struct chore {
  struct chore *next;
  void (*release)(void *object);
  void *object;
} chore;

static chore *chores;

static struct {
  char *bytes;
  size_t length;
} outputs[2];

void at_test_end(void (*release)(void *object), void *object) {
  chore *added = malloc(sizeof *added);
  assert_non_null(added);
  *added = (chore){chores, release, object};
  chores = added;
}

void *test_memory(size_t count, size_t size) {
  void *memory = calloc(count + 1, size);
  assert_non_null(memory);
  at_test_end(free, memory);
  return memory;
}

static char *test_string(const char *from) {
  size_t size = strlen(from) + 1;
  return memcpy(test_memory(size, 1), from, size);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_tree(void *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *test_folder(void) {
  char *path = test_string("/tmp/weft-test-XXXXXX");
  assert_non_null(mkdtemp(path));
  at_test_end(remove_tree, path);
  return path;
}

static void set_variable(void *name_and_value) {
  const char *const *pair = name_and_value;
  assert_int_equal(pair[1] ? setenv(pair[0], pair[1], 1) : unsetenv(pair[0]), 0);
}

void test_variable(const char *name, const char *value) {
  const char **before = test_memory(2, sizeof *before), *current = getenv(name);
  before[0] = test_string(name);
  before[1] = current ? test_string(current) : NULL;
  at_test_end(set_variable, before);
  set_variable((const char *[]){name, value});
}

static void keep_output(weft_output kind, const char *text, size_t length, void *context) {
  (void)context;
  char *bytes = realloc(outputs[kind].bytes, outputs[kind].length + length + 2);
  assert_non_null(bytes);
  memcpy(bytes + outputs[kind].length, text, length);
  outputs[kind].bytes = bytes;
  outputs[kind].length += length;
  if (kind == WEFT_OUTPUT_WARNING) bytes[outputs[kind].length++] = '\n';
  bytes[outputs[kind].length] = '\0';
}

const char *take_output(weft_output kind) {
  char *taken = outputs[kind].bytes;
  outputs[kind].bytes = NULL;
  outputs[kind].length = 0;
  at_test_end(free, taken);
  return taken ? taken : "";
}

static weft_device *current_device;

static int set_up(void **state) {
  *state = current_device;
  weft_set_output_handler(keep_output, NULL);
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  weft_set_interrupt_handler(NULL, NULL);
  // One test's failed work must not surface in the next.
  if (current_device) weft_device_sync(current_device);
  take_output(WEFT_OUTPUT_PRINT);
  const char *warnings = take_output(WEFT_OUTPUT_WARNING);
  if (warnings[0]) print_message("%s", warnings);
  while (chores) {
    chore next = *chores;
    free(chores);
    chores = next.next;
    next.release(next.object);
  }
  return 0;
}

static void skip_as_asked(void **state) {
  (void)state;
  print_message("Skipping: WEFT_TEST_SKIP names it\n");
  skip();
}

static bool is_skipped(const char *name) {
  const char *list = getenv("WEFT_TEST_SKIP");
  for (; list && *list; list += strcspn(list, ","), list += *list == ',')
    if (strcspn(list, ",") == strlen(name) && strncmp(list, name, strlen(name)) == 0) return true;
  return false;
}

int run_on_device(weft_device *device, const struct CMUnitTest *tests, size_t count) {
  const char *name = device ? weft_device_describe(device)->name : "tests";
  struct CMUnitTest *prepared = calloc(count, sizeof *prepared);
  if (!prepared) return 1;
  for (size_t i = 0; i < count; i++)
    prepared[i] =
        (struct CMUnitTest){.name = tests[i].name,
                            .test_func = is_skipped(tests[i].name) ? skip_as_asked : tests[i].test_func,
                            .setup_func = set_up,
                            .teardown_func = tear_down};
  current_device = device;
  if (device) print_message("On %s:\n", name);
  cmocka_set_test_filter(getenv("WEFT_TEST_FILTER"));
  int failures = _cmocka_run_group_tests(name, prepared, count, NULL, NULL);
  free(prepared);
  return failures != 0;
}

static bool may_be_missing(const char *name) {
  const char *ci = getenv("CI");
  return strcmp(name, "cuda") == 0 || (strcmp(name, "opencl") == 0 && !(ci && strcmp(ci, "true") == 0));
}

int without_opencl(const char *what) {
  bool skips = may_be_missing("opencl");
  print_message("%s %s: there is no OpenCL driver\n", skips ? "Skipping" : "FAILED to run", what);
  return !skips;
}

int run_on_devices(const struct CMUnitTest *tests, size_t count) {
  const char *stated = getenv("WEFT_TEST_DEVICES");
  if (stated && !stated[0]) stated = NULL;
  char names[256], *rest = NULL;
  (void)snprintf(names, sizeof names, "%s", stated ? stated : "cpu,check,opencl,cuda");
  int result = 0;
  for (const char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
    weft_device *device = NULL;
    weft_status status = weft_device_open(name, &device);
    bool skips = status == WEFT_ERROR_UNAVAILABLE && !stated && may_be_missing(name);
    if (status != WEFT_OK)
      print_message("%s %s: %s\n", skips ? "Skipping" : "FAILED to open", name, weft_last_error());
    result |= status == WEFT_OK ? run_on_device(device, tests, count) : !skips;
  }
  return result;
}

bool plugins_are_tested(void) {
  const char *setting = getenv("PJRT_TEST");
  if (setting && strcmp(setting, "1") == 0) return true;
  print_message("Skipping the tests that need a PJRT plugin: PJRT_TEST is not 1\n");
  return false;
}

static int run_on_plugin(const char *name, const struct CMUnitTest *tests, size_t count) {
  weft_device *device = NULL;
  if (weft_device_open(name, &device) == WEFT_OK) return run_on_device(device, tests, count);
  print_message("FAILED to open %s: %s\n", name, weft_last_error());
  return 1;
}

int run_on_plugins(const struct CMUnitTest *tests, size_t count) {
  if (!plugins_are_tested()) return 0;
  bool has_cuda = getenv("PJRT_PLUGIN_PATH_CUDA");
  int result = getenv("PJRT_PLUGIN_PATH_CPU") || !has_cuda ? run_on_plugin("xla:cpu", tests, count) : 0;
  return result | (has_cuda && run_on_plugin("xla:cuda", tests, count));
}
