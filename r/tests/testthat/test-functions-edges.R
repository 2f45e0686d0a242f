# Arguments that are easily mistaken: named, whole, shared, or out of an integer's range.
withr::local_options(weft.device = "check")

test_that("weft_vectorize() passes on what Vectorize() does", {
  expect_as_r <- function(f, ..., args = setdiff(names(formals(f)), "...")) {
    expect_identical(weft_vectorize(f, args)(...), Vectorize(f, args)(...))
  }
  expect_as_r(function(x) x * 2, c(a = 1))
  expect_as_r(function(x, y) x * y, 1:3, c(b = 2))
  expect_as_r(function(x, ...) sum(x, ...), 1:2, 3:4)
  expect_as_r(function(x, s) x, 1, c("a", "b"))
  expect_as_r(function(x, w) if (missing(w)) 0L else sum(x, w), 1:3, 4:6, args = "x")
  expect_as_r(function(x, w) if (missing(w)) 0L else sum(x, w), 1:3, 4:6)
  expect_identical(weft_vectorize(pmin)(1:3, 3:1), pmin(1:3, 3:1))
})

test_that("element by element, the number of columns needs no new translation", {
  f <- weft_vectorize(function(x) x + 0.125)
  f(matrix(0, 2, 2))
  before <- compiled_cache$keys
  expect_identical(f(matrix(0, 2, 3)), rep(0.125, 6))
  expect_identical(compiled_cache$keys, before)
})

test_that("a vectorized function is a helper for single values", {
  for (k in 2:3) {
    scale <- weft_vectorize(eval(bquote(function(x) if (x > 1) x * .(k) else 0)))
    expect_identical(weft_map(3, function(i) scale(i + 0)), c(0, 2, 3) * k)
  }
  expect_error(weft_map(3, function(i) sum(scale(c(i, 1)))), "single values", class = "weft_error_unsupported")
  larger <- weft_vectorize(function(x, y) max(x, y))
  expect_identical(weft_map(3, larger, y = 2L), c(2L, 2L, 3L))
  expect_error(weft_map(3, larger, y = 1:2), "single values", class = "weft_error_unsupported")
})

test_that("mistakes are told in the user's terms", {
  expect_error(weft_map(1:10, function(i) i), "not `1:n`")
  expect_error(weft_map(2, function(i) NULL), "value is NULL", class = "weft_error_unsupported")
  fill <- weft_kernel(function(y) y[global_id()] <- 1)
  expect_error(fill(0, .range = 1, .group = 1e6), "^the group 1000000 is too large.* axis 1$")
})

test_on_devices("a kernel reads a buffer that it also writes as it would a vector", {
  reverse <- weft_kernel(function(to, from) to[1:3] <- from[3:1])
  b <- weft_buffer(c(1, 2, 3))
  reverse(b, b, .range = 1)
  expect_identical(as_array(b), c(3, 2, 1))
  expect_error(weft_kernel(function(x, y) x[1] <- y[2] <- 0)(b, b, .range = 1), "the same buffer")
})

test_that("what is written through `...` has a name", {
  put <- function(a, b) a[1] <- b[1] <- 2
  expect_identical(weft_kernel(function(...) put(...))(0, b = 0, .range = 1), list(..1 = 2, b = 2))
})

test_that("atomics neither wrap around nor lose NA", {
  most <- .Machine$integer.max
  for (f in c(function(h, v) atomic_add(h[1], v), function(h, v) accumulate(h, v), function(h, v) atomic_sub(h, -v))) {
    add <- weft_kernel(f)
    expect_identical(add(most - 3L, 1L, .range = 3)$h, most)
    expect_error(add(most - 2L, 1L, .range = 3), "too large for an integer", class = "weft_error_fault")
    expect_error(add(2L - most, -1L, .range = 3), "too large for an integer", class = "weft_error_fault")
    expect_error(add(NA_integer_, 1L, .range = 3), "the target is NA", class = "weft_error_fault")
  }
  greatest <- weft_kernel(function(h, x) atomic_max(h, x[global_id()]))
  expect_identical(greatest(0, c(1, 3), .range = 2)$h, 3)
  expect_error(greatest(0, c(1, NA), .range = 2), "the value is NA")
  expect_error(greatest(NA_real_, c(1, 3), .range = 2), "the target is NA")
})

# This file is never made again: users have others like it.
test_that("saved functions of format 1 run", {
  old <- readRDS(test_path("saved", "functions-1.rds"))
  expect_identical(old$vectorized(c(a = 1, b = 2), 1:3), c(a = 16, b = 22))
  expect_identical(old$kernel(numeric(2), .range = 2), list(y = c(1, 2)))
  environment(old$kernel)$version <- 99L
  expect_error(old$kernel(0, .range = 1), "newer version", class = "weft_error_unsupported")
})
