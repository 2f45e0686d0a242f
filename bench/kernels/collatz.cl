// Steps of the 3n + 1 map down to 1: a long loop whose length and branches differ between neighbours.
__kernel void collatz(__global int *steps, __global const int *start) {
    int i = get_global_id(0), count = 0;
    ulong n = start[i] + 1;
    while (n != 1) {
        if (n % 2 == 0) n /= 2;
        else n = 3 * n + 1;
        count++;
    }
    steps[i] = count;
}
