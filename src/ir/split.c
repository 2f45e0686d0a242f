// Gives each unrelated use of a variable a variable of its own. Old C reuses `i` and `tmp` freely, and one
// use that differs between items would make them all look so.
#include "ir/liveness.h"
#include "ir/passes.h"

// A web is a set of assignments that reach a common reader, named by the id of one of them, plus one. A state
// gives each variable's web at some place; 0 where nothing has arrived.
typedef struct {
  arena *scratch;
  size_t variables;
  ir_liveness live;
  uint32_t *leader;   // Union and find.
  uint32_t *web;      // By instruction, for IR_GET and IR_SET.
  uint32_t **arrived; // By construct, while it is open: the state after it.
  LIST(uint32_t *) spare;
} splitter;

static uint32_t find(uint32_t *leader, uint32_t web) {
  while (leader[web] != web) web = leader[web] = leader[leader[web]];
  return web;
}

static void join(splitter *s, uint32_t *into, const uint32_t *from, const ir_live_set *live) {
  IR_EACH_LIVE (k, live) {
    if (into[k] && from[k]) s->leader[find(s->leader, from[k])] = find(s->leader, into[k]);
    if (!into[k]) into[k] = from[k];
  }
}

static void assign(uint32_t *state, const uint32_t *from, const ir_live_set *live) {
  IR_EACH_LIVE (k, live) state[k] = from ? from[k] : 0;
}

static uint32_t *new_state(splitter *s, const uint32_t *from, const ir_live_set *live) {
  uint32_t *state =
      s->spare.count ? s->spare.items[--s->spare.count] : ARENA_ARRAY(s->scratch, uint32_t, s->variables);
  assign(state, from, live);
  return state;
}

static void follow_body(splitter *s, const ir_body *body, uint32_t *state);

static void follow_construct(splitter *s, const ir_instr *construct, uint32_t *state) {
  const ir_live_set *after = s->live.after[construct->id], *at_start = s->live.at_start[construct->id];
  uint32_t *arrived = s->arrived[construct->id] = new_state(s, NULL, after),
           *start = new_state(s, state, at_start);
  follow_body(s, &construct->body, state);
  bool loops = construct->op == IR_LOOP;
  if (ir_falls_through(&construct->body)) join(s, loops ? start : arrived, state, loops ? at_start : after);
  if (construct->op == IR_IF) {
    follow_body(s, &construct->otherwise, start);
    if (ir_falls_through(&construct->otherwise)) join(s, arrived, start, after);
  }
  assign(state, arrived, after);
  LIST_PUSH(s->scratch, s->spare, arrived);
  LIST_PUSH(s->scratch, s->spare, start);
}

static void follow_body(splitter *s, const ir_body *body, uint32_t *state) {
  IR_EACH (instr, body) {
    if (instr->op == IR_SET) state[instr->variable->id] = s->leader[instr->id + 1] = instr->id + 1;
    if (instr->op == IR_SET || instr->op == IR_GET) s->web[instr->id] = state[instr->variable->id];
    if (instr->op == IR_BREAK)
      join(s, s->arrived[instr->target->id], state, s->live.after[instr->target->id]);
    if (ir_is_construct(instr)) follow_construct(s, instr, state);
  }
}

void ir_split_variables(ir_module *module, ir_function *function) {
  arena *scratch = arena_scratch(module->pool);
  size_t count = function->instr_count;
  splitter s = {.scratch = scratch,
                .variables = function->variables.count,
                .live = ir_find_liveness(scratch, function),
                .leader = ARENA_ARRAY(scratch, uint32_t, count + 1),
                .web = ARENA_ARRAY(scratch, uint32_t, count),
                .arrived = ARENA_ARRAY(scratch, uint32_t *, count)};
  follow_body(&s, &function->body, ARENA_ARRAY(scratch, uint32_t, s.variables));

  ir_variable **owners = ARENA_ARRAY(scratch, ir_variable *, count + 1);
  IR_WALK (instr, function) {
    uint32_t web = find(s.leader, s.web[instr->id]);
    if (!web) continue;
    if (!owners[web])
      owners[web] = ir_new_variable(module, function, instr->variable->type, instr->variable->name);
    instr->variable = owners[web];
  }
  arena_free(scratch);
}
