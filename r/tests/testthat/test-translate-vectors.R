# Indexing, local vectors and reductions, against R's interpreter.

x <- c(2.5, -1, 4, 0.5, 3, 7)
gaps <- c(1, NA, 3, -2)
counts <- c(3L, 1L, NA, 9L)
m <- matrix(c(1:11, 20) / 2, 4)
cube <- array(1:24, 2:4)
group <- factor(c("b", "a", "c", "a", "b", "b"))
frame <- data.frame(height = x, kind = group)
settings <- list(rate = 2, inner = list(steps = 1:5))
par <- c(mu = 1, sigma = 2, nu = 3)

test_that("vectors, arrays and lists are indexed from 1", {
  k <- 2
  expect_like_sapply(
    x[i + 1], x[i + 0.7], x[[i]], x[k], x[2 * i - i], x[group[i]], m[i, 2], m[i], m[[i, k]], cube[2, 3, i], m[i, ],
    m[, 2] * i, m[2:3, c(1, 3)], cube[1, , i], dim(m[i, , drop = FALSE]), x[2:4], x[-1], x[-c(2, 3, 5)], x[-(1:2)],
    x[-i], x[-(i - 5)], sum(x[-ceiling(x[i])]), sum(x[-c(i, 6)]), x[i + 0:2],
    x[i:(i + 2)], x[counts], x[5:8], x[c(0, 2, 3)], sum(x[c(TRUE, FALSE)] * x[6:4]),
    par[["sigma"]] * i, unname(par[c("nu", "mu")]), frame$height[i], frame[i, "height"], frame[["height"]][i],
    frame[i, 1], settings$inner$steps[i] * settings[["rate"]], settings$ra, is.null(settings$none),
    group[i] == "a", as.integer(frame$kind[i]), c(nrow(m), ncol(m), length(cube), nrow(frame), NROW(x), nlevels(group))
  )
})

test_that("a bad index is an error that cites the expression", {
  expect_run_error(x[i + 3], "In `x[i + 3]`: the index 7 is out of bounds")
  expect_run_error(x[i - 1], "the index 0 is")
  expect_run_error(x[counts[3]], "the index NA is")
  expect_run_error(x[gaps[4]], "the index -2 is")
  expect_run_error(m[1, i], "In `m[1, i]`: the index 4")
  expect_run_error(sum(m[2:(i + 1), 1]), "the index 5")
  expect_run_error(length(x[0:i]), "has 0")
  expect_run_error(par["tau"], "no element named \"tau\"")
  expect_run_error(`{`(v <- numeric(3), v[i] <- 1, v), "the index 4")
  expect_untranslatable(m[1, 2, 3], "3 indices")
  expect_untranslatable(group[i] + 1, "use as.integer()")
  expect_untranslatable(frame[i, ], "as.matrix()")
})

test_that("masks filter", {
  expect_like_sapply(
    sum(x[x > i]), mean(x[group == "b"] * i), length(x[x > i]), sum(gaps[gaps > 0]), sum(which(gaps > i - 3)),
    x[x > i][1], sum(x[x > i] * x[x > i]), sum(m[m[, 1] > 0.7, 2]), max(x[as.integer(group) == i %% 3 + 1])
  )
})

test_that("vectors are made as in R", {
  k <- 3
  expect_like_sapply(
    c(low = i, high = x[i]), c(a = x[1:2], i), c(TRUE, i), c(x, i), numeric(k), integer(2), rep(i, k),
    rep(c(i, 2), times = 2, each = 2), rep_len(x, 8), rep(1:2, c(2, 1)), rev(x * i), diff(x),
    head(x, -1), tail(x, k), sum(tail(x, i)), seq(0, 1, by = 0.25),
    seq(i, 10, length.out = 3), seq(1, k, by = 0.5), seq(x), 0.5:k, k:1, matrix(x, 2, byrow = TRUE), matrix(i, 2, 2),
    c(1, 2, NA, 4, 5, 6, 7, NaN, 9, Inf)[i + 2], c(i, 2, 3, 4, 5, 6, 7, 8, i, 10)[i + 6], x * 1:2, par * i,
    sapply(1:3, function(j) j * i), vapply(x, max, 0, i), t(m)[, i], array(x, c(1, 2, 3))[1, 2, 3]
  )
  expect_warning(weft_map(1, function(i) sum(x + gaps), .device = "check"), "not a multiple")
})

