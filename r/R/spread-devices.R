# Shares on the devices of this process. See spread.R.
#
# A task is what changes from one run of the same shares to the next: an objective's `point` and `part`, or the
# `values` of the parameters `at` some places.

# The names that the devices have here. NULL is the default one.
open_devices <- function(names) {
  if (is.null(names)) return(.Call(ffi_entry_device, list(), NULL))
  for (at in seq_along(names)) names[at] <- .Call(ffi_entry_device, list(), names[at])
  names
}

# Divides a share among devices. With `is_kept`, the parts have their data in buffers of their own.
share_out <- function(job, share, devices, task, is_kept) {
  names <- open_devices(devices$names)
  weights <- if (is.null(devices$weights)) device_speeds(job, share, names, task, is_kept) else devices$weights
  counts <- divide_items(share$count, weights)
  starts <- cumsum(counts) - counts
  shares <- list()
  for (at in busy_shares(counts)) {
    shares <- c(shares, list(part_on(names[at], job, share, starts[at], counts[at], is_kept)))
  }
  shares
}

part_on <- function(device, job, share, start, count, is_kept) {
  for (at in job$data_at) {
    x <- share$values[[at]]
    if (is.null(x)) next # The task has it.
    rows <- share$rows[[at]]
    is_cut <- !is.null(rows) && count < rows[2L]
    if (is_cut) {
      x <- take_rows(x, c(rows, start, count), device)
      share$rows[[at]][2L] <- count
    }
    must_copy <- if (is_buffer(x)) !is_cut && (is_kept || .Call(ffi_entry_device, list(x), NULL) != device) else is_kept
    share$values[[at]] <- if (must_copy) private_copy(x, job$dtypes[[at]], device) else x
  }
  share[c("first", "count", "device")] <- list(share$first + start, count, device)
  # It has a buffer in any case, which goes to another device if the objective is restored without this one.
  if (is_kept) share$device <- new_buffer(0, "f64", device)
  share
}

share_device <- function(share) if (is_buffer(share$device)) describe_buffer(share$device)$device else share$device

take_rows <- function(x, rows, device) {
  if (!is_buffer(x)) return(.Call(ffi_vector_rows, x, rows))
  .Call(ffi_copy_rows, x, rows, new_buffer(NULL, weft_dtype(x), device, length(x) / rows[2L] * rows[4L]))
}

# ---- Running ----

# Runs all at the same time. Gives for each what the kernel wrote, by parameter.
launch_shares <- function(job, shares, kernel, how, labels) {
  launches <- lapply(shares, function(share) {
    values <- share$values
    values[job$first_at] <- share$first
    values[job$count_at] <- share$count
    offset <- replace(0 * job$range, job$axis, share$first)
    list(values, replace(job$range, job$axis, share$count), offset, share_device(share))
  })
  .Call(ffi_entry_launch_together, kernel, launches, how, labels)
}

run_shares <- function(job, shares, task) {
  if (job$kind == "objective") return(objective_sums(job, shares, task$point, task$part))
  how <- job$passings
  if (job$kind == "sum") how[job$result_at] <- passings[["own"]]
  for (at in seq_along(shares)) {
    values <- shares[[at]]$values
    values[task$at] <- task$values
    values[[job$result_at]] <- if (job$kind == "sum") numeric(job$each) else blank_result(job, shares[[at]]$count)
    if (length(job$warnings_at)) values[[job$warnings_at]] <- integer(length(job$warnings))
    shares[[at]]$values <- values
  }
  outcome <- function(share, written) {
    warned <- if (length(job$warnings_at)) written[[job$warnings_at]]
    list(count = share$count, warned = warned, result = written[[job$result_at]])
  }
  written <- launch_shares(job, shares, job$kernels$entry, how, job$labels)
  join_outcomes(job, Map(outcome, shares, written))
}
