// Binary search, as in R's findInterval(): a chain of dependent reads.
__kernel void search(__global int *place, __global const double *x, __global const double *breaks, int n) {
    int i = get_global_id(0), low = 0, high = n;
    double value = x[i];
    while (low < high) {
        int middle = (low + high) / 2;
        if (breaks[middle] <= value) low = middle + 1;
        else high = middle;
    }
    place[i] = low;
}
