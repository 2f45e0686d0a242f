#' R's own functions on buffers
#'
#' A buffer stands in for its values in many of R's functions. Those on this page give R values.
#' [Arithmetic and summaries][weft_buffer-arithmetic] run on the device.
#'
#' | What they read | Functions |
#' |---|---|
#' | Nothing | `length()`, `dim()`, `nrow()`, `ncol()`, `seq_along()`, `is.numeric()`, `is.matrix()`, `str()` |
#' | What they show | `print()`, `head()`, `tail()` |
#' | All, to convert | `as.numeric()` and its relatives, `as.matrix()`, `as.data.frame()`, `lapply()`, `paste()` |
#' | All, to rearrange | `c()`, `cbind()`, `rbind()`, `rev()`, `rep()`, `t()`, `aperm()`, `sort()`, `unique()` |
#' | All, to test | `duplicated()`, `anyDuplicated()`, `all.equal()` |
#' | All, to summarise | `median()`, `weighted.mean()`, `quantile()`, `summary()` |
#'
#' The values of `u32`, `i64` and `u64` stay integer64 in `head()`, `tail()`, `rev()`, `c()`, `sum()`, `range()` and
#' text. Most other functions see doubles, with a warning if a value is too large to be exact.
#'
#' Setting names or dimensions gives an error of class `weft_error_unsupported`. For `%*%` see [weft_matmul()].
#'
#' Some of R cannot be taught a new class. `if`, `for`, `cat()`, `sprintf()`, `which()`, `%in%`, `var()`, `sum(1, b)`
#' and `x[b]` fail on a buffer, often with a message about an "externalptr". `c(1, b)` makes a list, and `unlist()`
#' leaves buffers as they are. Give them `as_array(b)`.
#'
#' `identical()` tells whether two variables hold the same buffer, and `all.equal()` compares values. `format()`,
#' `is.double()` and `typeof()` describe the reference: see [weft_dtype()].
#'
#' @name weft_buffer-methods
#' @examples
#' b <- weft_buffer(faithful$eruptions)
#' head(b)
#' summary(b)
#' which(as_array(b > 5))
NULL

values_if_buffer <- function(x) {
  if (inherits(x, "weft_buffer")) as_array(x) else x
}

numbers_in <- function(x) {
  without_integer64(as_array(x))
}

# Calls the function on the values of buffers among its arguments. They go as dots, which its messages do not spell out.
# Beside other numbers an integer64 would round them, or be taken for a double, so there it becomes one.
call_on_values <- function(f, arguments, ...) {
  values <- lapply(arguments, values_if_buffer)
  if (!all(vapply(values, inherits, NA, "integer64"))) values <- lapply(values, without_integer64)
  do.call(function(...) f(...), c(values, list(...)), quote = TRUE)
}

# ---- Without reading it all ----

#' @export
is.numeric.weft_buffer <- function(x) {
  weft_dtype(x) != "bool" && !inherits(x, "weft_logical")
}

#' @export
is.matrix.weft_buffer <- function(x) {
  length(dim(x)) == 2L
}

#' @export
is.array.weft_buffer <- function(x) {
  !is.null(dim(x))
}

# The default method does not number the rows.
#' @importFrom utils tail
#' @export
tail.weft_buffer <- function(x, ...) {
  if (is.array(x)) utils::tail.matrix(x, ...) else NextMethod()
}

# ---- Conversions ----

# For the methods that sprintf() calls. It has taken the length of the reference by then, and would use one element.
values_to_convert <- function(x) {
  if (identical(sys.function(sys.parent(2L)), sprintf) && length(x) != 1L) refuse_computing("sprintf")
  as_array(x)
}

#' @export
as.double.weft_buffer <- function(x, ...) {
  as.double(values_to_convert(x))
}

#' @export
as.integer.weft_buffer <- function(x, ...) {
  as.integer(values_to_convert(x))
}

# ifelse() gives its result the shape of what this gives.
#' @export
as.logical.weft_buffer <- function(x, ...) {
  is_test <- identical(sys.function(sys.parent()), ifelse)
  structure(as.logical(as_array(x)), dim = if (is_test) dim(x))
}

#' @export
as.raw.weft_buffer <- function(x) {
  as.raw(as.double(x))
}

#' @export
as.vector.weft_buffer <- function(x, mode = "any") {
  as.vector(numbers_in(x), mode)
}

#' @export
as.matrix.weft_buffer <- function(x, ...) {
  values <- numbers_in(x)
  if (!is.matrix(values)) dim(values) <- c(length(values), 1L)
  values
}

#' @export
as.array.weft_buffer <- function(x, ...) {
  values <- numbers_in(x)
  if (is.null(dim(values))) dim(values) <- length(values)
  values
}

#' @export
as.complex.weft_buffer <- function(x, ...) {
  as.complex(numbers_in(x))
}

#' @export
as.character.weft_buffer <- function(x, ...) {
  as.character(values_to_convert(x))
}

#' @export
as.list.weft_buffer <- function(x, ...) {
  as.list(numbers_in(x))
}

