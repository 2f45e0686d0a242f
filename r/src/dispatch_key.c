// From a call's arguments to the key of its program.
#include "dispatch.h"

#include <R_ext/Utils.h>
#include <limits.h>
#include <math.h>
#include <string.h>

// For R_compute_identical(): what identical() does by default.
enum { IDENTICAL_DEFAULT = 16 };

static const char *const dtype_names[] = {
    [WEFT_BOOL] = "bool", [WEFT_I8] = "i8",   [WEFT_I16] = "i16",  [WEFT_I32] = "i32",
    [WEFT_I64] = "i64",   [WEFT_U8] = "ui8",  [WEFT_U16] = "ui16", [WEFT_U32] = "ui32",
    [WEFT_U64] = "ui64",  [WEFT_F32] = "f32", [WEFT_F64] = "f64"};

SEXP call_with(SEXP function, SEXP argument) {
  SEXP call = PROTECT(argument ? Rf_lang2(function, argument) : Rf_lang1(function));
  SEXP result = Rf_eval(call, R_GlobalEnv);
  UNPROTECT(1);
  return result;
}

const char *input_name(const call_key *key, int leaf) {
  enum { LONGEST = 200 };
  const char *path = leaf_path(key->arguments.structure, leaf);
  if (strlen(path) <= LONGEST) return format_text("`%s`", path);
  const char *tail = path + strlen(path) - LONGEST;
  while ((*tail & 0xC0) == 0x80) tail++; // To the start of a character.
  return format_text("`...%s`", tail);
}

static _Noreturn void refuse_input(const call_key *key, int leaf, const char *reason) {
  stop_argument((subject){.argument = "args"}, "has an invalid input %s: %s.", input_name(key, leaf), reason);
}

static bool is_text(SEXP x) { return TYPEOF(x) == STRSXP && XLENGTH(x) == 1; }

// ---- Abstract values, as words: the kind, and unless that is static, the type, the rank and the extents
// ----

static void add_word(call_key *key, int64_t word) {
  if (key->word_count == key->word_room) {
    key->word_room *= 2;
    key->words = enlarged(key->words, key->word_count, key->word_room, sizeof word);
  }
  key->words[key->word_count++] = word;
  key->hash = hash_word(key->hash, (uint64_t)word);
}

static void add_value(call_key *key, abstract_value value) {
  add_word(key, value.kind);
  add_word(key, value.type);
  add_word(key, value.size.rank);
  for (int axis = 0; axis < value.size.rank; axis++) add_word(key, value.size.extents[axis]);
}

abstract_value next_abstract_value(const int64_t **words) {
  const int64_t *at = (*words)++;
  if (at[0] == LEAF_STATIC) return (abstract_value){.kind = LEAF_STATIC};
  *words = at + 3 + at[2];
  return (abstract_value){(leaf_kind)at[0], (int)at[1], {.rank = (int)at[2], .extents = at + 3}};
}

// ---- Static leaves ----

static bool is_static(const dispatch_settings *settings, SEXP group) {
  for (R_xlen_t at = 0, count = XLENGTH(settings->static_names); at < count; at++)
    if (texts_are_equal(STRING_ELT(settings->static_names, at), group)) return true;
  return false;
}

// Whatever identical() takes for equal has the same hash. A long vector's first elements stand for it.
static uint64_t hash_object(uint64_t hash, SEXP x) {
  enum { HASHED_ELEMENTS = 32 };
  int type = TYPEOF(x);
  hash = hash_word(hash, (uint64_t)type);
  if (type == ENVSXP || type == SYMSXP) return hash_word(hash, (uintptr_t)x);
  if (!Rf_isVectorAtomic(x)) return hash;
  R_xlen_t length = XLENGTH(x);
  for (R_xlen_t at = 0; at < length && at < HASHED_ELEMENTS; at++) {
    union {
      double number;
      uint64_t bits;
    } element = {.bits = 0};
    if (type == REALSXP) element.number = REAL_ELT(x, at);
    if (type == INTSXP) element.bits = (uint32_t)INTEGER_ELT(x, at);
    if (type == LGLSXP) element.bits = (uint32_t)LOGICAL_ELT(x, at);
    if (type == STRSXP) element.bits = hash_text(0, STRING_ELT(x, at));
    hash = hash_word(hash, element.bits);
  }
  return hash_word(hash, (uint64_t)length);
}

