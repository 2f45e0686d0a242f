// What a driver does for the runtime. The runtime checks arguments, orders work, words faults and keeps
// compiled code in memory; a driver only translates. To add one, add its line to the list in
// runtime/drivers.c.
//
// There are two sorts. A host driver (cpu, check) has `run`: the runtime owns its memory and calls it on a
// thread that may block. A device driver (cuda, opencl) has memory, streams and fences instead.
//
// Any slot may be called on any thread, and on several at once unless it says otherwise. None is called for
// an empty range or for zero bytes. A device driver is never called in the child of a fork that followed its
// use.
#ifndef WEFT_RUNTIME_DRIVER_H
#define WEFT_RUNTIME_DRIVER_H

#include "emit/c_ahead.h"
#include "ir/lower.h"

#include <stdatomic.h>

// The driver's own objects. It casts its pointers to and from these, which are never defined.
typedef struct driver_device driver_device;
typedef struct driver_code driver_code;
typedef struct driver_stream driver_stream;
typedef struct driver_fence driver_fence;

// All zeros for an empty buffer, which a launch may be passed.
typedef struct {
  void *host;      // Its address, for a host driver or if it is unified.
  uint64_t handle; // A device driver's own: an address on the device, or a cl_mem.
  size_t size;
  bool is_foreign; // `handle` is an address of the user's, which may overlap others or be barely aligned.
} driver_memory;

// Past the rank, sizes are 1 and offsets 0.
typedef struct {
  uint64_t size[3], group[3], offset[3], group_count[3], rank;
} driver_range;

// One for each of the kernel's parameters, whose kind says which fields count.
typedef struct {
  uint64_t bits; // A scalar, as IR_CONST holds it: a narrow integer is extended to an IR_I32.
  driver_memory
      memory; // A buffer. Bytes by value have `host`, aligned to 16, and `size`; __local has `size`.
} driver_argument;

// The module lasts until the code's last launch has ended; the request itself does not.
typedef struct {
  const ir_module *module;
  const ir_kernel *kernel;
  ir_variant variant;
  ir_maths_finder *find_maths;
  const c_ahead_code *built; // For `cpu`: code from ahead of time that serves this request, or NULL.
} driver_request;

// Zeroed by the runtime, and filled in by the time `run` returns or `poll` says done.
typedef struct {
  ir_fault_record fault; // A kernel faulted if fault.site is not 0. The driver still returns WEFT_OK.
  ir_site site;          // A copy of that site. What it points to lasts as long as the code.
  uint64_t *log;  // Set by the runtime if the kernel prints: IR_LOG_WORDS zeroed words, to receive the log.
  double seconds; // On a timed stream.
  // A host driver may keep these up to date while it runs.
  _Atomic uint64_t group_count, groups_done;
} driver_report;

typedef struct {
  driver_code *code;
  const ir_kernel *kernel;
  driver_range range;
  const driver_argument *arguments;
  const int *cancel; // Host drivers poll it, with an atomic load, and return soon after it is not 0.
} driver_launch;

typedef enum {
  DRIVER_LAUNCH,
  DRIVER_UPLOAD,   // from.host to `to`.
  DRIVER_DOWNLOAD, // `from` to to.host.
  DRIVER_COPY,     // Within the device. The ranges do not overlap.
  DRIVER_FILL,     // `to`, with the low `pattern_size` bytes of `pattern`.
  DRIVER_CALL      // `function`.
} driver_operation;

// On the host it does the work, and `stream` is NULL. Otherwise it puts the work on that CUstream,
// or in-order cl_command_queue.
typedef weft_status driver_function(const void *context, void *stream);

// It, and all that it points to, stays in place until its fence is done.
typedef struct {
  driver_operation operation;
  driver_launch launch;
  driver_memory to, from;
  size_t to_offset, from_offset, size; // In bytes, within the memories.
  uint64_t pattern;
  size_t pattern_size; // 1, 2, 4 or 8. It divides to_offset and size.
  driver_function *function;
  const void *context;
  driver_report *report;
} driver_command;

typedef struct {
  weft_priority priority;
  bool timed;
  bool in_order; // Otherwise commands may overlap, except as `after` says.
} driver_stream_options;

