// c = a b, for row-major a (rows by inner) and b (inner by columns). A group shares a tile of each in local
// memory, so that it reads an element once and not TILE times.
// Range: columns by rows, each rounded up to a multiple of TILE.
#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void product(global float *c, global const float *a, global const float *b, int rows, int inner, int columns) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);

    float sum = 0;
    for (int start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] = start + y < inner && column < columns ? b[(start + y) * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < rows && column < columns) c[row * columns + column] = sum;
}
