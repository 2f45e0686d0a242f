// The names of the built-in functions.
#include "front/builtin.h"

#include "base/embedded.h"

#include <string.h>

#define OPERATION(name, signature, domain, op)                                                               \
  { name, signature, domain, DO_OPERATION, op, NULL }
#define SPECIAL(name, signature, domain, action, detail)                                                     \
  { name, signature, domain, action, detail, NULL }
#define FLOATS(library, name, signature)                                                                     \
  { name, signature, FOR_FLOATS, DO_LIBRARY, 0, library }
#define INTEGERS(name, signature)                                                                            \
  { name, signature, FOR_INTEGERS, DO_LIBRARY, 0, "integer" }
#define GEOMETRIC(name, signature)                                                                           \
  { name, signature, FOR_FLOATS, DO_VECTOR_LIBRARY, 0, "geometric" }
#define QUERY(name, what)                                                                                    \
  { name, "zu", FOR_NOTHING, DO_QUERY, what, NULL }

// The functions of IR_MATHS are built-ins as well.
static const builtin table[] = {
    QUERY("get_global_id", IR_GLOBAL_ID),
    QUERY("get_local_id", IR_LOCAL_ID),
    QUERY("get_group_id", IR_GROUP_ID),
    QUERY("get_global_size", IR_GLOBAL_SIZE),
    QUERY("get_local_size", IR_LOCAL_SIZE),
    QUERY("get_enqueued_local_size", IR_LOCAL_SIZE),
    QUERY("get_num_groups", IR_GROUP_COUNT),
    QUERY("get_global_offset", IR_GLOBAL_OFFSET),
    SPECIAL("get_work_dim", "u", FOR_NOTHING, DO_QUERY, IR_RANK),
    SPECIAL("get_global_linear_id", "z", FOR_NOTHING, DO_LINEAR_ID, IR_GLOBAL_ID),
    SPECIAL("get_local_linear_id", "z", FOR_NOTHING, DO_LINEAR_ID, IR_LOCAL_ID),

    SPECIAL("barrier", "vu", FOR_NOTHING, DO_SYNCHRONISE, IR_BARRIER),
    SPECIAL("work_group_barrier", "vu", FOR_NOTHING, DO_SYNCHRONISE, IR_BARRIER),
    SPECIAL("mem_fence", "vu", FOR_NOTHING, DO_SYNCHRONISE, IR_FENCE),
    SPECIAL("read_mem_fence", "vu", FOR_NOTHING, DO_SYNCHRONISE, IR_FENCE),
    SPECIAL("write_mem_fence", "vu", FOR_NOTHING, DO_SYNCHRONISE, IR_FENCE),
    SPECIAL("wait_group_events", "vi*", FOR_NOTHING, DO_SYNCHRONISE, IR_BARRIER),
    SPECIAL("async_work_group_copy", "i**zi", FOR_NOTHING, DO_GROUP_COPY, 0),
    SPECIAL("async_work_group_strided_copy", "i**zzi", FOR_NOTHING, DO_GROUP_COPY, 0),
    SPECIAL("prefetch", "v*z", FOR_NOTHING, DO_NOTHING, 0),

    OPERATION("sqrt", "TT", FOR_FLOATS, IR_SQRT),
    OPERATION("fabs", "TT", FOR_FLOATS, IR_FABS),
    OPERATION("floor", "TT", FOR_FLOATS, IR_FLOOR),
    OPERATION("ceil", "TT", FOR_FLOATS, IR_CEIL),
    OPERATION("trunc", "TT", FOR_FLOATS, IR_TRUNC),
    OPERATION("rint", "TT", FOR_FLOATS, IR_RINT),
    OPERATION("fmin", "TTT", FOR_FLOATS, IR_FMIN),
    OPERATION("fmax", "TTT", FOR_FLOATS, IR_FMAX),
    OPERATION("copysign", "TTT", FOR_FLOATS, IR_COPYSIGN),
    OPERATION("fma", "TTTT", FOR_FLOATS, IR_FMA),
    OPERATION("mad", "TTTT", FOR_FLOATS, IR_MAD),
    OPERATION("native_divide", "TTT", FOR_FLOATS, IR_FDIV),
    OPERATION("half_divide", "TTT", FOR_FLOATS, IR_FDIV),
    SPECIAL("native_recip", "TT", FOR_FLOATS, DO_RECIPROCAL, 0),
    SPECIAL("half_recip", "TT", FOR_FLOATS, DO_RECIPROCAL, 0),
    SPECIAL("native_powr", "TTT", FOR_FLOATS, DO_MATH, IR_MATH_POW),
    FLOATS("pi", "sinpi", "TT"),
    FLOATS("pi", "cospi", "TT"),
    FLOATS("pi", "tanpi", "TT"),
    FLOATS("pi", "asinpi", "TT"),
    FLOATS("pi", "acospi", "TT"),
    FLOATS("pi", "atanpi", "TT"),
    FLOATS("pi", "atan2pi", "TTT"),
    FLOATS("parts", "round", "TT"),
    FLOATS("parts", "fract", "TTP"),
    FLOATS("parts", "modf", "TTP"),
    FLOATS("parts", "frexp", "TTQ"),
    FLOATS("parts", "ldexp", "TTN"),
    FLOATS("parts", "ilogb", "NT"),
    FLOATS("parts", "logb", "TT"),
    FLOATS("parts", "nextafter", "TTT"),
    FLOATS("powers", "pown", "TTN"),
    FLOATS("powers", "rootn", "TTN"),
    FLOATS("powers", "powr", "TTT"),
    FLOATS("powers", "sincos", "TTP"),
    FLOATS("powers", "lgamma_r", "TTQ"),
    FLOATS("powers", "remquo", "TTTQ"),
    SPECIAL("nan", NULL, FOR_INTEGERS, DO_NOTHING, 0),

    OPERATION("min", "TTT", FOR_NUMBERS, IR_SMIN),
    OPERATION("max", "TTT", FOR_NUMBERS, IR_SMAX),
    SPECIAL("clamp", "TTTT", FOR_NUMBERS, DO_CLAMP, 0),
    FLOATS("common", "degrees", "TT"),
    FLOATS("common", "radians", "TT"),
    FLOATS("common", "mix", "TTTT"),
    FLOATS("common", "step", "TTT"),
    FLOATS("common", "smoothstep", "TTTT"),
    FLOATS("common", "sign", "TT"),
    FLOATS("common", "fdim", "TTT"),
    FLOATS("common", "maxmag", "TTT"),
    FLOATS("common", "minmag", "TTT"),

    SPECIAL("abs", "UT", FOR_INTEGERS, DO_ABS, 0),
    OPERATION("clz", "TT", FOR_INTEGERS, IR_CLZ),
    OPERATION("popcount", "TT", FOR_INTEGERS, IR_POPCOUNT),
    OPERATION("mul24", "TTT", FOR_INTS, IR_MUL),
    SPECIAL("mad24", "TTTT", FOR_INTS, DO_MULTIPLY_ADD, 0),
    INTEGERS("abs_diff", "UTT"),
    INTEGERS("add_sat", "TTT"),
    INTEGERS("sub_sat", "TTT"),
    INTEGERS("hadd", "TTT"),
    INTEGERS("rhadd", "TTT"),
    INTEGERS("ctz", "TT"),
    INTEGERS("rotate", "TTT"),
    INTEGERS("mul_hi", "TTT"),
    INTEGERS("mad_hi", "TTTT"),
    INTEGERS("mad_sat", "TTTT"),
    INTEGERS("upsample", "WTU"),

    SPECIAL("dot", "ETT", FOR_FLOATS, DO_DOT, 0),
    GEOMETRIC("cross", "TTT"),
    GEOMETRIC("length", "ET"),
    GEOMETRIC("distance", "ETT"),
    GEOMETRIC("normalize", "TT"),
    GEOMETRIC("fast_length", "ET"),
    GEOMETRIC("fast_distance", "ETT"),
    GEOMETRIC("fast_normalize", "TT"),

    FLOATS("relational", "isequal", "RTT"),
    FLOATS("relational", "isnotequal", "RTT"),
    FLOATS("relational", "isgreater", "RTT"),
    FLOATS("relational", "isgreaterequal", "RTT"),
    FLOATS("relational", "isless", "RTT"),
    FLOATS("relational", "islessequal", "RTT"),
    FLOATS("relational", "islessgreater", "RTT"),
    FLOATS("relational", "isordered", "RTT"),
    FLOATS("relational", "isunordered", "RTT"),
    FLOATS("relational", "isfinite", "RT"),
    FLOATS("relational", "isinf", "RT"),
    FLOATS("relational", "isnan", "RT"),
    FLOATS("relational", "isnormal", "RT"),
    FLOATS("relational", "signbit", "RT"),
    SPECIAL("any", "iT", FOR_INTEGERS, DO_ANY_OR_ALL, IR_OR),
    SPECIAL("all", "iT", FOR_INTEGERS, DO_ANY_OR_ALL, IR_AND),
    SPECIAL("select", "TTTM", FOR_NUMBERS, DO_SELECT, 0),
    SPECIAL("bitselect", "TTTT", FOR_NUMBERS, DO_BITSELECT, 0),
    SPECIAL("shuffle", NULL, FOR_NUMBERS, DO_SHUFFLE, 1),
    SPECIAL("shuffle2", NULL, FOR_NUMBERS, DO_SHUFFLE, 2),

    SPECIAL("atomic_add", "TPT", FOR_WORDS, DO_ATOMIC, IR_ADD),
    SPECIAL("atomic_sub", "TPT", FOR_WORDS, DO_ATOMIC, IR_SUB),
    SPECIAL("atomic_inc", "TP", FOR_INTEGER_WORDS, DO_ATOMIC, IR_ADD),
    SPECIAL("atomic_dec", "TP", FOR_INTEGER_WORDS, DO_ATOMIC, IR_SUB),
    SPECIAL("atomic_min", "TPT", FOR_WORDS, DO_ATOMIC, IR_SMIN),
    SPECIAL("atomic_max", "TPT", FOR_WORDS, DO_ATOMIC, IR_SMAX),
    SPECIAL("atomic_and", "TPT", FOR_INTEGER_WORDS, DO_ATOMIC, IR_AND),
    SPECIAL("atomic_or", "TPT", FOR_INTEGER_WORDS, DO_ATOMIC, IR_OR),
    SPECIAL("atomic_xor", "TPT", FOR_INTEGER_WORDS, DO_ATOMIC, IR_XOR),
    SPECIAL("atomic_xchg", "TPT", FOR_WORDS, DO_ATOMIC, IR_EXCHANGE),
    SPECIAL("atomic_cmpxchg", "TPTT", FOR_INTEGER_WORDS, DO_ATOMIC, IR_COMPARE_EXCHANGE),
    SPECIAL("accumulate", "vPT", FOR_WORDS, DO_ATOMIC, IR_ACCUMULATE),

    SPECIAL("work_group_reduce_add", "TT", FOR_WORDS, DO_COLLECTIVE, IR_ADD),
    SPECIAL("work_group_reduce_min", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMIN),
    SPECIAL("work_group_reduce_max", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMAX),
    SPECIAL("work_group_scan_inclusive_add", "TT", FOR_WORDS, DO_COLLECTIVE, IR_ADD),
    SPECIAL("work_group_scan_inclusive_min", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMIN),
    SPECIAL("work_group_scan_inclusive_max", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMAX),
    SPECIAL("work_group_scan_exclusive_add", "TT", FOR_WORDS, DO_COLLECTIVE, IR_ADD),
    SPECIAL("work_group_scan_exclusive_min", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMIN),
    SPECIAL("work_group_scan_exclusive_max", "TT", FOR_WORDS, DO_COLLECTIVE, IR_SMAX),
    SPECIAL("work_group_broadcast", "TTzzz", FOR_WORDS, DO_BROADCAST, 0),
    SPECIAL("work_group_any", "ii", FOR_NOTHING, DO_VOTE, IR_SMAX),
    SPECIAL("work_group_all", "ii", FOR_NOTHING, DO_VOTE, IR_SMIN),

    OPERATION("weft_scale", "TTT", FOR_FLOATS, IR_SCALE),
    OPERATION("weft_exponent", "TT", FOR_FLOATS, IR_EXPONENT),
    OPERATION("weft_significand", "TT", FOR_FLOATS, IR_SIGNIFICAND),

    SPECIAL("printf", NULL, FOR_NOTHING, DO_PRINT, 0),
    SPECIAL("weft_require", NULL, FOR_NOTHING, DO_REQUIRE, 0),
};

