# The arithmetic operators, and the operations on integers' bits.

arithmetic_rules <- function() {
  lapply(new_rule, X = list(
    "+" = function(cx, e1, e2) if (missing(e2)) as_number(cx, e1) else arithmetic(cx, "+", e1, e2),
    "-" = function(cx, e1, e2) if (missing(e2)) negation(cx, e1) else arithmetic(cx, "-", e1, e2),
    "*" = function(cx, e1, e2) arithmetic(cx, "*", e1, e2),
    "/" = function(cx, e1, e2) double_arithmetic(cx, "/", e1, e2),
    "^" = power_rule,
    "%%" = modulo_rule,
    "%/%" = function(cx, e1, e2) {
      if (has_double(e1, e2)) return(double_call(cx, "weft_r_quotient", list(e1, e2)))
      integer_division(cx, "weft_r_quotient_int", e1, e2)
    },
    bitwAnd = function(cx, a, b) bitwise(cx, "%s & %s", a, b),
    bitwOr = function(cx, a, b) bitwise(cx, "%s | %s", a, b),
    bitwXor = function(cx, a, b) bitwise(cx, "%s ^ %s", a, b),
    bitwNot = function(cx, a) bitwise(cx, "%s ^ %s", a, constant_scalar(-1L)),
    bitwShiftL = function(cx, a, n) bit_shift(cx, "<<", a, n),
    bitwShiftR = function(cx, a, n) bit_shift(cx, ">>", a, n)
  ))
}

as_number <- function(cx, x) if (x$type == "logical") as_type(cx, x, "integer") else x

# The integer NA is its own negative, since ints wrap.
negation <- function(cx, x) new_scalar(cx, common_type(c(x$type, "integer")), paste0("-", x$code), x$maybe_na)

arithmetic <- function(cx, operator, x, y) {
  if (has_double(x, y)) double_arithmetic(cx, operator, x, y) else integer_arithmetic(cx, operator, x, y)
}

is_finite_nonzero <- function(x) isTRUE(is.finite(x$constant) && x$constant != 0)

double_arithmetic <- function(cx, operator, x, y) {
  # A new NaN takes two operands that are each zero or infinite.
  maybe_na <- x$maybe_na || y$maybe_na || !(is_finite_nonzero(x) || is_finite_nonzero(y))
  new_scalar(cx, "double", paste(as_double(cx, x)$code, operator, as_double(cx, y)$code), maybe_na)
}

# The least and greatest that an integer or logical can be, NA aside.
integer_bounds <- function(x) {
  most <- as.double(.Machine$integer.max)
  if (!is.null(x$constant)) {
    rep(if (is.na(x$constant)) 0 else as.double(x$constant), 2L)
  } else if (x$type == "logical") {
    c(0, 1)
  } else {
    c(if (is.null(x$within)) -most else 1, most)
  }
}

# A C condition for `wrapped` not being the true result. NULL if it always is.
overflow_code <- function(cx, operator, x, y, wrapped) {
  if (all(abs(outer(integer_bounds(x), integer_bounds(y), operator)) <= .Machine$integer.max)) return(NULL)
  if (operator == "*") return(sprintf("fabs((double)%s * (double)%s) > INT_MAX", x$code, y$code))
  if (!is.null(y$constant)) {
    step <- if (operator == "+") y$constant else -y$constant
    return(sprintf(if (step > 0) "%s > INT_MAX - %d" else "%s < -INT_MAX + %d", x$code, abs(step)))
  }
  c_call(cx, "weft_r_sum_overflows", list(x), c(paste0(if (operator == "-") "-", y$code), wrapped))
}

integer_arithmetic <- function(cx, operator, x, y) {
  wrapped <- paste(x$code, operator, y$code)
  overflows <- overflow_code(cx, operator, x, y, wrapped)
  if (!is.null(overflows)) {
    overflows <- new_scalar(cx, "logical", overflows, FALSE)$code
    warn_if(cx, paste(c(overflows, any_na_code(list(x, y))), collapse = " & !"), "NAs produced by integer overflow")
  }
  unless_na(cx, "integer", wrapped, list(x, y), overflows)
}

integer_division <- function(cx, name, x, y) {
  if (is_finite_nonzero(y) || !is.null(y$within)) {
    return(unless_na(cx, "integer", c_call(cx, name, list(x, y)), list(x, y)))
  }
  is_zero <- sprintf("(%s == 0)", y$code)
  unless_na(cx, "integer", c_call(cx, name, list(x), paste(y$code, "+", is_zero)), list(x, y), is_zero)
}

modulo_rule <- function(cx, e1, e2) {
  if (!has_double(e1, e2)) return(integer_division(cx, "weft_r_modulo_int", e1, e2))
  if (e1$type == "double" || !isTRUE(abs(e2$constant) >= 1)) {
    ratio <- double_arithmetic(cx, "/", e1, e2)$code
    is_huge <- sprintf("(fabs(%s) > 0x1p63) & isfinite(%s)", ratio, ratio)
    warn_if(cx, is_huge, "probable complete loss of accuracy in modulus")
  }
  double_call(cx, "weft_r_modulo", list(e1, e2))
}

# Powers that need no pow(). Adding zero turns -0 into 0, as R does.
simple_powers <- list(
  list(2, "x * x"), list(3, "x * x * (x + 0.0)"), list(4, "(x * x) * (x * x)"), list(1, "x + 0.0"),
  list(-1, "1 / (x + 0.0) + 0.0"), list(0.5, "sqrt(x + 0.0)")
)

power_rule <- function(cx, e1, e2) {
  simple <- Find(function(power) isTRUE(e2$constant == power[[1L]]), simple_powers)
  if (is.null(simple)) return(double_call(cx, "weft_r_power", list(e1, e2)))
  code <- gsub("x", as_double(cx, e1)$code, simple[[2L]], fixed = TRUE)
  new_scalar(cx, "double", code, e1$maybe_na || e2$constant == 0.5)
}

as_bits <- function(cx, x) {
  if (x$type == "logical") refuse(cx, "R has no bitwise operations on logicals.", "Use `as.integer()` first.")
  integer_rule(cx, x)
}

# The top bit alone is NA, so any result may be.
bitwise <- function(cx, template, a, b, also = NULL) {
  a <- as_bits(cx, a)
  b <- as_bits(cx, b)
  result <- unless_na(cx, "integer", sprintf(template, a$code, b$code), list(a, b), also)
  scalar("integer", result$code)
}

bit_shift <- function(cx, operator, a, n) {
  n <- integer_rule(cx, n)
  bitwise(cx, paste("(int)((uint)%s", operator, "%s)"), a, n, sprintf("((uint)%s > 31)", n$code))
}
