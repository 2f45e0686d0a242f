# Random R functions, for test-generated.R.
#
# A scope lists the names that hold each type: `double`, `integer` and `logical` for single values, and `doubles`
# and `integers` for vectors of three. Every expression has one type whichever way its branches go, and a result
# that R and a device may round differently goes through coarse(). So the two must agree exactly.

generated_items <- 24L

pick <- function(x) x[[sample.int(length(x), 1)]]
chance <- function(p) stats::runif(1) < p

coarse <- function(x) floor(pmin(pmax(x, -1e4), 1e4) * 64 + 0.3137) / 64

generated_literals <- list(
  double = list(0, 1, 2, 3, 0.5, 0.1, quote(-1), quote(-1.75), 1000, quote(pi), quote(rate), Inf, NaN, NA_real_),
  integer = list(0L, 1L, 2L, 3L, 7L, quote(size), quote(-1L), quote(-5L), 50000L, 2147483647L, NA_integer_),
  logical = list(TRUE, FALSE, TRUE, FALSE, NA)
)

# The grammar. A name in capitals stands for a random expression of that kind.
generated_forms <- list(
  double = expression(
    DOUBLE + ANY, ANY - DOUBLE, DOUBLE * ANY, ANY / ANY, -DOUBLE, DOUBLE^2, DOUBLE * DOUBLE + DOUBLE, abs(DOUBLE),
    sqrt(abs(ANY)), sqrt(ANY), floor(ANY), ceiling(ANY), trunc(ANY), round(ANY), sign(ANY), as.numeric(ANY),
    round(coarse(ANY), 1), signif(coarse(ANY), 2), coarse(ANY) %% 2.5, coarse(ANY) %/% coarse(ANY),
    coarse(ANY) %% coarse(ANY), coarse(coarse(ANY)^coarse(ANY)), coarse(exp(ANY)), coarse(log(ANY)), coarse(cos(ANY)),
    coarse(log1p(abs(ANY))), coarse(tanh(ANY)), coarse(atan2(ANY, ANY)), coarse(dnorm(ANY, ANY, log = TRUE)),
    coarse(plogis(q = ANY, lower.tail = FALSE)), pmin(DOUBLE, ANY), pmax(ANY, DOUBLE, na.rm = TRUE), min(DOUBLE, ANY),
    max(DOUBLES), min(DOUBLES, ANY), coarse(sum(DOUBLES)), coarse(sum(DOUBLES, na.rm = TRUE)), coarse(prod(VECTOR)),
    coarse(mean(VECTOR)), coarse(sum(DOUBLES %*% VECTOR)), max(xs[ROW:ROW]), coarse(sum(wide[, COLUMN])),
    xs[ROW], xs[[ROW]], wide[ROW, COLUMN], cube[COLUMN, 2, COLUMN], frame$weight[ROW], effects[group[ROW]],
    settings$step, settings[["values"]][COLUMN], DOUBLES[COLUMN], as.numeric(ifelse(LOGICAL, ANY, ANY)),
    if (TEST) DOUBLE else DOUBLE, as.numeric(if (TEST) ANY else ANY)
  ),
  integer = expression(
    WHOLE + WHOLE, WHOLE - WHOLE, WHOLE * WHOLE, WHOLE %% WHOLE, WHOLE %/% WHOLE, -WHOLE, abs(WHOLE), as.integer(ANY),
    pmin(INTEGER, WHOLE), pmax(WHOLE, INTEGER), max(INTEGER, WHOLE), min(INTEGERS), sum(INTEGERS %% 100L),
    sum(LOGICALS), sum(LOGICALS, na.rm = TRUE), bitwAnd(INTEGER, INTEGER), bitwXor(INTEGER, INTEGER), ks[ROW],
    counts[ROW, COLUMN], frame$count[ROW], INTEGERS[COLUMN], length(VECTOR), nrow(wide), ncol(counts), length(xs),
    as.integer(ifelse(LOGICAL, INTEGER, WHOLE)), if (TEST) INTEGER else INTEGER
  ),
  logical = expression(
    ANY < ANY, ANY <= ANY, ANY > ANY, ANY >= ANY, ANY == ANY, ANY != ANY, !ANY, ANY & ANY, ANY | ANY,
    LOGICAL && LOGICAL, LOGICAL || LOGICAL, xor(ANY, ANY), is.na(ANY), is.finite(ANY), is.infinite(ANY),
    is.nan(xs[ROW]), isTRUE(ANY), isFALSE(LOGICAL), as.logical(ANY), any(LOGICALS), all(LOGICALS),
    all(LOGICALS, na.rm = TRUE), flags[ROW], LOGICALS[COLUMN], if (TEST) LOGICAL else LOGICAL
  ),
  doubles = expression(
    wide[ROW, ], xs[2:4], settings$values, cube[, 1, COLUMN], c(DOUBLE, ANY, ANY), c(ANY, DOUBLES[2:3]), numeric(3),
    DOUBLES + VECTOR, VECTOR * DOUBLE, ANY - DOUBLES, VECTOR / VECTOR, abs(DOUBLES), coarse(exp(VECTOR)),
    pmax(DOUBLES, ANY), DOUBLES[3:1], as.numeric(ifelse(LOGICALS, VECTOR, ANY)), if (TEST) DOUBLES else DOUBLES
  ),
  integers = expression(
    counts[ROW, ], ks[5:7], 1:3, seq_len(3), c(INTEGER, WHOLE, WHOLE), INTEGERS + WHOLE, INTEGERS * LOGICALS, -INTEGERS
  ),
  logicals = expression(VECTOR > ANY, VECTOR == VECTOR, is.na(VECTOR), !VECTOR, LOGICALS & LOGICAL, flags[1:3])
)

