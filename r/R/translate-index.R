# Indexing.
#
# An index along one axis becomes a selection, a list of:
#   count      How many positions it picks.
#   at         function(k), which gives the k-th of them, from 0.
#   is_scalar  TRUE if it is one number.
#   may_miss   TRUE if a position may be negative for NA, or past the end. R gives NA for those.
#   from       The vectors that `at` uses.
#   picks      A host expression for the index, if there is one, from which names follow.

# The position from 0 of an index from 1, which must be in range.
scalar_position <- function(cx, index, extent) {
  form <- linear_form(index)
  # A value that is whole today may not be tomorrow, and the source must not depend on that.
  if (is.language(index$host) && !isTRUE(index$is_extent)) form <- NULL
  is_inside <- form_within(cx, form, 1, extent$host)
  message <- "the index %d is out of bounds."
  if (!is.na(is_inside)) {
    position <- form_scalar(cx, add_forms(form, list(offset = -1)))
    if (!is_inside && !is.null(position$constant) && (position$constant < 0L || !is.null(extent$constant))) {
      fail_here(cx, message, index$code)
    }
    if (!is_inside) {
      fail_unless(cx, sprintf("(uint)%s < (uint)%s", position$code, extent$code), message, paste(position$code, "+ 1"))
    }
    return(position)
  }
  if (index$type == "double") {
    shown <- sprintf("isnan(%1$s) ? LONG_MIN : (long)%1$s", index$code)
    fail_unless(cx, sprintf("(%1$s >= 1) & (%1$s < %2$s + 1.0)", index$code, extent$code), message, shown)
    return(new_int(cx, sprintf("(int)%s - 1", index$code)))
  }
  position <- new_int(cx, paste(index$code, "- 1"))
  fail_unless(cx, sprintf("(uint)%s < (uint)%s", position$code, extent$code), message, index$code)
  position
}

named_positions <- function(cx, text, names) {
  if (is.null(names)) {
    refuse(cx, "The value has no names, or kernels do not keep them this far.", "Index it by position.")
  }
  positions <- assume(cx, call("match", text, names))
  if (anyNA(positions)) {
    fail_here(cx, escape_percent(sprintf("there is no element named \"%s\".", text[is.na(positions)][1L])))
  }
  constant_value(cx, positions)
}

# `is_strict` makes an error of a position that is NA or past the end, as for the axes of an array.
new_selection <- function(cx, index, extent, names, is_strict) {
  if (index$kind == "empty") {
    return(list(count = extent, at = identity, picks = TRUE))
  }
  if (index$kind == "text") index <- named_positions(cx, index$text, names)
  if (index$kind == "null") index <- constant_value(cx, integer())
  check_numeric(cx, check_unmixed(cx, index), allow_factor = TRUE)
  if (index$type == "logical") {
    index <- mask_vector(cx, counting_vector(cx, extent), index)
  } else if (!is.null(index$negation_of) || is_dropping(index$constant)) {
    return(dropping_selection(cx, index, extent))
  } else if (index$kind == "vector" && !is.null(index$constant)) {
    index <- constant_value(cx, as.vector(index$constant[!trunc(index$constant) %in% 0]))
    if (index$kind == "scalar") index <- as_vector(cx, index)
    return(vector_selection(cx, index, extent, is_strict))
  }
  if (index$kind != "scalar") {
    return(vector_selection(cx, as_vector(cx, index), extent, is_strict))
  }
  position <- scalar_position(cx, index, extent)
  list(count = constant_scalar(1L), at = function(k) position, is_scalar = TRUE, picks = index$constant)
}

is_dropping <- function(constant) length(constant) > 0L && isTRUE(all(constant <= 0) && any(constant <= -1))