static void add_object(call_key *key, int place, SEXP x) {
  SET_VECTOR_ELT(key->objects, place, x);
  key->hash = hash_object(key->hash, x);
}

static void add_static(call_key *key, int leaf, int place) {
  SEXP x = key->arguments.leaves[leaf].value;
  if (Rf_inherits(x, "AnvlArray"))
    stop_argument((subject){.argument = "args"},
                  "has an invalid static input %s: what is static must not be an AnvlArray.",
                  input_name(key, leaf));
  add_word(key, LEAF_STATIC);
  add_object(key, place, x);
}

static bool is_within(SEXP x, int depth) {
  if (depth == 0) return false;
  R_CheckStack();
  for (R_xlen_t at = 0; (TYPEOF(x) == VECSXP || TYPEOF(x) == EXPRSXP) && at < XLENGTH(x); at++)
    if (!is_within(VECTOR_ELT(x, at), depth - 1)) return false;
  for (SEXP cell = x; TYPEOF(cell) == LANGSXP || TYPEOF(cell) == LISTSXP; cell = CDR(cell))
    if (!is_within(CAR(cell), depth - 1)) return false;
  return true;
}

// identical() recurses with no check on its stack.
void key_check_depth(const call_key *key) {
  enum { DEEPEST = 2000 };
  if (!is_within(key->objects, DEEPEST))
    stop_argument((subject){.argument = "args"}, "has a static leaf nested more than %d deep.", DEEPEST);
}

// ---- Dynamic leaves ----

static void check_backend(const dispatch_settings *settings, const call_key *key, int leaf, SEXP backend) {
  if (is_text(backend) && texts_are_equal(STRING_ELT(backend, 0), settings->backend)) return;
  const char *given = is_text(backend) ? format_text("\"%s\"", text_of(STRING_ELT(backend, 0))) : "none";
  refuse_input(
      key, leaf,
      format_text("expected an AnvlArray of backend \"%s\"; got %s", text_of(settings->backend), given));
}

static _Noreturn void refuse_device(const call_key *key, int leaf) {
  refuse_input(key, leaf, "it is on a different device than the arrays before it");
}

bool read_extents(SEXP x, shape *out) {
  if ((TYPEOF(x) != INTSXP && TYPEOF(x) != REALSXP) || Rf_inherits(x, "integer64")) return false;
  int rank = Rf_length(x);
  int64_t *extents = (int64_t *)R_alloc((size_t)rank, sizeof *extents);
  for (int axis = 0; axis < rank; axis++) {
    double extent = TYPEOF(x) == INTSXP ? INTEGER_ELT(x, axis) : REAL_ELT(x, axis);
    if (!(extent >= 0 && extent <= (double)R_XLEN_T_MAX && extent == trunc(extent))) return false;
    extents[axis] = (int64_t)extent;
  }
  *out = (shape){.rank = rank, .extents = extents};
  return true;
}

static int extracted_dtype(const call_key *key, int leaf, SEXP dtype) {
  const char *name = is_text(dtype) ? CHAR(STRING_ELT(dtype, 0)) : "";
  for (int type = WEFT_F64; type >= WEFT_BOOL; type--)
    if (strcmp(name, dtype_names[type]) == 0) return type;
  if (strcmp(name, "pred") == 0 || strcmp(name, "i1") == 0) return WEFT_BOOL;
  refuse_input(key, leaf,
               "its dtype is not one anvl can represent: bool, i8 to i64, ui8 to ui64, f32 or f64");
}

// This and the next two give the leaf's input.
static SEXP add_buffer(const dispatch_settings *settings, call_key *key, int leaf, weft_device **device) {
  SEXP array = key->arguments.leaves[leaf].value, data = list_field(array, "data");
  check_backend(settings, key, leaf, list_field(array, "backend"));
  if (!handle_is(data, HANDLE_BUFFER)) refuse_input(key, leaf, "its $data must be a PJRTBuffer");
  const weft_buffer_info *info = weft_buffer_describe(handle_get(data, HANDLE_BUFFER, (subject){0}));
  add_value(key,
            (abstract_value){LEAF_ARRAY, (int)info->dtype, {.rank = info->rank, .extents = info->shape}});
  if (settings->moves_inputs) return data;
  if (*device && *device != info->device) refuse_device(key, leaf);
  *device = info->device;
  return data;
}

