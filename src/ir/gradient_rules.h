// The derivatives of single operations, and of the library's functions. Both modes use them.
//
// What these functions emit is straight-line code: pure operations, and calls of functions on numbers alone
// that have no effect. They may add such functions to the module. All of it can be differentiated again.
#ifndef WEFT_IR_GRADIENT_RULES_H
#define WEFT_IR_GRADIENT_RULES_H

#include "ir/build.h"

// Whether the function is one of weft's own whose code must not be differentiated. Its calls stay calls, and
// go to ir_chain(), which may refuse them. It takes and returns numbers, and has no effect unless it draws.
bool ir_has_rule(const ir_function *function);

// Whether a derivative passes through operand k of a pure operation or of a call that has a rule. It does not
// if the operand or the result is no float, or if the result is a step function of it, as floor()'s is.
bool ir_has_slope(const ir_instr *instr, uint32_t k);

enum { IR_READS_RESULT = 1 << 16 };

// What ir_chain() uses for operand k: bit j for operand j, and IR_READS_RESULT.
uint32_t ir_chain_reads(const ir_instr *instr, uint32_t k);

// `weight` times the partial derivative of `instr` in operand k, for which ir_has_slope() holds; or a refusal
// at the position of `instr`. `operands` and `result` are the values of `instr` as the builder's place sees
// them, and those that it does not read may be NULL. The weight has the type of the operand (a tangent) or of
// the result (an adjoint), and the product has the other.
//
// The product is zero if either factor is, even if the other is infinite or NaN.
ir_instr *ir_chain(ir_builder *b, const ir_instr *instr, ir_instr *const *operands, ir_instr *result,
                   uint32_t k, ir_instr *weight);

// Whether it is what ir_chain() leaves at a corner, such as that of fabs() at zero.
bool ir_is_corner_mark(const ir_instr *instr);

// The tangent of `instr` on the side of its corner that its first two operands' `tangents` lead to. Away from
// a corner it is `mean`, the chain rule's. Corners may cancel, as in fmax(x, 0) + log1p(exp(-fabs(x))): their
// means then give the right slope, but the right curvature needs all of them on one side.
ir_instr *ir_past_corner(ir_builder *b, const ir_instr *instr, ir_instr *const *tangents, ir_instr *mean);

// Gives compositions such as dbinom(y, n, plogis(eta), 1) a derivative of their own, where the chain rule's
// factors would overflow or cancel. No value changes. It goes after inlining and cleaning, which make one
// call the operand of the other, and before activity is found.
void ir_fuse_slopes(ir_module *module, ir_function *function);

#endif