static bool skip(const char **rest, const char *prefix) {
  if (strncmp(*rest, prefix, strlen(prefix)) != 0) return false;
  *rest += strlen(prefix);
  return true;
}

static bool find_in_table(const char *prefix, const char *rest, builtin *out) {
  for (size_t k = 0; k < COUNT_OF(table); k++) {
    const char *candidate = table[k].name;
    if (!skip(&candidate, prefix) || strcmp(candidate, rest) != 0) continue;
    *out = table[k];
    return true;
  }
  for (int k = 0; k < IR_MATH_COUNT && !*prefix; k++) {
    if (strcmp(ir_math_table[k].name, rest) != 0) continue;
    *out = (builtin)SPECIAL(ir_math_table[k].name, ir_math_table[k].operands == 1 ? "TT" : "TTT", FOR_FLOATS,
                            DO_MATH, k);
    return true;
  }
  return false;
}

// native_exp and half_exp are exp itself.
static bool has_approximations(const char *spelling) {
  static const char *const names[] = {"cos",   "exp",  "exp2",  "exp10", "log",  "log2",
                                      "log10", "powr", "rsqrt", "sin",   "sqrt", "tan"};
  for (size_t k = 0; k < COUNT_OF(names); k++)
    if (strcmp(names[k], spelling) == 0) return true;
  return false;
}

