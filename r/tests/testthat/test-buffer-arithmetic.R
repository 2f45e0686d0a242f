withr::local_options(weft.device = "check")

# Evaluates each call on buffers and on their values, and compares the results and whether there was a warning.
expect_as_in_r <- function(calls, buffers, tolerance = 1e-14) {
  outcome <- function(call, operands) {
    warned <- length(capture_warnings(value <- eval(call, operands))) > 0L
    list(value = expect_no_warning(values_if_buffer(value)), warned = warned)
  }
  values <- lapply(buffers, as_array, check = FALSE)
  for (call in calls) {
    actual <- outcome(call, buffers)
    expected <- outcome(call, values)
    expect_equal(actual, expected, tolerance = tolerance, label = deparse1(call))
    expect_type(actual$value, typeof(expected$value))
  }
}

integer_buffer <- function(x) suppressWarnings(weft_buffer(x))

test_on_devices("a formula stays on the device", {
  x <- weft_buffer(matrix(c(1, NA, -3, 4), 2), "f32")
  result <- x * 1:2 > 1
  expect_identical(list(weft_device(result)$name, as_array(result)), list(device, matrix(c(FALSE, NA, FALSE, TRUE), 2)))
})

test_that("operators give R's values, types, shapes and warnings", {
  buffers <- list(
    x = weft_buffer(matrix(c(2.5, NA, -Inf, 0, -7, 3), 2)), k = integer_buffer(c(3L, NA, .Machine$integer.max)),
    on = weft_buffer(c(TRUE, FALSE)), small = weft_buffer(c(200, 7), "u8"), one = weft_buffer(2, "f32")
  )
  operators <- c("+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "|")
  expect_as_in_r(lapply(operators, function(name) call(name, quote(x), quote(small))), buffers)
  expect_as_in_r(alist(
    k + 1L, k * k, 2 - k, on + on, small * small, -small, +on, !x, !(x > 0), (x > 0) | on, (k > 3L) + 1L, x / one,
    k + on, x + integer(), on + NULL, on + matrix(1:4, 2), x * x, is.na(x), is.na(k), is.nan(x / x), is.finite(x),
    is.infinite(x)
  ), buffers)
})

test_that("a float's NA is not NaN", {
  x <- weft_buffer(c(NA, NaN, 1), "f32")
  expect_identical(as_array(is.nan(x)), c(FALSE, TRUE, FALSE))
  weft_kernel(function(x) x[3] <- x[1])(x, .range = 1)
  expect_identical(is.nan(as_array(x)), c(FALSE, TRUE, FALSE))
})

test_that("the Math group gives R's values", {
  buffers <- list(x = weft_buffer(matrix(c(0.25, NA, -2.5, 7.125), 2)), k = integer_buffer(c(-2L, 5L, NA)))
  members <- c(getGroupMembers("Math"), "round", "signif")
  expect_as_in_r(lapply(members, function(name) call(name, quote(x))), buffers, tolerance = 1e-12)
  expect_as_in_r(alist(abs(k), cumsum(k), cummax(k > 0), round(x, 1), signif(x, digits = 2), log(x, base = 3)), buffers)
})

test_that("what R refuses, or has no type for, is refused", {
  x <- weft_buffer(matrix(1:6, 2))
  for (other in list(matrix(1:6, 3), 1:12)) expect_error(x + other, "non-conformable", class = "weft_error_argument")
  for (other in list("1", 1i, list(1))) expect_error(x == other, "numbers or logicals", class = "weft_error_argument")
  expect_error(x + weft_buffer(1, device = "cpu"), "is on cpu", class = "weft_error_argument")
  skip_if_not_installed("bit64")
  for (dtype in c("u32", "i64", "u64")) {
    wide <- weft_buffer(1:2, dtype)
    for (call in alist(wide + 1, sqrt(wide), cumsum(wide))) expect_error(eval(call), class = "weft_error_unsupported")
    expect_identical(as_array(is.na(wide)), c(FALSE, FALSE))
  }
})

test_that("a logical result acts as logical, also when copied or saved", {
  x <- weft_buffer(c(1, NA, 3))
  mask <- x > 2
  expected <- c(FALSE, NA, TRUE)
  for (copy in list(weft_buffer(mask), copy_buffer(mask, "cpu"), unserialize(serialize(mask, NULL)))) {
    expect_identical(expect_no_warning(as_array(copy)), expected)
  }
  expect_identical(list(mask[3:2], mask[[1L]], value(as_array_async(mask))), list(c(TRUE, NA), FALSE, expected))
  expect_false(is.numeric(mask))
  expect_identical(weft_map(3, function(i) mask[i]), expected)
  mask[1:2] <- c(0.5, 0)
  expect_identical(sum(mask), 2L)
  x[is.na(x)] <- 2
  expect_identical(x[mask], c(1, 3))
})

test_that("buffers of the other packages' classes give weft's own", {
  x <- as.clBuffer(c(1L, NA), oclContext(weft_device("check")))
  expect_identical(list(class(x + 1L), as_array(x + 1L)), list(c("weft_integer", "weft_buffer"), c(2L, NA)))
  expect_identical(as_array(new_buffer(c(0.5, 2), policy = "pjrt") * 2), c(1, 4))
})

summaries <- alist(
  sum(x), mean(x), range(x), prod(x), anyNA(x), sum(x, na.rm = TRUE), mean(x, na.rm = TRUE), min(x, na.rm = TRUE),
  prod(x, na.rm = TRUE)
)

test_on_devices("long buffers are summarised on their device", {
  x <- withr::with_seed(1, exp(rnorm(least_summarised + 77, sd = 0.1)))
  x[9000L] <- NA
  expect_as_in_r(summaries, list(x = weft_buffer(x)), tolerance = 1e-12)
})

test_that("summaries keep R's types and edge cases", {
  n <- least_summarised + 1
  ending <- function(...) c(rep(1L, n), ...)
  cases <- list(
    weft_buffer(ending(1e308, 1e308, -1e308, 1e-308, 1e-308)), weft_buffer(ending(Inf, -Inf, 0)),
    weft_buffer(ending(NaN, -2), "f32"), weft_buffer(rep(NA_real_, n), "f32"), integer_buffer(ending(NA, -3L)),
    weft_buffer(ending(.Machine$integer.max)), weft_buffer(ending(-100), "i8")
  )
  for (x in cases) expect_as_in_r(summaries, list(x = x))
  expect_identical(is.nan(c(max(cases[[3L]]), max(cases[[4L]]))), c(TRUE, FALSE))
  expect_identical(sum(weft_buffer(c(2^60, rep(1, n), -2^60))), n)
  expect_as_in_r(alist(max(x, 7, x), range(x, finite = TRUE), mean(x, trim = 0.1), any(x)), list(x = cases[[2L]]))
  for (x in list(weft_buffer(ending(0L) > 0L), cases[[5L]] > -5L, cases[[5L]] > 5L)) {
    expect_as_in_r(alist(any(x), all(x), any(x, na.rm = TRUE), all(x, na.rm = TRUE), sum(x), max(x)), list(x = x))
  }
})
