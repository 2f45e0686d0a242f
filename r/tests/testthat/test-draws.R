# The r functions of <weft/stats.h>, against R's p functions and R's edge cases. WEFT_TEST_WIDE=1 takes a
# hundred times as many draws, and every generator on every device.

generators <- list(
  rnorm = list(r = rnorm, p = pnorm, cases = list(c(0, 1), c(-3, 1e-3), c(0, 1e300))),
  rlnorm = list(r = rlnorm, p = plnorm, cases = list(c(0, 1), c(5, 100))),
  runif = list(r = runif, p = function(x, a, b) punif(x / 2, a / 2, b / 2), cases = list(
    c(0, 1), c(-7, -2), c(-1.5e308, 1e308)
  )),
  rexp = list(r = function(n, a) rexp(n, 1 / a), p = function(x, a) pexp(x / a), cases = list(1, 1e-300)),
  rcauchy = list(r = rcauchy, p = pcauchy, cases = list(c(0, 1), c(4, 0.1))),
  rlogis = list(r = rlogis, p = plogis, cases = list(c(0, 1), c(-2, 30))),
  rweibull = list(
    r = rweibull, p = function(x, a, b) pexp(exp(a * (log(x) - log(b)))),
    cases = list(c(1, 1), c(2.5, 3), c(1e6, 1), c(0.002, 1e200))
  ),
  rgamma = list(
    r = function(n, a, b) rgamma(n, a, scale = b),
    # R's x / scale underflows. So near zero, the probability is a power of x.
    p = function(x, a, b) {
      ifelse(x / b < 1e-100, exp(a * (log(x) - log(b)) - lgamma(a + 1)), pgamma(x, a, scale = b))
    },
    cases = list(
      c(1e-3, 1), c(1e-3, 1e300), c(0.3, 2), c(0.999, 1), c(1, 1), c(2.5, 0.1), c(30, 1), c(1500, 1),
      c(1e6, 1e-6), c(1e15, 1), c(1e22, 1)
    )
  ),
  rchisq = list(r = rchisq, p = pchisq, cases = list(0.1, 1, 7, 1e9)),
  rbeta = list(r = rbeta, p = pbeta, cases = list(
    c(1, 1), c(0.5, 0.5), c(2, 5), c(0.2, 40), c(3, 0.4), c(1e-3, 1e-3), c(1e-30, 3e-30), c(1e-3, 1e6),
    c(1e6, 1e6), c(1e12, 50)
  )),
  rt = list(r = rt, p = pt, cases = list(2e-3, 0.5, 1, 2, 9, 1e20, Inf)),
  rf = list(r = rf, p = pf, cases = list(
    c(1, 1), c(5, 12), c(0.3, 8), c(8, 0.3), c(0.05, 0.08), c(Inf, 4), c(4, Inf), c(1e8, 1e9)
  )),
  rpois = list(r = rpois, p = ppois, is_count = TRUE, cases = list(
    0.01, 1, 9.99, 10, 14.3, 40, 1e3, 1e6 + 0.5, 1e15
  )),
  rbinom = list(r = rbinom, p = pbinom, is_count = TRUE, cases = list(
    c(1, 0.3), c(5, 0.5), c(19, 0.5), c(20, 0.5), c(30, 0.9), c(45, 0.7), c(1000, 0.011), c(1e6, 0.4),
    c(1e12, 3e-12), c(1e12, 3e-11), c(1e15, 0.6), c(1e6, 1 - 1e-5)
  )),
  rgeom = list(r = rgeom, p = pgeom, is_count = TRUE, cases = list(0.99, 0.5, 1e-3, 1e-13)),
  rnbinom = list(r = rnbinom, p = pnbinom, is_count = TRUE, cases = list(
    c(1, 0.5), c(0.1, 0.01), c(7.5, 0.2), c(1e6, 0.999), c(3, 1e-10)
  )),
  rnbinom_mu = list(
    r = function(n, a, b) rnbinom(n, a, mu = b), p = function(x, a, b) pnbinom(x, a, mu = b), is_count = TRUE,
    cases = list(c(2, 3), c(0.02, 500), c(50, 1e4), c(1e9, 4), c(Inf, 25))
  )
)
arity <- vapply(generators, function(generator) length(generator$cases[[1L]]), 1L)

