// Running sums of x, in place, like R's cumsum(). For more than GROUP elements: scan_groups on x, the whole
// scan again on `totals`, then add_totals.
// Range: n, rounded up to a multiple of GROUP. `totals` has an element for each group.
#define GROUP 64

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void scan_groups(global int *x, global int *totals, int n) {
    local int sums[GROUP];
    int i = get_global_id(0), own = get_local_id(0);

    sums[own] = i < n ? x[i] : 0;
    for (int reach = 1; reach < GROUP; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = own >= reach ? sums[own - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[own] += earlier;
    }
    if (i < n) x[i] = sums[own];
    if (own == GROUP - 1) totals[get_group_id(0)] = sums[own];
}

kernel void add_totals(global int *x, global const int *totals, int n) {
    int i = get_global_id(0);
    if (i >= GROUP && i < n) x[i] += totals[i / GROUP - 1];
}
