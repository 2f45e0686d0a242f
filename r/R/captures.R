# From an R function and its arguments to a launch, in three steps that can be taken apart:
#   compiled_for()     finds or makes the kernel, and reads what the function takes from R into a host frame.
#   bind_parameters()  gives the values of the kernel's parameters.
#   launch_compiled()  runs it. It takes buffers for vectors, so bound values may be uploaded once and used often.

# ---- The cache ----

# An entry is one translation of some code. It holds no data and no environment of the user's. When the cache is
# full, the entry that was used longest ago gives way.
most_compiled <- 256L
compiled_cache <- list2env(list(keys = list(), entries = list(), last_used = numeric(), clock = 0), parent = emptyenv())

compiled_for <- function(kind, frame) {
  cache <- compiled_cache
  f <- frame$f
  key <- if (is.primitive(f)) list(kind, f) else list(kind, body(f), formals(f))
  # Reading an input can run any code, even such as changes the cache.
  entries <- cache$entries
  for (at in .Call(ffi_find_identical, cache$keys, key)) {
    if (read_inputs(entries[[at]], frame)) {
      cache$last_used[at] <- cache$clock <- cache$clock + 1
      return(entries[[at]])
    }
  }

  here <- sys.nframe()
  compiled <- tryCatch(compile_translation(translate_entry(kind, frame)), weft_error = function(error) {
    error$call <- user_call(here)
    stop(error)
  })
  at <- if (length(cache$keys) < most_compiled) length(cache$keys) + 1L else which.min(cache$last_used)
  suspendInterrupts({
    cache$keys[[at]] <- key
    cache$entries[[at]] <- compiled
    cache$last_used[at] <- cache$clock <- cache$clock + 1
  })
  compiled
}

# Translations that assume different things often have one source.
kernel_for_source <- function(source, options) {
  for (entry in compiled_cache$entries) {
    if (identical(entry$source, source) && identical(entry$options, options)) return(entry$kernel)
  }
  module <- tryCatch(
    .Call(ffi_module_compile, paste(source, collapse = "\n"), NULL, as.character(options)),
    weft_error_compile = function(error) {
      stop_weft(paste0("A bug in weft: it translated this function wrongly.\n", conditionMessage(error)), "internal")
    }
  )
  # An objective keeps the kernel's derivatives there.
  c(.Call(ffi_module_kernel, module, "entry"), derived = new.env(parent = emptyenv()))
}

# See `passing` in functions.c.
passings <- c(as_it_is = 0L, copy = 1L, blank = 2L, own = 3L)

# Adds the kernel to a translation, and what each call would otherwise work out from its parameters.
compile_translation <- function(translation) {
  parameters <- translation$parameters
  roles <- vapply(parameters, `[[`, "", "role")
  is_written <- vapply(parameters, function(parameter) isTRUE(parameter$written), NA) & roles == "data"
  how <- ifelse(is_written, "copy", ifelse(roles == "result", "blank", ifelse(roles == "warnings", "own", "as_it_is")))
  labels <- vapply(parameters, function(parameter) c(parameter$label, NA_character_)[1L], "")
  c(translation, list(
    kernel = kernel_for_source(translation$source, translation$options),
    binding = as.call(c(list, lapply(parameters, `[[`, "host"))),
    passings = unname(passings[how]),
    labels = structure(enc2utf8(labels), names = vapply(parameters, `[[`, "", "name")),
    result_at = which(roles == "result"),
    warnings_at = which(roles == "warnings"),
    seed_at = which(roles == "seed"),
    written_at = which(is_written),
    outputs_at = which(is_written)[order(vapply(parameters[is_written], `[[`, 0, "argument"))]
  ))
}

# ---- Binding and launching ----

# Most are constants, and eval() takes microseconds.
host_value <- function(host, frame) {
  if (is.language(host)) eval(host, frame) else host
}

# The result, the warnings and the seed are left NULL.
bind_parameters <- function(compiled, frame) {
  eval(compiled$binding, frame)
}

# The kernel has three axes, so further ones are folded into the third.
launch_extents <- function(extents) {
  if (length(extents) > 3L) c(extents[1:2], prod(extents[-(1:2)])) else extents
}

# `values` has the result in its place: a buffer, a blank vector, or if `adds`, a new vector of zeros. Gives a list
# in the same order, with what the kernel wrote.
launch_compiled <- function(compiled, values, range, group = NULL, device = NULL, adds = FALSE) {
  how <- compiled$passings
  if (adds) how[compiled$result_at] <- passings[["own"]]
  if (length(compiled$warnings_at)) values[[compiled$warnings_at]] <- integer(length(compiled$warnings))
  if (length(compiled$seed_at)) values[[compiled$seed_at]] <- weft_seed()
  # With nothing written, no later read would show the kernel's output.
  must_wait <- isTRUE(compiled$can_fail) || !length(compiled$result_at) && !length(compiled$written_at)
  written <- naming_all_axes(range, .Call(
    ffi_entry_launch, compiled$kernel$handle, values, how, compiled$labels, launch_extents(range),
    launch_extents(group), device, must_wait
  ))
  if (length(compiled$warnings_at)) {
    for (text in compiled$warnings[written[[compiled$warnings_at]] != 0L]) warn_weft(text, "function")
  }
  written
}
