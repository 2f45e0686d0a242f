#include "front/lowering.h"

// A longer run of else-ifs is laid out flat, so that the IR does not nest as deep as the run is long.
enum { LONGEST_NESTED_LADDER = 4 };

static void lower_into(lowering *l, ir_body *body, stmt *s) {
  ir_builder outside = l->b;
  l->b.body = body;
  lower_statement(l, s);
  l->b = outside;
}

// A label is made at its first use, and put in its place when that is reached.
static ir_instr *label_instr(lowering *l, label *target) {
  if (!target->lowered) {
    target->lowered = ir_statement(&l->b, IR_LABEL);
    ir_remove(target->lowered);
  }
  return target->lowered;
}

static void lower_declaration(lowering *l, const stmt *s) {
  const type *t = s->symbol->type;
  if (!s->initialiser && type_is_aggregate(t)) return;
  place object = place_of_variable(l, s->symbol, s->where);
  if (s->initialiser)
    lower_initialiser(l, &object, s->initialiser);
  else
    place_clear(l, &object);
}

static ir_instr *lower_test(lowering *l, stmt *s) {
  l->mode = s->mode;
  ir_instr *holds = lower_condition(l, s->value);
  l->b.at = s->where.at;
  return holds;
}

static void lower_ladder(lowering *l, stmt *s) {
  ir_builder outside = l->b;
  ir_instr *block = ir_statement(&l->b, IR_BLOCK);
  l->b.body = &block->body;
  for (; s && s->kind == STMT_IF; s = s->otherwise) {
    ir_instr *branch = ir_if(&l->b, lower_test(l, s));
    lower_into(l, &branch->body, s->body);
    ir_builder inside = ir_builder_inside(&l->b, &branch->body);
    ir_jump(&inside, IR_BREAK, block);
  }
  if (s) lower_statement(l, s);
  l->b = outside;
}

static void lower_if(lowering *l, stmt *s) {
  int length = 0;
  for (const stmt *rung = s; rung && rung->kind == STMT_IF; rung = rung->otherwise) length++;
  if (length > LONGEST_NESTED_LADDER) {
    lower_ladder(l, s);
    return;
  }
  ir_instr *branch = ir_if(&l->b, lower_test(l, s));
  lower_into(l, &branch->body, s->body);
  if (s->otherwise) lower_into(l, &branch->otherwise, s->otherwise);
}

static void lower_loop_test(lowering *l, stmt *loop) {
  ir_instr *holds = lower_test(l, loop);
  if (holds->op != IR_CONST)
    ir_break_if(&l->b, ir_unary(&l->b, IR_NOT, holds), loop->exit);
  else if (!holds->bits)
    ir_jump(&l->b, IR_BREAK, loop->exit);
}

static void lower_loop(lowering *l, stmt *s) {
  ir_builder outside = l->b;
  // Macros wrap their statements in do { } while (0).
  bool runs_once = s->tests_last && s->value->kind == EXPR_CONSTANT && s->value->bits == 0;
  s->turn = s->exit = ir_statement(&l->b, runs_once ? IR_BLOCK : IR_LOOP);
  if (runs_once) {
    lower_into(l, &s->exit->body, s->body);
    return;
  }
  s->exit->unroll = s->unroll;
  l->b.body = &s->exit->body;
  if (s->value && !s->tests_last) lower_loop_test(l, s);
  if (s->has_continue) s->turn = ir_statement(&l->b, IR_BLOCK);
  lower_into(l, &s->turn->body, s->body);
  l->mode = s->mode;
  if (s->step) lower_effect(l, s->step);
  if (s->tests_last) lower_loop_test(l, s);
  l->b = outside;
}

static void lower_switch(lowering *l, stmt *s) {
  ir_instr *chosen = lower_value(l, s->value).lane[0];
  ir_builder outside = l->b;
  s->exit = ir_statement(&l->b, IR_BLOCK);
  l->b.body = &s->exit->body;
  for (size_t k = 0; k < s->cases.count; k++) {
    label *target = s->cases.items[k];
    l->b.at = target->where.at;
    ir_instr *branch = ir_if(&l->b, ir_binary_int(&l->b, IR_EQ, chosen, (int64_t)target->value));
    ir_builder inside = ir_builder_inside(&l->b, &branch->body);
    ir_jump(&inside, IR_GOTO, label_instr(l, target));
  }
  if (s->label)
    ir_jump(&l->b, IR_GOTO, label_instr(l, s->label));
  else
    ir_jump(&l->b, IR_BREAK, s->exit);
  lower_statement(l, s->body);
  l->b = outside;
}

static void lower_return(lowering *l, const stmt *s) {
  const type *t = l->function->type->base;
  ir_instr *result = NULL;
  if (returns_in_memory(t)) {
    place to = place_at(l, ir_param(&l->b, 0), t);
    lower_store(l, &to, s->value);
  } else if (s->value) {
    result = lower_value(l, s->value).lane[0];
  }
  l->b.at = s->where.at;
  ir_return(&l->b, t->kind == TYPE_VOID ? NULL : result);
}

void lower_statement(lowering *l, stmt *s) {
  l->b.at = s->where.at;
  l->mode = s->mode;
  lower_count_work(l);
  switch (s->kind) {
  case STMT_EXPRESSION: lower_effect(l, s->value); break;
  case STMT_DECLARATION: lower_declaration(l, s); break;
  case STMT_BLOCK:
    for (stmt *item = s->body; item; item = item->next) lower_statement(l, item);
    break;
  case STMT_IF: lower_if(l, s); break;
  case STMT_LOOP: lower_loop(l, s); break;
  case STMT_SWITCH: lower_switch(l, s); break;
  case STMT_LABEL: ir_move(&l->b, label_instr(l, s->label)); break;
  case STMT_GOTO: ir_jump(&l->b, IR_GOTO, label_instr(l, s->label)); break;
  case STMT_BREAK: ir_jump(&l->b, IR_BREAK, s->target->exit); break;
  case STMT_CONTINUE: ir_jump(&l->b, IR_BREAK, s->target->turn); break;
  case STMT_RETURN: lower_return(l, s); break;
  }
}
