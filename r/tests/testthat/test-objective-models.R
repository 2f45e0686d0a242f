# Fits against R's own fitting functions, on their own data. `check` is slow, so most start near the answer.

fit_objective <- function(obj) {
  fit <- nlminb(obj$par, obj$fn, obj$gr, obj$he)
  list(par = unname(fit$par), value = fit$objective, se = unname(sqrt(diag(solve(obj$he(fit$par))))))
}

expect_fit <- function(fit, par, se, log_likelihood, se_tolerance = 1e-6) {
  expect_equal(fit$par, unname(par), tolerance = 1e-6)
  expect_equal(fit$se, unname(se), tolerance = se_tolerance)
  expect_equal(fit$value, -as.numeric(log_likelihood), tolerance = 1e-10)
}

exact_glm <- function(formula, family, data) glm(formula, family, data, control = list(epsilon = 1e-14), x = TRUE)

observed_se <- function(par, objective) {
  sqrt(diag(solve(optimHess(par, objective, control = list(ndeps = rep(1e-4, length(par)))))))
}

test_on_devices("a logistic regression is glm()'s", {
  model <- exact_glm(case ~ spontaneous + induced + parity, binomial, infert)
  x <- model$x
  y <- infert$case
  start <- if (device == "check") round(unname(coef(model)), 1) else numeric(4)
  obj <- weft_objective(nrow(x), function(i, beta) -dbinom(y[i], 1, plogis(sum(x[i, ] * beta)), log = TRUE), start)
  expect_equal(obj$fn(coef(model)), -as.numeric(logLik(model)), tolerance = 1e-12)
  # At zero every chance is a half.
  expect_equal(obj$gr(numeric(4)), as.vector(crossprod(x, 0.5 - y)), tolerance = 1e-13)
  # An OpenCL driver may take seconds to compile the Hessian.
  if (!startsWith(device, "opencl") || device %in% meaning_devices()) {
    expect_equal(obj$he(numeric(4)), unname(crossprod(x)) / 4, tolerance = 1e-13)
    expect_fit(fit_objective(obj), coef(model), sqrt(diag(vcov(model))), logLik(model))
  }
})

test_that("a probit regression has glm()'s estimates, and the observed information", {
  model <- exact_glm(case ~ spontaneous + induced + parity, binomial("probit"), infert)
  x <- model$x
  y <- infert$case
  se <- observed_se(coef(model), function(beta) -sum(dbinom(y, 1, pnorm(x %*% beta), log = TRUE)))
  f <- function(i, beta) -dbinom(y[i], 1, pnorm(x[i, ] %*% beta), log = TRUE)
  for (device in meaning_devices()) {
    fit <- fit_objective(weft_objective(nrow(x), f, round(coef(model), 1), .device = device))
    expect_fit(fit, coef(model), se, logLik(model), se_tolerance = 1e-5)
  }
})

test_that("a Poisson regression is glm()'s", {
  model <- exact_glm(breaks ~ wool + tension, poisson, warpbreaks)
  x <- model$x
  f <- function(i, beta) -dpois(warpbreaks$breaks[i], exp(sum(x[i, ] * beta)), log = TRUE)
  for (device in meaning_devices()) {
    fit <- fit_objective(weft_objective(nrow(x), f, numeric(4), .device = device))
    expect_fit(fit, coef(model), sqrt(diag(vcov(model))), logLik(model))
  }
})

test_that("a negative binomial regression has glm.nb()'s estimates, and the observed information", {
  skip_if_not_installed("MASS")
  model <- MASS::glm.nb(Days ~ Sex + Age + Eth + Lrn, MASS::quine, control = glm.control(1e-12, 100), x = TRUE)
  x <- model$x
  y <- MASS::quine$Days
  best <- c(coef(model), model$theta)
  se <- observed_se(best, function(par) -sum(dnbinom(y, par[8], mu = exp(x %*% par[-8]), log = TRUE)))
  f <- function(i, par) -dnbinom(y[i], size = par[8], mu = exp(sum(x[i, ] * par[-8])), log = TRUE)
  for (device in meaning_devices()) {
    fit <- fit_objective(weft_objective(nrow(x), f, round(best, 1), .device = device))
    expect_fit(fit, best, se, logLik(model), se_tolerance = 1e-4)
  }
})

