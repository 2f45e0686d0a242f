#' Read and write parts of a buffer
#'
#' Buffers are indexed by R's rules: by position, negative position, logical mask, factor or index matrix.
#' Neighbouring elements, as in `b[5:9]` or `b[, 2]`, are all that moves between the device and R, and
#' `b[] <- 0` fills the buffer on its device without waiting. Scattered elements move piece by piece, or with
#' the gaps between them where that is faster.
#'
#' Unlike a vector, a buffer has no names and cannot grow or change its dtype, and assignment changes it in
#' place. So does a function of yours, or of a package, that assigns to its argument. Those of base and stats, such
#' as [replace()] and [ave()], leave the buffer alone and give R values.
#'
#' @param x A [weft_buffer()].
#' @param ... Indices, as for [Extract]. They may be buffers too.
#' @param drop Whether to drop the axes of which one element is chosen.
#' @param exact Ignored, since a buffer has no names.
#' @param value Values that convert to the buffer's dtype. They are recycled.
#' @return `[` and `[[` give R values. The assignments give the same buffer.
#' @name weft_buffer-indexing
#' @examples
#' b <- weft_buffer(matrix(1:12, 3))
#' b[, 2]
#' b[-1, c(TRUE, FALSE)]
#' b[1, ] <- 0
#' b
NULL

# The indices in the dots of a method's frame. One that is left out is the empty symbol.
indices_in <- function(dots) {
  indices <- rep(list(substitute()), eval(quote(...length()), dots))
  for (at in seq_along(indices)) {
    name <- as.name(sprintf("..%d", at))
    if (!eval(call("missing", name), dots)) indices[at] <- list(plain_index(eval(name, dots)))
  }
  indices
}

plain_index <- function(index) {
  if (inherits(index, "weft_buffer")) index <- as_array(index)
  if (is.character(index)) stop_argument("i", "is a character vector, but a buffer has no names.")
  if (!is.atomic(index) && !is.null(index)) stop_argument("i", "must be numeric or logical, not ", typeof(index), ".")
  without_integer64(index)
}

# Lets R's own indexing pick from the positions 1, 2, ... in the buffer's shape.
pick_positions <- function(x, operator, indices, ...) {
  positions <- .Call(ffi_buffer_positions, x)
  picked <- tryCatch(do.call(operator, c(list(positions), indices, list(...))), error = identity)
  if (inherits(picked, "error")) {
    stop_argument("i", "does not fit ", format.weft_buffer(x), ": ", conditionMessage(picked), ".")
  }
  picked
}

# What the indices choose: `where` for the native routines, its `count`, and the `dim` of the result.
select_elements <- function(x, indices, drop = TRUE) {
  if (length(indices) == 0L) indices <- list(substitute())
  run <- .Call(ffi_buffer_find_run, x, indices)
  if (is.null(run)) {
    positions <- pick_positions(x, `[`, indices, drop = drop)
    return(list(where = positions, count = length(positions), dim = dim(positions)))
  }

  counts <- run[-1L]
  extents <- if (isFALSE(as.logical(drop))) counts else counts[counts != 1]
  if (length(indices) == 1L && is.symbol(indices[[1L]])) extents <- dim(x)
  list(where = list(run[1L], prod(counts)), count = prod(counts), dim = if (length(extents) > 1L) extents)
}

gather <- function(x, where) {
  if (!anyNA(where)) return(.Call(ffi_buffer_gather, x, where))
  is_found <- !is.na(as.vector(where))
  found <- .Call(ffi_buffer_gather, x, where[is_found])
  values <- rep(c(found[0L], NA), length(where))
  values[is_found] <- found
  values
}

scatter <- function(x, where, count, value, is_strict) {
  if (inherits(value, "weft_buffer")) value <- as_array(value)
  if (inherits(x, "weft_logical") && is.numeric(value)) value <- value != 0
  if (anyNA(where)) {
    if (length(value) > 1L) stop_argument("i", "has NA, which only a `value` of length 1 allows.")
    where <- where[!is.na(where)]
  }
  if (length(value) == 0L && count > 0L) stop_argument("value", "has length zero.")
  if (length(value) > 0L && count %% length(value) != 0L) {
    problem <- sprintf("has %.0f elements, which do not divide the %.0f to replace.", length(value), count)
    if (is_strict) stop_argument("value", problem)
    warn_weft(paste("`value`", problem), "recycling", "value")
  }
  .Call(ffi_buffer_scatter, x, where, value)
  x
}

# Reading through such an index gives NA, but assigning through it would lengthen a vector.
check_no_growth <- function(x, index) {
  if (is.numeric(index) && is.matrix(index) && identical(ncol(index), length(dim(x)))) return()
  last <- if (is.logical(index)) length(index) else max(0, unclass(index), na.rm = TRUE)
  if (last >= length(x) + 1) {
    stop_argument("i", sprintf("is outside the buffer's %.0f elements, and a buffer cannot grow.", length(x)))
  }
}

# Whether the frame is that of `f` in `f(x) <- value`.
is_replacement <- function(frame) {
  call <- sys.call(frame)
  length(call) > 1L && identical(call[[2L]], quote(`*tmp*`))
}

# Whether the method in this frame was reached from a function such as ave(), which assigns to its argument and
# trusts that to be a copy. One such as `diag<-` assigns for its own caller.
is_assignment_by_r <- function(frame) {
  if (!is_replacement(frame)) return(FALSE)
  caller <- sys.parents()[frame]
  if (caller == 0L || caller >= frame) return(FALSE)
  home <- parent.env(sys.frame(caller))
  if (!isNamespace(home) || !environmentName(home) %in% c("base", "stats")) return(FALSE)
  !is_replacement(caller) || is_assignment_by_r(caller)
}

#' @rdname weft_buffer-indexing
#' @export
`[.weft_buffer` <- function(x, ..., drop = TRUE) {
  chosen <- select_elements(x, indices_in(environment()), drop)
  values <- gather(x, chosen$where)
  dim(values) <- chosen$dim
  values
}

#' @rdname weft_buffer-indexing
#' @export
`[[.weft_buffer` <- function(x, ..., exact = TRUE) {
  gather(x, pick_positions(x, `[[`, indices_in(environment())))
}

#' @rdname weft_buffer-indexing
#' @export
`[<-.weft_buffer` <- function(x, ..., value) {
  indices <- indices_in(environment())
  if (is_assignment_by_r(sys.nframe())) {
    return(do.call(`[<-`, c(list(numbers_in(x)), indices, list(value = values_if_buffer(value)))))
  }
  chosen <- select_elements(x, indices)
  if (length(indices) == 1L && !is.list(chosen$where)) check_no_growth(x, indices[[1L]])
  scatter(x, chosen$where, chosen$count, value, is_strict = length(indices) > 1L)
}

#' @rdname weft_buffer-indexing
#' @export
`[[<-.weft_buffer` <- function(x, ..., value) {
  position <- pick_positions(x, `[[`, indices_in(environment()))
  if (is.na(position)) stop_argument("i", "is NA.")
  scatter(x, position, 1L, value, is_strict = TRUE)
}
