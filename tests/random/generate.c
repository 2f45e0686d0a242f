// The frame of a random kernel: its range, its helpers, and how its results are stored.
#include "random/writer.h"

enum { INPUTS = 4 * RANDOM_MAX_ITEMS + 32, OWN = HELPER_ARRAY_LENGTH };

const random_buffer random_buffers[RANDOM_BUFFERS] = {
    {"results", WEFT_U64, (size_t)2 * RANDOM_MAX_ITEMS, false},
    {"bytes", WEFT_U8, RANDOM_MAX_ITEMS, false},
    {"reals", WEFT_F32, (size_t)2 * RANDOM_MAX_ITEMS, false},
    {"rows", WEFT_I32, (size_t)OWN *RANDOM_MAX_ITEMS, false},
    {"boards", WEFT_U32, RANDOM_MAX_ITEMS, false},
    {"totals", WEFT_U32, 16, false},
    {"sums", WEFT_I64, 5, false},
    {"in_short", WEFT_I16, INPUTS, true},
    {"in_int", WEFT_I32, INPUTS, true},
    {"in_ulong", WEFT_U64, INPUTS, true},
    {"in_float", WEFT_F32, INPUTS, true},
    {"in_double", WEFT_F64, INPUTS, true},
};

static const char preamble[] =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#define AT(axis) (get_global_id(axis) - get_global_offset(axis))\n"
    "#define LINEAR(id, size) (id(0) + size(0) * (id(1) + size(1) * id(2)))\n"
    "#define MIX(hash, x) (((hash) << 5 | (hash) >> 59) + (ulong)(x) + 1)\n"
    "ulong float_bits(float x) { return x != x ? 1 : as_uint(x); }\n"
    "ulong double_bits(double x) { return x != x ? 1 : as_ulong(x); }\n"
    "void add_by_swapping(volatile global uint *p, uint x) { uint seen = *p, old; "
    "do { old = seen; seen = atomic_cmpxchg(p, old, old + x); } while (seen != old); }\n"
    "union overlay { ulong whole; int halves[2]; char bytes[8]; };\n"
    "constant int table[7] = {3, -1, 400000, 15, -92, 65, 35};";

static void choose_range(writer *w) {
  static const size_t groups[][3] = {{1, 1, 1},  {7, 1, 1},   {16, 1, 1}, {32, 1, 1}, {45, 1, 1},
                                     {64, 1, 1}, {128, 1, 1}, {3, 5, 1},  {8, 8, 1},  {16, 2, 1},
                                     {1, 9, 1},  {33, 3, 1},  {2, 3, 2},  {4, 4, 4},  {17, 1, 3}};
  weft_range *range = &w->kernel->range;
  const size_t *group = groups[pick(w, COUNT_OF(groups))];
  range->rank = group[2] > 1 ? 3 : group[1] > 1 ? 2 : 1;
  bool is_ragged = w->extended && chance(w, 60), has_offset = chance(w, 30);
  size_t items = group[0] * group[1] * group[2];
  for (int axis = 0; axis < 3; axis++) {
    size_t count = axis < range->rank ? 1 + (size_t)pick(w, 3) : 1;
    if (items * count > RANDOM_MAX_ITEMS / 2) count = 1;
    items *= count;
    range->group[axis] = group[axis];
    range->size[axis] = count * group[axis] - (is_ragged ? (size_t)pick(w, (int)group[axis]) : 0);
    range->offset[axis] = has_offset && axis < range->rank ? (size_t)pick(w, 1000) : 0;
  }
  if (!w->sees_groups && chance(w, 60)) range->group[0] = range->group[1] = range->group[2] = 0;
}

static void choose_types(writer *w) {
  static const int lanes[] = {2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 8, 8, 16};
  w->palette[0] = scalar_of(WEFT_I32);
  for (int i = 1; i < PALETTE_SIZE; i++) {
    w->palette[i] = scalar_of((weft_dtype)(chance(w, 20) ? WEFT_F32 + pick(w, 2) : WEFT_I8 + pick(w, 10)));
    if (i == 1 && chance(w, 50)) w->palette[i].lanes = lanes[pick(w, COUNT_OF(lanes))];
  }
  for (size_t i = 0; i < COUNT_OF(w->field_types); i++) w->field_types[i] = pick_type(w).base;

  put_line(w, scalar_of(w->field_types[0]), "struct record { $T first; ");
  put_format(w, scalar_of(w->field_types[1]), "$T middle[%d]; ", HELPER_ARRAY_LENGTH);
  put(w, scalar_of(w->field_types[2]), "$T last; };");
  put_line(w, UINT,
           "struct record turned(struct record r) { r.middle[3] = r.middle[0]; r.last = 9; return r; }");
}

