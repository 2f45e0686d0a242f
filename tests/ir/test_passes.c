// What the passes achieve. That they keep a kernel's meaning is tested by running kernels.
#include "front/front.h"
#include "ir/passes.h"
#include "ir/uniformity.h"
#include "support/support.h"

#include <string.h>

typedef struct {
  size_t checks, checks_in_loops, loops, calls, barriers, private_accesses;
  size_t uniform_loads, contiguous_loads, gathers, blends;
} census;

typedef struct {
  arena pool;
  const char *source;
  census found;
} survey;

static bool is_in_loop(const ir_instr *instr) {
  while ((instr = instr->parent->owner))
    if (instr->op == IR_LOOP) return true;
  return false;
}

static void count_instruction(census *c, const ir_uniformity *shapes, const ir_instr *instr) {
  c->checks += instr->op == IR_CHECK;
  c->checks_in_loops += instr->op == IR_CHECK && is_in_loop(instr);
  c->loops += instr->op == IR_LOOP;
  c->calls += instr->op == IR_CALL;
  c->barriers += instr->op == IR_BARRIER;
  c->blends += shapes->spares[instr->id];
  c->private_accesses += ir_is_access(instr) && instr->access.memory->space == IR_PRIVATE;
  if (instr->op != IR_LOAD) return;
  ir_shape index = shapes->values[instr->args[0]->id];
  c->uniform_loads += ir_is_uniform(index);
  c->contiguous_loads += index.stride == 1;
  c->gathers += index.varies;
}

static void lower_and_count(void *context) {
  survey *s = context;
  text warnings = {.pool = &s->pool};
  ir_module *module =
      front_compile(&s->pool, &(front_input){.bytes = s->source, .length = strlen(s->source)}, &warnings);
  ir_program *program = ir_lower(&s->pool, module, module->kernels.items[0],
                                 &(ir_variant){.group = {64, 1, 1}}, &(ir_target){.stops_at_fault = true});
  ir_function *entry = program->kernel->entry;
  ir_narrow_offsets(program, entry);
  ir_clean(program, entry);
  ir_uniformity shapes = ir_find_uniformity(&s->pool, entry, IR_ACROSS_GANG, NULL);
  IR_WALK (instr, entry) count_instruction(&s->found, &shapes, instr);
}

#define KERNEL(helpers, body)                                                                                \
  helpers "kernel void k(global float *out, global const float *x, int n) { int i = get_global_id(0);" body  \
          "}"

static census census_of(const char *source) {
  survey s = {.source = source};
  weft_status status = arena_run(&s.pool, lower_and_count, &s);
  arena_free(&s.pool);
  ASSERT_OK(status);
  return s.found;
}

static void checks_are_proved_or_hoisted(void **state) {
  (void)state;
  assert_int_equal(census_of(KERNEL("", "local float t[65]; int l = get_local_id(0); t[l + 1] = 1; "
                                        "barrier(1); out[i] = t[l] + t[n & 63];"))
                       .checks,
                   1);
  assert_int_equal(
      census_of(KERNEL("", "local float t[64]; t[get_local_id(0) + 1] = 1; barrier(1); out[i] = t[0];"))
          .checks,
      2);
  assert_int_equal(
      census_of(KERNEL("", "float s = 0; for (int j = 0; j < n; j++) s += x[j * n + i]; out[i] = s;"))
          .checks_in_loops,
      0);
  assert_int_equal(
      census_of(KERNEL("", "float s = 0; for (int j = 0; j < n && s < 1; j++) s += x[j]; out[i] = s;"))
          .checks_in_loops,
      1);
}

static void a_pragma_spares_its_block_the_checks(void **state) {
  (void)state;
  assert_int_equal(census_of(KERNEL("", "{ out[i] = x[i] + x[n]; }")).checks, 3);
  assert_int_equal(census_of(KERNEL("", "{\n#pragma weft CHECKS OFF\n out[i] = x[i] + x[n]; }")).checks, 0);
  assert_int_equal(
      census_of(KERNEL("", "float v = ({ _Pragma(\"weft CHECKS OFF\") x[i] + x[n]; }); out[i] = v + x[n];"))
          .checks,
      2);
}

static void small_arrays_become_variables(void **state) {
  (void)state;
  census c = census_of(
      KERNEL("void fill(float *to, int count, float v) { for (int k = 0; k < count; k++) to[k] = v * k; }",
             "float a[8]; fill(a, 8, x[i]); out[i] = a[3] + a[7];"));
  assert_int_equal(c.private_accesses + c.loops + c.calls, 0);
}

static void large_helpers_stay_calls(void **state) {
  (void)state;
  census c =
      census_of(KERNEL("\n#define T(x) x x x x\nfloat f(float v) { T(T(T(T(v = v * v + 1;)))) return v; }",
                       "float v = x[i]; T(T(v = f(v);)) out[i] = v;"));
  assert_int_equal(c.calls, 16);
}

static void loads_are_classified(void **state) {
  (void)state;
  // The loop is uniform inside a varying branch, and `j` varies only in its second life.
  census c = census_of(
      KERNEL("", "int j; if (x[n * n + i - 1] > 0) { float s = 0; for (j = 0; j < n; j++) s += x[j] * i;"
                 "j = s; out[i] = x[j]; }"));
  assert_int_equal(c.contiguous_loads, 1);
  assert_int_equal(c.uniform_loads, 1);
  assert_int_equal(c.gathers, 1);
  assert_int_equal(c.blends, 0);

  // Lanes leave at different times, but only the sum is read afterwards.
  c = census_of(KERNEL("", "float s = 0; for (uint j = i; j < n; j += 4096) s += x[j]; out[i] = s;"));
  assert_int_equal(c.contiguous_loads, 1);
  assert_int_equal(c.blends, 1);
}

static void a_plain_loop_needs_no_vote_after_a_return(void **state) {
  (void)state;
  census c = census_of(
      KERNEL("", "if (i >= n) return; for (int j = 0; j < n; j++) { out[i] += x[j]; barrier(2); }"));
  assert_int_equal(c.uniform_loads, 2); // x[j], and the one vote ahead of the loop.
  assert_int_equal(
      census_of(KERNEL("", "out[i] = 1; barrier(2); if (i >= n) return; out[i] = x[i];")).barriers, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(checks_are_proved_or_hoisted),
                                     cmocka_unit_test(a_pragma_spares_its_block_the_checks),
                                     cmocka_unit_test(small_arrays_become_variables),
                                     cmocka_unit_test(large_helpers_stay_calls),
                                     cmocka_unit_test(loads_are_classified),
                                     cmocka_unit_test(a_plain_loop_needs_no_vote_after_a_return)};
  return RUN_ONCE(tests);
}
