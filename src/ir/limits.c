#include "ir/limits.h"

void ir_refuse_size(arena *pool, const ir_function *function, int limit, const char *what) {
  source_fail(pool, WEFT_ERROR_UNSUPPORTED, function->at, "`%s` passes weft's limit of %d %s", function->name,
              limit, what);
}

void ir_limit_operations(arena *pool, const ir_function *function, size_t count, const char *cause) {
  if (count > IR_MAX_OPERATIONS)
    ir_refuse_size(pool, function, IR_MAX_OPERATIONS, arena_format(pool, "operations %s", cause));
}

static bool is_deeper(const ir_body *body, int levels) {
  if (body->first && levels < 0) return true;
  IR_EACH (instr, body) {
    if (ir_is_construct(instr) &&
        (is_deeper(&instr->body, levels - 1) || is_deeper(&instr->otherwise, levels - 1)))
      return true;
  }
  return false;
}

void ir_limit_depth(arena *pool, const ir_function *function) {
  if (is_deeper(&function->body, IR_MAX_DEPTH))
    ir_refuse_size(pool, function, IR_MAX_DEPTH,
                   "levels of control flow, counting its helpers, recursive calls, and jumps that cross");
}

void ir_limit_revisits(arena *pool, const ir_function *function, size_t *visits) {
  *visits += function->instr_count;
  if (*visits > IR_MAX_REVISITS)
    ir_refuse_size(pool, function, IR_MAX_REVISITS,
                   "steps of analysis: values go round its loops through too long a chain of variables");
}