static void declare_value(writer *w, const char *name, weft_dtype base, bool is_uniform) {
  declare(w, (symbol){.name = name, .type = scalar_of(base), .is_uniform = is_uniform});
}

// What every function has. Its first parameter, `knob`, is the same throughout a group.
static void open_function(writer *w, int statements) {
  static const weft_dtype item_types[] = {WEFT_I32, WEFT_I32, WEFT_U32, WEFT_U64};
  w->here.nesting = w->here.repeats = 1;
  w->statements_left = statements;
  w->cost = 0;
  declare_value(w, "knob", WEFT_U32, true);
  declare(w, (symbol){"table", scalar_of(WEFT_I32), 7, IN_CONSTANT, .is_uniform = true, .is_whole = true});

  weft_dtype item_type = item_types[pick(w, COUNT_OF(item_types))];
  put_line(w, scalar_of(item_type), "const $T item = %s;",
           w->kernel->range.rank == 1 ? "AT(0)" : "LINEAR(AT, get_global_size)");
  declare_value(w, "item", item_type, false);
  declare_value(w, "((int)get_global_id(0))", WEFT_I32, false);
  declare_value(w, "get_global_id(1)", WEFT_U64, false);
  if (w->sees_groups) {
    put_line(w, UINT, "const int lid = LINEAR(get_local_id, get_local_size);");
    put_line(w, UINT, "const int team = LINEAR(get_group_id, get_num_groups);");
    declare_value(w, "lid", WEFT_I32, false);
    declare_value(w, "team", WEFT_I32, true);
  }
  put_line(w, UINT, "ulong hash = item * 2654435761UL;");
  declare_value(w, "((uint)(hash ^ hash >> 29))", WEFT_U32, false);
}

static void put_parameter(writer *w, helper *h, symbol *parameter) {
  static const weft_dtype input_types[] = {WEFT_I16, WEFT_I32, WEFT_U64, WEFT_F32, WEFT_F64};
  int kind = pick(w, 10);
  *parameter = (symbol){.name = new_name(w, "x"), .is_writable = kind > 0};
  parameter->type = pick_type(w);
  parameter->length = kind < 3 ? HELPER_ARRAY_LENGTH : 0;
  if (kind == 0) {
    parameter->type = scalar_of(input_types[pick(w, COUNT_OF(input_types))]);
    parameter->space = IN_GLOBAL;
  } else if (kind < 3) {
    parameter->type = scalar_of(w->field_types[1]);
    h->has_effects = true;
  }
  put_format(w, parameter->type, ", %s$T %s%s", kind == 0 ? "global const " : "", kind < 3 ? "*" : "",
             parameter->name);
  declare(w, *parameter);
}

// The call of itself comes between statements, so that values are alive across it.
static void put_recursion(writer *w, const helper *h) {
  symbol result = {.name = new_name(w, "v"), .type = h->result, .is_writable = true};
  put_line(w, h->result, "$T %s = (knob & 3) && $c ? %s(knob - 1", result.name, h->name);
  for (int k = 0; k < h->parameter_count; k++) {
    const symbol *parameter = &h->parameters[k];
    if (!parameter->length)
      put(w, parameter->type, ", $e");
    else
      text_format(&w->out, ", %s", parameter->is_writable ? "own" : parameter->name);
  }
  put(w, h->result, ") : $e;");
  declare(w, result);
  put_mix(w, &result);
  w->kernel->recurses = true;
}

static void put_helper(writer *w) {
  helper h = {.name = new_name(w, "helper")};
  h.result = pick_type(w);
  h.parameter_count = 1 + pick(w, HELPER_PARAMETERS);
  h.has_effects = h.has_barriers = w->cooperates && chance(w, 40);
  bool recurses = w->extended && !h.has_barriers && chance(w, 20);
  w->function = &h;
  w->here = (place){.is_converged = h.has_barriers, .give_back = {"return $e;", h.has_barriers}};

  put_line(w, h.result, "$T %s(%suint knob", h.name,
           h.has_barriers ? "local uint *shared, global uint *board, " : "");
  for (int k = 0; k < h.parameter_count; k++) put_parameter(w, &h, &h.parameters[k]);
  text_add(&w->out, ") {");
  open_function(w, chance(w, 20) ? 14 : 4);
  put_variable(w);
  if (w->extended && chance(w, 25)) {
    put_line(w, UINT, "static uint calls = 5; hash += calls++;");
    h.has_effects = true;
  }
  // A callee's effects count as this one's.
  for (size_t i = 0; i < w->helpers.count; i++)
    h.has_effects |= w->extended && w->helpers.items[i].has_effects;
  if (recurses) {
    symbol own = {"own", scalar_of(w->field_types[1]), HELPER_ARRAY_LENGTH, .is_writable = true};
    put_line(w, own.type, "$T own[%d] = {$e, $e};", own.length);
    declare(w, own);
    put_statements(w, 2);
    put_recursion(w, &h);
    put_mix(w, &own);
  }
  put_statements(w, 14);
  put_line(w, h.result,
           is_float(h.result.base) ? "return $e + ($T)(hash %% 251);" : "return $e ^ ($T)(hash %% 65521);");
  text_add(&w->out, "\n}");
  h.cost = w->cost * (recurses ? 4 : 1);
  LIST_PUSH(w->pool, w->helpers, h);
}

