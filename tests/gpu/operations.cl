// What a vendor's compiler or hardware would do differently if the emitters let it.

kernel void saturate(global long *out, global const double *x) {
  size_t i = get_global_id(0);
  double wide = x[i];
  float narrow = (float)wide;
  vstore8((long8)((int)wide, (uint)wide, (long)wide, (ulong)wide, (int)narrow, (uint)narrow, (long)narrow,
                  (ulong)narrow),
          i, out);
}

kernel void round_once(global float *out, global double *wide, global const float *x) {
#pragma OPENCL FP_CONTRACT OFF
  size_t i = get_global_id(0);
  float a = x[i], b = x[i + 1];
  vstore4((float4)(a * b - a, a / b, sqrt(a), a * 0x1p-130f), i, out);
  wide[i] = (double)a / 3 * b - a;
}

kernel void pun(global ulong *words, global float *out, int at) {
  global float *halves = (global float *)words;
  halves[2 * at] = 1;
  words[0] = 0x4000000040400000;
  out[0] = halves[2 * at];
  float own[4] = {1, 1, 1, 1};
  ((int *)own)[at + 1] = 0x40800000;
  out[1] = own[at * at + 1];
}

kernel void contend(global float *f, global double *d, global long *l, global uint *u) {
  local float tiny;
  long i = get_global_id(0);
  if (get_local_id(0) == 0) tiny = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&tiny, 0x1p-149f);
  atomic_add(&f[0], 0x1p-149f);
  atomic_add(&f[1], 0.5f);
  atomic_max(&f[2], (float)i - 500);
  atomic_add(&d[0], 0.25);
  atomic_min(&d[1], 7.0 - i);
  atom_add(&l[0], i << 32);
  atom_min(&l[1], -(i << 33));
  atom_max((global ulong *)&l[2], (ulong)-i);
  atom_xor(&l[3], 1L << (i % 43));
  atomic_max(&u[0], (uint)-i);
  atomic_cmpxchg(&u[1], 0, 9);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(&f[3], tiny);
}

typedef struct {
  char tag;
  float4 weights;
  short picks[3];
} recipe;

constant short primes[] = {2, 3, 5, 7, 11, 13, 17};
static int calls = 100;

__attribute__((noinline)) int count_call(int by) { return calls += primes[by]; }

kernel void gather(global float *out, recipe r, local uchar16 *staged, local float *more, global const uchar16 *in) {
  int i = get_local_id(0);
  staged[i] = in[i].sfedcba9876543210;
  more[i] = r.weights[i] * r.tag;
  barrier(CLK_LOCAL_MEM_FENCE);
  count_call(i);
  out[i] = staged[3 - i].s1 + more[(i + 1) % 4] + count_call(r.picks[i % 3]);
  if (i == 2) printf("item %d has %.1f\n", i, out[i]);
}
