// Barriers, with what is alive across them and who reaches them. `in` holds numbers from 0 to 99.
#define KERNEL(name) __kernel void name(__global int *out, __global const int *in)
#define ID (get_global_id(0) + get_global_size(0) * get_global_id(1))
#define ME (get_local_id(0) + get_local_size(0) * get_local_id(1))
#define ITEMS (get_local_size(0) * get_local_size(1))

int from_next(__local int *slots, int value) {
  slots[ME] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  value = slots[(ME + 1) % ITEMS];
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

KERNEL(alive) {
  __local int slots[128];
  int i = ID, kept[500], row = get_local_id(1);
  double third = in[i] / 3.0;
  bool is_large = in[i] > 50;
  for (int k = 0; k < 500; k++) kept[k] = k * i;
  int sum = from_next(slots, in[i]);
  for (int outer = 0; outer < in[0] % 3 + 2; outer++) {
    for (int inner = 0; inner < outer + get_group_id(0) % 3; inner++) {
      if (inner == 2) continue;
      sum += from_next(slots, sum % 100) + kept[sum % 500];
      if (inner == 3) break;
    }
    if (get_group_id(0) & 1) sum += from_next(slots, row); else row += from_next(slots, outer);
  }
  out[i] = sum + (int)third + is_large + row + kept[in[i]];
}

// The conditions are the same for the whole group, but the compiler cannot know it.
KERNEL(disguised) {
  __local int slots[128];
  int i = ID, turns = (in[i] + 1) / (in[i] + 1) * (get_group_id(0) % 4), sum = in[i];
  for (int k = 0; k < turns; k++) {
    if (k + turns == 4) break;
    sum += from_next(slots, sum);
  }
  if (turns & 1) sum -= from_next(slots, 3); else sum *= from_next(slots, ME);
  out[i] = sum;
}

KERNEL(returns) {
  __local int count;
  int i = ID;
  if (ME == 0) count = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (in[i] % 4 == 0) return;
  for (int turn = 0;; turn++) {
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] += count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (turn == in[i] % 7) return;
  }
}

KERNEL(collectives) {
  int i = ID;
  int first = work_group_broadcast(in[i], 0, 0);
  if (in[i] % 3 == 0) return;
  out[i] = first + 100 * work_group_reduce_max(in[i]) + 3 * work_group_scan_exclusive_add(in[i]) +
           (int)work_group_scan_inclusive_min((double)in[i]) + work_group_any(in[i] == 97);
}

// For partial groups: the slots of surplus items are zero, in every group.
KERNEL(neighbours) {
  __local int slots[128];
  int i = ID, sum = 0;
  slots[ME] = in[i] + 1;
  for (int turn = 0; turn < in[0] % 2 + 1; turn++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < ITEMS; k++) sum += slots[k];
  }
  out[i] = sum * 1000 + ITEMS;
}

// Each old value is given to one item, so their sum is known.
KERNEL(tickets) {
  __local int next, total;
  if (ME == 0) next = total = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&total, atomic_inc(&next));
  for (int seen = 0, old; (old = atomic_cmpxchg(&out[0], seen, seen + in[ID])) != seen;) seen = old;
  atomic_add(&out[2], atomic_inc(&out[1]));
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID + 3] = total;
}

// Its lock makes `cpu` run one item at a time. Between two barriers, each does the same to its own array.
KERNEL(alone) {
  __local int slots[128];
  int own[100], place = from_next(slots, in[ID] % 50);
  for (int k = 0; k < in[0] % 50 + 50; k++) own[k] = k + 7;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int seen = 0, old; (old = atomic_cmpxchg(&out[0], seen, seen + 1)) != seen;) seen = old;
  out[ID + 1] = own[place];
}
