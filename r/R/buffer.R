#' Buffers: vectors and arrays that stay on a device
#'
#' `weft_buffer()` copies a vector, matrix or array to a device, and `as_array()` copies it back. A buffer is a
#' reference, like an environment: kernels and `[<-` change it in place, and every variable that holds it sees
#' the change. For a copy of your own, call `weft_buffer()` on it.
#'
#' `weft_buffer()` always copies. `copy_buffer()` copies a buffer to another device without waiting, and gives the
#' buffer itself if it is there already.
#'
#' Buffers can be [indexed][weft_buffer-indexing] and [saved][weft_saving], and work with
#' [many of R's functions][weft_buffer-methods]. They keep no names.
#'
#' # Conversions
#'
#' These rules also hold for the arguments of a kernel.
#'
#' | From | By default | To `bool` | To integer dtypes | To `f32`, `f64` |
#' |---|---|---|---|---|
#' | logical | `bool` | as it is | 0 or 1 | 0 or 1 |
#' | integer | `i32` | not 0 is `TRUE` | if in range | rounded |
#' | double | `f64` | not 0 is `TRUE` | if whole and in range | rounded; too large is `Inf` |
#' | integer64 | `i64` | error | if in range; to `u64`, bit for bit | error |
#' | raw | `u8` | error | `u8` and `i8`, bit for bit | error |
#'
#' `NA` survives `f32` and `f64`. An integer or logical `NA` becomes the lowest `i32`, and an integer64 `NA` the
#' lowest `i64`, with a warning, since a kernel takes these for numbers. Any other `NA` is an error. Factors,
#' dates, times, data frames and packed vectors such as those of the package bit are errors too.
#'
#' On the way back, `bool` gives logical; `i8`, `i16`, `i32`, `u8` and `u16` give integer; `u32`, `i64` and `u64`
#' give the integer64 of the package bit64; and floats give double.
#'
#' @param x For `weft_buffer()`, a numeric, logical or raw vector, matrix or array, or a buffer. Otherwise a
#'   buffer; `as_array()` gives an R vector back as it is.
#' @param buffer A buffer.
#' @param dtype The type of the elements: `"f64"`, `"f32"`, `"i8"`, `"i16"`, `"i32"`, `"i64"`, `"u8"`, `"u16"`,
#'   `"u32"`, `"u64"` or `"bool"`. By default, the one that holds `x` as it is.
#' @param device A [device][weft_device()] or its name. `NULL` is `weft_device()`, but for `weft_buffer()`
#'   of a buffer, that buffer's device.
#' @param check What to do about a value that R takes for another: the lowest `i32` or `i64`, which reads as
#'   `NA`, or a `u64` of 2^63 or more. One of `"warn"`, `"err"` and `FALSE`.
#' @param ... For methods.
#' @return `weft_buffer()` and `copy_buffer()` give a buffer. `as_array()` waits for the buffer, and gives a
#'   plain vector, or a matrix or array. `weft_dtype()` gives a string.
#' @export
#' @examples
#' b <- weft_buffer(volcano, dtype = "f32")
#' dim(b)
#' weft_dtype(b)
#' identical(as_array(b), volcano)
#' weft_device(copy_buffer(b, "check"))
#'
#' try(weft_buffer(c(1, 2.5), dtype = "i32"))
weft_buffer <- function(x, dtype = NULL, device = NULL) {
  if (!inherits(x, "weft_buffer")) return(.Call(ffi_buffer_create, x, dtype, device))
  info <- describe_buffer(x)
  if (is.null(device)) device <- info$device
  if (is.null(dtype) && inherits(x, c("weft_logical", "weft_integer"))) return(copy_with_class(x, device))
  if (is.null(dtype) || identical(dtype, info$dtype)) return(.Call(ffi_buffer_copy, x, device))
  values <- as_array(x)
  if (!isTRUE(grepl("^(i|u|ui)64$", dtype))) values <- without_integer64(values)
  new_buffer(values, dtype, device, info$shape)
}