static rounding_mode skip_rounding(const char **rest) {
  static const char *const suffixes[] = {"_rte", "_rtz", "_rtp", "_rtn"};
  for (size_t k = 0; k < COUNT_OF(suffixes); k++)
    if (skip(rest, suffixes[k])) return (rounding_mode)(ROUND_TO_EVEN + k);
  return ROUND_DEFAULT;
}

// as_TYPE, or convert_TYPE[_sat][_ROUNDING]
static bool find_conversion(const char *rest, builtin_action action, builtin_call *out) {
  out->what.action = action;
  out->generic = type_from_name(&rest);
  if (!out->generic || out->generic->kind == TYPE_BOOL) return false;
  if (action == DO_CONVERT) {
    out->saturates = type_is_integer(out->generic) && skip(&rest, "_sat");
    out->rounding = skip_rounding(&rest);
  }
  return !*rest;
}

// vloadN, vload[a]_half[N], vstoreN, or vstore[a]_half[N][_ROUNDING]
static bool find_transfer(const char *rest, builtin_action action, builtin_call *out) {
  static const char *const widths[] = {[2] = "2", [3] = "3", [4] = "4", [8] = "8", [16] = "16"};
  out->what.action = action;
  out->is_aligned = skip(&rest, "a_half");
  out->moves_halves = out->is_aligned || skip(&rest, "_half");
  unsigned lanes = MAX_LANES;
  while (lanes > 1 && !(widths[lanes] && skip(&rest, widths[lanes]))) lanes--;
  if (out->moves_halves && action == DO_STORE) out->rounding = skip_rounding(&rest);
  out->generic = type_vector(TYPE_FLOAT, lanes);
  return !*rest && (lanes > 1 || out->moves_halves);
}

