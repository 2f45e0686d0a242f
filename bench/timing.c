#include "timing.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

// In seconds. A run as long as `long_run` needs no warming up.
static const double shortest_turn = 0.02, long_run = 0.2, most_for_a_runner = 2;
static const double idle_window = 0.004, longest_wait = 0.5;

static void wait_until_idle(void) {
  for (double start = clock_now(); clock_now() - start < longest_wait;) {
    clock_t before = clock();
    clock_sleep(idle_window);
    if ((double)(clock() - before) / CLOCKS_PER_SEC < idle_window / 10) return;
  }
}

static weft_status take_turn(runner *r) {
  wait_until_idle();
  double fastest = INFINITY;
  double spent = 0;
  for (int runs = 0; spent < (runs < 2 ? long_run : shortest_turn); runs++) {
    double start = clock_now();
    weft_status status = r->run(r->context);
    if (status != WEFT_OK) return status;
    double seconds = clock_now() - start;
    fastest = fmin(fastest, seconds);
    spent += seconds;
  }
  r->turn_seconds[r->turns++] = fastest;
  return WEFT_OK;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sum_up(runner *r) {
  qsort(r->turn_seconds, (size_t)r->turns, sizeof(double), compare_times);
  r->seconds = r->turn_seconds[(r->turns - 1) / 2];
  r->fastest = r->turn_seconds[0];
}

weft_status time_in_rounds(runner *runners, size_t count, int rounds) {
  for (int round = 0; round < rounds; round++) {
    for (size_t i = 0; i < count; i++) {
      runner *r = &runners[(i + (size_t)round) % count];
      if (r->turns * r->seconds > most_for_a_runner) continue;
      weft_status status = take_turn(r);
      if (status != WEFT_OK) return status;
      sum_up(r);
    }
  }
  return WEFT_OK;
}
