// A chunked kernel has few groups, and each waits for one turn's loads before it starts the next. With only a
// few loads a turn, too little is in flight to fill the memory bus. So it asks early for what later turns
// read.
#include "emit/gpu_printer.h"
#include "ir/passes.h"

#include <inttypes.h>

enum { TURNS_AHEAD = 2, MOST_STREAMS = 4 };

const bool *gpu_plan_prefetches(const ir_program *program) {
  const ir_function *entry = program->kernel->entry;
  arena *pool = program->module->pool;
  if (!program->kernel->is_chunked || ir_group_items(&program->variant) != program->variant.group[0])
    return NULL;
  ir_uniformity group = ir_find_uniformity(pool, entry, IR_ACROSS_GROUP, NULL);
  const ir_shape *strides = gpu_find_strides(pool, entry, &group, 0);
  bool *chosen = ARENA_ARRAY(pool, bool, entry->instr_count);
  int count = 0;
  IR_WALK (instr, entry) {
    if (instr->op != IR_LOAD || instr->access.is_volatile || gpu_pattern_of(strides, instr) != GPU_STREAMS)
      continue;
    const ir_instr *loop = gpu_loop_around(instr);
    if (!loop || gpu_loop_around(loop) || ++count > MOST_STREAMS) return NULL;
    chosen[instr->id] = true;
  }
  return chosen;
}

void gpu_print_prefetch(gpu_printer *p, const ir_instr *load) {
  const ir_memory *memory = load->access.memory;
  uint32_t ahead = TURNS_AHEAD * p->program->variant.group[0] * ir_access_bytes(&load->access);
  gpu_line(p, "PREFETCH(m%" PRIu32 ", (u64)%s + %" PRIu32 ", launch.p%d);", memory->id,
           gpu_operand(p, load->args[0]), ahead, memory->parameter);
}
