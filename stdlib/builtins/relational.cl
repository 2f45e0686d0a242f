// Each file here is compiled once for each type T that a program uses it with, and only then. E is T's
// element and BITS its width; I and U are the signed and unsigned integers of that width; LANES and IS_SIGNED
// describe T. A function hides the built-in of its name, as a user's would.
#include "floats.h"

int isequal(T x, T y) { return x == y; }
int isnotequal(T x, T y) { return x != y; }
int isgreater(T x, T y) { return x > y; }
int isgreaterequal(T x, T y) { return x >= y; }
int isless(T x, T y) { return x < y; }
int islessequal(T x, T y) { return x <= y; }
int islessgreater(T x, T y) { return (x < y) | (x > y); }
int isordered(T x, T y) { return (x == x) & (y == y); }
int isunordered(T x, T y) { return (x != x) | (y != y); }
int isfinite(T x) { return fabs(x) < INFINITY; }
int isinf(T x) { return fabs(x) == INFINITY; }
int isnan(T x) { return x != x; }
int isnormal(T x) { return (fabs(x) >= SMALLEST_NORMAL) & (fabs(x) < INFINITY); }
int signbit(T x) { return BITS_OF(x) < 0; }
