// Statements. Everything is declared at the top of its function, so that no goto passes a declaration and a
// block needs no braces.
#include "emit/gpu_printer.h"

#include <inttypes.h>

// Compilers limit the nesting of braces, which a long chain of else-ifs would pass.
enum { MAX_BRACE_DEPTH = 64, NAMES_PER_LINE = 16 };

typedef struct {
  gpu_printer *p;
  const ir_function *function;
  bool *has_label; // By id: some goto leads to the end of this construct.
} body_printer;

void gpu_line(gpu_printer *p, const char *format, ...) {
  text_format(p->out, "%*s", 2 * p->depth, "");
  va_list arguments;
  va_start(arguments, format);
  text_format_with(p->out, format, arguments);
  va_end(arguments);
  text_add(p->out, "\n");
}

static bool is_entry(const body_printer *b) { return b->function == b->p->program->kernel->entry; }

static void declare_temporaries(const body_printer *b, ir_type type) {
  gpu_printer *p = b->p;
  size_t count = 0;
  IR_WALK (instr, b->function) {
    if (instr->type != type || instr->op == IR_CONST || instr->op == IR_EXTRACT) continue;
    uint32_t lanes = instr->op == IR_LOAD ? instr->access.lanes : 1;
    for (uint32_t k = 0; k < lanes; k++, count++) {
      if (count % NAMES_PER_LINE == 0) text_format(p->out, "%s  %s", count ? ";\n" : "", ir_type_name(type));
      text_format(p->out, "%s %s", count % NAMES_PER_LINE ? "," : "", gpu_operand(p, instr));
      if (lanes > 1) text_format(p->out, "_%" PRIu32, k);
    }
  }
  if (count) text_add(p->out, ";\n");
}

static void declare_variables(const body_printer *b) {
  gpu_printer *p = b->p;
  bool *is_declared = ARENA_ARRAY(p->pool, bool, b->function->variables.count);
  IR_WALK (instr, b->function) {
    if (instr->op == IR_LOOP && p->waits && p->waits[instr->id])
      gpu_line(p, "u32 laps%" PRIu32 " = 0;", instr->id);
    if ((instr->op != IR_GET && instr->op != IR_SET) || is_declared[instr->variable->id]) continue;
    is_declared[instr->variable->id] = true;
    gpu_line(p, "%s x%" PRIu32 " = 0;", ir_type_name(instr->variable->type), instr->variable->id);
  }
}

static void print_statements(body_printer *b, const ir_body *body);

static void print_indented(body_printer *b, const ir_body *body) {
  b->p->depth++;
  print_statements(b, body);
  b->p->depth--;
}

static const char *jump(body_printer *b, const ir_instr *instr) {
  const ir_instr *loop = instr->parent->owner;
  while (loop != instr->target && loop->op != IR_LOOP) loop = loop->parent->owner;
  if (loop == instr->target && loop->op == IR_LOOP) return "break;";
  b->has_label[instr->target->id] = true;
  return arena_format(b->p->pool, "goto end%" PRIu32 ";", instr->target->id);
}

static void print_flat_if(body_printer *b, const ir_instr *instr) {
  gpu_line(b->p, "if (!%s) goto else%" PRIu32 ";", gpu_operand(b->p, instr->args[0]), instr->id);
  print_statements(b, &instr->body);
  gpu_line(b->p, "goto end%" PRIu32 "; else%" PRIu32 ":;", instr->id, instr->id);
  print_statements(b, &instr->otherwise);
  b->has_label[instr->id] = true;
}

static void print_if(body_printer *b, const ir_instr *instr) {
  gpu_printer *p = b->p;
  const char *condition = gpu_operand(p, instr->args[0]);
  const ir_instr *first = instr->body.first;
  if (first && first->op == IR_BREAK && !instr->otherwise.first) {
    gpu_line(p, "if (%s) %s", condition, jump(b, first));
  } else if (p->depth >= MAX_BRACE_DEPTH) {
    print_flat_if(b, instr);
  } else {
    gpu_line(p, "if (%s) {", condition);
    print_indented(b, &instr->body);
    if (instr->otherwise.first) gpu_line(p, "} else {");
    print_indented(b, &instr->otherwise);
    gpu_line(p, "}");
  }
}

static bool may_reach_barrier(const ir_instr *loop) {
  const ir_instr *first = loop;
  for (const ir_instr *outer = loop; outer; outer = outer->parent->owner)
    if (outer->op == IR_LOOP) first = outer;
  for (const ir_instr *instr = first; instr; instr = ir_walk(instr))
    if (instr->op == IR_BARRIER) return true;
  return false;
}

