// Accesses and checks. Idle lanes never write, and never read outside the memory.
#include "emit/c_memory.h"
#include "ir/passes.h"

#include <inttypes.h>

static const char *const cell_types[] = {"i8", "u8", "i16", "u16", "i32", "i64", "f32", "f64"};

const char *c_cell_name(const ir_instr *instr) { return cell_types[instr->access.cell]; }

const char *c_address(c_printer *p, const ir_instr *instr, const char *index) {
  return C_TEXT(p, "mem%u + (i64)%s * %u", instr->access.memory->id, index, instr->access.scale);
}

// Only a buffer can be reached by two threads.
static bool is_shared(const ir_access *access) {
  return access->memory->space == IR_GLOBAL && !access->memory->is_unshared;
}

// The access as one item makes it.
static const char *single_access(c_printer *p, const ir_instr *instr, const char *const *args) {
  const ir_access *access = &instr->access;
  const char *type = cell_types[access->cell], *reach = is_shared(access) ? "SHARED" : "OWN";
  const char *place =
      C_TEXT(p, "(%s%s *)(%s)", access->is_volatile ? "volatile " : "", type, c_address(p, instr, args[0]));
  switch (instr->op) {
  case IR_LOAD: return C_TEXT(p, "*%s", place);
  case IR_STORE: return C_TEXT(p, "*%s = %s", place, args[1]);
  case IR_EXCHANGE: return C_TEXT(p, "%s_UPDATE(%s, %s, second, %s)", reach, type, place, args[1]);
  case IR_COMPARE_EXCHANGE:
    return C_TEXT(p, "COMPARE_EXCHANGE(%s, %s, %s, %s)", type, place, args[1], args[2]);
  default:
    if (access->combine == IR_ADD && is_shared(access))
      return C_TEXT(p, "SHARED_ADD(%s, %s)", place, args[1]);
    return C_TEXT(p, "%s_UPDATE(%s, %s, s_%s_%s, %s)", reach, type, place, ir_op_table[access->combine].name,
                  type, args[1]);
  }
}

static void print_single(c_printer *p, const ir_instr *instr) {
  const char *args[3] = {0};
  for (uint32_t k = 0; k < instr->count; k++) args[k] = c_scalar(p, instr->args[k]);
  const char *result = instr->type ? C_TEXT(p, "const %s t%u = ", ir_type_name(instr->type), instr->id) : "";
  c_line(p, "%s%s;", result, single_access(p, instr, args));
}

// Whether a lane's access costs less than finding the next lane does.
static bool is_quick(const c_printer *p, const ir_instr *instr) {
  bool is_locked = instr->op == IR_COMPARE_EXCHANGE || (instr->op >= IR_ATOMIC && is_shared(&instr->access));
  return !is_locked && ir_optimises(p->program->module, IR_OPT_LANE_LOOPS);
}

static void print_lane_by_lane(c_printer *p, const ir_instr *instr) {
  static const char *const names[] = {"index", "x", "y"};
  const char *args[3] = {0};
  c_begin_lanes(p, instr);
  for (uint32_t k = 0; k < instr->count; k++) args[k] = c_lane(p, instr->args[k], names[k]);
  const char *access = C_TEXT(p, "%s%s", instr->type ? "result[lane] = " : "", single_access(p, instr, args));
  if (is_quick(p, instr)) {
    c_line(p, "EACH_LANE_QUICKLY(%s, %s);", c_bits(p, "m"), access);
  } else {
    c_loop_lanes(p);
    c_line(p, "  %s;", access);
  }
  c_end_lanes(p, instr);
}

// Lanes that add to one cell do it at once, since each add would wait for the one before.
static bool adds_to_one_cell(const c_printer *p, const ir_instr *instr) {
  return instr->access.is_sum && instr->access.memory->is_unshared && ir_is_float(instr->type) &&
         c_is_vector_code(p, p->function) && ir_is_uniform(c_shape(p, instr->args[0]));
}

