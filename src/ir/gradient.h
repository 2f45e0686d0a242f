// Derivatives of kernels. A copy of the kernel is prepared as one plain function, and a mode rewrites that.
#ifndef WEFT_IR_GRADIENT_H
#define WEFT_IR_GRADIENT_H

#include "ir/build.h"

typedef enum { IR_FORWARD, IR_REVERSE } ir_gradient_mode;

// Adds the kernel NAME_forward or NAME_reverse to a module that is fused and analysed, and leaves it so.
// `names` are the active parameters, inputs and outputs alike. Works inside arena_run() on the module's
// arena, and abandons it with WEFT_ERROR_ARGUMENT for a bad name, or WEFT_ERROR_UNSUPPORTED for code that
// has no derivative.
ir_kernel *ir_differentiate(ir_module *module, const ir_kernel *kernel, ir_gradient_mode mode,
                            const char *const *names, size_t count);

// What a mode is given. On top of the rules of ir.h, `function` obeys these:
// - It has no labels, gotos, returns or pointers, and ends by running off its body. No variable is read
//   before it is set. Instructions are numbered in the order of the text.
// - Accesses are direct, and not yet checked. Only it has ids, barriers and collectives, or touches
//   arguments, local memory and active statics. Its callees belong to other kernels too, and must not be
//   changed.
// - A value is active if it both depends on an active parameter and may reach one. Only floats are. An
//   active value is one of: IR_PARAM; IR_GET; IR_LOAD or IR_EXTRACT; IR_SELECT; IR_F_TO_F; a sum or
//   broadcast IR_COLLECTIVE; arithmetic, IR_MATH or a call with a rule, which ir_chain() knows.
// - Active values go into active variables and memories, by IR_SET, IR_STORE, IR_ACCUMULATE and the IR_ATOMIC
//   that adds, whose result is then not active. Any other use of one has no derivative. Only where
//   reverse mode made the kernel may an IR_EXCHANGE take an active value.
// - In reverse, barriers and collectives stand in control flow that the whole group shares: see
// ir_converge().
// - An active memory may hold integers too, as a struct does, but no place is read as another type than it
//   was written. So accesses that are not of floats have no part in derivatives.
typedef struct {
  ir_module *module;
  ir_gradient_mode mode;
  ir_kernel *kernel; // The derived one, with its shadow parameters. It is analysed after the mode has run.
  ir_function *function; // Its entry.
  // By original parameter: the place of its shadow, or -1. In reverse, a scalar's is a buffer of one element.
  int *shadow_parameters;
  size_t original_count; // Of parameters.

  // These go by id, and cover what the preparation left.
  bool *active_values, *active_variables;
  // Of each active memory. An argument's is its shadow parameter's, which in reverse is a buffer even for a
  // vector by value. Another's has its space and size, and starts as zeros only if it is a static.
  ir_memory **shadows;
  size_t value_count, variable_count, memory_count;
} ir_gradient;

// What was made after the preparation is not active.
static inline bool ir_is_active(const ir_gradient *g, const ir_instr *value) {
  return value->id < g->value_count && g->active_values[value->id];
}
static inline bool ir_is_active_variable(const ir_gradient *g, const ir_variable *variable) {
  return variable->id < g->variable_count && g->active_variables[variable->id];
}
// NULL if the memory is not active.
static inline ir_memory *ir_shadow_memory(const ir_gradient *g, const ir_memory *memory) {
  return memory->id <= g->memory_count ? g->shadows[memory->id] : NULL;
}
// The shadow that an access must keep in step, or NULL. A store has one even if its values are not active.
static inline ir_memory *ir_shadow_of_access(const ir_gradient *g, const ir_instr *access) {
  return ir_is_float(ir_cell_type(access->access.cell)) ? ir_shadow_memory(g, access->access.memory) : NULL;
}

// "cannot differentiate KERNEL: ...", at the user's line.
_Noreturn void ir_refuse_gradient(const ir_gradient *g, source_position at, const char *format, ...)
    PRINTF_LIKE(3, 4);

// A step of the preparation for reverse mode: a buffer's element that a loop keeps using gets a variable.
void ir_keep_cells(const ir_gradient *g);

// The modes rewrite `function` in place. They may use the passes, IR_MEMORY_SIZE of a launch-sized array, and
// new private memories with a `count_parameter`, whose owner is `function`.
void ir_forward_mode(ir_gradient *g);
void ir_reverse_mode(ir_gradient *g);

#endif
