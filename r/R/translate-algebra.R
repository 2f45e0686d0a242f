# Products of matrices. They are lazy too: an element of a product is a loop.

with_dim <- function(x, rows, columns) with_shape(x, list(dim = list(rows, columns)))

as_operand <- function(cx, x) {
  x <- as_vector(cx, check_numeric(cx, x))
  if (length(x$dim) > 2L) without_shape(x) else x
}

as_column <- function(x) if (is.null(x$dim)) with_dim(x, x$length, constant_scalar(1L)) else x

matrix_element <- function(cx, x, row, column) x$element(join_positions(cx, list(row, column), x$dim))

# The row and column of a position, with no division if there is one of either.
row_and_column <- function(cx, k, dim) {
  if (identical(dim[[2L]]$constant, 1L)) list(k, constant_scalar(0L)) else split_position(cx, k, dim)
}

transposed <- function(cx, x) {
  x <- as_column(as_operand(cx, x))
  x$dim <- firm_dim(cx, x, allow_promoted = identical(x$dim[[2L]]$constant, 1L))
  dim <- rev(x$dim)
  value <- new_vector(cx, x$type, x$length, from = list(x), function(k) {
    at <- row_and_column(cx, k, dim)
    matrix_element(cx, x, at[[2L]], at[[1L]])
  })
  with_shape(value, list(dim = dim, labels = if (!is.null(x$labels)) call("rev", x$labels)))
}

# As in R, a vector is a row or a column, whichever conforms.
conforming_operands <- function(cx, x, y) {
  one <- constant_scalar(1L)
  if (is.null(x$dim) && is.null(y$dim)) {
    if (is_one(cx, y$length) && !is_one(cx, x$length)) return(list(with_dim(x, x$length, one), with_dim(y, one, one)))
    x <- with_dim(x, one, x$length)
  }
  if (is.null(x$dim)) {
    x <- if (is_one(cx, y$dim[[1L]])) with_dim(x, x$length, one) else with_dim(x, one, x$length)
  }
  if (is.null(y$dim)) {
    y <- if (is_one(cx, x$dim[[2L]])) with_dim(y, one, y$length) else with_dim(y, y$length, one)
  }
  list(x, y)
}

matrix_product <- function(cx, x, y) {
  operands <- conforming_operands(cx, as_operand(cx, x), as_operand(cx, y))
  x <- operands[[1L]]
  y <- operands[[2L]]
  require_same_length(cx, x$dim[[2L]], y$dim[[1L]], "non-conformable arguments.")
  inner <- if (is.null(y$dim[[1L]]$constant)) x$dim[[2L]] else y$dim[[1L]]
  dim <- lapply(list(x$dim[[1L]], y$dim[[2L]]), plain_extent)
  if (!identical(dim[[2L]]$constant, 1L)) x <- reusable(cx, x)
  if (!identical(dim[[1L]]$constant, 1L)) y <- reusable(cx, y)
  length <- combine_lengths(cx, "*", dim[[1L]], dim[[2L]])
  value <- new_vector(cx, "double", length, from = list(x, y), computed = TRUE, function(k) {
    at <- row_and_column(cx, k, dim)
    total <- new_variable(cx, "double", "0")
    for_each(cx, inner, function(j) {
      factors <- list(matrix_element(cx, x, at[[1L]], j), matrix_element(cx, y, j, at[[2L]]))
      codes <- vapply(factors, function(factor) as_type(cx, factor, "double")$code, "")
      emit(cx, total, " += ", codes[1L], " * ", codes[2L], ";")
    })
    new_scalar(cx, "double", total)
  })
  `[[<-`(value, "dim", dim)
}

# crossprod() if `side` is 1, and tcrossprod() if it is 2.
cross_product <- function(side) {
  function(cx, x, y = null_value) {
    if (y$kind == "null") y <- x <- reusable(cx, check_numeric(cx, x))
    operands <- list(as_operand(cx, x), as_operand(cx, y))
    is_free <- is.null(operands[[side]]$dim) && !is.null(operands[[3L - side]]$dim)
    if (!is_free) operands[[side]] <- transposed(cx, operands[[side]])
    matrix_product(cx, operands[[1L]], operands[[2L]])
  }
}

# rowSums() and its like. `axis` is the one that remains.
margin_builtin <- function(axis, is_mean) {
  function(cx, x, na.rm = NULL) { # nolint: object_name_linter.
    if (length(check_numeric(cx, x)$dim) != 2L) refuse(cx, "`x` must be a matrix.")
    x$dim <- firm_dim(cx, x, allow_promoted = TRUE)
    drop_na <- drops_na(cx, na.rm)
    value <- new_vector(cx, "double", x$dim[[axis]], from = list(x), computed = TRUE, function(k) {
      line <- new_vector(cx, x$type, x$dim[[3L - axis]], function(j) {
        if (axis == 1L) matrix_element(cx, x, k, j) else matrix_element(cx, x, j, k)
      })
      if (is_mean) reduce_mean(cx, line, drop_na) else reduce_doubles(cx, list(line), drop_na, "+", "0")
    })
    `[[<-`(value, "names", axis_labels(x, axis))
  }
}

algebra_builtins <- list(
  "%*%" = matrix_product,
  crossprod = cross_product(1L),
  tcrossprod = cross_product(2L),
  t = transposed,
  rowSums = margin_builtin(1L, FALSE),
  colSums = margin_builtin(2L, FALSE),
  rowMeans = margin_builtin(1L, TRUE),
  colMeans = margin_builtin(2L, TRUE)
)
