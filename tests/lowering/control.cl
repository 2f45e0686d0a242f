// Control flow that differs between neighbouring items. `in` holds numbers from 0 to 99.
#define KERNEL(name) __kernel void name(__global int *out, __global const int *in)
#define ID (get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2)))

KERNEL(exits) {
  int i = ID, sum = 0, last = -1, k;
  for (k = 0; k < 40; k++) {
    if (in[i + k] % 5 == 0) continue;
    for (int j = 0; j < 7; j++) {
      if (in[i + j] > 90) break;
      if (in[i + k + j] == 42) { out[i] = -sum; return; }
      last = j;
      sum += in[j];
    }
    if (sum > 3000 + in[i]) break;
  }
  out[i] = sum * 1000 + k * 10 + last;
}

KERNEL(jumps) {
  int i = ID, n = in[i], steps = 0;
  if (n & 1) goto odd;
  while (n > 1) {
    n /= 2;
    if (++steps > 50) goto done;
    if (!(n & 1) || n == 1) continue;
  odd:
    n = 3 * n + 1;
  }
  int turns = (in[i] + 3) / 4;
  switch (in[i] % 4) {
  case 0: do { steps += 100;
  case 3:      steps += 200;
  case 2:      steps += 400;
  case 1:      steps += 800;
          } while (--turns > 0);
  }
done:
  out[i] = steps;
}

// Idle lanes would divide by zero, and read far outside the buffer.
KERNEL(guards) {
  int i = ID, d = in[i] % 3, far = d ? i : i + 2000000000, result = 0;
  if (d) result = 1000 / d + in[far] + (int)(1000L % d);
  if (in[0] > 100) result += in[-1000000] / (in[1] - in[1]);
  uint before = (uint)i - 1;
  if (i > 0) result += in[before];
  out[i] = result;
}

KERNEL(arrays) {
  int i = ID, big[3000], small[4] = {1, 2, 3, 4};
  struct { char tag; double weight; short pair[2]; } mixed[3];
  for (int k = 0; k < 3000; k++) big[k] = k ^ i;
  for (int k = 0; k < 3; k++) mixed[k].tag = i + k, mixed[k].weight = k, mixed[k].pair[0] = mixed[k].pair[1] = -k;
  int *either = in[i] & 1 ? big : small;
  either[in[i] % 4] += 7;
  mixed[in[i] % 3].pair[i & 1] = 9;
  out[i] = big[in[i] * 29] + big[3] + small[2] + mixed[i % 3].tag + (int)mixed[in[i] % 3].weight + mixed[1].pair[1];
}

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
bool is_odd(int n);
bool is_even(int n) { return n == 0 || is_odd(n - 1); }
bool is_odd(int n) { return n != 0 && is_even(n - 1); }
void tree_sum(__global const int *from, int count, long *total) {
  long parts[2] = {*from, 0};
  for (int side = 0; side < 2 && count > 1; side++)
    tree_sum(from + side * (count / 2), side ? count - count / 2 : count / 2, &parts[side]);
  *total = parts[0] + parts[1];
}

KERNEL(recursion) {
  int i = ID;
  long total = 0;
  tree_sum(in + i, in[i] + 1, &total);
  out[i] = fibonacci(in[i] % 11) * 100000 + is_even(in[i] * 9) * 10000 + total;
}

#define TWICE(x) x x
int next_ticket(int step) {
  static int counter = 5;
  uint mix = counter;
  TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(TWICE(mix = (mix ^ mix >> 3) * 77 + step;)))))))
  return counter += mix % 10;
}

// Large enough to stay a call, which only some lanes make.
KERNEL(calls) {
  int i = ID, sum = next_ticket(1);
  for (int k = 0; k < in[i] % 4; k++) sum += next_ticket(k);
  if (in[i] > 50) sum += next_ticket(i) * next_ticket(0) * 0;
  out[i] = sum + next_ticket(2);
}
