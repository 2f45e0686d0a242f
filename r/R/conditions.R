#' Errors and warnings
#'
#' Every error of weft has the class `weft_error`, and one of the classes below. Every warning has the class
#' `weft_warning`.
#'
#' | Class | Meaning |
#' |---|---|
#' | `weft_error_argument` | An argument is missing, surplus or unsuitable. |
#' | `weft_error_compile` | The kernel source is wrong. |
#' | `weft_error_fault` | A kernel went wrong while it ran, say by reading past the end of a vector. |
#' | `weft_error_cancelled` | The work that was to fill this buffer was interrupted. |
#' | `weft_error_unavailable` | The device, or something that it needs, is missing. |
#' | `weft_error_unsupported` | The device cannot do this, or a limit is passed. |
#' | `weft_error_memory` | Host or device memory ran out. |
#' | `weft_error_system` | A driver or the operating system failed. |
#' | `weft_error_cluster` | A [worker][weft_scaling] has died, lacks this version of weft, or is out of step. |
#' | `weft_error_internal` | A bug in weft. |
#'
#' Where they apply, the field `argument` has the argument's name, and `signature` the kernel's signature.
#'
#' A call on buffers does not wait, so its fault is raised by the first use of a buffer that it writes, and by
#' every later use until the buffer is wholly overwritten.
#'
#' @name weft_error
#' @examples
#' m <- weft_module("kernel void clear(global int *x) { x[get_global_id(0)] = 0; }")
#' tryCatch(m$clear(factor(1:3), .range = 3), weft_error_argument = function(e) e$argument)
#' tryCatch(m$clear(1:3, .range = 4), weft_error_fault = function(e) writeLines(conditionMessage(e)))
NULL

stop_weft <- function(message, kind = "argument", argument = NULL, signature = NULL) {
  if (!is.null(signature) && !grepl(signature, message, fixed = TRUE, useBytes = TRUE)) {
    message <- paste0(message, "\nKernel: ", signature)
  }
  call <- user_call(sys.nframe() - 1L)
  class <- c(paste0("weft_error_", kind), "weft_error")
  stop(errorCondition(message, argument = argument, signature = signature, class = class, call = call))
}

warn_weft <- function(message, kind, argument = NULL, signature = NULL) {
  call <- user_call(sys.nframe() - 1L)
  class <- c(paste0("weft_warning_", kind), "weft_warning")
  warning(warningCondition(message, argument = argument, signature = signature, class = class, call = call))
}

# The call by which the user entered the package, found by walking out from the given frame.
user_call <- function(frame) {
  parents <- sys.parents()
  is_ours <- function(frame) frame > 0L && identical(environment(sys.function(frame)), topenv())
  while (parents[frame] < frame && is_ours(parents[frame])) frame <- parents[frame]
  # These are called on behalf of a function that the user holds.
  entries <- c(launch_with_fallback, call_vectorized, call_kernel, call_objective)
  is_entry <- vapply(entries, identical, NA, sys.function(frame))
  sys.call(if (any(is_entry)) frame - 1L else frame)
}

stop_argument <- function(argument, ...) {
  stop_weft(paste0("`", argument, "` ", ...), argument = argument)
}

# The value of the code, or else its error. That of setTimeLimit() goes on: R raises it once, wherever it happens to be,
# and gives it no class.
value_or_error <- function(code) {
  tryCatch(code, error = function(error) {
    limits <- sprintf("reached %s time limit", c("elapsed", "CPU", "session elapsed", "session CPU"))
    if (conditionMessage(error) %in% gettext(limits, domain = "R")) stop(error)
    error
  })
}

describe_value <- function(x) {
  .Call(ffi_describe_object, x)
}

counted <- function(n, noun) paste0(format(n, big.mark = ",", scientific = FALSE), " ", noun, if (n != 1) "s")

require_bit64 <- function() {
  if (!requireNamespace("bit64", quietly = TRUE)) {
    stop_weft("Values of u32, i64 and u64 come to R as integer64. Install the package bit64.", "unavailable")
  }
}
