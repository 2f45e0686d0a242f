# R's element-wise functions in kernels, against R itself. WEFT_TEST_WIDE=1 tries every warning on its own, and
# runs on every device what otherwise runs on `check` alone.

test_on_devices("operators and exact functions give R's bits, types and warnings", {
  skip_on_cran()
  expect_rules(c(
    calls_of(c("+", "-", "*", "/", "<", "==", "&", "|", "xor", "pmin", "pmax"), f(x, y), f(j, k)),
    calls_of(c("%%", "%/%", "bitwAnd", "bitwOr", "bitwXor", "bitwShiftL", "bitwShiftR"), f(j, k)),
    calls_of(c("-", "!", "abs", "is.na", "is.nan", "is.finite", "is.infinite", "as.logical"), f(x), f(j)),
    calls_of(c("floor", "ceiling", "trunc", "round", "sign", "sqrt", "as.integer"), f(x))
  ))
})

test_on_check("mixed types and constants follow the same rules", {
  skip_on_cran()
  operators <- c("+", "-", "*", "<=", "&", "pmin", if (is_wide_run) c("/", ">", ">=", "!=", "|", "pmax"))
  expect_rules(calls_of(operators, f(x, j), f(p, q), f(p, k), f(j, 2L), f(j, -2L), f(-1L, j), f(k, NA), f(j, 0.5)))
  expect_rules(c(
    calls_of(c("%%", "%/%"), f(p, q), f(j, 2L), f(j, -7L), f(j, 0L), f(j, NA), f(j, 2), f(5L, k)),
    calls_of(c("+", "-", "!", "abs", "sign", "floor", "round", "as.integer", "as.numeric", "as.double"), f(j), f(p)),
    calls_of(c("pmin", "pmax.int"), f(x, y, na.rm = TRUE), f(j, k, na.rm = TRUE), f(p, j, x), f(p)),
    calls_of(c("bitwAnd", "bitwShiftL"), f(x, 3), f(j, x)),
    expression(bitwNot(j), bitwNot(x), j >= k, x != y, j == 2^31, (j > 0) + (k > 0), is.na(j * 0 + 1), is.na(x * 0))
  ))
})

test_on_devices("remainders, powers, rounding and the Math group are R's", {
  skip_on_cran()
  math <- c(
    "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
    "tanh", "asinh", "acosh", "atanh", "sinpi", "cospi", "tanpi", "gamma", "lgamma"
  )
  calls <- c(calls_of(math, f(x)), calls_of(c("%%", "%/%", "^", "atan2", "log", "round", "signif"), f(x, y)))
  # R's remainder has lost its digits where the ratio is huge, and weft's has not.
  expect_rules(calls, tolerance = 1e-14, y = c(with_negatives(c(0, 0.5, 1, 2, 3, 10, Inf)), NA, NaN),
    x = setdiff(awkward_doubles, c(1e300, -1e300))
  )
})

test_on_check("powers with a constant exponent keep R's special cases", {
  expect_rules(expression(x^2, x^1, x^-1, x^0, j^2L, p^q, 1^x, 0^x, 1 / (x * 0)^3, 1 / (x * 0)^0.5))
  expect_rules(expression(x^3, x^4L, x^0.5, j^k, log(x, 2), log(base = 10, x), logb(x, 3), log(j)), tolerance = 1e-15)
  expect_rules(expression(x^y), x = c(-3, 2, 5, 10), y = 0:15 + 0)
  expect_rules(expression(x^y), x = c(-2, 0.5, 2), y = c(-1000, -3, 60, 1023))
  expect_rules(expression(log(x, y)), x = c(1000, 2^29), y = c(2, 10), tolerance = 3e-16)
})

test_on_check("decimal fractions round and divide as in R", {
  halves <- c(outer(seq(5, 995, by = 30), 10^(-4:2)), 2^52 + 1, 1e15 / 3, 1e-300 / 3, 5e-324)
  expect_rules(expression(round(x, y), round(-x, 2)), x = halves, y = c(-3:4, 14:17, 1.5, 305, 324))
  expect_rules(expression(signif(x, y), signif(-x)), x = halves[halves > 1e-200], y = c(-1:4, 1.5, 15, 23))
  expect_rules(expression(x %/% y), x = -20:20 / 10, y = c(0.1, 0.2, -0.3))
})

test_on_check("the remainder of a huge number is exact, and warns as R's does", {
  remainder <- weft_vectorize(function(x, y) x %% y)
  expect_identical(expect_silent(remainder(c(2^60, -2^60), 3)), c(1, 2))
  expect_warning(expect_identical(remainder(2^1000, 7), 2), "loss of accuracy in modulus")
})

