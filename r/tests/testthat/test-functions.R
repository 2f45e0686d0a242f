# The calls around translated functions. What translates is tested with the translator.
withr::local_options(weft.device = "check")

# How many translations and kernels the code makes.
compiles_in <- function(code) {
  sources <- function() unique(lapply(compiled_cache$entries, function(entry) entry$kernel$handle))
  before <- c(length(compiled_cache$entries), length(sources()))
  force(code)
  c(length(compiled_cache$entries), length(sources())) - before
}

# The cache's size shows what is added only while it has room.
forget_compiled <- function() {
  compiled_cache$keys <- compiled_cache$entries <- list()
  compiled_cache$last_used <- numeric()
}

test_on_devices("vectors of each type go in and come out, with NA", {
  f <- function(x, k, on) if (is.na(on)) -1 else x * k + on
  x <- c(a = 1.5, b = NA, c = Inf, d = 4, e = 5, f = 6)
  expect_identical(weft_vectorize(f)(x, c(2L, NA, 3L), c(TRUE, NA)), Vectorize(f)(x, c(2L, NA, 3L), c(TRUE, NA)))
  expect_identical(weft_vectorize(f)(x + 1, 1:3, c(TRUE, FALSE)), Vectorize(f)(x + 1, 1:3, c(TRUE, FALSE)))
  expect_identical(weft_map(6, function(i) x[i] > 4), unname(x > 4))
  expect_identical(weft_sum(c(30, 4), function(i, j) c(i, i * j / 2)), c(4 * sum(1:30), sum(outer(1:30, 1:4)) / 2))
})

test_that("weft_vectorize() recycles, names and simplifies as Vectorize() does", {
  functions <- list(function(x, y = 2) x + y, function(x, y = 2) c(low = min(x, y), high = max(x, y)))
  cases <- list(
    list(1:6), list(c(a = 1, b = 2), 1:4), list(y = c(a = 1, b = 2), x = c(c = 5, d = 6)), list(matrix(1:4, 2), 0.5),
    list(c(TRUE, NA), FALSE), list(3, 4), list(seq_len(70000), 1L)[2:1]
  )
  for (f in functions) {
    for (case in cases) expect_equal(do.call(weft_vectorize(f), case), do.call(Vectorize(f), case))
    expect_identical(weft_vectorize(f, USE.NAMES = FALSE)(c(a = 1, b = 2)), Vectorize(f, USE.NAMES = FALSE)(c(1, 2)))
  }
  add <- weft_vectorize(functions[[1L]])
  expect_identical(names(formals(add)), c("x", "y", ".device"))
  expect_identical(outer(1:2, 1:3, add), outer(1:2, 1:3, `+`))
  expect_identical(list(add(numeric(), 1:3), add(integer(), 1L)), list(numeric(), integer()))
  expect_warning(expect_identical(add(1:3, 1:2), c(2L, 4L, 4L)), "multiple", class = "weft_warning_recycling")
  expect_identical((function(by = 10) add(1, by))(), 11)
  expect_output(print(add), "<weft_vectorize>\nfunction", fixed = TRUE)
})

test_that("arguments can be passed whole, and R's own functions vectorized", {
  f <- function(at, data, h = 1) mean(abs(at - data)) / h
  expect_equal(weft_vectorize(f, "at")(1:3, c(2, 7), h = 2), Vectorize(f, "at")(1:3, c(2, 7), h = 2))
  expect_equal(weft_vectorize(dnorm)(1:3, sd = c(1, 2, 3), log = TRUE), dnorm(1:3, sd = 1:3, log = TRUE))
  expect_identical(weft_vectorize("+")(1:3, 2), c(3, 4, 5))
  expect_identical(weft_map(4, sqrt), sqrt(1:4))
  expect_identical(weft_map(3, weft_vectorize(function(x) x * 2)), c(2, 4, 6))
})

test_that("weft_map() and weft_sum() shape their results as sapply() and sum() do", {
  pair <- function(i, by = 1) c(a = i, b = i * by)
  expect_identical(weft_map(3, pair, by = 2), sapply(1:3, pair, by = 2))
  expect_identical(weft_map(c(2, 3), function(i, j) 10L * i + j), outer(10L * 1:2, 1:3, `+`))
  grid <- weft_map(c(2, 3), function(i, j) c(i, j))
  expect_identical(grid, array(t(expand.grid(1:2, 1:3)), c(2, 2, 3)))
  grid <- weft_map(c(1, 2, 1, 2), function(i, j, k, l) 10L * j + l)
  expect_identical(grid, array(c(11L, 21L, 12L, 22L), c(1, 2, 1, 2)))
  expect_identical(list(weft_map(0, function(i) i / 2), weft_sum(0, function(i) i / 2)), list(numeric(), 0))
  expect_identical(weft_sum(3, pair, 2), c(a = 6, b = 12))
  expect_identical(weft_sum(10, function(i) i > 3L), 7L)
  expect_identical(weft_sum(3, function(i) .Machine$integer.max - i), sum(.Machine$integer.max - 1:3))
  flags <- c(TRUE, NA)
  expect_identical(weft_sum(2, function(i) flags[i]), NA_integer_)
})

