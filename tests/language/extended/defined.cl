// What OpenCL leaves open or calls ambiguous, and weft defines.
#include "check.cl"

BEGIN
  int unset;
  CHECK(unset == 0 && INT_MAX + one == INT_MIN && INT_MIN / -one == INT_MIN && INT_MIN % -one == 0);
  CHECK((int)(1e30f * one) == INT_MAX && (uint)(-5.0 * one) == 0 && (long)(NAN * one) == 0);
  CHECK(get_global_size(3) == 1 && get_local_id(9 * one) == 0 && get_num_groups(3 * one) == 1);
  CHECK(sizeof pow(2.0f, 2.0) == 8 && sizeof pow(2.0f, 2) == 4 && sqrt(16 * one) == 4 && min(one, 2.5f) == 1);
  CHECK(mul24(get_local_id(0), 3) == 3 * lid && clamp(NAN * one, 1.0f, 2.0f) == 1);
  SAME((float2)(1, 2) * one * 0.5, (float2)(0.5f, 1));

  // Sums of squares that overflow or underflow.
  CHECK(length((float2)(0x3p100f, 0x4p100f) * one) == 0x5p100f && length((float2)(0x3p-149f, 0x4p-149f) * one) == 0x5p-149f);
  CHECK(length((double3)(0x2p900, 0x3p900, 0x6p900) * one) == 0x7p900 && length((double2)(0, 0x1p-1074) * one) == 0x1p-1074);
  SAME(normalize((float2)(0, -0x1p-140f) * one), (float2)(0, -1));
  SAME(normalize((double3)(-INFINITY, 5, 0) * one), (double3)(-1, 0, 0));
  SAME(normalize((float4)(zero)), 0);
  CHECK(all(isnan(normalize((float2)(NAN, one)))) && length((float2)(INFINITY, one)) == INFINITY);

  // A product that is rounded, and one that is not.
  double tiny = 0x1p-30 * one, near_one = 1 + tiny;
  {
#pragma OPENCL FP_CONTRACT OFF
    CHECK(near_one * near_one - (1 + 2 * tiny) == 0);
  }
  CHECK(fma(near_one, near_one, -(1 + 2 * tiny)) == 0x1p-60);
END
