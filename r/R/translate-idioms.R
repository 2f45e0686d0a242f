# Functions that are short in terms of others.

# `%in%`. NA matches NA, and NaN matches NaN.
translate_in <- function(cx, x, table) {
  if (table$kind == "text" && x$kind == "text") {
    return(constant_value(cx, x$text %in% table$text))
  }
  if (table$kind == "text" && !is.null(x$levels)) {
    codes <- lapply(table$text, function(text) launch_scalar(cx, "integer", call("match", text, x$levels, 0L), FALSE))
    return(translate_in(cx, without_shape(x), listed_vector(cx, codes)))
  }
  x <- as_vector(cx, check_numeric(cx, x))
  table <- reusable(cx, check_numeric(cx, table))
  simplify_vector(new_vector(cx, "logical", x$length, from = list(x, table), computed = TRUE, function(k) {
    sought <- x$element(k)
    is_found <- new_variable(cx, "bool", "false")
    for_elements(cx, table, function(element) {
      pair <- lapply(list(sought, element), as_type, cx = cx, type = common_type(c(x$type, table$type)))
      emit(cx, sprintf("%s |= %s == %s;", is_found, pair[[1L]]$code, pair[[2L]]$code))
      if (pair[[1L]]$type != "double" || !sought$maybe_na || !element$maybe_na) return()
      kinds <- vapply(pair, function(side) apply_rule(cx, "is.nan", list(x = side))$code, "")
      both_missing <- paste(lapply(pair, is_na_code), collapse = " & ")
      emit(cx, sprintf("%s |= %s & (%s == %s);", is_found, both_missing, kinds[1L], kinds[2L]))
    })
    new_scalar(cx, "logical", is_found, maybe_na = FALSE)
  }))
}

# As in R, an element of weight zero does not count, even if it is NA.
translate_weighted_mean <- function(cx, x, w = NULL, na.rm = NULL) { # nolint: object_name_linter.
  x <- as_vector(cx, check_numeric(cx, x))
  drop_na <- drops_na(cx, na.rm)
  if (is.null(w)) {
    return(reduce_mean(cx, x, drop_na))
  }
  w <- as_vector(cx, check_numeric(cx, w))
  require_same_length(cx, x$length, w$length, "'x' and 'w' must have the same length.")
  sums <- replicate(2L, new_variable(cx, "double", "0"))
  for_each(cx, x$length, function(k) {
    element <- as_type(cx, x$element(k), "double")
    weight <- as_type(cx, w$element(k), "double")$code
    if (drop_na) weight <- new_scalar(cx, "double", sprintf("%s ? 0 : %s", is_na_code(element), weight))$code
    # A finite element keeps its product, which has a slope in the weight.
    term <- sprintf("(%1$s == 0) & !isfinite(%2$s) ? 0 : %2$s * %1$s", weight, element$code)
    emit(cx, sprintf("%s += %s, %s += %s;", sums[1L], term, sums[2L], weight))
  })
  new_scalar(cx, "double", paste(sums, collapse = " / "))
}

# R's default, the seventh type of Hyndman and Fan.
translate_quantile <- function(cx, x, probs = constant_value(cx, 0:4 / 4), na.rm = NULL, names = NULL) { # nolint
  sorted <- sorted_vector(cx, check_numeric(cx, x))
  if (!drops_na(cx, na.rm)) {
    fail_unless(cx, paste0("!", sorted$has_na), "missing values and NaN's not allowed if 'na.rm' is FALSE.")
  }
  labels <- if (is.null(names) || is_set(cx, names, "`names`")) percent_names(probs$constant)
  probs <- as_vector(cx, check_numeric(cx, probs))
  between <- function(p) {
    place <- new_scalar(cx, "double", sprintf("1 + (%s - 1) * %s", sorted$length$code, p))$code
    ends <- vapply(sprintf("(int)%s(%s) - 1", c("floor", "ceil"), place), function(position) {
      as_type(cx, sorted$element(new_int(cx, position)), "double")$code
    }, "")
    share <- new_scalar(cx, "double", sprintf("%1$s - floor(%1$s)", place))$code
    format <- "%1$s == %2$s ? %1$s : (1 - %3$s) * %1$s + %3$s * %2$s"
    new_scalar(cx, "double", sprintf(format, ends[1L], ends[2L], share))
  }
  value <- new_vector(cx, "double", probs$length, from = list(sorted, probs), computed = TRUE, function(k) {
    p <- as_type(cx, probs$element(k), "double")$code
    fail_unless(cx, sprintf("!(%1$s < 0) & !(%1$s > 1)", p), "'probs' outside [0,1].")
    is_defined <- sprintf("(%s > 0) & !isnan(%s)", sorted$length$code, p)
    choose_scalar(cx, "double", is_defined, between(p), na_scalar("double"))
  })
  simplify_vector(`[[<-`(value, "names", labels))
}

percent_names <- function(probs) {
  if (length(probs) && isTRUE(all(probs >= 0 & probs <= 1))) names(stats::quantile(0, probs))
}

translate_mad <- function(cx, x, center = NULL, constant = constant_scalar(1.4826), na.rm = NULL) { # nolint
  x <- repeatable(cx, check_numeric(cx, x))
  center <- if (is.null(center)) reduce_median(cx, x, na.rm) else as_scalar(cx, center, "`center`")
  if (drops_na(cx, na.rm)) x <- sorted_vector(cx, x)
  distances <- lift_rule(cx, "abs", list(x = lift_rule(cx, "-", list(e1 = x, e2 = center))))
  lift_rule(cx, "*", list(e1 = constant, e2 = reduce_median(cx, distances)))
}

translate_match_arg <- function(cx, call) {
  name <- if (length(call) == 2L && is.symbol(call[[2L]])) as.character(call[[2L]])
  if (!isTRUE(name %in% names(cx$frame$formals))) {
    refuse(cx, "In a kernel, match.arg() takes only the name of an argument.")
  }
  given <- read_variable(cx, name)
  choices <- evaluate(cx, cx$frame$formals[[name]])
  if (!given$kind %in% c("text", "null") || choices$kind != "text") {
    refuse(cx, "The argument and its default must be strings.")
  }
  chosen <- tryCatch(match.arg(given$text, choices$text), error = function(e) refuse(cx, conditionMessage(e)))
  text_value(chosen)
}

idiom_builtins <- list(
  "%in%" = translate_in, weighted.mean = translate_weighted_mean, quantile = translate_quantile, mad = translate_mad
)
