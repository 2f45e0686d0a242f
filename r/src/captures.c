// The parts of a translated function's call that R itself would take too long over.
#include "glue.h"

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
  // Numbers by their bits, since 0 and -0 are different constants; closures with their environments.
  enum { STRICTLY = 1 | 2 | 16 };
  for (R_xlen_t index = 0; index < XLENGTH(keys); index++)
    if (R_compute_identical(VECTOR_ELT(keys, index), key, STRICTLY)) INTEGER(found)[count++] = (int)index + 1;
  found = Rf_xlengthgets(found, count);
  UNPROTECT(1);
  return found;
}
