// Variables, calls and control flow. Uniform control flow is C's own. Where lanes part, those that must wait
// go into the construct's mask `parked`, and when none is left running, control jumps to the innermost
// construct that may have some waiting.
#include "emit/c_printer.h"

#define EACH_MASK(r, p) C_EACH_REGISTER (r, p, (p)->mask_size)

void c_print_variables(c_printer *p) {
  c_declare_record_copy(p);
  for (size_t k = 0; k < p->function->variables.count; k++) {
    ir_type type = p->function->variables.items[k]->type;
    if (!p->shapes.variables[k].varies) {
      c_line(p, "%s v%zu = 0;", type == IR_BOOL ? "_Bool" : ir_type_name(type), k);
      continue;
    }
    C_EACH_REGISTER (r, p, c_element_size(p, type))
      c_line(p, "%s v%zu_%u = {0};", c_vector_type(p, type), k, r);
  }
}

static void print_get(c_printer *p, const ir_instr *get) {
  uint32_t id = get->variable->id;
  if (!c_shape(p, get).varies) {
    c_line(p, "const __typeof__(v%u) t%u = v%u;", id, get->id, id);
    return;
  }
  p->mask_sizes[get->id] = (uint8_t)p->mask_size;
  C_EACH_REGISTER (r, p, c_element_size(p, get->type))
    c_line(p, "const %s t%u_%u = v%u_%u;", c_vector_type(p, get->type), get->id, r, id, r);
}

static void print_set(c_printer *p, const ir_instr *set) {
  uint32_t id = set->variable->id;
  ir_type type = set->variable->type;
  if (!p->shapes.variables[id].varies) {
    c_line(p, "v%u = %s;", id, c_scalar(p, set->args[0]));
    return;
  }
  uint32_t size = c_element_size(p, type);
  C_EACH_REGISTER (r, p, size) {
    const char *value = c_vector(p, set->args[0], r), *running = c_running(p, size, r);
    if (!p->shapes.spares[set->id])
      c_line(p, "v%u_%u = %s;", id, r, value);
    else if (type == IR_BOOL)
      c_line(p, "v%u_%u = (%s & %s) | (~%s & v%u_%u);", id, r, running, value, running, id, r);
    else
      c_line(p, "v%u_%u = v_select_%s(%s, %s, v%u_%u);", id, r, ir_type_name(type), running, value, id, r);
  }
}

// A C array of the argument's registers; or, if the callee takes it as uniform, the value.
static const char *passed(c_printer *p, const ir_instr *call, uint32_t index) {
  const ir_instr *value = call->args[index];
  if (!c_takes_vector(p, call->callee, index)) return c_scalar(p, value);
  text array = {.pool = p->pool};
  C_EACH_REGISTER (r, p, c_element_size(p, value->type))
    text_format(&array, "%s%s", r ? ", " : "", c_vector(p, value, r));
  return C_TEXT(p, "(%s[]){%s}", c_vector_type(p, value->type), text_string(&array));
}

static void print_call(c_printer *p, const ir_instr *call) {
  text args = {.pool = p->pool};
  bool is_vector = c_is_vector_code(p, call->callee);
  if (is_vector) {
    text_format(&args, ", (mask%u[]){", p->mask_size);
    EACH_MASK (r, p) text_format(&args, "%sm_%u", r ? ", " : "", r);
    text_add(&args, "}");
  }
  for (uint32_t k = 0; k < call->count; k++) text_format(&args, ", %s", passed(p, call, k));

  uint32_t id = call->id,
           registers = call->type && is_vector ? c_registers(p, c_element_size(p, call->type)) : 0;
  if (registers) c_line(p, "%s r%u[%u];", c_vector_type(p, call->type), id, registers);
  if (call->type && !registers)
    c_line(p, "%s t%u;", call->type == IR_BOOL ? "_Bool" : ir_type_name(call->type), id);
  if (call->type) text_format(&args, registers ? ", r%u" : ", &t%u", id);
  c_line(p, "if (RARE(function%u(c%s))) goto stop;", call->callee->id, text_string(&args));
  p->mask_sizes[id] = (uint8_t)p->mask_size;
  for (uint32_t r = 0; r < registers; r++)
    c_line(p, "const %s t%u_%u = r%u[%u];", c_vector_type(p, call->type), id, r, id, r);
}

static void print_return(c_printer *p, const ir_instr *instr) {
  const ir_instr *value = instr->args[0];
  if (!c_is_vector_code(p, p->function)) {
    c_line(p, "*returned = %s;", c_scalar(p, value));
    return;
  }
  C_EACH_REGISTER (r, p, c_element_size(p, value->type))
    c_line(p, "returned[%u] = %s;", r, c_vector(p, value, r));
}

