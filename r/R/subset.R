#' Read and write parts of a buffer
#'
#' Buffers are indexed by R's rules, by position, negative position, logical mask or index matrix. Only the
#' elements from the first chosen to the last move between the device and R. Unlike a vector, a buffer cannot
#' grow or change its dtype, and assignment changes it in place.
#'
#' @param x A [weft_buffer()].
#' @param ... Indices, and `drop`, as for [Extract].
#' @param value Values that convert to the buffer's dtype. They are recycled.
#' @return `[` and `[[` give R values. The assignments give the same buffer.
#' @name weft_buffer-indexing
#' @examples
#' b <- weft_buffer(matrix(1:12, 3))
#' b[, 2]
#' b[1, ] <- 0
#' b
NULL

# Each method lets R's own indexing pick from the positions 1, 2, ... in the buffer's shape.
positions_in <- function(x) {
  .Call(ffi_buffer_positions, x)
}

gather <- function(x, positions) {
  if (anyNA(positions)) {
    found <- .Call(ffi_buffer_gather, x, positions[!is.na(positions)])
    values <- rep(c(found[0L], NA), length(positions))
    values[!is.na(positions)] <- found
  } else {
    values <- .Call(ffi_buffer_gather, x, positions)
  }
  dim(values) <- dim(positions)
  values
}

scatter <- function(x, positions, value, is_strict) {
  if (inherits(value, "weft_buffer")) value <- as_array(value)
  if (anyNA(positions)) {
    if (length(value) > 1L) stop_argument("i", "has NA, which only a `value` of length 1 allows.")
    positions <- positions[!is.na(positions)]
  }
  if (length(value) > 0L && length(positions) %% length(value) != 0L) {
    problem <- sprintf("has %.0f elements, which do not divide the %.0f to replace.", length(value), length(positions))
    if (is_strict) stop_argument("value", problem)
    warn_weft(paste("`value`", problem), "recycling", "value")
  }
  .Call(ffi_buffer_scatter, x, positions, value)
  x
}

# Such an index gives NA positions, as an NA does, but assigning through it would lengthen a vector.
check_no_growth <- function(x, i, ...) {
  if (missing(i)) return()
  last <- if (is.logical(i)) length(i) else if (is.character(i)) Inf else max(0, unclass(i), na.rm = TRUE)
  if (last >= length(x) + 1) {
    stop_argument("i", sprintf("is outside the buffer's %.0f elements, and a buffer cannot grow.", length(x)))
  }
}

#' @rdname weft_buffer-indexing
#' @export
`[.weft_buffer` <- function(x, ...) {
  gather(x, positions_in(x)[...])
}

#' @rdname weft_buffer-indexing
#' @export
`[[.weft_buffer` <- function(x, ...) {
  gather(x, positions_in(x)[[...]])
}

#' @rdname weft_buffer-indexing
#' @export
`[<-.weft_buffer` <- function(x, ..., value) {
  positions <- positions_in(x)[...]
  if (...length() == 1L && anyNA(positions)) check_no_growth(x, ...)
  scatter(x, positions, value, is_strict = ...length() > 1L)
}

#' @rdname weft_buffer-indexing
#' @export
`[[<-.weft_buffer` <- function(x, ..., value) {
  scatter(x, positions_in(x)[[...]], value, is_strict = TRUE)
}
