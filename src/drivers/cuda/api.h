// The entries of CUDA's driver library and of NVRTC that weft calls, under their own names. A test compares
// each with NVIDIA's headers, whose types it supplies by defining CUDA_VENDOR_TYPES.
#ifndef WEFT_DRIVERS_CUDA_API_H
#define WEFT_DRIVERS_CUDA_API_H

#include "base/platform.h"

#include "base/error.h"

#ifndef CUDA_VENDOR_TYPES
#define CUDA_DRIVER_NAME UNIX_OR_WINDOWS("libcuda.so.1", "nvcuda.dll")
// Where to look for a library of the toolkit. Its installer for Windows puts them on PATH.
#define CUDA_LIBRARY(so, dll)                                                                                \
  { UNIX_OR_WINDOWS(so, dll), UNIX_OR_WINDOWS("/usr/local/cuda/lib64/" so, NULL) }

typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute, CUmemPool_attribute, CUpointer_attribute,
    nvrtcResult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct nvrtc_program *nvrtcProgram;
#endif

#define CUDA_CONSTANTS(X)                                                                                    \
  X(CUDA_SUCCESS, 0)                                                                                         \
  X(CUDA_ERROR_INVALID_VALUE, 1)                                                                             \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                             \
  X(CUDA_ERROR_NOT_READY, 600)                                                                               \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                                                         \
  X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                                                                          \
  X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)                                                                    \
  X(CUDA_ERROR_LAUNCH_FAILED, 719)                                                                           \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                                                            \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                                                                  \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 3)                                                                  \
  X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 4)                                                                  \
  X(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 13)                                                                      \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                                                            \
  X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                                                                      \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                                        \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                                        \
  X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)                                                       \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                                               \
  X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115)                                                         \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                                                      \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                                    \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                                     \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                                                  \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                                      \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                                  \
  X(CU_MEMORYTYPE_DEVICE, 2)                                                                                 \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                                                                 \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                                                            \
  X(CU_MEMHOSTREGISTER_PORTABLE, 1)                                                                          \
  X(CU_STREAM_NON_BLOCKING, 1)                                                                               \
  X(CU_EVENT_DEFAULT, 0)                                                                                     \
  X(CU_EVENT_DISABLE_TIMING, 2)                                                                              \
  X(NVRTC_SUCCESS, 0)                                                                                        \
  X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