module_for <- function(chosen) {
  calls <- sprintf("%s(%s)", names(arity), c("a[i]", "a[i], b[i]")[arity])
  weft_module(c(
    "#include <weft/stats.h>",
    "kernel void draw(global double *x, int which, global const double *a, global const double *b,",
    "                 ulong seed) {",
    "  size_t i = get_global_id(0);",
    "  set_seed(seed, i);",
    sprintf("  if (which == %d) x[i] = %s;", seq_along(calls), calls)[names(arity) %in% chosen],
    "}"
  ))
}
chosen <- list(all = names(generators), few = c("rnorm", "rnbinom", "rbinom"))
modules <- lapply(chosen, module_for)

# OpenCL drivers for CPUs take long to compile. The few generators have most of the code of the others.
share_of <- function(device) {
  if (!is_wide_run && startsWith(device, "opencl") && weft_device(device)$kind == "cpu") "few" else "all"
}

draw <- function(device, name, a, b, seed) {
  n <- length(a)
  which <- match(name, names(generators))
  kernel <- modules[[share_of(device)]]$draw
  kernel(numeric(n), which, a, rep_len(b, n), seed, .range = n, .group = 64, .device = device)$x
}

draws_for <- function(device) {
  (if (device == "check") 200 else 5000) * (if (is_wide_run) 100 else 1)
}

# Uniform numbers, if the draws are right. A value that stands for an interval is spread over its probability:
# a count, and 0, 1 or an infinity to which a draw was rounded.
to_uniform <- function(x, generator, parameters) {
  p <- function(x) do.call(generator$p, c(list(x), parameters))
  largest <- .Machine$double.xmax
  below <- if (isTRUE(generator$is_count)) x - 1 else ifelse(x == 1, 1 - 2^-53, pmin(x, largest))
  above <- if (isTRUE(generator$is_count)) x else ifelse(x == 0, 2^-1074, pmax(x, -largest))
  result <- p(above)
  spread <- which(below != above)
  result[spread] <- runif(length(spread), p(below[spread]), result[spread])
  result
}

# The lesser p-value of two tests: one for the body, and one whose bins narrow toward the tails.
uniformity <- function(u) {
  tail <- 4^-seq_len(log(length(u) / 10, 4))
  breaks <- sort(c(0, tail, 0.5, 1 - tail, 1))
  counts <- tabulate(findInterval(u, breaks, rightmost.closed = TRUE), length(breaks) - 1L)
  min(suppressWarnings(ks.test(u, punif))$p.value, chisq.test(counts, p = diff(breaks))$p.value)
}

test_on_devices("each generator fits R's distribution, and every device draws alike", {
  withr::local_seed(1)
  n <- draws_for(device)
  for (name in chosen[[share_of(device)]]) {
    for (parameters in generators[[name]]$cases) {
      label <- sprintf("%s(%s)", name, toString(parameters))
      seed <- weft_seed()
      x <- draw(device, name, rep(parameters[[1L]], n), parameters[2L], seed)
      expect_false(anyNA(x), label = label)
      expect_gt(uniformity(to_uniform(x, generators[[name]], parameters)), 1e-5, label = label)
      if (device != "check") {
        interpreted <- draw("check", name, rep(parameters[[1L]], 20), parameters[2L], seed)
        close <- x[1:20] == interpreted | abs(x[1:20] - interpreted) <= 1e-11 * abs(interpreted)
        expect_true(all(close), label = label)
      }
    }
  }
})

