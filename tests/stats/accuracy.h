// Compares functions of <weft/stats.h> with MPFR, on every device, at seeded points in all tails and scales.
//
// A result passes if it is within 1e-12 of the exact one (1e-10 for a quantile, and equal for a count), or
// within what a change of 16 ulps in the arguments explains.
//
// WEFT_TEST_WIDE=1 takes many more points, and prints each function's worst mixed error: the least e such
// that the result is within e of the exact one for arguments within e, all relative.
// WEFT_TEST_FUNCTION=NAME tests that function alone.
#ifndef WEFT_TESTS_STATS_ACCURACY_H
#define WEFT_TESTS_STATS_ACCURACY_H

#include "stats/big.h"

#include <stddef.h>

enum { MOST_ARGUMENTS = 3 };

typedef enum {
  STATS_VALUE,         // It has no flags. The reference gives its value.
  STATS_DENSITY,       // The reference gives the log of the density.
  STATS_TAIL,          // The reference gives the log of the tail, precise even if that is near 0.
  STATS_QUANTILE,      // The reference is that of the tail. It must take any finite x.
  STATS_COUNT_QUANTILE // The same, for any whole x >= 0.
} stats_kind;

typedef struct {
  const char *name;
  stats_kind kind;
  int argument_count; // Without the flags.
  // It works with 192 bits, and more when an argument is large.
  big (*reference)(const big *arguments, bool lower_tail);
  // Sets the arguments of one point. A quantile's first is then replaced by a probability.
  void (*draw)(double *arguments);
  unsigned whole;     // Bit k says that argument k is a count, which has no rounding to blame.
  bool is_check_only; // Only a wide run compiles it, which takes long; others leave it to `check`.
} stats_function;

// Gives main()'s result. Each function gets that many points, in an ordinary run and in a wide one.
int test_accuracy(const stats_function *functions, size_t count, size_t quick_points, size_t wide_points);

// ---- Seeded draws, for choosing points. ----

double draw_between(double low, double high);
bool draw_chance(double probability);
// Uniform in the logarithm.
double draw_size(double low, double high);
// From 1e-3 to 1e6, and often a small multiple of 1/2.
double draw_shape(void);
// Often 1, and at times as far as 1e-100 or 1e100.
double draw_scale(void);
// A number of standard deviations: mostly a few, and up to 40 either way.
double draw_deviation(void);
// Strictly between 0 and 1, and often very near either.
double draw_probability(void);

#endif
