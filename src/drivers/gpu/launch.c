#include "drivers/gpu/launch.h"

#include "base/counts.h"

#include <inttypes.h>
#include <string.h>

enum {
  WARP_ITEMS = 32,
  GROUPS_PER_UNIT = 16, // With fewer, some units sit idle for much of the launch.
  LARGE_ITEMS_PER_UNIT = 4096,
  MAX_GROUPS_Y_Z = 65535
};

static uint64_t product(const uint64_t sizes[3]) { return sizes[0] * sizes[1] * sizes[2]; }

static double total_items(const driver_range *range) {
  return (double)range->size[0] * (double)range->size[1] * (double)range->size[2];
}

static uint64_t wanted_group_items(const weft_device_info *device, const driver_range *range) {
  uint64_t items = GPU_FREE_GROUP_ITEMS;
  while (items > device->max_group_items) items /= 2;
  while (items > GPU_ROW_ITEMS && total_items(range) < (double)items * GROUPS_PER_UNIT * device->units)
    items /= 2;
  return items;
}

static void widen_axis(const weft_device_info *device, driver_range *range, int axis, uint64_t items) {
  uint64_t *group = range->group;
  while (2 * product(group) <= items && group[axis] < range->size[axis] &&
         2 * group[axis] <= device->max_group[axis])
    group[axis] *= 2;
}

static void choose_group(const weft_device_info *device, driver_range *range) {
  uint64_t items = wanted_group_items(device, range);
  range->group[0] = range->group[1] = range->group[2] = 1;
  widen_axis(device, range, 0, least(items, GPU_ROW_ITEMS));
  for (int axis = 1; axis <= 3; axis++) widen_axis(device, range, axis % 3, items);
}

// Bundles leave fewer threads, so they are for ranges that still fill the GPU several times over.
static bool is_large(const weft_device_info *device, const driver_range *range) {
  return device->kind != WEFT_DEVICE_CPU && device->max_group_items >= GPU_FREE_GROUP_ITEMS &&
         device->max_group[0] >= GPU_FREE_GROUP_ITEMS &&
         total_items(range) >= (double)LARGE_ITEMS_PER_UNIT * device->units;
}

// For a group that the code may replace: the axis must be long, and stay narrow or wide when rounded up anew.
static uint8_t free_bundle_axes(const driver_range *range) {
  for (int axis = 0; axis < 2; axis++) {
    uint64_t end = range->offset[axis] + range->size[axis];
    if (end <= INT32_MAX && end > INT32_MAX - GPU_BUNDLE_SPAN) return 0;
  }
  if (range->size[0] >= GPU_FREE_GROUP_ITEMS && range->size[1] >= GPU_BUNDLE_ROWS) return 1 << 1;
  return range->size[0] >= 4 * GPU_BUNDLE_SPAN ? 1 << 0 : 0;
}

static bool bundles_divide(const driver_range *range, uint8_t axes) {
  if (axes & 1 << 1)
    return range->size[0] % GPU_FREE_GROUP_ITEMS == 0 && range->size[1] % GPU_BUNDLE_ROWS == 0;
  return range->size[0] % GPU_BUNDLE_SPAN == 0;
}

void gpu_plan(const weft_device_info *device, const ir_kernel *kernel, driver_range *range,
              ir_variant *variant) {
  bool may_bundle = is_large(device, range);
  if (!variant->group[0]) {
    variant->partial_groups = true; // One variant then serves every size.
    if (!kernel->sees_groups && product(range->group) < WARP_ITEMS) {
      choose_group(device, range);
      if (may_bundle) variant->bundle_axes = free_bundle_axes(range);
      if (variant->bundle_axes) variant->partial_groups = !bundles_divide(range, variant->bundle_axes);
      return;
    }
    if (!may_bundle && product(range->group) <= GPU_FREE_GROUP_ITEMS) return;
    for (int axis = 0; axis < 3; axis++) variant->group[axis] = (uint32_t)range->group[axis];
  }
  if (may_bundle) variant->bundle_axes = 1 << 0 | 1 << 1;
}

bool gpu_shrink_group(const gpu_code *code, driver_range *range, uint64_t items) {
  if (code->threads[0]) return (uint64_t)code->threads[0] * code->threads[1] * code->threads[2] <= items;
  for (int axis = 2; !code->program->kernel->sees_groups && axis >= 0; axis--) {
    // A divisor keeps the rounded range within what the variant allows for.
    while (product(range->group) > items && range->group[axis] > 1)
      range->group[axis] = range->group[axis] % 2 ? 1 : range->group[axis] / 2;
  }
  return product(range->group) <= items;
}

