# The kernel around a translated function.

# Translates the function in a frame from new_host_frame(), as one of the kinds "vectorize", "map", "sum",
# "kernel" and "objective", which is a sum whose first argument is the parameters. Gives a list of:
#   source, options  A module with the kernel "entry".
#   places           For the last two kinds, the R expression that each line of the source comes from, or "".
#   steps            The inputs and assumptions, for read_inputs().
#   parameters       The kernel's, in order. Each has a `role`: "data" and "value" (with `host` and `dtype`),
#                    "result" (with `dtype`), "warnings", "seed", an objective's "par", or a share's "first" and
#                    "count". For `rows`, see translate-shares.R.
#   result           Its `type`, and host expressions for the `length`, `names` and `dim` of one item's result.
#   warnings         The message for each of the flags.
#   can_fail, draws  Whether it may raise a fault, and whether it needs a seed.
translate_entry <- function(kind, host) {
  # Which arguments a weft_kernel() writes decides how they are read, and is learnt on the way.
  written <- integer()
  repeat {
    cx <- list2env(list(kind = kind, host = host, written = written), new_context())
    # check_depth() cannot foresee every recursion, such as that through a long chain of helpers' arguments.
    translation <- tryCatch(
      translate_once(cx, kind),
      weft_new_write = identity, stackOverflowError = function(error) refuse_nesting(cx)
    )
    if (!inherits(translation, "weft_new_write")) {
      return(translation)
    }
    written <- c(written, translation$argument)
  }
}

translate_once <- function(cx, kind) {
  cx$rank <- assume(cx, quote(length(range)))
  assume(cx, quote(list(length(arguments), names(arguments))))
  fun <- input_value(cx, quote(f))
  cx$expression <- entry_expression(fun)
  # It stands for the caller of a function such as exp().
  cx$frame <- cx$root <- list2env(
    list(id = "frame0", is_frozen = TRUE, variables = list(), scope = quote(f)), parent = emptyenv()
  )
  result <- unless_left(cx, {
    value <- call_function(cx, fun, entry_arguments(cx, fun))
    if (kind != "kernel") deliver_result(cx, resolve(cx, value))
  })
  # A function that always fails still needs somewhere to put nothing.
  if (is.null(result) && kind != "kernel") result <- new_result(cx, "double", constant_scalar(1L))
  assemble_kernel(cx, result)
}

entry_expression <- function(fun) {
  if (fun$kind == "closure") {
    call("function", fun$formals, shallow_expression(fun$body))
  } else {
    as.name(c(fun$name, ".f")[1L])
  }
}

range_extent <- function(cx, axis) launch_extent(cx, bquote(range[[.(axis)]]))

# The item's position along an axis of the range, from 0. Axes past the third are folded into it.
item_position <- function(cx, axis) {
  code <- sprintf("(int)get_global_id(%d)", min(axis, 3L) - 1L)
  if (axis >= 3L && cx$rank > 3L) {
    for (before in seq_len(axis - 3L) + 2L) code <- paste(code, "/", range_extent(cx, before)$code)
    code <- paste(code, "%", range_extent(cx, axis)$code)
  }
  if (is.null(cx$ids[[code]])) cx$ids[[code]] <- in_block(cx, cx$prologue, new_scalar(cx, "integer", code))$code
  counter_scalar(cx$ids[[code]], bquote(range[[.(axis)]]))
}

item_index <- function(cx, axis) {
  index <- position_arithmetic(cx, "+", item_position(cx, axis), 1L)
  index$within <- bquote(range[[.(axis)]])
  index
}

# C code for the item's place among all, or among those of its share, as a long.
item_number <- function(cx, share = NULL) {
  code <- NULL
  for (axis in rev(seq_len(min(cx$rank, 3L)))) {
    is_split <- identical(axis, share$axis)
    id <- sprintf("(long)get_global_id(%d)", axis - 1L)
    if (is_split) id <- sprintf("(%s - %s)", id, share$first$code)
    if (!is.null(code)) {
      id <- sprintf("(%s + %s * %s)", id, code, if (is_split) share$count$code else range_extent(cx, axis)$code)
    }
    code <- id
  }
  code
}

entry_arguments <- function(cx, fun) {
  cx$prologue <- reserve(cx)
  cx$ids <- list()
  arguments <- lapply(seq_along(cx$host$arguments), function(k) {
    if (cx$kind == "objective" && k == 1L) return(objective_parameters(cx))
    is_recycled <- cx$kind == "vectorize" && !k %in% assume(cx, quote(whole))
    value <- input_value(cx, bquote(arguments[[.(k)]]), as_array = k %in% cx$written, as_flat = is_recycled)
    if (cx$kind == "kernel" && is_number(value)) value <- kernel_argument(cx, value, k)
    if (is_recycled && value$kind == "vector") value <- argument_element(cx, value)
    if (is_recycled) value$names <- NULL
    value
  })
  names(arguments) <- names(cx$host$arguments)
  if (cx$kind == "kernel" && fun$kind == "closure") label_arguments(cx, fun, arguments)
  if (cx$kind %in% c("vectorize", "kernel")) return(arguments)
  check_takes_axes(cx, fun)
  begin_share(cx)
  c(lapply(seq_len(cx$rank), item_index, cx = cx), arguments)
}

# Their values are in memory and have no `host`: whatever the host computed from them would have no derivative.
objective_parameters <- function(cx) {
  value <- input_value(cx, quote(arguments[[1L]]), as_array = TRUE)
  value$storage$name <- "par"
  cx$parameters[[value$storage$parameter]][c("name", "role")] <- "par"
  count <- assume(cx, call("small_extent", value$length$host))
  if (!is.na(count)) value$length <- launch_extent(cx, count)
  value
}

