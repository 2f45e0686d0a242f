#include "faults/steps.h"

#include "faults/card.h"
#include "runtime/staging.h"

#include <stdio.h>
#include <string.h>

static const double ramp[ITEMS] = {0, 1, 2, 3, 4, 5, 6, 7};
static const weft_range all_items = {.rank = 1, .size = {ITEMS}};

#define START(kernel, range, ...) launch(kernel, range, COUNTED(weft_arg, __VA_ARGS__))
static weft_status launch(weft_kernel *kernel, weft_range range, size_t count, const weft_arg *args) {
  return weft_launch(kernel, NULL, &range, args, count);
}

static weft_status wrong(const char *what) { return (fail)(WEFT_ERROR_INTERNAL, "wrong: %s", what); }

static bool is_the_card(const weft_device_info *info) {
  const weft_opencl_info *platform = info->opencl_platform;
  return strcmp(info->model, "Fake card") == 0 && info->kind == WEFT_DEVICE_DISCRETE_GPU && info->units &&
         info->megahertz + !platform && info->memory_bytes && info->max_buffer_bytes &&
         info->local_bytes >= 64 << 10 && info->max_group_items == CARD_GROUP_ITEMS &&
         info->max_group[0] * info->max_group[1] * info->max_group[2] > CARD_GROUP_ITEMS &&
         info->has_doubles &&
         (platform ? platform->name[0] && info->opencl_device->driver_version[0] : info->has_unified_memory);
}

static bool is_gpu(const weft_device *device) {
  return device_is(device, "cuda") || device_is(device, "opencl");
}

weft_status open_device(bench *it) {
  TRY(weft_device_open(it->device_name, &it->device));
  if (!is_gpu(it->device)) return WEFT_OK;
  const char *second = device_is(it->device, "cuda") ? "cuda:1" : "opencl:1";
  if (weft_device_open(second, &(weft_device *){NULL}) == WEFT_OK) return wrong("the device is listed twice");
  return is_the_card(weft_device_describe(it->device)) ? WEFT_OK : wrong("the device's description");
}

weft_status ensure_buffer(weft_device *device, size_t count, const double *data, weft_buffer **out) {
  return *out ? WEFT_OK : weft_buffer_create(device, WEFT_F64, 1, (int64_t[]){(int64_t)count}, data, out);
}

weft_status make_buffers(bench *it) {
  TRY(ensure_buffer(it->device, ITEMS, ramp, &it->buffers[0]));
  TRY(ensure_buffer(it->device, ITEMS, NULL, &it->buffers[1]));
  return ensure_buffer(it->device, ITEMS, NULL, &it->buffers[2]);
}

weft_status expect(weft_buffer *buffer, double constant, double linear, double square) {
  double found[ITEMS];
  TRY(weft_buffer_read(buffer, 0, ITEMS, found));
  for (int i = 0; i < ITEMS; i++)
    if (found[i] != constant + linear * i + square * i * i) return wrong("an element");
  return WEFT_OK;
}

static weft_status fill(weft_buffer *buffer, double value) {
  return weft_enqueue_fill(NULL, buffer, 0, ITEMS, weft_arg_float(value), NULL, NULL);
}

// Which also cures their poison.
static weft_status reset_buffers(const bench *it) {
  TRY(fill(it->buffers[0], 0.1));
  TRY(weft_buffer_write(it->buffers[0], 0, ITEMS, ramp));
  TRY(fill(it->buffers[1], 1));
  return fill(it->buffers[2], 0);
}

// A launch that fails leaves each buffer as it was, or poisoned.
static weft_status audit_launch(const bench *it, weft_status status) {
  if (status == WEFT_OK) return WEFT_OK;
  char message[ERROR_CAPACITY];
  (void)snprintf(message, sizeof message, "%s", weft_last_error());
  faults_disarm();
  bool is_changed = expect(it->buffers[0], 0, 1, 0) == WEFT_ERROR_INTERNAL ||
                    expect(it->buffers[1], 1, 0, 0) == WEFT_ERROR_INTERNAL ||
                    expect(it->buffers[2], 0, 0, 0) == WEFT_ERROR_INTERNAL;
  return is_changed ? wrong("a launch that failed has changed a buffer") : (fail)(status, "%s", message);
}

// ---- Kernels ----

static weft_status compile(bench *it, const char *source) {
  if (!it->module) TRY(weft_module_compile(source, NULL, &it->module));
  return weft_module_kernel(it->module, "k", &it->kernels[0]);
}

weft_status compile_square(bench *it) {
  return compile(it, "kernel void k(global const double *x, global double *y) {\n"
                     "  size_t i = get_global_id(0);\n"
                     "  y[i] = x[i] * x[i];\n"
                     "}");
}

weft_status run_square(bench *it) {
  TRY(reset_buffers(it));
  TRY(audit_launch(it, START(it->kernels[0], all_items, weft_arg_buffer(it->buffers[0]),
                             weft_arg_buffer(it->buffers[1]))));
  return expect(it->buffers[1], 0, 0, 1);
}

weft_status compile_sums(bench *it) {
  return compile(it, "#include <weft/reduce.h>\n"
                     "kernel void k(global double *x, global double *ones, global double *tens) {\n"
                     "  size_t i = get_global_id(0);\n"
                     "  accumulate(ones + i, x[i]);\n"
                     "  accumulate(tens + i, 10 * x[i]);\n"
                     "  x[i] += 5;\n"
                     "}");
}

