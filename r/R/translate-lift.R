# Element-wise rules, applied to scalars and lifted over vectors with R's recycling.

# Whose results the host can compute, for lengths and bounds.
host_rules <- c(
  "+", "-", "*", "/", "^", "%%", "%/%", "!",
  "floor", "ceiling", "round", "trunc", "abs", "sqrt", "as.integer", "as.numeric", "as.double"
)

attribute_dropping_rules <- c("as.integer", "as.numeric", "as.double", "as.logical")

# What R's own function gives for constants. NULL if it warns or fails: the kernel then does, if it gets there.
fold_constants <- function(cx, name, arguments) {
  constants <- lapply(arguments, function(x) {
    if (is.character(x$names) && !is.null(x$constant)) structure(x$constant, names = x$names) else x$constant
  })
  if (!length(constants) || any(vapply(constants, is.null, NA))) {
    return(NULL)
  }
  if (is.primitive(builtin_function(name)) && name %in% names(elementwise_rules)) {
    constants <- in_formal_order(name, constants)
  }
  result <- value_or_error(tryCatch(do.call(builtin_function(name), constants), warning = function(w) NULL))
  if (typeof(result) %in% scalar_types) constant_value(cx, result)
}

# Primitives match by position.
in_formal_order <- function(name, arguments) {
  formals <- names(formals(elementwise_rules[[name]]$apply))
  if (is.null(names(arguments))) arguments else unname(arguments[order(match(names(arguments), formals))])
}

# Applies a rule to scalars.
apply_rule <- function(cx, name, arguments) {
  rule <- elementwise_rules[[name]]
  arguments <- lapply(arguments, without_shape)
  compute <- function() without_shape(do.call(rule$apply, c(list(cx = cx), arguments)))
  if (isTRUE(rule$draws)) {
    return(compute())
  }
  folded <- fold_constants(cx, name, arguments)
  if (!is.null(folded)) {
    return(folded)
  }
  key <- paste(
    name, toString(paste(names(arguments), lapply(arguments, `[[`, "type"), lapply(arguments, `[[`, "code")))
  )
  remember(cx, key, with_facts(compute(), name, arguments))
}

operate_on <- function(cx, name, x, y) apply_rule(cx, name, list(e1 = x, e2 = y))

# Adds what is known of a rule's result before the launch.
with_facts <- function(result, name, arguments) {
  hosts <- lapply(arguments, `[[`, "host")
  if (name %in% host_rules && all(lengths(hosts) > 0L) && is.null(result$host)) {
    host <- as.call(c(as.name(name), in_formal_order(name, hosts)))
    can_warn <- name %in% c("sqrt", "as.integer", "%%") || result$type == "integer" && name %in% c("+", "-", "*")
    if (is_short(host)) result$host <- if (can_warn) call("suppressWarnings", host) else host
  } else if (name %in% c("+", "-", "*") && length(arguments) == 2L) {
    result$linear <- combine_forms(name, arguments$e1, arguments$e2)
  } else if (name == "-") {
    result$linear <- combine_forms("-", constant_scalar(0L), arguments[[1L]])
  } else if (name %in% c("as.integer", "as.numeric", "as.double")) {
    result$linear <- arguments[[1L]]$linear
  }
  result
}

# A scalar that stands for any element, when only a type is sought.
any_element <- function(x) if (x$kind == "scalar") x else scalar(x$type, paste0("any_", x$type))

rule_type <- function(cx, name, arguments) probe(cx, apply_rule(cx, name, lapply(arguments, any_element)))$value$type

