// weft: write a kernel once, run it on the CPU, CUDA and OpenCL.
//
// - A call that can fail returns a weft_status, and sets its outputs on success only.
// - Handles are reference-counted and may be used from several threads. A handle that a call gives through
//   `out` is the caller's to release, at any time: queued work keeps what it needs. Releasing NULL does
//   nothing.
// - Launches and copies return at once. Those that share a buffer take effect in the order of the calls.
// - Work that fails poisons the buffers that it may write: using one gives that failure, until it is wholly
//   overwritten by a write, a fill or a copy.
// - The weft_*_info structs belong to weft, last as long as their handle, and may gain fields at the end.
#ifndef WEFT_H
#define WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_VERSION "0.1.0"

typedef struct weft_device weft_device;
typedef struct weft_buffer weft_buffer;
typedef struct weft_module weft_module;
typedef struct weft_kernel weft_kernel;
typedef struct weft_queue weft_queue;
typedef struct weft_event weft_event;
typedef struct weft_program weft_program;
typedef struct weft_library weft_library;

typedef enum {
  WEFT_OK = 0,
  WEFT_ERROR_ARGUMENT,    // The call's arguments are wrong.
  WEFT_ERROR_COMPILE,     // The kernel source is wrong.
  WEFT_ERROR_UNAVAILABLE, // The device, or a library or compiler that it needs, is missing.
  WEFT_ERROR_UNSUPPORTED, // The device cannot do this, or a stated limit is passed.
  WEFT_ERROR_MEMORY,      // Host or device memory ran out.
  WEFT_ERROR_FAULT,       // A kernel went wrong while it ran.
  WEFT_ERROR_CANCELLED,   // The work was interrupted.
  WEFT_ERROR_SYSTEM,      // A driver or the operating system failed.
  WEFT_ERROR_INTERNAL     // A bug in weft.
} weft_status;

// This thread's last failure.
const char *weft_last_error(void);
// The WEFT_VERSION of the library in use.
const char *weft_version(void);

// ---- Settings, for the whole process ----

// Each of these three yields to its environment variable. NULL or 0 restores the default.
// The C compiler for `cpu`, with any arguments (WEFT_CC). By default, or if the one set here is not
// found, the first of cc, gcc and clang.
weft_status weft_set_compiler(const char *command);
// The folder of compiled code (WEFT_CACHE_DIR). By default weft/ in the user's cache folder.
weft_status weft_set_cache_dir(const char *path);
// The threads of a `cpu` launch (WEFT_THREADS), and the most that share a large copy. By default one for each
// processor that the process may use.
weft_status weft_set_threads(int count);

typedef enum {
  WEFT_OUTPUT_PRINT,  // What a kernel wrote with printf.
  WEFT_OUTPUT_WARNING // One sentence, with no newline.
} weft_output;

// Receives text on a thread that is inside a call to weft, at the latest in the wait for the work that made
// it. It must return normally. Without one, weft prints nothing.
typedef void weft_output_handler(weft_output kind, const char *text, size_t length, void *context);
void weft_set_output_handler(weft_output_handler *handler, void *context);

// Polled about every 50 ms by a thread that waits. It must return normally. If it returns true, the wait
// gives WEFT_ERROR_CANCELLED, after stopping the awaited work. Work that a GPU has been handed runs on, and
// so do the compiling of a kernel, a callback and a native function.
typedef bool weft_interrupt_handler(void *context);
void weft_set_interrupt_handler(weft_interrupt_handler *handler, void *context);

// How a wait is going. It may gain fields at the end.
typedef struct {
  double seconds;     // Since the wait began.
  const char *kernel; // The oldest launch that the wait depends on, or "".
  bool is_compiling;  // It has yet to be queued.
  double fraction;    // Of its groups, those that have finished. 0 if the device does not tell.
  size_t queued;      // The further launches that the wait depends on.
} weft_progress;

// Called just before the interrupt handler, on the same terms. `progress` lasts until it returns.
typedef void weft_progress_handler(const weft_progress *progress, void *context);
void weft_set_progress_handler(weft_progress_handler *handler, void *context);

// ---- Devices ----

typedef enum {
  WEFT_DEVICE_CPU,
  WEFT_DEVICE_INTEGRATED_GPU,
  WEFT_DEVICE_DISCRETE_GPU,
  WEFT_DEVICE_OTHER
} weft_device_kind;

// What an OpenCL driver says of a device or a platform.
typedef struct {
  const char *name, *vendor, *version, *profile;
  const char *extensions;     // Separated by spaces.
  const char *driver_version; // NULL for a platform.
} weft_opencl_info;

