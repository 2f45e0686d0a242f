// Tarjan's strongly connected components, with a stack of our own: call chains may be very long.
#include "ir/calls.h"

typedef struct {
  ir_function *caller;
  const ir_instr *resume;
  uint32_t visit, lowest; // From 1; `lowest` is the earliest unplaced visit that it reaches.
  bool placed, calls_itself;
} node;

typedef struct {
  arena *pool;
  node *nodes;
  LIST(ir_function *) unplaced;
  uint32_t visits;
  ir_call_order order;
} search;

static void enter(search *s, ir_function *function, ir_function *caller) {
  s->visits++;
  s->nodes[function->id] = (node){caller, function->body.first, s->visits, s->visits, false, false};
  LIST_PUSH(s->pool, s->unplaced, function);
}

static void place_component(search *s, const ir_function *head) {
  const node *first = &s->nodes[head->id];
  bool is_cycle = first->calls_itself || s->unplaced.items[s->unplaced.count - 1] != head;
  s->order.recurses |= is_cycle;
  for (ir_function *member = NULL; member != head;) {
    member = s->unplaced.items[--s->unplaced.count];
    s->nodes[member->id].placed = true;
    s->order.cycle[member->id] = is_cycle ? first->visit : 0;
    LIST_PUSH(s->pool, s->order.functions, member);
  }
}

static void search_from(search *s, ir_function *root) {
  enter(s, root, NULL);
  for (ir_function *function = root; function;) {
    node *here = &s->nodes[function->id];
    while (here->resume && here->resume->op != IR_CALL) here->resume = ir_walk(here->resume);
    if (!here->resume) {
      if (here->lowest == here->visit) place_component(s, function);
      function = here->caller;
      continue;
    }
    ir_function *callee = here->resume->callee;
    const node *there = &s->nodes[callee->id];
    if (!there->visit) {
      enter(s, callee, function);
      function = callee;
      continue;
    }
    here->calls_itself |= callee == function;
    if (!there->placed && there->lowest < here->lowest) here->lowest = there->lowest;
    here->resume = ir_walk(here->resume);
  }
}

ir_call_order ir_order_calls(arena *pool, const ir_module *module, ir_function *root) {
  search s = {.pool = pool, .nodes = ARENA_ARRAY(pool, node, module->functions.count)};
  s.order.cycle = ARENA_ARRAY(pool, uint32_t, module->functions.count);
  if (root) search_from(&s, root);
  for (size_t k = 0; !root && k < module->kernels.count; k++)
    search_from(&s, module->kernels.items[k]->entry);
  return s.order;
}
