#include "drivers/gpu/slots.h"

void gpu_slots_init(gpu_slots *slots) {
  mutex_init(&slots->lock);
  slots->free_count = GPU_SLOT_COUNT;
  for (uint32_t i = 0; i < GPU_SLOT_COUNT; i++) slots->free[i] = (gpu_slot){.index = GPU_SLOT_COUNT - 1 - i};
}

weft_status gpu_slots_take(gpu_slots *slots, gpu_slot *out) {
  mutex_lock(&slots->lock);
  bool has_one = slots->free_count > 0;
  if (has_one) *out = slots->free[--slots->free_count];
  mutex_unlock(&slots->lock);
  if (has_one) return WEFT_OK;
  return fail(WEFT_ERROR_UNSUPPORTED, "more than %d launches are waiting on one device", GPU_SLOT_COUNT);
}

void gpu_slots_give_back(gpu_slots *slots, gpu_slot slot) {
  mutex_lock(&slots->lock);
  slots->free[slots->free_count++] = slot;
  mutex_unlock(&slots->lock);
}
