// The `cuda` driver: commands and their fences.
#include "drivers/cuda/cuda.h"

#include "base/counts.h"

#include <stdlib.h>

enum { LOG_BYTES = IR_LOG_WORDS * 8, MILESTONE_SPACING = 32, MILESTONE_COUNT = 64 };

// Asking whether an event is done costs half as much as a launch. But a stream runs in order, so one answer
// for a milestone serves all the commands before it. An event stays with its stream, and so whatever is later
// recorded in it, or takes its place among the milestones, only marks a later point.
typedef struct {
  cuda_device *device;
  CUstream handle;
  bool timed, is_borrowed;
  _Atomic uint64_t submitted, known_done; // Counts of commands.
  _Atomic(CUevent) milestones[MILESTONE_COUNT];
  mutex lock;
  struct cuda_fence *spares; // Released, with their events.
} cuda_stream;

typedef struct cuda_fence {
  cuda_stream *stream;
  const driver_command *command;
  uint64_t number; // In its stream, from 1.
  CUevent start, end;
  bool has_slot;
  gpu_slot slot;
  CUdeviceptr log;
  struct cuda_fence *next_spare;
} cuda_fence;

weft_status cuda_create_stream(driver_device *device, driver_stream_options options, driver_stream **out) {
  cuda_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return fail_out_of_memory();
  *stream = (cuda_stream){.device = (cuda_device *)device, .timed = options.timed};
  int lowest = 0;
  int highest = 0;
  cuda_enter(stream->device);
  CUresult result = cuda.cuCtxGetStreamPriorityRange(&lowest, &highest);
  int priority = lowest + (highest - lowest) * (options.priority - WEFT_PRIORITY_LOW) / 2;
  if (result == CUDA_SUCCESS)
    result = cuda.cuStreamCreateWithPriority(&stream->handle, CU_STREAM_NON_BLOCKING, priority);
  cuda_leave();
  if (result == CUDA_SUCCESS) mutex_init(&stream->lock);
  if (result == CUDA_SUCCESS) *out = (driver_stream *)stream;
  if (result != CUDA_SUCCESS) free(stream);
  return cuda_status(result, "creating a stream");
}

weft_status cuda_borrow_stream(driver_device *device, CUstream handle, driver_stream **out) {
  cuda_stream *stream = calloc(1, sizeof *stream);
  if (!stream) return fail_out_of_memory();
  *stream = (cuda_stream){.device = (cuda_device *)device, .handle = handle, .is_borrowed = true};
  mutex_init(&stream->lock);
  *out = (driver_stream *)stream;
  return WEFT_OK;
}

void cuda_release_stream(driver_stream *base) {
  cuda_stream *stream = (cuda_stream *)base;
  cuda_enter(stream->device);
  for (cuda_fence *fence = stream->spares, *next = NULL; fence; fence = next) {
    next = fence->next_spare;
    if (fence->start) cuda.cuEventDestroy_v2(fence->start);
    if (fence->end) cuda.cuEventDestroy_v2(fence->end);
    free(fence);
  }
  if (!stream->is_borrowed) cuda.cuStreamDestroy_v2(stream->handle);
  cuda_leave();
  mutex_destroy(&stream->lock);
  free(stream);
}

// CUDA sets patterns of up to four bytes. One of eight is set once, and doubled by copies.
static CUresult fill(CUstream stream, CUdeviceptr to, const driver_command *command) {
  size_t size = command->size;
  uint32_t low = (uint32_t)command->pattern;
  uint32_t high = (uint32_t)(command->pattern >> 32);
  if (command->pattern_size == 1) return cuda.cuMemsetD8Async(to, (uint8_t)low, size, stream);
  if (command->pattern_size == 2) return cuda.cuMemsetD16Async(to, (uint16_t)low, size / 2, stream);
  if (command->pattern_size == 4 || low == high) return cuda.cuMemsetD32Async(to, low, size / 4, stream);

  CUresult result = cuda.cuMemsetD32Async(to, low, 1, stream);
  if (result == CUDA_SUCCESS) result = cuda.cuMemsetD32Async(to + 4, high, 1, stream);
  for (size_t done = 8; done < size && result == CUDA_SUCCESS; done *= 2)
    result = cuda.cuMemcpyDtoDAsync_v2(to + done, to, done < size - done ? done : size - done, stream);
  return result;
}

static CUresult transfer(CUstream stream, const driver_command *command) {
  CUdeviceptr to = command->to.handle + command->to_offset;
  CUdeviceptr from = command->from.handle + command->from_offset;
  switch (command->operation) {
  case DRIVER_UPLOAD:
    return cuda.cuMemcpyHtoDAsync_v2(to, (char *)command->from.host + command->from_offset, command->size,
                                     stream);
  case DRIVER_DOWNLOAD:
    return cuda.cuMemcpyDtoHAsync_v2((char *)command->to.host + command->to_offset, from, command->size,
                                     stream);
  case DRIVER_COPY: return cuda.cuMemcpyDtoDAsync_v2(to, from, command->size, stream);
  default: return fill(stream, to, command);
  }
}