typedef struct {
  const char *name;   // As weft_device_open() takes it: "cpu", "cuda:0".
  const char *driver; // "cpu", "check", "cuda", "opencl" or "xla".
  const char *model;  // The hardware's own name, or what XLA calls the device.
  const char *detail; // The instruction set, compute capability or platform.
  weft_device_kind kind;
  uint32_t units;     // Processors or multiprocessors.
  uint32_t megahertz; // 0 if unknown.
  uint64_t memory_bytes, max_buffer_bytes;
  uint64_t local_bytes;                 // The local memory that a group may use.
  size_t max_group_items, max_group[3]; // In all, and along each axis.
  bool has_doubles, has_atomics64, has_unified_memory;
  // NULL unless the driver is "opencl". The devices of one platform have the same opencl_platform.
  const weft_opencl_info *opencl_device, *opencl_platform;
  // The device that runs kernels on its buffers: itself, or for one of XLA's the "cpu" or "cuda:N" whose
  // memory it shares. NULL if there is none.
  const char *kernel_device;
} weft_device_info;

// The devices of this machine, from 0; NULL past the last. Loads every driver, but opens no device. XLA's
// come last, and only once their client has started.
const weft_device_info *weft_device_list(size_t index);

// "cpu", "check", "cuda:N", "opencl:N" or "xla:PLATFORM:N", where ":0" may be left off; "gpu", the best GPU
// with doubles; "auto", that or else "cpu"; or NULL for WEFT_DEVICE, else "cpu". Only the driver asked for is
// loaded. A device has one handle, so handles compare with ==, and it stays open until the process ends.
weft_status weft_device_open(const char *name, weft_device **out);
const weft_device_info *weft_device_describe(const weft_device *device);
// Waits for all the work given to the device so far. Gives the first failure that no call has given yet.
// Once a GPU has crashed, every sync fails.
weft_status weft_device_sync(weft_device *device);
void weft_device_retain(weft_device *device);
void weft_device_release(weft_device *device);

// ---- Buffers ----

typedef enum {
  WEFT_BOOL, // One byte, 0 or 1.
  WEFT_I8,
  WEFT_I16,
  WEFT_I32,
  WEFT_I64,
  WEFT_U8,
  WEFT_U16,
  WEFT_U32,
  WEFT_U64,
  WEFT_F32,
  WEFT_F64
} weft_dtype;

// In bytes, and "bool", "i8" ... "f64". 0 and NULL for what is no dtype.
size_t weft_dtype_size(weft_dtype dtype);
const char *weft_dtype_name(weft_dtype dtype);

// Flags of a buffer.
enum {
  WEFT_COLUMN_MAJOR = 1,  // The first index is the fastest, as in R. Kernels see memory as it is stored.
  WEFT_UNINITIALIZED = 2, // Without data, the first contents are unspecified.
  WEFT_UNIFIED = 4,       // The host can address it too: see weft_buffer_data(). Needs has_unified_memory.
  WEFT_READ_ONLY = 8      // Work that may write it is refused.
};

typedef struct {
  weft_device *device;
  weft_dtype dtype;
  int rank; // 0 holds one element.
  const int64_t *shape;
  size_t count, bytes;
  unsigned flags;
} weft_buffer_info;

// Row-major. `data` is copied; NULL gives zeros. A NULL device is that of weft_device_open(NULL).
weft_status weft_buffer_create(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                               const void *data, weft_buffer **out);
weft_status weft_buffer_create_with(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                                    const void *data, unsigned flags, weft_buffer **out);
// A buffer that uses the caller's memory in place: the host's on `cpu` or `check`, or that GPU's on `cuda`.
// It must be aligned for its dtype. Touch it only while the buffer is ready, or in weft_call_native(). Unless
// NULL, release(context) is called, on any thread, once weft has finished with it. Work on two buffers that
// wrap the same memory is not ordered.
weft_status weft_buffer_wrap(weft_device *device, weft_dtype dtype, int rank, const int64_t *shape,
                             void *memory, unsigned flags, void (*release)(void *context), void *context,
                             weft_buffer **out);
const weft_buffer_info *weft_buffer_describe(const weft_buffer *buffer);

// `first` and `count` are in elements, as stored. Both have finished with the caller's memory on return.
weft_status weft_buffer_read(weft_buffer *buffer, size_t first, size_t count, void *to);
weft_status weft_buffer_write(weft_buffer *buffer, size_t first, size_t count, const void *from);

// Reads the buffer, and gives its elements as lines of text: a vector as a column, and a higher rank as
// titled slices of the last two axes. The limits are on the rows in all, the characters of a line and the
// rows of a slice; a negative one is none. Free the text with weft_free().
weft_status weft_buffer_format(weft_buffer *buffer, int64_t max_rows, int64_t max_width,
                               int64_t max_rows_slice, char **out);
