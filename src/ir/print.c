// The IR as text, for people.
#include "ir/ir.h"

#include <inttypes.h>
#include <math.h>

static void print_constant(text *out, const ir_instr *instr) {
  if (ir_is_float(instr->type) && isfinite(ir_float_value(instr))) {
    text_add(out, " ");
    text_hex_float(out, ir_float_value(instr));
  } else if (ir_is_integer(instr->type) || instr->type == IR_BOOL) {
    text_format(out, " %" PRId64, ir_signed_value(instr));
  } else {
    text_format(out, " bits 0x%" PRIx64, instr->bits);
  }
}

static void print_memory_name(text *out, const ir_memory *memory) {
  text_format(out, " @%s.%u", memory->name ? memory->name : "", memory->id);
}

static void print_access(text *out, const ir_instr *instr) {
  static const char *const cells[] = {"i8", "u8", "i16", "u16", "i32", "i64", "f32", "f64", "ptr"};
  const ir_access *access = &instr->access;
  if (instr->op == IR_ATOMIC) text_format(out, " %s", ir_op_table[access->combine].name);
  text_format(out, "%s %s", access->is_volatile ? " volatile" : "", cells[access->cell]);
  if (access->lanes > 1) text_format(out, "x%u align %u", access->lanes, access->align);
  if (access->memory) print_memory_name(out, access->memory);
  if (access->scale) text_format(out, " scale %u", access->scale);
}

static void print_attribute(text *out, const ir_instr *instr) {
  static const char *const queries[] = {"global_id",     "local_id",   "group_id",
                                        "global_size",   "local_size", "group_count",
                                        "global_offset", "rank",       "lane"};
  static const char *const collectives[] = {"reduce", "scan_inclusive", "scan_exclusive", "broadcast"};
  static const char *const faults[] = {"bounds", "alignment", "pointer", "division", "recursion", "require"};
  switch (instr->op) {
  case IR_CONST: print_constant(out, instr); break;
  case IR_PARAM:
  case IR_EXTRACT:
  case IR_PRINT: text_format(out, " %u", instr->index); break;
  case IR_QUERY: text_format(out, " %s %u", queries[instr->query.what], instr->query.axis); break;
  case IR_ADDRESS:
  case IR_MEMORY_SIZE: print_memory_name(out, instr->memory); break;
  case IR_MATH: text_format(out, " %s", ir_math_table[instr->math].name); break;
  case IR_GET:
  case IR_SET:
    text_format(out, " $%s.%u", instr->variable->name ? instr->variable->name : "", instr->variable->id);
    break;
  case IR_COLLECTIVE:
    text_format(out, " %s", collectives[instr->collective.what]);
    if (instr->collective.what != IR_BROADCAST)
      text_format(out, " %s", ir_op_table[instr->collective.combine].name);
    break;
  case IR_CHECK: text_format(out, " %s", faults[instr->check.site->kind]); break;
  case IR_CALL: text_format(out, " %s.%u", instr->callee->name, instr->callee->id); break;
  case IR_BLOCK:
  case IR_LOOP:
  case IR_LABEL: text_format(out, " ^%u", instr->id); break;
  case IR_BREAK:
  case IR_GOTO: text_format(out, " ^%u", instr->target->id); break;
  default:
    if (ir_is_access(instr)) print_access(out, instr);
  }
}

static void print_body(text *out, const ir_body *body, int indent) {
  IR_EACH (instr, body) {
    text_format(out, "%*s", indent, "");
    if (instr->type != IR_VOID) text_format(out, "%%%u: %s = ", instr->id, ir_type_name(instr->type));
    text_add(out, ir_op_table[instr->op].name);
    if (instr->flags & IR_NO_WRAP) text_add(out, " no_wrap");
    print_attribute(out, instr);
    for (uint32_t k = 0; k < instr->count; k++) text_format(out, "%s %%%u", k ? "," : "", instr->args[k]->id);

    if (ir_is_construct(instr)) {
      text_add(out, " {\n");
      print_body(out, &instr->body, indent + 2);
      if (instr->otherwise.first) {
        text_format(out, "%*s} else {\n", indent, "");
        print_body(out, &instr->otherwise, indent + 2);
      }
      text_format(out, "%*s}", indent, "");
    } else if (!ir_is_pure(instr) && instr->op > IR_SET && instr->at.file) {
      text_format(out, "  ; line %u", instr->at.line);
    }
    text_add(out, "\n");
  }
}

void ir_print_function(text *out, const ir_function *function) {
  text_format(out, "function %s.%u(", function->name, function->id);
  for (size_t k = 0; k < function->parameters.count; k++)
    text_format(out, "%s%s", k ? ", " : "", ir_type_name(function->parameters.items[k]));
  text_format(out, "): %s {\n", ir_type_name(function->result));
  print_body(out, &function->body, 2);
  text_add(out, "}\n");
}

static void print_kernel(text *out, const ir_kernel *kernel) {
  text_format(out, "kernel %s = %s.%u\n", kernel->name, kernel->entry->name, kernel->entry->id);
  for (size_t k = 0; k < kernel->parameters.count; k++) {
    const ir_parameter *parameter = &kernel->parameters.items[k];
    text_format(out, "  %s: %s%s%s\n", parameter->name, parameter->type_name,
                parameter->reads ? ", read" : "", parameter->writes ? ", written" : "");
  }
}

void ir_print_module(text *out, const ir_module *module) {
  static const char *const spaces[] = {"global", "local", "private", "static", "constant", "by_value"};
  for (size_t k = 0; k < module->kernels.count; k++) print_kernel(out, module->kernels.items[k]);
  for (size_t k = 0; k < module->memories.count; k++) {
    const ir_memory *memory = module->memories.items[k];
    text_add(out, spaces[memory->space]);
    print_memory_name(out, memory);
    if (memory->size) text_format(out, ", %" PRIu64 " bytes", memory->size);
    text_add(out, "\n");
  }
  for (size_t k = 0; k < module->functions.count; k++) {
    text_add(out, "\n");
    ir_print_function(out, module->functions.items[k]);
  }
}
