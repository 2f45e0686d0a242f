// diagnostics.txt holds sources, each followed by a line of dashes and the exact messages, and a blank line.
#include "front/compile.h"

#include <stdio.h>
#include <string.h>

static void each_source_gives_its_messages(void **state) {
  (void)state;
  enum { ROOM = 1 << 16 };
  char *next = test_memory(ROOM, 1);
  FILE *stream = fopen(PROJECT_ROOT "/tests/front/diagnostics.txt", "rb");
  assert_non_null(stream);
  assert_in_range(fread(next, 1, ROOM, stream), 1, ROOM - 1);
  assert_int_equal(fclose(stream), 0);

  while (next) {
    char *source = next, *dashes = strstr(source, "\n----\n"), *gap = strstr(source, "\n\n");
    assert_non_null(dashes);
    *dashes = '\0';
    if (gap) gap[1] = '\0';
    next = gap ? gap + 2 : NULL;
    const char *expected = dashes + strlen("\n----\n");
    outcome result = compile(source, NULL);
    assert_string_equal(result.messages, expected);
    assert_int_equal(result.status, strstr(expected, ": warning: ") ? WEFT_OK : WEFT_ERROR_COMPILE);
  }
}

static const char *printed(const ir_module *module) {
  text out = {.pool = module->pool};
  ir_print_module(&out, module);
  return text_string(&out);
}

static void files_as_users_save_them(void **state) {
  (void)state;
  static const char *const starts[] = {"", "\xef\xbb\xbf"}, *const endings[] = {"\n", "\r\n", "\r"};
  const char *first = NULL;
  for (size_t k = 0; k < COUNT_OF(starts) * COUNT_OF(endings); k++) {
    const char *start = starts[k % 2], *n = endings[k / 2];
    char source[200];
    (void)snprintf(source, sizeof source,
                   "%s#define N \\%s 2 // caf\xe9%skernel void k(global int *é) {%s\xc2\xa0é[N] = X; }",
                   start, n, n, n);
    const char *ir = printed(module_from(source, OPTIONS("-DX=__LINE__")));
    first = first ? first : ir;
    assert_string_equal(ir, first);
    ASSERT_CONTAINS(compile(source, NULL).messages, "k.cl:4:9: `X` is not declared");
  }
  ASSERT_CONTAINS(first, "const 4");
  ASSERT_CONTAINS(compile("\xef\xbb\xbfint 3;", NULL).messages, "k.cl:1:5: ");
  ASSERT_CONTAINS(compile_input((front_input){"k.cl", "\xff\xfei\0n\0t\0", 8, NULL}).messages, "UTF-16");
  ASSERT_CONTAINS(compile("int caf\xe9;", NULL).messages, "k.cl:1:8: the byte 0xe9");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_source_gives_its_messages),
                                     cmocka_unit_test(files_as_users_save_them)};
  return RUN_ONCE(tests);
}
