# Runs a generated program in R and in weft, and shrinks one on which they differ.

# The one difference from R that the programs meet: a bad index is an error.
check_index <- function(x, index) {
  if (length(index) == 1 && !isTRUE(as.numeric(index) >= 1 && as.numeric(index) < length(x) + 1)) stop("bad index")
}

strict_indexing <- list(
  "[" = function(x, ...) {
    written <- as.character(match.call(expand.dots = FALSE)$...)
    is_given <- nzchar(written) & !grepl("^-[0-9]+L?$", written) # A minus that is written out drops, as in R.
    for (k in which(is_given)) check_index(if (...length() == 1) x else seq_len(dim(x)[k]), ...elt(k))
    x[...]
  },
  "[<-" = function(x, index, value) {
    check_index(x, index)
    replace(x, index, value)
  }
)

main_function <- function(program, overrides = list()) {
  scope <- list2env(c(program$data, overrides, coarse = coarse, digest = digest), parent = asNamespace("stats"))
  for (name in names(program$functions)) scope[[name]] <- `environment<-`(program$functions[[name]], scope)
  scope$main
}

weft_entries <- list(vectorize = weft_vectorize, map = weft_map, sum = weft_sum)

r_entries <- list(
  vectorize = Vectorize,
  map = function(n, f) sapply(seq_len(n), f),
  sum = function(n, f) Reduce(`+`, lapply(seq_len(n), f))
)

run_program <- function(program, entries, overrides = list()) {
  f <- main_function(program, overrides)
  data <- program$data
  outcome_of(switch(program$entry,
    vectorize = entries$vectorize(f)(data$xs, data$ks, data$flags),
    map = entries$map(generated_items, f),
    sum = entries$sum(generated_items, function(i) pmax(coarse(f(i)), -2e4, na.rm = TRUE)) # Exact in any order.
  ))
}

# Compiling each function to byte code would take longer than running it.
run_in_r <- function(program) {
  level <- compiler::enableJIT(0)
  on.exit(compiler::enableJIT(level))
  run_program(program, r_entries, strict_indexing)
}

without_nan <- function(x) replace(x, is.na(x), NA)

# NULL if there is none.
outcome_difference <- function(actual, expected) {
  if (!is.null(actual$error)) {
    is_expected <- !is.null(expected$error) && inherits(actual$error, "weft_error_fault")
    return(if (!is_expected) paste("weft fails:", sub("\n.*", "", conditionMessage(actual$error))))
  }
  if (!is.null(expected$error)) return(paste("only R fails:", conditionMessage(expected$error)))
  if (typeof(actual$value) != typeof(expected$value)) return("the types differ")
  if (!identical(without_nan(actual$value), without_nan(expected$value))) return("the values differ")
  if (actual$warns != expected$warns) if (actual$warns) "only weft warns" else "only R warns"
}

program_difference <- function(program) outcome_difference(run_program(program, weft_entries), run_in_r(program))

# Every expression that is one step simpler: a statement is dropped, or a call gives way to an argument.
simpler_expressions <- function(code) {
  if (!is.call(code)) return(list())
  at <- Filter(function(k) !identical(as.character(code[k]), ""), seq_along(code)[-1])
  is_block <- identical(code[[1]], as.name("{"))
  dropped <- if (is_block && length(at) > 1) lapply(at, function(k) code[-k])
  inner <- lapply(at, function(k) lapply(simpler_expressions(code[[k]]), function(part) `[[<-`(code, k, part)))
  c(dropped, as.list(code)[at], unlist(inner, recursive = FALSE))
}

# A simpler program must still run in R, or fail there as the first did. A loop that has lost its counter is cut off.
shrink_program <- function(program, difference) {
  r_failure <- function(program) {
    setTimeLimit(elapsed = 1)
    on.exit(setTimeLimit())
    run_in_r(program)$error$message
  }
  failure <- r_failure(program)
  for (name in rev(names(program$functions))) {
    candidates <- c(0, simpler_expressions(body(program$functions[[name]])))
    k <- 1
    while (k <= length(candidates)) {
      trial <- program
      body(trial$functions[[name]]) <- candidates[[k]]
      if (identical(r_failure(trial), failure) && identical(program_difference(trial), difference)) {
        program <- trial
        candidates <- simpler_expressions(candidates[[k]])
        k <- max(k %/% 2, 1)
      } else {
        k <- k + 1
      }
    }
  }
  program
}

describe_program <- function(program, difference) {
  sources <- vapply(program$functions, function(f) paste(deparse(f, width.cutoff = 110), collapse = "\n"), "")
  paste(c(sprintf("Seed %d: %s", program$seed, difference), paste(names(sources), "<-", sources)), collapse = "\n")
}

expect_program_agrees <- function(program) {
  difference <- program_difference(program)
  if (is.null(difference)) return(succeed())
  if (Sys.getenv("WEFT_RANDOM_SHRINK") == "1") program <- shrink_program(program, difference)
  fail(describe_program(program, difference))
}
