// The numbers of a device's fault records. A record stays zero unless a launch faults, so it seldom needs
// clearing.
#ifndef WEFT_DRIVERS_GPU_SLOTS_H
#define WEFT_DRIVERS_GPU_SLOTS_H

#include "base/thread.h"
#include "runtime/driver.h"

enum { GPU_SLOT_COUNT = 4 * DRIVER_MAX_PENDING };

typedef struct {
  uint32_t index;
  bool is_clear; // The device's side of it is known to be zero.
} gpu_slot;

typedef struct {
  mutex lock;
  uint32_t free_count;
  gpu_slot free[GPU_SLOT_COUNT];
} gpu_slots;

void gpu_slots_init(gpu_slots *slots);
weft_status gpu_slots_take(gpu_slots *slots, gpu_slot *out);
void gpu_slots_give_back(gpu_slots *slots, gpu_slot slot);

#endif
