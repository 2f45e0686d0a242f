// The entries of OpenCL's loader that weft calls, under their own names. A test compares each with Khronos's
// headers, whose types it supplies by defining OPENCL_VENDOR_TYPES.
#ifndef WEFT_DRIVERS_OPENCL_API_H
#define WEFT_DRIVERS_OPENCL_API_H

#include "base/error.h"

#ifndef OPENCL_VENDOR_TYPES
typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef struct opencl_platform_object *cl_platform_id;
typedef struct opencl_device_object *cl_device_id;
typedef struct opencl_context_object *cl_context;
typedef struct opencl_queue_object *cl_command_queue;
typedef struct opencl_memory_object *cl_mem;
typedef struct opencl_program_object *cl_program;
typedef struct opencl_kernel_object *cl_kernel;
typedef struct opencl_event_object *cl_event;
#endif

#define OPENCL_CONSTANTS(X)                                                                                  \
  X(CL_SUCCESS, 0)                                                                                           \
  X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                                    \
  X(CL_OUT_OF_RESOURCES, -5)                                                                                 \
  X(CL_OUT_OF_HOST_MEMORY, -6)                                                                               \
  X(CL_BUILD_PROGRAM_FAILURE, -11)                                                                           \
  X(CL_INVALID_WORK_GROUP_SIZE, -54)                                                                         \
  X(CL_INVALID_BUFFER_SIZE, -61)                                                                             \
  X(CL_PLATFORM_PROFILE, 0x900)                                                                              \
  X(CL_PLATFORM_VERSION, 0x901)                                                                              \
  X(CL_PLATFORM_NAME, 0x902)                                                                                 \
  X(CL_PLATFORM_VENDOR, 0x903)                                                                               \
  X(CL_PLATFORM_EXTENSIONS, 0x904)                                                                           \
  X(CL_DEVICE_TYPE_CPU, 2)                                                                                   \
  X(CL_DEVICE_TYPE_GPU, 4)                                                                                   \
  X(CL_DEVICE_TYPE, 0x1000)                                                                                  \
  X(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)                                                                     \
  X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                                   \
  X(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005)                                                                   \
  X(CL_DEVICE_MAX_CLOCK_FREQUENCY, 0x100C)                                                                   \
  X(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)                                                                    \
  X(CL_DEVICE_MAX_PARAMETER_SIZE, 0x1017)                                                                    \
  X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)                                                                      \
  X(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F)                                                                       \
  X(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020)                                                              \
  X(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)                                                                        \
  X(CL_DEVICE_ENDIAN_LITTLE, 0x1026)                                                                         \
  X(CL_DEVICE_QUEUE_PROPERTIES, 0x102A)                                                                      \
  X(CL_DEVICE_NAME, 0x102B)                                                                                  \
  X(CL_DEVICE_VENDOR, 0x102C)                                                                                \
  X(CL_DRIVER_VERSION, 0x102D)                                                                               \
  X(CL_DEVICE_PROFILE, 0x102E)                                                                               \
  X(CL_DEVICE_VERSION, 0x102F)                                                                               \
  X(CL_DEVICE_EXTENSIONS, 0x1030)                                                                            \
  X(CL_DEVICE_HOST_UNIFIED_MEMORY, 0x1035)                                                                   \
  X(CL_FP_FMA, 0x20)                                                                                         \
  X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80)                                                               \
  X(CL_CONTEXT_PLATFORM, 0x1084)                                                                             \
  X(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1)                                                               \
  X(CL_QUEUE_PROFILING_ENABLE, 2)                                                                            \
  X(CL_QUEUE_PROPERTIES, 0x1093)                                                                             \
  X(CL_QUEUE_PRIORITY_KHR, 0x1096)                                                                           \
  X(CL_QUEUE_PRIORITY_HIGH_KHR, 1)                                                                           \
  X(CL_QUEUE_PRIORITY_LOW_KHR, 4)                                                                            \
  X(CL_MEM_READ_WRITE, 1)                                                                                    \
  X(CL_MEM_ALLOC_HOST_PTR, 0x10)                                                                             \
  X(CL_MAP_READ, 1)                                                                                          \
  X(CL_MAP_WRITE, 2)                                                                                         \
  X(CL_PROGRAM_BINARY_SIZES, 0x1165)                                                                         \
  X(CL_PROGRAM_BINARIES, 0x1166)                                                                             \
  X(CL_PROGRAM_BUILD_LOG, 0x1183)                                                                            \
  X(CL_KERNEL_WORK_GROUP_SIZE, 0x11B0)                                                                       \
  X(CL_EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)                                                               \
  X(CL_COMPLETE, 0)                                                                                          \
  X(CL_PROFILING_COMMAND_START, 0x1282)                                                                      \
  X(CL_PROFILING_COMMAND_END, 0x1283)

// The last parameters of a query, and those of a command.
#define OPENCL_QUERY cl_uint, size_t, void *, size_t *
#define OPENCL_ORDER cl_uint, const cl_event *, cl_event *