static weft_status check_bytes(const gpu_code *code, const weft_device_info *device, const char *what,
                               uint64_t needed, uint64_t limit) {
  if (needed <= limit) return WEFT_OK;
  return fail(WEFT_ERROR_UNSUPPORTED,
              "kernel `%s` needs %" PRIu64 " bytes of %s, but %s has room for %" PRIu64,
              code->program->kernel->name, needed, what, device->model, limit);
}

void gpu_check_limits(arena *pool, const gpu_code *code, const weft_device_info *device, gpu_limits limits) {
  enum { HIDDEN_POINTERS = 3 }; // For faults and the log.
  uint64_t parameter_bytes = 8 * (code->word_count + code->pointers.count + HIDDEN_POINTERS);
  weft_status status = check_bytes(code, device, "arguments", parameter_bytes,
                                   least(limits.parameter_bytes, GPU_MAX_PARAMETER_BYTES));
  if (status == WEFT_OK)
    status = check_bytes(code, device, "local memory", code->local_bytes, device->local_bytes);
  if (status == WEFT_OK)
    status = check_bytes(code, device, "constant data", code->constant_bytes, limits.constant_bytes);
  bool is_for_group = device->kind == WEFT_DEVICE_CPU && code->program->kernel->cooperates;
  if (status == WEFT_OK)
    status = check_bytes(code, device,
                         is_for_group ? "private memory for a group" : "private memory for each item",
                         code->private_bytes, limits.private_bytes);
  if (status != WEFT_OK) arena_abandon(pool, status);
}

static void pack_arguments(const gpu_code *code, const driver_argument *arguments, gpu_piece *piece) {
  const ir_kernel *kernel = code->program->kernel;
  uint64_t *word = piece->words.all + sizeof(gpu_header) / 8;
  piece->dynamic_bytes = code->dynamic_bytes;
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_parameter *parameter = &kernel->parameters.items[i];
    const driver_memory *memory = &arguments[i].memory;
    size_t count = gpu_parameter_words(parameter);
    word[count - 1] = 0;
    switch (parameter->kind) {
    case IR_PARAMETER_SCALAR: word[0] = arguments[i].bits; break;
    case IR_PARAMETER_BUFFER: word[0] = memory->size; break;
    case IR_PARAMETER_BYTES:
      if (memory->size) memcpy(word, memory->host, least(memory->size, 8 * count));
      break;
    case IR_PARAMETER_LOCAL:
      word[0] = memory->size;
      word[1] = piece->dynamic_bytes;
      piece->dynamic_bytes += (least(memory->size, UINT32_MAX) + 15) / 16 * 16;
      break;
    }
    word += count;
  }
}

// A range that is not wide is never cut along axis 0, which the emitted code relies on.
static void size_piece(gpu_piece *piece) {
  gpu_header *header = &piece->words.header;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t limit = axis == 0 ? INT32_MAX / piece->group[0] : MAX_GROUPS_Y_Z;
    piece->groups[axis] = least(header->group_count[axis] - header->first_group[axis], limit);
    header->first_item[axis] = header->offset[axis] + header->first_group[axis] * piece->group[axis];
  }
}

weft_status gpu_first_piece(const gpu_code *code, const weft_device_info *device, const driver_range *range,
                            const driver_argument *arguments, gpu_piece *out) {
  gpu_header *header = &out->words.header;
  *header = (gpu_header){.rank = range->rank};
  memcpy(header->size, range->size, sizeof range->size);
  memcpy(header->offset, range->offset, sizeof range->offset);
  for (int axis = 0; axis < 3; axis++) {
    bool is_fixed = code->threads[0];
    out->group[axis] = is_fixed ? code->program->variant.group[axis] : range->group[axis];
    out->threads[axis] = is_fixed ? code->threads[axis] : range->group[axis];
    header->group_count[axis] = (range->size[axis] - 1) / out->group[axis] + 1;
  }
  size_piece(out);
  pack_arguments(code, arguments, out);
  uint64_t local_bytes = code->local_bytes + (out->dynamic_bytes - code->dynamic_bytes);
  return check_bytes(code, device, "local memory", local_bytes, device->local_bytes);
}

bool gpu_next_piece(gpu_piece *piece) {
  gpu_header *header = &piece->words.header;
  for (int axis = 0; axis < 3; axis++) {
    header->first_group[axis] += piece->groups[axis];
    if (header->first_group[axis] < header->group_count[axis]) {
      size_piece(piece);
      return true;
    }
    header->first_group[axis] = 0;
  }
  return false;
}

void gpu_report_fault(const gpu_code *code, const ir_fault_record *record, driver_report *report) {
  // Only a kernel with a stray unchecked store could leave another number.
  if (!record->site || record->site > code->program->sites.count) return;
  report->fault = *record;
  report->site = *code->program->sites.items[record->site - 1];
  report->fault.item[code->bundle_axis] += report->site.item_step;
}
