// A kink lies at a random constant, so that the zeros and ones among the data do not land on it.
#include "gradient/program_forms.h"

#define BARRIER "barrier(CLK_LOCAL_MEM_FENCE);\n"
#define FORM(chance, where, ...)                                                                             \
  { .weight = chance, .needs = where, .pattern = __VA_ARGS__ }
#define END FORM(0, 0, NULL)

// The series has at least three terms, or at 0 it would stop before its second derivative has converged.
const char program_prelude[] = "#include <weft/reduce.h>\n"
                               "typedef struct { double a; int k; double b[2]; } record;\n"
                               "constant double table[4] = {0.5, 0, -1.25, 1};\n"
                               "int ticket(void) { static int last; return last = (last + 3) % 7; }\n"
                               "void swap(double *a, double *b) { double c = *a; *a = *b; *b = c; }\n"
                               "double series(double y) {\n"
                               "  double sum = 0, term = 1;\n"
                               "  for (int j = 1; j < 4 || fabs(term) > 1e-16; j++) sum += term *= y / j;\n"
                               "  return sum;\n"
                               "}\n";

const char program_group_prelude[] =
    "int group_size(void) { return min(4, (int)(get_global_size(0) - 4 * get_group_id(0))); }\n"
    "double group_sum(local double *a, double mine) {\n"
    "  int l = get_local_id(0), m = group_size();\n"
    "  a[l] = mine;\n"
    "  " BARRIER "  for (int gap = 2; gap > 0; gap /= 2) {\n"
    "    if (l < gap && l + gap < m) a[l] += a[l + gap];\n"
    "    " BARRIER "  }\n"
    "  double sum = a[0];\n"
    "  " BARRIER "  return sum;\n"
    "}\n";

const program_form program_expressions[] = {
    FORM(30, 0, "$v"), FORM(10, 0, "$b"), FORM(8, 0, "($e + $e)"), FORM(5, 0, "($e - $e)"),
    FORM(14, 0, "($e * $b)"), FORM(4, 0, "($k * $e)"), FORM(2, 0, "(-$e)"), FORM(4, 0, "($e / (2.5 + $b))"),
    FORM(2, 0, "fma($e, $b, $e)"), FORM(1, 0, "mix($e, $e, $b)"), FORM(4, 0, "($c ? $e : $e)"),
    FORM(1, 0, "select($e, $e, (long)($c))"), FORM(2, 0, "fabs($e - $k)"), FORM(1, 0, "fmax($e, $e + $k)"),
    FORM(1, 0, "fmin($e + $k, $e)"), FORM(1, 0, "clamp($e + $k, -0.7125, 2.0375 + $b)"),
    FORM(1, 0, "copysign($e + $k, $e + $k)"), FORM(1, 0, "floor($e + $k)"),
    FORM(1, 0, "fmod($e + $k, 3.0375 + $b)"), FORM(2, 0, "exp($b)"), FORM(2, 0, "log(2 + $b)"),
    FORM(1, 0, "log1p(0.5 * $b)"), FORM(2, 0, "sqrt(2 + $b)"), FORM(1, 0, "pow(2 + $b, $b)"),
    FORM(1, 0, "pow($b, 2.0)"), FORM(1, 0, "pown($b, $i % 4)"), FORM(1, 0, "hypot($e, 2 + $b)"),
    FORM(1, 0, "atan2($e, 2 + $b)"), FORM(1, 0, "lgamma(2 + $b)"), FORM(1, 0, "series($b)"),
    FORM(1, 0, "(double)($i % 3)"), FORM(1, 0, "(0.0 * $e)"),
    FORM(1, 0, "dot((double2)($e, $b), (double2)($b, $e))"),
    // The side that is not taken is NaN or infinite, and so is its slope.
    FORM(2, 0, "({ double $n = $e; $n > 0.2125 ? log($n) : $n; })"),
    FORM(2, 0, "({ double $n = $e, $n_root = sqrt($n); $n > 0.2125 ? $n_root : $b; })"),
    FORM(1, 0, "({ double $n = $v; select($b, 1 / $n, (long)(fabs($n) > 0.4125)); })"),
    FORM(1, 0, "({ double $n = $v; fmax(log($n), $k); })"),
    FORM(2, HAS_STATS, "dnorm($b, $b, 2 + $b, $i % 2)"),
    FORM(2, HAS_STATS, "pnorm($e, $b, 2 + $b, $i % 2, 0)"), FORM(2, HAS_STATS, "dpois($i % 3, exp($b), 1)"),
    FORM(2, HAS_STATS, "dbinom($i % 2, 1, plogis($e, 0, 1, 1, 0), 1)"), END};

