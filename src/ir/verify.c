// Checks the rules of ir.h and ops.h.
#include "ir/ir.h"

typedef struct {
  const ir_module *module;
  const ir_function *function;
  const char *stage;
  const ir_instr **visible; // By id: the temporaries and constructs in scope.
  uint32_t *labels_before;  // By id: how many labels came before it.
  uint32_t labels;
} verifier;

static void require(const verifier *v, const ir_instr *instr, bool holds, const char *rule) {
  if (holds) return;
  source_fail(v->module->pool, WEFT_ERROR_INTERNAL, instr->at, "internal error after %s: %s %%%u in `%s`: %s",
              v->stage, ir_op_table[instr->op].name, instr->id, v->function->name, rule);
}

static bool is_visible(const verifier *v, const ir_instr *instr) {
  return instr && instr->id < v->function->instr_count && v->visible[instr->id] == instr;
}

static bool operands_are(const ir_instr *instr, uint32_t first, ir_type type) {
  for (uint32_t k = first; k < instr->count; k++)
    if (instr->args[k]->type != type) return false;
  return true;
}

static bool conversion_fits(ir_op op, ir_type from, ir_type to) {
  switch (op) {
  case IR_SEXT: return from == IR_I32 && to == IR_I64;
  case IR_ZEXT: return (from == IR_I32 && to == IR_I64) || (from == IR_BOOL && ir_is_integer(to));
  case IR_NARROW: return from == IR_I64 && to == IR_I32;
  case IR_S_TO_F:
  case IR_U_TO_F: return ir_is_integer(from) && ir_is_float(to);
  case IR_F_TO_S:
  case IR_F_TO_U: return ir_is_float(from) && ir_is_integer(to);
  case IR_F_TO_F: return ir_is_float(from) && ir_is_float(to) && from != to;
  default:
    return ir_type_size(from) == ir_type_size(to) &&
           (ir_is_float(from) ? ir_is_integer(to) : ir_is_integer(from) && ir_is_float(to));
  }
}

static bool arithmetic_fits(const ir_instr *instr) {
  ir_op op = instr->op;
  ir_type type = instr->type, first = instr->args[0]->type;
  if (op == IR_SELECT) return first == IR_BOOL && operands_are(instr, 1, type);
  if (op >= IR_SEXT) return conversion_fits(op, first, type);
  if (!operands_are(instr, 0, first)) return false;
  if (op >= IR_EQ) return type == IR_BOOL && (op >= IR_FEQ ? ir_is_float(first) : ir_is_integer(first));
  if (op >= IR_FADD) return type == first && ir_is_float(type);
  return type == first && (ir_is_integer(type) || (op >= IR_AND && type == IR_BOOL));
}

static bool access_fits(const ir_instr *instr) {
  const ir_access *access = &instr->access;
  ir_type value = ir_cell_type(access->cell), place = access->memory ? IR_I64 : IR_PTR;
  if (instr->count && access->scale && instr->args[0]->type == IR_I32) place = IR_I32;
  if (instr->count == 0 || instr->args[0]->type != place || !operands_are(instr, 1, value)) return false;
  if (access->align < ir_cell_size(access->cell) || access->align > 16 || access->lanes == 0) return false;
  if (instr->op == IR_LOAD) return instr->type == value;
  if (instr->op == IR_STORE) return instr->type == IR_VOID && instr->count == access->lanes + 1U;
  return access->lanes == 1 && access->cell >= IR_CELL_I32 && access->cell != IR_CELL_PTR &&
         instr->type == (instr->op == IR_ACCUMULATE ? IR_VOID : value);
}

static bool call_fits(const ir_instr *instr) {
  const ir_function *callee = instr->callee;
  if (instr->type != callee->result || instr->count != callee->parameters.count) return false;
  for (uint32_t k = 0; k < instr->count; k++)
    if (instr->args[k]->type != callee->parameters.items[k]) return false;
  return true;
}