static CUdeviceptr claim_of(const cuda_fence *fence) {
  return fence->stream->device->claims + fence->slot.index * sizeof(uint32_t);
}

// Gives the launch a clear fault record and an empty log, if it needs them.
static weft_status prepare_reports(cuda_fence *fence, const ir_program *program) {
  cuda_device *device = fence->stream->device;
  CUstream stream = fence->stream->handle;
  CUresult result = CUDA_SUCCESS;
  if (program->sites.count) {
    weft_status status = gpu_slots_take(&device->slots, &fence->slot);
    if (status != WEFT_OK) return status;
    fence->has_slot = true;
    device->records[fence->slot.index] = (ir_fault_record){0};
    if (!fence->slot.is_clear) result = cuda.cuMemsetD32Async(claim_of(fence), 0, 1, stream);
    fence->slot.is_clear = false;
  }
  if (program->log && result == CUDA_SUCCESS) result = cuda_allocate(device, LOG_BYTES, &fence->log);
  if (program->log && result == CUDA_SUCCESS) result = cuda.cuMemsetD8Async(fence->log, 0, LOG_BYTES, stream);
  return cuda_status(result, "preparing a launch");
}

// A misaligned access would crash the context, for every library in the process.
static weft_status check_alignments(const cuda_code *code, const driver_launch *work) {
  for (size_t i = 0; code->widest_cells && i < work->kernel->parameters.count; i++) {
    unsigned size = code->widest_cells[i];
    if (size && work->arguments[i].memory.handle % size)
      return fail(WEFT_ERROR_ARGUMENT,
                  "%s: argument `%s` is used %u bytes at a time, but its address is not a multiple of %u",
                  work->kernel->name, work->kernel->parameters.items[i].name, size, size);
  }
  return WEFT_OK;
}

static weft_status launch(cuda_fence *fence, const driver_launch *work) {
  const cuda_device *device = fence->stream->device;
  const cuda_code *code = (cuda_code *)work->code;
  gpu_piece piece;
  weft_status status = gpu_first_piece(&code->emitted, &device->info, &work->range, work->arguments, &piece);
  if (status == WEFT_OK) status = check_alignments(code, work);
  if (status == WEFT_OK) status = prepare_reports(fence, code->emitted.program);
  if (status != WEFT_OK) return status;

  ir_fault_record *record = &device->records[fence->slot.index];
  CUdeviceptr claim = claim_of(fence);
  void *parameters[GPU_MAX_PARAMETER_BYTES / 8];
  size_t count = 0;
  parameters[count++] = &piece.words;
  if (fence->has_slot) parameters[count++] = (void *)&record;
  if (fence->has_slot) parameters[count++] = &claim;
  if (fence->log) parameters[count++] = &fence->log;
  for (size_t i = 0; i < code->emitted.pointers.count; i++)
    parameters[count++] = (void *)&work->arguments[code->emitted.pointers.items[i]].memory.handle;

  CUresult result = CUDA_SUCCESS;
  do {
    result = cuda.cuLaunchKernel(code->function, (unsigned)piece.groups[0], (unsigned)piece.groups[1],
                                 (unsigned)piece.groups[2], (unsigned)piece.threads[0],
                                 (unsigned)piece.threads[1], (unsigned)piece.threads[2],
                                 (unsigned)piece.dynamic_bytes, fence->stream->handle, parameters, NULL);
  } while (result == CUDA_SUCCESS && gpu_next_piece(&piece));
  return cuda_status(result, "launching a kernel");
}

static CUresult mark(const cuda_stream *stream, CUevent *event) {
  unsigned flags = stream->timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING;
  CUresult result = *event ? CUDA_SUCCESS : cuda.cuEventCreate(event, flags);
  return result == CUDA_SUCCESS ? cuda.cuEventRecord(*event, stream->handle) : result;
}

// The function may make another context current, as cudaSetDevice() does, so it gets a place of its own on
// the stack of contexts.
static weft_status call(const cuda_stream *stream, const driver_command *command) {
  cuda_enter(stream->device);
  weft_status status = command->function(command->context, stream->handle);
  cuda_leave();
  return status;
}

static weft_status start(cuda_fence *fence, const driver_command *command) {
  CUstream stream = fence->stream->handle;
  if (command->operation == DRIVER_LAUNCH) return launch(fence, &command->launch);
  if (command->operation == DRIVER_CALL) return call(fence->stream, command);
  return cuda_status(transfer(stream, command), "writing or reading a buffer");
}

