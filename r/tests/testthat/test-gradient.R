# The interfaces to gradients. Expected values are worked by hand. Compiling is slow, so most tests run on `check`.

slopes <- weft_module("
  #include <weft/reduce.h>
  #define I get_global_id(0)
  kernel void square(global double *y, global const double *x, double a) { y[I] = a * x[I] * x[I]; }
  kernel void lanes(global float *y, float3 v, global const float *unused) { y[I] = v.x * v.z; }
  kernel void swap(global double *x, local double *held) {
    held[I] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[I] = 2 * held[1 - I];
  }
  kernel void greatest(global double *top, global const double *x) { atomic_max(top, x[I]); }")

square <- weft_kernel(function(y, x, a) y[global_id()] <- exp(a) * x[global_id()]^2)

test_on_check("a module's kernel takes seeds, and gives derivatives", {
  x <- c(p = 1, q = 2)
  backward <- weft_gradient(slopes$square, c("a", "x", "y"))
  expect_identical(
    backward(numeric(2), x, 3, d_y = c(1, 10), .range = 2),
    list(y = c(3, 12), d_y = c(0, 0), d_x = c(p = 6, q = 120), d_a = 41)
  )
  added_to <- backward(numeric(2), x, 3, c(1, 10), c(0.5, 0), 1, .range = 2)
  expect_identical(added_to[3:4], list(d_x = c(6.5, 120), d_a = 42))
  onward <- weft_gradient(slopes$square, c("y", "x", "a"), "forward")
  expect_identical(onward(numeric(2), x, 3, d_a = 1, .range = 2), list(y = c(3, 12), d_y = c(1, 4)))
  expect_identical(onward(matrix(0, 1, 2), x, 3, d_x = 0:1, .range = 2)$d_y, matrix(c(0, 12), 1))
  expect_output(print(onward), "double *d_x, double d_a)", fixed = TRUE)

  second <- weft_gradient(backward, c("x", "d_x"), "forward")
  expect_identical(second(0, 5, 3, d_y = 1, d_d_x = 1, .range = 1)$d_d_d_x, 6)
  expect_named(weft_module("kernel void k(global float *x) {}", options = "--forward=k:x"), c("k", "k_forward"))
})

test_on_check("shadows that are left out suit buffers, vectors by value and local memory", {
  backward <- weft_gradient(slopes$square, c("y", "x"))
  seed <- weft_buffer(c(1, 10))
  d_x <- backward(weft_buffer(c(0, 0)), weft_buffer(c(1, 2)), 3, d_y = seed, .range = 2, .fallback = TRUE)$d_x
  expect_s3_class(d_x, "weft_buffer")
  expect_identical(c(as.numeric(d_x), as.numeric(seed)), c(6, 120, 0, 0))

  found <- weft_gradient(slopes$lanes, c("y", "v", "unused"))(0, c(2, 3, 5), c(7, 7), d_y = 1, .range = 1)
  expect_identical(found[c("d_v", "d_unused")], list(d_v = c(5, 0, 2, 0), d_unused = c(0, 0)))
  swap <- weft_gradient(slopes$swap, c("x", "held"), "forward")
  expect_identical(swap(c(0, 0), weft_local(2), d_x = c(1, 10), .range = 2, .group = 2)$d_x, c(20, 2))
})

test_on_check("an R kernel is differentiated in vectors and in single numbers", {
  backward <- weft_gradient(square, c("a", "x", "y"))
  expect_named(formals(backward), c("y", "x", "a", "d_y", "d_x", "d_a", ".range", ".group", ".device"))
  expect_equal(
    backward(numeric(2), c(p = 1L, q = 2L), c(a = log(3)), d_y = c(1, 10), .range = 2),
    list(y = c(3, 12), d_y = c(0, 0), d_x = c(p = 6, q = 120), d_a = c(a = 123))
  )
  expect_identical(backward(0, 2, 0, 1, .range = 1), list(y = 4, d_y = 0, d_x = 4, d_a = 4))
  onward <- weft_gradient(square, c("y", "a"), "forward")
  expect_identical(onward(numeric(2), c(1, 2), 0, d_a = 2, .range = 2), list(y = c(1, 4), d_y = c(2, 8)))

  second <- weft_gradient(backward, c("x", "d_x"), "forward")
  expect_identical(second(0, 5, 0, d_y = 1, d_d_x = 1, .range = 1)[c("d_x", "d_d_d_x")], list(d_x = 10, d_d_d_x = 2))
  expect_output(print(second), "forward mode: d_d_x for x, d_d_d_x for d_x")
})

test_on_check("an R kernel's shadows follow buffers, and arguments that it does not use", {
  backward <- weft_gradient(square, c("y", "x"))
  b <- weft_buffer(c(1, 2), "f32")
  found <- backward(b, b, 0, d_y = c(1, 10), .range = 2)
  expect_identical(c(as.numeric(b), as.numeric(found$d_x)), c(1, 4, 2, 40))
  expect_identical(weft_dtype(found$d_x), "f32")

  idle <- weft_gradient(weft_kernel(function(y, x, ...) y[1] <- sum(...)), c("y", "x"))
  expect_identical(idle(0, diag(2), 3, 4, d_y = 1, .range = 1), list(y = 7, d_y = 0, d_x = matrix(0, 2, 2)))
})

test_that("an R kernel with loops, a gather and accumulate() has one gradient, compiled or not", {
  loss <- weft_kernel(function(total, effect, group, rate) {
    value <- effect[group[global_id()]]
    for (k in seq_len(global_id())) value <- value * rate
    accumulate(total, value)
  })
  backward <- weft_gradient(loss, c("total", "effect", "rate"))
  for (device in if (is_wide_run) test_devices else union("check", intersect(test_devices, "cpu"))) {
    expect_identical(
      backward(0, c(3, 5), c(1L, 2L, 1L), 2, d_total = 1, .range = 3, .device = device),
      list(total = 50, d_effect = c(10, 4), d_rate = 59)
    )
  }
})

test_that("wrong requests are refused in the user's terms", {
  withr::local_options(weft.device = "check")
  expect_refusal(weft_gradient(slopes, "x"), "kernel", "must be one kernel")
  expect_refusal(weft_gradient(weft_vectorize(function(x) x), "x"), "kernel", "weft_kernel()")
  expect_refusal(weft_gradient(square, "x", "backward"), "mode", "\"reverse\" or \"forward\"")
  expect_refusal(weft_gradient(square, 1), "active", "character vector")
  expect_refusal(weft_gradient(square, character()), "active", "inputs and the outputs")
  expect_refusal(weft_gradient(square, c("x", "x")), "active", "`x` twice")
  expect_refusal(weft_gradient(square, "z"), "active", "`y`, `x`, `a`")
  expect_error(weft_gradient(slopes$square, c("y", "z")), "`z`", class = "weft_error_argument")
  expect_refusal(weft_gradient(slopes$square, "x"), "active", "The kernel writes `y`")
  expect_refusal(weft_gradient(square, "x")(0, 1, 1, d_x = 1, .range = 1), "active", "The kernel writes `y`")

  for (kernel in list(square, slopes$square)) {
    backward <- weft_gradient(kernel, c("y", "x"))
    expect_error(backward(0, 1, 1, .range = 1), "No shadow is given", class = "weft_error_argument")
    expect_identical(backward(0, 1, 1, 0, NULL, .range = 1)$d_x, 0)
    expect_error(backward(0, 1, 1, 1:2, .range = 1), "`d_y` is the shadow of `y`", class = "weft_error_argument")
    b <- weft_buffer(1)
    expect_error(backward(0, 1, 1, b, b, .range = 1), "`d_y` and `d_x`", class = "weft_error_argument")
    expect_refusal(backward(0, 1, 1, weft_buffer(1, "f32"), .range = 1), "d_y", "a buffer of f64")
    expect_refusal(backward(0, "1", 1, 1, .range = 1), "x", "numeric")
    expect_refusal(backward(0, a = 1, d_y = 1, .range = 1), "x", "missing")
  }
})

test_that("code with no derivative is cited", {
  expect_error(weft_gradient(slopes$greatest, c("top", "x")), "atomic_max(top", fixed = TRUE)
  through <- weft_gradient(weft_kernel(function(y, x) atomic_exchange(y[1], x)), c("y", "x"))
  error <- expect_error(through(0, 1, d_y = 1, .range = 1, .device = "check"), class = "weft_error_unsupported")
  expect_match(conditionMessage(error), "`atomic_exchange(y[1], x)`", fixed = TRUE)
  expect_no_match(conditionMessage(error), "entry|p[0-9]")
})

test_that("derived kernels are saved, and run in a new session", {
  path <- withr::local_tempfile()
  saveRDS(lapply(list(slopes$square, square), weft_gradient, c("y", "x")), path)
  found <- in_fresh_r(function(path) {
    lapply(readRDS(path), function(backward) {
      second <- weft_gradient(backward, c("x", "d_x"), "forward")
      c(
        backward(0, 5, 1, d_y = 1, .range = 1, .device = "check")$d_x,
        second(0, 5, 1, d_y = 1, d_d_x = 1, .range = 1, .device = "check")$d_d_d_x
      )
    })
  }, path)
  expect_equal(found, list(c(10, 2), c(10, 2) * exp(1)))
})

# This file is never made again: users have others like it.
test_that("saved gradients of format 2 run", {
  for (backward in readRDS(test_path("saved", "gradients-2.rds"))) {
    expect_identical(backward(0, 5, d_y = 1, .range = 1, .device = "check"), list(y = 25, d_y = 0, d_x = 10))
  }
})