vector_selection <- function(cx, index, extent, is_strict) {
  selection <- list(count = index$length, picks = index$constant)
  is_inside <- if (!is.null(index$constant)) {
    !is.null(extent$host) && isTRUE(all(index$constant >= 1)) &&
      assume(cx, call("<=", max(index$constant, 0), extent$host))
  } else {
    isTRUE(form_within(cx, probe(cx, index$element(new_counter(cx, index$length)))$value$linear, 1, extent$host))
  }
  if (!is_inside) {
    index <- repeatable(cx, index)
    check_positions(cx, index, extent, is_strict)
  }
  selection$from <- list(index)
  selection$may_miss <- !is_inside && !is_strict
  selection$at <- function(k) {
    element <- index$element(k)
    if (!is.null(element$constant)) {
      return(constant_scalar(
        if (isTRUE(element$constant <= .Machine$integer.max)) as.integer(element$constant) - 1L else -1L
      ))
    }
    if (!is.na(form_within(cx, element$linear, 1, extent$host))) {
      return(form_scalar(cx, add_forms(element$linear, list(offset = -1))))
    }
    # NA becomes -1 or INT_MAX, and is outside either way.
    new_int(cx, sprintf(if (element$type == "double") "%1$s < 0x1p31 ? (int)%1$s - 1 : -1" else "%s - 1", element$code))
  }
  selection
}

# A zero or a negative number would change the length, so all are checked before any is used.
check_positions <- function(cx, index, extent, is_strict) {
  check <- function(element) {
    if (is_strict) {
      return(scalar_position(cx, element, extent))
    }
    message <- "a computed vector of indices has %d. Only `x[-k]` drops elements."
    fail_unless(
      cx, sprintf("(%s >= 1) | %s", element$code, is_na_code(element)), message, paste0("(long)", element$code)
    )
  }
  if (!isTRUE(index$is_monotone)) {
    return(for_elements(cx, index, check))
  }
  emit_braces(cx, sprintf("if (%s > 0)", index$length$code), {
    check(index$element(constant_scalar(0L)))
    check(index$element(position_arithmetic(cx, "-", index$length, 1L)))
  })
}

# `x[-k]`.
dropping_selection <- function(cx, index, extent) {
  if (!is.null(index$constant) && !is_dropping(index$constant)) {
    return(new_selection(cx, `[[<-`(index, "negation_of", NULL), extent, NULL, is_strict = TRUE))
  }
  if (!is.null(index$constant)) {
    dropped <- sort(unique(as.integer(-pmax(index$constant[index$constant <= -1], -.Machine$integer.max))))
    if (!is.null(extent$constant) && extent$constant <= 1024L) {
      return(vector_selection(cx, as_vector(cx, constant_value(cx, seq_len(extent$constant)[-dropped])), extent, TRUE))
    }
    if (!is.null(extent$host)) {
      dropped <- dropped[seq_len(assume(cx, bquote(sum(.(dropped) <= .(extent$host)))))]
      return(skipping_selection(cx, dropped, extent))
    }
    index$negation_of <- constant_value(cx, dropped)
  }
  dropped <- simplify_vector(index$negation_of)
  if (dropped$kind == "scalar") dropping_one(cx, dropped, extent) else dropping_many(cx, as_vector(cx, dropped), extent)
}

# Leaves out these constant positions, which are sorted and in range.
skipping_selection <- function(cx, dropped, extent) {
  runs <- table(dropped - seq_along(dropped))
  at <- function(k) {
    if (!is.null(k$constant)) return(constant_scalar(k$constant + sum(runs[as.integer(names(runs)) <= k$constant])))
    if (identical(names(runs), "0")) return(position_arithmetic(cx, "+", k, length(dropped)))
    new_int(cx, paste(c(k$code, sprintf("%d * (%s >= %s)", runs, k$code, names(runs))), collapse = " + "))
  }
  list(
    count = launch_extent(cx, call("-", extent$host, length(dropped))), at = at,
    picks = if (length(dropped)) -dropped else TRUE
  )
}

