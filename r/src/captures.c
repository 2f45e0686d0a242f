// The parts of a translated function's call that R itself would take too long over.
#include "glue.h"

#include <string.h>

// For R_compute_identical(): numbers by their bits, since 0 and -0 are different constants, and closures with
// their environments.
enum { STRICTLY = 1 | 2 | 16 };

// The named list of those arguments of a running function that were given.
SEXP ffi_supplied_arguments(SEXP frame, SEXP names) {
  R_xlen_t count = 0;
  SEXP values = PROTECT(Rf_allocVector(VECSXP, Rf_xlength(names)));
  SEXP given = PROTECT(Rf_allocVector(STRSXP, Rf_xlength(names)));
  SEXP test = PROTECT(Rf_lang2(Rf_findFun(Rf_install("missing"), R_BaseEnv), R_NilValue));
  for (R_xlen_t index = 0; index < Rf_xlength(names); index++) {
    SEXP symbol = SETCADR(test, Rf_installTrChar(STRING_ELT(names, index)));
    if (Rf_asLogical(Rf_eval(test, frame))) continue;
    SET_VECTOR_ELT(values, count, Rf_eval(symbol, frame));
    SET_STRING_ELT(given, count++, STRING_ELT(names, index));
  }
  Rf_setAttrib(values, R_NamesSymbol, given);
  values = Rf_xlengthgets(values, count);
  UNPROTECT(3);
  return values;
}

// The positions, from 1, of the elements of the list that are identical to `key`. That is quick to tell for
// code: a function literal has the same body each time, and other bodies soon differ.
SEXP ffi_find_identical(SEXP keys, SEXP key) {
  R_xlen_t count = 0;
  SEXP found = PROTECT(Rf_allocVector(INTSXP, XLENGTH(keys)));
  for (R_xlen_t index = 0; index < XLENGTH(keys); index++)
    if (R_compute_identical(VECTOR_ELT(keys, index), key, STRICTLY)) INTEGER(found)[count++] = (int)index + 1;
  found = Rf_xlengthgets(found, count);
  UNPROTECT(1);
  return found;
}

// What every translation assumes of an input: for a string, itself; for other data, its class, its type or
// dtype, its rank and whether it has one element. Of a list or an environment, only the first two count.
SEXP ffi_input_signature(SEXP x) {
  if (TYPEOF(x) == STRSXP && XLENGTH(x) == 1) return x;
  if (Rf_isFunction(x)) {
    SEXP signature = eval_in_package(PROTECT(Rf_lang2(Rf_install("function_signature"), x)));
    UNPROTECT(1);
    return signature;
  }
  int facts[] = {TYPEOF(x), 0, 0, 0};
  if (handle_is(x, HANDLE_BUFFER)) {
    const weft_buffer_info *info = weft_buffer_describe(handle_get(x, HANDLE_BUFFER, (subject){0}));
    facts[1] = info->rank, facts[2] = info->count == 1, facts[3] = (int)info->dtype;
  } else if (Rf_isVectorAtomic(x)) {
    facts[1] = Rf_length(Rf_getAttrib(x, R_DimSymbol)), facts[2] = XLENGTH(x) == 1;
  }
  SEXP signature = PROTECT(Rf_allocVector(VECSXP, 2));
  SET_VECTOR_ELT(signature, 0, Rf_getAttrib(x, R_ClassSymbol));
  memcpy(INTEGER(SET_VECTOR_ELT(signature, 1, Rf_allocVector(INTSXP, 4))), facts, sizeof facts);
  UNPROTECT(1);
  return signature;
}

static bool step_holds(SEXP step, SEXP frame) {
  SEXP input = list_field(step, "input"), assumed = list_field(step, "assumed");
  SEXP value = PROTECT(Rf_eval(list_field(step, "host"), frame));
  if (input != R_NilValue) Rf_defineVar(Rf_installChar(STRING_ELT(input, 0)), value, frame);
  // One of R's own functions is its own signature.
  bool is_plain = input == R_NilValue || (value == assumed && Rf_isFunction(value));
  SEXP found = PROTECT(is_plain ? value : ffi_input_signature(value));
  bool holds = R_compute_identical(found, assumed, STRICTLY);
  UNPROTECT(2);
  return holds;
}

// See read_inputs().
SEXP ffi_read_inputs(SEXP steps, SEXP frame) {
  R_xlen_t index = 0, count = Rf_xlength(steps);
  while (index < count && step_holds(VECTOR_ELT(steps, index), frame)) index++;
  return Rf_ScalarLogical(index == count);
}

// The lengths of the arguments that are recycled, and NA for those that are passed whole.
SEXP ffi_recycled_lengths(SEXP arguments) {
  SEXP lengths = PROTECT(Rf_allocVector(REALSXP, XLENGTH(arguments)));
  for (R_xlen_t index = 0; index < XLENGTH(arguments); index++) {
    SEXP x = VECTOR_ELT(arguments, index);
    double length = NA_REAL;
    if (Rf_isVectorAtomic(x) && (TYPEOF(x) != STRSXP || XLENGTH(x) != 1)) length = (double)XLENGTH(x);
    if (handle_is(x, HANDLE_BUFFER))
      length = (double)weft_buffer_describe(handle_get(x, HANDLE_BUFFER, (subject){0}))->count;
    REAL(lengths)[index] = length;
  }
  UNPROTECT(1);
  return lengths;
}
