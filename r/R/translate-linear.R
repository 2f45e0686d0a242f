# Indices as sums of counters.
#
# In R, `x[(j - 1) * n + i]` has an index of type double. Computed so, it costs a conversion, a check and a
# gather. But if the index is a linear form, its bounds follow from the launch's sizes: it can be computed in
# ints, which the vectoriser sees through, and mostly needs no check.
#
# A form is offset + sum(step * code), where each term's `code` is an int from 0 to `count` - 1. The offset, steps
# and counts are host expressions. It holds only if all those in `whole` are whole numbers.

host_sum <- function(a, b) {
  if (identical(a, 0)) b else if (identical(b, 0)) a else if (is.numeric(a) && is.numeric(b)) a + b else call("+", a, b)
}

host_product <- function(a, b) {
  if (identical(a, 1)) b else if (identical(b, 1)) a else if (is.numeric(a) && is.numeric(b)) a * b else call("*", a, b)
}

host_double <- function(host) if (is.language(host)) call("as.double", host) else as.double(host)

# Keeps repeated arithmetic from making host expressions of exponential size.
is_short <- function(host) length(all.names(host, max.names = 60L)) < 60L

# An int that counts from 0. `count` is a host expression, or NULL if there is no bound.
counter_scalar <- function(code, count) {
  value <- scalar("integer", code, maybe_na = FALSE)
  if (!is.null(count)) {
    value$linear <- list(offset = 0, terms = structure(list(list(step = 1, count = count)), names = code))
  }
  value
}

linear_form <- function(x) {
  if (is.null(x$host)) {
    return(x$linear)
  }
  is_whole <- isTRUE(x$is_extent) || isTRUE(x$constant == trunc(c(x$constant, 0)[1L]))
  list(offset = host_double(x$host), terms = list(), whole = if (!is_whole) list(x$host))
}

scale_form <- function(form, by) {
  form$offset <- host_product(form$offset, by)
  for (code in names(form$terms)) form$terms[[code]]$step <- host_product(form$terms[[code]]$step, by)
  form
}

add_forms <- function(a, b) {
  a$offset <- host_sum(a$offset, b$offset)
  for (code in names(b$terms)) {
    term <- b$terms[[code]]
    if (!is.null(a$terms[[code]])) term$step <- host_sum(a$terms[[code]]$step, term$step)
    a$terms[[code]] <- if (!identical(term$step, 0)) term
  }
  a$whole <- unique(c(a$whole, b$whole))
  a
}

# The form of `x operator y`, or NULL.
combine_forms <- function(operator, x, y) {
  a <- linear_form(x)
  b <- linear_form(y)
  if (is.null(a) || is.null(b)) {
    return(NULL)
  }
  form <- if (operator != "*") {
    add_forms(a, if (operator == "-") scale_form(b, -1) else b)
  } else if (!length(a$terms) || !length(b$terms)) {
    product <- if (length(a$terms)) scale_form(a, b$offset) else scale_form(b, a$offset)
    product$whole <- unique(c(a$whole, b$whole))
    product
  }
  if (!is.null(form) && is_short(form_bounds_host(form))) form
}

form_bounds_host <- function(form) {
  part <- function(name) as.call(c(quote(c), unname(lapply(form$terms, `[[`, name))))
  call("form_bounds", form$offset, part("step"), part("count"), as.call(c(quote(c), form$whole)))
}

# On the host: the least and greatest value of a form, or NAs if ints cannot compute it.
form_bounds <- function(offset, steps, counts, whole) {
  spans <- steps * (counts - (counts > 0))
  fits <- abs(offset) + sum(abs(spans), abs(as.double(steps))) < .Machine$integer.max && all(whole %% 1 == 0)
  if (isTRUE(fits)) offset + c(sum(spans[spans < 0]), sum(spans[spans > 0])) else c(NA, NA)
}

# On the host: whether the bounds lie from `least` to `most`. NA if there are none.
bounds_within <- function(bounds, least, most) bounds[1L] >= least && bounds[2L] <= most

# TRUE if the form's value is always from `least` to `most`, FALSE if it may not be, and NA if the form is no use.
form_within <- function(cx, form, least, most) {
  if (is.null(form)) {
    return(NA)
  }
  assume(cx, call("bounds_within", form_bounds_host(form), least, if (is.null(most)) -Inf else most))
}

# Computes a form for which form_within() is not NA.
form_scalar <- function(cx, form) {
  form$whole <- NULL
  int <- function(host) launch_scalar(cx, "integer", host, maybe_na = FALSE)
  if (!length(form$terms)) {
    return(int(form$offset))
  }
  pieces <- vapply(names(form$terms), function(code) {
    step <- form$terms[[code]]$step
    if (identical(step, 1)) code else paste(code, "*", int(step)$code)
  }, "")
  code <- paste(c(pieces, if (!identical(form$offset, 0)) int(form$offset)$code), collapse = " + ")
  value <- if (code %in% names(form$terms)) scalar("integer", code, FALSE) else new_int(cx, code)
  value$linear <- form
  value
}

new_int <- function(cx, code) remember(cx, code, new_scalar(cx, "integer", code, maybe_na = FALSE))

# Arithmetic on positions and lengths, which are never NA and do not overflow.
position_arithmetic <- function(cx, operator, x, y) {
  if (!is.list(x)) x <- constant_scalar(x)
  if (!is.list(y)) y <- constant_scalar(y)
  neutral <- as.integer(!operator %in% c("+", "-"))
  if (!is.null(x$constant) && !is.null(y$constant)) {
    return(constant_scalar(match.fun(switch(operator, "/" = "%/%", "%" = "%%", operator))(x$constant, y$constant)))
  }
  if (identical(y$constant, neutral)) {
    return(if (operator == "%") constant_scalar(0L) else x)
  }
  if (identical(x$constant, neutral) && operator %in% c("+", "*")) {
    return(y)
  }
  value <- new_int(cx, paste(x$code, operator, y$code))
  if (operator %in% c("+", "-", "*")) value$linear <- combine_forms(operator, x, y)
  value
}
