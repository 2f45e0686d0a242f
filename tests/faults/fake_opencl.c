// OpenCL's loader with one GPU, over the card. A call that releases or waits does so even when it reports a
// failure, since its caller has no other way.
#include "faults/card.h"

#include "drivers/opencl/opencl.h"
#include "faults/inject.h"

#include <string.h>

enum { INVALID_VALUE = -30, QUEUED = 3 };

struct opencl_queue_object {
  _Atomic uint64_t ticket; // Of its last work.
};

struct opencl_event_object {
  atomic_int references;
  uint64_t ticket;
};

struct opencl_kernel_object {
  cl_mem hidden[3]; // By index: the arguments where a log may be.
};

static char platform, gpu;

static cl_int plain_call(void) { return fault_strikes(CALL_DRIVER) ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS; }
static cl_int call(void) { return card.has_crashed ? CL_OUT_OF_RESOURCES : plain_call(); }

static cl_int release(void *object) {
  card_delete(&card.objects, object);
  return call();
}

static void *create(size_t size, cl_int *result) {
  *result = call();
  return *result == CL_SUCCESS ? card_new(&card.objects, size) : NULL;
}

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *size_out) {
  if (to && room < size) return INVALID_VALUE;
  cl_int result = plain_call();
  if (to && result == CL_SUCCESS) memcpy(to, value, size);
  if (size_out && result == CL_SUCCESS) *size_out = size;
  return result;
}
#define QUERY cl_uint what, size_t room, void *to, size_t *size_out
#define ANSWER(type, ...) answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, to, size_out)
#define ANSWER_TEXT(text) answer(text, sizeof text, room, to, size_out)

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static cl_int list_one(void *one, void **to, cl_uint *count) {
  cl_int result = plain_call();
  if (to && result == CL_SUCCESS) *to = one;
  if (count && result == CL_SUCCESS) *count = 1;
  return result;
}

static cl_int clGetPlatformIDs(cl_uint room, void **to, cl_uint *count) {
  return list_one(&platform, to, count);
}

static cl_int clGetDeviceIDs(cl_platform_id id, cl_ulong type, cl_uint room, void **to, cl_uint *count) {
  return list_one(&gpu, to, count);
}

static cl_int clGetPlatformInfo(cl_platform_id id, QUERY) { return ANSWER_TEXT("Fake platform"); }

static cl_int clGetDeviceInfo(cl_device_id id, QUERY) {
  switch (what) {
  case CL_DEVICE_NAME:
  case CL_DEVICE_VENDOR:
  case CL_DEVICE_PROFILE:
  case CL_DRIVER_VERSION: return ANSWER_TEXT("Fake card");
  case CL_DEVICE_VERSION: return ANSWER_TEXT("OpenCL 1.2");
  case CL_DEVICE_EXTENSIONS: return ANSWER_TEXT("cl_khr_fp64 cl_khr_int64_base_atomics");
  case CL_DEVICE_TYPE: return ANSWER(cl_ulong, CL_DEVICE_TYPE_GPU);
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return INVALID_VALUE; // Deprecated, so a driver may not know it.
  case CL_DEVICE_MAX_WORK_ITEM_SIZES:
    return ANSWER(size_t, CARD_GROUP_ITEMS, CARD_GROUP_ITEMS, CARD_GROUP_ITEMS);
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return ANSWER(size_t, CARD_GROUP_ITEMS);
  case CL_DEVICE_MAX_COMPUTE_UNITS:
  case CL_DEVICE_ENDIAN_LITTLE: return ANSWER(cl_uint, 1);
  case CL_DEVICE_SINGLE_FP_CONFIG: return ANSWER(cl_ulong, CL_FP_FMA);
  case CL_DEVICE_QUEUE_PROPERTIES: return ANSWER(cl_ulong, CL_QUEUE_PROFILING_ENABLE);
  default: return ANSWER(cl_ulong, CARD_MEMORY_BYTES);
  }
}

