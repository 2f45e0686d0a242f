// The `opencl` driver: building code, through the disk cache.
#include "drivers/opencl/opencl.h"
#include "runtime/cache.h"

#include <stdlib.h>

typedef struct {
  const opencl_device *device;
  const driver_request *request;
  opencl_code *code;
  const char *options;
} build;

static digest cache_key(const build *b) {
  const opencl_device *device = b->device;
  const char *parts[] = {
      "opencl",   device->info.detail,    device->info.model, device->version, device->driver_version,
      b->options, b->code->emitted.source};
  sha256 hash = sha256_start();
  for (size_t i = 0; i < COUNT_OF(parts); i++) sha256_add_string(&hash, parts[i]);
  return sha256_finish(&hash);
}

static cl_int build_kernel(const build *b) {
  opencl_code *code = b->code;
  cl_int result = opencl.clBuildProgram(code->program, 1, &b->device->id, b->options, NULL, NULL);
  if (result == CL_SUCCESS) code->kernel = opencl.clCreateKernel(code->program, GPU_ENTRY_NAME, &result);
  return result;
}

static bool build_from_cache(const build *b, const digest *key) {
  opencl_code *code = b->code;
  size_t size = 0;
  const unsigned char *binary = cache_load(&code->pool, key, &size);
  if (!binary) return false;
  cl_int result = CL_SUCCESS;
  code->program =
      opencl.clCreateProgramWithBinary(b->device->context, 1, &b->device->id, &size, &binary, NULL, &result);
  if (result == CL_SUCCESS && build_kernel(b) == CL_SUCCESS) return true;
  if (code->program) opencl.clReleaseProgram(code->program);
  code->program = NULL;
  return false;
}

static _Noreturn void fail_with_log(const build *b) {
  opencl_code *code = b->code;
  size_t size = 0;
  opencl.clGetProgramBuildInfo(code->program, b->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = arena_alloc(&code->pool, size + 1, 1);
  opencl.clGetProgramBuildInfo(code->program, b->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  arena_fail(&code->pool, WEFT_ERROR_SYSTEM, "the OpenCL driver of %s could not build kernel `%s`:\n%s",
             b->device->info.model, b->request->kernel->name, log);
}

static void build_from_source(const build *b) {
  opencl_code *code = b->code;
  cl_int result = CL_SUCCESS;
  code->program =
      opencl.clCreateProgramWithSource(b->device->context, 1, &code->emitted.source, NULL, &result);
  if (result == CL_SUCCESS) result = build_kernel(b);
  if (result == CL_BUILD_PROGRAM_FAILURE) fail_with_log(b);
  if (result != CL_SUCCESS) arena_abandon(&code->pool, opencl_status(result, "building a kernel"));
}

static void store_binary(opencl_code *code, const digest *key) {
  size_t size = 0;
  if (opencl.clGetProgramInfo(code->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
          CL_SUCCESS ||
      !size)
    return;
  unsigned char *binary = arena_alloc(&code->pool, size, 1);
  if (opencl.clGetProgramInfo(code->program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL) ==
      CL_SUCCESS)
    cache_store(&code->pool, key, binary, size);
}

static void translate_and_build(void *context) {
  build *b = context;
  const opencl_device *device = b->device;
  opencl_code *code = b->code;
  code->emitted =
      emit_opencl(&code->pool, b->request->module, b->request->kernel, &b->request->variant, device->traits);
  gpu_check_limits(&code->pool, &code->emitted, &device->info, device->limits);

  bool can_round = device->float_features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  b->options = arena_format(&code->pool, "-cl-std=CL1.2 -w%s%s",
                            can_round ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                            code->emitted.wants_registers ? " -cl-nv-maxrregcount=255" : "");
  digest key = cache_key(b);
  if (!build_from_cache(b, &key)) {
    build_from_source(b);
    store_binary(code, &key);
  }
  cl_int result = opencl.clGetKernelWorkGroupInfo(code->kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                                  sizeof code->group_items, &code->group_items, NULL);
  if (result != CL_SUCCESS) arena_abandon(&code->pool, opencl_status(result, "building a kernel"));
}

weft_status opencl_compile(driver_device *device, const driver_request *request, driver_code **out) {
  opencl_code *code = calloc(1, sizeof *code);
  if (!code) return fail_out_of_memory();
  mutex_init(&code->lock);
  build b = {(opencl_device *)device, request, code, NULL};
  weft_status status = arena_run(&code->pool, translate_and_build, &b);
  if (status == WEFT_OK) *out = (driver_code *)code;
  if (status != WEFT_OK) opencl_release_code(device, (driver_code *)code);
  return status;
}

void opencl_release_code(driver_device *device, driver_code *base) {
  (void)device;
  opencl_code *code = (opencl_code *)base;
  if (code->kernel) opencl.clReleaseKernel(code->kernel);
  if (code->program) opencl.clReleaseProgram(code->program);
  mutex_destroy(&code->lock);
  arena_free(&code->pool);
  free(code);
}
