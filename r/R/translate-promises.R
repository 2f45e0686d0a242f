# Lazy arguments. As in R, an argument is computed when it is first used, and only once. An argument that is
# never used cannot fail, warn or be refused.
#
# A promise has its `expression`, the `frame` in which that is evaluated, and the `block` of the call. While a
# helper runs, its caller's variables cannot change, since `<<-` is refused.

new_promise <- function(cx, expression) {
  promise <- new.env(parent = emptyenv())
  promise$kind <- "promise"
  promise$expression <- expression
  promise$frame <- cx$frame
  promise$call <- cx$expression
  promise
}

# An argument of one of R's own functions, which evaluate theirs at once.
argument_value <- function(cx, argument) {
  if (!is.environment(argument)) {
    argument
  } else if (is.null(argument$block)) {
    resolve(cx, translate(cx, argument$expression))
  } else {
    force_promise(cx, argument)
  }
}

evaluate_promise <- function(cx, promise) {
  if (isTRUE(promise$is_busy)) refuse(cx, "A default argument refers to itself.")
  frame <- promise$frame
  outer <- mget(c("frame", "expression"), cx)
  was_frozen <- frame$is_frozen
  on.exit({
    list2env(outer, cx)
    frame$is_frozen <- was_frozen
    promise$is_busy <- FALSE
  })
  list2env(list(frame = frame, expression = promise$call), cx)
  frame$is_frozen <- promise$is_busy <- TRUE
  value <- evaluate(cx, promise$expression)
  if (is_reference(value)) value else settle(cx, value, if (isTRUE(promise$is_default)) owned_in(frame) else isFALSE)
}

force_promise <- function(cx, promise) {
  if (!is.null(promise$value)) {
    return(promise$value)
  }
  if (is.null(promise$flag) && is_certain(cx, promise)) {
    return(promise$value <- evaluate_promise(cx, promise))
  }
  if (is.null(promise$id)) promise$id <- new_name(cx, "promise")
  remember(cx, promise$id, force_conditionally(cx, promise))
}

# Whether this is the block of the call, or the start of the function's body.
is_certain <- function(cx, promise) {
  frame <- cx$frame
  identical(cx$block, promise$block) ||
    identical(cx$block, frame$block) && identical(frame$block$parent, promise$block) && !isTRUE(frame$may_return)
}

# Whether a default may mean something else later in the function.
default_can_change <- function(promise) {
  frame <- promise$frame
  defaults <- frame$formals[setdiff(names(frame$formals), frame$given)]
  used <- all.names(promise$expression)
  for (turn in seq_along(defaults)) used <- union(used, unlist(lapply(defaults[names(defaults) %in% used], all.names)))
  any(used %in% assigned_names(frame$body))
}

# The first use is in a branch or a loop, so the place of the code depends on what it does.
force_conditionally <- function(cx, promise) {
  can_move <- !isTRUE(promise$is_default) || !default_can_change(promise)
  aside <- translate_aside(cx, evaluate_promise(cx, promise), if (can_move) promise$block else cx$block)
  value <- aside$value
  is_scalar <- identical(value$kind, "scalar")
  # Code with no effect may as well run before the branch. A vector that is drawn must.
  if (can_move && !is.null(value) && (!aside$checks && !aside$draws || aside$draws && !is_scalar)) {
    place(promise$block, aside$block)
    return(promise$value <- value)
  }
  if (is_scalar && (aside$draws || aside$loops || !can_move)) {
    return(force_once(cx, promise, aside))
  }
  if (!can_move && !is.null(value)) refuse_late_default(cx, promise)
  place(cx$block, aside$block)
  if (is.null(value)) leave(cx) else value
}

refuse_late_default <- function(cx, promise) {
  cx$expression <- promise$expression
  refuse(cx, "This default is first used in a branch or a loop, and what it reads changes.", "Use force() first.")
}

# Keeps the value, and a flag that says whether it has been computed, from one use to the next.
force_once <- function(cx, promise, aside) {
  value <- aside$value
  if (is.null(promise$flag)) {
    promise$flag <- in_block(cx, promise$block, new_variable(cx, "bool", "false"))
    promise$kept <- in_block(cx, promise$block, new_variable(cx, "double", "0"))
  }
  # It must be computed now, and not when a lazy vector gets round to it.
  if (isTRUE(promise$is_default) && default_can_change(promise)) cx$effects <- cx$effects + 1L
  promise$type <- common_type(c(promise$type, value$type))
  in_block(cx, aside$block, {
    emit(cx, promise$kept, " = ", as_type(cx, value, "double")$code, ";")
    emit(cx, promise$flag, " = true;")
  })
  place_braces(cx, sprintf("if (!%s)", promise$flag), aside$block)
  code <- if (promise$type == "double") "%s" else "isnan(%1$s) ? INT_MIN : (int)%1$s"
  with_shape(new_scalar(cx, promise$type, sprintf(code, promise$kept)), value)
}

# Paths can be merged only if these variables hold values.
force_variables <- function(cx, names) {
  for (name in names) {
    binding <- cx$frame$variables[[name]]
    if (identical(binding$kind, "promise")) {
      is_unused <- is.null(binding$value) && !exists(c(binding$id, "none")[1L], cx$block$known)
      if (is_unused && isTRUE(binding$is_default) && default_can_change(binding)) refuse_late_default(cx, binding)
      value <- force_promise(cx, binding)
      cx$frame$variables[[name]] <- value
    } else if (identical(binding$kind, "missing")) {
      cx$frame$variables[[name]] <- absent_value
    }
  }
}
