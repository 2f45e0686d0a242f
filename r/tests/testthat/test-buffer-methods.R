test_that("R's functions give on a buffer what they give on its values", {
  skip_if_not_installed("bit64")
  calls <- alist(
    mean(v), sum(v), range(v), max(v, 0.5), median(v), quantile(v), weighted.mean(v, 1:6), sd(v), summary(v),
    sort(v), order(v), rev(v), rep(v, 2), c(v, 0.5), c(v, v), t(v), cbind(v, k = 1), rbind(1, v), matrix(v, 3),
    unique(v), duplicated(v), anyDuplicated(v), diff(v), table(v), split(v, 1:2), cut(v, 2), subset(v, c(TRUE, FALSE)),
    lapply(v, identity), seq_along(v), nrow(v), is.numeric(v), is.matrix(v), is.finite(v), is.nan(v), anyNA(v),
    data.frame(v), as.data.frame(v), paste(v), as.vector(unlist(v)), as.complex(v), ifelse(c(TRUE, FALSE), v, 0),
    scale(v), head(v, -1), tail(v, 1), tail(v, -1)
  )
  plain <- function(result) {
    result <- values_if_buffer(result)
    if (is.data.frame(result)) result[] <- lapply(result, plain)
    if (!inherits(result, "integer64")) return(result)
    structure(as.double(result), dim = dim(result), dimnames = dimnames(result))
  }
  for (dtype in c("f32", "u32")) {
    for (x in list(c(3, 1, 2, 2, 10, 0), matrix(c(3, 1, 2, 2, 10, 0), 2))) {
      b <- weft_buffer(x, dtype)
      on_buffer <- lapply(calls, function(call) plain(eval(call, list(v = b))))
      expect_equal(setNames(on_buffer, calls), setNames(lapply(calls, eval, list(v = x)), calls))
      expect_identical(numbers_in(b), x)
    }
  }
})

test_that("missing values are seen", {
  x <- c(2, NA, Inf, 4)
  b <- weft_buffer(x)
  expect_identical(list(min(b), min(b, na.rm = TRUE), range(b, finite = TRUE)), list(NA_real_, 2, c(2, 4)))
  for (f in list(na.omit, na.exclude, is.infinite)) expect_identical(values_if_buffer(f(b)), f(x))
  expect_false(is.numeric(weft_buffer(TRUE)))
})

test_that("large integers stay exact, or give a warning", {
  skip_if_not_installed("bit64")
  b <- weft_buffer(bit64::as.integer64(c("9007199254740993", "2")))
  expect_identical(c(paste(b)[1L], as.character(sum(b))), c("9007199254740993", "9007199254740995"))
  expect_warning(as.matrix(b), "precision")
})

test_that("complex arithmetic, and a change of shape or names, are refused", {
  b <- weft_buffer(1:4)
  expect_error(Re(b), "as_array()", fixed = TRUE, class = "weft_error_unsupported")
  for (call in alist(dim(b) <- c(2, 2), length(b) <- 2, names(b) <- letters[1:4], dimnames(b) <- list(1:4))) {
    expect_error(eval(call), "cannot be set", class = "weft_error_unsupported")
  }
  names(b) <- dim(b) <- NULL
  expect_identical(attributes(b), list(class = "weft_buffer"))
})

test_that("sprintf() refuses a buffer of which it would take one element", {
  for (b in list(weft_buffer(1:3), as.clBuffer(1:3, oclContext(weft_device("cpu"))))) {
    for (format in c("%s", "%f")) expect_error(sprintf(format, b), "as_array()", fixed = TRUE)
    expect_error(sprintf("%d", b))
    expect_identical(sprintf("%s %d", as.character(b), as.integer(b)), c("1 1", "2 2", "3 3"))
  }
  expect_identical(sprintf("%.1f", weft_buffer(2)), "2.0")
})

test_that("ifelse() keeps the shape of a buffer, and as.logical() drops it", {
  mask <- matrix(c(TRUE, FALSE, FALSE, TRUE), 2)
  expect_identical(ifelse(weft_buffer(mask), 1, 0), diag(2))
  expect_identical(as.logical(weft_buffer(mask)), as.logical(mask))
})

test_that("R's functions that assign to their argument leave a buffer alone", {
  x <- matrix(c(3L, 1L, 2L, 8L), 2)
  b <- weft_buffer(x)
  for (call in alist(replace(v, 2, 0.5), ave(v), ave(v, c(1, 1, 2, 2)))) {
    expect_identical(eval(call, list(v = b)), eval(call, list(v = x)))
    expect_identical(as_array(b), x)
  }

  alias <- b
  diag(alias) <- 0L
  split(alias, c(1, 2, 1, 1)) <- list(4:6, 7L)
  local(alias[1] <- -1L)
  lapply(list(alias), `[<-`, 4, value = 9L)
  expect_identical(as_array(b), matrix(c(-1L, 7L, 5L, 9L), 2))
})
