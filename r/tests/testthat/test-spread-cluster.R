test_that("a fingerprint changes with any element of its rows, and with no other", {
  x <- matrix(0, 3000, 3)
  rows <- c(1, 3000, 10, 2500)
  changed <- function(at, value = 1) fingerprint(replace(x, at, value), rows)
  inside <- c(11:18, 2058, 2059, 2510, 3011, 8510)
  expect_false(anyDuplicated(c(fingerprint(x, rows), sapply(inside, changed), changed(11, -0), changed(11:12, -0))) > 0)
  expect_identical(changed(c(10, 2511, 3010, 8511)), fingerprint(x, rows))
})

skip_on_cran() # Starts and kills processes.

# Evaluates the code once on each worker.
on_workers <- function(cluster, code) parallel::clusterCall(cluster, eval, code, globalenv())

# Two workers that find weft where this process does, and note each request that they get.
local_cluster <- function(type, scope = parent.frame()) {
  if (type == "mirai") skip_if_not_installed("mirai")
  cluster <- if (type == "mirai") getExportedValue("mirai", "make_cluster")(2) else parallel::makeCluster(2)
  # A dead worker cannot be told to stop.
  stop_node <- function(at) tryCatch(parallel::stopCluster(cluster[at]), error = function(e) close(cluster[[at]]$con))
  withr::defer(if (type == "mirai") parallel::stopCluster(cluster) else for (at in 1:2) try(stop_node(at), TRUE), scope)
  on_workers(cluster, bquote({
    .libPaths(.(.libPaths()))
    options(weft.device = "check")
    seen <- list()
    replace_in_weft <- .(`environment<-`(replace_in_weft, globalenv()))
    serve <- weft:::serve_request
    replace_in_weft("serve_request", function(request) {
      seen[[length(seen) + 1]] <<- request
      serve(request)
    })
    NULL
  }))
  cluster
}

# What each worker got while the code ran: all the numbers that came as data, sorted, and the bytes of all its
# requests. The worker with the least first number comes first.
sent_during <- function(cluster, code) {
  on_workers(cluster, quote(seen <- NULL))
  force(code)
  sent <- on_workers(cluster, quote(list(
    numbers = sort(as.double(unlist(lapply(seen, `[[`, "data"), use.names = FALSE))),
    bytes = length(serialize(seen, NULL))
  )))
  sent <- sent[order(vapply(sent, function(one) one$numbers[1], 0))]
  list(numbers = lapply(sent, `[[`, "numbers"), bytes = max(vapply(sent, `[[`, 0, "bytes")))
}

memory_on <- function(cluster) unlist(on_workers(cluster, quote(.Call(weft:::ffi_memory_used))))

kill_and_wait <- function(process) {
  tools::pskill(process, tools::SIGKILL)
  Sys.sleep(0.2)
}

