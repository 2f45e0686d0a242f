# At starting values of zero every linear predictor is tied, and the stable forms of smooth functions have corners.

x <- c(-1.2, 0.3, 0, 2.1)
y <- c(0.5, 1.7, 0.2, 0)

test_that("corners that cancel leave the gradient and Hessian of the smooth function", {
  forms <- list(
    function(a, b) max(a, b) + log1p(exp(-abs(b - a))),
    function(a, b) pmax(0, a + b) + log(1 + exp(-abs(a + b))) + pmin(a, NA, b, na.rm = TRUE) + abs(a - b) / 2,
    function(a, b) max(a, b) + log1p(exp(min(a, b) - max(a, b))) + abs(a)^2,
    function(a, b) {
      terms <- c(0, a, b)
      max(terms) + log1p(sum(exp(terms[-which.max(terms)] - max(terms))))
    }
  )
  for (form in forms) {
    f <- function(i, par) exp(par[3]) * form(par[1] * x[i], par[2] * y[i] - par[1])
    expect_like_r(4, f, c(0, 0, 0), devices = "check")
  }
})

test_that("a corner that stays has the mean of its slopes", {
  obj <- weft_objective(1, function(i, par) abs(par[1]) + max(par[2], 0) + pmin(0, 4 * par[3]), numeric(3),
    .device = "check"
  )
  expect_identical(obj$gr(obj$par), c(0, 0.5, 2))
  expect_identical(obj$he(obj$par), matrix(0, 3, 3))
})
