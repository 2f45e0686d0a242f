# The functions of weft_kernel().

test_that("ids and sizes count from 1, at any rank", {
  ids <- weft_kernel(function(out) {
    out[, global_id()] <- c(
      global_id(2), global_id(4), local_id(), group_id(1), global_size(), local_size(1), num_groups()
    )
  })
  grid <- expand.grid(a = 1:3, b = 1:2, c = 1:2, d = 1:2)
  expected <- with(grid, rbind(b, d, (a - 1) %% 2 + 2 * b - 1, (a + 1) %/% 2, 24, 2, 8, deparse.level = 0))
  for (device in meaning_devices()) {
    expect_equal(ids(matrix(0L, 7, 24), .range = c(3, 2, 2, 2), .group = c(2, 2), .device = device)$out, expected)
  }
})

test_on_devices("groups share local memory across barriers", {
  totals <- weft_kernel(function(sums, total, bins, x) {
    tile <- local_array(local_size())
    me <- local_id()
    tile[me] <- x[global_id()]
    step <- local_size() %/% 2L
    while (step > 0) {
      barrier()
      if (me <= step) tile[me] <- tile[me] + tile[me + step]
      step <- step %/% 2L
    }
    if (me == 1) sums[group_id()] <- tile[1]
    accumulate(total, x[global_id()])
    atomic_add(bins[x[global_id()] %% 3 + 1], 1L)
  })
  x <- as.double(1:30)
  expected <- list(sums = c(36, 100, 164, 165), total = 465, bins = rep(10L, 3))
  expect_identical(totals(numeric(4), 0, integer(3), x, .range = 30, .group = 8), expected)
})

test_that("arguments are references, and what is taken from them is a value", {
  put <- function(target, at, value) target[at, ] <- value
  swap <- weft_kernel(function(a) {
    first <- a[1, ]
    copy <- a
    copy[1, 1] <- 0
    put(a, 1, a[2, ])
    put(a, 2, first)
  })
  expect_identical(swap(matrix(1:6, 2), .range = 1, .device = "check")$a, matrix(1:6, 2)[2:1, ])
  halve <- weft_kernel(function(a) a[1] <- a[1] / 2)
  expect_identical(halve(4L, .range = 1, .device = "check")$a, 2L)
  expect_error(halve(3L, .range = 1, .device = "check"), "does not fit", class = "weft_error_fault")
})

test_that("cat() shows values", {
  show <- weft_kernel(function(x) cat("100%", global_id(), x[1:2], x[1] > 0, "\n"))
  expect_output(show(c(0.5, 2), .range = 1, .device = "check"), "100% 1 0.5 2 TRUE", fixed = TRUE)
})

test_that("an argument that is written only inside loops is written", {
  fill <- function(v, by) for (t in seq_along(v)) v[t] <- v[t] + by
  bodies <- list(
    function(out, a) for (t in 2:4) out[t] <- out[t - 1] * a,
    function(out, a) for (r in 1:2) while (out[r] < 5) if (r > 0) out[r] <- out[r] + a,
    function(out, a) fill(out, a),
    function(out, a) {
      for (t in 1:4) if (is.null(a)) out[t] <- 0
      out[] <- 7
    }
  )
  found <- lapply(bodies, function(f) weft_kernel(f)(rep(1, 4), 2, .range = 1, .device = "check"))
  expect_identical(lapply(found, `[[`, "out"), list(c(1, 2, 4, 8), c(5, 5, 1, 1), rep(3, 4), rep(7, 4)))
})

test_that("a write that would reach an argument on some paths only is refused", {
  kernel <- weft_kernel(function(out, a) {
    if (a > 5) out <- numeric(3)
    out[global_id()] <- a
  })
  expect_error(kernel(numeric(3), 2, .range = 3), "on some paths only", class = "weft_error_unsupported")
})
