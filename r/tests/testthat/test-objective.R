withr::local_options(weft.device = "check")

x <- c(0.7, 1.9, 0.2, 3.1)

normal_objective <- function(y = x, ...) {
  weft_objective(length(y), function(i, par) -dnorm(y[i], par["mu"], par[["sd"]], log = TRUE), c(mu = 0, sd = 1), ...)
}

# Gives the number of passes over the data that the code makes.
count_passes <- function(code) {
  passes <- 0
  tracer <- as.call(list(function() passes <<- passes + 1))
  suppressMessages(trace("launch_objective", tracer, print = FALSE, where = asNamespace("weft")))
  on.exit(suppressMessages(untrace("launch_objective", where = asNamespace("weft"))))
  force(code)
  passes
}

test_that("names reach the function and the derivatives, whether or not the optimiser keeps them", {
  obj <- normal_objective()
  expect_named(obj, c("par", "fn", "gr", "he"))
  expect_identical(obj$par, c(mu = 0, sd = 1))
  expect_equal(obj$fn(c(1, 2)), -sum(dnorm(x, 1, 2, log = TRUE)))
  expect_equal(obj$gr(1:2), c(mu = sum(1 - x) / 4, sd = 2 - sum((x - 1)^2) / 8))
  hessian <- obj$he(c(mu = 1, sd = 2))
  expect_identical(dimnames(hessian), list(c("mu", "sd"), c("mu", "sd")))
  expect_identical(hessian, t(hessian))
  expect_equal(hessian[, "mu"], c(mu = 1, sd = sum(x - 1) / 4))
  expect_identical(obj$fn(c(a = 1, b = 2)), obj$fn(c(1, 2)))
  best <- c(mean(x), sqrt(mean((x - mean(x))^2)))
  expect_equal(unname(optim(obj$par, obj$fn, obj$gr, method = "L-BFGS-B", lower = 0.1)$par), best, tolerance = 1e-4)
  expect_equal(nlm(obj$fn, c(1, 1))$estimate, best, tolerance = 1e-4)
})

test_that("the parameters may be one number, or a matrix", {
  expect_like_r(4, function(i, rate) -dexp(x[i], rate, log = TRUE), 1.5)
  expect_like_r(4, function(i, par) if (par > 1) par["k"]^2 * x[i] else par, c(k = 1.5))
  start <- matrix(1:4 / 4, 2, dimnames = list(NULL, c("a", "b")))
  f <- function(i, b) sum(exp(b %*% c(1, x[i]))) + b[2, "a"]^2
  expect_like_r(4, f, start)
  expect_identical(attributes(weft_objective(4, f, start)$gr(1:4)), attributes(start))
})

test_that("the observations may have axes, or be none", {
  obj <- weft_objective(c(4, 2), function(i, j, par, by) by * x[i] * par[j]^2, c(1, 1), by = 3)
  expect_equal(obj$gr(c(1, 2)), 6 * sum(x) * c(1, 2))
  empty <- normal_objective(numeric())
  expect_identical(unname(c(empty$fn(1:2), empty$gr(1:2), empty$he(1:2))), numeric(7))
})

test_that("no derivative is lost at round starting values, or to what the host computes", {
  expect_like_r(4, function(i, par) x[i]^par[1] + par[2]^par[3] + par[2]^x[i], c(1, 2, 3))
  expect_like_r(4, function(i, par) (par[1] * par[2] + par[1])^2 + x[i] * par[1] * par[2], c(0, 0))
  expect_like_r(4, function(i, par) max(par, 0.5) * sqrt(par + 1) / abs(par) + length(par) * x[i], 2)
  expect_like_r(4, function(i, par) gamma(par[1]) * log(x[i], par[2]) + round(par[1] * x[i], 3) * 0, c(3, 10))
  expect_like_r(1, function(i, par) weighted.mean(x[1:2], par), c(0, 1))
  expect_like_r(4, function(i, par) if (is.nan(par) || is.na(par)) 0 else par^3 %% 7, 1.5)
})

