# Vectors are lazy: a vector is a length and a way to compute one element. So arithmetic under sum() is one loop.
#
# A vector value is a list of:
#   kind, type  "vector", and the type of its elements.
#   length      An int scalar. If it has no `host`, its `room` may list host expressions, whose greatest bounds it.
#   element     function(k), which emits the code for the element at the int scalar `k`, from 0, and gives a scalar.
#   dim         A list of int scalars, for a matrix or array.
#   names, labels, levels  Host expressions for its names, dimnames and levels.
#   origin      "na" if it is only logical NAs, and "mixed" for numbers that are logicals on some path.
#   constant    The R value, if the translator knows it.
#   storage     The array that it is, element for element.
#   reads       The arrays that `element` reads.
#   computed    TRUE if an element costs more than a load.
#   once        TRUE if `element` draws, so that no element may be asked for twice. See repeatable().
#
# A value of the kind "filtered" is `x[mask]`: the elements of the vector `source` at which `keep(k)` gives a true
# C condition. Reductions take it as it is; for anything else as_vector() packs it into an array.

# `from` lists the values that `element` uses.
new_vector <- function(cx, type, length, element, from = list(), computed = FALSE, once = FALSE) {
  force(element)
  expression <- cx$expression
  id <- new_name(cx, "v")
  any_has <- function(field) any(vapply(from, function(x) isTRUE(x[[field]]), NA))
  list(
    kind = "vector", type = type, length = length,
    element = function(k) {
      outer <- cx$expression
      cx$expression <- expression
      on.exit(cx$expression <- outer)
      check_depth(cx)
      remember(cx, paste(id, k$code), as_type(cx, element(k), type))
    },
    reads = unique(do.call(c, lapply(from, `[[`, "reads"))),
    computed = computed || any_has("computed"), once = once || any_has("once")
  )
}

shape_fields <- c("dim", "names", "labels", "levels", "origin")

with_shape <- function(x, like, fields = shape_fields) {
  for (field in fields) x[[field]] <- like[[field]]
  x
}

without_shape <- function(x) {
  if (!is.null(x$constant)) x$constant <- as.vector(x$constant)
  with_shape(x, list())
}

is_number <- function(x) x$kind %in% c("scalar", "vector", "filtered")

has_one_element <- function(x) x$kind == "scalar" || x$kind == "vector" && identical(x$length$constant, 1L)

describe_kind <- function(x) {
  switch(x$kind,
    scalar = , vector = , filtered = if (is.null(x$levels)) "numeric" else "a factor",
    null = "NULL", text = "a string", list = "a list", closure = , builtin = , foreign = "a function",
    other = x$description, "missing"
  )
}

check_numeric <- function(cx, x, allow_factor = FALSE) {
  if (!is_number(x) || !allow_factor && !is.null(x$levels)) {
    refuse(
      cx, sprintf("This needs numbers or logicals, and is given a value that is %s.", describe_kind(x)),
      if (is_number(x)) "For its codes, use as.integer()." else "Convert it outside the function, as by as.numeric()."
    )
  }
  x
}

as_vector <- function(cx, x) {
  switch(x$kind,
    vector = x,
    scalar = with_shape(listed_vector(cx, list(x)), x),
    filtered = pack_filtered(cx, x),
    null = constant_value(cx, logical()),
    check_numeric(cx, x)
  )
}

# The one element of `x`. `what` names it in a message.
as_scalar <- function(cx, x, what, allow_factor = FALSE) {
  if (check_numeric(cx, x, allow_factor)$kind == "scalar") {
    return(x)
  }
  x <- as_vector(cx, x)
  if (!has_one_element(x)) {
    if (!is.null(x$length$host) && assume(cx, call("!=", x$length$host, 1L))) {
      refuse(cx, sprintf("%s must have one element.", what), "Pick one, or reduce them with any(), all() or sum().")
    }
    fail_unless(cx, paste(x$length$code, "== 1"), paste(what, "has %d elements, and must have one."), x$length$code)
  }
  with_shape(x$element(constant_scalar(0L)), x, "levels")
}

# A vector of one element is computed at once, as a scalar.
simplify_vector <- function(x) {
  if (x$kind != "vector" || !has_one_element(x) || !is.null(x$dim)) {
    return(x)
  }
  with_shape(x$element(constant_scalar(0L)), x)
}

# A vector of these scalars.
listed_vector <- function(cx, items) {
  type <- common_type(vapply(items, `[[`, "", "type"))
  items <- lapply(items, function(item) without_shape(as_type(cx, item, type)))
  constants <- unlist(lapply(items, `[[`, "constant"))
  if (length(items) > most_selected && length(constants) == length(items)) {
    return(constant_value(cx, constants))
  }
  value <- new_vector(cx, type, constant_scalar(length(items)), function(k) select_item(cx, items, k))
  if (length(constants) == length(items)) value$constant <- constants
  if (length(items) > most_selected) materialise(cx, value, unroll = TRUE) else value
}