static bool types_fit(const ir_function *function, const ir_instr *instr) {
  if (instr->op >= IR_ADD && instr->op <= IR_SELECT) return arithmetic_fits(instr);
  if (ir_is_access(instr)) return access_fits(instr);
  ir_type type = instr->type, first = instr->count ? instr->args[0]->type : IR_VOID;
  switch (instr->op) {
  case IR_CONST: return type != IR_VOID;
  case IR_PARAM:
    return instr->index < function->parameters.count && type == function->parameters.items[instr->index];
  case IR_QUERY: return type == IR_I64 && instr->query.axis < 3;
  case IR_MEMORY_SIZE: return type == IR_I64;
  case IR_MATH:
    return (int)instr->count == ir_math_table[instr->math].operands && ir_is_float(type) &&
           operands_are(instr, 0, type);
  case IR_ADDRESS: return type == IR_PTR;
  case IR_PTR_ADD: return type == IR_PTR && first == IR_PTR && operands_are(instr, 1, IR_I64);
  case IR_PTR_TO_INT: return type == IR_I64 && first == IR_PTR;
  case IR_INT_TO_PTR: return type == IR_PTR && first == IR_I64;
  case IR_EXTRACT:
    return type == first && instr->args[0]->op == IR_LOAD && instr->index < instr->args[0]->access.lanes;
  case IR_GET: return type == instr->variable->type;
  case IR_SET: return first == instr->variable->type;
  case IR_COLLECTIVE:
    return type == first && instr->count == 1U + (instr->collective.what == IR_BROADCAST) &&
           operands_are(instr, 1, IR_I64);
  case IR_CHECK:
    return first == IR_BOOL && instr->count >= 2 && ir_is_integer(instr->args[1]->type) &&
           operands_are(instr, 2, IR_I32);
  case IR_CALL: return call_fits(instr);
  case IR_IF: return first == IR_BOOL;
  case IR_RETURN: return instr->count <= 1 && first == function->result;
  default: return type == IR_VOID;
  }
}

static void verify_references(const verifier *v, const ir_instr *instr) {
  const ir_module *module = v->module;
  const ir_memory *memory = ir_memory_of(instr);
  if (memory) {
    require(v, instr,
            memory->id <= module->memories.count && module->memories.items[memory->id - 1] == memory,
            "its memory is another module's");
    require(v, instr, memory->space != IR_PRIVATE || memory->owner == v->function,
            "its memory is another function's");
  } else if (instr->op == IR_GET || instr->op == IR_SET) {
    uint32_t id = instr->variable->id;
    require(v, instr,
            id < v->function->variables.count && v->function->variables.items[id] == instr->variable,
            "its variable is another function's");
  } else if (instr->op == IR_CALL) {
    uint32_t id = instr->callee->id;
    require(v, instr, id < module->functions.count && module->functions.items[id] == instr->callee,
            "its callee is not in the module");
  } else if (instr->op == IR_BREAK) {
    require(v, instr,
            is_visible(v, instr->target) && ir_is_construct(instr->target) && instr->target->op != IR_IF,
            "its target is no enclosing block or loop");
  } else if (instr->op == IR_GOTO) {
    require(v, instr, instr->target->op == IR_LABEL && instr->target->parent,
            "its target is no placed label");
  }
}

static void verify_operands(const verifier *v, const ir_instr *instr) {
  int wanted = ir_op_table[instr->op].operands;
  require(v, instr, wanted < 0 || wanted == (int)instr->count, "wrong number of operands");
  for (uint32_t k = 0; k < instr->count; k++) {
    const ir_instr *operand = instr->args[k];
    require(v, instr, is_visible(v, operand) && operand->type != IR_VOID, "an operand is not in scope");
    require(v, instr, v->labels_before[operand->id] == v->labels, "an operand is alive at a label");
    require(v, instr, (operand->op == IR_LOAD && operand->access.lanes > 1) == (instr->op == IR_EXTRACT),
            "vector loads are used by extracts alone");
  }
  require(v, instr, types_fit(v->function, instr), "wrong types");
}

static void verify_body(verifier *v, const ir_body *body) {
  IR_EACH (instr, body) {
    require(v, instr, instr->parent == body && (instr->next ? instr->next->previous : body->last) == instr,
            "broken links");
    require(v, instr, instr->id < v->function->instr_count && !v->visible[instr->id], "bad id");
    verify_operands(v, instr);
    verify_references(v, instr);

    v->labels += instr->op == IR_LABEL;
    v->labels_before[instr->id] = v->labels;
    v->visible[instr->id] = instr;
    if (!ir_is_construct(instr)) continue;
    verify_body(v, &instr->body);
    verify_body(v, &instr->otherwise);
    v->visible[instr->id] = NULL;
  }
  IR_EACH (instr, body) v->visible[instr->id] = NULL;
}

void ir_verify(const ir_module *module, const char *stage) {
  arena *scratch = arena_scratch(module->pool);
  for (size_t k = 0; k < module->functions.count; k++) {
    const ir_function *function = module->functions.items[k];
    verifier v = {.module = module, .function = function, .stage = stage};
    v.visible = ARENA_ARRAY(scratch, const ir_instr *, function->instr_count);
    v.labels_before = ARENA_ARRAY(scratch, uint32_t, function->instr_count);
    verify_body(&v, &function->body);
  }
  arena_free(scratch);
}
