# Control flow, and the other functions that look at their arguments' code.

translate_braces <- function(cx, call) {
  value <- null_value
  for (k in seq_along(call)[-1L]) {
    value <- translate(cx, call[[k]])
    # As a statement, one of these is there for its errors and warnings.
    is_loop <- isTRUE(value$computed) && all.names(call[[k]])[1L] %in% c("sapply", "vapply", "replicate")
    if (is_loop && k < length(call)) for_elements(cx, value, identity)
  }
  value
}

# The value of a condition as a logical that is not NA.
condition_of <- function(cx, value) {
  test <- as_type(cx, as_scalar(cx, value, "The condition"), "logical")
  message <- "missing value where TRUE/FALSE needed."
  if (identical(test$constant, NA)) fail_here(cx, message)
  if (test$maybe_na) fail_unless(cx, paste(test$code, "!= INT_MIN"), message)
  test
}

# Messages about a statement cite its first line: `if (x > 0) ...`.
heading_of <- function(call) {
  last <- switch(as.character(call[[1L]])[1L], "for" = 3L, "repeat" = 1L, 2L)
  as.call(c(as.list(call)[seq_len(last)], quote(...)))
}

# Translates `yes` for where the C condition holds and `no` for where it does not, and merges what they give.
branch <- function(cx, condition, yes, no) {
  force(condition)
  frame <- cx$frame
  before <- frame$variables
  head <- reserve(cx)
  blocks <- list(new_block(cx$block), new_block(cx$block))
  outer <- cx$block
  on.exit(cx$block <- outer)
  edges <- list()
  for (arm in 1:2) {
    frame$variables <- before
    cx$block <- blocks[[arm]]
    value <- unless_left(cx, if (arm == 1L) yes else no)
    edges[arm] <- list(if (!is.null(value)) new_edge(cx, value))
  }
  cx$block <- outer
  goes_on <- lengths(edges) > 0L
  if (sum(goes_on) == 1L) {
    # What follows belongs to the one path that goes on, so nothing is merged.
    place_braces(cx, sprintf(if (goes_on[1L]) "if (!(%s))" else "if (%s)", condition), blocks[[which(!goes_on)]])
    place(outer, blocks[[which(goes_on)]])
    frame$variables <- edges[[which(goes_on)]]$variables
    return(edges[[which(goes_on)]]$value)
  }
  place_braces(cx, sprintf("if (%s)", condition), blocks[[1L]])
  place_braces(cx, "else", blocks[[2L]])
  join_edges(cx, head, edges[goes_on], before)
}

# The arguments that the code assigns, and that may not have been computed yet.
assigned_arguments <- function(cx, code) {
  frame <- cx$frame
  if (is.null(frame$assigned)) frame$assigned <- intersect(names(frame$formals), assigned_names(frame$body))
  if (length(frame$assigned)) intersect(frame$assigned, assigned_names(code))
}

translate_if <- function(cx, call) {
  if (length(call) < 3L) refuse(cx, "It has no branch.")
  cx$expression <- heading_of(call)
  test <- condition_of(cx, evaluate(cx, call[[2L]]))
  otherwise <- if (length(call) > 3L) call[[4L]]
  # As in `if (verbose) message(...)`, which translates while it is off.
  if (!is.null(test$host) && any(c("cat", "message", "print") %in% all.names(call))) {
    test <- constant_scalar(isTRUE(assume(cx, test$host)))
  }
  if (!is.null(test$constant)) {
    return(translate(cx, if (test$constant) call[[3L]] else otherwise))
  }
  assigned <- assigned_arguments(cx, call)
  then_force <- function(value) {
    force_variables(cx, assigned)
    value
  }
  branch(
    cx, test$code,
    {
      value <- translate(cx, call[[3L]])
      then_force(value)
    },
    {
      value <- translate(cx, otherwise)
      then_force(value)
    }
  )
}

translate_switch <- function(cx, call) {
  if (length(call) < 3L) refuse(cx, "switch() has no alternatives.")
  selector <- evaluate(cx, call[[2L]])
  cases <- as.list(call)[-(1:2)]
  if (selector$kind == "text") {
    labels <- c(names(cases), character(length(cases)))[seq_along(cases)]
    chosen <- c(match(selector$text[1L], labels), match("", labels))
    later <- seq_along(cases) >= c(chosen[!is.na(chosen)], Inf)[1L] & !vapply(cases, is_empty_argument, NA)
    return(if (any(later)) translate(cx, cases[[which(later)[1L]]]) else null_value)
  }
  if (any(vapply(cases, is_empty_argument, NA))) refuse(cx, "An alternative of a numeric switch() is empty.")
  selector <- apply_rule(cx, "as.integer", list(x = as_scalar(cx, selector, "The selector", allow_factor = TRUE)))
  if (!is.null(selector$constant)) {
    return(if (selector$constant %in% seq_along(cases)) translate(cx, cases[[selector$constant]]) else null_value)
  }
  force_variables(cx, assigned_arguments(cx, call))
  from <- function(k) {
    if (k > length(cases)) fail_here(cx, "there is no alternative %d.", selector$code)
    branch(cx, paste(selector$code, "==", k), translate(cx, cases[[k]]), from(k + 1L))
  }
  from(1L)
}

