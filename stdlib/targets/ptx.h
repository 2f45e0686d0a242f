// Instructions of NVIDIA's GPUs, which its CUDA and its OpenCL both take.

// __syncthreads() and barrier() promise that a warp arrives as one, which a thread that faults and exits may
// break. With the former, ptxas 13.0 gave wrong numbers after a divergent loop that held a check.
#define BARRIER() ASSEMBLY volatile("barrier.sync 0;" ::: "memory")

#define FAULT_HANDLER FUNCTION_APART
#define AFTER_FAULT()                                                                                        \
  ASSEMBLY volatile("exit;" ::: "memory");                                                                   \
  __builtin_unreachable()

#define ASSUME_ALIGNED(buffer, bytes) __builtin_assume(((u64)buffer & (bytes - 1)) == 0)

#define PREFETCH(buffer, offset, size)                                                                       \
  if (offset < size) ASSEMBLY volatile("prefetch.global.L2 [%0];" ::"l"((u64)buffer + offset))

// For an argument that is not subnormal.
FUNCTION f32 plain_rsqrt(f32 x) {
  f32 root;
  ASSEMBLY("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}
