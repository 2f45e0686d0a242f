// Expressions have no side effects, and exactly the type that was asked for.
#include "random/writer.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_DEPTH = 3, MAX_COST = 1500 };

uint64_t random_next(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return z ^ z >> 31;
}

int pick(writer *w, int choices) { return (int)(random_next(&w->state) % (uint64_t)choices); }
bool chance(writer *w, int percent) { return pick(w, 100) < percent; }
value_type pick_type(writer *w) { return w->palette[pick(w, PALETTE_SIZE)]; }
value_type scalar_of(weft_dtype base) { return (value_type){base, 1}; }
bool is_float(weft_dtype base) { return base >= WEFT_F32; }
static bool is_signed(weft_dtype base) { return base <= WEFT_I64; }

static weft_dtype signed_of(weft_dtype base) {
  return (weft_dtype)(WEFT_I8 + __builtin_ctz((unsigned)weft_dtype_size(base)));
}

const char *spelling_of(writer *w, value_type type) {
  static const char *const names[] = {"bool",   "char", "short", "int",   "long",  "uchar",
                                      "ushort", "uint", "ulong", "float", "double"};
  return type.lanes == 1 ? names[type.base] : arena_format(w->pool, "%s%d", names[type.base], type.lanes);
}

const char *new_name(writer *w, const char *stem) { return arena_format(w->pool, "%s%d", stem, ++w->names); }

void declare(writer *w, symbol s) {
  w->symbols.count = w->here.symbol_count++;
  LIST_PUSH(w->pool, w->symbols, s);
}

static bool passes(const writer *w, size_t index, bool (*test)(const symbol *, const symbol *),
                   const symbol *like) {
  const symbol *s = &w->symbols.items[index];
  return (s->is_uniform || !w->uniform_only) && (!test || test(s, like));
}

// The later of two draws, to favour what was declared nearby. The copy outlives the symbol's scope.
const symbol *pick_symbol(writer *w, bool (*test)(const symbol *, const symbol *), const symbol *like) {
  int count = 0;
  for (size_t i = 0; i < w->here.symbol_count; i++) count += passes(w, i, test, like);
  if (!count) return NULL;
  int first = pick(w, count), second = pick(w, count), left = first > second ? first : second;
  size_t index = 0;
  while (!passes(w, index, test, like) || left-- > 0) index++;
  return arena_copy(w->pool, &w->symbols.items[index], sizeof(symbol));
}

static void expand(writer *w, value_type type, const char *pattern, int depth);

// ---- Leaves ----

static void put_literal(writer *w, weft_dtype base) {
  static const char *const floats[] = {"0.0", "-0.0", "1.0", "-1.5", "0.1", "3.25", "1e-3", "-777.7", "1e10"};
  uint64_t bits = random_next(&w->state), top = (uint64_t)1 << (8 * weft_dtype_size(base) - 1);
  const uint64_t integers[] = {0, 1, 2, bits % 9, bits % 70, -(bits % 5), top, top - 1, bits, bits};
  if (is_float(base))
    text_format(&w->out, "(%s%s)", floats[bits % COUNT_OF(floats)], base == WEFT_F32 ? "f" : "");
  else
    text_format(&w->out, "(%s)%" PRIu64 "UL", spelling_of(w, scalar_of(base)),
                integers[pick(w, COUNT_OF(integers))] & (top | (top - 1)));
}

static void put_index(writer *w, int length, int depth) {
  static const char *const linear[] = {"item",
                                       "item + 3",
                                       "2 * item + 1",
                                       "1000 - item",
                                       "item * 3",
                                       "item + ($u & 7)",
                                       "item / 2 + 100",
                                       "(uchar)(item + 200)",
                                       "clamp((int)item - 9, 0, 200 + (int)($u & 255))",
                                       "(item + 50) % (100 + ($u & 511))",
                                       "item / (60 + ($u & 127))",
                                       "item < 70 ? 70 - item : item",
                                       "abs((int)item - 130)"};
  if (length >= 4 * RANDOM_MAX_ITEMS && !w->uniform_only && chance(w, 60))
    expand(w, UINT, linear[pick(w, COUNT_OF(linear))], depth);
  else if (depth >= MAX_DEPTH || chance(w, 30))
    text_format(&w->out, "%d", pick(w, length));
  else
    expand(w, UINT, arena_format(w->pool, "$i %% %d", length), depth);
}

static void put_element_at(writer *w, const symbol *array, int depth) {
  text_format(&w->out, "%s[", array->name);
  put_index(w, array->length, depth);
  text_add(&w->out, "]");
}

void put_element(writer *w, const symbol *array) { put_element_at(w, array, 1); }

