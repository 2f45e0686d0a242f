// Copying code, within a function or into another, or another module.
#ifndef WEFT_IR_COPY_H
#define WEFT_IR_COPY_H

#include "ir/build.h"

// Each table goes by the original's id. A missing table or entry means that the copy refers to the original.
typedef struct {
  ir_instr **instrs; // Filled in as they are copied.
  ir_variable **variables;
  ir_memory **memories;
  ir_function **functions;
  ir_instr *const *arguments; // If given, these stand in for IR_PARAM.
} ir_copier;

// Copies `first` and its followers, up to `end` (NULL: all). Code from weft's own library takes the
// builder's position.
void ir_copy_range(ir_builder *b, const ir_copier *copier, const ir_instr *first, const ir_instr *end);

// A table of new variables of `to`, one for each of `from`.
ir_variable **ir_copy_variables(ir_module *module, ir_function *to, const ir_function *from);
// A twin with an id of its own.
ir_memory *ir_copy_memory(ir_module *module, const ir_memory *memory);

// Adds to `to` all memories of `from`, in order, then `root` and what it calls. Returns the copy of `root`.
ir_function *ir_import(ir_module *to, const ir_module *from, const ir_function *root);

#endif
