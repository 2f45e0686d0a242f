# R functions as kernels, beside base R in the same run.
#
#   Rscript bench/functions.R [DEVICE]
#
# A figure is the median of several rounds, from R vector to R vector. The two sides take turns.
library(weft)

device <- c(commandArgs(trailingOnly = TRUE), "cpu")[1]
options(weft.device = device)
rounds <- 5
n <- 2e6

seconds_of <- function(run) {
  gc()
  start <- Sys.time()
  run()
  as.numeric(Sys.time() - start, units = "secs")
}

# The run whose results are compared also warms up.
race <- function(name, theirs, ours, agree) {
  if (!agree(ours(), theirs())) stop("weft and R disagree on ", name, ".")
  apply(replicate(rounds, c(r = seconds_of(theirs), weft = seconds_of(ours))), 1, median)
}

close_to <- function(tolerance) {
  function(ours, theirs) length(ours) == length(theirs) && all(abs(ours - theirs) <= tolerance * abs(theirs))
}
same_distribution <- function(ours, theirs) suppressWarnings(ks.test(ours, theirs))$p.value > 1e-6

report <- function(name, count, seconds) {
  ratio <- seconds[["r"]] / seconds[["weft"]]
  writeLines(sprintf(
    "%-10s %8.0e %10.1f %10.1f %8.1f", name, count, 1e3 * seconds[["r"]], 1e3 * seconds[["weft"]], ratio
  ))
  ratio
}

# `f` is vectorised already, so R runs it as it is.
time_function <- function(name, f, ..., tolerance = 1e-12) {
  compiled <- weft_vectorize(f)
  report(name, length(..1), race(name, function() f(...), function() compiled(...), close_to(tolerance)))
}

time_generator <- function(name, all_draws, one_draw) {
  report(name, n, race(name, all_draws, function() weft_map(n, one_draw), same_distribution))
}

set.seed(1)
normal <- rnorm(n)
uniform <- runif(n)
positive <- rgamma(n, 2.5)
means <- runif(n, 1, 20)
counts <- rpois(n, means)

writeLines(c(format(weft_device()), sprintf("%-10s %8s %10s %10s %8s", "", "values", "R, ms", "weft, ms", "ratio")))
ratios <- c(
  time_function("dnorm", function(x) dnorm(x), normal),
  time_function("pnorm", function(x) pnorm(x), normal),
  time_function("qnorm", function(p) qnorm(p), uniform, tolerance = 1e-10),
  # Near its zeros, R's own relative error is larger.
  time_function("lgamma", function(x) lgamma(x), positive, tolerance = 1e-8),
  time_function("dpois", function(x, mean) dpois(x, mean), counts, means),
  time_function("pgamma", function(x) pgamma(x, 2.5), positive),
  time_function("pbeta", function(x) pbeta(x, 2.5, 3.5), uniform),
  time_function("qgamma", function(p) qgamma(p, 2.5), uniform[seq_len(n / 10)], tolerance = 1e-10),
  time_generator("rnorm", function() rnorm(n), function(i) rnorm(1)),
  time_generator("rgamma", function() rgamma(n, 2.5), function(i) rgamma(1, 2.5))
)
writeLines(sprintf("Geometric mean %.1f, least %.1f\n", exp(mean(log(ratios))), min(ratios)))

run_chain <- function(chain, steps) {
  x <- 0
  current <- dnorm(x, 3, 2, log = TRUE)
  for (step in seq_len(steps)) {
    proposal <- rnorm(1, x, 4)
    proposed <- dnorm(proposal, 3, 2, log = TRUE)
    if (log(runif(1)) < proposed - current) {
      x <- proposal
      current <- proposed
    }
  }
  x
}
byte_compiled <- compiler::cmpfun(run_chain)
chains <- 256
steps <- 1000
invisible(report("Metropolis", chains * steps, race(
  "Metropolis",
  function() vapply(seq_len(chains), byte_compiled, 0, steps = steps),
  function() weft_map(chains, run_chain, steps = steps),
  same_distribution
)))

# In a fresh R with an empty cache, from before the package is loaded.
first_call <- function() {
  code <- paste(
    "start <- Sys.time()",
    "y <- weft::weft_vectorize(function(x) dnorm(x))(1:1000 / 100)",
    "seconds <- as.numeric(Sys.time() - start, units = 'secs')",
    "stopifnot(all.equal(y, dnorm(1:1000 / 100)))",
    "cat(seconds)",
    sep = "; "
  )
  caches <- c("WEFT_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
  settings <- paste0(c(caches, "WEFT_DEVICE"), "=", shQuote(c(tempfile(caches), device)))
  printed <- system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), stdout = TRUE, env = settings)
  if (!is.null(attr(printed, "status"))) stop("The first call failed.")
  as.numeric(printed)
}
writeLines(sprintf("\nA first call with dnorm: %.2f s", median(replicate(3, first_call()))))