test_that("derivatives go through R's vectors and control flow", {
  expect_like_r(4, par = c(0.3, 1.4, 0.8), function(i, par) {
    terms <- numeric(i + 1)
    for (k in seq_along(terms)) terms[k] <- sin(k * par[1]) * par[2]
    terms[1] <- terms[1] * terms[2]
    if (i == 3) return(prod(terms))
    sum(cumsum(terms)^2) + median(par * x[i]) + sd(par) + sum(ifelse(par > 1, log(par), pmax(par, 0.5)))
  })
  expect_like_r(4, function(i, par) sum(par[par > 0.5]^2) * x[i] + sum(sort(par) * 1:3)^2, c(0.3, 1.4, 0.8))
  branching <- function(k, a) if (k < 2) a else branching(k - 1, a) * sin(a) + branching(k - 2, 0.9 * a)
  # A GPU has no room for the record of a recursion.
  expect_like_r(4, function(i, par) branching(i, par), 0.4, devices = intersect(meaning_devices(), c("check", "cpu")))
  long <- seq(0.1, 1, length.out = 70)
  obj <- weft_objective(4, function(i, par) exp(x[i] * mean(par)), long)
  expect_equal(obj$gr(long), rep(sum(x * exp(x * mean(long))) / 70, 70))
})

test_that("a logistic term and its derivatives are finite wherever R's value is", {
  for (device in meaning_devices()) {
    obj <- weft_objective(1, function(i, eta, y) -dbinom(y, 1, plogis(eta), log = TRUE), 0, y = 1, .device = device)
    for (eta in c(-700, -40, 40, 800)) {
      expected <- c(-dbinom(1, 1, plogis(eta), log = TRUE), -plogis(-eta), dlogis(eta))
      expect_equal(c(obj$fn(eta), obj$gr(eta), obj$he(eta)), expected)
    }
  }
})

test_that("parameters that the function does not use have a slope of zero", {
  obj <- weft_objective(4, function(i, par) x[i], c(1, 2))
  expect_equal(c(obj$fn(1:2), obj$gr(1:2), obj$he(1:2)), c(sum(x), numeric(6)))
})

test_that("the data are a snapshot", {
  for (device in meaning_devices()) {
    counts <- c(1L, NA, 3L)
    flags <- c(TRUE, NA, FALSE)
    level <- factor(c("b", "a", "b"))
    held <- weft_buffer(c(1, 2, 3), device = device)
    by <- 2
    f <- function(i, par, more) par[level[i]] * (sum(counts[i], flags[i], na.rm = TRUE) + held[i] * by + more[i])
    more <- weft_buffer(1:3, device = device)
    obj <- weft_objective(3, f, c(0, 0), more)
    counts[] <- 0L
    by <- 100
    held[1:3] <- 0
    more[1:3] <- 0L
    expect_identical(obj$gr(c(1, 1)), c(6, 17))
    expect_identical(weft_objective(3, f, c(0, 0), more)$gr(c(1, 1)), c(0, 1))
  }
})

test_that("one pass serves the value and the gradient at a point", {
  obj <- normal_objective()
  expect_identical(count_passes(c(obj$fn(1:2), obj$gr(1:2), obj$fn(c(mu = 1, sd = 2)))), 1)
  expect_identical(count_passes(c(obj$he(1:2), obj$he(1:2), obj$gr(1:2))), 2)
  expect_identical(count_passes(c(obj$gr(c(1, 2 + 1e-15)), obj$fn(c(1, 2 + 1e-15)))), 1)
  other <- normal_objective(x + 1)
  expect_equal(other$fn(1:2), obj$fn(c(0, 2)))
})

