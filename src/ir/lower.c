// The pipeline.
#include "ir/calls.h"
#include "ir/copy.h"
#include "ir/limits.h"
#include "ir/passes.h"

#include <inttypes.h>

enum { MOST_ROUNDS = 12, LARGEST_PRIVATE_ARRAY = 16 << 20 };

#define EACH_FUNCTION(function, program)                                                                     \
  for (ir_function **function = (program)->module->functions.items,                                          \
                   **function##_end = function + (program)->module->functions.count;                         \
       function != function##_end; function++)

void ir_clean(ir_program *program, ir_function *function) {
  ir_module *module = program->module;
  if (function->instr_count > IR_MAX_LOWERED)
    ir_refuse_size(module->pool, function, IR_MAX_LOWERED,
                   "operations with its checks, printing and collectives");
  bool changed = true;
  for (int round = 0; changed && round < MOST_ROUNDS; round++) {
    changed = round > 0 && ir_optimises(module, IR_OPT_SELECTS) && ir_form_selects(module, function);
    changed |= ir_simplify(program, function);
    changed |= ir_tidy_control(module, function);
    changed |= ir_remove_dead_code(module, function) || round == 0;
  }
}

void ir_optimise(ir_program *program, ir_function *function) {
  ir_module *module = program->module;
  ir_clean(program, function);
  for (int round = 0; round < MOST_ROUNDS; round++) {
    bool changed = ir_optimises(module, IR_OPT_PROMOTION) && ir_promote_memories(module, function);
    changed |= ir_optimises(module, IR_OPT_UNROLLING) &&
               ir_unroll_loops(module, function, program->variant.bundle_axes != 0);
    if (!changed) break;
    ir_clean(program, function);
  }
}

static void size_arrays(const ir_program *program, const ir_module *module, const ir_kernel *kernel) {
  int64_t *counts = ARENA_ARRAY(program->module->pool, int64_t, kernel->parameters.count);
  for (size_t k = 0, given = 0; k < kernel->parameters.count; k++)
    if (ir_sizes_memory(module, kernel, k)) counts[k] = program->variant.counts[given++];

  IR_WALK (instr, program->kernel->entry) {
    if (instr->op != IR_PARAM || !counts[instr->index]) continue;
    instr->op = IR_CONST;
    instr->bits = (uint64_t)counts[instr->index];
  }
  for (size_t k = 0; k < program->module->memories.count; k++) {
    ir_memory *memory = program->module->memories.items[k];
    if (memory->count_parameter < 0 || !memory->owner) continue;
    if (!ir_is_kernels_own(program->kernel, memory))
      source_fail(program->module->pool, WEFT_ERROR_COMPILE, memory->at,
                  "`%s` is sized by a kernel argument, so its kernel cannot be called by another",
                  memory->name);
    int64_t count = counts[memory->count_parameter];
    if (count < 0 || (uint64_t)count > LARGEST_PRIVATE_ARRAY / memory->size)
      source_fail(program->module->pool, WEFT_ERROR_ARGUMENT, memory->at,
                  "`%s` cannot have a length of %" PRId64 ": the limit is %" PRIu64, memory->name, count,
                  LARGEST_PRIVATE_ARRAY / memory->size);
    memory->size *= (uint64_t)count;
    memory->count_parameter = -1;
  }
}

static void limit_kernel(arena *pool, const ir_module *module, const ir_kernel *kernel) {
  ir_call_order order = ir_order_calls(pool, module, kernel->entry);
  size_t count = 0;
  for (size_t k = 0; k < order.functions.count; k++) {
    IR_WALK (instr, order.functions.items[k]) count++;
  }
  ir_limit_operations(pool, kernel->entry, count, "in a kernel and its helpers");
}

static ir_program *copy_kernel(arena *pool, const ir_module *module, const ir_kernel *kernel) {
  limit_kernel(pool, module, kernel);
  ir_program *program = ARENA_NEW(pool, ir_program);
  ir_module *copy = program->module = ir_new_module(pool);
  copy->unchecked = module->unchecked;
  copy->ragged = module->ragged;
  copy->without = module->without;
  for (size_t k = 0; k < module->formats.count; k++) LIST_PUSH(pool, copy->formats, module->formats.items[k]);

  program->kernel = arena_copy(pool, kernel, sizeof *kernel);
  program->kernel->entry = ir_import(copy, module, kernel->entry);
  ir_parameter *parameters =
      arena_copy(pool, kernel->parameters.items, kernel->parameters.count * sizeof *parameters);
  program->kernel->parameters.items = parameters;
  program->kernel->parameters.capacity = kernel->parameters.count;
  for (size_t k = 0; k < kernel->parameters.count; k++)
    if (parameters[k].memory) parameters[k].memory = copy->memories.items[parameters[k].memory->id - 1];
  LIST_PUSH(pool, copy->kernels, program->kernel);
  return program;
}

// Leaves the functions that the entry still reaches, callees first.
static void keep_reached(ir_program *program) {
  ir_module *module = program->module;
  ir_call_order order = ir_order_calls(module->pool, module, program->kernel->entry);
  module->functions.count = order.functions.count;
  for (size_t k = 0; k < order.functions.count; k++) {
    module->functions.items[k] = order.functions.items[k];
    module->functions.items[k]->id = (uint32_t)k;
  }
}

static void inline_and_resolve(ir_program *program) {
  ir_inline_calls(program);
  keep_reached(program);
  ir_verify(program->module, "inlining");
  EACH_FUNCTION (function, program) {
    ir_resolve_pointers(program->module, *function);
    ir_optimise(program, *function);
  }
  keep_reached(program);
  ir_verify(program->module, "resolving pointers");
}

static void make_safe(ir_program *program, ir_function *function) {
  ir_module *module = program->module;
  ir_check_frames(module, function);
  ir_split_variables(module, function);
  ir_clean(program, function);
  if (!module->unchecked) ir_check_accesses(module, function);
  ir_clean(program, function);
  if (ir_optimises(module, IR_OPT_HEADERS)) ir_lift_headers(program, function);
  if (ir_optimises(module, IR_OPT_RANGES)) ir_apply_ranges(program, function);
  ir_clean(program, function);
  if (ir_optimises(module, IR_OPT_HOISTING)) ir_hoist_checks(module, function);
}

void ir_list_contents(ir_program *program) {
  ir_module *module = program->module;
  keep_reached(program);
  bool *used = ARENA_ARRAY(module->pool, bool, module->memories.count + 1);
  program->sites.count = program->memories.count = 0;
  EACH_FUNCTION (function, program) {
    IR_WALK (instr, *function) {
      if (ir_memory_of(instr)) used[ir_memory_of(instr)->id] = true;
      if (instr->op != IR_CHECK) continue;
      LIST_PUSH(module->pool, program->sites, instr->check.site);
      instr->check.number = (uint32_t)program->sites.count;
    }
  }
  uint64_t table_bytes = 0;
  for (size_t k = 0; k < module->memories.count; k++) {
    if (!used[k + 1]) continue;
    LIST_PUSH(module->pool, program->memories, module->memories.items[k]);
    if (module->memories.items[k]->space == IR_CONSTANT) table_bytes += module->memories.items[k]->size;
  }
  if (table_bytes > IR_MAX_TABLE_BYTES)
    ir_refuse_size(module->pool, program->kernel->entry, IR_MAX_TABLE_BYTES,
                   "bytes of constant data; pass a large table as a buffer");
  ir_verify(module, "lowering");
}

ir_program *ir_lower_to_memories(arena *pool, const ir_module *module, const ir_kernel *kernel,
                                 const ir_variant *variant, uint64_t stack_bytes) {
  ir_program *program = copy_kernel(pool, module, kernel);
  program->variant = *variant;
  program->module->awaits_checks = !module->unchecked;
  size_arrays(program, module, kernel);
  EACH_FUNCTION (function, program) {
    ir_remove_gotos(program->module, *function);
    ir_single_exit(program->module, *function);
  }
  ir_verify(program->module, "removing gotos");
  ir_remove_recursion(program, stack_bytes ? stack_bytes : IR_GPU_STACK_BYTES);
  ir_verify(program->module, "removing recursion");
  inline_and_resolve(program);
  if (ir_promote_statics(program)) ir_optimise(program, program->kernel->entry);

  EACH_FUNCTION (function, program) make_safe(program, *function);
  program->module->awaits_checks = false;
  ir_settle_statics(program);
  ir_verify(program->module, "adding checks");
  return program;
}

ir_program *ir_lower(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
                     const ir_target *target) {
  ir_program *program = ir_lower_to_memories(pool, module, kernel, variant, target->stack_bytes);
  EACH_FUNCTION (function, program) {
    ir_lower_prints(program, *function);
    ir_lower_accumulates(program, *function);
  }

  // The maths library is trusted, so it comes after the checks.
  if (target->find_maths) {
    ir_link_maths(program, target);
    inline_and_resolve(program);
  }

  if (!target->stops_at_fault) ir_return_at_faults(program);
  if (variant->partial_groups && target->runs_surplus_items) ir_dismiss_surplus_items(program);
  EACH_FUNCTION (function, program) ir_optimise(program, *function);
  if (kernel->cooperates) {
    ir_converge(program);
    ir_expand_collectives(program);
    ir_clean(program, program->kernel->entry);
  }
  ir_list_contents(program);
  return program;
}
