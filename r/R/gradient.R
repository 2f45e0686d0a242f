#' Differentiate a kernel
#'
#' `weft_gradient()` gives a kernel that does all that the original does, and finds exact derivatives too. It
#' runs on any device. For a likelihood, [weft_objective()] is simpler.
#'
#' # What is passed
#'
#' The new kernel takes the original's arguments, and then a *shadow* `d_x` for each active argument `x`. A shadow
#' has as many elements as its argument. One that is left out is zeros, so give only the *seed*:
#'
#' | Mode | You give | You get |
#' |---|---|---|
#' | `"reverse"` | `d_y` for an output `y`: weights | `d_x` for each input: the gradient of `sum(d_y * y)` |
#' | `"forward"` | `d_x` for an input `x`: a direction | `d_y` for each output: its rate of change along `d_x` |
#'
#' So reverse mode suits many inputs and one result, and forward mode few inputs and many results.
#'
#' # What is returned
#'
#' A named list of what the original writes, and then of the shadows that are written. As with any kernel, an R
#' vector is never changed, and a [weft_buffer()] is changed in place. A shadow that is left out is a new buffer if
#' its argument is one, and otherwise a vector with its argument's `dim` and names.
#'
#' In reverse mode the gradient is added to what `d_x` holds. The weight of an element that the kernel overwrites
#' is used up, and comes back as zero; that of a target of `accumulate()` stays. For an argument that is updated in
#' place, the shadow goes in as the weights and comes back as the gradient.
#'
#' # Second derivatives
#'
#' The result can be differentiated again, in forward mode. If `d_x` is taken, the shadow of `x` is `d_d_x`, and so
#' on, in the order of the arguments. Printing a kernel shows its arguments.
#'
#' @param kernel A kernel of a [weft_module()], a function from [weft_kernel()], or a result of `weft_gradient()`.
#' @param active The names of the arguments that have derivatives: both the inputs and the outputs. They must hold
#'   floating-point numbers; an R function takes integers as doubles. All others are constants, as are the
#'   variables around an R function.
#' @param mode `"reverse"` or `"forward"`.
#' @return A function that is called as `kernel` is, with the shadows as further arguments. It can be
#'   [saved][weft_saving]. Code that has no derivative gives an error of class `weft_error_unsupported`: at once for
#'   a module's kernel, and at the first call for an R function.
#' @export
#' @examples
#' squares <- weft_kernel(function(total, x, centre) accumulate(total, (x[global_id()] - centre)^2))
#' x <- c(1, 2, 6)
#'
#' # The gradient of the total in x and centre.
#' backward <- weft_gradient(squares, c("total", "x", "centre"))
#' str(backward(total = 0, x = x, centre = 2, d_total = 1, .range = 3))
#'
#' # The derivative of each y in `rate`.
#' m <- weft_module("
#'   kernel void decay(global double *y, global const double *t, double rate) {
#'     y[get_global_id(0)] = exp(-rate * t[get_global_id(0)]);
#'   }")
#' onward <- weft_gradient(m$decay, c("y", "rate"), "forward")
#' onward
#' onward(y = numeric(3), t = x, rate = 0.5, d_rate = 1, .range = 3)$d_y
#' -x * exp(-0.5 * x)
weft_gradient <- function(kernel, active, mode = c("reverse", "forward")) {
  if (identical(mode, c("reverse", "forward"))) mode <- "reverse"
  if (!identical(mode, "reverse") && !identical(mode, "forward")) {
    stop_argument("mode", "must be \"reverse\" or \"forward\".")
  }
  check_strings(active, "active")
  if (!length(active)) stop_argument("active", "must name the inputs and the outputs that have derivatives.")
  if (anyDuplicated(active)) stop_argument("active", "has `", active[anyDuplicated(active)], "` twice.")

  if (inherits(kernel, "weft_kernel")) {
    derived <- .Call(ffi_kernel_gradient, kernel_handle(kernel), mode, active)
    originals <- seq_len(length(derived$parameters) - length(active))
    check_active_output(derived$parameters[originals][derived$writes[originals]], active)
    described_kernel(derived)
  } else if (inherits(kernel, c("weft_function", "weft_gradient")) && !is_vectorized(kernel)) {
    derived_function(kernel, enc2utf8(unname(active)), mode)
  } else {
    stop_argument("kernel", "must be one kernel of a weft_module(), or a function from weft_kernel().")
  }
}

check_active_output <- function(written, active) {
  if (any(written %in% active)) return()
  outputs <- if (length(written)) paste0("`", written, "`", collapse = ", ") else "nothing"
  stop_argument("active", "must name an output as well as the inputs. The kernel writes ", outputs, ".")
}

# C calls this too.
zeros_like <- function(x) {
  if (is_buffer(x)) {
    info <- describe_buffer(x)
    return(new_buffer(0, info$dtype, info$device, info$shape))
  }
  if (is.array(x)) array(0, dim(x), dimnames(x)) else structure(numeric(length(x)), names = names(x))
}

#' @export
print.weft_gradient <- function(x, ...) {
  state <- environment(x)
  steps <- vapply(state$steps, function(step) {
    sprintf("%s mode: %s", step$mode, toString(paste(step$shadows, "for", step$active)))
  }, "")
  writeLines(c("<weft_gradient>", steps))
  print(state$f, ...)
  invisible(x)
}