// A new buffer on the same device, with the same element at each index, stored in the other order. Returns at
// once, like a copy.
weft_status weft_buffer_reorder(weft_buffer *buffer, weft_buffer **out);

// Waits for all the work that uses the buffer so far, and gives its failure if it is poisoned.
weft_status weft_buffer_wait(weft_buffer *buffer);
// Whether weft_buffer_wait() would return at once.
bool weft_buffer_is_ready(weft_buffer *buffer);
// Waits likewise, then poisons the buffer as work that failed with this status and message would have.
weft_status weft_buffer_poison(weft_buffer *buffer, weft_status status, const char *message);
// Waits likewise, then gives the address of a buffer on `cpu` or `check`, or of a unified one.
weft_status weft_buffer_data(weft_buffer *buffer, void **out);
// Locks a `cpu` buffer's pages for as long as it lives, so that copies to and from `device` are faster and do
// not hold up the caller. Does nothing where the device has no use for it.
weft_status weft_buffer_pin(weft_buffer *buffer, weft_device *device);
void weft_buffer_retain(weft_buffer *buffer);
void weft_buffer_release(weft_buffer *buffer);

// The bytes, on all devices, of the buffers that have been created and not yet released.
size_t weft_memory_used(void);

// ---- Modules and kernels, which belong to no device ----

typedef struct {
  const char *warnings; // The compiler's, each ending in a newline; or "".
  size_t kernel_count;
  const char *const *kernel_names; // In the order of the source, then derived ones in that of the options.
  const char *const *shards;       // NULL-ended: the paths of those taken from libraries, in load order.
} weft_module_info;

// Options, NULL-ended or NULL: -DNAME=VALUE, -IDIR, --unchecked, --ragged, --without=OPTIMISATION,... and
// OpenCL's -cl-*. Each --library=DIR names a kernel library, whose shards are compiled first if the source
// needs them. Each --forward=KERNEL:a,b or --reverse=KERNEL:a,b adds the kernel that weft_kernel_gradient()
// would give for the active parameters a and b. A later one may name the kernel of an earlier one.
weft_status weft_module_compile(const char *source, const char *const *options, weft_module **out);
weft_status weft_module_compile_file(const char *path, const char *const *options, weft_module **out);
const weft_module_info *weft_module_describe(const weft_module *module);
// The text that weft generates for the target "ir", "c", "cuda" or "opencl": for the named kernel, or for
// all if NULL. `group` is three sizes; if NULL, a kernel that needs one is shown for its required group, else
// for 64 items. Needs no device. Free the text with weft_free().
weft_status weft_module_emit(weft_module *module, const char *kernel, const char *target, const size_t *group,
                             char **out);
// The source, the options and the shards and every file of the user's that was included, as bytes that
// weft_module_load() takes on any machine and in any later release. Free them with weft_free().
weft_status weft_module_save(const weft_module *module, void **out, size_t *size);
// Compiles a saved module, and reads no file. Damaged bytes give WEFT_ERROR_ARGUMENT, and the format of a
// later release WEFT_ERROR_UNSUPPORTED.
weft_status weft_module_load(const void *bytes, size_t size, weft_module **out);
void weft_free(void *memory);
void weft_module_retain(weft_module *module);
void weft_module_release(weft_module *module);

typedef enum {
  WEFT_PARAMETER_SCALAR, // Takes weft_arg_int(), weft_arg_uint() or weft_arg_float().
  WEFT_PARAMETER_BUFFER, // A __global or __constant pointer: weft_arg_buffer().
  WEFT_PARAMETER_LOCAL,  // A __local pointer: weft_arg_local().
  WEFT_PARAMETER_BYTES   // A struct or vector by value: weft_arg_bytes().
} weft_parameter_kind;

typedef struct weft_parameter_info {
  const char *name;
  const char *type; // "__global const float4 *"
  weft_parameter_kind kind;
  weft_dtype dtype;    // Of the scalar, the pointee or one lane of it. WEFT_U8 if is_opaque.
  uint32_t lanes;      // 1, or the width of a vector (3 takes the room of 4).
  size_t element_size; // Of the value or pointee, in bytes.
  bool is_opaque;      // A struct, union or void.
  bool reads, writes;  // What the kernel may do through a pointer.
  // In a derived kernel, the parameter whose derivative this one holds. Otherwise NULL.
  const struct weft_parameter_info *shadow_of;
} weft_parameter_info;