# `&&` and `||`.
short_circuit <- function(operator) {
  decisive <- operator == "|"
  function(cx, x, y) {
    operand <- function(promise) as_type(cx, as_scalar(cx, argument_value(cx, promise), "Each side"), "logical")
    x <- operand(x)
    both <- function() apply_rule(cx, operator, list(e1 = x, e2 = operand(y)))
    if (!is.null(x$constant)) {
      return(if (identical(x$constant, decisive)) constant_scalar(decisive) else both())
    }
    branch(cx, sprintf("%s == %d", x$code, decisive), constant_scalar(decisive), both())
  }
}

translate_ifelse <- function(cx, test, yes, no) {
  test <- simplify_vector(check_numeric(cx, argument_value(cx, test)))
  if (test$kind != "scalar") {
    test <- kept_across(cx, as_vector(cx, test), list(yes, no))
    yes <- argument_value(cx, yes)
    yes <- kept_across(cx, yes, list(no))
    return(vector_ifelse(cx, test, yes, argument_value(cx, no)))
  }
  test <- as_type(cx, test, "logical")
  first <- function(promise) without_shape(element_or_na(cx, argument_value(cx, promise), constant_scalar(0L)))
  if (!is.null(test$constant)) {
    return(if (is.na(test$constant)) test else first(if (test$constant) yes else no))
  }
  otherwise <- function() {
    if (test$maybe_na) branch(cx, paste(test$code, "== 0"), first(no), na_scalar("logical")) else first(no)
  }
  branch(cx, paste(test$code, "== 1"), first(yes), otherwise())
}

# The element at `k`, recycled, as in rep_len().
element_or_na <- function(cx, x, k, length = NULL) {
  if (check_numeric(cx, x)$kind == "scalar") {
    return(x)
  }
  x <- as_vector(cx, x)
  if (!is.null(length) && same_length(cx, x$length, length)) {
    return(x$element(k))
  }
  if (!is.null(x$length$host)) {
    is_empty <- assume(cx, call("==", x$length$host, 0L))
    return(if (is_empty) na_scalar(x$type) else x$element(position_arithmetic(cx, "%", k, x$length)))
  }
  choose_scalar(cx, x$type, x$length$code, x$element(position_arithmetic(cx, "%", k, x$length)), na_scalar(x$type))
}

vector_ifelse <- function(cx, test, yes, no) {
  arms <- lapply(list(yes, no), function(x) {
    if (check_numeric(cx, x)$kind == "scalar") return(x)
    x <- as_vector(cx, x)
    if (same_length(cx, x$length, test$length)) x else repeatable(cx, x)
  })
  type <- common_type(c(arms[[1L]]$type, arms[[2L]]$type))
  value <- new_vector(cx, type, test$length, from = c(list(test), arms), computed = TRUE, function(k) {
    condition <- as_type(cx, test$element(k), "logical")
    codes <- vapply(arms, function(x) as_type(cx, element_or_na(cx, x, k, test$length), type)$code, "")
    new_scalar(
      cx, type,
      sprintf("%1$s == 1 ? %2$s : %1$s == 0 ? %3$s : %4$s", condition$code, codes[1L], codes[2L], na_code(type))
    )
  })
  with_shape(value, test)
}

# Loops -----------------------------------------------------------------------------------------------------

most_loop_attempts <- 8L

# `head` opens the C loop, and `start` translates the start of each turn. The types of variables at the top of a
# loop depend on what comes round, so the loop is translated again until they settle.
translate_loop <- function(cx, call, head, start, is_counted = FALSE) {
  frame <- cx$frame
  names <- assigned_names(call)
  force_variables(cx, names)
  cx$loops <- cx$loops + 1L
  cx$open_loops <- cx$open_loops + 1L
  saved <- mget(c("variables", "exits", "loop"), frame, ifnotfound = list(NULL))
  on.exit({
    frame$loop <- saved$loop
    cx$open_loops <- cx$open_loops - 1L
  })
  # An inner loop starts from what it learnt in the outer one's last attempt.
  key <- Position(function(loop) identical(loop$call, call), frame$loops, nomatch = length(frame$loops) + 1L)
  if (key > length(frame$loops)) frame$loops[[key]] <- list(call = call, hints = list())
  for (attempt in seq_len(most_loop_attempts)) {
    list2env(saved, frame)
    loop <- attempt_loop(cx, call[[length(call)]], names, frame$loops[[key]]$hints, start, is_counted)
    if (is.null(loop$hints)) {
      return(finish_loop(cx, loop, head))
    }
    frame$loops[[key]]$hints <- loop$hints
  }
  refuse_merge(
    cx, cx$unstable, "grows on each turn.",
    "Make it with its full length, as by numeric(n), and assign to its elements."
  )
}

