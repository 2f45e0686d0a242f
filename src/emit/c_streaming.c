// Stores that go around the caches. An ordinary store first reads its line from memory, which is a third of
// the traffic of a kernel that fills one large buffer from another.
#include "emit/c_memory.h"

// The most times that an item may yet touch the memory at the start of the body, given that number for its
// end. `past` holds it for the end of each construct. A touch in a loop counts twice.
static int touches(const ir_body *body, const ir_memory *memory, int count, int *past, bool is_in_loop) {
  for (const ir_instr *instr = body->last; instr; instr = instr->previous) {
    past[instr->id] = instr->op == IR_BREAK ? past[instr->target->id] : count;
    int first = touches(&instr->body, memory, past[instr->id], past, is_in_loop || instr->op == IR_LOOP);
    int second = touches(&instr->otherwise, memory, past[instr->id], past, is_in_loop);
    count = first > second ? first : second;
    if (ir_is_access(instr) && instr->access.memory == memory) count += 1 + is_in_loop;
  }
  return count;
}

void c_find_streamed(c_printer *p) {
  const ir_program *program = p->program;
  const ir_kernel *kernel = program->kernel;
  p->is_streamed = ARENA_ARRAY(p->pool, bool, kernel->parameters.count);
  if (program->variant.overlap || kernel->is_chunked) return;
  if (!ir_optimises(program->module, IR_OPT_STREAMING)) return;
  int *past = ARENA_ARRAY(p->pool, int, kernel->entry->instr_count);
  for (size_t k = 0; k < kernel->parameters.count; k++) {
    const ir_parameter *parameter = &kernel->parameters.items[k];
    p->is_streamed[k] = parameter->memory && parameter->memory->space == IR_GLOBAL && !parameter->reads &&
                        touches(&kernel->entry->body, parameter->memory, 0, past, false) == 1;
  }
}

bool c_may_stream(const c_printer *p, const ir_instr *instr) {
  const ir_access *access = &instr->access;
  if (instr->op != IR_STORE || access->is_volatile || access->cell < IR_CELL_I32) return false;
  return access->memory->parameter >= 0 && p->is_streamed[access->memory->parameter] &&
         c_is_contiguous(p, instr) && !p->records[instr->id];
}