typedef struct {
  const char *name;
  const char *signature; // "scale(__global double *x, double by)"
  size_t parameter_count;
  const weft_parameter_info *const *parameters;
  size_t required_group[3]; // reqd_work_group_size, or zeros.
  bool needs_group;         // It has barriers or local memory, so weft will not choose its group.
  uint64_t local_bytes;     // Of its __local declarations.
  // It asks for the range's size or offset, or for the number or count of groups. So a launch of a part of
  // the range does not do that part of the work.
  bool sees_range;
  weft_module *module; // That it is part of.
} weft_kernel_info;

// The kernel keeps its module alive.
weft_status weft_module_kernel(weft_module *module, const char *name, weft_kernel **out);
const weft_kernel_info *weft_kernel_describe(const weft_kernel *kernel);
void weft_kernel_retain(weft_kernel *kernel);
void weft_kernel_release(weft_kernel *kernel);

// ---- Gradients ----

typedef enum {
  // A shadow holds a tangent. The launch reads those of the inputs, and writes those of the outputs wherever
  // it writes the outputs. A scalar's shadow is a scalar.
  WEFT_FORWARD = 1,
  // A shadow holds an adjoint. The launch reads those of the outputs, and adds to those of the inputs. The
  // adjoint of an element that it overwrites is used up, and left as zero; that of a target of accumulate()
  // stays. A scalar's shadow is a buffer of one element.
  WEFT_REVERSE
} weft_gradient_mode;

// A kernel that does all that `kernel` does, and finds derivatives too. `active` is NULL-ended, and names the
// parameters that have them: the inputs and the outputs. The others are constants.
//
// The result is called NAME_forward or NAME_reverse, with a number after it if that is taken. It has the same
// parameters, and then in their order a shadow d_NAME for each active one, with more d_ if that is taken. A
// buffer's shadow has its dtype and size. A launch refuses a written buffer that overlaps another argument.
//
// The result belongs to a new module, which has one more option than the kernel's; no file is read. It may be
// differentiated in its turn. What has no derivative gives WEFT_ERROR_UNSUPPORTED, and cites its line.
weft_status weft_kernel_gradient(const weft_kernel *kernel, weft_gradient_mode mode,
                                 const char *const *active, weft_kernel **out);

// ---- Kernel libraries: folders of .cl files, called shards, with tags such as `// @depends: a, b` ----
//
// Lists of strings are NULL-ended. A list or struct that a call gives through `out` is one block, to free
// with weft_free(). Files are replaced atomically and keep their mode.

typedef struct {
  const char *name;          // Without the @.
  const char *const *values; // Of all its lines, without repeats, `none` or `(none)`.
} weft_tag;

typedef struct {
  const char *stem, *path; // The stem is the file's name without .cl.
  const char *text;
  const weft_tag *tags;       // In the order of the file, and then one whose name is NULL.
  const char *const *depends; // Stems.
} weft_shard_info;

typedef struct {
  size_t count, sorted_count;
  // The sorted ones in load order, then by name those that a cycle or an unknown stem leaves unresolved.
  const weft_shard_info *const *shards;
  // NULL-ended. Each is a path such as a, b, a. Where cycles overlap, some may be left out.
  const char *const *const *cycles;
  const char *problem; // Why some are unresolved, or "".
} weft_library_info;

// Flags of the calls below.
enum {
  WEFT_LIBRARY_PLAIN = 1,  // Opening: shards with no dependencies come first, names are in byte order, and
                           // any line with @depends in it lists stems between spaces.
  WEFT_LIBRARY_DRY_RUN = 2 // Tagging: tell what would change, and write nothing.
};

// Reads the shards of a folder, and sweeps them by name, blind to case, placing each as soon as its
// dependencies are placed. Unresolved shards are no failure.
weft_status weft_library_open(const char *folder, unsigned flags, weft_library **out);
// The same for these files, whose order stands for that of their names.
weft_status weft_library_open_files(const char *const *paths, unsigned flags, weft_library **out);
// The shards that an index lists, in its order. They have no text or tags, and `depends` is their closure.
weft_status weft_library_open_index(const char *path, weft_library **out);
const weft_library_info *weft_library_describe(const weft_library *library);
void weft_library_retain(weft_library *library);
void weft_library_release(weft_library *library);

// These stems and all that they depend on, in load order. None may be unknown or unresolved.
weft_status weft_library_closure(const weft_library *library, const char *const *stems, const char ***out);

typedef struct {
  const char *const *symbols;  // Of the library, that the file calls outside comments and strings.
  const char *const *stems;    // The shards that provide them.
  const char *const *builtins; // Its other calls, to OpenCL's special functions, barriers and atomics.
} weft_calls;

// Each list is in the order of the first calls.
weft_status weft_library_calls(const weft_library *library, const char *path, weft_calls **out);

