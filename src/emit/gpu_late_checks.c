// A GPU's compiler overlaps the loads of several turns only in a loop with one exit, and each check is
// another. So a loop that only reads, such as the sum of x[index[k]], notes its first fault, skips the loads
// that are then unsafe, and reports when it ends.
#include "emit/gpu_printer.h"
#include "ir/build.h"

// With more, keeping their operands costs more than the overlap gains.
enum { MOST_CHECKS = 3 };

typedef struct {
  ir_module *module;
  ir_function *function;
  bool *is_loaded; // By id: in its loop, it depends on something that the loop has loaded.
  bool *moves;     // By id: it depends on a variable that the loop sets.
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

// Of a load that comes before the turn's checks. No interval proves an index into a buffer, so this one was
// checked ahead of the loop, for all its turns.
static bool is_checked_ahead(const deferrer *d, const ir_instr *load) {
  return load->access.memory->space == IR_GLOBAL && !d->is_loaded[load->args[0]->id];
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
      if (++checks > MOST_CHECKS) return false;
      checks_accesses |= instr->check.site->kind == IR_FAULT_BOUNDS; // Not so in an unchecked module.
      if (instr->count > 2 && ir_within(instr->args[2], loop)) return false;
    } else if (instr->op == IR_LOAD) {
      bool is_safe = !checks && is_checked_ahead(d, instr);
      if (instr->access.is_volatile || instr->access.is_unchecked || (!is_safe && instr->access.lanes > 1))
        return false;
      is_bounded |= is_safe && d->moves[instr->id];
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
    if (d->is_loaded[instr->id]) instr->flags &= ~IR_NO_WRAP;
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
                ARENA_ARRAY(scratch, const ir_instr *, variables),
                ARENA_ARRAY(scratch, const ir_instr *, variables)};
  LIST(ir_instr *) chosen = {0};
  IR_WALK (loop, function) {
    if (loop->op != IR_LOOP) continue;
    while (follow_values(&d, loop)) continue;
    if (may_defer(&d, loop)) LIST_PUSH(scratch, chosen, loop);
  }
  for (size_t k = 0; k < chosen.count; k++) defer_checks(&d, chosen.items[k]);
  ir_update_function(function);
  arena_free(scratch);
}
