// The binomial and negative binomial distribution and quantile functions, from the incomplete beta function.
#pragma once
#include <weft/stats/beta_tail.h>
#include <weft/stats/gamma.h>
#include <weft/stats/search.h>

// The count that x stands for. R lets it fall a little short of a whole number.
static inline double weft_count_at(double x) { return floor(x + 1e-7); }

// A guess at a count's quantile (Cornish and Fisher). `skew` is the third cumulant over the variance.
static inline double weft_count_guess(double p, double mean, double variance, double skew, int lower_tail,
                                      int log_p) {
  double z = qnorm(p, 0, 1, lower_tail, log_p);
  return mean + sqrt(variance) * z + skew * (z * z - 1) / 6 + 0.5;
}

// A p from another library's distribution function, such as R's, is that of a count that is off by a few
// ulps. For large counts that outgrows the search's own slack, so the search asks about a count larger by
// this much.
static inline double weft_count_slack(double k, double ulps) { return fmin(ulps * DBL_EPSILON * k, 1e-4); }

static inline double pbinom(double x, double n, double prob, int lower_tail, int log_p) {
  if (isnan(x) | isnan(n) | isnan(prob)) return x + n + prob;
  if ((n < 0) | (n == INFINITY) | !weft_is_whole(n) | (prob < 0) | (prob > 1)) return NAN;
  double k = weft_count_at(x);
  n = rint(n);
  if ((x < 0) | (k >= n) | (prob == 0) | (prob == 1))
    return weft_outside((x >= 0) & (k >= n * prob), lower_tail, log_p);
  return weft_beta_probability(k + 1, n - k, weft_beta_point_at(prob), !lower_tail, log_p);
}

static inline double qbinom(double p, double n, double prob, int lower_tail, int log_p) {
  if (isnan(p) | isnan(n) | isnan(prob)) return p + n + prob;
  n = rint(n); // Unlike pbinom(), R's qbinom() rounds any size.
  if ((n < 0) | (n == INFINITY) | (prob < 0) | (prob > 1)) return NAN;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, n, lower_tail, log_p);
  if ((n == 0) | (prob == 0) | (prob == 1)) return n * prob;

  double guess = weft_count_guess(p, n * prob, n * prob * (1 - prob), 1 - 2 * prob, lower_tail, log_p);
  weft_search search = weft_search_start(p, lower_tail, log_p, guess, n);
  weft_beta_point point = weft_beta_point_at(prob);
  while (search.open) {
    double k = search.at, rest = n - k, slack = weft_count_slack(fmin(k, rest), 4),
           tail = weft_outside(true, lower_tail, log_p);
    if (rest > 0) tail = weft_beta_probability(k + 1 + slack, rest - slack, point, !lower_tail, log_p);
    search = weft_search_step(search, tail);
  }
  return search.high;
}

static inline double pnbinom(double x, double size, double prob, int lower_tail, int log_p) {
  if (isnan(x) | isnan(size) | isnan(prob)) return x + size + prob;
  if ((size < 0) | (size == INFINITY) | (prob <= 0) | (prob > 1)) return NAN;
  if ((x < 0) | (x == INFINITY) | (size == 0) | (prob == 1)) return weft_outside(x >= 0, lower_tail, log_p);
  return weft_beta_probability(size, weft_count_at(x) + 1, weft_beta_point_at(prob), lower_tail, log_p);
}

static inline double pnbinom_mu(double x, double size, double mu, int lower_tail, int log_p) {
  if (isnan(x) | isnan(size) | isnan(mu)) return x + size + mu;
  if ((size < 0) | (mu < 0) | (mu == INFINITY)) return NAN;
  if ((x < 0) | (x == INFINITY) | (size == 0) | (mu == 0)) return weft_outside(x >= 0, lower_tail, log_p);
  if (size == INFINITY) return ppois(x, mu, lower_tail, log_p);
  return weft_beta_probability(size, weft_count_at(x) + 1, weft_beta_point_of_odds(size, 1, mu), lower_tail,
                               log_p);
}

// `point` is the probability of success, and `odds` those of failure.
static inline double weft_nbinom_quantile(double p, double size, weft_beta_point point, double odds,
                                          int lower_tail, int log_p) {
  double mean = size * odds,
         guess = weft_count_guess(p, mean, mean * (1 + odds), 1 + 2 * odds, lower_tail, log_p);
  weft_search search = weft_search_start(p, lower_tail, log_p, guess, INFINITY);
  while (search.open) {
    // With a small size, an upper tail of a few percent is had by subtraction, and is less precise.
    double next = search.at + 1 + weft_count_slack(search.at, size < 2 ? 128 : 4);
    search = weft_search_step(search, weft_beta_probability(size, next, point, lower_tail, log_p));
  }
  return search.high;
}

static inline double qnbinom(double p, double size, double prob, int lower_tail, int log_p) {
  if (isnan(p) | isnan(size) | isnan(prob)) return p + size + prob;
  if ((size == 0) & (prob == 0)) return 0;
  if ((size < 0) | (prob <= 0) | (prob > 1)) return NAN;
  if ((size == 0) | (prob == 1)) return 0;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (size == INFINITY) return NAN;
  return weft_nbinom_quantile(p, size, weft_beta_point_at(prob), (1 - prob) / prob, lower_tail, log_p);
}

static inline double qnbinom_mu(double p, double size, double mu, int lower_tail, int log_p) {
  if (isnan(p) | isnan(size) | isnan(mu)) return p + size + mu;
  if (size == INFINITY) return qpois(p, mu, lower_tail, log_p);
  if ((size == 0) | (mu == 0)) return 0;
  if ((size < 0) | (mu < 0)) return NAN;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, 0, INFINITY, lower_tail, log_p);
  if (mu == INFINITY) return NAN;
  return weft_nbinom_quantile(p, size, weft_beta_point_of_odds(size, 1, mu), mu / size, lower_tail, log_p);
}
