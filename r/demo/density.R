library(weft)

eruptions <- faithful$eruptions
density_at <- function(minutes, bandwidth = 0.15) mean(dnorm(minutes, eruptions, bandwidth))
estimate <- weft_vectorize(density_at)

minutes <- seq(1, 6, length.out = 512)
heights <- estimate(minutes)
plot(minutes, heights, type = "l", ylab = "density", main = "Eruptions of Old Faithful")
lines(minutes, estimate(minutes, bandwidth = 0.4), lty = 2)
rug(eruptions)