attempt_loop <- function(cx, body, names, hints, start, is_counted) {
  frame <- cx$frame
  loop <- frame$loop <- list2env(parent = emptyenv(), list(
    before = new_block(), body = new_block(cx$block), nexts = list(), breaks = list(),
    label = if (is_counted) new_name(cx, "end")
  ))
  merges <- in_block(cx, loop$before, open_loop_merges(cx, names, hints))
  loop$variables <- frame$variables
  in_block(cx, loop$body, unless_left(cx, {
    start()
    translate(cx, body)
    loop$nexts <- c(loop$nexts, list(new_edge(cx)))
  }))
  loop$hints <- close_loop_merges(cx, merges, loop$nexts, hints)
  loop
}

finish_loop <- function(cx, loop, head) {
  place(cx$block, loop$before)
  declarations <- reserve(cx)
  place_braces(cx, head, loop$body)
  cx$frame$variables <- loop$variables
  if (!is.null(loop$label) && length(loop$breaks)) {
    loop$breaks <- c(loop$breaks, list(new_edge(cx)))
    emit(cx, loop$label, ":;")
  }
  if (is.null(loop$label) || length(loop$breaks)) join_edges(cx, declarations, loop$breaks, loop$variables)
  null_value
}

# `break` and `next`.
jump_in_loop <- function(cx, is_break) {
  check_unfrozen(cx)
  loop <- cx$frame$loop
  if (is.null(loop)) refuse(cx, "It is not in a loop of its own function.")
  edges <- if (is_break) "breaks" else "nexts"
  loop[[edges]] <- c(loop[[edges]], list(new_edge(cx)))
  emit(cx, if (!is_break) "continue" else if (is.null(loop$label)) "break" else paste("goto", loop$label), ";")
  leave(cx)
}

translate_for <- function(cx, call) {
  cx$expression <- heading_of(call)
  frame <- cx$frame
  values <- as_vector(cx, evaluate(cx, call[[3L]]))
  check_numeric(cx, values)
  # The loop goes over the values as they are now.
  assigned <- owner_name(frame, assigned_names(call))
  if (any(vapply(values$reads, function(x) isTRUE(x$shared) || isTRUE(x$owner %in% assigned), NA))) {
    values <- settle(cx, values, owned_in(frame))
  }
  k <- new_counter(cx, values$length)
  start <- function() bind_variable(cx, as.character(call[[2L]]), values$element(k))
  translate_loop(cx, call, loop_head(k, values$length), start, is_counted = TRUE)
}

translate_while <- function(cx, call) {
  cx$expression <- heading_of(call)
  translate_loop(cx, call, "for (;;)", function() {
    test <- condition_of(cx, evaluate(cx, call[[2L]]))
    if (!isTRUE(test$constant)) branch(cx, test$code, null_value, jump_in_loop(cx, is_break = TRUE))
  })
}

translate_repeat <- function(cx, call) {
  cx$expression <- heading_of(call)
  translate_loop(cx, call, "for (;;)", function() NULL)
}

translate_return <- function(cx, call) {
  check_unfrozen(cx)
  if (length(call) > 2L) refuse(cx, "return() takes one value.", "Combine them with c().")
  value <- if (length(call) > 1L) translate(cx, call[[2L]]) else null_value
  frame <- cx$frame
  frame$may_return <- TRUE
  frame$exits <- c(frame$exits, list(new_edge(cx, value)))
  emit(cx, "goto ", frame$label, ";")
  leave(cx)
}

# Errors and warnings ---------------------------------------------------------------------------------------

# The pieces of a message. The first number that is not constant is shown if it is an integer; any other
# stays as its code.
message_of <- function(cx, call, shows_value) {
  pieces <- as.list(call)[-1L]
  pieces[names(pieces) %in% c("call.", "domain", "immediate.")] <- NULL
  shown <- NULL
  texts <- vapply(pieces, function(piece) {
    value <- if (!is.call(piece)) evaluate(cx, piece) else absent_value
    if (shows_value && is.null(shown) && identical(value$type, "integer") && value$kind == "scalar") {
      shown <<- value$code
      return("%d")
    }
    text <- paste(c(value$text, value$constant), collapse = "")
    if (is.null(value$text) && is.null(value$constant)) text <- sprintf("<%s>", show_expression(piece))
    if (shows_value) escape_percent(text) else text
  }, "")
  list(text = paste(texts, collapse = ""), value = c(shown, "0")[1L])
}

