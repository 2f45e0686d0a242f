// One walk that forwards variables to their readers, applies ir_rewrite(), and shares equal values. What it
// learns inside a body goes on a trail, and is forgotten at the body's end.
#include "ir/passes.h"

#include <string.h>

typedef struct value_entry {
  ir_instr *value;
  struct value_entry *next;
  int truth; // For a condition: 1 or -1 where it is known to hold or not to.
} value_entry;

typedef struct {
  enum { VARIABLE, VALUE, TRUTH } kind;
  size_t slot;
  ir_instr *held;
  value_entry *entry;
} step;

typedef struct {
  ir_program *program;
  ir_function *function;
  arena *scratch;
  ir_instr **held; // By variable: its value here, if a temporary has it.
  value_entry **buckets;
  size_t bucket_mask;
  LIST(step) trail;
  LIST(const ir_variable *) assigned; // By the open constructs, the innermost last.
  const ir_instr **listed_for;        // By variable: the construct that last listed it there.
  bool changed;
} simplifier;

bool ir_loads_fixed_value(const ir_program *program, const ir_instr *load) {
  const ir_memory *memory = load->access.memory;
  if (!memory || load->access.is_volatile) return false;
  return memory->space == IR_CONSTANT || (memory->read_only && !program->variant.overlap);
}

static bool is_repeatable(const simplifier *s, const ir_instr *instr) {
  if (instr->op == IR_CALL) return instr->callee->is_pure;
  return instr->op == IR_LOAD ? ir_loads_fixed_value(s->program, instr) : ir_is_pure(instr);
}

static uint64_t attribute_of(const ir_instr *instr) {
  switch (instr->op) {
  case IR_CONST: return instr->bits;
  case IR_PARAM:
  case IR_EXTRACT: return instr->index;
  case IR_QUERY: return instr->query.what * 3 + instr->query.axis;
  case IR_MATH: return instr->math;
  case IR_CALL: return instr->callee->id;
  case IR_ADDRESS:
  case IR_MEMORY_SIZE: return instr->memory->id;
  case IR_LOAD: {
    const ir_access *access = &instr->access;
    return (uint64_t)(access->memory ? access->memory->id : 0) << 32 | access->cell << 24 |
           access->lanes << 16 | access->align << 8 | access->is_unchecked << 7 | access->scale;
  }
  default: return 0;
  }
}

static size_t bucket_of(const simplifier *s, const ir_instr *instr) {
  const uint64_t mixer = 0x9e3779b97f4a7c15;
  uint64_t hash = (attribute_of(instr) + ((uint64_t)instr->op << 40)) * mixer;
  if (!is_repeatable(s, instr)) hash = instr->id * mixer; // It equals only itself.
  for (uint32_t k = 0; k < instr->count; k++) hash = (hash ^ hash >> 29 ^ instr->args[k]->id) * mixer;
  return (hash >> 32) & s->bucket_mask;
}

static bool same_value(const simplifier *s, const ir_instr *a, const ir_instr *b) {
  if (a == b) return true;
  return a->op == b->op && a->type == b->type && a->count == b->count && attribute_of(a) == attribute_of(b) &&
         is_repeatable(s, a) && is_repeatable(s, b) &&
         (a->count == 0 || memcmp(a->args, b->args, a->count * sizeof(ir_instr *)) == 0);
}

static value_entry *find_value(const simplifier *s, const ir_instr *instr) {
  value_entry *entry = s->buckets[bucket_of(s, instr)];
  while (entry && !same_value(s, entry->value, instr)) entry = entry->next;
  return entry;
}

static value_entry *add_value(simplifier *s, ir_instr *instr) {
  size_t slot = bucket_of(s, instr);
  value_entry *entry = ARENA_NEW(s->scratch, value_entry);
  *entry = (value_entry){instr, s->buckets[slot], 0};
  s->buckets[slot] = entry;
  LIST_PUSH(s->scratch, s->trail, (step){.kind = VALUE, .slot = slot});
  return entry;
}

static void hold(simplifier *s, const ir_variable *variable, ir_instr *value) {
  if (s->held[variable->id] == value) return;
  LIST_PUSH(s->scratch, s->trail,
            (step){.kind = VARIABLE, .slot = variable->id, .held = s->held[variable->id]});
  s->held[variable->id] = value;
}

static void learn(simplifier *s, ir_instr *condition, bool holds) {
  value_entry *entry = find_value(s, condition);
  if (!entry) entry = add_value(s, condition);
  if (entry->truth || condition->op == IR_CONST) return;
  entry->truth = holds ? 1 : -1;
  LIST_PUSH(s->scratch, s->trail, (step){.kind = TRUTH, .entry = entry});
  if (condition->op == IR_NOT) learn(s, condition->args[0], !holds);
}