static void put_signature(writer *w) {
  w->function = NULL;
  w->here = (place){.is_converged = true};
  put_line(w, UINT, "kernel void random_kernel(");
  for (int i = 0; i < RANDOM_BUFFERS; i++) {
    const random_buffer *b = &random_buffers[i];
    put_format(w, scalar_of(b->dtype), "global %s$T *%s, ", b->is_input ? "const " : "", b->name);
    if (b->is_input)
      declare(w, (symbol){b->name, scalar_of(b->dtype), (int)b->count, IN_GLOBAL, .is_uniform = true,
                          .is_whole = true});
  }
  text_format(&w->out, "uint knob%s) {", w->kernel->takes_local ? ", local uint *shared" : "");
}

static void declare_own_memory(writer *w) {
  put_line(w, UINT, "global int *row = rows + %d * item;", OWN);
  declare(w, (symbol){"row", scalar_of(WEFT_I32), OWN, IN_GLOBAL, .is_writable = true});
  declare(w, (symbol){"bytes[item]", scalar_of(WEFT_U8), .is_writable = true});
  declare(w, (symbol){"reals[2 * item + 1]", scalar_of(WEFT_F32), .is_writable = true});
  declare(w, (symbol){"reals[2 * item]", scalar_of(WEFT_F32), .is_writable = true});
  if (!w->cooperates) return;

  if (!w->kernel->takes_local) put_line(w, UINT, "local uint shared[%d];", RANDOM_MAX_GROUP);
  value_type type = scalar_of(pick_type(w).base);
  put_line(w, type, "local uint counts[2]; local $T slots[%d];", RANDOM_MAX_GROUP);
  put_line(w, UINT,
           "global uint *board = boards + team * get_local_size(0) * get_local_size(1) * get_local_size(2);");
  put_line(w, type, "shared[lid] = lid; slots[lid] = $e; if (lid == 0) counts[0] = counts[1] = 0;");
  put_line(w, UINT, "barrier(CLK_LOCAL_MEM_FENCE);");
  declare(w, (symbol){"slots[lid]", type, .is_writable = true});
}

static void put_kernel(writer *w) {
  put_signature(w);
  open_function(w, 8 + pick(w, 16));
  declare_own_memory(w);
  size_t first_result = w->here.symbol_count;
  for (int i = 0; i < 4; i++) put_variable(w);
  for (int i = pick(w, 3); i > 0; i--) put_array(w, w->field_types[1]);

  // In OpenCL, an item may return before a barrier only with its whole group.
  w->here.give_back = (way_out){"{ results[item] = hash; return; }", w->cooperates && !w->returns_early};
  put_statements(w, w->statements_left);
  if (w->cooperates)
    put_line(w, UINT,
             "barrier(CLK_LOCAL_MEM_FENCE); hash = MIX(hash, counts[0] ^ counts[1] ^ (slots[0] > 3));");

  put_line(w, UINT, "results[item] = hash;");
  for (size_t i = first_result; i < w->here.symbol_count; i++) put_mix(w, &w->symbols.items[i]);
  put_line(w, UINT, "results[%d + item] = hash;", RANDOM_MAX_ITEMS);
  text_add(&w->out, "\n}\n");
}

random_kernel random_generate(arena *pool, uint64_t seed, bool extended) {
  random_kernel kernel = {0};
  writer w = {.pool = pool, .out = {.pool = pool}, .state = seed, .kernel = &kernel, .extended = extended};
  kernel.has_barriers = w.cooperates = chance(&w, 45);
  w.sees_groups = w.cooperates || chance(&w, 25);
  w.returns_early = extended && chance(&w, 60);
  kernel.takes_local = w.cooperates && chance(&w, 30);
  choose_range(&w);

  if (extended) text_add(&w.out, "#include <weft/reduce.h>\n");
  text_add(&w.out, preamble);
  choose_types(&w);
  for (int i = pick(&w, 4); i > 0; i--) put_helper(&w);
  put_kernel(&w);
  kernel.source = text_string(&w.out);
  return kernel;
}
