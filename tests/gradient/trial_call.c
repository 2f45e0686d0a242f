#include "gradient/trial_call.h"

#include "base/text.h"

#include <string.h>

static void need(const trial_bench *bench, weft_status status) {
  if (status != WEFT_OK) arena_abandon(bench->pool, status);
}

static void compile(trial_call *call, const char *name) {
  trial_bench *bench = call->bench;
  weft_module *module = NULL;
  need(bench, weft_module_compile(bench->asked->source, call->options, &module));
  const weft_module_info *info = weft_module_describe(module);
  if (!name) name = info->kernel_count ? info->kernel_names[info->kernel_count - 1] : "";
  weft_status status = weft_module_kernel(module, name, &call->kernel);
  weft_module_release(module);
  need(bench, status);
  LIST_PUSH(bench->pool, bench->kernels, call->kernel);

  size_t count = weft_kernel_describe(call->kernel)->parameter_count;
  if (count != call->slot_count)
    arena_fail(bench->pool, WEFT_ERROR_ARGUMENT, "`%s` has %zu parameters, not %zu", name, count,
               call->slot_count);
}

static void *new_elements(arena *pool, const trial_slot *slot) {
  return arena_alloc(pool, slot->count + 1, weft_dtype_size(slot->dtype));
}

double trial_element(const trial_slot *slot, size_t i) {
  return slot->dtype == WEFT_F32 ? ((float *)slot->elements)[i] : ((double *)slot->elements)[i];
}

static void set_element(const trial_slot *slot, size_t i, double value) {
  if (slot->dtype == WEFT_F32)
    ((float *)slot->elements)[i] = (float)value;
  else
    ((double *)slot->elements)[i] = value;
}

const char *trial_slot_name(const trial_call *call, size_t slot) {
  return weft_kernel_describe(call->kernel)->parameters[slot]->name;
}

static trial_slot slot_of(const trial_call *call, size_t i) {
  arena *pool = call->bench->pool;
  const trial *asked = call->bench->asked;
  const weft_parameter_info *parameter = weft_kernel_describe(call->kernel)->parameters[i];
  trial_slot slot = {.arg = asked->args[i], .dtype = parameter->dtype, .count = 1};
  slot.is_buffer = slot.arg.kind == WEFT_ARG_BUFFER;
  slot.is_active =
      strstr(arena_format(pool, ",%s,", asked->active), arena_format(pool, ",%s,", parameter->name)) != NULL;
  if (slot.is_buffer) {
    slot.dtype = weft_buffer_describe(slot.arg.as.buffer)->dtype;
    slot.count = weft_buffer_describe(slot.arg.as.buffer)->count;
  }
  if (slot.arg.kind == WEFT_ARG_LOCAL) slot.count = 0;
  slot.elements = new_elements(pool, &slot);
  if (!slot.count) return slot;
  bool has_floats = (slot.dtype == WEFT_F32 || slot.dtype == WEFT_F64) &&
                    (slot.is_buffer || slot.arg.kind == WEFT_ARG_FLOAT);
  if (slot.is_active && !has_floats)
    arena_fail(pool, WEFT_ERROR_ARGUMENT, "`%s` is active, but its argument has no floats", parameter->name);

  if (slot.is_buffer)
    need(call->bench, weft_buffer_read(slot.arg.as.buffer, 0, slot.count, slot.elements));
  else if (slot.is_active)
    set_element(&slot, 0, slot.arg.as.f);
  return slot;
}

trial_call trial_original(trial_bench *bench) {
  trial_call call = {
      .bench = bench, .options = {bench->asked->option}, .slot_count = bench->asked->arg_count};
  compile(&call, bench->asked->kernel);
  call.slots = ARENA_ARRAY(bench->pool, trial_slot, call.slot_count);
  size_t unmatched = 1;
  for (const char *c = bench->asked->active; *c; c++) unmatched += *c == ',';
  for (size_t i = 0; i < call.slot_count; i++) {
    call.slots[i] = slot_of(&call, i);
    if (!call.slots[i].is_active) continue;
    call.size += call.slots[i].count;
    unmatched--;
  }
  if (unmatched)
    arena_fail(bench->pool, WEFT_ERROR_ARGUMENT, "`%s` are not all parameters", bench->asked->active);
  return call;
}

