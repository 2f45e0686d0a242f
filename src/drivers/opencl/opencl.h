// What the files of the OpenCL driver share.
#ifndef WEFT_DRIVERS_OPENCL_OPENCL_H
#define WEFT_DRIVERS_OPENCL_OPENCL_H

#include "drivers/gpu/launch.h"
#include "drivers/gpu/slots.h"
#include "drivers/opencl/api.h"

extern opencl_api opencl;
// Fills that in, once. The driver's `count` calls it.
weft_status opencl_load(void);

typedef struct {
  weft_device_info info;
  gpu_limits limits;
  cl_platform_id platform;
  cl_device_id id;
  const char *version, *driver_version;
  cl_ulong float_features, queue_features;
  unsigned traits; // For emit_opencl().
  bool is_little_endian, has_priorities;
  uint64_t group_private_bytes; // What the items of a group may have between them.

  cl_context context;
  gpu_slots slots;
  cl_mem records[GPU_SLOT_COUNT]; // By slot, made on first use.
  cl_mem mirror_buffer, staging_buffer;
  ir_fault_record *mirrors; // By slot: where a record is read to. Pinned, so that reading does not block.
} opencl_device;

typedef struct {
  arena pool;
  gpu_code emitted;
  cl_program program;
  mutex lock; // From setting the kernel's arguments until it is enqueued.
  cl_kernel kernel;
  size_t group_items; // What the driver promises to run. It may run more.
} opencl_code;

// `doing` completes "OpenCL failed while ...".
weft_status opencl_status(cl_int result, const char *doing);

cl_mem opencl_buffer(const driver_memory *memory);

weft_status opencl_compile(driver_device *device, const driver_request *request, driver_code **out);
void opencl_release_code(driver_device *device, driver_code *base);

weft_status opencl_create_stream(driver_device *base, driver_stream_options options, driver_stream **out);
void opencl_release_stream(driver_stream *base);
weft_status opencl_submit(driver_stream *stream, const driver_command *command, driver_fence *const *after,
                          size_t after_count, driver_fence **out);
weft_status opencl_poll(driver_fence *base, bool *done);
void opencl_release_fence(driver_fence *base);

#endif