test_that("the enclosing scope is read afresh, and code is reused", {
  forget_compiled()
  frame <- data.frame(y = c(1, 2, 3), group = factor(c("b", "a", "b")))
  settings <- list(effects = c(10, 20))
  shift <- 0.5
  helper <- function(x) x + shift
  item <- function(i) helper(frame$y[i]) * settings$effects[frame$group[i]]
  agrees <- function() expect_identical(weft_map(nrow(frame), item), sapply(seq_len(nrow(frame)), item))
  expect_identical(compiles_in(agrees()), c(1L, 1L))
  frame <- rbind(frame, frame)
  settings$effects <- c(-1, 2)
  shift <- NA_real_
  expect_identical(compiles_in(agrees()), c(0L, 0L))
  shift <- 3L
  agrees()
  helper <- function(x) x - shift
  agrees()
  `-` <- function(a, b) a * b
  agrees()
})

test_that("new closures of one code share a kernel, and the cache keeps none of their data", {
  forget_compiled()
  collected <- 0
  scaled <- function(x) {
    reg.finalizer(environment(), function(frame) collected <<- collected + 1)
    helper <- function(i) x[i]
    weft_map(length(x), function(i) 2 * helper(i))
  }
  expect_identical(compiles_in(for (n in 2:4) expect_identical(scaled(1:n + 0.5), 2 * 1:n + 1)), c(1L, 1L))
  gc()
  expect_identical(collected, 3)
})

test_that("the cache is bounded, and keeps what is in use", {
  forget_compiled()
  withr::defer(forget_compiled())
  often <- function(i) i + 0.25
  weft_map(1, often)
  compiled_cache$keys[2:most_compiled] <- as.list(2:most_compiled)
  compiled_cache$entries[2:most_compiled] <- list(list())
  compiled_cache$last_used[2:most_compiled] <- compiled_cache$clock + 0.5
  weft_map(1, often)
  expect_identical(weft_map(1, function(i) i + 0.75), 1.75)
  expect_length(compiled_cache$entries, most_compiled)
  expect_identical(compiled_cache$keys[[1L]][[2L]], body(often))
})

test_that("vectors whose numbers are codes are refused", {
  double <- weft_vectorize(function(x) x * 2)
  for (x in list(Sys.Date() + 1:2, Sys.time(), factor(c("5", "7")), c("a", "b"), 1i, as.raw(1:2), list(1, 2))) {
    expect_error(double(x), class = "weft_error")
  }
  skip_if_not_installed("bit64")
  expect_error(double(bit64::as.integer64(1:2)), class = "weft_error")
  expect_error(double(weft_buffer(1:2, "i64")), class = "weft_error")
})

test_that("wrong arguments are named", {
  for (n in list(-1, 1.5, NA, "3", NULL, factor(3), Sys.Date())) expect_refusal(weft_map(n, identity), ".n", "whole")
  expect_error(weft_map(2^31, identity), "too large", class = "weft_error_unsupported")
  expect_refusal(weft_sum(3, "no_such_function"), ".f", "must be a function")
  expect_refusal(weft_vectorize(function(x) x, "y"), "vectorize.args", "names of arguments")
  expect_refusal(weft_vectorize(function(.device) 1), "f", "`.device`")
  expect_error(weft_map(1, function(i) i, .device = "nowhere"), "nowhere", class = "weft_error")
})

test_on_devices("an error at run time is in R's terms, and a warning comes once", {
  x <- c(4, -1, -9)
  root <- function(i, at) sqrt(x[at[i]])
  error <- expect_error(weft_map(3, root, c(1L, 7L, 1L)), class = "weft_error_fault")
  expect_match(conditionMessage(error), "^In `x\\[at\\[i\\]\\]`: .*\\b7\\b.*\nThis happened at item 2.$")
  expect_identical(conditionCall(error)[[1L]], quote(weft_map))
  warnings <- capture_warnings(expect_identical(weft_map(3, root, 1:3), c(2, NaN, NaN)))
  expect_match(warnings, "NaNs produced")
  expect_length(warnings, 1L)
  expect_no_warning(weft_map(3, root, c(1L, 1L, 1L)))
})

test_that("a call advances R's seed only if it draws", {
  withr::local_seed(1)
  draw <- function() weft_map(4, function(i) runif(1))
  first <- draw()
  state <- .Random.seed
  weft_map(4, function(i) i / 2)
  expect_identical(.Random.seed, state)
  expect_false(any(draw() %in% first))
  set.seed(1)
  expect_identical(draw(), first)
})

test_on_devices("buffers stand for arrays, and choose the device", {
  x <- matrix(c(1, 2, NA, 4, 5, 6), 2)
  by_rows <- new_buffer(x, "f32", row_major = TRUE)
  withr::local_options(weft.device = "nowhere")
  expect_identical(weft_map(2, function(i) sum(by_rows[i, ])), rowSums(x))
  result <- weft_vectorize(function(x, k) x + k)(by_rows, 1:2)
  expect_identical(list(as_array(result), weft_device(result)$name), list(x + 1:2, device))
})

