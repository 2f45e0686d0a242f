// A launch's arguments, against the kernel's signature.
#include "runtime/launch.h"
#include "runtime/scalar.h"

#include <inttypes.h>
#include <string.h>

static size_t padded(size_t size) { return (size + 15) / 16 * 16; }

size_t arguments_size(const ir_kernel *kernel) {
  size_t size = padded(kernel->parameters.count * sizeof(driver_argument));
  for (size_t i = 0; i < kernel->parameters.count; i++)
    if (kernel->parameters.items[i].kind == IR_PARAMETER_BYTES)
      size += padded(kernel->parameters.items[i].element_size);
  return size;
}

// The messages of these four continue "argument `x` ...".

static weft_status expect(const weft_arg *arg, weft_arg_kind kind) {
  if (arg->kind == kind) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT, "must be %s, not %s", scalar_kind_name(kind), scalar_kind_name(arg->kind));
}

static weft_status bind_buffer(const ir_parameter *parameter, const weft_device *device, const weft_arg *arg,
                               driver_argument *out) {
  if (expect(arg, WEFT_ARG_BUFFER) != WEFT_OK) return WEFT_ERROR_ARGUMENT;
  if (!arg->as.buffer) return fail(WEFT_ERROR_ARGUMENT, "is a NULL buffer");
  const weft_buffer_info *info = &arg->as.buffer->info;
  bool is_void = parameter->is_opaque && parameter->element_size <= 1;
  if (device_check_kernels(info->device) != WEFT_OK)
    return fail(WEFT_ERROR_UNSUPPORTED, "is on the wrong device: %s", weft_last_error());
  if (info->device->home != device)
    return fail(WEFT_ERROR_ARGUMENT, "is a buffer on `%s`, but the launch is on `%s`", info->device->name,
                device->name);
  if (!is_void && info->dtype != parameter->dtype)
    return fail(WEFT_ERROR_ARGUMENT, "must be a buffer of %s, not of %s", weft_dtype_name(parameter->dtype),
                weft_dtype_name(info->dtype));
  if (!is_void && info->bytes % parameter->element_size)
    return fail(WEFT_ERROR_ARGUMENT,
                "has %zu bytes, which is not a whole number of its %" PRIu32 "-byte elements", info->bytes,
                parameter->element_size);
  if (parameter->writes && info->flags & WEFT_READ_ONLY)
    return fail(WEFT_ERROR_ARGUMENT, "is a read-only buffer, but the kernel may write it");
  out->memory = arg->as.buffer->memory;
  return WEFT_OK;
}

static weft_status bind_local(const weft_device *device, const weft_arg *arg, driver_argument *out) {
  if (expect(arg, WEFT_ARG_LOCAL) != WEFT_OK) return WEFT_ERROR_ARGUMENT;
  if (arg->as.bytes.size > device->info.local_bytes)
    return fail(WEFT_ERROR_UNSUPPORTED, "is %zu bytes of local memory, but `%s` has %" PRIu64,
                arg->as.bytes.size, device->name, device->info.local_bytes);
  out->memory.size = arg->as.bytes.size;
  return WEFT_OK;
}

static weft_status bind_bytes(const ir_parameter *parameter, const weft_arg *arg, char **room,
                              driver_argument *out) {
  if (expect(arg, WEFT_ARG_BYTES) != WEFT_OK) return WEFT_ERROR_ARGUMENT;
  size_t size = parameter->element_size;
  if (arg->as.bytes.size != size)
    return fail(WEFT_ERROR_ARGUMENT, "has %zu bytes, but %s has %zu", arg->as.bytes.size,
                parameter->type_name, size);
  if (!arg->as.bytes.data) return fail(WEFT_ERROR_ARGUMENT, "is NULL");
  out->memory = (driver_memory){.host = memcpy(*room, arg->as.bytes.data, size), .size = size};
  *room += padded(size);
  return WEFT_OK;
}

static weft_status bind_count(const ir_parameter *parameter, const driver_argument *argument,
                              int64_t *count) {
  *count = weft_dtype_size(parameter->dtype) == 8 || parameter->dtype == WEFT_U32 ? (int64_t)argument->bits
                                                                                  : (int32_t)argument->bits;
  if (*count >= 0 && *count <= INT32_MAX) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT, "is the length of a private array, so it must be from 0 to %d", INT32_MAX);
}

static buffer_span whole(const weft_arg *arg) {
  return (buffer_span){arg->as.buffer, 0, arg->as.buffer->info.bytes};
}

