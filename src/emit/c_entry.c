// The entry: a loop over groups, in which each region is a loop over the group's gangs.
#include "emit/c_printer.h"
#include "ir/optimisations.h"

#include <inttypes.h>

static const char *part_of_scratch(c_printer *p, const char *offset) {
  bool is_separate =
      p->program->kernel->cooperates && ir_optimises(p->program->module, IR_OPT_SEPARATE_MEMORIES);
  return C_TEXT(p, "%s(scratch + %s)", is_separate ? "separate" : "", offset);
}

void c_print_shared_memories(c_printer *p) {
  const ir_memory *log = p->program->log;
  bool is_entry = p->function == p->program->kernel->entry;
  if (log) c_line(p, "char *const mem%u = (char *)c->launch->log;", log->id);
  for (size_t k = 0; is_entry && k < p->program->memories.count; k++) {
    const ir_memory *memory = p->program->memories.items[k];
    uint32_t id = memory->id;
    if (memory->parameter >= 0) {
      const char *value = C_TEXT(p, "launch->arguments[%d].value", memory->parameter);
      c_line(p, "char *const mem%u = (char *)%s;", id,
             memory->space == IR_LOCAL ? part_of_scratch(p, value) : value);
      c_line(p, "const i64 bytes%u = launch->arguments[%d].size;", id, memory->parameter);
    } else if (memory->space == IR_LOCAL) {
      c_line(p, "char *const mem%u = %s;", id, part_of_scratch(p, C_TEXT(p, "%" PRIu64, p->places[id])));
    }
  }
}

void c_print_gang_memories(c_printer *p, const ir_body *body) {
  const ir_instr *end = body->last ? ir_walk_past(body->last) : NULL;
  for (const ir_instr *instr = body->first; instr != end; instr = ir_walk(instr)) {
    const ir_memory *memory = ir_memory_of(instr);
    if (!memory || !ir_is_per_item(memory) || p->declared_in[memory->id] == body) continue;
    p->declared_in[memory->id] = body;
    c_line(p, "char *const mem%u = gang + %" PRIu64 ";", memory->id, p->places[memory->id]);
  }
}

enum { UNTOUCHED, READ, WRITTEN };

static void mark_uses(uint8_t *uses, const ir_instr *region) {
  IR_WALK_INSIDE (instr, region) {
    if (instr->op == IR_SET) uses[instr->variable->id] = WRITTEN;
    if (instr->op == IR_GET && !uses[instr->variable->id]) uses[instr->variable->id] = READ;
  }
}

static void clear_uses(uint8_t *uses, const ir_instr *region) {
  IR_WALK_INSIDE (instr, region) {
    if (instr->op == IR_SET || instr->op == IR_GET) uses[instr->variable->id] = UNTOUCHED;
  }
}

static bool is_same_for_all(const c_printer *p, const ir_instr *region) {
  IR_WALK_INSIDE (instr, region) {
    if (instr->op == IR_CALL || p->group_shapes.values[instr->id].varies) return false;
    if (ir_is_access(instr) && ir_is_per_item(instr->access.memory)) return false;
    if (instr->op == IR_SET && p->group_shapes.variables[instr->variable->id].varies) return false;
  }
  return true;
}

// Between regions, a variable that differs within the group is kept in its gang's scratch memory.
static void transfer(c_printer *p, size_t id, const char *macro) {
  ir_type type = p->function->variables.items[id]->type;
  uint32_t registers = p->shapes.variables[id].varies ? c_registers(p, c_element_size(p, type)) : 0;
  if (!p->homes[id]) {
    uint64_t unit = registers ? p->register_bytes : 8;
    p->gang_bytes = (p->gang_bytes + unit - 1) / unit * unit;
    p->homes[id] = p->gang_bytes + 1;
    p->gang_bytes += unit * (registers ? registers : 1);
  }
  uint64_t home = p->homes[id] - 1;
  if (!registers) c_line(p, "%s(v%zu, %" PRIu64 ");", macro, id, home);
  for (uint32_t r = 0; r < registers; r++)
    c_line(p, "%s(v%zu_%u, %" PRIu64 ");", macro, id, r, home + (uint64_t)r * p->register_bytes);
}

