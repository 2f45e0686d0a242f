// Branches, loops, jumps and barriers. Loops are short, and count on the line that opens or closes them.
#include "random/writer.h"

enum { MAX_NESTING = 5, MAX_REPEATS = 40, MAX_TRIPS = 4 };

// Statements one level in from the current place, where `inside` holds.
static void put_block(writer *w, place inside) {
  place outside = w->here;
  w->here = inside;
  w->here.nesting++;
  put_statements(w, 1 + pick(w, 4));
  if (chance(w, 60)) put_mix(w, &w->symbols.items[w->here.symbol_count - 1]);
  w->here = outside;
}

static void close_block(writer *w) { put_line(w, UINT, "}"); }

static place apart(place p) {
  p.is_converged = false;
  return p;
}

// The second arm repeats the first's draws, and then goes on.
static void put_alike_arms(writer *w, place inside) {
  uint64_t start = w->state;
  put_block(w, inside);
  put_line(w, UINT, "} else {");
  w->state = start;
  put_block(w, inside);
  put_block(w, inside);
}

static void put_if(writer *w) {
  bool is_uniform = chance(w, w->cooperates ? 55 : 30), are_alike = chance(w, 15);
  place inside = is_uniform ? w->here : apart(w->here);
  put_line(w, UINT, is_uniform ? "if $v {" : "if $c {");
  if (are_alike)
    put_alike_arms(w, inside);
  else
    put_block(w, inside);
  if (!are_alike && chance(w, 45)) {
    put_line(w, UINT, "} else {");
    put_block(w, inside);
  }
  close_block(w);
}

static place loop_body(const writer *w, bool stays_together) {
  place inside = w->here;
  inside.is_converged &= stays_together;
  inside.repeats *= MAX_TRIPS;
  inside.leave = (way_out){"break;", inside.is_converged};
  inside.go_on = (way_out){"continue;", inside.is_converged};
  return inside;
}

static void put_loop(writer *w) {
  bool is_uniform = chance(w, 60);
  place outside = w->here, inside = loop_body(w, is_uniform && w->cooperates && chance(w, 70));
  const char *name = new_name(w, "i");
  const char *bound = !is_uniform ? "(int)($i % 5)" : chance(w, 50) ? "(int)($u % 5)" : "3";
  int form = pick(w, 5);
  if (form == 0)
    put_line(w, UINT, "int %s = %s; while (%s-- > 0) {", name, bound, name);
  else if (form == 1)
    put_line(w, UINT, "int %s = 0; do {", name);
  else
    put_line(w, UINT, "for (int %s = 0; %s < %s; %s++) {", name, name, bound, name);

  declare(w, (symbol){.name = name, .type = scalar_of(WEFT_I32), .is_uniform = inside.is_converged});
  inside.symbol_count++;
  put_block(w, inside);
  w->here = outside;
  if (form == 1)
    put_line(w, UINT, "} while (++%s < %s); hash = MIX(hash, %s);", name, bound, name);
  else
    close_block(w);
}

static void put_switch(writer *w) {
  bool is_uniform = chance(w, 35);
  place inside = is_uniform && chance(w, 50) ? w->here : apart(w->here);
  inside.leave = (way_out){"break;", inside.is_converged};
  put_line(w, UINT, is_uniform ? "switch ($u %% 5) {" : "switch ($i %% 5) {");
  int cases = 2 + pick(w, 2), otherwise = pick(w, cases + 1);
  for (int i = 0; i < cases; i++) {
    if (i == otherwise)
      put_line(w, UINT, "default: {");
    else
      put_line(w, UINT, "case %d: {", i);
    put_block(w, inside);
    put_line(w, UINT, chance(w, 70) ? "} break;" : "}");
  }
  close_block(w);
}

static void put_goto(writer *w) {
  const char *label = new_name(w, "label"), *count = new_name(w, "n");
  place inside = apart(w->here);
  switch (w->here.repeats * MAX_TRIPS > MAX_REPEATS ? 0 : pick(w, 3)) {
  case 0:
    inside.jump = (way_out){arena_format(w->pool, "goto %s;", label), false};
    put_line(w, UINT, "{");
    put_block(w, inside);
    put_line(w, UINT, "if $c goto %s;", label);
    put_block(w, inside);
    put_line(w, UINT, "} %s:;", label);
    break;
  case 1:
    inside.repeats *= MAX_TRIPS;
    put_line(w, UINT, "int %s = 0; %s: {", count, label);
    put_block(w, inside);
    put_line(w, UINT, "} if (++%s < 3 && $c) goto %s;", count, label);
    break;
  default:
    inside = loop_body(w, false);
    put_line(w, UINT, "int %s = 0; if $c goto %s; for (; %s < 3; %s++) { {", count, label, count, count);
    put_block(w, inside);
    put_line(w, UINT, "} %s: {", label);
    put_block(w, inside);
    put_line(w, UINT, "} }");
    break;
  }
}

