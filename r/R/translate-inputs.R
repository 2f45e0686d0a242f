# What a kernel takes from R.
#
# An input is an argument, a variable or function of an enclosing scope, or an element of a list. A host
# expression is R code that is evaluated before each launch, in a frame that has:
#   f, arguments   What translate_entry() was given.
#   range, group   The launch's extents, as doubles.
#   whole          The positions of the arguments that weft_vectorize() does not go through.
#   split_axis     The axis of the launch that is cut into shares, or NULL.
#   input1, ...    The inputs, each set from its own host expression, in order.
# The source depends on inputs only through assumptions: host expressions, each with the value that it had.

new_host_frame <- function(f, arguments, range, group = NULL, whole = NULL, split_axis = NULL) {
  list(f, arguments, range, group, whole, split_axis) # Forces them. This call's own frame is the cheapest to make.
  environment()
}

# Reads the inputs into `frame`, and says whether the translation holds for them. The steps are in the order in
# which they were met, so each may rely on those before it.
read_inputs <- function(translation, frame) .Call(ffi_read_inputs, translation$steps, frame)

# What every translation assumes of an input. See captures.c.
input_signature <- function(x) .Call(ffi_input_signature, x)

function_signature <- function(f) if (is.primitive(f) || is_from_r(f)) f else list(formals(f), body(f), class(f))

# testthat runs tests in a copy of the namespace, which has the same name.
is_from_r <- function(f) {
  home <- environment(f)
  name <- if (isNamespace(home)) getNamespaceName(home) else ""
  name %in% c("base", "stats", "utils", "weft") && identical(home, asNamespace(name))
}

host_key <- function(host) paste(deparse(host, width.cutoff = 500L, control = "digits17"), collapse = "")

