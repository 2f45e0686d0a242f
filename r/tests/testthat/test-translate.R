# Variables, control flow and calls, against R's interpreter.

x <- c(2.5, -1, 4, 0.5, 3, 7)
counts <- c(3L, 0L, NA, 5L)

test_that("variables take the types of their values, and paths promote them", {
  expect_like_sapply(
    i + 1L, x[i] * pi, i > 2,
    {
      a <- i
      a <- a / 2
      a <- a > 1
      a
    },
    if (i > 2) 1L else 0.5,
    {
      s <- 0L
      for (j in 1:3) s <- s + x[j]
      s
    },
    {
      a <- b <- d <- 1L
      for (j in 1:4) {
        a <- b
        b <- d
        d <- d / 2
      }
      a
    },
    {
      s <- 0
      for (j in seq_len(i)) s <- s + x[1:2] * j
      s
    }
  )
})

test_that("loops run as in R", {
  expect_like_sapply(
    {
      s <- 0L
      for (j in i:2) s <- s * 10L + j
      s + j
    },
    {
      a <- 0
      b <- 1
      for (j in seq_len(i + 3)) {
        kept <- a
        a <- b
        b <- kept + b
      }
      c(a, b, kept)
    },
    {
      s <- 0
      for (value in x) {
        if (value < 0) next
        if (s > i) break
        for (j in seq(10, 1, by = -3)) if (j < value) break else s <- s + 1 / j
      }
      c(s, value)
    },
    {
      n <- i + 5
      steps <- 0L
      while (n != 1) {
        n <- if (n %% 2 == 0) n / 2 else 3 * n + 1
        steps <- steps + 1L
      }
      steps
    },
    {
      k <- 0
      repeat {
        k <- k + 1
        square <- k^2
        if (square > 5 * i) break
      }
      square
    },
    {
      for (j in seq_along(x)) if (x[j] > i) return(j)
      0L
    },
    {
      s <- 0
      for (j in 1:3) {
        if (j > 1) s <- s + x[j] - previous
        previous <- x[j] * i
        j <- 100
      }
      s
    },
    {
      s <- 0
      for (j in seq_len(i - 1)) for (k in j:i) s <- s + j * k
      s
    }
  )
})

test_that("a variable that a path leaves unassigned is the one outside, or an error", {
  outside <- 10
  expect_like_sapply(
    {
      if (i > 2) outside <- 1
      outside
    },
    {
      for (j in seq_len(i - 1)) outside <- outside + j
      outside
    },
    {
      if (i > 2) x[1] <- 0
      sum(x)
    }
  )
  expect_run_error(`{`(if (i > 2) late <- 1, late), "`late` is used before it is assigned")
  expect_untranslatable(nowhere + 1, "Object `nowhere` is not found")
  expect_untranslatable(`{`(for (j in 1:2) total <- total + j, total), "Object `total` is not found")
})

test_that("conditions are lazy and know NA", {
  expect_like_sapply(
    i > 1 && x[i - 1] > 0, i == 1 || x[i - 1] > 0, counts[i] > 0 && i > 3, counts[i] > 0 || i == 3, counts[i] && TRUE,
    ifelse(counts[i] > 0, 1.5, -1), ifelse(i > 1, x[i - 1], 0), ifelse(counts > i, x[1:2], 0),
    isTRUE(counts[i] > 0), switch(i, 1, 2L, x[3], 9), switch("b", a = 1, b = , c = i, 4)
  )
  expect_run_error(if (counts[i] > 0) 1 else 2, "In `if (counts[i] > 0) ...`: missing value where TRUE/FALSE needed")
  expect_run_error(if (i == 3) stop("100% wrong at ", i) else 1, "100% wrong at 3")
  expect_run_error(`{`(stopifnot(x > -5, i < 4), 1), "i < 4 is not TRUE")
  expect_warning(weft_map(3, function(i) `{`(if (i > 1) warning("odd"), 1), .device = "check"), "odd")
  expect_untranslatable(if (i > 2) 1, "An `if` with no `else`")
  expect_untranslatable(if (x > 0) 1 else 2, "The condition must have one element")
})

