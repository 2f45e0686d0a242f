// Gives each thread several items. A thread with one small item has too few loads in flight to fill the
// memory bus, and one in a tiled kernel reads from local memory what its neighbours read too.
//
// The items' statements are interleaved, and what is the same for all is done once. Where their paths may
// part, they run one after another, behind a fast path for when they all agree.
#include "emit/gpu_printer.h"
#include "ir/copy.h"
#include "ir/passes.h"

typedef struct {
  ir_uniformity shapes;
  gpu_bundle bundle;
  bool is_wide;
  uint32_t spacing;                   // Between a thread's items.
  ir_copier copies[GPU_MOST_BUNDLED]; // One for each item.
} bundler;

static bool loads(const ir_body *body) {
  IR_EACH (instr, body) {
    if (gpu_is_global_load(instr) || loads(&instr->body) || loads(&instr->otherwise)) return true;
  }
  return false;
}

bool gpu_may_part(const ir_uniformity *shapes, const ir_instr *instr) {
  for (const ir_instr *owner = instr->parent->owner; owner; owner = owner->parent->owner)
    if (shapes->parks[owner->id]) return true;
  return false;
}

// Copies the statements from `first` up to `end` for one item.
static void copy_for_item(const bundler *u, ir_builder *b, uint32_t item, const ir_instr *first,
                          const ir_instr *end) {
  const ir_copier *copier = &u->copies[item];
  ir_copy_range(b, copier, first, end);
  for (const ir_instr *statement = first; statement != end; statement = statement->next) {
    for (const ir_instr *instr = statement, *past = ir_walk_past(statement); instr != past;
         instr = ir_walk(instr))
      if (instr->op == IR_CHECK) copier->instrs[instr->id]->check.site->item_step = item * u->spacing;
  }
}

static void copy_in_turn(const bundler *u, ir_builder *b, const ir_instr *instr) {
  for (uint32_t k = 0; k < u->bundle.items; k++) copy_for_item(u, b, k, instr, instr->next);
}

static void share(const bundler *u, const ir_instr *original, ir_instr *copy) {
  for (uint32_t k = 0; k < u->bundle.items; k++) u->copies[k].instrs[original->id] = copy;
}

// The items' values of a condition, joined by IR_AND or IR_OR.
static ir_instr *join(const bundler *u, ir_builder *b, ir_op op, const ir_instr *condition) {
  ir_instr *joined = u->copies[0].instrs[condition->id];
  for (uint32_t k = 1; k < u->bundle.items; k++)
    joined = ir_binary(b, op, joined, u->copies[k].instrs[condition->id]);
  return joined;
}

static void interleave(const bundler *u, ir_builder *b, const ir_instr *first);

static void interleave_into(const bundler *u, const ir_builder *outer, ir_body *to, const ir_body *from) {
  ir_builder b = ir_builder_inside(outer, to);
  interleave(u, &b, from->first);
}

// Each arm that loads gets a fast path.
static void interleave_parting_if(const bundler *u, const ir_builder *outer, const ir_instr *branch) {
  ir_builder b = *outer;
  if (loads(&branch->body)) {
    ir_instr *all = ir_if(&b, join(u, &b, IR_AND, branch->args[0]));
    interleave_into(u, &b, &all->body, &branch->body);
    b = ir_builder_inside(&b, &all->otherwise);
  }
  if (loads(&branch->otherwise)) {
    ir_instr *any = ir_if(&b, join(u, &b, IR_OR, branch->args[0]));
    interleave_into(u, &b, &any->otherwise, &branch->otherwise);
    b = ir_builder_inside(&b, &any->body);
  }
  copy_in_turn(u, &b, branch);
}

static void interleave_construct(const bundler *u, ir_builder *b, const ir_instr *construct) {
  if (construct->op == IR_IF && u->shapes.parks[construct->id]) {
    interleave_parting_if(u, b, construct);
    return;
  }
  ir_instr *copy = construct->op == IR_IF ? ir_if(b, u->copies[0].instrs[construct->args[0]->id])
                                          : ir_statement(b, construct->op);
  if (construct->op == IR_LOOP) copy->unroll = construct->unroll;
  share(u, construct, copy);
  interleave_into(u, b, &copy->body, &construct->body);
  interleave_into(u, b, &copy->otherwise, &construct->otherwise);
}

static bool is_done_once(const bundler *u, const ir_instr *instr) {
  if (instr->op == IR_SET) return u->copies[1].variables[instr->variable->id] == instr->variable;
  if (instr->type == IR_VOID) return instr->op == IR_BARRIER || instr->op == IR_BREAK;
  return ir_is_uniform(u->shapes.values[instr->id]);
}

// The printer gives the ids of a thread's first item.
static void spread_id(const bundler *u, ir_builder *b, const ir_instr *query) {
  ir_instr *first = ir_ask(b, query->query.what, query->query.axis);
  if (!u->is_wide) first = ir_convert(b, IR_NARROW, IR_I32, first);
  // This changes nothing, but lets compilers see which items a test of the local id picks.
  if (query->query.what == IR_LOCAL_ID) first = ir_binary_int(b, IR_UREM, first, u->spacing);
  for (uint32_t k = 0; k < u->bundle.items; k++) {
    ir_instr *id = ir_binary_int(b, IR_ADD, first, k * u->spacing);
    id->flags = IR_NO_WRAP;
    u->copies[k].instrs[query->id] = u->is_wide ? id : ir_convert(b, IR_ZEXT, IR_I64, id);
  }
}

