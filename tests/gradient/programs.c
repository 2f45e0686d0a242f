// Expands the forms from left to right. No C expression draws twice, so a seed gives the same program
// whichever compiler built the test.
#include "gradient/programs.h"

#include "base/text.h"
#include "gradient/program_forms.h"

#include <string.h>

enum { MAX_NESTING = 3, MAX_DEPTH = 3, MAX_HELPERS = 3 };

static const char *const tiles[] = {"tile", "scratch"};

// What holds at one place in the source. A nested block restores it.
typedef struct {
  unsigned offers; // The needs that are met.
  size_t name_count;
  int nesting;
  unsigned shared; // A bit for each of the tiles.
  const char *label;
} place;

typedef struct {
  arena *pool;
  text out;
  uint64_t state;
  uint64_t
      left_out; // A bit for each statement form, modulo 64: programs that lack some forms try others harder.
  LIST(program_name) names;
  place here;
  int depth, indent, serial, helpers, statements_left;
  bool cooperates, is_bold;
} author;

// Marsaglia's xorshift, with Vigna's multiplier.
static uint32_t draw(author *a) {
  a->state ^= a->state >> 12;
  a->state ^= a->state << 25;
  a->state ^= a->state >> 27;
  return (a->state * 2685821657736338717U) >> 32;
}

static int below(author *a, int limit) {
  uint32_t bits = draw(a);
  return limit > 1 ? (int)(bits % (uint32_t)limit) : 0;
}

static void declare(author *a, program_name name, const char *own) {
  if (!name.pattern) return;
  text spelled = {.pool = a->pool};
  for (const char *rest = name.pattern; *rest;) {
    bool is_own = strncmp(rest, "$n", 2) == 0;
    text_append(&spelled, is_own ? own : rest, is_own ? strlen(own) : 1);
    rest += is_own ? 2 : 1;
  }
  a->names.count = a->here.name_count++;
  LIST_PUSH(a->pool, a->names, (program_name){text_string(&spelled), name.uses});
}

static void declare_all(author *a, const program_name *names, size_t count) {
  for (size_t i = 0; i < count; i++) declare(a, names[i], "");
}

static void put_character(author *a, char c) {
  a->indent -= c == '}';
  if (a->out.bytes[a->out.length - 1] == '\n') text_format(&a->out, "%*s", 2 * a->indent, "");
  a->indent += c == '{';
  text_append(&a->out, &c, 1);
}

static void put_form(author *a, const program_form *form);

static void put(author *a, const char *pattern) { put_form(a, &(program_form){.pattern = pattern}); }

static int weight_here(const author *a, const program_form *forms, size_t i) {
  bool is_left_out = forms == program_statements && i > 0 && a->left_out >> i % 64 & 1;
  return is_left_out || forms[i].needs & ~a->here.offers ? 0 : forms[i].weight;
}

static const program_form *choose(author *a, const program_form *forms) {
  int total = 0;
  for (size_t i = 0; forms[i].weight; i++) total += weight_here(a, forms, i);
  size_t chosen = 0;
  for (int left = below(a, total); (left -= weight_here(a, forms, chosen)) >= 0;) chosen++;
  return &forms[chosen];
}

static void put_nested(author *a, const program_form *forms, const char *at_the_bottom) {
  if (a->depth++ < MAX_DEPTH)
    put_form(a, choose(a, forms));
  else
    put(a, at_the_bottom);
  a->depth--;
}

static void put_name(author *a, unsigned use) {
  size_t tile = below(a, COUNT_OF(tiles));
  bool is_shared = a->here.shared >> tile & 1, is_in_reach = a->cooperates && a->here.offers & IN_KERNEL;
  if (is_in_reach && (use == READ || (use == WRITE && !is_shared)) && below(a, is_shared ? 2 : 5) == 0) {
    put(a, tiles[tile]);
    put(a, is_shared ? "[$i % m]" : "[l]");
    return;
  }
  const program_name *name = NULL;
  do name = &a->names.items[below(a, (int)a->here.name_count)];
  while (!(name->uses & use) || (name->uses & ONLY_IN_PLACE && !(a->here.offers & IN_PLACE)));
  put(a, name->pattern);
}

