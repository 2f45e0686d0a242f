# One call's items on several devices or workers.
#
# A job is what all shares of a call have in common. It holds no data, and but for `kernels` it can be sent.
# A share is a run of the items along the job's `axis`, and a list of:
#   first, count  Where it begins, from 0, and its length.
#   values        One for each parameter of the kernel. Data that are read by row have the share's rows.
#   rows          For those data, c(inner, extent) as in translate-shares.R. NULL for other parameters.
#   device        Once it has one.

# ---- Arguments ----

# NULL for one device of this process. Otherwise the `cluster`, and `devices`: their `names`, and any `weights`.
spread_given <- function(device, cluster) {
  is_several <- !is.object(device) && (is.list(device) || length(device) > 1L || is.numeric(device))
  if (!is_several && is.null(cluster)) return()
  if (!is.null(cluster) && (!inherits(cluster, "cluster") || !length(cluster))) {
    stop_argument(".cluster", "must be a cluster with at least one worker, as from parallel::makeCluster().")
  }
  devices <- if (is_several) devices_given(device) else if (!is.null(device)) devices_given(list(device))
  list(cluster = cluster, devices = devices)
}

# No name is opened here, since it may be that of a worker's device.
devices_given <- function(devices) {
  weights <- NULL
  if (is.numeric(devices) && !is.null(names(devices))) {
    if (!all(is.finite(devices) & devices >= 0) || !any(devices > 0)) {
      stop_argument(".device", "must have finite shares, none negative and not all zero.")
    }
    weights <- unname(devices[devices > 0] / max(devices))
    devices <- names(devices)[devices > 0]
  }
  names <- character()
  for (device in as.list(devices)) {
    if (is.object(device)) device <- .Call(ffi_entry_device, list(), device)
    names <- c(names, if (is.character(device) && length(device) == 1L && nzchar(device)) device else NA)
  }
  if (!length(names) || anyNA(names)) {
    stop_argument(".device", "must be devices, their names, or named shares such as `c(cuda = 3, cpu = 1)`.")
  }
  list(names = unname(names), weights = weights)
}

# Of equal axes the last, whose shares are each one run of the result.
longest_axis <- function(range) {
  extents <- launch_extents(range)
  max(which(extents == max(extents)))
}

# ---- Jobs and shares ----

new_job <- function(kind, compiled, frame) {
  roles <- vapply(compiled$parameters, `[[`, "", "role")
  dtypes <- vapply(compiled$parameters, function(parameter) c(parameter$dtype, "")[1L], "")
  c(compiled[c("source", "passings", "labels", "warnings", "result_at", "warnings_at")], list(
    kind = kind, range = launch_extents(frame$range), axis = frame$split_axis,
    type = compiled$result$type, each = host_value(compiled$result$length, frame), dtypes = dtypes,
    data_at = which(roles == "data"), par_at = which(roles == "par"), first_at = which(roles == "first"),
    count_at = which(roles == "count"), kernels = compiled$kernel$derived
  ))
}

# The share that has all the items.
whole_share <- function(job, compiled, values, frame) {
  rows <- lapply(compiled$parameters, function(parameter) host_value(parameter[["rows"]], frame))
  list(first = 0, count = job$range[[job$axis]], values = values, rows = rows)
}

# Whole numbers in proportion to the weights.
divide_items <- function(count, weights) diff(c(0, round(count * cumsum(weights) / sum(weights))))

# A call with no items still has one share, which gives its result.
busy_shares <- function(counts) if (any(counts > 0)) which(counts > 0) else 1L

# ---- Outcomes ----

# An outcome is a list of sums. That of a map also has `result`, with the `count` of its share.

add_up <- function(outcomes) {
  total <- outcomes[[1L]]
  for (outcome in outcomes[-1L]) {
    for (at in which(lengths(total) > 0L)) total[[at]] <- total[[at]] + outcome[[at]]
  }
  total
}

# That of neighbouring shares, in order, as one.
join_outcomes <- function(job, outcomes) {
  if (job$kind != "map" || length(outcomes) == 1L) return(add_up(outcomes))
  total <- add_up(lapply(outcomes, `[`, c("count", "warned")))
  total$result <- blank_result(job, total$count)
  inner <- job$each * prod(job$range[seq_len(job$axis - 1L)])
  first <- 0
  for (outcome in outcomes) {
    .Call(ffi_fill_rows, total$result, c(inner, total$count, first, outcome$count), outcome$result)
    first <- first + outcome$count
  }
  total
}

blank_result <- function(job, count) .Call(ffi_blank_vector, job$type, job$each * count * prod(job$range[-job$axis]))

# ---- weft_map() and weft_sum() ----

# Gives the result as a plain vector.
spread_items <- function(kind, compiled, values, frame, spread) {
  job <- new_job(kind, compiled, frame)
  job$kernels$entry <- compiled$kernel$handle
  if (length(compiled$seed_at)) values[[compiled$seed_at]] <- weft_seed()
  whole <- whole_share(job, compiled, values, frame)
  outcome <- naming_all_axes(frame$range, if (is.null(spread$cluster)) {
    run_shares(job, share_out(job, whole, spread$devices, list(), is_kept = FALSE), list())
  } else {
    run_on_cluster(spread, job, whole)
  })
  for (text in job$warnings[outcome$warned != 0L]) warn_weft(text, "function")
  result <- outcome$result
  outcome$result <- NULL # While a list holds the vector, R would copy it at the first change.
  result
}

# ---- weft_objective() ----

# Gives the state a `job`, and either `shares` or a `lease` on the workers that have them.
spread_objective <- function(state, compiled, values, frame, spread) {
  job <- new_job("objective", compiled, frame)
  whole <- whole_share(job, compiled, values, frame)
  task <- list(point = as.vector(state$start), part = "gradient")
  state$version <- 2L
  state$job <- job
  if (is.null(spread$cluster)) {
    state$shares <- share_out(job, whole, spread$devices, task, is_kept = TRUE)
  } else {
    state$lease <- lease_workers(spread, job, whole, task)
  }
}

spread_sums <- function(state, point, part) {
  task <- list(point = point, part = part)
  if (is.null(state$lease)) run_shares(state$job, state$shares, task) else run_leased(state$lease, state$job, task)
}

spread_text <- function(state) {
  if (!is.null(state$lease)) return(counted(state$lease$pieces, "worker"))
  counts <- vapply(state$shares, `[[`, 0, "count")
  devices <- vapply(state$shares, share_device, "")
  toString(sprintf("%s (%.0f%%)", devices, 100 * counts / max(sum(counts), 1)))
}
