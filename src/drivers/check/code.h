// A kernel and all that it calls, as one array of steps joined by jumps.
#ifndef WEFT_DRIVERS_CHECK_CODE_H
#define WEFT_DRIVERS_CHECK_CODE_H

#include "ir/ir.h"

// Steps keep the IR's operations. Of the control flow only these remain: IR_GOTO, which jumps to `other`;
// IR_IF, which jumps there if its operand is false; IR_CALL and IR_RETURN.
typedef struct {
  ir_op op;
  uint32_t result;       // A slot of the frame.
  uint32_t args[3];      // The slots of the first operands. An instruction's slot is its id.
  uint32_t other;        // A step to jump to, or the first slot of a vector load's lanes.
  const ir_instr *instr; // NULL for the return that ends each function.
} check_step;

// A frame holds `slots` values (temporaries, variables, parameters, lanes), then the private memories.
typedef struct {
  const ir_function *function; // NULL if the kernel never calls it.
  uint32_t first_step;
  uint32_t first_variable, first_parameter, slots;
  uint64_t private_bytes;
} check_routine;

typedef struct {
  LIST(check_step) steps;
  check_routine *routines; // By the function's id.
} check_code;

// Inside arena_run(pool). Leaves `private_bytes` zero, as it may depend on the launch.
check_code check_flatten(arena *pool, const ir_module *module, const ir_function *entry);

#endif