static weft_status enqueue(cuda_fence *fence, driver_fence *const *after, size_t after_count) {
  const cuda_stream *stream = fence->stream;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; i < after_count && result == CUDA_SUCCESS; i++) {
    const cuda_fence *earlier = (cuda_fence *)after[i];
    if (earlier->stream != stream) result = cuda.cuStreamWaitEvent(stream->handle, earlier->end, 0);
  }
  if (result == CUDA_SUCCESS && stream->timed) result = mark(stream, &fence->start);
  if (result != CUDA_SUCCESS) return cuda_status(result, "queueing work");

  weft_status status = start(fence, fence->command);
  return status == WEFT_OK ? cuda_status(mark(stream, &fence->end), "queueing work") : status;
}

static void release_reports(cuda_fence *fence) {
  cuda_device *device = fence->stream->device;
  if (fence->has_slot) gpu_slots_give_back(&device->slots, fence->slot);
  if (fence->log) {
    cuda_enter(device);
    cuda_free(device, fence->log);
    cuda_leave();
  }
  fence->has_slot = false;
  fence->log = 0;
}

void cuda_release_fence(driver_fence *base) {
  cuda_fence *fence = (cuda_fence *)base;
  cuda_stream *stream = fence->stream;
  release_reports(fence);
  mutex_lock(&stream->lock);
  fence->next_spare = stream->spares;
  stream->spares = fence;
  mutex_unlock(&stream->lock);
}

static cuda_fence *take_fence(cuda_stream *stream) {
  mutex_lock(&stream->lock);
  cuda_fence *fence = stream->spares;
  if (fence) stream->spares = fence->next_spare;
  mutex_unlock(&stream->lock);
  return fence ? fence : calloc(1, sizeof *fence);
}

static _Atomic(CUevent) *milestone_at(cuda_stream *stream, uint64_t number) {
  return &stream->milestones[number / MILESTONE_SPACING % MILESTONE_COUNT];
}

weft_status cuda_submit(driver_stream *base, const driver_command *command, driver_fence *const *after,
                        size_t after_count, driver_fence **out) {
  cuda_stream *stream = (cuda_stream *)base;
  cuda_fence *fence = take_fence(stream);
  if (!fence) return fail_out_of_memory();
  fence->stream = stream;
  fence->command = command;

  cuda_enter(stream->device);
  weft_status status = enqueue(fence, after, after_count);
  if (status != WEFT_OK) cuda.cuStreamSynchronize(stream->handle);
  cuda_leave();
  if (status != WEFT_OK) {
    cuda_release_fence((driver_fence *)fence);
    return status;
  }
  fence->number = stream->submitted + 1;
  if (fence->number % MILESTONE_SPACING == 0) *milestone_at(stream, fence->number) = fence->end;
  stream->submitted = fence->number;
  *out = (driver_fence *)fence;
  return WEFT_OK;
}

static CUresult query(const cuda_fence *fence) {
  cuda_stream *stream = fence->stream;
  if (fence->number <= stream->known_done) return CUDA_SUCCESS;
  uint64_t milestone = divide_up(fence->number + 1, MILESTONE_SPACING) * MILESTONE_SPACING;
  cuda_enter(stream->device);
  bool is_passed =
      milestone <= stream->submitted && cuda.cuEventQuery(*milestone_at(stream, milestone)) == CUDA_SUCCESS;
  CUresult result = is_passed ? CUDA_SUCCESS : cuda.cuEventQuery(fence->end);
  // The command's memory is about to be freed, and it may be only the question that failed.
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) cuda.cuStreamSynchronize(stream->handle);
  cuda_leave();
  if (is_passed) stream->known_done = milestone;
  return result;
}

static CUresult collect_reports(cuda_fence *fence) {
  const cuda_device *device = fence->stream->device;
  driver_report *report = fence->command->report;
  CUresult result = CUDA_SUCCESS;
  if (fence->has_slot) {
    const ir_fault_record *record = &device->records[fence->slot.index];
    gpu_report_fault(&((cuda_code *)fence->command->launch.code)->emitted, record, report);
    fence->slot.is_clear = !record->site;
  }
  if (!fence->start && !fence->log) return CUDA_SUCCESS;

  cuda_enter(device);
  if (fence->start) {
    float milliseconds = 0;
    result = cuda.cuEventElapsedTime(&milliseconds, fence->start, fence->end);
    report->seconds = milliseconds / 1e3;
  }
  if (fence->log && result == CUDA_SUCCESS) {
    result = cuda.cuMemcpyDtoHAsync_v2(report->log, fence->log, LOG_BYTES, device->errands);
    if (result == CUDA_SUCCESS) result = cuda.cuStreamSynchronize(device->errands);
  }
  cuda_leave();
  return result;
}

weft_status cuda_poll(driver_fence *base, bool *done) {
  cuda_fence *fence = (cuda_fence *)base;
  CUresult result = query(fence);
  *done = result != CUDA_ERROR_NOT_READY;
  if (result == CUDA_SUCCESS) result = collect_reports(fence);
  if (*done) release_reports(fence);
  return *done ? cuda_status(result, "running queued work") : WEFT_OK;
}
