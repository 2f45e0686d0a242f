#' Likelihoods for optim(), with exact derivatives
#'
#' `weft_objective()` takes one observation's share of an objective, such as its negative log-likelihood, as a plain
#' R function. It gives the sum over the observations as a function of the parameters, with its gradient and Hessian,
#' ready for [optim()], [nlminb()] and samplers. See [weft_translation] for the R that the function may contain.
#'
#' # Data
#'
#' The arguments in `...`, and all that the function uses from its enclosing scope, are copied to the device once.
#' Later changes to them, or to a [weft_buffer()] among them, have no effect. The result can be saved with
#' [saveRDS()] and sent to parallel workers, and takes its data along.
#'
#' With several devices or a `.cluster`, each gets [its share of the data][weft_scaling] once, and a call sends only
#' the parameters. An objective on a cluster works only in the session that made it.
#'
#' # Derivatives
#'
#' Derivatives are exact, and follow the branches and the turns of loops that each observation takes. Comparisons,
#' `floor()` and the like have a slope of zero. The value and the gradient come from one pass over the data, and
#' are remembered for the last point. The Hessian takes a pass for each parameter.
#'
#' Where R would give `NaN` with a warning, so does `fn`, and the gradient and Hessian are `NaN` too. Random draws,
#' and anything else that has no derivative, are refused with an error of class `weft_error_unsupported`. What has no
#' second derivative is refused only by `he`.
#'
#' @param .n The number of observations, or their number along each axis.
#' @param .f A function, or its name. It is called as `.f(i, par, ...)`, or with an index for each axis, and gives
#'   one number.
#' @param .par The starting values: a numeric vector, matrix or array. The function always sees its names and
#'   dimensions, even if an optimiser drops them.
#' @param ... Further arguments of `.f`, which are passed whole.
#' @inheritParams weft_map
#' @return A list of class `weft_objective`:
#'
#' * `par`: the starting values.
#' * `fn(par)`: the sum.
#' * `gr(par)`: its gradient, with the names and dimensions of `.par`.
#' * `he(par)`: its Hessian, a symmetric matrix.
#' @seealso `vignette("likelihoods", "weft")`
#' @export
#' @examples
#' obj <- weft_objective(nrow(cars), function(i, par) {
#'   -dnorm(cars$dist[i], par["a"] + par["b"] * cars$speed[i], exp(par["log_sd"]), log = TRUE)
#' }, .par = c(a = 0, b = 1, log_sd = 3))
#' obj
#'
#' fit <- nlminb(obj$par, obj$fn, obj$gr, obj$he)
#' cbind(estimate = fit$par, se = sqrt(diag(solve(obj$he(fit$par)))))
weft_objective <- function(.n, .f, .par, ..., .device = NULL, .cluster = NULL) {
  spread <- spread_given(.device, .cluster)
  f <- function_given(.f, ".f", parent.frame())
  range <- extents_given(.n, ".n")
  start <- start_given(.par)
  check_takes_parameters(f, length(range))

  # The translator is shown only the shape of the parameters, so nothing that it writes can rest on their values.
  frame <- items_frame(f, list(replace(start, TRUE, NA_real_), ...), range, spread)
  compiled <- compiled_for("objective", frame)
  state <- objective_state(compiled, start, range)
  derived_kernel(state, "gradient")
  values <- bind_parameters(compiled, frame)
  if (is.null(spread)) {
    state$values <- snapshot(compiled, values, .device)
  } else {
    spread_objective(state, compiled, values, frame, spread)
  }

  part <- function(name) as.function(c(alist(par = ), call("call_objective", quote(par), name)), state) # nolint
  parts <- list(par = start, fn = part("value"), gr = part("gradient"), he = part("hessian"))
  structure(parts, class = "weft_objective")
}

start_given <- function(par) {
  if (missing(par)) stop_argument(".par", "is missing. It is the starting values of the parameters.")
  if (is.list(par)) stop_argument(".par", "must be a numeric vector. Combine the parts of a list with unlist().")
  if (!is_plain_numeric(par) || !length(par) || anyNA(par)) {
    stop_argument(".par", "must be a numeric vector with at least one element, and no NA.")
  }
  structure(as.double(par), dim = dim(par), dimnames = dimnames(par), names = names(par))
}