test_that("bad parameters give what they give in R, and the next call is unharmed", {
  obj <- normal_objective()
  expect_warning(value <- obj$fn(c(0, -1)), "dnorm.*NaNs produced", class = "weft_warning_function")
  expect_identical(value, NaN)
  expect_true(all(is.nan(suppressWarnings(c(obj$gr(c(0, -1)), obj$he(c(0, -1)))))))
  expect_no_warning(expect_true(is.na(obj$fn(c(NA, 1)))))
  expect_identical(obj$fn(c(0, 0)), Inf)
  expect_no_warning(expect_equal(obj$fn(0:1), -sum(dnorm(x, log = TRUE))))

  picky <- weft_objective(4, function(i, par) if (par > 0) log(par) else stop("not positive"), 1)
  error <- expect_error(picky$gr(-1), "not positive", class = "weft_error_fault")
  expect_identical(conditionCall(error), quote(picky$gr(-1)))
  expect_error(picky$fn(NaN), "par > 0", class = "weft_error_fault")
  expect_equal(picky$gr(2), 2)
  expect_identical(suppressWarnings(weft_objective(4, function(i, par) log(par), 1)$gr(-1)), NaN)
})

test_that("wrong arguments are refused", {
  obj <- normal_objective()
  expect_refusal(obj$fn(1), "par", "has 1 element, and the objective has 2")
  expect_refusal(obj$he(1:3), "par", "has 3 elements")
  expect_refusal(obj$gr(c("1", "2")), "par", "must be numeric")
  expect_refusal(obj$fn(c(sd = 1, mu = 0)), "par", "`sd` in another place")
  f <- function(i, par) par[3]
  expect_refusal(weft_objective(4, f), ".par", "is missing")
  expect_refusal(weft_objective(4, f, list(a = 1)), ".par", "unlist()")
  for (start in list(numeric(), NA_real_, "a", factor(1))) {
    expect_refusal(weft_objective(4, f, start), ".par", "must be a numeric vector")
  }
  expect_refusal(weft_objective(4, function(par) par, 1), ".f", "function(i, par)")
  expect_error(weft_objective(4, f, 1:2)$fn(1:2), "`par[3]`: the index 3", fixed = TRUE, class = "weft_error_fault")
})

test_that("what has no derivative is refused in R's terms", {
  expect_refused <- function(object, text) {
    error <- expect_error(object, class = "weft_error_unsupported")
    expect_match(conditionMessage(error), text, fixed = TRUE)
    expect_no_match(conditionMessage(error), "<source>|weft_|\\.h\\b|\\b[pts][0-9]+\\b|double")
  }
  expect_refused(weft_objective(4, function(i, par) par + rnorm(1), 1), "`rnorm(1)`.\nAn objective cannot draw")
  expect_refused(weft_objective(4, function(i, par) par * x[sample(4, 1)], 1), "`sample(4, 1)`")
  expect_refused(weft_objective(4, function(i, par) par * x, 1), "must have one element")
  expect_refused(
    weft_objective(4, function(i, par) 1 + qbeta(0.3, par, x[i]), 1),
    "`qbeta(0.3, par, x[i])`.\nThere is no derivative of this function in `shape1`."
  )
})

test_that("an objective can be saved, with its data and without its scope", {
  unrelated <- numeric(1e6) + 1
  obj <- normal_objective(x[seq_len(3 + unrelated[1])])
  bytes <- serialize(obj, NULL)
  expect_lt(length(bytes), 1e5)
  restored <- in_fresh_r(function(bytes) with(unserialize(bytes), list(fn(1:2), gr(1:2), he(1:2))), bytes)
  expect_identical(restored, list(obj$fn(1:2), obj$gr(1:2), obj$he(1:2)))

  newer <- unserialize(bytes)
  environment(newer$fn)$version <- 3L
  expect_error(newer$gr(1:2), "newer version", class = "weft_error_unsupported")
})

# This file is never made again: users have others like it.
test_that("a saved objective of format 1 runs", {
  old <- readRDS(test_path("saved", "objective-1.rds")) # The Poisson likelihood of 2, 0 and 7, by its log mean.
  expect_equal(old$fn(1), -sum(dpois(c(2, 0, 7), exp(1), log = TRUE)))
  expect_equal(old$gr(1), c(log_mean = 3 * exp(1) - 9))
  expect_equal(c(old$he(1)), 3 * exp(1))
})

test_that("an objective prints its size, device and starting values", {
  expect_output(print(normal_objective()), "<weft_objective of 2 parameters and 4 observations on check>.*mu +sd")
})
