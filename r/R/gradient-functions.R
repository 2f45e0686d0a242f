# What weft_gradient() makes of a function from weft_kernel(), and how that is called.

# They are stored as those of weft_kernel() are, with `steps`: a list of `mode`, `active` and `shadows` for each
# differentiation. The version makes a release that knows nothing of steps refuse them.
gradient_version <- 2L

derived_function <- function(kernel, active, mode) {
  state <- environment(kernel)
  check_function_version(state)
  parameters <- as.list(formals(kernel))
  is_option <- names(parameters) %in% c(".range", ".group", ".device")
  known <- setdiff(names(parameters)[!is_option], "...")
  unknown <- setdiff(active, known)
  if (length(unknown)) {
    listed <- paste0("`", known, "`", collapse = ", ")
    stop_argument("active", "has `", unknown[1L], "`, which is not one of the kernel's arguments: ", listed, ".")
  }

  active <- intersect(known, active)
  shadows <- character()
  for (name in active) {
    while (name %in% c(known, shadows)) name <- paste0("d_", name)
    shadows <- c(shadows, name)
  }
  added <- structure(vector("list", length(shadows)), names = shadows)
  derived <- stored_function(
    state$f, c(parameters[!is_option], added, parameters[is_option]), quote(call_kernel()),
    steps = c(state$steps, list(list(mode = mode, active = active, shadows = shadows)))
  )
  environment(derived)$version <- gradient_version
  structure(derived, class = c("weft_gradient", "function"))
}

active_names <- function(state) intersect(state$named, unlist(lapply(state$steps, `[[`, "active")))

# One number would be a constant to the translator, which may compute with it before the launch. An array is not.
in_memory <- function(x, name) {
  if (is_buffer(x)) {
    if (!weft_dtype(x) %in% c("f64", "f32")) stop_argument(name, "must be a buffer of f64 or f32 to have a derivative.")
    return(x)
  }
  if (!is.numeric(x) || !all(oldClass(x) %in% plain_classes)) {
    stop_argument(name, "must be a numeric vector, array or buffer to have a derivative.")
  }
  if (!is.double(x)) storage.mode(x) <- "double"
  if (length(x) == 1L && is.null(dim(x))) array(x, 1L, if (!is.null(names(x))) list(names(x))) else x
}

# The arguments of the user's own function.
active_arguments <- function(given, state) {
  arguments <- supplied_arguments(given, state)
  for (name in active_names(state)) {
    if (!name %in% names(arguments)) stop_argument(name, "is missing. An active argument needs a value in the call.")
    arguments[[name]] <- in_memory(arguments[[name]], name)
  }
  arguments
}

checked_shadow <- function(shadow, name, original, original_name) {
  if (is.null(shadow)) return(zeros_like(original))
  shadow <- in_memory(shadow, name)
  refuse <- function(...) stop_argument(name, "is the shadow of `", original_name, "`, so it must ", ...)
  if (length(shadow) != length(original)) {
    refuse(sprintf("have length %.0f, not %.0f.", length(original), length(shadow)))
  }
  dtype <- if (is_buffer(original)) weft_dtype(original) else "f64"
  if (is_buffer(shadow) && weft_dtype(shadow) != dtype) refuse("be a buffer of ", dtype, ".")
  if (is_buffer(shadow) || dtype == "f64") shadow else weft_buffer(shadow, dtype, describe_buffer(original)$device)
}

# Every argument of the call that has or is a shadow, by name.
differentiated_values <- function(frame, given, state) {
  values <- frame$arguments[active_names(state)]
  seeds <- mget(unlist(lapply(state$steps, `[[`, "shadows")), given)
  if (all(vapply(seeds, is.null, NA))) {
    stop_weft(paste(
      "No shadow is given, so every derivative would be zero.",
      "Give that of an output in reverse mode, or of an input in forward mode."
    ))
  }
  for (step in state$steps) {
    originals <- values[step$active]
    values[step$shadows] <- Map(checked_shadow, seeds[step$shadows], step$shadows, originals, step$active)
  }
  values
}

# The translation, with the kernel that this step derives from its own. An argument that the code never uses is no
# parameter, and nor is its shadow.
take_step <- function(compiled, step) {
  labels <- compiled$labels
  check_active_output(labels[compiled$written_at], step$active)
  at <- which(labels %in% step$active)
  known <- compiled$kernel$derived
  key <- paste(step$mode, toString(at))
  if (is.null(known[[key]])) {
    kernel <- tryCatch(.Call(ffi_kernel_gradient, compiled$kernel$handle, step$mode, names(labels)[at]),
      weft_error_unsupported = identity
    )
    if (inherits(kernel, "error")) {
      stop_weft(refusal_in_r_terms(conditionMessage(kernel), compiled$places, labels), "unsupported")
    }
    known[[key]] <- c(kernel, derived = new.env(parent = emptyenv()))
  }
  compiled$kernel <- known[[key]]
  added <- length(labels) + seq_along(at)
  is_written <- compiled$kernel$writes[added]
  compiled$labels[compiled$kernel$parameters[added]] <- step$shadows[match(labels[at], step$active)]
  compiled$passings[added] <- passings[ifelse(is_written, "copy", "as_it_is")]
  compiled$written_at <- c(compiled$written_at, added[is_written])
  compiled
}

launch_derived <- function(compiled, frame, given, state) {
  known <- differentiated_values(frame, given, state)
  values <- bind_parameters(compiled, frame)
  outputs <- compiled$labels[compiled$outputs_at]
  for (step in state$steps) compiled <- take_step(compiled, step)
  labels <- compiled$labels
  values <- c(values, known[labels[-seq_along(values)]])

  written <- launch_compiled(compiled, separate_buffers(compiled, values), frame$range, frame$group, given$.device)
  known[labels[compiled$written_at]] <- written[compiled$written_at]
  shadows <- unlist(lapply(state$steps, `[[`, "shadows"))
  is_only_read <- shadows %in% labels & !shadows %in% labels[compiled$written_at]
  results <- known[c(outputs, shadows[!is_only_read])]
  Map(as_given, results, names(results), MoreArgs = list(given = given, state = state))
}

# Undoes in_memory(). A shadow that was left out follows its argument.
as_given <- function(x, name, given, state) {
  for (step in rev(state$steps)) {
    if (name %in% step$shadows && is.null(given[[name]])) name <- step$active[match(name, step$shadows)]
  }
  is_wrapped <- !is_buffer(x) && identical(dim(x), 1L) && !is.null(given[[name]]) && is.null(dim(given[[name]]))
  if (is_wrapped) c(x) else x
}
