# Sequences, and sampling.

# 1, 2, ..., up to a length.
counting_vector <- function(cx, length) stepping_vector(cx, constant_scalar(1L), constant_scalar(1L), length)

# Integers, none of which overflows.
stepping_vector <- function(cx, from, step, length) {
  force(from)
  force(step)
  value <- new_vector(cx, "integer", length, function(k) {
    is_down <- identical(step$constant, -1L)
    element <- position_arithmetic(
      cx, if (is_down) "-" else "+", from, if (is_down) k else position_arithmetic(cx, "*", k, step)
    )
    if (identical(c(from$constant, step$constant), c(1L, 1L))) element$within <- length$host
    element
  })
  if (isTRUE(length$constant <= 1024L) && !is.null(from$constant) && !is.null(step$constant)) {
    value$constant <- from$constant + step$constant * (seq_len(length$constant) - 1L)
  }
  value$is_monotone <- TRUE
  value
}

# On the host: the direction of `from:to`, or NA unless it is a vector of integers.
colon_step <- function(from, to) {
  is_plain <- from %% 1 == 0 && max(abs(from), abs(to), abs(as.double(to) - from)) < .Machine$integer.max
  if (!isTRUE(is_plain)) NA else if (from <= to) 1L else -1L
}

# R allows this much for rounding.
colon_fuzz <- 2^-23

colon_length <- function(from, to) as.integer(abs(as.double(to) - from) + 1 + colon_fuzz)

translate_colon <- function(cx, from, to) {
  from <- as_scalar(cx, from, "Each end of a range")
  to <- as_scalar(cx, to, "Each end of a range")
  if (!is.null(from$host) && !is.null(to$host)) {
    step <- assume(cx, call("colon_step", from$host, to$host))
    if (!is.na(step)) {
      length <- call("colon_length", from$host, to$host)
      if (!is.null(from$constant) && !is.null(to$constant)) length <- eval(length)
      if (isTRUE(from$constant == 1) && step == 1L && isTRUE(to$is_extent)) length <- to$host
      start <- launch_scalar(
        cx, "integer", if (is.language(from$host)) call("as.integer", from$host) else from$host, FALSE
      )
      return(stepping_vector(cx, start, constant_scalar(step), launch_extent(cx, length)))
    }
    if (assume(cx, bquote(isTRUE(.(from$host) %% 1 != 0 && abs(.(to$host) - .(from$host)) < 1e9)))) {
      step <- launch_scalar(cx, "double", bquote(if (.(from$host) <= .(to$host)) 1 else -1))
      return(arithmetic_sequence(cx, from, step, launch_extent(cx, call("colon_length", from$host, to$host))))
    }
  }
  span <- combine_forms("-", to, from)
  if (!is.na(form_within(cx, linear_form(from), 1, NULL))) {
    for (step in c(1L, -1L)) {
      length <- if (!is.null(span)) add_forms(scale_form(span, as.double(step)), list(offset = 1))
      if (isTRUE(form_within(cx, length, 1, Inf))) {
        return(stepping_vector(
          cx, form_scalar(cx, linear_form(from)), constant_scalar(step), length_of_form(cx, length)
        ))
      }
    }
  }
  varying_range(cx, from, to, span)
}

varying_range <- function(cx, from, to, span) {
  a <- as_type(cx, from, "double")$code
  b <- as_type(cx, to, "double")$code
  fits <- sprintf("fabs(%1$s) < INT_MAX & fabs(%2$s) < INT_MAX & fabs(%2$s - %1$s) < INT_MAX - 1", a, b)
  fail_unless(cx, fits, "an end is NA or too large.")
  if (from$type == "double") {
    fail_unless(
      cx, sprintf("%1$s == trunc(%1$s)", a), "the range starts at a fraction. Add that to a range of whole numbers."
    )
  }
  length <- new_int(cx, sprintf("(int)(fabs(%s - %s) + 1 + %a)", b, a, colon_fuzz))
  room <- if (!is.na(form_within(cx, span, 1, NULL))) list(bquote(max(abs(.(form_bounds_host(span)))) + 1))
  step <- new_int(cx, sprintf("%s <= %s ? 1 : -1", a, b))
  stepping_vector(cx, new_int(cx, paste0("(int)", from$code)), step, varying_length(length, room))
}

# from + k * by, of the type that R's arithmetic gives.
arithmetic_sequence <- function(cx, from, by, length, finish = function(element, k) element) {
  element <- function(k) finish(operate_on(cx, "+", from, operate_on(cx, "*", k, by)), k)
  new_vector(cx, common_type(c(from$type, by$type, "integer")), length, element)
}

