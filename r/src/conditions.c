// Errors, warnings, output and interrupts. R reports all of these by jumping, and no jump may cross the core:
// what arises inside a call to it is held here until settle().
#include "glue.h"

#include <R_ext/Utils.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32) && defined(__x86_64__)
// With no frame, a jump does not unwind. Unwinding can hang on a frame that ends in a call that never
// returns.
#undef setjmp
#define setjmp(buffer) _setjmp(buffer, NULL)
#endif

SEXP utf8_string(const char *text) { return Rf_ScalarString(text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING); }

SEXP list_field(SEXP x, const char *name) {
  SEXP names = TYPEOF(x) == VECSXP ? Rf_getAttrib(x, R_NamesSymbol) : R_NilValue;
  for (R_xlen_t at = 0, count = Rf_xlength(names); at < count; at++)
    if (strcmp(CHAR(STRING_ELT(names, at)), name) == 0) return VECTOR_ELT(x, at);
  return R_NilValue;
}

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

SEXP package_namespace(void) {
  SEXP name = PROTECT(Rf_mkString("weft"));
  SEXP package = R_FindNamespace(name);
  UNPROTECT(1);
  return package;
}

SEXP eval_in_package(SEXP call) {
  SEXP value = Rf_eval(call, PROTECT(package_namespace()));
  UNPROTECT(1);
  return value;
}

// Calls stop_weft() or warn_weft(). The message is copied before any R code runs.
static void signal_in_r(const char *function, const char *message, const char *kind, subject about) {
  const char *texts[] = {message, kind, about.argument, about.signature};
  SEXP call = PROTECT(Rf_lang5(Rf_install(function), R_NilValue, R_NilValue, R_NilValue, R_NilValue));
  SEXP cell = CDR(call);
  for (size_t index = 0; index < sizeof texts / sizeof texts[0]; index++, cell = CDR(cell))
    if (texts[index]) SETCAR(cell, utf8_string(texts[index]));
  eval_in_package(call);
  UNPROTECT(1);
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

SEXP ffi_describe_object(SEXP x) { return utf8_string(describe_object(x)); }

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

// ---- Interrupts and progress ----

static SEXP held_jump;
static bool is_jump_held;

static void catch_jump(void *landing, Rboolean is_jumping) {
  if (is_jumping) longjmp(*(jmp_buf *)landing, 1);
}

// Holding R's own jump, and not raising a new one, keeps handlers, restarts and time limits working.
static void run_holding_jump(SEXP (*work)(void *context), void *context) {
  if (is_jump_held) return;
  jmp_buf landing;
  if (setjmp(landing) == 0)
    R_UnwindProtect(work, context, catch_jump, &landing, held_jump);
  else
    is_jump_held = true;
}

static SEXP check_interrupt(void *unused) {
  (void)unused;
  R_CheckUserInterrupt();
  return R_NilValue;
}

static bool poll_interrupt(void *unused) {
  run_holding_jump(check_interrupt, unused);
  return is_jump_held;
}

// Of the line on the console; 0 if there is none.
static int progress_width;

static SEXP draw_progress(void *context) {
  const weft_progress *progress = context;
  SEXP call = PROTECT(
      Rf_lang6(Rf_install("progress_line"), R_NilValue, R_NilValue, R_NilValue, R_NilValue, R_NilValue));
  SETCADR(call, utf8_string(progress->kernel));
  SETCADDR(call, Rf_ScalarLogical(progress->is_compiling));
  SEXP cell = CDDDR(call);
  const double numbers[] = {progress->fraction, (double)progress->queued, progress->seconds};
  for (size_t index = 0; index < sizeof numbers / sizeof numbers[0]; index++, cell = CDR(cell))
    SETCAR(cell, Rf_ScalarReal(numbers[index]));

  SEXP line = PROTECT(eval_in_package(call));
  if (line != R_NilValue) {
    const char *text = Rf_translateChar(STRING_ELT(line, 0));
    if ((int)strlen(text) > progress_width) progress_width = (int)strlen(text);
    REprintf("\r%-*s", progress_width, text);
  }
  UNPROTECT(2);
  return R_NilValue;
}

static void show_progress(const weft_progress *progress, void *unused) {
  (void)unused;
  static const double quiet_seconds = 2, seconds_between_lines = 0.5;
  static double due;
  if (progress->seconds < quiet_seconds) due = quiet_seconds;
  if (progress->seconds < due) return;
  due = progress->seconds + seconds_between_lines;
  run_holding_jump(draw_progress, (void *)progress);
}

static void erase_progress(void) {
  int width = progress_width;
  progress_width = 0;
  if (width) REprintf("\r%*s\r", width, "");
}

static void renew_held_jump(void) {
  SEXP fresh = PROTECT(R_MakeUnwindCont());
  R_PreserveObject(fresh);
  if (held_jump) R_ReleaseObject(held_jump);
  held_jump = fresh;
  UNPROTECT(1);
}

// What a kernel printed before it was stopped comes first. A warning's handler may then wait, and be
// interrupted, in its turn.
static _Noreturn void resume_jump(void) {
  SEXP jump = PROTECT(held_jump);
  renew_held_jump();
  show_output();
  R_ContinueUnwind(jump);
}

void install_handlers(void) {
  renew_held_jump();
  weft_set_output_handler(hold_output, NULL);
  weft_set_interrupt_handler(poll_interrupt, NULL);
  weft_set_progress_handler(show_progress, NULL);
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
  bool must_jump = is_jump_held;
  is_jump_held = false;
  erase_progress();
  if (must_jump) resume_jump();
  if (status == WEFT_OK && !first_held) return;
  // A warning's handler may call the core, which would replace its message.
  SEXP message = PROTECT(status == WEFT_OK ? R_NilValue : Rf_mkCharCE(weft_last_error(), CE_UTF8));
  show_output();
  if (status != WEFT_OK)
    stop_in_r(CHAR(message), failure_kind(status), status == WEFT_ERROR_ARGUMENT ? about : (subject){0});
  UNPROTECT(1);
}

void settle(weft_status status) { settle_about(status, (subject){0}); }

static SEXP native_string(void *text) { return Rf_mkString(text); }

SEXP settle_text(weft_status status, char *text) {
  SEXP string = PROTECT(text ? R_ExecWithCleanup(native_string, text, weft_free, text) : R_NilValue);
  settle(status);
  UNPROTECT(1);
  return string;
}
