// The normal and log-normal distributions.
#pragma once
#include <weft/stats/special.h>

// exp(x^2) erfc(x), for x >= 0. All coefficients are positive, so nothing cancels. Error 5e-17.
static inline double weft_erfcx(double x) {
  if (x > 1e20) return 0.5 * M_2_SQRTPI / x;
  return (WEFT_POLY11(x, 1.0, 2.4255659563239895, 2.9066608518759267, 2.2300396560609754, 1.203250763319479,
                      0.4753223476165299, 0.13913696960710364, 0.029862462201031777, 0.004519663915470987,
                      0.0004394267948846593, 2.1172182602411565e-05) /
          WEFT_POLY12(x, 1.0, 3.553945123419504, 5.916858490143073, 6.104807165637114, 4.348394590170743,
                      2.252054834126777, 0.8685624118029636, 0.2506005420778261, 0.05331926798317479,
                      0.008029659070067809, 0.0007788637147843836, 3.752671658571915e-05));
}

// exp(-factor z^2), for a power of two as the factor, with the square's rounding put right.
static inline double weft_gaussian(double z, double factor) {
  double size = fabs(z) > 64 ? 64 : z, square = size * size, result = exp(-factor * square);
  return result - result * (factor * fma(size, size, -square));
}

static inline double dnorm(double x, double mu, double sigma, int give_log) {
  // One sigma for all items costs one division. The boost keeps its reciprocal finite.
  double boost = sigma < DBL_MIN ? 0x1p54 : 1, inverse = 1 / (sigma * boost);
  double z = (x - mu) * boost * inverse, result;
  if (give_log) {
    result = -0.5 * z * z - (WEFT_LOG_SQRT_2PI + log(sigma));
  } else {
    // Two halves, since a small sigma may make up for an underflow.
    double root = weft_gaussian(z, 0.25);
    result = root * inverse * (root * (0.398942280401432677940 * boost));
  }
  if (isnan(z) | !(sigma > 0)) {
    result = (sigma == 0) & (x == mu) ? INFINITY : weft_zero(give_log);
    if ((sigma < 0) | (isnan(x - mu) & (sigma < INFINITY))) result = NAN;
    if (isnan(x) | isnan(mu) | isnan(sigma)) result = x + mu + sigma;
  }
  return result;
}

static inline double pnorm(double x, double mu, double sigma, int lower_tail, int log_p) {
  double z = (x - mu) / sigma;
  if (isnan(z) | !(sigma > 0)) {
    if (isnan(x) | isnan(mu) | isnan(sigma)) return x + mu + sigma;
    return (sigma < 0) | isnan(x - mu) ? NAN : weft_outside(x >= mu, lower_tail, log_p);
  }
  double scaled = 0.5 * weft_erfcx(M_SQRT1_2 * fabs(z));
  bool is_smaller = (z < 0) == (lower_tail != 0);
  if (log_p && is_smaller) return log(scaled) - 0.5 * z * z;
  double tail = scaled * weft_gaussian(z, 0.5);
  return log_p ? log1p(-tail) : is_smaller ? tail : 1 - tail;
}

// The z whose upper tail is exp(-depth), for depth > 729. With w = z^2 / 2, erfc's asymptotic series gives
// w = depth - log(4 pi w) / 2 + log(1 - 1 / (2 w) + ...), and each round gains three digits.
static inline double weft_far_normal_quantile(double depth) {
  double w = depth - 4.5;
  for (int round = 0; round < 4; round++) {
    double t = 0.5 / w;
    w = depth - 0.5 * log(w) + WEFT_POLY5(t, -1.26551212348464539649, -1, 2.5, -37.0 / 3, 88.25);
  }
  return 2 * sqrt(0.5 * w);
}

// The variables of the two fits are Wichura's (1988). Errors 1e-16 and 9e-17.
static inline double weft_standard_normal_quantile(double p, int log_p) {
  double centred = (log_p ? exp(p) : p) - 0.5;
  if (fabs(centred) <= 0.425) {
    double r = 0.1875 - centred * centred;
    return centred *
           (WEFT_POLY8(r, 3.460893689505209, 145.86442969979922, 2299.308841064125, 16895.57585727407,
                       58975.164257839235, 89056.84323206048, 45022.30873865019, 3391.3536268332214) /
            WEFT_POLY8(r, 1.0, 45.41652579216194, 786.3867004468322, 6527.159725603914, 26873.829103293556,
                       51534.27190601984, 38490.8245599794, 7064.276743694241));
  }
  double depth = -p;
  if (!log_p || centred > 0) depth = -log(log_p ? -expm1(p) : centred > 0 ? 1 - p : p);
  double r = sqrt(depth) - 1.5;
  double size =
      (WEFT_POLY11(r, 1.251372929057055, 4.589963719643658, 6.500034259645042, 4.821348301469967,
                   2.101077526343297, 0.5630523597625018, 0.092786168229771, 0.00899738317610112,
                   0.00046815341766224584, 1.1134466631359233e-05, 8.611963412533019e-08) /
       WEFT_POLY11(r, 1.0, 2.282143641387252, 2.1448559929735804, 1.0843541719962244, 0.322498132509647,
                   0.05745524982909407, 0.005903738936495399, 0.00031957227241262974, 7.782057603536512e-06,
                   6.089541318666148e-08, 7.40087911501356e-16));
  if (log_p && depth > 729) size = weft_far_normal_quantile(depth);
  return copysign(size, centred);
}

static inline double qnorm(double p, double mu, double sigma, int lower_tail, int log_p) {
  if (isnan(p) | isnan(mu) | isnan(sigma)) return p + mu + sigma;
  if (!weft_is_inside(p, log_p)) return weft_end_quantile(p, -INFINITY, INFINITY, lower_tail, log_p);
  double z = weft_standard_normal_quantile(p, log_p);
  return sigma < 0 ? NAN : mu + sigma * (lower_tail ? z : -z);
}

static inline double dlnorm(double x, double meanlog, double sdlog, int give_log) {
  if (isnan(x) | isnan(meanlog) | isnan(sdlog)) return x + meanlog + sdlog;
  double log_x = log(x), z = (log_x - meanlog) / sdlog;
  if ((sdlog < 0) | ((x == INFINITY) & (meanlog == INFINITY))) return NAN;
  if ((sdlog == 0) | (x <= 0)) return (sdlog == 0) & (log_x == meanlog) ? INFINITY : weft_zero(give_log);
  return weft_from_log(-0.5 * z * z - log_x - (WEFT_LOG_SQRT_2PI + log(sdlog)), give_log);
}

static inline double plnorm(double x, double meanlog, double sdlog, int lower_tail, int log_p) {
  if (isnan(x) | isnan(meanlog) | isnan(sdlog)) return x + meanlog + sdlog;
  if (x <= 0) return sdlog < 0 ? NAN : weft_outside(false, lower_tail, log_p);
  return pnorm(log(x), meanlog, sdlog, lower_tail, log_p);
}

static inline double qlnorm(double p, double meanlog, double sdlog, int lower_tail, int log_p) {
  double of_log = qnorm(p, meanlog, sdlog, lower_tail, log_p);
  return isnan(of_log) ? of_log : exp(of_log);
}
