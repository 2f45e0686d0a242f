#' Several devices, and clusters
#'
#' One call of [weft_map()], [weft_sum()] or [weft_objective()] can share its items among several devices, or among
#' the workers of a cluster. The function is the same. Each share is a run of items along the longest axis of `.n`.
#'
#' Results, names, warnings and errors are those of one device, and sums agree to rounding. Each item has the random
#' stream that it has on one device, and R's seed advances alike.
#'
#' # Devices
#'
#' `.device` may be a vector of names, or a list of names and [devices][weft_device()]. They work at the same time.
#'
#' Like devices get equal shares. Unlike ones are timed on a small part of the items, once a session for a function and
#' a size. So their shares, and the last bits of a sum, may differ between sessions. To fix the shares, give them as
#' a named vector: `.device = c(cuda = 9, cpu = 1)`.
#'
#' # Clusters
#'
#' `.cluster` is a cluster from [parallel::makeCluster()] or `mirai::make_cluster()`. Each worker needs the same
#' version of weft, and nothing has to be exported to it. Workers get equal shares. `.device` names the devices of each
#' worker, and by default is that worker's own default. The workers of one host divide its processors among them,
#' unless `WEFT_THREADS` is set there.
#'
#' # Data
#'
#' A vector, array or column that each item reads only at its own index, as `x[i]` or `X[i, ]`, is cut, and each
#' share gets its own rows. `length(x)` and `nrow(X)` are still those of the whole. Anything else goes whole to all.
#'
#' Workers keep the data of their last four maps and sums. Each call compares fingerprints, and sends only what has
#' changed. An objective's data go out once, and each call then sends the parameters alone. Workers drop them at the
#' first use of the cluster by weft after the objective has been garbage collected.
#'
#' # Failures
#'
#' A worker that dies, lacks weft or has another version of it gives an error of class `weft_error_cluster`. There is
#' never a partial result.
#'
#' After an interrupt, workers still finish their shares. A cluster of mirai can then be used again. One of parallel
#' has replies that were never read, so weft refuses it: stop it, and make another.
#'
#' @name weft_scaling
#' @examples
#' x <- faithful$waiting
#' weft_sum(length(x), function(i) x[i] / length(x), .device = c(cpu = 9, check = 1))
#'
#' \donttest{
#' cl <- parallel::makeCluster(2)
#' obj <- weft_objective(length(x), function(i, par) {
#'   -dnorm(x[i], par[1], exp(par[2]), log = TRUE)
#' }, .par = c(60, 2), .cluster = cl)
#' nlminb(obj$par, obj$fn, obj$gr, obj$he)$par
#' parallel::stopCluster(cl)
#' }
NULL
