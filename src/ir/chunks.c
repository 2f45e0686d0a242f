#include "ir/chunks.h"

#include "ir/passes.h"

// So many private sums may become variables.
enum { MOST_UNROLLED = 64 };

typedef struct {
  ir_memory *target, *rows, *sums;
  ir_cell cell;
} summed;

typedef struct {
  ir_program *program;
  ir_builder b;
  uint32_t first_scalar;
  summed *sums; // By parameter.
} chunker;

static ir_parameter *add_parameter(chunker *c, ir_parameter parameter) {
  ir_kernel *kernel = c->program->kernel;
  LIST_PUSH(c->b.module->pool, kernel->parameters, parameter);
  LIST_PUSH(c->b.module->pool, kernel->entry->parameters, parameter.memory ? IR_VOID : IR_I64);
  return &kernel->parameters.items[kernel->parameters.count - 1];
}

static void add_rows(chunker *c, size_t index, ir_sum_plan plan) {
  ir_parameter rows = c->program->kernel->parameters.items[index];
  summed *s = &c->sums[index];
  s->target = rows.memory;
  s->cell = rows.dtype == WEFT_F32                                        ? IR_CELL_F32
            : rows.dtype == WEFT_F64                                      ? IR_CELL_F64
            : rows.element_size / (rows.lanes == 3 ? 4 : rows.lanes) == 4 ? IR_CELL_I32
                                                                          : IR_CELL_I64;
  s->rows = rows.memory = ir_new_memory(c->b.module, IR_GLOBAL, "rows", 0, rows.at);
  s->rows->parameter = (int)c->program->kernel->parameters.count;
  s->rows->is_unshared = plan.in_row;
  rows.lanes = 1;
  rows.element_size = s->rows->element_size = ir_cell_size(s->cell);
  rows.accumulates = false;
  add_parameter(c, rows);
  if (!plan.private_cells) return;
  s->sums = ir_new_memory(c->b.module, IR_PRIVATE, "sums", (uint64_t)plan.private_cells * rows.element_size,
                          rows.at);
  s->sums->owner = c->b.function;
}

static ir_op addition(ir_cell cell) { return ir_is_float(ir_cell_type(cell)) ? IR_FADD : IR_ADD; }

static ir_instr *row_offset(ir_builder *b, const summed *s, ir_instr *chunk, ir_instr *offset) {
  uint32_t size = ir_cell_size(s->cell);
  ir_instr *cells = s->sums ? ir_int(b, IR_I64, (int64_t)(s->sums->size / size))
                            : ir_binary_int(b, IR_UDIV, ir_memory_size(b, s->target), size);
  return ir_binary(b, IR_ADD, ir_binary_int(b, IR_MUL, ir_binary(b, IR_MUL, chunk, cells), size), offset);
}

static void redirect(const chunker *c, ir_builder *b, ir_instr *instr, ir_instr *chunk) {
  int parameter = instr->access.memory->parameter;
  const summed *s = parameter < 0 ? NULL : &c->sums[parameter];
  if (!s || !s->rows || s->cell != instr->access.cell) return;
  if (!s->sums) {
    instr->access.memory = s->rows;
    instr->args[0] = row_offset(b, s, chunk, instr->args[0]);
    return;
  }
  instr->op = IR_STORE;
  instr->access = ir_cell_access(s->sums, s->cell);
  instr->args[1] = ir_binary(b, addition(s->cell), ir_load(b, instr->access, instr->args[0]), instr->args[1]);
}

// Opens a loop over the cells of the private sums, and gives the offset of each.
static ir_builder each_cell(ir_builder *outer, const summed *s, bool unrolled, ir_instr **offset) {
  uint32_t size = ir_cell_size(s->cell);
  ir_variable *next = ir_new_variable(outer->module, outer->function, IR_I64, "cell");
  ir_set(outer, next, ir_int(outer, IR_I64, 0));
  ir_instr *loop = ir_statement(outer, IR_LOOP);
  loop->unroll = unrolled && s->sums->size / size <= MOST_UNROLLED ? IR_UNROLL_FULLY : 1;
  ir_builder b = ir_builder_inside(outer, &loop->body);
  ir_instr *cell = ir_get(&b, next);
  ir_break_if(&b, ir_binary_int(&b, IR_EQ, cell, (int64_t)(s->sums->size / size)), loop);
  ir_set(&b, next, ir_binary_int(&b, IR_ADD, cell, 1));
  *offset = ir_binary_int(&b, IR_MUL, cell, size);
  return b;
}

static void clear_sums(ir_builder *outer, const summed *s) {
  ir_instr *offset = NULL;
  ir_builder b = each_cell(outer, s, true, &offset);
  ir_instr *zero = ir_const(&b, ir_cell_type(s->cell), 0);
  ir_store(&b, ir_cell_access(s->sums, s->cell), offset, &zero);
}

