#include "ir/gradient_rules_library.h"

#include "ir/copy.h"

#include <string.h>

#define MATHS(name, parameters)                                                                              \
  { name, parameters, IR_RULES_MATHS, NULL }
#define GAMMA(name, parameters)                                                                              \
  { name, parameters, IR_RULES_GAMMA, NULL }
#define DENSITY(name, parameters)                                                                            \
  { name, parameters, IR_RULES_DENSITIES, NULL }
#define TAIL(name, parameters)                                                                               \
  { name, parameters, IR_RULES_TAILS, NULL }
#define CONTINUOUS(family, parameters)                                                                       \
  DENSITY("d" family, "x " parameters), TAIL("p" family, "x " parameters), TAIL("q" family, "p " parameters)
#define DISCRETE(family, parameters)                                                                         \
  DENSITY("d" family, "x " parameters), TAIL("p" family, "_ " parameters),                                   \
      TAIL("q" family, "_ " parameters), MATHS("r" family, parameters)

static const ir_rule rules[] = {
    // Of IR_MATHS. The others are in the file of maths, and have one parameter, x.
    MATHS("atan2", "y x"),
    MATHS("fmod", "x y"),
    MATHS("hypot", "x y"),
    MATHS("pow", "x y"),
    {"remainder", "x y", IR_RULES_MATHS, "fmod"},
    GAMMA("lgamma", "x"),
    GAMMA("tgamma", "x"),

    // Of stdlib/builtins/.
    MATHS("sinpi", "x"),
    MATHS("cospi", "x"),
    MATHS("tanpi", "x"),
    MATHS("fract", "x"),
    {"modf", "x", IR_RULES_MATHS, "fract"},
    MATHS("frexp", "x"),
    MATHS("ldexp", "x"),
    MATHS("nextafter", "x"),
    MATHS("from_double", "x"),
    MATHS("rootn", "x"),
    {"powr", "x y", IR_RULES_MATHS, "pow"},
    MATHS("logb", ""),
    MATHS("round", ""),
    MATHS("sign", ""),

    // Of <weft/internal/r.h>.
    {"weft_r_power", "x y", IR_RULES_MATHS, "pow"},
    {"weft_r_modulo", "x y", IR_RULES_MATHS, "fmod"},
    {"weft_r_tanpi", "x", IR_RULES_MATHS, "tanpi"},
    {"weft_r_gamma", "x", IR_RULES_GAMMA, "tgamma"},
    MATHS("weft_r_min", "x y"),
    MATHS("weft_r_max", "x y"),
    MATHS("weft_r_is_nan", ""),
    MATHS("weft_r_quotient", ""),
    MATHS("weft_r_round", ""),
    MATHS("weft_r_sign", ""),
    MATHS("weft_r_signif", ""),

    // Of <weft/stats.h>.
    {"gammafn", "x", IR_RULES_GAMMA, "tgamma"},
    {"log1pexp", "x", IR_RULES_MATHS, "weft_softplus"},
    GAMMA("digamma", "x"),
    GAMMA("trigamma", "x"),
    GAMMA("lbeta", "a b"),
    GAMMA("choose", "n"),
    GAMMA("lchoose", "n"),
    GAMMA("weft_log1pmx", "x"),
    CONTINUOUS("norm", "mean sd"),
    CONTINUOUS("lnorm", "meanlog sdlog"),
    CONTINUOUS("unif", "min max"),
    CONTINUOUS("exp", "scale"),
    CONTINUOUS("gamma", "shape scale"),
    CONTINUOUS("chisq", "df"),
    CONTINUOUS("beta", "shape1 shape2"),
    CONTINUOUS("t", "df"),
    CONTINUOUS("f", "df1 df2"),
    CONTINUOUS("cauchy", "location scale"),
    CONTINUOUS("logis", "location scale"),
    CONTINUOUS("weibull", "shape scale"),
    DISCRETE("binom", "size prob"),
    DISCRETE("pois", "lambda"),
    DISCRETE("geom", "prob"),
    DISCRETE("nbinom", "size prob"),
    DISCRETE("nbinom_mu", "size mu"),
    {"weft_gamma_body", "shape", IR_RULES_MATHS, "rgamma"},
    {"weft_gamma_decay", "shape", IR_RULES_MATHS, "rgamma"},
    MATHS("rchisq", "df"),
    MATHS("rbeta", "shape1 shape2"),
    MATHS("rt", "df"),
    MATHS("rf", "df1 df2"),

    // Of the rules themselves.
    MATHS("weft_product", "x y"),
    MATHS("weft_corner", "gap weight"),
    MATHS("weft_logistic", "x"),
    MATHS("weft_softplus", "x"),
    MATHS("weft_sloped_like", "_ model"),
    GAMMA("weft_zeta", "x"),
    GAMMA("weft_digamma_rest", "x"),
    GAMMA("weft_trigamma_rest", "x"),
    TAIL("weft_mills", "z"),
    TAIL("weft_mills_excess", "z"),
    {"weft_binomial_of_odds", "_ x size _ against", IR_RULES_COMPOSITIONS, "dbinom"},
    {"weft_binomial_of_logs", "_ x size log_p log_q", IR_RULES_COMPOSITIONS, "dbinom"},
    {"weft_poisson_of_log", "_ x log_mean mean", IR_RULES_COMPOSITIONS, "dpois"},
    {"weft_binomial_variance", "_ against", IR_RULES_COMPOSITIONS, NULL},
    {"weft_binomial_score", "x size _ against", IR_RULES_COMPOSITIONS, NULL},
};