// Where to go from `instr` when no lane is running.
static const char *resumption(c_printer *p, const ir_instr *instr) {
  const ir_body *body = instr->parent;
  while (!p->shapes.parks[body->owner->id]) body = body->owner->parent;
  bool before_second_arm = body == &body->owner->body && body->owner->otherwise.first;
  return C_TEXT(p, "%s%u", before_second_arm ? "else" : "end", body->owner->id);
}

static void move_on_if_idle(c_printer *p, const ir_instr *instr) {
  c_line(p, "if (%s) goto %s;", c_none_running(p), resumption(p, instr));
}

static void park_all(c_printer *p, const ir_instr *target, const ir_instr *from) {
  EACH_MASK (r, p) c_line(p, "parked%u_%u |= m_%u, m_%u ^= m_%u;", target->id, r, r, r, r);
  c_line(p, "goto %s;", resumption(p, from));
}

static void print_break(c_printer *p, const ir_instr *jump) {
  if (!p->shapes.diverges[jump->id]) {
    c_line(p, "goto end%u;", jump->target->id);
    return;
  }
  park_all(p, jump->target, jump);
}

// Unless lanes have left for somewhere further out, all that came in go on.
static void rejoin(c_printer *p, const ir_instr *construct) {
  uint32_t id = construct->id;
  c_line(p, "end%u:;", id);
  if (!p->shapes.parks[id]) return;
  EACH_MASK (r, p) c_line(p, p->shapes.leaks[id] ? "m_%u |= parked%u_%u;" : "m_%u = entered%u_%u;", r, id, r);
  if (p->shapes.leaks[id]) move_on_if_idle(p, construct);
}

static void print_arm(c_printer *p, const char *condition, const ir_body *arm) {
  c_open(p, "if (%s) ", condition);
  c_print_body(p, arm);
  c_close(p);
}

// `if (test) break`
static void print_exit(c_printer *p, const ir_instr *branch) {
  const ir_instr *jump = branch->body.first, *test = branch->args[0];
  bool truth = false; // In the lanes that stay.
  const char *all_leave = c_take_uniform_part(p, &test, &truth);
  if (all_leave) {
    c_open(p, "if (%s) ", all_leave);
    park_all(p, jump->target, branch);
    c_close(p);
  }
  EACH_MASK (r, p) {
    if (p->shapes.leaks[jump->target->id])
      c_line(p, "parked%u_%u |= %s;", jump->target->id, r, c_running_where(p, test, !truth, r));
    c_line(p, "m_%u = %s;", r, c_running_where(p, test, truth, r));
  }
  move_on_if_idle(p, branch);
}

static void print_masked_arm(c_printer *p, const ir_instr *branch, bool truth) {
  c_open(p, "if (!%s) ", c_none_running(p));
  if (c_gang_agrees(p, branch->args[0], truth)) c_line(p, "arm%u_%d:;", branch->id, truth);
  c_print_body(p, truth ? &branch->body : &branch->otherwise);
  c_close(p);
}

static void print_varying_if(c_printer *p, const ir_instr *branch) {
  uint32_t id = branch->id;
  const ir_instr *first = branch->body.first;
  if (first && first->op == IR_BREAK && !branch->otherwise.first) {
    print_exit(p, branch);
    return;
  }

  EACH_MASK (r, p) c_line(p, "mask%u entered%u_%u = m_%u, parked%u_%u = {0};", p->mask_size, id, r, r, id, r);
  for (int truth = 0; truth < 2; truth++) {
    const char *agrees = c_gang_agrees(p, branch->args[0], truth);
    if (agrees && !truth && !branch->otherwise.first) c_line(p, "if (%s) goto end%u;", agrees, id);
    if (agrees && (truth || branch->otherwise.first)) c_line(p, "if (%s) goto arm%u_%d;", agrees, id, truth);
  }
  EACH_MASK (r, p) {
    c_line(p, "m_%u = %s;", r, c_running_where(p, branch->args[0], true, r));
    c_line(p, "parked%u_%u = entered%u_%u ^ m_%u;", id, r, id, r, r);
  }
  print_masked_arm(p, branch, true);
  if (branch->otherwise.first) {
    c_line(p, "else%u:;", id);
    EACH_MASK (r, p) c_line(p, "SWAP(m_%u, parked%u_%u);", r, id, r);
    print_masked_arm(p, branch, false);
  }
  rejoin(p, branch);
}

