// Computes an expression of the kernel language with MPFR, from the definitions of its functions.
#ifndef WEFT_TESTS_RULES_FORMULA_H
#define WEFT_TESTS_RULES_FORMULA_H

#include "stats/big.h"

typedef struct {
  const char *names; // A letter for each variable.
  const big *values;
  double guess; // Where the search for a quantile starts.
} formula_scope;

// It knows numbers, variables, calls, brackets, + - * / < and ?:, and ^ for a power.
big formula_value(const char *formula, const formula_scope *scope);

#endif
