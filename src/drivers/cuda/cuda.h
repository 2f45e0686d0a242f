// What the files of the CUDA driver share.
#ifndef WEFT_DRIVERS_CUDA_CUDA_H
#define WEFT_DRIVERS_CUDA_CUDA_H

#include "drivers/cuda/api.h"
#include "drivers/gpu/launch.h"
#include "drivers/gpu/slots.h"

extern cuda_api cuda;

typedef struct {
  weft_device_info info;
  char model[256], detail[64];
  CUdevice id;
  int capability;
  bool has_pool;

  CUcontext context;
  CUstream errands; // For allocation and for reading logs. It never waits for a kernel.
  gpu_slots slots;
  ir_fault_record *records; // By slot. In host memory, which the device sees at the same address.
  CUdeviceptr claims;       // By slot: a 32-bit word.
} cuda_device;

typedef struct {
  arena pool;
  gpu_code emitted;
  const uint8_t *widest_cells; // For unaligned buffers: by parameter, the bytes of its widest access, or 0.
  CUmodule module;
  CUfunction function;
} cuda_code;

// `doing` completes "CUDA failed while ...".
weft_status cuda_status(CUresult result, const char *doing);

// A thread may have a context of its user's, so each slot of the driver sets the device's and then restores
// it. Entering fails only when every other call would.
void cuda_enter(const cuda_device *device);
void cuda_leave(void);

// The slots of driver.h for other libraries' memory and streams.
weft_status cuda_owns_address(driver_device *device, uint64_t address, size_t size, bool *out);
weft_status cuda_follow_stream(void *stream, void *foreign);
void cuda_finish(driver_device *device);

// Both need the context.
CUresult cuda_allocate(const cuda_device *device, size_t size, CUdeviceptr *out);
void cuda_free(const cuda_device *device, CUdeviceptr address);

weft_status cuda_create_stream(driver_device *device, driver_stream_options options, driver_stream **out);
// Over a stream of another library's, in the device's context. Releasing it leaves that stream alone.
weft_status cuda_borrow_stream(driver_device *device, CUstream handle, driver_stream **out);
void cuda_release_stream(driver_stream *base);
weft_status cuda_submit(driver_stream *base, const driver_command *command, driver_fence *const *after,
                        size_t after_count, driver_fence **out);
weft_status cuda_poll(driver_fence *base, bool *done);
void cuda_release_fence(driver_fence *base);

#endif
