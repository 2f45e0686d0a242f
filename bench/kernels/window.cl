// A weighted moving average of a short series: a short inner loop over a small range.
__kernel void window(__global double *smooth, __global const double *x, __global const double *weight, int width) {
    int i = get_global_id(0);
    double sum = 0.0;
    for (int k = 0; k < width; k++) sum += weight[k] * x[i + k];
    smooth[i] = sum;
}
