// What generated code means in OpenCL.
#pragma OPENCL FP_CONTRACT OFF

typedef char i8;
typedef uchar u8;
typedef short i16;
typedef ushort u16;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;
typedef float f32;
// A driver aligns a __local argument for the type that it points to.
typedef uint4 aligned_bytes;

#define GLOBAL __global
#define LOCAL __local
#define CONSTANT __constant
#define LOCAL_DATA __local
#define CONSTANT_DATA __constant
#define ASSEMBLY __asm__
#define RESTRICT restrict
#define FUNCTION static
#define FUNCTION_APART static __attribute__((noinline))
#define ENTRY_UP_TO(threads) __kernel void
#define ROOMY_ENTRY_UP_TO ENTRY_UP_TO
#define ENTRY_FOR_GROUP(x, y, z) __kernel __attribute__((reqd_work_group_size(x, y, z))) void

enum { AXIS_x, AXIS_y, AXIS_z };
#define THREAD_ID(axis) ((index)get_local_id(AXIS_##axis))
#define THREAD_COUNT(axis) ((index)get_local_size(AXIS_##axis))
#define BLOCK_ID(axis) ((index)get_group_id(AXIS_##axis))
#define FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define as_i32 as_int
#define as_i64 as_long
#define as_f32 as_float

// Drivers' own saturating conversions differ at the limits, and for NaN.
#define SATURATE_I32(x) (x >= 0x1p31f ? INT_MAX : x > -0x1p31f ? (i32)x : x < 0 ? INT_MIN : 0)
#define SATURATE_I64(x) (x >= 0x1p63f ? LONG_MAX : x > -0x1p63f ? (i64)x : x < 0 ? LONG_MIN : 0)
#define SATURATE_U32(x) (x >= 0x1p32f ? UINT_MAX : x > 0 ? (u32)x : 0)
#define SATURATE_U64(x) (x >= 0x1p64f ? ULONG_MAX : x > 0 ? (u64)x : 0)

#define exchange_u32 atomic_xchg
#define compare_exchange_u32 atomic_cmpxchg
#define peek_u32(place) atomic_cmpxchg(place, 0U, 0U)

#define FAULT_PARAMETERS __global fault_record *record
#define FAULT_CLAIM (&record->site)

// LEAVE_AFTER_FAULT, for a loop that the whole group goes round in step.
#define LEAVE_TOGETHER_AFTER_FAULT(laps)                                                                     \
  if (THREAD_ID(x) + THREAD_ID(y) + THREAD_ID(z) == 0)                                                       \
    group_leaves = ++laps % 1024 == 0 && peek_u32(FAULT_CLAIM);                                              \
  BARRIER();                                                                                                 \
  if (group_leaves) return;                                                                                  \
  BARRIER()

// LEAVE_AFTER_FAULT, for one item that has a barrier ahead. OpenCL does not allow that, though NVIDIA's and
// AMD's barriers pass over a thread that has ended; so it is kept for a wait that would otherwise never end.
#define LEAVE_IF_STUCK(laps)                                                                                 \
  if (++laps % 65536 == 0 && peek_u32(FAULT_CLAIM)) return
