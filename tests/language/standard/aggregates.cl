#include "check.cl"

typedef struct {
  char tag;
  double weight;
  short counts[3];
} item;
struct node {
  struct node *next;
  int value;
};
typedef union {
  float real;
  uint bits;
  uchar bytes[4];
} word;
typedef struct __attribute__((packed)) {
  char first;
  int second;
  double third;
  short2 fourth;
} tight;
typedef struct {
  char a;
  float3 b;
  int c __attribute__((aligned(32)));
} spaced;
typedef struct {
  int cells[100];
  item last;
} large;

__constant item table[] = {{'a', 1.5, {1, 2, 3}}, [2] = {.counts[1] = 7, 8, .tag = 'c'}, 'd', 4, 5};
__constant char greeting[] = "hi" "\x21", exact[2] = "ok";
__constant int grid[2][3] = {1, 2, 3, {4}};
__constant float4 corners[] = {(float4)(1, 2, 3, 4), (float4)(0.5f)};
__constant int width = 3;

item heavier(item x, double by) {
  x.weight += by;
  x.counts[2]++;
  return x;
}
int total(large x) {
  int sum = x.last.tag;
  for (int k = 0; k < 100; k++) sum += x.cells[k];
  x.cells[0] = 1000;
  return sum;
}
int trace(int rows[][3], int n) { return rows[0][0] + rows[n][n]; }
void swap(int **a, int **b) {
  int *held = *a;
  *a = *b;
  *b = held;
}

BEGIN
  CHECK(sizeof(item) == 24 && sizeof(word) == 4 && sizeof(tight) == 17 && sizeof(spaced) == 64);
  CHECK(sizeof table == 96 && sizeof greeting == 4 && sizeof grid[0] == 12 && __alignof__(float3) == 16);
  CHECK(table[zero].counts[2] == 3 && table[one].weight == 0 && table[2 * one].counts[2] == 8);
  CHECK(table[2 * one].tag == 'c' && table[3 * one].counts[0] == 5 && greeting[2 * one] == '!' && exact[one] == 'k');
  CHECK(grid[one][0] == 4 && grid[one][2] == 0 && corners[one].z == 0.5f && corners[zero].w == 4);

  item a = table[zero], b = heavier(a, id), c = {0};
  CHECK(a.weight == 1.5 && b.weight == 1.5 + id && b.counts[2] == 4 && c.counts[lid % 3] == 0);
  c = a = id & 1 ? b : table[3];
  CHECK(c.tag == (id & 1 ? 'a' : 'd') && heavier(heavier(c, 1), 2).weight == a.weight + 3);
  c = (item){.weight = c.tag, .counts = {lid}};
  CHECK(c.tag == 0 && c.weight == a.tag && c.counts[0] == lid && ((int[]){4, 5, 6})[one] == 5);

  large big = {{[99] = 2}, {3}}, copy;
  big.cells[id] = 10;
  copy = big;
  CHECK(total(copy) == 15 && copy.cells[0] == (id ? 0 : 10));

  word w = {1.0f * one}, v = {.bits = 0x40000000};
  CHECK(w.bits == 0x3f800000 && w.bytes[3] == 0x3f && v.real == 2);
  tight t[2] = {{1, -2 * one, 2.5, (short2)(-3, 4)}};
  t[one] = t[0];
  t[one].second *= 1000;
  t[one].fourth.y--;
  CHECK(t[1].second == -2000 && t[1].third == 2.5 && t[1].fourth.x == -3 && t[1].fourth.y == 3);
  struct {
    int kind;
    union {
      int whole;
      struct {
        short low, high;
      };
    };
  } anonymous = {.low = 1, 2};
  CHECK(anonymous.kind == 0 && anonymous.whole == 0x20001);

  int rows[width][3] = {{1, 2, 3}, {4, 5, 6}}, *p = rows[1], *q = &rows[0][one], (*row)[3] = rows;
  CHECK(trace(rows, one) == 6 && p - q == 2 && q - p == -2 && p > q && p[-1] == 3 && one[p] == 5);
  CHECK(*p++ == 4 && *--p == 4 && *(p += 2) == 6 && *(p - (uint)one) == 5 && (*++row)[2] == 6);
  swap(&p, &q);
  CHECK(*p == 2 && *q == 6 && (char *)q - (char *)p == 16 && ((size_t)q & 3) == 0);
  CHECK(*(id & 1 ? p : &anonymous.whole) == (id & 1 ? 2 : 0x20001) && *(int *)((size_t)p + 4) == 3);
  struct node third = {0, 3}, second = {&third, id}, first = {&second, 1};
  int sum = 0;
  for (struct node *n = &first; n != 0; n = n->next) sum += n->value;
  CHECK(sum == 4 + id && !third.next && (size_t)&((item *)0)->counts[1] == 18);

  __global uchar *bytes = (__global uchar *)(shared + id);
  bytes[1] = 2;
  CHECK(shared[id] == 512);
  const int primes[] = {2, 3, 5, 7}, mixed[] = {id, 9};
  CHECK(primes[lid & 3] * primes[0] >= 4 && mixed[zero] == id);
END