dropping_one <- function(cx, dropped, extent) {
  dropped <- without_shape(dropped)
  if (isTRUE(form_within(cx, linear_form(dropped), -Inf, 0))) {
    return(new_selection(cx, apply_rule(cx, "-", list(e1 = dropped)), extent, NULL, is_strict = TRUE))
  }
  is_positive <- isTRUE(form_within(cx, linear_form(dropped), 1, Inf))
  position <- scalar_position(cx, if (is_positive) dropped else apply_rule(cx, "abs", list(x = dropped)), extent)
  skipping <- function(k) sprintf("%1$s + (%1$s >= %2$s)", k$code, position$code)
  if (is_positive) {
    return(list(count = shorter_length(cx, extent, 1L), at = function(k) new_int(cx, skipping(k))))
  }
  # The negative of a negative number picks one element.
  count <- varying_length(new_int(cx, sprintf("%s > 0 ? %s - 1 : 1", dropped$code, extent$code)), room_of(extent))
  list(
    count = count, at = function(k) new_int(cx, sprintf("%s > 0 ? %s : %s", dropped$code, skipping(k), position$code))
  )
}

dropping_many <- function(cx, dropped, extent) {
  dropped <- repeatable(cx, dropped)
  # R keeps nothing for an empty index, negated or not.
  is_kept <- materialise(
    cx, filled_vector(cx, new_scalar(cx, "logical", paste(dropped$length$code, "> 0"), FALSE), extent)
  )
  for_elements(cx, dropped, function(element) {
    store_element(cx, is_kept$storage, scalar_position(cx, element, extent), constant_scalar(FALSE))
  })
  vector_selection(cx, as_vector(cx, mask_vector(cx, counting_vector(cx, extent), is_kept)), extent, TRUE)
}

# `x[mask]`, as a filtered value.
mask_vector <- function(cx, x, mask, keeps_na = TRUE) {
  if (mask$kind != "scalar") {
    mask <- repeatable(cx, as_vector(cx, mask))
    if (!same_length(cx, mask$length, x$length)) {
      fits <- sprintf("(%1$s <= %2$s) & (%1$s > 0 | %2$s == 0)", mask$length$code, x$length$code)
      fail_unless(cx, fits, "a logical index of length %d does not fit the vector.", mask$length$code)
      mask <- recycle(cx, mask, x$length)
    }
  }
  source <- new_vector(cx, x$type, x$length, from = list(x, mask), function(k) {
    test <- element_of(mask, k)
    element <- x$element(k)
    if (!keeps_na || !test$maybe_na) return(element)
    new_scalar(cx, x$type, sprintf("%s ? %s : %s", is_na_code(test), na_code(x$type), element$code))
  })
  source$levels <- x$levels
  new_filtered(source, function(k) paste(element_of(mask, k)$code, if (keeps_na) "!= 0" else "== 1"))
}

picked_names <- function(names, selection) {
  if (is.null(names) || is.null(selection$picks)) {
    return(NULL)
  }
  if (is.character(names)) names[selection$picks] else if (is_short(names)) call("[", names, selection$picks)
}

check_vector_index <- function(cx, x, index) {
  is_matrix <- length(index$dim) == 2L && index$type != "logical"
  if (is_matrix && !is.null(x$dim) && same_length(cx, index$dim[[2L]], constant_scalar(length(x$dim)))) {
    refuse(cx, "A matrix cannot be the index of an array.", "Give an index for each axis, as in `x[k[i, 1], k[i, 2]]`.")
  }
}

select_from_vector <- function(cx, x, index) {
  if (index$kind == "empty") {
    return(x)
  }
  check_vector_index(cx, x, index)
  if (identical(index$type, "logical")) {
    if (is.null(index$constant) || is.null(x$length$constant) || anyNA(index$constant)) {
      return(mask_vector(cx, x, index))
    }
    index <- as_vector(cx, constant_value(cx, seq_len(x$length$constant)[index$constant]))
  }
  selection <- new_selection(cx, index, x$length, x$names, is_strict = FALSE)
  value <- if (isTRUE(selection$is_scalar)) x$element(selection$at()) else selected_vector(cx, x, selection)
  with_shape(value, list(levels = x$levels, names = picked_names(x$names, selection)))
}

