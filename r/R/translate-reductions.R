# Reductions. Each is one loop over a lazy vector, in R's order.

numeric_parts <- function(cx, values) lapply(Filter(function(x) x$kind != "null", values), check_numeric, cx = cx)

parts_type <- function(parts) common_type(c("integer", vapply(parts, `[[`, "", "type")))

drops_na <- function(cx, flag) is_set(cx, flag, "`na.rm`")

# Calls `body` with each element of the parts, as a type.
for_parts <- function(cx, parts, type, drop_na, body) {
  for (part in parts) {
    for_elements(cx, part, function(element) {
      element <- as_type(cx, element, type)
      if (!drop_na || !element$maybe_na) return(body(element))
      emit_braces(cx, sprintf("if (!%s)", is_na_code(element)), body(`[[<-`(element, "maybe_na", FALSE)))
    })
  }
}

reduce_doubles <- function(cx, parts, drop_na, operator, start) {
  total <- new_variable(cx, "double", start)
  for_parts(cx, parts, "double", drop_na, function(x) emit(cx, total, " ", operator, "= ", x$code, ";"))
  new_scalar(cx, "double", total)
}

reduce_sum <- function(cx, parts, drop_na) {
  if (parts_type(parts) == "double") {
    return(reduce_doubles(cx, parts, drop_na, "+", "0"))
  }
  # One vector of logicals cannot overflow.
  is_count <- length(parts) == 1L && parts[[1L]]$type == "logical"
  total <- new_variable(cx, if (is_count) "int" else "long", "0")
  has_na <- new_variable(cx, "bool", "false")
  for_parts(cx, parts, "integer", drop_na, function(x) {
    emit(cx, total, " += ", x$code, ";")
    if (x$maybe_na) emit(cx, has_na, " |= ", is_na_code(x), ";")
  })
  if (!is_count) {
    overflows <- sprintf("(%1$s > INT_MAX | %1$s < -INT_MAX)", total)
    fail_unless(
      cx, sprintf("%s | !%s", has_na, overflows), "the sum is too large for an integer. Use sum(as.numeric(.))."
    )
  }
  new_scalar(cx, "integer", sprintf("%s ? INT_MIN : (int)%s", has_na, total))
}

# C code for the number of elements that for_parts() visits, and a function to call at each.
element_count <- function(cx, parts, drop_na) {
  if (!drop_na && length(parts) && !any(vapply(parts, function(x) x$kind == "filtered", NA))) {
    lengths <- lapply(parts, length_of, cx = cx)
    is_positive <- any(vapply(lengths, function(n) !is.null(n$host) && assume(cx, call(">", n$host, 0L)), NA))
    code <- paste0("(", paste(lapply(lengths, `[[`, "code"), collapse = " | "), ")")
    return(list(code = code, is_positive = is_positive, tally = function() NULL))
  }
  count <- new_variable(cx, "int", "0")
  list(code = count, is_positive = FALSE, tally = function() emit(cx, count, "++;"))
}

reduce_mean <- function(cx, x, drop_na) {
  count <- element_count(cx, list(x), drop_na)
  total <- new_variable(cx, "double", "0")
  for_parts(cx, list(x), "double", drop_na, function(element) {
    emit(cx, total, " += ", element$code, ";")
    count$tally()
  })
  new_scalar(cx, "double", paste(total, "/", count$code))
}

