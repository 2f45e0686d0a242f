# The Math group, and the special functions.

maths_rules <- function() {
  total <- c("exp", "expm1", "sinh", "cosh", "tanh", "asinh", "atan", "floor", "trunc", "lgamma")
  lapply(new_rule, X = c(
    sapply(total, maths_rule, simplify = FALSE),
    sapply(c("sqrt", "log2", "log10"), maths_rule, outside = "%s < 0", simplify = FALSE),
    sapply(c("sin", "cos", "tan"), maths_rule, outside = "isinf(%s)", simplify = FALSE),
    sapply(c("asin", "acos", "atanh"), maths_rule, outside = "fabs(%s) > 1", simplify = FALSE),
    acosh = maths_rule("acosh", "%s < 1"),
    log1p = maths_rule("log1p", "%s < -1"),
    sinpi = maths_rule("weft_r_sinpi", "isinf(%s)"),
    cospi = maths_rule("weft_r_cospi", "isinf(%s)"),
    ceiling = maths_rule("ceil"),
    sign = maths_rule("weft_r_sign"),
    abs = abs_rule,
    round = round_rule,
    log = log_rule,
    logb = log_rule,
    signif = function(cx, x, digits = constant_scalar(6)) double_call(cx, "weft_r_signif", list(x, digits)),
    atan2 = function(cx, y, x) double_call(cx, "atan2", list(y, x)),
    tanpi = function(cx, x) partial_call(cx, "weft_r_tanpi", list(x)),
    gamma = function(cx, x) partial_call(cx, "weft_r_gamma", list(x)),
    factorial = function(cx, x) partial_call(cx, "weft_r_gamma", list(plus_one(cx, x))),
    lfactorial = function(cx, x) double_call(cx, "lgamma", list(plus_one(cx, x))),
    digamma = function(cx, x) special_call(cx, "digamma", x),
    trigamma = function(cx, x) special_call(cx, "trigamma", x),
    beta = function(cx, a, b) special_call(cx, "betafn", a, b),
    lbeta = function(cx, a, b) special_call(cx, "lbeta", a, b),
    choose = function(cx, n, k) binomial_coefficient(cx, "choose", n, k),
    lchoose = function(cx, n, k) binomial_coefficient(cx, "lchoose", n, k)
  ))
}

# `outside` is a C condition for the arguments that give NaN. Testing it does not wait for the result.
maths_rule <- function(name, outside = NULL) {
  force(name)
  force(outside)
  function(cx, x) {
    x <- as_double(cx, x)
    if (!is.null(outside)) warn_if(cx, sprintf(outside, x$code), "NaNs produced")
    new_scalar(cx, "double", c_call(cx, name, list(x)), x$maybe_na || !is.null(outside))
  }
}

partial_call <- function(cx, name, arguments) warn_of_new_nan(cx, double_call(cx, name, arguments), arguments)

special_call <- function(cx, name, ...) {
  uses_header(cx, "weft/stats.h")
  partial_call(cx, name, list(...))
}

plus_one <- function(cx, x) double_arithmetic(cx, "+", x, constant_scalar(1))

abs_rule <- function(cx, x) {
  x <- as_number(cx, x)
  new_scalar(cx, x$type, sprintf(if (has_double(x)) "fabs(%s)" else "(int)abs(%s)", x$code), x$maybe_na)
}

round_rule <- function(cx, x, digits = constant_scalar(0)) {
  if (isTRUE(digits$constant == 0)) maths_rule("rint")(cx, x) else double_call(cx, "weft_r_round", list(x, digits))
}

log_rule <- function(cx, x, base) {
  if (missing(base)) return(maths_rule("log", "%s < 0")(cx, x))
  if (isTRUE(base$constant %in% c(2, 10))) return(maths_rule(paste0("log", base$constant), "%s < 0")(cx, x))
  partial_call(cx, "weft_r_log", list(x, base))
}

can_be_fraction <- function(x) narrow_constant(x)$type == "double" && is.null(x$within)

# `unless` lists scalars whose being NA silences the warning.
warn_of_fraction <- function(cx, x, unless, message) {
  if (!can_be_fraction(x)) return()
  emit_braces(cx, sprintf("if (%s != rint(%s))", x$code, x$code), {
    warn_if(cx, paste(c(c_call(cx, "weft_r_is_fraction", list(x)), any_na_code(unless)), collapse = " & !"), message)
  })
}

binomial_coefficient <- function(cx, name, n, k) {
  warn_of_fraction(cx, k, list(n), "'k' must be integer, and was rounded")
  special_call(cx, name, n, k)
}
