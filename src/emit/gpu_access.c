// Loads, stores and atomics. Every access goes through a type such as f32x1 or f32x4 that may alias any
// other.
#include "emit/gpu_printer.h"

#include <inttypes.h>

const char *gpu_cell_name(ir_cell cell) {
  static const char *const names[] = {"i8", "u8", "i16", "u16", "i32", "i64", "f32", "f64"};
  return names[cell];
}

// A pointer to `type`, `bytes` after the place of the access.
static const char *address(gpu_printer *p, const ir_instr *instr, const char *type, uint32_t bytes) {
  static const char *const spaces[] = {
      [IR_GLOBAL] = "GLOBAL ", [IR_LOCAL] = "LOCAL ",       [IR_PRIVATE] = "",
      [IR_STATIC] = "",        [IR_CONSTANT] = "CONSTANT ", [IR_BY_VALUE] = ""};
  const ir_memory *memory = instr->access.memory;
  const char *space = spaces[memory->space];
  text out = {.pool = p->pool};
  text_format(&out, "(%s%s *)((%schar *)", space, type, space);
  if (memory->space == IR_BY_VALUE) {
    text_format(&out, "launch.p%d", memory->parameter);
  } else {
    bool in_context = memory->space == IR_STATIC || memory == p->program->log;
    text_format(&out, "%sm%" PRIu32, in_context ? "item->" : "", memory->id);
  }
  text_format(&out, " + %s", gpu_operand(p, instr->args[0]));
  if (bytes) text_format(&out, " + %" PRIu32, bytes);
  text_add(&out, ")");
  return text_string(&out);
}

static const char *cells_type(gpu_printer *p, const ir_access *access, uint32_t lanes) {
  p->lanes_used[access->cell] |= lanes;
  if (access->cell == IR_CELL_F64) p->needs.doubles = true;
  return arena_format(p->pool, "%s%sx%" PRIu32, access->is_volatile ? "volatile " : "",
                      gpu_cell_name(access->cell), lanes);
}

// How many lanes, from `first`, move at once.
static uint32_t lanes_at_once(const gpu_printer *p, const ir_access *access, uint32_t first) {
  if (p->program->variant.unaligned && access->memory->space == IR_GLOBAL) return 1;
  if (access->is_volatile || access->memory->space == IR_BY_VALUE) return 1;
  uint32_t align = access->align < access->memory->align ? access->align : access->memory->align;
  uint32_t lanes = 1;
  while (first + 2 * lanes <= access->lanes && 2 * lanes * ir_cell_size(access->cell) <= align) lanes *= 2;
  return lanes;
}

static const char *lane_value(gpu_printer *p, const ir_instr *instr, uint32_t lane) {
  if (instr->op == IR_STORE) return gpu_operand(p, instr->args[1 + lane]);
  if (instr->access.lanes == 1) return gpu_operand(p, instr);
  return arena_format(p->pool, "v%" PRIu32 "_%" PRIu32, instr->id, lane);
}

static void print_lanes(gpu_printer *p, const ir_instr *instr, uint32_t first, uint32_t lanes) {
  const char *type = cells_type(p, &instr->access, lanes);
  const char *place = address(p, instr, type, first * ir_cell_size(instr->access.cell));
  bool is_load = instr->op == IR_LOAD;
  if (lanes == 1) {
    if (is_load) gpu_line(p, "%s = *%s;", lane_value(p, instr, first), place);
    if (!is_load) gpu_line(p, "*%s = %s;", place, lane_value(p, instr, first));
    return;
  }
  text moves = {.pool = p->pool};
  for (uint32_t k = 0; k < lanes; k++) {
    if (is_load) text_format(&moves, " %s = t.s%" PRIx32 ";", lane_value(p, instr, first + k), k);
    if (!is_load) text_format(&moves, " t.s%" PRIx32 " = %s;", k, lane_value(p, instr, first + k));
  }
  if (is_load) gpu_line(p, "{ %s t = *%s;%s }", type, place, text_string(&moves));
  if (!is_load) gpu_line(p, "{ %s t;%s *%s = t; }", type, text_string(&moves), place);
}

// What the cell becomes, given that the instruction already holds its old value.
static const char *updated_value(gpu_printer *p, const ir_instr *instr) {
  const char *old = gpu_operand(p, instr);
  const char *operand = gpu_operand(p, instr->args[1]);
  if (instr->op == IR_ATOMIC) return gpu_combine(p, instr->access.combine, instr->type, old, operand);
  if (instr->op == IR_EXCHANGE) return operand;
  return arena_format(p->pool, "%s == %s ? %s : %s", old, operand, gpu_operand(p, instr->args[2]), old);
}

// No other item can see the memory, and GPUs have no atomics for it.
static void print_unshared_atomic(gpu_printer *p, const ir_instr *instr) {
  const char *place = address(p, instr, cells_type(p, &instr->access, 1), 0);
  gpu_line(p, "%s = *%s;", gpu_operand(p, instr), place);
  gpu_line(p, "*%s = %s;", place, updated_value(p, instr));
}

static void print_atomic(gpu_printer *p, const ir_instr *instr) {
  uint32_t width = 8 * ir_type_size(instr->type);
  const char *type = ir_type_name(instr->type);
  const char *word = width == 64 ? "u64" : "u32";
  const char *place = address(p, instr, word, 0);
  const char *result = gpu_operand(p, instr);
  const char *operand = gpu_operand(p, instr->args[1]);
  if (width == 64) p->needs.atomics64 = true;

  ir_op combine = instr->access.combine;
  const char *native = instr->op == IR_ATOMIC ? p->dialect->atomic(combine, instr->access.cell) : NULL;
  if (instr->access.is_sum && p->dialect->joins_sums && gpu_optimises(p, IR_OPT_WARP_SUMS) &&
      combine == IR_FADD && instr->access.memory->space == IR_GLOBAL) {
    gpu_line(p, "sum_%s(%s, %s);", type, address(p, instr, type, 0), operand);
  } else if (instr->op == IR_COMPARE_EXCHANGE) {
    gpu_line(p, "%s = compare_exchange_%s(%s, (%s)%s, (%s)%s);", result, word, place, word, operand, word,
             gpu_operand(p, instr->args[2]));
  } else if (instr->op == IR_EXCHANGE) {
    gpu_line(p, "%s = as_%s((i%" PRIu32 ")exchange_%s(%s, (%s)as_i%" PRIu32 "(%s)));", result, type, width,
             word, place, word, width, operand);
  } else if (native) {
    const char *cell = ir_is_float(instr->type) || combine == IR_SMIN || combine == IR_SMAX ? type : word;
    gpu_line(p, "%s = %s(%s, (%s)%s);", result, native, address(p, instr, cell, 0), cell, operand);
  } else {
    gpu_line(p, "UPDATE(%" PRIu32 ", %s, %s, %s, %s);", width, type, place, result, updated_value(p, instr));
  }
}

void gpu_print_access(gpu_printer *p, const ir_instr *instr) {
  const ir_access *access = &instr->access;
  if (p->prefetches && p->prefetches[instr->id]) gpu_print_prefetch(p, instr);
  if (instr->op == IR_LOAD || instr->op == IR_STORE) {
    for (uint32_t first = 0; first < access->lanes; first += lanes_at_once(p, access, first))
      print_lanes(p, instr, first, lanes_at_once(p, access, first));
  } else if (access->memory->space == IR_GLOBAL || access->memory->space == IR_LOCAL) {
    print_atomic(p, instr);
  } else {
    print_unshared_atomic(p, instr);
  }
}
