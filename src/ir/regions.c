// Cuts the entry at its barriers, so that the CPU can run each piece for the whole group before the next.
#include "ir/passes.h"
#include "ir/spine.h"

// The most operations that are done again in a region, rather than keep their result for each item.
enum { MOST_RECOMPUTED = 10 };

typedef struct {
  ir_module *module;
  ir_function *function;
  const bool *spine;
  uint32_t count;    // Of `spine`.
  ir_variable *exit; // Which break, if any, the region has asked for.
} cutter;

static bool on_spine(const cutter *c, const ir_instr *instr) {
  return instr->id < c->count && c->spine[instr->id];
}

// The whole group takes such a break, but only after every gang has finished the region.
static void defer_breaks(const cutter *c, ir_instr *region) {
  ir_builder after = ir_builder_after(c->module, c->function, region);
  int64_t deferred = 0;
  IR_WALK_INSIDE (instr, region) {
    if (instr == region->next) break; // The walk's end was found before the tests were added there.
    if (instr->op != IR_BREAK || !on_spine(c, instr->target)) continue;
    ir_builder b = ir_builder_before(c->module, c->function, instr);
    ir_set(&b, c->exit, ir_int(&b, IR_I32, ++deferred));
    ir_break_if(&after, ir_binary_int(&after, IR_EQ, ir_get(&after, c->exit), deferred), instr->target);
    instr->target = region;
  }
  if (!deferred) return;
  ir_builder start = ir_builder_before(c->module, c->function, region->body.first);
  ir_set(&start, c->exit, ir_int(&start, IR_I32, 0));
}

static void cut_body(const cutter *c, ir_body *body) {
  for (ir_instr *instr = body->first, *end = NULL; instr; instr = end) {
    end = instr->next;
    if (on_spine(c, instr)) {
      cut_body(c, &instr->body);
      cut_body(c, &instr->otherwise);
      continue;
    }
    while (end && !on_spine(c, end)) end = end->next;
    ir_builder b = ir_builder_before(c->module, c->function, instr);
    ir_instr *region = ir_statement(&b, IR_BLOCK);
    region->flags = IR_REGION;
    b = ir_builder_inside(&b, &region->body);
    ir_move_range(&b, instr, end);
    defer_breaks(c, region);
  }
}

static bool is_recomputable(const ir_instr *value, int *budget) {
  if (!ir_is_pure(value) || value->op == IR_MATH || (value->count && --*budget < 0)) return false;
  for (uint32_t k = 0; k < value->count; k++)
    if (!is_recomputable(value->args[k], budget)) return false;
  return true;
}

static ir_instr *recompute(ir_builder *b, const ir_instr *value) {
  ir_instr *args[3] = {0};
  for (uint32_t k = 0; k < value->count; k++) args[k] = recompute(b, value->args[k]);
  return ir_emit_like(b, value, args);
}

// The instructions are numbered in the order of the text, so an operand from outside has a lower id.
static void recompute_ids(const cutter *c, const ir_instr *region) {
  IR_WALK_INSIDE (instr, region) {
    for (uint32_t k = 0; k < instr->count; k++) {
      int budget = MOST_RECOMPUTED;
      if (instr->args[k]->id > region->id || !is_recomputable(instr->args[k], &budget)) continue;
      ir_builder b = ir_builder_before(c->module, c->function, instr);
      instr->args[k] = recompute(&b, instr->args[k]);
    }
  }
}

void ir_form_regions(ir_program *program) {
  ir_module *module = program->module;
  ir_function *entry = program->kernel->entry;
  cutter c = {.module = module,
              .function = entry,
              .spine = ir_find_spine(arena_scratch(module->pool), module, entry)};
  c.count = entry->instr_count;
  c.exit = ir_new_variable(module, entry, IR_I32, "exit");
  cut_body(&c, &entry->body);
  ir_renumber(entry);
  IR_WALK (instr, entry) {
    if (instr->flags & IR_REGION) recompute_ids(&c, instr);
  }
  ir_repair_scopes(module, entry, NULL);
  ir_remove_dead_code(module, entry);
}
