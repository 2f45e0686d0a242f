// Errors, warnings, output and interrupts. R reports all of these by jumping, and no jump may cross the core:
// what arises inside a call to it is held here until settle().
#include "glue.h"

#include <R_ext/Utils.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SEXP utf8_string(const char *text) { return Rf_ScalarString(text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING); }

static const char *format_with(const char *format, va_list arguments) {
  char text[2048];
  vsnprintf(text, sizeof text, format, arguments);
  size_t size = strlen(text) + 1;
  return memcpy(R_alloc(size, 1), text, size);
}

const char *format_text(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *text = format_with(format, arguments);
  va_end(arguments);
  return text;
}

// Calls stop_weft() or warn_weft(). The message is copied before any R code runs.
static void signal_in_r(const char *function, const char *message, const char *kind, subject about) {
  const char *texts[] = {message, kind, about.argument, about.signature};
  SEXP call = PROTECT(Rf_lang5(Rf_install(function), R_NilValue, R_NilValue, R_NilValue, R_NilValue));
  SEXP cell = CDR(call);
  for (size_t index = 0; index < sizeof texts / sizeof texts[0]; index++, cell = CDR(cell))
    if (texts[index]) SETCAR(cell, utf8_string(texts[index]));
  SEXP name = PROTECT(Rf_mkString("weft"));
  SEXP package = PROTECT(R_FindNamespace(name));
  Rf_eval(call, package);
  UNPROTECT(3);
}

static _Noreturn void stop_in_r(const char *message, const char *kind, subject about) {
  signal_in_r("stop_weft", message, kind, about);
  Rf_error("%s", message); // Reached only if a debugger returns from stop_weft().
}

static const char *sentence_about(subject about, const char *format, va_list arguments) {
  const char *rest = format_with(format, arguments);
  return about.argument ? format_text("`%s` %s", about.argument, rest) : rest;
}

void stop_argument(subject about, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = sentence_about(about, format, arguments);
  va_end(arguments);
  stop_in_r(message, "argument", about);
}

void warn_argument(subject about, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = sentence_about(about, format, arguments);
  va_end(arguments);
  signal_in_r("warn_weft", message, "conversion", about);
}

const char *describe_object(SEXP x) {
  if (x == R_NilValue) return "NULL";
  if (Rf_inherits(x, "factor")) return "a factor";
  if (Rf_inherits(x, "data.frame")) return "a data frame";
  SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
  if (Rf_length(classes) > 0)
    return format_text("an object of class %s", Rf_translateCharUTF8(STRING_ELT(classes, 0)));
  if (Rf_isFunction(x)) return "a function";
  if (TYPEOF(x) == VECSXP) return "a list";
  if (TYPEOF(x) == INTSXP) return "an integer vector";
  return format_text(Rf_isVectorAtomic(x) ? "a %s vector" : "an object of type %s", Rf_type2char(TYPEOF(x)));
}

// ---- Output ----

typedef struct held_text {
  struct held_text *next;
  weft_output kind;
  char text[];
} held_text;

static held_text *first_held, **end_of_held = &first_held;

static void hold_output(weft_output kind, const char *text, size_t length, void *context) {
  (void)context;
  held_text *held = calloc(1, sizeof *held + length + 1);
  if (!held) return;
  held->kind = kind;
  memcpy(held->text, text, length);
  *end_of_held = held;
  end_of_held = &held->next;
}

static void show_output(void) {
  while (first_held) {
    // Text moves to R's memory before it is shown, since showing it may jump.
    size_t size = strlen(first_held->text) + 1;
    char *text = R_alloc(size, 1);
    held_text *held = first_held;
    weft_output kind = held->kind;
    memcpy(text, held->text, size);
    first_held = held->next;
    if (!first_held) end_of_held = &first_held;
    free(held);

    if (kind == WEFT_OUTPUT_PRINT)
      Rprintf("%s", text);
    else
      signal_in_r("warn_weft", text, "runtime", (subject){0});
  }
}

// ---- Interrupts ----

static SEXP held_jump;
static bool is_jump_held;

static SEXP check_interrupt(void *unused) {
  (void)unused;
  R_CheckUserInterrupt();
  return R_NilValue;
}

static void catch_jump(void *landing, Rboolean is_jumping) {
  if (is_jumping) longjmp(*(jmp_buf *)landing, 1);
}

// Holding R's own jump, and not raising a new one, keeps handlers, restarts and time limits working.
static bool poll_interrupt(void *context) {
  (void)context;
  if (is_jump_held) return true;
  jmp_buf landing;
  if (setjmp(landing) == 0)
    R_UnwindProtect(check_interrupt, NULL, catch_jump, &landing, held_jump);
  else
    is_jump_held = true;
  return is_jump_held;
}

void install_handlers(void) {
  held_jump = R_MakeUnwindCont();
  R_PreserveObject(held_jump);
  weft_set_output_handler(hold_output, NULL);
  weft_set_interrupt_handler(poll_interrupt, NULL);
}

static const char *failure_kind(weft_status status) {
  switch (status) {
  case WEFT_ERROR_ARGUMENT: return "argument";
  case WEFT_ERROR_COMPILE: return "compile";
  case WEFT_ERROR_UNAVAILABLE: return "unavailable";
  case WEFT_ERROR_UNSUPPORTED: return "unsupported";
  case WEFT_ERROR_MEMORY: return "memory";
  case WEFT_ERROR_FAULT: return "fault";
  case WEFT_ERROR_CANCELLED: return "cancelled";
  case WEFT_ERROR_SYSTEM: return "system";
  default: return "internal";
  }
}

void settle_about(weft_status status, subject about) {
  if (is_jump_held) {
    is_jump_held = false;
    R_ContinueUnwind(held_jump);
  }
  // A warning's handler may call the core, which would replace its message.
  SEXP message = PROTECT(status == WEFT_OK ? R_NilValue : Rf_mkCharCE(weft_last_error(), CE_UTF8));
  show_output();
  if (status != WEFT_OK)
    stop_in_r(CHAR(message), failure_kind(status), status == WEFT_ERROR_ARGUMENT ? about : (subject){0});
  UNPROTECT(1);
}

void settle(weft_status status) { settle_about(status, (subject){0}); }
