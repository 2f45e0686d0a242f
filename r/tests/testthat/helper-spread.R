replace_in_weft <- function(name, value) {
  unlockBinding(name, asNamespace("weft"))
  assign(name, value, asNamespace("weft"))
}

# Each of these checks a way of spreading, given as the arguments `.device` and `.cluster`, against R's interpreter.

expect_maps_like_r <- function(...) {
  x <- sqrt(1:11)
  m <- matrix(1:33, 11)
  f <- function(i) c(low = x[i] / length(x), high = sum(m[i, ]) + nrow(m))
  expect_equal(weft_map(11, f, ...), sapply(1:11, f))
  expect_equal(weft_sum(11, f, ...), rowSums(sapply(1:11, f)))
  expect_equal(weft_map(1, f, ...), sapply(1, f))
  expect_identical(weft_map(0, function(i) i, ...), integer())
  expect_identical(weft_sum(0, function(i) i, ...), 0L)
  expect_identical(weft_map(c(11, 3), function(i, j) m[i, j] * j, ...), m * col(m))
}

expect_draws_like_one_device <- function(one, ...) {
  draw <- function(...) withr::with_seed(7, list(weft_map(c(9, 4), function(i, j) runif(2), ...), runif(1)))
  expect_identical(draw(...), draw(.device = one))
}

expect_usual_conditions <- function(...) {
  x <- c(1:9, -1)
  expect_error(
    weft_sum(10, function(i) x[i + 1], ...), "^In `x\\[i \\+ 1\\]`: the index 11 is out of bounds.\n.* at item 10.$",
    class = "weft_error_fault"
  )
  warnings <- capture_warnings(weft_map(10, function(i) sqrt(x[i] - 2), ...))
  expect_identical(warnings, "In `sqrt(x[i] - 2)`: NaNs produced")
}

# Least squares, whose derivatives are known.
expect_objective_like_r <- function(...) {
  x <- cbind(1, sin(1:50))
  y <- cos(1:50)
  obj <- weft_objective(50, function(i, par) (y[i] - sum(x[i, ] * par))^2, c(a = 0, b = 0), ...)
  residuals <- drop(y - x %*% c(1, 2))
  y[] <- NA
  expect_equal(obj$fn(1:2), sum(residuals^2))
  expect_equal(obj$gr(1:2), -2 * c(a = sum(residuals), b = sum(residuals * x[, 2])))
  expect_equal(obj$he(1:2), structure(2 * crossprod(x), dimnames = rep(list(c("a", "b")), 2)))
  invisible(obj)
}
