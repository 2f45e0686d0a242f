#' Arithmetic on buffers
#'
#' R's operators, the [Math][S3groupGeneric] group, `is.na()` and its relatives, and summaries run on a buffer's
#' device. The answer is the one that R gives for `as_array()` of the buffer, with R's `NA`, recycling, `dim` and
#' warnings.
#'
#' | Functions | Result |
#' |---|---|
#' | `+`, `-`, `*`, `/`, `^`, `%%`, `%/%`; `exp()`, `round()` and the rest of the Math group | A new buffer |
#' | `==`, `<` and the like; `&`, `!` and the like; `is.na()`, `is.nan()`, `is.finite()`, `is.infinite()` | Likewise |
#' | `cumsum()`, `cumprod()`, `cummin()`, `cummax()` | Likewise, but R computes it on the host |
#' | `sum()`, `prod()`, `mean()`, `min()`, `max()`, `range()`, `any()`, `all()`, `anyNA()` | An R value |
#'
#' The other operand may be an R vector, or a buffer on the same device. Each operation is a pass over memory, so
#' [weft_vectorize()] is faster for a whole formula.
#'
#' # Types
#'
#' A result has R's type, whatever the operands' dtypes and subclasses.
#'
#' | Operand | Counts as | A result of that type |
#' |---|---|---|
#' | `f64`, `f32` | double | `f64` |
#' | `i32`, `i16`, `i8`, `u16`, `u8` | integer | `i32` of the subclass `weft_integer`, whose `NA` reads silently |
#' | `bool` | logical | `i32` of the subclass `weft_logical`, which reads as logical and can hold `NA` |
#' | `i64`, `u64`, `u32` | integer64 | None: arithmetic is an error. Summaries and tests read the buffer. |
#'
#' Sums and products are taken in another order than R's, so their last digits may differ.
#'
#' @name weft_buffer-arithmetic
#' @examples
#' b <- weft_buffer(as.double(airquality$Ozone))
#' z <- (b - mean(b, na.rm = TRUE)) / 33
#' z
#' sum(z > 2, na.rm = TRUE)
#' b[is.na(b)] <- 0
#' range(b)
NULL

operate <- function(name, operands) {
  for (x in operands) r_type_of(x) # Refuses what R would take for an integer64.
  run_vectorized(baseenv()[[name]], operands)
}

r_type_of <- function(x) {
  if (!is_buffer(x)) return(typeof(x))
  dtype <- weft_dtype(x)
  if (dtype == "f64") return("double")
  if (has_integer64(x)) {
    stop_weft(sprintf(
      "R has no type that holds a buffer of %s. Convert it with weft_buffer(dtype = \"f64\"), or use as_array().", dtype
    ), "unsupported")
  }
  if (dtype == "bool" || inherits(x, "weft_logical")) "logical" else if (startsWith(dtype, "f")) "double" else "integer"
}

check_operand <- function(x, name) {
  if (is_buffer(x) || is.null(x)) return(if (is.null(x)) integer() else x)
  if (is.object(x) && !inherits(x, c("AsIs", "table")) || !is.numeric(x) && !is.logical(x)) {
    stop_weft(sprintf("`%s` takes a buffer with numbers or logicals, not with %s.", name, describe_value(x)))
  }
  x
}

# R's operators are stricter than mapply() about arrays.
check_conformable <- function(e1, e2) {
  if (is.null(dim(e1)) && is.null(dim(e2))) return()
  if (is.null(dim(e1))) return(check_conformable(e2, e1))
  fits <- if (is.null(dim(e2))) length(e2) <= max(length(e1), 1) else identical(unname(dim(e1)), unname(dim(e2)))
  if (!fits && !(is.null(dim(e2)) && length(e1) <= 1)) {
    extents <- function(x) paste(sprintf("%.0f", if (is.null(dim(x))) length(x) else dim(x)), collapse = " x ")
    stop_weft(sprintf("The operands are non-conformable: %s and %s.", extents(e1), extents(e2)))
  }
}

#' @export
Ops.weft_buffer <- function(e1, e2) {
  if (missing(e2)) return(operate(.Generic, list(e1)))
  operands <- list(check_operand(e1, .Generic), check_operand(e2, .Generic))
  check_conformable(e1, e2)
  operate(.Generic, operands)
}

#' @export
Math.weft_buffer <- function(x, ...) {
  if (!startsWith(.Generic, "cum")) return(operate(.Generic, lapply(list(x, ...), check_operand, .Generic)))
  r_type_of(x)
  buffer_beside(get(.Generic)(as_array(x, check = FALSE)), x)
}

buffer_beside <- function(values, x) {
  device <- describe_buffer(x)$device
  if (is.double(values)) return(new_buffer(values, "f64", device))
  new_buffer(values, "i32", device, policy = typeof(values))
}

has_integer64 <- function(x) {
  weft_dtype(x) %in% c("u32", "i64", "u64")
}

test_elements <- function(name, x) {
  if (!has_integer64(x)) return(operate(name, list(x)))
  is_missing <- structure(is.na(as_array(x, check = FALSE)), dim = dim(x))
  buffer_beside(get(name)(ifelse(is_missing, NA, 0L)), x)
}

#' @export
is.na.weft_buffer <- function(x) {
  test_elements("is.na", x)
}

#' @export
is.nan.weft_buffer <- function(x) {
  test_elements("is.nan", x)
}

#' @export
is.finite.weft_buffer <- function(x) {
  test_elements("is.finite", x)
}

#' @export
is.infinite.weft_buffer <- function(x) {
  test_elements("is.infinite", x)
}