# Up to this many elements, a chain of selects is cheaper than an array.
most_selected <- 8L

select_item <- function(cx, items, k) {
  if (length(items) == 1L || !is.null(k$constant)) {
    return(items[[if (length(items) == 1L) 1L else k$constant + 1L]])
  }
  codes <- vapply(items, `[[`, "", "code")
  last <- length(codes)
  chain <- paste(
    c(sprintf("%s == %d ? %s :", k$code, seq_len(last - 1L) - 1L, codes[-last]), codes[last]), collapse = " "
  )
  new_scalar(cx, items[[1L]]$type, chain, any(vapply(items, `[[`, NA, "maybe_na")))
}

# The value of a plain R vector or array.
constant_value <- function(cx, x) {
  plain <- as.vector(x)
  if (length(x) == 1L && is.null(dim(x))) {
    value <- constant_scalar(plain)
  } else {
    table <- NULL
    value <- new_vector(cx, typeof(x), constant_scalar(length(x)), function(k) {
      if (!is.null(k$constant) || length(x) <= 1L) return(constant_scalar(plain[c(k$constant, 0L)[1L] + 1L]))
      if (length(x) <= most_selected) return(select_item(cx, lapply(plain, constant_scalar), k))
      if (is.null(table)) table <<- constant_table(cx, plain)
      new_scalar(cx, typeof(x), sprintf(table, k$code), anyNA(x))
    })
    value$constant <- x
    value$dim <- if (!is.null(dim(x))) lapply(dim(x), constant_scalar)
  }
  value$names <- names(x)
  value
}

# Declares the table, and gives a format that reads it. NA and NaN are not constants of C.
constant_table <- function(cx, x) {
  name <- new_name(cx, "table")
  declare <- function(type, name, codes) {
    cx$declarations <- c(cx$declarations, sprintf("constant %s %s[] = {%s};", type, name, toString(codes)))
  }
  is_special <- is.double(x) & is.na(x)
  declare(c_type(typeof(x)), name, vapply(if (is.double(x)) replace(x, is_special, 0) else x, c_literal, ""))
  if (!any(is_special)) {
    return(paste0(name, "[%s]"))
  }
  declare("char", paste0(name, "_kind"), is_special + is.nan(x))
  sprintf(
    "%1$s_kind[%%1$s] == 0 ? %1$s[%%1$s] : %1$s_kind[%%1$s] == 1 ? %2$s : %3$s", name, na_code("double"), c_literal(NaN)
  )
}

# Lengths ---------------------------------------------------------------------------------------------------

room_of <- function(length) if (is.null(length$host)) length$room else list(length$host)

room_host <- function(room) if (length(room) > 1L) as.call(c(quote(max), room)) else room[[1L]]

# The room for any of these lengths, or NULL if one has no bound.
joint_room <- function(lengths) {
  rooms <- lapply(lengths, room_of)
  if (!all(lengths(rooms))) {
    return(NULL)
  }
  room <- unique(do.call(c, rooms))
  is_constant <- vapply(room, is.numeric, NA)
  c(if (any(is_constant)) list(max(unlist(room[is_constant]))), room[!is_constant])
}

# A length that differs between items.
varying_length <- function(length, room) {
  length$room <- room
  length$host <- length$constant <- NULL
  length
}

# Whether two lengths are known to be equal.
same_length <- function(cx, a, b) {
  a$code == b$code || !is.null(a$host) && !is.null(b$host) && assume(cx, call("==", a$host, b$host))
}

# The sum or product of two lengths.
combine_lengths <- function(cx, operator, a, b) {
  bound <- function(n) host_double(room_host(room_of(n)))
  combine <- if (operator == "+") host_sum else host_product
  room <- if (!is.null(joint_room(list(a, b)))) combine(bound(a), bound(b))
  if (is.null(room) || !assume(cx, call("<=", room, .Machine$integer.max))) {
    exact <- sprintf("(long)%s %s %s", a$code, operator, b$code)
    fail_unless(cx, paste(exact, "<= INT_MAX"), "a vector cannot have %d elements.", exact)
    return(new_int(cx, paste(a$code, operator, b$code)))
  }
  if (!is.null(a$host) && !is.null(b$host)) {
    return(launch_extent(cx, room))
  }
  varying_length(position_arithmetic(cx, operator, a, b), list(room))
}

# A length less a constant, or else zero.
shorter_length <- function(cx, length, by) {
  if (is.null(length$host)) {
    return(varying_length(new_int(cx, sprintf("max(%s - %d, 0)", length$code, by)), length$room))
  }
  host <- bquote(max(.(length$host) - .(by), 0L))
  launch_extent(cx, if (is.null(length$constant)) host else eval(host))
}

is_count <- function(n) isTRUE(n >= 0 && n <= .Machine$integer.max)