trial_call trial_derive(const trial_call *of, bool is_reverse) {
  arena *pool = of->bench->pool;
  const char *name = weft_kernel_describe(of->kernel)->name, *mode = is_reverse ? "reverse" : "forward";
  trial_call call = *of;
  call.size *= 2;
  call.slots = ARENA_ARRAY(pool, trial_slot, 2 * of->slot_count);
  text option = {.pool = pool};
  text_format(&option, "--%s=%s", mode, name);
  for (size_t i = 0; i < of->slot_count; i++) {
    trial_slot shadow = call.slots[i] = of->slots[i];
    if (!shadow.is_active) continue;
    text_format(&option, "%c%s", call.slot_count == of->slot_count ? ':' : ',', trial_slot_name(of, i));
    shadow.is_buffer |= is_reverse && shadow.arg.kind == WEFT_ARG_FLOAT;
    shadow.elements = new_elements(pool, &shadow);
    call.slots[call.slot_count++] = shadow;
  }
  const char **last = call.options;
  while (*last) last++;
  if (!of->bench->asked->is_written_out) *last = text_string(&option);
  compile(&call, arena_format(pool, "%s_%s", name, mode));
  return call;
}

double *trial_vector(const trial_call *call) {
  double *vector = ARENA_ARRAY(call->bench->pool, double, call->size), *next = vector;
  for (const trial_slot *slot = call->slots; slot < call->slots + call->slot_count; slot++)
    for (size_t i = 0; slot->is_active && i < slot->count; i++) *next++ = trial_element(slot, i);
  return vector;
}

static trial_call with_own_slots(const trial_call *call) {
  trial_call copy = *call;
  copy.slots = arena_copy(call->bench->pool, call->slots, call->slot_count * sizeof *call->slots);
  return copy;
}

trial_call trial_moved(const trial_call *call, const double *vector) {
  trial_call moved = with_own_slots(call);
  for (trial_slot *slot = moved.slots; slot < moved.slots + moved.slot_count; slot++) {
    if (!slot->is_active) continue;
    slot->elements = new_elements(call->bench->pool, slot);
    for (size_t i = 0; i < slot->count; i++) set_element(slot, i, *vector++);
  }
  return moved;
}

trial_call trial_launch(const trial_call *call, weft_device *device) {
  arena *pool = call->bench->pool;
  trial_call after = with_own_slots(call);
  weft_arg *args = ARENA_ARRAY(pool, weft_arg, call->slot_count);
  weft_buffer **buffers = ARENA_ARRAY(pool, weft_buffer *, call->slot_count);
  weft_status status = WEFT_OK;
  for (size_t i = 0; i < call->slot_count && status == WEFT_OK; i++) {
    const trial_slot *slot = &call->slots[i];
    if (slot->is_buffer) {
      after.slots[i].elements = new_elements(pool, slot);
      int64_t count = (int64_t)slot->count;
      status = weft_buffer_create(device, slot->dtype, 1, &count, slot->elements, &buffers[i]);
      args[i] = weft_arg_buffer(buffers[i]);
    } else {
      args[i] = slot->is_active && slot->count ? weft_arg_float(trial_element(slot, 0)) : slot->arg;
    }
  }
  if (status == WEFT_OK)
    status = launch_and_wait(call->kernel, device, call->bench->asked->range, call->slot_count, args);
  for (size_t i = 0; i < call->slot_count; i++) {
    if (buffers[i] && status == WEFT_OK)
      status = weft_buffer_read(buffers[i], 0, after.slots[i].count, after.slots[i].elements);
    weft_buffer_release(buffers[i]);
  }
  if (status != WEFT_OK)
    arena_fail(pool, status, "`%s` on %s: %s", weft_kernel_describe(call->kernel)->name,
               weft_device_describe(device)->name, arena_format(pool, "%s", weft_last_error()));
  return after;
}

const char *trial_number_name(const trial_call *call, size_t place) {
  size_t slot = 0;
  for (; !call->slots[slot].is_active || place >= call->slots[slot].count; slot++)
    if (call->slots[slot].is_active) place -= call->slots[slot].count;
  return arena_format(call->bench->pool, "%s[%zu]", trial_slot_name(call, slot), place);
}
