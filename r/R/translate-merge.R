# Where paths of control meet: after `if`, at the top and the end of a loop, and at the end of a function.
#
# Assigning to a variable only rebinds its name. Where paths bring different values, the name is bound to a
# merge, which notes the paths and makes no code. When the variable is first read, the merge declares a C variable
# or array of the common type, and fills it on each path. So a variable that is not read again costs nothing, and
# may hold anything.

# The end of a path. All its values are computed before any is assigned, since a loop may swap its variables.
new_edge <- function(cx, value = null_value) {
  list(compute = reserve(cx), assign = reserve(cx), variables = cx$frame$variables, value = value)
}

# `head` is a place that comes before every edge. `name` is NULL for the value of an expression.
new_merge <- function(cx, head, edges, name = NULL) {
  list2env(parent = emptyenv(), list(
    kind = "merge", head = head, frame = cx$frame, name = name, edges = edges, is_open = FALSE,
    sources = lapply(edges, edge_source, name), expression = cx$expression
  ))
}

edge_source <- function(edge, name) {
  value <- if (is.null(name)) edge$value else edge$variables[[name]]
  if (is.null(value)) absent_value else value
}

# Binds the variables as they are where the edges meet, and gives the value there.
join_edges <- function(cx, head, edges, before) {
  if (!length(edges)) leave(cx)
  variables <- before
  for (name in unique(unlist(lapply(edges, function(edge) names(edge$variables))))) {
    is_unchanged <- vapply(edges, function(edge) identical(edge$variables[[name]], before[[name]]), NA)
    if (!all(is_unchanged)) variables[[name]] <- new_merge(cx, head, edges, name)
  }
  cx$frame$variables <- variables
  new_merge(cx, head, edges)
}

resolve <- function(cx, x) {
  if (x$kind != "merge") {
    return(x)
  }
  if (is.null(x$value)) realise(cx, x)
  x$value
}

# A variable that a path leaves unassigned means the one outside the function.
inherit_outer_value <- function(cx, merge) {
  is_absent <- vapply(merge$sources, function(x) x$kind == "absent", NA)
  if (is.null(merge$name) || !any(is_absent)) {
    return()
  }
  outer <- in_block(cx, merge$head, outer_value(cx, merge$frame, merge$name))
  has_scalar <- any(vapply(merge$sources, function(x) x$kind == "scalar", NA))
  is_usable <- outer$kind == "scalar" || outer$kind == "vector" && !has_scalar
  if (is_usable && is.null(outer$defined)) merge$sources[is_absent] <- list(outer)
}

# The values that may reach these, through any merges that have no code yet.
merge_leaves <- function(cx, pending, seen = list()) {
  leaves <- list()
  while (length(pending)) {
    x <- pending[[1L]]
    pending <- pending[-1L]
    if (x$kind != "merge" || x$is_open || !is.null(x$value)) {
      leaves <- c(leaves, list(resolve(cx, x)))
    } else if (!any(vapply(seen, identical, NA, x))) {
      seen <- c(seen, x)
      inherit_outer_value(cx, x)
      pending <- c(pending, x$sources)
    }
  }
  leaves
}

# The distinct values that have reached a merge so far, whether or not the merges between have code.
merge_origins <- function(merge) {
  seen <- pending <- list(merge)
  while (length(pending)) {
    sources <- unique(do.call(c, lapply(pending, `[[`, "sources")))
    pending <- all_but(sources, seen)
    seen <- c(seen, pending)
  }
  Filter(function(x) x$kind != "merge", seen)
}

refuse_merge <- function(cx, merge, problem, instead) {
  cx$expression <- merge$expression
  subject <- if (is.null(merge$name)) "Its value" else sprintf("`%s`", merge$name)
  refuse(cx, paste(subject, problem), instead)
}

is_mergeable <- function(x) is_number(x) && !is_reference(x)

# What a variable must be, to hold any of these values. NULL if none of them is a value.
common_shape <- function(cx, merge, leaves) {
  present <- Filter(function(x) x$kind != "absent", leaves)
  if (!length(present)) {
    return(NULL)
  }
  is_partial <- length(present) < length(leaves) || any(vapply(present, function(x) !is.null(x$defined), NA))
  if (!all(vapply(present, is_mergeable, NA))) {
    return(list(only = only_value(cx, merge, present), is_partial = is_partial))
  }
  field <- function(name) unique(lapply(present, `[[`, name))
  shape <- list(type = common_type(unlist(field("type"))), is_partial = is_partial)
  if (length(field("levels")) > 1L) refuse_merge(cx, merge, "is a factor on some paths only.", "Use as.integer().")
  shape$levels <- present[[1L]]$levels
  shape$origin <- common_origin(present, shape$type)
  is_single <- all(vapply(present, has_one_element, NA))
  named <- Filter(if (is_single) is.character else Negate(is.null), field("names"))
  clashes <- length(named) > 1L && assume(cx, as.call(c(quote(names_clash), named)))
  shape$names <- if (!clashes) common_names(field("names"))
  if (is_single) {
    return(shape)
  }
  shape$labels <- if (length(field("labels")) == 1L) present[[1L]]$labels
  c(shape, common_extents(cx, merge, present))
}