translate_seq <- function(cx, from = NULL, to = NULL, by = NULL,
                          length.out = NULL, along.with = NULL) { # nolint: object_name_linter.
  given <- Filter(Negate(is.null), list(from = from, to = to, by = by, length.out = length.out))
  constants <- lapply(given, function(x) if (x$kind == "scalar") x$constant)
  if (is.null(along.with) && length(given) > 2L && all(lengths(constants))) {
    is_short <- abs(c(constants$length.out, (constants$to - constants$from) / constants$by)[1L]) <= 1024
    values <- if (isTRUE(is_short)) value_or_error(do.call(seq, constants))
    if (is.atomic(values) && !is.null(values)) return(constant_value(cx, values))
  }
  is_alone <- identical(names(given), "from") && is.null(along.with)
  if (is_alone && from$kind != "scalar" && !is_one(cx, length_of(cx, from))) {
    return(counting_vector(cx, length_of(cx, from)))
  }
  given <- lapply(given, as_scalar, cx = cx, what = "Each argument")
  if (!is.null(along.with) || !is.null(length.out)) {
    length <- if (is.null(along.with)) {
      as_count(cx, apply_rule(cx, "ceiling", list(x = given$length.out)))
    } else {
      length_of(cx, along.with)
    }
    return(sequence_of_length(cx, given$from, given$to, given$by, length))
  }
  one <- constant_scalar(1L)
  if (is_alone) {
    return(translate_colon(cx, one, given$from))
  }
  given <- utils::modifyList(list(from = one, to = one)[setdiff(c("from", "to"), names(given))], given)
  if (is.null(by)) translate_colon(cx, given$from, given$to) else sequence_by(cx, given$from, given$to, given$by)
}

sequence_by <- function(cx, from, to, by) {
  span <- operate_on(cx, "-", as_type(cx, to, "double"), from)
  span$host <- if (!is.null(to$host) && !is.null(from$host)) call("-", host_double(to$host), from$host)
  steps <- new_scalar(cx, "double", sprintf("%1$s == 0 ? 0 : %1$s / %2$s", span$code, by$code))
  fail_unless(cx, paste(steps$code, ">= 0"), "wrong sign in 'by' argument.")
  count <- new_scalar(cx, "double", sprintf("floor(%s + 1e-10) + 1", steps$code))
  if (!is.null(span$host) && !is.null(by$host)) count$host <- call("sequence_length", span$host, by$host)
  is_exact <- from$type != "double" && by$type != "double"
  arithmetic_sequence(cx, from, by, as_count(cx, count), function(element, k) {
    if (is_exact) return(element)
    format <- "(%1$s > 0 ? %2$s > %3$s : %2$s < %3$s) ? %3$s : %2$s"
    new_scalar(cx, "double", sprintf(format, by$code, element$code, as_type(cx, to, "double")$code), FALSE)
  })
}

sequence_length <- function(span, by) if (isTRUE(span == 0)) 1 else floor(span / by + 1e-10) + 1

sequence_of_length <- function(cx, from, to, by, length) {
  if (is.null(from) && is.null(to) && is.null(by)) {
    return(counting_vector(cx, length))
  }
  last <- position_arithmetic(cx, "-", length, 1L)
  if (is.null(from) || is.null(to)) {
    if (is.null(by)) by <- constant_scalar(1L)
    if (is.null(from)) {
      from <- if (is.null(to)) constant_scalar(1L) else operate_on(cx, "-", to, operate_on(cx, "*", last, by))
    }
    return(arithmetic_sequence(cx, from, by, length))
  }
  if (!is.null(by)) refuse(cx, "It has too many arguments.")
  from <- as_type(cx, from, "double")
  to <- as_type(cx, to, "double")
  fail_unless(cx, sprintf("isfinite(%s) & isfinite(%s)", from$code, to$code), "'from' and 'to' must be finite.")
  arithmetic_sequence(cx, from, operate_on(cx, "/", operate_on(cx, "-", to, from), last), length, function(element, k) {
    format <- "%1$s == 0 ? %2$s : %1$s == %3$s ? %4$s : %5$s"
    new_scalar(cx, "double", sprintf(format, k$code, from$code, last$code, to$code, element$code), FALSE)
  })
}

# Sampling --------------------------------------------------------------------------------------------------

draw_position <- function(cx, n) {
  uses_random(cx)
  code <- new_scalar(cx, "integer", sprintf("(int)unif_index(%s)", n$code))$code
  counter_scalar(code, if (length(room_of(n))) room_host(room_of(n)))
}