test_on_devices("edge cases are R's", {
  withr::local_seed(2)
  edges <- c(NA, NaN, -Inf, -1, 0, 0.5, 1, 2, Inf)
  # The values that come up, or that there are many.
  outline <- function(x) {
    x <- unique(signif(as.numeric(x), 12L))
    if (anyNA(x)) "missing" else if (length(x) > 2L) "many" else toString(sort(x))
  }
  for (name in chosen[[share_of(device)]]) {
    grid <- expand.grid(a = edges, b = if (arity[[name]] == 2L) edges else 0)
    if (name == "rexp") grid <- grid[grid$a %in% edges[edges != -Inf], ] # R takes a rate.
    x <- matrix(draw(device, name, rep(grid$a, each = 100), rep(grid$b, each = 100), weft_seed()), 100)
    expected <- apply(grid[seq_len(arity[[name]])], 1L, function(parameters) {
      outline(suppressWarnings(do.call(generators[[name]]$r, c(100, as.list(unname(parameters))))))
    })
    cases <- sprintf("%s(%g, %g):", name, grid$a, grid$b)
    expect_identical(paste(cases, apply(x, 2L, outline)), paste(cases, expected))
  }
})

test_on_devices("parameters at the ends of the doubles give their limits", {
  withr::local_seed(3)
  largest <- .Machine$double.xmax
  of <- function(name, a, b = 0) draw(device, name, rep(a, 200), b, weft_seed())
  expect_equal(sd(of("rbinom", 1e26, 0.5)), 5e12, tolerance = 0.2)
  expect_equal(of("rbinom", largest, 0.3), rep(0.3 * largest, 200))
  expect_equal(mean(of("rbinom", 1e300, 4e-300)), 4, tolerance = 0.2)
  expect_equal(mean(of("rbinom", 1e300, 4e-299)), 40, tolerance = 0.05)
  if (share_of(device) == "all") {
    expect_equal(of("rgamma", largest, 0.5), rep(largest / 2, 200))
    expect_identical(of("rgamma", 2^-1074, largest), numeric(200))
    expect_equal(of("rbeta", largest, largest / 3), rep(0.75, 200))
    expect_setequal(of("rbeta", 2^-1074, 2^-1074), c(0, 1))
    expect_setequal(of("rt", 2^-1074), c(-Inf, Inf))
    expect_setequal(of("rf", 1e-320, 1e-320), c(0, Inf))
    expect_equal(of("rpois", largest), rep(largest, 200))
    expect_equal(sd(of("rpois", 1e26)), 1e13, tolerance = 0.2)
    expect_identical(of("rnbinom_mu", 1e-310, 1e10), numeric(200))
  }
})

test_on_devices("neighbouring streams, seeds and draws are independent", {
  withr::local_seed(5)
  n <- 10 * draws_for(device)
  m <- weft_module("
    #include <weft/random.h>
    kernel void around(global double *x, ulong seed) {
      size_t i = get_global_id(0), n = get_global_size(0);
      for (int k = 0; k < 6; k++) {
        ulong step = k < 4 ? 1 : 1UL << 32;
        if (k != 1) set_seed(seed + (k % 2 ? step : 0), 2 * i + (k == 2 || k == 4 ? step : 0));
        x[k * n + i] = unif_rand();
        if (k == 0) x[6 * n + i] = weft_second_uniform();
      }
    }")
  x <- m$around(matrix(0, n, 7), 0, .range = n)$x
  for (other in 2:7) {
    cells <- tabulate(1 + floor(8 * x[, 1]) + 8 * floor(8 * x[, other]), 64)
    expect_gt(chisq.test(cells)$p.value, 1e-5)
    expect_gt(uniformity((x[, 1] - x[, other]) %% 1), 1e-5)
    # The last eight of the 52 bits.
    expect_gt(uniformity(((x[, 1] * 2^44) %% 1 - (x[, other] * 2^44) %% 1 + runif(n) / 256) %% 1), 1e-5)
  }
})

test_that("weft_seed() follows R's generator, and advances it", {
  seeds <- withr::with_seed(4, replicate(500, weft_seed()))
  expect_identical(withr::with_seed(4, weft_seed()), seeds[[1L]])
  expect_identical(seeds, floor(seeds))
  expect_gt(uniformity(seeds / 2^53), 1e-5)
  expect_gt(uniformity(seeds %% 2^20 / 2^20), 1e-5)
  expect_setequal(seeds %% 2, 0:1)
})