// Another buffer that overlaps buffer i, if the kernel writes that one. Otherwise NULL.
static const ir_parameter *find_overlap(const ir_kernel *kernel, const weft_arg *args, size_t i) {
  const ir_parameter *parameters = kernel->parameters.items;
  for (size_t k = 0; k < kernel->parameters.count && parameters[i].writes; k++)
    if (k != i && parameters[k].kind == IR_PARAMETER_BUFFER &&
        buffer_spans_overlap(whole(&args[i]), whole(&args[k])))
      return &parameters[k];
  return NULL;
}

static weft_status survey_buffers(const weft_kernel *kernel, const weft_arg *args,
                                  const driver_argument *arguments, ir_variant *variant) {
  const ir_parameter *parameters = kernel->ir->parameters.items;
  size_t count = kernel->ir->parameters.count;
  for (size_t i = 0; i < count; i++) {
    if (parameters[i].kind != IR_PARAMETER_BUFFER) continue;
    while ((uint64_t)arguments[i].memory.size >> (31 + variant->extra_bits)) variant->extra_bits++;
    variant->unaligned |= arguments[i].memory.is_foreign && arguments[i].memory.handle % IR_BUFFER_ALIGNMENT;
    const ir_parameter *other = find_overlap(kernel->ir, args, i);
    variant->overlap |= other != NULL;
    // A derived kernel keeps each buffer's derivatives apart, and may read an input again after a write.
    if (other && parameters[count - 1].shadow_of)
      return fail(WEFT_ERROR_ARGUMENT,
                  "arguments `%s` and `%s` share memory, but a buffer that a derived kernel writes must "
                  "have its own",
                  parameters[i].name, other->name);
  }
  return WEFT_OK;
}

// The message continues "argument `d_x` ...".
static weft_status check_shadow(const ir_kernel *kernel, const driver_argument *arguments, size_t i) {
  const ir_parameter *shadow = &kernel->parameters.items[i];
  const ir_parameter *original = &kernel->parameters.items[shadow->shadow_of - 1];
  if (shadow->kind != IR_PARAMETER_BUFFER && shadow->kind != IR_PARAMETER_LOCAL) return WEFT_OK;
  size_t size = arguments[i].memory.size, unit = weft_dtype_size(shadow->dtype);
  size_t wanted =
      original->kind == shadow->kind ? arguments[shadow->shadow_of - 1].memory.size : original->element_size;
  if (size == wanted) return WEFT_OK;
  return fail(WEFT_ERROR_ARGUMENT, "is the shadow of `%s`, so it must have %zu element%s, not %zu",
              original->name, wanted / unit, wanted == unit ? "" : "s", size / unit);
}

weft_status arguments_bind(const weft_kernel *kernel, const weft_device *device, const weft_arg *args,
                           driver_argument *out, ir_variant *variant) {
  const ir_kernel *ir = kernel->ir;
  char *room = (char *)out + padded(ir->parameters.count * sizeof *out);
  uint64_t local_bytes = ir->local_bytes;
  int64_t *count = variant->counts;
  for (size_t i = 0; i < ir->parameters.count; i++) {
    const ir_parameter *parameter = &ir->parameters.items[i];
    weft_status status = WEFT_OK;
    switch (parameter->kind) {
    case IR_PARAMETER_SCALAR: status = scalar_convert(&args[i], parameter->dtype, &out[i].bits); break;
    case IR_PARAMETER_BUFFER: status = bind_buffer(parameter, device, &args[i], &out[i]); break;
    case IR_PARAMETER_LOCAL: status = bind_local(device, &args[i], &out[i]); break;
    case IR_PARAMETER_BYTES: status = bind_bytes(parameter, &args[i], &room, &out[i]); break;
    }
    if (status == WEFT_OK && kernel->sizes_memory[i]) status = bind_count(parameter, &out[i], count++);
    // A twin's arguments have been checked as its original's.
    if (status == WEFT_OK && parameter->shadow_of && !kernel->original) status = check_shadow(ir, out, i);
    if (status != WEFT_OK) return fail(status, "argument `%s` %s", parameter->name, weft_last_error());
    if (parameter->kind == IR_PARAMETER_LOCAL) local_bytes += out[i].memory.size;
  }
  if (local_bytes > device->info.local_bytes)
    return fail(WEFT_ERROR_UNSUPPORTED,
                "a group needs %" PRIu64 " bytes of local memory, but `%s` has %" PRIu64, local_bytes,
                device->name, device->info.local_bytes);
  return survey_buffers(kernel, args, out, variant);
}