static bool put_jump(writer *w) {
  const way_out ways[] = {w->here.leave, w->here.leave, w->here.go_on, w->here.jump, w->here.give_back};
  way_out way = ways[pick(w, COUNT_OF(ways))];
  if (!way.statement || (way.needs_whole_group && !w->here.is_converged)) return false;
  put_line(w, w->function ? w->function->result : UINT, "if (%s) %s",
           way.needs_whole_group || chance(w, 20) ? "$v"
           : way.statement[0] == '{'              ? "$c && $c"
                                                  : "$c",
           way.statement);
  return true;
}

bool put_control(writer *w) {
  int kind = pick(w, 100);
  if (kind < 30) return put_jump(w);
  if (w->here.nesting >= MAX_NESTING || w->statements_left <= 0) return false;
  if (kind < 57)
    put_if(w);
  else if (kind < 64)
    put_switch(w);
  else if (kind < 72)
    put_goto(w);
  else if (w->here.repeats * MAX_TRIPS <= MAX_REPEATS)
    put_loop(w);
  else
    return false;
  return true;
}

// Between two barriers, items read what the others wrote. Nothing may jump past the second.
static void put_exchange(writer *w) {
  bool is_local = chance(w, 75);
  const char *array = is_local ? "shared" : "board", *fence = is_local ? "LOCAL" : "GLOBAL";
  const size_t *group = w->kernel->range.group;
  int items = (int)(group[0] * group[1] * group[2]);
  place outside = w->here;
  put_line(w, UINT, "%s[lid] = $e; barrier(CLK_%s_MEM_FENCE); {", array, fence);
  put_line(w, UINT, "  hash = MIX(hash, %s[(lid + $u %% 5) %% %d]);", array, items);
  declare(w,
          (symbol){.name = array, .type = UINT, .length = items, .space = is_local ? IN_LOCAL : IN_GLOBAL});
  put_block(w, (place){.symbol_count = w->here.symbol_count,
                       .nesting = outside.nesting,
                       .repeats = outside.repeats,
                       .is_converged = true,
                       .is_sharing = true});
  w->here = outside;
  put_line(w, UINT, "} barrier(CLK_%s_MEM_FENCE);", fence);
  // A step for the first few items alone, as in a tree sum.
  if (w->names % 3 == 0)
    put_line(w, UINT, "if (get_local_id(0) < %d) hash = MIX(hash, lid); barrier(CLK_LOCAL_MEM_FENCE);",
             w->names % 40);
}

static void put_collective(writer *w) {
  static const char *const kinds[] = {"reduce", "scan_inclusive", "scan_exclusive"};
  static const char *const operations[] = {"add", "min", "max"};
  static const weft_dtype bases[] = {WEFT_I32, WEFT_U32, WEFT_I64, WEFT_U64};
  symbol s = {.name = new_name(w, "v"), .type = scalar_of(bases[pick(w, 4)])};
  int kind = pick(w, w->returns_early ? 3 : 4);
  if (kind == 3)
    put_line(w, s.type, "$T %s = work_group_broadcast($e, 0);", s.name);
  else
    put_line(w, s.type, "$T %s = work_group_%s_%s($e);", s.name, kinds[kind], operations[pick(w, 3)]);
  s.is_uniform = kind == 0 || kind == 3;
  declare(w, s);
  put_mix(w, &s);
}

bool put_cooperation(writer *w) {
  if (!w->here.is_converged || (w->function && !w->function->has_barriers)) return false;
  if (w->extended && chance(w, 30))
    put_collective(w);
  else if (w->here.is_sharing || w->here.nesting >= MAX_NESTING || chance(w, 25))
    put_line(w, UINT, "barrier(CLK_LOCAL_MEM_FENCE);");
  else
    put_exchange(w);
  return true;
}