test_that("buffers of each of R's types are read, on one device", {
  for (dtype in c("f64", "i32", "i16", "i8", "u16", "u8", "bool")) {
    b <- weft_buffer(c(1, 0, 100), dtype)
    expect_identical(weft_map(3, function(i) b[i]), as_array(b))
  }
  one <- weft_buffer(2)
  expect_identical(as_array(weft_vectorize(function(x) x * one)(1:2)), c(2, 4))
  expect_error(weft_map(1, function(i) b[i] + one, .device = "cpu"), "is on check", class = "weft_error_argument")
})

test_on_devices("a kernel gives copies of the vectors that it writes, and changes buffers in place", {
  block_sums <- weft_kernel(function(x, sums, seen) {
    held <- local_array(4)
    held[local_id()] <- x[global_id()]
    seen[global_id()] <- x[global_id()] > 8L
    barrier()
    if (local_id() == 1) sums[group_id()] <- sums[group_id()] + sum(held)
  })
  sums <- c(a = 100, b = 0, c = 0)
  seen <- matrix(NA, 3, 4)
  expect_identical(
    block_sums(1:10, sums, seen, .range = 10, .group = 4),
    list(sums = c(a = 110, b = 26, c = 19), seen = matrix(c(1:10 > 8, NA, NA), 3))
  )
  expect_identical(list(sums, seen), list(c(a = 100, b = 0, c = 0), matrix(NA, 3, 4)))
  kept <- weft_buffer(numeric(3))
  expect_identical(block_sums(sums = kept, x = 1:10, seen, .range = 10, .group = 4)$sums, kept)
  expect_identical(as_array(kept), c(10, 26, 19))
  error <- expect_error(block_sums(1:10, sums, seen, .range = 10), "`.group`", class = "weft_error")
  expect_identical(conditionCall(error)[[1L]], quote(block_sums))
  expect_refusal(block_sums(1:10, sums, seen), ".range", "is missing")
})

test_that("a race is reported without the generated source", {
  racing <- weft_kernel(function(total) total[1] <- global_id())
  error <- expect_error(racing(c(0, 0), .range = 2), "race", class = "weft_error_fault")
  expect_no_match(conditionMessage(error), "[;^<]")
  expect_match(conditionMessage(error), "`total` at element 1: item 2 writes it and item 1 ")
  expect_identical(conditionCall(error)[[1L]], quote(racing))
})

test_that("on cpu, inputs are not copied and the result is made once", {
  x <- runif(1e6)
  f <- weft_vectorize(function(x, i) x + i)
  f(x[1:2], 1:2, .device = "cpu")
  expect_lt(peak_bytes({
    y <- f(x, seq_along(x), .device = "cpu")
    y[1L] <- 0
  }), 9.5e6)
  expect_identical(y[-1L], (x + seq_along(x))[-1L])
})

test_that("the functions can be saved, and sent to other processes", {
  scope <- list2env(list(k = 3), parent = globalenv())
  times <- weft_vectorize(local(function(x) x * k, scope))
  fill <- weft_kernel(local(function(x) x[global_id()] <- k, scope))
  times(1)
  held <- as.list(environment(times))
  expect_identical(names(Filter(function(x) !is.null(x) && !is.atomic(x), held)), "f")
  skip_on_cran()
  skip_if_not_installed("callr")
  expect_identical(callr::r(function(f, g) {
    options(weft.device = "check")
    list(f(1:2), g(c(0, 0), .range = 2)$x)
  }, list(times, fill)), list(c(3, 6), c(3, 3)))
  skip_on_os("windows")
  expect_identical(parallel::mclapply(1:2, times, mc.cores = 2L), list(3, 6))
})

test_that("a time limit that is reached while constants are folded is not lost", {
  real <- builtin_function
  withr::defer(replace_in_weft("builtin_function", real))
  withr::defer(setTimeLimit())
  endless <- function(...) {
    setTimeLimit(elapsed = 0.01, transient = TRUE)
    repeat NULL
  }
  is_folding <- function() any(vapply(sys.calls(), function(call) identical(call[[1]], quote(fold_constants)), NA))
  replace_in_weft("builtin_function", function(name) if (is_folding()) endless else real(name))
  expect_error(weft_map(2, function(i) i + tanh(0.125), .device = "check"), "^reached elapsed time limit")
})

test_that("an endless function can be interrupted", {
  skip_on_cran()
  spin <- function(i, step) {
    while (i > 0) i <- i * step
    i
  }
  expect_identical(weft_map(2, spin, 0, .device = "cpu"), c(0, 0))
  withr::defer(setTimeLimit())
  expect_error({
    setTimeLimit(elapsed = 0.2, transient = TRUE)
    weft_map(2, spin, 1, .device = "cpu")
  }, "time limit")
  expect_identical(weft_map(2, spin, 0, .device = "cpu"), c(0, 0))
})
