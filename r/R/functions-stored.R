# The functions that weft_vectorize() and weft_kernel() give.

# Users' files hold these closures and their environments. So they have only the user's function and settings, and
# name nothing of ours but one entry, which must understand them in every later release.
stored_function <- function(f, parameters, entry, ...) {
  state <- list(version = 1L, f = f, named = setdiff(names(formals(f)), "..."), has_dots = "..." %in% names(parameters))
  home <- list2env(c(state, list(...)), parent = topenv())
  structure(as.function(c(parameters, entry), home), class = c("weft_function", "function"))
}

check_function_version <- function(state) {
  if (state$version > gradient_version) {
    stop_weft("This function was saved by a newer version of weft. Update the package.", "unsupported")
  }
}

# The arguments that were given to a stored function, whose frame this is.
supplied_arguments <- function(frame, state) {
  check_function_version(state)
  arguments <- .Call(ffi_supplied_arguments, frame, state$named)
  if (state$has_dots) c(arguments, eval(quote(base::list(...)), frame)) else arguments
}

call_vectorized <- function() {
  frame <- parent.frame()
  state <- parent.env(frame)
  arguments <- supplied_arguments(frame, state)
  # As for Vectorize(), `...` is passed whole. But R's own functions, such as pmin(), take their operands there.
  whole <- if (length(state$whole) || state$has_dots && !is_r_function(state$f)) {
    setdiff(seq_along(arguments), which(names(arguments) %in% setdiff(state$named, state$whole)))
  }
  run_vectorized(state$f, arguments, frame$.device, state$use_names, whole)
}

is_vectorized <- function(f) {
  !identical(body(f), quote(call_kernel()))
}

#' @export
print.weft_function <- function(x, ...) {
  writeLines(if (is_vectorized(x)) "<weft_vectorize>" else "<weft_kernel>")
  print(environment(x)$f, ...)
  invisible(x)
}
