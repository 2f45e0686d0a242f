test_on_devices("a buffer has the shape and values of its source", {
  for (x in list(c(2, 4, 6), volcano, array(1:24, 2:4), matrix(0, 0, 3), TRUE)) {
    b <- weft_buffer(x)
    expect_identical(dim(b), dim(x))
    expect_identical(length(b), length(x))
    for (convert in list(as.numeric, as.integer, as.logical, as.raw, as.vector, as.matrix, as.array)) {
      expect_identical(convert(b), convert(x))
    }
    expect_identical(head(b, 2), head(x, 2))
    expect_identical(as_array(await(b)), x)
    expect_true(is_ready(b))
  }
})

test_on_devices("a buffer is a reference, and weft_buffer() copies", {
  x <- c(1, 2, 3)
  b <- weft_buffer(x)
  alias <- b
  copies <- list(weft_buffer(b), weft_buffer(b, "i16"), weft_buffer(b, device = "check"))
  b[2] <- 20
  expect_identical(x, c(1, 2, 3))
  expect_identical(as_array(alias), c(1, 20, 3))
  expect_identical(lapply(copies, as_array), list(x, 1:3, x))
  expect_identical(vapply(copies, function(copy) weft_device(copy)$name, ""), c(device, device, "check"))
})

test_that("comparisons look at the values", {
  b <- weft_buffer(c(1, NA))
  expect_identical(as_array(is.na(b)), c(FALSE, TRUE))
  expect_true(anyNA(b))
  expect_true(all.equal(b, weft_buffer(c(1, NA), "f32")))
  expect_identical(all.equal(b, weft_buffer(c(2, NA))), all.equal(c(1, NA), c(2, NA)))
  expect_true(all.equal(b, as_array(c(1, NA))))
  expect_refusal(as_array("1"), "x", "must be a buffer")
})

test_that("printing shows the dtype, shape, device and first values", {
  b <- weft_buffer(matrix(1:4, 2), "f32", "cpu")
  expect_identical(capture.output(b), c("<weft_buffer f32[2, 2] on cpu>", capture.output(matrix(1:4, 2))))
  expect_output(str(list(b = b)), "$ b: <weft_buffer f32[2, 2] on cpu>", fixed = TRUE)
  expect_output(print(weft_buffer(1:1e5)), "i32\\[100000\\].* 100\n... and 99900 more")
  expect_output(print(weft_buffer(numeric())), "numeric(0)", fixed = TRUE)
})

test_on_devices("copy_buffer() copies only to another device", {
  b <- weft_buffer(volcano)
  expect_identical(copy_buffer(b, weft_device(device)), b)
  for (other in setdiff(test_devices, device)) {
    copy <- copy_buffer(b, other)
    expect_identical(weft_device(copy)$name, other)
    expect_identical(as_array(copy), volcano)
  }
  expect_refusal(copy_buffer(volcano, "cpu"), "buffer", "use weft_buffer()")
  expect_refusal(copy_buffer(b, 1), "device", "must be one device")
})

test_that("a subclass says what a device string means", {
  registerS3method("device_meant", "far_buffer", function(buffer, device) "check", asNamespace("weft"))
  b <- structure(weft_buffer(1:3, device = "cpu"), class = c("far_buffer", "weft_buffer"))
  copy <- copy_buffer(b, "far")
  expect_s3_class(copy, "far_buffer")
  expect_identical(weft_device(copy)$name, "check")
  expect_identical(weft_device(weft_buffer(b, "f32", "cpu"))$name, "cpu")
})

test_on_devices("a buffer can have a stated shape, with one value or none", {
  expect_identical(as_array(new_buffer(1:6, shape = 2:3)), matrix(1:6, 2))
  expect_identical(as_array(new_buffer(0.5, shape = 2:3)), matrix(0.5, 2, 3))
  expect_identical(dim(new_buffer(dtype = "u16", shape = c(0, 3))), c(0L, 3L))
  expect_refusal(new_buffer(1:2, shape = 2:3), "x", "has length 2, but specified shape is (2, 3)")
  expect_refusal(new_buffer(integer(), shape = 1), "x", "but specified shape is")
  for (shape in list(-1, 1.5, NA, c(2^31, 0))) expect_refusal(new_buffer(1, shape = shape), "shape", "whole numbers")
})

test_on_devices("a buffer of rank 0 is one plain value", {
  b <- new_buffer(2, shape = integer())
  b[] <- b[[1]] + b[1]
  expect_identical(list(as_array(b), dim(b), length(b)), list(4, NULL, 1L))
  expect_identical(capture.output(b), c(sprintf("<weft_buffer f64[] on %s>", device), "[1] 4"))
  for (copy in list(weft_buffer(b), weft_buffer(b, "i8"))) expect_length(describe_buffer(copy)$shape, 0L)
})

test_on_devices("the order of storage changes no index", {
  x <- array(1:24, 2:4)
  b <- new_buffer(as.raw(aperm(x)), "u8", shape = dim(x), policy = "pjrt", row_major = TRUE)
  class(b) <- "weft_buffer"
  expect_true(describe_buffer(b)$row_major)
  copies <- list(b, weft_buffer(b), weft_buffer(b, "i32"), copy_buffer(b, "check"), as_array_async(b))
  for (copy in copies) expect_identical(as_array(copy), x)
  expect_identical(b[2, , ], x[2, , ])
  expect_identical(capture.output(b)[-1L], capture.output(weft_buffer(x))[-1L])
})