// Where an item cannot stop at a fault, it cannot leave ahead of a barrier either: its group must leave
// together.
static void print_watch(gpu_printer *p, const ir_instr *loop) {
  bool is_shared = false;
  IR_WALK_INSIDE (instr, loop) is_shared |= instr->op == IR_BARRIER;
  if (p->dialect->target.stops_at_fault || p->is_serial || !may_reach_barrier(loop)) {
    gpu_line(p, "  LEAVE_AFTER_FAULT(laps%" PRIu32 ");", loop->id);
  } else if (is_shared) {
    gpu_line(p, "  LEAVE_TOGETHER_AFTER_FAULT(laps%" PRIu32 ");", loop->id);
  } else {
    gpu_line(p, "  LEAVE_IF_STUCK(laps%" PRIu32 ");", loop->id);
  }
}

static void print_loop(body_printer *b, const ir_instr *loop) {
  gpu_printer *p = b->p;
  if (loop->unroll == IR_UNROLL_FULLY) {
    gpu_line(p, "#pragma unroll");
  } else if (loop->unroll) {
    gpu_line(p, "#pragma unroll %" PRIu32, loop->unroll);
  }
  gpu_line(p, "for (;;) {");
  if (p->waits && p->waits[loop->id]) print_watch(p, loop);
  print_indented(b, &loop->body);
  gpu_line(p, "}");
}

static void print_block(body_printer *b, const ir_instr *block) {
  if (!(block->flags & IR_REGION)) {
    print_statements(b, &block->body);
    return;
  }
  gpu_line(b->p, "EACH_ITEM {");
  print_indented(b, &block->body);
  if (b->has_label[block->id]) gpu_line(b->p, "  end%" PRIu32 ":;", block->id);
  b->has_label[block->id] = false;
  gpu_line(b->p, "}");
}

static void print_call(gpu_printer *p, const ir_instr *call) {
  text line = {.pool = p->pool};
  if (call->type != IR_VOID) text_format(&line, "%s = ", gpu_operand(p, call));
  text_format(&line, "function%" PRIu32 "(item", call->callee->id);
  for (uint32_t k = 0; k < call->count; k++) text_format(&line, ", %s", gpu_operand(p, call->args[k]));
  gpu_line(p, "%s);", text_string(&line));
}

static void print_statement(body_printer *b, const ir_instr *instr) {
  gpu_printer *p = b->p;
  switch (instr->op) {
  case IR_CONST:
  case IR_EXTRACT: break; // Spelt out where they are used.
  case IR_PARAM:
    gpu_line(p, "%s = %sp%" PRIu32 ";", gpu_operand(p, instr), is_entry(b) ? "launch." : "", instr->index);
    break;
  case IR_GET: gpu_line(p, "%s = x%" PRIu32 ";", gpu_operand(p, instr), instr->variable->id); break;
  case IR_SET: gpu_line(p, "x%" PRIu32 " = %s;", instr->variable->id, gpu_operand(p, instr->args[0])); break;
  case IR_LOAD:
  case IR_STORE:
  case IR_ATOMIC:
  case IR_EXCHANGE:
  case IR_COMPARE_EXCHANGE: gpu_print_access(p, instr); break;
  case IR_FENCE: gpu_line(p, "FENCE();"); break;
  case IR_BARRIER: gpu_line(p, "BARRIER();"); break;
  case IR_CHECK:
    gpu_line(p, "CHECK(%s, %" PRIu32 ", %s, %s);", gpu_operand(p, instr->args[0]), instr->check.number,
             gpu_operand(p, instr->args[1]), instr->count > 2 ? gpu_operand(p, instr->args[2]) : "0");
    break;
  case IR_CALL: print_call(p, instr); break;
  case IR_BLOCK: print_block(b, instr); break;
  case IR_LOOP: print_loop(b, instr); break;
  case IR_IF: print_if(b, instr); break;
  case IR_BREAK: gpu_line(p, "%s", jump(b, instr)); break;
  case IR_RETURN:
    if (instr->count) gpu_line(p, "return %s;", gpu_operand(p, instr->args[0]));
    if (!instr->count) gpu_line(p, "return%s;", b->function->result == IR_VOID ? "" : " 0");
    break;
  default:
    if (!ir_is_pure(instr))
      arena_fail(p->pool, WEFT_ERROR_INTERNAL, "`%s` was left in a lowered program",
                 ir_op_table[instr->op].name);
    gpu_line(p, "%s = %s;", gpu_operand(p, instr), gpu_expression(p, instr));
  }
}

static void print_statements(body_printer *b, const ir_body *body) {
  IR_EACH (instr, body) {
    print_statement(b, instr);
    if (b->has_label[instr->id]) gpu_line(b->p, "end%" PRIu32 ":;", instr->id);
  }
}

void gpu_print_body(gpu_printer *p, const ir_function *function) {
  body_printer b = {p, function, ARENA_ARRAY(p->pool, bool, function->instr_count)};
  declare_variables(&b);
  for (ir_type type = IR_BOOL; type <= IR_F64; type++) declare_temporaries(&b, type);
  print_statements(&b, &function->body);
  const ir_instr *last = function->body.last;
  if (function->result != IR_VOID && !(last && last->op == IR_RETURN)) gpu_line(p, "return 0;");
}
