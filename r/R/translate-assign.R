# Assignment to variables, and to their elements.

translate_assignment <- function(cx, call) {
  target <- call[[2L]]
  value <- evaluate(cx, call[[3L]])
  check_unfrozen(cx)
  if (!is.call(target)) {
    name <- as.character(target)
    # Only local_array() gives a variable a reference. Any other vector is a value, as in R.
    is_kept <- isTRUE(value$is_new_reference) || identical(value$storage$owner, owner_name(cx$frame, name))
    value$is_new_reference <- NULL
    if (!is_kept) value <- settle(cx, value, owned_in(cx$frame), owner_name(cx$frame, name))
    return(bind_variable(cx, name, value))
  }
  operator <- if (is.symbol(target[[1L]])) as.character(target[[1L]]) else ""
  if (length(target) < 2L || !is.symbol(target[[2L]]) || !operator %in% c("[", "[[", "$", "names")) {
    refuse(cx, "Only a variable, its elements and its names can be assigned.", "Give the part a variable of its own.")
  }
  replacement <- paste0(operator, "<-")
  if (callee(cx, replacement)$kind != "foreign") refuse(cx, sprintf("`%s` is not R's own here.", replacement))
  name <- as.character(target[[2L]])
  if (operator == "names") assign_names(cx, name, value) else assign_part(cx, name, operator, target, value)
}

assign_names <- function(cx, name, names) {
  x <- check_numeric(cx, read_variable(cx, name))
  length <- if (x$kind == "scalar") 1L else x$length$host
  fits <- names$kind == "text" && !is.null(length) && assume(cx, call("==", length, length(names$text)))
  if (!fits && names$kind != "null") {
    refuse(cx, "Names must be constant strings, one for each element.")
  }
  bind_variable(cx, name, `[[<-`(x, "names", names$text))
  names
}

target_indices <- function(cx, target) {
  indices <- lapply(call_arguments(cx, target[-2L]), argument_value, cx = cx)
  if (identical(target[[1L]], quote(`[[`))) single_indices(cx, indices) else unname(indices)
}

assign_part <- function(cx, name, operator, target, value) {
  x <- read_variable(cx, name)
  if (x$kind == "list" || operator == "$") {
    if (is.null(x$items) || operator == "[") {
      refuse(
        cx, "Only a list that the function makes can be assigned to, by `$` or `[[`.", "Use a variable for the element."
      )
    }
    key <- if (operator == "$") as.character(target[[3L]]) else list_key(cx, evaluate(cx, target[[3L]]))
    if (is.numeric(key) && !key %in% seq_len(length(x$items) + 1L)) refuse(cx, "The index is out of bounds.")
    value <- settle(cx, value, owned_in(cx$frame))
    x$items[[key]] <- if (value$kind != "null") value
    bind_variable(cx, name, x)
    return(value)
  }
  if (name %in% assigned_names(target)) {
    refuse(cx, "Its index assigns the variable too.", "Do that in a statement before.")
  }
  if (operator == "[[") value <- as_scalar(cx, value, "The value")
  value <- kept_across(cx, value, call_arguments(cx, target[-2L]))
  indices <- target_indices(cx, target)
  x <- writable_vector(cx, name, check_numeric(cx, value)$type)
  # What is assigned, and where, must not change while it is written.
  is_target <- function(storage) identical(storage, x$storage)
  keep <- function(value) {
    if (any(vapply(value$reads, function(read) is_target(read) || isTRUE(read$shared), NA))) {
      materialise(cx, value)
    } else {
      value
    }
  }
  value <- repeatable(cx, keep(simplify_vector(value)))
  assign_elements(cx, x, lapply(indices, keep), if (value$kind == "filtered") as_vector(cx, value) else value)
  x$storage$writes <- x$storage$writes + 1L
  value
}

# The variable as an array that may be changed in place, and that can hold this type.
writable_vector <- function(cx, name, type) {
  x <- read_variable(cx, name)
  if (x$kind == "null") refuse(cx, "A vector cannot grow.", "Make it with its full length, as by numeric(n).")
  note_write(cx, name, check_numeric(cx, x))
  type <- common_type(c(x$type, type))
  owner <- owner_name(cx$frame, name)
  if (is_reference(x) || identical(x$storage$owner, owner) && x$type == type && !identical(x$origin, "na")) {
    return(x)
  }
  if (identical(x$origin, "na")) x$origin <- NULL
  bind_variable(cx, name, materialise(cx, x, owner, type))
}

assign_elements <- function(cx, x, indices, value) {
  index <- if (length(indices)) indices[[1L]] else list(kind = "empty")
  if (length(indices) <= 1L && identical(index$type, "logical") && value$kind == "scalar") {
    chosen <- mask_vector(cx, counting_vector(cx, x$length), index, keeps_na = FALSE)
    return(for_each(cx, x$length, function(k) {
      emit_braces(cx, sprintf("if (%s)", chosen$keep(k)), store_element(cx, x$storage, k, value))
    }))
  }
  selection <- target_selection(cx, x, indices)
  count <- selection$count
  if (value$kind != "scalar" && !same_length(cx, value$length, count)) {
    fail_unless(cx, sprintf("(%s > 0) | (%s == 0)", value$length$code, count$code), "replacement has length zero.")
    is_ragged <- sprintf("%s %% max(%s, 1) != 0", count$code, value$length$code)
    message <- "number of items to replace is not a multiple of replacement length"
    if (length(indices) > 1L) fail_unless(cx, sprintf("!(%s)", is_ragged), message) else warn_if(cx, is_ragged, message)
    value <- recycle(cx, value, count)
  }
  for_each(cx, count, function(k) store_element(cx, x$storage, selection$at(k), element_of(value, k)))
}

target_selection <- function(cx, x, indices) {
  if (length(indices) > 1L) {
    return(array_selection(cx, x, indices))
  }
  index <- if (length(indices)) indices[[1L]] else list(kind = "empty")
  check_vector_index(cx, x, index)
  new_selection(cx, index, x$length, x$names, is_strict = TRUE)
}
