// Random numbers. Each item draws from a stream of its own, which set_seed() starts.
//
//   void set_seed(ulong seed, ulong stream)
//   double unif_rand(void), norm_rand(void), exp_rand(void)
//   double unif_index(double n)
//
// <weft/stats.h> adds rnorm(), rgamma() and the rest.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include <weft/internal/require.h>
#include <weft/stats/polynomial.h>

// Statics are private to the item.
static ulong weft_random_seed, weft_random_stream, weft_random_position, weft_random_second_half;
static int weft_random_is_seeded;

static inline void set_seed(ulong seed, ulong stream) {
  weft_random_seed = seed;
  weft_random_stream = stream;
  weft_random_position = 0;
  weft_random_is_seeded = 1;
}

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), with the seed as the key, and the position and stream
// as the counter. Gives the first half of the block, and leaves the other in weft_random_second_half.
//
// Each word is the low half of a ulong whose high half is junk, so that SIMD lanes keep one width.
static inline ulong weft_random_block(void) {
  ulong a = weft_random_position, b = a >> 32, c = weft_random_stream, d = c >> 32;
  ulong first_key = weft_random_seed, second_key = first_key >> 32;
#pragma unroll
  for (int turn = 0; turn < 10; turn++) {
    ulong first = (a & 0xffffffff) * 0xd2511f53, second = (c & 0xffffffff) * 0xcd9e8d57;
    a = second >> 32 ^ b ^ first_key;
    b = second;
    c = first >> 32 ^ d ^ second_key;
    d = first;
    first_key += 0x9e3779b9;
    second_key += 0xbb67ae85;
  }
  weft_random_position++;
  weft_random_second_half = c << 32 | (d & 0xffffffff);
  return a << 32 | (b & 0xffffffff);
}

// Every draw starts a new block. Keeping what it leaves for the next would cost a branch that lanes take at
// different times.
static inline ulong weft_random_bits(void) {
  weft_require(weft_random_is_seeded, "%@a random number is drawn before set_seed() is called", 0);
  return weft_random_block();
}

// The middle of one of 2^52 equal parts of (0, 1). The subtraction is exact.
static inline double weft_uniform_of(ulong bits) {
  return as_double(bits >> 12 | as_ulong(1.0)) - (1 - 0x1p-53);
}

static inline double unif_rand(void) { return weft_uniform_of(weft_random_bits()); }

// Once after each unif_rand(), this gives another uniform from the same block.
static inline double weft_second_uniform(void) { return weft_uniform_of(weft_random_second_half); }

static inline double exp_rand(void) { return -log(unif_rand()); }

// sin(pi x) for |x| <= 1/2, by Taylor's series.
static inline double weft_sine_of_half_turns(double x) {
  double angle = M_PI * x, square = angle * angle;
  return angle + angle * square *
                     WEFT_POLY10(square, -1 / 6.0, 1 / 120.0, -1 / 5040.0, 1 / 362880.0, -1 / 39916800.0,
                                 1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0,
                                 -1 / 121645100408832000.0, 1 / 51090942171709440000.0);
}

// Box and Muller (1958): no branch, and no table to gather from. Half a circle gives every sine.
static inline double norm_rand(void) {
  double radius = sqrt(2 * exp_rand());
  return radius * weft_sine_of_half_turns(weft_second_uniform() - 0.5);
}

// A whole number from 0 to floor(n) - 1, or NaN unless n is from 1 to 2^52. It is the whole part of n times a
// fraction of 128 bits, so the chances are equal to one part in 2^76.
static inline double unif_index(double n) {
  // Between 2^52 and 2^53, a double's bits count units. Few processors convert 64-bit lanes.
  ulong count = as_ulong(floor(n) + 0x1p52) - as_ulong(0x1p52), bits = weft_random_bits();
  ulong index = mul_hi(count, bits), fraction = count * bits;
  if (fraction + count < count) index += fraction + mul_hi(count, weft_random_second_half) < fraction;
  return (n >= 1) & (n <= 0x1p52) ? as_double(index + as_ulong(0x1p52)) - 0x1p52 : NAN;
}
