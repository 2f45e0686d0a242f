// A GPU's compiler overlaps the loads of several turns only in a loop with one exit, and each check is
// another. So a loop that only reads, such as the sum of x[index[k]], notes its first fault, skips the loads
// that are then unsafe, and reports when it ends.
#include "emit/gpu_printer.h"
#include "ir/build.h"

// With more, keeping their operands costs more than the overlap gains.
enum { MOST_CHECKS = 3 };
enum { CONDITION_DEPTH = 6 };

typedef struct {
  ir_module *module;
  ir_function *function;
  bool *is_loaded; // By id: in its loop, it depends on something that the loop has loaded.
  bool *moves;     // By id: it depends on a variable that the loop sets.
  bool *steps;     // By id: it moves by a fixed amount each turn.
  const ir_instr **set_in, **loaded_in; // By variable: the loop that sets it, and likewise to a loaded value.
} deferrer;

// Returns whether it found anything new.
static bool follow_values(const deferrer *d, const ir_instr *loop) {
  bool grew = false;
  IR_EACH (instr, &loop->body) {
    bool is_loaded =
        instr->op == IR_LOAD || (instr->op == IR_GET && d->loaded_in[instr->variable->id] == loop);
    bool moves = instr->op == IR_GET && d->set_in[instr->variable->id] == loop;
    for (uint32_t k = 0; k < instr->count; k++) {
      if (instr->args[k]->parent != &loop->body) continue;
      is_loaded |= d->is_loaded[instr->args[k]->id];
      moves |= d->moves[instr->args[k]->id];
    }
    d->is_loaded[instr->id] = is_loaded;
    d->moves[instr->id] = moves;
    if (instr->op != IR_SET) continue;
    uint32_t variable = instr->variable->id;
    grew |= d->set_in[variable] != loop || (is_loaded && d->loaded_in[variable] != loop);
    d->set_in[variable] = loop;
    if (is_loaded) d->loaded_in[variable] = loop;
  }
  return grew;
}

static bool is_fixed(const deferrer *d, const ir_instr *loop, const ir_instr *value) {
  return value->parent != &loop->body || !(d->moves[value->id] || d->is_loaded[value->id]);
}

static bool is_stepping(const deferrer *d, const ir_instr *loop, const ir_instr *value) {
  return value->parent == &loop->body && d->steps[value->id];
}

static bool reads_counter(const deferrer *d, const ir_instr *loop, const ir_instr *get) {
  IR_EACH (instr, &loop->body) {
    if (instr->op != IR_SET || instr->variable != get->variable) continue;
    const ir_instr *next = instr->args[0];
    if (next->op != IR_ADD || next->args[0] != get || !is_fixed(d, loop, next->args[1])) return false;
  }
  return d->moves[get->id];
}

static void find_steps(const deferrer *d, const ir_instr *loop) {
  IR_EACH (instr, &loop->body) {
    ir_op op = instr->op;
    bool steps = op == IR_GET && reads_counter(d, loop, instr);
    if (op == IR_SEXT || op == IR_ZEXT || op == IR_NARROW) steps = is_stepping(d, loop, instr->args[0]);
    for (int k = 0; k < 2 && (op == IR_ADD || op == IR_SUB || op == IR_MUL); k++)
      steps |= is_stepping(d, loop, instr->args[k]) && is_fixed(d, loop, instr->args[!k]);
    d->steps[instr->id] = steps;
  }
}

// Of a load that comes before the turn's checks, and so has none of its own. Another index may have been
// proved by a check in the turn before, which will no longer stop the loop.
static bool is_checked_ahead(const deferrer *d, const ir_instr *load) {
  const ir_instr *loop = load->parent->owner, *place = load->args[0];
  return load->access.memory->space == IR_GLOBAL && (is_fixed(d, loop, place) || is_stepping(d, loop, place));
}

// If so, the intervals that prove the loop's other accesses may rest on this condition.
static bool limits_counter(const deferrer *d, const ir_instr *loop, const ir_instr *condition, int depth) {
  for (uint32_t k = 0; k < condition->count; k++) {
    const ir_instr *side = condition->args[k];
    if (is_stepping(d, loop, side)) return true;
    if (side->type == IR_BOOL && (depth == 0 || limits_counter(d, loop, side, depth - 1))) return true;
  }
  return false;
}

static bool is_plain_exit(const deferrer *d, const ir_instr *instr) {
  const ir_instr *jump = instr->body.first;
  return instr->op == IR_IF && !instr->otherwise.first && jump && jump->op == IR_BREAK &&
         jump->target == instr->parent->owner && !d->is_loaded[instr->id];
}

