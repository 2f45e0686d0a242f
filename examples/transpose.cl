// Transposes a row-major matrix of rows by columns. A tile passes through local memory, so that neighbouring
// items both read and write neighbouring elements.
// Range: columns by rows, each rounded up to a multiple of TILE.
#define TILE 16

__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void transpose(global float *to, global const float *from, int rows, int columns) {
    local float tile[TILE][TILE + 1]; // The spare column spreads each column over a GPU's memory banks.
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    if (top + y < rows && left + x < columns) tile[y][x] = from[(top + y) * columns + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < columns && top + x < rows) to[(left + y) * rows + top + x] = tile[x][y];
}