# What the functions capture. Half the data sets have no missing value, so that ordinary numbers get far.
generated_data <- function() {
  n <- generated_items
  is_awkward <- chance(0.5)
  draw <- function(count, usual, awkward) {
    values <- sample(usual, count, replace = TRUE)
    if (is_awkward) values[sample.int(count, count %/% 5)] <- sample(awkward, count %/% 5, replace = TRUE)
    values
  }
  doubles <- function(count) draw(count, c(-8:8, -20:20 / 8, stats::rnorm(20)), c(NA, NaN, Inf, -Inf, 3e9, 0))
  integers <- function(count) draw(count, -4:9, c(NA, 2147483647L, -2147483647L, 46341L))
  list(
    xs = doubles(n), ks = integers(n), flags = draw(n, c(TRUE, FALSE), c(NA, NA)), effects = doubles(3),
    wide = matrix(doubles(3 * n), n), counts = matrix(integers(3 * n), n), cube = array(doubles(18), c(3, 2, 3)),
    group = factor(sample(3, n, replace = TRUE), 1:3, c("c", "b", "a")), rate = doubles(5)[1], size = integers(5)[1],
    frame = data.frame(weight = doubles(n), count = integers(n)), settings = list(step = 0.25, values = doubles(3))
  )
}

fill_form <- function(form, scope, depth) {
  if (is.call(form)) return(as.call(lapply(form, fill_form, scope, depth)))
  if (!is.name(form) || !grepl("^[A-Z]+$", as.character(form))) return(form)
  random_expression(tolower(form), scope, depth - 1)
}

# Now and then a test may be NA, and an index out of range.
random_index <- function(extent, scope, depth) {
  if (chance(0.005)) return(random_expression("integer", scope, depth))
  if (extent == generated_items && "i" %in% scope$integer && chance(0.8)) return(quote(i))
  if (depth <= 0 || chance(0.5)) return(pick(list(sample.int(extent, 1), as.numeric(sample.int(extent, 1)))))
  bquote(pmax(.(random_expression("integer", scope, depth)) %% .(extent), 0L, na.rm = TRUE) + .(pick(list(1, 1L))))
}

random_test <- function(scope, depth) {
  test <- random_expression("logical", scope, max(depth, 1))
  if (chance(0.6)) test <- fill_form(pick(expression(DOUBLE > ANY, ANY <= WHOLE, INTEGER %% 2L == 0)), scope, 1)
  if (chance(0.04)) test else call("isTRUE", test)
}

random_leaf <- function(type, scope) {
  if (length(scope[[type]]) && chance(0.7)) return(as.name(pick(scope[[type]])))
  if (type %in% scalar_types && chance(0.5)) return(pick(generated_literals[[type]]))
  fill_form(scope = scope, depth = 0, switch(type,
    double = quote(xs[ROW]),
    integer = quote(ks[ROW]),
    logical = quote(flags[ROW]),
    doubles = quote(wide[ROW, ]),
    integers = quote(counts[ROW, ]),
    logicals = quote(flags[1:3])
  ))
}

random_helper_call <- function(helper, scope, depth) {
  arguments <- lapply(helper$parameters, random_expression, scope, depth - 1)
  if (chance(0.4)) arguments$c <- NULL
  as.call(c(as.name(helper$name), if (chance(0.5)) unname(arguments) else sample(arguments)))
}

random_expression <- function(kind, scope, depth) {
  type <- switch(kind,
    test = return(random_test(scope, depth)),
    row = return(random_index(generated_items, scope, depth)),
    column = return(random_index(3L, scope, depth)),
    any = pick(c("double", "double", scalar_types)),
    whole = pick(c("integer", "integer", "logical")),
    vector = pick(c("doubles", "doubles", "integers")),
    kind
  )
  if (depth <= 0 || chance(0.15)) return(random_leaf(type, scope))
  helpers <- Filter(function(helper) helper$type == type, scope$helpers)
  if (length(helpers) && chance(0.3)) return(random_helper_call(pick(helpers), scope, depth))
  fill_form(pick(generated_forms[[type]]), scope, depth)
}

random_assignment <- function(scope) {
  name <- pick(names(scope$locals))
  type <- scope$locals[[name]]
  if (type %in% scalar_types || chance(0.4)) return(call("<-", as.name(name), random_expression(type, scope, 3)))
  element <- call("[", as.name(name), random_expression("column", scope, 1))
  call("<-", element, random_expression(if (type == "doubles") "any" else "whole", scope, 2))
}