# A factor may be compared with a level, tested for NA, and turned into its codes.
numeric_operands <- function(cx, name, arguments) {
  is_text <- vapply(arguments, function(x) x$kind == "text" && length(x$text) == 1L, NA)
  if (name %in% c("==", "!=") && length(arguments) == 2L) {
    if (all(is_text)) {
      return(lapply(match(c(arguments$e1$text, arguments$e2$text), arguments$e1$text, 2L), constant_scalar))
    }
    levels <- unique(lapply(arguments[!is_text], `[[`, "levels"))
    is_same <- length(levels) == 1L || all(lengths(levels) > 0L) && assume(cx, as.call(c(quote(identical), levels)))
    if (is_same && !is.null(levels[[1L]])) {
      return(lapply(arguments, function(x) {
        if (x$kind == "text") {
          launch_scalar(cx, "integer", call("match", x$text, levels[[1L]], 0L), FALSE)
        } else {
          `[[<-`(x, "levels", NULL)
        }
      }))
    }
  }
  allow_factor <- name %in% c("as.integer", "as.numeric", "as.double", "is.na")
  lapply(arguments, function(x) {
    if (x$kind == "null") x <- as_vector(cx, x)
    `[[<-`(check_numeric(cx, x, allow_factor), "levels", NULL)
  })
}

lift_rule <- function(cx, name, arguments) {
  rule <- elementwise_rules[[name]]
  check_rule_arguments(cx, name, arguments)
  arguments <- structure(numeric_operands(cx, name, arguments), names = names(arguments))
  for (flag in intersect(rule$flags, names(arguments))) {
    arguments[[flag]] <- without_shape(as_scalar(cx, arguments[[flag]], sprintf("`%s`", flag)))
  }
  if (isTRUE(rule$draws)) {
    return(lift_draws(cx, name, arguments))
  }
  is_single <- vapply(arguments, has_one_element, NA)
  folded <- if (!all(is_single)) fold_constants(cx, name, arguments)
  value <- if (!is.null(folded)) folded else lift_elements(cx, name, arguments, is_single)
  if (name %in% attribute_dropping_rules) value <- without_shape(value)
  # `x[-k]` drops elements.
  value$negation_of <- if (name == "-" && length(arguments) == 1L) arguments[[1L]]
  value
}

check_rule_arguments <- function(cx, name, arguments) {
  first <- names(formals(elementwise_rules[[name]]$apply))[2L]
  if (!length(arguments) || first != "..." && !first %in% names(arguments)) {
    refuse(cx, sprintf("Argument `%s` is missing, with no default.", first))
  }
}

lift_elements <- function(cx, name, arguments, is_single) {
  given <- arguments
  arguments[is_single] <- lapply(arguments[is_single], function(x) as_scalar(cx, x, "It"))
  if (all(is_single)) {
    value <- apply_rule(cx, name, arguments)
    with_dim <- Find(function(x) !is.null(x$dim), given)
    if (!is.null(with_dim)) return(with_shape(as_vector(cx, value), with_dim))
    return(with_shape(value, list(names = common_names(lapply(given, `[[`, "names")))))
  }
  if (sum(!is_single) == 1L && arguments[!is_single][[1L]]$kind == "filtered") {
    filtered <- arguments[!is_single][[1L]]
    arguments[!is_single] <- list(filtered$source)
    return(new_filtered(lift_elements(cx, name, arguments, is_single), filtered$keep, list(filtered)))
  }
  vectors <- lapply(arguments[!is_single], as_vector, cx = cx)
  length <- recycled_length(cx, vectors, warns = !grepl("^[[:alpha:]]", name) || name == "xor")
  arguments[!is_single] <- lapply(vectors, recycle, cx = cx, length = length)
  element <- function(k) apply_rule(cx, name, lapply(arguments, element_of, k))
  value <- new_vector(cx, rule_type(cx, name, arguments), length, element, arguments, computed = TRUE)
  if (grepl("^[[:alpha:]]", name) && name != "xor") {
    # Only operators look at every operand. A function follows its first that is long enough.
    if (startsWith(name, "bitw") || grepl("^pm(in|ax)", name) && is_single[[1L]]) return(value)
    vectors <- if (length(vectors) > 1L) Filter(function(x) same_length(cx, x$length, length), vectors) else vectors
    vectors <- utils::head(vectors, 1L)
  }
  inherit_shape(cx, value, vectors)
}

element_of <- function(x, k) if (x$kind == "scalar") x else x$element(k)