// Functions of <weft/stats.h> that are exact expressions in others. A draw's derivative is thus that of its
// value, with the underlying random numbers held fixed.
static const char *const as_written[] = {"lgammafn", "betafn", "runif",  "rnorm",    "rlnorm",         "rexp",
                                         "rcauchy",  "rlogis", "rgamma", "rweibull", "weft_scale_draw"};

static const ir_rule *find_rule(const char *name) {
  for (size_t k = 0; k < COUNT_OF(rules); k++)
    if (strcmp(rules[k].name, name) == 0) return &rules[k];
  return NULL;
}

static bool is_on_numbers(const ir_function *function) {
  for (size_t k = 0; k < function->parameters.count; k++)
    if (function->parameters.items[k] == IR_PTR) return false;
  return function->result != IR_VOID;
}

const ir_rule *ir_rule_of(const ir_function *function) {
  static const ir_rule internal = {0};
  const source_file *file = function->at.file;
  if (!file || !file->is_library || !is_on_numbers(function)) return NULL;
  const ir_rule *rule = find_rule(function->name);
  if (rule || !strstr(file->name, "weft/stats/")) return rule;
  for (size_t k = 0; k < COUNT_OF(as_written); k++)
    if (strcmp(as_written[k], function->name) == 0) return NULL;
  return &internal;
}

ir_rule ir_rule_of_math(ir_math math) {
  const ir_rule *rule = find_rule(ir_math_table[math].name);
  return rule ? *rule : (ir_rule)MATHS(ir_math_table[math].name, "x");
}

bool ir_is_ruled(const ir_function *function, const char *name) {
  return strcmp(function->name, name) == 0 && ir_rule_of(function);
}

// A compiled file, and the copies that the module has of its parts.
typedef struct {
  const ir_module *compiled;
  ir_function **functions;
  ir_memory **memories;
} chapter;

struct ir_rulebook {
  chapter chapters[IR_RULES_COUNT][2];
};

// Unlike ir_import(), it copies each function once, and leaves alone the scratch arena, which the caller of
// ir_chain() is using. Rules have no gotos or recursion, and no memories but constant tables.
static ir_function *import(ir_module *module, const chapter *from, const ir_function *original) {
  if (from->functions[original->id]) return from->functions[original->id];
  IR_WALK (instr, original) {
    const ir_memory *memory = ir_memory_of(instr);
    if (memory && !from->memories[memory->id]) from->memories[memory->id] = ir_copy_memory(module, memory);
    if (instr->op == IR_CALL) import(module, from, instr->callee);
  }
  ir_function *copy = ir_new_function(module, original->name, original->result, original->at);
  copy->parameters = original->parameters;
  copy->is_pure = true;
  ir_copier copier = {.instrs = ARENA_ARRAY(module->pool, ir_instr *, original->instr_count),
                      .variables = ARENA_ARRAY(module->pool, ir_variable *, original->variables.count),
                      .memories = from->memories,
                      .functions = from->functions};
  for (size_t k = 0; k < original->variables.count; k++) {
    const ir_variable *variable = original->variables.items[k];
    copier.variables[k] = ir_new_variable(module, copy, variable->type, variable->name);
  }
  ir_builder b = ir_builder_at_end(module, copy);
  ir_copy_range(&b, &copier, original->body.first, NULL);
  return from->functions[original->id] = copy;
}

ir_function *ir_load_rule(ir_module *module, ir_rule_file file, ir_type type, const char *name) {
  static const char *const paths[IR_RULES_COUNT] = {"gradient/maths.cl", "gradient/gamma.cl",
                                                    "gradient/densities.cl", "gradient/tails.cl",
                                                    "gradient/compositions.cl"};
  arena *pool = module->pool;
  if (!module->rulebook) module->rulebook = ARENA_NEW(pool, struct ir_rulebook);
  chapter *from = &module->rulebook->chapters[file][type == IR_F64];
  if (!from->compiled) {
    const ir_module *compiled = module->compile_rules(pool, paths[file], type);
    *from = (chapter){compiled, ARENA_ARRAY(pool, ir_function *, compiled->functions.count),
                      ARENA_ARRAY(pool, ir_memory *, compiled->memories.count + 1)};
  }
  for (size_t k = 0; k < from->compiled->functions.count; k++) {
    const ir_function *function = from->compiled->functions.items[k];
    if (strcmp(function->name, name) == 0) return import(module, from, function);
  }
  return NULL;
}