// The first test leaves out the running lanes, so that the usual path need not have their masks at hand.
static void print_rare_if(c_printer *p, const ir_instr *branch) {
  bool is_negated = branch->args[0]->op == IR_NOT;
  const ir_instr *tested = is_negated ? branch->args[0]->args[0] : branch->args[0];
  text lanes = {.pool = p->pool};
  EACH_MASK (r, p) text_format(&lanes, "%s%s", !r ? "" : is_negated ? " & " : " | ", c_vector(p, tested, r));
  c_open(p, "if (RARE(mask%u_bits(%s) != %s)) ", p->mask_size, text_string(&lanes),
         is_negated ? C_TEXT(p, "(1 << LANES%u) - 1", p->mask_size) : "0");
  print_varying_if(p, branch);
  c_close(p);
}

static void print_if(c_printer *p, const ir_instr *branch) {
  if (p->shapes.parks[branch->id] && branch->flags & IR_RARE && !branch->otherwise.first) {
    print_rare_if(p, branch);
    return;
  }
  if (branch == p->bound.branch) c_line(p, "goes_on = %s;", p->bound.goes_on);
  if (p->shapes.parks[branch->id]) {
    print_varying_if(p, branch);
    return;
  }
  print_arm(p, c_scalar(p, branch->args[0]), &branch->body);
  if (!branch->otherwise.first) return;
  c_open(p, "else ");
  c_print_body(p, &branch->otherwise);
  c_close(p);
}

// For another thread, whose item may have stopped at a fault.
static bool may_wait(const ir_instr *loop) {
  IR_WALK_INSIDE (instr, loop) {
    if (!ir_is_access(instr) || instr->access.memory->space != IR_GLOBAL) continue;
    if (instr->op >= IR_ATOMIC || instr->access.is_volatile) return true;
  }
  return false;
}

static void print_block_or_loop(c_printer *p, const ir_instr *construct) {
  uint32_t id = construct->id;
  if (p->shapes.parks[id]) {
    EACH_MASK (r, p)
      c_line(p, "mask%u entered%u_%u = m_%u, parked%u_%u = {0};", p->mask_size, id, r, r, id, r);
  }
  if (construct->op == IR_LOOP) c_prepare_prefetches(p, construct);
  if (construct->op == IR_LOOP) c_open(p, "%s ", may_wait(construct) ? "WAITING_LOOP" : "LOOP");
  c_print_body(p, &construct->body);
  if (construct->op == IR_LOOP) c_close(p);
  rejoin(p, construct);
}

void c_print_statement(c_printer *p, const ir_instr *instr) {
  switch (instr->op) {
  case IR_GET: print_get(p, instr); break;
  case IR_SET: print_set(p, instr); break;
  case IR_FENCE: c_line(p, "__atomic_thread_fence(__ATOMIC_SEQ_CST);"); break;
  case IR_BARRIER: break; // Regions have taken its place.
  case IR_CHECK: c_print_check(p, instr); break;
  case IR_CALL: print_call(p, instr); break;
  case IR_RETURN: print_return(p, instr); break;
  case IR_BREAK: print_break(p, instr); break;
  case IR_IF: print_if(p, instr); break;
  case IR_BLOCK:
  case IR_LOOP: print_block_or_loop(p, instr); break;
  default:
    if (ir_is_access(instr))
      c_print_access(p, instr);
    else
      c_print_value(p, instr);
  }
}

// A store that may go around the caches fetches its own lines, when it does not.
static uint32_t lines_to_spread(const c_printer *p, const ir_instr *instr) {
  return c_may_stream(p, instr) ? 0 : c_lines_to_prefetch(p, instr);
}

// Prefetches are spread over the body. In a burst they wait for one another, and then memory lies idle while
// the arithmetic runs.
void c_print_body(c_printer *p, const ir_body *body) {
  uint64_t statements = 0, lines = 0, printed = 0, fetched = 0;
  IR_EACH (instr, body) {
    statements++;
    lines += lines_to_spread(p, instr);
  }
  const ir_instr *load = body->first;
  uint32_t line = 0;
  IR_EACH (instr, body) {
    if (instr->flags & IR_REGION)
      c_print_region(p, instr);
    else
      c_print_statement(p, instr);
    printed++;
    while (load != instr->next && fetched * statements < lines * printed) {
      if (line < lines_to_spread(p, load)) {
        c_print_prefetch(p, load, line++);
        fetched++;
      } else {
        load = load->next;
        line = 0;
      }
    }
  }
}
