// A sparse matrix, in compressed rows of uneven length, times a vector. One row per item.
__kernel void sparse(__global double *y, __global const int *row_start, __global const int *column,
                     __global const double *value, __global const double *x) {
    int row = get_global_id(0);
    double sum = 0.0;
    for (int k = row_start[row]; k < row_start[row + 1]; k++) sum += value[k] * x[column[k]];
    y[row] = sum;
}
