// What libraries that were ported from C use, beyond OpenCL C 1.2.
#include "check.cl"
#pragma OPENCL EXTENSION cl_unheard_of : enable

typedef unsigned long size_t;
typedef unsigned int uint;
extern double fabs(double);
long double never_defined(long double);
double unreachable(double x) { return never_defined(x); }
static void warning(const char *format, ...) {}
#define WARN(format, ...) warning(format, ##__VA_ARGS__)

extern int later;
int calls, calls;
static const double halves[] = {0.5, 0.25, 0.125};
static const double *const last_half = &halves[2];
const char *words[] = {"zero", "one"};
struct ring {
  const struct ring *next;
  int value;
};
extern const struct ring tail;
const struct ring head = {&tail, 1}, tail = {&head, 2};
int *counter = &later;

int next_ticket(void) {
  static int ticket = 100;
  calls++;
  return ticket++;
}
int later = 7;

static struct {
  char small;
  ushort wide;
  float2 pair;
  double last;
} mixed = {-3, 65535, (float2)(1, 2), 0.5};

void set(int *to, int value) { *to = value; }
double sign(double x) { return x > 0 ? 42 : -42; }
int length(const char *s) { return *s ? s[1] ? s[2] ? s[3] ? 4 : 3 : 2 : 1 : 0; }
int accumulate(int x) { return x + 1; }

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(float2 x) { return 3; }
__attribute__((overloadable)) int max(int x, int y, int z) { return max(x, max(y, z)); }

#define LARGER(a, b) ({ __typeof__(a) x = (a), y = (b); x > y ? x : y; })
_Static_assert(sizeof(long long) == 8 && sizeof(long double) == 8, "widths");

BEGIN
  for (int k = 0; k < lid; k++) next_ticket();
  CHECK(next_ticket() == 100 + lid && calls == lid + 1 && ++*counter == 8 && later == 8);
  CHECK(*last_half == 0.125 && last_half[-one] == 0.25 && length(words[lid & 1]) == 4 - (lid & 1));
  CHECK(head.next->value == 2 && head.next->next->next == &tail && length(__func__) == 4);

  if (lid & 1) mixed.small--, mixed.wide++, mixed.pair *= 2, mixed.last++;
  CHECK(mixed.small == -3 - (lid & 1) && mixed.wide == (lid & 1 ? 0 : 65535));
  CHECK(mixed.pair.y == 2 + 2 * (lid & 1) && mixed.last == 0.5 + (lid & 1));

  __local int tile[GROUP];
  int own, *anywhere[] = {&own, &tile[lid], &shared[id], &calls};
  for (int k = 0; k < 4; k++) set(anywhere[(k + id) % 4], (k + id) % 4 + 1);
  CHECK(own == 1 && tile[lid] == 2 && shared[id] == 3 && calls == 4);

  double ℓ = -2.5 * one, gr\u00f6\u00dfe = 3;
  WARN("nothing");
  WARN("%d", own++);
  CHECK(\u2113 == -2.5 && größe == 3 && own == 2 && fabs(ℓ) == 2.5 && sign(ℓ) == -42 && accumulate(1) == 2);
  CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind((float2)0) == 3 && max(1, id, 3) == LARGER(id, 3));
  CHECK(__OPENCL_VERSION__ == 120 && __OPENCL_C_VERSION__ == 120 && 1LL << 40 == 1099511627776ULL);
END