# A bare NA stands in for any type, so only other logicals make a number mixed.
common_origin <- function(values, type) {
  is_na <- vapply(values, function(x) identical(x$origin, "na") || is.logical(x$constant) && all(is.na(x$constant)), NA)
  is_truth <- vapply(values, function(x) x$type == "logical" || identical(x$origin, "mixed"), NA)
  if (all(is_na)) "na" else if (type != "logical" && any(is_truth & !is_na)) "mixed"
}

# For a use in which TRUE does not mean 1.
check_unmixed <- function(cx, x) {
  if (identical(x$origin, "mixed")) {
    refuse(
      cx, "It is given logicals on some paths, and numbers on others.",
      "Use as.logical() or as.integer() here, or give the variable one type from the start."
    )
  }
  x
}

names_clash <- function(...) length(unique(Filter(Negate(is.null), list(...)))) > 1L

# Names, like types, are promoted: those of any path are those of all, unless they clash.
# Written names come before an input's.
common_names <- function(candidates) {
  c(Filter(is.character, candidates), Filter(is.language, candidates), list(NULL))[[1L]]
}

only_value <- function(cx, merge, values) {
  values <- unique(lapply(values, function(x) `[[<-`(x, "defined", NULL)))
  if (length(values) > 1L) {
    kinds <- unique(vapply(values, describe_kind, ""))
    refuse_merge(
      cx, merge, sprintf("is %s, depending on the path taken.", paste(kinds, collapse = " or ")),
      if ("NULL" %in% kinds) {
        "An `if` with no `else`, and a loop, give NULL. Give a number on every path, or start from numeric(n)."
      } else {
        "Only numbers, and vectors that the function owns, may differ between paths. Use each where it is made."
      }
    )
  }
  values[[1L]]
}

common_extents <- function(cx, merge, values) {
  lengths <- lapply(values, function(x) {
    switch(x$kind,
      scalar = constant_scalar(1L),
      vector = x$length,
      filtered = varying_length(scalar("integer", "packed"), room_of(x$source$length))
    )
  })
  agree <- function(a, b) !is.null(a$host) && !is.null(b$host) && same_length(cx, a, b)
  dims <- Filter(Negate(is.null), lapply(values, `[[`, "dim"))
  is_fixed <- all(vapply(lengths, agree, NA, lengths[[1L]]))
  for (dim in dims) {
    if (!is_fixed || length(dim) != length(dims[[1L]]) || !all(mapply(agree, dim, dims[[1L]]))) {
      refuse_merge(cx, merge, "has different dimensions on different paths.", "Give it the same on all of them.")
    }
  }
  extent <- function(n) launch_extent(cx, n$host)
  is_promoted <- length(dims) < length(values) || any(vapply(dims, function(dim) isTRUE(dim[[1L]]$is_promoted), NA))
  list(
    is_vector = TRUE, length = if (is_fixed) extent(lengths[[1L]]),
    room = if (is_fixed) room_of(lengths[[1L]]) else joint_room(lengths),
    dim = if (length(dims)) lapply(dims[[1L]], function(n) `[[<-`(extent(n), "is_promoted", is_promoted))
  )
}

realise <- function(cx, merge) {
  check_depth(cx)
  inherit_outer_value(cx, merge)
  if (!merge$is_open && realise_list(cx, merge)) {
    return()
  }
  leaves <- merge_leaves(cx, merge$sources, list(merge))
  merge$leaves <- c(leaves, merge$hints)
  shape <- merge$shape <- common_shape(cx, merge, merge$leaves)
  if (is.null(shape)) {
    merge$value <- absent_value
    return()
  }
  if (!is.null(shape$only$items) && !merge$is_open && !all(vapply(shape$only$items, is_scope_free, NA))) {
    refuse_merge(cx, merge, "is a list that is made on some paths only.", "Keep its elements in variables.")
  }
  value <- in_block(cx, merge$head, declare_merged(cx, merge, shape, leaves))
  merge$value <- value
  for (k in seq_along(merge$edges)) fill_merged(cx, merge, merge$edges[[k]], merge$sources[[k]])
}

is_scope_free <- function(x) !is_number(x) && is.null(x$items) || !is.null(x$constant)

