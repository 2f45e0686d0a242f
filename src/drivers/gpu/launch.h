// The shape and the arguments of a launch, for CUDA and OpenCL alike.
#ifndef WEFT_DRIVERS_GPU_LAUNCH_H
#define WEFT_DRIVERS_GPU_LAUNCH_H

#include "emit/gpu.h"
#include "runtime/driver.h"

// A driver's `plan`.
void gpu_plan(const weft_device_info *device, const ir_kernel *kernel, driver_range *range,
              ir_variant *variant);

// Halves the group until it has at most `items`, if neither the kernel nor its code can tell. Whether it now
// fits.
bool gpu_shrink_group(const gpu_code *code, driver_range *range, uint64_t items);

enum { GPU_MAX_PARAMETER_BYTES = 4096 };

typedef struct {
  uint64_t parameter_bytes, constant_bytes, private_bytes;
} gpu_limits;

// Inside arena_run(pool): refuses code that the device cannot hold.
void gpu_check_limits(arena *pool, const gpu_code *code, const weft_device_info *device, gpu_limits limits);

// One of the boxes of groups that a launch is cut into, each small enough for any device to start.
typedef struct {
  union {
    gpu_header header;
    uint64_t all[GPU_MAX_PARAMETER_BYTES / 8];
  } words;
  uint64_t group[3], threads[3]; // The items of a group, and the threads that run them.
  uint64_t groups[3];
  uint64_t dynamic_bytes; // See gpu_code.
} gpu_piece;

// Refuses a launch that needs more local memory than the device has.
weft_status gpu_first_piece(const gpu_code *code, const weft_device_info *device, const driver_range *range,
                            const driver_argument *arguments, gpu_piece *out);
// False after the last.
bool gpu_next_piece(gpu_piece *piece);

void gpu_report_fault(const gpu_code *code, const ir_fault_record *record, driver_report *report);

#endif
