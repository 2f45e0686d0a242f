library(weft)

# How much further does a car take to stop, for each mile an hour?
resampled_slope <- function(replicate) {
  rows <- sample.int(nrow(cars), replace = TRUE)
  speed <- cars$speed[rows]
  centred <- speed - mean(speed)
  sum(centred * cars$dist[rows]) / sum(centred^2)
}

set.seed(1)
slopes <- weft_map(10000, resampled_slope)
quantile(slopes, c(0.025, 0.5, 0.975))