static void print_joint_sum(c_printer *p, const ir_instr *instr) {
  const char *type = ir_type_name(instr->type);
  uint32_t size = ir_type_size(instr->type);
  text addends = {.pool = p->pool};
  C_EACH_REGISTER (r, p, size)
    text_format(&addends, "%sv_select_%s(%s, %s, splat_%s(0))", r ? " + " : "", type, c_running(p, size, r),
                c_vector(p, instr->args[1], r), type);
  c_line(p, "*(%s *)(%s) += total_%s(%s);", type, c_address(p, instr, c_scalar(p, instr->args[0])), type,
         text_string(&addends));
}

bool c_is_contiguous(const c_printer *p, const ir_instr *instr) {
  ir_shape index = c_shape(p, instr->args[0]);
  return !index.varies && index.stride == ir_cell_size(instr->access.cell) / instr->access.scale;
}

bool c_is_table_lookup(const ir_instr *instr) {
  const ir_access *access = &instr->access;
  return instr->op == IR_LOAD && access->memory->space == IR_CONSTANT &&
         access->scale == ir_cell_size(access->cell) && access->memory->size <= C_TABLE_BYTES;
}

// A lookup takes its index modulo the cells of C_TABLE_BYTES by itself.
static const ir_instr *index_of(const c_printer *p, const ir_instr *instr) {
  const ir_instr *index = instr->args[0];
  if (!c_is_table_lookup(instr) || index->op != IR_AND || !ir_optimises(p->program->module, IR_OPT_LOOKUPS))
    return index;
  const ir_instr *mask = index->args[1];
  return ir_is_constant(mask, C_TABLE_BYTES / instr->access.scale - 1) ? index->args[0] : index;
}

// The prelude's function for one register of the access, with its first arguments.
static const char *vector_place(c_printer *p, const ir_instr *instr, uint32_t size, uint32_t r) {
  const ir_access *access = &instr->access;
  const ir_instr *index = index_of(p, instr);
  bool loads = instr->op == IR_LOAD, is_half = ir_type_size(index->type) < size;
  if (c_is_contiguous(p, instr))
    return C_TEXT(p, "v_%s_%s(%s + %u", loads ? "load" : "store", cell_types[access->cell],
                  c_address(p, instr, c_scalar(p, index)),
                  r * p->register_bytes / size * ir_cell_size(access->cell));
  const char *indices =
      is_half ? C_TEXT(p, "v_half(%s, %u)", c_vector(p, index, r / 2), r % 2) : c_vector(p, index, r);
  p->gathers |= loads && !c_is_table_lookup(instr);
  const char *name = c_is_table_lookup(instr) ? "lookup" : loads ? "gather" : "scatter";
  return C_TEXT(p, "v_%s%u_by_%s(mem%u, %s, %u", name, size, ir_type_name(index->type), access->memory->id,
                indices, access->scale);
}

static void print_streamed(c_printer *p, const ir_instr *store, uint32_t size) {
  const char *address = c_address(p, store, c_scalar(p, store->args[0]));
  text whole = {.pool = p->pool};
  C_EACH_REGISTER (r, p, p->mask_size) text_format(&whole, "%sm_%u", r ? " & " : "", r);
  c_open(p, "if (STREAMS(%s, %u) && mask%u_bits(%s) == (1 << LANES%u) - 1) ", address, size, p->mask_size,
         text_string(&whole), p->mask_size);
  C_EACH_REGISTER (r, p, size)
    c_line(p, "v_stream(%s + %u, %s);", address, r * p->register_bytes, c_vector(p, store->args[1], r));
  c_close(p);
  p->streams = true;
}

