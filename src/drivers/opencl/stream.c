// The `opencl` driver: commands and their fences. A command may be several of OpenCL's, each waiting for the
// last.
#include "drivers/opencl/opencl.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LOG_BYTES = IR_LOG_WORDS * 8, SAMPLE_BYTES = 16 << 20 };

typedef struct {
  opencl_device *device;
  cl_command_queue queue;
  cl_command_queue ordered; // For calls: `queue` if that is in order, else one that the first call makes.
  bool timed;
} opencl_stream;

typedef struct {
  opencl_stream *stream;
  const driver_command *command;
  cl_event end;
  cl_event first_work, last_work; // On a timed stream.
  bool has_slot;
  gpu_slot slot;
  cl_mem log;

  // While it is being submitted: what the next step waits for, and where that step leaves its event.
  cl_uint wait_count;
  cl_event *waits;
  cl_event step;
} opencl_fence;

#define IN_TURN(fence) (fence)->wait_count, (fence)->waits, &(fence)->step

weft_status opencl_create_stream(driver_device *base, driver_stream_options options, driver_stream **out) {
  opencl_device *device = (opencl_device *)base;
  opencl_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return fail_out_of_memory();
  *stream = (opencl_stream){.device = device, .timed = options.timed};

  cl_ulong features = options.timed ? CL_QUEUE_PROFILING_ENABLE : 0;
  if (!options.in_order) features |= device->queue_features & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  cl_int result = CL_SUCCESS;
  if (device->has_priorities && options.priority != WEFT_PRIORITY_NORMAL) {
    cl_ulong priority =
        options.priority == WEFT_PRIORITY_HIGH ? CL_QUEUE_PRIORITY_HIGH_KHR : CL_QUEUE_PRIORITY_LOW_KHR;
    const cl_ulong properties[] = {CL_QUEUE_PROPERTIES, features, CL_QUEUE_PRIORITY_KHR, priority, 0};
    stream->queue =
        opencl.clCreateCommandQueueWithProperties(device->context, device->id, properties, &result);
  } else {
    stream->queue = opencl.clCreateCommandQueue(device->context, device->id, features, &result);
  }
  if (!(features & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) stream->ordered = stream->queue;
  if (result == CL_SUCCESS) *out = (driver_stream *)stream;
  if (result != CL_SUCCESS) free(stream);
  return opencl_status(result, "creating a queue");
}

void opencl_release_stream(driver_stream *base) {
  opencl_stream *stream = (opencl_stream *)base;
  if (stream->ordered && stream->ordered != stream->queue) opencl.clReleaseCommandQueue(stream->ordered);
  opencl.clReleaseCommandQueue(stream->queue);
  free(stream);
}

static void release_event(cl_event event) {
  if (event) opencl.clReleaseEvent(event);
}

// Takes the result of a call that was given IN_TURN(fence).
static cl_int follow(opencl_fence *fence, cl_int result) {
  if (result != CL_SUCCESS) return result;
  release_event(fence->end);
  fence->end = fence->step;
  fence->waits = &fence->end;
  fence->wait_count = 1;
  return CL_SUCCESS;
}

// The same, for a step whose time counts.
static cl_int follow_work(opencl_fence *fence, cl_int result) {
  if (follow(fence, result) != CL_SUCCESS || !fence->stream->timed) return result;
  cl_event *kept = fence->first_work ? &fence->last_work : &fence->first_work;
  result = opencl.clRetainEvent(fence->end);
  release_event(*kept);
  *kept = result == CL_SUCCESS ? fence->end : NULL;
  return result;
}

static cl_int fill_directly(opencl_fence *fence, cl_mem buffer, size_t offset, size_t size) {
  const driver_command *c = fence->command;
  return follow_work(fence, opencl.clEnqueueFillBuffer(fence->stream->queue, buffer, &c->pattern,
                                                       c->pattern_size, offset, size, IN_TURN(fence)));
}

static cl_int copy(opencl_fence *fence, cl_mem to, size_t to_offset, cl_mem from, size_t from_offset,
                   size_t size) {
  return follow_work(fence, opencl.clEnqueueCopyBuffer(fence->stream->queue, from, to, from_offset, to_offset,
                                                       size, IN_TURN(fence)));
}

// NVIDIA's driver fills the wrong bytes, or crashes, past 2 GiB. There a filled sample is copied instead.
static cl_int fill(opencl_fence *fence, cl_mem to, size_t offset, size_t size) {
  if (offset + size <= INT32_MAX) return fill_directly(fence, to, offset, size);
  size_t part = size < SAMPLE_BYTES ? size : SAMPLE_BYTES;
  cl_int result = CL_SUCCESS;
  cl_mem sample =
      opencl.clCreateBuffer(fence->stream->device->context, CL_MEM_READ_WRITE, part, NULL, &result);
  if (result != CL_SUCCESS) return result;
  result = fill_directly(fence, sample, 0, part);
  for (size_t done = 0; done < size && result == CL_SUCCESS; done += part)
    result = copy(fence, to, offset + done, sample, 0, size - done < part ? size - done : part);
  opencl.clReleaseMemObject(sample);
  return result;
}

static cl_int transfer(opencl_fence *fence) {
  const driver_command *c = fence->command;
  cl_command_queue queue = fence->stream->queue;
  cl_mem to = opencl_buffer(&c->to);
  cl_mem from = opencl_buffer(&c->from);
  switch (c->operation) {
  case DRIVER_UPLOAD:
    return follow_work(fence,
                       opencl.clEnqueueWriteBuffer(queue, to, false, c->to_offset, c->size,
                                                   (char *)c->from.host + c->from_offset, IN_TURN(fence)));
  case DRIVER_DOWNLOAD:
    return follow_work(fence, opencl.clEnqueueReadBuffer(queue, from, false, c->from_offset, c->size,
                                                         (char *)c->to.host + c->to_offset, IN_TURN(fence)));
  case DRIVER_COPY: return copy(fence, to, c->to_offset, from, c->from_offset, c->size);
  default: return fill(fence, to, c->to_offset, c->size);
  }
}

static cl_int make_zeroed(opencl_fence *fence, cl_mem *buffer, size_t size) {
  static const uint64_t zero = 0;
  cl_int result = CL_SUCCESS;
  if (!*buffer)
    *buffer = opencl.clCreateBuffer(fence->stream->device->context, CL_MEM_READ_WRITE, size, NULL, &result);
  if (result != CL_SUCCESS) return result;
  return follow(fence, opencl.clEnqueueFillBuffer(fence->stream->queue, *buffer, &zero, sizeof zero, 0, size,
                                                  IN_TURN(fence)));
}

static cl_mem *record_of(const opencl_fence *fence) {
  return &fence->stream->device->records[fence->slot.index];
}

// Gives the launch a clear fault record and an empty log, if it needs them.
static weft_status prepare_reports(opencl_fence *fence, const ir_program *program) {
  cl_int result = CL_SUCCESS;
  if (program->sites.count) {
    weft_status status = gpu_slots_take(&fence->stream->device->slots, &fence->slot);
    if (status != WEFT_OK) return status;
    fence->has_slot = true;
    if (!fence->slot.is_clear) result = make_zeroed(fence, record_of(fence), sizeof(ir_fault_record));
    fence->slot.is_clear = false;
  }
  if (program->log && result == CL_SUCCESS) result = make_zeroed(fence, &fence->log, LOG_BYTES);
  return opencl_status(result, "preparing a launch");
}

static cl_int read_back(opencl_fence *fence, cl_mem buffer, void *to, size_t size) {
  return follow(fence,
                opencl.clEnqueueReadBuffer(fence->stream->queue, buffer, false, 0, size, to, IN_TURN(fence)));
}

static cl_int read_reports(opencl_fence *fence) {
  ir_fault_record *mirror = &fence->stream->device->mirrors[fence->slot.index];
  cl_int result = fence->has_slot ? read_back(fence, *record_of(fence), mirror, sizeof *mirror) : CL_SUCCESS;
  if (fence->log && result == CL_SUCCESS)
    result = read_back(fence, fence->log, fence->command->report->log, LOG_BYTES);
  return result;
}

static cl_int set_buffer(const opencl_code *code, cl_uint index, cl_mem buffer) {
  return opencl.clSetKernelArg(code->kernel, index, sizeof(cl_mem), (const void *)&buffer);
}

// All but the first, which differs from piece to piece.
static cl_int set_arguments(const opencl_fence *fence, const opencl_code *code) {
  const driver_launch *work = &fence->command->launch;
  cl_uint index = 1;
  cl_int result = fence->has_slot ? set_buffer(code, index++, *record_of(fence)) : CL_SUCCESS;
  if (fence->log && result == CL_SUCCESS) result = set_buffer(code, index++, fence->log);
  for (size_t i = 0; i < code->emitted.pointers.count && result == CL_SUCCESS; i++, index++) {
    uint32_t parameter = code->emitted.pointers.items[i];
    const driver_memory *memory = &work->arguments[parameter].memory;
    if (work->kernel->parameters.items[parameter].kind == IR_PARAMETER_LOCAL) {
      result = opencl.clSetKernelArg(code->kernel, index, memory->size ? memory->size : 1, NULL);
    } else {
      result = set_buffer(code, index, opencl_buffer(memory));
    }
  }
  return result;
}

static cl_int start_piece(opencl_fence *fence, const opencl_code *code, const gpu_piece *piece) {
  size_t items[3];
  size_t group[3];
  for (int axis = 0; axis < 3; axis++) {
    group[axis] = (size_t)piece->threads[axis];
    items[axis] = (size_t)piece->groups[axis] * group[axis];
  }
  cl_int result = opencl.clSetKernelArg(code->kernel, 0, 8 * code->emitted.word_count, &piece->words);
  if (result != CL_SUCCESS) return result;
  return follow_work(fence, opencl.clEnqueueNDRangeKernel(fence->stream->queue, code->kernel, 3, NULL, items,
                                                          group, IN_TURN(fence)));
}

static weft_status refuse_group(const opencl_device *device, const opencl_code *code, uint64_t items) {
  return fail(WEFT_ERROR_UNSUPPORTED,
              "kernel `%s` needs so much private memory that %s cannot run it in groups of more than %" PRIu64
              " items",
              code->emitted.program->kernel->name, device->info.model, items);
}

static weft_status launch(opencl_fence *fence, const driver_launch *work) {
  const opencl_device *device = fence->stream->device;
  opencl_code *code = (opencl_code *)work->code;
  driver_range range = work->range;
  uint64_t room =
      code->emitted.private_bytes ? device->group_private_bytes / code->emitted.private_bytes : UINT64_MAX;
  if (!gpu_shrink_group(&code->emitted, &range, room)) return refuse_group(device, code, room);
  bool is_promised = gpu_shrink_group(&code->emitted, &range, code->group_items);

  gpu_piece piece;
  weft_status status = gpu_first_piece(&code->emitted, &device->info, &range, work->arguments, &piece);
  if (status == WEFT_OK) status = prepare_reports(fence, code->emitted.program);
  if (status != WEFT_OK) return status;

  mutex_lock(&code->lock);
  cl_int result = set_arguments(fence, code);
  for (bool more = true; more && result == CL_SUCCESS; more = gpu_next_piece(&piece))
    result = start_piece(fence, code, &piece);
  mutex_unlock(&code->lock);

  if (!is_promised && (result == CL_INVALID_WORK_GROUP_SIZE || result == CL_OUT_OF_RESOURCES))
    return refuse_group(device, code, code->group_items);
  if (result == CL_SUCCESS) result = read_reports(fence);
  return opencl_status(result, "launching a kernel");
}

// What the function enqueues lies between a barrier and a marker.
static weft_status call(opencl_fence *fence) {
  opencl_stream *stream = fence->stream;
  cl_int result = CL_SUCCESS;
  if (!stream->ordered)
    stream->ordered = opencl.clCreateCommandQueue(stream->device->context, stream->device->id, 0, &result);
  cl_command_queue queue = stream->ordered;
  if (result == CL_SUCCESS)
    result = follow_work(fence, opencl.clEnqueueBarrierWithWaitList(queue, IN_TURN(fence)));
  weft_status status = opencl_status(result, "queueing work");
  if (status == WEFT_OK) status = fence->command->function(fence->command->context, queue);
  if (status == WEFT_OK) {
    result = follow_work(fence, opencl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &fence->step));
    status = opencl_status(result == CL_SUCCESS ? opencl.clFlush(queue) : result, "queueing work");
  }
  if (status != WEFT_OK && queue) opencl.clFinish(queue);
  return status;
}

