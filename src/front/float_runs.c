// Where the floats of a struct lie, so that derivatives can follow them past its other members.
#include "front/lowering.h"

enum { MOST_PARTS = 512 };

typedef struct {
  arena *pool;
  ir_float_runs runs;
  int parts;
} survey;

static void add_run(survey *s, ir_float_run run) {
  ir_float_run *last = s->runs.count ? &s->runs.items[s->runs.count - 1] : NULL;
  if (last && last->type == run.type && last->offset + last->size == run.offset)
    last->size += run.size;
  else
    LIST_PUSH(s->pool, s->runs, run);
}

// Returns whether all is known.
static bool visit(survey *s, const type *t, uint32_t offset) {
  const type *element = type_innermost(t);
  uint32_t size = type_size(t);
  if (++s->parts > MOST_PARTS) return false;
  if (size && type_is_float(element))
    add_run(s, (ir_float_run){offset, size, element->kind == TYPE_FLOAT ? IR_F32 : IR_F64});
  if (element->kind != TYPE_RECORD) return true;
  const record *r = element->record;
  for (uint32_t start = 0; start < size; start += r->size) {
    for (size_t k = 0; k < r->members.count; k++) {
      if (r->is_union && type_is_float(type_innermost(r->members.items[k].type))) return false;
      if (r->is_union && type_innermost(r->members.items[k].type)->kind == TYPE_RECORD) return false;
      if (!visit(s, r->members.items[k].type, offset + start + r->members.items[k].offset)) return false;
    }
  }
  return true;
}

ir_float_runs float_runs_of(arena *pool, const type *t) {
  survey s = {.pool = pool};
  return t->kind == TYPE_RECORD && visit(&s, t, 0) ? s.runs : (ir_float_runs){0};
}