static SEXP add_extracted(const dispatch_settings *settings, call_key *key, int leaf) {
  SEXP facts = PROTECT(call_with(settings->extractor, key->arguments.leaves[leaf].value));
  SEXP aval = list_field(facts, "aval"), device = list_field(facts, "device");
  abstract_value value = {.kind = LEAF_ARRAY};
  if (!read_extents(list_field(aval, "shape"), &value.size))
    refuse_input(key, leaf, "extractor() must give an `aval` with a dtype and a shape of whole numbers");
  check_backend(settings, key, leaf, list_field(facts, "backend"));
  value.type = extracted_dtype(key, leaf, list_field(aval, "dtype"));
  add_value(key, value);

  if (!settings->moves_inputs) {
    SEXP first = VECTOR_ELT(key->objects, KEY_DEVICE);
    if (device == R_NilValue) refuse_input(key, leaf, "extractor() gave no $device for it");
    if (first == R_NilValue)
      SET_VECTOR_ELT(key->objects, KEY_DEVICE, device);
    else if (!R_compute_identical(first, device, IDENTICAL_DEFAULT))
      refuse_device(key, leaf);
  }
  UNPROTECT(1);
  return list_field(key->arguments.leaves[leaf].value, "data");
}

static SEXP add_rdata(call_key *key, int leaf) {
  SEXP x = key->arguments.leaves[leaf].value;
  int type = TYPEOF(x);
  bool is_plain = (type == REALSXP || type == INTSXP || type == LGLSXP) && !Rf_isObject(x);
  if (!is_plain || (!Rf_isArray(x) && XLENGTH(x) != 1)) {
    SEXP classes = Rf_getAttrib(x, R_ClassSymbol);
    const char *what = Rf_length(classes) > 0 ? text_of(STRING_ELT(classes, 0))
                       : type == REALSXP      ? "numeric"
                                              : Rf_type2char((SEXPTYPE)type);
    refuse_input(key, leaf,
                 format_text("expected an AnvlArray, or a double, integer or logical scalar or array with no "
                             "class; got <%s> of length %lld",
                             what, (long long)Rf_xlength(x)));
  }
  add_value(key, (abstract_value){LEAF_RDATA, type, Rf_isArray(x) ? shape_of(x) : (shape){0}});
  return x;
}

// ---- The key ----

static SEXP current_context(const dispatch_settings *settings) {
  SEXP context = PROTECT(call_with(settings->context, NULL));
  bool is_valid = TYPEOF(context) == STRSXP;
  for (R_xlen_t at = 0; is_valid && at < XLENGTH(context); at++)
    is_valid = STRING_ELT(context, at) != NA_STRING;
  if (!is_valid)
    stop_argument((subject){.argument = "context"}, "must return a character vector without NA.");
  UNPROTECT(1);
  return context;
}

static void use_default_device(const dispatch_settings *settings, call_key *key, SEXP given,
                               weft_device **device) {
  const subject about = {.argument = "default_device"};
  if (settings->is_pjrt ? !Rf_inherits(given, "PJRTDevice") : given == R_NilValue)
    stop_argument(about, "resolver must return a %s, not %s.", settings->is_pjrt ? "PJRTDevice" : "device",
                  describe_object(given));
  if (settings->is_pjrt)
    *device = device_get(given, about);
  else
    SET_VECTOR_ELT(key->objects, KEY_DEVICE, given);
}

