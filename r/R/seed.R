#' A seed for a kernel's random numbers
#'
#' Takes a seed from R's generator, and advances it, so that [set.seed()] reproduces what a kernel draws. Pass
#' it to `set_seed()` of `<weft/random.h>`, with a different stream for each item. R functions that run as
#' kernels are seeded in this way by themselves.
#'
#' @return A whole number from 0 to 2^53 - 1, which fits a `ulong` parameter.
#' @examples
#' m <- weft_module("
#'   #include <weft/random.h>
#'   kernel void normals(global double *out, ulong seed) {
#'     set_seed(seed, get_global_id(0));
#'     out[get_global_id(0)] = norm_rand();
#'   }")
#' set.seed(1)
#' m$normals(numeric(4), weft_seed(), .range = 4)$out
#' @export
weft_seed <- function() {
  # Some of R's generators give only 30 bits at a time.
  parts <- floor(stats::runif(2L) * c(2^26, 2^27))
  parts[[1L]] * 2^27 + parts[[2L]]
}
