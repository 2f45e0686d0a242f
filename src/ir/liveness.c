#include "ir/liveness.h"

#include "ir/limits.h"

#include <string.h>

typedef struct ir_live_word {
  uint64_t bits;
  uint32_t index;
} word;

typedef struct {
  arena *pool;
  const ir_function *function;
  ir_liveness result;
  ir_live_set merged; // Room for merge().
  size_t words;       // Allocated.
} finder;

// Of the first word whose index is not less.
static uint32_t place_of(const ir_live_set *set, size_t index) {
  uint32_t low = 0, high = set->count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (set->words[middle].index < index)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t bit_of(size_t id) { return UINT64_C(1) << id % 64; }

bool ir_is_live(const ir_live_set *set, size_t id) {
  uint32_t at = place_of(set, id / 64);
  return at < set->count && set->words[at].index == id / 64 && set->words[at].bits & bit_of(id);
}

size_t ir_next_live(const ir_live_set *set, ir_live_cursor *cursor) {
  if (!cursor->bits && cursor->next_word == set->count) return SIZE_MAX;
  if (!cursor->bits) cursor->bits = set->words[cursor->next_word++].bits;
  size_t bit = (size_t)__builtin_ctzll(cursor->bits);
  cursor->bits &= cursor->bits - 1;
  return 64 * (size_t)set->words[cursor->next_word - 1].index + bit;
}

static void reserve(finder *f, ir_live_set *set, uint32_t count) {
  if (count <= set->capacity) return;
  set->capacity = count + set->capacity / 2;
  f->words += set->capacity;
  if (f->words > IR_MAX_LIVE_WORDS)
    ir_refuse_size(f->pool, f->function, IR_MAX_LIVE_WORDS,
                   "records of variables that are kept across a branch or a loop");
  word *moved = ARENA_ARRAY(f->pool, word, set->capacity);
  if (set->count) memcpy(moved, set->words, set->count * sizeof *moved);
  set->words = moved;
}

static void assign(finder *f, ir_live_set *to, const ir_live_set *from) {
  reserve(f, to, from->count);
  if (from->count) memcpy(to->words, from->words, from->count * sizeof(word));
  to->count = from->count;
}

static void add(finder *f, ir_live_set *set, uint32_t id) {
  uint32_t at = place_of(set, id / 64);
  if (at == set->count || set->words[at].index != id / 64) {
    reserve(f, set, set->count + 1);
    memmove(set->words + at + 1, set->words + at, (set->count++ - at) * sizeof(word));
    set->words[at] = (word){0, id / 64};
  }
  set->words[at].bits |= bit_of(id);
}

// Returns whether it was a member.
static bool take_out(ir_live_set *set, uint32_t id) {
  uint32_t at = place_of(set, id / 64);
  if (at == set->count || set->words[at].index != id / 64 || !(set->words[at].bits & bit_of(id)))
    return false;
  set->words[at].bits &= ~bit_of(id);
  if (!set->words[at].bits) memmove(set->words + at, set->words + at + 1, (--set->count - at) * sizeof(word));
  return true;
}

// Returns whether `to` grew.
static bool merge(finder *f, ir_live_set *to, const ir_live_set *from) {
  ir_live_set *both = &f->merged;
  reserve(f, both, to->count + from->count);
  both->count = 0;
  uint64_t added = 0;
  uint32_t own = 0;
  for (uint32_t k = 0; k < from->count; k++) {
    word other = from->words[k];
    while (own < to->count && to->words[own].index < other.index)
      both->words[both->count++] = to->words[own++];
    uint64_t had = own < to->count && to->words[own].index == other.index ? to->words[own++].bits : 0;
    added |= other.bits & ~had;
    both->words[both->count++] = (word){had | other.bits, other.index};
  }
  if (!added) return false;
  while (own < to->count) both->words[both->count++] = to->words[own++];
  assign(f, to, both);
  return true;
}

// Takes `live` from the end of the body to its start. Returns whether more has become live at some loop's
// top.
static bool walk_back(finder *f, const ir_body *body, ir_live_set *live) {
  const ir_liveness *result = &f->result;
  bool grew = false;
  for (const ir_instr *instr = body->last; instr; instr = instr->previous) {
    ir_live_set *at_start = result->at_start[instr->id];
    if (ir_is_construct(instr)) assign(f, result->after[instr->id], live);
    switch (instr->op) {
    case IR_GET: add(f, live, instr->variable->id); break;
    case IR_SET: result->unread[instr->id] = !take_out(live, instr->variable->id); break;
    case IR_BREAK: assign(f, live, result->after[instr->target->id]); break;
    case IR_RETURN: live->count = 0; break;
    case IR_BLOCK:
      grew |= walk_back(f, &instr->body, live);
      assign(f, at_start, live);
      break;
    case IR_LOOP:
      assign(f, live, at_start);
      grew |= walk_back(f, &instr->body, live);
      grew |= merge(f, at_start, live);
      break;
    case IR_IF:
      assign(f, at_start, live);
      grew |= walk_back(f, &instr->otherwise, at_start);
      grew |= walk_back(f, &instr->body, live);
      merge(f, live, at_start);
      break;
    default: break;
    }
  }
  return grew;
}

ir_liveness ir_find_liveness(arena *pool, const ir_function *function) {
  finder f = {.pool = pool,
              .function = function,
              .result = {.at_entry = ARENA_NEW(pool, ir_live_set),
                         .after = ARENA_ARRAY(pool, ir_live_set *, function->instr_count),
                         .at_start = ARENA_ARRAY(pool, ir_live_set *, function->instr_count),
                         .unread = ARENA_ARRAY(pool, bool, function->instr_count)}};
  IR_WALK (instr, function) {
    if (!ir_is_construct(instr)) continue;
    f.result.after[instr->id] = ARENA_NEW(pool, ir_live_set);
    f.result.at_start[instr->id] = ARENA_NEW(pool, ir_live_set);
  }
  size_t visits = 0;
  do {
    ir_limit_revisits(pool, function, &visits);
    f.result.at_entry->count = 0;
  } while (walk_back(&f, &function->body, f.result.at_entry));
  return f.result;
}
