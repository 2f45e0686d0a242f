# Expressions, variables and calls.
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

# Functions -------------------------------------------------------------------------------------------------

builtin_tables <- function() {
  list(
    special_forms, control_builtins, index_builtins, vector_builtins, sequence_builtins, query_builtins,
    reduction_builtins, algebra_builtins, idiom_builtins, model_builtins
  )
}

# Those of weft_kernel(), which need no definition.
model_names <- function() {
  setdiff(c(names(model_builtins), grep("^(accumulate|atomic_)", names(special_forms), value = TRUE)), "cat")
}

builtin_function <- function(name) {
  homes <- if (name %in% model_names()) "weft" else c("base", "stats", "utils")
  for (home in homes) if (exists(name, asNamespace(home), inherits = FALSE)) return(asNamespace(home)[[name]])
}

builtin_index <- new.env(parent = emptyenv())

# The name by which the translator knows a function, whatever the user calls it.
builtin_name <- function(f) {
  if (!is.primitive(f) && !is_from_r(f)) {
    return(NULL)
  }
  if (is.null(builtin_index$functions)) {
    names <- c(unlist(lapply(builtin_tables(), names)), names(elementwise_rules))
    builtin_index$functions <- sapply(names, builtin_function)
  }
  functions <- builtin_index$functions
  for (k in seq_along(functions)) if (identical(functions[[k]], f)) return(names(functions)[k])
  NULL
}

function_value <- function(f, input = NULL) {
  name <- builtin_name(f)
  if (!is.null(name)) {
    list(kind = "builtin", name = name)
  } else if (is.primitive(f) || is_from_r(f) || is.object(f) && isS4(f)) {
    list(kind = "foreign")
  } else {
    list(kind = "closure", formals = formals(f), body = body(f), scope = input)
  }
}

is_function_value <- function(x) x$kind %in% c("builtin", "closure", "foreign")

# As in R, a call looks past variables that are not functions.
callee <- function(cx, head) {
  if (is.character(head)) head <- as.name(head)
  if (!is.symbol(head)) {
    fun <- evaluate(cx, head)
    if (!is_function_value(fun)) refuse(cx, "What is called is not a function.")
    return(fun)
  }
  name <- as.character(head)
  frame <- cx$frame
  repeat {
    binding <- frame$variables[[name]]
    if (!is.null(binding) && may_be_function(cx, binding)) {
      fun <- binding_value(cx, binding)
      if (is_function_value(fun)) {
        if (!is.null(fun$defined)) fail_unless(cx, fun$defined, unassigned_message(name))
        return(fun)
      }
    }
    if (is.null(frame$parent)) break
    frame <- frame$parent
  }
  key <- paste(frame$scope, name)
  if (is.null(cx$functions[[key]])) cx$functions[[key]] <- scope_function(cx, frame$scope, name)
  cx$functions[[key]]
}

# Looks into a merge without making code for it. A default such as `mean = mean(x)` is an error in R too.
may_be_function <- function(cx, binding) {
  if (binding$kind != "merge") {
    return(TRUE)
  }
  pending <- list(binding)
  seen <- list()
  while (length(pending)) {
    seen <- c(seen, pending)
    sources <- do.call(c, lapply(pending, `[[`, "sources"))
    if (any(vapply(sources, is_function_value, NA))) {
      return(TRUE)
    }
    pending <- all_but(unique(Filter(function(x) x$kind == "merge", sources)), seen)
  }
  FALSE
}

# These dispatch on the implicit class of a plain vector.
generic_builtins <- c("mean", "median", "quantile", "rev", "diff", "sort", "seq", "t", "head", "tail")

has_own_method <- function(generic, scope) {
  names <- paste0(generic, ".", c("numeric", "double", "integer", "logical", "default", plain_classes))
  for (method in mget(names, scope, "function", list(NULL), inherits = TRUE)) {
    if (!is.null(method) && !is_from_r(method)) return(TRUE)
  }
  FALSE
}

scope_function <- function(cx, scope, name) {
  fun <- scope_value(cx, scope, name, "function")
  is_generic <- isTRUE(fun$name %in% generic_builtins)
  if (is_generic && assume(cx, call("has_own_method", fun$name, call("environment", scope)))) {
    refuse(cx, sprintf("R might call a method of %s() that is not its own.", fun$name), "Call the method itself.")
  }
  if (fun$kind != "absent") {
    return(fun)
  }
  if (!name %in% model_names()) refuse(cx, sprintf("There is no function `%s`.", name))
  list(kind = "builtin", name = name)
}

# Calls -----------------------------------------------------------------------------------------------------

is_empty_argument <- function(x) identical(x, quote(expr = )) # nolint: spaces_inside_linter.

# The call's arguments as a list of promises and values, with `...` written out.
call_arguments <- function(cx, call) {
  expressions <- as.list(call)[-1L]
  arguments <- list()
  for (k in seq_along(expressions)) {
    if (identical(expressions[[k]], quote(...))) {
      arguments <- c(arguments, dots_items(cx))
    } else {
      argument <- if (is_empty_argument(expressions[[k]])) list(kind = "empty") else new_promise(cx, expressions[[k]])
      arguments <- c(arguments, structure(list(argument), names = names(expressions)[k]))
    }
  }
  arguments
}

