// A 5 by 5 filter over an image whose edges repeat: indices that are contiguous except at the border.
__kernel void convolve(__global float *out, __global const float *image, __global const float *filter,
                       int width, int height) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += filter[(dy + 2) * 5 + dx + 2] *
                   image[clamp(row + dy, 0, height - 1) * width + clamp(col + dx, 0, width - 1)];
    out[row * width + col] = sum;
}
