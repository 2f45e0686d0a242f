// Checks a kernel's derivatives, with the original on `check` as the oracle.
//
//   weft_buffer *y = buffer_of(*state, WEFT_F64, 2, NULL), *x = BUFFER(*state, double, 0.5, 2);
//   ASSERT_DERIVATIVES(TRIAL_ALL, source, "y,x,s", range_1d(2, 0), weft_arg_buffer(y), weft_arg_buffer(x),
//                      weft_arg_float(1.5));
//
// A launch maps the active numbers to their new values, with a square Jacobian J. The forward kernel must
// turn shadows v into J v, and the reverse kernel must turn w into J' w. Both must write what the original
// writes.
#ifndef WEFT_TESTS_GRADIENT_TRIAL_H
#define WEFT_TESTS_GRADIENT_TRIAL_H

#include "support/support.h"

// The derived kernels that run on the trial's device. Those that they are compared with run on `check`.
enum {
  TRIAL_FORWARD = 1, // Against central differences of the original.
  TRIAL_REVERSE = 2, // Against forward mode, to rounding.
  TRIAL_SECOND = 4,  // Forward over reverse, against central differences of the reverse kernel.
  TRIAL_FIRST = TRIAL_FORWARD | TRIAL_REVERSE,
  TRIAL_ALL = TRIAL_FIRST | TRIAL_SECOND
};

typedef struct {
  unsigned modes;
  const char *source;
  const char *active; // Between commas. Buffers, local memory and scalars of float or double.
  weft_range range;
  size_t arg_count;
  const weft_arg *args; // Buffers are copied, and left as they are.

  const char *kernel;  // NULL: the last of the source.
  const char *option;  // One more for the compiler, or NULL.
  weft_device *device; // NULL: that of the buffers.
  bool is_written_out; // The source has KERNEL_forward and the others already.
} trial;

// Of the results that depend on an active number. A difference is set aside where the results are not smooth
// or not finite, which is decided without a look at the derivative.
typedef struct {
  size_t compared, set_aside;
} trial_tally;

// Adds to the tally. A wrong derivative gives WEFT_ERROR_INTERNAL, and weft_last_error() says which it is.
weft_status trial_run(const trial *t, trial_tally *tally);
// Fails if nothing was compared, or if more than a tenth was set aside.
weft_status trial_tally_check(trial_tally tally);
// Both of those.
weft_status trial_check(const trial *t);

#define TRIAL_ARGS(...)                                                                                      \
  .arg_count = sizeof((weft_arg[]){__VA_ARGS__}) / sizeof(weft_arg), .args = (weft_arg[]) { __VA_ARGS__ }
#define ASSERT_DERIVATIVES(which, code, names, over, ...)                                                    \
  ASSERT_OK(trial_check(                                                                                     \
      &(trial){.modes = which, .source = code, .active = names, .range = over, TRIAL_ARGS(__VA_ARGS__)}))

// Whether WEFT_TEST_WIDE is 1.
bool trial_is_wide(void);
// `modes` on `check`, and everywhere in a wide run. Otherwise `elsewhere`, since compiling is slow.
unsigned trial_modes_on(const weft_device *device, unsigned modes, unsigned elsewhere);
// Those of `modes` in which the device can run a recursive kernel.
unsigned trial_modes_for_recursion(const weft_device *device, unsigned modes);
// Skips the test where that would give `elsewhere`.
void trial_skip_unless_thorough(const weft_device *device);

#endif