const program_form program_bounded[] = {FORM(5, 0, "sin($e)"),
                                        FORM(3, 0, "cos($e)"),
                                        FORM(2, 0, "tanh($e)"),
                                        FORM(1, 0, "erf($e)"),
                                        FORM(2, 0, "atan(0.5 * $v * $v)"),
                                        FORM(2, 0, "({ double $n = $e; $n / (1 + $n * $n); })"),
                                        END};

const program_form program_conditions[] = {FORM(6, 0, "$v > $k"),
                                           FORM(4, 0, "$e < $e + $k"),
                                           FORM(4, 0, "$i % 3 == 1"),
                                           FORM(2, 0, "$i % 4 != 0"),
                                           FORM(1, 0, "($c && $c)"),
                                           FORM(1, 0, "($c || $c)"),
                                           END};

const program_form program_uniform_conditions[] = {FORM(2, 0, "$u % 2"), FORM(1, 0, "s > $k"),
                                                   FORM(1, 0, "x[$u % 16] < $k"), END};

const program_form program_integers[] = {FORM(3, 0, "($i + $i)"), FORM(3, IN_KERNEL, "index[$i % 16]"),
                                         FORM(2, 0, "(int)(2 * fabs(sin($v) + $k))"), FORM(1, 0, "ticket()"),
                                         END};

