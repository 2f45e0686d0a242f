// How values and control flow differ among items that run in step: the lanes of a gang, or a whole group.
//
// Items that skip some code are parked where they will resume: at the second arm or the end of an if, or
// after the block or loop that they left. An assignment must spare them if they may yet read the variable,
// and only that makes the variable vary. So the counter of a plain loop inside a varying branch is uniform.
#ifndef WEFT_IR_UNIFORMITY_H
#define WEFT_IR_UNIFORMITY_H

#include "ir/liveness.h"

typedef enum {
  IR_ACROSS_ONE,  // A single item: all is uniform.
  IR_ACROSS_GANG, // Neighbours along axis 0 of one group.
  IR_ACROSS_CALL, // The same, in a function whose arguments may vary.
  IR_ACROSS_GROUP // Nothing is linear.
} ir_across;

// Unless it varies freely, lane k holds lane 0's value plus k * stride, with wrapping. Stride 0 is uniform.
typedef struct {
  bool varies;
  int64_t stride;
} ir_shape;

// Tables by instruction id, but for `variables`. The function returns only at its end.
typedef struct {
  ir_shape *values, *variables;
  bool *parks;    // A construct at which items may be parked.
  bool *diverges; // A break that some of the items inside its target may not take.
  bool *leaks;    // A construct that such a break leaves, on its way to one further out.
  bool *spares;   // An assignment that must leave parked items as they are.
  ir_liveness live;
} ir_uniformity;

// `forced`, if given, marks values, assignments and breaks to be taken as varying.
ir_uniformity ir_find_uniformity(arena *pool, const ir_function *function, ir_across across,
                                 const bool *forced);

static inline bool ir_is_uniform_parameter(const ir_function *function, size_t index) {
  return function->is_uniform_parameter && function->is_uniform_parameter[index];
}

static inline bool ir_is_uniform(ir_shape shape) { return !shape.varies && shape.stride == 0; }

#endif
