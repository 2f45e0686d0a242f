# The demos, which the vignette shows too, against R's interpreter.

# Runs a demo and gives its variables. On `check`, which is slow, weft_map() stops after `most` items.
run_demo <- function(name, device, most = Inf) {
  scope <- new.env(parent = globalenv())
  if (device == "check") scope$weft_map <- function(.n, ...) weft_map(pmin(.n, most), ...)
  withr::local_preserve_seed()
  withr::local_pdf(NULL)
  sys.source(system.file("demo", paste0(name, ".R"), package = "weft", mustWork = TRUE), scope)
  scope
}

expect_same_distribution <- function(ours, theirs) {
  expect_gt(suppressWarnings(ks.test(ours, theirs))$p.value, 1e-4)
}

test_on_devices("the bootstrap has the distribution of R's, and its seed repeats it", {
  demo <- run_demo("bootstrap", device, most = 200)
  expect_same_distribution(demo$slopes, withr::with_seed(2, sapply(1:1500, demo$resampled_slope)))
  withr::local_seed(1)
  expect_identical(weft_map(100, demo$resampled_slope), demo$slopes[1:100])
  expect_false(any(weft_map(100, demo$resampled_slope) %in% demo$slopes[1:100]))
})

test_on_devices("the kernel density is R's", {
  demo <- run_demo("density", device)
  expect_equal(demo$heights, Vectorize(demo$density_at)(demo$minutes), tolerance = 1e-13)
  unusual <- c(NA, -Inf, Inf, 3, 40)
  expect_equal(demo$estimate(unusual, 0.4), Vectorize(demo$density_at)(unusual, 0.4), tolerance = 1e-13)
})

test_on_devices("the distance matrix is R's", {
  demo <- run_demo("distances", device)
  expect_equal(demo$distances, as.matrix(dist(demo$arrests)), tolerance = 1e-14)
  demo$arrests[c(3, 57, 110)] <- c(NA, Inf, -Inf)
  expect_equal(weft_map(c(12, 12), demo$distance), outer(1:12, 1:12, Vectorize(demo$distance)), tolerance = 1e-14)
})

test_on_devices("the Metropolis chains reach the posterior, and move as often as R's", {
  skip_on_cran()
  demo <- run_demo("metropolis", device, most = 12)
  # Given the weight's coefficient, R integrates over the intercept.
  slopes <- seq(-16, 1, by = 0.2)
  mass <- colSums(exp(outer(seq(-6, 3, by = 0.5), slopes, Vectorize(function(a, b) demo$log_posterior(c(a, b))))))
  posterior <- approxfun(slopes + 0.1, cumsum(mass) / sum(mass), rule = 2)
  expect_gt(ks.test(demo$chains["weight", ], posterior)$p.value, 1e-4)
  interpreted <- withr::with_seed(2, sapply(1:12, demo$run_chain, steps = 200))
  expect_same_distribution(demo$chains["acceptance", ], interpreted[3, ])
})