test_on_check("the special functions are R's", {
  values <- c(with_negatives(c(0, 0.5, 1, 2, 3, 7.25, 31, 35, 60, 200)), Inf, NA, NaN)
  expect_rules(x = values, y = values, tolerance = 1e-12, c(
    calls_of(c("digamma", "trigamma", "factorial", "lfactorial"), f(x)),
    calls_of(c("beta", "lbeta"), f(x, y))
  ))
  expect_rules(calls_of(c("choose", "lchoose"), f(x, y)), x = values, y = setdiff(values, Inf), tolerance = 1e-12)
  expect_rules(expression(choose(j, k), factorial(k)), j = -5:45, k = 0:15)
})

test_on_check("distributions take R's arguments, by position and by name", {
  skip_on_cran()
  one <- c("exp", "chisq", "t", "pois", "geom")
  two <- c("norm", "lnorm", "unif", "gamma", "beta", "f", "cauchy", "logis", "weibull", "binom", "nbinom")
  kinds <- if (is_wide_run) c("d", "p", "q") else "d"
  flagged <- if (is_wide_run) two else c("norm", "nbinom")
  each <- function(kinds, families) c(outer(kinds, families, paste0))
  calls <- c(
    calls_of(each(kinds, one), f(x, y)),
    calls_of(each(kinds, two), f(x, y, z)),
    calls_of(each("d", flagged), f(x, 3, 0.4, log = TRUE)),
    calls_of(each("p", flagged), f(x, 3, 0.4, lower.tail = FALSE), f(x, 3, 0.4, log.p = TRUE)),
    calls_of(each("q", flagged), f(-x, 3, 0.4, lower = FALSE, log = TRUE)),
    calls_of(each(kinds, c("norm", "lnorm", "unif", "exp", "cauchy", "logis")), f(x)),
    calls_of(each(kinds, "gamma"), f(x, 2), f(x, scale = y, 2), f(rate = y, x, 2)),
    calls_of(each(kinds, "nbinom"), f(x, mu = y, size = 3)),
    expression(dweibull(x, 2), dpois(j, 2L), dnorm(1, log = p), pnorm(1, 0, 2, lower.tail = x, log.p = q))
  )
  expect_rules(calls, x = c(-1, 0.3, 2, NA), y = c(-1, 0.4, 3, NA), z = c(-2, 0.6, 5), tolerance = 1e-10)
})

test_on_check("draws have R's types and means", {
  draws <- expression(
    rnorm(1), rnorm(1, sd = 2, 5), rlnorm(1, 1, 0.5), runif(1), runif(1, 2, 5), rexp(1), rexp(1, 4), rgamma(1, 3),
    rgamma(1, 3, 4), rgamma(1, 3, scale = 4), rchisq(1, 3), rbeta(1, 2, 5), rt(1, 9), rf(1, 4, 12), rlogis(1, 3, 2),
    atan(rcauchy(1, 3, 2)), rweibull(1, 2, 3), rbinom(1, 9, 0.3), rpois(1, 4), rgeom(1, 0.2), rnbinom(1, 3, 0.2),
    rnbinom(1, 3, mu = 2)
  )
  packed <- pack_calls(draws, character())
  withr::local_seed(1)
  for (k in seq_along(draws)) {
    actual <- weft_map(300, packed, k, NULL)
    expected <- replicate(300, eval(draws[[k]]))
    expect_identical(scalar_types[actual[2, 1]], typeof(expected), label = deparse(draws[[k]]))
    expect_gt(stats::t.test(actual[1, ], expected)$p.value, 1e-5, label = deparse(draws[[k]]))
  }
})

test_on_check("a draw with bad parameters warns, and one past the integers is an error", {
  count <- weft_vectorize(function(lambda) rpois(1, lambda))
  expect_warning(expect_identical(count(c(0, -1, NA)), c(0L, NA, NA)), "NAs produced")
  expect_error(count(1e10), "`rpois(1, lambda)`: the draw is too large for an integer", fixed = TRUE)
})

test_that("what the rules cannot do is refused", {
  expect_refused <- function(f, message) {
    expect_error(weft_map(2, f, .device = "check"), message, fixed = TRUE, class = "weft_error_unsupported")
  }
  expect_refused(function(i) dt(i, 3, ncp = 1), "no non-central distributions")
  expect_refused(function(i) pchisq(i, 3, TRUE), "Leave out `ncp`")
  expect_refused(function(i) dgamma(i, 2, rate = 2, scale = 3), "both `rate` and `scale`")
  expect_refused(function(i) dnbinom(i, 2, 0.5, mu = 3), "both `prob` and `mu`")
  expect_refused(function(i) dnbinom(i, 2), "`prob` is missing")
  expect_refused(function(i) bitwAnd(i > 1, 1L), "no bitwise operations on logicals")
  expect_refused(function(i) pmin(i, 2, na.rm = NA), "must be TRUE or FALSE")
})
