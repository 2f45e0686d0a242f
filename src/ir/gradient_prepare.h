// The steps that give a mode what gradient.h promises.
#ifndef WEFT_IR_GRADIENT_PREPARE_H
#define WEFT_IR_GRADIENT_PREPARE_H

#include "ir/gradient.h"

// Fills the empty `function` from the original kernel, and sets the tables of activity. The parameters, and
// their shadows, are in place.
void ir_prepare_gradient(ir_gradient *g, const ir_kernel *original);

// By function id, for those that `root` reaches: whether it or a callee holds an instruction that passes.
typedef bool ir_instr_test(const ir_instr *instr, const void *context);
bool *ir_functions_holding(arena *pool, const ir_module *module, ir_function *root, ir_instr_test *test,
                           const void *context);

// Replaces each call that `chosen` marks, by instruction id, by its callee's code. Gotos may remain.
void ir_expand_calls(const ir_gradient *g, const ir_kernel *original, const bool *chosen);
// Copies the original's entry into `function`.
void ir_expand_entry(const ir_gradient *g, const ir_kernel *original);

// Such a call is never expanded: its code counts units, and would pass for a step function.
bool ir_rounds_to_half(const ir_instr *instr);

typedef struct ir_activity ir_activity;

// The function has no pointers, and is numbered in the order of the text. The result lives in `pool`.
ir_activity *ir_find_activity(arena *pool, const ir_gradient *g);
// Whether a derivative may pass through the value, or through a call that has no rule.
bool ir_carries_derivative(const ir_activity *a, const ir_instr *instr);
// Once no such call is left: refuses what would lose a derivative, and fills in the tables of `g`.
void ir_settle_activity(const ir_activity *a, ir_gradient *g);

// How an access lies on the members of a struct, whose memory has `floats`.
typedef enum { IR_ON_ITS_TYPE, IR_ON_ANOTHER_TYPE, IR_ON_EITHER } ir_member_fit;
ir_member_fit ir_fit_of_access(const ir_instr *access);
// Makes it a fault for such an access to lie on another type.
void ir_check_member(ir_builder *b, const ir_instr *access);

#endif
