// The gradients and Hessians of expressions, on a device and from differences in MPFR.
#ifndef WEFT_TESTS_RULES_DERIVATIVES_H
#define WEFT_TESTS_RULES_DERIVATIVES_H

#include "support/support.h"

enum { VARIABLES = 3 };

// In an expression a, b and c are active, and A, B and C are the same numbers but are not. If it uses the
// flags L and G, for the lower tail and the log scale, it is tried with both values of each.
typedef struct {
  const char *expression;
  const char *points; // Up to three numbers each, with commas between the points.
} rule_case;

typedef struct {
  const char *expression;
  size_t which; // Its case.
  double at[VARIABLES];
  int is_lower, is_log;
  double value, forward[VARIABLES], reverse[VARIABLES], hessian[VARIABLES][VARIABLES];
} derivatives;

// A kernel `k` that computes each of the expressions, in `real` numbers. It lasts until the test ends.
const char *source_of_cases(const rule_case *cases, size_t count, weft_dtype real);

// At each point of each case, with each value of the flags. The list ends with a NULL expression.
const derivatives *derivatives_of(weft_device *device, const rule_case *cases, size_t count, weft_dtype real);

// Fails unless they agree with MPFR, at each point where the exact value is finite. The differences are taken
// upward, but downward from 1, so that a point may be at the end of a range.
void assert_rules(weft_device *device, const rule_case *cases, size_t count, weft_dtype real);

#endif
