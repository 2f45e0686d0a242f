# Unequal shares on one device try all that does not depend on the kind of device, and compile nothing.
thirds <- c(check = 2, check = 1, check = 3)

test_that("shares give what R gives", {
  expect_maps_like_r(.device = thirds)
  expect_draws_like_one_device("check", .device = thirds)
  expect_usual_conditions(.device = thirds)
  expect_objective_like_r(.device = thirds)
})

test_that("all the devices of the machine share a call", {
  devices <- rep_len(test_devices, max(length(test_devices), 2L))
  even <- structure(rep(1, length(devices)), names = devices)
  x <- matrix(sin(1:3000), 1000)
  f <- function(i) sum(x[i, ]) + i
  expect_equal(weft_map(1000, f, .device = even), rowSums(x) + 1:1000)
  expect_draws_like_one_device("check", .device = even)
  if (!is_wide_run) return()
  expect_equal(weft_map(1000, f, .device = lapply(devices, weft_device)), rowSums(x) + 1:1000)
  expect_maps_like_r(.device = even)
  expect_usual_conditions(.device = even)
  expect_objective_like_r(.device = even)
  expect_objective_like_r(.device = devices)
})

test_that("any axis of the range can be the one that is shared out", {
  for (n in list(c(7, 2), c(2, 7), c(2, 7, 3), c(2, 3, 7), c(7, 2, 2, 2), c(2, 2, 3, 2), c(7, 0))) {
    a <- array(seq_len(prod(n)), n)
    f <- switch(length(n) - 1L,
      function(i, j) c(a[i, j], j), function(i, j, k) c(a[i, j, k], j), function(i, j, k, l) c(a[i, j, k, l], j)
    )
    expect_identical(weft_map(n, f, .device = thirds), array(rbind(c(a), c(slice.index(a, 2))), c(2, n)))
  }
})

test_that("an error names the item along each of more than three axes", {
  f <- function(i, j, k, l, p = 1) if (i == 2 && j == 1 && k == 2 && l == 4) stop("no") else p
  for (device in list("check", thirds)) {
    expect_error(weft_map(c(2, 2, 3, 5), f, .device = device), "at item (2, 1, 2, 4).", fixed = TRUE)
    expect_error(weft_objective(c(2, 2, 3, 5), f, 1, .device = device)$fn(1), "at item (2, 1, 2, 4).", fixed = TRUE)
  }
})

# The lengths of the data that the first of two halves of ten observations holds.
held_lengths <- function(f) {
  obj <- weft_objective(10, f, 1, .device = c("check", "check"))
  expect_equal(obj$fn(2), sum(vapply(1:10, f, 0, 2)))
  sort(vapply(Filter(is_buffer, environment(obj$fn)$shares[[1]]$values), length, 0))
}

test_that("an input is cut only if each item reads its own row alone", {
  x <- sqrt(1:10)
  long <- sqrt(1:25)
  m <- matrix(sqrt(1:30), 10)
  wide <- t(m)
  square <- matrix(sqrt(1:100), 10)
  d <- data.frame(g = factor(rep(1:2, 5)), y = x)
  effects <- c(3, 4)
  row_sum <- function(of, k) sum(of[k, ])
  expect_equal(held_lengths(function(i, p) p * x[i] * length(x) + long[[i]] * length(long)), c(5, 5))
  expect_equal(held_lengths(function(i, p) p * row_sum(m, i) / nrow(m) + m[i, 1] + m[i, i %% 3 + 1]), 15)
  expect_equal(held_lengths(function(i, p) p * sum(wide[, i]) + square[i, i]), c(15, 50))
  expect_equal(held_lengths(function(i, p) p * effects[d$g[i]] + d[i, "y"] + (x * 2)[i]), c(2, 5, 5, 5))
  expect_equal(held_lengths(function(i, p) p * matrix(square, 20)[i, 2]), 25)

  expect_equal(held_lengths(function(i, p) p * x[i] - mean(x)), 10)
  expect_equal(held_lengths(function(i, p) p * x[i] + if (i > 1) x[i - 1] else 0), 10)
  expect_equal(held_lengths(function(i, p) p * rev(x)[i] + m[i] + m[i, 2]), c(10, 30))
  expect_equal(held_lengths(function(i, p) p * sum(square[i, ] * square[, i])), 100)
  expect_equal(held_lengths(function(i, p) if (i <= 2) p * effects[i] else 0), 2)
  expect_equal(held_lengths(function(i, p) {
    if (i > 5) i <- 1L
    p * x[i]
  }), 10)
  expect_equal(weft_objective(4, function(i, p) p[i]^2, numeric(4), .device = thirds)$gr(1:4), 2 * 1:4)
})

test_that("buffers are cut or copied from any device, and an objective keeps their old values", {
  m <- matrix(c(1:17, NA), 6)
  rows <- weft_buffer(m * 0.5, "f32", test_devices[1])
  whole <- weft_buffer(1:3, "u8", "check")
  expect_equal(weft_map(6, function(i) sum(rows[i, ] * whole), .device = thirds), drop(m %*% 1:3) / 2)
  obj <- weft_objective(6, function(i, p) p * rows[i, 1] * sum(whole), 1, .device = thirds)
  rows[1] <- 100
  whole[1] <- 100
  expect_equal(obj$fn(1), 63)
  expect_equal(unserialize(serialize(obj, NULL))$fn(2), 126)
})

test_that("a slow device gets few items, and like devices get equal shares", {
  f <- function(i, p) p * i
  objective <- function(device) weft_objective(6400, f, 1, .device = device)
  counts <- function(device) vapply(environment(objective(device)$fn)$shares, `[[`, 0, "count")
  expect_identical(counts(list("check", weft_device("check"))), c(3200, 3200))
  expect_identical(counts(c(check = 3, cpu = 0, check = 1)), c(4800, 1600))
  expect_output(print(objective(c(check = 3, check = 1))), "check (75%), check (25%)", fixed = TRUE)

  # The trials run, but the clock is made up.
  real_trial <- trial_seconds
  trials <- 0
  withr::defer(replace_in_weft("trial_seconds", real_trial))
  replace_in_weft("trial_seconds", function(device, count, ...) {
    trials <<- trials + (real_trial(device, count, ...) >= 0)
    # A launch's fixed cost must not count against a device.
    c(cpu = 500 + count, check = 7 * count)[[device]]
  })
  for (turn in 1:2) expect_identical(counts(c("cpu", "check")), c(5600, 800))
  expect_identical(trials, 6)
})

test_that("devices and clusters that make no sense are refused", {
  f <- function(i) i
  for (device in list(character(), list(), c("cpu", NA), list("cpu", 1), 1:2, list(c("cpu", "cpu")), c(cpu = 1, 2))) {
    expect_refusal(weft_map(3, f, .device = device), ".device", "must be")
  }
  for (device in list(c(cpu = -1, check = 2), c(cpu = 0), c(cpu = NA_real_))) {
    expect_refusal(weft_sum(3, f, .device = device), ".device", "finite shares")
  }
  expect_error(weft_map(3, f, .device = c("check", "abacus")), "abacus", class = "weft_error")
  expect_refusal(weft_map(3, f, .cluster = 2), ".cluster", "parallel::makeCluster()")
})
