// What the public handles are. Fields below "Scheduler" belong to its lock.
#ifndef WEFT_RUNTIME_OBJECTS_H
#define WEFT_RUNTIME_OBJECTS_H

#include "base/ring.h"
#include "base/thread.h"
#include "runtime/driver.h"
#include "runtime/failure.h"
#include "runtime/xla.h"

// A piece of queued work is its own event.
typedef struct weft_event task;

// Tasks that are ready for a worker.
typedef struct {
  ring link;
  ring ready[3]; // From the highest priority down.
  bool is_busy;  // A device's lane runs one task at a time.
} task_lane;

struct weft_queue {
  atomic_int references;
  weft_device *device;
  driver_stream_options options;
  driver_stream *stream; // NULL on a host device.
  mutex submitting;
  bool is_direct; // See direct.h.

  // Scheduler
  task *last; // If it is in order, and that has not ended.
  failure_list failures;
};

struct weft_device {
  weft_device_info info;
  const driver *driver;
  size_t index;
  char name[64];
  bool is_open;
  bool is_lost; // In the child of a fork, for a device driver that the parent had loaded.
  atomic_uint mishaps, cleared_mishaps; // Commands that its driver has failed; those that it has outlived.
  driver_device *state;
  weft_queue *default_queue;
  weft_queue *transfer_queue; // For copies that hold up their thread, which must not wait behind kernels.

  // See platform.h.
  weft_device *home; // Itself, unless it is one of XLA's.
  const xla_device *xla;
  bool is_mirrored;
  weft_queue program_queue;

  // See blocks.c, whose lock guards the counts of spares.
  atomic_size_t block_bytes; // Spares included.
  size_t spare_count, spare_bytes;

  // See staging.c.
  struct staging *_Atomic staging;
  atomic_size_t unstaged_bytes;

  weft_queue *_Atomic solver_queue; // See linalg/job.c.

  // Scheduler
  task_lane lane;
  size_t load;        // The weight of its tasks that have not ended.
  uint64_t launching; // The serial of the launch that a worker is handing to it, else 0.
  task *last_printer;
  struct kernel_code *retired_codes;
  failure_list failures;
};

struct weft_buffer {
  atomic_int references; // The user's.
  weft_buffer_info info;
  driver_memory memory;
  driver_memory block; // The same with its whole size, unless it is wrapped.
  bool is_wrapped;
  void (*release)(void *context);
  void *release_context;
  bool is_imported;        // `release` is a DLPack deleter, which weft's own threads leave to the user's.
  atomic_int export_count; // DLPack tensors that show its memory.
  weft_device *_Atomic pinned_for;
  atomic_bool is_consumed; // It has been donated to a program.

  // See exchange.h. The lock guards `views` and the finding of memory.
  mutex lock;
  struct buffer_view *views;
  const xla_device *origin; // Of a result, as are the rest.
  uint64_t layout_key;
  const int64_t *layout;
  xla_buffer *result;
  bool is_late;        // `memory` is only a stand-in.
  atomic_bool is_void; // Its run failed, so XLA has no memory for it.
  atomic_bool is_found;
  driver_memory found;

  // Scheduler
  size_t use_count; // By tasks that have not ended.
  task *writer;     // The last of them that writes.
  ring readers;     // The buffer_use of each that has read since.
  failure *poison;  // As the tasks that have ended left it.
  bool is_orphan;   // Only tasks keep it.
  ring link;

  int64_t shape[];
};

// A kernel, compiled for one device and variant.
typedef struct kernel_code {
  struct kernel_code *next;
  weft_device *device;
  ir_variant variant;
  driver_code *code;
} kernel_code;

struct weft_kernel {
  weft_module *module; // It holds the count of references.
  weft_kernel_info info;
  const ir_module *ir_module;
  const ir_kernel *ir;
  const bool *sizes_memory; // For each parameter.
  kernel_code *_Atomic codes;
  struct kernel_twin *_Atomic twins; // See accumulate.h.
  const weft_kernel *original;       // Of a twin.
  const char *role; // Of a twin or a fold: what tells it from others of its name. See ahead.h.
};

struct weft_module {
  atomic_int references;
  arena pool;
  weft_module_info info;
  const struct front_sources *sources;
  const ir_module *ir;
  weft_kernel *kernels;
  const weft_built *built;              // Or NULL. See ahead.h.
  struct shared_library *built_library; // Keeps that loaded.
};

static inline bool device_is_host(const weft_device *device) { return device->driver->run != NULL; }
// Fails if it is lost.
weft_status device_check(const weft_device *device);
// Fails if the device has crashed. It may call the driver, so the scheduler must not be locked.
weft_status device_check_alive(weft_device *device);

// Fails if it runs no kernels.
weft_status device_check_kernels(const weft_device *device);

weft_status queue_create(weft_device *device, driver_stream_options options, weft_queue **out);

enum { BUFFER_MAX_RANK = 64 };

// Fails unless a buffer can have this dtype and shape.
weft_status buffer_count_elements(weft_dtype dtype, int rank, const int64_t *shape, size_t *out);
// Fails if it has been donated.
weft_status buffer_check(const weft_buffer *buffer);
// Whether a task that uses it needs exchange_prepare().
static inline bool buffer_is_exchanged(const weft_buffer *buffer) {
  return buffer->is_late || buffer->info.device->is_mirrored;
}
// Where its elements are, as an address or a cl_mem, for a task that has started.
void *buffer_address(const weft_buffer *buffer);
// Some of a buffer's bytes.
typedef struct {
  const weft_buffer *buffer;
  size_t first, size;
} buffer_span;
// For buffers of one device. Those that wrap memory may overlap others without being the same.
bool buffer_spans_overlap(buffer_span a, buffer_span b);
// A buffer on `device` for what a run on `runner` will give.
weft_status buffer_create_result(weft_device *device, const weft_device *runner, const xla_tensor *tensor,
                                 weft_buffer **out);
// Once neither the user nor a task has it.
void buffer_destroy(weft_buffer *buffer);

// Compiles on first use. The code lasts as long as the module.
weft_status kernel_find_code(weft_kernel *kernel, weft_device *device, const ir_variant *variant,
                             driver_code **out);
void kernel_release_codes(weft_kernel *kernel);

#endif