translate_stop <- function(cx, call) {
  message <- message_of(cx, call, shows_value = TRUE)
  fail_here(cx, message$text, message$value)
}

translate_stopifnot <- function(cx, call) {
  for (k in seq_along(call)[-1L]) {
    value <- evaluate(cx, call[[k]])
    holds <- reduce_truth(cx, list(value), FALSE, decisive = FALSE)
    if (is_number(value) && value$type != "logical") holds <- constant_scalar(FALSE)
    label <- c(names(call)[k], "")[1L]
    message <- if (nzchar(label)) label else paste(show_expression(call[[k]]), "is not TRUE")
    fail_unless(cx, paste(holds$code, "== 1"), escape_percent(message))
  }
  null_value
}

# The table -------------------------------------------------------------------------------------------------

translate_namespace <- function(cx, call) {
  if (identical(as.character(call[[2L]]), "weft") && as.character(call[[3L]]) %in% model_names()) {
    return(list(kind = "builtin", name = as.character(call[[3L]])))
  }
  if (inherits(value_or_error(eval(call, baseenv())), "error")) refuse(cx, "There is no such object.")
  input_value(cx, call)
}

translate_missing <- function(cx, call) {
  name <- as.character(call[[2L]])
  frame <- cx$frame
  if (!isTRUE(name %in% names(frame$formals))) refuse(cx, "missing() takes the name of an argument.")
  repeat {
    binding <- frame$variables[[name]]
    if (name == "...") return(constant_scalar(!length(binding$items)))
    if (binding$kind == "merge") refuse(cx, "The argument is assigned on some paths.", "Test it before that.")
    if (binding$kind == "missing") return(constant_scalar(TRUE))
    # A default that is passed on is a value.
    if (isTRUE(binding$is_default)) return(constant_scalar(identical(frame, cx$frame)))
    is_passed_on <- binding$kind == "promise" && is.symbol(binding$expression)
    if (!is_passed_on) return(constant_scalar(FALSE))
    name <- as.character(binding$expression)
    frame <- binding$frame
    if (!name %in% names(frame$formals)) return(constant_scalar(FALSE))
  }
}

refuse_superassignment <- function(cx, call) {
  refuse(
    cx, "Items run side by side, so a kernel cannot assign outside its function.",
    "Return the value, or use weft_sum()."
  )
}

# Each takes the context and the call.
special_forms <- list(
  "{" = translate_braces,
  "(" = function(cx, call) translate(cx, call[[2L]]),
  "<-" = function(cx, call) translate_assignment(cx, call),
  "=" = function(cx, call) translate_assignment(cx, call),
  "<<-" = refuse_superassignment,
  "$" = function(cx, call) list_element(cx, evaluate(cx, call[[2L]]), as.character(call[[3L]]), "$"),
  "::" = translate_namespace,
  ":::" = translate_namespace,
  "if" = translate_if,
  "for" = translate_for,
  "while" = translate_while,
  "repeat" = translate_repeat,
  "break" = function(cx, call) jump_in_loop(cx, is_break = TRUE),
  "next" = function(cx, call) jump_in_loop(cx, is_break = FALSE),
  "function" = function(cx, call) {
    list(kind = "closure", formals = call[[2L]], body = call[[3L]], frame = cx$frame, scope = cx$frame$scope)
  },
  return = translate_return,
  switch = translate_switch,
  missing = translate_missing,
  match.arg = function(cx, call) translate_match_arg(cx, call),
  stop = translate_stop,
  stopifnot = translate_stopifnot,
  warning = function(cx, call) {
    warn_if(cx, "1", message_of(cx, call, shows_value = FALSE)$text)
    null_value
  },
  replicate = function(cx, call) translate_replicate(cx, call),
  accumulate = function(cx, call) translate_update(cx, call, "accumulate"),
  atomic_add = function(cx, call) translate_update(cx, call, "atomic_add"),
  atomic_sub = function(cx, call) translate_update(cx, call, "atomic_sub"),
  atomic_min = function(cx, call) translate_update(cx, call, "atomic_min"),
  atomic_max = function(cx, call) translate_update(cx, call, "atomic_max"),
  atomic_exchange = function(cx, call) translate_update(cx, call, "atomic_xchg"),
  atomic_cas = function(cx, call) translate_update(cx, call, "atomic_cmpxchg")
)

control_builtins <- list(
  "&&" = short_circuit("&"),
  "||" = short_circuit("|"),
  ifelse = translate_ifelse,
  force = function(cx, x) x,
  identity = function(cx, x) x,
  invisible = function(cx, x = null_value) x
)
