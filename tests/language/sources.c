#include "language/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEARCH_HERE "-I" PROJECT_ROOT "/tests/language"

const char *including(const char *file) {
  enum { ROOM = 100 };
  char *source = test_memory(ROOM, 1);
  assert_in_range(snprintf(source, ROOM, "#include \"%s\"\n", file), 0, ROOM - 1);
  return source;
}

static void release_module(void *module) { weft_module_release(module); }

weft_kernel *language_kernel(const char *source) {
  weft_module *module = NULL;
  ASSERT_OK(weft_module_compile(source, (const char *[]){SEARCH_HERE, "-Werror", NULL}, &module));
  at_test_end(release_module, module);
  return kernel_in(module, "test");
}

static void close_peer(void *device) { peer_close(device); }
static void release_peer_kernel(void *kernel) { peer_release(kernel); }

// Other drivers get some corners wrong: NVIDIA's mad_sat wraps, and its sign(-0.0f) is +0.
static weft_status open_pocl(peer_device **out) {
  size_t index = 0;
  const weft_device_info *info = NULL;
  for (size_t k = 0; (info = weft_device_list(k)); k++) {
    if (strcmp(info->driver, "opencl") != 0) continue;
    if (strcmp(info->detail, "Portable Computing Language") == 0) return peer_open(index, out);
    index++;
  }
  return (fail)(WEFT_ERROR_UNAVAILABLE, "the oracle here is PoCL, which is not installed");
}

void run_on_peer(const char *source, weft_range range, const peer_arg *args, size_t count) {
  peer_device *device = NULL;
  weft_status status = open_pocl(&device);
  if (status == WEFT_ERROR_UNAVAILABLE && !getenv("CI")) {
    print_message("skipped: %s\n", weft_last_error());
    skip();
  }
  ASSERT_OK(status);
  at_test_end(close_peer, device);

  peer_kernel *kernel = NULL;
  ASSERT_OK(peer_compile(device, source, "-w -cl-std=CL1.2 " SEARCH_HERE, "test", &kernel));
  at_test_end(release_peer_kernel, kernel);
  ASSERT_OK(peer_run(kernel, &range, args, count));
}
