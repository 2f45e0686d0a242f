// The `opencl` driver: its devices and their memory.
#include "base/library.h"
#include "base/platform.h"
#include "drivers/opencl/opencl.h"

#include <string.h>

enum {
  GPU_PRIVATE_BYTES = 500 << 10,
  // A CPU driver keeps a whole group's private memory on one thread's stack, and crashes if it does not fit.
  CPU_GROUP_PRIVATE_BYTES = 1 << 20,
  MAX_AXES = 16
};

opencl_api opencl;
static arena inventory;
static LIST(opencl_device *) devices;

weft_status opencl_status(cl_int result, const char *doing) {
  switch (result) {
  case CL_SUCCESS: return WEFT_OK;
  case CL_OUT_OF_HOST_MEMORY: return fail_out_of_memory();
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_INVALID_BUFFER_SIZE:
    return fail(WEFT_ERROR_MEMORY, "the OpenCL device ran out of memory while %s", doing);
  case CL_OUT_OF_RESOURCES:
    return fail(WEFT_ERROR_SYSTEM,
                "OpenCL failed while %s: the device ran out of resources, or a kernel crashed", doing);
  default: return fail(WEFT_ERROR_SYSTEM, "OpenCL failed while %s (error %d)", doing, (int)result);
  }
}

weft_status opencl_load(void) {
  static bool is_loaded;
  if (is_loaded) return WEFT_OK;
#define SYMBOL(result, name, parameters) {#name, offsetof(opencl_api, name)},
  static const library_symbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL)};
  static const library_symbol later_symbols[] = {OPENCL_LATER_FUNCTIONS(SYMBOL)};
  const char *names[] = {ON_MACOS ? "/System/Library/Frameworks/OpenCL.framework/OpenCL"
                                  : UNIX_OR_WINDOWS("libOpenCL.so.1", "OpenCL.dll"),
                         NULL};
  shared_library *library = NULL;
  if (library_open(names, &library) != WEFT_OK)
    return fail(WEFT_ERROR_UNAVAILABLE, "OpenCL is not installed (%s)", weft_last_error());
  if (library_bind(library, symbols, COUNT_OF(symbols), &opencl) != WEFT_OK) {
    library_close(library);
    return fail(WEFT_ERROR_UNAVAILABLE, "OpenCL 1.2 or later is needed (%s)", weft_last_error());
  }
  (void)library_bind(library, later_symbols, COUNT_OF(later_symbols), &opencl);
  is_loaded = true;
  return WEFT_OK;
}

// False for a question that the driver does not know. A passing failure must not become a lasting fact about
// the device, so it ends the inventory, which the next call takes again.
static bool is_answered(cl_int result) {
  if (result == CL_OUT_OF_HOST_MEMORY || result == CL_OUT_OF_RESOURCES)
    arena_abandon(&inventory, opencl_status(result, "inspecting a device"));
  return result == CL_SUCCESS;
}

// Any integer or bit field; 0 if the driver does not know it.
static uint64_t number(const opencl_device *device, cl_uint which) {
  union {
    uint32_t narrow;
    uint64_t wide;
  } value = {.wide = 0};
  size_t size = 0;
  if (!is_answered(opencl.clGetDeviceInfo(device->id, which, sizeof value, &value, &size))) return 0;
  return size == sizeof value.narrow ? value.narrow : value.wide;
}

static const char *string(const opencl_device *device, cl_uint which) {
  size_t size = 0;
  if (!is_answered(opencl.clGetDeviceInfo(device->id, which, 0, NULL, &size))) return "";
  char *value = arena_alloc(&inventory, size + 1, 1);
  return is_answered(opencl.clGetDeviceInfo(device->id, which, size, value, NULL)) ? value : "";
}

static const char *platform_string(cl_platform_id platform, cl_uint which) {
  size_t size = 0;
  if (!is_answered(opencl.clGetPlatformInfo(platform, which, 0, NULL, &size))) return "";
  char *value = arena_alloc(&inventory, size + 1, 1);
  return is_answered(opencl.clGetPlatformInfo(platform, which, size, value, NULL)) ? value : "";
}

static const weft_opencl_info *identify_platform(cl_platform_id platform) {
  const weft_opencl_info info = {.name = platform_string(platform, CL_PLATFORM_NAME),
                                 .vendor = platform_string(platform, CL_PLATFORM_VENDOR),
                                 .version = platform_string(platform, CL_PLATFORM_VERSION),
                                 .profile = platform_string(platform, CL_PLATFORM_PROFILE),
                                 .extensions = platform_string(platform, CL_PLATFORM_EXTENSIONS)};
  return arena_copy(&inventory, &info, sizeof info);
}

