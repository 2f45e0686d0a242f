// Sources that are long compile, and those past a limit are refused: none may overflow the stack.
#include "front/compile.h"

#include <string.h>

#define KERNEL "kernel void k(global int *x, int n) { "

static const char *nested(const char *before, const char *open, const char *inside, const char *close,
                          size_t depth, const char *after) {
  return repeated(repeated(before, open, depth, inside), close, depth, after);
}

static void assert_refused(const char *source, const char *limit) {
  outcome result = compile(source, NULL);
  assert_int_equal(result.status, WEFT_ERROR_UNSUPPORTED);
  ASSERT_CONTAINS(result.messages, limit);
}

static void nesting(void **state) {
  (void)state;
  static const char *const shapes[][5] = {
      {KERNEL "*x = ", "(", "n", ")", "; }"},
      {KERNEL "*x = ", "n + (", "n", ")", "; }"},
      {KERNEL "*x = ", "- ", "n", "", "; }"},
      {KERNEL "*x = ", "(int)", "n", "", "; }"},
      {KERNEL "*x = ", "sizeof ", "n", "", "; }"},
      {KERNEL "*x = ", "abs(", "n", ")", "; }"},
      {KERNEL "*x = ", "x[", "n", "]", "; }"},
      {KERNEL "*x = ", "n = ", "n", "", "; }"},
      {KERNEL "*x = ", "n ? 1 : ", "n", "", "; }"},
      {KERNEL "*x = ", "({ ", "n", "; })", "; }"},
      {KERNEL "*x = ", "(int){", "n", "}", "; }"},
      {"struct s { struct s *p; } v; " KERNEL "*x = !v.p", "", "", "->p", "; }"},
      {KERNEL, "{", "", "}", "}"},
      {KERNEL, "if (n) {", "", "}", "}"},
      {KERNEL, "while (n) ", ";", "", "}"},
      {KERNEL, "switch (n) case 1: ", ";", "", "}"},
      {"int ", "(", "x", ")", ";"},
      {"int ", "*", "x", "", ";"},
      {"int x", "", "", "[1]", ";"},
      {"int x = ", "{", "1", "}", ";"},
      {"", "struct { ", "int x;", "} y;", ""},
      {"", "__typeof__(", "int", ")", " x;"},
      {"#if ", "(", "1", ")", "\n#endif"},
      {"#if ", "1 ? 1 : ", "1", "", "\n#endif"},
      {"#define f(x) x\nint x = ", "f(", "1", ")", ";"},
  };
  for (size_t k = 0; k < COUNT_OF(shapes); k++) {
    const char *const *s = shapes[k];
    module_from(nested(s[0], s[1], s[2], s[3], 60, s[4]), NULL);
    assert_refused(nested(s[0], s[1], s[2], s[3], 2000, s[4]), "levels");
  }
}

static void long_sources(void **state) {
  (void)state;
  enum { LONG = 10000 };
  module_from(repeated(KERNEL "*x = n", " + n * @", LONG, "; }"), NULL);
  module_from(repeated(KERNEL "*x = n", " && n != @", LONG, "; }"), NULL);
  module_from(repeated(KERNEL "*x = n", ", n++", LONG, "; }"), NULL);
  module_from(repeated(KERNEL, "if (n == @) *x = @; else ", LONG, "; }"), NULL);
  module_from(repeated(KERNEL "switch (n) ", "case @: ", LONG, "*x = 1; }"), NULL);
  module_from(repeated(KERNEL, "int v@ = n; l@: ", LONG, "; }"), NULL);
  module_from(repeated("", "int f@(void) { return @; }\n", LONG, ""), NULL);
  module_from(repeated("constant int table[] = {", "-@, ", LONG, "};"), NULL);
  module_from(repeated("#if 0", " + 1", LONG, "\n#endif"), NULL);
  module_from(nested("", "#if 1\n", "", "#endif\n", LONG, ""), NULL);
  module_from(repeated("", "\xef\xbb\xbf", LONG, ""), NULL);
}

static void growth(void **state) {
  (void)state;
  assert_refused(nested("#define NOTHING(x)\n#define TWICE(x) x x\n#define DROP(x) NOTHING(x)\nDROP(",
                        "TWICE(", "1", ")", 40, ")"),
                 "tokens in macro");
  assert_refused(nested("#define JOIN(x) x##x\n#define TWICE(x) JOIN(x)\n", "TWICE(", "a", ")", 40, ""),
                 "bytes in a name");
  assert_refused(nested("#define TEXT(x) #x\n#define QUOTE(x) TEXT(x)\n", "QUOTE(", "a", ")", 40, ""),
                 "bytes made by macros");
  assert_refused("int x[1 << 20][1 << 20];", "bytes in an array");
  assert_refused("int x[] = {[1L << 40] = 1};", "bytes in an array");
  assert_refused("struct { char a[1 << 28], b[1 << 28]; } x;", "bytes in an array");
  assert_refused(repeated("struct {", "int m@;", 2000, "} x;"), "members");
  assert_refused(repeated("void f(", "int p@, ", 2000, "int last);"), "parameters");
  assert_refused(repeated(repeated("kernel void k(", "int n@, ", 9, "int last) {"), "int a@[n@];", 9, "}"),
                 "parameters that give");
  assert_refused(repeated("", " ", (32 << 20) + 1, ""), "bytes of source");

  const char *folder = test_folder();
  write_file(folder, "self.h", "#include \"self.h\"");
  ASSERT_CONTAINS(compile("#include <self.h>", OPTIONS("-I", folder)).messages, "levels of `#include`");
}

// A source with any one byte left out, or cut short anywhere, compiles or is refused in the user's terms.
static void slips_of_the_hand(void **state) {
  (void)state;
  static const char source[] =
      "#define SQ(x, ...) ((x) * (x))\ntypedef struct { int a[2]; union { float f; char *p; }; } s;\n"
      "constant s t[] = {{{1}, .f = 2}, [1].a[1] = sizeof(s)};\nenum e { A = 'a', B };\n"
      "s f(s v, ...) { v.a[0]++; return v; }\n"
      "kernel void k(global float4 *x, int n) { float a[n]; s v = f((s){0}, 1);\n"
      "l: switch (n) { case A: x->xy += SQ(v.f); default: if (--*a) goto l; }\n"
      "do { *x = n ? fract(*x, x) : (float4)(vload2(0, a), 1, t[n].f); } while (printf(\"%d\", &a[1] - a)); "
      "}";
  module_from(source, NULL);
  for (size_t k = 0; k + 1 < sizeof source; k++) {
    char changed[sizeof source];
    memcpy(changed, source, k);
    memcpy(changed + k, source + k + 1, sizeof source - k - 1);
    outcome results[] = {compile(changed, NULL), compile_input((front_input){"k.cl", source, k, NULL})};
    for (size_t n = 0; n < COUNT_OF(results); n++)
      if (results[n].status != WEFT_OK) assert_memory_equal(results[n].messages, "k.cl:", 5);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(nesting), cmocka_unit_test(long_sources),
                                     cmocka_unit_test(growth), cmocka_unit_test(slips_of_the_hand)};
  return RUN_ONCE(tests);
}
