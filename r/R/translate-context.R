# The translator is an abstract interpreter. It walks an R function as R would, but with values that stand for
# what each item will compute, and writes the kernel's source into a context, `cx`, as it goes.
#
# A scalar value is a list of:
#   kind      "scalar".
#   type      "double", "integer" or "logical". The last two are C ints, with NA as INT_MIN; a logical is 0, 1 or NA.
#   code      A C literal or name. It has no effect and needs no brackets, so it may be repeated.
#   constant  The R value, if the translator knows it.
#   maybe_na  FALSE only if it is never NA or NaN.
#   host      An R expression that gives the value before the launch, if there is one. See translate-inputs.R.
#   within    A host expression `n`, if the value is known to be a whole number from 1 to `n`.
#   linear    The value as a sum of loop counters and ids, if it is one. See translate-linear.R.
#   levels    A host expression, if the value is the code of a factor.
#
# `elementwise_rules` has an entry for each R function that works element by element:
#   home      The namespace that the function comes from: "base" or "stats".
#   apply     function(cx, <R's own formals>), which gives a scalar. The call is matched to these formals as R
#             matches it, and only the arguments that the user gave are passed, by name, as scalars. Those that
#             match `...` are passed in order.
#   flags     The names of arguments that are not recycled, such as "log". They must have one element.
#   draws     TRUE for a generator such as rnorm(). The first argument, the count, is the translator's business:
#             it is among the formals but is not passed, and `apply` makes one draw.
# The translator checks that the name still means that function, computes a call on constants with R itself,
# and applies a rule to each element of vectors. It may apply a rule and drop the code, to learn the type, or
# reuse an earlier result for the same arguments. So the type may depend only on the types and constants given.

new_context <- function() {
  cx <- new.env(parent = emptyenv())
  cx$block <- new_block()
  cx$names <- 0L
  cx$lines <- 0L
  cx$headers <- character()
  cx$declarations <- character() # At the top of the file.
  cx$arrays <- list() # At the top of the kernel.
  cx$warnings <- character()
  cx$steps <- list()
  cx$storages <- list()
  cx$parameters <- list()
  cx$functions <- list()
  cx$frames <- list()
  cx$routines <- list()
  cx$open_loops <- 0L
  # Counts of what the code so far may do, by which a caller sees what a piece of it does.
  cx$checks <- 0L
  cx$draws <- 0L
  cx$loops <- 0L
  cx$effects <- 0L # What must happen once, and in its place.
  cx$expression <- NULL # The R call that is being translated, which messages cite.
  cx
}

# Blocks ----------------------------------------------------------------------------------------------------

# A block holds lines and other blocks, and may grow after it has been placed. `known` has the values that were
# computed in it, for reuse there and in the blocks within.
new_block <- function(parent = NULL) {
  block <- new.env(parent = emptyenv())
  block$parent <- parent
  block$parts <- list()
  block$known <- new.env(parent = if (is.null(parent)) emptyenv() else parent$known)
  block
}

place <- function(block, part) {
  block$parts[[length(block$parts) + 1L]] <- part
  invisible(part)
}

# Evaluates `code` with `block` as the place where lines go.
in_block <- function(cx, block, code) {
  outer <- cx$block
  cx$block <- block
  on.exit(cx$block <- outer)
  code
}

# Keeps the current position, for lines that are not known yet.
reserve <- function(cx) place(cx$block, new_block())

block_lines <- function(block) {
  unlist(lapply(block$parts, function(part) if (is.character(part)) part else block_lines(part)))
}

# Gives what `code` gave for this key in a block that is still open, or else evaluates it.
remember <- function(cx, key, code) {
  value <- get0(key, cx$block$known)
  if (is.null(value)) assign(key, value <- code, cx$block$known)
  value
}

most_lines <- 50000L

# Adds a line of C, pasted from the pieces.
emit <- function(cx, ...) {
  cx$lines <- cx$lines + 1L
  if (cx$lines > most_lines) {
    refuse(cx, "The function is too large, with each call of a helper written out.", "Use loops for what repeats.")
  }
  line <- paste0(...)
  # The compiler may refuse to differentiate a line, and the user must then be shown their own code.
  if (isTRUE(cx$kind %in% c("kernel", "objective"))) names(line) <- show_expression(cx$expression)
  place(cx$block, line)
}

# Writes `head { ... }` around what `code` emits, and gives its value.
emit_braces <- function(cx, head, code) {
  force(head)
  block <- new_block(cx$block)
  value <- in_block(cx, block, unless_left(cx, code))
  place_braces(cx, head, block)
  value
}

place_braces <- function(cx, head, block) {
  emit(cx, head, if (nzchar(head)) " ", "{")
  place(cx$block, block)
  emit(cx, "}")
}

new_name <- function(cx, prefix = "t") paste0(prefix, cx$names <- cx$names + 1L)

# As in uses_header(cx, "weft/stats.h").
uses_header <- function(cx, header) {
  if (!header %in% cx$headers) cx$headers <- c(cx$headers, header)
}

# Call this for each draw.
uses_random <- function(cx) {
  if (identical(cx$kind, "objective")) {
    refuse(cx, "An objective cannot draw random numbers.", "Draw them outside the function, and use them as data.")
  }
  uses_header(cx, "weft/random.h")
  cx$draws <- cx$draws + 1L
}

# Scalars ---------------------------------------------------------------------------------------------------

scalar_types <- c("logical", "integer", "double")

c_type <- function(type) if (type == "double") "double" else "int"

common_type <- function(types) scalar_types[max(match(types, scalar_types))]

