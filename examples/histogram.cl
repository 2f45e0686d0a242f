// Adds to counts[k] the number of x in [k, k + 1), for k below bins. Other values, NaN too, are left out. Each
// group counts in local memory first, so that few atomics reach global memory.
// Range and group: any. `own` has room for `bins` elements.
kernel void histogram(global int *counts, int bins, global const float *x, int n, local int *own) {
    for (int k = get_local_id(0); k < bins; k += get_local_size(0)) own[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        if (x[i] >= 0 && x[i] < bins) atomic_inc(&own[(int)x[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int k = get_local_id(0); k < bins; k += get_local_size(0)) atomic_add(&counts[k], own[k]);
}
