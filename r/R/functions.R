#' Run R functions as kernels
#'
#' These translate a plain R function, compile it, and run it on all the cores and vector lanes of the processor,
#' or on a GPU. The answer is R's own. See [weft_translation] for what such a function may contain.
#'
#' * `weft_vectorize(f)` is like [Vectorize()]: it gives a function that calls `f` for each element of its
#'   arguments, recycled.
#' * `weft_map(.n, .f, ...)` is like `sapply(seq_len(.n), .f, ...)`. With `.n = c(rows, columns)` it calls
#'   `.f(i, j, ...)`, and gives a matrix.
#' * `weft_sum(.n, .f, ...)` adds up those values without storing them.
#'
#' The function may use variables, lists, data frames and functions of its enclosing scope, which are read afresh at
#' each call. The first call compiles. Later ones reuse that code while types and the code of helpers stay the same.
#'
#' A [weft_buffer()] can stand for any vector or array. On a GPU, that saves copying it at each call.
#'
#' @param f,.f A function, or its name.
#' @param vectorize.args The names of the arguments to go through element by element. By default all. The others are
#'   passed whole, as `...`, lists, functions and single strings always are.
#' @param USE.NAMES Whether the result has the names of the first of those arguments.
#' @param .n The number of items, or their number along each axis.
#' @param ... Further arguments of `.f`, which are passed whole.
#' @param .device A [device][weft_device()] or its name. `NULL` is that of the buffers, if there are any, and
#'   otherwise `weft_device()`. A vector or list of devices [shares out the items][weft_scaling] among them.
#' @param .cluster A cluster from [parallel::makeCluster()] or `mirai::make_cluster()`, whose workers
#'   [share the items][weft_scaling]. `.device` then names the devices of each worker.
#' @return `weft_vectorize()` gives a function with the arguments of `f`, and `.device`. It can be saved, and sent to
#'   parallel workers. It gives a vector, or a buffer if it was given or uses one. Such a buffer has the `dim` of the
#'   first array among the arguments.
#'
#'   `weft_map()` gives a vector, matrix or array with the extents `.n`. If the function gives several values for
#'   each item, they go along a further first axis, as with `sapply()`. With no items, the result is an empty vector
#'   of the function's type, not a list.
#'
#'   `weft_sum()` gives a value in the shape of one item's.
#' @seealso [weft_kernel()] for groups, local memory and writing in place; [weft_scaling] for several devices and
#'   machines.
#' @export
#' @examples
#' huber <- weft_vectorize(function(x, k = 1.345) if (abs(x) < k) x^2 / 2 else k * (abs(x) - k / 2))
#' huber(c(a = 0.5, b = -3))
#'
#' # A kernel density estimate.
#' waiting <- faithful$waiting
#' at <- seq(40, 100, by = 10)
#' weft_map(length(at), function(i, h) mean(dnorm(at[i], waiting, h)), h = 4)
#'
#' # A log-likelihood.
#' one_car <- function(i, a, b) dnorm(cars$dist[i], a + b * cars$speed[i], 15, log = TRUE)
#' weft_sum(nrow(cars), one_car, a = -17.6, b = 3.9)
weft_vectorize <- function(f, vectorize.args = NULL, USE.NAMES = TRUE) { # nolint: object_name_linter.
  f <- plain_function(function_given(f, "f", parent.frame()))
  parameters <- parameters_of(f, ".device")
  unknown <- setdiff(vectorize.args, names(parameters))
  if (!is.null(vectorize.args) && !is.character(vectorize.args) || length(unknown)) {
    stop_argument("vectorize.args", "must be names of arguments of `f`.")
  }
  if (!isTRUE(USE.NAMES) && !isFALSE(USE.NAMES)) stop_argument("USE.NAMES", "must be TRUE or FALSE.")
  whole <- if (!is.null(vectorize.args)) setdiff(names(parameters), c(vectorize.args, "..."))
  if (length(whole) && is_r_function(f)) stop_argument("vectorize.args", "needs a function of your own.")
  parameters <- c(parameters, list(.device = NULL))
  stored_function(f, parameters, quote(call_vectorized()), whole = whole, use_names = USE.NAMES)
}

#' @rdname weft_vectorize
#' @export
weft_map <- function(.n, .f, ..., .device = NULL, .cluster = NULL) {
  spread <- spread_given(.device, .cluster)
  frame <- items_frame(function_given(.f, ".f", parent.frame()), list(...), extents_given(.n, ".n"), spread)
  compiled <- compiled_for("map", frame)
  values <- bind_parameters(compiled, frame)
  collect_items(compiled, values, frame, .device, spread = spread)
}

#' @rdname weft_vectorize
#' @export
weft_sum <- function(.n, .f, ..., .device = NULL, .cluster = NULL) {
  spread <- spread_given(.device, .cluster)
  frame <- items_frame(function_given(.f, ".f", parent.frame()), list(...), extents_given(.n, ".n"), spread)
  compiled <- compiled_for("sum", frame)
  values <- bind_parameters(compiled, frame)
  result <- compiled$result
  if (is.null(spread)) {
    values[[compiled$result_at]] <- numeric(host_value(result$length, frame))
    total <- launch_compiled(compiled, values, frame$range, device = .device, adds = TRUE)[[compiled$result_at]]
  } else {
    total <- spread_items("sum", compiled, values, frame, spread)
  }
  if (result$type != "double" && all(abs(total) <= .Machine$integer.max, na.rm = TRUE)) total <- as.integer(total)
  dim(total) <- host_value(result$dim, frame)
  if (!is.null(result$names)) names(total) <- host_value(result$names, frame)
  total
}

