# One message to each worker of a cluster and one reply from each, or else an error that says what went wrong.

# It runs on workers that may have no weft, or any version of it, so it is sent without this namespace.
greet_worker <- function(request) {
  version <- if (requireNamespace("weft", quietly = TRUE)) unname(getNamespaceVersion("weft")) else NA
  reply <- list(ticket = request$ticket, host = Sys.info()[["nodename"]], process = Sys.getpid(), version = version)
  if (identical(version, request$version)) c(reply, asNamespace("weft")$serve_request(request)) else reply
}

exchange <- function(cluster, requests) {
  sockets <- socket_ids(cluster)
  check_cluster(cluster, sockets)
  heading <- list(
    ticket = new_stamp(), version = unname(getNamespaceVersion("weft")), leases = as.double(names(master$leases))
  )
  greet <- as.function(c(formals(greet_worker), body(greet_worker)), baseenv())

  # Until all replies are read, a socket may hold a part of a message, or a reply that nobody waits for.
  master$spoilt <- c(master$spoilt, sockets)
  replies <- value_or_error(parallel::clusterApply(cluster, lapply(requests, c, heading), greet))
  if (inherits(replies, "error")) stop_lost_worker(conditionMessage(replies))
  for (reply in replies) {
    if (inherits(reply, "errorValue")) stop_lost_worker(paste("mirai gave the error", format(unclass(reply))))
    if (!is.list(reply) || !identical(reply[["ticket"]], heading$ticket)) stop_out_of_step()
  }
  master$spoilt <- setdiff(master$spoilt, sockets)

  for (reply in replies) check_version(reply, heading$version)
  for (text in unique(unlist(lapply(replies, `[[`, "warnings")))) warn_weft(text, "runtime")
  failed <- Filter(function(reply) !is.null(reply$failure), replies)
  if (length(failed)) stop_for_worker(failed[[which.min(vapply(failed, `[[`, 0L, "last_piece"))]])
  replies
}

# ---- Before ----

# R gives a closed connection's number to the next that is opened, which may be a file of the user's. Its id is never
# used again. NA for one that is closed.
socket_id <- function(connection) {
  id <- attr(connection, "conn_id")
  is_open <- connection %in% getAllConnections() && identical(attr(getConnection(connection), "conn_id"), id)
  if (is_open) format(id) else NA_character_
}

socket_ids <- function(cluster) {
  parts <- unlist(lapply(cluster, function(node) if (is.list(node)) unclass(node)), recursive = FALSE)
  vapply(Filter(function(part) inherits(part, "connection"), parts), socket_id, "", USE.NAMES = FALSE)
}

check_cluster <- function(cluster, sockets) {
  if (anyNA(sockets)) stop_weft("The cluster has been stopped.", "cluster")
  if (any(sockets %in% master$spoilt)) stop_out_of_step()
  if (!inherits(cluster, "miraiCluster")) return()
  # mirai would wait for ever if no worker were left.
  status <- getExportedValue("mirai", "status")(cluster)
  if (!status$connections) stop_weft("The cluster has been stopped, or all its workers have died.", "cluster")
  if (status$connections < length(cluster)) {
    stop_lost_worker(sprintf("%d of its %d workers are connected", status$connections, length(cluster)))
  }
}

# ---- Errors ----

stop_lost_worker <- function(reason) {
  text <- "A worker of the cluster has died or cannot be reached (%s), so there is no result.\nMake a new cluster."
  stop_weft(sprintf(text, reason), "cluster")
}

stop_out_of_step <- function() {
  stop_weft(paste0(
    "The cluster is out of step: an earlier call on it was interrupted or lost a worker, and left replies unread.\n",
    "Stop it, and make a new one."
  ), "cluster")
}

worker_name <- function(reply) sprintf("worker %d on %s", reply$process, reply$host)

check_version <- function(reply, version) {
  if (identical(reply$version, version)) return()
  found <- if (is.na(reply$version)) "cannot load weft" else paste("has weft", reply$version)
  text <- "The %s %s. Install version %s there, in a library among that worker's .libPaths()."
  stop_weft(sprintf(text, worker_name(reply), found, version), "cluster")
}

# A fault is the function's, and reads as it does on one device.
stop_for_worker <- function(reply) {
  failure <- reply$failure
  place <- if (failure$kind != "fault") sprintf("On the %s: ", worker_name(reply))
  stop_weft(paste0(place, failure$message), failure$kind, failure$argument)
}
