// Accesses with a small constant stride, as to an array of structs or of vectors. The gang's records lie side
// by side, so whole registers of them are moved, and shuffles take the fields apart or put them together. The
// loads of one record are all made at the first of them, and its stores at the last.
#include "emit/c_memory.h"
#include "ir/indices.h"

#include <inttypes.h>

enum { MOST_FIELDS = 16, MOST_LANES = 16, LONGEST_SEARCH = 400 };

struct c_record {
  int64_t stride;                      // In cells.
  const ir_instr *fields[MOST_FIELDS]; // By cell, from the lowest that is used. NULL for a gap.
  const ir_instr *maker;               // The access at which all are made.
};

// ---- Finding them ----

static bool is_strided(const c_printer *p, const ir_instr *instr) {
  if ((instr->op != IR_LOAD && instr->op != IR_STORE) || p->records[instr->id]) return false;
  const ir_access *access = &instr->access;
  ir_shape index = c_shape(p, instr->args[0]);
  return !access->is_volatile && !ir_is_per_item(access->memory) && access->memory != p->program->log &&
         access->scale == ir_cell_size(access->cell) && !index.varies && index.stride > 1 &&
         index.stride <= MOST_FIELDS && !c_is_table_lookup(instr);
}

static bool may_overlap(const c_printer *p, const ir_memory *x, const ir_memory *y) {
  return x == y || (p->program->variant.overlap && x->space == IR_GLOBAL && y->space == IR_GLOBAL);
}

static bool is_relative(const ir_instr *instr, const ir_instr *first, int64_t *distance) {
  const ir_access *x = &instr->access, *y = &first->access;
  return x->memory == y->memory && x->scale == y->scale && ir_cell_size(x->cell) == y->scale &&
         ir_index_distance(instr->args[0], first->args[0], distance);
}

static uint32_t field_bit(int64_t distance, int64_t stride) {
  return 1U << (distance % stride + stride) % stride;
}

// A bit for each field of the first access's records that the instruction may touch, where it is made.
static uint32_t touched_fields(const c_printer *p, const ir_instr *instr, const ir_instr *first,
                               int64_t stride) {
  int64_t distance = 0;
  if (!may_overlap(p, instr->access.memory, first->access.memory)) return 0;
  if (!is_relative(instr, first, &distance)) return UINT32_MAX;
  uint32_t bits = field_bit(distance, stride);
  const c_record *record = p->records[instr->id];
  for (int k = 0; record && record->maker == instr && k < stride; k++) {
    if (!record->fields[k]) continue;
    bits |= is_relative(record->fields[k], first, &distance) ? field_bit(distance, stride) : UINT32_MAX;
  }
  return bits;
}

// Nothing moves past control flow, or past what may signal to another item.
static bool ends_search(const ir_instr *instr) {
  if (ir_is_access(instr)) return instr->op >= IR_ATOMIC || instr->access.is_volatile;
  return !ir_is_pure(instr) && instr->op != IR_GET && instr->op != IR_SET && instr->op != IR_CHECK;
}

static bool is_alike(const ir_instr *instr, const ir_instr *first) {
  return instr->op == first->op &&
         (first->access.cell >= IR_CELL_I32 || instr->access.cell == first->access.cell);
}

// Moving and shuffling one register costs about as much as gathering two lanes does.
static bool pays(const c_printer *p, const ir_instr *first, int64_t stride, int64_t fields) {
  int64_t lanes = p->register_bytes / ir_type_size(ir_cell_type(first->access.cell));
  bool masks_are_slow = first->op == IR_STORE && p->register_bytes == 16;
  return masks_are_slow ? fields == stride : 2 * stride <= fields * lanes;
}

static void form_record(c_printer *p, const ir_instr *first) {
  const ir_instr *around[2 * MOST_FIELDS] = {0}, **found = around + MOST_FIELDS, *last = first;
  int64_t stride = c_shape(p, first->args[0]).stride, low = 0, high = 0, count = 1, distance = 0;
  bool loads = first->op == IR_LOAD;
  uint32_t stored = loads ? 0 : 1; // The fields that have been stored since the first access.
  found[0] = first;
  int budget = LONGEST_SEARCH;
  for (const ir_instr *instr = first->next; instr && !ends_search(instr) && budget--; instr = instr->next) {
    if (!ir_is_access(instr) || (loads && instr->op == IR_LOAD && !is_strided(p, instr))) continue;
    uint32_t touched = touched_fields(p, instr, first, stride);
    if (!loads && (touched & stored)) break;
    if (is_strided(p, instr) && is_alike(instr, first) && !(touched & stored) &&
        is_relative(instr, first, &distance) && distance > high - stride && distance < low + stride &&
        !found[distance]) {
      last = found[distance] = instr;
      count++;
      if (distance < low) low = distance;
      if (distance > high) high = distance;
    }
    if (instr->op != IR_LOAD) stored |= touched;
  }
  if (!pays(p, first, stride, count)) return;

  c_record *record = ARENA_NEW(p->pool, c_record);
  *record = (c_record){.stride = stride, .maker = loads ? first : last};
  for (int64_t k = low; k <= high; k++) {
    record->fields[k - low] = found[k];
    if (found[k]) p->records[found[k]->id] = record;
  }
}

