#include "ir/limits.h"

void ir_refuse_size(arena *pool, const ir_function *function, int limit, const char *what) {
  source_fail(pool, WEFT_ERROR_UNSUPPORTED, function->at, "`%s` passes weft's limit of %d %s", function->name,
              limit, what);
}

void ir_limit_operations(arena *pool, const ir_function *function, size_t count, const char *cause) {
  if (count > IR_MAX_OPERATIONS)
    ir_refuse_size(pool, function, IR_MAX_OPERATIONS, arena_format(pool, "operations %s", cause));
}

static void limit_body(arena *pool, const ir_function *function, const ir_body *body, int levels, int loops) {
  if (levels > IR_MAX_DEPTH)
    ir_refuse_size(pool, function, IR_MAX_DEPTH,
                   "levels of control flow, counting its helpers, recursive calls, and jumps that cross");
  if (loops > IR_MAX_LOOP_DEPTH)
    ir_refuse_size(pool, function, IR_MAX_LOOP_DEPTH,
                   "levels of loops, counting its helpers, recursion and gotos");
  IR_EACH (instr, body) {
    if (!ir_is_construct(instr)) continue;
    limit_body(pool, function, &instr->body, levels + 1, loops + (instr->op == IR_LOOP));
    limit_body(pool, function, &instr->otherwise, levels + 1, loops);
  }
}

void ir_limit_depth(arena *pool, const ir_function *function) {
  limit_body(pool, function, &function->body, 0, 0);
}

void ir_limit_revisits(arena *pool, const ir_function *function, size_t *visits) {
  *visits += function->instr_count;
  if (*visits > IR_MAX_REVISITS)
    ir_refuse_size(pool, function, IR_MAX_REVISITS,
                   "steps of analysis: values go round its loops through too long a chain of variables");
}
