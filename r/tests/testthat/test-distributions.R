# The edge cases of <weft/stats.h> against R's own functions, over all combinations of awkward arguments.
# tests/stats has the accuracy. Only `check` runs them, unless WEFT_TEST_WIDE=1: the others compile for minutes.

awkward <- list(
  x = c(NA, NaN, -Inf, -2, -0.5, -1e-10, 0, 0.5, 1, 1 + 1e-10, 2.5, 3, 40, Inf),
  p = c(NA, NaN, -Inf, -2, 0, 0.3, 0.5, 1, 2, Inf),
  parameter = c(NA, NaN, -Inf, -1, 0, 0.5, 1, 2, 3, Inf),
  special = c(NA, NaN, -Inf, -40.5, -3, -1, -0.5, 0, 0.5, 1, 2, 4 + 1e-10, 7, 31, 50, 200, Inf)
)

# R's names for the parameters, in the order of the C functions.
parameters <- list(
  norm = c("mean", "sd"), lnorm = c("meanlog", "sdlog"), unif = c("min", "max"), exp = "scale",
  gamma = c("shape", "scale"), chisq = "df", beta = c("shape1", "shape2"), t = "df", f = c("df1", "df2"),
  cauchy = c("location", "scale"), logis = c("location", "scale"), weibull = c("shape", "scale"),
  binom = c("size", "prob"), pois = "lambda", geom = "prob", nbinom = c("size", "prob"),
  nbinom_mu = c("size", "mu")
)

# The C function of that name, on each row of the cases.
from_kernel <- function(name, cases, device = "check") {
  arguments <- sprintf("cases[%d * count + i]", seq_along(cases) - 1L)
  module <- weft_module(sprintf("
    #include <weft/stats.h>
    kernel void k(global double *out, global const double *cases) {
      size_t i = get_global_id(0), count = get_global_size(0);
      out[i] = %s(%s);
    }", name, toString(arguments)))
  numbers <- as.double(unlist(cases, use.names = FALSE))
  module$k(numeric(nrow(cases)), numbers, .range = nrow(cases), .device = device)$out
}

# R takes one value of each flag in a call.
from_r <- function(name, cases) {
  if (endsWith(name, "exp")) cases <- transform(cases, rate = 1 / cases$scale, scale = NULL)
  is_flag <- vapply(cases, is.logical, NA)
  groups <- interaction(cases[is_flag])
  unsplit(lapply(split(cases, groups), function(group) {
    numbers <- as.list(group[!is_flag])
    names(numbers)[1] <- ""
    suppressWarnings(do.call(sub("_mu$", "", name), c(numbers, group[1, is_flag, drop = FALSE])))
  }), groups)
}

cases_of <- function(kind, distribution) {
  both <- c(FALSE, TRUE)
  values <- lapply(stats::setNames(nm = parameters[[distribution]]), function(name) awkward$parameter)
  flags <- if (kind == "d") list(log = both) else list(lower.tail = both, log.p = both)
  expand.grid(c(list(x = if (kind == "q") awkward$p else awkward$x), values, flags))
}

# NA must stay NA, unless it meets a NaN or an infinity, when arithmetic may give either.
disagreements <- function(cases, actual, expected) {
  is_near <- actual == expected | (is.finite(expected) & abs(actual - expected) <= 1e-10 * abs(expected) + 1e-15)
  is_same <- ifelse(is.na(actual) | is.na(expected), is.na(actual) & is.na(expected), is_near)
  is_plain <- Reduce(`&`, lapply(cases, function(x) !is.nan(x) & !is.infinite(x)))
  is_same <- is_same & (!is_plain | is.nan(actual) == is.nan(expected))
  cbind(cases, actual, expected)[!is_same, ]
}

expect_agreement <- function(name, cases, expected) {
  for (device in meaning_devices()) {
    wrong <- disagreements(cases, from_kernel(name, cases, device), expected)
    shown <- utils::capture.output(utils::head(wrong))
    expect(nrow(wrong) == 0, paste(c(paste(name, "on", device), shown), collapse = "\n"))
  }
}

# The cases that docs/distributions.md lists as differences, and those that R itself has changed.
is_exempt <- function(name, cases) {
  is_old <- getRversion() < "4.6.0"
  is_degenerate <- function(shape) shape %in% c(0, Inf)
  exempt <- switch(name,
    pbeta = (is_degenerate(cases$shape1) | is_degenerate(cases$shape2)) & (is_old | cases$x < 0),
    qnbinom = cases$size == Inf,
    dbinom = is_old & cases$size == Inf,
    logical(nrow(cases))
  )
  exempt %in% TRUE
}

test_that("distributions have R's edge cases", {
  skip_on_cran() # They change between releases of R.
  for (distribution in names(parameters)) {
    for (kind in c("d", "p", "q")) {
      name <- paste0(kind, distribution)
      cases <- cases_of(kind, distribution)
      cases <- cases[!is_exempt(name, cases), ]
      expect_agreement(name, cases, from_r(name, cases))
    }
  }
})

test_that("special functions have R's edge cases", {
  skip_on_cran() # They change between releases of R.
  functions <- list(
    lgammafn = lgamma, gammafn = gamma, digamma = digamma, trigamma = trigamma, lbeta = lbeta, betafn = beta,
    lchoose = lchoose, choose = choose, log1pexp = function(x) -stats::plogis(-x, log.p = TRUE)
  )
  for (name in names(functions)) {
    cases <- expand.grid(rep(list(awkward$special), length(formals(args(functions[[name]])))))
    expect_agreement(name, cases, suppressWarnings(do.call(functions[[name]], unname(cases))))
  }
})

test_that("a density is 0 where a tiny parameter meets a zero", {
  expect_identical(from_kernel("dweibull", data.frame(0, 5, 1e-300, FALSE)), 0)
  expect_identical(from_kernel("dnbinom_mu", data.frame(40, 1e-300, c(0, -0), FALSE)), c(0, 0))
  expect_identical(from_kernel("dpois", data.frame(40, c(0, -0), FALSE)), c(0, 0))
})

test_that("choose() is exact below 2^53", {
  triangle <- Reduce(function(row, n) c(row, 0) + c(0, row), 1:70, 1, accumulate = TRUE)
  cases <- data.frame(n = rep(0:70, 1:71), k = sequence(1:71) - 1)
  fits <- unlist(triangle) < 2^53
  expect_identical(from_kernel("choose", cases[fits, ]), unlist(triangle)[fits])
})