SEXP key_build(const dispatch_settings *settings, SEXP args, call_key *out) {
  const subject about_args = {.argument = "args"};
  if (TYPEOF(args) != VECSXP || Rf_isObject(args))
    stop_argument(about_args, "must be a list of arguments, not %s.", describe_object(args));
  flatten(args, about_args, &out->arguments);
  const tree_leaf *leaves = out->arguments.leaves;
  int leaf_count = out->arguments.structure.leaf_count;
  out->static_count = 0;
  for (int leaf = 0; leaf < leaf_count; leaf++) out->static_count += is_static(settings, leaves[leaf].group);
  bool has_objects = out->static_count > 0 || settings->context != R_NilValue || !settings->is_pjrt;
  out->objects = PROTECT(has_objects ? Rf_allocVector(VECSXP, KEY_STATICS + out->static_count) : R_NilValue);
  out->inputs = (SEXP *)SCRATCH(out->small_inputs, (size_t)leaf_count);
  out->words = out->small_words;
  out->word_count = 0;
  out->word_room = sizeof out->small_words / sizeof *out->small_words;
  out->hash = tree_hash(out->arguments.structure);
  if (settings->context != R_NilValue) add_object(out, KEY_CONTEXT, current_context(settings));

  weft_device *device = NULL;
  SEXP *input = out->inputs;
  for (int leaf = 0, place = KEY_STATICS; leaf < leaf_count; leaf++) {
    if (out->static_count > 0 && is_static(settings, leaves[leaf].group))
      add_static(out, leaf, place++);
    else if (TYPEOF(leaves[leaf].value) != VECSXP || !Rf_inherits(leaves[leaf].value, "AnvlArray"))
      *input++ = add_rdata(out, leaf);
    else
      *input++ =
          settings->is_pjrt ? add_buffer(settings, out, leaf, &device) : add_extracted(settings, out, leaf);
  }

  bool has_device = settings->is_pjrt ? device != NULL : VECTOR_ELT(out->objects, KEY_DEVICE) != R_NilValue;
  bool needs_default = !settings->moves_inputs && !has_device;
  SEXP given = PROTECT(needs_default ? call_with(settings->default_device, NULL) : R_NilValue);
  if (needs_default) use_default_device(settings, out, given, &device);
  add_word(out, (intptr_t)device);
  return given;
}

// ---- What compile() is told ----

SEXP extents_vector(shape size) {
  SEXP extents = PROTECT(Rf_allocVector(REALSXP, size.rank));
  bool is_long = false;
  for (int axis = 0; axis < size.rank; axis++) {
    REAL(extents)[axis] = (double)size.extents[axis];
    is_long = is_long || size.extents[axis] > INT_MAX;
  }
  if (!is_long) extents = Rf_coerceVector(extents, INTSXP);
  UNPROTECT(1);
  return extents;
}

static SEXP aval_object(abstract_value value) {
  if (value.kind == LEAF_STATIC) return R_NilValue;
  bool is_array = value.kind == LEAF_ARRAY;
  SEXP aval = PROTECT(Rf_mkNamed(VECSXP, (const char *[]){"kind", "dtype", "shape", ""}));
  SET_VECTOR_ELT(aval, 0, Rf_mkString(is_array ? "array" : "rdata"));
  SET_VECTOR_ELT(aval, 1,
                 Rf_mkString(is_array ? dtype_names[value.type] : Rf_type2char((SEXPTYPE)value.type)));
  SET_VECTOR_ELT(aval, 2, extents_vector(value.size));
  UNPROTECT(1);
  return aval;
}

SEXP compile_info(const call_key *key, SEXP args, SEXP default_device) {
  enum { ARGS, IN_TREE, LEAVES, IS_STATIC, AVALS, DEFAULT_DEVICE, CONTEXT };
  const char *names[] = {"args", "in_tree", "leaves", "is_static", "avals", "default_device", "context", ""};
  int leaf_count = key->arguments.structure.leaf_count;
  SEXP info = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(info, ARGS, args);
  SET_VECTOR_ELT(info, IN_TREE, tree_object(key->arguments.structure));
  SET_VECTOR_ELT(info, LEAVES, leaf_list(&key->arguments));
  SET_VECTOR_ELT(info, DEFAULT_DEVICE, default_device);
  if (key->objects != R_NilValue) SET_VECTOR_ELT(info, CONTEXT, VECTOR_ELT(key->objects, KEY_CONTEXT));
  SEXP mask = SET_VECTOR_ELT(info, IS_STATIC, Rf_allocVector(LGLSXP, leaf_count));
  SEXP avals = SET_VECTOR_ELT(info, AVALS, Rf_allocVector(VECSXP, leaf_count));
  const int64_t *words = key->words;
  for (int leaf = 0; leaf < leaf_count; leaf++) {
    abstract_value value = next_abstract_value(&words);
    LOGICAL(mask)[leaf] = value.kind == LEAF_STATIC;
    SET_VECTOR_ELT(avals, leaf, aval_object(value));
  }
  UNPROTECT(1);
  return info;
}
