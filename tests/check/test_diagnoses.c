// What only the `check` device reports, and the correct kernels that it must leave alone.
#include "support/support.h"

#include <stdio.h>

enum { ITEMS = 8, GROUP = 4 };

// Two groups run `body`, which starts on line 5. `out` and `alias` are one buffer of zeros.
static weft_status run_with(const char *helpers, const char *body, const char *options, size_t items,
                            weft_buffer **out) {
  char source[2048];
  (void)snprintf(source, sizeof source,
                 "#include <weft/reduce.h>\n%s\n"
                 "kernel void k(global int *out, global int *alias, local int *tile) {\n"
                 "int i = get_global_id(0), l = get_local_id(0);\n%s\n}",
                 helpers, body);
  *out = buffer_of(device_named("check"), WEFT_I32, ITEMS, NULL);
  return LAUNCH(kernel_of(source, options), range_1d(items, GROUP), weft_arg_buffer(*out),
                weft_arg_buffer(*out), weft_arg_local(GROUP * sizeof(int32_t)));
}

#define SYNC "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"

#define REPORTS(helpers, body, message)                                                                      \
  ASSERT_FAILS(run_with(helpers, body, "--unchecked", ITEMS, &(weft_buffer *){NULL}), WEFT_ERROR_FAULT,      \
               message)

#define GIVES(helpers, body, ...)                                                                            \
  do {                                                                                                       \
    weft_buffer *out = NULL;                                                                                 \
    ASSERT_OK(run_with(helpers, body, NULL, ITEMS, &out));                                                   \
    ASSERT_HOLDS(out, int32_t, __VA_ARGS__);                                                                 \
  } while (0)

static void races_name_both_places(void **state) {
  (void)state;
  REPORTS("", "tile[l] = l;\nif (l) out[i] = tile[l - 1];",
          "data race on `tile` at element 0: item 1 reads it");
  ASSERT_CONTAINS(weft_last_error(), ":6:");
  ASSERT_CONTAINS(weft_last_error(), ":5:");
  ASSERT_CONTAINS(weft_last_error(), "item 0 writes it here, with no barrier in between");
}

static void each_kind_of_race_is_found(void **state) {
  (void)state;
  REPORTS("", "out[0] = i;", "item 0 writes another value to it");
  REPORTS("", "if (l < 3) out[i] = out[i + 1] + 1;", "item 1 writes it");
  REPORTS("", "if (i == 0) out[0] = 1; " SYNC " if (i == 4) out[1] = out[0];", "in another group");
  REPORTS("", "tile[l] = 1; " SYNC " out[i] = tile[3 - l]; tile[l] = 2;", "data race on `tile`");
  REPORTS("", "if (i == 0) out[0] = 5; else atomic_inc(out);", "item 1 atomically updates it");
  REPORTS("", "atomic_inc(out); if (i == 1) out[1] = out[0];", "item 1 reads it");
  REPORTS("", "if (i == 0) out[0] = 1; if (i == 1) alias[0] = 2;", "data race on `alias`");
  REPORTS("", "if (i == 0) out[0] = -1; if (i == 1) ((global char *)out)[2] = 2;", "data race");
  REPORTS("", "if (i == 0) ((global char *)out)[3] = 2; if (i == 1) out[1] = out[0];", "data race");
  // The reader of an earlier group is remembered past later ones.
  REPORTS("", "int x = out[0]; " SYNC " if (i == 7) out[0] = x + 1;",
          "item 0 reads it here, in another group");
  REPORTS("", "vstore2((int2)(i), 0, out + l);", ":5:");
}

static void ordered_accesses_are_no_race(void **state) {
  (void)state;
  GIVES("", "tile[l] = i; " SYNC " out[i] = tile[3 - l];", 3, 2, 1, 0, 7, 6, 5, 4);
  GIVES("", "out[i] = i; " SYNC " int x = out[i ^ 1]; " SYNC " alias[i] = x;", 1, 0, 3, 2, 5, 4, 7, 6);
  GIVES("", "((global char *)out)[i] = 1;", 0x01010101, 0x01010101, 0, 0, 0, 0, 0, 0);
  GIVES("", "atomic_add(out, i); accumulate(out + 1, 2);", 28, 16, 0, 0, 0, 0, 0, 0);
}

static void flags_and_swap_loops_are_no_race(void **state) {
  (void)state;
  GIVES("", "if (i % 2) out[0] = 1;", 1, 0, 0, 0, 0, 0, 0, 0);
  GIVES("", "tile[0] = 9; out[i] = tile[0];", 9, 9, 9, 9, 9, 9, 9, 9);
  GIVES("", "int old; do old = out[0]; while (atomic_cmpxchg(out, old, old + i) != old);", 28, 0, 0, 0, 0, 0,
        0, 0);
  GIVES("", "if (i > *(volatile global int *)out) atomic_max(out, i);", 7, 0, 0, 0, 0, 0, 0, 0);
}

