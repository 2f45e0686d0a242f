// Runs a whole group on one thread, which loops over the items between one barrier and the next. This is for
// drivers that make such loops themselves, and get them wrong when barriers meet branches.
#include "emit/gpu_printer.h"
#include "ir/liveness.h"
#include "ir/passes.h"

// Outside the regions, all items hold the same values, and the first stands for them.
static ir_instr *current_item(ir_builder *b, const ir_instr *instr, bool is_entry) {
  bool in_region = !is_entry;
  for (const ir_instr *owner = instr->parent->owner; owner; owner = owner->parent->owner)
    in_region |= owner->flags & IR_REGION;
  return in_region ? ir_ask(b, IR_LANE, 0) : ir_int(b, IR_I64, 0);
}

// A variable that outlives a region moves to a private memory.
static ir_memory **house_variables(ir_module *module, ir_function *entry) {
  ir_liveness live = ir_find_liveness(module->pool, entry);
  ir_memory **homes = ARENA_ARRAY(module->pool, ir_memory *, entry->variables.count);
  IR_WALK (region, entry) {
    if (!(region->flags & IR_REGION)) continue;
    IR_EACH_LIVE (i, live.after[region->id]) {
      if (homes[i]) continue;
      uint32_t size = ir_type_size(entry->variables.items[i]->type);
      homes[i] = ir_new_memory(module, IR_PRIVATE, "variable", size, entry->at);
      homes[i]->align = size;
      homes[i]->owner = entry;
    }
  }
  return homes;
}

static void use_home(ir_builder *b, ir_instr *instr, ir_memory *home) {
  bool is_bool = instr->variable->type == IR_BOOL;
  ir_access access = ir_cell_access(home, is_bool ? IR_CELL_U8 : ir_type_cell(instr->variable->type));
  if (instr->op == IR_GET) {
    ir_instr *value = ir_load(b, access, ir_int(b, IR_I64, 0));
    ir_replace(instr, is_bool ? ir_binary_int(b, IR_NE, value, 0) : value);
  } else {
    ir_instr *value = is_bool ? ir_convert(b, IR_ZEXT, IR_I32, instr->args[0]) : instr->args[0];
    ir_store(b, access, ir_int(b, IR_I64, 0), &value);
    ir_remove(instr);
  }
}

// The printer gives the ids of the group's first item.
static ir_instr *own_id(ir_builder *b, const ir_instr *query, const uint32_t group[3]) {
  ir_instr *id = ir_convert(b, IR_NARROW, IR_I32, current_item(b, query, true));
  for (uint32_t axis = 0; axis < query->query.axis; axis++) id = ir_binary_int(b, IR_UDIV, id, group[axis]);
  id = ir_convert(b, IR_ZEXT, IR_I64, ir_binary_int(b, IR_UREM, id, group[query->query.axis]));
  return ir_binary(b, IR_ADD, ir_ask(b, query->query.what, query->query.axis), id);
}

static void rewrite_entry(ir_program *program) {
  ir_function *entry = program->kernel->entry;
  ir_memory **homes = house_variables(program->module, entry);
  for (ir_instr *instr = entry->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    ir_builder b = ir_builder_before(program->module, entry, instr);
    if ((instr->op == IR_GET || instr->op == IR_SET) && homes[instr->variable->id])
      use_home(&b, instr, homes[instr->variable->id]);
    else if (instr->op == IR_QUERY && (instr->query.what == IR_LOCAL_ID || instr->query.what == IR_GLOBAL_ID))
      ir_replace(instr, own_id(&b, instr, program->variant.group));
  }
  ir_update_function(entry);
}

// The private memories of other functions do not outlive a call, so the items share them.
static bool is_spread(const ir_program *program, const ir_memory *memory) {
  return memory->space == IR_STATIC ||
         (memory->space == IR_PRIVATE && memory->owner == program->kernel->entry);
}

static uint64_t stride_of(const ir_memory *memory) {
  return (memory->size + memory->align - 1) / memory->align * memory->align;
}

static void spread_memories(ir_program *program) {
  ir_module *module = program->module;
  for (size_t i = 0; i < module->functions.count; i++) {
    ir_function *function = module->functions.items[i];
    IR_WALK (instr, function) {

      if (!ir_is_access(instr) || !is_spread(program, instr->access.memory)) continue;
      ir_builder b = ir_builder_before(module, function, instr);
      ir_instr *item = current_item(&b, instr, function == program->kernel->entry);
      ir_instr *start = ir_binary_int(&b, IR_MUL, item, (int64_t)stride_of(instr->access.memory));
      instr->args[0] = ir_binary(&b, IR_ADD, start, instr->args[0]);
    }
  }
  for (size_t i = 0; i < module->memories.count; i++) {
    ir_memory *memory = module->memories.items[i];
    if (!is_spread(program, memory)) continue;
    memory->size = stride_of(memory) * (uint64_t)ir_group_items(&program->variant);
    memory->data = NULL; // The entry gives statics their first values.
  }
}

void gpu_serialise_groups(ir_program *program) {
  ir_form_regions(program);
  rewrite_entry(program);
  spread_memories(program);
  ir_list_contents(program);
}
