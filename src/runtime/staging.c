#include "runtime/staging.h"

#include "base/clock.h"
#include "base/counts.h"
#include "base/crew.h"
#include "runtime/settings.h"

#include <stdlib.h>
#include <string.h>

enum {
  MOST_THREADS = 16,
  FEW_THREADS = 8, // For a copy that the caches hold, where more only wait for the driver's lock.
  BAY_BYTES = 2 << 20,
  LEAST_PIECE = 256 << 10,
  PIECES_A_THREAD = 4 // At least, so that the host's copies and the device's overlap.
};

// In seconds. A poll takes the driver's lock, which the other threads need in order to submit.
static const double poll_interval = 10e-6, spin_time = 1e-3, pause = 100e-6;

typedef struct staging {
  crew crew;
  int size;     // Of the crew, at most.
  char *memory; // Two bays for each member.
  driver_stream *streams[MOST_THREADS];
} staging;

typedef struct {
  const driver *driver;
  const staging *staging;
  const driver_command *whole;
  bool is_upload;
  char *host;
  size_t piece;
  atomic_size_t next;
  failure *_Atomic failure; // The first.
} staged_copy;

typedef struct {
  char *memory;
  size_t at; // Of its piece, within the whole.
  driver_command command;
  driver_report report;
  driver_fence *fence; // NULL while it is idle.
} bay;

// ---- One thread's part ----

static bool succeeds(staged_copy *job, weft_status status) {
  failure *own = failure_capture(status), *none = NULL;
  if (own && !atomic_compare_exchange_strong(&job->failure, &none, own)) failure_release(own);
  return status == WEFT_OK;
}

static void start_piece(staged_copy *job, driver_stream *stream, bay *it) {
  const driver_command *whole = job->whole;
  it->at = atomic_fetch_add(&job->next, job->piece);
  if (it->at >= whole->size || job->failure) return;
  size_t size = least(job->piece, whole->size - it->at);
  driver_memory pinned = {.host = it->memory, .size = size};
  driver_command *part = &it->command;
  *part = (driver_command){.operation = whole->operation, .size = size, .report = &it->report};
  if (job->is_upload) {
    memcpy(it->memory, job->host + it->at, size);
    part->from = pinned;
    part->to = whole->to;
    part->to_offset = whole->to_offset + it->at;
  } else {
    part->from = whole->from;
    part->from_offset = whole->from_offset + it->at;
    part->to = pinned;
  }
  if (!succeeds(job, job->driver->submit(stream, part, NULL, 0, &it->fence))) it->fence = NULL;
}

static weft_status await_fence(const driver *driver, driver_fence *fence) {
  for (double since = clock_now();;) {
    bool done = false;
    weft_status status = driver->poll(fence, &done);
    if (status != WEFT_OK || done) return status;
    double polled_at = clock_now();
    if (polled_at - since > spin_time) clock_sleep(pause);
    while (clock_now() - polled_at < poll_interval) thread_yield();
  }
}

static void finish_piece(staged_copy *job, bay *it) {
  if (!it->fence) return;
  bool has_arrived = succeeds(job, await_fence(job->driver, it->fence));
  job->driver->release_fence(it->fence);
  it->fence = NULL;
  if (!has_arrived || job->is_upload) return;
  if (job->whole->size >= MEMORY_VAST)
    memory_stream(job->host + it->at, it->memory, it->command.size);
  else
    memcpy(job->host + it->at, it->memory, it->command.size);
}

static void take_part(void *context, int member) {
  staged_copy *job = context;
  char *own = job->staging->memory + (size_t)member * 2 * BAY_BYTES;
  bay bays[] = {{.memory = own}, {.memory = own + BAY_BYTES}};
  do {
    for (bay *it = bays; it < bays + COUNT_OF(bays); it++) {
      finish_piece(job, it);
      start_piece(job, job->staging->streams[member], it);
    }
  } while (bays[0].fence || bays[1].fence);
}

// ---- The whole ----

// 1 if the setting is wrong, which is for a launch to report.
static int allowed_threads(void) {
  int threads = 1;
  return settings_threads(&threads) == WEFT_OK ? (int)least((uint64_t)threads, MOST_THREADS) : 1;
}

bool staging_suits(const weft_device *device, size_t size) {
  return size >= STAGING_LEAST_BYTES && device->driver->allocate_pinned &&
         device->info.kind == WEFT_DEVICE_DISCRETE_GPU && settings_optimises(IR_OPT_STAGING) &&
         allowed_threads() > 1;
}

static staging *new_staging(const weft_device *device) {
  staging *it = memory_allocate(sizeof *it, true);
  if (!it) return NULL;
  crew_init(&it->crew);
  const driver *driver = device->driver;
  const driver_stream_options options = {.in_order = true};
  int wanted = allowed_threads();
  while (it->size < wanted &&
         driver->create_stream(device->state, options, &it->streams[it->size]) == WEFT_OK)
    it->size++;
  void *memory = NULL;
  if (it->size > 1 &&
      driver->allocate_pinned(device->state, (size_t)it->size * 2 * BAY_BYTES, &memory) == WEFT_OK) {
    it->memory = memory;
    return it;
  }
  while (it->size) driver->release_stream(it->streams[--it->size]);
  memory_free(it, sizeof *it);
  return NULL;
}

// Only the copy that takes the count past the mark makes the bays. If it cannot, the count starts again.
static staging *find_staging(weft_device *device, size_t size) {
  if (device->staging) return device->staging;
  size_t before = atomic_fetch_add(&device->unstaged_bytes, size);
  if (before >= STAGING_REPAID_BYTES || before + size < STAGING_REPAID_BYTES) return NULL;
  device->staging = new_staging(device);
  if (!device->staging) device->unstaged_bytes = 0;
  return device->staging;
}

bool staging_copy(weft_device *device, const driver_command *command, weft_status *status) {
  bool is_upload = command->operation == DRIVER_UPLOAD;
  char *host = is_upload ? (char *)command->from.host + command->from_offset
                         : (char *)command->to.host + command->to_offset;
  if (device->driver->is_pinned && device->driver->is_pinned(device->state, host)) return false;
  staging *it = find_staging(device, command->size);
  if (!it) return false;
  if (!is_upload && command->size >= MEMORY_VAST) memory_prefer_huge_pages(host, command->size);

  size_t threads = least((size_t)it->size, (size_t)allowed_threads());
  if (command->size < MEMORY_VAST)
    threads = least(least(threads, FEW_THREADS), command->size / PIECES_A_THREAD / LEAST_PIECE);
  size_t piece = divide_up(command->size / (threads * PIECES_A_THREAD), LEAST_PIECE) * LEAST_PIECE;
  staged_copy job = {.driver = device->driver,
                     .staging = it,
                     .whole = command,
                     .is_upload = is_upload,
                     .host = host,
                     .piece = least(piece, BAY_BYTES)};
  crew_run(&it->crew, take_part, &job, (int)threads, &(int){0});
  *status = failure_give(job.failure);
  failure_release(job.failure);
  return true;
}