// Through a copy, so that the sums may be variables while one loop reduces them all.
static void publish_sums(chunker *c, const summed *s, ir_instr *chunk) {
  ir_memory *copy = ir_new_memory(c->b.module, IR_PRIVATE, "sums", s->sums->size, s->sums->at);
  copy->owner = c->b.function;
  ir_instr *offset = NULL;
  ir_builder b = each_cell(&c->b, s, true, &offset);
  ir_instr *sum = ir_load(&b, ir_cell_access(s->sums, s->cell), offset);
  ir_store(&b, ir_cell_access(copy, s->cell), offset, &sum);

  b = each_cell(&c->b, s, false, &offset);
  sum = ir_unary(&b, IR_COLLECTIVE, ir_load(&b, ir_cell_access(copy, s->cell), offset));
  sum->collective.what = IR_REDUCE;
  sum->collective.combine = addition(s->cell);
  b = ir_builder_inside(
      &b, &ir_if(&b, ir_binary_int(&b, IR_EQ, ir_linear_local_id(&b, &c->program->variant), 0))->body);
  ir_store(&b, ir_cell_access(s->rows, s->cell), row_offset(&b, s, chunk, offset), &sum);
}

static ir_instr *scalar(const chunker *c, ir_builder *b, uint32_t which) {
  return ir_param(b, c->first_scalar + which);
}

static ir_instr *users_view(const chunker *c, ir_builder *b, const ir_instr *query,
                            ir_instr *const *group_id) {
  uint32_t axis = query->query.axis;
  switch (query->query.what) {
  case IR_GROUP_ID: return group_id[axis];
  case IR_GLOBAL_SIZE: return scalar(c, b, IR_CHUNK_SIZE + axis);
  case IR_GROUP_COUNT: return scalar(c, b, IR_CHUNK_GROUP_COUNT + axis);
  case IR_GLOBAL_ID: {
    ir_instr *first = ir_binary_int(b, IR_MUL, group_id[axis], c->program->variant.group[axis]);
    first = ir_binary(b, IR_ADD, first, ir_ask(b, IR_GLOBAL_OFFSET, axis));
    return ir_binary(b, IR_ADD, first, ir_ask(b, IR_LOCAL_ID, axis));
  }
  default: return NULL;
  }
}

// The plan fixes the size of a target with private sums, which settles the checks of constant indices.
static ir_instr *planned_size(const chunker *c, ir_builder *b, const ir_memory *memory) {
  const ir_memory *sums = memory->parameter < 0 ? NULL : c->sums[memory->parameter].sums;
  return sums ? ir_const(b, IR_I64, sums->size) : NULL;
}

static void report_turn(ir_builder *b, ir_instr *check, ir_instr *turn) {
  ir_become(b, check, IR_CHECK, 3, (ir_instr *[]){check->args[0], check->args[1], turn});
}

// Other functions learn the turn from a static.
static void share_turn(ir_builder *entry, ir_instr *turn) {
  ir_module *module = entry->module;
  ir_access shared = ir_cell_access(NULL, IR_CELL_I32);
  for (size_t k = 0; module->functions.items[k] != entry->function; k++) {
    IR_WALK (instr, module->functions.items[k]) {
      if (instr->op != IR_CHECK) continue;
      if (!shared.memory) shared.memory = ir_new_memory(module, IR_STATIC, "turn", 4, instr->at);
      ir_builder b = ir_builder_before(module, module->functions.items[k], instr);
      report_turn(&b, instr, ir_load(&b, shared, ir_int(&b, IR_I64, 0)));
    }
  }
  if (shared.memory) ir_store(entry, shared, ir_int(entry, IR_I64, 0), &turn);
}

// Counts on with carries, since division is slow on a GPU.
static void step_group(const chunker *c, ir_builder *b, ir_variable *const *place,
                       ir_instr *const *group_id) {
  ir_instr *carry = ir_int(b, IR_I64, 1);
  for (uint32_t axis = 0; axis < 3; axis++) {
    ir_instr *next = ir_binary(b, IR_ADD, group_id[axis], carry);
    ir_instr *wraps = axis < 2 ? ir_binary(b, IR_EQ, next, scalar(c, b, IR_CHUNK_GROUP_COUNT + axis))
                               : ir_const(b, IR_BOOL, 0);
    ir_set(b, place[axis], ir_select(b, wraps, ir_int(b, IR_I64, 0), next));
    carry = ir_convert(b, IR_ZEXT, IR_I64, wraps);
  }
}

