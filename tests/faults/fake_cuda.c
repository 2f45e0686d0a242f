// CUDA's driver library and NVRTC, over the card. A call that releases or waits does so even when it reports
// a failure, since its caller has no other way. Entering and leaving a context never fail.
#include "faults/card.h"

#include "drivers/cuda/cuda.h"
#include "faults/inject.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, UNKNOWN = 999, NVRTC_INTERNAL_ERROR = 11, CAPABILITY_MAJOR = 9 };

struct CUstream_st {
  _Atomic uint64_t ticket; // Of its last work.
};

struct CUevent_st {
  _Atomic uint64_t ticket;
};

static char context;
static _Thread_local int depth; // Of the thread's stack of contexts.

static CUresult plain_call(void) { return fault_strikes(CALL_DRIVER) ? UNKNOWN : CUDA_SUCCESS; }

static CUresult call(void) {
  if (!depth) return INVALID_CONTEXT;
  return card.has_crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : plain_call();
}

static CUresult allocating_call(void) {
  CUresult result = call();
  return result == UNKNOWN ? CUDA_ERROR_OUT_OF_MEMORY : result;
}

static CUresult releasing_call(atomic_long *count, void *object) {
  if (depth) card_delete(count, object);
  return call();
}

static void count_objects(long more) { card.objects += more; }
static void *at(CUdeviceptr address) { return (void *)(uintptr_t)address; }

// Defines a function that has its effect only if `outcome` is success.
#define FAKE(name, parameters, outcome, effect)                                                              \
  static CUresult name parameters {                                                                          \
    CUresult result = (outcome);                                                                             \
    if (result == CUDA_SUCCESS) (void)(effect);                                                              \
    return result;                                                                                           \
  }
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static int attribute_of(CUdevice_attribute which) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return CAPABILITY_MAJOR;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
  case CU_DEVICE_ATTRIBUTE_INTEGRATED: return 0;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return 64 << 10;
  default: return CARD_GROUP_ITEMS;
  }
}

FAKE(cuInit, (unsigned flags), plain_call(), 0)
FAKE(cuDriverGetVersion, (int *out), plain_call(), *out = 12000)
FAKE(cuGetErrorString, (CUresult error, const char **out), plain_call(), *out = "the fake's error")
FAKE(cuDeviceGetCount, (int *out), plain_call(), *out = 1)
FAKE(cuDeviceGet, (CUdevice * out, int index), plain_call(), *out = index)
FAKE(cuDeviceGetName, (char *out, int room, CUdevice device), plain_call(), snprintf(out, room, "Fake card"))
FAKE(cuDeviceGetAttribute, (int *out, CUdevice_attribute which, CUdevice device), plain_call(),
     *out = attribute_of(which))
FAKE(cuDeviceTotalMem_v2, (size_t * out, CUdevice device), plain_call(), *out = CARD_MEMORY_BYTES)
FAKE(cuDevicePrimaryCtxRetain, (CUcontext * out, CUdevice device), plain_call(),
     (count_objects(1), *out = (CUcontext)&context))
FAKE(cuDevicePrimaryCtxRelease_v2, (CUdevice device), (count_objects(-1), plain_call()), 0)
FAKE(cuCtxPushCurrent_v2, (CUcontext entered), CUDA_SUCCESS, depth++)
FAKE(cuCtxPopCurrent_v2, (CUcontext * out), CUDA_SUCCESS, (depth--, *out = (CUcontext)&context))
FAKE(cuCtxGetStreamPriorityRange, (int *lowest, int *highest), call(), (*lowest = 0, *highest = -2))

FAKE(cuModuleLoadData, (CUmodule * out, const void *image), allocating_call(),
     (card_check_image(image), *out = card_new(&card.objects, 1)))
FAKE(cuModuleGetFunction, (CUfunction * out, CUmodule module, const char *name), call(),
     *out = (CUfunction)module)
FAKE(cuModuleUnload, (CUmodule module), releasing_call(&card.objects, module), 0)
FAKE(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value), call(), 0)

static uint64_t *log_among(void *const *parameters) {
  const ir_program *program = ((const cuda_code *)card_submitted_launch()->code)->emitted.program;
  return program->log ? at(*(CUdeviceptr *)parameters[program->sites.count ? 3 : 1]) : NULL;
}

FAKE(cuLaunchKernel,
     (CUfunction function, unsigned groups0, unsigned groups1, unsigned groups2, unsigned threads0,
      unsigned threads1, unsigned threads2, unsigned shared, CUstream stream, void **parameters,
      void **extra),
     call(), stream->ticket = card_launch(log_among(parameters)))

