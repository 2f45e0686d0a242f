#include "gpu/mock.h"

#include "drivers/opencl/opencl.h"

#include <string.h>

typedef struct {
  const char *name, *extensions;
  cl_uint is_integrated;
  size_t group_items, kernel_group_items, parameter_bytes;
  cl_ulong local_bytes, constant_bytes, buffer_bytes, float_features;
} profile;

#define FULL "cl_khr_fp64 cl_khr_int64_base_atomics"
// Some drivers list kilobytes of extensions.
#define EIGHT_TIMES(text) text text text text text text text text
#define MANY EIGHT_TIMES(EIGHT_TIMES("cl_mock_extension_with_a_name_of_fifty_characters "))
static const profile profiles[MOCK_COUNT] = {
    [MOCK_AMD] = {"Mock Radeon", FULL, false, 256, 256, 1024, 64 << 10, 1 << 30, 256 << 20,
                  CL_FP_FMA | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
    [MOCK_INTEL] = {"Mock Iris", MANY FULL, true, 512, 256, 2048, 64 << 10, 1 << 30, 128 << 20, CL_FP_FMA},
    [MOCK_MODEST] = {"Mock modest GPU", "cl_khr_fp16", true, 64, 16, 256, 16 << 10, 4 << 10, 1 << 20, 0}};

mock_record mock;
static opencl_api real;
static cl_platform_id real_platform;
static cl_device_id real_device;
static const profile *enforced;

static const profile *profile_of(cl_device_id device) {
  for (const profile *each = profiles; each < profiles + MOCK_COUNT; each++)
    if ((const void *)device == each) return each;
  return NULL;
}

static cl_device_id behind(cl_device_id device) { return profile_of(device) ? real_device : device; }

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *size_out) {
  enum { INVALID_VALUE = -30 };
  if (to && room < size) return INVALID_VALUE;
  if (to) memcpy(to, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}
#define ANSWER(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, to, size_out)

static cl_int get_device_ids(cl_platform_id platform, cl_ulong type, cl_uint room, cl_device_id *ids,
                             cl_uint *count) {
  cl_uint real_count = 0;
  cl_int result = real.clGetDeviceIDs(platform, type, room, ids, &real_count);
  cl_uint added = platform == real_platform ? MOCK_COUNT : 0;
  for (cl_uint i = 0; i < added && real_count + i < room; i++)
    ids[real_count + i] = (cl_device_id)&profiles[i];
  if (count) *count = real_count + added;
  return result;
}

static cl_int get_device_info(cl_device_id device, cl_uint what, size_t room, void *to, size_t *size_out) {
  const profile *p = profile_of(device);
  switch (p ? what : 0) {
  case CL_DEVICE_NAME: return answer(p->name, strlen(p->name) + 1, room, to, size_out);
  case CL_DEVICE_EXTENSIONS: return answer(p->extensions, strlen(p->extensions) + 1, room, to, size_out);
  case CL_DEVICE_TYPE: return ANSWER(cl_ulong, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER(cl_uint, p->is_integrated);
  case CL_DEVICE_MAX_COMPUTE_UNITS: return ANSWER(cl_uint, 1);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return ANSWER(size_t, p->group_items);
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: return ANSWER(size_t, p->group_items, p->group_items, 16);
  case CL_DEVICE_MAX_PARAMETER_SIZE: return ANSWER(size_t, p->parameter_bytes);
  case CL_DEVICE_LOCAL_MEM_SIZE: return ANSWER(cl_ulong, p->local_bytes);
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return ANSWER(cl_ulong, p->constant_bytes);
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return ANSWER(cl_ulong, p->buffer_bytes);
  case CL_DEVICE_SINGLE_FP_CONFIG: return ANSWER(cl_ulong, p->float_features);
  case CL_DEVICE_QUEUE_PROPERTIES: return ANSWER(cl_ulong, CL_QUEUE_PROFILING_ENABLE);
  default: return real.clGetDeviceInfo(behind(device), what, room, to, size_out);
  }
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_uint what, size_t room, void *to,
                             size_t *size_out) {
  if (profile_of(device) && what == CL_KERNEL_WORK_GROUP_SIZE)
    return ANSWER(size_t, profile_of(device)->kernel_group_items);
  return real.clGetKernelWorkGroupInfo(kernel, behind(device), what, room, to, size_out);
}

static cl_context create_context(const intptr_t *properties, cl_uint count, const cl_device_id *device,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data,
                                 cl_int *result) {
  return real.clCreateContext(properties, count, (cl_device_id[]){behind(*device)}, notify, data, result);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_ulong features,
                                     cl_int *result) {
  return real.clCreateCommandQueue(context, behind(device), features, result);
}

static cl_program create_from_source(cl_context context, cl_uint count, const char **source,
                                     const size_t *lengths, cl_int *result) {
  mock.from_source++;
  bool is_beyond =
      enforced == &profiles[MOCK_MODEST] && (strstr(*source, "double") || strstr(*source, "fp64") ||
                                             strstr(*source, "atom_") || strstr(*source, "fma("));
  const char *refusal = "#error this device has no doubles, 64-bit atomics or fused multiply-add";
  return real.clCreateProgramWithSource(context, count, is_beyond ? &refusal : source, lengths, result);
}

static cl_program create_from_binary(cl_context context, cl_uint count, const cl_device_id *device,
                                     const size_t *size, const unsigned char **binary, cl_int *status,
                                     cl_int *result) {
  enum { INVALID_BINARY = -42 };
  mock.from_binary++;
  *result = INVALID_BINARY;
  if (mock.rejects_binaries) return NULL;
  return real.clCreateProgramWithBinary(context, count, (cl_device_id[]){behind(*device)}, size, binary,
                                        status, result);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *device,
                            const char *options, void (*notify)(cl_program, void *), void *data) {
  enum { INVALID_BUILD_OPTIONS = -43 };
  const profile *p = profile_of(*device);
  if (p && strstr(options, "correctly-rounded") && !(p->float_features & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
    return INVALID_BUILD_OPTIONS;
  return real.clBuildProgram(program, count, (cl_device_id[]){behind(*device)}, options, notify, data);
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_uint what, size_t room, void *to,
                             size_t *size_out) {
  return real.clGetProgramBuildInfo(program, behind(device), what, room, to, size_out);
}

static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                             const size_t *threads, const size_t *group, cl_uint wait_count,
                             const cl_event *waits, cl_event *event) {
  if (enforced && group[0] * group[1] * group[2] > enforced->kernel_group_items)
    return CL_INVALID_WORK_GROUP_SIZE;
  memcpy(mock.threads, threads, sizeof mock.threads);
  memcpy(mock.group, group, sizeof mock.group);
  return real.clEnqueueNDRangeKernel(queue, kernel, rank, offset, threads, group, wait_count, waits, event);
}

bool mock_install(void) {
  if (opencl_load() != WEFT_OK || opencl.clGetPlatformIDs(1, &real_platform, NULL) != CL_SUCCESS ||
      opencl.clGetDeviceIDs(real_platform, CL_DEVICE_TYPE_ALL, 1, &real_device, NULL) != CL_SUCCESS)
    return false;
  real = opencl;
  opencl.clGetDeviceIDs = get_device_ids;
  opencl.clGetDeviceInfo = get_device_info;
  opencl.clGetKernelWorkGroupInfo = get_group_info;
  opencl.clCreateContext = create_context;
  opencl.clCreateCommandQueue = create_queue;
  opencl.clCreateProgramWithSource = create_from_source;
  opencl.clCreateProgramWithBinary = create_from_binary;
  opencl.clBuildProgram = build_program;
  opencl.clGetProgramBuildInfo = get_build_info;
  opencl.clEnqueueNDRangeKernel = enqueue_kernel;
  return true;
}

weft_device *mock_open(mock_model model) {
  enforced = &profiles[model];
  mock = (mock_record){0};
  const weft_device_info *info = NULL;
  for (size_t i = 0; (info = weft_device_list(i)); i++)
    if (strcmp(info->model, enforced->name) == 0) break;
  assert_non_null(info);
  return device_named(info->name);
}