for (type in c("PSOCK", "mirai")) {
  test_that(sprintf("workers give what one device gives, and get only what they need [%s]", type), {
    cluster <- local_cluster(type)
    expect_maps_like_r(.cluster = cluster)
    expect_draws_like_one_device("check", .cluster = cluster)
    expect_usual_conditions(.cluster = cluster)
    expect_output(print(expect_objective_like_r(.cluster = cluster)), "on 2 workers")
    expect_objective_like_r(.cluster = cluster, .device = c(check = 1, check = 2))
    expect_draws_like_one_device("check", .cluster = cluster, .device = c("check", "check"))
    expect_error(weft_sum(4, function(i) i, .cluster = cluster, .device = "abacus"), "^On the worker .*abacus")

    # Every number is in the data once, so it shows what it came from.
    y <- as.double(1:1000)
    m <- matrix(1001:3000, 1000)
    both <- 5001:6000
    f <- function(i, beta) y[i] * length(y) + sum(m[i, ] * beta) / nrow(m) + both[i] - both[1]
    expect_sum <- function(beta) expect_equal(weft_sum(1000, f, beta, .cluster = cluster), sum(sapply(1:1000, f, beta)))
    needed <- function(rows) sort(c(y[rows], m[rows, ], both[seq_along(both)]))
    expect_identical(sent_during(cluster, expect_sum(c(1, 2)))$numbers, list(needed(1:500), needed(501:1000)))
    parallel::clusterApply(cluster, 1, identity) # With mirai, this changes which worker gets which message.
    again <- sent_during(cluster, expect_sum(c(3, 4)))
    expect_identical(again$numbers, list(numeric(), numeric()))
    expect_lt(again$bytes, 1500)

    y[1000] <- 0.5
    expect_identical(sent_during(cluster, expect_sum(c(3, 4)))$numbers, list(sort(y[501:1000]), numeric()))

    y <- y + 0.25
    m <- m + 1L
    both <- both + 1L
    made <- sent_during(cluster, obj <- weft_objective(1000, f, c(1, 2), .cluster = cluster))
    expect_identical(made$numbers, list(needed(501:1000), needed(1:500)))
    parallel::clusterApply(cluster, 1, identity)
    used <- sent_during(cluster, expect_equal(obj$gr(c(5, 6)), colMeans(m)))
    expect_identical(used$numbers, list(numeric(), numeric()))
    expect_lt(used$bytes, 1500)

    # A buffer changes in place.
    b <- weft_buffer(matrix(1:8, 4), "i16", "check")
    g <- function(i) sum(b[i, ])
    expect_identical(weft_map(4, g, .cluster = cluster), c(6L, 8L, 10L, 12L))
    b[4, 2] <- 0
    expect_identical(weft_map(4, g, .cluster = cluster), c(6L, 8L, 10L, 4L))

    kill_and_wait(on_workers(cluster, quote(Sys.getpid()))[[2]])
    expect_error(obj$fn(c(7, 8)), "worker of the cluster has died", class = "weft_error_cluster")
    expect_error(expect_sum(c(1, 2)), class = "weft_error_cluster")
  })
}

for (type in c("PSOCK", "mirai")) {
  test_that(sprintf("a worker that is killed in the middle of a sum gives an error [%s]", type), {
    cluster <- local_cluster(type)
    expect_identical(weft_sum(10, function(i) i, .cluster = cluster), 55L)
    on_workers(cluster, quote({
      run <- weft:::run_shares
      replace_in_weft("run_shares", function(job, shares, task) {
        if (shares[[1]]$first > 0) tools::pskill(Sys.getpid(), tools::SIGKILL)
        run(job, shares, task)
      })
      NULL
    }))
    expect_error(weft_sum(10, function(i) i, .cluster = cluster), "has died.*no result", class = "weft_error_cluster")
  })

  test_that(sprintf("after an interrupt, a cluster works or says that it does not [%s]", type), {
    skip_if_interrupts_ignored()
    skip_on_os("windows")
    cluster <- local_cluster(type)
    on_workers(cluster, bquote({
      run <- weft:::run_shares
      replace_in_weft("run_shares", function(job, shares, task) {
        if (shares[[1]]$first == 5) {
          tools::pskill(.(Sys.getpid()), tools::SIGINT)
          Sys.sleep(0.5)
        }
        run(job, shares, task)
      })
      NULL
    }))
    total <- function(n) weft_sum(n, function(i) i, .cluster = cluster)
    expect_identical(tryCatch(total(10), interrupt = function(condition) "interrupted"), "interrupted")
    if (type == "mirai") {
      expect_identical(total(20), 210L)
    } else {
      expect_error(total(20), "out of step", class = "weft_error_cluster")
    }
  })
}

# In a fresh R, since parallel cannot reap its forks once callr has been used.
test_that("forked workers serve too", {
  skip_on_os("windows")
  found <- in_fresh_r(function() {
    x <- c(1, 2, 4)
    f <- function(i) x[i] + runif(1)
    set.seed(1)
    alone <- weft_map(3, f, .device = "check")
    cluster <- parallel::makeCluster(2, "FORK")
    x <- x + 8 # The workers have the old one.
    set.seed(1)
    moved <- weft_map(3, f, .device = "check", .cluster = cluster) - alone
    obj <- weft_objective(3, function(i, p) p * x[i], 1, .device = "check", .cluster = cluster)
    slope <- obj$gr(1)
    tools::pskill(parallel::clusterCall(cluster, Sys.getpid)[[1]], tools::SIGKILL)
    list(moved = moved, slope = slope, after = tryCatch(obj$fn(2), weft_error_cluster = function(error) "error"))
  })
  expect_equal(found, list(moved = c(8, 8, 8), slope = 31, after = "error"))
})