weft_status run_sums(bench *it) {
  TRY(reset_buffers(it));
  TRY(audit_launch(it, START(it->kernels[0], all_items, weft_arg_buffer(it->buffers[0]),
                             weft_arg_buffer(it->buffers[1]), weft_arg_buffer(it->buffers[2]))));
  TRY(expect(it->buffers[0], 5, 1, 0));
  TRY(expect(it->buffers[1], 1, 1, 0));
  return expect(it->buffers[2], 0, 10, 0);
}

weft_status compile_printer(bench *it) {
  return compile(it, "kernel void k(global double *x) { printf(\"%d, %.1f\\n\", 4, x[3]); x[0] = 0; }");
}

static void note_line(weft_output kind, const char *text, size_t length, void *lines) {
  *(int *)lines += kind == WEFT_OUTPUT_PRINT && length == strlen("4, 3.0\n") && strcmp(text, "4, 3.0\n") == 0;
}

weft_status run_printer(bench *it) {
  static int lines;
  lines = 0;
  weft_set_output_handler(note_line, &lines);
  TRY(reset_buffers(it));
  TRY(START(it->kernels[0], range_1d(1, 0), weft_arg_buffer(it->buffers[0])));
  TRY(expect(it->buffers[0], 0, 1, 0));
  return lines == 1 ? WEFT_OK : wrong("the printed text");
}

weft_status differentiate(bench *it) {
  return weft_kernel_gradient(it->kernels[0], WEFT_REVERSE, (const char *[]){"x", "y", NULL},
                              &it->kernels[1]);
}

weft_status run_gradient(bench *it) {
  TRY(ensure_buffer(it->device, ITEMS, ramp, &it->buffers[3]));
  TRY(reset_buffers(it));
  TRY(fill(it->buffers[3], 0));
  weft_buffer *x = it->buffers[0], *y = it->buffers[3], *d_x = it->buffers[2], *d_y = it->buffers[1];
  TRY(audit_launch(it, START(it->kernels[1], all_items, weft_arg_buffer(x), weft_arg_buffer(y),
                             weft_arg_buffer(d_x), weft_arg_buffer(d_y))));
  TRY(expect(y, 0, 0, 1));
  return expect(d_x, 0, 2, 0);
}

static weft_status pass_on(weft_status status, void *unused) {
  (void)unused;
  return status;
}

weft_status run_queued(bench *it) {
  if (!it->queue) TRY(weft_queue_create(it->device, WEFT_PRIORITY_NORMAL, WEFT_TIMED, &it->queue));
  TRY(reset_buffers(it));
  weft_event *launched[2] = {NULL}, *called[2] = {NULL};
  weft_arg args[] = {weft_arg_buffer(it->buffers[0]), weft_arg_buffer(it->buffers[1])};
  weft_status status = weft_enqueue(it->queue, it->kernels[0], &all_items, args, 2, NULL, launched);
  if (status == WEFT_OK) status = weft_enqueue_callback(NULL, pass_on, NULL, launched, called);
  if (status == WEFT_OK)
    status = weft_enqueue_copy(it->queue, it->buffers[2], 0, it->buffers[1], 0, ITEMS, called, NULL);
  if (status == WEFT_OK) status = weft_event_seconds(launched[0], &(double){0});
  weft_event_release(launched[0]);
  weft_event_release(called[0]);
  if (status == WEFT_OK) status = weft_queue_sync(it->queue);
  return status == WEFT_OK ? expect(it->buffers[2], 0, 0, 1) : status;
}

weft_status run_out_of_bounds(bench *it) {
  TRY(reset_buffers(it));
  TRY(START(it->kernels[0], range_1d(ITEMS + 1, 0), weft_arg_buffer(it->buffers[0]),
            weft_arg_buffer(it->buffers[1])));
  weft_status status = weft_buffer_wait(it->buffers[1]);
  if (status == WEFT_ERROR_FAULT && strstr(weft_last_error(), "read of `x` at element 8")) return WEFT_OK;
  return status == WEFT_OK ? wrong("a fault was not given") : status;
}

// ---- Copies ----

weft_status copy_abroad(bench *it) {
  TRY(weft_device_open(device_is(it->device, "cuda") ? "opencl" : "cuda", &it->other));
  TRY(ensure_buffer(it->other, ITEMS, NULL, &it->buffers[3]));
  if (!is_gpu(it->device)) TRY(weft_buffer_pin(it->buffers[0], it->other));
  TRY(reset_buffers(it));
  TRY(weft_enqueue_copy(NULL, it->buffers[3], 0, it->buffers[0], 0, ITEMS, NULL, NULL));
  TRY(weft_enqueue_copy(NULL, it->buffers[1], 0, it->buffers[3], 0, ITEMS, NULL, NULL));
  return expect(it->buffers[1], 0, 1, 0);
}

weft_status copy_much(bench *it) {
  enum { COUNT = STAGING_LEAST_BYTES / sizeof(double), SPACING = 8192 };
  static double sent[COUNT], received[COUNT];
  static int round;
  round++;
  for (size_t i = 0; i < COUNT; i += SPACING) sent[i] = (double)i + round;
  it->device->unstaged_bytes = STAGING_REPAID_BYTES - 1;
  TRY(ensure_buffer(it->device, COUNT, NULL, &it->buffers[3]));
  TRY(weft_buffer_write(it->buffers[3], 0, COUNT, sent));
  TRY(weft_buffer_read(it->buffers[3], 0, COUNT, received));
  for (size_t i = 0; i < COUNT; i += SPACING)
    if (received[i] != sent[i]) return wrong("a large copy");
  return WEFT_OK;
}