test_that("a censored Weibull regression is survreg()'s", {
  skip_if_not_installed("survival")
  lung <- survival::lung
  control <- survival::survreg.control(rel.tolerance = 1e-13)
  model <- survival::survreg(survival::Surv(time, status) ~ age + sex, lung, control = control)
  start <- c(intercept = 6.27, age = -0.012, sex = 0.38, log_scale = -0.28)
  f <- function(i, par) {
    scale <- exp(par["intercept"] + par["age"] * lung$age[i] + par["sex"] * lung$sex[i])
    shape <- exp(-par[["log_scale"]])
    if (lung$status[i] == 2) {
      -dweibull(lung$time[i], shape, scale, log = TRUE)
    } else {
      -pweibull(lung$time[i], shape, scale, lower.tail = FALSE, log.p = TRUE)
    }
  }
  for (device in meaning_devices()) {
    obj <- weft_objective(nrow(lung), f, start, .device = device)
    expect_fit(fit_objective(obj), c(coef(model), log(model$scale)), sqrt(diag(vcov(model))), logLik(model))
  }
})

test_that("a mixture of normals has the estimates of the EM algorithm", {
  y <- faithful$waiting
  parts <- function(par) cbind(par[1] * dnorm(y, par[2], par[4]), (1 - par[1]) * dnorm(y, par[3], par[5]))
  best <- start <- c(0.35, 55, 80, 6, 6)
  for (turn in 1:200) {
    share <- proportions(parts(best), 1)
    means <- colSums(share * y) / colSums(share)
    best <- c(mean(share[, 1]), means, sqrt(colSums(share * outer(y, means, "-")^2) / colSums(share)))
  }
  objective <- function(par) -sum(log(rowSums(parts(par))))
  f <- function(i, par) -log(sum(c(par[1], 1 - par[1]) * dnorm(y[i], par[2:3], par[4:5])))
  for (device in meaning_devices()) {
    fit <- fit_objective(weft_objective(length(y), f, start, .device = device))
    expect_fit(fit, best, observed_se(best, objective), -objective(best), se_tolerance = 1e-4)
  }
})

# Conway and Maxwell's distribution, whose normalising constant has no closed form.
test_that("a likelihood may sum a series to convergence", {
  y <- InsectSprays$count[19:30]
  x <- as.numeric(InsectSprays$spray[19:30] == "C")
  f <- function(i, par) {
    log_rate <- par[1] + par[2] * x[i]
    total <- term <- 1
    k <- 0
    while (term > 1e-17 * total) {
      k <- k + 1
      term <- term * exp(log_rate - par[3] * log(k))
      total <- total + term
    }
    log(total) + par[3] * lfactorial(y[i]) - y[i] * log_rate
  }
  objective <- function(par) {
    terms <- outer(par[1] + par[2] * x, 0:150) - rep(par[3] * lfactorial(0:150), each = length(x))
    sum(log(rowSums(exp(terms))) - terms[cbind(seq_along(y), y + 1)])
  }
  for (device in meaning_devices()) {
    fit <- fit_objective(weft_objective(length(y), f, c(2.5, -2, 1), .device = device))
    expect_lt(max(abs(differences(objective, fit$par))), 1e-5)
    expect_equal(fit$value, objective(fit$par), tolerance = 1e-12)
    expect_equal(fit$se, observed_se(fit$par, objective), tolerance = 1e-4)
  }
})

test_that("a model may have 10,000 group effects", {
  withr::local_seed(1)
  groups <- 10000
  group <- sample(groups, 30000, replace = TRUE)
  x <- rnorm(length(group))
  y <- rpois(length(group), 2)
  par <- c(0.3, rnorm(groups, 0.5, 0.2))
  rate <- exp(par[1] * x + par[-1][group])
  gradient <- c(sum((rate - y) * x), tapply(rate - y, factor(group, seq_len(groups)), sum, default = 0))
  f <- function(i, par) {
    b <- par[-1]
    -dpois(y[i], exp(par[1] * x[i] + b[group[i]]), log = TRUE)
  }
  for (device in meaning_devices()) {
    obj <- weft_objective(length(y), f, numeric(groups + 1), .device = device)
    expect_equal(obj$fn(par), -sum(dpois(y, rate, log = TRUE)), tolerance = 1e-12)
    expect_equal(obj$gr(par), unname(gradient), tolerance = 1e-12)
  }
})
