library(weft)

arrests <- scale(USArrests)
distance <- function(i, j) sqrt(sum((arrests[i, ] - arrests[j, ])^2))

distances <- weft_map(c(nrow(arrests), nrow(arrests)), distance)
dimnames(distances) <- list(rownames(arrests), rownames(arrests))
round(distances[1:4, 1:4], 2)