// Stores first, since a load must not move ahead of the place to which a store has moved.
void c_find_records(c_printer *p) {
  p->records = ARENA_ARRAY(p->pool, const c_record *, p->function->instr_count);
  if (!ir_optimises(p->program->module, IR_OPT_RECORDS) || !c_is_vector_code(p, p->function)) return;
  for (ir_op op = IR_STORE; op >= IR_LOAD; op--) {
    IR_WALK (instr, p->function) {
      if (instr->op == op && is_strided(p, instr)) form_record(p, instr);
    }
  }
}

// ---- Shuffling ----

// The records of one register's lanes. For a divisor d of the stride, every d-th cell from cell q on is a
// strand, which fills stride / d registers. Memory is the one strand of d = 1. The fields are the strands of
// the stride itself. Each prime factor of the stride is a step between them.
typedef struct {
  c_printer *p;
  const c_record *record;
  int64_t stride, lanes;
  uint32_t size;                                     // Of a lane, in bytes.
  uint32_t r;                                        // Which register of the gang.
  uint32_t count;                                    // Of the shuffles that have been named.
  const char *strands[MOST_FIELDS + 1][MOST_FIELDS]; // [d][q + d * register]
} shuffler;

static int64_t least_factor(int64_t number) {
  int64_t factor = 2;
  while (number % factor) factor++;
  return factor;
}

static const char *named(shuffler *s, const char *value) {
  const char *name = C_TEXT(s->p, "s%u_%u", s->r, s->count++);
  c_line(s->p, "const vi%u %s = %s;", 8 * s->size, name, value);
  return name;
}

// Lane k gets lane picks[k] of the register sources[k], or anything if that is NULL.
static const char *merged(shuffler *s, const char *const *sources, int64_t *picks) {
  const char *done = NULL;
  bool is_done[MOST_LANES] = {0}, is_placed = false;
  for (int64_t first = 0; first < s->lanes; first++) {
    if (!sources[first] || is_done[first]) continue;
    text order = {.pool = s->p->pool};
    for (int64_t k = 0; k < s->lanes; k++) {
      bool is_new = sources[k] == sources[first];
      text_format(&order, ", %" PRId64,
                  is_new                     ? (done ? s->lanes : 0) + picks[k]
                  : is_done[k] && !is_placed ? picks[k]
                                             : k);
      is_done[k] |= is_new;
    }
    bool is_last = true;
    for (int64_t k = 0; k < s->lanes; k++) is_last &= is_done[k] || !sources[k];
    is_placed = done || is_last;
    const char *left = done ? done : sources[first];
    done = is_placed
               ? named(s, C_TEXT(s->p, "v_shuffle(%s, %s%s)", left, sources[first], text_string(&order)))
               : left;
  }
  return done;
}

// Register j of strand q of d, from the coarser strand that holds it.
static const char *taken_apart(shuffler *s, int64_t d, int64_t q, int64_t j) {
  const char **known = &s->strands[d][q + d * j], *sources[MOST_LANES] = {0};
  if (*known) return *known;
  if (d == 1) {
    const ir_instr *maker = s->record->maker;
    return *known = named(s, C_TEXT(s->p, "v_load_%s(records%u + %" PRId64 ", mask%u_splat(1))",
                                    c_cell_name(maker), maker->id,
                                    (s->r * s->stride + j) * s->lanes * maker->access.scale, s->size));
  }
  int64_t factor = least_factor(d), coarser = d / factor, picks[MOST_LANES] = {0};
  for (int64_t k = 0; k < s->lanes; k++) {
    int64_t place = (j * s->lanes + k) * factor + q / coarser;
    sources[k] = taken_apart(s, coarser, q % coarser, place / s->lanes);
    picks[k] = place % s->lanes;
  }
  return *known = merged(s, sources, picks);
}

