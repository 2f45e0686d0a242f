// The `cuda` driver: its devices, their memory and their code.
#include "base/library.h"
#include "drivers/cuda/cuda.h"
#include "drivers/cuda/nvrtc.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  LEAST_CAPABILITY = 60,         // The first with atomic adds of doubles.
  MAX_PRIVATE_BYTES = 500 << 10, // A thread's stack has 512 KiB at most.
  DEFAULT_SHARED_BYTES = 48 << 10
};

cuda_api cuda;
static cuda_device *devices;

weft_status cuda_status(CUresult result, const char *doing) {
  if (result == CUDA_SUCCESS) return WEFT_OK;
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return fail(WEFT_ERROR_MEMORY, "the GPU ran out of memory while %s", doing);
  const char *reason = NULL;
  if (cuda.cuGetErrorString(result, &reason) != CUDA_SUCCESS) reason = "an unknown error";
  if (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
      (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED))
    return fail(WEFT_ERROR_FAULT,
                "a kernel crashed on the GPU (%s), and CUDA cannot use it again in this process", reason);
  return fail(WEFT_ERROR_SYSTEM, "CUDA failed while %s: %s (error %u)", doing, reason, result);
}

static weft_status load_library(void) {
#define SYMBOL(name, parameters) {#name, offsetof(cuda_api, name)},
  static const library_symbol symbols[] = {CUDA_FUNCTIONS(SYMBOL)};
  shared_library *library = NULL;
  if (library_open((const char *[]){CUDA_DRIVER_NAME, NULL}, &library) != WEFT_OK)
    return fail(WEFT_ERROR_UNAVAILABLE, "CUDA needs NVIDIA's driver, which is not installed (%s)",
                weft_last_error());
  if (library_bind(library, symbols, COUNT_OF(symbols), &cuda) == WEFT_OK) return WEFT_OK;
  library_close(library);
  return fail(WEFT_ERROR_UNAVAILABLE, "NVIDIA's driver is too old: CUDA 11.2 or later is needed (%s)",
              weft_last_error());
}

// 0 for one that the driver does not know. Any other failure is left in *failure.
static int attribute(const cuda_device *device, CUdevice_attribute which, CUresult *failure) {
  int value = 0;
  CUresult result = cuda.cuDeviceGetAttribute(&value, which, device->id);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE) *failure = result;
  return result == CUDA_SUCCESS ? value : 0;
}

static CUresult inspect(cuda_device *device, int index, int driver_version) {
  size_t memory_bytes = 0;
  CUresult result = cuda.cuDeviceGet(&device->id, index);
  if (result == CUDA_SUCCESS) result = cuda.cuDeviceGetName(device->model, sizeof device->model, device->id);
  if (result == CUDA_SUCCESS) result = cuda.cuDeviceTotalMem_v2(&memory_bytes, device->id);
  if (result != CUDA_SUCCESS) return result;

  int major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
  int minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
  int shared_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
  device->capability = 10 * major + minor;
  device->has_pool = attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &result);
  snprintf(device->detail, sizeof device->detail, "compute capability %d.%d, CUDA %d.%d", major, minor,
           driver_version / 1000, driver_version % 1000 / 10);
  device->info = (weft_device_info){
      .model = device->model,
      .detail = device->detail,
      .kind = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED, &result) ? WEFT_DEVICE_INTEGRATED_GPU
                                                                         : WEFT_DEVICE_DISCRETE_GPU,
      .units = (uint32_t)attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result),
      .megahertz = (uint32_t)attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &result) / 1000,
      .memory_bytes = memory_bytes,
      .max_buffer_bytes = memory_bytes,
      .local_bytes = (uint64_t)(shared_bytes ? shared_bytes : DEFAULT_SHARED_BYTES),
      .max_group_items = (size_t)attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &result),
      .max_group = {(size_t)attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &result),
                    (size_t)attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &result),
                    (size_t)attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &result)},
      .has_doubles = true,
      .has_atomics64 = true,
      .has_unified_memory = attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &result)};
  return result;
}

// NVRTC is loaded here, so that a GPU that can compile nothing is never chosen.
static weft_status inspect_devices(int count, int driver_version) {
  int oldest = INT_MAX;
  for (int i = 0; i < count; i++) {
    weft_status status = cuda_status(inspect(&devices[i], i, driver_version), "inspecting a GPU");
    if (status != WEFT_OK) return status;
    if (devices[i].capability >= LEAST_CAPABILITY && devices[i].capability < oldest)
      oldest = devices[i].capability;
  }
  if (oldest == INT_MAX)
    return fail(WEFT_ERROR_UNAVAILABLE, "there is no NVIDIA GPU of compute capability 6.0 or later");
  return nvrtc_load(driver_version, oldest);
}

