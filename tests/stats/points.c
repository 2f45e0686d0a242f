#include "stats/accuracy.h"

#include <math.h>
#include <stdint.h>

double draw_between(double low, double high) {
  static uint64_t state = 7;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * (((double)(state >> 12) + 0.5) * 0x1p-52);
}

bool draw_chance(double probability) { return draw_between(0, 1) < probability; }

double draw_size(double low, double high) { return exp(draw_between(log(low), log(high))); }

double draw_shape(void) {
  if (draw_chance(0.25)) return ceil(draw_size(0.5, 80)) / 2;
  return draw_chance(0.3) ? draw_size(0.3, 50) : draw_size(1e-3, 1e6);
}

double draw_scale(void) {
  if (draw_chance(0.4)) return 1;
  return draw_chance(0.8) ? draw_size(1e-3, 1e3) : draw_size(1e-100, 1e100);
}

double draw_deviation(void) { return draw_chance(0.6) ? draw_between(-4, 4) : draw_between(-40, 40); }

double draw_probability(void) {
  if (draw_chance(0.4)) return draw_between(0, 1);
  if (draw_chance(0.3)) return 1 - draw_size(1e-15, 0.5);
  return draw_size(draw_chance(0.6) ? 1e-15 : 1e-300, 0.5);
}