static void put_swizzle(writer *w, int from, int to) {
  static const char *const halves[] = {".lo", ".hi", ".even", ".odd"};
  bool by_letter = from <= 4 && to <= 4 && chance(w, 50);
  if (from == 2 * to && chance(w, 50)) {
    text_add(&w->out, halves[pick(w, 4)]);
    return;
  }
  text_add(&w->out, by_letter ? "." : ".s");
  for (int i = 0; i < to; i++)
    text_append(&w->out, (by_letter ? "xyzw" : "0123456789abcdef") + pick(w, from), 1);
}

static bool has_base(const symbol *s, const symbol *like) { return s->type.base == like->type.base; }

static void put_symbol(writer *w, value_type type, const symbol *s, int depth) {
  bool loads_vector = type.lanes > 1 && s->length >= type.lanes && chance(w, 60);
  value_type converted = {type.base, s->type.lanes > 1 || loads_vector ? type.lanes : 1};
  bool saturates = is_float(s->type.base) && !is_float(type.base);
  text_format(&w->out, "(%s)(", spelling_of(w, type));
  if (s->type.base != type.base && (saturates || converted.lanes > 1))
    text_format(&w->out, "convert_%s%s", spelling_of(w, converted), saturates ? "_sat" : "");
  text_add(&w->out, "(");
  if (loads_vector) {
    text_format(&w->out, "vload%d(0, %s + (", type.lanes, s->name);
    put_index(w, s->length - type.lanes + 1, depth);
    text_add(&w->out, "))");
  } else if (s->length) {
    put_element_at(w, s, depth);
  } else {
    text_add(&w->out, s->name);
    if (s->type.lanes > 1 && (s->type.lanes != type.lanes || chance(w, 30)))
      put_swizzle(w, s->type.lanes, type.lanes);
  }
  text_add(&w->out, "))");
}

static void put_leaf(writer *w, value_type type, int depth) {
  const symbol *s = chance(w, 45) ? pick_symbol(w, has_base, &(symbol){.type = type}) : NULL;
  if (!s && chance(w, 75)) s = pick_symbol(w, NULL, NULL);
  if (s && !s->length && s->type.base == type.base && s->type.lanes == type.lanes && chance(w, 80)) {
    text_add(&w->out, s->name);
  } else if (s) {
    put_symbol(w, type, s, depth + 1);
  } else if (type.lanes == 1) {
    put_literal(w, type.base);
  } else {
    text_format(&w->out, "((%s)(", spelling_of(w, type));
    for (int i = 0; i < type.lanes; i++) {
      if (i) text_add(&w->out, ", ");
      put_literal(w, type.base);
    }
    text_add(&w->out, "))");
  }
}

// ---- Operators and built-ins ----

// A rule applies to a type that has all of its traits.
enum {
  INTEGER = 1,
  FLOATING = 2,
  SIGNED = 4 | INTEGER,
  UNSIGNED = 8 | INTEGER,
  SCALAR = 16,
  VECTOR = 32,
  NARROW = 64,
  WIDE = 128,
  EXTENDED = 256
};