// The same from the finer strands that it holds. NULL if it is all gaps.
static const char *put_together(shuffler *s, int64_t d, int64_t q, int64_t j) {
  const char **known = &s->strands[d][q + d * j], *sources[MOST_LANES] = {0};
  if (*known) return *known;
  if (d == s->stride) {
    const ir_instr *store = s->record->fields[q];
    if (!store) return NULL;
    return *known = named(s, C_TEXT(s->p, "(vi%u)%s", 8 * s->size, c_vector(s->p, store->args[1], s->r)));
  }
  int64_t factor = least_factor(s->stride / d), picks[MOST_LANES] = {0};
  for (int64_t k = 0; k < s->lanes; k++) {
    int64_t place = j * s->lanes + k;
    sources[k] = put_together(s, d * factor, q + d * (place % factor), place / factor / s->lanes);
    picks[k] = place / factor % s->lanes;
  }
  return *known = merged(s, sources, picks);
}

// ---- Printing ----

static void print_loads(shuffler *s) {
  for (int64_t q = 0; q < s->stride; q++) {
    const ir_instr *load = s->record->fields[q];
    if (!load) continue;
    const char *type = ir_type_name(load->type), *value = taken_apart(s, s->stride, q, 0);
    c_line(s->p, "t%u_%u = (v%s)%s;", load->id, s->r, type, value);
  }
}

// A cell is written only if its lane is running, and it is no gap.
static void print_stores(shuffler *s) {
  c_printer *p = s->p;
  const ir_instr *maker = s->record->maker;
  const char *running = named(s, C_TEXT(p, "v_flags_i%u(%s)", 8 * s->size, c_running(p, s->size, s->r)));
  for (int64_t j = 0; j < s->stride; j++) {
    const char *value = put_together(s, 1, 0, j);
    if (!value) continue;
    text owners = {.pool = p->pool};
    for (int64_t cell = j * s->lanes; cell < (j + 1) * s->lanes; cell++)
      text_format(&owners, ", %" PRId64, s->record->fields[cell % s->stride] ? cell / s->stride : s->lanes);
    c_line(p, "v_store_%s(records%u + %" PRId64 ", v_spread_flags(i%u, %s%s), %s);", c_cell_name(maker),
           maker->id, (s->r * s->stride + j) * s->lanes * maker->access.scale, 8 * s->size, running,
           text_string(&owners), value);
  }
}

static int64_t span_of(const c_printer *p, const c_record *record) {
  return record->stride * p->gang * record->maker->access.scale;
}

// One for the whole function: Clang would give each load's own a separate place on the stack.
void c_declare_record_copy(c_printer *p) {
  int64_t bytes = 0;
  IR_WALK (instr, p->function) {
    const c_record *record = p->records[instr->id];
    if (record && instr->op == IR_LOAD && bytes < span_of(p, record)) bytes = span_of(p, record);
  }
  if (bytes) c_line(p, "char record_copy[%" PRId64 "];", bytes);
}

// Loads come before their checks, and take in gaps and idle lanes. So at the memory's ends they read a copy.
static void print_start(c_printer *p, const c_record *record) {
  const ir_instr *maker = record->maker;
  const ir_memory *memory = maker->access.memory;
  int field = 0;
  while (record->fields[field] != maker) field++;
  const char *offset =
      C_TEXT(p, "((i64)%s - %d) * %u", c_scalar(p, maker->args[0]), field, maker->access.scale);
  if (maker->op == IR_STORE) {
    c_line(p, "char *const records%u = mem%u + %s;", maker->id, memory->id, offset);
    return;
  }
  const char *bytes =
      memory->parameter < 0 ? C_TEXT(p, "%" PRIu64, memory->size) : C_TEXT(p, "bytes%u", memory->id);
  c_line(p, "const char *const records%u = READABLE(mem%u, %s, %s, %" PRId64 ");", maker->id, memory->id,
         bytes, offset, span_of(p, record));
}

bool c_makes_records(const c_printer *p, const ir_instr *access) {
  return p->records[access->id] && p->records[access->id]->maker == access;
}

void c_print_records(c_printer *p, const ir_instr *access) {
  const c_record *record = p->records[access->id];
  uint32_t size = ir_type_size(ir_cell_type(access->access.cell));
  for (int64_t q = 0; q < record->stride && access->op == IR_LOAD; q++) {
    const ir_instr *load = record->fields[q];
    if (!load) continue;
    C_EACH_REGISTER (r, p, size) c_line(p, "v%s t%u_%u;", ir_type_name(load->type), load->id, r);
  }
  c_open(p, "%s", "");
  print_start(p, record);
  C_EACH_REGISTER (r, p, size) {
    shuffler s = {p, record, record->stride, p->register_bytes / size, size, .r = r};
    (access->op == IR_LOAD ? print_loads : print_stores)(&s);
  }
  c_close(p);
}
