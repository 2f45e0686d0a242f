linalg_devices <- grep("^(cpu|cuda)", test_devices, value = TRUE)

matrices <- withr::with_seed(1, list(
  tall = matrix(rnorm(60), 12), wide = matrix(rnorm(60), 5), square = matrix(rnorm(1600), 40),
  one = matrix(-3), row = matrix(rnorm(4), 1), singular = matrix(c(1, 2, 4, 2, 4, 8, 3, 1, 2), 3)
))

# Calls check(x, buffer, tolerance) on each device, for column-major f64 and row-major f32.
in_every_form <- function(matrices, check) {
  forms <- expand.grid(name = names(matrices), device = linalg_devices, dtype = c("f64", "f32"))
  forms[] <- lapply(forms, as.character)
  for (form in split(forms, seq_len(nrow(forms)))) {
    buffer <- new_buffer(matrices[[form$name]], form$dtype, form$device, row_major = form$dtype == "f32")
    x <- as_array(buffer)
    check(x, buffer, if (form$dtype == "f32") 1e-3 else 1e-10)
    expect_identical(as_array(buffer), x)
  }
}

values_of <- function(results) lapply(results, as_array)

test_that("QR is base R's, and stays on the device", {
  in_every_form(matrices, function(x, buffer, tolerance) {
    results <- weft_qr(buffer)
    expect_identical(describe_buffer(results$r)[c("dtype", "device")], describe_buffer(buffer)[c("dtype", "device")])
    with(values_of(results), {
      expect_equal(q %*% r, x, tolerance = tolerance)
      expect_equal(crossprod(q), diag(min(dim(x))), tolerance = tolerance)
      if (qr(x)$rank == min(dim(x))) expect_equal(abs(r), abs(qr.R(qr(x))), tolerance = tolerance)
    })
  })
})

test_that("LU gives back the rows, and base R's determinant", {
  in_every_form(matrices, function(x, buffer, tolerance) {
    with(values_of(weft_lu(buffer)), {
      expect_identical(sort(pivot), seq_len(nrow(x)))
      expect_equal(l %*% u, x[pivot, , drop = FALSE], tolerance = tolerance)
      expect_true(all(l[upper.tri(l)] == 0, diag(l) == 1, u[lower.tri(u)] == 0))
      sign <- det(diag(nrow(x))[pivot, , drop = FALSE])
      if (nrow(x) == ncol(x)) expect_equal(sign * prod(diag(u)), det(x), tolerance = tolerance)
    })
  })
})

test_that("a singular LU is the same everywhere", {
  in_every_form(matrices["singular"], function(x, buffer, tolerance) {
    expect_identical(values_of(weft_lu(buffer)), list(
      l = rbind(c(1, 0, 0), c(0.5, 1, 0), c(0.25, 0, 1)), u = rbind(c(4, 8, 2), 0, c(0, 0, 2.5)), pivot = 3:1
    ))
  })
})

test_that("the SVD is base R's", {
  in_every_form(matrices, function(x, buffer, tolerance) {
    actual <- values_of(weft_svd(buffer))
    expect_equal(lapply(actual, abs), lapply(svd(x), abs), tolerance = tolerance)
    expect_equal(actual$u %*% (actual$d * t(actual$v)), x, tolerance = tolerance)
  })
})

test_that("eigenvalues and eigenvectors are base R's", {
  symmetric <- lapply(matrices[c("square", "one", "singular")], function(x) x + t(x))
  in_every_form(c(symmetric, list(deficient = crossprod(matrices$singular))), function(x, buffer, tolerance) {
    actual <- values_of(weft_eigen(buffer))
    expect_equal(actual$values, eigen(x)$values, tolerance = tolerance)
    expect_equal(abs(actual$vectors), abs(eigen(x)$vectors), tolerance = tolerance)
  })
})

test_that("a matrix that is not symmetric needs the user's word", {
  in_every_form(matrices["square"], function(x, buffer, tolerance) {
    expect_refusal(weft_eigen(buffer), "x", "is not symmetric")
    expect_equal(as_array(weft_eigen(buffer, TRUE)$values), eigen(x, TRUE)$values, tolerance = tolerance)
  })
  expect_equal(as_array(weft_eigen(rbind(c(0, 0.3), c(0.1 + 0.2, 0)))$values), c(0.3, -0.3))
  expect_refusal(weft_eigen(rbind(c(1, NA), 1)), "x", "infinite or missing")
  expect_refusal(weft_eigen(diag(2), FALSE), "symmetric", "use eigen()")
  expect_error(weft_eigen(matrices$tall), "square", class = "weft_error_argument")
})

test_that("products are base R's", {
  in_every_form(matrices, function(x, buffer, tolerance) {
    expect_equal(as_array(weft_matmul(buffer, t(x))), x %*% t(x), tolerance = tolerance)
    expect_equal(as_array(weft_matmul(x, buffer, "x")), crossprod(x), tolerance = tolerance)
    expect_equal(as_array(weft_matmul(buffer, buffer, "y")), tcrossprod(x), tolerance = tolerance)
    expect_equal(as_array(weft_matmul(buffer, t(x), "both")), t(x) %*% x, tolerance = tolerance)
  })
})