static void interleave_statement(const bundler *u, ir_builder *b, const ir_instr *instr) {
  if (ir_is_construct(instr)) {
    interleave_construct(u, b, instr);
  } else if (is_done_once(u, instr)) {
    copy_for_item(u, b, 0, instr, instr->next);
    share(u, instr, u->copies[0].instrs[instr->id]);
  } else if (instr->op == IR_QUERY && instr->query.axis == u->bundle.axis) {
    spread_id(u, b, instr);
  } else {
    copy_in_turn(u, b, instr);
  }
}

static bool is_early_exit(const ir_instr *instr) {
  return instr->op == IR_IF && !instr->otherwise.first && !ir_falls_through(&instr->body);
}

// Some items may leave the enclosing block at `first`. The fast path supposes that none does. For as long as
// it has changed nothing it can give up, and the items then run from `first` in turn.
static void interleave_past_exits(const bundler *u, ir_builder *b, const ir_instr *first) {
  const ir_instr *block = first->parent->owner;
  if (is_early_exit(first)) {
    ir_instr *end = u->copies[0].instrs[block->id];
    ir_instr *attempt = ir_statement(b, IR_BLOCK);
    ir_builder fast = ir_builder_inside(b, &attempt->body);
    const ir_instr *instr = first;
    for (; instr; instr = instr->next) {
      if (is_early_exit(instr)) {
        ir_break_if(&fast, join(u, &fast, IR_OR, instr->args[0]), attempt);
      } else if (ir_is_pure(instr) || instr->op == IR_GET || instr->op == IR_LOAD || instr->op == IR_CHECK) {
        interleave_statement(u, &fast, instr);
      } else {
        break;
      }
    }
    interleave(u, &fast, instr);
    ir_jump(&fast, IR_BREAK, end);
  }
  for (uint32_t k = 0; k < u->bundle.items; k++) {
    ir_instr *own = u->copies[k].instrs[block->id] = ir_statement(b, IR_BLOCK);
    ir_builder slow = ir_builder_inside(b, &own->body);
    copy_for_item(u, &slow, k, first, NULL);
  }
}

// From `first` to the end of its body, which all the items have reached.
static void interleave(const bundler *u, ir_builder *b, const ir_instr *first) {
  for (const ir_instr *instr = first; instr; instr = instr->next) {
    if (u->shapes.leaks[instr->id]) {
      interleave_past_exits(u, b, instr);
      return;
    }
    interleave_statement(u, b, instr);
  }
}

// Items share a variable that is always the same for all, and never set while they run in turn.
static void give_variables(bundler *u, ir_module *module, ir_function *entry) {
  size_t count = entry->variables.count;
  bool *is_own = ARENA_ARRAY(module->pool, bool, count);
  IR_WALK (instr, entry) {
    if (instr->op != IR_SET) continue;
    is_own[instr->variable->id] |=
        !ir_is_uniform(u->shapes.variables[instr->variable->id]) || gpu_may_part(&u->shapes, instr);
  }
  for (uint32_t k = 0; k < u->bundle.items; k++) {
    u->copies[k].variables = ARENA_ARRAY(module->pool, ir_variable *, count);
    for (size_t i = 0; i < count; i++) {
      ir_variable *variable = entry->variables.items[i];
      u->copies[k].variables[i] =
          k && is_own[i] ? ir_new_variable(module, entry, variable->type, variable->name) : variable;
    }
  }
}

// Puts the queries where all the items pass together.
static void hoist_queries(ir_module *module, ir_function *entry) {
  for (ir_instr *instr = entry->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op != IR_QUERY || instr == entry->body.first) continue;
    ir_builder start = ir_builder_before(module, entry, entry->body.first);
    ir_move(&start, instr);
  }
}

static void rewrite_entry(bundler *u, ir_module *module, ir_function *entry) {
  hoist_queries(module, entry);
  give_variables(u, module, entry);
  for (uint32_t k = 0; k < u->bundle.items; k++)
    u->copies[k].instrs = ARENA_ARRAY(module->pool, ir_instr *, entry->instr_count);

  ir_builder b = ir_builder_at_end(module, entry);
  ir_instr *original = ir_statement(&b, IR_BLOCK);
  ir_builder aside = ir_builder_inside(&b, &original->body);
  ir_move_range(&aside, entry->body.first, original);
  interleave(u, &b, original->body.first);
  ir_remove(original);
}

void gpu_bundle_items(ir_program *program, gpu_bundle bundle) {
  ir_function *entry = program->kernel->entry;
  bundler u = {.shapes = ir_find_uniformity(program->module->pool, entry, IR_ACROSS_GROUP, NULL),
               .bundle = bundle,
               .is_wide = program->variant.wide,
               .spacing = program->variant.group[bundle.axis] / bundle.items};
  rewrite_entry(&u, program->module, entry);
  ir_clean(program, entry);
  ir_list_contents(program);
}
