// The .npy files beside this one were written by NumPy.
#define ITEM get_global_id(0)
#ifndef STEP
#define STEP 1
#endif

typedef struct { char sign; double step; short count; } ramp;

kernel void scale(global double *x, double by) { x[ITEM] *= by; }
kernel void count(global int *at, int width) { at[ITEM + width * get_global_id(1)] = STEP * ITEM + 10 * get_global_id(1); }
kernel void keep(global void *x) {}
kernel void greet(int n) { printf("hello %d\n", n); }

kernel void mixed(global float *sums, global long *wide, global const float *x, float3 v, ramp r, long big,
                  local float *held) {
    held[get_local_id(0)] = x[ITEM];
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[ITEM] = held[1 - get_local_id(0)] + v.z + r.sign * r.step * r.count;
    wide[0] = big;
}