// The paths of the shards that a module of this file and these options would take, in load order. The file
// need not compile.
weft_status weft_file_shards(const char *path, const char *const *options, const char ***out);

// These two refuse a library with unresolved shards.
// Rewrites each shard's @all_depends_count, @all_depends and @load_order. Gives the stems that changed.
weft_status weft_library_tag(const weft_library *library, unsigned flags, const char ***out);
// Writes kernel_dependency_index.tsv in the form of opencltools, at `path`.
weft_status weft_library_write_index(const weft_library *library, const char *path);

// Gives a file these tags, which end with a NULL name, and keeps every other byte. NULL `values` remove a
// tag, and an empty list is written `(none)`. A new tag goes beside the others that are given, else after the
// file's first run of tags, else before its first #pragma, else on top.
weft_status weft_file_set_tags(const char *path, const weft_tag *tags, unsigned flags, bool *changed);

// A row of program_preload_manifest.tsv, which lists what comes before every kernel of a package.
typedef struct {
  int32_t rank;     // Positive and unique.
  bool is_library;  // A folder of shards, rather than a file.
  const char *path; // From the manifest's folder.
} weft_preload;

// Both put the rows in the order of their ranks. There is at least one.
weft_status weft_manifest_read(const char *path, weft_preload **out, size_t *count);
weft_status weft_manifest_write(const char *path, const weft_preload *rows, size_t count);

// ---- Compiling ahead of time, so that `cpu` needs no compiler ----

// What an object file of weft_build() defines. Declare it as `extern const weft_built SYMBOL;`.
typedef struct weft_built weft_built;

typedef struct {
  weft_module *module;
  const char *symbol; // A C identifier.
  // Three sizes for each group that kernels with barriers or local memory get code for, unless they require
  // one. With a count of 0, groups of 64 and of 256 items along axis 0.
  const size_t *groups;
  size_t group_count;
} weft_build_item;

// Writes one object file, to be linked with the maths library, that has the saved modules and their code for
// each instruction set of this architecture. Leaves a file that it made from the same items as it is.
weft_status weft_build(const weft_build_item *items, size_t count, const char *path);
// An ordinary module, in this and any later release. It compiles from source for other devices, and for a
// launch that its code does not serve. A shared library that has the object stays loaded meanwhile.
weft_status weft_module_load_built(const weft_built *built, weft_module **out);

// ---- Launches ----

// Axis 0 is the fastest; entries past the rank, which is 1 to 3, are ignored. With the group all 0, weft
// chooses.
typedef struct {
  int rank;
  size_t size[3], group[3], offset[3];
} weft_range;

typedef enum {
  WEFT_ARG_BUFFER = 1,
  WEFT_ARG_INT,
  WEFT_ARG_UINT,
  WEFT_ARG_FLOAT,
  WEFT_ARG_LOCAL,
  WEFT_ARG_BYTES
} weft_arg_kind;

typedef struct {
  weft_arg_kind kind;
  union {
    weft_buffer *buffer;
    int64_t i;
    uint64_t u;
    double f;
    struct {
      const void *data;
      size_t size;
    } bytes;
    uint64_t reserved[3];
  } as;
} weft_arg;

// The dtype must be the pointee's: an f32 buffer also fits a float4 *, a u8 buffer a pointer to a struct, and
// any buffer a void *. One buffer may be passed twice, unless a derived kernel writes it.
weft_arg weft_arg_buffer(weft_buffer *buffer);
// A number is converted to the parameter's type. It is refused if it is out of that type's range, or would
// lose a fraction.
weft_arg weft_arg_int(int64_t value);
weft_arg weft_arg_uint(uint64_t value);
weft_arg weft_arg_float(double value);
weft_arg weft_arg_local(size_t bytes);
// The bytes of a struct, vector or scalar, copied by the launch.
weft_arg weft_arg_bytes(const void *data, size_t size);

// Checks the arguments, compiles on first use, and queues the kernel. A NULL device is that of the buffers,
// else that of weft_device_open(NULL). A fault is given by the wait or read that follows.
weft_status weft_launch(weft_kernel *kernel, weft_device *device, const weft_range *range,
                        const weft_arg *args, size_t count);
// Checks and compiles as weft_launch() does, and runs nothing.
weft_status weft_prepare(weft_kernel *kernel, weft_device *device, const weft_range *range,
                         const weft_arg *args, size_t count);

// ---- Queues and events, for order beyond what buffers give ----

typedef enum { WEFT_PRIORITY_LOW = -1, WEFT_PRIORITY_NORMAL, WEFT_PRIORITY_HIGH } weft_priority;

// Flags of a queue.
enum { WEFT_TIMED = 1 }; // Its events know how long their work took.

