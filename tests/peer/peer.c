#define CL_TARGET_OPENCL_VERSION 120
#include "peer/peer.h"

#include "base/error.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, MAX_ARGUMENTS = 128 };

struct peer_device {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
  char name[256], driver[520];
};

struct peer_kernel {
  peer_device *device;
  cl_program program;
  cl_kernel kernel;
  cl_mem buffers[MAX_ARGUMENTS];
};

static weft_status peer_status(cl_int result, const char *doing) {
  if (result == CL_SUCCESS) return WEFT_OK;
  return fail(WEFT_ERROR_SYSTEM, "the peer failed with OpenCL error %d while %s", result, doing);
}

static cl_device_id find_device(size_t index) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS) return NULL;
  for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) != CL_SUCCESS)
      continue;
    if (count > MAX_DEVICES) count = MAX_DEVICES;
    if (index < count) return devices[index];
    index -= count;
  }
  return NULL;
}

static cl_int name_driver(peer_device *device) {
  cl_platform_id platform = NULL;
  char name[256] = "";
  char version[256] = "";
  cl_int result =
      clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), (void *)&platform, NULL);
  if (result == CL_SUCCESS) result = clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  if (result == CL_SUCCESS)
    result = clGetDeviceInfo(device->id, CL_DRIVER_VERSION, sizeof version, version, NULL);
  snprintf(device->driver, sizeof device->driver, "%s %s", name, version);
  return result;
}

weft_status peer_open(size_t index, peer_device **out) {
  cl_device_id id = find_device(index);
  if (!id) return fail(WEFT_ERROR_UNAVAILABLE, "there is no OpenCL device %zu to act as the peer", index);
  peer_device *device = calloc(1, sizeof *device);
  if (!device) return fail_out_of_memory();
  device->id = id;

  cl_int result = clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->name, device->name, NULL);
  if (result == CL_SUCCESS) result = name_driver(device);
  if (result == CL_SUCCESS) device->context = clCreateContext(NULL, 1, &id, NULL, NULL, &result);
  if (result == CL_SUCCESS) device->queue = clCreateCommandQueue(device->context, id, 0, &result);
  if (result == CL_SUCCESS) *out = device;
  if (result != CL_SUCCESS) peer_close(device);
  return peer_status(result, "opening its device");
}

const char *peer_name(const peer_device *device) { return device->name; }

const char *peer_driver(const peer_device *device) { return device->driver; }

void peer_close(peer_device *device) {
  if (!device) return;
  if (device->queue) clReleaseCommandQueue(device->queue);
  if (device->context) clReleaseContext(device->context);
  free(device);
}

static weft_status fail_to_build(const peer_kernel *kernel) {
  size_t size = 0;
  clGetProgramBuildInfo(kernel->program, kernel->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (!log) return fail_out_of_memory();
  clGetProgramBuildInfo(kernel->program, kernel->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  weft_status status = fail(WEFT_ERROR_COMPILE, "the peer cannot build the source:\n%s", log);
  free(log);
  return status;
}

weft_status peer_compile(peer_device *device, const char *source, const char *options, const char *name,
                         peer_kernel **out) {
  peer_kernel *kernel = calloc(1, sizeof *kernel);
  if (!kernel) return fail_out_of_memory();
  kernel->device = device;

  cl_int result = CL_SUCCESS;
  kernel->program = clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
  if (result == CL_SUCCESS) result = clBuildProgram(kernel->program, 1, &device->id, options, NULL, NULL);
  if (result == CL_SUCCESS) kernel->kernel = clCreateKernel(kernel->program, name, &result);
  weft_status status =
      result == CL_BUILD_PROGRAM_FAILURE ? fail_to_build(kernel) : peer_status(result, "compiling");
  if (result == CL_SUCCESS) *out = kernel;
  if (result != CL_SUCCESS) peer_release(kernel);
  return status;
}

static void release_buffers(peer_kernel *kernel) {
  for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
    if (kernel->buffers[i]) clReleaseMemObject(kernel->buffers[i]);
    kernel->buffers[i] = NULL;
  }
}

void peer_release(peer_kernel *kernel) {
  if (!kernel) return;
  release_buffers(kernel);
  if (kernel->kernel) clReleaseKernel(kernel->kernel);
  if (kernel->program) clReleaseProgram(kernel->program);
  free(kernel);
}

static cl_int bind_argument(peer_kernel *kernel, cl_uint index, const peer_arg *arg) {
  if (arg->kind != PEER_BUFFER)
    return clSetKernelArg(kernel->kernel, index, arg->size, arg->kind == PEER_VALUE ? arg->data : NULL);
  cl_int result = CL_SUCCESS;
  cl_mem *buffer = &kernel->buffers[index];
  *buffer = clCreateBuffer(kernel->device->context, CL_MEM_READ_WRITE, arg->size, NULL, &result);
  if (result == CL_SUCCESS)
    result =
        clEnqueueWriteBuffer(kernel->device->queue, *buffer, CL_TRUE, 0, arg->size, arg->data, 0, NULL, NULL);
  if (result == CL_SUCCESS) result = clSetKernelArg(kernel->kernel, index, sizeof(cl_mem), (void *)buffer);
  return result;
}

weft_status peer_bind(peer_kernel *kernel, const peer_arg *args, size_t count) {
  if (count > MAX_ARGUMENTS)
    return fail(WEFT_ERROR_ARGUMENT, "the peer takes %d arguments at most", MAX_ARGUMENTS);
  release_buffers(kernel);
  cl_int result = CL_SUCCESS;
  for (cl_uint i = 0; i < count && result == CL_SUCCESS; i++) result = bind_argument(kernel, i, &args[i]);
  return peer_status(result, "binding arguments");
}

weft_status peer_launch(peer_kernel *kernel, const weft_range *range) {
  cl_command_queue queue = kernel->device->queue;
  cl_int result = clEnqueueNDRangeKernel(queue, kernel->kernel, (cl_uint)range->rank, range->offset,
                                         range->size, range->group[0] ? range->group : NULL, 0, NULL, NULL);
  if (result == CL_SUCCESS) result = clFinish(queue);
  return peer_status(result, "launching");
}

weft_status peer_read(peer_kernel *kernel, size_t argument, void *to, size_t size) {
  cl_int result = clEnqueueReadBuffer(kernel->device->queue, kernel->buffers[argument], CL_TRUE, 0, size, to,
                                      0, NULL, NULL);
  return peer_status(result, "reading a buffer");
}

weft_status peer_run(peer_kernel *kernel, const weft_range *range, const peer_arg *args, size_t count) {
  weft_status status = peer_bind(kernel, args, count);
  if (status == WEFT_OK) status = peer_launch(kernel, range);
  for (size_t i = 0; i < count && status == WEFT_OK; i++)
    if (args[i].kind == PEER_BUFFER) status = peer_read(kernel, i, args[i].data, args[i].size);
  return status;
}
