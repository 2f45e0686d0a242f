#include "check.cl"

enum colour { RED, GREEN = 5, BLUE, DARK = -2 };
typedef enum { LOW = 1 << 3, HIGH = LOW * 2 + sizeof(short) } level;

int bump(int *counter, int result) {
  ++*counter;
  return result;
}
char narrow(int x) { return x; }

BEGIN
  // Literals and their types.
  CHECK(010 == 8 && 0x1F == 31 && 'a' == 97 && '\n' == 10 && '\377' == -1 && '\x41' == 'A');
  CHECK(sizeof 1 == 4 && sizeof 1L == 8 && sizeof 2147483648 == 8 && sizeof 0x80000000 == 4);
  CHECK(-1 < 0 && !(-1 < 0U) && -1L < 0U && 0x80000000 > 0 && sizeof 1.0f == 4 && sizeof 1.0 == 8);
  CHECK(0x1.8p1 == 3 && .5e1f == 5 && 1.e-2 == 0.01 && 0.1f != 0.1 && sizeof(size_t) == 8);
  CHECK(BLUE == 6 && DARK < RED && HIGH == 18 && sizeof(level) == 4);

  // Promotions and conversions.
  char c = 127 * one;
  uchar u = 200 * one;
  short s = -3 * one;
  ushort w = 65535 * one;
  CHECK(c + 1 == 128 && u + u == 400 && ~u == -201 && -w == -65535 && sizeof(c + c) == 4);
  CHECK(++c == -128 && (u += 100) == 44 && (s *= 20000) == 5536 && w++ == 65535 && w == 0);
  CHECK((ushort)(char)(-one) == 65535 && (uint)s == 5536 && (long)(uint)-one == 4294967295L);
  CHECK((ulong)-one == ULONG_MAX && (int)(0x100000005L * one) == 5 && narrow(384 * one) == -128);
  CHECK((int)(-2.9f * one) == -2 && (uint)(3e9 * one) == 3000000000U && (uchar)(200.7f * one) == 200);
  CHECK((float)(16777217 * one) == 16777216.0f && (double)(UINT_MAX * one) == 4294967295.0);
  CHECK((float)(ULONG_MAX * one) == 0x1p64f && (ulong)(0x1p63 * one) == 1UL << 63);
  bool truth = 0.25f * one, big = 256 * one, nothing = zero;
  CHECK(truth == 1 && big == 1 && !nothing && truth + big == 2 && (bool)(1L << 40) && true && !false);

  // Operators.
  int seven = 7 * one, count = 0;
  CHECK(-seven / 2 == -3 && -seven % 2 == -1 && seven / -(2 * one) == -3 && seven % -(2 * one) == 1);
  CHECK((uint)-seven / (2 * one) == 2147483644U && (ulong)-seven % (10 * one) == 9);
  CHECK(-seven >> 1 == -4 && (uint)-seven >> 28 == 15 && one << (33 * one) == 2 && 1L << (33 * one) == 0x200000000);
  CHECK((seven & 12) == 4 && (seven | 8) == 15 && (seven ^ 5) == 2 && 1 + 2 * seven - 3 << 1 == 24);
  CHECK(!(zero && bump(&count, 1)) && (one || bump(&count, 1)) && count == 0);
  CHECK((one && bump(&count, 5)) == 1 && (zero || bump(&count, 0)) == 0 && count == 2);
  CHECK((zero ? bump(&count, 1) : bump(&count, 2)) == 2 && count == 3 && sizeof(one ? 1 : 1.0) == 8);
  CHECK((count++, count += 2, count) == 6 && sizeof(count++) == 4 && count == 6);
  CHECK((count += bump(&count, 10)) == 17);
  ulong ones = ~(ulong)shared[id];
  CHECK((ones & 0xffffffff) * (ones >> 32) == 0xfffffffe00000001 && (ones >> 33) * (uint)ones == 0x7ffffffe80000001);
  CHECK((ones >> 31) * 3 == 0x5fffffffd && (ones & 0x1ffffffff) * 3 == 0x5fffffffd && (ones & 0xff) * 3 == 765);
  CHECK((ones >> 32) * 0x100000001 == ones && (long)(int)ones * 3 == -3);
  int x = seven;
  x *= 1.5f;
  x <<= 2L;
  x %= 11;
  x |= 16;
  x ^= 3;
  x -= 0.5;
  CHECK(x == 19);
  float f = 1.5f * one, undefined = (float)zero / zero;
  CHECK(f++ == 1.5f && --f == 1.5f && -f == -1.5f && !f == 0 && 1 / -(f - f) == -INFINITY);
  CHECK(undefined != undefined && !(undefined < 1) && !(undefined >= 1) && undefined && !!undefined);
  CHECK((zero ? seven / zero : 1) == 1);
END