// Work on a queue runs in the order of the calls, also after a failure: only buffers and `after` pass one on.
// The priority is a hint for when queues compete.
weft_status weft_queue_create(weft_device *device, weft_priority priority, unsigned flags, weft_queue **out);
// As weft_device_sync(), for one queue.
weft_status weft_queue_sync(weft_queue *queue);
void weft_queue_retain(weft_queue *queue);
void weft_queue_release(weft_queue *queue);

// The four weft_enqueue calls return at once, and share these parameters, each of which may be NULL.
//   queue  Without one, the work goes to its buffers' device, and only buffers and `after` order it.
//   after  NULL-ended events, of any devices, that must end first. If one fails, so does this work.
//   done   Receives the work's event.
weft_status weft_enqueue(weft_queue *queue, weft_kernel *kernel, const weft_range *range,
                         const weft_arg *args, size_t count, weft_event *const *after, weft_event **done);
// Between buffers of one dtype on any two devices; ranges within one buffer must not overlap. With a wrapped
// buffer on one side, this is an asynchronous read or write of host memory.
weft_status weft_enqueue_copy(weft_queue *queue, weft_buffer *to, size_t to_first, weft_buffer *from,
                              size_t from_first, size_t count, weft_event *const *after, weft_event **done);
// The value is a number, converted to the dtype as an argument is, or the bytes of one element.
weft_status weft_enqueue_fill(weft_queue *queue, weft_buffer *buffer, size_t first, size_t count,
                              weft_arg value, weft_event *const *after, weft_event **done);
// The callback runs once, on a thread of weft's. It is given WEFT_OK, or the failure of an event in `after`,
// and returns its own outcome. It may queue work, but must not wait for work that follows it. With no
// callback, the event just joins the others.
typedef weft_status weft_callback(weft_status status, void *context);
weft_status weft_enqueue_callback(weft_queue *queue, weft_callback *callback, void *context,
                                  weft_event *const *after, weft_event **done);

// Waits for the work, and gives its outcome.
weft_status weft_event_wait(weft_event *event);
bool weft_event_is_ready(weft_event *event);
// Waits likewise, then gives the time that the device spent on work of a WEFT_TIMED queue.
weft_status weft_event_seconds(weft_event *event, double *out);
void weft_event_retain(weft_event *event);
void weft_event_release(weft_event *event);

// ---- Other libraries' work on buffers ----

typedef enum {
  WEFT_READS = 1,
  WEFT_UPDATES, // It may read and write any elements.
  WEFT_REPLACES // It writes every element, and reads none first. That clears poison.
} weft_access;

typedef struct {
  weft_buffer *buffer;
  weft_access access;
} weft_use;

// `memory` has an entry for each use, which is NULL for an empty buffer.
//   cpu, check  Addresses. `stream` is NULL, and the function does the work.
//   cuda        Device addresses. It puts the work on `stream`, a CUstream. The GPU's primary context is
//               current meanwhile.
//   opencl      cl_mem objects. It puts the work on `stream`, an in-order cl_command_queue.
// The memory stays the same until its buffer is released or donated, and the stream for its queue's life. The
// function must return normally, and may neither queue nor wait for work of weft's.
typedef weft_status weft_native_function(void *const *memory, void *stream, void *context);

// Calls the function on this thread, and orders its work as a launch with those uses would be. So it first
// waits for the work that it must follow, unless the same GPU has been handed that. If the function fails, or
// is skipped because that work is known to have failed, so does the call, and what it writes is poisoned.
// `queue`, `after` and `done` are as for weft_enqueue().
weft_status weft_call_native(weft_queue *queue, weft_native_function *function, void *context,
                             const weft_use *uses, size_t count, weft_event *const *after, weft_event **done);

// DLPack's tensors, which dlpack.h defines. They share their memory with a buffer on `cpu` or `cuda`.
struct DLManagedTensorVersioned;
struct DLManagedTensor;

// The tensor must be dense, in row-major or column-major order. For one on a GPU, weft's work follows what is
// now on `stream`, a CUstream, where NULL is the legacy default stream. For one on the host it must be NULL.
// After a failure the tensor is still the caller's. After success weft calls its deleter, once: in the
// buffer's last release or, if work still uses it then, in a later call that waits or queues work, on a
// thread that is not weft's.
weft_status weft_buffer_from_dlpack(struct DLManagedTensorVersioned *tensor, void *stream, weft_buffer **out);
weft_status weft_buffer_from_legacy_dlpack(struct DLManagedTensor *tensor, void *stream, weft_buffer **out);
// Waits as weft_buffer_wait() does. The tensor keeps the buffer alive, and from being donated, until its
// deleter is called, on any thread. On `cuda` the deleter waits for the GPU, whose work may still use the
// memory. A legacy tensor cannot be read-only.
weft_status weft_buffer_to_dlpack(weft_buffer *buffer, struct DLManagedTensorVersioned **out);
weft_status weft_buffer_to_legacy_dlpack(weft_buffer *buffer, struct DLManagedTensor **out);

