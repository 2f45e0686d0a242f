// What tests share: one suite over every device, and short ways to compile, launch and compare. A helper that
// meets an error fails the test with weft's message.
//
//   static void doubles(void **state) {
//     weft_buffer *x = BUFFER(*state, int32_t, 1, 2, 3);
//     weft_kernel *k = kernel_of("kernel void k(global int *x) { x[get_global_id(0)] *= 2; }", NULL);
//     ASSERT_OK(LAUNCH(k, range_1d(3, 0), weft_arg_buffer(x)));
//     ASSERT_HOLDS(x, int32_t, 2, 4, 6);
//   }
//   int main(void) {
//     const struct CMUnitTest tests[] = {cmocka_unit_test(doubles)};
//     return RUN_ON_DEVICES(tests);
//   }
#ifndef WEFT_TESTS_SUPPORT_H
#define WEFT_TESTS_SUPPORT_H

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Runs the tests on cpu, check, opencl and cuda, with the weft_device * as *state, and gives main()'s result.
// A device that is missing is skipped with the reason; but with CI=true only cuda may be. WEFT_TEST_DEVICES
// names other devices, between commas, and none of them may be missing. WEFT_TEST_FILTER picks tests by a
// pattern, and WEFT_TEST_SKIP names some to skip, between commas.
#define RUN_ON_DEVICES(tests) run_on_devices(tests, COUNT_OF(tests))
// Runs them once, with the same tidying up.
#define RUN_ONCE(tests) run_on_device(NULL, tests, COUNT_OF(tests))
// Runs them with xla:PLATFORM:0 as *state, for each of cpu and cuda whose PJRT_PLUGIN_PATH_<PLATFORM> is set,
// or else for cpu. They are skipped unless PJRT_TEST=1.
#define RUN_ON_PLUGINS(tests) run_on_plugins(tests, COUNT_OF(tests))
int run_on_plugins(const struct CMUnitTest *tests, size_t count);
// Whether PJRT_TEST=1. If not, says that tests are skipped.
bool plugins_are_tested(void);
// Says that `what` cannot run for want of a driver, and gives main()'s result: a failure only with CI=true.
int without_opencl(const char *what);
int run_on_devices(const struct CMUnitTest *tests, size_t count);
int run_on_device(weft_device *device, const struct CMUnitTest *tests, size_t count);

// Whether the device's driver is this one.
bool device_is(const weft_device *device, const char *driver);
weft_device *device_named(const char *name);

#define ASSERT_OK(call) assert_status(call, WEFT_OK, "", __FILE__, __LINE__)
// With this status, and a message that contains `part`.
#define ASSERT_FAILS(call, status, part) assert_status(call, status, part, __FILE__, __LINE__)
#define ASSERT_CONTAINS(whole, part) assert_contains(whole, part, __FILE__, __LINE__)
void assert_status(weft_status actual, weft_status expected, const char *part, const char *file, int line);
void assert_contains(const char *whole, const char *part, const char *file, int line);

// ---- What these give is released when the test ends. They are for the test's own thread. ----

// `options` are separated by spaces, or NULL.
weft_module *module_of(const char *source, const char *options);
weft_kernel *kernel_in(weft_module *module, const char *name);
// The last kernel of the source.
weft_kernel *kernel_of(const char *source, const char *options);
// Of rank 1. NULL gives zeros.
weft_buffer *buffer_of(weft_device *device, weft_dtype dtype, size_t count, const void *data);
// A copy of all its elements.
void *contents_of(weft_buffer *buffer);
// Zeroed.
void *test_memory(size_t count, size_t size);
// A new empty folder.
const char *test_folder(void);
// Has release(object) called when the test ends, the last first.
void at_test_end(void (*release)(void *object), void *object);
// Sets an environment variable, or unsets it for NULL, until the test ends.
void test_variable(const char *name, const char *value);

// What kernels have printed, or weft has warned of, since the test began or this was last called. Warnings
// end in newlines.
const char *take_output(weft_output kind);

#define DTYPE_OF(type)                                                                                       \
  _Generic((type)0, bool                                                                                     \
           : WEFT_BOOL, int8_t                                                                               \
           : WEFT_I8, int16_t                                                                                \
           : WEFT_I16, int32_t                                                                               \
           : WEFT_I32, int64_t                                                                               \
           : WEFT_I64, uint8_t                                                                               \
           : WEFT_U8, uint16_t                                                                               \
           : WEFT_U16, uint32_t                                                                              \
           : WEFT_U32, uint64_t                                                                              \
           : WEFT_U64, float                                                                                 \
           : WEFT_F32, double                                                                                \
           : WEFT_F64)
#define COUNTED(type, ...)                                                                                   \
  sizeof((type[]){__VA_ARGS__}) / sizeof(type), (type[]) { __VA_ARGS__ }
#define BUFFER(device, type, ...) buffer_of(device, DTYPE_OF(type), COUNTED(type, __VA_ARGS__))

// A group of 0 lets weft choose.
weft_range range_1d(size_t size, size_t group);
weft_range range_2d(size_t size0, size_t size1, size_t group0, size_t group1);

// Launches on the buffers' device, and waits. Gives the status of the launch, or else of the work.
#define LAUNCH(kernel, range, ...) launch_and_wait(kernel, NULL, range, COUNTED(weft_arg, __VA_ARGS__))
weft_status launch_and_wait(weft_kernel *kernel, weft_device *device, weft_range range, size_t count,
                            const weft_arg *args);

// The buffer has just these elements. NaN equals NaN.
#define ASSERT_HOLDS(buffer, type, ...)                                                                      \
  assert_elements(buffer, DTYPE_OF(type), COUNTED(type, __VA_ARGS__), 0, __FILE__, __LINE__)
// The same for an array. Floats may differ by `tolerance` times the larger of 1 and the expected magnitude.
#define ASSERT_ELEMENTS(buffer, expected, count, tolerance)                                                  \
  assert_elements(buffer, DTYPE_OF(__typeof__((expected)[0])), count, expected, tolerance, __FILE__, __LINE__)
void assert_elements(weft_buffer *buffer, weft_dtype dtype, size_t count, const void *expected,
                     double tolerance, const char *file, int line);

#endif