static weft_status count_devices(size_t *out) {
  weft_status status = load_library();
  if (status != WEFT_OK) return status;
  int count = 0;
  int version = 0;
  CUresult result = cuda.cuInit(0);
  if (result == CUDA_SUCCESS) result = cuda.cuDriverGetVersion(&version);
  if (result == CUDA_SUCCESS) result = cuda.cuDeviceGetCount(&count);
  if (cuda_status(result, "starting") != WEFT_OK) return WEFT_ERROR_UNAVAILABLE;

  free(devices);
  devices = calloc((size_t)count + 1, sizeof *devices);
  status = devices ? inspect_devices(count, version) : fail_out_of_memory();
  if (status == WEFT_OK) *out = (size_t)count;
  return status;
}

static weft_status describe(size_t index, weft_device_info *out) {
  *out = devices[index].info;
  return WEFT_OK;
}

// By default the pool hands all that is free back to the system at each wait.
static CUresult keep_freed_memory(const cuda_device *device, bool keeps) {
  CUmemoryPool pool = NULL;
  uint64_t bytes = keeps ? device->info.memory_bytes / 8 : 0;
  CUresult result = cuda.cuDeviceGetMemPool(&pool, device->id);
  return result == CUDA_SUCCESS ? cuda.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes)
                                : result;
}

static CUresult equip(cuda_device *device) {
  CUstream errands = NULL;
  void *records = NULL;
  CUresult result = device->has_pool ? keep_freed_memory(device, true) : CUDA_SUCCESS;
  if (result == CUDA_SUCCESS) result = cuda.cuStreamCreateWithPriority(&errands, CU_STREAM_NON_BLOCKING, 0);
  if (result == CUDA_SUCCESS)
    result =
        cuda.cuMemHostAlloc(&records, GPU_SLOT_COUNT * sizeof(ir_fault_record), CU_MEMHOSTALLOC_DEVICEMAP);
  if (result == CUDA_SUCCESS) result = cuda.cuMemAlloc_v2(&device->claims, GPU_SLOT_COUNT * sizeof(uint32_t));
  if (result != CUDA_SUCCESS) {
    if (records) cuda.cuMemFreeHost(records);
    if (errands) cuda.cuStreamDestroy_v2(errands);
    return result;
  }
  device->errands = errands;
  device->records = records;
  gpu_slots_init(&device->slots);
  return CUDA_SUCCESS;
}

static weft_status open_device(size_t index, driver_device **out) {
  cuda_device *device = &devices[index];
  if (device->capability < LEAST_CAPABILITY)
    return fail(WEFT_ERROR_UNSUPPORTED,
                "%s is too old for `cuda`, which needs compute capability 6.0; try `opencl`", device->model);
  CUresult result = cuda.cuDevicePrimaryCtxRetain(&device->context, device->id);
  if (result == CUDA_SUCCESS) {
    cuda_enter(device);
    result = equip(device);
    cuda_leave();
    if (result != CUDA_SUCCESS) cuda.cuDevicePrimaryCtxRelease_v2(device->id);
  }
  if (result == CUDA_SUCCESS) *out = (driver_device *)device;
  return cuda_status(result, "opening the GPU");
}

static void plan(driver_device *device, const ir_kernel *kernel, driver_range *range, ir_variant *variant) {
  gpu_plan(&((cuda_device *)device)->info, kernel, range, variant);
}

typedef struct {
  const cuda_device *device;
  const driver_request *request;
  cuda_code *code;
  const void *image;
} translation;

static const uint8_t *find_widest_cells(arena *pool, const ir_program *program) {
  uint8_t *widest = ARENA_ARRAY(pool, uint8_t, program->kernel->parameters.count + 1);
  IR_WALK (instr, program->kernel->entry) {
    const ir_memory *memory = ir_is_access(instr) ? instr->access.memory : NULL;
    if (!memory || memory->space != IR_GLOBAL || memory->parameter < 0) continue;
    uint8_t size = (uint8_t)ir_cell_size(instr->access.cell);
    if (size > widest[memory->parameter]) widest[memory->parameter] = size;
  }
  return widest;
}

static void translate(void *context) {
  translation *t = context;
  arena *pool = &t->code->pool;
  t->code->emitted = emit_cuda(pool, t->request->module, t->request->kernel, &t->request->variant);
  gpu_check_limits(pool, &t->code->emitted, &t->device->info,
                   (gpu_limits){GPU_MAX_PARAMETER_BYTES, UINT64_MAX, MAX_PRIVATE_BYTES});
  if (t->request->variant.unaligned)
    t->code->widest_cells = find_widest_cells(pool, t->code->emitted.program);
  size_t size = 0;
  t->image = nvrtc_compile(pool, t->code->emitted.source, t->device->capability, &size);
}

static weft_status load(const cuda_device *device, const void *image, cuda_code *code) {
  uint64_t static_bytes = code->emitted.local_bytes - code->emitted.dynamic_bytes;
  cuda_enter(device);
  CUresult result = cuda.cuModuleLoadData(&code->module, image);
  if (result == CUDA_SUCCESS)
    result = cuda.cuModuleGetFunction(&code->function, code->module, GPU_ENTRY_NAME);
  if (result == CUDA_SUCCESS)
    result = cuda.cuFuncSetAttribute(code->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                     (int)(device->info.local_bytes - static_bytes));
  cuda_leave();
  return cuda_status(result, "loading a kernel");
}