# `size` of the numbers from 1 to the length `n`.
sample_indices <- function(cx, n, size, replace, prob) {
  size <- if (is.null(size)) n else as_count(cx, size, "The size")
  replace <- is_set(cx, replace, "`replace`") || identical(size$constant, 1L)
  if (is.null(n$host) || assume(cx, call("==", n$host, 0L))) {
    fail_unless(cx, sprintf("(%s > 0) | (%s == 0)", n$code, size$code), "there is nothing to sample from.")
  }
  has_weights <- !is.null(prob) && prob$kind != "null"
  if (!replace) {
    if (has_weights) refuse(cx, "Kernels cannot sample with `prob` and without replacement.", "Draw one at a time.")
    return(shuffled_indices(cx, n, size))
  }
  draw <- if (has_weights) weighted_draw(cx, n, prob) else function() draw_position(cx, n)
  simplify_vector(new_vector(cx, "integer", size, computed = TRUE, once = TRUE, function(k) {
    `[[<-`(position_arithmetic(cx, "+", draw(), 1L), "within", n$host)
  }))
}

# Gives a function that draws a position, by going through the weights.
weighted_draw <- function(cx, n, prob) {
  prob <- settle(cx, reusable(cx, check_numeric(cx, prob)), owned_in(cx$frame))
  require_same_length(cx, prob$length, n, "incorrect number of probabilities.")
  weight <- function(k) as_type(cx, prob$element(k), "double")$code
  total <- new_variable(cx, "double", "0")
  for_each(cx, n, function(k) emit(cx, sprintf("%1$s += %2$s >= 0 ? %2$s : NAN;", total, weight(k))))
  fail_unless(cx, sprintf("isfinite(%1$s) & (%1$s > 0)", total), "the probabilities are negative, NA or all zero.")
  function() {
    uses_random(cx)
    left <- new_variable(cx, "double", paste("unif_rand() *", total))
    chosen <- new_variable(cx, "int", "0")
    for_each(cx, n, function(k) {
      emit(cx, sprintf("%1$s = (%2$s >= 0) & (%3$s > 0) ? %4$s : %1$s;", chosen, left, weight(k), k$code))
      emit(cx, left, " -= ", weight(k), ";")
    })
    counter_scalar(chosen, n$host)
  }
}

# Fisher and Yates.
shuffled_indices <- function(cx, n, size) {
  fail_unless(
    cx, paste(size$code, "<=", n$code), "cannot take a sample larger than the population when 'replace = FALSE'."
  )
  pool <- materialise(cx, counting_vector(cx, n))
  for_each(cx, size, function(k) {
    left <- new_int(cx, paste(n$code, "-", k$code))
    other <- new_int(cx, paste(k$code, "+", draw_position(cx, left)$code))
    pair <- list(pool$element(k), pool$element(other))
    store_element(cx, pool$storage, k, pair[[2L]])
    store_element(cx, pool$storage, other, pair[[1L]])
  })
  new_vector(cx, "integer", size, from = list(pool), function(k) {
    position_arithmetic(cx, "+", counter_scalar(new_int(cx, paste(pool$element(k)$code, "- 1"))$code, n$host), 1L)
  })
}

translate_sample <- function(cx, x, size = NULL, replace = NULL, prob = NULL) {
  x <- if (x$kind == "scalar") x else as_vector(cx, x)
  if (has_one_element(x) || is_one(cx, x$length)) {
    n <- as_scalar(cx, x, "`x`")
    fail_unless(cx, paste(n$code, ">= 1"), "`x` is one number, so it must be at least 1.")
    return(sample_indices(cx, as_count(cx, n), size, replace, prob))
  }
  if (is.null(x$length$host)) {
    message <- "`x` has one element, which R takes for `1:x`. Use `x[sample.int(length(x), ...)]`."
    fail_unless(cx, paste(x$length$code, "!= 1"), message)
  }
  select_from_vector(cx, x, sample_indices(cx, x$length, size, replace, prob))
}

sequence_builtins <- list(
  ":" = translate_colon,
  seq = translate_seq,
  seq.int = translate_seq,
  seq_len = function(cx, length.out) counting_vector(cx, as_count(cx, length.out)), # nolint: object_name_linter.
  seq_along = function(cx, along.with) counting_vector(cx, length_of(cx, along.with)), # nolint: object_name_linter.
  sample = translate_sample,
  sample.int = function(cx, n, size = NULL, replace = NULL, prob = NULL) {
    sample_indices(cx, as_count(cx, n, "`n`"), size, replace, prob)
  }
)