static void forget(simplifier *s, size_t mark) {
  while (s->trail.count > mark) {
    step last = s->trail.items[--s->trail.count];
    if (last.kind == VARIABLE) s->held[last.slot] = last.held;
    if (last.kind == VALUE) s->buckets[last.slot] = s->buckets[last.slot]->next;
    if (last.kind == TRUTH) last.entry->truth = 0;
  }
}

static void forget_variables_set_in(simplifier *s, const ir_instr *construct) {
  IR_WALK_INSIDE (instr, construct) {
    if (instr->op == IR_SET) hold(s, instr->variable, NULL);
  }
}

// Forgets the variables that the construct has assigned, which are listed from `first` on. It leaves each
// there once, so that deep nesting does not make long lists.
static void leave_construct(simplifier *s, const ir_instr *construct, size_t first) {
  size_t kept = first;
  for (size_t k = first; k < s->assigned.count; k++) {
    const ir_variable *variable = s->assigned.items[k];
    if (s->listed_for[variable->id] == construct) continue;
    s->listed_for[variable->id] = construct;
    s->assigned.items[kept++] = variable;
    hold(s, variable, NULL);
  }
  s->assigned.count = kept;
}

// Returns whether it made a constant.
static bool decide_condition(const simplifier *s, ir_builder *b, ir_instr *instr) {
  if (instr->op != IR_IF && instr->op != IR_CHECK && instr->op != IR_SELECT) return false;
  const value_entry *entry = find_value(s, instr->args[0]);
  if (!entry || !entry->truth) return false;
  instr->args[0] = ir_const(b, IR_BOOL, entry->truth > 0);
  return true;
}

// Returns whether it changed or removed the instruction, perhaps putting others before it.
static bool improve(simplifier *s, ir_instr *instr) {
  ir_update_operands(instr);
  ir_builder b = ir_builder_before(s->program->module, s->function, instr);
  if (decide_condition(s, &b, instr)) return true;
  if ((instr->op == IR_CHECK && ir_is_constant(instr->args[0], 1)) ||
      (instr->op == IR_SET && s->held[instr->variable->id] == instr->args[0] &&
       instr->args[0]->op != IR_CONST)) {
    ir_remove(instr);
    return true;
  }

  ir_instr *better = instr->op == IR_GET ? s->held[instr->variable->id] : ir_rewrite(s->program, &b, instr);
  if (!better && is_repeatable(s, instr)) {
    const value_entry *entry = find_value(s, instr);
    if (entry) better = entry->value;
  }
  if (better && better != instr) ir_replace(instr, better);
  return better != NULL;
}

static void simplify_body(simplifier *s, ir_body *body, ir_instr *condition, bool holds);

static void simplify_construct(simplifier *s, ir_instr *construct) {
  size_t first = s->assigned.count;
  if (construct->op != IR_IF) {
    if (construct->op == IR_LOOP) forget_variables_set_in(s, construct);
    simplify_body(s, &construct->body, NULL, false);
    leave_construct(s, construct, first);
    return;
  }
  simplify_body(s, &construct->body, construct->args[0], true);
  simplify_body(s, &construct->otherwise, construct->args[0], false);
  if (!construct->otherwise.first && !ir_falls_through(&construct->body))
    learn(s, construct->args[0], false);
  else
    leave_construct(s, construct, first);
}

static void simplify_body(simplifier *s, ir_body *body, ir_instr *condition, bool holds) {
  size_t mark = s->trail.count;
  if (condition) learn(s, condition, holds);
  for (ir_instr *done = NULL, *instr = NULL; (instr = done ? done->next : body->first);) {
    if (improve(s, instr)) {
      s->changed = true;
      continue;
    }
    if (is_repeatable(s, instr)) add_value(s, instr);
    if (instr->op == IR_GET) hold(s, instr->variable, instr);
    if (instr->op == IR_SET) {
      hold(s, instr->variable, instr->args[0]);
      LIST_PUSH(s->scratch, s->assigned, instr->variable);
    }
    if (instr->op == IR_CHECK) learn(s, instr->args[0], true);
    if (ir_is_construct(instr)) simplify_construct(s, instr);
    done = instr;
  }
  forget(s, mark);
}

bool ir_simplify(ir_program *program, ir_function *function) {
  simplifier s = {.program = program, .function = function, .scratch = arena_scratch(program->module->pool)};
  size_t buckets = 64;
  while (buckets < function->instr_count) buckets *= 2;
  s.bucket_mask = buckets - 1;
  s.buckets = ARENA_ARRAY(s.scratch, value_entry *, buckets);
  s.held = ARENA_ARRAY(s.scratch, ir_instr *, function->variables.count);
  s.listed_for = ARENA_ARRAY(s.scratch, const ir_instr *, function->variables.count);
  simplify_body(&s, &function->body, NULL, false);
  arena_free(s.scratch);
  return s.changed;
}