# ---- Arguments ----

function_given <- function(f, argument, caller) {
  if (is.function(f) && !is.object(f)) return(f)
  if (is.character(f) && length(f) == 1L && !is.na(f) && nzchar(f)) f <- get0(f, caller, mode = "function")
  if (!is.function(f)) stop_argument(argument, "must be a function, or the name of one.")
  f
}

plain_function <- function(f) {
  if (inherits(f, "weft_function")) environment(f)$f else f
}

parameters_of <- function(f, reserved) {
  parameters <- as.list(if (is.primitive(f)) alist(... = ) else formals(f)) # nolint: spaces_inside_linter.
  taken <- intersect(names(parameters), reserved)
  if (length(taken)) stop_argument("f", "cannot have an argument called `", taken[1L], "`.")
  parameters
}

most_items <- .Machine$integer.max

extents_given <- function(x, argument, least = 0) {
  if (is.object(x) && is.numeric(x)) x <- as.double(x) # As for an integer64.
  if (!is.numeric(x) || !length(x) || anyNA(x) || any(x < least | x != trunc(x))) {
    stop_argument(argument, "must be whole numbers, none ", if (least == 0) "negative." else "below 1.")
  }
  if (any(launch_extents(x) > most_items) || prod(x) > 2^52) {
    text <- "`%s` is too large: it is the number of items along each axis, and an axis can have %d."
    stop_weft(sprintf(text, argument, most_items), "unsupported", argument)
  }
  as.double(x)
}

items_frame <- function(f, arguments, range, spread) {
  new_host_frame(f, arguments, range, split_axis = if (!is.null(spread)) longest_axis(range))
}

is_r_function <- function(f) {
  is.primitive(f) || is_from_r(f)
}

# ---- Results ----

# Runs the items, and shapes their values as sapply() does.
collect_items <- function(compiled, values, frame, device, item_names = NULL, spread = NULL) {
  each <- host_value(compiled$result$length, frame)
  if (is.null(spread)) {
    at <- compiled$result_at
    values[[at]] <- .Call(ffi_blank_vector, compiled$result$type, each * prod(frame$range))
    # While a list holds the vector, R would copy it at the first change.
    written <- launch_compiled(compiled, values, frame$range, device = device)
    result <- written[[at]]
    written[at] <- values[at] <- list(NULL)
  } else {
    result <- spread_items("map", compiled, values, frame, spread)
  }

  inner <- host_value(compiled$result$names, frame)
  if (each != 1) {
    dim(result) <- c(each, frame$range)
    if (!is.null(inner) || !is.null(item_names)) dimnames(result) <- list(inner, item_names)
  } else if (length(frame$range) > 1L) {
    dim(result) <- frame$range
  } else if (!is.null(inner)) {
    names(result) <- if (is.null(item_names)) rep(inner, length(result)) else paste(item_names, inner, sep = ".")
  } else if (!is.null(item_names)) {
    names(result) <- item_names
  }
  result
}

collect_in_buffer <- function(compiled, values, frame, device, shape) {
  each <- host_value(compiled$result$length, frame)
  type <- compiled$result$type
  if (each != 1) shape <- c(each, frame$range)
  policy <- if (type == "double") "weft" else type
  values[[compiled$result_at]] <- new_buffer(NULL, if (type == "double") "f64" else "i32", device, shape, policy)
  launch_compiled(compiled, values, frame$range, device = device)[[compiled$result_at]]
}

# ---- Element by element ----

common_length <- function(counts) {
  if (!length(counts)) return(1)
  if (any(counts == 0)) return(0)
  n <- max(counts)
  if (n > most_items) stop_weft(sprintf("A vector can have at most %d elements here.", most_items), "unsupported")
  if (any(n %% counts != 0)) warn_weft("The longest argument's length is not a multiple of another's.", "recycling")
  n
}

first_shape <- function(arguments, n) {
  for (x in arguments) {
    extents <- dim(x)
    if (!is.null(extents) && prod(extents) == n) return(extents)
  }
  n
}

run_vectorized <- function(f, arguments, device = NULL, use_names = FALSE, whole = NULL) {
  counts <- .Call(ffi_recycled_lengths, arguments)
  counts[whole] <- NA
  recycled <- arguments[!is.na(counts)]
  n <- common_length(counts[!is.na(counts)])
  frame <- new_host_frame(f, arguments, n, whole = whole)
  compiled <- compiled_for("vectorize", frame)
  values <- bind_parameters(compiled, frame)

  buffer <- .Call(ffi_first_buffer, c(recycled, values))
  if (!is.null(buffer)) {
    device <- .Call(ffi_entry_device, list(buffer), device)
    return(collect_in_buffer(compiled, values, frame, device, first_shape(recycled, n)))
  }
  item_names <- if (use_names && length(recycled) && n > 0) names(recycled[[1L]])
  if (!is.null(item_names) && length(item_names) < n) length(item_names) <- n
  collect_items(compiled, values, frame, device, item_names)
}
