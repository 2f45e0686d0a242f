# Compares element-wise calls with R, over every combination of their variables' values.

with_negatives <- function(x) c(x, -x)

awkward_doubles <- c(with_negatives(c(0, 0.1, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 10, 1e-20, 2^31, 1e300, Inf)), NA, NaN)
awkward_integers <- c(0L, with_negatives(c(1L, 2L, 7L, 31L, 32L, 46341L, 2147483646L, 2147483647L)), NA)
awkward_logicals <- c(TRUE, FALSE, NA)

awkward_values <- list(
  x = awkward_doubles, y = awkward_doubles, z = awkward_doubles, j = awkward_integers, k = awkward_integers,
  p = awkward_logicals, q = awkward_logicals
)

# Each template with each name in place of `f`.
calls_of <- function(names, ...) {
  templates <- as.list(substitute(list(...)))[-1]
  with_name <- function(name) lapply(templates, function(call) do.call(substitute, list(call, list(f = as.name(name)))))
  unlist(lapply(names, with_name))
}

# The value or the error, and whether there was a warning.
outcome_of <- function(code) {
  warns <- FALSE
  note <- function(warning) {
    warns <<- TRUE
    invokeRestart("muffleWarning")
  }
  tryCatch(list(value = withCallingHandlers(code, warning = note), warns = warns), error = function(e) list(error = e))
}

# One function for all the calls, since a compile is dear. It gives the value of one call, and that value's type.
pack_calls <- function(calls, variables) {
  reads <- lapply(variables, function(name) bquote(.(as.name(name)) <- grid[[.(name)]][i]))
  cases <- lapply(seq_along(calls), function(k) {
    bquote(if (chosen == .(k)) {
      value <- .(calls[[k]])
      number <- as.numeric(value)
      type <- if (is.logical(value)) 1 else if (is.integer(value)) 2 else 3
    })
  })
  packed <- function(i, chosen, grid) NULL
  body(packed) <- as.call(c(as.name("{"), reads, quote(number <- type <- 0), cases, quote(c(number, type))))
  packed
}

# With no tolerance, zeros must have the same sign.
is_same_number <- function(actual, expected, tolerance) {
  is_equal <- actual == expected & (tolerance > 0 | 1 / actual == 1 / expected)
  is_near <- is.finite(expected) & abs(actual - expected) < tolerance * (abs(expected) + 1e-300)
  (is.na(actual) & is.na(expected)) | (is_equal | is_near) %in% TRUE
}

# `run` gives weft's outcome for some rows of the grid. NULL if there is no difference.
call_difference <- function(call, grid, run, tolerance) {
  at <- function(row) paste(deparse(as.list(grid[row, all.vars(call), drop = FALSE])), collapse = "")
  in_r <- function(rows) outcome_of(eval(call, lapply(grid, `[`, rows), asNamespace("stats")))
  rows <- seq_len(nrow(grid))
  whole <- in_r(rows)
  # R takes only the first element of a flag, so each row is a call of its own where that or a warning matters.
  each <- if (whole$warns || any(names(call) %in% c("log", "lower.tail", "log.p"))) lapply(rows, in_r) else list(whole)
  expected <- unlist(lapply(each, `[[`, "value"))
  loud <- which(vapply(each, `[[`, NA, "warns"))

  actual <- run(rows)$value
  type <- scalar_types[actual[2, 1]]
  if (type != typeof(expected)) return(sprintf("is %s, not %s", type, typeof(expected)))
  wrong <- which(!is_same_number(actual[1, ], expected, tolerance))[1]
  if (!is.na(wrong)) return(sprintf("is %.17g, not %.17g, at %s", actual[1, wrong], expected[wrong] + 0, at(wrong)))

  quiet <- setdiff(rows, loud)
  if (length(quiet) && run(quiet)$warns) return(paste("warns at", at(Find(function(row) run(row)$warns, quiet))))
  if (!is_wide_run && length(loud) > 3) loud <- loud[round(seq(1, length(loud), length.out = 3))]
  silent <- Find(function(row) !run(row)$warns, loud)
  if (!is.null(silent)) paste("does not warn at", at(silent))
}

# `...` replaces the values of variables. `where` picks rows of the grid.
expect_rules <- function(calls, ..., tolerance = 0, where = function(grid) TRUE) {
  variables <- unique(unlist(lapply(calls, all.vars)))
  values <- utils::modifyList(awkward_values, list(...))[variables]
  packed <- pack_calls(calls, variables)
  for (k in seq_along(calls)) {
    unused <- setdiff(variables, all.vars(calls[[k]]))
    grid <- expand.grid(replace(values, unused, lapply(values[unused], `[`, 1)))
    grid <- grid[where(grid), , drop = FALSE]
    run <- function(rows) {
      # With a spare row, since a vector of one would be translated anew.
      outcome <- outcome_of(weft_map(length(rows), packed, k, lapply(grid, `[`, c(rows, 1))))
      if (is.null(outcome$error)) outcome else stop(outcome$error)
    }
    difference <- call_difference(calls[[k]], grid, run, tolerance)
    expect(is.null(difference), sprintf("`%s` %s.", deparse(calls[[k]]), toString(difference)))
  }
}
