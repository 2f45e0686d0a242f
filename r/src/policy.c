// The policies of the conversion table. A buffer follows that of its subclass.
#include "glue.h"

#include <string.h>

const policy weft_policy = {.name = "weft", .dtype_for_double = WEFT_F64};

const policy pjrt_policy = {.name = "pjrt",
                            .class_name = "PJRTBuffer",
                            .dtype_for_double = WEFT_F32,
                            .truncates = true,
                            .loses_float_na = true,
                            .keeps_integer64_wide = true,
                            .takes_raw_as_bytes = true,
                            .spells_dtypes_as_xla = true};

const policy opencl_policy = {.name = "opencl",
                              .class_name = "clBuffer",
                              .dtype_for_double = WEFT_F64,
                              .truncates = true,
                              .coerces_to_na = true};

// These two are for what R's arithmetic gives, where the lowest i32 is meant as NA.
static const policy integer_policy = {
    .name = "integer", .class_name = "weft_integer", .dtype_for_double = WEFT_F64, .coerces_to_na = true};

static const policy logical_policy = {.name = "logical",
                                      .class_name = "weft_logical",
                                      .dtype_for_double = WEFT_F64,
                                      .coerces_to_na = true,
                                      .holds_logicals = true};

static const policy *const policies[] = {&weft_policy,    &pjrt_policy,    &opencl_policy,
                                         &integer_policy, &logical_policy, NULL};

const policy *policy_get(SEXP name) {
  if (name == R_NilValue) return &weft_policy;
  for (const policy *const *at = policies; *at; at++)
    if (strcmp(CHAR(Rf_asChar(name)), (*at)->name) == 0) return *at;
  stop_argument((subject){.argument = "policy"}, "must be \"weft\", \"pjrt\" or \"opencl\".");
}

const policy *policy_of(SEXP buffer) {
  for (const policy *const *at = policies; *at; at++)
    if ((*at)->class_name && Rf_inherits(buffer, (*at)->class_name)) return *at;
  return &weft_policy;
}

void follow_policy(SEXP buffer, const policy *rules) {
  if (!rules->class_name) return;
  static SEXP by_policy[sizeof policies / sizeof policies[0]];
  SEXP *classes = by_policy;
  for (const policy *const *at = policies; *at && *at != rules; at++) classes++;
  if (!*classes) {
    SEXP names = PROTECT(Rf_allocVector(STRSXP, 2));
    SET_STRING_ELT(names, 0, Rf_mkChar(rules->class_name));
    SET_STRING_ELT(names, 1, Rf_mkChar("weft_buffer"));
    *classes = lasting(names);
    UNPROTECT(1);
  }
  Rf_setAttrib(buffer, R_ClassSymbol, *classes);
}

const char *dtype_spelling(const policy *rules, weft_dtype dtype) {
  const char *name = weft_dtype_name(dtype);
  if (!rules->spells_dtypes_as_xla) return name;
  if (dtype == WEFT_BOOL) return "pred";
  return name[0] == 'u' ? format_text("ui%s", name + 1) : name;
}
