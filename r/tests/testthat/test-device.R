test_that("the list has weft's own devices, and in CI one of OpenCL", {
  skip_on_cran() # Loads every driver.
  devices <- weft_devices()
  expect_s3_class(devices, "data.frame")
  needed <- c("cpu", "check", if (Sys.getenv("CI") == "true") "opencl")
  expect_identical(setdiff(needed, devices$driver[devices$name %in% test_devices]), character())
  expect_identical(as.list(devices[devices$name == "cpu", ]), unclass(weft_device("cpu")))
})

test_on_devices("a device is found by name, by object, by buffer and by default", {
  found <- weft_device(device)
  expect_identical(as.character(found), device)
  expect_identical(weft_device(found), found)
  expect_identical(weft_device(weft_buffer(1, device = found)), found)
  expect_identical(weft_device(), found)
  expect_output(print(found), paste0("<weft_device ", device, ">"), fixed = TRUE)
})

test_that("a launch takes the device it names, else its buffers', else the option's", {
  withr::local_options(weft.device = "nowhere")
  expect_refusal(kernels$shift(1L, 1, .range = 1), "options(weft.device)", "nowhere")
  expect_identical(kernels$shift(1L, 1, .range = 1, .device = "check")$x, 2L)
  expect_identical(kernels$shift(weft_buffer(1L, device = "check"), 1, .range = 1)$x[1], 2L)
})

test_that("WEFT_DEVICE is the default, and the option outranks it", {
  withr::local_envvar(WEFT_DEVICE = "check")
  names <- in_fresh_r(function() {
    before <- weft_device()$name
    options(weft.device = "cpu")
    c(before, weft_device()$name)
  })
  expect_identical(names, c("check", "cpu"))
})

test_that("a wrong device is an error", {
  for (wrong in list(1, NA_character_, c("cpu", "cpu"), list("cpu"), structure(list(), class = "weft_device"))) {
    expect_refusal(weft_device(wrong), "device", "must be one device")
  }
  expect_refusal(weft_device("tpu"), "device", "tpu")
  skip_on_cran() # Loads the driver.
  expect_error(weft_device("cuda:99"), class = "weft_error_unavailable")
})

test_that("compiled code is kept in R's folder for the user", {
  folder <- withr::local_tempdir()
  withr::local_envvar(R_USER_CACHE_DIR = folder, WEFT_CACHE_DIR = NA, `_R_CHECK_PACKAGE_NAME_` = NA)
  in_fresh_r(function() kernels$shift(1L, 1, .range = 1, .device = "cpu"))
  expect_gt(length(list.files(file.path(folder, "R", "weft"), recursive = TRUE)), 0)
})