// X(result, name, parameters)
#define OPENCL_FUNCTIONS(X)                                                                                  \
  X(cl_int, clGetPlatformIDs, (cl_uint, cl_platform_id *, cl_uint *))                                        \
  X(cl_int, clGetPlatformInfo, (cl_platform_id, OPENCL_QUERY))                                               \
  X(cl_int, clGetDeviceIDs, (cl_platform_id, cl_ulong, cl_uint, cl_device_id *, cl_uint *))                  \
  X(cl_int, clGetDeviceInfo, (cl_device_id, OPENCL_QUERY))                                                   \
  X(cl_context, clCreateContext,                                                                             \
    (const intptr_t *, cl_uint, const cl_device_id *, void (*)(const char *, const void *, size_t, void *),  \
     void *, cl_int *))                                                                                      \
  X(cl_int, clReleaseContext, (cl_context))                                                                  \
  X(cl_command_queue, clCreateCommandQueue, (cl_context, cl_device_id, cl_ulong, cl_int *))                  \
  X(cl_int, clFlush, (cl_command_queue))                                                                     \
  X(cl_int, clFinish, (cl_command_queue))                                                                    \
  X(cl_int, clReleaseCommandQueue, (cl_command_queue))                                                       \
  X(cl_mem, clCreateBuffer, (cl_context, cl_ulong, size_t, void *, cl_int *))                                \
  X(cl_int, clReleaseMemObject, (cl_mem))                                                                    \
  X(cl_program, clCreateProgramWithSource, (cl_context, cl_uint, const char **, const size_t *, cl_int *))   \
  X(cl_program, clCreateProgramWithBinary,                                                                   \
    (cl_context, cl_uint, const cl_device_id *, const size_t *, const unsigned char **, cl_int *, cl_int *)) \
  X(cl_int, clBuildProgram,                                                                                  \
    (cl_program, cl_uint, const cl_device_id *, const char *, void (*)(cl_program, void *), void *))         \
  X(cl_int, clGetProgramInfo, (cl_program, OPENCL_QUERY))                                                    \
  X(cl_int, clGetProgramBuildInfo, (cl_program, cl_device_id, OPENCL_QUERY))                                 \
  X(cl_int, clReleaseProgram, (cl_program))                                                                  \
  X(cl_kernel, clCreateKernel, (cl_program, const char *, cl_int *))                                         \
  X(cl_int, clGetKernelWorkGroupInfo, (cl_kernel, cl_device_id, OPENCL_QUERY))                               \
  X(cl_int, clSetKernelArg, (cl_kernel, cl_uint, size_t, const void *))                                      \
  X(cl_int, clReleaseKernel, (cl_kernel))                                                                    \
  X(cl_int, clEnqueueNDRangeKernel,                                                                          \
    (cl_command_queue, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *, OPENCL_ORDER))    \
  X(cl_int, clEnqueueReadBuffer, (cl_command_queue, cl_mem, cl_uint, size_t, size_t, void *, OPENCL_ORDER))  \
  X(cl_int, clEnqueueWriteBuffer,                                                                            \
    (cl_command_queue, cl_mem, cl_uint, size_t, size_t, const void *, OPENCL_ORDER))                         \
  X(cl_int, clEnqueueCopyBuffer, (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, OPENCL_ORDER))   \
  X(cl_int, clEnqueueFillBuffer,                                                                             \
    (cl_command_queue, cl_mem, const void *, size_t, size_t, size_t, OPENCL_ORDER))                          \
  X(void *, clEnqueueMapBuffer,                                                                              \
    (cl_command_queue, cl_mem, cl_uint, cl_ulong, size_t, size_t, OPENCL_ORDER, cl_int *))                   \
  X(cl_int, clEnqueueBarrierWithWaitList, (cl_command_queue, OPENCL_ORDER))                                  \
  X(cl_int, clEnqueueMarkerWithWaitList, (cl_command_queue, OPENCL_ORDER))                                   \
  X(cl_int, clGetEventInfo, (cl_event, OPENCL_QUERY))                                                        \
  X(cl_int, clGetEventProfilingInfo, (cl_event, OPENCL_QUERY))                                               \
  X(cl_int, clRetainEvent, (cl_event))                                                                       \
  X(cl_int, clReleaseEvent, (cl_event))

// From OpenCL 2.0: NULL where the loader is older.
#define OPENCL_LATER_FUNCTIONS(X)                                                                            \
  X(cl_command_queue, clCreateCommandQueueWithProperties,                                                    \
    (cl_context, cl_device_id, const cl_ulong *, cl_int *))

#ifndef OPENCL_VENDOR_TYPES
#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF
#define OPENCL_CONSTANT(name, value) name = (value),
enum { OPENCL_CONSTANTS(OPENCL_CONSTANT) };

#define OPENCL_POINTER(result, name, parameters) result(*name) parameters;
typedef struct {
  OPENCL_FUNCTIONS(OPENCL_POINTER)
  OPENCL_LATER_FUNCTIONS(OPENCL_POINTER)
} opencl_api;
#endif

#endif