static weft_status start(opencl_fence *fence) {
  if (fence->command->operation == DRIVER_LAUNCH) return launch(fence, &fence->command->launch);
  if (fence->command->operation == DRIVER_CALL) return call(fence);
  return opencl_status(transfer(fence), "writing or reading a buffer");
}

static void release_reports(opencl_fence *fence) {
  if (fence->has_slot) gpu_slots_give_back(&fence->stream->device->slots, fence->slot);
  if (fence->log) opencl.clReleaseMemObject(fence->log);
  fence->has_slot = false;
  fence->log = NULL;
}

void opencl_release_fence(driver_fence *base) {
  opencl_fence *fence = (opencl_fence *)base;
  release_reports(fence);
  release_event(fence->end);
  release_event(fence->first_work);
  release_event(fence->last_work);
  free(fence);
}

static weft_status enqueue(opencl_fence *fence, driver_fence *const *after, size_t after_count) {
  cl_event *waits = after_count ? (cl_event *)calloc(after_count, sizeof(cl_event)) : NULL;
  if (after_count && !waits) return fail_out_of_memory();
  for (size_t i = 0; i < after_count; i++) waits[i] = ((opencl_fence *)after[i])->end;
  fence->waits = waits;
  fence->wait_count = (cl_uint)after_count;
  weft_status status = start(fence);
  free((void *)waits);
  return status == WEFT_OK ? opencl_status(opencl.clFlush(fence->stream->queue), "queueing work") : status;
}