static void unfinished_sums_are_found(void **state) {
  (void)state;
  REPORTS("", "accumulate(out + i, 1); int x = out[i];",
          "item 0 uses `out` at element 0, whose sum is complete only");
  REPORTS("", "accumulate(out + i, 1); " SYNC " out[i] = 2;", "item 0 accumulates to it here");
  REPORTS("", "accumulate(out, 1); atomic_max(out, 3);", "whose sum is complete only");
  GIVES("", "out[i] = 5; accumulate(out + i, i); atomic_add(out + i, 10);", 15, 16, 17, 18, 19, 20, 21, 22);
}

static void uninitialised_local_memory_is_found(void **state) {
  (void)state;
  REPORTS("", "if (l) tile[l] = 1; " SYNC " out[i] = tile[0];",
          "uninitialised local memory `tile` at element 0");
  REPORTS("", "if (i < 4) tile[l] = 1; out[i] = tile[l];", "by item 4");
  REPORTS("", "local int count; atomic_inc(&count);", "uninitialised local memory `count`");
  GIVES("struct padded { char a; long b; };",
        "local struct padded s[4]; s[l].a = 1; s[l].b = i; struct padded t = s[l]; out[i] = t.a + t.b;", 1, 2,
        3, 4, 5, 6, 7, 8);
}

static void a_partial_group_starts_with_zeros(void **state) {
  (void)state;
  weft_buffer *out = NULL;
  ASSERT_OK(run_with("", "tile[l] = 1; " SYNC " out[i] = tile[0] + tile[1] + tile[2] + tile[3];", "--ragged",
                     6, &out));
  ASSERT_HOLDS(out, int32_t, 4, 4, 4, 4, 2, 2, 0, 0);
}

static void divergent_barriers_are_found(void **state) {
  (void)state;
  REPORTS("", "if (l < 2) " SYNC " out[i] = 1;", "item 0 does, but item 2 goes past it");
  REPORTS("", "if (l < 2) " SYNC "\nelse " SYNC, "but item 2 waits here");
  REPORTS("", "for (int k = 0; k <= l; k++) " SYNC, "item 1 does, but item 0 goes past it");
  REPORTS("void meet(void) { " SYNC " }", "if (l < 2) meet();\nelse meet();", ":6:");
  REPORTS("", "if (l) out[i] = work_group_reduce_add(l);", "only some items");
}

static void items_that_have_returned_are_not_waited_for(void **state) {
  (void)state;
  GIVES("", "if (l == 1) return; " SYNC " out[i] = work_group_reduce_add(l);", 5, 0, 5, 5, 5, 0, 5, 5);
  GIVES("", "if (i >= 4) { " SYNC " out[i] = 1; }", 0, 0, 0, 0, 1, 1, 1, 1);
}

static void bad_accesses_fault_even_when_unchecked(void **state) {
  (void)state;
  REPORTS("", "out[i + 1] = 1;", "out-of-bounds write");
  REPORTS("", "int a[2] = {0}; out[i] = a[l - 1];", "out-of-bounds read of `a`");
  REPORTS("", "out[(1L << 46) + i] = 1;", "out-of-bounds write");
  REPORTS("", "*(global int *)((global char *)out + 1) = 1;", "aligned");
  REPORTS("", "global int *p = 0; out[i] = *p;", "pointer");
  REPORTS("", "*(global int *)(ulong)(i - 12345) = 1;", "pointer");
  REPORTS("constant int c[1] = {1};", "*(global int *)(ulong)c = 2;", "read-only");
}

static void dangling_pointers_are_found(void **state) {
  (void)state;
  const char *const leak = "int *leak(int *old) { int x = old ? *old : 1; return &x; }";
  REPORTS(leak, "out[i] = *leak(0);", "`x` through a pointer after `leak` has returned");
  REPORTS(leak, "leak(leak(0));", "after `leak` has returned");
}

static void each_call_has_its_own_private_memory(void **state) {
  (void)state;
  GIVES("void down(int n, int **slot) { int own = 0, *p = &own; if (n) down(n - 1, &p); **slot = own + n; }",
        "int sum, *p = &sum; down(100 * i, &p); out[i] = sum;", 0, 5050, 20100, 45150, 80200, 125250, 180300,
        245350);
  REPORTS("int down(int n) { return down(n + 1) + 1; }", "out[i] = down(0);", "deep");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(races_name_both_places),
      cmocka_unit_test(each_kind_of_race_is_found),
      cmocka_unit_test(ordered_accesses_are_no_race),
      cmocka_unit_test(flags_and_swap_loops_are_no_race),
      cmocka_unit_test(unfinished_sums_are_found),
      cmocka_unit_test(uninitialised_local_memory_is_found),
      cmocka_unit_test(a_partial_group_starts_with_zeros),
      cmocka_unit_test(divergent_barriers_are_found),
      cmocka_unit_test(items_that_have_returned_are_not_waited_for),
      cmocka_unit_test(bad_accesses_fault_even_when_unchecked),
      cmocka_unit_test(dangling_pointers_are_found),
      cmocka_unit_test(each_call_has_its_own_private_memory),
  };
  return RUN_ONCE(tests);
}
