# Which function a call means: one of R's own, or one of the user's.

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
    if (!is.null(binding) && may_be_function(binding)) {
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
may_be_function <- function(binding) {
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