static cl_context clCreateContext(const intptr_t *properties, cl_uint count, const cl_device_id *ids,
                                  library_function *notify, void *data, cl_int *result) {
  return create(1, result);
}

static cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id, cl_ulong features,
                                             cl_int *result) {
  return create(sizeof(struct opencl_queue_object), result);
}

static cl_mem clCreateBuffer(cl_context context, cl_ulong flags, size_t size, void *host, cl_int *result) {
  *result = call();
  return *result == CL_SUCCESS ? card_memory(size) : NULL;
}

static cl_int clReleaseContext(cl_context context) { return release(context); }
static cl_int clReleaseCommandQueue(cl_command_queue queue) { return release(queue); }
static cl_int clReleaseProgram(cl_program program) { return release(program); }
static cl_int clReleaseKernel(cl_kernel kernel) { return release(kernel); }

static cl_int clReleaseMemObject(cl_mem buffer) {
  card_delete_later(buffer);
  return call();
}

// ---- Code ----

static cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **source,
                                            const size_t *lengths, cl_int *result) {
  return create(1, result);
}

static cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *ids,
                                            const size_t *size, const unsigned char **binary, cl_int *status,
                                            cl_int *result) {
  card_check_image(*binary);
  return create(1, result);
}

static cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                             library_function *notify, void *data) {
  return call() == CL_SUCCESS ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

static cl_int clGetProgramInfo(cl_program program, QUERY) {
  if (what == CL_PROGRAM_BINARY_SIZES) return ANSWER(size_t, CARD_IMAGE_BYTES);
  cl_int result = call();
  if (result == CL_SUCCESS) card_write_image(*(void **)to);
  return result;
}

static cl_int clGetProgramBuildInfo(cl_program program, cl_device_id id, QUERY) {
  return ANSWER_TEXT("a log");
}

static cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *result) {
  return create(sizeof(struct opencl_kernel_object), result);
}

static cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, QUERY) {
  return ANSWER(size_t, CARD_GROUP_ITEMS);
}

static cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  cl_int result = call();
  if (result == CL_SUCCESS && value && size == sizeof(cl_mem) && index < COUNT_OF(kernel->hidden))
    memcpy((void *)&kernel->hidden[index], value, size);
  return result;
}

// ---- Commands ----

#define ORDER cl_uint wait_count, const cl_event *waits, cl_event *event

// The card keeps every order anyway. Touching the events lets ASan see one that was released.
static cl_int admit(cl_uint count, const cl_event *waits) {
  for (cl_uint i = 0; i < count; i++)
    if (waits[i]->references < 1) return INVALID_VALUE;
  return call();
}

static cl_int note(cl_command_queue queue, uint64_t ticket, cl_event *event) {
  queue->ticket = ticket;
  if (!event) return CL_SUCCESS;
  *event = card_new(&card.objects, sizeof **event);
  (*event)->references = 1;
  (*event)->ticket = ticket;
  return CL_SUCCESS;
}

static uint64_t *log_of(cl_kernel kernel) {
  const ir_program *program = ((const opencl_code *)card_submitted_launch()->code)->emitted.program;
  return program->log ? (uint64_t *)kernel->hidden[program->sites.count ? 2 : 1] : NULL;
}

static cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                     const size_t *offset, const size_t *items, const size_t *group, ORDER) {
  cl_int result = admit(wait_count, waits);
  return result == CL_SUCCESS ? note(queue, card_launch(log_of(kernel)), event) : result;
}

static cl_int clEnqueueCopyBuffer(cl_command_queue queue, const char *from, char *to, size_t from_offset,
                                  size_t to_offset, size_t size, ORDER) {
  cl_int result = admit(wait_count, waits);
  return result == CL_SUCCESS ? note(queue, card_copy(to + to_offset, from + from_offset, size), event)
                              : result;
}

static cl_int clEnqueueReadBuffer(cl_command_queue queue, const char *from, cl_uint blocks, size_t offset,
                                  size_t size, void *to, ORDER) {
  return clEnqueueCopyBuffer(queue, from, to, offset, 0, size, wait_count, waits, event);
}

