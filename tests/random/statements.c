// Declarations, assignments, calls and atomics. Every object has a value from its first line on.
#include "random/writer.h"

static const char *const space_names[] = {"", "local ", "global ", "constant "};

static bool is_array(const symbol *s, const symbol *like) {
  (void)like;
  return s->length > 0;
}

static bool is_assignable(const symbol *s, const symbol *like) {
  return s->is_writable && (!like || !s->is_uniform);
}

static bool is_like(const symbol *s, const symbol *like) {
  return s->length && s->type.base == like->type.base && s->space == like->space && s->name != like->name;
}

static bool is_whole(const symbol *s, const symbol *like) {
  (void)like;
  return s->is_whole;
}

void put_variable(writer *w) {
  symbol s = {.name = new_name(w, "v"), .is_writable = true};
  s.type = pick_type(w);
  w->uniform_only = chance(w, 35);
  // One that starts uniform and is later assigned under a branch is what tests the uniformity analysis.
  s.is_uniform = w->uniform_only && chance(w, 40);
  put_line(w, s.type, "$T %s = $e;", s.name);
  w->uniform_only = false;
  declare(w, s);
}

void put_array(writer *w, weft_dtype base) {
  symbol s = {.name = new_name(w, "a"), .type = scalar_of(base), .is_writable = true, .is_whole = true};
  s.length = chance(w, 10) ? 40 : HELPER_ARRAY_LENGTH + pick(w, 5);
  if (chance(w, 50))
    put_line(w, s.type, "$T %s[%d] = {$e, $e};", s.name, s.length);
  else
    put_line(w, s.type, "$T %s[%d]; for (int k = 0; k < %d; k++) %s[k] = ($T)(k * 5 + ($i & 63));", s.name,
             s.length, s.length, s.name);
  declare(w, s);
}

static void declare_member(writer *w, const char *object, const char *member, weft_dtype base, int length) {
  declare(w, (symbol){.name = arena_format(w->pool, "%s%s", object, member),
                      .type = scalar_of(base),
                      .length = length,
                      .is_writable = true});
}

static void put_record(writer *w) {
  const char *name = new_name(w, "r"), *object = name;
  put_line(w, scalar_of(w->field_types[0]), "struct record %s[2] = {{$e, ", name);
  put(w, scalar_of(w->field_types[1]), "{$e}, ");
  put(w, scalar_of(w->field_types[2]), "$e}};");
  put_line(w, UINT, chance(w, 50) ? "%s[$i & 1] = turned(%s[0]);" : "%s[1] = %s[$i & 1];", name, name);
  if (chance(w, 50)) {
    object = new_name(w, "p");
    put_line(w, UINT, "struct record *%s = %s + ($i & 1);", object, name);
  }
  declare_member(w, object, "->first", w->field_types[0], 0);
  declare_member(w, object, "->middle", w->field_types[1], HELPER_ARRAY_LENGTH);
  declare_member(w, name, "[1].last", w->field_types[2], 0);
}

// Only the union's own members are named, since C lets a compiler assume that pointers of two types differ.
static void put_union(writer *w) {
  const char *name = new_name(w, "u");
  put_line(w, scalar_of(WEFT_U64), "union overlay %s = {$e};", name);
  declare_member(w, name, ".whole", WEFT_U64, 0);
  declare_member(w, name, ".halves[1]", WEFT_I32, 0);
  declare_member(w, name, ".bytes[item & 7]", WEFT_I8, 0);
}

static bool put_pointer(writer *w) {
  const symbol *first = pick_symbol(w, is_array, NULL);
  const symbol *second = first ? pick_symbol(w, is_like, first) : NULL;
  if (!second || first->length < 3) return false;
  symbol s = {.name = new_name(w, "p"),
              .type = first->type,
              .length = first->length - 1 < second->length ? first->length - 1 : second->length,
              .space = first->space,
              .is_writable = first->is_writable && second->is_writable};
  put_line(w, s.type, "%s%s$T *%s = ", space_names[s.space], s.is_writable ? "" : "const ", s.name);
  if (chance(w, 50))
    put_format(w, s.type, "$c ? %s + 1 : %s;", first->name, second->name);
  else
    put_format(w, s.type, "%s; if ($c) %s = &%s[$i & 1];", second->name, s.name, first->name);
  declare(w, s);
  return true;
}

// Starts a line with something that can be assigned, and gives its type.
static value_type put_target(writer *w, const symbol *s) {
  start_line(w);
  if (s->length) {
    put_element(w, s);
    return s->type;
  }
  text_add(&w->out, s->name);
  if (s->type.lanes == 1 || chance(w, 60)) return s->type;
  int lane = pick(w, s->type.lanes);
  text_format(&w->out, ".s%x", lane);
  if (chance(w, 50)) return scalar_of(s->type.base);
  text_format(&w->out, "%x", (lane + 1) % s->type.lanes);
  return (value_type){s->type.base, 2};
}