# The remaining tests share one cluster, and the last stops it.
cluster <- local_cluster("PSOCK", environment())

test_that("workers let go of data that are no longer used", {
  megabytes <- function() round(memory_on(cluster) / 2^20)
  x <- as.double(seq_len(2^18))
  obj <- weft_objective(2^18, function(i, p) p * x[i], 1, .cluster = cluster)
  expect_equal(megabytes(), c(1, 1))
  rm(obj)
  gc()
  other_call <- function(n) weft_sum(n, function(i) i, .cluster = cluster)
  other_call(2)
  expect_equal(megabytes(), c(0, 0))

  for (turn in 1:2) {
    x[1] <- -turn
    expect_equal(weft_sum(2, function(i) x[1], .cluster = cluster), -2 * turn)
    expect_equal(megabytes(), c(2, 2))
  }
  for (n in 3:6) other_call(n)
  expect_equal(megabytes(), c(0, 0))
})

test_that("workers use the devices that are named, and share their host's processors", {
  x <- matrix(sin(1:3000), 1000)
  f <- function(i) sum(x[i, ]) + i
  for (devices in c(list("cpu"), if (is_wide_run) c(test_devices, list(test_devices)))) {
    expect_equal(weft_map(1000, f, .cluster = cluster, .device = devices), rowSums(x) + 1:1000)
    held <- on_workers(cluster, quote(weft:::worker$kept[[1]][c("devices", "threads")]))
    expect_identical(held[[2]]$devices, devices)
    if ("cpu" %in% devices) expect_lte(held[[1]]$threads + held[[2]]$threads, max(weft_device("cpu")$units, 2))
  }
  if (is_wide_run) expect_objective_like_r(.cluster = cluster, .device = test_devices)
})

test_that("an objective says so when its workers' data are out of reach", {
  obj <- weft_objective(4, function(i, p) p * i, 1, .cluster = cluster)
  saved <- withr::local_tempfile()
  saveRDS(obj, saved)
  restored <- in_fresh_r(function(path) tryCatch(readRDS(path)$fn(1), weft_error_cluster = conditionMessage), saved)
  expect_match(restored, "another session")
  expect_identical(readRDS(saved)$fn(2), 20)

  on_workers(cluster[2], quote(assign("kept", list(), weft:::worker)))
  expect_error(obj$fn(1), "no longer has its share", class = "weft_error_cluster")
})

test_that("a worker without this version of weft is refused", {
  total <- function() weft_sum(4, function(i) i, .cluster = cluster)
  on_workers(cluster[2], quote(setNamespaceInfo("weft", "spec", c(name = "weft", version = "0.0.1"))))
  expect_error(total(), "has weft 0.0.1. Install version", class = "weft_error_cluster")
  skip_if(dir.exists(file.path(.Library, "weft")), "weft is in R's own library, where it cannot be hidden")
  on_workers(cluster[2], quote({
    unloadNamespace("weft")
    assign(".lib.loc", .Library, environment(.libPaths))
  }))
  expect_error(total(), "cannot load weft", class = "weft_error_cluster")
  expect_identical(weft_sum(4, function(i) i, .cluster = cluster[1]), 10L)
})

test_that("a stopped cluster is refused, and nothing is written to the connections that follow it", {
  obj <- weft_objective(4, function(i, p) p * i, 1, .cluster = cluster[1])
  parallel::stopCluster(cluster)
  paths <- replicate(2, tempfile())
  files <- lapply(paths, file, "wb") # These take the sockets' numbers.
  expect_error(obj$fn(1), "has been stopped", class = "weft_error_cluster")
  for (connection in files) close(connection)
  expect_identical(file.size(paths), c(0, 0))
})