selected_vector <- function(cx, x, selection) {
  x <- repeatable(cx, x)
  simplify_vector(new_vector(cx, x$type, selection$count, from = c(list(x), selection$from), function(k) {
    position <- selection$at(k)
    if (!isTRUE(selection$may_miss)) {
      return(x$element(position))
    }
    if (isTRUE(position$constant < 0L) || isTRUE(position$constant >= x$length$constant)) {
      return(na_scalar(x$type))
    }
    is_inside <- sprintf("(uint)%s < (uint)%s", position$code, x$length$code)
    choose_scalar(cx, x$type, is_inside, x$element(position), na_scalar(x$type))
  }))
}

# Arrays ----------------------------------------------------------------------------------------------------

axis_labels <- function(x, axis) if (!is.null(x$labels)) call("[[", x$labels, axis)

# The selection in the whole array that these indices make, with that of each axis as `axes`.
array_selection <- function(cx, x, indices) {
  if (length(indices) != length(x$dim)) {
    refuse(cx, sprintf("It has %d indices, for a value with %d dimensions.", length(indices), max(length(x$dim), 1L)))
  }
  x$dim <- firm_dim(cx, x, allow_promoted = TRUE)
  axes <- lapply(seq_along(indices), function(axis) {
    index <- indices[[axis]]
    # Each is used again for every position along the other axes.
    if (sum(!vapply(indices, has_one_element, NA)) > 1L && is_number(index)) index <- repeatable(cx, index)
    new_selection(cx, index, x$dim[[axis]], axis_labels(x, axis), is_strict = TRUE)
  })
  is_long <- vapply(axes, function(axis) !identical(axis$count$constant, 1L), NA)
  counts <- lapply(axes, `[[`, "count")
  count <- if (any(is_long)) Reduce(function(a, b) combine_lengths(cx, "*", a, b), counts[is_long]) else counts[[1L]]
  at <- function(k) {
    along <- rep(list(constant_scalar(0L)), length(axes))
    along[is_long] <- split_position(cx, k, counts[is_long])
    join_positions(cx, Map(function(axis, k) axis$at(k), axes, along), x$dim)
  }
  list(count = count, at = at, axes = axes, is_long = is_long, from = do.call(c, lapply(axes, `[[`, "from")))
}

# The position along each axis, from that in the whole array.
split_position <- function(cx, k, dim) {
  lapply(seq_along(dim), function(axis) {
    if (axis == length(dim)) return(k)
    if (identical(dim[[axis]]$constant, 0L)) return(constant_scalar(0L))
    along <- position_arithmetic(cx, "%", k, dim[[axis]])
    k <<- position_arithmetic(cx, "/", k, dim[[axis]])
    along
  })
}

join_positions <- function(cx, positions, dim) {
  position <- positions[[length(positions)]]
  for (axis in rev(seq_along(positions))[-1L]) {
    position <- position_arithmetic(cx, "+", positions[[axis]], position_arithmetic(cx, "*", position, dim[[axis]]))
  }
  if (!is.null(cx$share)) position$joined <- list(code = position$code, positions = positions, dim = dim)
  position
}

select_from_array <- function(cx, x, indices, drop) {
  selection <- array_selection(cx, x, indices)
  value <- selected_vector(cx, x, selection)
  counts <- lapply(selection$axes, `[[`, "count")
  is_kept <- selection$is_long | !drop
  if (drop && sum(is_kept) > 1L) is_kept <- is_kept & !vapply(counts, is_one, NA, cx = cx)
  if (sum(is_kept) > 1L) {
    value <- as_vector(cx, value)
    value$dim <- lapply(counts[is_kept], function(n) `[[<-`(n, "may_drop", drop && is.null(n$host)))
  } else if (any(is_kept)) {
    value$names <- picked_names(axis_labels(x, which(is_kept)), selection$axes[[which(is_kept)]])
  }
  value
}

# The dimensions of `x`, for a use that tells a matrix from a vector. R may have none where the translator does:
# an extent that `is_promoted` is there on some paths only, and R drops one that `may_drop` if it is 1.
firm_dim <- function(cx, x, allow_promoted = FALSE) {
  for (n in x$dim) {
    if (isTRUE(n$is_promoted) && !allow_promoted) {
      refuse(cx, "It is given a matrix on some paths, and a vector on others.", "Use drop() or matrix() on each.")
    }
    if (isTRUE(n$may_drop)) {
      message <- "one row or column was taken, which makes a vector. Index with `drop = FALSE`."
      fail_unless(cx, paste(n$code, "!= 1"), message)
    }
  }
  if (!is.null(x$dim)) lapply(x$dim, plain_extent)
}