# Gives the value of a host expression, and makes the translation depend on it.
assume <- function(cx, host) {
  if (!is.language(host)) {
    return(host)
  }
  if (!length(all.vars(host))) {
    return(eval(host, cx$host))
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

# Whether a flag, which may not have been given, is TRUE.
is_set <- function(cx, flag, what) !is.null(flag) && isTRUE(known_value(cx, flag, what) != 0)

# Parameters ------------------------------------------------------------------------------------------------

add_parameter <- function(cx, key, role, ...) {
  if (is.null(cx$parameters[[key]])) cx$parameters[[key]] <- list(name = new_name(cx, "p"), role = role, ...)
  cx$parameters[[key]]$name
}

dtype_of_type <- function(type) if (type == "double") "f64" else "i32"

# A scalar that is computed before the launch.
launch_scalar <- function(cx, type, host, maybe_na = TRUE) {
  if (!is.language(host)) {
    return(constant_scalar(as.vector(host, type)))
  }
  name <- add_parameter(cx, paste(type, host_key(host)), "value", host = host, dtype = dtype_of_type(type))
  value <- scalar(type, name, maybe_na)
  value$host <- host
  value
}

# A length or a dimension, from a host expression that is known to be one.
launch_extent <- function(cx, host) {
  extent <- launch_scalar(cx, "integer", host, maybe_na = FALSE)
  extent$is_extent <- TRUE
  extent
}

# Loops over a few columns are unrolled. NA for an extent that is not worth code of its own.
small_extent <- function(n) if (n <= 32L) as.integer(n) else NA_integer_

# Values ----------------------------------------------------------------------------------------------------

# Beside scalars and vectors there are these kinds of value:
#   null, empty  NULL, and the gap in `x[i, ]`.
#   absent       What a variable holds before it is assigned.
#   text         Constant strings, in `text`.
#   list         Either `items`, which are values, or `host`, which is an input.
#   closure      A function that is translated: `formals`, `body`, and the `frame` or input (`scope`) around it.
#   builtin      One of R's functions, by `name`.
#   other        An input that kernels cannot use, with a `description`.
null_value <- list(kind = "null")
absent_value <- list(kind = "absent")
text_value <- function(text) list(kind = "text", text = text)
other_value <- function(description) list(kind = "other", description = description)

# What the host finds for a name that has no value.
unbound <- structure(list(), class = "weft_unbound")

# The value of `name` around the function that the host expression `scope` gives.
scope_value <- function(cx, scope, name, mode = "any") {
  host <- call("get0", name, call("environment", scope), mode, ifnotfound = quote(unbound))
  input_value(cx, host)
}

# Makes an input of the host expression, and gives its value. With `as_array`, even one number is in memory.
# With `as_flat`, its dimensions are not looked at.
input_value <- function(cx, host, as_array = FALSE, as_flat = FALSE) {
  key <- paste("input", host_key(host))
  if (is.null(cx$steps[[key]])) {
    name <- paste0("input", length(cx$steps) + 1L)
    cx$host[[name]] <- eval(host, cx$host)
    cx$steps[[key]] <- list(host = host, input = name, assumed = input_signature(cx$host[[name]]))
  }
  name <- cx$steps[[key]]$input
  x <- cx$host[[name]]
  input <- as.name(name)
  if (inherits(x, "weft_function")) {
    c(input_value(cx, bquote(environment(.(input))$f)), is_vectorized = is_vectorized(x))
  } else if (is.function(x)) {
    function_value(x, first_input_of(cx, x, input))
  } else if (is.null(x)) {
    null_value
  } else if (identical(x, unbound)) {
    absent_value
  } else if (is.character(x) && length(x) == 1L) {
    text_value(as.vector(x))
  } else if ((is.list(x) || is.environment(x)) && !inherits(x, "weft_buffer")) {
    list(kind = "list", host = input, is_data_frame = is.data.frame(x))
  } else {
    numeric_input(cx, x, input, as_array, as_flat)
  }
}

# A helper that is found by two routes, as one that calls itself is, is one function.
first_input_of <- function(cx, f, input) {
  first <- Find(function(earlier) identical(cx$host[[as.character(earlier)]], f), cx$helpers)
  if (is.null(first)) {
    cx$helpers <- c(cx$helpers, input)
    return(input)
  }
  if (!identical(first, input)) assume(cx, call("identical", first, input))
  first
}

# The R type that each dtype is read as, and its type in C.
dtype_table <- list(
  f64 = c("double", "double"), f32 = c("double", "float"), i32 = c("integer", "int"),
  i16 = c("integer", "short"), u16 = c("integer", "ushort"), i8 = c("integer", "char"), u8 = c("integer", "uchar"),
  bool = c("logical", "bool")
)

# Classes whose arithmetic and indexing are those of their numbers.
plain_classes <- c("factor", "ordered", "ts", "mts", "table", "xtabs", "AsIs", "matrix", "array", "dist")

# R's arithmetic aligns time series by time, and a kernel's goes by position.
shares_times <- function(cx, input) {
  if (is.null(cx$first_series)) cx$first_series <- input
  assume(cx, bquote(identical(attr(.(input), "tsp"), attr(.(cx$first_series), "tsp"))))
}

numeric_input <- function(cx, x, input, as_array, as_flat) {
  on_device <- inherits(x, "weft_buffer")
  if (on_device) {
    dtype <- weft_dtype(x)
    type <- if (inherits(x, "weft_logical")) "logical" else dtype_table[[dtype]][1L]
    if (is.null(type)) return(other_value(sprintf("a buffer of %s, which R's own numbers cannot hold", dtype)))
  } else {
    type <- typeof(x)
    if (!all(oldClass(x) %in% plain_classes)) return(other_value(sprintf("of class %s", class(x)[1L])))
    if (!type %in% scalar_types) return(other_value(sprintf("of type %s", type)))
    if (inherits(x, "ts") && !shares_times(cx, input)) return(other_value("a series at other times than the first"))
    dtype <- dtype_of_type(type)
  }
  if (!on_device && !as_array && length(x) == 1L && is.null(dim(x))) {
    value <- launch_scalar(cx, type, call("as.vector", call("unclass", input)))
    value$names <- call("names", input)
  } else {
    value <- input_vector(cx, input, type, dtype, if (as_flat) 0L else length(dim(x)))
  }
  if (is.factor(x)) value$levels <- call("levels", input)
  value
}

input_vector <- function(cx, input, type, dtype, rank) {
  if (!assume(cx, bquote(length(.(input)) <= .Machine$integer.max))) {
    return(other_value("longer than 2^31 - 1"))
  }
  key <- as.character(input)
  name <- add_parameter(cx, key, "data", host = input, dtype = dtype, written = FALSE)
  if (is.null(cx$storages[[key]])) cx$storages[[key]] <- new_storage(name, type, dtype = dtype, parameter = key)
  dim <- lapply(seq_len(rank), function(axis) {
    host <- bquote(dim(.(input))[.(axis)])
    small <- if (axis > 1L) assume(cx, call("small_extent", host)) else NA
    launch_extent(cx, if (is.na(small)) host else small)
  })
  length <- launch_extent(cx, if (length(cx$host[[key]]) == 1L) 1L else call("length", input))
  value <- stored_vector(cx, cx$storages[[key]], length)
  value$names <- call("names", input)
  if (length(dim) > 1L) {
    value$dim <- dim
    value$labels <- call("dimnames", input)
  }
  value
}
