# R's d, p, q and r functions, as calls of <weft/stats.h>. Their arguments and defaults are read from R's own.

# The parameters that each family has in C.
distribution_parameters <- list(
  norm = c("mean", "sd"), lnorm = c("meanlog", "sdlog"), unif = c("min", "max"), exp = "scale",
  gamma = c("shape", "scale"), chisq = "df", beta = c("shape1", "shape2"), t = "df", f = c("df1", "df2"),
  cauchy = c("location", "scale"), logis = c("location", "scale"), weibull = c("shape", "scale"),
  binom = c("size", "prob"), pois = "lambda", geom = "prob", nbinom = c("size", "prob"), nbinom_mu = c("size", "mu")
)

counting_families <- c("binom", "pois", "geom", "nbinom", "nbinom_mu")

distribution_rules <- function() {
  families <- setdiff(names(distribution_parameters), "nbinom_mu")
  sapply(c(outer(c("d", "p", "q", "r"), families, paste0)), distribution_rule, simplify = FALSE)
}

distribution_rule <- function(name) {
  defaults <- formals(getExportedValue("stats", name))
  flags <- intersect(names(defaults), c("log", "lower.tail", "log.p"))
  kind <- substr(name, 1L, 1L)
  apply <- function(cx) {
    given <- mget(intersect(names(defaults), names(match.call())), environment())
    family <- distribution_family(cx, substring(name, 2L), given)
    if (!is.null(given$rate) || family == "exp") given$scale <- scale_from_rate(cx, given)
    if (family == "gamma") defaults$scale <- 1
    wanted <- c(if (kind != "r") names(defaults)[1L], distribution_parameters[[family]])
    numbers <- lapply(wanted, given_or_default, cx, given, defaults)
    if (kind == "r") return(draw_from(cx, family, numbers))
    distribution_call(cx, kind, family, numbers, lapply(flags, given_or_default, cx, given, defaults))
  }
  formals(apply) <- c(formals(apply), defaults)
  new_rule(apply, "stats", flags, draws = kind == "r")
}

distribution_family <- function(cx, family, given) {
  if (!is.null(given$ncp)) refuse(cx, "Kernels have no non-central distributions.", "Leave out `ncp`.")
  for (pair in list(c("rate", "scale"), c("prob", "mu"))) {
    if (all(pair %in% names(given))) {
      refuse(cx, sprintf("It has both `%s` and `%s`.", pair[1L], pair[2L]), "Give one of them.")
    }
  }
  if (is.null(given[["mu"]])) family else "nbinom_mu"
}

scale_from_rate <- function(cx, given) {
  if (is.null(given$rate)) constant_scalar(1) else double_arithmetic(cx, "/", constant_scalar(1), given$rate)
}

given_or_default <- function(name, cx, given, defaults) {
  if (!is.null(given[[name]])) return(given[[name]])
  if (is.name(defaults[[name]])) refuse(cx, sprintf("The argument `%s` is missing, with no default.", name))
  constant_scalar(defaults[[name]])
}

# R truncates a flag to an integer, and takes NA for TRUE.
flag_code <- function(x) sprintf(if (has_double(x)) "!(fabs(%s) < 1)" else "%s != 0", x$code)

distribution_call <- function(cx, kind, family, numbers, flags) {
  uses_header(cx, "weft/stats.h")
  result <- double_call(cx, paste0(kind, family), numbers, vapply(flags, flag_code, ""))
  if (kind == "d" && family %in% counting_families) warn_of_fraction(cx, numbers[[1L]], list(result), "non-integer x")
  warn_of_new_nan(cx, result, numbers)
}

# R gives counts as integers, except those of rnbinom() with `mu`.
draw_from <- function(cx, family, numbers) {
  uses_header(cx, "weft/stats.h")
  uses_random(cx)
  draw <- double_call(cx, paste0("r", family), numbers)
  warn_if(cx, is_na_code(draw), "NAs produced")
  if (!family %in% setdiff(counting_families, "nbinom_mu")) return(draw)
  advice <- sprintf("the draw is too large for an integer. `q%s(runif(1), ...)` gives a double.", family)
  fail_unless(cx, sprintf("!(%s > INT_MAX)", draw$code), advice)
  unless_na(cx, "integer", paste0("(int)", draw$code), list(draw))
}