# A scalar for code that is already a name or a literal.
scalar <- function(type, code, maybe_na = TRUE) list(kind = "scalar", type = type, code = code, maybe_na = maybe_na)

# Computes a C expression here, once.
new_scalar <- function(cx, type, code, maybe_na = TRUE) {
  force(code)
  name <- new_name(cx)
  emit(cx, "const ", c_type(type), " ", name, " = ", code, ";")
  scalar(type, name, maybe_na)
}

constant_scalar <- function(x) {
  x <- as.vector(x)
  value <- scalar(typeof(x), c_literal(x), is.na(x))
  value$constant <- value$host <- x
  value
}

na_code <- function(type) if (type == "double") "as_double(0x7ff80000000007a2UL)" else "INT_MIN"

c_literal <- function(x) {
  if (is.nan(x)) {
    return("as_double(0x7ff8000000000000UL)")
  }
  if (is.na(x)) {
    return(na_code(typeof(x)))
  }
  digits <- if (!is.double(x)) {
    sprintf("%d", abs(x))
  } else if (is.infinite(x)) {
    "((double)INFINITY)"
  } else {
    sprintf(if (x == trunc(x) && abs(x) < 1e15) "%.1f" else "%a", abs(x))
  }
  if (x < 0 || 1 / x < 0) paste0("(-", digits, ")") else digits
}

# A C condition for is.na().
is_na_code <- function(x) {
  if (!x$maybe_na) "0" else if (x$type == "double") sprintf("isnan(%s)", x$code) else sprintf("(%s == INT_MIN)", x$code)
}

# Converts as R does, to any type but from double to integer: that can warn, and is the rule for as.integer().
as_type <- function(cx, x, type) {
  if (x$type == type) {
    return(x)
  }
  if (!is.null(x$constant)) {
    return(constant_scalar(as.vector(x$constant, type)))
  }
  if (type == "integer") {
    stopifnot(x$type == "logical")
    return(scalar(type, x$code, x$maybe_na))
  }
  code <- sprintf(if (type == "double") "(double)%s" else "%s != 0", x$code)
  if (x$maybe_na) code <- sprintf("%s ? %s : %s", is_na_code(x), na_code(type), code)
  remember(cx, code, new_scalar(cx, type, code, x$maybe_na))
}

# Errors and warnings ---------------------------------------------------------------------------------------

# One line, of a length that suits a message.
show_expression <- function(expression) {
  lines <- deparse(expression, width.cutoff = 120L, nlines = 2L)
  text <- trimws(lines[1L])
  if (length(lines) > 1L || nchar(text) > 100L) paste(substr(text, 1L, 100L), "...") else text
}

# Stops the translation. Both are whole sentences: what is wrong, and what to write instead.
refuse <- function(cx, problem, instead = NULL) {
  heading <- sprintf("Cannot translate `%s`.", show_expression(cx$expression))
  stop_weft(paste(c(heading, problem, instead), collapse = "\n"), "unsupported")
}

cite <- function(cx, message) sprintf("In `%s`: %s", show_expression(cx$expression), message)

c_string <- function(text) {
  bytes <- as.integer(charToRaw(enc2utf8(text)))
  is_plain <- bytes >= 32L & bytes < 127L & !bytes %in% utf8ToInt("\"\\?")
  characters <- sprintf("\\%03o", bytes)
  characters[is_plain] <- intToUtf8(bytes[is_plain], multiple = TRUE)
  paste0("\"", paste(characters, collapse = ""), "\"")
}

escape_percent <- function(text) gsub("%", "%%", text, fixed = TRUE)

# An error at run time unless the C condition holds. The message follows the R expression. In it, %d stands for
# `value`, which is C code for an integer, and %% for a percent sign.
fail_unless <- function(cx, condition, message, value = "0") {
  uses_header(cx, "weft/internal/require.h")
  cx$checks <- cx$checks + 1L
  text <- paste0(escape_percent(cite(cx, "")), message)
  emit(cx, "weft_require(", condition, ", ", c_string(text), ", ", value, ");")
}

# A warning, once a call, if the C condition holds for any item. The message is R's own, as "NaNs produced".
warn_if <- function(cx, condition, message) {
  cx$checks <- cx$checks + 1L
  text <- cite(cx, message)
  cx$warnings <- union(cx$warnings, text)
  emit(cx, "warned", match(text, cx$warnings), " |= ", condition, ";")
}

# Code that is never reached --------------------------------------------------------------------------------

# Gives the value of `code`, or NULL if it calls leave(). A promise that returns is R's cheapest jump.
unless_left <- function(cx, code) {
  outer <- cx$escape
  on.exit(cx$escape <- outer)
  delayedAssign("jump", return(NULL))
  cx$escape <- function() jump
  code
}

# Says that control does not go on from here, as after stop() or return().
leave <- function(cx) cx$escape()

fail_here <- function(cx, message, value = "0") {
  fail_unless(cx, "false", message, value)
  leave(cx)
}

# Translates `code` into a block that the caller may place or drop, and says what that block does.
translate_aside <- function(cx, code, parent = cx$block) {
  before <- c(cx$checks, cx$draws, cx$loops)
  block <- new_block(parent)
  value <- in_block(cx, block, unless_left(cx, code))
  list(
    block = block, value = value,
    checks = cx$checks > before[1L], draws = cx$draws > before[2L], loops = cx$loops > before[3L]
  )
}

# Learns what `code` gives, and keeps none of it.
probe <- function(cx, code) {
  counts <- mget(c("checks", "draws", "loops"), cx)
  aside <- translate_aside(cx, code)
  if (is.null(aside$value)) refuse(cx, "It is an error for every element.")
  list2env(counts, cx)
  aside
}