static void put_statements(author *a, int count) {
  while (count--) {
    if (a->statements_left-- <= 0 || a->here.nesting == MAX_NESTING) a->here.offers &= ~MAY_NEST;
    put_form(a, choose(a, program_statements));
  }
}

static void put_block(author *a, char kind, const program_form *form, const char *own) {
  place outside = a->here;
  unsigned *offers = &a->here.offers;
  a->here.nesting++;
  if (strchr("BLGR", kind)) *offers &= ~(CONVERGED | IN_UNIFORM_LOOP);
  if (strchr("LVR", kind) && !a->is_bold) *offers &= ~IN_PLACE;
  if (kind == 'L') *offers |= IN_LOOP;
  if (kind == 'V') *offers |= IN_UNIFORM_LOOP;
  if (kind == 'G') {
    *offers |= BEFORE_LABEL;
    a->here.label = own;
  }
  if (kind == 'S') {
    *offers &= ~(UNSHARED | IN_UNIFORM_LOOP);
    a->here.shared |= 1 + below(a, 3);
  }
  declare(a, form->inside, own);
  put_statements(a, 1 + below(a, 3));
  a->here = outside;
}

static void put_loop_condition(author *a) {
  place outside = a->here;
  if (!a->is_bold) a->here.offers &= ~IN_PLACE;
  put(a, "$c");
  a->here = outside;
}

static void put_integer(author *a) {
  if (below(a, 3))
    put_name(a, COUNTER);
  else
    put_nested(a, program_integers, "2");
}

static void put_constant(author *a) {
  const char *sign = below(a, 2) ? "-" : "";
  put(a, arena_format(a->pool, "(%s0.%04d)", sign, 1 + 2 * below(a, 4999)));
}

static void put_form(author *a, const program_form *form) {
  const char *own = strpbrk(form->pattern, "nG") ? arena_format(a->pool, "v%d", a->serial++) : "";
  for (const char *c = form->pattern; *c; c++) {
    if (*c != '$') {
      put_character(a, *c);
      continue;
    }
    switch (*++c) {
    case 'e': put_nested(a, program_expressions, "$v"); break;
    case 'b': put_nested(a, program_bounded, "sin($v)"); break;
    case 'c': put_nested(a, program_conditions, "$v < $k"); break;
    case 'd': put_loop_condition(a); break;
    case 'w': put_nested(a, program_uniform_conditions, "n > 0"); break;
    case 'i': put_integer(a); break;
    case 'k': put_constant(a); break;
    case 'v': put_name(a, READ); break;
    case 'l': put_name(a, WRITE); break;
    case 'p': put_name(a, PRIVATE); break;
    case 'a': put_name(a, ARRAY); break;
    case 'u': put_name(a, UNIFORM); break;
    case 'n': put(a, own); break;
    case 'g': put(a, a->here.label); break;
    case 't': put(a, tiles[below(a, COUNT_OF(tiles))]); break;
    case 'r': put(a, a->here.offers & IN_KERNEL ? "return" : "return $e"); break;
    case 'h': put(a, arena_format(a->pool, "h%d($e, $v, &$p, $a, x, $i)", below(a, a->helpers))); break;
    default: put_block(a, *c, form, own);
    }
  }
  for (size_t i = 0; i < COUNT_OF(form->after); i++) declare(a, form->after[i], own);
}

static void start_function(author *a, unsigned offers, int statements) {
  static const program_name names[] = {{"a", VARIABLE}, {"a", VARIABLE},         {"b", VARIABLE},
                                       {"b", VARIABLE}, {"r[$i % 4]", VARIABLE}, {"r[1]", VARIABLE},
                                       {"r", ARRAY},    {"x[$i % 16]", READ},    {"x[3]", READ},
                                       {"i", COUNTER},  {"j", COUNTER},          {"k", COUNTER}};
  a->here = (place){.offers = offers | MAY_NEST | (a->helpers ? HAS_HELPER : 0)};
  a->statements_left = statements;
  declare_all(a, names, COUNT_OF(names));
}

