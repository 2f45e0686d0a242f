// The call graph.
#ifndef WEFT_IR_CALLS_H
#define WEFT_IR_CALLS_H

#include "ir/ir.h"

typedef struct {
  // Those that the root reaches. Callees come before their callers, and the members of a cycle together.
  LIST(ir_function *) functions;
  uint32_t *cycle; // By function id: 0, or a number that the functions of one recursion share.
  bool recurses;
} ir_call_order;

// A NULL root stands for all the kernels.
ir_call_order ir_order_calls(arena *pool, const ir_module *module, ir_function *root);

#endif
