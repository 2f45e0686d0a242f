# A helper that calls itself cannot be written out where it is called. It becomes a routine: a C function of its
# scalar arguments, which are computed before the call, and of all the kernel's parameters.

refuse_recursion <- function(cx) {
  refuse(
    cx, "A function that calls itself must be defined outside the kernel, and take and give single numbers.",
    "Write it as a loop."
  )
}

# Whether a value means the same in any C function.
is_global_value <- function(x) {
  switch(x$kind,
    vector = !is.null(x$storage$parameter),
    closure = is.null(x$frame),
    list = is.null(x$items),
    x$kind != "filtered"
  )
}

# How many calls of the function lead here. In `f(f(x))` the inner call is made by the same caller as the outer.
recursion_depth <- function(cx, fun) {
  depth <- 0L
  frame <- cx$frame
  while (!is.null(frame)) {
    depth <- depth + (!is.null(fun$body) && identical(frame$body, fun$body))
    frame <- frame$caller
  }
  depth
}

# Gives NULL if the arguments do not allow a routine.
call_recursively <- function(cx, fun, arguments) {
  for (argument in arguments) if (is.environment(argument) && is.null(argument$block)) argument$block <- cx$block
  values <- lapply(arguments, argument_value, cx = cx)
  is_scalar <- vapply(values, function(x) x$kind == "scalar", NA)
  if (!all(vapply(values[!is_scalar], is_global_value, NA))) {
    return(NULL)
  }
  signature <- values
  signature[is_scalar] <- lapply(values[is_scalar], function(x) with_shape(list(type = x$type), x, "levels"))
  signature[!is_scalar] <- lapply(values[!is_scalar], function(x) if (x$kind == "vector") x$storage else x)
  routine <- Find(function(x) identical(x$key, list(fun, signature)), cx$routines)
  if (is.null(routine)) routine <- new_routine(cx, fun, values, list(fun, signature))
  cx$checks <- cx$checks + 1L
  cx$draws <- cx$draws + routine$draws
  codes <- vapply(values[is_scalar], `[[`, "", "code")
  new_scalar(cx, routine$type, sprintf("%s(%s)", routine$name, toString(c(codes, "PASS_PARAMETERS"))))
}

new_routine <- function(cx, fun, values, key) {
  routine <- list2env(
    list(key = key, name = new_name(cx, "routine"), type = "logical", draws = 1L), parent = emptyenv()
  )
  for (k in which(vapply(values, function(x) x$kind == "scalar", NA))) {
    values[[k]] <- with_shape(scalar(values[[k]]$type, new_name(cx)), values[[k]], "levels")
    routine$formals <- c(routine$formals, paste("const", c_type(values[[k]]$type), values[[k]]$code))
  }
  outer <- mget(c("frame", "arrays", "prologue", "ids"), cx)
  on.exit(list2env(outer, cx))
  known <- c(cx$routines, routine)
  # The type of its value depends on that of its own calls.
  repeat {
    list2env(list(routines = known, frame = cx$root, arrays = list(), prologue = new_block(), ids = list()), cx)
    aside <- translate_aside(cx, parent = NULL, {
      value <- resolve(cx, call_closure(cx, fun, values))
      if (!has_one_element(value) || !is.null(value$levels)) refuse_recursion(cx)
      value <- as_type(cx, as_scalar(cx, value, "Its value"), common_type(c(value$type, routine$type)))
      emit(cx, "return ", value$code, ";")
      value
    })
    if (is.null(aside$value) || aside$value$type == routine$type) break
    routine$type <- aside$value$type
  }
  # Only a kernel's own arrays can be sized at launch.
  if (any(grepl("^local|\\[p", unlist(cx$arrays)))) refuse_recursion(cx)
  routine$lines <- c(unlist(cx$arrays), block_lines(cx$prologue), block_lines(aside$block), "return 0;")
  routine
}

routine_lines <- function(cx, parameters) {
  if (!length(cx$routines)) {
    return(NULL)
  }
  inputs <- Filter(function(parameter) parameter$role %in% c("data", "value", "par"), parameters)
  heads <- vapply(cx$routines, function(routine) {
    formals <- c(routine$formals, vapply(inputs, parameter_declaration, ""), "int end_of_parameters")
    sprintf("static %s %s(%s)", c_type(routine$type), routine$name, toString(formals))
  }, "")
  c(
    paste("#define PASS_PARAMETERS", toString(c(vapply(inputs, `[[`, "", "name"), "0"))), paste0(heads, ";"),
    unlist(unname(Map(function(head, routine) c(paste(head, "{"), routine$lines, "}"), heads, cx$routines)))
  )
}
