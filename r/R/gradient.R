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

# ---- Functions of weft_kernel() ----

# They are stored as those of weft_kernel() are, with `steps`: a list of `mode`, `active` and `shadows` for each
# differentiation. The version makes a release that knows nothing of steps refuse them.
gradient_version <- 2L

derived_function <- function(kernel, active, mode) {
  state <- environment(kernel)
  check_function_version(state)
  parameters <- as.list(formals(kernel))
  is_option <- names(parameters) %in% c(".range", ".group", ".device")
  known <- setdiff(names(parameters)[!is_option], "...")
  unknown <- setdiff(active, known)
  if (length(unknown)) {
    listed <- paste0("`", known, "`", collapse = ", ")
    stop_argument("active", "has `", unknown[1L], "`, which is not one of the kernel's arguments: ", listed, ".")
  }

  active <- intersect(known, active)
  shadows <- character()
  for (name in active) {
    while (name %in% c(known, shadows)) name <- paste0("d_", name)
    shadows <- c(shadows, name)
  }
  added <- structure(vector("list", length(shadows)), names = shadows)
  derived <- stored_function(
    state$f, c(parameters[!is_option], added, parameters[is_option]), quote(call_kernel()),
    steps = c(state$steps, list(list(mode = mode, active = active, shadows = shadows)))
  )
  environment(derived)$version <- gradient_version
  structure(derived, class = c("weft_gradient", "function"))
}

active_names <- function(state) intersect(state$named, unlist(lapply(state$steps, `[[`, "active")))

# One number would be a constant to the translator, which may compute with it before the launch. An array is not.
in_memory <- function(x, name) {
  if (is_buffer(x)) {
    if (!weft_dtype(x) %in% c("f64", "f32")) stop_argument(name, "must be a buffer of f64 or f32 to have a derivative.")
    return(x)
  }
  if (!is.numeric(x) || !all(oldClass(x) %in% plain_classes)) {
    stop_argument(name, "must be a numeric vector, array or buffer to have a derivative.")
  }
  if (!is.double(x)) storage.mode(x) <- "double"
  if (length(x) == 1L && is.null(dim(x))) array(x, 1L, if (!is.null(names(x))) list(names(x))) else x
}

# The arguments of the user's own function.
active_arguments <- function(given, state) {
  arguments <- supplied_arguments(given, state)
  for (name in active_names(state)) {
    if (!name %in% names(arguments)) stop_argument(name, "is missing. An active argument needs a value in the call.")
    arguments[[name]] <- in_memory(arguments[[name]], name)
  }
  arguments
}

checked_shadow <- function(shadow, name, original, original_name) {
  if (is.null(shadow)) return(zeros_like(original))
  shadow <- in_memory(shadow, name)
  refuse <- function(...) stop_argument(name, "is the shadow of `", original_name, "`, so it must ", ...)
  if (length(shadow) != length(original)) {
    refuse(sprintf("have length %.0f, not %.0f.", length(original), length(shadow)))
  }
  dtype <- if (is_buffer(original)) weft_dtype(original) else "f64"
  if (is_buffer(shadow) && weft_dtype(shadow) != dtype) refuse("be a buffer of ", dtype, ".")
  if (is_buffer(shadow) || dtype == "f64") shadow else weft_buffer(shadow, dtype, describe_buffer(original)$device)
}

# Every argument of the call that has or is a shadow, by name.
differentiated_values <- function(frame, given, state) {
  values <- frame$arguments[active_names(state)]
  seeds <- mget(unlist(lapply(state$steps, `[[`, "shadows")), given)
  if (all(vapply(seeds, is.null, NA))) {
    stop_weft(paste(
      "No shadow is given, so every derivative would be zero.",
      "Give that of an output in reverse mode, or of an input in forward mode."
    ))
  }
  for (step in state$steps) {
    originals <- values[step$active]
    values[step$shadows] <- Map(checked_shadow, seeds[step$shadows], step$shadows, originals, step$active)
  }
  values
}

# The translation, with the kernel that this step derives from its own. An argument that the code never uses is no
# parameter, and nor is its shadow.
take_step <- function(compiled, step) {
  labels <- compiled$labels
  check_active_output(labels[compiled$written_at], step$active)
  at <- which(labels %in% step$active)
  known <- compiled$kernel$derived
  key <- paste(step$mode, toString(at))
  if (is.null(known[[key]])) {
    kernel <- tryCatch(.Call(ffi_kernel_gradient, compiled$kernel$handle, step$mode, names(labels)[at]),
      weft_error_unsupported = identity
    )
    if (inherits(kernel, "error")) stop_no_derivative(conditionMessage(kernel), compiled)
    known[[key]] <- c(kernel, derived = new.env(parent = emptyenv()))
  }
  compiled$kernel <- known[[key]]
  added <- length(labels) + seq_along(at)
  is_written <- compiled$kernel$writes[added]
  compiled$labels[compiled$kernel$parameters[added]] <- step$shadows[match(labels[at], step$active)]
  compiled$passings[added] <- passings[ifelse(is_written, "copy", "as_it_is")]
  compiled$written_at <- c(compiled$written_at, added[is_written])
  compiled
}

stop_no_derivative <- function(message, compiled) {
  labels <- compiled$labels[!is.na(compiled$labels)]
  names <- gregexpr("(?<=`)(d_)*p[0-9]+(?=`)", message, perl = TRUE)
  found <- regmatches(message, names)[[1L]]
  regmatches(message, names) <- list(ifelse(found %in% names(labels), labels[found], found))
  stop_weft(refusal_in_r_terms(message, compiled$places), "unsupported")
}

launch_derived <- function(compiled, frame, given, state) {
  known <- differentiated_values(frame, given, state)
  values <- bind_parameters(compiled, frame)
  at <- compiled$written_at
  outputs <- compiled$labels[at[order(vapply(compiled$parameters[at], `[[`, 0, "argument"))]]
  for (step in state$steps) compiled <- take_step(compiled, step)
  labels <- compiled$labels
  values <- c(values, known[labels[-seq_along(values)]])

  written <- launch_compiled(compiled, separate_buffers(compiled, values), frame$range, frame$group, given$.device)
  known[labels[compiled$written_at]] <- written[compiled$written_at]
  shadows <- unlist(lapply(state$steps, `[[`, "shadows"))
  is_only_read <- shadows %in% labels & !shadows %in% labels[compiled$written_at]
  results <- known[c(outputs, shadows[!is_only_read])]
  Map(as_given, results, names(results), MoreArgs = list(given = given, state = state))
}

# Undoes in_memory(). A shadow that was left out follows its argument.
as_given <- function(x, name, given, state) {
  for (step in rev(state$steps)) {
    if (name %in% step$shadows && is.null(given[[name]])) name <- step$active[match(name, step$shadows)]
  }
  is_wrapped <- !is_buffer(x) && identical(dim(x), 1L) && !is.null(given[[name]]) && is.null(dim(given[[name]]))
  if (is_wrapped) c(x) else x
}