#' @rdname weft_buffer
#' @export
copy_buffer <- function(buffer, device) {
  UseMethod("copy_buffer")
}

#' @export
copy_buffer.weft_buffer <- function(buffer, device) {
  device <- weft_device(device_meant(buffer, device))$name
  if (device == describe_buffer(buffer)$device) buffer else copy_with_class(buffer, device)
}

#' @export
copy_buffer.default <- function(buffer, device) {
  stop_argument("buffer", "must be a buffer. To copy R values to a device, use weft_buffer().")
}

copy_with_class <- function(buffer, device) {
  copy <- .Call(ffi_buffer_copy, buffer, device)
  class(copy) <- class(buffer)
  copy
}

# The constructor for layers over weft.
# * `x` fills `shape` in R's order, or is one value to repeat, or is NULL to leave the contents unspecified.
# * `shape` is by default that of `x`; `integer()` is rank 0.
# * `policy` is "weft", "pjrt", "opencl", "integer" or "logical". The buffer gets the subclass that follows it
#   from then on. Under "pjrt", a raw `x` is the bytes as they are stored.
# * `row_major` is how the elements are stored. No index depends on it.
new_buffer <- function(x = NULL, dtype = NULL, device = NULL, shape = NULL, policy = "weft", row_major = FALSE) {
  .Call(ffi_buffer_new, x, dtype, device, shape, policy, row_major)
}

# The device, as weft_device() takes it, that `device` stands for to this kind of buffer.
device_meant <- function(buffer, device) {
  UseMethod("device_meant")
}

#' @export
device_meant.weft_buffer <- function(buffer, device) {
  device
}

# For code that would take the bits of an integer64 for a double, or round a result to a whole number.
without_integer64 <- function(values) {
  if (inherits(values, "integer64")) structure(as.double(values), dim = dim(values)) else values
}

#' @rdname weft_buffer
#' @export
as_array <- function(x, ...) {
  UseMethod("as_array")
}

#' @rdname weft_buffer
#' @export
as_array.weft_buffer <- function(x, check = "warn", ...) {
  .Call(ffi_buffer_read, x, check)
}

#' @export
as_array.default <- function(x, ...) {
  if (is.numeric(x) || is.logical(x) || is.raw(x)) return(x)
  pass_to_masked("as_array", "a buffer, vector or array", x, ...)
}

#' @rdname weft_buffer
#' @export
weft_dtype <- function(x) {
  describe_buffer(x)$dtype
}

is_buffer <- function(x) {
  inherits(x, "weft_buffer")
}

describe_buffer <- function(x) {
  .Call(ffi_buffer_describe, x)
}

#' @export
length.weft_buffer <- function(x) {
  describe_buffer(x)$length
}

#' @export
dim.weft_buffer <- function(x) {
  describe_buffer(x)$dim
}

#' @export
format.weft_buffer <- function(x, ...) {
  info <- describe_buffer(x)
  extents <- sprintf("%.0f", info$shape)
  sprintf("<weft_buffer %s[%s] on %s>", info$dtype, paste(extents, collapse = ", "), info$device)
}

#' @export
print.weft_buffer <- function(x, ...) {
  writeLines(format(x))
  extents <- if (is.null(dim(x))) length(x) else dim(x)
  limits <- if (length(extents) == 1L) 100L else c(20L, 10L, 2L, rep(1L, length(extents)))[seq_along(extents)]
  corner <- lapply(pmin(extents, limits), seq_len)
  shown <- do.call(`[`, c(list(x), corner, drop = FALSE))
  print(shown, ...)
  if (length(shown) < length(x)) writeLines(sprintf("... and %.0f more; see as_array()", length(x) - length(shown)))
  invisible(x)
}

# It reads nothing, since editors call it on every variable and must not wait for a kernel.
#' @importFrom utils str
#' @export
str.weft_buffer <- function(object, ...) {
  writeLines(paste("", format(object)))
}