FAKE(cuDeviceGetMemPool, (CUmemoryPool * out, CUdevice device), call(), *out = NULL)
FAKE(cuMemPoolSetAttribute, (CUmemoryPool pool, CUmemPool_attribute which, void *value), call(), 0)
FAKE(cuMemAllocAsync, (CUdeviceptr * out, size_t size, CUstream stream), allocating_call(),
     *out = (uintptr_t)card_memory(size))
FAKE(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), releasing_call(&card.objects, at(address)), 0)
FAKE(cuMemAlloc_v2, (CUdeviceptr * out, size_t size), allocating_call(), *out = (uintptr_t)card_memory(size))
FAKE(cuMemAllocManaged, (CUdeviceptr * out, size_t size, unsigned flags), allocating_call(),
     *out = (uintptr_t)card_memory(size))
FAKE(cuMemFree_v2, (CUdeviceptr address), releasing_call(&card.objects, at(address)), 0)
FAKE(cuMemHostAlloc, (void **out, size_t size, unsigned flags), allocating_call(), *out = card_memory(size))
FAKE(cuMemFreeHost, (void *memory), releasing_call(&card.objects, memory), 0)
FAKE(cuMemHostRegister_v2, (void *memory, size_t size, unsigned flags), allocating_call(), count_objects(1))
FAKE(cuMemHostUnregister, (void *memory), (count_objects(-1), call()), 0)
FAKE(cuPointerGetAttributes, (unsigned count, CUpointer_attribute *which, void **out, CUdeviceptr address),
     call(), 0)

FAKE(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t size, CUstream stream), call(),
     stream->ticket = card_copy(at(to), from, size))
FAKE(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size, CUstream stream), call(),
     stream->ticket = card_copy(to, at(from), size))
FAKE(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream), call(),
     stream->ticket = card_copy(at(to), at(from), size))
#define FAKE_FILL(name, type)                                                                                \
  FAKE(name, (CUdeviceptr to, type value, size_t count, CUstream stream), call(),                            \
       stream->ticket = card_fill(at(to), &value, sizeof value, count * sizeof value))
FAKE_FILL(cuMemsetD8Async, unsigned char)
FAKE_FILL(cuMemsetD16Async, unsigned short)
FAKE_FILL(cuMemsetD32Async, unsigned)

FAKE(cuStreamCreateWithPriority, (CUstream * out, unsigned flags, int priority), allocating_call(),
     *out = card_new(&card.objects, sizeof **out))
FAKE(cuStreamWaitEvent, (CUstream stream, CUevent event, unsigned flags), call(), 0)
FAKE(cuStreamSynchronize, (CUstream stream), (card_await(stream->ticket), call()), 0)
FAKE(cuStreamDestroy_v2, (CUstream stream), releasing_call(&card.objects, stream), 0)
FAKE(cuEventCreate, (CUevent * out, unsigned flags), allocating_call(),
     *out = card_new(&card.events, sizeof **out))
FAKE(cuEventRecord, (CUevent event, CUstream stream), call(), event->ticket = stream->ticket)
FAKE(cuEventElapsedTime, (float *out, CUevent start, CUevent end), call(), *out = 1)
FAKE(cuEventDestroy_v2, (CUevent event), releasing_call(&card.events, event), 0)