static bool is_visible(const builtin *what, const name *called) {
  if (what->action == DO_OPERATION && what->detail >= IR_SCALE && what->detail <= IR_SIGNIFICAND)
    return called->is_primitive;
  bool needs_header =
      what->action == DO_REQUIRE || (what->action == DO_ATOMIC && what->detail == IR_ACCUMULATE);
  return !needs_header || called->is_enabled;
}

bool builtin_find(const name *called, builtin_call *out) {
  const char *rest = called->text;
  *out = (builtin_call){.what.name = rest};
  if (find_in_table("", rest, &out->what)) return is_visible(&out->what, called);
  if (skip(&rest, "native_") || skip(&rest, "half_"))
    return has_approximations(rest) && find_in_table("", rest, &out->what);
  if (skip(&rest, "atom_")) return find_in_table("atomic_", rest, &out->what);
  if (skip(&rest, "as_")) return find_conversion(rest, DO_REINTERPRET, out);
  if (skip(&rest, "convert_")) return find_conversion(rest, DO_CONVERT, out);
  if (skip(&rest, "vload")) return find_transfer(rest, DO_LOAD, out);
  return skip(&rest, "vstore") && find_transfer(rest, DO_STORE, out);
}

bool builtin_exists(const name *called) { return builtin_find(called, &(builtin_call){0}); }

// The public header that has this function, or NULL.
static const char *header_with(compiler *c, const char *function) {
  if (skip(&function, "weft_")) return NULL;
  if (strcmp(function, "accumulate") == 0) return "reduce.h";
  if (strcmp(function, "set_seed") == 0) return "random.h";
  const char *definition = arena_format(c->scratch, "\nstatic inline double %s(", function);
  for (const embedded_file *file = embedded_files; file->path; file++) {
    const char *path = file->path;
    if (!skip(&path, "include/weft/") || !strstr((const char *)file->bytes, definition)) continue;
    if (skip(&path, "stats/")) return "stats.h";
    if (!strchr(path, '/')) return path;
  }
  return NULL;
}

void builtin_refuse_unknown(compiler *c, const name *called, location where) {
  const char *rest = called->text;
  if (skip(&rest, "read_image") || skip(&rest, "write_image") || skip(&rest, "get_image_"))
    error_at(c, where, "weft does not support images or samplers, which `%s` needs", called->text);
  if (builtin_exists(called)) error_at(c, where, "`%s` is a function, and can only be called", called->text);
  const char *header = header_with(c, rest);
  if (header) error_at(c, where, "`%s` needs `#include <weft/%s>`", rest, header);

  // C's sqrtf is OpenCL's sqrt.
  size_t length = strlen(rest);
  name without_f = {.text = arena_string(c->scratch, rest, length - 1)};
  if (rest[length - 1] == 'f' && builtin_exists(&without_f))
    error_at(c, where, "`%s` is not declared; `%s` takes floats as well as doubles", rest, without_f.text);
  error_at(c, where, "`%.200s` is not declared", rest);
}
