// Fetching what later gangs, or later turns of a loop, will touch. The hardware fetches ahead only while
// loads keep coming, stops at each page, and follows only so many streams, such as the columns of a matrix.
#include "emit/c_memory.h"
#include "ir/indices.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  LINE_BYTES = 64,
  CHUNKED_BYTES = 768, // How far ahead. A chunked kernel may read hundreds of columns.
  STREAM_BYTES = 1536,
  TURNS_AHEAD = 6,
  LEAST_LEAP_BYTES = 512, // A loop's step, from which the hardware no longer keeps up.
  LONGEST_SEARCH = 200
};

static const ir_instr *enclosing_loop(const ir_instr *instr) {
  for (instr = instr->parent->owner; instr; instr = instr->parent->owner)
    if (instr->op == IR_LOOP) break;
  return instr;
}

// Whether an earlier access of the same body has much the same lines.
static bool follows_neighbour(const ir_instr *instr) {
  int budget = LONGEST_SEARCH;
  for (const ir_instr *other = instr->previous; other && budget--; other = other->previous) {
    int64_t distance = 0;
    if (ir_is_access(other) && other->access.memory == instr->access.memory &&
        ir_index_distance(instr->args[0], other->args[0], &distance) &&
        llabs(distance) * instr->access.scale < LINE_BYTES)
      return true;
  }
  return false;
}

// ---- Streams ----

// In bytes; 0 if fetching ahead is not worth it.
static int64_t distance_ahead(const c_printer *p, const ir_instr *instr, int64_t span) {
  if (follows_neighbour(instr)) return 0;
  if (p->program->kernel->is_chunked) return instr->op == IR_LOAD ? CHUNKED_BYTES : 0;
  const ir_instr *loop = enclosing_loop(instr);
  if (!loop) return p->wants_tiles || span > STREAM_BYTES ? span : STREAM_BYTES;
  int64_t step = 0;
  if (!ir_index_step(instr->args[0], loop, &step)) return 0;
  step *= instr->access.scale;
  return llabs(step) >= LEAST_LEAP_BYTES ? TURNS_AHEAD * step : 0;
}

// The bytes that a gang's access spans, if it is one of a stream. Otherwise 0.
static int64_t span_of(const c_printer *p, const ir_instr *instr) {
  if ((instr->op != IR_LOAD && instr->op != IR_STORE) || !c_is_vector_code(p, p->function)) return 0;
  const ir_access *access = &instr->access;
  if (access->memory->space != IR_GLOBAL || access->is_volatile || !access->scale) return 0;
  if (!c_is_contiguous(p, instr) && !p->records[instr->id]) return 0;
  return c_shape(p, instr->args[0]).stride * access->scale * p->gang;
}

uint32_t c_lines_to_prefetch(const c_printer *p, const ir_instr *instr) {
  int64_t span = ir_optimises(p->program->module, IR_OPT_PREFETCHING) ? span_of(p, instr) : 0;
  return span && distance_ahead(p, instr, span) ? (uint32_t)((span + LINE_BYTES - 1) / LINE_BYTES) : 0;
}

void c_print_prefetch(c_printer *p, const ir_instr *access, uint32_t line) {
  const char *place = C_TEXT(p, "%s + %" PRId64, c_address(p, access, c_scalar(p, access->args[0])),
                             distance_ahead(p, access, span_of(p, access)) + (int64_t)line * LINE_BYTES);
  if (p->program->kernel->is_chunked || p->wants_tiles)
    c_line(p, "__builtin_prefetch(%s, 0, 2);", place);
  else
    c_line(p, "%s(%s);", enclosing_loop(access) ? "__builtin_prefetch" : "PREFETCH_STREAM", place);
}

// ---- Rows of the item's own ----

// Whether each item reads a row of its own, cell after cell, as in a sparse or a row-major matrix.
static bool walks_own_row(const c_printer *p, const ir_instr *instr, const ir_instr *loop) {
  if (instr->op != IR_LOAD || instr->access.memory->space != IR_GLOBAL) return false;
  int64_t step = 0;
  return ir_optimises(p->program->module, IR_OPT_PREFETCHING) && c_shape(p, instr->args[0]).varies &&
         ir_index_step(instr->args[0], loop, &step) &&
         step * instr->access.scale == ir_cell_size(instr->access.cell) && !follows_neighbour(instr);
}

void c_prepare_prefetches(c_printer *p, const ir_instr *loop) {
  IR_EACH (instr, &loop->body) {
    if (walks_own_row(p, instr, loop)) c_line(p, "row_fetcher rows%u = {0};", instr->id);
  }
}

// The next gang's rows most often follow that of the last lane.
static void prefetch_rows(c_printer *p, const ir_instr *instr) {
  const ir_instr *owner = instr->parent->owner, *index = instr->args[0];
  if (!owner || owner->op != IR_LOOP || !walks_own_row(p, instr, owner)) return;
  uint32_t size = ir_type_size(index->type);
  const char *last = C_TEXT(p, "%s[LANES%u - 1]", c_vector(p, index, c_registers(p, size) - 1), size);
  c_line(p, "PREFETCH_ROWS(rows%u, %s, %u);", instr->id, c_address(p, instr, last),
         p->gang * ir_cell_size(instr->access.cell));
}

// ---- Columns, and the tiles that keep their lines in the cache ----

// The bytes from one row of the range to the next, if they are few and the lanes lie far apart. Otherwise 0.
static int64_t step_down_column(const c_printer *p, const ir_instr *instr) {
  if (!ir_is_access(instr) || instr->access.memory->space != IR_GLOBAL || p->gang == 1) return 0;
  if (!ir_optimises(p->program->module, IR_OPT_TILING)) return 0;
  ir_shape index = c_shape(p, instr->args[0]);
  int64_t step = 0, cells = LINE_BYTES / instr->access.scale;
  if (!index.varies && index.stride < cells && index.stride > -cells) return 0;
  if (!ir_index_row_step(instr->args[0], &step) || 2 * llabs(step) > cells) return 0;
  return step * instr->access.scale;
}

bool c_wants_tiles(const c_printer *p) {
  if (p->program->sums_atomically) return false; // Its order is part of the result.
  if (p->program->kernel->sees_groups || p->program->variant.group[0]) return false;
  IR_WALK (instr, p->function) {
    if (step_down_column(p, instr)) return true;
  }
  return false;
}

// In each square of a tile, a row fetches what one lane will touch in that square of the next tile.
static void prefetch_column(c_printer *p, const ir_instr *instr) {
  int64_t step = step_down_column(p, instr);
  if (!step || !p->wants_tiles || enclosing_loop(instr) || follows_neighbour(instr)) return;
  const char *indices = c_vector(p, instr->args[0], 0);
  const char *index = C_TEXT(
      p, "(%s[0] + (%s[1] - %s[0]) * (GANG + local_id[1] %% GANG) - local_id[1] %% GANG * %" PRId64 ")",
      indices, indices, indices, step / instr->access.scale);
  c_line(p, "prefetch_run(%s, %" PRId64 ");", c_address(p, instr, index), step * (p->gang - 1));
}

void c_prefetch_for_gather(c_printer *p, const ir_instr *instr) {
  prefetch_rows(p, instr);
  prefetch_column(p, instr);
}
