// The plain transpose of a row-major matrix: contiguous reads, and writes a whole row apart.
__kernel void transpose(__global float *out, __global const float *in, int rows, int cols) {
    int col = get_global_id(0), row = get_global_id(1);
    out[col * rows + row] = in[row * cols + col];
}