const program_form program_statements[] = {
    FORM(8, 0, "double $n = $e;\n", .after = {{"$n", VARIABLE}}),
    FORM(2, 0, "double $n = 0;\n", .after = {{"$n", VARIABLE}}),
    FORM(2, 0, "int $n = $i;\n", .after = {{"$n", COUNTER}}),
    FORM(3, 0, "double $n[4] = {$e, $v, $k};\n", .after = {{"$n[$i % 4]", VARIABLE}, {"$n", ARRAY}}),
    FORM(2, 0, "double $n[2] = {$v, $e};\n", .after = {{"$n[0]", VARIABLE}, {"$n[1]", VARIABLE}}),
    FORM(1, 0, "double $n[2][2] = {{$v}, {$e, $v}};\n", .after = {{"$n[$i % 2][$i % 2]", VARIABLE}}),
    FORM(1, 0, "double2 $n = (double2)($e, $v); $n *= sin($n.yx);\n",
         .after = {{"$n.x", READ | WRITE}, {"$n.y", READ | WRITE}}),
    FORM(1, 0, "record $n = {$e, 1, {$v, $v}};\n", .after = {{"$n.a", VARIABLE}, {"$n.b[$i % 2]", VARIABLE}}),
    FORM(1, 0, "record $n_first = {$e, 1, {$v}}, $n = $n_first;\n", .after = {{"$n.b[1 - $n.k]", VARIABLE}}),
    FORM(1, 0, "double *$n = $c ? &$p : &$p;\n", .after = {{"(*$n)", VARIABLE}}),
    FORM(1, IN_KERNEL, "global double *$n = ($c ? out : io) + 3 * i;\n",
         .after = {{"$n[$i % 3]", READ | WRITE | ONLY_IN_PLACE}}),
    FORM(1, IN_KERNEL, "global const double *$n = $c ? x : w + 2;\n", .after = {{"$n[$i % 8]", READ}}),

    FORM(12, 0, "$l = $e;\n"),
    FORM(8, 0, "$l += $e;\n"),
    FORM(2, 0, "$l -= $b;\n"),
    FORM(6, 0, "$l *= $b;\n"),
    FORM(2, 0, "$l /= 2 + $b;\n"),
    FORM(3, 0, "$l = $v;\n"),
    FORM(2, 0, "$l = $k;\n"),
    FORM(1, 0, "$l = 0;\n"),
    FORM(1, 0, "$l = $l++ * $b;\n"),
    FORM(3, 0, "swap(&$p, &$p);\n"),
    FORM(2, 0, "{ double $n = a; a = b; b = $n * $b; }\n"),
    FORM(1, 0, "{ int $n = j; j = k; k = ($n + $i) % 11; }\n"),
    FORM(2, 0, "j = $i % 13;\n"),
    FORM(1, 0, "$a[k++ % 4] = $e;\n"),
    FORM(1, 0, "$l += sincos($e, &$p);\n"),
    FORM(1, 0,
         "{ double $n_by = $b; for (double *$n = $a, *$n_end = $n + 3; $n < $n_end; $n++) $n[1] += $n[0] * "
         "$n_by; }\n"),
    FORM(1, 0, "for (global const double *$n = x + $i % 4; $n < x + 5; $n += 2) $p += *$n * sin(a);\n"),
    FORM(6, HAS_HELPER, "$l = $h;\n"),
    FORM(2, HAS_HELPER, "$h;\n"),
    FORM(4, IN_KERNEL, "accumulate(total + $i % 16, $e);\n"),
    FORM(2, IN_KERNEL, "accumulate(total, $e);\n"),
    FORM(1, IN_KERNEL, "note[3 * i + $i % 3] = $e;\n"),
    FORM(1, IN_KERNEL, "visits[i]++;\n"),
    FORM(1, IN_KERNEL | IN_PLACE, "$l += x[visits[i] % 16] * $b; visits[i] += 2;\n"),

    FORM(6, MAY_NEST, "if ($c) {\n$B}\n"),
    FORM(5, MAY_NEST, "if ($c) {\n$B} else {\n$B}\n"),
    FORM(1, MAY_NEST, "switch ($i % 4) {\ncase 0: {\n$B}\ncase 1: {\n$B}\nbreak;\ndefault: {\n$B}\n}\n"),
    FORM(3, MAY_NEST, "for (int $n = 0; $n < 3; $n++) {\n$L}\n", .inside = {"$n", COUNTER}),
    FORM(3, MAY_NEST, "for (int $n = $i % 5; $n > 0; $n--) {\n$L}\n", .inside = {"$n", COUNTER}),
    FORM(1, MAY_NEST, "for (int $n = j % 3; $n < k % 7; $n += 2) {\n$L}\n", .inside = {"$n", COUNTER}),
    FORM(1, MAY_NEST | IN_KERNEL, "for (int $n = 0; $n < n; $n++) {\n$L}\n", .inside = {"$n", COUNTER}),
    FORM(2, MAY_NEST, "int $n = 0;\nwhile ($n++ < 4 && $d) {\n$L}\n", .after = {{"$n", COUNTER}}),
    FORM(2, MAY_NEST, "int $n = 0;\ndo {\n$L} while (++$n < 3 && $d);\n", .after = {{"$n", COUNTER}}),
    FORM(2, MAY_NEST, "for (double $n = $b; $n < 1.4125; $n += 1 + 0.3 * sin(a)) {\n$L}\n",
         .inside = {"$n", READ}),
    FORM(2, MAY_NEST, "{\n$G}\n$n:;\n"),
    FORM(1, MAY_NEST, "int $n = 0;\n$n_again: {\n$R}\nif (++$n < 3 && $d) goto $n_again;\n"),
    FORM(1, MAY_NEST,
         "int $n = 0;\nif ($c) goto $n_within;\nfor (; $n < 2; $n++) {\n{\n$L}\n$n_within: {\n$L}\n}\n"),
    FORM(8, IN_LOOP, "if ($c) break;\n"),
    FORM(6, IN_LOOP, "if ($c) continue;\n"),
    FORM(3, IN_LOOP, "if ($c) {\n$l = $e;\nbreak;\n}\n"),
    FORM(10, BEFORE_LABEL, "if ($c) goto $g;\n"),
    FORM(2, MAY_RETURN, "if ($c && $c) {\n$l += $e;\n$r;\n}\n"),

    FORM(14, CONVERGED | MAY_NEST, BARRIER "{\n$S}\n" BARRIER),
    FORM(4, CONVERGED | UNSHARED,
         "{ double $n = $e; "
         "barrier(CLK_LOCAL_MEM_FENCE); $t[(l + 1) % m] += $n; " BARRIER "}\n"),
    FORM(4, CONVERGED | UNSHARED, "a = group_sum($t, $b);\n"),
    FORM(6, CONVERGED | MAY_NEST, "for (int $n = 0; $n <= $u % 3; $n++) {\n$V}\n",
         .inside = {"$n", COUNTER | UNIFORM}),
    FORM(3, CONVERGED | MAY_NEST, "if ($w) {\n$U} else {\n$U}\n"),
    FORM(3, IN_UNIFORM_LOOP, "if ($w) break;\n"),
    FORM(3, IN_UNIFORM_LOOP, "if ($w) continue;\n"),
    END};
