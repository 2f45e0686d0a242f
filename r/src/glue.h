// What the files of the R package share. Any of these functions may jump back to R with a condition.
#ifndef WEFT_R_GLUE_H
#define WEFT_R_GLUE_H

#include "weft.h"

#define R_NO_REMAP
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

#ifdef __clang__
#define FORMAT_AT(position) __attribute__((format(printf, position, position + 1)))
#else // To MinGW's GCC, `printf` means Microsoft's.
#define FORMAT_AT(position) __attribute__((format(gnu_printf, position, position + 1)))
#endif

// ---- conditions.c ----

// The argument that a condition is about, and the signature of its kernel. Either may be NULL.
typedef struct {
  const char *argument, *signature;
} subject;

void install_handlers(void);
// The text lasts until the .Call() returns.
const char *format_text(const char *format, ...) FORMAT_AT(1);
// The message is the argument's name in backticks, if there is one, and then the formatted text.
_Noreturn void stop_argument(subject about, const char *format, ...) FORMAT_AT(2);
void warn_argument(subject about, const char *format, ...) FORMAT_AT(2);
// Follows each call to the core that can fail or wait. Resumes an interrupt, shows the core's output and
// warnings, and raises its failure.
void settle(weft_status status);
void settle_about(weft_status status, subject about);
// Settles likewise, and frees text that the call gave. The result is that text as a string, or NULL.
SEXP settle_text(weft_status status, char *text);
SEXP eval_in_package(SEXP call);
SEXP package_namespace(void);
// "a factor", "a character vector"
const char *describe_object(SEXP x);
SEXP utf8_string(const char *text);
// A list's element of exactly this name. NULL if there is none, or if x is no list.
SEXP list_field(SEXP x, const char *name);

// ---- handles.c ----

typedef enum { HANDLE_BUFFER, HANDLE_MODULE, HANDLE_KERNEL, HANDLE_PROGRAM } handle_kind;

// Keeps x for good, for many objects to share. R's collector copes badly with handles, which outlive one
// collection for their finalisers' sake, so each has as little of its own as it can.
SEXP lasting(SEXP x);
// An empty owner. Fill it with R_SetExternalPtrAddr(), with no call to R after the resource is made.
SEXP handle_new(handle_kind kind);
bool handle_is(SEXP x, handle_kind kind);
// Restores a handle that was saved. Only after this does R_ExternalPtrAddr() give its resource.
void *handle_get(SEXP x, handle_kind kind, subject about);

// ---- saving.c ----

// The version of the state that this release writes, and the latest that it reads.
enum { STATE_VERSION = 1 };

void install_saving(void);
// Has R's serialiser write the handle's state. The `origin` of a kernel is its module's handle, that of a
// program its source, and that of others NULL.
void prepare_saving(SEXP handle, SEXP origin);
// That origin, of a handle that has been restored.
SEXP handle_origin(SEXP handle);
// What was saved, for a handle that has not been restored yet. It may be anything.
SEXP saved_state(SEXP handle);
// NULL for a handle that has not been restored yet.
void *handle_resource(SEXP handle);
const char *host_endian(void);
// Calls stop_weft() or warn_weft().
void signal_saving(const char *function, const char *kind, const char *message);

// ---- restoring.c ----

// Each gives a handle its resource. After an error the handle still has its state.
void restore_buffer(SEXP handle, subject about);
void restore_module(SEXP handle, subject about);
void restore_kernel(SEXP handle, subject about);
void restore_program(SEXP handle, subject about);

// ---- device.c ----

// x is a name, a weft_device, or NULL for the default. The device stays open without a reference.
weft_device *device_get(SEXP x, subject about);
bool device_is_host(const weft_device *device);
// The device that runs kernels on this one's buffers: itself, or for one of XLA's, `cpu` or `cuda:N`.
weft_device *kernel_device(weft_device *device);
// Where a launch runs: on `.device`, else beside its first buffer, else on the default. Either may be NULL.
weft_device *launch_device(SEXP device, SEXP buffer, subject about_buffer);

// ---- policy.c: where the packages that weft stands in for convert in their own way ----

typedef struct {
  const char *name, *class_name; // The subclass of weft_buffer that follows it, or NULL.
  weft_dtype dtype_for_double;
  bool truncates;            // A fraction is dropped, not refused.
  bool coerces_to_na;        // What i32 cannot hold becomes NA, and NA is no cause for a warning.
  bool loses_float_na;       // f32 has only NaN.
  bool keeps_integer64_wide; // An integer64 converts to 64-bit dtypes alone.
  bool takes_raw_as_bytes;   // A new buffer of any dtype can be given its stored bytes.
  bool spells_dtypes_as_xla; // "pred" and "ui8" in messages.
  bool holds_logicals;       // Its i32 elements are R's logicals, which may be NA as those of bool may not.
} policy;

extern const policy weft_policy, pjrt_policy, opencl_policy;

const policy *policy_get(SEXP name);
const policy *policy_of(SEXP buffer);
// Gives a new buffer the policy's subclass.
void follow_policy(SEXP buffer, const policy *rules);
const char *dtype_spelling(const policy *rules, weft_dtype dtype);

// ---- encode.c: R vectors to dtypes ----