# The length that an argument such as that of numeric() asks for.
as_count <- function(cx, n, what = "The length") {
  n <- as_scalar(cx, n, what)
  message <- paste(tolower(what), "is negative, NA or too large.")
  if (isTRUE(n$is_extent)) {
    return(n)
  }
  if (!is.null(n$host)) {
    if (!assume(cx, call("is_count", n$host))) fail_here(cx, message)
    return(launch_extent(cx, if (is.language(n$host)) call("as.integer", n$host) else n$host))
  }
  if (isTRUE(form_within(cx, n$linear, 0, Inf))) {
    return(length_of_form(cx, n$linear))
  }
  fail_unless(cx, sprintf("(%1$s >= 0) & (%1$s <= INT_MAX)", n$code), message)
  varying_length(new_int(cx, paste0("(int)", n$code)), n$room)
}

length_of_form <- function(cx, form) {
  if (!length(form$terms)) {
    return(launch_extent(cx, form$offset))
  }
  varying_length(form_scalar(cx, form), list(call("[", form_bounds_host(form), 2L)))
}

# Loops -----------------------------------------------------------------------------------------------------

new_counter <- function(cx, length) {
  room <- room_of(length)
  counter_scalar(new_name(cx, "k"), if (length(room)) room_host(room))
}

loop_head <- function(k, length) sprintf("for (int %1$s = 0; %1$s < %2$s; %1$s++)", k$code, length$code)

# Calls `body` with each position of a length.
for_each <- function(cx, length, body, unroll = isTRUE(length$constant <= 4L)) {
  if (unroll) {
    for (k in seq_len(length$constant) - 1L) body(constant_scalar(k))
  } else {
    cx$loops <- cx$loops + 1L
    k <- new_counter(cx, length)
    emit_braces(cx, loop_head(k, length), body(k))
  }
  invisible()
}

# Calls `body` with each element of a scalar, vector or filtered value.
for_elements <- function(cx, x, body) {
  switch(x$kind,
    scalar = body(x),
    vector = for_each(cx, x$length, function(k) body(x$element(k))),
    filtered = for_each(cx, x$source$length, function(k) {
      emit_braces(cx, sprintf("if (%s)", x$keep(k)), body(x$source$element(k)))
    })
  )
}

# A C variable that the caller's code goes on to assign.
new_variable <- function(cx, type, initial) {
  name <- new_name(cx, "s")
  emit(cx, type, " ", name, " = ", initial, ";")
  name
}

# The scalar that `yes` gives if the C condition holds, and else that of `no`. Only one of them is computed.
choose_scalar <- function(cx, type, condition, yes, no) {
  force(condition)
  result <- new_variable(cx, c_type(type), "0")
  set <- function(value) emit(cx, result, " = ", as_type(cx, value, type)$code, ";")
  arms <- list(translate_aside(cx, set(yes)), translate_aside(cx, set(no)))
  place_braces(cx, sprintf("if (%s)", condition), arms[[1L]]$block)
  place_braces(cx, "else", arms[[2L]]$block)
  scalar(type, result)
}

na_scalar <- function(type) constant_scalar(as.vector(NA, type))

new_filtered <- function(source, keep, from = list()) {
  list(
    kind = "filtered", type = source$type, source = source, keep = keep, levels = source$levels,
    reads = unique(do.call(c, lapply(c(list(source), from), `[[`, "reads"))), once = source$once
  )
}

# Draws -----------------------------------------------------------------------------------------------------

# Makes a vector whose elements may be asked for in any order, and again. The generator is a function of a
# counter, so each element draws from its own stretch of the item's stream, and needs no memory.
repeatable <- function(cx, x) {
  if (!isTRUE(x$once)) {
    return(x)
  }
  if (x$kind == "filtered") {
    x$source <- repeatable(cx, x$source)
    x$once <- FALSE
    return(x)
  }
  if (is_small(x)) {
    return(materialise(cx, x))
  }
  uses_random(cx)
  start <- new_variable(cx, "const ulong", "weft_random_bits() | 1UL << 63")
  value <- new_vector(cx, x$type, x$length, from = list(x), function(k) {
    draws <- cx$draws
    saved <- new_variable(cx, "const ulong", "weft_random_position")
    emit(cx, "weft_random_position = ", start, " + ((ulong)", k$code, " << 32);")
    element <- x$element(k)
    emit(cx, "weft_random_position = ", saved, ";")
    cx$draws <- draws
    element
  })
  value$once <- FALSE
  with_shape(value, x)
}

is_small <- function(x) x$kind == "vector" && isTRUE(x$length$constant <= 32L)

# Prepares a vector whose elements will each be used many times.
reusable <- function(cx, x) {
  x <- as_vector(cx, x)
  if (is_small(x) && isTRUE(x$computed)) materialise(cx, x) else repeatable(cx, x)
}
