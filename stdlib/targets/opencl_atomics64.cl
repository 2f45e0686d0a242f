
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define exchange_u64 atom_xchg
#define compare_exchange_u64 atom_cmpxchg
#define peek_u64(place) atom_cmpxchg(place, 0UL, 0UL)