# `order` is "<" for the least and ">" for the greatest.
reduce_extreme <- function(cx, parts, drop_na, order) {
  type <- if (length(parts)) parts_type(parts) else "double"
  count <- element_count(cx, parts, drop_na)
  best <- new_variable(cx, c_type(type), paste0(if (order == ">") "-", if (type == "double") "INFINITY" else "INT_MAX"))
  maybe_na <- FALSE
  # Within a vector the first of equals takes the whole derivative, so that it agrees with which.max().
  shares_ties <- type == "double" && all(vapply(parts, `[[`, "", "kind") == "scalar")
  for_parts(cx, parts, type, drop_na, function(x) {
    maybe_na <<- maybe_na || x$maybe_na
    is_better <- sprintf("(%s %s %s)", x$code, order, best)
    if (type != "double" && order == ">") is_better <- sprintf("(%s & (%s != INT_MIN))", is_better, best)
    choice <- sprintf("%s | %s ? %s : %s", is_better, is_na_code(x), x$code, best)
    emit(cx, best, " = ", if (shares_ties) extreme_call(cx, order, list(code = best), x) else choice, ";")
    count$tally()
  })
  if (!count$is_positive) {
    message <- sprintf("no non-missing arguments to %s", if (order == "<") "min" else "max")
    if (type == "double") {
      warn_if(cx, paste(count$code, "== 0"), paste0(message, "; returning ", if (order == ">") "-", "Inf"))
    } else {
      fail_unless(cx, paste(count$code, "!= 0"), paste0(message, ", and no integer is infinite. Use as.numeric()."))
    }
  }
  value <- new_scalar(cx, type, best, maybe_na)
  hosts <- lapply(parts, `[[`, "host")
  if (length(parts) && all(lengths(hosts)) && !drop_na) {
    value$host <- as.call(c(if (order == "<") quote(min) else quote(max), hosts))
  }
  value
}

# any() if `decisive` is TRUE, and all() if it is FALSE.
reduce_truth <- function(cx, parts, drop_na, decisive) {
  is_decided <- new_variable(cx, "bool", "false")
  has_na <- new_variable(cx, "bool", "false")
  maybe_na <- FALSE
  for_parts(cx, numeric_parts(cx, parts), "logical", FALSE, function(x) {
    emit(cx, sprintf("%s |= %s == %d;", is_decided, x$code, decisive))
    if (!drop_na && x$maybe_na) emit(cx, has_na, " |= ", is_na_code(x), ";")
    maybe_na <<- maybe_na || !drop_na && x$maybe_na
  })
  new_scalar(cx, "logical", sprintf("%s ? %d : %s ? INT_MIN : %d", is_decided, decisive, has_na, !decisive), maybe_na)
}

# One of R's Summary group.
summary_builtin <- function(name, reduce) {
  function(cx, ..., na.rm = NULL) { # nolint: object_name_linter.
    parts <- numeric_parts(cx, list(...))
    drop_na <- drops_na(cx, na.rm)
    folded <- fold_constants(cx, name, c(parts, list(na.rm = constant_scalar(drop_na))))
    if (is.null(folded)) reduce(cx, parts, drop_na) else folded
  }
}

reduce_range <- function(cx, parts, drop_na) {
  parts <- lapply(parts, repeatable, cx = cx)
  listed_vector(cx, list(reduce_extreme(cx, parts, drop_na, "<"), reduce_extreme(cx, parts, drop_na, ">")))
}

position_of_extreme <- function(order) {
  function(cx, x) {
    x <- as_vector(cx, check_numeric(cx, x))
    best <- new_variable(cx, "double", "0")
    position <- new_variable(cx, "int", "-1")
    for_each(cx, x$length, function(k) {
      element <- as_type(cx, x$element(k), "double")
      is_better <- sprintf("(%s %s %s) | ((%s < 0) & !%s)", element$code, order, best, position, is_na_code(element))
      emit_braces(
        cx, sprintf("if (%s)", is_better), emit(cx, sprintf("%s = %s, %s = %s;", best, element$code, position, k$code))
      )
    })
    fail_unless(cx, paste(position, ">= 0"), "there is no element that is not NA.")
    position_arithmetic(cx, "+", counter_scalar(position, x$length$host), 1L)
  }
}

# Two passes, since the sum of squares less the square of the sum loses digits.
reduce_variance <- function(cx, x, na.rm = NULL) { # nolint: object_name_linter.
  x <- repeatable(cx, check_numeric(cx, x))
  drop_na <- drops_na(cx, na.rm)
  centre <- reduce_mean(cx, x, drop_na)
  count <- element_count(cx, list(x), drop_na)
  squares <- new_variable(cx, "double", "0")
  for_parts(cx, list(x), "double", drop_na, function(element) {
    emit(cx, sprintf("%1$s += (%2$s - %3$s) * (%2$s - %3$s);", squares, element$code, centre$code))
    count$tally()
  })
  new_scalar(cx, "double", sprintf("%1$s < 2 ? %2$s : %3$s / (%1$s - 1)", count$code, na_code("double"), squares))
}

