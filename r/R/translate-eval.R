# Expressions and variables.
#
# A frame is an environment that stands for one call of a function. It has its `variables` (a named list of
# values, merges and promises), and the `parent` frame or the input (`scope`) in which the function was made.

# Gives a value, which may be a merge.
translate <- function(cx, expression) {
  if (is.symbol(expression)) {
    return(read_variable(cx, as.character(expression)))
  }
  if (!is.call(expression)) {
    return(literal_value(cx, expression))
  }
  outer <- cx$expression
  cx$expression <- expression
  on.exit(cx$expression <- outer)
  check_depth(cx)
  fun <- callee(cx, expression[[1L]])
  form <- if (fun$kind == "builtin") special_forms[[fun$name]]
  if (!is.null(form)) {
    form(cx, expression)
  } else if (is_operation(cx, expression) && is_operation(cx, expression[[2L]])) {
    translate_chain(cx, expression)
  } else {
    call_function(cx, fun, call_arguments(cx, expression))
  }
}

is_operation <- function(cx, x) {
  name <- if (is.call(x) && length(x) == 3L && is.symbol(x[[1L]])) as.character(x[[1L]]) else ""
  name %in% c("+", "-", "*", "/", "&", "|") && identical(callee(cx, name)$name, name)
}

# `a + b + c + ...` nests to the left, and may be long.
translate_chain <- function(cx, expression) {
  calls <- list()
  while (is_operation(cx, expression)) {
    calls <- c(expression, calls)
    expression <- expression[[2L]]
  }
  value <- evaluate(cx, expression)
  for (k in seq_along(calls)) {
    cx$expression <- if (k > 50L) shallow_expression(calls[[k]]) else calls[[k]]
    value <- call_function(cx, callee(cx, calls[[k]][[1L]]), list(value, new_promise(cx, calls[[k]][[3L]])))
  }
  value
}

evaluate <- function(cx, expression) resolve(cx, translate(cx, expression))

# The translator recurses as the code nests, and must stop before R does.
check_depth <- function(cx) {
  stack <- Cstack_info()
  is_deep <- stack[["eval_depth"]] > 0.8 * getOption("expressions")
  if (is_deep || isTRUE(stack[["current"]] > 0.8 * stack[["size"]]) || sys.nframe() > 2500L) refuse_nesting(cx)
}

refuse_nesting <- function(cx) {
  cx$expression <- shallow_expression(cx$expression)
  refuse(cx, "The code is nested too deeply.", "Give names to some of its parts, or use a loop.")
}

# deparse() recurses too.
shallow_expression <- function(expression, depth = 4L) {
  if (!is.call(expression) || identical(expression[[1L]], quote(`function`))) {
    return(expression)
  }
  if (depth == 0L) quote(...) else as.call(lapply(expression, shallow_expression, depth - 1L))
}

literal_value <- function(cx, x) {
  if (is.null(x)) {
    null_value
  } else if (is.character(x)) {
    text_value(x)
  } else if (typeof(x) %in% scalar_types && !is.object(x)) {
    constant_value(cx, x)
  } else if (is.function(x) && !is.null(builtin_name(x))) {
    function_value(x)
  } else {
    refuse(cx, sprintf("Kernels have no values of class %s.", class(x)[1L]), "Use doubles, integers and logicals.")
  }
}

# Variables -------------------------------------------------------------------------------------------------

binding_value <- function(cx, binding) {
  if (is.null(binding)) {
    absent_value
  } else {
    if (binding$kind == "promise") force_promise(cx, binding) else resolve(cx, binding)
  }
}

# The value of a name in the scopes around a frame.
outer_value <- function(cx, frame, name) {
  while (!is.null(frame$parent)) {
    frame <- frame$parent
    value <- binding_value(cx, frame$variables[[name]])
    if (value$kind != "absent") {
      return(value)
    }
  }
  value <- scope_value(cx, frame$scope, name)
  # Many closures would otherwise take these from the launch.
  is_base <- name %in% c("pi", "T", "F") && value$kind == "scalar" &&
    assume(cx, call("identical", value$host, baseenv()[[name]]))
  if (is_base) constant_scalar(baseenv()[[name]]) else value
}

read_variable <- function(cx, name) {
  binding <- cx$frame$variables[[name]]
  value <- binding_value(cx, binding)
  if (value$kind == "absent") {
    # Until a loop has been round once, it is not known what its later turns find here.
    if (!is.null(binding) && cx$open_loops > 0L) fail_here(cx, unassigned_message(name))
    value <- outer_value(cx, cx$frame, name)
  }
  switch(value$kind,
    absent = refuse(cx, sprintf("Object `%s` is not found.", name), "Assign it first, or pass it as an argument."),
    missing = refuse(cx, sprintf("Argument `%s` is missing, with no default.", name)),
    dots = refuse(cx, "`...` can only be passed on to another function."),
    other = refuse(cx, sprintf("`%s` is %s.", name, value$description), advice_on_inputs)
  )
  if (!is.null(value$defined)) {
    fail_unless(cx, value$defined, unassigned_message(name))
    value$defined <- NULL
  }
  value
}

unassigned_message <- function(name) sprintf("`%s` is used before it is assigned.", escape_percent(name))

check_unfrozen <- function(cx) {
  if (cx$frame$is_frozen) {
    refuse(
      cx, "This is in an argument of a function, which R evaluates late.", "Put it in a statement before the call."
    )
  }
}

bind_variable <- function(cx, name, value) {
  check_unfrozen(cx)
  cx$frame$variables[[name]] <- value
  value
}

# The variables that the code assigns, outside any function in it.
assigned_names <- function(expression) {
  names <- character()
  pending <- list(expression)
  while (length(pending)) {
    calls <- Filter(function(x) !identical(x[[1L]], quote(`function`)), pending[vapply(pending, is.call, NA)])
    for (call in calls) {
      if (is.symbol(call[[1L]]) && as.character(call[[1L]]) %in% c("<-", "=", "for") && length(call) > 2L) {
        target <- call[[2L]]
        while (is.call(target) && length(target) > 1L) target <- target[[2L]]
        names <- c(names, as.character(target)[1L])
      }
    }
    pending <- do.call(c, lapply(calls, as.list))
  }
  unique(names)
}