plain_extent <- function(n) n[!names(n) %in% c("is_promoted", "may_drop")]

is_one <- function(cx, n) !is.null(n$host) && assume(cx, call("==", n$host, 1L))

# Lists -----------------------------------------------------------------------------------------------------

list_key <- function(cx, index) {
  index <- simplify_vector(index)
  if (index$kind == "scalar" && is.null(index$host)) {
    refuse(cx, "The index of a list must be the same for every item.", "Use a matrix, or one vector with offsets.")
  }
  known_value(cx, index, "The index of a list")
}

list_element <- function(cx, x, key, operator = "[[") {
  if (x$kind != "list") {
    refuse(cx, sprintf("`%s` needs a list, and is given a value that is %s.", operator, describe_kind(x)))
  }
  if (is.numeric(key) && !assume(cx, bquote(.(key) >= 1 && .(key) <= .(list_length(x))))) {
    fail_here(cx, "the index is out of bounds.")
  }
  if (is.null(x$items)) {
    return(checked_input(cx, input_value(cx, call(operator, x$host, key))))
  }
  value <- if (operator == "$") do.call(`$`, list(x$items, key)) else x$items[[key]]
  if (is.null(value)) null_value else value
}

list_length <- function(x) if (is.null(x$items)) call("length", x$host) else length(x$items)

checked_input <- function(cx, value) {
  if (value$kind == "other") refuse(cx, sprintf("It is %s.", value$description), advice_on_inputs)
  value
}

advice_on_inputs <-
  "Kernels take doubles, integers, logicals and factors. Convert it outside the function, as by as.numeric()."

select_from_list <- function(cx, x, indices) {
  if (!isTRUE(x$is_data_frame) || length(indices) != 2L || !indices[[2L]]$kind %in% c("text", "scalar")) {
    refuse(
      cx, "Only one element or column of a list can be taken.",
      "Use `x$name[rows]` or `x[[k]]`, or a matrix from as.matrix()."
    )
  }
  key <- list_key(cx, indices[[2L]])
  if (length(key) != 1L || is.numeric(key) && key < 0) {
    refuse(cx, "Only one column can be taken.", "Use a matrix from as.matrix().")
  }
  column <- list_element(cx, x, key)
  if (column$kind == "null") fail_here(cx, "undefined columns selected.")
  select_from_vector(cx, as_vector(cx, column), indices[[1L]])
}

translate_subset <- function(cx, x, ..., drop = constant_scalar(TRUE)) {
  indices <- list(...)
  if (x$kind == "list") {
    return(select_from_list(cx, x, indices))
  }
  x <- as_vector(cx, x)
  if (length(indices) > 1L) {
    select_from_array(cx, x, indices, is_set(cx, drop, "`drop`"))
  } else if (length(indices)) {
    select_from_vector(cx, x, indices[[1L]])
  } else {
    x
  }
}

single_indices <- function(cx, indices) {
  if (!length(indices)) refuse(cx, "`[[` needs an index.")
  lapply(indices, function(index) {
    if (index$kind == "text" && length(index$text) == 1L) return(index)
    index <- as_scalar(cx, index, "An index of `[[`", allow_factor = TRUE)
    if (is_dropping(index$constant)) fail_here(cx, "the index is negative.")
    `[[<-`(if (index$type == "logical") as_type(cx, index, "integer") else index, "negation_of", NULL)
  })
}

translate_element <- function(cx, x, ...) {
  if (x$kind == "list" && ...length() == 1L) {
    return(list_element(cx, x, list_key(cx, ..1)))
  }
  `[[<-`(do.call(translate_subset, c(list(cx, x), single_indices(cx, list(...)))), "names", NULL)
}

index_builtins <- list("[" = translate_subset, "[[" = translate_element)