check_plain_vector <- function(cx, x) {
  if (!is.null(check_numeric(cx, x)$dim)) {
    refuse(cx, "Kernels have this for vectors only.", "Take a column, as `x[, j]`.")
  }
  x
}

# The covariance of two vectors, or their correlation.
reduce_covariance <- function(cx, x, y, is_scaled) {
  pair <- lapply(list(x, y), function(v) repeatable(cx, as_vector(cx, check_plain_vector(cx, v))))
  length <- pair[[1L]]$length
  require_same_length(cx, length, pair[[2L]]$length, "incompatible dimensions.")
  centres <- lapply(pair, reduce_mean, cx = cx, drop_na = FALSE)
  sums <- replicate(3L, new_variable(cx, "double", "0"))
  for_each(cx, length, function(k) {
    gaps <- vapply(1:2, function(side) operate_on(cx, "-", pair[[side]]$element(k), centres[[side]])$code, "")
    emit(cx, paste0(sums, " += ", gaps[c(1L, 1L, 2L)], " * ", gaps[c(2L, 1L, 2L)], ";", collapse = " "))
  })
  is_undefined <- paste(length$code, "< 2")
  code <- sprintf("%s / (%s - 1)", sums[1L], length$code)
  if (is_scaled) {
    is_flat <- sprintf("(%s == 0 | %s == 0)", sums[2L], sums[3L])
    warn_if(cx, sprintf("%s & (%s > 1) & !isnan(%s)", is_flat, length$code, sums[1L]), "the standard deviation is zero")
    is_undefined <- paste(is_undefined, "|", is_flat)
    ratio <- new_scalar(cx, "double", sprintf("%s / (sqrt(%s) * sqrt(%s))", sums[1L], sums[2L], sums[3L]))$code
    code <- sprintf("%1$s > 1 ? 1 : %1$s < -1 ? -1 : %1$s", ratio)
  }
  new_scalar(cx, "double", sprintf("%s ? %s : %s", is_undefined, na_code("double"), code))
}

# `step` gives the next value from the last and an element.
cumulative <- function(step, least_type) {
  function(cx, x) {
    x <- as_vector(cx, check_numeric(cx, x))
    type <- common_type(c(least_type, x$type))
    result <- materialise(cx, x, type = type)
    for_each(cx, x$length, function(k) {
      if (identical(k$constant, 0L)) return()
      emit_braces(cx, sprintf("if (%s > 0)", k$code), {
        store_element(
          cx, result$storage, k, step(cx, result$element(position_arithmetic(cx, "-", k, 1L)), result$element(k))
        )
      })
    })
    with_shape(result, list(names = x$names))
  }
}

# Sorting ---------------------------------------------------------------------------------------------------

# The elements that are not NA, in order. Batcher's merge exchange (Knuth 5.2.2 M) compares the same positions
# whatever the data, so items stay in step and no access is a gather.
sorted_vector <- function(cx, x, is_decreasing = FALSE) {
  source <- if (x$kind == "filtered") x$source else repeatable(cx, as_vector(cx, x))
  source <- repeatable(cx, source)
  n <- source$length$code
  storage <- new_array(cx, x$type, room_of(source$length))
  count <- new_variable(cx, "int", "0")
  # What is left out becomes the value that sorts last.
  last <- paste0(if (is_decreasing) "-", if (x$type == "double") "INFINITY" else "INT_MAX")
  has_na <- new_variable(cx, "bool", "false")
  for_each(cx, source$length, function(k) {
    element <- source$element(k)
    is_kept <- if (x$kind == "filtered") sprintf("(%s)", x$keep(k)) else "1"
    counts <- new_variable(cx, "const bool", sprintf("%s & !%s", is_kept, is_na_code(element)))
    emit(cx, sprintf("%s[%s] = %s ? %s : %s;", storage$name, k$code, counts, element$code, last))
    emit(cx, sprintf("%s += %s, %s |= %s & !%s;", count, counts, has_na, is_kept, counts))
  })
  exchange <- c(
    "for (int top = N > 1 ? 1 << (31 - clz(N - 1)) : 0, p = top; p > 0; p >>= 1) {",
    "for (int q = top, r = 0, d = p; d > 0; d = q - p, q >>= 1, r = p) {",
    "for (int k = 0; k < N - d; k++) {",
    "if ((k & p) != r) continue;",
    "const TYPE a = ARRAY[k], b = ARRAY[k + d];",
    "ARRAY[k] = b ORDER a ? b : a, ARRAY[k + d] = b ORDER a ? a : b;", "}", "}", "}"
  )
  words <- c(N = n, TYPE = c_type(x$type), ARRAY = storage$name, ORDER = if (is_decreasing) ">" else "<")
  for (word in names(words)) exchange <- gsub(word, words[[word]], exchange, fixed = TRUE)
  for (line in exchange) emit(cx, line)
  value <- stored_vector(cx, storage, varying_length(scalar("integer", count, FALSE), room_of(source$length)))
  `[[<-`(value, "has_na", has_na)
}

