library(weft)

# Does a car's weight tell whether its gearbox is manual?
manual <- mtcars$am
weight <- mtcars$wt - mean(mtcars$wt)

log_posterior <- function(beta) {
  chance <- plogis(beta[1] + beta[2] * weight)
  sum(dbinom(manual, 1, chance, log = TRUE)) + sum(dnorm(beta, 0, 10, log = TRUE))
}

# Each chain gives its last state, and how often it moved.
run_chain <- function(chain, steps) {
  beta <- rnorm(2)
  current <- log_posterior(beta)
  moves <- 0
  for (step in seq_len(steps)) {
    proposal <- beta + rnorm(2, sd = c(1, 2.5))
    proposed <- log_posterior(proposal)
    if (log(runif(1)) < proposed - current) {
      beta <- proposal
      current <- proposed
      moves <- moves + 1
    }
  }
  c(beta, moves / steps)
}

set.seed(1)
chains <- weft_map(2000, run_chain, steps = 200)
rownames(chains) <- c("intercept", "weight", "acceptance")
apply(chains, 1, quantile, c(0.025, 0.5, 0.975))