# Lists that were made on each path, with the same names, are merged element by element.
realise_list <- function(cx, merge) {
  is_list <- function(x) x$kind == "list" && !is.null(x$items) && is.null(x$defined)
  if (!any(vapply(merge$sources, is_list, NA))) {
    return(FALSE)
  }
  lists <- lapply(merge$sources, function(x) if (x$kind == "merge" && is.null(x$name)) resolve(cx, x) else x)
  layouts <- unique(lapply(lists, function(x) list(is_list(x), length(x$items), names(x$items))))
  if (length(layouts) > 1L) {
    return(FALSE)
  }
  items <- lists[[1L]]$items
  for (k in seq_along(items)) {
    edges <- Map(function(edge, x) `[[<-`(edge, "value", x$items[[k]]), merge$edges, lists)
    items[[k]] <- resolve(cx, new_merge(cx, merge$head, edges))
  }
  merge$value <- list(kind = "list", items = items)
  TRUE
}

declare_merged <- function(cx, merge, shape, leaves) {
  value <- if (!is.null(shape$only)) {
    shape$only
  } else if (is.null(shape$is_vector)) {
    maybe_na <- merge$is_open || any(vapply(leaves, function(x) x$kind != "absent" && !isFALSE(x$maybe_na), NA))
    with_shape(scalar(shape$type, new_variable(cx, c_type(shape$type), "0"), maybe_na), shape)
  } else {
    length <- shape$length
    if (is.null(length)) length <- varying_length(scalar("integer", new_variable(cx, "int", "0"), FALSE), shape$room)
    with_shape(stored_vector(cx, merged_storage(cx, merge, shape, leaves), length), shape)
  }
  value$defined <- if (shape$is_partial) new_variable(cx, "bool", "false")
  value
}

# The variable keeps an array that it has on some path, so that a loop that sets elements copies nothing.
merged_storage <- function(cx, merge, shape, leaves) {
  owner <- if (!is.null(merge$name)) owner_name(merge$frame, merge$name)
  fits <- function(x) {
    !is.null(owner) && identical(x$storage$owner, owner) && x$type == shape$type &&
      identical(x$storage$room, shape$room)
  }
  kept <- Find(fits, leaves)
  if (is.null(shape$room)) {
    refuse_merge(
      cx, merge, "is a vector whose length has no bound that is known before the launch.",
      "Make it with its greatest length, as by numeric(n), and assign to its elements."
    )
  }
  if (is.null(kept)) new_array(cx, shape$type, shape$room, owner) else kept$storage
}

fill_merged <- function(cx, merge, edge, source) {
  target <- merge$value
  source <- resolve(cx, source)
  if (source$kind == "absent" || identical(source, target)) {
    return()
  }
  set <- function(name, type, code) {
    force(code)
    if (isTRUE(merge$is_loop)) code <- new_variable(cx, paste("const", type), code)
    in_block(cx, edge$assign, emit(cx, name, " = ", code, ";"))
  }
  in_block(cx, edge$compute, unless_left(cx, {
    if (!is.null(target$defined)) set(target$defined, "bool", c(source$defined, "true")[1L])
    if (is.null(merge$shape$only) && target$kind == "scalar") {
      set(target$code, c_type(target$type), as_type(cx, as_scalar(cx, source, "It", TRUE), target$type)$code)
    } else if (is.null(merge$shape$only)) {
      source <- as_vector(cx, source)
      if (!identical(source$storage, target$storage)) copy_into(cx, target$storage, source)
      if (is.null(target$length$host)) set(target$length$code, "int", source$length$code)
    }
  }))
}

# Loops -----------------------------------------------------------------------------------------------------

# Binds each of these variables to a merge for the top of a loop. Its type is that before the loop, widened by
# `hints`: the values that came round in earlier attempts.
open_loop_merges <- function(cx, names, hints) {
  head <- reserve(cx)
  entry <- list(new_edge(cx))
  merges <- lapply(names, function(name) {
    list2env(list(is_open = TRUE, is_loop = TRUE, hints = hints[[name]]), new_merge(cx, head, entry, name))
  })
  cx$frame$variables[names] <- merges
  merges
}

# Adds the edges that go round again. Gives wider hints if a variable that the loop has read cannot hold what
# they bring, and else NULL.
close_loop_merges <- function(cx, merges, edges, hints) {
  is_read <- vapply(merges, function(merge) !is.null(merge$value), NA)
  is_stable <- TRUE
  for (merge in merges[is_read]) {
    leaves <- merge_leaves(cx, lapply(edges, edge_source, merge$name))
    if (!identical(common_shape(cx, merge, c(merge$leaves, leaves)), merge$shape)) {
      hints[[merge$name]] <- c(hints[[merge$name]], leaves)
      cx$unstable <- merge
      is_stable <- FALSE
    }
  }
  if (!is_stable) {
    return(hints)
  }
  for (merge in merges[is_read]) {
    for (edge in edges) if (!is.null(merge$shape)) fill_merged(cx, merge, edge, edge_source(edge, merge$name))
  }
  for (merge in merges) {
    merge$edges <- c(merge$edges, edges)
    merge$sources <- c(merge$sources, lapply(edges, edge_source, merge$name))
    merge$is_open <- FALSE
    merge$hints <- NULL
  }
  NULL
}
