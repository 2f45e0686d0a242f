// Functions, kernels and static data.
#include "front/lowering.h"

#include <string.h>

static const char *keep(compiler *c, const char *spelling) {
  return arena_string(c->module->pool, spelling, strlen(spelling));
}

static void set_layout(compiler *c, ir_memory *memory, const type *t) {
  if (!memory->floats.count) memory->floats = float_runs_of(c->module->pool, type_innermost(t));
  memory->size = type_size(t) ? type_size(t) : 1;
  memory->element_size = type_size(type_innermost(t)) ? type_size(type_innermost(t)) : 1;
}

ir_memory *memory_new(compiler *c, ir_space space, const char *title, const type *t, source_position at) {
  ir_memory *memory = ir_new_memory(c->module, space, keep(c, title), 0, at);
  set_layout(c, memory, t);
  return memory;
}

// The memory may be needed before the variable is defined, so each call brings it up to date.
ir_memory *memory_of_static(compiler *c, symbol *variable) {
  if (!variable->memory) {
    ir_space space = variable->is_string || type_is_read_only(variable->type) ? IR_CONSTANT : IR_STATIC;
    const char *title = variable->name ? variable->name->text : "(literal)";
    variable->memory = memory_new(c, space, title, variable->type, variable->where.at);
  }
  set_layout(c, variable->memory, variable->type);
  variable->memory->data = variable->data;
  return variable->memory;
}

// Ported C declares the maths library's functions, and means the built-in ones.
static stmt *forward_to_builtin(compiler *c, const symbol *function) {
  const signature *s = function->type->signature;
  expr_list arguments = {0};
  for (size_t k = 0; k < s->parameters.count; k++)
    LIST_PUSH(c->scratch, arguments, expr_variable(c, s->parameters.items[k], function->where));
  stmt *body = ARENA_NEW(c->scratch, stmt);
  *body = (stmt){.kind = STMT_RETURN, .where = function->where};
  body->value = builtin_check(c, function->name, arguments, function->where);
  body->value = expr_cast(c, body->value, function->type->base, function->where);
  return body;
}

ir_function *need_function(compiler *c, symbol *function, location use) {
  if (function->lowered) return function->lowered;
  if (!function->body && !builtin_exists(function->name))
    error_at(c, use, "`%s` is declared but never defined", function->name->text);
  if (!function->body) function->body = forward_to_builtin(c, function);

  const type *result = function->type->base;
  ir_function *lowered =
      ir_new_function(c->module, keep(c, function->name->text),
                      returns_in_memory(result) ? IR_VOID : lane_type(result), function->where.at);
  if (returns_in_memory(result)) LIST_PUSH(c->module->pool, lowered->parameters, IR_PTR);
  const signature *s = function->type->signature;
  for (size_t k = 0; k < s->parameters.count; k++)
    for (unsigned n = 0; n < s->parameters.items[k]->type->lanes; n++)
      LIST_PUSH(c->module->pool, lowered->parameters, lane_type(s->parameters.items[k]->type));
  LIST_PUSH(c->scratch, c->needed, function);
  return function->lowered = lowered;
}

// Folding leaves its operands behind, and an unused 0.5 must not make a kernel need doubles.
static void drop_unused_constants(compiler *c, ir_function *function) {
  bool *is_used = ARENA_ARRAY(c->scratch, bool, function->instr_count);
  IR_WALK (instr, function)
    for (uint32_t k = 0; k < instr->count; k++) is_used[instr->args[k]->id] = true;
  for (ir_instr *instr = function->body.first, *next = NULL; instr; instr = next) {
    next = ir_walk(instr);
    if (instr->op == IR_CONST && !is_used[instr->id]) ir_remove(instr);
  }
}

static void lower_function(compiler *c, const symbol *function) {
  lowering l = {.c = c, .b = ir_builder_at_end(c->module, function->lowered), .function = function};
  const signature *s = function->type->signature;
  uint32_t index = returns_in_memory(function->type->base);
  for (size_t k = 0; k < s->parameters.count; index += s->parameters.items[k++]->type->lanes) {
    symbol *parameter = s->parameters.items[k];
    if (parameter->type->kind == TYPE_RECORD) continue;
    value v = {0};
    for (unsigned n = 0; n < parameter->type->lanes; n++) v.lane[n] = ir_param(&l.b, index + n);
    parameter->memory = NULL; // Functions that a typedef declares share their parameters.
    parameter->variables = NULL;
    place home = place_of_variable(&l, parameter, parameter->where);
    place_store(&l, &home, &v);
  }
  lower_statement(&l, function->body);
  drop_unused_constants(c, function->lowered);
  c->instruction_count += function->lowered->instr_count;
}

