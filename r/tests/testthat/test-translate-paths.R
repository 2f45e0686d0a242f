# Where the translator's lazy vectors, lazy arguments and merged paths could part from R's own order.

x <- c(1.5, -2, 3, 0.25, 7, -1)
gaps <- c(1, NA, 3, NaN, 5)
grid <- matrix(1:12 + 0.5, 4, dimnames = list(letters[1:4], c("u", "v", "w")))
kind <- factor(c("b", "a", "c", "a"))

test_that("an argument that assigns leaves the earlier ones as they were", {
  expect_like_sapply(
    `{`(v <- c(1, 2, 3), v[1] <- i, v + (v[2] <- 10)),
    `{`(v <- c(1, 2, 3), v[1] <- i, c(v, `{`(for (k in 1:2) v <- v * 2, v))),
    `{`(v <- c(1, 2, 3), v[1] <- i, ifelse(v >= 1, v[3] <- 0, 2)),
    `{`(v <- c(1, 2, 3), v[1] <- i, u <- numeric(3), u[`{`(v[2] <- 10, 1:3)] <- v, u)
  )
  expect_untranslatable(`{`(v <- c(1, 2), v[v[2] <- 1] <- 4, v), "Its index assigns")
})

test_that("a default is not computed before what it reads has changed", {
  stepping <- function(a, b = a * 2) {
    for (k in 1:2) b <- (a <- a + 1) + b
    b
  }
  forced <- function(a, b = a * 2) {
    force(b)
    for (k in 1:2) b <- (a <- a + 1) + b
    b
  }
  passed_on <- function(a = 1) (function(b) missing(b))(a)
  expect_untranslatable(stepping(i), "Use force() first")
  mapped <- function(a, b = a + 1) {
    v <- sapply(1:50, function(k) k * b)
    a <- 100
    b + sum(v)
  }
  expect_like_sapply(forced(i), passed_on(), mapped(i))
})

test_that("names and dimensions that differ between paths are not guessed", {
  expect_untranslatable((if (i > 2) c(a = 1, b = 2) else c(b = 3, a = 4))[["a"]], "Index it by position")
  expect_untranslatable(`{`(v <- c(a = 1, b = 2), for (k in 1:i) v <- rev(v), v[["a"]]), "Index it by position")
  expect_untranslatable(NROW(if (i > 2) matrix(1:4, 2) else 1:4), "a matrix on some paths")
  expect_like_sapply(
    (if (i > 2) grid else grid * 2)["b", "v"],
    `{`(b <- c(1, 0, 0), for (k in 1:i) b <- b - t(grid) %*% (grid %*% b) / 1000, drop(t(b) %*% b))
  )
})

test_that("a logical that is promoted to a number is not an index", {
  expect_untranslatable(`{`(keep <- numeric(6), for (k in 1:2) keep <- x > -9, sum(x[keep])), "logicals on some paths")
  expect_untranslatable(isTRUE(if (i > 2) 2 else TRUE), "logicals on some paths")
  expect_like_sapply(
    `{`(keep <- numeric(6), for (k in 1:2) keep <- x > -9, sum(x[as.logical(keep)])),
    `{`(best <- NA, for (j in 1:2) for (k in 1:i) if (is.na(best) || x[k] > x[best]) best <- k, x[best]),
    `{`(at <- rep(NA, 40), for (j in 1:2) for (k in 1:40) at[k] <- i + j, sum(x[at]))
  )
})

test_that("a function of several vectors has the dimensions that R gives it", {
  expect_like_sapply(NROW(pmin(i, grid)), NROW(pmin(grid, i)), NROW(dnorm(1:12, grid)), NROW(dnorm(1:2, grid)))
})

test_that("one row of a matrix is not used as a matrix", {
  expect_run_error(NROW(grid[1:i, ]), "drop = FALSE")
  expect_run_error(sum(crossprod(grid[1:i, ])), "drop = FALSE")
  expect_run_error(sum(colMeans(grid[grid[, 1] > i, ])), "drop = FALSE")
  expect_like_sapply(
    NROW(grid[1:i, , drop = FALSE]), sum(grid[1:i, ]), nrow(grid[1:i, ] %*% c(1, 2, 3)),
    sum(colMeans(grid[c(1, 1:i), ]))
  )
})

test_that("sapply() has its effects once, whatever becomes of its value", {
  expect_run_error(`{`(sapply(1:3, function(k) if (k > 2) stop("too far") else 1), 1), "too far")
  count <- weft_kernel(function(total, out) {
    before <- sapply(1:40, function(k) atomic_add(total[1], 1L))
    out[1] <- sum(before) + sum(before)
    unused <- sapply(1:40, function(k) atomic_add(total[1], 1L))
    NULL
  })
  expect_identical(count(0L, 0L, .range = 1, .device = "check"), list(total = 80L, out = 1560L))
})

test_that("what is an error in R is one here", {
  expect_run_error(`{`(stopifnot(i), 1), "i is not TRUE")
  expect_untranslatable(`{`(v <- 1:3, v[[2]] <- 1:2, v), "must have one element")
})

test_that("a method for plain numbers is not passed over", {
  median.numeric <- function(x, ...) 42 # nolint: object_name_linter.
  expect_untranslatable(median(x), "a method of median()")
})

test_that("common idioms are R's", {
  distance <- function(a, method = c("euclidean", "manhattan")) {
    method <- match.arg(method)
    switch(method, euclidean = sqrt(sum(a^2)), manhattan = sum(abs(a)))
  }
  verbose <- FALSE
  expect_like_sapply(
    head(x, 2) * i, tail(x, -4), tail(x * i, 1), head(x, 9), sum(tail(x[x > i], 1)),
    i %in% c(1, 3), gaps %in% c(NA, i), gaps %in% NaN, c(NA, i) %in% gaps, kind[i] %in% c("a", "z"), i %in% integer(),
    weighted.mean(x, abs(x) + i), weighted.mean(gaps, c(1, 0, i, 0, 1)), weighted.mean(gaps, 1:5 + i, na.rm = TRUE),
    quantile(x * i), quantile(x, i / 5, names = FALSE), quantile(gaps, c(0.1, 0.9), na.rm = TRUE),
    quantile(x[x > 2 * i], 0.3), mad(x * i), mad(gaps), mad(gaps, i, na.rm = TRUE),
    distance(x * i), distance(x * i, "man"), `{`(if (verbose) message("item ", i), i)
  )
  expect_run_error(quantile(gaps, 0.5), "missing values")
  expect_untranslatable(distance(x, "cosine"), "should be one of")
})

test_that("time series are paired only if their times agree", {
  a <- ts(c(1, 4, 9, 16))
  b <- 2 * a
  expect_like_sapply(sum(a * b) + i)
  b <- stats::lag(b, 1)
  expect_untranslatable(sum(a * b) + i, "other times")
  mean.ts <- function(x, ...) 0 # nolint: object_name_linter.
  expect_untranslatable(mean(a), "a method of mean()")
})
