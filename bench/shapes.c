#include "shapes.h"

#include <string.h>

#define BEGIN                                                                                                \
  "kernel void k(global const float *x, global float *y, int n) {\n"                                         \
  "int i = get_global_id(0); float s = x[i];\n"
#define END "y[i] = s; }\n"
#define TEN(text) text text text text text text text text text text
#define REVERSE "--reverse=k:x,y"

// clang-format off
const kernel_shape usual_shapes[] = {
    {"arithmetic", 100, .parts = {BEGIN, "s = s * s + @;\n", END}},
    {"loads", 25, .parts = {BEGIN, "s += x[i + @];\n", END}},
    {"maths", 10, .parts = {BEGIN, "s = exp(s) + log(s + @);\n", END}},
    {"branches", 20, .parts = {BEGIN, "if (s > @) s = x[i + @];\n", END}},
    {"loops", 10, .parts = {BEGIN, "for (int j = 0; j < n; j++) s += x[j + @];\n", END}},
    {"variables", 20, .parts = {BEGIN, "float v@ = x[@];\n", "while (n--) {", "v@ += v?;\n", "}", "s += v@;\n", END}},
    {"cases", 20, .parts = {BEGIN "switch (i) {", "case @: s = x[@]; break;\n", "}" END}},
    {"gotos", 10, .parts = {BEGIN, "again@: s *= s; if (s < @) goto again@;\n", END}},
    {"barriers", 10, .parts = {BEGIN "local float t[64]; int l = get_local_id(0);",
                               "t[l] = s; barrier(1); s += t[(l + @) & 63]; barrier(1);\n", END}},
    {"helpers", 20, .parts = {"", "float f@(const float *a) { return a[@] * a[0]; }\n", BEGIN, "s += f@(x);\n", END}},
    {"arrays", 10, .parts = {BEGIN, "float a@[4] = {s, 1, 2, 3}; s += a@[n];\n", END}},
    {"table", 2000, .parts = {BEGIN "float t[] = {", "?, ", "}; s = t[i];" END}},
    {"gradient", 5, .parts = {BEGIN, "for (int j = 0; j < n; j++) s += x[j + @] * x[i];\n", END}, REVERSE},
    {0}};

const kernel_shape excessive_shapes[] = {
    {"source", 600000, {"", "                                                               \n"},
     .refusal = "bytes of source"},
    {"tokens", 510000, {BEGIN, "s+=s;", END}, .refusal = "2000000 tokens", .is_slow = true},
    {"nesting", 300, {BEGIN, "{", "", "}", END}, .refusal = "256 levels"},
    {"macro bomb", 60, {"#define A0\n", "#define A$ A@ A@\n", "A@"}, .refusal = "tokens in macros"},
    {"argument bomb", 40, {"#define T(x) x x\n", "T(", "1", ")"}, .refusal = "tokens in macros", .is_slow = true},
    {"definitions", 70000, {"", "#define M@ a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a\n"},
     .refusal = "tokens in macros", .is_slow = true},
    {"includes", 10001, {"", "#include <weft/reduce.h>\n"}, .refusal = "uses of `#include`"},
    {"module", 30000, {BEGIN "float16 v = s;", "v = v * v + v;", END},
     .refusal = "operations in a program", .is_slow = true},
    {"kernel", 4000, {BEGIN "float16 v = s;", "v = v * v + v;", END}, .refusal = "in a kernel and its helpers"},
    {"inlining bomb", 40, {"float f0(const float *a) { return *a; }\n",
                           "float f$(const float *a) { return f@(a + (int)f@(a)); }\n", BEGIN "s = f@(x);" END},
     .refusal = "are expanded in it", .is_slow = true},
    {"inlining chain", 3000, {"float f0(const float *a) { return *a; }\n",
                              "float f$(const float *a) { return f@(a) + a[@]; }\n", BEGIN "s = f@(x);" END},
     .refusal = "copied from helpers", .is_slow = true},
    {"printing", 40000, {BEGIN, "printf(\"%f\", s);", END}, .refusal = "printing and collectives", .is_slow = true},
    {"collectives", 60000, {BEGIN, "s = work_group_scan_inclusive_add(s);", END},
     .refusal = "made in one compilation", .is_slow = true},
    {"falling cases", 1600, {BEGIN "switch (i) {", "case @: s *= s;", "}" END}, .refusal = "levels of control"},
    {"recursive calls", 1600, {"float f(float a) { if (a > 9) return a;", "a = f(a + @);", "return a; }" BEGIN "s = f(s);" END},
     .refusal = "levels of control"},
    {"tangled gotos", 3000, {BEGIN, "l@: s *= s; if (s < @) goto l?;", END}, .refusal = "levels of control"},
    {"nested helpers", 3, {"float f0(const float *a) { return *a; }\n",
                           "float f$(const float *a) { float s = 0;" TEN(TEN("while (s < *a) ")) "s += f@(a); return s; }\n",
                           BEGIN "s = f@(x);" END}, .refusal = "levels of loops"},
    {"jumps inward", 1000, {BEGIN, "if (n == @) goto l@;", TEN(TEN("while (s < n) ")) "{", "l@: s *= s;", "}" END},
     .refusal = "gotos become loops"},
    {"pointers", 300, {BEGIN "float *p = y;", "float a@[2]; if (n == @) p = a@; s += p[i];", END},
     .refusal = "pointers may reach"},
    {"variable chain", 3000, {BEGIN, "float v@ = 0;", "float v@ = s; while (n--) {", "v@ += v$;", "} s = v0;" END},
     .refusal = "steps of analysis", .is_slow = true},
    {"live variables", 12000, {BEGIN, "float v@ = s;", "while (n--) {", "if (i == @) v@ += s;", "}" END},
     .refusal = "kept across a branch"},
    {"early returns", 1600, {BEGIN, "y[i] += s * s; if (n == @) return;", END}, REVERSE,
     .refusal = "levels of control"},
    {"constant data", 1, {"constant char t[(16 << 20) + 1] = {1};" BEGIN "s = t[i];" END},
     .refusal = "bytes of constant data"},
    {"private memory", 9, {BEGIN, "char t@[1 << 28]; t@[n] = 1; s += t@[i];", END},
     .refusal = "bytes of private and local memory"},
    {0}};
// clang-format on

static void add_part(text *out, const char *part, size_t number, size_t count) {
  enum { LARGE_PRIME = 7919 };
  while (*part) {
    size_t plain = strcspn(part, "@$?");
    text_append(out, part, plain);
    part += plain;
    if (!*part) break;
    text_format(out, "%zu", *part == '?' && count ? number * LARGE_PRIME % count : number + (*part == '$'));
    part++;
  }
}

const char *shape_source(arena *pool, const kernel_shape *shape, size_t count) {
  text out = {.pool = pool};
  for (size_t k = 0; k < COUNT_OF(shape->parts) && shape->parts[k]; k++) {
    if (k % 2 == 0) add_part(&out, shape->parts[k], count, count);
    for (size_t number = 0; k % 2 && number < count; number++) add_part(&out, shape->parts[k], number, count);
  }
  return text_string(&out);
}
