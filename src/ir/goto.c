// Turns gotos into blocks, loops and breaks. A jump backward becomes a loop, and a jump forward leaves a
// block. A jump into a construct goes to its start instead, where a variable steers it to the label.
#include "ir/limits.h"
#include "ir/passes.h"

enum { FEW_LABELS = 64, FEW_CROSSING_LOOPS = 32 };

typedef struct {
  ir_instr *label;
  LIST(ir_instr *) forward, backward; // Its gotos, in the order of the text.
  ir_instr *gate;                     // The outermost label so far that leads to it.
  bool is_tangled;                    // Its loop has been counted with an earlier label's.
} destination;

typedef struct {
  ir_module *module;
  ir_function *function;
  arena *scratch;
  LIST(destination) all; // In the order of the text.
} jumps;

static void collect(jumps *j) {
  ir_renumber(j->function);
  size_t *place = ARENA_ARRAY(j->scratch, size_t, j->function->instr_count);
  j->all.count = 0;
  IR_WALK (instr, j->function) {
    if (instr->op != IR_LABEL) continue;
    place[instr->id] = j->all.count;
    LIST_PUSH(j->scratch, j->all, (destination){.label = instr});
  }
  IR_WALK (instr, j->function) {
    if (instr->op != IR_GOTO) continue;
    destination *to = &j->all.items[place[instr->target->id]];
    if (instr->id < to->label->id)
      LIST_PUSH(j->scratch, to->forward, instr);
    else
      LIST_PUSH(j->scratch, to->backward, instr);
  }
}

static bool is_jump(const ir_instr *instr) {
  return instr->op == IR_GOTO || instr->op == IR_BREAK || instr->op == IR_RETURN;
}

// The statement of `body` that holds `instr`, or NULL.
static ir_instr *statement_in(const ir_body *body, ir_instr *instr) {
  while (instr && instr->parent != body) instr = instr->parent->owner;
  return instr;
}

static size_t depth_of(const ir_instr *instr) {
  size_t depth = 0;
  while ((instr = instr->parent->owner)) depth++;
  return depth;
}

// The innermost that holds both.
static const ir_body *shared_body(const ir_instr *a, const ir_instr *b) {
  size_t a_depth = depth_of(a), b_depth = depth_of(b);
  for (; a_depth > b_depth; a_depth--) a = a->parent->owner;
  for (; b_depth > a_depth; b_depth--) b = b->parent->owner;
  for (; a->parent != b->parent; b = b->parent->owner) a = a->parent->owner;
  return a->parent;
}

// Where the statements from the label on leave by a jump before they meet another label. Or NULL.
static ir_instr *end_of_arm(const ir_instr *label) {
  for (ir_instr *instr = label->next; instr && instr->op != IR_LABEL; instr = instr->next) {
    if (is_jump(instr)) return instr;
    IR_WALK_INSIDE (inner, instr) {
      if (inner->op == IR_LABEL) return NULL;
    }
  }
  return NULL;
}

// Each label of a switch would be a block around all the earlier ones. In a long switch, an arm that only one
// goto leads to takes that goto's place instead, and labels side by side become one.
static void flatten_arms(jumps *j) {
  IR_WALK (instr, j->function) {
    if (instr->op == IR_LABEL && instr->previous && instr->previous->op == IR_LABEL)
      instr->replacement = instr->previous->replacement ? instr->previous->replacement : instr->previous;
  }
  IR_WALK (instr, j->function) {
    if (instr->op == IR_GOTO && instr->target->replacement) instr->target = instr->target->replacement;
  }
  ir_update_function(j->function);
  collect(j);
  for (size_t k = 0; k < j->all.count; k++) {
    const destination *to = &j->all.items[k];
    if (to->forward.count != 1 || to->backward.count) continue;
    ir_instr *jump = to->forward.items[0], *owner = jump->parent->owner, *before = to->label->previous;
    if (!owner || owner->parent != to->label->parent || !before || !is_jump(before)) continue;
    ir_instr *end = end_of_arm(to->label);
    if (!end) continue;
    ir_builder b = ir_builder_before(j->module, j->function, jump);
    ir_move_range(&b, to->label->next, end->next);
    ir_remove(jump);
    ir_remove(to->label);
  }
  collect(j);
}

static ir_instr *is_heading_for(ir_builder *b, ir_variable *heading, int64_t number) {
  return ir_binary_int(b, IR_EQ, ir_get(b, heading), number);
}

// A label just before the construct around `label`, from which control finds its way there.
static ir_instr *add_gate(jumps *j, ir_instr *label, ir_variable *heading, int64_t number) {
  ir_instr *construct = label->parent->owner;
  ir_builder inside = ir_builder_before(j->module, j->function, label->parent->first);
  ir_builder arm =
      ir_builder_inside(&inside, &ir_if(&inside, is_heading_for(&inside, heading, number))->body);
  ir_jump(&arm, IR_GOTO, label);

  ir_builder outside = ir_builder_before(j->module, j->function, construct);
  ir_instr *gate = ir_statement(&outside, IR_LABEL);
  if (construct->op == IR_IF) {
    ir_instr *wanted = ir_const(&outside, IR_BOOL, label->parent == &construct->body);
    construct->args[0] =
        ir_select(&outside, is_heading_for(&outside, heading, number), wanted, construct->args[0]);
  }
  return gate;
}

