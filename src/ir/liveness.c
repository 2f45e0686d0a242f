#include "ir/liveness.h"

#include <string.h>

// Takes `live` from the end of the body to its start. Returns whether more has become live at some loop's
// top.
static bool walk_back(ir_liveness *result, const ir_body *body, uint64_t *live) {
  size_t bytes = result->words * sizeof *live;
  bool grew = false;
  for (const ir_instr *instr = body->last; instr; instr = instr->previous) {
    uint64_t *after = result->after[instr->id], *at_start = result->at_start[instr->id];
    if (ir_is_construct(instr)) memcpy(after, live, bytes);
    switch (instr->op) {
    case IR_GET: bitset_add(live, instr->variable->id); break;
    case IR_SET:
      result->unread[instr->id] = !bitset_has(live, instr->variable->id);
      bitset_remove(live, instr->variable->id);
      break;
    case IR_BREAK: memcpy(live, result->after[instr->target->id], bytes); break;
    case IR_RETURN: memset(live, 0, bytes); break;
    case IR_BLOCK:
      grew |= walk_back(result, &instr->body, live);
      memcpy(at_start, live, bytes);
      break;
    case IR_LOOP:
      memcpy(live, at_start, bytes);
      grew |= walk_back(result, &instr->body, live);
      grew |= bitset_merge(at_start, live, result->words);
      break;
    case IR_IF:
      memcpy(at_start, live, bytes);
      grew |= walk_back(result, &instr->otherwise, at_start);
      grew |= walk_back(result, &instr->body, live);
      bitset_merge(live, at_start, result->words);
      break;
    default: break;
    }
  }
  return grew;
}

ir_liveness ir_find_liveness(arena *pool, const ir_function *function) {
  ir_liveness result = {.words = bitset_words(function->variables.count)};
  result.at_entry = ARENA_ARRAY(pool, uint64_t, result.words);
  result.after = ARENA_ARRAY(pool, uint64_t *, function->instr_count);
  result.at_start = ARENA_ARRAY(pool, uint64_t *, function->instr_count);
  result.unread = ARENA_ARRAY(pool, bool, function->instr_count);
  IR_WALK (instr, function) {
    if (!ir_is_construct(instr)) continue;
    result.after[instr->id] = ARENA_ARRAY(pool, uint64_t, result.words);
    result.at_start[instr->id] = ARENA_ARRAY(pool, uint64_t, result.words);
  }
  do {
    memset(result.at_entry, 0, result.words * sizeof(uint64_t));
  } while (walk_back(&result, &function->body, result.at_entry));
  return result;
}