static const weft_opencl_info *identify_device(const opencl_device *device) {
  const weft_opencl_info info = {.name = string(device, CL_DEVICE_NAME),
                                 .vendor = string(device, CL_DEVICE_VENDOR),
                                 .version = string(device, CL_DEVICE_VERSION),
                                 .profile = string(device, CL_DEVICE_PROFILE),
                                 .extensions = string(device, CL_DEVICE_EXTENSIONS),
                                 .driver_version = string(device, CL_DRIVER_VERSION)};
  return arena_copy(&inventory, &info, sizeof info);
}

static weft_device_kind kind_of(const opencl_device *device) {
  uint64_t type = number(device, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_CPU) return WEFT_DEVICE_CPU;
  if (!(type & CL_DEVICE_TYPE_GPU)) return WEFT_DEVICE_OTHER;
  return number(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? WEFT_DEVICE_INTEGRATED_GPU
                                                       : WEFT_DEVICE_DISCRETE_GPU;
}

static void inspect(opencl_device *device, const weft_opencl_info *platform) {
  const weft_opencl_info *own = identify_device(device);
  size_t axes[MAX_AXES] = {1, 1, 1};
  is_answered(opencl.clGetDeviceInfo(device->id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof axes, axes, NULL));
  const char *extensions = arena_format(&inventory, " %s ", own->extensions);
  device->info = (weft_device_info){.model = own->name,
                                    .detail = platform->name,
                                    .kind = kind_of(device),
                                    .units = (uint32_t)number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
                                    .megahertz = (uint32_t)number(device, CL_DEVICE_MAX_CLOCK_FREQUENCY),
                                    .memory_bytes = number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                                    .max_buffer_bytes = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                    .local_bytes = number(device, CL_DEVICE_LOCAL_MEM_SIZE),
                                    .max_group_items = (size_t)number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                    .max_group = {axes[0], axes[1], axes[2]},
                                    .has_doubles = strstr(extensions, " cl_khr_fp64 "),
                                    .has_atomics64 = strstr(extensions, " cl_khr_int64_base_atomics "),
                                    .opencl_device = own,
                                    .opencl_platform = platform};
  bool is_cpu = device->info.kind == WEFT_DEVICE_CPU;
  device->limits = (gpu_limits){.parameter_bytes = number(device, CL_DEVICE_MAX_PARAMETER_SIZE),
                                .constant_bytes = number(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
                                .private_bytes = is_cpu ? CPU_GROUP_PRIVATE_BYTES : GPU_PRIVATE_BYTES};
  device->group_private_bytes = is_cpu ? CPU_GROUP_PRIVATE_BYTES : UINT64_MAX;
  device->is_little_endian = number(device, CL_DEVICE_ENDIAN_LITTLE);
  device->version = own->version;
  device->driver_version = own->driver_version;
  device->float_features = number(device, CL_DEVICE_SINGLE_FP_CONFIG);
  if (device->float_features & CL_FP_FMA) device->traits |= OPENCL_HAS_FMA;
  // PoCL's loops over a group give wrong results, silently, for many kernels with branches near barriers.
  if (is_cpu && strcmp(platform->name, "Portable Computing Language") == 0)
    device->traits |= OPENCL_MISHANDLES_BARRIERS;
  if (strcmp(platform->name, "NVIDIA CUDA") == 0) device->traits |= OPENCL_TAKES_PTX;
  device->queue_features = number(device, CL_DEVICE_QUEUE_PROPERTIES);
  device->has_priorities =
      opencl.clCreateCommandQueueWithProperties && strstr(extensions, " cl_khr_priority_hints ");
}

// A platform whose hardware is absent gives an error, and adds nothing.
static void add_devices(cl_platform_id platform) {
  cl_uint count = 0;
  if (opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS) return;
  cl_device_id *ids = ARENA_ARRAY(&inventory, cl_device_id, count);
  if (opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) != CL_SUCCESS) return;
  const weft_opencl_info *identity = identify_platform(platform);
  for (cl_uint i = 0; i < count; i++) {
    opencl_device *device = ARENA_NEW(&inventory, opencl_device);
    device->platform = platform;
    device->id = ids[i];
    inspect(device, identity);
    LIST_PUSH(&inventory, devices, device);
  }
}

static void take_inventory(void *unused) {
  (void)unused;
  cl_uint count = 0;
  if (opencl.clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS) count = 0;
  cl_platform_id *platforms = ARENA_ARRAY(&inventory, cl_platform_id, count);
  if (count && opencl.clGetPlatformIDs(count, platforms, NULL) != CL_SUCCESS) count = 0;
  for (cl_uint i = 0; i < count; i++) add_devices(platforms[i]);
  if (!devices.count)
    arena_fail(&inventory, WEFT_ERROR_UNAVAILABLE,
               "OpenCL has no device: install your GPU maker's OpenCL driver, or PoCL for the CPU");
}

static weft_status count_devices(size_t *out) {
  weft_status status = opencl_load();
  if (status == WEFT_OK) status = arena_run(&inventory, take_inventory, NULL);
  if (status == WEFT_OK) {
    *out = devices.count;
  } else {
    arena_free(&inventory);
    memset(&devices, 0, sizeof devices);
  }
  return status;
}

static weft_status describe(size_t index, weft_device_info *out) {
  *out = devices.items[index]->info;
  return WEFT_OK;
}

// OpenCL has no call to pin memory, but drivers pin a buffer that they place on the host. It stays mapped.
static cl_int map_pinned(const opencl_device *device, size_t size, cl_mem *kept, void **out) {
  cl_int result = CL_SUCCESS;
  cl_command_queue queue = opencl.clCreateCommandQueue(device->context, device->id, 0, &result);
  if (result != CL_SUCCESS) return result;
  cl_mem buffer =
      opencl.clCreateBuffer(device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &result);
  if (result == CL_SUCCESS)
    *out = opencl.clEnqueueMapBuffer(queue, buffer, true, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL,
                                     &result);
  if (result == CL_SUCCESS) *kept = buffer;
  if (result != CL_SUCCESS && buffer) opencl.clReleaseMemObject(buffer);
  opencl.clReleaseCommandQueue(queue);
  return result;
}

static weft_status open_device(size_t index, driver_device **out) {
  opencl_device *device = devices.items[index];
  if (strcmp(device->version, "OpenCL 1.2") < 0)
    return fail(WEFT_ERROR_UNSUPPORTED, "%s offers only %s, and 1.2 is needed", device->info.model,
                device->version);
  if (!device->is_little_endian)
    return fail(WEFT_ERROR_UNSUPPORTED, "%s is big-endian, which is not supported", device->info.model);

  const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)device->platform, 0};
  cl_int result = CL_SUCCESS;
  device->context = opencl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
  void *mirrors = NULL;
  if (result == CL_SUCCESS)
    result = map_pinned(device, GPU_SLOT_COUNT * sizeof(ir_fault_record), &device->mirror_buffer, &mirrors);
  if (result == CL_SUCCESS) {
    device->mirrors = mirrors;
    gpu_slots_init(&device->slots);
    *out = (driver_device *)device;
  } else if (device->context) {
    opencl.clReleaseContext(device->context);
  }
  return opencl_status(result, "opening the device");
}

