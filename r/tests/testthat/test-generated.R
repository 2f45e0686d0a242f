# Seeded random R functions, against R's interpreter: values, types, errors, and whether there is a warning.
#
#   WEFT_RANDOM_COUNT=2000   how many run on `check`; one in ten of them runs on each other device
#   WEFT_RANDOM_SEED=1       the first one's seed
#   WEFT_RANDOM_SHRINK=1     makes a function that differs as small as it can, which is slow
#
# About one in 600 differs only in a warning, for the reasons that docs/r-functions.md gives: an element that is
# never used is not computed, and both arms of a vector's ifelse() are.

random_seeds <- as.integer(Sys.getenv("WEFT_RANDOM_SEED", "1")) - 1L +
  seq_len(as.integer(Sys.getenv("WEFT_RANDOM_COUNT", "20")))

test_that("random functions give what R gives", {
  skip_on_cran()
  withr::local_options(weft.device = "check")
  for (seed in random_seeds) expect_program_agrees(generated_program(seed))
})

test_on_devices("random functions give what R gives", {
  skip_on_cran()
  seeds <- max(random_seeds) + seq_len(ceiling(length(random_seeds) / 10))
  for (seed in seeds) expect_program_agrees(generated_program(seed))
})

test_that("the comparison tells each kind of difference", {
  fault <- list(error = errorCondition("two", class = "weft_error_fault"))
  quiet <- function(value) list(value = value, warns = FALSE)
  expect_null(outcome_difference(quiet(c(1, NA)), quiet(c(1, NaN))))
  expect_null(outcome_difference(fault, list(error = simpleError("two"))))
  expect_match(outcome_difference(quiet(1), quiet(1 + 2^-52)), "values")
  expect_match(outcome_difference(quiet(1), quiet(1L)), "types")
  expect_match(outcome_difference(quiet(1), list(value = 1, warns = TRUE)), "only R warns")
  expect_match(outcome_difference(quiet(1), fault), "only R fails")
  expect_match(outcome_difference(fault, quiet(1)), "weft fails")
  expect_match(outcome_difference(list(error = simpleError("refused")), fault), "weft fails")
})