static bool put_assignment(writer *w) {
  static const char *const on_floats[] = {" += $e;", " *= $e;", " -= $e;"};
  static const char *const on_integers[] = {" ^= $e;", " |= $e;", " >>= 1;", " += $e;", " -= $e;", "++;"};
  const symbol *s = pick_symbol(w, is_assignable, w->here.is_converged ? NULL : &(symbol){0});
  if (!s) return false;
  if (s->length >= 4 && chance(w, 15)) {
    put_line(w, (value_type){s->type.base, 4}, "vstore4($e, 0, %s + $i %% %d);", s->name, s->length - 3);
    return true;
  }
  w->uniform_only = s->is_uniform || chance(w, 10);
  value_type type = put_target(w, s);
  bool may_overflow = type.base <= WEFT_I64 && (type.base >= WEFT_I32 || type.lanes > 1) && !w->extended;
  if (chance(w, 50))
    put(w, type, " = $e;");
  else
    put(w, type, is_float(type.base) ? on_floats[pick(w, 3)] : on_integers[pick(w, may_overflow ? 3 : 6)]);
  w->uniform_only = false;
  return true;
}

void put_mix(writer *w, const symbol *s) {
  const char *bits = s->type.base == WEFT_F32 ? "float_bits" : s->type.base == WEFT_F64 ? "double_bits" : "";
  if (s->length) {
    put_line(w, UINT, "for (int k = 0; k < %d; k++) hash = MIX(hash, %s(%s[k]));",
             s->length < 8 ? s->length : 8, bits, s->name);
  } else if (s->type.lanes == 1) {
    put_line(w, UINT, "hash = MIX(hash, %s(%s));", bits, s->name);
  } else {
    for (int lane = 0; lane < s->type.lanes; lane += 1 + lane / 3)
      put_line(w, UINT, "hash = MIX(hash, %s(%s.s%x));", bits, s->name, lane);
  }
}

static bool put_helper_call(writer *w) {
  const helper *callee = w->helpers.count ? &w->helpers.items[pick(w, (int)w->helpers.count)] : NULL;
  if (!callee || !can_call(w, callee)) return false;
  symbol result = {.name = new_name(w, "v"), .type = callee->result, .is_writable = true};
  put_line(w, result.type, "$T %s = ", result.name);
  put_call(w, callee);
  text_add(&w->out, ";");
  declare(w, result);
  put_mix(w, &result);
  return true;
}

// Each cell sees one operation, which commutes with itself.
static bool put_atomic(writer *w) {
  static const char *const patterns[] = {
      "atomic_add(&totals[$i % 4], $i);",
      "atomic_inc(&totals[4]);",
      "atomic_sub(&totals[5], $i);",
      "atomic_max(&totals[6 + ($i & 1)], $i);",
      "atomic_min((global int *)totals + 8, (int)$i);",
      "atomic_xor(&totals[9], $i);",
      "atomic_or(&totals[10], 1U << $i);",
      "add_by_swapping(&totals[11], $i);",
      "atom_add((global ulong *)totals + 6, (ulong)$n);",
  };
  if (w->function) return false;
  if (w->extended && chance(w, 30))
    put_line(w, UINT, "accumulate(&sums[$i %% 5], (long)$n);");
  else if (w->cooperates && chance(w, 40))
    put_line(w, UINT, "atomic_add(&counts[$i & 1], $i);");
  else
    put_line(w, UINT, "%s", patterns[pick(w, COUNT_OF(patterns))]);
  return true;
}

static bool put_guarded_division(writer *w) {
  value_type type = scalar_of(chance(w, 50) ? WEFT_I32 : WEFT_I64);
  const char *name = new_name(w, "d");
  put_line(w, type, "$T %s = $c ? 0 : $e; if (%s > 0) hash = MIX(hash, $e / %s);", name, name, name);
  return true;
}

// The one access of the kernel that may be out of bounds.
static bool put_risky_access(writer *w) {
  const symbol *s =
      w->extended && !w->kernel->may_fault && chance(w, 40) ? pick_symbol(w, is_whole, NULL) : NULL;
  if (!s) return false;
  w->kernel->may_fault = true;
  const char *indices[] = {arena_format(w->pool, "$c ? %d : 0", s->length), "$c && $c ? -1 : 1",
                           arena_format(w->pool, "(int)item + %d", s->length - 1 - pick(w, 150)),
                           "(long)($i & 1) << 35"};
  const char *index = indices[pick(w, COUNT_OF(indices))];

  if (s->is_writable && chance(w, 50))
    put_line(w, s->type, "%s[%s] = $e;", s->name, index);
  else
    put_line(w, s->type, "hash = MIX(hash, %s[%s] > 1);", s->name, index);
  return true;
}

static bool try_statement(writer *w) {
  int kind = pick(w, 100);
  if (kind < 28) return put_control(w);
  if (kind < 38) return w->cooperates && put_cooperation(w);
  if (kind < 46) return put_helper_call(w);
  if (kind < 51) return put_pointer(w);
  if (kind < 55) return put_atomic(w);
  if (kind < 57) return put_risky_access(w);
  if (kind < 58) return put_guarded_division(w);
  if (kind < 60)
    put_record(w);
  else if (kind < 61)
    put_union(w);
  else if (kind < 63)
    put_array(w, pick_type(w).base);
  else if (kind < 68)
    put_variable(w);
  else if (kind < 78)
    put_mix(w, pick_symbol(w, NULL, NULL));
  else
    return put_assignment(w);
  return true;
}

void put_statements(writer *w, int count) {
  for (int i = 0; i < count && (i == 0 || w->statements_left > 0); i++) {
    w->statements_left--;
    while (!try_statement(w)) continue;
  }
}