void c_print_access(c_printer *p, const ir_instr *instr) {
  if (p->records[instr->id]) {
    if (c_makes_records(p, instr)) c_print_records(p, instr);
    return;
  }
  c_prefetch_for_gather(p, instr);
  if (adds_to_one_cell(p, instr)) {
    print_joint_sum(p, instr);
    return;
  }
  const ir_access *access = &instr->access;
  bool all_uniform = ir_is_uniform(c_shape(p, instr)),
       is_plain = instr->op <= IR_STORE && !access->is_volatile;
  for (uint32_t k = 0; k < instr->count; k++) all_uniform &= ir_is_uniform(c_shape(p, instr->args[k]));
  if (all_uniform) {
    print_single(p, instr);
    return;
  }

  ir_type type = ir_cell_type(access->cell);
  uint32_t size = ir_type_size(type);
  bool can_gather = access->cell >= IR_CELL_I32 && ir_type_size(instr->args[0]->type) <= size &&
                    !ir_is_uniform(c_shape(p, instr->args[0]));
  if (!is_plain || !(c_is_contiguous(p, instr) || can_gather)) {
    print_lane_by_lane(p, instr);
    return;
  }
  bool may_stream = c_may_stream(p, instr);
  if (may_stream) {
    print_streamed(p, instr, size);
    c_open(p, "else ");
    for (uint32_t line = 0; line < c_lines_to_prefetch(p, instr); line++) c_print_prefetch(p, instr, line);
  }
  C_EACH_REGISTER (r, p, size) {
    const char *place = vector_place(p, instr, size, r), *running = c_running(p, size, r);
    if (instr->op == IR_LOAD)
      c_line(p, "const v%s t%u_%u = (v%s)%s, %s);", ir_type_name(type), instr->id, r, ir_type_name(type),
             place, running);
    else
      c_line(p, "%s, %s, (vi%u)%s);", place, running, 8 * size, c_vector(p, instr->args[1], r));
  }
  if (may_stream) c_close(p);
}

static void print_fault(c_printer *p, const ir_instr *check, const char *lanes) {
  const char *value = c_lane(p, check->args[1], "value");
  const char *turn = check->count > 2 ? c_lane(p, check->args[2], "turn") : "0";
  c_line(p, "FAULT(%u, %s, %s, %s);", check->check.number, lanes, value, turn);
}

// For `index < length` with a linear index: a scalar test that some lane, running or not, may fail it.
static const char *may_fail(c_printer *p, const ir_instr *test) {
  if (test->op != IR_ULT || !ir_is_uniform(c_shape(p, test->args[1]))) return NULL;
  ir_shape index = c_shape(p, test->args[0]);
  if (index.varies || index.stride <= -(1 << 20) || index.stride >= 1 << 20) return NULL;
  int64_t span = index.stride * (p->gang - 1);
  const char *lowest = c_scalar(p, test->args[0]);
  if (span < 0) lowest = C_TEXT(p, "%s - %" PRId64, lowest, -span);
  return C_TEXT(p, "reaches_%s(%s, %" PRId64 ", %s)", ir_type_name(test->args[0]->type), lowest,
                span < 0 ? -span : span, c_scalar(p, test->args[1]));
}

void c_print_check(c_printer *p, const ir_instr *instr) {
  const ir_instr *test = instr->args[0];
  if (!c_shape(p, test).varies) {
    c_open(p, "if (RARE(!%s)) ", c_scalar(p, test));
    print_fault(p, instr, p->gang == 1 ? "1" : c_bits(p, "m"));
    c_close(p);
    return;
  }

  const char *suspect = may_fail(p, test);
  c_open(p, "%s", suspect ? C_TEXT(p, "if (RARE(%s)) ", suspect) : "");
  uint32_t size = p->mask_sizes[test->id];
  if (suspect) { // Compared again here, so that the work is not done on the common path.
    C_EACH_REGISTER (r, p, size)
      c_line(p, "const mask%u t%u_%u = %s;", size, test->id, r, c_comparison(p, test, r));
  }
  C_EACH_REGISTER (r, p, p->mask_size)
    c_line(p, "const mask%u bad_%u = m_%u & ~%s;", p->mask_size, r, r, c_vector(p, test, r));
  c_open(p, "if (RARE(%s)) ", c_any(p, "bad"));
  print_fault(p, instr, c_bits(p, "bad"));
  c_close(p);
  c_close(p);
}
