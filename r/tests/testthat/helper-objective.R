# The objective as R's interpreter computes it.
in_plain_r <- function(n, f, start, ...) {
  function(par) {
    start[] <- par
    sum(vapply(seq_len(n), function(i) f(i, start, ...), 0))
  }
}

# Central differences of the fourth order. There is a column for each parameter.
differences <- function(f, par, step = 1e-4) {
  sapply(seq_along(par), function(k) {
    at <- function(steps) as.vector(f(replace(par, k, par[k] + steps * step)))
    (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step)
  })
}

# The value, gradient and Hessian at `par` are those of the function in R.
expect_like_r <- function(n, f, par, ..., devices = meaning_devices()) {
  plain <- in_plain_r(n, f, par, ...)
  gradient <- differences(plain, par)
  hessian <- differences(function(at) differences(plain, at, 1e-3), par, 1e-3)
  label <- paste(deparse(body(f)), collapse = "\n")
  for (device in devices) {
    obj <- weft_objective(n, f, par, ..., .device = device)
    expect_equal(obj$fn(par), plain(par), tolerance = 1e-12, label = label)
    expect_equal(as.vector(obj$gr(par)), gradient, tolerance = 1e-8, label = label)
    expect_equal(as.vector(obj$he(par)), as.vector(hessian), tolerance = 1e-6, label = label)
  }
}
