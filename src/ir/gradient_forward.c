// Forward mode. Each active value, variable and memory gets a tangent, which is computed straight after it.
#include "ir/gradient.h"
#include "ir/gradient_rules.h"

typedef struct {
  const ir_gradient *g;
  ir_instr **values; // By id: the tangents so far.
  ir_variable **variables;
  bool takes_sides; // The function holds a derivative through a corner.
} tangents;

static ir_instr *tangent_of(const tangents *t, ir_builder *b, const ir_instr *value) {
  return ir_is_active(t->g, value) ? t->values[value->id] : ir_const(b, value->type, 0);
}

// The same operation, with tangents for the operands from `first` up to `end`.
static ir_instr *repeat_on_tangents(const tangents *t, ir_builder *b, const ir_instr *instr, uint32_t first,
                                    uint32_t end) {
  ir_instr *operands[17];
  for (uint32_t k = 0; k < instr->count; k++)
    operands[k] = k >= first && k < end ? tangent_of(t, b, instr->args[k]) : instr->args[k];
  ir_instr *twin = ir_emit_like(b, instr, operands);
  if (ir_is_access(twin)) twin->access.memory = ir_shadow_of_access(t->g, instr);
  return twin;
}

static ir_instr *by_chain_rule(const tangents *t, ir_builder *b, ir_instr *instr) {
  ir_instr *sum = NULL;
  for (uint32_t k = 0; k < instr->count; k++) {
    if (!ir_is_active(t->g, instr->args[k]) || !ir_has_slope(instr, k)) continue;
    ir_instr *term = ir_chain(b, instr, instr->args, instr, k, t->values[instr->args[k]->id]);
    sum = sum ? ir_binary(b, IR_FADD, sum, term) : term;
  }
  if (!t->takes_sides) return sum;
  ir_instr *first[2] = {0};
  for (uint32_t k = 0; k < instr->count && k < 2; k++) first[k] = tangent_of(t, b, instr->args[k]);
  return ir_past_corner(b, instr, first, sum);
}

static ir_instr *make_tangent(const tangents *t, ir_builder *b, ir_instr *instr) {
  switch (instr->op) {
  case IR_PARAM: return ir_param(b, (uint32_t)t->g->shadow_parameters[instr->index]);
  case IR_GET: return ir_get(b, t->variables[instr->variable->id]);
  case IR_LOAD:
  case IR_EXCHANGE: return repeat_on_tangents(t, b, instr, 1, 2);
  case IR_SELECT: return repeat_on_tangents(t, b, instr, 1, 3);
  case IR_EXTRACT:
  case IR_F_TO_F:
  case IR_COLLECTIVE: return repeat_on_tangents(t, b, instr, 0, 1);
  default: return by_chain_rule(t, b, instr);
  }
}

static void follow(const tangents *t, ir_instr *instr) {
  ir_builder b = ir_builder_after(t->g->module, t->g->function, instr);
  if (ir_is_active(t->g, instr)) {
    t->values[instr->id] = make_tangent(t, &b, instr);
  } else if (instr->op == IR_SET && ir_is_active_variable(t->g, instr->variable)) {
    ir_set(&b, t->variables[instr->variable->id], tangent_of(t, &b, instr->args[0]));
  } else if (ir_is_access(instr) && instr->op != IR_LOAD && ir_shadow_of_access(t->g, instr)) {
    if (instr->op == IR_STORE || instr->op == IR_EXCHANGE || ir_is_active(t->g, instr->args[1]))
      repeat_on_tangents(t, &b, instr, 1, instr->count);
  }
}

void ir_forward_mode(ir_gradient *g) {
  arena *pool = g->module->pool;
  tangents t = {g, ARENA_ARRAY(pool, ir_instr *, g->value_count),
                ARENA_ARRAY(pool, ir_variable *, g->variable_count), false};
  IR_WALK (instr, g->function) t.takes_sides |= ir_is_corner_mark(instr);
  for (size_t k = 0; k < g->variable_count; k++) {
    const ir_variable *variable = g->function->variables.items[k];
    if (!g->active_variables[k]) continue;
    const char *name = variable->name ? arena_format(pool, "d_%s", variable->name) : NULL;
    t.variables[k] = ir_new_variable(g->module, g->function, variable->type, name);
  }
  for (ir_instr *instr = g->function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    follow(&t, instr);
  }
}
