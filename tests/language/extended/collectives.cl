#include "check.cl"

BEGIN
  CHECK(work_group_reduce_add(lid) == 28 && work_group_reduce_min(2.5f - lid) == -4.5f);
  CHECK(work_group_reduce_max((uint)(3 - lid)) == UINT_MAX && work_group_reduce_max(3L - lid) == 3);
  CHECK(work_group_scan_inclusive_add(0.5 * lid) == lid * (lid + 1) / 4.0 && work_group_scan_exclusive_add(2) == 2 * lid);
  CHECK(work_group_scan_exclusive_min(-lid) == (lid ? 1 - lid : INT_MAX) && work_group_scan_inclusive_max(lid & 3) == min(lid, 3));
  CHECK(work_group_broadcast(id, 3) == id - lid + 3 && work_group_broadcast(1.5f * lid, 2, 0) == 3);
  CHECK(work_group_any(lid == 5) && !work_group_any(zero) && work_group_all(lid - 9) && !work_group_all(lid));
  CHECK(get_local_linear_id() == lid && get_global_linear_id() == id);

  __local float sum, lowest;
  __local double highest;
  if (lid == 0) sum = lowest = highest = 0;
  work_group_barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&sum, 0.5f * lid);
  atomic_sub(&sum, 1);
  atomic_min(&lowest, 2.5f - lid);
  atomic_max(&highest, lid - 0.25);
  barrier(CLK_LOCAL_MEM_FENCE);
  CHECK(sum == 6 && lowest == -4.5f && highest == 6.75);
END