static CUresult cuEventQuery(CUevent event) {
  CUresult result = call();
  if (result != CUDA_SUCCESS) return result;
  bool is_done = card_has_done(event->ticket);
  return card.has_crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static nvrtcResult nvrtc_call(void) {
  return fault_strikes(CALL_DRIVER) ? NVRTC_INTERNAL_ERROR : NVRTC_SUCCESS;
}

FAKE(nvrtcVersion, (int *major, int *minor), nvrtc_call(), (*major = 12, *minor = 0))
FAKE(nvrtcGetNumSupportedArchs, (int *out), nvrtc_call(), *out = 2)
FAKE(nvrtcGetSupportedArchs, (int *out), nvrtc_call(), (out[0] = 80, out[1] = 10 * CAPABILITY_MAJOR))
FAKE(nvrtcCreateProgram,
     (nvrtcProgram * out, const char *source, const char *name, int count, const char *const *headers,
      const char *const *names),
     nvrtc_call(), *out = card_new(&card.objects, 1))
FAKE(nvrtcCompileProgram, (nvrtcProgram program, int count, const char *const *options), nvrtc_call(),
     strcmp(options[0], "--gpu-architecture=sm_90") == 0 ? (void)0 : abort())
FAKE(nvrtcGetProgramLogSize, (nvrtcProgram program, size_t *out), nvrtc_call(), *out = sizeof "a log")
FAKE(nvrtcGetProgramLog, (nvrtcProgram program, char *out), nvrtc_call(),
     memcpy(out, "a log", sizeof "a log"))
FAKE(nvrtcGetCUBINSize, (nvrtcProgram program, size_t *out), nvrtc_call(), *out = CARD_IMAGE_BYTES)
FAKE(nvrtcGetCUBIN, (nvrtcProgram program, char *out), nvrtc_call(), card_write_image(out))
FAKE(nvrtcDestroyProgram, (nvrtcProgram * program), (card_delete(&card.objects, *program), nvrtc_call()), 0)
// NOLINTEND(misc-unused-parameters)

const fake_library fake_cuda = {"libcuda.so.1",
                                (const fake_function[]){FAKE_ENTRY(cuInit),
                                                        FAKE_ENTRY(cuDriverGetVersion),
                                                        FAKE_ENTRY(cuGetErrorString),
                                                        FAKE_ENTRY(cuDeviceGetCount),
                                                        FAKE_ENTRY(cuDeviceGet),
                                                        FAKE_ENTRY(cuDeviceGetName),
                                                        FAKE_ENTRY(cuDeviceGetAttribute),
                                                        FAKE_ENTRY(cuDeviceTotalMem_v2),
                                                        FAKE_ENTRY(cuDevicePrimaryCtxRetain),
                                                        FAKE_ENTRY(cuDevicePrimaryCtxRelease_v2),
                                                        FAKE_ENTRY(cuCtxPushCurrent_v2),
                                                        FAKE_ENTRY(cuCtxPopCurrent_v2),
                                                        FAKE_ENTRY(cuCtxGetStreamPriorityRange),
                                                        FAKE_ENTRY(cuModuleLoadData),
                                                        FAKE_ENTRY(cuModuleGetFunction),
                                                        FAKE_ENTRY(cuModuleUnload),
                                                        FAKE_ENTRY(cuFuncSetAttribute),
                                                        FAKE_ENTRY(cuLaunchKernel),
                                                        FAKE_ENTRY(cuDeviceGetMemPool),
                                                        FAKE_ENTRY(cuMemPoolSetAttribute),
                                                        FAKE_ENTRY(cuMemAllocAsync),
                                                        FAKE_ENTRY(cuMemFreeAsync),
                                                        FAKE_ENTRY(cuMemAlloc_v2),
                                                        FAKE_ENTRY(cuMemAllocManaged),
                                                        FAKE_ENTRY(cuMemFree_v2),
                                                        FAKE_ENTRY(cuMemHostAlloc),
                                                        FAKE_ENTRY(cuMemFreeHost),
                                                        FAKE_ENTRY(cuMemHostRegister_v2),
                                                        FAKE_ENTRY(cuMemHostUnregister),
                                                        FAKE_ENTRY(cuPointerGetAttributes),
                                                        FAKE_ENTRY(cuMemcpyHtoDAsync_v2),
                                                        FAKE_ENTRY(cuMemcpyDtoHAsync_v2),
                                                        FAKE_ENTRY(cuMemcpyDtoDAsync_v2),
                                                        FAKE_ENTRY(cuMemsetD8Async),
                                                        FAKE_ENTRY(cuMemsetD16Async),
                                                        FAKE_ENTRY(cuMemsetD32Async),
                                                        FAKE_ENTRY(cuStreamCreateWithPriority),
                                                        FAKE_ENTRY(cuStreamWaitEvent),
                                                        FAKE_ENTRY(cuStreamSynchronize),
                                                        FAKE_ENTRY(cuStreamDestroy_v2),
                                                        FAKE_ENTRY(cuEventCreate),
                                                        FAKE_ENTRY(cuEventRecord),
                                                        FAKE_ENTRY(cuEventElapsedTime),
                                                        FAKE_ENTRY(cuEventDestroy_v2),
                                                        FAKE_ENTRY(cuEventQuery),
                                                        {NULL, NULL}}};

const fake_library fake_nvrtc = {"libnvrtc.so.12",
                                 (const fake_function[]){FAKE_ENTRY(nvrtcVersion),
                                                         FAKE_ENTRY(nvrtcGetNumSupportedArchs),
                                                         FAKE_ENTRY(nvrtcGetSupportedArchs),
                                                         FAKE_ENTRY(nvrtcCreateProgram),
                                                         FAKE_ENTRY(nvrtcCompileProgram),
                                                         FAKE_ENTRY(nvrtcGetProgramLogSize),
                                                         FAKE_ENTRY(nvrtcGetProgramLog),
                                                         FAKE_ENTRY(nvrtcGetCUBINSize),
                                                         FAKE_ENTRY(nvrtcGetCUBIN),
                                                         FAKE_ENTRY(nvrtcDestroyProgram),
                                                         {NULL, NULL}}};