dots_items <- function(cx) {
  frame <- cx$frame
  while (!is.null(frame) && is.null(frame$variables[["..."]])) frame <- frame$parent
  if (is.null(frame)) refuse(cx, "The function has no `...`.", "Pass the values by name.")
  frame$variables[["..."]]$items
}

# For each formal that is given, the position of its argument; for `...`, a list of them.
match_arguments <- function(cx, formals, arguments) {
  positions <- structure(as.list(seq_along(arguments)), names = names(arguments))
  if (is.null(names(arguments)) && length(arguments) <= length(formals) && !"..." %in% names(formals)) {
    return(structure(positions, names = names(formals)[seq_along(arguments)]))
  }
  definition <- as.function(c(formals, list(NULL)))
  matched <- tryCatch(match.call(definition, as.call(c(quote(f), positions)), FALSE), error = identity)
  if (inherits(matched, "error")) {
    takes <- if (length(formals)) toString(sprintf("`%s`", names(formals))) else "no arguments"
    problem <- if (grepl("unused", conditionMessage(matched))) {
      "There is an unused argument."
    } else {
      "The arguments do not match."
    }
    refuse(cx, problem, sprintf("In a kernel, the function takes %s.", takes))
  }
  as.list(matched)[-1L]
}

# What weft_vectorize() gave is its function, for one element of each argument.
single_element <- function(cx, argument) {
  x <- argument_value(cx, argument)
  if (!is_number(x)) return(x)
  x <- simplify_vector(cx, x)
  if (x$kind != "scalar") {
    refuse(cx, "In a kernel, a function from weft_vectorize() takes single values.", "Call it in sapply() or a loop.")
  }
  x
}

call_function <- function(cx, fun, arguments) {
  if (isTRUE(fun$is_vectorized)) arguments <- lapply(arguments, single_element, cx = cx)
  if (fun$kind == "closure") {
    return(call_closure(cx, fun, arguments))
  }
  if (fun$kind == "foreign" || !is.null(special_forms[[fun$name]])) refuse_function(cx)
  rule <- elementwise_rules[[fun$name]]
  apply <- rule$apply
  for (table in builtin_tables()) if (is.null(apply)) apply <- table[[fun$name]]
  is_lazy <- fun$name %in% lazy_builtins
  if (!is_lazy) {
    # A plain loop, since each frame here is paid for at every level of nesting.
    writes <- list()
    for (k in seq_along(arguments)) {
      arguments[[k]] <- argument_value(cx, arguments[[k]])
      arguments[[k]] <- kept_across(cx, arguments[[k]], arguments[-seq_len(k)])
      writes[[k]] <- count_writes(arguments[[k]])
    }
    if (!identical(writes, unname(lapply(arguments, count_writes)))) {
      refuse(cx, "One argument changes a vector that an earlier one reads.", "Assign in a statement before this.")
    }
  }
  given <- given_arguments(cx, fun$name, formals(apply)[-1L], arguments)
  if (!is.null(rule)) {
    return(lift_rule(cx, fun$name, given))
  }
  needed <- setdiff(names(Filter(is_empty_argument, formals(apply)[-1L])), c("...", names(given)))
  if (length(needed)) refuse(cx, sprintf("Argument `%s` is missing, with no default.", needed[1L]))
  do.call(apply, c(list(cx = cx), given))
}

# Makes a value safe from what these arguments assign when they are evaluated, as in `c(x, x <- x + 1)`.
kept_across <- function(cx, value, later) {
  assigns <- function(x) x$kind == "promise" && any(c("<-", "=") %in% all.names(x$expression))
  is_safe <- !length(value$reads) && is.null(value$items) || is_reference(value) || !any(vapply(later, assigns, NA))
  if (is_safe) value else settle(cx, value, owned_in(cx$frame))
}

count_writes <- function(x) sum(vapply(x$reads, `[[`, 0L, "writes"))

# The arguments by their formals' names, and then those of `...`.
given_arguments <- function(cx, name, formals, arguments) {
  matched <- match_arguments(cx, formals[names(formals) != "dots"], arguments)
  named <- lapply(matched[names(matched) != "..."], function(k) arguments[[k]])
  dots <- arguments[unlist(matched[["..."]])]
  if (any(nzchar(names(dots))) && !name %in% tagging_builtins) {
    refuse(cx, sprintf("In a kernel, %s() has no argument `%s`.", name, names(dots)[nzchar(names(dots))][1L]))
  }
  if (name %in% tagging_builtins) {
    return(c(named, list(dots = dots)))
  }
  c(Filter(function(x) x$kind != "empty", named), unname(dots))
}

# These get promises, and these get their `...` as the list `dots`, which keeps the names.
lazy_builtins <- c("ifelse", "&&", "||")
tagging_builtins <- c("c", "list", "sapply", "vapply")