static cl_int clEnqueueWriteBuffer(cl_command_queue queue, char *to, cl_uint blocks, size_t offset,
                                   size_t size, const void *from, ORDER) {
  return clEnqueueCopyBuffer(queue, from, to, 0, offset, size, wait_count, waits, event);
}

static cl_int clEnqueueFillBuffer(cl_command_queue queue, char *to, const void *pattern, size_t pattern_size,
                                  size_t offset, size_t size, ORDER) {
  cl_int result = admit(wait_count, waits);
  return result == CL_SUCCESS ? note(queue, card_fill(to + offset, pattern, pattern_size, size), event)
                              : result;
}

static void *clEnqueueMapBuffer(cl_command_queue queue, char *buffer, cl_uint blocks, cl_ulong flags,
                                size_t offset, size_t size, ORDER, cl_int *result) {
  *result = call();
  return *result == CL_SUCCESS ? buffer + offset : NULL;
}

static cl_int clFlush(cl_command_queue queue) { return call(); }

static cl_int clFinish(cl_command_queue queue) {
  card_await(queue->ticket);
  return call();
}

static cl_int clGetEventInfo(cl_event event, QUERY) {
  bool is_done = card_has_done(event->ticket);
  return ANSWER(cl_int, !is_done ? QUEUED : card.has_crashed ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
}

static cl_int clGetEventProfilingInfo(cl_event event, QUERY) { return ANSWER(cl_ulong, what); }

static cl_int clRetainEvent(cl_event event) {
  cl_int result = plain_call();
  event->references += result == CL_SUCCESS;
  return result;
}

static cl_int clReleaseEvent(cl_event event) { return --event->references ? call() : release(event); }
// NOLINTEND(misc-unused-parameters)

const fake_library fake_opencl = {"libOpenCL.so.1",
                                  (const fake_function[]){FAKE_ENTRY(clGetPlatformIDs),
                                                          FAKE_ENTRY(clGetDeviceIDs),
                                                          FAKE_ENTRY(clGetPlatformInfo),
                                                          FAKE_ENTRY(clGetDeviceInfo),
                                                          FAKE_ENTRY(clCreateContext),
                                                          FAKE_ENTRY(clCreateCommandQueue),
                                                          FAKE_ENTRY(clCreateBuffer),
                                                          FAKE_ENTRY(clReleaseContext),
                                                          FAKE_ENTRY(clReleaseCommandQueue),
                                                          FAKE_ENTRY(clReleaseProgram),
                                                          FAKE_ENTRY(clReleaseKernel),
                                                          FAKE_ENTRY(clReleaseMemObject),
                                                          FAKE_ENTRY(clCreateProgramWithSource),
                                                          FAKE_ENTRY(clCreateProgramWithBinary),
                                                          FAKE_ENTRY(clBuildProgram),
                                                          FAKE_ENTRY(clGetProgramInfo),
                                                          FAKE_ENTRY(clGetProgramBuildInfo),
                                                          FAKE_ENTRY(clCreateKernel),
                                                          FAKE_ENTRY(clGetKernelWorkGroupInfo),
                                                          FAKE_ENTRY(clSetKernelArg),
                                                          FAKE_ENTRY(clEnqueueNDRangeKernel),
                                                          FAKE_ENTRY(clEnqueueCopyBuffer),
                                                          FAKE_ENTRY(clEnqueueReadBuffer),
                                                          FAKE_ENTRY(clEnqueueWriteBuffer),
                                                          FAKE_ENTRY(clEnqueueFillBuffer),
                                                          FAKE_ENTRY(clEnqueueMapBuffer),
                                                          FAKE_ENTRY(clFlush),
                                                          FAKE_ENTRY(clFinish),
                                                          FAKE_ENTRY(clGetEventInfo),
                                                          FAKE_ENTRY(clGetEventProfilingInfo),
                                                          FAKE_ENTRY(clRetainEvent),
                                                          FAKE_ENTRY(clReleaseEvent),
                                                          {NULL, NULL}}};