static void plan(driver_device *device, const ir_kernel *kernel, driver_range *range, ir_variant *variant) {
  gpu_plan(&((opencl_device *)device)->info, kernel, range, variant);
}

cl_mem opencl_buffer(const driver_memory *memory) { return (cl_mem)(uintptr_t)memory->handle; }

static weft_status allocate(driver_device *device, size_t size, bool unified, driver_memory *out) {
  (void)unified; // No device claims to have it.
  cl_int result = CL_SUCCESS;
  cl_mem buffer =
      opencl.clCreateBuffer(((opencl_device *)device)->context, CL_MEM_READ_WRITE, size, NULL, &result);
  if (result == CL_SUCCESS) *out = (driver_memory){.handle = (uintptr_t)buffer, .size = size};
  return opencl_status(result, "allocating a buffer");
}

static void free_memory(driver_device *device, const driver_memory *memory) {
  (void)device;
  opencl.clReleaseMemObject(opencl_buffer(memory));
}

static weft_status allocate_pinned(driver_device *base, size_t size, void **out) {
  opencl_device *device = (opencl_device *)base;
  return opencl_status(map_pinned(device, size, &device->staging_buffer, out), "allocating pinned memory");
}

// A new queue has no work to wait for.
static weft_status probe(driver_device *base) {
  const opencl_device *device = (opencl_device *)base;
  cl_int result = CL_SUCCESS;
  cl_command_queue queue = opencl.clCreateCommandQueue(device->context, device->id, 0, &result);
  if (result == CL_SUCCESS) {
    result = opencl.clFinish(queue);
    opencl.clReleaseCommandQueue(queue);
  }
  return opencl_status(result, "checking the device");
}

const driver opencl_driver = {.name = "opencl",
                              .count = count_devices,
                              .describe = describe,
                              .open = open_device,
                              .plan = plan,
                              .compile = opencl_compile,
                              .release_code = opencl_release_code,
                              .allocate = allocate,
                              .free = free_memory,
                              .allocate_pinned = allocate_pinned,
                              .create_stream = opencl_create_stream,
                              .release_stream = opencl_release_stream,
                              .submit = opencl_submit,
                              .poll = opencl_poll,
                              .probe = probe,
                              .release_fence = opencl_release_fence};