// ---- Linear algebra ----
//
// On buffers of f32 or f64, through LAPACK and BLAS on the host, and cuSOLVER and cuBLAS on `cuda`. Each call
// returns at once, like a launch, and leaves its inputs as they are. The results are new buffers with the
// device, dtype and order of `a`, which is m by n; k is the lesser of those. A vector counts as a column. A
// decomposition of a matrix with a NaN or an infinity fails, and so poisons its results.

// The paths of the host's libraries (WEFT_LAPACK, WEFT_BLAS), if this comes before their first use. For NULL,
// or one that cannot be loaded, the system's is used. They must take 32-bit integers.
weft_status weft_set_lapack(const char *lapack_path, const char *blas_path);

// Flags of a product.
enum { WEFT_TRANSPOSE_A = 1, WEFT_TRANSPOSE_B = 2 };

// The product, which is always a matrix. A vector is a row or a column, whichever fits. Two of one length
// give their inner product, or with WEFT_TRANSPOSE_B alone their outer one.
weft_status weft_matmul(weft_buffer *a, weft_buffer *b, unsigned flags, weft_buffer **out);
// a = q r, where q(m, k) has orthonormal columns and r(k, n) is upper triangular.
weft_status weft_qr(weft_buffer *a, weft_buffer **q, weft_buffer **r);
// Row i of l u is row rows[i] of `a`, counting from 1 as LAPACK does. l(m, k) is lower triangular with ones
// on its diagonal, u(k, n) is upper triangular, and rows(m) is i32. A singular matrix is factored too.
weft_status weft_lu(weft_buffer *a, weft_buffer **l, weft_buffer **u, weft_buffer **rows);
// a = u diag(d) v', where u(m, k) and v(n, k) have orthonormal columns and d(k) descends.
weft_status weft_svd(weft_buffer *a, weft_buffer **u, weft_buffer **d, weft_buffer **v);
// Reads only the lower triangle of `a`. values(n) descend, and the columns of vectors(n, n) go with them.
weft_status weft_eigen_symmetric(weft_buffer *a, weft_buffer **values, weft_buffer **vectors);

// ---- XLA's plugins, which give the devices xla:PLATFORM:N ----

typedef enum {
  WEFT_VALUE_STRING,
  WEFT_VALUE_INT,
  WEFT_VALUE_INTS,
  WEFT_VALUE_FLOAT,
  WEFT_VALUE_BOOL
} weft_value_kind;

// An attribute of a plugin, or an option of its client.
typedef struct {
  const char *name;
  weft_value_kind kind;
  union {
    const char *string;
    int64_t i;
    struct {
      const int64_t *items;
      size_t count;
    } ints;
    double f;
    bool b;
  } as;
} weft_named_value;

typedef struct {
  const char *platform; // "cpu", "cuda", ...
  const char *path;
  int api_major, api_minor; // Of PJRT.
  size_t attribute_count;
  const weft_named_value *attributes;
} weft_plugin_info;

// The path of a platform's plugin: that in PJRT_PLUGIN_PATH_<PLATFORM>, else one in the cache, else one in an
// installed Python wheel. Loads nothing. Free the path with weft_free().
weft_status weft_plugin_find(const char *platform, char **out);
// Loads the plugin at `path`, or if that is NULL at weft_plugin_find()'s, unless the platform has one
// already. It stays loaded until the process ends. Opening a device does this and weft_plugin_start() by
// itself.
weft_status weft_plugin_load(const char *platform, const char *path, const weft_plugin_info **out);
// Makes the platform's one client, and gives its number of devices. Only the first call's options count.
weft_status weft_plugin_start(const char *platform, const weft_named_value *options, size_t option_count,
                              size_t *device_count);

// ---- Programs: StableHLO, compiled by XLA for one device ----

typedef enum {
  WEFT_PROGRAM_MLIR, // Text or bytecode.
  WEFT_PROGRAM_HLO   // A binary HloModuleProto.
} weft_program_format;

typedef struct {
  weft_dtype dtype;
  int rank;
  const int64_t *shape;
  unsigned flags;  // WEFT_COLUMN_MAJOR or 0: the order that needs no copy, or that a result has.
  bool is_donated; // Of an input: a run uses it up, unless it is kept, read-only or exported.
} weft_tensor_info;

