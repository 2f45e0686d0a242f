// What R restores: the states of saved handles, and trees. R's own unserialiser is not weft's to test, so an
// input describes the state itself. Its first line names the kind, and each other is `FIELD TYPE VALUE...`.
// R is embedded, with stand-ins for the few R functions that the package's C calls back.
#define _POSIX_C_SOURCE 200809L
#include "fuzz/fuzz.h"

#include "r/src/tree.h"

#include <Rembedded.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 80 };

SEXP ffi_tree_repr(SEXP object);
SEXP ffi_tree_root(SEXP object, SEXP with_trees);

static const char stand_ins[] = "space <- new.env();"
                                "space$stop_weft <- function(message, ...) invokeRestart('abort');"
                                "space$warn_weft <- space$load_found_plugin <- function(...) NULL;"
                                ".Internal(registerNamespace('weft', space))";

static SEXP good_module;

static void start_r(arena *pool) {
  setenv("R_HOME", R_HOME_FOLDER, 1);
  setenv("R_DEFAULT_PACKAGES", "NULL", 1);
  setenv("OCL_ICD_VENDORS", "none", 1);
  setenv("WEFT_DEVICE", "cpu", 1);
  extern int R_SignalHandlers;
  R_SignalHandlers = 0;
  Rf_initEmbeddedR(4, (char *[]){"R", "--vanilla", "--silent", "--interactive"});
  R_ParseEvalString(arena_format(pool, "{%s}", stand_ins), R_GlobalEnv);
  install_handlers();
  install_saving();

  sample saved = source_as_saved(pool, sample_of("kernel void k(global int *x) { *x = 1; }"));
  good_module = lasting(Rf_allocVector(RAWSXP, (R_xlen_t)saved.size));
  memcpy(RAW(good_module), saved.bytes, saved.size);
  free((void *)saved.bytes);
}

static size_t split(char *at, const char *separators, char **parts) {
  size_t count = 0;
  for (char *rest = NULL, *part = strtok_r(at, separators, &rest); part && count < MOST_PARTS;
       part = strtok_r(NULL, separators, &rest))
    parts[count++] = part;
  return count;
}

// As R's unserialiser leaves it.
static SEXP saved_handle(const char *tag, SEXP state) {
  SEXP slots = PROTECT(Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(slots, 1, state);
  SEXP handle = R_MakeExternalPtr(NULL, Rf_install(tag), slots);
  UNPROTECT(1);
  return handle;
}

static SEXP module_handle(void) {
  SEXP state = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"version", "data", ""}));
  SET_VECTOR_ELT(state, 0, Rf_ScalarInteger(1));
  SET_VECTOR_ELT(state, 1, good_module);
  SEXP handle = saved_handle("weft_module_handle", state);
  UNPROTECT(1);
  return handle;
}

static SEXP value_of(char type, char **words, size_t count) {
  if (type == 'm') return good_module;
  if (type == 'h') return module_handle();
  SEXPTYPE kind = type == 'i'   ? INTSXP
                  : type == 'd' ? REALSXP
                  : type == 's' ? STRSXP
                  : type == 'r' ? RAWSXP
                                : VECSXP;
  SEXP value = PROTECT(Rf_allocVector(kind, (R_xlen_t)count));
  for (R_xlen_t k = 0; k < (R_xlen_t)count; k++) {
    if (kind == INTSXP) INTEGER(value)[k] = (int)strtol(words[k], NULL, 10);
    if (kind == REALSXP) REAL(value)[k] = strtod(words[k], NULL);
    if (kind == RAWSXP) RAW(value)[k] = (Rbyte)strtol(words[k], NULL, 10);
    if (kind == STRSXP) SET_STRING_ELT(value, k, strcmp(words[k], "NA") ? Rf_mkChar(words[k]) : NA_STRING);
  }
  UNPROTECT(1);
  return value;
}

static SEXP state_of(char **lines, size_t count) {
  SEXP state = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)count));
  for (R_xlen_t k = 0; k < (R_xlen_t)count; k++) {
    char *words[MOST_PARTS];
    size_t word_count = split(lines[k], " ", words);
    if (word_count) SET_STRING_ELT(names, k, Rf_mkChar(words[0]));
    if (word_count > 1) SET_VECTOR_ELT(state, k, value_of(words[1][0], words + 2, word_count - 2));
  }
  Rf_setAttrib(state, R_NamesSymbol, names);
  UNPROTECT(2);
  return state;
}

static void use_tree(SEXP object) {
  Rf_setAttrib(object, R_ClassSymbol, Rf_mkString("RTree"));
  tree structure = tree_get(object, (subject){0});
  SEXP leaves = PROTECT(Rf_allocVector(VECSXP, structure.leaf_count));
  unflatten(structure, leaves);
  if (structure.leaf_count) leaf_path(structure, structure.leaf_count - 1);
  ffi_tree_repr(object);
  ffi_tree_root(object, Rf_ScalarLogical(TRUE));
  UNPROTECT(1);
}

static void use_buffer(weft_buffer *buffer) {
  void *elements = R_alloc(weft_buffer_describe(buffer)->bytes + 1, 1);
  weft_buffer_read(buffer, 0, weft_buffer_describe(buffer)->bytes, elements);
}

static void restore(void *input) {
  static const char *const tags[] = {[HANDLE_BUFFER] = "weft_buffer",
                                     [HANDLE_MODULE] = "weft_module_handle",
                                     [HANDLE_KERNEL] = "weft_kernel_handle"};
  char *lines[MOST_PARTS];
  size_t count = split(input, "\n", lines);
  if (!count) return;
  SEXP state = PROTECT(state_of(lines + 1, count - 1));
  if (strcmp(lines[0], "RTree") == 0) use_tree(state);
  for (handle_kind kind = 0; kind < COUNT_OF(tags); kind++) {
    if (strcmp(lines[0], tags[kind]) != 0) continue;
    void *resource = handle_get(PROTECT(saved_handle(tags[kind], state)), kind, (subject){0});
    EXPECT(resource);
    // A failed buffer has any size, and no elements.
    if (kind == HANDLE_BUFFER && weft_buffer_describe(resource)->bytes <= MOST_PARTS) use_buffer(resource);
    UNPROTECT(1);
  }
  UNPROTECT(1);
}

static bool run(arena *pool, sample input) {
  if (!good_module) start_r(pool);
  const void *scratch = vmaxget();
  bool was_restored = R_ToplevelExec(restore, arena_string(pool, input.bytes, input.size));
  vmaxset(scratch);
  return was_restored;
}

static void add_seeds(samples *seeds) {
#define BUFFER "weft_buffer\nversion i 1\ndtype s i16\norder s row\ndevice s cpu\n"
  static const char *const states[] = {BUFFER "shape d 2 1\nendian s big\ndata r 1 2 3 4",
                                       BUFFER "shape d 0 9\nendian s little\ndata r",
                                       BUFFER "shape d 3\nstatus i 6\nmessage s failed",
                                       "weft_module_handle\nversion i 1\ndata m",
                                       "weft_kernel_handle\nversion i 1\nmodule h\nname s k",
                                       "RTree\nversion i 1\ncodes i 7 -1 2 -1 -2\nnames s root a b c d"};
  for (size_t k = 0; k < COUNT_OF(states); k++) add_seed(seeds, sample_of(states[k]));
}

const fuzz_target restored_target = {"restored", run, add_seeds, 512};
