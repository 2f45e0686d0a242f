#include "check.cl"

int classify(int x) {
  int score = 0;
  switch (x) {
  case -1: return 100;
  case 0:
  case 1: score += 1;
  default: score += 10;
  case 5: score += 20; break;
  case 2 * 3: {
    switch (x * 1000000000000L) {
    case 6000000000000L: score = 6; break;
    case 0: score = -6;
    }
    score *= 2;
  }
  }
  return score;
}

int ladder(int x) {
  int y;
  if (x == 0) y = 10;
  else if (x == 1) y = 11;
  else if (x == 2) return 12;
  else if (x == 3) y = 13;
  else if (x == 4) y = 14;
  else if (x < 8) y = 15;
  else y = 16;
  return y;
}

// Jumps into the middle of a loop, as Duff's device does.
int count_in_threes(int n) {
  int total = 0, turns = (n + 2) / 3;
  switch (n % 3) {
  case 0:
    do {
      total++;
    case 2: total++;
    case 1: total++;
    } while (--turns > 0);
  }
  return total;
}

int collatz(int n) {
  int steps = 0;
  if (n & 1) goto odd;
  while (n != 1) {
    if (n % 2 == 0) {
      n /= 2;
    } else {
    odd:
      if (n == 1) goto done;
      n = 3 * n + 1;
    }
    steps++;
  }
done:
  return steps;
}

int triangle(int n) {
  int sum = 0;
again:
  sum += n;
  if (n-- > 0) goto again;
  return sum;
}

__constant int scores[] = {100, 31, 31, 30, 30, 30, 20, 12};
__constant int steps[] = {0, 1, 7, 2, 5, 8, 16, 3};

BEGIN
  CHECK(classify(lid - 1) == scores[lid]);
  CHECK(ladder(id) == (id < 5 ? 10 + id : id < 8 ? 15 : 16));
  CHECK(count_in_threes(id + 1) == id + 1);
  CHECK(collatz(lid + 1) == steps[lid]);
  CHECK(triangle(id) == id * (id + 1) / 2);

  int sum = 0, k = 0;
  for (int i = 0, j = 10; i < j; i++, j--) {
    if (i == 1) continue;
    switch (i) {
    case 2: continue;
    case 3: break;
    default: sum += 100;
    }
    sum += j;
  }
  CHECK(sum == 223);
  do {
    if (++k < lid) continue;
  } while (k < 3);
  CHECK(k == 3);
  do {
    if (id & 1) continue;
    k = 0;
  } while (0);
  CHECK(k == 3 * (id & 1));
  for (k = 0;; k++)
    if (k == id) break;
  CHECK(k == id);

  sum = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) sum += i;
#pragma unroll GROUP / 2
  for (int i = 0; i < id; i++) sum++;
  _Pragma("nounroll") while (k--) sum++;
  CHECK(sum == 6 + 2 * id);

  int shadow = 1;
  {
    int shadow = 2;
    typedef float k;
    k half_of = shadow / 4.0f;
    CHECK(half_of == 0.5f);
  }
  if (zero)
    if (one) shadow = 5;
    else shadow = 6;
  CHECK(shadow == 1);
END
