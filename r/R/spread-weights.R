# The weights of devices whose shares the user has not stated. See spread.R.

# The part of the items on which unlike devices are timed, and the least time that a clock is trusted for.
trial_fraction <- 1 / 32
least_trial_seconds <- 1e-5

# Like devices are taken to be equal, so that their shares, and the bits of their sum, are always the same. Others are
# timed once for a kernel and a size of launch, each on a trial that suits its number of processors.
device_speeds <- function(job, share, names, task, is_kept) {
  if (length(names) == 1L) return(1)
  key <- paste(c("speeds", names, is_kept, round(log(share$count * prod(job$range[-job$axis]), 4))), collapse = " ")
  if (!is.null(job$kernels[[key]])) return(job$kernels[[key]])
  devices <- lapply(names, weft_device)
  if (length(unique(lapply(devices, `[`, c("driver", "model", "units")))) == 1L) return(rep(1, length(names)))
  guesses <- vapply(devices, function(device) if (device$driver == "check") 0.01 else device$units, 0)
  if (share$count * trial_fraction < length(names)) return(guesses)

  counts <- pmax(divide_items(share$count * trial_fraction, guesses), 1)
  speed_of <- function(device, count) {
    trial_speed(function(count) trial_seconds(device, count, job, share, task, is_kept), count, share$count)
  }
  # If an error matters, the real run gives it.
  speeds <- tryCatch(unname(mapply(speed_of, names, counts)), weft_error = function(error) NULL)
  if (is.null(speeds)) return(guesses)
  job$kernels[[key]] <- speeds
}

# Items a second, without the fixed cost of a launch. That cost is most of a GPU's first trial, so a trial grows until
# its items take longer.
trial_speed <- function(seconds_for, count, most) {
  fixed <- seconds_for(1)
  repeat {
    seconds <- seconds_for(count)
    if (seconds > 2 * fixed || count == most) return(max(count - 1, 1) / max(seconds - fixed, least_trial_seconds))
    count <- min(8 * count, most)
  }
}

# The faster of two runs, since the first may compile; a brief one is repeated. Data that are not kept are copied in
# each, as at each call.
trial_seconds <- function(device, count, job, share, task, is_kept) {
  trial <- list(part_on(device, job, share, share$count - count, count, is_kept))
  run <- function() {
    start <- Sys.time()
    run_shares(job, trial, task)
    as.double(Sys.time()) - as.double(start)
  }
  seconds <- min(run(), run())
  if (seconds < 1e-3) min(seconds, run(), run()) else seconds
}
