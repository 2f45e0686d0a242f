// A launch's range, and its group.
#include "runtime/launch.h"

#include "base/counts.h"

#include <inttypes.h>
#include <stdio.h>

// Every GPU allows a group of this size, so a kernel that looks at its group sees the same one everywhere.
enum { CHOSEN_GROUP_ITEMS = 256 };

static const uint64_t most_items = UINT64_C(1) << 62;

typedef struct {
  char text[3 * 21];
} shape_name;

// "16x16". Axes past the rank are shown if they are not 1.
static shape_name name_shape(const uint64_t sizes[3], uint64_t rank) {
  shape_name name;
  for (size_t axis = 0, at = 0; axis < 3; axis++)
    if (axis < rank || sizes[axis] > 1 || sizes[2] > 1)
      at +=
          (size_t)snprintf(name.text + at, sizeof name.text - at, "%s%" PRIu64, axis ? "x" : "", sizes[axis]);
  return name;
}

static weft_status read_range(const weft_range *range, driver_range *out) {
  if (range->rank < 1 || range->rank > 3)
    return fail(WEFT_ERROR_ARGUMENT, "the rank of the range must be 1, 2 or 3, not %d", range->rank);
  *out = (driver_range){.size = {1, 1, 1}, .rank = (uint64_t)range->rank};
  uint64_t items = 1;
  bool is_too_large = false;
  int stated = 0;
  for (int axis = 0; axis < range->rank; axis++) {
    out->size[axis] = range->size[axis];
    out->group[axis] = range->group[axis];
    out->offset[axis] = range->offset[axis];
    stated += range->group[axis] != 0;
    is_too_large |= out->size[axis] > most_items || out->offset[axis] > most_items - out->size[axis];
    is_too_large |= __builtin_mul_overflow(items, out->size[axis], &items);
  }
  if (is_too_large || items > most_items)
    return fail(WEFT_ERROR_ARGUMENT, "the range %s, with its offset, passes the limit of 2^62 items",
                name_shape(out->size, out->rank).text);
  // As a group of lower rank than its range, it is padded with ones.
  for (int axis = 0; axis < 3 && stated; axis++) {
    if (axis < stated && !out->group[axis])
      return fail(WEFT_ERROR_ARGUMENT, "the group %s has a size of 0",
                  name_shape(out->group, out->rank).text);
    if (!out->group[axis]) out->group[axis] = 1;
  }
  return WEFT_OK;
}

static weft_status apply_required_group(const ir_kernel *kernel, driver_range *range) {
  const uint64_t required[3] = {kernel->required_group[0], kernel->required_group[1],
                                kernel->required_group[2]};
  const driver_range stated = *range;
  for (uint64_t axis = 0; axis < 3; axis++) {
    if (stated.group[0] && stated.group[axis] != required[axis])
      return fail(WEFT_ERROR_ARGUMENT, "the group is %s, but the kernel requires %s",
                  name_shape(stated.group, range->rank).text, name_shape(required, range->rank).text);
    if (axis >= range->rank && required[axis] != 1)
      return fail(WEFT_ERROR_ARGUMENT,
                  "the range has rank %" PRIu64 ", but the kernel requires a group of %s", range->rank,
                  name_shape(required, range->rank).text);
    range->group[axis] = required[axis];
  }
  return WEFT_OK;
}

static bool is_ragged(const driver_range *range) {
  return range->size[0] % range->group[0] || range->size[1] % range->group[1] ||
         range->size[2] % range->group[2];
}

static weft_status check_group(const weft_kernel *kernel, const weft_device_info *device,
                               const driver_range *range) {
  const uint64_t *group = range->group;
  for (int axis = 0; axis < 3; axis++)
    if (group[axis] > device->max_group[axis])
      return fail(WEFT_ERROR_UNSUPPORTED,
                  "the group %s is too large for `%s`, which allows %zu items along axis %d",
                  name_shape(group, range->rank).text, device->name, device->max_group[axis], axis);
  if (group[0] * group[1] * group[2] > device->max_group_items)
    return fail(WEFT_ERROR_UNSUPPORTED, "the group %s is too large for `%s`, which allows %zu items",
                name_shape(group, range->rank).text, device->name, device->max_group_items);
  if (kernel->ir->cooperates && !kernel->module->ir->ragged && !range_is_empty(range) && is_ragged(range))
    return fail(WEFT_ERROR_ARGUMENT,
                "the group %s does not divide the range %s, and the kernel has barriers or local memory: "
                "round the range up, or compile with --ragged",
                name_shape(group, range->rank).text, name_shape(range->size, range->rank).text);
  return WEFT_OK;
}

static void choose_divisor(const weft_device_info *device, driver_range *range) {
  uint64_t room = least(CHOSEN_GROUP_ITEMS, device->max_group_items);
  for (int axis = 0; axis < 3; axis++) {
    uint64_t size = least(least(room, device->max_group[axis]), range->size[axis]);
    while (range->size[axis] % size) size--;
    range->group[axis] = size;
    room /= size;
  }
}

static void settle(const ir_kernel *kernel, const weft_device *device, driver_range *range,
                   ir_variant *variant) {
  if (!range->group[0] && (kernel->sees_groups || !device->driver->plan))
    choose_divisor(&device->info, range);
  for (int axis = 0; axis < 3 && (kernel->cooperates || kernel->required_group[0]); axis++)
    variant->group[axis] = (uint32_t)range->group[axis];
  if (device->driver->plan) device->driver->plan(device->state, kernel, range, variant);

  variant->partial_groups |= is_ragged(range);
  for (int axis = 0; axis < 3; axis++) {
    range->group_count[axis] = (range->size[axis] + range->group[axis] - 1) / range->group[axis];
    variant->has_offset |= range->offset[axis] != 0;
    variant->wide |= range->offset[axis] + range->group_count[axis] * range->group[axis] > INT32_MAX;
  }
}

weft_status range_plan(const weft_kernel *kernel, const weft_device *device, const weft_range *range,
                       driver_range *out, ir_variant *variant) {
  weft_status status = read_range(range, out);
  if (status == WEFT_OK && kernel->ir->required_group[0]) status = apply_required_group(kernel->ir, out);
  if (status != WEFT_OK) return status;
  if (!out->group[0] && kernel->ir->cooperates)
    return fail(WEFT_ERROR_ARGUMENT, "the kernel has barriers or local memory, so its group size must be "
                                     "stated, at the launch or by reqd_work_group_size");
  if (out->group[0]) status = check_group(kernel, &device->info, out);
  if (status == WEFT_OK && !range_is_empty(out)) settle(kernel->ir, device, out, variant);
  return status;
}