inherit_shape <- function(cx, value, vectors) {
  arrays <- Filter(function(x) !is.null(x$dim), vectors)
  for (array in arrays) {
    if (length(array$dim) != length(arrays[[1L]]$dim)) fail_here(cx, "non-conformable arrays.")
    for (axis in seq_along(array$dim)) {
      require_same_length(cx, array$dim[[axis]], arrays[[1L]]$dim[[axis]], "non-conformable arrays.")
    }
    require_same_length(cx, array$length, value$length, "the dimensions do not match the length of the result.")
  }
  if (length(arrays)) {
    return(with_shape(value, arrays[[1L]], c("dim", "labels")))
  }
  names <- lapply(Filter(function(x) same_length(cx, x$length, value$length), vectors), `[[`, "names")
  value$names <- first_names(names)
  value
}

# A host expression for the first of these that is not NULL.
first_names <- function(names) {
  names <- unique(Filter(Negate(is.null), names))
  if (length(names) > 1L && is.language(names[[1L]]) && is_short(names[[1L]])) {
    return(call("first_present", names[[1L]], first_names(names[-1L])))
  }
  if (length(names)) names[[1L]]
}

first_present <- function(a, b) if (is.null(a)) b else a

require_same_length <- function(cx, a, b, message) {
  if (same_length(cx, a, b)) {
    return()
  }
  if (!is.null(a$host) && !is.null(b$host)) fail_here(cx, message)
  fail_unless(cx, paste(a$code, "==", b$code), message)
}

longest_length <- function(...) if (min(...) == 0L) 0L else max(...)

recycled_length <- function(cx, vectors, warns) {
  length <- vectors[[1L]]$length
  for (other in lapply(vectors[-1L], `[[`, "length")) {
    if (same_length(cx, length, other)) {
      if (!is.null(other$constant)) length <- other
      next
    }
    pair <- list(length, other)
    length <- if (!is.null(length$host) && !is.null(other$host)) {
      host <- call("longest_length", length$host, other$host)
      launch_extent(cx, if (is.null(length$constant) || is.null(other$constant)) host else eval(host))
    } else {
      varying_length(
        new_int(cx, sprintf("min(%1$s, %2$s) ? max(%1$s, %2$s) : 0", length$code, other$code)), joint_room(pair)
      )
    }
    if (warns) {
      is_ragged <- sprintf("%1$s %% max(min(%2$s, %3$s), 1) != 0", length$code, pair[[1L]]$code, pair[[2L]]$code)
      warn_if(cx, is_ragged, "longer object length is not a multiple of shorter object length")
    }
  }
  length
}

# `x`, repeated up to a length. If `x` is empty, so must that be.
recycle <- function(cx, x, length) {
  if (x$kind == "scalar" || same_length(cx, x$length, length)) {
    return(x)
  }
  x <- repeatable(cx, x)
  new_vector(cx, x$type, length, from = list(x), function(k) {
    if (identical(x$length$constant, 0L)) return(na_scalar(x$type))
    if (!is.null(x$length$host)) return(x$element(position_arithmetic(cx, "%", k, x$length)))
    x$element(new_int(cx, sprintf("%1$s < %2$s ? %1$s : %1$s %% %2$s", k$code, x$length$code)))
  })
}

# How many draws the first argument of a generator asks for.
draw_count <- function(cx, n) {
  if (n$kind == "scalar" || has_one_element(n)) {
    return(as_count(cx, n, "The number of draws"))
  }
  n <- as_vector(cx, n)
  if (!is.null(n$length$host) && assume(cx, call("!=", n$length$host, 1L))) {
    n$length
  } else {
    as_count(cx, n, "The number of draws")
  }
}

lift_draws <- function(cx, name, arguments) {
  first <- names(formals(elementwise_rules[[name]]$apply))[2L]
  length <- draw_count(cx, arguments[[first]])
  arguments[[first]] <- NULL
  arguments <- lapply(arguments, function(x) {
    x <- simplify_vector(x)
    if (x$kind == "scalar") return(x)
    x <- as_vector(cx, x)
    if (same_length(cx, x$length, length)) x else repeatable(cx, x)
  })
  draw <- function(k) apply_rule(cx, name, lapply(arguments, element_or_na, cx = cx, k = k, length = length))
  if (identical(length$constant, 1L)) {
    return(draw(constant_scalar(0L)))
  }
  new_vector(cx, rule_type(cx, name, arguments), length, draw, arguments, computed = TRUE, once = TRUE)
}
