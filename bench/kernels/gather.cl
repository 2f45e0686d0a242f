// A weighted look-up at random places of a table.
__kernel void gather(__global double *out, __global const double *table, __global const int *index,
                     __global const double *weight) {
    int i = get_global_id(0);
    out[i] = weight[i] * table[index[i]];
}