weft_status opencl_submit(driver_stream *stream, const driver_command *command, driver_fence *const *after,
                          size_t after_count, driver_fence **out) {
  opencl_fence *fence = malloc(sizeof *fence);
  if (!fence) return fail_out_of_memory();
  *fence = (opencl_fence){.stream = (opencl_stream *)stream, .command = command};
  weft_status status = enqueue(fence, after, after_count);
  if (status == WEFT_OK) {
    *out = (driver_fence *)fence;
  } else {
    if (fence->end) opencl.clFinish(fence->stream->queue);
    opencl_release_fence((driver_fence *)fence);
  }
  return status;
}

static cl_int collect_reports(opencl_fence *fence) {
  driver_report *report = fence->command->report;
  if (fence->has_slot) {
    const ir_fault_record *record = &fence->stream->device->mirrors[fence->slot.index];
    gpu_report_fault(&((opencl_code *)fence->command->launch.code)->emitted, record, report);
    fence->slot.is_clear = !record->site;
  }
  if (!fence->first_work) return CL_SUCCESS;
  cl_ulong start = 0;
  cl_ulong end = 0;
  cl_event last = fence->last_work ? fence->last_work : fence->first_work;
  cl_int result = opencl.clGetEventProfilingInfo(fence->first_work, CL_PROFILING_COMMAND_START, sizeof start,
                                                 &start, NULL);
  if (result == CL_SUCCESS)
    result = opencl.clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  report->seconds = end > start ? (double)(end - start) / 1e9 : 0;
  return result;
}

weft_status opencl_poll(driver_fence *base, bool *done) {
  opencl_fence *fence = (opencl_fence *)base;
  cl_int state = CL_COMPLETE;
  cl_int result =
      opencl.clGetEventInfo(fence->end, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  *done = result != CL_SUCCESS || state <= CL_COMPLETE;
  if (!*done) return WEFT_OK;
  if (result != CL_SUCCESS) opencl.clFinish(fence->stream->queue);
  if (result == CL_SUCCESS) result = state == CL_COMPLETE ? collect_reports(fence) : state;
  release_reports(fence);
  return opencl_status(result, "running queued work");
}
