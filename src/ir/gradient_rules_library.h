// Which of weft's functions have rules, and the loading of those rules from stdlib/gradient/.
#ifndef WEFT_IR_GRADIENT_RULES_LIBRARY_H
#define WEFT_IR_GRADIENT_RULES_LIBRARY_H

#include "ir/build.h"

typedef enum {
  IR_RULES_MATHS,
  IR_RULES_GAMMA,
  IR_RULES_DENSITIES,
  IR_RULES_TAILS,
  IR_RULES_COMPOSITIONS,
  IR_RULES_COUNT
} ir_rule_file;

// The partial derivative of f in its parameter p is the file's function f_in_p. That takes the arguments of
// f, and then, if it has one more parameter, the result. If there is no such function, p is refused.
typedef struct {
  const char *name;
  const char
      *parameters; // Between spaces. The derivative is zero in one that is `_`, or is left off the end.
  ir_rule_file file;
  const char *alias; // Or NULL. It stands for the name in messages, and in the names of rules.
} ir_rule;

// NULL for the user's functions, and for those of weft that are differentiated as they are written. An
// internal function of the distributions that has no rules gets one whose `parameters` are NULL.
const ir_rule *ir_rule_of(const ir_function *function);
// The rule of a function of IR_MATHS.
ir_rule ir_rule_of_math(ir_math math);

// Whether the function is weft's own of that name, and has a rule.
bool ir_is_ruled(const ir_function *function, const char *name);

// The module's copy of a function of the file, compiled for `type`; or NULL if the file has none.
ir_function *ir_load_rule(ir_module *module, ir_rule_file file, ir_type type, const char *name);

#endif
