// accumulate() with a fixed order. The range is cut into chunks of whole groups. One real group runs each
// chunk, a group of the user's at a time, and leaves its sums in a row of their own for another kernel to
// fold.
#ifndef WEFT_IR_CHUNKS_H
#define WEFT_IR_CHUNKS_H

#include "ir/lower.h"

// How one parameter is summed. With neither, its accumulates are atomic adds.
typedef struct {
  uint32_t private_cells; // Each item keeps this many sums, the length of the target.
  bool in_row;            // The group adds straight to its row. Only for devices that run it on one thread.
} ir_sum_plan;

// The parameters of the chunked kernel: the original's; then these, as IR_I64; then, for each parameter that
// has a plan, a zeroed buffer of its type with a row for each chunk.
enum { IR_CHUNK_SIZE = 0, IR_CHUNK_GROUP_COUNT = 3, IR_CHUNK_TURNS = 6, IR_CHUNK_SCALARS = 7 };

// A finished module with one kernel, to be launched with the original's rank, offsets and group, and a group
// for each chunk along axis 0. Chunk c runs the groups from c * turns on, numbered with axis 0 fastest, and a
// fault's record says in which turn it was. Of `variant`, the group and counts are used.
ir_module *ir_chunk_kernel(arena *pool, const ir_module *module, const ir_kernel *kernel,
                           const ir_variant *variant, const ir_sum_plan *plans, uint64_t stack_bytes);

#endif