test_that("local vectors are values", {
  k <- 5
  zero_first <- function(v) {
    v[1] <- 0
    v
  }
  expect_like_sapply(
    {
      v <- numeric(k)
      for (j in 2:k) v[j] <- v[j - 1] + i
      copy <- v
      lazy <- v * 2
      v[2] <- -1
      c(v, copy, lazy, zero_first(copy + 1))
    },
    {
      v <- x
      v[2:6] <- v[1:5]
      v[v > 3] <- i
      v[] <- rev(v)
      v
    },
    {
      v <- 1:3
      for (j in 1:3) v[j] <- v[j] / i
      v
    },
    {
      a <- c(1, 2)
      b <- c(i, 0)
      for (j in 1:3) {
        kept <- a
        a <- b
        b <- kept + rev(b)
        if (j == i) a[1] <- 9
      }
      c(a, b)
    },
    {
      scale <- i
      scaled <- x * scale
      shifted <- sapply(x, function(value) value + scale)
      scale <- 0
      scaled + shifted
    },
    {
      beta <- numeric(3)
      beta[2] <- i
      fitted <- m %*% beta
      beta[2] <- 0
      sum(fitted)
    },
    {
      a <- b <- numeric(3)
      a[1] <- i
      b[2] <- 2
      fitted <- m %*% a + m %*% b
      sums <- sapply(1:40, function(j) a[1] + b[2] * j)
      a[1] <- b[2] <- 0
      sum(fitted, sums)
    },
    {
      grid <- matrix(0, 2, 3)
      for (j in 1:3) grid[, j] <- c(i, j)
      grid[2, ] <- grid[1, ] + grid[2, ]
      grid
    },
    {
      v <- c(1, 2, 3)
      v[1] <- i
      for (value in v) v[3] <- v[3] + value
      names(v) <- c("a", "b", "c")
      v
    }
  )
})

test_that("reductions know NA and emptiness", {
  expect_like_sapply(
    sum(x * i, 1), sum(counts), sum(counts, na.rm = TRUE), sum(x > i), prod(x[1:i]), mean(x[seq_len(i - 1)]),
    mean(gaps, na.rm = TRUE), min(x, i), max(gaps[1:i]), max(counts[1:i]), min(counts[1:i]), range(gaps, na.rm = TRUE),
    any(gaps > i), all(gaps < i), all(gaps < i, na.rm = TRUE), anyNA(gaps[1:i]), var(x[1:i]), sd(gaps, na.rm = TRUE),
    cor(x[1:4], m[, 3] - i), cov(x, x^i), which.max(gaps * (i - 2)), which.min(x),
    cumsum(counts), cumprod(x), cummax(gaps),
    median(x[1:(i + 1)]), median(gaps[1:i]), sort(x * (i - 2.5)), sort(counts, decreasing = TRUE)[1:3],
    m %*% x[1:3], drop(m[i, ] %*% x[1:3]), x[1:4] %*% m, crossprod(m), tcrossprod(x[1:2]), rowSums(m), colMeans(m * i)
  )
  expect_warning(expect_identical(weft_map(1, function(i) max(x[x > 9]), .device = "check"), -Inf), "no non-missing")
  expect_run_error(m %*% x, "non-conformable")
})

test_that("each draw is made once", {
  long <- as.double(1:100)
  same <- function(v) if (length(v) > 0) sum(v) - sum(rev(v)) else 1
  square <- function(v, test) `{`(a <- 0, if (test) a <- v, a - v * test)
  expect_like_sapply(
    `{`(z <- rnorm(3), z - z),
    `{`(z <- long[sample.int(100, 100, replace = TRUE)], sum(z) - sum(rev(z))),
    same(rpois(100, 4) + 0), square(runif(1), i > 2), sum(sample(long)), sum(rep(rbinom(50, 9, 0.5), 2)) %% 2,
    sample(3, 2, TRUE, prob = c(0, 1, 0))
  )
  set.seed(1)
  draws <- weft_map(50, .device = "check", function(i) {
    z <- runif(100)
    c(mean(z), var(z), mean(sample(long, replace = TRUE)))
  })
  expect_equal(rowMeans(draws) / c(0.5, 1 / 12, 50.5), rep(1, 3), tolerance = 0.03)
  expect_equal(sd(draws[1, ]), sqrt(1 / 1200), tolerance = 0.3)
})

test_on_devices("a function with all of these runs on each device", {
  expect_like_sapply(n = 70L, devices = device, {
    v <- numeric(length(x))
    for (j in seq_along(x)) {
      if (j > i) break
      if (x[j] < 0) next
      v[j] <- sum(m[i %% 4 + 1, ] * x[1:3]) / j
    }
    k <- i
    while (k > 3) k <- k / 2
    if (k > 2.5) return(c(k, median(v), 0))
    c(max(v), sum(x[counts], na.rm = TRUE), mean(x[x > k]))
  })
})
