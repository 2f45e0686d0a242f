// A self-checking kernel. It is launched as two groups of GROUP items, and each item reports the line of its
// first failed CHECK, or -1. `shared` has 64 zeros; `zero` and `one` are values that no compiler can know.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GROUP 8

#define CHECK(condition) (failed = (condition) || failed ? failed : __LINE__)
#define SAME(vector, expected) CHECK(all((vector) == (expected)))

#define BEGIN                                                                                                \
  __kernel void test(__global int *report, __global int *shared, int zero) {                                 \
    int failed = 0, one = zero + 1, id = get_global_id(0), lid = get_local_id(0);
#define END                                                                                                  \
  report[id] = failed ? failed : -1;                                                                         \
  }
