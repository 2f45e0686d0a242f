# What a kernel takes from R.
#
# An input is an argument, a variable or function of an enclosing scope, or an element of a list. A host
# expression is R code that is evaluated before each launch, in a frame that has:
#   f, arguments   What translate_entry() was given.
#   range, group   The launch's extents, as doubles.
#   input1, ...    The inputs, each set from its own host expression, in order.
# The source depends on inputs only through assumptions: host expressions, each with the value that it had.

new_host_frame <- function(f, arguments, range, group = NULL) {
  list2env(list(f = f, arguments = arguments, range = range, group = group), parent = topenv())
}

# Reads the inputs into `frame`, and says whether the translation holds for them. The steps are in the order in
# which they were met, so each may rely on those before it.
read_inputs <- function(translation, frame) {
  for (step in translation$steps) {
    value <- eval(step$host, frame)
    if (!is.null(step$input)) {
      frame[[step$input]] <- value
      value <- input_signature(value)
    }
    if (!identical(value, step$assumed)) {
      return(FALSE)
    }
  }
  TRUE
}

# What every translation assumes of an input.
input_signature <- function(x) {
  if (is.function(x)) {
    return(if (is.primitive(x) || is_from_r(x)) x else list(formals(x), body(x), class(x)))
  }
  if (is.character(x) && length(x) == 1L) {
    return(x)
  }
  if (is.list(x) || is.environment(x)) {
    return(list(typeof(x), oldClass(x)))
  }
  list(if (inherits(x, "weft_buffer")) weft_dtype(x) else typeof(x), oldClass(x), length(dim(x)), length(x) == 1L)
}

is_from_r <- function(f) {
  isNamespace(environment(f)) && getNamespaceName(environment(f)) %in% c("base", "stats", "utils", "weft")
}

host_key <- function(host) paste(deparse(host, width.cutoff = 500L, control = "digits17"), collapse = "")

# Gives the value of a host expression, and makes the translation depend on it.
assume <- function(cx, host) {
  if (!is.language(host)) {
    return(host)
  }
  key <- host_key(host)
  if (is.null(cx$steps[[key]])) cx$steps[[key]] <- list(host = host, assumed = eval(host, cx$host))
  cx$steps[[key]]$assumed
}

# The R value of a scalar that decides what code is written, such as `na.rm`. `what` names it in a refusal.
known_value <- function(cx, x, what) {
  if (x$kind == "text") {
    return(x$text)
  }
  if (x$kind != "scalar" || is.null(x$host)) {
    refuse(cx, sprintf("%s must be one value that is the same for every item.", what), "Give a constant.")
  }
  assume(cx, x$host)
}
