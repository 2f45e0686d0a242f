// The spine of a kernel: its barriers and collectives, and the constructs that hold them.
#ifndef WEFT_IR_SPINE_H
#define WEFT_IR_SPINE_H

#include "ir/build.h"

// By instruction id. First it rewrites each break that skips no barrier on its way out of a block of the
// spine, so that it leaves a block of its own instead.
bool *ir_find_spine(arena *pool, ir_module *module, ir_function *function);

#endif