test_that("a vector is a row or a column where base R takes it so", {
  operands <- list(2, c(1, 2), c(4, 5, 6), matrix(1:3, 1), matrix(1:3), matrix(1:6, 2), matrix(1:6, 3))
  products <- list(none = `%*%`, x = crossprod, y = tcrossprod)
  pairs <- expand.grid(x = operands, y = operands)
  for (transpose in names(products)) {
    expected <- Map(function(x, y) tryCatch(products[[transpose]](x, y), error = function(e) NULL), pairs$x, pairs$y)
    fits <- lengths(expected) > 0L
    expect_identical(values_of(Map(weft_matmul, pairs$x[fits], pairs$y[fits], transpose)), expected[fits])
  }
  expect_error(weft_matmul(1:2, 1:3, "x"), "cannot multiply", class = "weft_error_argument")
  expect_error(weft_matmul(1:2, 1:3), "cannot multiply", class = "weft_error_argument")
})

test_that("R's operators multiply buffers", {
  skip_if(getRversion() < "4.3.0", "R has no methods for %*% before 4.3")
  x <- matrices$tall
  buffer <- weft_buffer(x)
  expect_s3_class(t(x) %*% buffer, "weft_buffer")
  expect_equal(as_array(buffer %*% 1:5), x %*% 1:5)
  skip_if(getRversion() < "4.4.0", "R has no methods for crossprod() before 4.4")
  expect_equal(as_array(crossprod(buffer)), crossprod(x))
  expect_equal(as_array(tcrossprod(x, buffer)), tcrossprod(x))
})

test_that("empty matrices give empty factors", {
  in_every_form(list(flat = matrix(0, 3, 0)), function(x, buffer, tolerance) {
    expect_identical(as_array(weft_matmul(buffer, t(x))), x %*% t(x))
    expect_identical(values_of(weft_qr(buffer)), list(q = x, r = diag(0)))
    expect_identical(values_of(weft_lu(buffer)), list(l = x, u = diag(0), pivot = 1:3))
    expect_identical(values_of(weft_svd(buffer)), list(d = numeric(), u = x, v = diag(0)))
  })
  expect_identical(values_of(weft_eigen(diag(0))), list(values = numeric(), vectors = diag(0)))
})

test_that("missing values spread through a product, and are an error in a decomposition", {
  in_every_form(list(na = rbind(1:2, c(NA, 1)), inf = rbind(1:2, c(Inf, 1))), function(x, buffer, tolerance) {
    expect_identical(is.na(as_array(weft_matmul(buffer, c(0, 1)))), matrix(c(FALSE, TRUE)))
    for (decompose in list(weft_qr, weft_lu, weft_svd, function(x) weft_eigen(x, TRUE))) {
      expect_error(values_of(decompose(buffer)), "infinite or missing values", class = "weft_error")
    }
  })
})

test_that("R values become doubles, and the rest is refused", {
  expect_equal(as_array(weft_svd(cars)$d), svd(cars)$d)
  expect_equal(as_array(weft_svd(3:4)$d), 5)
  expect_identical(as_array(weft_matmul(c(TRUE, TRUE), 1:2)), matrix(3))
  expect_refusal(weft_matmul(1, "a"), "y", "must be a buffer, or a numeric matrix")
  expect_refusal(weft_qr(iris), "x", "must be a buffer, or a numeric matrix")
  expect_refusal(weft_matmul(1, 1, TRUE), "transpose", "must be")
  expect_error(weft_lu(weft_buffer(1:4)), "f32 or f64, not i32", class = "weft_error_argument")
  for (device in grep("^opencl", test_devices, value = TRUE)) {
    expect_error(weft_qr(weft_buffer(1, device = device)), "no linear algebra", class = "weft_error_unsupported")
  }
})

test_that("a fork gets the work that was queued, and can do its own", {
  skip_on_os("windows")
  skip_on_cran()
  x <- withr::with_seed(2, matrix(rnorm(200^2), 200))
  queued <- list(weft_svd(x)$d, weft_svd(x)$d)
  in_child <- parallel::mcparallel(lapply(c(queued, weft_svd(x)$d), as_array))
  expect_equal(parallel::mccollect(in_child, wait = FALSE, timeout = 60)[[1L]], rep(list(svd(x)$d), 3L))
})

test_that("XLA's buffers work as they are", {
  skip_if(Sys.getenv("PJRT_TEST") != "1", "PJRT_TEST is not 1")
  x <- crossprod(matrices$tall)
  for (platform in c("cpu", "cuda")[nzchar(Sys.getenv(c("PJRT_PLUGIN_PATH_CPU", "PJRT_PLUGIN_PATH_CUDA")))]) {
    buffer <- new_buffer(x, device = paste0("xla:", platform), row_major = TRUE)
    factors <- weft_lu(buffer)
    expect_identical(describe_buffer(factors$l)$device, describe_buffer(buffer)$device)
    expect_equal(as_array(weft_matmul(factors$l, factors$u)), x[as_array(factors$pivot), ])
    expect_equal(as_array(weft_matmul(buffer, weft_buffer(x, device = platform))), x %*% x)
    expect_equal(as_array(weft_eigen(buffer)$values), eigen(x)$values)
  }
})
