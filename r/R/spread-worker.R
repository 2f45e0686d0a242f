# A worker's side of a job on a cluster. See spread-cluster.R. Both sides have the same version of weft.
#
# A request has:
#   id, task          The job to run, and what to run it with. Without an id, there is nothing to do.
#   devices           As the user named them. Calls of an objective leave them out.
#   leases            The ids of the objectives that are still in use.
#   answered          Pieces that need not be run.
#   job, piece, data  A piece to keep, with those of its data, by key, that the worker was thought to lack.
#   hosts             With those, the host of each piece.
#   only_keep         TRUE if that piece is not to be run yet.
# A reply has `pieces` and their `outcomes`; or the keys that are `held`; or a `failure`. It also has any `warnings`,
# and the number of the `last_piece` that the worker was given or ran.

# `kept` has a holding for each job, the latest first: its `id`, `job`, `devices`, `data` and `sizes` by key,
# `shares` by piece, `ticket` and number of `threads`.
worker <- list2env(list(kept = list(), last_piece = .Machine$integer.max), parent = emptyenv())

# How many of the latest maps and sums keep their data.
most_kept <- 4L

serve_request <- function(request) {
  warnings <- character()
  note <- function(warning) {
    warnings <<- c(warnings, conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  failure <- function(kind, message, argument = NULL) {
    list(failure = list(kind = kind, message = message, argument = argument))
  }
  sizes <- kept_sizes()
  reply <- tryCatch(
    withCallingHandlers(answer_request(request), warning = note),
    weft_error = function(error) failure(sub("weft_error_", "", class(error)[1L]), error$message, error$argument),
    error = function(error) failure("system", conditionMessage(error)),
    # The master would wait for ever for a worker that was interrupted alone.
    interrupt = function(condition) failure("cancelled", "The work was interrupted.")
  )
  collect_dropped(sizes)
  c(reply, list(warnings = warnings, last_piece = worker$last_piece))
}

answer_request <- function(request) {
  worker$kept <- Filter(function(held) !is_objective(held) || as.double(held$id) %in% request$leases, worker$kept)
  if (is.null(request$id)) return()
  on.exit(.Call(ffi_set_threads, default_threads()))
  is_leased_call <- !"devices" %in% names(request)
  devices <- if (!is_leased_call) open_devices(request$devices$names)
  usable <- Filter(function(held) is_leased_call || identical(held$devices, devices), worker$kept)
  holding <- Find(function(held) held$id == request$id, usable)
  data <- c(request$data, do.call(c, lapply(usable, `[[`, "data")))

  if (!is.null(request$piece)) {
    can_take <- all(request$piece$keys %in% c(NA, names(data)))
    holding <- if (can_take) take_piece(request, holding, devices, data)
  }
  if (is.null(holding)) return(list(held = unique(names(data))))
  keep_first(holding)

  pieces <- request$piece$number
  if (is.null(pieces)) pieces <- setdiff(which(lengths(holding$shares) > 0L), request$answered)
  if (isTRUE(request$only_keep) || !length(pieces)) return(list(pieces = pieces))
  worker$last_piece <- pieces[1L]
  .Call(ffi_set_threads, holding$threads)
  outcomes <- lapply(holding$shares[pieces], run_shares, job = holding$job, task = request$task)
  list(pieces = pieces, outcomes = outcomes, held = if (!is_leased_call) unique(names(data)))
}

# ---- Taking a piece ----

take_piece <- function(request, holding, devices, data) {
  piece <- request$piece
  worker$last_piece <- piece$number
  # One exchange may bring a worker of mirai several pieces.
  if (!identical(holding$ticket, request$ticket)) holding <- new_holding(request, devices)
  job <- holding$job
  .Call(ffi_set_threads, holding$threads)

  # One device can use the kept buffers as they are. Several get their parts from vectors.
  is_alone <- length(devices) == 1L
  for (at in which(!is.na(piece$keys))) {
    key <- piece$keys[at]
    if (is_alone && !is_buffer(data[[key]])) data[[key]] <- private_copy(data[[key]], job$dtypes[[at]], devices)
    piece$values[[at]] <- holding$data[[key]] <- data[[key]]
    holding$sizes[key] <- length(data[[key]])
  }
  holding$shares[[piece$number]] <- share_out(job, piece, request$devices, request$task, is_kept = !is_alone)
  holding
}

new_holding <- function(request, devices) {
  job <- request$job
  twin <- Find(function(held) identical(held$job$source, job$source), worker$kept)
  job$kernels <- if (is.null(twin)) new.env(parent = emptyenv()) else twin$job$kernels
  if (job$kind != "objective" && is.null(job$kernels$entry)) {
    job$kernels$entry <- kernel_for_source(job$source, character())$handle
  }
  list(
    id = request$id, job = job, devices = devices, data = list(), shares = list(), ticket = request$ticket,
    threads = if ("cpu" %in% devices) threads_among(sum(request$hosts == Sys.info()[["nodename"]])) else 0L
  )
}

# The workers of one host share its processors.
threads_among <- function(workers) {
  processors <- if (default_threads() > 0L) default_threads() else weft_device("cpu")$units
  max(processors %/% max(workers, 1L), 1L)
}

# ---- Letting go ----

is_objective <- function(holding) holding$job$kind == "objective"

# The same function over the same range, with other data, takes the place of the old.
keep_first <- function(holding) {
  is_replaced <- function(held) {
    if (is_objective(held)) return(held$id == holding$id)
    identical(held$job[c("source", "range")], holding$job[c("source", "range")])
  }
  kept <- c(list(holding), Filter(Negate(is_replaced), worker$kept))
  is_call <- !vapply(kept, is_objective, NA)
  worker$kept <- kept[!is_call | cumsum(is_call) <= most_kept]
}

# The number of elements under each key.
kept_sizes <- function() unlist(lapply(worker$kept, `[[`, "sizes"))

# An idle worker would never collect its garbage. That takes a while, so it is done only for this many elements.
least_collected <- 1e5

collect_dropped <- function(sizes_before) {
  if (sum(sizes_before[!names(sizes_before) %in% names(kept_sizes())]) >= least_collected) gc()
}