as_block <- function(statements) as.call(c(as.name("{"), statements))

random_statements <- function(scope, depth) {
  replicate(pick(1:2) + (depth > 1), random_statement(scope, depth), simplify = FALSE)
}

random_for <- function(scope, depth) {
  over <- pick(expression(1:3, 3:1, seq_len(COLUMN - 1), COLUMN:COLUMN, seq_along(VECTOR), INTEGERS, DOUBLES))
  type <- if (identical(over, quote(DOUBLES))) "double" else "integer"
  over <- fill_form(over, scope, 2)
  name <- paste0("j", depth)
  scope[[type]] <- c(scope[[type]], name, name)
  scope$is_in_loop <- TRUE
  call("for", as.name(name), over, as_block(random_statements(scope, depth - 1)))
}

# A counter ends the loop, if its test does not.
random_open_loop <- function(scope, depth) {
  counter <- as.name(paste0("n", depth))
  scope$integer <- c(scope$integer, as.character(counter))
  test <- bquote(.(counter) < 4L && .(random_test(scope, 2)))
  scope$is_in_loop <- TRUE
  body <- c(bquote(.(counter) <- .(counter) + 1L), random_statements(scope, depth - 1))
  loop <- if (chance(0.5)) {
    call("while", test, as_block(body))
  } else {
    call("repeat", as_block(c(bquote(if (!.(test)) break), body)))
  }
  as_block(c(call("<-", counter, 0L), loop))
}

random_statement <- function(scope, depth) {
  if (depth <= 0 || chance(0.4)) return(random_assignment(scope))
  block <- function() as_block(random_statements(scope, depth - 1))
  test <- random_test(scope, 2)
  switch(pick(c("if", "else", "for", "for", "open", "return", if (scope$is_in_loop) c("jump", "jump"), "stop")),
    "if" = call("if", test, block()),
    "else" = call("if", test, block(), block()),
    "for" = random_for(scope, depth),
    open = random_open_loop(scope, depth),
    return = call("if", test, call("return", random_expression(scope$result, scope, 2))),
    jump = call("if", test, call(pick(c("break", "next")))),
    stop = bquote(if (.(test) && isTRUE(.(random_expression("double", scope, 1)) == 2)) stop("two"))
  )
}

# `parameters` gives each one's type. The result depends on every local variable.
random_function <- function(parameters, result, helpers, depth) {
  scope <- list(helpers = helpers, result = result, is_in_loop = FALSE)
  for (name in names(parameters)) scope[[parameters[[name]]]] <- c(scope[[parameters[[name]]]], name, name)
  statements <- list()
  for (name in paste0("v", seq_len(pick(1:2) + depth))) {
    type <- pick(c(scalar_types, "double", "doubles", "integers"))
    statements <- c(statements, call("<-", as.name(name), random_expression(type, scope, 2)))
    scope[[type]] <- c(scope[[type]], name, name)
    scope$locals[[name]] <- type
  }
  statements <- c(statements, random_statements(scope, depth))
  value <- random_expression(result, scope, 2)
  for (name in names(scope$locals)) {
    part <- as.name(name)
    if (!scope$locals[[name]] %in% scalar_types) part <- call("[", part, pick(1:3))
    part <- call("digest", part)
    value <- if (result == "logical") bquote(xor(.(value), .(part) %% 3L)) else call("-", value, part)
  }
  formals <- rep(alist(x = ), length(parameters)) # nolint: spaces_inside_linter.
  as.function(c(stats::setNames(formals, names(parameters)), as_block(c(statements, value))))
}

# A small integer that is never missing, so that one NA does not hide every other value.
digest <- function(x) if (is.na(x)) 77L else as.integer(pmin(pmax(x * 16, -1e5), 1e5))

# The functions of a program, of which `main` is the last, and their data.
generated_program <- function(seed) {
  withr::local_seed(seed, .rng_kind = "Mersenne-Twister", .rng_sample_kind = "Rejection")
  program <- list(seed = seed, data = generated_data(), functions = list())
  helpers <- list()
  for (name in sprintf("helper%d", seq_len(pick(0:2)))) {
    parameters <- list(a = pick(c(scalar_types, "doubles")), b = pick(scalar_types), c = "double")
    helper <- list(name = name, type = pick(c(scalar_types, "doubles")), parameters = parameters)
    f <- random_function(parameters, helper$type, helpers, pick(0:1))
    formals(f)$c <- pick(expression(2, b / 2, rate))
    program$functions[[name]] <- f
    helpers <- c(helpers, list(helper))
  }
  program$entry <- pick(c("map", "map", "map", "vectorize", "sum"))
  is_vectorized <- program$entry == "vectorize"
  parameters <- if (is_vectorized) list(x = "double", k = "integer", b = "logical") else list(i = "integer")
  result <- pick(c(scalar_types, "double", "double", "integer", if (!is_vectorized) "doubles"))
  program$functions$main <- random_function(parameters, result, helpers, 2)
  program
}
