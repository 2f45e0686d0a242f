// The kernels of demo.R.

// The Gaussian kernel density of x with bandwidth h, at one point for each item.
kernel void kde(global double *density, global const double *at, global const double *x, int n, double h) {
    int i = get_global_id(0);
    double here = at[i], inverse_h = 1 / h, sum = 0;
    for (int j = 0; j < n; j++) {
        double z = (here - x[j]) * inverse_h;
        sum += exp(-0.5 * z * z);
    }
    density[i] = sum * inverse_h / (n * sqrt(2 * M_PI));
}

// For one row of the n by p matrix x: minus the logistic log-likelihood, and its slope in the linear predictor.
kernel void logistic(global double *loss, global double *slope, global const double *x, global const double *y,
                     global const double *beta, int n, int p) {
    int i = get_global_id(0);
    double eta = 0;
    for (int k = 0; k < p; k++) eta += x[i + k * n] * beta[k];

    double small = exp(-fabs(eta)); // Never overflows, as exp(eta) would.
    loss[i] = fmax(eta, 0.0) + log1p(small) - y[i] * eta;
    slope[i] = (eta >= 0 ? 1 : small) / (1 + small) - y[i];
}