static void put_helper(author *a, unsigned offers) {
  static const program_name names[] = {{"(*p)", VARIABLE}, {"table[$i % 4]", READ}};
  start_function(a, offers | MAY_RETURN, 4);
  declare_all(a, names, COUNT_OF(names));
  text_format(&a->out, "double h%d(double a, double b, double *p, double *r, global const double *x, int i) ",
              a->helpers);
  put(a, "{\nint j = 1, k = i;\n");
  put_statements(a, 1 + below(a, 3));
  put(a, "$r;\n}\n");
  a->helpers++;
}

static void put_kernel(author *a, unsigned offers) {
  static const program_name names[] = {{"s", READ},
                                       {"t", READ | WRITE},
                                       {"x[i]", READ},
                                       {"x[index[i]]", READ},
                                       {"w[$i % 16]", READ},
                                       {"io[3 * i + $i % 3]", READ | WRITE | ONLY_IN_PLACE},
                                       {"io[3 * i]", READ | WRITE | ONLY_IN_PLACE},
                                       {"out[3 * i + 2]", WRITE | ONLY_IN_PLACE},
                                       {"n", COUNTER | UNIFORM},
                                       {"g", UNIFORM}};
  start_function(a, offers | IN_KERNEL | IN_PLACE | (a->cooperates ? CONVERGED | UNSHARED : 0),
                 6 + below(a, 20));
  declare_all(a, names, COUNT_OF(names));
  put(a,
      "kernel void trial(global double *out, global double *io, global double *note, global double *total, "
      "global const double *x, global const double *w, global const int *index, global int *visits, "
      "double s, double t, int n");
  put(a, a->cooperates && a->is_bold ? ", local double *scratch) {\n" : ") {\n");
  if (a->cooperates && !a->is_bold) put(a, "local double scratch[4];\n");
  put(a, "int i = get_global_id(0), j = i, k = 2;\ndouble a = x[i], b = s;\n");
  put(a, below(a, 3) ? "double r[4] = {a, w[i], 0, t};\n"
                     : "double r[n]; for (int q = 0; q < n; q++) r[q] = x[q] * w[i];\n");
  if (a->cooperates)
    put(a, "int l = get_local_id(0), m = group_size(), g = get_group_id(0);\n"
           "local double tile[4]; tile[l] = a; scratch[l] = $k;\n");
  put_statements(a, 3 + below(a, 8));
  put(a,
      "out[3 * i] = a + $e;\nout[3 * i + 1] += b * $b;\nio[3 * i + 1] = r[0] - r[1] + r[2] * cos(r[3]);\n");
  if (a->cooperates) put(a, "io[3 * i + 2] += tile[l] - scratch[l];\n");
  put(a, "}\n");
}

random_program program_of_seed(arena *pool, uint64_t seed) {
  static const char *const actives[] = {"out,io,total,x,w,s,t", "out,io,total,x,s", "out,io,total,x",
                                        "out,io,total,w,t", "out,io,total,s"};
  author a = {.pool = pool, .out = {.pool = pool}, .state = (2 * seed + 1) * 0x9e3779b97f4a7c15U};
  a.left_out = draw(&a);
  a.left_out |= (uint64_t)draw(&a) << 32;
  if (below(&a, 2)) a.left_out &= a.left_out >> 7;
  a.cooperates = below(&a, 3) == 0;
  a.is_bold = below(&a, 4) == 0;
  unsigned offers = below(&a, 12) ? 0 : HAS_STATS;

  text_add(&a.out, offers ? "#include <weft/stats.h>\n" : "");
  text_add(&a.out, program_prelude);
  text_add(&a.out, a.cooperates ? program_group_prelude : "");
  for (int count = below(&a, MAX_HELPERS + 1); count > 0; count--) put_helper(&a, offers);
  put_kernel(&a, offers | (below(&a, 2) ? MAY_RETURN : 0));

  random_program program = {.source = text_string(&a.out), .cooperates = a.cooperates, .is_bold = a.is_bold};
  program.active = arena_format(pool, "%s%s", actives[below(&a, COUNT_OF(actives))],
                                a.cooperates && a.is_bold ? ",scratch" : "");
  program.items = below(&a, 2) || (a.cooperates && !a.is_bold) ? 2 * PROGRAM_GROUP : 5 + below(&a, 7);
  return program;
}
