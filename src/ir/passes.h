// The passes that ir_lower() runs, a file each. Each may use the module's scratch arena, and frees it.
// Those that return a bool say whether they changed anything.
#ifndef WEFT_IR_PASSES_H
#define WEFT_IR_PASSES_H

#include "ir/build.h"
#include "ir/lower.h"
#include "ir/optimisations.h"

// The first half of ir_lower(). Accesses are direct and checked; maths, printing and groups are as they were.
ir_program *ir_lower_to_memories(arena *pool, const ir_module *module, const ir_kernel *kernel,
                                 const ir_variant *variant, uint64_t stack_bytes);

// Structure.
void ir_remove_gotos(ir_module *module, ir_function *function);
// Wraps the body in a block that every return now leaves instead, and returns the block.
ir_instr *ir_single_exit(ir_module *module, ir_function *function);
// After code has moved: a temporary that is used out of its scope goes through a variable. So does
// one that is used after an instruction marked in `cuts`, if that is given, but was defined before it.
void ir_repair_scopes(ir_module *module, ir_function *function, const bool *cuts);
void ir_remove_recursion(ir_program *program, uint64_t stack_bytes);
// Once pointers are resolved: an access to a memory with `frames` is checked against one call's array, and
// then goes to that call's part of `frames`.
void ir_check_frames(ir_module *module, ir_function *function);
// Optimises each function, callees first, and inlines calls that must be or are worth it.
void ir_inline_calls(ir_program *program);
void ir_link_maths(ir_program *program, const ir_target *target);

// Optimisation.
bool ir_simplify(ir_program *program, ir_function *function);
bool ir_tidy_control(ir_module *module, ir_function *function);
bool ir_form_selects(ir_module *module, ir_function *function);
// Afterwards no variable is read before it is set, which the analyses rely on.
bool ir_remove_dead_code(ir_module *module, ir_function *function);
// Longer ones if a GPU thread may take several items, which can share loads only outside loops.
bool ir_unroll_loops(ir_module *module, ir_function *function, bool may_bundle);
bool ir_promote_memories(ir_module *module, ir_function *function);
// Once pointers are resolved, and before statics are settled.
bool ir_promote_statics(ir_program *program);
void ir_split_variables(ir_module *module, ir_function *function);
void ir_lift_headers(ir_program *program, ir_function *function);
void ir_apply_ranges(ir_program *program, ir_function *function);
// The cheap passes above, until they find nothing more. It ends with ir_remove_dead_code().
void ir_clean(ir_program *program, ir_function *function);
// The same, with unrolling and promotion.
void ir_optimise(ir_program *program, ir_function *function);

// Memory and safety.
void ir_resolve_pointers(ir_module *module, ir_function *function);
void ir_settle_statics(ir_program *program);
void ir_lower_prints(ir_program *program, ir_function *function);
void ir_lower_accumulates(ir_program *program, ir_function *function);
void ir_check_access(ir_builder *b, const ir_instr *direct_access);
void ir_check_accesses(ir_module *module, ir_function *function);
void ir_hoist_checks(ir_module *module, ir_function *function);
void ir_return_at_faults(ir_program *program);

// Groups. These work on the entry.
void ir_dismiss_surplus_items(ir_program *program);
void ir_converge(ir_program *program);
void ir_expand_collectives(ir_program *program);

// Axis 0 fastest. The variant fixes the group.
ir_instr *ir_linear_local_id(ir_builder *b, const ir_variant *variant);
static inline int64_t ir_group_items(const ir_variant *variant) {
  return (int64_t)variant->group[0] * variant->group[1] * variant->group[2];
}

// Brings the program's lists of functions, memories and sites up to date, and verifies it.
void ir_list_contents(ir_program *program);

// For the CPU, after ir_lower().
void ir_flatten_group(ir_program *program);
void ir_share_arms(ir_program *program, ir_function *function);
void ir_fold_signs(ir_module *module, ir_function *function);
void ir_twin_counters(ir_program *program, ir_function *function);
void ir_narrow_offsets(ir_program *program, ir_function *function);
void ir_straighten_indices(ir_program *program, uint32_t lanes);
// Makes each private and static memory hold the copies of a whole gang.
void ir_spread_private_memory(ir_program *program, uint32_t lanes);
// Leaves the entry's barriers and the control flow around them outside, and puts all else into blocks marked
// IR_REGION, which share nothing but variables.
void ir_form_regions(ir_program *program);
// Finds what is uniform across a gang in calls. No pass may change the code after it.
void ir_find_uniform_calls(ir_program *program);

// One algebraic step: a value to use in place of `instr`, made with `b`; `instr` itself, if it was changed in
// place; or NULL.
ir_instr *ir_rewrite(const ir_program *program, ir_builder *b, ir_instr *instr);

// The assignment that gives the variable its value on entering the loop, if one close by always does.
ir_instr *ir_set_before(const ir_instr *loop, const ir_variable *variable);

// Whether a load from one place gives the same value throughout the launch.
bool ir_loads_fixed_value(const ir_program *program, const ir_instr *load);

// Whether control can run off the end of the body. It may say so of a body that cannot.
bool ir_falls_through(const ir_body *body);
// Of the operations that a construct holds, or a function, how many become machine code.
size_t ir_construct_size(const ir_instr *construct);
size_t ir_function_size(const ir_function *function);

static inline bool ir_is_constant(const ir_instr *instr, int64_t value) {
  return instr->op == IR_CONST && !ir_is_float(instr->type) && ir_signed_value(instr) == value;
}

#endif
