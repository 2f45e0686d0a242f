test_that("source is a string, lines or a file, and takes options", {
  lines <- c("kernel void put(global int *x) {", "  x[0] = VALUE; // caf\u00e9", "}")
  path <- withr::local_tempfile(fileext = ".cl")
  writeBin(charToRaw(paste0("\ufeff", paste(lines, collapse = "\r\n"))), path)
  modules <- list(
    weft_module(lines, options = "-DVALUE=7"),
    weft_module(iconv(paste(lines, collapse = "\n"), "UTF-8", "latin1"), options = "-DVALUE=7"),
    weft_module(file = path, options = c("-DVALUE=3+4", "--unchecked"))
  )
  for (m in modules) expect_identical(m$put(0, .range = 1, .device = "check"), list(x = 7L))
})

test_that("a wrong source is a classed error with its line", {
  error <- expect_error(weft_module(c("kernel void k() {", "  oops = 1;", "}")), class = "weft_error_compile")
  expect_match(conditionMessage(error), ":2:3: .*oops")
  expect_identical(conditionCall(error)[[1]], quote(weft_module))
  expect_warning(weft_module("#warning mind this"), "mind this", class = "weft_warning_compile")
})

test_that("wrong arguments are refused", {
  expect_refusal(weft_module(), "code", "either")
  expect_refusal(weft_module("", "a.cl"), "code", "either")
  expect_refusal(weft_module(c("", NA)), "code", "no NA")
  expect_refusal(weft_module("kde.cl"), "code", "file = \"kde.cl\"")
  expect_refusal(weft_module(file = character()), "file", "one path")
  expect_refusal(weft_module("", options = 1), "options", "character")
  expect_error(weft_module("", options = "--fast"), "--fast", class = "weft_error_argument")
  expect_error(weft_module(file = "absent.cl"), "absent.cl", class = "weft_error")
  for (n in list(-1, 1.5, NA, Inf, "4", 1:2)) expect_refusal(weft_local(n), "n", "whole number")
})

test_that("modules and kernels show their signatures, and complete after $", {
  signature <- "shift(__global int *x, int by)"
  expect_output(print(kernels), paste0("$", signature), fixed = TRUE)
  expect_output(print(kernels$shift), signature, fixed = TRUE)
  expect_output(print(kernels$reverse), "needs a `.group`", fixed = TRUE)
  expect_identical(utils::.DollarNames(kernels, "^re"), "reverse")
  expect_refusal(kernels$shi, "shi", "It has `axpy`, `shift`")
})

test_that("accents in the source survive the C locale", {
  withr::local_locale(c(LC_CTYPE = "C"))
  accent <- as.raw(c(0xc3, 0xa9))
  code <- c("kernel void k(global uchar *x) {", paste0('constant char *s = "', rawToChar(accent), '";'),
            "x[get_global_id(0)] = s[get_global_id(0)]; }")
  expect_identical(weft_module(code)$k(raw(2), .range = 2, .device = "check")$x, accent)
})
