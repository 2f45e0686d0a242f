// OpenCL's maths built-ins, each with its exact value and its error bounds.
#ifndef WEFT_TESTS_MATHS_FUNCTIONS_H
#define WEFT_TESTS_MATHS_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include <mpfr.h>

// One of the three references is set.
typedef struct {
  const char *call; // In the kernel language, of `real x, y` and `int n`. It may use `real part` and `int e`.
  double ulps;      // The bound of the OpenCL 1.2 specification, section 7.4. 0.5 is correct rounding.
  double own_ulps;  // A tighter one that stdlib/maths keeps, or 0.
  int (*of_x)(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding);
  int (*of_x_y)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
  int (*of_x_n)(mpfr_ptr result, mpfr_srcptr x, long n, mpfr_rnd_t rounding);
  bool on_vectors;   // The quick test too runs it on all lanes.
  bool any_zero;     // The sign of a zero result is unspecified.
  bool is_log_gamma; // Its zeros on the negative axis have only an absolute bound.
} maths_function;

extern const maths_function maths_functions[];
extern const size_t maths_function_count;

#endif