is_plain_numeric <- function(x) is.numeric(x) && !inherits(x, "integer64")

check_takes_parameters <- function(f, rank) {
  taken <- names(parameters_of(plain_function(f), character()))
  if (rank == 1L && length(taken) < 2L && !"..." %in% taken) {
    stop_argument(".f", "must take the observation's index and then the parameters, as `function(i, par)`.")
  }
}

# ---- What an objective holds ----

# Users' files hold this environment, and closures in it that name nothing of ours but call_objective(). It has no
# reference to the user's function or variables. `source` calls functions of <weft/internal/...>, which must
# therefore keep their names and meanings. A change to a field takes a new version, and a reader for the old one.
# One that is spread has version 2, and the fields of spread_objective() in place of `values`.
objective_version <- 2L

objective_state <- function(compiled, start, range) {
  roles <- vapply(compiled$parameters, `[[`, "", "role")
  list2env(parent = topenv(), c(
    compiled[c("source", "places", "passings", "labels", "warnings", "result_at", "warnings_at")],
    list(
      version = 1L, start = start, range = range, par_at = which(roles == "par"),
      kernels = compiled$kernel$derived, last = NULL
    )
  ))
}

# The values of the reverse kernel's parameters, with the data in buffers of their own. The translated kernel has the
# parameters before the result, so their shadows follow in that order: the gradient, and the seed.
snapshot <- function(compiled, values, device) {
  device <- .Call(ffi_entry_device, values, device)
  for (at in seq_along(values)) {
    parameter <- compiled$parameters[[at]]
    if (parameter$role == "data") values[[at]] <- private_copy(values[[at]], parameter$dtype, device)
  }
  c(values, list(NULL, new_buffer(1, "f64", device)))
}

private_copy <- function(x, dtype, device) {
  if (is_buffer(x)) return(copy_with_class(x, device))
  new_buffer(unclass(x), dtype, device, policy = if (dtype == "i32") typeof(x) else "weft")
}

# ---- Derivatives ----

# The "gradient" is the reverse kernel, and the "hessian" the forward kernel of that.
derived_kernel <- function(state, name) {
  if (is.null(state$kernels[[name]])) {
    options <- paste0("--reverse=entry:par,", names(state$labels)[state$result_at])
    if (name == "hessian") options <- c(options, "--forward=entry_reverse:par,d_par")
    module <- tryCatch(.Call(ffi_module_compile, state$source, NULL, options), weft_error = identity)
    if (inherits(module, c("weft_error_compile", "weft_error_unsupported"))) {
      text <- refusal_in_r_terms(conditionMessage(module), state$places, is_second = name == "hessian")
      stop_weft(text, "unsupported")
    }
    if (inherits(module, "error")) stop(module)
    entry <- if (name == "hessian") "entry_reverse_forward" else "entry_reverse"
    state$kernels[[name]] <- .Call(ffi_module_kernel, module, entry)$handle
  }
  state$kernels[[name]]
}

# ---- Evaluating ----

# A copy, since some optimisers go on to change their vector in place.
point_given <- function(par, start) {
  if (!is_plain_numeric(par)) stop_argument("par", "must be numeric, and is ", describe_value(par), ".")
  if (length(par) != length(start)) {
    stop_argument("par", "has ", counted(length(par), "element"), ", and the objective has ", length(start), ".")
  }
  given <- names(par)
  if (!is.null(given) && !is.null(names(start)) && !identical(given, names(start))) {
    moved <- which(nzchar(given) & given != names(start) & given %in% names(start))
    if (length(moved)) stop_argument("par", "has `", given[moved[1L]], "` in another place than `.par` had it.")
  }
  as.double(par) * 1
}