// X(name, parameters). All return a CUresult.
#define CUDA_FUNCTIONS(X)                                                                                    \
  X(cuInit, (unsigned))                                                                                      \
  X(cuDriverGetVersion, (int *))                                                                             \
  X(cuGetErrorString, (CUresult, const char **))                                                             \
  X(cuDeviceGetCount, (int *))                                                                               \
  X(cuDeviceGet, (CUdevice *, int))                                                                          \
  X(cuDeviceGetName, (char *, int, CUdevice))                                                                \
  X(cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))                                             \
  X(cuDeviceTotalMem_v2, (size_t *, CUdevice))                                                               \
  X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                                       \
  X(cuDevicePrimaryCtxRelease_v2, (CUdevice))                                                                \
  X(cuCtxPushCurrent_v2, (CUcontext))                                                                        \
  X(cuCtxPopCurrent_v2, (CUcontext *))                                                                       \
  X(cuCtxGetCurrent, (CUcontext *))                                                                          \
  X(cuCtxSetCurrent, (CUcontext))                                                                            \
  X(cuCtxSynchronize, (void))                                                                                \
  X(cuCtxGetStreamPriorityRange, (int *, int *))                                                             \
  X(cuModuleLoadData, (CUmodule *, const void *))                                                            \
  X(cuModuleGetFunction, (CUfunction *, CUmodule, const char *))                                             \
  X(cuModuleUnload, (CUmodule))                                                                              \
  X(cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int))                                             \
  X(cuLaunchKernel, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,       \
                     CUstream, void **, void **))                                                            \
  X(cuDeviceGetMemPool, (CUmemoryPool *, CUdevice))                                                          \
  X(cuMemPoolSetAttribute, (CUmemoryPool, CUmemPool_attribute, void *))                                      \
  X(cuMemAllocAsync, (CUdeviceptr *, size_t, CUstream))                                                      \
  X(cuMemFreeAsync, (CUdeviceptr, CUstream))                                                                 \
  X(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                                                  \
  X(cuMemAllocManaged, (CUdeviceptr *, size_t, unsigned))                                                    \
  X(cuMemFree_v2, (CUdeviceptr))                                                                             \
  X(cuMemHostAlloc, (void **, size_t, unsigned))                                                             \
  X(cuMemFreeHost, (void *))                                                                                 \
  X(cuMemHostRegister_v2, (void *, size_t, unsigned))                                                        \
  X(cuMemHostUnregister, (void *))                                                                           \
  X(cuPointerGetAttributes, (unsigned, CUpointer_attribute *, void **, CUdeviceptr))                         \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream))                                     \
  X(cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream))                                           \
  X(cuMemcpyDtoDAsync_v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                                      \
  X(cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream))                                         \
  X(cuMemsetD16Async, (CUdeviceptr, unsigned short, size_t, CUstream))                                       \
  X(cuMemsetD32Async, (CUdeviceptr, unsigned, size_t, CUstream))                                             \
  X(cuStreamCreateWithPriority, (CUstream *, unsigned, int))                                                 \
  X(cuStreamGetCtx, (CUstream, CUcontext *))                                                                 \
  X(cuStreamWaitEvent, (CUstream, CUevent, unsigned))                                                        \
  X(cuStreamSynchronize, (CUstream))                                                                         \
  X(cuStreamDestroy_v2, (CUstream))                                                                          \
  X(cuEventCreate, (CUevent *, unsigned))                                                                    \
  X(cuEventRecord, (CUevent, CUstream))                                                                      \
  X(cuEventQuery, (CUevent))                                                                                 \
  X(cuEventElapsedTime, (float *, CUevent, CUevent))                                                         \
  X(cuEventDestroy_v2, (CUevent))

// All return an nvrtcResult.
#define NVRTC_FUNCTIONS(X)                                                                                   \
  X(nvrtcVersion, (int *, int *))                                                                            \
  X(nvrtcGetNumSupportedArchs, (int *))                                                                      \
  X(nvrtcGetSupportedArchs, (int *))                                                                         \
  X(nvrtcCreateProgram,                                                                                      \
    (nvrtcProgram *, const char *, const char *, int, const char *const *, const char *const *))             \
  X(nvrtcCompileProgram, (nvrtcProgram, int, const char *const *))                                           \
  X(nvrtcGetProgramLogSize, (nvrtcProgram, size_t *))                                                        \
  X(nvrtcGetProgramLog, (nvrtcProgram, char *))                                                              \
  X(nvrtcGetCUBINSize, (nvrtcProgram, size_t *))                                                             \
  X(nvrtcGetCUBIN, (nvrtcProgram, char *))                                                                   \
  X(nvrtcGetPTXSize, (nvrtcProgram, size_t *))                                                               \
  X(nvrtcGetPTX, (nvrtcProgram, char *))                                                                     \
  X(nvrtcDestroyProgram, (nvrtcProgram *))

#ifndef CUDA_VENDOR_TYPES
#define CUDA_CONSTANT(name, value) name = (value),
enum { CUDA_CONSTANTS(CUDA_CONSTANT) };

#define CUDA_POINTER(name, parameters) CUresult(*name) parameters;
typedef struct {
  CUDA_FUNCTIONS(CUDA_POINTER)
} cuda_api;

typedef struct {
  NVRTC_FUNCTIONS(CUDA_POINTER)
} nvrtc_api;
#endif

#endif