void lower_needed(compiler *c) {
  for (size_t k = 0; k < c->needed.count; k++) lower_function(c, c->needed.items[k]);
}

static ir_parameter describe_parameter(compiler *c, const symbol *parameter) {
  static const weft_dtype dtypes[] = {WEFT_U8,  WEFT_BOOL, WEFT_I8,  WEFT_U8,  WEFT_I16, WEFT_U16, WEFT_I32,
                                      WEFT_U32, WEFT_I64,  WEFT_U64, WEFT_F32, WEFT_F64, WEFT_U16};
  const type *t = type_unqualified(c, parameter->type);
  const type *element = t->kind == TYPE_POINTER ? type_innermost(t->base) : t;
  ir_parameter_kind kind = returns_in_memory(t) ? IR_PARAMETER_BYTES : IR_PARAMETER_SCALAR;
  if (t->kind == TYPE_POINTER)
    kind = element->is.space == SPACE_LOCAL ? IR_PARAMETER_LOCAL : IR_PARAMETER_BUFFER;
  return (ir_parameter){.name = keep(c, parameter->name->text),
                        .type_name = type_name(c->module->pool, t),
                        .at = parameter->where.at,
                        .kind = kind,
                        .dtype = element->kind == TYPE_RECORD ? WEFT_U8 : dtypes[element->kind],
                        .lanes = element->lanes,
                        .element_size = type_size(element) ? type_size(element) : 1,
                        .is_opaque = element->kind == TYPE_RECORD || element->kind == TYPE_VOID,
                        .may_size_memory = parameter->sizes_array,
                        .is_const = t->kind == TYPE_POINTER && type_is_read_only(element)};
}

static ir_memory *parameter_memory(compiler *c, const ir_parameter *described, int index) {
  static const ir_space spaces[] = {
      [IR_PARAMETER_BUFFER] = IR_GLOBAL, [IR_PARAMETER_LOCAL] = IR_LOCAL, [IR_PARAMETER_BYTES] = IR_BY_VALUE};
  bool is_by_value = described->kind == IR_PARAMETER_BYTES;
  ir_memory *memory = ir_new_memory(c->module, spaces[described->kind], described->name,
                                    is_by_value ? described->element_size : 0, described->at);
  memory->element_size = described->element_size;
  memory->parameter = index;
  memory->read_only = described->is_const && described->kind == IR_PARAMETER_BUFFER;
  return memory;
}

static value kernel_argument(lowering *l, const symbol *parameter, ir_memory *memory) {
  if (!memory) return (value){{ir_param(&l->b, (uint32_t)parameter->parameter)}};
  const type *t = parameter->type;
  place given = place_at(l, ir_address(&l->b, memory), t);
  if (type_is_vector(t)) return place_load(l, &given);
  if (t->kind == TYPE_POINTER || !parameter->may_change) return (value){{given.pointer}};
  place copy = place_temporary(l, t, memory->name);
  place_copy(l, &copy, &given);
  return (value){{copy.pointer}};
}

void lower_kernel(compiler *c, symbol *function) {
  arena *pool = c->module->pool;
  ir_kernel *kernel = ARENA_NEW(pool, ir_kernel);
  *kernel = (ir_kernel){.name = keep(c, function->name->text), .at = function->where.at};
  memcpy(kernel->required_group, function->required_group, sizeof kernel->required_group);
  kernel->entry = ir_new_function(c->module, kernel->name, IR_VOID, kernel->at);
  LIST_PUSH(pool, c->module->kernels, kernel);

  lowering l = {.c = c, .b = ir_builder_at_end(c->module, kernel->entry), .function = function};
  const signature *s = function->type->signature;
  value *arguments = ARENA_ARRAY(c->scratch, value, s->parameters.count);
  for (size_t k = 0; k < s->parameters.count; k++) {
    const symbol *parameter = s->parameters.items[k];
    ir_parameter described = describe_parameter(c, parameter);
    if (described.kind != IR_PARAMETER_SCALAR) described.memory = parameter_memory(c, &described, (int)k);
    LIST_PUSH(pool, kernel->parameters, described);
    LIST_PUSH(pool, kernel->entry->parameters, described.memory ? IR_VOID : lane_type(parameter->type));
    l.b.at = described.at;
    arguments[k] = kernel_argument(&l, parameter, described.memory);
  }
  lower_call(&l, function, arguments, function->where);
  c->instruction_count += kernel->entry->instr_count;
}