# One pass over the data, which are the state's own or else in `shares`. A `direction` makes it one of the Hessian's
# kernel, whose further parameters are that and the gradient's change along it. Gives what the kernel wrote, by
# parameter.
launch_objective <- function(state, shares, kernel, point, direction = NULL) {
  how <- c(state$passings, passings[c("own", "as_it_is")], if (!is.null(direction)) passings[c("as_it_is", "own")])
  how[state$result_at] <- passings[["own"]]
  labels <- state$labels[seq_along(how)]
  if (is.null(shares)) {
    values <- pass_values(state, state$values, point, direction)
    return(.Call(ffi_entry_launch, kernel, values, how, labels, launch_extents(state$range), NULL, NULL, TRUE))
  }
  for (at in seq_along(shares)) {
    shares[[at]]$values <- pass_values(state, c(shares[[at]]$values, list(NULL, 1)), point, direction)
  }
  add_up(launch_shares(state, shares, kernel, how, labels))
}

pass_values <- function(state, values, point, direction) {
  values[[state$par_at]] <- point
  values[[state$result_at]] <- numeric(1L)
  values[[length(values) - 1L]] <- numeric(length(point))
  if (length(state$warnings_at)) values[[state$warnings_at]] <- integer(length(state$warnings))
  if (is.null(direction)) values else c(values, list(direction, numeric(length(point))))
}

# A list of sums over the observations in this process. `part` is "gradient", which has the value too, or "hessian".
objective_sums <- function(state, shares, point, part) {
  kernel <- derived_kernel(state, part)
  if (part == "gradient") {
    written <- launch_objective(state, shares, kernel, point)
    warned <- if (length(state$warnings_at)) written[[state$warnings_at]]
    return(list(value = written[[state$result_at]], gradient = written[[length(written) - 1L]], warned = warned))
  }
  count <- length(point)
  hessian <- matrix(0, count, count)
  for (k in seq_len(count)) {
    written <- launch_objective(state, shares, kernel, point, replace(numeric(count), k, 1))
    later <- k:count
    hessian[later, k] <- hessian[k, later] <- written[[length(written)]][later]
  }
  list(hessian = hessian)
}

all_sums <- function(state, point, part) {
  naming_all_axes(
    state$range, if (state$version == 1L) objective_sums(state, NULL, point, part) else spread_sums(state, point, part)
  )
}

# A value that is NaN has no slope, though log() of a negative number, say, has a formula for one.
evaluate_objective <- function(state, point) {
  sums <- all_sums(state, point, "gradient")
  gradient <- sums$gradient
  if (is.na(sums$value)) gradient[] <- sums$value
  attributes(gradient) <- attributes(state$start)
  list(point = point, value = sums$value, gradient = gradient, warnings = state$warnings[sums$warned != 0L])
}

objective_hessian <- function(state, found) {
  derived_kernel(state, "hessian") # It is refused at any point, and before a worker is asked.
  count <- length(found$point)
  hessian <- matrix(found$value, count, count)
  if (!is.na(found$value)) hessian <- all_sums(state, found$point, "hessian")$hessian
  if (!is.null(names(state$start))) dimnames(hessian) <- rep(list(names(state$start)), 2L)
  hessian
}

call_objective <- function(par, part) {
  state <- parent.env(parent.frame())
  if (state$version > objective_version) {
    stop_weft("This objective was saved by a newer version of weft. Update the package.", "unsupported")
  }
  point <- point_given(par, state$start)
  found <- state$last
  if (!identical(point, found$point, num.eq = FALSE)) found <- evaluate_objective(state, point)
  if (part == "hessian" && is.null(found$hessian)) found$hessian <- objective_hessian(state, found)
  state$last <- found
  for (text in found$warnings) warn_weft(text, "function")
  found[[part]]
}

#' @export
print.weft_objective <- function(x, ...) {
  state <- environment(x$fn)
  device <- if (state$version > 1L) spread_text(state) else describe_buffer(rev(state$values)[[1L]])$device
  writeLines(c(
    sprintf(
      "<weft_objective of %s and %s on %s>", counted(length(state$start), "parameter"),
      counted(prod(state$range), "observation"), device
    ),
    "$fn, $gr and $he take a vector like $par:"
  ))
  print(x$par, max = 20L, ...)
  invisible(x)
}
