# What R's element-by-element functions mean in a kernel. translate-context.R has the contract.

new_rule <- function(apply, home = "base", flags = character(), draws = FALSE) {
  list(home = home, apply = apply, flags = flags, draws = draws)
}

as_double <- function(cx, x) as_type(cx, x, "double")

has_double <- function(...) any(vapply(list(...), function(x) x$type == "double", NA))

# A C condition for any of the scalars being NA or NaN. NULL if none can be.
any_na_code <- function(scalars) {
  tests <- unique(vapply(Filter(function(x) x$maybe_na, scalars), is_na_code, ""))
  if (length(tests)) sprintf("(%s)", paste(tests, collapse = " | "))
}

# An integer or logical that is NA if any operand is, or if the C condition `also` holds.
unless_na <- function(cx, type, code, operands, also = NULL) {
  tests <- c(any_na_code(operands), also)
  if (length(tests)) code <- sprintf("%s ? INT_MIN : %s", paste(tests, collapse = " | "), code)
  new_scalar(cx, type, code, length(tests) > 0L)
}

# The code that calls a function of the kernel language on scalars.
c_call <- function(cx, name, arguments, more = NULL) {
  if (startsWith(name, "weft_r_")) uses_header(cx, "weft/internal/r.h")
  sprintf("%s(%s)", name, paste(c(vapply(arguments, function(x) x$code, ""), more), collapse = ", "))
}

double_call <- function(cx, name, arguments, more = NULL) {
  new_scalar(cx, "double", c_call(cx, name, lapply(arguments, as_double, cx = cx), more))
}

# Gives the result, with R's warning for a NaN that no argument brought.
warn_of_new_nan <- function(cx, result, arguments) {
  was_missing <- any_na_code(arguments)
  if (is.null(was_missing)) {
    warn_if(cx, is_na_code(result), "NaNs produced")
  } else {
    emit_braces(cx, sprintf("if (%s)", is_na_code(result)), warn_if(cx, paste0("!", was_missing), "NaNs produced"))
  }
  result
}

elementwise_rules <- c(arithmetic_rules(), logic_rules(), maths_rules(), distribution_rules())