// The dtype that holds x as it is. Refuses what is no logical, numeric or raw vector.
weft_dtype natural_dtype(SEXP x, subject about);
bool is_integer64(SEXP x);
// Some elements of a vector, as R stores them.
void read_region(SEXP x, R_xlen_t first, R_xlen_t count, void *to);
// Some elements of a logical or numeric vector, no more than DOUBLES_AT_ONCE.
enum { DOUBLES_AT_ONCE = 1024 };
void read_doubles(SEXP x, R_xlen_t first, R_xlen_t count, double *to);
// The elements of x as the dtype, until the .Call() returns: R's own memory if it is laid out so. Unless
// NULL, *warned is set if an NA was stored as an ordinary integer.
const void *encode(SEXP x, weft_dtype dtype, subject about, bool *warned);
const void *encode_by(const policy *rules, SEXP x, weft_dtype dtype, subject about, bool *warned);

// A long vector that must be converted on its way to or from a buffer goes in pieces of this many.
enum { STAGED_ELEMENTS = 1 << 19 };
// Whether x is long, and either has no memory of its own or is converted in a way that refuses no element.
bool suits_streaming(const policy *rules, SEXP x, weft_dtype dtype, subject about);
// Fills a buffer of x's length piece by piece. A refusal leaves it partly written.
void stream_into(const policy *rules, SEXP x, weft_buffer *to, subject about);

// A signalling NaN with R's payload does not survive conversion to float, so NA has this quiet one there.
// The OpenCL package uses the same bits.
#define NA_FLOAT_BITS UINT32_C(0x7FF007A2)

// ---- decode.c: dtypes to R vectors ----

typedef enum { CHECK_NONE, CHECK_WARN, CHECK_STOP } readback_check;

// An unfilled vector of the type that holds the dtype.
SEXP vector_for(weft_dtype dtype, R_xlen_t count);
// Likewise, for what is read from this buffer.
SEXP vector_for_buffer(SEXP buffer, R_xlen_t count);
// The vector's memory if it is laid out as the dtype, else NULL.
void *vector_memory(SEXP vector, weft_dtype dtype);
void decode(const void *from, weft_dtype dtype, SEXP to);
// Fills the vector with the buffer's first elements.
void read_vector(weft_buffer *from, SEXP to);
// Likewise, from the stored element `first`.
void read_run(weft_buffer *from, size_t first, SEXP to);
// Reports an element that R takes for another value.
void check_readback(SEXP vector, weft_dtype dtype, readback_check check, subject about);
// Applies a policy to what has been read, and then checks it likewise.
void finish_readback(const policy *rules, SEXP vector, weft_dtype dtype, readback_check check, subject about);

// ---- layout.c: between R's order of elements and a buffer's own ----

bool is_stored_as_in_r(const weft_buffer_info *info);
// Where the element is stored that has this offset in R.
size_t stored_offset(const weft_buffer_info *info, size_t offset);
// All the elements in the other order, until the .Call() returns. If the orders agree, `data` itself.
const void *to_stored_order(const weft_buffer_info *info, const void *data);
const void *to_r_order(const weft_buffer_info *info, const void *data);
// The work of both, for a buffer that is not stored as in R.
void reorder_elements(const weft_buffer_info *info, const void *from, bool is_to_stored, void *to);
// The handle's buffer, stored as kernels from R expect. Where that takes a copy, the handle keeps the copy.
weft_buffer *buffer_in_r_order(SEXP handle, subject about);

// ---- buffer.c ----

// The shape of an R vector: its dim, else its length. It lasts until the .Call() returns.
typedef struct {
  int rank;
  const int64_t *extents;
  bool is_row_major; // How a buffer of this shape is stored.
} shape;

shape shape_of(SEXP x);
double shape_bytes(shape size, weft_dtype dtype);
// "2, 3"
const char *shape_text(shape size);
// Of a string, in weft's spelling or XLA's.
weft_dtype dtype_get(SEXP x, subject about);
// A new buffer of the policy's class. x fills it in R's order, or is one value to repeat, or is NULL to leave
// the contents unspecified.
SEXP buffer_upload(const policy *rules, SEXP x, weft_device *device, weft_dtype dtype, shape size,
                   subject about);
// A new weft_buffer. It keeps the order in which the elements are stored, and does not wait.
SEXP buffer_copy(weft_buffer *from, weft_device *device);

// ---- memory.c ----

// Calls a function that takes about `bytes` of the device. First has R collect its garbage if that is due. If
// memory is short, collects fully and calls it once more. Does not call R after a success.
weft_status allocate_collecting(const weft_device *device, double bytes,
                                weft_status (*allocate)(void *context), void *context);
// A buffer, made in that way, with unspecified contents if data is NULL.
weft_status buffer_create(weft_device *device, weft_dtype dtype, shape size, const void *data,
                          weft_buffer **out);

// ---- call.c ----

// Reads up to `limit` whole numbers of at least `least`, and gives how many. 0 if x is anything else.
int read_axis_sizes(SEXP x, int limit, double least, size_t *out);
// Refuses a buffer that kernels on this device cannot use.
void require_on_device(SEXP buffer, const weft_device *device, subject about);
// For a kernel that uses R's memory. Between a launch and its wait, a jump in R would free that.
weft_status launch_and_wait(weft_kernel *kernel, weft_device *device, const weft_range *range,
                            const weft_arg *args, size_t count);

// ---- callable.c ----

void install_callables(void);

// ---- module.c ----

// Whether a call must give `.group`.
bool kernel_needs_group(const weft_kernel_info *info);
// Whether a call gives its argument back.
bool parameter_is_result(const weft_parameter_info *parameter);
// list(handle, signature, needs_group, has_results, parameters, writes), for a handle that has its kernel.
SEXP kernel_description(SEXP handle);

// ---- gradient.c ----

// What stands for a shadow that a call leaves out, given the argument of the parameter that it shadows.
SEXP zero_shadow(const weft_parameter_info *shadow, SEXP original);

#endif