advice_on_functions <- list(
  "Use a `for` loop, or sapply() with a function that gives one number." =
    c("apply", "lapply", "mapply", "Map", "Reduce", "Filter", "outer", "do.call", "tapply", "sweep", "unlist"),
  "Kernels have no strings and no console. Return the numbers, and show them afterwards." =
    c("print", "paste", "paste0", "sprintf", "message", "format", "nchar", "as.character"),
  "Write the iteration as a `while` loop, such as bisection or Newton's method." = c("uniroot", "optimize", "optimise"),
  "Sum the function over a grid of points and weights, made outside the kernel." = "integrate",
  "Use sort() and index the result, or which.min() and which.max()." = c("order", "rank"),
  "Write `diff(quantile(x, c(0.25, 0.75)))`." = "IQR",
  "Use sort(), and compare neighbours with diff()." = c("unique", "duplicated", "anyDuplicated"),
  "Write `x[!is.na(x)]`." = "na.omit",
  "Write `data$name` for each element." = c("with", "within", "attach"),
  "Compare with `==`, or test that a difference is small." = c("identical", "all.equal"),
  "Keep the real and imaginary parts in two variables." = c("complex", "Mod", "Re", "Im"),
  "Call set.seed() before the launch." = "set.seed",
  "Make the whole matrix with matrix(), and assign to its rows or columns." = c("cbind", "rbind"),
  "Make the vector with numeric(n), and assign to its elements." = "append",
  "Test for the case with `if`." = c("try", "tryCatch"),
  "Call the method itself." = "UseMethod"
)

refuse_function <- function(cx) {
  name <- if (is.call(cx$expression)) show_expression(cx$expression[[1L]]) else ""
  advice <- names(Filter(function(names) sub(".*:", "", name) %in% names, advice_on_functions))
  general <- "Compute it outside the function and use the result, or write it with loops and arithmetic."
  refuse(cx, "Kernels do not have this function.", c(advice, general)[1L])
}

# Writes out the function's body where it is called.
call_closure <- function(cx, fun, arguments) {
  depth <- recursion_depth(cx, fun)
  if (depth > 0L && is.null(fun$frame)) {
    value <- call_recursively(cx, fun, arguments)
    if (!is.null(value)) return(value)
  }
  if (depth >= most_recursion) refuse_recursion(cx)
  head <- reserve(cx)
  frame <- list2env(parent = emptyenv(), list(
    id = new_name(cx, "frame"), parent = fun$frame, scope = fun$scope, body = fun$body, formals = fun$formals,
    caller = cx$frame, is_frozen = FALSE, exits = list(), label = new_name(cx, "end"), block = new_block(cx$block)
  ))
  frame$variables <- bind_arguments(cx, frame, arguments)
  outer <- mget(c("frame", "frames", "block"), cx)
  on.exit(list2env(outer, cx))
  list2env(list(frame = frame, frames = c(cx$frames, frame), block = frame$block), cx)
  value <- unless_left(cx, translate(cx, without_last_return(cx, fun$body)))
  if (length(frame$exits) && !is.null(value)) frame$exits <- c(frame$exits, list(new_edge(cx, value)))
  cx$block <- outer$block
  if (length(frame$exits)) {
    place_braces(cx, "", frame$block)
    emit(cx, frame$label, ":;")
    value <- new_merge(cx, head, frame$exits)
  } else {
    place(cx$block, frame$block)
  }
  if (is.null(value)) leave(cx)
  if (value$kind == "closure" && identical(value$frame, frame)) {
    refuse(cx, "A function cannot give a function that it makes.", "Make that function outside the kernel.")
  }
  value
}

most_recursion <- 12L

# A function that ends in return() needs no jump, so its value may stay lazy.
without_last_return <- function(cx, body) {
  is_call_of <- function(x, name) is.call(x) && identical(x[[1L]], as.name(name)) && length(x) > 1L
  last <- if (is_call_of(body, "{")) body[[length(body)]] else body
  if (!is_call_of(last, "return") || length(last) > 2L || !identical(callee(cx, last[[1L]])$name, "return")) {
    return(body)
  }
  last[[1L]] <- quote(`(`)
  if (is_call_of(body, "{")) `[[<-`(body, length(body), last) else last
}

bind_arguments <- function(cx, frame, arguments) {
  matched <- match_arguments(cx, frame$formals, arguments)
  frame$given <- character()
  variables <- list()
  for (argument in arguments) if (is.environment(argument) && is.null(argument$block)) argument$block <- cx$block
  for (name in names(frame$formals)) {
    argument <- if (name != "..." && !is.null(matched[[name]])) arguments[[matched[[name]]]]
    if (name == "...") {
      argument <- list(kind = "dots", items = arguments[unlist(matched[["..."]])])
    } else if (!is.null(argument) && argument$kind != "empty") {
      frame$given <- c(frame$given, name)
    } else if (is_empty_argument(frame$formals[[name]])) {
      argument <- list(kind = "missing")
    } else {
      argument <- list2env(
        list(frame = frame, block = frame$block, is_default = TRUE), new_promise(cx, frame$formals[[name]])
      )
    }
    variables[[name]] <- argument
  }
  variables
}
