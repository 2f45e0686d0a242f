// Integer mixing: rounds of 64-bit multiplies and shifts, then a remainder by a number given at launch.
__kernel void hash(__global int *bucket, __global const int *key, int rounds, int buckets) {
    int i = get_global_id(0);
    ulong h = key[i];
    for (int r = 0; r < rounds; r++) {
        h += 0x9e3779b97f4a7c15UL;
        h = (h ^ (h >> 30)) * 0xbf58476d1ce4e5b9UL;
        h = (h ^ (h >> 27)) * 0x94d049bb133111ebUL;
    }
    bucket[i] = (uint)(h >> 32) % (uint)buckets;
}
