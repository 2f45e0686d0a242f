// The quantile of a distribution on the whole numbers: the least k whose tail reaches p. From a guess, the
// search strides ever faster until it passes k, and then bisects. That takes two evaluations if the guess is
// k or k - 1, and 120 at most. The caller evaluates the distribution, in one place:
//
//   weft_search search = weft_search_start(p, lower_tail, log_p, guess, n);
//   while (search.open) search = weft_search_step(search, pbinom(search.at, n, prob, lower_tail, log_p));
//   return search.high;
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
  double at;        // Where the tail is wanted next.
  double low, high; // The quantile is above `low`, and at most `high`.
  double stride, growth;
  double sign, target; // A tail has reached p when sign * tail >= target.
  int open;
} weft_search;

// How far a tail may fall short of p and still count as p, which may come from another library's function.
// Its error is relative to the smaller tail, and grows with that tail's logarithm. Near 1, p is also rounded,
// and is forgiven that up to a small part of what the tail changes by from k to k + 1.
static inline double weft_search_slack(double p, int log_p, double k) {
  double size = log_p ? fmin(-p, 1.0) : fmin(p, 1 - p);
  double depth = log_p && p < -1 ? -p : -log(size);
  return size * (2e-14 + 1e-14 * depth) + fmin(2 * DBL_EPSILON * fabs(p), size * (4 / (k + 8) + 1e-9));
}

// p is strictly between the probabilities 0 and 1. `largest` ends the support, and may be infinite. Any guess
// will do, NaN too.
static inline weft_search weft_search_start(double p, int lower_tail, int log_p, double guess,
                                            double largest) {
  weft_search search;
  search.at = fmin(fmax(floor(guess), 0.0), fmin(largest, DBL_MAX));
  search.low = -1;
  search.high = largest;
  search.stride = fmax(1.0, floor(search.at * DBL_EPSILON));
  search.growth = 1;
  search.sign = lower_tail ? 1 : -1;
  search.target = search.sign * p - weft_search_slack(p, log_p, search.at);
  search.open = 1;
  return search;
}

// `tail` is the distribution function at search.at, in p's tail and scale. If it is NaN, so is the quantile.
static inline weft_search weft_search_step(weft_search search, double tail) {
  bool reached = (search.sign * tail >= search.target) | (search.at == search.high);
  double low = reached ? search.low : search.at, high = reached ? search.at : search.high;
  double next = reached ? fmax(high - search.stride, 0.0) : fmin(low + search.stride, DBL_MAX);
  if (!((next > low) & (next < high))) {
    bool is_wide = high > 4 * (low + 2);
    next = floor(is_wide ? sqrt(low + 2) * sqrt(fmin(high, DBL_MAX)) : low + 0.5 * (high - low));
  }
  search.at = next;
  search.low = low;
  search.high = isnan(tail) ? tail : high;
  search.stride *= search.growth;
  search.growth *= 2;
  search.open = (next > low) & (next < search.high);
  return search;
}