static const struct {
  unsigned traits;
  const char *pattern;
} rules[] = {
    // Signed overflow is undefined in OpenCL, and wraps in weft.
    {INTEGER | SCALAR, "($W)$e + ($W)$e"},
    {INTEGER | SCALAR, "($W)$e - ($W)$n"},
    {INTEGER | SCALAR, "($W)$e * ($W)$e"},
    {INTEGER | SCALAR, "($W)$e << $n"},
    {INTEGER | VECTOR, "as_$T(as_$U($e) + as_$U($e))"},
    {INTEGER | VECTOR, "as_$T(as_$U($e) * as_$U($e))"},
    {UNSIGNED | WIDE, "$e + $e"},
    {UNSIGNED | WIDE, "$e * $s - $e"},
    {UNSIGNED | VECTOR, "$e << $e"},
    {NARROW | SCALAR, "$e + $e"},
    {NARROW | SCALAR, "-$e * 3 >> 1"},
    {INTEGER | EXTENDED, "$e + $e"},
    {INTEGER | EXTENDED, "$e * $e - $e"},
    {INTEGER, "$e & $e"},
    {INTEGER, "$e | $e"},
    {INTEGER, "$e ^ ~$e"},
    {INTEGER, "$e >> $e"},
    {INTEGER, "$e >> 3"},
    {INTEGER | SCALAR, "$e ^ $n"},
    {INTEGER, "$e / (($e & ($T)63) + ($T)1)"},
    {INTEGER, "$e / ($T)7"},
    {INTEGER, "$e % ($T)8"},
    {UNSIGNED, "$e % ($e | ($T)1)"},
    {SIGNED, "$e % (($e | ($T)-64) - ($T)1)"},
    {INTEGER, "min($e, $e)"},
    {INTEGER, "max($e, $e)"},
    {INTEGER, "clamp($e, ($T)3, ($T)100)"},
    {INTEGER, "mul_hi($e, $e)"},
    {INTEGER, "rotate($e, $e)"},
    {INTEGER, "add_sat($e, $e)"},
    {INTEGER, "sub_sat($e, $e)"},
    {INTEGER, "rhadd($e, $e)"},
    {INTEGER, "popcount($e) + clz($e) / ($T)2"},
    {INTEGER, "bitselect($e, $e, $e)"},
    {INTEGER, "convert_$T_sat($m)"},
    {INTEGER, "convert_$T_sat($f)"},
    {INTEGER, "convert_$T(fmin(fabs($f), 120))"},
    {INTEGER | SCALAR, "$c"},
    {SIGNED | VECTOR, "$e < $e"},
    {SIGNED | VECTOR, "!$e || $e"},
    {SIGNED | VECTOR | WIDE, "$p >= $p"},
    {FLOATING, "$e + $e"},
    {FLOATING, "$e - $s"},
    {FLOATING, "$e * $e"},
    {FLOATING, "$e * $e + $e"},
    {FLOATING, "$e / $e"},
    {FLOATING, "-$e"},
    {FLOATING, "-$e * ($T)3"},
    {FLOATING, "fmin($e, ($T)2)"},
    {FLOATING, "sqrt(fabs($e))"},
    {FLOATING, "fma($e, $e, $e)"},
    {FLOATING, "floor($e) - rint($e)"},
    {FLOATING, "ceil($e) + trunc($e)"},
    // Either zero is the minimum of two; adding zero hides which.
    {FLOATING, "fmin($e, $e) + 0"},
    {FLOATING, "fmax($e, $e) + 0"},
    {FLOATING, "convert_$T($f)"},
    {0, "convert_$T($m)"},
    {0, "select($e, $e, $k)"},
    {SCALAR, "$c ? $e : $e"},
    {SCALAR, "$v ? $e : $s"},
    {VECTOR, "$k ? $e : $e"},
    {VECTOR, "$s"},
};

static unsigned traits_of(const writer *w, value_type type) {
  unsigned kind = is_signed(type.base) ? SIGNED : UNSIGNED;
  return (is_float(type.base) ? FLOATING : kind) | (type.lanes == 1 ? SCALAR : VECTOR) |
         (weft_dtype_size(type.base) < 4 ? NARROW : WIDE) | (w->extended ? EXTENDED : 0);
}

// ---- Calls ----

static bool fits_parameter(const symbol *s, const symbol *parameter) {
  return s->length >= HELPER_ARRAY_LENGTH && has_base(s, parameter) && s->space == parameter->space &&
         (s->is_writable || !parameter->is_writable);
}

bool can_call(const writer *w, const helper *callee) {
  if (w->cost + w->here.repeats * callee->cost > MAX_COST) return false;
  if (callee->has_barriers && (!w->here.is_converged || w->here.is_sharing)) return false;
  for (int k = 0; k < callee->parameter_count; k++) {
    bool is_found = !callee->parameters[k].length;
    for (size_t i = 0; i < w->here.symbol_count; i++)
      is_found |= passes(w, i, fits_parameter, &callee->parameters[k]);
    if (!is_found) return false;
  }
  return true;
}

static void put_call_at(writer *w, const helper *callee, int depth) {
  w->cost += w->here.repeats * callee->cost;
  text_format(&w->out, "%s(%s", callee->name, callee->has_barriers ? "shared, board, " : "");
  expand(w, UINT, "$u", depth);
  for (int k = 0; k < callee->parameter_count; k++) {
    const symbol *parameter = &callee->parameters[k];
    if (!parameter->length) {
      expand(w, parameter->type, ", $e", depth);
      continue;
    }
    const symbol *array = pick_symbol(w, fits_parameter, parameter);
    text_format(&w->out, ", %s + (", array->name);
    put_index(w, array->length - HELPER_ARRAY_LENGTH + 1, depth + 1);
    text_add(&w->out, ")");
  }
  text_add(&w->out, ")");
}

void put_call(writer *w, const helper *callee) { put_call_at(w, callee, 1); }

