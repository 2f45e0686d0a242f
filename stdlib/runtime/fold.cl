// Adds the rows that a chunked kernel has left to their target, in an order fixed by their number. T is the
// type of a cell. A cell that got nothing keeps its bits.

// For a few cells: a group for each.
__kernel void fold_by_groups(__global T *target, __global const T *rows, long cells, long chunks) {
  size_t cell = get_group_id(0);
  T sum = 0;
  for (long row = get_local_id(0); row < chunks; row += get_local_size(0)) sum += rows[row * cells + cell];
  sum = work_group_reduce_add(sum);
  if (get_local_id(0) == 0 && sum != 0) target[cell] += sum;
}

// For many: an item for each.
__kernel void fold_by_items(__global T *target, __global const T *rows, long cells, long chunks) {
  size_t cell = get_global_id(0);
  T sum = 0;
  for (long row = 0; row < chunks; row++) sum += rows[row * cells + cell];
  if (sum != 0) target[cell] += sum;
}