static void release_code(driver_device *device, driver_code *base) {
  cuda_code *code = (cuda_code *)base;
  cuda_enter((cuda_device *)device);
  if (code->module) cuda.cuModuleUnload(code->module);
  cuda_leave();
  arena_free(&code->pool);
  free(code);
}

static weft_status compile(driver_device *device, const driver_request *request, driver_code **out) {
  cuda_code *code = calloc(1, sizeof *code);
  if (!code) return fail_out_of_memory();
  translation t = {(cuda_device *)device, request, code, NULL};
  weft_status status = arena_run(&code->pool, translate, &t);
  if (status == WEFT_OK) status = load(t.device, t.image, code);
  if (status == WEFT_OK) *out = (driver_code *)code;
  if (status != WEFT_OK) release_code(device, (driver_code *)code);
  return status;
}

// The pool is faster, and freeing into it does not wait for running kernels.
CUresult cuda_allocate(const cuda_device *device, size_t size, CUdeviceptr *out) {
  if (!device->has_pool) return cuda.cuMemAlloc_v2(out, size);
  CUdeviceptr address = 0;
  CUresult result = cuda.cuMemAllocAsync(&address, size, device->errands);
  if (result != CUDA_SUCCESS) return result;
  result = cuda.cuStreamSynchronize(device->errands);
  if (result == CUDA_SUCCESS) *out = address;
  if (result != CUDA_SUCCESS) cuda_free(device, address);
  return result;
}

void cuda_free(const cuda_device *device, CUdeviceptr address) {
  if (device->has_pool) cuda.cuMemFreeAsync(address, device->errands);
  if (!device->has_pool) cuda.cuMemFree_v2(address);
}

static weft_status allocate(driver_device *base, size_t size, bool unified, driver_memory *out) {
  const cuda_device *device = (cuda_device *)base;
  CUdeviceptr address = 0;
  cuda_enter(device);
  CUresult result = unified ? cuda.cuMemAllocManaged(&address, size, CU_MEM_ATTACH_GLOBAL)
                            : cuda_allocate(device, size, &address);
  cuda_leave();
  if (result == CUDA_SUCCESS)
    *out =
        (driver_memory){.host = unified ? (void *)(uintptr_t)address : NULL, .handle = address, .size = size};
  return cuda_status(result, "allocating a buffer");
}

static void free_memory(driver_device *base, const driver_memory *memory) {
  const cuda_device *device = (cuda_device *)base;
  cuda_enter(device);
  if (memory->host) cuda.cuMemFree_v2(memory->handle);
  if (!memory->host) cuda_free(device, memory->handle);
  cuda_leave();
}

static void trim(driver_device *base) {
  const cuda_device *device = (cuda_device *)base;
  if (!device->has_pool) return;
  cuda_enter(device);
  keep_freed_memory(device, false);
  cuda.cuStreamSynchronize(device->errands);
  keep_freed_memory(device, true);
  cuda_leave();
}

// After a crash every call gives its error.
static weft_status probe(driver_device *base) {
  const cuda_device *device = (cuda_device *)base;
  cuda_enter(device);
  CUresult result = cuda.cuStreamSynchronize(device->errands);
  cuda_leave();
  return cuda_status(result, "checking the GPU");
}

static weft_status pin(driver_device *device, void *host, size_t size) {
  cuda_enter((cuda_device *)device);
  CUresult result = cuda.cuMemHostRegister_v2(host, size, CU_MEMHOSTREGISTER_PORTABLE);
  cuda_leave();
  return cuda_status(result, "pinning host memory");
}

static void unpin(driver_device *device, void *host) {
  cuda_enter((cuda_device *)device);
  cuda.cuMemHostUnregister(host);
  cuda_leave();
}

static bool is_pinned(driver_device *device, const void *host) {
  CUpointer_attribute which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0; // It stays so for memory that CUDA does not know.
  cuda_enter((cuda_device *)device);
  cuda.cuPointerGetAttributes(1, &which, (void *[]){&type}, (uintptr_t)host);
  cuda_leave();
  return type != 0;
}

static weft_status allocate_pinned(driver_device *device, size_t size, void **out) {
  cuda_enter((cuda_device *)device);
  CUresult result = cuda.cuMemHostAlloc(out, size, 0);
  cuda_leave();
  return cuda_status(result, "allocating pinned memory");
}

const driver cuda_driver = {.name = "cuda",
                            .count = count_devices,
                            .describe = describe,
                            .open = open_device,
                            .plan = plan,
                            .compile = compile,
                            .release_code = release_code,
                            .allocate = allocate,
                            .free = free_memory,
                            .trim = trim,
                            .pin = pin,
                            .unpin = unpin,
                            .is_pinned = is_pinned,
                            .allocate_pinned = allocate_pinned,
                            .owns_address = cuda_owns_address,
                            .follow_stream = cuda_follow_stream,
                            .finish = cuda_finish,
                            .create_stream = cuda_create_stream,
                            .release_stream = cuda_release_stream,
                            .submit = cuda_submit,
                            .poll = cuda_poll,
                            .probe = probe,
                            .release_fence = cuda_release_fence};