typedef struct {
  weft_device *device;
  size_t input_count, output_count;
  const weft_tensor_info *const *inputs, *const *outputs;
  bool prints; // It calls print_tensor, whose text comes at the latest in the wait for a run.
} weft_program_info;

// The device is one of XLA's, or else `cpu` or `cuda:N`, for which that platform's plugin is used. The
// results will be buffers of this device. NULL is that of weft_device_open(NULL).
weft_status weft_program_compile(const void *code, size_t size, weft_program_format format,
                                 weft_device *device, weft_program **out);
const weft_program_info *weft_program_describe(const weft_program *program);

typedef struct {
  const size_t *kept; // The inputs, from 0, that are not to be donated.
  size_t kept_count;
  int launch_id;
} weft_run_options;

// Checks the inputs, queues the program, and puts output_count new buffers in `outputs`. An input is on the
// program's device or on one that shares its memory. It is used in place if its order and alignment allow,
// and otherwise rearranged on the device. `options` and `done` may be NULL. A call that gives
// WEFT_ERROR_MEMORY may be tried again, unless XLA had already taken an input.
weft_status weft_program_run(weft_program *program, weft_buffer *const *inputs, size_t input_count,
                             const weft_run_options *options, weft_buffer **outputs, weft_event **done);
void weft_program_retain(weft_program *program);
void weft_program_release(weft_program *program);

// ---- Custom calls: what a program reaches with stablehlo.custom_call and api_version = 4 ----
//
// A name holds for the plugins loaded now and later. Registering it again replaces it, also in programs that
// are compiled or queued already. A plugin's refusal is only a warning. On `cpu` and `cuda`, the names geqrf,
// orgqr, lu, svd, eigh and print_tensor are built in, for as long as no registration hides them.

typedef struct {
  const char *platform;  // "cpu" (or "host"), "cuda", ...
  void (*handler)(void); // An XLA FFI handler, cast. See weft_ffi.h.
} weft_platform_handler;

// A handler's library stays loaded until the name is replaced or forgotten, and its calls have ended.
weft_status weft_custom_call_register(const char *name, const weft_platform_handler *handlers, size_t count);

// For `cpu` and `cuda`. `defaults` stand in for attributes that a call lacks.
// - The pointers that the kernel writes are the results, in order.
// - Its other pointers, and the scalars that have no attribute, are the operands, in order. Results then
//   start as zeros, unless the attribute weft_zeros is false. Or else the written pointers take operands too,
//   and start as those.
// - The attribute of a parameter's name is a scalar's value, a vector's lanes, a struct's bytes, or the
//   number of elements of local memory. weft_range and weft_group have a size for each axis.
// - In place of numbers, a string may have terms between commas: a whole number, a scalar's name, a pointer's
//   name for its length, or NAME.shape[AXIS].
// - With no weft_range, there is an item for each element. That needs a kernel with one axis and no groups,
//   whose tensors have one length, leaving out those of rank 0 and the targets of accumulate().
// - Tensors are row-major, unless the call states its layouts.
weft_status weft_custom_call_register_kernel(const char *name, weft_kernel *kernel,
                                             const weft_named_value *defaults, size_t count);

// From now on a program that reaches the name fails.
void weft_custom_call_forget(const char *name);

// ---- The doctor: what this machine has, what is wrong with it, and how to mend that ----

typedef struct {
  const char *name;
  size_t column_count, row_count;
  const weft_named_value *columns; // Their names and kinds: UTF-8 strings, integers and booleans.
  const weft_named_value *cells;   // Row by row.
} weft_table;

// It may gain fields at the end.
typedef struct {
  const char *report, *json;
  size_t problem_count; // Without the notes.
  size_t table_count;
  const weft_table *tables; // What the JSON has.
} weft_diagnosis;

// Flags of a diagnosis.
enum { WEFT_LIST_ONLY = 1 }; // Devices are listed, and run no kernel.

// Changes nothing, and loads no driver: each device is tried by a child process, which has `seconds` to
// finish. `command` starts one. It is a program and its arguments, NULL-ended; two more are added, which that
// program must hand to weft_diagnose_child(). With a NULL command, only files are read. Unless NULL, `driver`
// is the only one to try: "cpu", "check", "cuda", "opencl" or "xla". The interrupt handler is polled.
weft_status weft_diagnose(const char *const *command, const char *driver, double seconds, unsigned flags,
                          weft_diagnosis **out);
// The child should then exit. A broken device is an answer, not a failure.
weft_status weft_diagnose_child(const char *first, const char *second);
void weft_diagnosis_free(weft_diagnosis *diagnosis);

#ifdef __cplusplus
}
#endif

#endif
