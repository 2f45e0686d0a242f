// Compiling, launching and comparing.
#define _POSIX_C_SOURCE 200809L
#include "support/support.h"

#include <math.h>
#include <string.h>

bool device_is(const weft_device *device, const char *driver) {
  return strcmp(weft_device_describe(device)->driver, driver) == 0;
}

weft_device *device_named(const char *name) {
  weft_device *device = NULL;
  ASSERT_OK(weft_device_open(name, &device));
  return device;
}

void assert_contains(const char *whole, const char *part, const char *file, int line) {
  if (!part[0] || strstr(whole, part)) return;
  print_error("expected to find:\n%s\n", part);
  print_error("in:\n%s\n", whole);
  _fail(file, line);
}

void assert_status(weft_status actual, weft_status expected, const char *part, const char *file, int line) {
  if (actual == expected) {
    assert_contains(weft_last_error(), part, file, line);
    return;
  }
  print_error("the status is %d, not %d: %s\n", actual, expected,
              actual == WEFT_OK ? "success" : weft_last_error());
  _fail(file, line);
}

static void release_module(void *module) { weft_module_release(module); }
static void release_kernel(void *kernel) { weft_kernel_release(kernel); }
static void release_buffer(void *buffer) { weft_buffer_release(buffer); }

weft_module *module_of(const char *source, const char *options) {
  size_t length = options ? strlen(options) : 0, count = 0;
  const char **words = test_memory(length + 1, sizeof *words);
  char *copy = memcpy(test_memory(length + 1, 1), options ? options : "", length), *rest = NULL;
  for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    words[count++] = word;
  weft_module *module = NULL;
  ASSERT_OK(weft_module_compile(source, words, &module));
  at_test_end(release_module, module);
  return module;
}

weft_kernel *kernel_in(weft_module *module, const char *name) {
  weft_kernel *kernel = NULL;
  ASSERT_OK(weft_module_kernel(module, name, &kernel));
  at_test_end(release_kernel, kernel);
  return kernel;
}

weft_kernel *kernel_of(const char *source, const char *options) {
  weft_module *module = module_of(source, options);
  const weft_module_info *info = weft_module_describe(module);
  assert_int_not_equal(info->kernel_count, 0);
  return kernel_in(module, info->kernel_names[info->kernel_count - 1]);
}

weft_buffer *buffer_of(weft_device *device, weft_dtype dtype, size_t count, const void *data) {
  weft_buffer *buffer = NULL;
  ASSERT_OK(weft_buffer_create(device, dtype, 1, &(int64_t){(int64_t)count}, data, &buffer));
  at_test_end(release_buffer, buffer);
  return buffer;
}

void *contents_of(weft_buffer *buffer) {
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  void *contents = test_memory(info->bytes, 1);
  ASSERT_OK(weft_buffer_read(buffer, 0, info->count, contents));
  return contents;
}

weft_range range_1d(size_t size, size_t group) {
  return (weft_range){.rank = 1, .size = {size}, .group = {group}};
}

weft_range range_2d(size_t size0, size_t size1, size_t group0, size_t group1) {
  return (weft_range){.rank = 2, .size = {size0, size1}, .group = {group0, group1}};
}

weft_status launch_and_wait(weft_kernel *kernel, weft_device *device, weft_range range, size_t count,
                            const weft_arg *args) {
  for (size_t i = 0; i < count && !device; i++)
    if (args[i].kind == WEFT_ARG_BUFFER && args[i].as.buffer)
      device = weft_buffer_describe(args[i].as.buffer)->device;
  weft_status status = device ? WEFT_OK : weft_device_open(NULL, &device);
  if (status == WEFT_OK) status = weft_launch(kernel, device, &range, args, count);
  return status == WEFT_OK ? weft_device_sync(device) : status;
}

// A long double holds every 64-bit integer on x86-64 and AArch64 Linux, which is good enough for a message.
static long double element(weft_dtype dtype, const void *elements, size_t i) {
  switch (dtype) {
  case WEFT_I8: return ((const int8_t *)elements)[i];
  case WEFT_I16: return ((const int16_t *)elements)[i];
  case WEFT_I32: return ((const int32_t *)elements)[i];
  case WEFT_I64: return ((const int64_t *)elements)[i];
  case WEFT_U16: return ((const uint16_t *)elements)[i];
  case WEFT_U32: return ((const uint32_t *)elements)[i];
  case WEFT_U64: return ((const uint64_t *)elements)[i];
  case WEFT_F32: return ((const float *)elements)[i];
  case WEFT_F64: return ((const double *)elements)[i];
  default: return ((const uint8_t *)elements)[i];
  }
}

static bool is_near(long double actual, long double expected, double tolerance) {
  if (!isfinite(expected)) return isnan(expected) ? isnan(actual) : actual == expected;
  return fabsl(actual - expected) <= tolerance * fmaxl(1, fabsl(expected));
}

void assert_elements(weft_buffer *buffer, weft_dtype dtype, size_t count, const void *expected,
                     double tolerance, const char *file, int line) {
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  _assert_int_equal(info->dtype, dtype, file, line);
  _assert_int_equal(info->count, count, file, line);
  char *actual = test_memory(info->bytes, 1);
  assert_status(weft_buffer_read(buffer, 0, count, actual), WEFT_OK, "", file, line);

  size_t size = weft_dtype_size(dtype);
  for (size_t i = 0; i < count; i++) {
    if (memcmp(actual + i * size, (const char *)expected + i * size, size) == 0) continue;
    long double found = element(dtype, actual, i), wanted = element(dtype, expected, i);
    if ((dtype == WEFT_F32 || dtype == WEFT_F64) && is_near(found, wanted, tolerance)) continue;
    print_error("element %zu is %.20Lg, not %.20Lg\n", i, found, wanted);
    _fail(file, line);
  }
}