static void steer(jumps *j, destination *to, ir_instr *jump, ir_variable *heading) {
  if (statement_in(to->label->parent, jump)) return;
  int64_t number = to - j->all.items + 1;
  if (!to->gate) {
    ir_builder arrival = ir_builder_after(j->module, j->function, to->label);
    ir_set(&arrival, heading, ir_int(&arrival, IR_I32, 0));
    to->gate = to->label;
  }
  const ir_body *shared = shared_body(to->gate, jump);
  while (to->gate->parent != shared) to->gate = add_gate(j, to->gate, heading, number);
  ir_limit_operations(j->scratch, j->function, j->function->instr_count, "when its gotos become loops");
  ir_builder b = ir_builder_before(j->module, j->function, jump);
  ir_set(&b, heading, ir_int(&b, IR_I32, number));
  jump->target = to->gate;
}

static void steer_inward_jumps(jumps *j) {
  collect(j);
  ir_variable *heading = ir_new_variable(j->module, j->function, IR_I32, "heading");
  for (size_t k = 0; k < j->all.count; k++) {
    destination *to = &j->all.items[k];
    for (size_t g = to->forward.count; g-- > 0;) steer(j, to, to->forward.items[g], heading);
    for (size_t g = 0; g < to->backward.count; g++) steer(j, to, to->backward.items[g], heading);
  }
}

typedef LIST(destination *) tangle;

// The labels of one body, from this one on, whose loops overlap.
static tangle find_tangle(jumps *j, destination *first) {
  tangle found = {0};
  uint32_t reach = first->label->id;
  for (destination *to = first; to < j->all.items + j->all.count && to->label->id <= reach; to++) {
    if (!to->backward.count || to->label->parent != first->label->parent) continue;
    to->is_tangled = true;
    LIST_PUSH(j->scratch, found, to);
    uint32_t last = to->backward.items[to->backward.count - 1]->id;
    if (last > reach) reach = last;
  }
  return found;
}

// Loops that overlap must nest, and each jump is then steered through all of them. So many share one loop
// instead, at whose top a variable chooses the label.
static void share_loop(const jumps *j, tangle labels) {
  ir_variable *state = ir_new_variable(j->module, j->function, IR_I32, "state");
  ir_builder b = ir_builder_before(j->module, j->function, labels.items[0]->label);
  ir_set(&b, state, ir_int(&b, IR_I32, 0));
  ir_instr *top = ir_statement(&b, IR_LABEL);
  for (size_t k = 0; k < labels.count; k++) {
    const destination *to = labels.items[k];
    ir_builder arm = ir_builder_inside(&b, &ir_if(&b, is_heading_for(&b, state, (int64_t)k))->body);
    ir_jump(&arm, IR_GOTO, to->label);
    for (size_t g = 0; g < to->backward.count; g++) {
      ir_builder leaving = ir_builder_before(j->module, j->function, to->backward.items[g]);
      ir_set(&leaving, state, ir_int(&leaving, IR_I32, (int64_t)k));
      to->backward.items[g]->target = top;
    }
  }
}

static void untangle(jumps *j) {
  for (destination *to = j->all.items; to < j->all.items + j->all.count; to++) {
    if (!to->backward.count || to->is_tangled) continue;
    tangle labels = find_tangle(j, to);
    if (labels.count > FEW_CROSSING_LOOPS) share_loop(j, labels);
  }
  collect(j);
}

static void make_breaks(ir_instr *const *gotos, size_t count, ir_instr *block) {
  for (size_t k = 0; k < count; k++) {
    gotos[k]->op = IR_BREAK;
    gotos[k]->target = block;
  }
}

static void form_loop(jumps *j, const destination *to) {
  ir_instr *end = statement_in(to->label->parent, to->backward.items[to->backward.count - 1])->next;
  ir_builder b = ir_builder_after(j->module, j->function, to->label);
  ir_instr *loop = ir_statement(&b, IR_LOOP);
  b = ir_builder_inside(&b, &loop->body);
  ir_instr *turn = ir_statement(&b, IR_BLOCK);
  b = ir_builder_inside(&b, &turn->body);
  ir_move_range(&b, loop->next, end);
  ir_jump(&b, IR_BREAK, loop);
  make_breaks(to->backward.items, to->backward.count, turn);
}

static void form_block(jumps *j, const destination *to) {
  ir_builder b =
      ir_builder_before(j->module, j->function, statement_in(to->label->parent, to->forward.items[0]));
  ir_instr *block = ir_statement(&b, IR_BLOCK);
  b = ir_builder_inside(&b, &block->body);
  ir_move_range(&b, block->next, to->label);
  make_breaks(to->forward.items, to->forward.count, block);
}

void ir_remove_gotos(ir_module *module, ir_function *function) {
  jumps j = {.module = module, .function = function, .scratch = arena_scratch(module->pool)};
  collect(&j);
  if (j.all.count) {
    if (j.all.count > FEW_LABELS) flatten_arms(&j);
    steer_inward_jumps(&j);
    collect(&j);
    untangle(&j);
    for (size_t k = j.all.count; k-- > 0;) {
      if (j.all.items[k].backward.count) form_loop(&j, &j.all.items[k]);
      if (k % IR_MAX_DEPTH == 0) ir_limit_depth(j.scratch, function);
    }

    // The new loops may hold labels that are reached from before them.
    steer_inward_jumps(&j);
    collect(&j);
    for (size_t k = 0; k < j.all.count; k++) {
      if (j.all.items[k].forward.count) form_block(&j, &j.all.items[k]);
      ir_remove(j.all.items[k].label);
      if ((j.all.count - 1 - k) % IR_MAX_DEPTH == 0) ir_limit_depth(j.scratch, function);
    }
    ir_repair_scopes(module, function, NULL);
  }
  arena_free(j.scratch);
}