#' @method as.data.frame weft_buffer
#' @export
as.data.frame.weft_buffer <- function(x, ..., nm = deparse1(substitute(x))) {
  if (is.array(x)) as.data.frame(numbers_in(x), ...) else as.data.frame(as_array(x), ..., nm = nm)
}

# ---- Rearranging ----

#' @export
c.weft_buffer <- function(...) {
  call_on_values(c, list(...))
}

#' @export
cbind.weft_buffer <- function(...) {
  call_on_values(cbind, name_by_symbols(...))
}

#' @export
rbind.weft_buffer <- function(...) {
  call_on_values(rbind, name_by_symbols(...))
}

# The arguments, labelled as cbind() labels them.
name_by_symbols <- function(...) {
  written <- as.list(substitute(list(...)))[-1L]
  labels <- vapply(written, function(code) if (is.symbol(code)) as.character(code) else "", "")
  given <- nzchar(names(written))
  labels[given] <- names(written)[given]
  structure(list(...), names = labels)
}

#' @export
rep.weft_buffer <- function(x, ...) {
  rep(numbers_in(x), ...)
}

#' @export
t.weft_buffer <- function(x) {
  t(numbers_in(x))
}

#' @export
aperm.weft_buffer <- function(a, ...) {
  aperm(numbers_in(a), ...)
}

#' @export
sort.weft_buffer <- function(x, decreasing = FALSE, ...) {
  sort(numbers_in(x), decreasing, ...)
}

#' @export
xtfrm.weft_buffer <- function(x) {
  as.vector(x)
}

#' @export
unique.weft_buffer <- function(x, incomparables = FALSE, ...) {
  unique(numbers_in(x), incomparables, ...)
}

#' @export
diff.weft_buffer <- function(x, ...) {
  diff(numbers_in(x), ...)
}

#' @export
split.weft_buffer <- function(x, f, drop = FALSE, ...) {
  split(numbers_in(x), values_if_buffer(f), drop, ...)
}

#' @export
subset.weft_buffer <- function(x, subset, ...) {
  base::subset(numbers_in(x), values_if_buffer(subset), ...)
}

#' @export
cut.weft_buffer <- function(x, ...) {
  cut(numbers_in(x), ...)
}

#' @importFrom stats na.omit
#' @method na.omit weft_buffer
#' @export
na.omit.weft_buffer <- function(object, ...) {
  na.omit(numbers_in(object), ...)
}

#' @importFrom stats na.exclude
#' @method na.exclude weft_buffer
#' @export
na.exclude.weft_buffer <- function(object, ...) {
  na.exclude(numbers_in(object), ...)
}

# ---- Tests ----

# The default method takes any two buffers for equal.
#' @method all.equal weft_buffer
#' @export
all.equal.weft_buffer <- function(target, current, ...) {
  all.equal(as_array(target), values_if_buffer(current), ...)
}

#' @export
duplicated.weft_buffer <- function(x, incomparables = FALSE, ...) {
  duplicated(numbers_in(x), incomparables, ...)
}

#' @export
anyDuplicated.weft_buffer <- function(x, incomparables = FALSE, ...) {
  anyDuplicated(numbers_in(x), incomparables, ...)
}

# ---- Summaries ----

#' @importFrom stats median
#' @export
median.weft_buffer <- function(x, na.rm = FALSE, ...) { # nolint: object_name_linter.
  median(numbers_in(x), na.rm, ...)
}

#' @importFrom stats quantile
#' @export
quantile.weft_buffer <- function(x, ...) {
  quantile(numbers_in(x), ...)
}

#' @importFrom stats weighted.mean
#' @method weighted.mean weft_buffer
#' @export
weighted.mean.weft_buffer <- function(x, w, ...) {
  if (missing(w)) mean(x, ...) else weighted.mean(numbers_in(x), as.vector(w), ...)
}

#' @export
summary.weft_buffer <- function(object, ...) {
  summary(numbers_in(object), ...)
}

# ---- Refusals ----

refuse_computing <- function(name) {
  stop_weft(sprintf("`%s` does not work on a buffer. Use as_array() to compute in R.", name), "unsupported")
}

#' @export
Complex.weft_buffer <- function(z) {
  refuse_computing(.Generic)
}

# Each variable that holds the buffer would see such a change, and R's own functions make them to their arguments.
refuse_change <- function(x, what, is_no_change) {
  if (is_no_change) return(x)
  stop_weft(sprintf("A buffer's %s cannot be set. Change as_array() of it instead.", what), "unsupported")
}

#' @export
`dim<-.weft_buffer` <- function(x, value) {
  refuse_change(x, "dim", identical(as.double(value), as.double(dim(x))))
}

#' @export
`length<-.weft_buffer` <- function(x, value) {
  refuse_change(x, "length", isTRUE(value == length(x)))
}

#' @export
`names<-.weft_buffer` <- function(x, value) {
  refuse_change(x, "names", is.null(value))
}

#' @export
`dimnames<-.weft_buffer` <- function(x, value) {
  refuse_change(x, "dimnames", is.null(value))
}
