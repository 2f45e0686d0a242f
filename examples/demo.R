# A kernel density and a logistic regression on R's own data, checked against base R.
#   Rscript examples/demo.R [PLOT.png]
library(weft)

script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
script <- gsub("~+~", " ", script, fixed = TRUE) # As Rscript spells a space.
folder <- if (length(script)) dirname(script) else "examples"
plot_path <- c(commandArgs(trailingOnly = TRUE), "demo.png")[1]

m <- weft_module(file = file.path(folder, "demo.cl"))
device <- weft_device()
cat(sprintf("Device: %s, %s (%s)\n", device$name, device$model, device$detail))

report_agreement <- function(what, ours, theirs, tolerance) {
  difference <- max(abs(ours - theirs)) / max(abs(theirs))
  cat(sprintf("  relative difference from %s: %.1e\n", what, difference))
  stopifnot(difference < tolerance)
}

# Kernel density --------------------------------------------------------------------------------------------

kde_weft <- function(at, x, h) {
  m$kde(density = numeric(length(at)), at = at, x = x, n = length(x), h = h, .range = length(at))$density
}

# One vectorised pass over the data for each point, which is faster than outer() or dnorm().
kde_base <- function(at, x, h) {
  scaled <- x / (h * sqrt(2))
  vapply(at / (h * sqrt(2)), function(point) sum(exp(-(point - scaled)^2)), 0) / (length(x) * h * sqrt(2 * pi))
}

eruptions <- faithful$eruptions
bandwidth <- bw.SJ(eruptions)
grid <- seq(1, 6, length.out = 512)
estimate <- kde_weft(grid, eruptions, bandwidth)

cat("\nKernel density of the", length(eruptions), "eruptions in `faithful`\n")
cat("  modes at", sprintf("%.2f", grid[which(diff(sign(diff(estimate))) < 0) + 1]), "minutes\n")
report_agreement("dnorm()", estimate, rowMeans(outer(grid, eruptions, dnorm, sd = bandwidth)), 1e-12)

# Logistic regression ---------------------------------------------------------------------------------------

formula <- case ~ age + parity + induced + spontaneous
design <- model.matrix(formula, infert)
n <- nrow(design)

# The data go to the device once. Each step of the optimiser sends only the coefficients.
x <- weft_buffer(design)
y <- weft_buffer(infert$case, "f64")
by_row <- function(beta) {
  m$logistic(loss = numeric(n), slope = numeric(n), x = x, y = y, beta = beta, n = n, p = length(beta), .range = n)
}
fit <- optim(
  numeric(ncol(design)),
  fn = function(beta) sum(by_row(beta)$loss),
  gr = function(beta) drop(by_row(beta)$slope %*% design),
  method = "BFGS", control = list(reltol = 1e-15, maxit = 500)
)
reference <- glm(formula, binomial, infert)

cat("\nLogistic fit of the", n, "women in `infert`, by optim() in", fit$counts[["function"]], "evaluations\n")
print(round(cbind(weft = fit$par, glm = coef(reference)), 5))
stopifnot(fit$convergence == 0)
report_agreement("glm()'s coefficients", fit$par, coef(reference), 1e-5)
report_agreement("glm()'s deviance", 2 * fit$value, deviance(reference), 1e-10)

# Speed -----------------------------------------------------------------------------------------------------

best_of_three <- function(f, ...) {
  seconds <- Inf
  for (run in 1:3) {
    start <- Sys.time()
    value <- f(...)
    seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(value = value, seconds = seconds)
}

set.seed(1)
many <- rnorm(50000, sample(eruptions, 50000, replace = TRUE), bandwidth)
fine_grid <- seq(1, 6, length.out = 2048)
ours <- best_of_three(kde_weft, fine_grid, many, bandwidth)
theirs <- best_of_three(kde_base, fine_grid, many, bandwidth)

cat("\nThe same density of", length(many), "resampled eruptions at", length(fine_grid), "points\n")
report_agreement("base R", ours$value, theirs$value, 1e-12)
cat(sprintf("  base R, one core: %.3f s\n  weft, %s: %.3f s\n", theirs$seconds, device$name, ours$seconds))
cat(sprintf("  speed-up: %.1f times\n", theirs$seconds / ours$seconds))

# Plot ------------------------------------------------------------------------------------------------------

blue <- "#1f6fb2"
png(plot_path, width = 1500, height = 560, res = 130)
par(mfrow = c(1, 3), mar = c(4.5, 4.5, 3, 1), cex = 0.8, las = 1, bty = "l")

hist(eruptions, breaks = 20, freq = FALSE, xlim = range(grid), col = "grey90", border = "white",
     main = "Old Faithful: kernel density", xlab = "Eruption (minutes)")
lines(grid, estimate, col = blue, lwd = 2)
marked <- grid[seq(1, length(grid), by = 16)]
points(marked, kde_base(marked, eruptions, bandwidth))
legend("top", c("weft", "base R"), col = c(blue, "black"), lwd = c(2, NA), pch = c(NA, 1), bty = "n")

plot(fitted(reference), plogis(design %*% fit$par), col = blue, panel.first = abline(0, 1, col = "grey70"),
     main = "infert: fitted probabilities", xlab = "glm()", ylab = "weft and optim()")

seconds <- c("base R" = theirs$seconds, weft = ours$seconds)
middles <- barplot(seconds, col = c("grey70", blue), border = NA, ylim = c(0, 1.1 * max(seconds)), ylab = "Seconds",
                   main = sprintf("%d values at %d points", length(many), length(fine_grid)))
text(middles, seconds, sprintf("%.3f s", seconds), pos = 3)
invisible(dev.off())
cat("\nSaved", plot_path, "\n")