typedef struct {
  const char *name;

  // Loads the vendor's library, or gives WEFT_ERROR_UNAVAILABLE and says what is missing. These three are
  // called one at a time: `count` first, and each until it has succeeded once (for that index).
  weft_status (*count)(size_t *out);
  // Fills in all but `name` and `driver`, with strings that are never freed. Makes no context.
  weft_status (*describe)(size_t index, weft_device_info *out);
  // A device is never closed.
  weft_status (*open)(size_t index, driver_device **out);

  // Called for each launch, so it must be quick. If range->group is zeros, chooses it, within the device's
  // limits; it need not divide the range. A given group may be replaced only if the kernel neither cooperates
  // nor sees_groups. variant->group is set if the kernel cooperates or requires a group; the driver may set
  // it to the range's, and may set any flag, to need fewer variants. Afterwards the runtime fills in
  // group_count, and sets the flags that the launch needs. NULL: weft chooses a divisor of the range.
  void (*plan)(driver_device *device, const ir_kernel *kernel, driver_range *range, ir_variant *variant);
  // The runtime has already refused doubles and 64-bit atomics where the device lacks them.
  weft_status (*compile)(driver_device *device, const driver_request *request, driver_code **out);
  // Only `cpu` has it. Compiles the units into one object file, inside arena_run() on their arena.
  void (*build)(const c_object *object, const char *path);
  void (*release_code)(driver_device *device, driver_code *code);

  // ---- Host drivers ----

  // Returns when the launch has ended. A failure that has no ir_site, such as a race, is a status with its
  // whole message. After a cancel it may return anything.
  weft_status (*run)(driver_device *device, const driver_launch *launch, driver_report *report);
  // Optional: whether the launch is sure to take microseconds and little stack. Such a launch may be run on
  // the user's thread, beside others; the rest are run one at a time, on a thread of weft's.
  bool (*is_quick)(const driver_launch *launch);
  // Optional: ends the driver's threads, at exit. No launch is running.
  void (*stop)(void);

  // ---- Device drivers ----

  // Contents are unspecified. Memory is freed only when no command uses it.
  weft_status (*allocate)(driver_device *device, size_t size, bool unified, driver_memory *out);
  void (*free)(driver_device *device, const driver_memory *memory);
  // Optional: returns to the system what has been freed.
  void (*trim)(driver_device *device);
  // Optional: page-locks host memory.
  weft_status (*pin)(driver_device *device, void *host, size_t size);
  void (*unpin)(driver_device *device, void *host);
  // Optional: whether the device can already reach this host memory, whoever has pinned it.
  bool (*is_pinned)(driver_device *device, const void *host);
  // Optional: pinned host memory for staging.h, which is never freed. Not called again once it has succeeded.
  weft_status (*allocate_pinned)(driver_device *device, size_t size, void **out);

  // Optional, these three together, for a driver whose handles are addresses that other libraries share.
  // Whether these bytes are the device's own memory.
  weft_status (*owns_address)(driver_device *device, uint64_t address, size_t size, bool *out);
  // Inside a DRIVER_CALL: makes its stream wait for what another library's stream has now.
  weft_status (*follow_stream)(void *stream, void *foreign);
  // Waits for all that any library has given the device.
  void (*finish)(driver_device *device);

  // A stream is released only after all its fences.
  weft_status (*create_stream)(driver_device *device, driver_stream_options options, driver_stream **out);
  void (*release_stream)(driver_stream *stream);

  // Starts the command without waiting for it. It must follow the fences of `after`, which are of this
  // device, on any stream, and may be done already. Calls for one stream come one at a time. After a failure
  // nothing of the command is left running. A device has about DRIVER_MAX_PENDING fences that are not done,
  // at most.
  weft_status (*submit)(driver_stream *stream, const driver_command *command, driver_fence *const *after,
                        size_t after_count, driver_fence **out);
  // Does not block, and repeated calls alone must get the command done. One thread polls a fence at a time,
  // and not again once it is done or has failed; a failure means that nothing of the command is left running.
  weft_status (*poll)(driver_fence *fence, bool *done);
  // After it is done or has failed, but maybe long after: keep little in a fence that is done.
  void (*release_fence)(driver_fence *fence);
  // Optional: asked after a command has failed. It fails if the device has crashed, and waits for no kernel.
  weft_status (*probe)(driver_device *device);
} driver;

enum { DRIVER_MAX_PENDING = 1024 };

extern const driver cpu_driver, check_driver, cuda_driver, opencl_driver;

#endif
