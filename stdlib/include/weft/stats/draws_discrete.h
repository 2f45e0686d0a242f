// Draws from the discrete distributions. Counts are doubles, and are rounded past 2^53.
#pragma once
#include <weft/stats/draws.h>
#include <weft/stats/special.h>

// Below this mean, a search from zero is quicker than rejection, whose hats need at least this much.
#define WEFT_LEAST_MEAN_TO_REJECT 10

// Inversion, where 0 has the given chance and k + 1 has (a - b k) / (k + 1) times that of k. If rounding
// leaves some of the uniform over, the search ends where the tail has become smaller than that rounding.
static inline double weft_search_count(double chance, double a, double b) {
  double rest = unif_rand(), count = 0;
  for (int k = 1; k < WEFT_MOST_TRIES; k++) {
    if ((rest <= chance) | (chance < 0x1p-56)) return count;
    rest -= chance;
    chance *= (a - b * count) * (1.0 / k);
    count++;
  }
  return NAN;
}

// The whole part of centre + offset, without the rounding that a large centre would bring.
static inline double weft_count_near(double centre, double offset) {
  return floor(centre) + floor((centre - floor(centre)) + offset);
}

// The mean times Poisson's probability of a count that is `excess` above it, by Stirling's formula at
// count + 1. It has no special case, and so is far less code than dpois().
static inline double weft_count_weight(double count, double excess) {
  double x = count + 1;
  return sqrt(x * (0.5 * M_1_PI)) * exp(x * weft_log1pmx(-(excess + 1) / x) - weft_stirling_rest(x));
}

// PTRS (Hörmann, 1993, "The transformed rejection method for generating Poisson random variables"). The shift
// is often given as 0.43, but then the hat and the squeeze cut the probabilities by up to 0.6%.
static inline double weft_reject_poisson(double mean) {
  double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
  double height = 1.1239 + 1.1328 / (b - 3.4), squeeze = 0.9277 - 3.6224 / (b - 2), unit = 1 / mean;
  for (int tries = 0; tries < WEFT_MOST_TRIES; tries++) {
    double u = unif_rand() - 0.5, v = weft_second_uniform(), margin = 0.5 - fabs(u), stretch = 1 / margin;
    double count = weft_count_near(mean, (2 * a * stretch + b) * u + 0.445);
    if ((margin >= 0.07) & (v <= squeeze)) return count;
    if (count >= 0 &&
        v * height <= (a * stretch * stretch + b) * (weft_count_weight(count, count - mean) * unit))
      return count;
  }
  return NAN;
}

// Binomial probabilities are in proportion to Poisson's for the successes times Poisson's for the failures.
static inline double weft_split_weight(double count, double n, double mean) {
  return weft_count_weight(count, count - mean) * weft_count_weight(n - count, mean - count);
}

// BTRS (Hörmann, 1993, "The generation of binomial random variates"), for p <= 1/2.
static inline double weft_reject_binomial(double n, double p) {
  double mean = n * p, deviation = sqrt(mean * (1 - p)), b = 1.15 + 2.53 * deviation;
  double a = -0.0873 + 0.0248 * b + 0.01 * p, height = (2.83 + 5.1 / b) * deviation, squeeze = 0.92 - 4.2 / b;
  double unit = 1 / weft_split_weight(weft_count_near(mean, p), n, mean);
  for (int tries = 0; tries < WEFT_MOST_TRIES; tries++) {
    double u = unif_rand() - 0.5, v = weft_second_uniform(), margin = 0.5 - fabs(u), stretch = 1 / margin;
    double count = weft_count_near(mean, (2 * a * stretch + b) * u + 0.5);
    if ((margin >= 0.07) & (v <= squeeze)) return count;
    if ((count >= 0) & (count <= n) &&
        v * height <= (a * stretch * stretch + b) * (weft_split_weight(count, n, mean) * unit))
      return count;
  }
  return NAN;
}

static inline double rpois(double lambda) {
  if (!weft_is_scale(lambda)) return NAN;
  if (lambda >= WEFT_LEAST_MEAN_TO_REJECT) return weft_reject_poisson(lambda);
  return weft_search_count(exp(-lambda), lambda, 0);
}

static inline double rbinom(double n, double p) {
  if (!(weft_is_scale(n) & (n == floor(n)) & (p >= 0) & (p <= 1))) return NAN;
  double rarer = fmin(p, 1 - p), odds = rarer / (1 - rarer);
  double count = n * rarer >= WEFT_LEAST_MEAN_TO_REJECT
                     ? weft_reject_binomial(n, rarer)
                     : fmin(weft_search_count(exp(n * log1p(-rarer)), n * odds, odds), n);
  return p > 0.5 ? n - count : count;
}

static inline double rgeom(double p) {
  double count = floor(exp_rand() / -log1p(-p));
  return (p > 0) & (p <= 1) ? count : NAN;
}

// A Poisson count whose mean is a gamma variate. As in R, an infinite size stands for half the largest
// double.
static inline double rnbinom(double size, double prob) {
  double count = rpois(rgamma(size == INFINITY ? DBL_MAX / 2 : size, 1 - prob) / prob);
  return (size > 0) & (prob > 0) & (prob <= 1) ? count : NAN;
}

static inline double rnbinom_mu(double size, double mu) {
  double shape = fmin(size, 0x1p200), count = rpois(rgamma(shape, mu / fmax(shape, 1)) / fmin(shape, 1));
  return (size > 0) & weft_is_scale(mu) ? count : NAN;
}
