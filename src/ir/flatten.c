// For groups with short rows: presents the group as one long row, so that a gang can span several.
#include "ir/passes.h"

void ir_flatten_group(ir_program *program) {
  ir_function *entry = program->kernel->entry;
  uint32_t *group = program->variant.group;
  IR_WALK (instr, entry) {
    if (instr->op != IR_QUERY || (instr->query.what != IR_LOCAL_ID && instr->query.what != IR_GLOBAL_ID))
      continue;
    ir_builder b = ir_builder_before(program->module, entry, instr);
    uint32_t axis = instr->query.axis;
    ir_instr *id = ir_convert(&b, IR_NARROW, IR_I32, ir_ask(&b, IR_LOCAL_ID, 0));
    for (uint32_t lower = 0; lower < axis; lower++) id = ir_binary_int(&b, IR_UDIV, id, group[lower]);
    id = ir_convert(&b, IR_ZEXT, IR_I64, ir_binary_int(&b, IR_UREM, id, group[axis]));
    if (instr->query.what == IR_GLOBAL_ID) {
      ir_instr *first = ir_binary_int(&b, IR_MUL, ir_ask(&b, IR_GROUP_ID, axis), group[axis]);
      id = ir_binary(&b, IR_ADD, ir_binary(&b, IR_ADD, first, ir_ask(&b, IR_GLOBAL_OFFSET, axis)), id);
    }
    instr->replacement = id;
  }
  ir_update_function(entry);
  group[0] = (uint32_t)ir_group_items(&program->variant);
  group[1] = group[2] = 1;
}
