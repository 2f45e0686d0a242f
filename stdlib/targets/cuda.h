// What generated code means on CUDA.
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#define GLOBAL
#define LOCAL
#define CONSTANT
#define LOCAL_DATA __shared__
// Not __constant__, which is small, and slow when threads read different elements.
#define CONSTANT_DATA static const __device__
#define UNIFORM_DATA __constant__
#define ASSEMBLY asm
#define RESTRICT __restrict__
#define FUNCTION static __device__
#define FUNCTION_APART static __device__ __noinline__
#define ENTRY_UP_TO(threads) extern "C" __global__ void __launch_bounds__(threads)
#define ROOMY_ENTRY_UP_TO(threads) extern "C" __global__ void __launch_bounds__(threads, 1)
#define ENTRY_FOR_GROUP(x, y, z) ENTRY_UP_TO((x) * (y) * (z))

#define THREAD_ID(axis) ((index)threadIdx.axis)
#define THREAD_COUNT(axis) ((index)blockDim.axis)
#define BLOCK_ID(axis) ((index)blockIdx.axis)
#define FENCE() __threadfence()

extern __shared__ __align__(16) char dynamic_local[];

FUNCTION i32 clz(i32 x) { return __clz(x); }
FUNCTION i64 clz(i64 x) { return __clzll(x); }
FUNCTION i32 popcount(i32 x) { return __popc(x); }
FUNCTION i64 popcount(i64 x) { return __popcll(x); }

FUNCTION i32 as_i32(i32 x) { return x; }
FUNCTION i64 as_i64(i64 x) { return x; }
FUNCTION i32 as_i32(f32 x) { return __float_as_int(x); }
FUNCTION i64 as_i64(f64 x) { return __double_as_longlong(x); }
FUNCTION f32 as_f32(i32 x) { return __int_as_float(x); }
FUNCTION f64 as_f64(i64 x) { return __longlong_as_double(x); }
FUNCTION u32 high_word(f64 x) { return __double2hiint(x); }
FUNCTION u32 low_word(f64 x) { return __double2loint(x); }
FUNCTION f64 from_words(u32 high, u32 low) { return __hiloint2double(high, low); }

// The hardware saturates, but gives 0 for NaN only from 32 bits to 32.
#define SATURATE_I32(x) (sizeof(x) == 4 ? __float2int_rz(x) : x == x ? __double2int_rz(x) : 0)
#define SATURATE_U32(x) (sizeof(x) == 4 ? __float2uint_rz(x) : x == x ? __double2uint_rz(x) : 0)
#define SATURATE_I64(x) (x != x ? 0 : sizeof(x) == 4 ? __float2ll_rz(x) : __double2ll_rz(x))
#define SATURATE_U64(x) (x != x ? 0 : sizeof(x) == 4 ? __float2ull_rz(x) : __double2ull_rz(x))

#define exchange_u32 atomicExch
#define exchange_u64 atomicExch
#define compare_exchange_u32 atomicCAS
#define compare_exchange_u64 atomicCAS
#define peek_u32(place) (*(volatile u32 *)(place))
#define peek_u64(place) (*(volatile u64 *)(place))

// The hardware's add flushes subnormals, which changes nothing unless the addend is tiny.
FUNCTION f32 atomic_add_f32(f32 *place, f32 addend) {
  if (!(fabsf(addend) < 0x1p-100f)) return atomicAdd(place, addend);
  for (u32 seen = peek_u32(place);;) {
    u32 expected = seen, wanted = as_i32(as_f32(seen) + addend);
    if (wanted != expected) seen = atomicCAS((u32 *)place, expected, wanted);
    if (seen == expected) return as_f32(seen);
  }
}

// Adds to one place queue up, so a whole warp that means the same place makes one add.
template <typename T> FUNCTION bool leads_sum(T *place, T &addend) {
  const u32 warp = 0xffffffff;
  if (__activemask() != warp || !__all_sync(warp, __shfl_sync(warp, (u64)place, 0) == (u64)place)) return true;
  for (int distance = 16; distance; distance /= 2) addend += __shfl_xor_sync(warp, addend, distance);
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32 == 0;
}
FUNCTION void sum_f32(f32 *place, f32 addend) {
  if (leads_sum(place, addend)) atomic_add_f32(place, addend);
}
FUNCTION void sum_f64(f64 *place, f64 addend) {
  if (leads_sum(place, addend)) atomicAdd(place, addend);
}

// The record is in host memory, so threads contend for, and watch, a word on the device.
#define FAULT_PARAMETERS fault_record *record, u32 *claim
#define FAULT_CLAIM claim