static void loop_over_groups(chunker *c, ir_instr *work, ir_instr *chunk) {
  ir_builder *outer = &c->b;
  ir_instr *turns = scalar(c, outer, IR_CHUNK_TURNS), *first = ir_binary(outer, IR_MUL, chunk, turns);
  ir_instr *rest = first, *groups = ir_int(outer, IR_I64, 1);
  ir_variable *place[3], *counter = ir_new_variable(outer->module, outer->function, IR_I32, "turn");
  for (uint32_t axis = 0; axis < 3; axis++) {
    ir_instr *count = scalar(c, outer, IR_CHUNK_GROUP_COUNT + axis);
    place[axis] = ir_new_variable(outer->module, outer->function, IR_I64, "group");
    ir_set(outer, place[axis], ir_binary(outer, IR_UREM, rest, count));
    rest = ir_binary(outer, IR_UDIV, rest, count);
    groups = ir_binary(outer, IR_MUL, groups, count);
  }
  turns = ir_convert(outer, IR_NARROW, IR_I32,
                     ir_binary(outer, IR_UMIN, turns, ir_binary(outer, IR_SUB, groups, first)));

  ir_instr *loop = ir_statement(outer, IR_LOOP);
  ir_builder b = ir_builder_inside(outer, &loop->body);
  ir_instr *turn = ir_get(&b, counter), *group_id[3];
  ir_break_if(&b, ir_binary(&b, IR_EQ, turn, turns), loop);
  for (uint32_t axis = 0; axis < 3; axis++) group_id[axis] = ir_get(&b, place[axis]);
  share_turn(&b, turn);
  ir_move(&b, work);
  if (c->program->kernel->cooperates) ir_statement(&b, IR_BARRIER); // The next turn reuses local memory.
  ir_set(&b, counter, ir_binary_int(&b, IR_ADD, turn, 1));
  step_group(c, &b, place, group_id);

  IR_WALK_INSIDE (instr, work) {
    b = ir_builder_before(outer->module, outer->function, instr);
    if (instr->op == IR_QUERY) instr->replacement = users_view(c, &b, instr, group_id);
    if (instr->op == IR_MEMORY_SIZE) instr->replacement = planned_size(c, &b, instr->memory);
    if (instr->op == IR_CHECK) report_turn(&b, instr, turn);
    if (instr->op == IR_ACCUMULATE) redirect(c, &b, instr, chunk);
  }
  ir_update_function(outer->function);
}

static void describe(ir_kernel *kernel, const ir_variant *variant, bool reduces) {
  for (int axis = 0; axis < 3; axis++) kernel->required_group[axis] = variant->group[axis];
  kernel->sees_groups = kernel->is_chunked = true;
  kernel->cooperates |= reduces;
  kernel->local_bytes += reduces ? 8 * (uint64_t)ir_group_items(variant) : 0;
  for (size_t k = 0; k < kernel->parameters.count; k++) kernel->parameters.items[k].accumulates = false;
  kernel->uses_atomics64 = false;
  IR_WALK (instr, kernel->entry) {
    kernel->uses_atomics64 |=
        ir_is_access(instr) && instr->op >= IR_ATOMIC && ir_cell_size(instr->access.cell) == 8;
  }
}

ir_module *ir_chunk_kernel(arena *pool, const ir_module *module, const ir_kernel *kernel,
                           const ir_variant *variant, const ir_sum_plan *plans, uint64_t stack_bytes) {
  ir_variant any_launch = *variant;
  any_launch.partial_groups = any_launch.has_offset = any_launch.wide = any_launch.overlap = true;
  any_launch.extra_bits = 32;
  ir_program *program = ir_lower_to_memories(pool, module, kernel, &any_launch, stack_bytes);
  if (!kernel->cooperates || module->ragged) ir_dismiss_surplus_items(program);
  ir_function *entry = program->kernel->entry;
  ir_instr *work = ir_single_exit(program->module, entry);

  size_t count = kernel->parameters.count;
  chunker c = {program, ir_builder_at_end(program->module, entry), (uint32_t)count,
               ARENA_ARRAY(pool, summed, count)};
  ir_parameter number = {
      .name = "chunking", .type_name = "long", .dtype = WEFT_I64, .lanes = 1, .element_size = 8};
  for (int k = 0; k < IR_CHUNK_SCALARS; k++) add_parameter(&c, number);
  bool reduces = false;
  for (size_t k = 0; k < count; k++) {
    if (plans[k].private_cells || plans[k].in_row) add_rows(&c, k, plans[k]);
    if (c.sums[k].sums) clear_sums(&c.b, &c.sums[k]);
    reduces |= c.sums[k].sums != NULL;
  }
  ir_instr *chunk = ir_ask(&c.b, IR_GROUP_ID, 0);
  loop_over_groups(&c, work, chunk);
  for (size_t k = 0; k < count; k++)
    if (c.sums[k].sums) publish_sums(&c, &c.sums[k], chunk);

  // The checks are in place, and statics get their first values in each turn.
  program->module->unchecked = true;
  for (size_t k = 0; k < program->module->memories.count; k++)
    program->module->memories.items[k]->starts_unset = true;
  describe(program->kernel, variant, reduces);
  ir_verify(program->module, "forming chunks");
  return program->module;
}
