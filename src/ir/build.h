// Making and editing IR. Everything is allocated in the module's arena.
#ifndef WEFT_IR_BUILD_H
#define WEFT_IR_BUILD_H

#include "ir/ir.h"

ir_module *ir_new_module(arena *pool);
ir_function *ir_new_function(ir_module *module, const char *name, ir_type result, source_position at);
ir_variable *ir_new_variable(ir_module *module, ir_function *function, ir_type type, const char *name);
// Aligned to 16 bytes, with elements of one byte, and standing for no parameter.
ir_memory *ir_new_memory(ir_module *module, ir_space space, const char *name, uint64_t size,
                         source_position at);

// New instructions go into `body`, ahead of `before` or, if that is NULL, at the end.
typedef struct {
  ir_module *module;
  ir_function *function;
  ir_body *body;
  ir_instr *before;
  source_position at;
} ir_builder;

ir_builder ir_builder_at_end(ir_module *module, ir_function *function);
// These take their source position from the instruction.
ir_builder ir_builder_before(ir_module *module, ir_function *function, ir_instr *instr);
ir_builder ir_builder_after(ir_module *module, ir_function *function, ir_instr *instr);
// A copy of `outer` that appends to another body.
ir_builder ir_builder_inside(const ir_builder *outer, ir_body *body);

// Any instruction; the caller fills in its attribute. `args` is copied.
ir_instr *ir_emit(ir_builder *b, ir_op op, ir_type type, uint32_t count, ir_instr *const *args);
// The same operation and attribute as `model`, on other operands. It has no flags and empty bodies.
ir_instr *ir_emit_like(ir_builder *b, const ir_instr *model, ir_instr *const *args);
// One with no operands and no value: a block, loop, label, barrier or fence.
ir_instr *ir_statement(ir_builder *b, ir_op op);

ir_instr *ir_const(ir_builder *b, ir_type type, uint64_t bits); // Cut to the type's width.
ir_instr *ir_int(ir_builder *b, ir_type type, int64_t value);
ir_instr *ir_float(ir_builder *b, ir_type type, double value);
ir_instr *ir_param(ir_builder *b, uint32_t index);
ir_instr *ir_ask(ir_builder *b, ir_query what, uint32_t axis);

// The result has the type of the first operand; that of a comparison is IR_BOOL.
ir_instr *ir_unary(ir_builder *b, ir_op op, ir_instr *x);
ir_instr *ir_binary(ir_builder *b, ir_op op, ir_instr *x, ir_instr *y);
ir_instr *ir_binary_int(ir_builder *b, ir_op op, ir_instr *x, int64_t y);
ir_instr *ir_convert(ir_builder *b, ir_op op, ir_type to, ir_instr *x);
ir_instr *ir_select(ir_builder *b, ir_instr *condition, ir_instr *if_true, ir_instr *if_false);

ir_instr *ir_get(ir_builder *b, ir_variable *variable);
ir_instr *ir_set(ir_builder *b, ir_variable *variable, ir_instr *value);

ir_instr *ir_address(ir_builder *b, ir_memory *memory);
ir_instr *ir_memory_size(ir_builder *b, ir_memory *memory);
// One cell, aligned to its size. `memory` is NULL for an access through a pointer.
ir_access ir_cell_access(ir_memory *memory, ir_cell cell);
ir_instr *ir_load(ir_builder *b, ir_access access, ir_instr *place);
ir_instr *ir_extract(ir_builder *b, ir_instr *load, uint32_t lane);
ir_instr *ir_store(ir_builder *b, ir_access access, ir_instr *place, ir_instr *const *values);

// The site is copied. If it has no position, it gets the builder's.
ir_instr *ir_check(ir_builder *b, ir_instr *holds, ir_instr *value, ir_site site);
ir_instr *ir_call(ir_builder *b, ir_function *callee, ir_instr *const *args);

ir_instr *ir_if(ir_builder *b, ir_instr *condition);
ir_instr *ir_jump(ir_builder *b, ir_op break_or_goto, ir_instr *target);
// if (condition) { break target }. Returns the if.
ir_instr *ir_break_if(ir_builder *b, ir_instr *condition, ir_instr *target);
ir_instr *ir_return(ir_builder *b, ir_instr *value_or_null);

// Changes an instruction in place, so that its users stay as they are. Its flags are cleared.
void ir_become(ir_builder *b, ir_instr *instr, ir_op op, uint32_t count, ir_instr *const *args);

// Takes an instruction out of its body, if it is in one.
void ir_remove(ir_instr *instr);
// Moves an instruction, in a body or not, to the builder's place.
void ir_move(ir_builder *b, ir_instr *instr);
// Moves `first` and its followers, up to but not including `end` (NULL: all), to the builder's place.
void ir_move_range(ir_builder *b, ir_instr *first, ir_instr *end);

// Removes `instr`, and notes that its users should use `with`. There are no use lists: a pass applies the
// notes to each instruction as it reaches it, or to the whole function at its end.
void ir_replace(ir_instr *instr, ir_instr *with);
// The same for an access, of any number of lanes. `b` is a builder of its function.
void ir_replace_load(ir_builder *b, ir_instr *load, ir_instr *const *lanes);
void ir_update_operands(ir_instr *instr);
void ir_update_function(ir_function *function);

// Numbers the instructions densely, in the order of the text.
void ir_renumber(ir_function *function);

#endif