reduce_median <- function(cx, x, na.rm = NULL) { # nolint: object_name_linter.
  sorted <- sorted_vector(cx, check_numeric(cx, x))
  count <- sorted$length$code
  middle <- function(offset) {
    as_type(cx, sorted$element(new_int(cx, sprintf("(%s - %d) / 2", count, offset))), "double")$code
  }
  is_defined <- paste(c(paste(count, "> 0"), if (!drops_na(cx, na.rm)) paste0("!", sorted$has_na)), collapse = " & ")
  choose_scalar(
    cx, "double", is_defined, new_scalar(cx, "double", sprintf("%s / 2 + %s / 2", middle(1L), middle(0L))),
    na_scalar("double")
  )
}

reduction_builtins <- list(
  sum = summary_builtin("sum", reduce_sum),
  prod = summary_builtin("prod", function(cx, parts, drop_na) reduce_doubles(cx, parts, drop_na, "*", "1")),
  min = summary_builtin("min", function(cx, parts, drop_na) reduce_extreme(cx, parts, drop_na, "<")),
  max = summary_builtin("max", function(cx, parts, drop_na) reduce_extreme(cx, parts, drop_na, ">")),
  range = summary_builtin("range", reduce_range),
  any = summary_builtin("any", function(cx, parts, drop_na) reduce_truth(cx, parts, drop_na, TRUE)),
  all = summary_builtin("all", function(cx, parts, drop_na) reduce_truth(cx, parts, drop_na, FALSE)),
  anyNA = function(cx, x) reduce_truth(cx, list(lift_rule(cx, "is.na", list(x = x))), FALSE, TRUE),
  # nolint start: object_name_linter.
  mean = function(cx, x, ..., na.rm = NULL) {
    if (...length()) refuse(cx, "In a kernel, mean() takes one vector, and `na.rm`.", "Combine values with c().")
    reduce_mean(cx, check_numeric(cx, x), drops_na(cx, na.rm))
  },
  var = function(cx, x, y = null_value, na.rm = NULL) {
    if (y$kind == "null") return(reduce_variance(cx, check_plain_vector(cx, x), na.rm))
    if (drops_na(cx, na.rm)) refuse(cx, "Kernels cannot drop NAs from two vectors.", "Index both by `!is.na(x + y)`.")
    reduce_covariance(cx, x, y, is_scaled = FALSE)
  },
  sd = function(cx, x, na.rm = NULL) new_scalar(cx, "double", sprintf("sqrt(%s)", reduce_variance(cx, x, na.rm)$code)),
  # nolint end
  cov = function(cx, x, y) reduce_covariance(cx, x, y, is_scaled = FALSE),
  cor = function(cx, x, y) reduce_covariance(cx, x, y, is_scaled = TRUE),
  median = reduce_median,
  sort = function(cx, x, decreasing = NULL) {
    sorted_vector(cx, check_numeric(cx, x), is_set(cx, decreasing, "`decreasing`"))
  },
  which.min = position_of_extreme("<"),
  which.max = position_of_extreme(">"),
  cumsum = cumulative(function(cx, a, b) operate_on(cx, "+", a, b), "integer"),
  cumprod = cumulative(function(cx, a, b) operate_on(cx, "*", a, b), "double"),
  cummin = cumulative(function(cx, a, b) apply_rule(cx, "pmin", list(a, b)), "integer"),
  cummax = cumulative(function(cx, a, b) apply_rule(cx, "pmax", list(a, b)), "integer")
)
