#include "check.cl"
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

void synchronise(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

BEGIN
  int group = get_group_id(0);
  CHECK(get_work_dim() == 1 && get_num_groups(0) == 2 && get_global_size(zero) == 2 * GROUP);
  CHECK(id == group * get_local_size(0) + lid + get_global_offset(0));
  CHECK(get_global_id(one) == 0 && get_local_size(2 * one) == 1 && get_global_size(1) == 1);

  __local int counter, bits, lowest, tickets[GROUP];
  __local uint highest;
  __local long wide[2];
  if (lid == 0) counter = bits = lowest = highest = wide[0] = wide[1] = 0;
  synchronise();
  tickets[atomic_inc(&counter)] = 1;
  atomic_or(&bits, 1 << lid);
  atomic_min(&lowest, 3 - lid);
  atomic_max(&highest, 3 - lid);
  atom_add(&wide[0], 1L << 33);
  atom_min(&wide[1], -((long)lid << 40));
  mem_fence(CLK_LOCAL_MEM_FENCE);
  synchronise();
  CHECK(counter == GROUP && tickets[lid] == 1 && bits == 255 && lowest == -4 && highest == UINT_MAX);
  CHECK(wide[0] == 1L << 36 && wide[1] == -(7L << 40));

  volatile __global int *mine = shared + id;
  CHECK(atomic_add(mine, 12) == 0 && atomic_sub(mine, 2) == 12 && atomic_dec(mine) == 10);
  CHECK(atomic_and(mine, 12) == 9 && atomic_xor(mine, 3) == 8 && atom_xchg(mine, 5) == 11);
  CHECK(atomic_cmpxchg(mine, 4, 0) == 5 && atomic_cmpxchg(mine, 5, id) == 5 && *mine == id);
  __global float *real = (__global float *)shared + 16 + id;
  CHECK(atomic_xchg(real, 1.5f) == 0 && *real == 1.5f);
  synchronise();

  __local int tile[GROUP], every_other[GROUP / 2];
  __global int *ours = shared + group * GROUP;
  prefetch(ours, GROUP);
  event_t copied = async_work_group_copy(tile, ours, GROUP, 0);
  copied = async_work_group_strided_copy(every_other, ours, GROUP / 2, 2, copied);
  wait_group_events(1, &copied);
  CHECK(tile[GROUP - 1 - lid] == group * GROUP + 7 - lid && every_other[lid / 2] == (id & ~1));
  copied = async_work_group_strided_copy(ours + 32, tile, GROUP / 2, 2, 0);
  wait_group_events(1, &copied);
  synchronise();
  CHECK(ours[32 + lid] == (lid & 1 ? 0 : group * GROUP + lid / 2));
END