# Those who know sapply() write weft_map(1:n, f).
check_takes_axes <- function(cx, fun) {
  if (fun$kind == "closure" && cx$rank > max(length(fun$formals), 1L) && !"..." %in% names(fun$formals)) {
    refuse(
      cx, sprintf("`.n` has %d axes, and the function does not take an index for each.", cx$rank),
      "Give the number of items, as `n` and not `1:n`."
    )
  }
}

argument_element <- function(cx, x) {
  k <- item_position(cx, 1L)
  if (!same_length(cx, x$length, range_extent(cx, 1L))) k <- position_arithmetic(cx, "%", k, x$length)
  with_shape(x$element(k), x, "levels")
}

adds_items <- function(cx) cx$kind %in% c("sum", "objective")

new_result <- function(cx, type, length) {
  dtype <- if (adds_items(cx)) "f64" else dtype_of_type(type)
  list(type = type, length = length$host, name = add_parameter(cx, "result", "result", dtype = dtype))
}

deliver_result <- function(cx, value) {
  if (!is_number(value) || !is.null(value$levels)) {
    refuse(
      cx, sprintf("The function's value is %s.", describe_kind(value)),
      "Give a number, a logical or a vector of them. Combine several with c(), and convert a factor with as.integer()."
    )
  }
  if (cx$kind == "objective") value <- as_scalar(cx, value, "The value of an objective's function")
  if (value$kind == "filtered" || value$kind == "vector" && is.null(room_of(value$length))) {
    refuse(cx, "The length of the result is not known before the launch.", "Reduce it, or fill a numeric(n).")
  }
  value <- as_vector(cx, value)
  length <- value$length
  if (is.null(length$host)) {
    length <- launch_extent(cx, room_host(length$room))
    message <- "the result's length varies, and is only %d here. Fill a numeric(n), so that it is the same for all."
    fail_unless(cx, paste(value$length$code, "==", length$code), message, value$length$code)
  }
  result <- new_result(cx, value$type, length)
  for_each(cx, length, function(k) {
    element <- value$element(k)
    if (adds_items(cx)) {
      uses_header(cx, "weft/reduce.h")
      emit(cx, "accumulate(&", result$name, "[", k$code, "], ", as_type(cx, element, "double")$code, ");")
    } else {
      item <- item_number(cx, cx$share)
      emit(cx, result$name, "[", item, " * ", length$code, " + ", k$code, "] = ", element$code, ";")
    }
  })
  dim <- lapply(value$dim, `[[`, "host")
  c(result, list(names = value$names, dim = if (length(dim) && all(lengths(dim))) as.call(c(quote(c), dim))))
}

# The names that the code uses, outside its strings.
names_in_code <- function(lines) {
  code <- gsub("\"[^\"]*\"", "", lines, perl = TRUE)
  unique(unlist(strsplit(code, "[^[:alnum:]_]+", perl = TRUE)))
}

parameter_declaration <- function(parameter) {
  type <- dtype_table[[c(parameter$dtype, "i32")[1L]]][2L]
  switch(parameter$role,
    first = ,
    count = ,
    value = paste("const", type, parameter$name),
    seed = paste("const ulong", parameter$name),
    sprintf("global %s%s *%s", if (isFALSE(parameter$written)) "const " else "", type, parameter$name)
  )
}

indent_lines <- function(cx, lines) {
  opens <- endsWith(lines, "{")
  depths <- cumsum(opens - (lines == "}")) - opens
  # The kernel language counts a statement and its braces, and takes 256.
  if (max(depths) > 120L) refuse_nesting(cx)
  paste0(strrep("  ", pmin(depths, 20L)), lines)
}

# Leaves out what only dropped code has asked for.
assemble_kernel <- function(cx, result) {
  body <- block_lines(cx$block)
  used <- names_in_code(c(body, unlist(lapply(cx$routines, `[[`, "lines"))))
  start <- unlist(cx$arrays[names(cx$arrays) %in% used], use.names = FALSE)
  draws <- "weft/random.h" %in% cx$headers
  if (draws) start <- c(start, sprintf("set_seed(%s, %s);", add_parameter(cx, "seed", "seed"), item_number(cx)))
  warns <- which(sprintf("warned%d", seq_along(cx$warnings)) %in% used)
  if (length(warns)) {
    flags <- add_parameter(cx, "warnings", "warnings")
    if (length(cx$routines)) {
      cx$declarations <- c(cx$declarations, sprintf("static bool warned%d;", warns))
    } else {
      start <- c(start, sprintf("bool warned%d = false;", warns))
    }
    body <- c(body, sprintf("if (warned%d) atomic_or(&%s[%d], 1);", warns, flags, seq_along(warns) - 1L))
  }
  used <- c(used, names_in_code(c(start, if (length(warns)) flags)), define_row_reads(cx, used))
  is_needed <- function(parameter) {
    parameter$name %in% used || parameter$role %in% c("result", "par") || isTRUE(parameter$written)
  }
  parameters <- unname(Filter(is_needed, cx$parameters))
  signature <- sprintf("kernel void entry(%s) {", toString(vapply(parameters, parameter_declaration, "")))
  head <- c(sprintf("#include <%s>", cx$headers), "#pragma OPENCL FP_CONTRACT OFF", cx$declarations)
  code <- c(routine_lines(cx, parameters), signature, start, body, "}")
  list(
    source = paste0(c(head, indent_lines(cx, code)), "\n", collapse = ""), places = names(c(head, code)),
    options = if (cx$kind == "kernel") "--ragged" else character(),
    steps = unname(cx$steps), parameters = parameters, result = result[names(result) != "name"],
    warnings = cx$warnings[warns], can_fail = "weft_require" %in% used, draws = draws
  )
}