static void open_gang_loop(c_printer *p, bool once) {
  c_open(p, "%s ", once ? "FIRST_GANG" : "EACH_GANG");
  c_line(p, "char *const gang = gangs%s;",
         p->program->kernel->cooperates ? " + GANG_NUMBER * GANG_BYTES" : "");
  C_EACH_REGISTER (r, p, p->mask_size)
    c_line(p, "mask%u m_%u = mask%u_splat(1);", p->mask_size, r, p->mask_size);
  if (p->gang > 1) {
    c_open(p, "if (RARE(IS_PARTIAL_GANG)) ");
    C_EACH_REGISTER (r, p, p->mask_size)
      c_line(p, "m_%u = mask%u_first(extent[0] - local_id[0] - %u);", r, p->mask_size,
             r * p->register_bytes / p->mask_size);
    c_close(p);
  }
  if (p->program->module->functions.count > 1) c_line(p, "c->gang = gang;");
}

void c_print_region(c_printer *p, const ir_instr *region) {
  const ir_liveness *live = &p->shapes.live;
  const ir_shape *in_group = p->group_shapes.variables;
  uint8_t *uses = p->region_uses;
  mark_uses(uses, region);
  c_open(p, "%s", "");
  // Every gang changes a group-wide variable in the same way, so each starts from the same value.
  IR_EACH_LIVE (id, live->at_start[region->id]) {
    if (uses[id] == WRITTEN && !in_group[id].varies)
      c_line(p, "const __typeof__(v%zu) first_v%zu = v%zu;", id, id, id);
  }
  open_gang_loop(p, is_same_for_all(p, region));
  c_print_gang_memories(p, &region->body);
  IR_EACH_LIVE (id, live->at_start[region->id]) {
    if (uses[id] == WRITTEN && !in_group[id].varies) c_line(p, "v%zu = first_v%zu;", id, id);
    if (uses[id] && in_group[id].varies) transfer(p, id, "RESTORE");
  }
  p->bound = c_find_bound(p, region);
  if (p->bound.branch) c_line(p, "_Bool goes_on = 1;");
  c_print_statement(p, region);
  IR_EACH_LIVE (id, live->after[region->id]) {
    if (uses[id] == WRITTEN && in_group[id].varies) transfer(p, id, "SAVE");
  }
  if (p->bound.branch) c_line(p, "if (!goes_on) break;");
  c_close(p);
  c_close(p);
  clear_uses(uses, region);
}

// Only regions know which gang they are, so what lies between them must be the same for all.
static void require_uniform_spine(const c_printer *p, const ir_body *body) {
  IR_EACH (instr, body) {
    if (instr->flags & IR_REGION) continue;
    if (p->group_shapes.parks[instr->id] || p->group_shapes.values[instr->id].varies)
      source_fail(p->pool, WEFT_ERROR_INTERNAL, instr->at,
                  "internal error: control flow around a barrier varies");
    require_uniform_spine(p, &instr->body);
    require_uniform_spine(p, &instr->otherwise);
  }
}

void c_print_entry(c_printer *p, bool runs_whole_groups) {
  const ir_function *entry = p->function;
  const uint32_t *group = p->program->variant.group;
  p->group_shapes = ir_find_uniformity(p->pool, entry, IR_ACROSS_GROUP, NULL);
  p->homes = ARENA_ARRAY(p->pool, uint64_t, entry->variables.count);
  p->region_uses = ARENA_ARRAY(p->pool, uint8_t, entry->variables.count);
  require_uniform_spine(p, &entry->body);

  c_open(p, "int %s(const launch_record *launch, u64 first, u64 end, char *scratch) ", C_ENTRY_NAME);
  c_line(p, "BEGIN_ENTRY");
  for (size_t k = 0; k < entry->parameters.count; k++) {
    const char *type = ir_type_name(entry->parameters.items[k]);
    if (entry->parameters.items[k])
      c_line(p, "const %s p%zu = argument_%s(launch->arguments[%zu].value);", type, k, type, k);
  }
  c_print_shared_memories(p);
  c_line(p, "char *const gangs = %s;", part_of_scratch(p, "GROUP_BYTES"));
  c_open(p, "EACH_GROUP ");
  if (runs_whole_groups)
    c_line(p, "const i64 extent[] = {%u, %u, %u};", group[0], group[1], group[2]);
  else
    c_line(p, "const i64 extent[] = {CLIPPED(0), CLIPPED(1), CLIPPED(2)};");
  c_print_variables(p);
  c_print_body(p, &entry->body);
  c_close(p);
  c_line(p, "END_ENTRY");
  c_close(p);
}