static void put_expression(writer *w, value_type type, int depth) {
  w->cost += w->here.repeats;
  if (depth >= MAX_DEPTH || chance(w, 15 + 25 * depth)) {
    put_leaf(w, type, depth);
    return;
  }
  const helper *callee = w->helpers.count ? &w->helpers.items[pick(w, (int)w->helpers.count)] : NULL;
  if (callee && callee->result.base == type.base && callee->result.lanes == type.lanes &&
      !callee->has_effects && !w->uniform_only && chance(w, 40) && can_call(w, callee)) {
    put_call_at(w, callee, depth + 1);
    return;
  }
  int rule = pick(w, COUNT_OF(rules));
  while (rules[rule].traits & ~traits_of(w, type)) rule = pick(w, COUNT_OF(rules));
  text_format(&w->out, "((%s)(", spelling_of(w, type));
  expand(w, type, rules[rule].pattern, depth + 1);
  text_add(&w->out, "))");
}

static void put_condition(writer *w, int depth) {
  static const char *const by_item[] = {"item % 3 == 1", "item < 21", "item != 5", "item & 8", "item >= 64"};
  static const char *const of_scalars[] = {"$e < $e", "$e >= $e", "$e != $e", "$e <= $n",  "$i & 1",
                                           "$i % 3",  "$c && $c", "$c || $c", "!$c ^ !$c", "$e == $e"};
  static const char *const of_vectors[] = {"any($e < $e)", "all($e != $e)"};
  value_type type = pick_type(w);
  text_add(&w->out, "(");
  if (!w->uniform_only && chance(w, 20))
    text_add(&w->out, by_item[pick(w, COUNT_OF(by_item))]);
  else if (depth > MAX_DEPTH)
    expand(w, type, "$i & 2", depth);
  else if (type.lanes > 1 && chance(w, 30))
    expand(w, type, of_vectors[pick(w, COUNT_OF(of_vectors))], depth + 1);
  else
    expand(w, scalar_of(type.base), of_scalars[pick(w, COUNT_OF(of_scalars))], depth + 1);
  text_add(&w->out, ")");
}

static weft_dtype pick_integer(writer *w) {
  weft_dtype base = pick_type(w).base;
  return is_float(base) ? (weft_dtype)(WEFT_I8 + pick(w, 8)) : base;
}

static void put_part(writer *w, value_type type, char part, int depth) {
  weft_dtype mask = signed_of(type.base);
  bool is_long = mask == WEFT_I64, was_uniform_only = w->uniform_only;
  w->uniform_only |= part == 'u' || part == 'v';
  switch (part) {
  case 'T': text_add(&w->out, spelling_of(w, type)); break;
  case 'U': text_add(&w->out, spelling_of(w, (value_type){mask + (WEFT_U8 - WEFT_I8), type.lanes})); break;
  case 'W': text_add(&w->out, is_long ? "ulong" : "uint"); break;
  case 'e': put_expression(w, type, depth); break;
  case 's': put_expression(w, scalar_of(type.base), depth); break;
  case 'm': put_expression(w, (value_type){pick_integer(w), type.lanes}, depth); break;
  case 'f': put_expression(w, (value_type){chance(w, 50) ? WEFT_F32 : WEFT_F64, type.lanes}, depth); break;
  case 'k': put_expression(w, (value_type){mask, type.lanes}, depth); break;
  case 'p': put_expression(w, (value_type){is_long ? WEFT_F64 : WEFT_F32, type.lanes}, depth); break;
  case 'n': put_expression(w, scalar_of(pick_integer(w)), depth); break;
  case 'i':
  case 'u': put_expression(w, UINT, depth + 1); break;
  default: put_condition(w, depth); break;
  }
  w->uniform_only = was_uniform_only;
}

static void expand(writer *w, value_type type, const char *pattern, int depth) {
  for (const char *mark = strchr(pattern, '$'); mark; mark = strchr(pattern, '$')) {
    text_append(&w->out, pattern, (size_t)(mark - pattern));
    put_part(w, type, mark[1], depth);
    pattern = mark + 2;
  }
  text_add(&w->out, pattern);
}

void put(writer *w, value_type type, const char *pattern) { expand(w, type, pattern, 0); }

PRINTF_LIKE(3, 0)
static void put_formatted(writer *w, value_type type, const char *format, va_list arguments) {
  text pattern = {.pool = w->pool};
  text_format_with(&pattern, format, arguments);
  put(w, type, text_string(&pattern));
}

void put_format(writer *w, value_type type, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put_formatted(w, type, format, arguments);
  va_end(arguments);
}

void start_line(writer *w) { text_format(&w->out, "\n%*s", 2 * w->here.nesting, ""); }

void put_line(writer *w, value_type type, const char *format, ...) {
  start_line(w);
  va_list arguments;
  va_start(arguments, format);
  put_formatted(w, type, format, arguments);
  va_end(arguments);
}
