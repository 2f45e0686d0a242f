# The master's side of a job on a cluster. See spread.R; spread-worker.R has the other side and the messages.
#
# Each worker has a piece: a share, which it divides among its own devices. The master keeps no record of who has
# what. A cluster of mirai gives a message to any of its workers, so all are asked to run the pieces that they have,
# and data go out only if some piece is not answered for.

# Vectors up to this length go out with each call, as scalars do. They are likely to be parameters.
most_carried <- 256L

run_on_cluster <- function(spread, job, whole) {
  whole <- on_host(job, whole)
  is_small <- lengths(whole$values) <= most_carried & !lengths(whole$rows) & job$dtypes %in% c("f64", "i32")
  carried <- which(is_small | !seq_along(is_small) %in% job$data_at)
  task <- list(at = carried, values = lapply(whole$values[carried], function(x) as.vector(unclass(x))))
  whole$values[carried] <- list(NULL)
  pieces <- cut_pieces(job, whole, length(spread$cluster))
  description <- as.integer(serialize(list(job_to_send(job), pieces, spread$devices), NULL, version = 2L))
  request <- list(id = fingerprint(description), devices = spread$devices, task = task)

  replies <- ask_all(spread$cluster, request, length(pieces))
  if (!is_complete(replies, length(pieces))) {
    replies <- send_pieces(spread$cluster, request, job, whole, pieces, replies)
  }
  join_replies(job, replies, length(pieces))
}

# ---- Objectives ----

# `leases` has the cluster of each objective that is still in use, by id. Every message lists the ids, and workers drop
# the rest: a finaliser cannot tell them itself, since it may run in the middle of another exchange.
master <- list2env(list(leases = list2env(list(), parent = emptyenv()), last_stamp = 0), parent = emptyenv())

# A number that this process has not given before, even if the package was loaded again.
new_stamp <- function() master$last_stamp <- max(master$last_stamp + 1, floor(as.double(Sys.time()) * 1e6))

end_lease <- function(lease) rm(list = lease$id, envir = master$leases)

lease_workers <- function(spread, job, whole, task) {
  whole <- on_host(job, whole)
  pieces <- cut_pieces(job, whole, length(spread$cluster))
  lease <- list2env(parent = emptyenv(), list(
    id = sprintf("%.0f", new_stamp()), pieces = length(pieces), process = Sys.getpid()
  ))
  master$leases[[lease$id]] <- spread$cluster
  reg.finalizer(lease, end_lease)
  request <- list(id = lease$id, devices = spread$devices, task = task, only_keep = TRUE)
  replies <- ask_all(spread$cluster, request, 0L)
  send_pieces(spread$cluster, request, job, whole, pieces, replies)
  lease
}

run_leased <- function(lease, job, task) {
  cluster <- master$leases[[lease$id]]
  if (lease$process != Sys.getpid() || is.null(cluster)) {
    text <- "This objective was made in another session, or is a copy of one that is gone. Make it again."
    stop_weft(text, "cluster")
  }
  replies <- ask_all(cluster, list(id = lease$id, task = task), lease$pieces)
  join_replies(job, replies, lease$pieces)
}

# ---- Pieces ----

# Buffers are read at each call, since a kernel may have changed them.
on_host <- function(job, share) {
  for (at in job$data_at) {
    if (is_buffer(share$values[[at]])) share$values[[at]] <- .Call(ffi_buffer_read, share$values[[at]], FALSE)
  }
  share
}

all_rows <- function(x) c(1, length(x), 0, length(x))

fingerprint <- function(x, rows = all_rows(x)) .Call(ffi_rows_fingerprint, x, rows)

piece_rows <- function(whole, piece, at) {
  if (is.null(whole$rows[[at]])) all_rows(whole$values[[at]]) else c(whole$rows[[at]], piece$first, piece$count)
}

# A piece is a share with `keys` in place of data. They are fingerprints, because R cannot say whether a vector has
# changed: data.table and compiled code write to vectors in place.
cut_pieces <- function(job, whole, workers) {
  counts <- divide_items(whole$count, rep(1, min(workers, max(whole$count, 1))))
  is_data <- seq_along(whole$values) %in% job$data_at & !vapply(whole$values, is.null, NA)
  is_cut <- lengths(whole$rows) > 0L
  keys <- rep(NA_character_, length(is_data))
  key <- function(at, piece) paste(job$dtypes[at], fingerprint(whole$values[[at]], piece_rows(whole, piece, at)))
  keys[is_data & !is_cut] <- vapply(which(is_data & !is_cut), key, "", piece = NULL)
  lapply(seq_along(counts), function(number) {
    piece <- list(number = number, first = sum(counts[seq_len(number - 1L)]), count = counts[number])
    c(piece, list(
      keys = replace(keys, is_cut, vapply(which(is_cut), key, "", piece = piece)),
      values = replace(whole$values, is_data, list(NULL)),
      rows = lapply(whole$rows, function(rows) if (!is.null(rows)) c(rows[1L], piece$count))
    ))
  })
}

job_to_send <- function(job) job[names(job) != "kernels"]

# Gives each worker a piece, with the data that by its reply it lacks. If a message then reaches another worker than
# that reply came from, all the data go out.
send_pieces <- function(cluster, request, job, whole, pieces, replies) {
  replies <- replies[seq_along(cluster)]
  nodes <- order(vapply(replies, `[[`, 0L, "last_piece"))[seq_along(pieces)]
  request[c("job", "hosts")] <- list(job_to_send(job), vapply(replies[nodes], `[[`, "", "host"))
  held <- lapply(replies[nodes], `[[`, "held")
  made <- list() # So that what all workers need is copied once.
  for (assumed in list(held, vector("list", length(pieces)))) {
    requests <- rep(list(list()), length(cluster))
    for (piece in pieces) {
      lacking <- setdiff(piece$keys, c(NA, assumed[[piece$number]]))
      for (at in match(setdiff(lacking, names(made)), piece$keys)) {
        made[[piece$keys[at]]] <- .Call(ffi_vector_rows, whole$values[[at]], piece_rows(whole, piece, at))
      }
      requests[[nodes[piece$number]]] <- c(request, list(piece = piece, data = made[lacking]))
    }
    replies <- exchange(cluster, requests)
    if (is_complete(replies, length(pieces))) break
  }
  replies
}

# ---- Replies ----

# A worker of mirai that is busy may be passed over, and another asked twice.
most_rounds <- 8L

ask_all <- function(cluster, request, pieces) {
  replies <- list()
  for (round in seq_len(most_rounds)) {
    latest <- exchange(cluster, rep(list(request), length(cluster)))
    replies <- c(latest, replies)
    if (is_complete(replies, pieces) || !anyDuplicated(lapply(latest, `[`, c("host", "process")))) break
    request$answered <- answered_pieces(replies)
  }
  replies
}

answered_pieces <- function(replies) unlist(lapply(replies, `[[`, "pieces"))

is_complete <- function(replies, pieces) all(seq_len(pieces) %in% answered_pieces(replies))

# Each piece counts once, and in the order of the items.
join_replies <- function(job, replies, pieces) {
  at <- match(seq_len(pieces), answered_pieces(replies))
  if (anyNA(at)) {
    stop_weft("A worker no longer has its share of the data, so there is no result. Was it restarted?", "cluster")
  }
  join_outcomes(job, do.call(c, lapply(replies, `[[`, "outcomes"))[at])
}
