#' What an R function may contain to run as a kernel
#'
#' [weft_vectorize()], [weft_map()], [weft_sum()] and [weft_kernel()] translate plain R. Types come from the values.
#' What cannot be translated is refused before anything runs, with an error of class `weft_error_unsupported` that
#' shows the expression.
#'
#' # Values
#'
#' Doubles, integers and logicals, with `NA`, as scalars, vectors, matrices and arrays; factors, as indices; and
#' [buffers][weft_buffer()]. They may be arguments, variables of an enclosing scope, or elements of lists and data
#' frames. Dates, times, integer64 and other classes are refused: convert them outside the function.
#'
#' # Functions
#'
#' * Control: `if`, `for`, `while`, `repeat`, `break`, `next`, `return()`, `switch()`, `ifelse()`, `stop()`,
#'   `stopifnot()` and `warning()`.
#' * Your own helpers, with default and named arguments; `sapply()`, `vapply()` and `replicate()`.
#' * The operators, the Math group, `atan2()`, `beta()`, `choose()`, `factorial()` and their logarithms, `pmin()`,
#'   `pmax()`, `bitwAnd()` and its relatives, `is.na()` and its relatives, and `as.numeric()` and its relatives.
#' * The `d`, `p`, `q` and `r` functions for `norm`, `lnorm`, `unif`, `exp`, `gamma`, `chisq`, `beta`, `t`, `f`,
#'   `cauchy`, `logis`, `weibull`, `binom`, `pois`, `geom` and `nbinom`, without `ncp`; `sample()` and `sample.int()`.
#' * Indexing, and assignment to elements of local vectors.
#' * `c()`, `:`, `seq()`, `seq_len()`, `seq_along()`, `numeric()`, `rep()`, `matrix()`, `array()`, `list()`,
#'   `length()`, `dim()`, `nrow()` and `ncol()`.
#' * `sum()`, `prod()`, `min()`, `max()`, `range()`, `mean()`, `any()`, `all()`, `var()`, `sd()`, `cov()`, `cor()`,
#'   `median()`, `which()`, `which.min()`, `which.max()`, `rev()`, `diff()` and `sort()`.
#' * `%*%`, `crossprod()`, `tcrossprod()`, `t()`, `rowSums()` and its relatives.
#'
#' Vector arithmetic is fused, so `sum((X[i, ] - X[j, ])^2)` is one loop with no temporary. A vector that must be
#' stored needs a bound on its length that is known before the launch. Every item's result has the same length.
#'
#' # Differences from R
#'
#' * A scalar index that is zero, negative, `NA` or too large is an error.
#' * Sums are in double, not long double. Maths agrees with R's to rounding.
#' * Branches promote to a common type: `if (a) 1L else 2.5` is always double.
#' * Whether arithmetic on both `NA` and `NaN` gives one or the other is unspecified.
#' * Only names that all items share are kept: those of `c(low = a, high = b)`, but not that of `x[i]`.
#' * Each warning comes once a call. If there are several errors, any one of them is given.
#' * Draws match R's in distribution. Each call that draws advances R's seed, so [set.seed()] reproduces it.
#'
#' @name weft_translation
#' @examples
#' # A bootstrap of the mean.
#' x <- faithful$eruptions
#' set.seed(1)
#' sd(weft_map(1000, function(i) mean(x[sample.int(length(x), length(x), replace = TRUE)])))
#'
#' try(weft_map(3, function(i) paste("item", i)))
#' try(weft_map(length(x), function(i) x[i + 1] - x[i]))
NULL
