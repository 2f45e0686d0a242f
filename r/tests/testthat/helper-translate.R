# Each expression is the body of a function of `i`, which must give what R's interpreter gives.
expect_like_sapply <- function(..., n = 4L, devices = meaning_devices(), scope = parent.frame()) {
  for (body in as.list(substitute(list(...)))[-1L]) {
    f <- eval(call("function", formals(function(i) NULL), body), scope)
    expected <- sapply(seq_len(n), f)
    label <- paste(deparse(body), collapse = "\n")
    for (device in devices) {
      actual <- tryCatch(weft_map(n, f, .device = device), weft_error = conditionMessage)
      expect_equal(actual, expected, tolerance = 1e-13, label = label)
      expect_identical(typeof(actual), typeof(expected), label = label)
    }
  }
}

translation_error <- function(kind) {
  function(body, message, scope = parent.frame()) {
    f <- as.function(c(formals(function(i) NULL), list(substitute(body))), scope)
    for (device in meaning_devices()) {
      error <- expect_error(weft_map(4L, f, .device = device), class = paste0("weft_error_", kind))
      expect_match(conditionMessage(error), message, fixed = TRUE)
    }
  }
}

expect_untranslatable <- translation_error("unsupported")
expect_run_error <- translation_error("fault")

source_of <- function(f, ..., n = 4) weft:::translate_entry("map", weft:::new_host_frame(f, list(...), n))$source
