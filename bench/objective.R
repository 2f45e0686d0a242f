# The value and gradient of a logistic regression from weft_objective(), beside those of jitted JAX in doubles.
#
#   Rscript bench/objective.R [DEVICE...]
#
# A device is "cpu" or "cuda"; by default, each that is here. python3 must have JAX for it.
#
# Both sides start with the data on the device, are given a new point from the host at each call, and bring the
# value and gradient back. JAX's time is that of its faster layout of the matrix. "value" is weft_sum() of the same
# function on buffers, with no gradient. A figure is the median of the calls.
library(weft)

rows <- c(cpu = 1e6, cuda = 2e7)
columns <- 16
calls <- 51

# The peer makes the same numbers, which saves passing it gigabytes.
make_data <- function(n) {
  i <- seq_len(n)
  list(x = vapply(seq_len(columns), function(j) sin(i * sqrt(j + 1)), numeric(n)), y = as.numeric(cos(i) > 0.3))
}

point <- function(call) cos(seq_len(columns) + call) / 2

models <- list(
  "dbinom, plogis" = function(i, beta, x, y) -dbinom(y[i], 1, plogis(sum(x[i, ] * beta)), log = TRUE),
  "log1p, exp" = function(i, beta, x, y) {
    eta <- sum(x[i, ] * beta)
    log1p(exp(eta)) - y[i] * eta
  }
)

# The first call compiles.
measure <- function(evaluate) {
  seconds <- numeric(calls + 1)
  for (call in seq_along(seconds)) {
    beta <- point(call)
    start <- Sys.time()
    result <- evaluate(beta)
    seconds[call] <- as.numeric(Sys.time() - start, units = "secs")
  }
  list(milliseconds = 1e3 * median(seconds[-1]), result = result)
}

measure_jax <- function(device) {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  peer <- file.path(dirname(gsub("~+~", " ", script, fixed = TRUE)), "objective_jax.py")
  sizes <- sprintf("%d", c(rows[[device]], columns, calls))
  printed <- system2("python3", shQuote(c(peer, device, sizes)), stdout = TRUE)
  if (!is.null(attr(printed, "status"))) stop("JAX's half of the benchmark failed.")
  numbers <- scan(text = printed, quiet = TRUE)
  list(milliseconds = numbers[1], result = numbers[-1])
}

check_same <- function(ours, theirs) {
  if (!isTRUE(all(abs(ours / theirs - 1) < 1e-8))) stop("weft gives ", toString(ours), ", and JAX ", toString(theirs))
}

devices <- commandArgs(trailingOnly = TRUE)
if (!length(devices)) devices <- intersect(names(rows), weft_devices()$driver)
writeLines(sprintf(
  "%-6s %-10s %-15s %11s %11s %9s %11s %11s", "device", "size", "written with", "fn and gr", "JAX", "JAX/weft",
  "value", "both/value"
))
for (device in devices) {
  n <- rows[[device]]
  jax <- measure_jax(device)
  data <- lapply(make_data(n), weft_buffer, device = device)
  for (name in names(models)) {
    obj <- weft_objective(n, models[[name]], numeric(columns), data$x, data$y)
    both <- measure(function(beta) c(obj$fn(beta), obj$gr(beta)))
    value <- measure(function(beta) weft_sum(n, models[[name]], beta, data$x, data$y))
    check_same(both$result, jax$result)
    check_same(value$result, jax$result[1])
    writeLines(sprintf(
      "%-6s %-10s %-15s %8.3f ms %8.3f ms %9.2f %8.3f ms %11.2f", device, sprintf("%g x %d", n, columns), name,
      both$milliseconds, jax$milliseconds, jax$milliseconds / both$milliseconds, value$milliseconds,
      both$milliseconds / value$milliseconds
    ))
  }
}
