# Comparisons, logic, tests for special values, and conversions.

logic_rules <- function() {
  comparisons <- sapply(c("<", "<=", ">", ">=", "==", "!="), comparison_rule, simplify = FALSE)
  others <- list(
    "!" = function(cx, x) unless_na(cx, "logical", paste(x$code, "== 0"), list(x)),
    "&" = function(cx, e1, e2) connective(cx, "&", e1, e2),
    "|" = function(cx, e1, e2) connective(cx, "|", e1, e2),
    xor = function(cx, x, y) unless_na(cx, "logical", sprintf("(%s != 0) != (%s != 0)", x$code, y$code), list(x, y)),
    is.na = function(cx, x) new_test(cx, is_na_code(x)),
    is.nan = function(cx, x) new_test(cx, if (has_double(x)) c_call(cx, "weft_r_is_nan", list(x)) else "0"),
    is.finite = function(cx, x) {
      new_test(cx, if (has_double(x)) c_call(cx, "isfinite", list(x)) else paste0("!", is_na_code(x)))
    },
    is.infinite = function(cx, x) new_test(cx, if (has_double(x)) c_call(cx, "isinf", list(x)) else "0"),
    as.logical = function(cx, x) as_type(cx, x, "logical"),
    as.integer = integer_rule,
    as.numeric = as_double,
    as.double = as_double
  )
  extremes <- list(pmin = extreme_rule("<"), pmax = extreme_rule(">"))
  c(
    lapply(c(comparisons, others), new_rule),
    lapply(c(extremes, pmin.int = extremes$pmin, pmax.int = extremes$pmax), new_rule, flags = "na.rm")
  )
}

new_test <- function(cx, code) new_scalar(cx, "logical", code, maybe_na = FALSE)

# So that `k > 0` compares ints.
narrow_constant <- function(x) {
  is_whole <- is.double(x$constant) && isTRUE(abs(x$constant) <= .Machine$integer.max && x$constant %% 1 == 0)
  if (is_whole) constant_scalar(as.integer(x$constant)) else x
}

# C converts an int to double exactly.
comparison_rule <- function(operator) {
  force(operator)
  function(cx, e1, e2) {
    unless_na(cx, "logical", paste(narrow_constant(e1)$code, operator, narrow_constant(e2)$code), list(e1, e2))
  }
}

# FALSE decides `&` and TRUE decides `|`, even if the other operand is NA.
connective <- function(cx, operator, x, y) {
  x <- as_type(cx, x, "logical")
  y <- as_type(cx, y, "logical")
  if (!x$maybe_na && !y$maybe_na) return(new_test(cx, paste(x$code, operator, y$code)))
  decisive <- as.integer(operator == "|")
  undecided <- unless_na(cx, "logical", 1L - decisive, list(x, y))
  is_decided <- paste(c(x$code, y$code), "==", decisive, collapse = ") | (")
  new_scalar(cx, "logical", sprintf("(%s) ? %d : %s", is_decided, decisive, undecided$code))
}

integer_rule <- function(cx, x) {
  x <- narrow_constant(x)
  if (x$type != "double") return(as_type(cx, x, "integer"))
  warn_if(cx, sprintf("fabs(%s) >= 0x1p31", x$code), "NAs introduced by coercion to integer range")
  new_scalar(cx, "integer", sprintf("fabs(%s) < 0x1p31 ? (int)%s : INT_MIN", x$code, x$code))
}

extreme_rule <- function(operator) {
  force(operator)
  function(cx, ..., na.rm = constant_scalar(FALSE)) { # nolint: object_name_linter.
    values <- list(...)
    if (!length(values)) refuse(cx, "It has no arguments.")
    drops_na <- as.logical(known_value(cx, na.rm, "`na.rm`"))
    if (is.na(drops_na)) refuse(cx, "`na.rm` must be TRUE or FALSE.")
    Reduce(function(x, y) more_extreme(cx, operator, x, y, drops_na), values)
  }
}

more_extreme <- function(cx, operator, x, y, drops_na) {
  type <- common_type(c(x$type, y$type, "integer"))
  x <- as_type(cx, x, type)
  y <- as_type(cx, y, type)
  maybe_na <- if (drops_na) x$maybe_na && y$maybe_na else x$maybe_na || y$maybe_na
  if (type == "double") {
    skips <- if (drops_na) sprintf("%s ? %s : %s ? %s : ", is_na_code(x), y$code, is_na_code(y), x$code)
    return(new_scalar(cx, type, paste0(skips, extreme_call(cx, operator, x, y)), maybe_na))
  }
  # The integer NA compares as a number.
  takes_y <- paste(c(sprintf("(%s %s %s)", y$code, operator, x$code), any_na_code(list(x, y))), collapse = " & !")
  takes_y <- paste(c(sprintf("(%s)", takes_y), any_na_code(list(if (drops_na) x else y))), collapse = " | ")
  new_scalar(cx, type, sprintf("%s ? %s : %s", takes_y, y$code, x$code), maybe_na)
}

# Of two doubles. A plain choice would take one side of a tie, and so not cancel the corner of an abs() beside it.
extreme_call <- function(cx, operator, x, y) c_call(cx, if (operator == "<") "weft_r_min" else "weft_r_max", list(x, y))
