#include "check.cl"

float3 rotated(float3 v) { return v.yzx; }
void lift(int4 *v) { v->zx += (int2)(10, 20); }

BEGIN
  float4 a = (float4)(1, 2, 3, 4) * one, b = (float4)(a.zw, (float2)(one)), c = 2;
  SAME(b, (float4)(3, 4, 1, 1));
  SAME(a + b * c - 1, (float4)(6, 9, 4, 5));
  SAME(12 / -a, (float4)(-12, -6, -4, -3));
  SAME(a.wzyx.xxy, (float3)(4, 4, 3));
  SAME(rotated(a.xyz), (float3)(2, 3, 1));
  CHECK(rotated(a.xyz).y == 3 && (a + b).s3 == 5 && (float4)(5, 6, 7, 8).z == 7 && a[lid & 3] == (lid & 3) + 1);
  CHECK(sizeof(float3) == 16 && sizeof(char16) == 16 && sizeof a.xy == 8 && vec_step(int3) == 4 && vec_step(a.lo) == 2);

  int16 wide = (int16)((int8)(0, 1, 2, 3, 4, 5, 6, 7), 8, (int3)(9, 10, 11), (int4)(12, 13, 14, 15)) * one;
  SAME(wide.hi.odd, (int4)(9, 11, 13, 15));
  SAME(wide.sfA0, (int3)(15, 10, 0));
  wide.even.lo = wide.s1357 * 2;
  wide.s01 = wide.s10;
  SAME(wide.lo, (int8)(1, 2, 6, 3, 10, 5, 14, 7));
  int4 i = {1, 2, 3, 4};
  lift(&i);
  i.y++;
  ++i;
  SAME(i, (int4)(22, 4, 14, 5));

  // Truth is all ones, in lanes as wide as the operands'.
  SAME(a < b, (int4)(-1, -1, 0, 0));
  SAME(convert_double2(a.xy) == 2, (long2)(0, -1));
  SAME(!(i & 1), (int4)(-1, -1, -1, 0));
  SAME((i & 2) && (i & 8), (int4)(0, 0, -1, 0));
  SAME((i & 1) || (i & 8), (int4)(0, 0, -1, -1));
  SAME(a < b ? a : b, (float4)(1, 2, 1, 1));
  SAME((int4)(1, -1, 0, INT_MIN) * one ? a : 0.0f, (float4)(0, 2, 0, 4));
  SAME(one ? a : b, a);
  SAME((int2)(bool)one, -(int2)(true));
  CHECK(any(a > 3.5f) && !all(a > 3.5f) && !any((int2)(1, 2) * one) && all((char2)(-1, -128)));

  // Narrow lanes are not promoted.
  uchar4 u = (uchar4)(200, 100, 1, 0) * (uchar)one;
  char2 s = (char2)(-128, 127) * (char)one;
  SAME(u + u, (uchar4)(144, 200, 2, 0));
  SAME(u << (uchar4)(1, 9, 7, 0), (uchar4)(144, 200, 128, 0));
  SAME(~u >> 4, (uchar4)(3, 9, 15, 15));
  SAME(-s, (char2)(-128, -127));
  SAME(s % (char)5 + s / (char)64, (char2)(-5, 3));

  SAME(as_uchar4(0x04030201 * one), (uchar4)(1, 2, 3, 4));
  SAME(as_short4(as_long((int2)(-2, 65537) * one)), (short4)(-2, -1, 1, 1));
  CHECK(as_int(s.xyxy) == 0x7f807f80 && as_float(0x40400000 * one) == 3 && as_float3(a).z == 3);
  SAME(as_uint2(1.0 * one), (uint2)(0, 0x3ff00000));
  SAME(shuffle(a, (uint2)(7, lid)), (float2)(4, (lid & 3) + 1));
  SAME(shuffle2(a, b, (uint8)(0, 4, 5, 15, 3, 2, 1, 8) * one), (float8)(1, 3, 4, 1, 4, 3, 2, 1));
  SAME(select(a, b, (uint4)(1, 0x80000000, 0, -1) * one), (float4)(1, 4, 3, 1));
  CHECK(select(1, 2, one) == 2 && bitselect(0xf0, 0x0f, 0x3c * one) == 0xcc && bitselect(1.0f, -2.0f, -0.0f) == -1);

  __global int4 *mine = (__global int4 *)shared + id;
  mine->yw = (int2)(5, 6);
  SAME(*mine, (int4)(0, 5, 0, 6));
  vstore3((int3)(7, 8, 9), 0, shared + 4 * id + 1);
  SAME(*mine, (int4)(0, 7, 8, 9));
  short row[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, -9};
  SAME(vload3(2 * one, row + 1), (short3)(7, 8, -9));
  vstore8(vload8(0, row + one), 0, row);
  SAME(vload2(3, row), (short2)(7, 8));

  float3 p = (float3)(2, 3, 6) * one;
  CHECK(dot(a, b) == 18 && dot(a.y, b.y) == 8 && length(p) == 7 && distance(p, 2 * p) == 7 && length(-a.z) == 3);
  CHECK(fabs(fast_length(p) - 7) < 0.01f && fabs(fast_distance(p, -p) - 14) < 0.02f);
  CHECK(distance(normalize(p), p / 7) < 1e-6f && distance(fast_normalize(p), p / 7) < 1e-3f);
  SAME(cross(p, a.xyz), (float3)(-3, 0, 1));
  SAME(cross(convert_double4(a), convert_double4(b)), (double4)(-10, 8, -2, 0));
  SAME(clamp(a, 2.0f, 3.0f) + fmax(a, 2.5f), (float4)(4.5f, 4.5f, 6, 7));
  SAME(mix(a, b, 0.5f) + step(2.5f, a), (float4)(2, 3, 3, 3.5f));
  SAME(smoothstep(1.0f, 3.0f, a), (float4)(0, 0.5f, 1, 1));
  SAME(isnan((double2)(NAN, one)), (long2)(-1, 0));
  float2 whole;
  int2 power;
  SAME(fract(a.xz * -0.25f, &whole), (float2)(0.75f, 0.25f));
  SAME(frexp(a.zw, &power), (float2)(0.75f, 0.5f));
  CHECK(all(whole == -1) && all(power == (int2)(2, 3)) && all(ldexp(a.xy, 3) == (float2)(8, 16)));
  CHECK(fabs(degrees(M_PI_F * one) - 180) < 1e-4f && fabs(radians(90.0 * one) - M_PI_2) < 1e-15);
  CHECK(fabs(native_exp(a.x) - M_E_F) < 1e-3f && fabs(half_recip(a.w) + native_divide(a.x, a.w) - 0.5f) < 1e-3f);
  CHECK(isnan(nan(5U * one)) && sizeof nan(5UL) == 8 && mad(a.y, a.z, a.w) == 10);
END
