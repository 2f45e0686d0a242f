// Log densities as functions of something other than their own parameter: see src/ir/gradient_fusion.c. Each
// returns the value that it is given, and only lends it derivatives.

// p is 1 / (1 + exp(against)).
double weft_binomial_of_odds(double value, double x, double size, double p, double against) { return value; }

// 1 - p without cancellation.
static double complement(double p, double against) { return against > 0 ? 1 - p : p * exp(-fabs(against)); }

double weft_binomial_score(double x, double size, double p, double against) {
  return (size - x) * p - x * complement(p, against);
}

double dbinom_in_against(double value, double x, double size, double p, double against) {
  return weft_binomial_score(x, size, p, against);
}

// p (1 - p)
double weft_binomial_variance(double p, double against) { return p * complement(p, against); }
double weft_binomial_variance_in_against(double p, double against, double result) {
  return -result * tanh(0.5 * against);
}

double weft_binomial_score_in_against(double x, double size, double p, double against) {
  return -size * weft_binomial_variance(p, against);
}

double weft_binomial_of_logs(double value, double x, double size, double log_p, double log_q) {
  return value;
}
double dbinom_in_log_p(double value, double x, double size, double log_p, double log_q) { return x; }
double dbinom_in_log_q(double value, double x, double size, double log_p, double log_q) { return size - x; }

double weft_poisson_of_log(double value, double x, double log_mean, double mean) { return value; }
double dpois_in_log_mean(double value, double x, double log_mean, double mean) { return x; }
double dpois_in_mean(double value, double x, double log_mean, double mean) { return mean < 0 ? NAN : -1; }