// It must step through some buffer, which bounds the turns that are wasted after a fault.
static bool may_defer(const deferrer *d, const ir_instr *loop) {
  int checks = 0;
  bool checks_accesses = false, is_bounded = false;
  IR_EACH (instr, &loop->body) {
    if (instr->op == IR_CHECK) {
      if (++checks > MOST_CHECKS || limits_counter(d, loop, instr->args[0], CONDITION_DEPTH)) return false;
      checks_accesses |= instr->check.site->kind == IR_FAULT_BOUNDS; // Not so in an unchecked module.
      if (instr->count > 2 && ir_within(instr->args[2], loop)) return false;
    } else if (instr->op == IR_LOAD) {
      bool is_safe = !checks && is_checked_ahead(d, instr);
      if (instr->access.is_volatile || instr->access.is_unchecked || (!is_safe && instr->access.lanes > 1))
        return false;
      is_bounded |= is_safe && is_stepping(d, loop, instr->args[0]);
    } else if (!ir_is_pure(instr) && instr->op != IR_GET && instr->op != IR_SET && !is_plain_exit(d, instr)) {
      return false;
    }
  }
  return checks_accesses && is_bounded;
}

static ir_variable *start_variable(ir_builder *b, ir_type type, uint64_t bits) {
  ir_variable *variable = ir_new_variable(b->module, b->function, type, NULL);
  ir_set(b, variable, ir_const(b, type, bits));
  return variable;
}

static void guard_load(ir_builder *b, ir_instr *load, ir_variable *is_sound) {
  ir_variable *result = start_variable(b, load->type, 0);
  ir_builder arm = ir_builder_inside(b, &ir_if(b, ir_get(b, is_sound))->body);
  ir_set(&arm, result, ir_emit_like(&arm, load, load->args));
  ir_replace(load, ir_get(b, result));
}

// The check's operands stay as they were at the loop's first fault.
static void defer_check(ir_builder *b, ir_instr *check, ir_variable *is_sound) {
  ir_instr *loop = check->parent->owner, *was_sound = ir_get(b, is_sound);
  ir_builder ahead = ir_builder_before(b->module, b->function, loop);
  ir_builder after = ir_builder_after(b->module, b->function, loop);
  ir_set(b, is_sound, ir_select(b, was_sound, check->args[0], was_sound));
  for (int k = 0; k < 2; k++) {
    ir_variable *kept = start_variable(&ahead, check->args[k]->type, 1);
    ir_set(b, kept, ir_select(b, was_sound, check->args[k], ir_get(b, kept)));
    check->args[k] = ir_get(&after, kept);
  }
  ir_move(&after, check);
}

static void defer_checks(const deferrer *d, ir_instr *loop) {
  ir_builder b = ir_builder_before(d->module, d->function, loop);
  ir_variable *is_sound = start_variable(&b, IR_BOOL, 1);
  bool has_checked = false;
  for (ir_instr *instr = loop->body.first, *next = NULL; instr; instr = next) {
    next = instr->next;
    b = ir_builder_before(d->module, d->function, instr);
    has_checked |= instr->op == IR_CHECK;
    if (instr->op >= IR_ADD && instr->op <= IR_MUL && !is_stepping(d, loop, instr))
      instr->flags &= ~IR_NO_WRAP;
    if (instr->op == IR_CHECK) defer_check(&b, instr, is_sound);
    if (instr->op == IR_LOAD && (has_checked || !is_checked_ahead(d, instr))) guard_load(&b, instr, is_sound);
  }
}

void gpu_defer_loop_checks(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  size_t values = function->instr_count, variables = function->variables.count;
  deferrer d = {module,
                function,
                ARENA_ARRAY(scratch, bool, values),
                ARENA_ARRAY(scratch, bool, values),
                ARENA_ARRAY(scratch, bool, values),
                ARENA_ARRAY(scratch, const ir_instr *, variables),
                ARENA_ARRAY(scratch, const ir_instr *, variables)};
  LIST(ir_instr *) chosen = {0};
  IR_WALK (loop, function) {
    if (loop->op != IR_LOOP) continue;
    while (follow_values(&d, loop)) continue;
    find_steps(&d, loop);
    if (may_defer(&d, loop)) LIST_PUSH(scratch, chosen, loop);
  }
  for (size_t k = 0; k < chosen.count; k++) defer_checks(&d, chosen.items[k]);
  ir_update_function(function);
  arena_free(scratch);
}
