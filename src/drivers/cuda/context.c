// The `cuda` driver: living beside other libraries' contexts, streams and memory.
#include "drivers/cuda/context.h"

#include "drivers/cuda/cuda.h"

void cuda_enter(const cuda_device *device) { cuda.cuCtxPushCurrent_v2(device->context); }

void cuda_leave(void) {
  CUcontext left = NULL;
  cuda.cuCtxPopCurrent_v2(&left);
}

void cuda_keeper_load(cuda_keeper *keeper) {
  shared_library *library = NULL;
  if (library_open((const char *[]){CUDA_DRIVER_NAME, NULL}, &library) != WEFT_OK) return;
  cuda_keeper found = {library_find(library, "cuCtxGetCurrent"), library_find(library, "cuCtxSetCurrent")};
  if (found.get && found.set) *keeper = found;
}

// Before anyone has started CUDA the call fails, and no context is current.
void *cuda_keeper_save(const cuda_keeper *keeper) {
  CUcontext context = NULL;
  return keeper->get && ((__typeof__(cuda.cuCtxGetCurrent))keeper->get)(&context) == CUDA_SUCCESS ? context
                                                                                                  : NULL;
}

void cuda_keeper_restore(const cuda_keeper *keeper, void *context) {
  if (keeper->set && cuda_keeper_save(keeper) != context)
    ((__typeof__(cuda.cuCtxSetCurrent))keeper->set)(context);
}

// For an address that CUDA does not know, the attributes are zeros.
static CUresult owns_byte(const cuda_device *device, CUdeviceptr address, bool *out) {
  CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0, is_managed = 0;
  CUdeviceptr seen_at = 0;
  int ordinal = 0;
  CUdevice owner = 0;
  CUresult result = cuda.cuPointerGetAttributes(COUNT_OF(which), which,
                                                (void *[]){&type, &seen_at, &is_managed, &ordinal}, address);
  bool is_on_a_gpu = type == CU_MEMORYTYPE_DEVICE;
  if (result == CUDA_SUCCESS && is_on_a_gpu && !is_managed) result = cuda.cuDeviceGet(&owner, ordinal);
  *out = seen_at == address && (is_managed || (is_on_a_gpu && owner == device->id));
  return result;
}

weft_status cuda_owns_address(driver_device *device, uint64_t address, size_t size, bool *out) {
  const cuda_device *self = (cuda_device *)device;
  cuda_enter(self);
  CUresult result = owns_byte(self, address, out);
  if (result == CUDA_SUCCESS && *out) result = owns_byte(self, address + size - 1, out);
  cuda_leave();
  return cuda_status(result, "asking whose memory an address is");
}

// An event is recorded in its own context, and may be waited for in any.
weft_status cuda_follow_stream(void *stream, void *foreign) {
  CUcontext context = NULL;
  CUevent event = NULL;
  CUresult result = cuda.cuStreamGetCtx(foreign, &context);
  if (result == CUDA_SUCCESS) {
    cuda.cuCtxPushCurrent_v2(context);
    result = cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS) result = cuda.cuEventRecord(event, foreign);
    cuda_leave();
  }
  if (result == CUDA_SUCCESS) result = cuda.cuStreamWaitEvent(stream, event, 0);
  if (event) cuda.cuEventDestroy_v2(event);
  return cuda_status(result, "following a tensor's stream");
}

void cuda_finish(driver_device *device) {
  cuda_enter((cuda_device *)device);
  cuda.cuCtxSynchronize();
  cuda_leave();
}