test_that("arguments match and are evaluated as in R", {
  power <- function(base, exponent = 2, scale = base * exponent, ...) scale * base^exponent + sum(...)
  either <- function(test, a, b) if (test) a else b
  late <- function(a, b = a * 2) {
    a <- a + 1
    b
  }
  first_turn <- function(a, b = a * 2) {
    for (j in 1:3) a <- a + b
    a
  }
  optional <- function(a, b, w = NULL) {
    if (missing(b)) b <- 3
    if (is.null(w)) a + b else a * w
  }
  replaced <- function(a, use) {
    if (!use) a <- 0
    a
  }
  twice <- function(f, value) f(f(value))
  pair <- function(a) if (a > 2) list(low = 2, high = a) else list(low = a, high = 2)
  expect_like_sapply(
    power(i), power(exp = 3, i), power(i, , 1, 5, 6), either(i > 1, x[i - 1], 0), either(TRUE, i, stop("no")),
    late(i), first_turn(i), optional(i), optional(i, 1, 2.5), replaced(x[i - 1], i > 1),
    twice(sqrt, i), twice(function(v) v * i, 2), base::sum(i, stats::dnorm(1)), pair(i)$high - pair(i)[["low"]],
    {
      shift <- 1
      add <- function(v) v + shift
      shift <- 5
      add(i)
    }
  )
  expect_untranslatable(late(), "Argument `a` is missing")
  expect_untranslatable(late(1, 2, 3), "unused argument")
})

test_that("names mean what they mean in R", {
  exp <- function(v) v + 1
  c <- 3
  sum <- prod
  expect_like_sapply(exp(i), c(c, i), sum(x), base::exp(i), `{`(max <- 2, max(max, i)))
  `+` <- function(e1, e2) e1 * e2
  expect_like_sapply(i + 5)
})

test_that("a function may call itself", {
  factorial_of <- function(n) if (n <= 1) 1 else n * factorial_of(n - 1)
  fibonacci <- function(n) if (n < 2L) n else fibonacci(n - 1L) + fibonacci(n - 2L)
  is_even <- function(n) if (n == 0) TRUE else is_odd(n - 1)
  is_odd <- function(n) if (n == 0) FALSE else is_even(n - 1)
  total <- function(k, by = 1) if (k == 0) 0L else by * x[k] + total(k - 1)
  expect_like_sapply(factorial_of(5), factorial_of(i + 15), fibonacci(i + 5L), is_even(i), total(i, 2))
  halves <- function(v) if (sum(v) < 1) 0 else 1 + halves(v / 2)
  expect_untranslatable(halves(x * i), "Write it as a loop")
})

test_that("what cannot be translated is refused, with the expression and advice", {
  day <- Sys.Date()
  expect_untranslatable(nchar(paste(i)), "Cannot translate `nchar(paste(i))`")
  expect_untranslatable(apply(x, 1, sum), "Use a `for` loop")
  expect_untranslatable(x[1] <<- i, "Return the value")
  expect_untranslatable(day + i, "`day` is of class Date")
  expect_untranslatable(list(i), "The function's value is a list")
  expect_untranslatable(global_id(), "only in weft_kernel()")
  expect_untranslatable(`{`(v <- c(), for (j in 1:i) v <- c(v, j), sum(v)), "numeric(n)")
  expect_untranslatable(`{`(v <- numeric(), for (j in 1:i) v <- c(v, j), sum(v)), "`v` grows on each turn")
})

test_that("long chains are translated, and deep nesting is refused", {
  function_of <- function(body) as.function(c(alist(i = ), body)) # nolint: spaces_inside_linter.
  chain <- Reduce(function(a, b) call("+", a, b), rep(list(quote(i)), 400L))
  expect_identical(weft_map(2, function_of(chain), .device = "check"), c(400L, 800L))
  nest <- Reduce(function(a, b) call("abs", a), 1:4000, quote(i))
  expect_error(weft_map(2, function_of(nest)), "nested too deeply", class = "weft_error_unsupported")
})

test_that("a long chain of helpers is translated or refused, whatever the size of R's stack", {
  skip_if(getRversion() < "4.2.0", "R has no class for an overflow of its stack")
  wrap <- function(inner, turn) {
    force(inner)
    function(x) inner(x) + 1
  }
  for (depth in c(10L, 28L)) {
    chain <- Reduce(wrap, seq_len(depth), function(x) x * 2)
    found <- tryCatch(weft_map(2, chain, .device = "check"), weft_error_unsupported = conditionMessage)
    is_refused <- is.character(found) && depth > 10L
    if (is_refused) expect_match(found, "nested too deeply") else expect_equal(found, chain(1:2))
  }
})

test_that("the source has no names or values of the user's, and no number of rows", {
  f <- function(i, data, weights, width) sum(data[i, ] * weights) + mean(data[, 1] / width) + data[i + 1]
  small <- source_of(f, matrix(0.5, 5, 3), c(1, 2, 3), 2, n = 5)
  expect_identical(source_of(f, matrix(7, 500, 3), c(4, 5, 6), 0.25, n = 500), small)
  expect_false(grepl("weights|width|weft_require", small))
})
