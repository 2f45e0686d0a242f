# Calls: their arguments, and the bodies of the user's functions.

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
  matched <- value_or_error(match.call(definition, as.call(c(quote(f), positions)), FALSE))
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
  x <- simplify_vector(x)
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
