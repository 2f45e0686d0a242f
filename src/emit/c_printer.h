// What the parts of the C emitter share.
//
// A uniform or linear value is one C scalar, `t7`: that of lane 0. A varying value is as many whole registers
// as the gang needs, `t7_0`, `t7_1`. A varying bool is a mask for registers of 4-byte or of 8-byte elements,
// whichever made it. The lanes that are running are the mask `m`, and code never runs with none.
#ifndef WEFT_EMIT_C_PRINTER_H
#define WEFT_EMIT_C_PRINTER_H

#include "emit/c.h"
#include "ir/uniformity.h"

// The branch that holds all of a region's work, and the C condition for running the row's next gang.
typedef struct {
  const ir_instr *branch;
  const char *goes_on;
} c_bound;

typedef struct c_record c_record;

typedef struct {
  arena *pool;
  text out;
  int indent;
  const ir_program *program;
  uint32_t register_bytes, gang;
  uint32_t mask_size; // The element size of `m` and of bool variables.
  uint64_t *places;   // By memory id: its offset in the group's scratch memory, or in the gang's.

  uint64_t gang_bytes;
  bool gathers;      // Some function that has been printed does.
  bool *is_streamed; // By parameter: each item writes it once at most, and none reads it.
  bool streams;      // Some store that has been printed may go around the caches.

  // Of the function at hand.
  const ir_function *function;
  ir_uniformity shapes;
  uint8_t *mask_sizes;      // By instruction id, for varying bools.
  const c_record **records; // By instruction id, for accesses that are made together.

  // Of the entry.
  bool wants_tiles;
  ir_uniformity group_shapes;
  c_bound bound;        // Of the region at hand.
  uint64_t *homes;      // By variable: one more than its offset in the gang's scratch memory, if it has one.
  uint8_t *region_uses; // By variable: what the region at hand does with it.
  const ir_body **declared_in; // By memory: where its pointer was last declared.
} c_printer;

// The largest constant table that is permuted in registers, not gathered.
enum { C_TABLE_BYTES = 128 };

// The lanes of a gang for this program, and the element size that its masks should have.
uint32_t c_choose_gang(const ir_program *program, uint32_t register_bytes, uint32_t *mask_size);
bool c_walks_alone(const ir_program *program); // c_walks.c: whether a gang of one is the fastest.

void c_line(c_printer *p, const char *format, ...) PRINTF_LIKE(2, 3);
void c_open(c_printer *p, const char *format, ...) PRINTF_LIKE(2, 3); // Adds the brace.
void c_close(c_printer *p);
#define C_TEXT(p, ...) arena_format((p)->pool, __VA_ARGS__)

static inline ir_shape c_shape(const c_printer *p, const ir_instr *value) {
  return p->shapes.values[value->id];
}
static inline uint32_t c_registers(const c_printer *p, uint32_t size) {
  return p->gang * size / p->register_bytes;
}
static inline uint32_t c_element_size(const c_printer *p, ir_type type) {
  return type == IR_BOOL ? p->mask_size : ir_type_size(type);
}
static inline bool c_is_vector_code(const c_printer *p, const ir_function *function) {
  return p->gang > 1 && !function->is_scalar;
}
static inline bool c_takes_vector(const c_printer *p, const ir_function *function, size_t parameter) {
  return p->gang > 1 && !ir_is_uniform_parameter(function, parameter);
}
#define C_EACH_REGISTER(r, p, size) for (uint32_t r = 0; (r) < c_registers(p, size); (r)++)

// Expressions (c_values.c).
const char *c_vector_type(c_printer *p, ir_type type);
const char *c_scalar(c_printer *p, const ir_instr *value);
// Register r of any value; a bool comes as a mask of `mask_size`.
const char *c_vector(c_printer *p, const ir_instr *value, uint32_t r);
const char *c_running(c_printer *p, uint32_t size, uint32_t r);
// Of a mask called `name`: whether a lane is on; and its lanes as bits of a u64.
const char *c_any(c_printer *p, const char *name);
const char *c_bits(c_printer *p, const char *name);
// Declares what it takes to read lane `lane` of the value, as an array `name`, and returns that expression.
const char *c_lane(c_printer *p, const ir_instr *value, const char *name);
// Register r of a comparison, as a mask of its operands' size.
const char *c_comparison(c_printer *p, const ir_instr *instr, uint32_t r);

// Register r of the running lanes in which the test has this truth; and whether no lane runs (c_masks.c).
const char *c_running_where(c_printer *p, const ir_instr *test, bool truth, uint32_t r);
const char *c_none_running(c_printer *p);
// Takes a uniform part out of the test, and gives a scalar condition under which no lane has the truth; or
// NULL.
const char *c_take_uniform_part(c_printer *p, const ir_instr **test, bool *truth);
// A scalar condition under which every lane has this truth; or NULL (c_borders.c).
const char *c_gang_agrees(c_printer *p, const ir_instr *test, bool truth);
// Register r of a comparison, if one instruction tests those bits. Otherwise NULL.
const char *c_bit_test(c_printer *p, const ir_instr *test, uint32_t r);

// A loop over the running lanes, in which `lane` counts. It may set result[lane], the instruction's value.
void c_begin_lanes(c_printer *p, const ir_instr *instr);
void c_loop_lanes(c_printer *p);
void c_end_lanes(c_printer *p, const ir_instr *instr);

void c_print_value(c_printer *p, const ir_instr *instr);  // c_values.c: a pure operation.
void c_print_access(c_printer *p, const ir_instr *instr); // c_memory.c
void c_find_records(c_printer *p);                        // c_records.c
void c_declare_record_copy(c_printer *p);
void c_find_streamed(c_printer *p); // c_streaming.c
bool c_may_stream(const c_printer *p, const ir_instr *instr);
// How many cache lines are worth fetching ahead for the instruction; and the fetch of one, anywhere after it.
uint32_t c_lines_to_prefetch(const c_printer *p, const ir_instr *instr);
void c_print_prefetch(c_printer *p, const ir_instr *access, uint32_t line);
void c_prepare_prefetches(c_printer *p, const ir_instr *loop); // Just ahead of it.
// Whether a gang touches a cache line for each item, and the next rows of the range touch the same lines.
bool c_wants_tiles(const c_printer *p);
void c_print_check(c_printer *p, const ir_instr *instr);
void c_print_variables(c_printer *p); // c_control.c
void c_print_body(c_printer *p, const ir_body *body);
void c_print_statement(c_printer *p, const ir_instr *instr);
void c_print_entry(c_printer *p, bool runs_whole_groups); // c_entry.c
void c_print_region(c_printer *p, const ir_instr *region);
c_bound c_find_bound(c_printer *p, const ir_instr *region); // c_bounded.c. Zeros if there is none.
// These name memories: those that the gang does not own, for the function at hand; and its own, for a body.
void c_print_shared_memories(c_printer *p);
void c_print_gang_memories(c_printer *p, const ir_body *body);

#endif
