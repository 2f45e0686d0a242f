# Functions that make, rearrange and describe vectors.

filled_vector <- function(cx, x, length) {
  value <- new_vector(cx, x$type, length, function(k) without_shape(x))
  value$origin <- if (identical(x$constant, NA)) "na"
  if (!is.null(x$constant) && isTRUE(length$constant <= 32L)) value$constant <- rep(x$constant, length$constant)
  value
}

zeros_of <- function(type) {
  function(cx, length = constant_scalar(0L)) filled_vector(cx, constant_scalar(vector(type, 1L)), as_count(cx, length))
}

translate_vector <- function(cx, mode = text_value("logical"), length = constant_scalar(0L)) {
  mode <- known_value(cx, mode, "`mode`")
  if (!mode %in% c(scalar_types, "numeric")) refuse(cx, "Kernels have vectors of doubles, integers and logicals only.")
  zeros_of(mode)(cx, length)
}

translate_c <- function(cx, ..., dots) {
  dots <- Filter(function(x) x$kind != "null", dots)
  if (!length(dots)) {
    return(null_value)
  }
  if (all(vapply(dots, function(x) x$kind == "text", NA))) {
    return(text_value(unlist(lapply(dots, `[[`, "text"))))
  }
  parts <- lapply(dots, function(x) as_vector(cx, check_numeric(cx, x)))
  counts <- lapply(parts, function(x) x$length$constant)
  if (all(lengths(counts)) && all(unlist(counts) <= 32L) && sum(unlist(counts))) {
    items <- lapply(
      parts, function(x) lapply(seq_len(x$length$constant) - 1L, function(k) x$element(constant_scalar(k)))
    )
    type <- common_type(vapply(parts, `[[`, "", "type"))
    value <- listed_vector(cx, lapply(unname(do.call(c, items)), as_type, cx = cx, type = type))
  } else {
    value <- joined_vector(cx, parts)
  }
  value$names <- joined_names(parts)
  simplify_vector(value)
}

joined_vector <- function(cx, parts) {
  type <- common_type(vapply(parts, `[[`, "", "type"))
  ends <- Reduce(function(a, b) combine_lengths(cx, "+", a, b), lapply(parts, `[[`, "length"), accumulate = TRUE)
  starts <- c(list(constant_scalar(0L)), ends)
  from_part <- function(k, part) {
    here <- function() parts[[part]]$element(position_arithmetic(cx, "-", scalar_without_form(k), starts[[part]]))
    is_known <- !is.null(k$constant) && !is.null(ends[[part]]$constant)
    if (part == length(parts) || is_known && k$constant < ends[[part]]$constant) return(here())
    if (is_known || identical(parts[[part]]$length$constant, 0L)) return(from_part(k, part + 1L))
    choose_scalar(cx, type, paste(k$code, "<", ends[[part]]$code), here(), from_part(k, part + 1L))
  }
  new_vector(cx, type, ends[[length(ends)]], function(k) from_part(k, 1L), parts)
}

scalar_without_form <- function(k) scalar("integer", k$code, maybe_na = FALSE)

# The names that c() gives.
joined_names <- function(parts) {
  hosts <- lapply(parts, function(x) if (!is.null(x$length$host)) call("named_like", x$length$host, x$names))
  has_names <- any(nzchar(names(parts))) || any(vapply(parts, function(x) !is.null(x$names), NA))
  if (!has_names || !all(lengths(hosts))) {
    return(NULL)
  }
  host <- call("names", as.call(c(quote(c), hosts)))
  if (length(setdiff(all.names(host), c("names", "c", "named_like")))) host else eval(host)
}

named_like <- function(length, names) structure(logical(length), names = names)

translate_rep <- function(cx, x, times = NULL, length.out = NULL, each = NULL) { # nolint: object_name_linter.
  folded <- if (!is.null(times) && !has_one_element(times)) {
    fold_constants(cx, "rep", Filter(Negate(is.null), list(x = x, times = times, length.out = length.out, each = each)))
  }
  if (!is.null(folded)) {
    return(folded)
  }
  x <- repeatable(cx, as_vector(cx, x))
  each <- if (is.null(each)) constant_scalar(1L) else as_count(cx, each, "`each`")
  length <- combine_lengths(cx, "*", x$length, each)
  if (!is.null(length.out)) {
    if (!isTRUE(length$constant > 0L)) fail_unless(cx, paste(length$code, "> 0"), "there is nothing to repeat.")
    length <- as_count(cx, length.out, "`length.out`")
  } else if (!is.null(times)) {
    length <- combine_lengths(cx, "*", length, as_count(cx, times, "`times`"))
  }
  if (has_one_element(x)) {
    return(with_shape(filled_vector(cx, x$element(constant_scalar(0L)), length), x, "levels"))
  }
  value <- new_vector(cx, x$type, length, from = list(x), function(k) {
    x$element(position_arithmetic(cx, "%", position_arithmetic(cx, "/", k, each), x$length))
  })
  with_shape(value, x, "levels")
}

reshaped_vector <- function(cx, data, dim) {
  length <- total_extent(cx, dim)
  if (check_numeric(cx, data)$kind == "scalar") {
    return(filled_vector(cx, data, length))
  }
  data <- as_vector(cx, data)
  if (!same_length(cx, data$length, length)) {
    is_ragged <- sprintf("(%1$s > 1) & (%2$s %% max(%1$s, 1) != 0)", data$length$code, length$code)
    if (length(dim) == 2L) warn_if(cx, is_ragged, "data length differs from size of matrix")
    data <- repeatable(cx, data)
  }
  new_vector(cx, data$type, length, function(k) element_or_na(cx, data, k, length), list(data))
}

translate_matrix <- function(cx, data = na_scalar("logical"), nrow = NULL, ncol = NULL, byrow = NULL) {
  if (data$kind == "filtered") data <- as_vector(cx, data)
  other <- function(n) {
    quotient <- operate_on(cx, "/", length_of(cx, data), n)
    as_count(cx, apply_rule(cx, "ceiling", list(x = quotient)))
  }
  if (!is.null(nrow)) nrow <- as_count(cx, nrow, "`nrow`")
  ncol <- if (!is.null(ncol)) as_count(cx, ncol, "`ncol`") else if (is.null(nrow)) constant_scalar(1L) else other(nrow)
  if (is.null(nrow)) nrow <- other(ncol)
  by_row <- is_set(cx, byrow, "`byrow`")
  dim <- if (by_row) list(ncol, nrow) else list(nrow, ncol)
  value <- `[[<-`(reshaped_vector(cx, data, dim), "dim", dim)
  if (by_row) transposed(cx, value) else value
}

# The elements of a vector of a few extents.
extents_of <- function(cx, dim) {
  dim <- as_vector(cx, dim)
  lapply(seq_len(known_value(cx, dim$length, "The number of dimensions")) - 1L, function(k) {
    as_count(cx, dim$element(constant_scalar(k)), "A dimension")
  })
}

translate_array <- function(cx, data = na_scalar("logical"), dim = length_of(cx, data)) {
  dim <- extents_of(cx, dim)
  if (!length(dim)) refuse(cx, "`dim` is empty.")
  `[[<-`(reshaped_vector(cx, data, dim), "dim", if (length(dim) > 1L) dim)
}

translate_rev <- function(cx, x) {
  x <- as_vector(cx, x)
  last <- position_arithmetic(cx, "-", x$length, 1L)
  if (!is.null(x$length$host)) last <- launch_scalar(cx, "integer", host_sum(x$length$host, -1), maybe_na = FALSE)
  value <- new_vector(cx, x$type, x$length, function(k) x$element(position_arithmetic(cx, "-", last, k)), list(x))
  names <- if (is.language(x$names)) call("rev", x$names) else rev(x$names)
  with_shape(value, list(levels = x$levels, names = names))
}

translate_diff <- function(cx, x) {
  x <- repeatable(cx, as_vector(cx, check_numeric(cx, x)))
  if (!is.null(x$dim)) refuse(cx, "Kernels have diff() for vectors only.", "Subtract the rows.")
  length <- shorter_length(cx, x$length, 1L)
  element <- function(k) operate_on(cx, "-", x$element(position_arithmetic(cx, "+", k, 1L)), x$element(k))
  new_vector(cx, common_type(c(x$type, "integer")), length, element, list(x), computed = TRUE)
}

# head() and tail().
end_builtin <- function(is_tail) {
  function(cx, x, n = constant_scalar(6L)) {
    x <- as_vector(cx, check_plain_vector(cx, x))
    n <- as_scalar(cx, n, "`n`")
    count <- if (isTRUE(n$constant < 0)) {
      shorter_length(cx, x$length, as.integer(ceiling(-n$constant)))
    } else {
      as_count(cx, reduce_extreme(cx, list(as_count(cx, n, "`n`"), x$length), FALSE, "<"))
    }
    if (is.null(count$host)) count$room <- room_of(x$length)
    first <- if (is_tail) position_arithmetic(cx, "-", x$length, count) else constant_scalar(0L)
    new_vector(cx, x$type, count, function(k) x$element(position_arithmetic(cx, "+", k, first)), list(x))
  }
}

translate_drop <- function(cx, x) {
  if (is.null(x$dim)) {
    return(x)
  }
  dim <- Filter(function(n) !is_one(cx, n), x$dim)
  if (length(dim) < length(x$dim)) x$labels <- NULL
  simplify_vector(`[[<-`(x, "dim", if (length(dim) > 1L) dim))
}

translate_which <- function(cx, x) {
  if (!identical(x$type, "logical")) refuse(cx, "which() needs logicals.")
  x <- as_vector(cx, x)
  mask_vector(cx, counting_vector(cx, x$length), x, keeps_na = FALSE)
}

# sapply() ----------------------------------------------------------------------------------------------------

# Gives a function that evaluates its argument with all variables as they are now.
variables_as_now <- function(cx, fun) {
  frames <- c(cx$frames, cx$frame)
  frame <- fun$frame
  while (!is.null(frame)) {
    frames <- c(frames, frame)
    frame <- frame$parent
  }
  frames <- unique(frames)
  now <- lapply(frames, `[[`, "variables")
  function(code) {
    later <- lapply(frames, `[[`, "variables")
    on.exit(Map(assign, "variables", later, frames))
    Map(assign, "variables", now, frames)
    code
  }
}

mapped_vector <- function(cx, x, fun, extra = list()) {
  if (fun$kind == "text") fun <- callee(cx, fun$text)
  if (!is_function_value(fun)) refuse(cx, "`FUN` is not a function.")
  x <- as_vector(cx, check_numeric(cx, x))
  extra <- lapply(extra, settle, cx = cx, may_change = owned_in(cx$frame))
  as_now <- variables_as_now(cx, fun)
  element <- function(k) {
    value <- as_now(resolve(cx, call_function(cx, fun, c(list(x$element(k)), extra))))
    without_shape(as_scalar(cx, value, "The function's value"))
  }
  loaded <- cx$loaded
  cx$loaded <- list()
  effects <- cx$effects
  trial <- probe(cx, element(new_counter(cx, x$length)))
  used <- list(reads = cx$loaded)
  cx$loaded <- unique(c(loaded, cx$loaded))
  draws <- trial$draws && "weft/random.h" %in% cx$headers
  value <- new_vector(cx, trial$value$type, x$length, element, list(x, used), computed = TRUE, once = draws)
  if (cx$effects > effects) materialise(cx, value) else value
}

# nolint start: object_name_linter.
translate_sapply <- function(cx, X, FUN, ..., simplify = NULL, USE.NAMES = NULL, dots) {
  if (!is.null(simplify) && !isTRUE(simplify$constant)) {
    refuse(cx, "Kernels cannot make the list.", "Leave `simplify` out.")
  }
  mapped_vector(cx, X, FUN, dots)
}

translate_vapply <- function(cx, X, FUN, FUN.VALUE, ..., USE.NAMES = NULL, dots) {
  value <- mapped_vector(cx, X, FUN, dots)
  type <- as_scalar(cx, FUN.VALUE, "`FUN.VALUE`")$type
  if (common_type(c(type, value$type)) != type) {
    refuse(cx, sprintf("The values are of type %s, not %s.", value$type, type))
  }
  new_vector(cx, type, value$length, value$element, list(value))
}
# nolint end

translate_replicate <- function(cx, call) {
  matched <- match_arguments(cx, alist(n = , expr = ), as.list(call)[-1L]) # nolint: spaces_inside_linter.
  if (length(matched) < 2L) refuse(cx, "replicate() needs a count and an expression.")
  body <- call[[matched$expr + 1L]]
  fun <- list(
    kind = "closure", formals = formals(function(...) NULL), body = body, frame = cx$frame, scope = cx$frame$scope
  )
  mapped_vector(cx, counting_vector(cx, as_count(cx, evaluate(cx, call[[matched$n + 1L]]))), fun)
}

vector_builtins <- list(
  c = translate_c,
  list = function(cx, ..., dots) list(kind = "list", items = dots),
  numeric = zeros_of("double"),
  double = zeros_of("double"),
  integer = zeros_of("integer"),
  logical = zeros_of("logical"),
  vector = translate_vector,
  rep = translate_rep,
  rep.int = function(cx, x, times) translate_rep(cx, x, times),
  rep_len = function(cx, x, length.out) translate_rep(cx, x, length.out = length.out), # nolint: object_name_linter.
  matrix = translate_matrix,
  array = translate_array,
  rev = translate_rev,
  diff = translate_diff,
  head = end_builtin(FALSE),
  tail = end_builtin(TRUE),
  drop = translate_drop,
  which = translate_which,
  as.vector = function(cx, x) without_shape(check_numeric(cx, x)),
  unname = function(cx, obj) with_shape(check_numeric(cx, obj, allow_factor = TRUE), list(), c("names", "labels")),
  sapply = translate_sapply,
  vapply = translate_vapply
)

# Queries ---------------------------------------------------------------------------------------------------

length_of <- function(cx, x) {
  switch(x$kind,
    vector = x$length,
    filtered = {
      count <- new_variable(cx, "int", "0")
      for_each(cx, x$source$length, function(k) emit(cx, count, " += ", x$keep(k), ";"))
      varying_length(scalar("integer", count, maybe_na = FALSE), room_of(x$source$length))
    },
    list = launch_extent(cx, list_length(x)),
    null = constant_scalar(0L),
    text = constant_scalar(length(x$text)),
    constant_scalar(1L)
  )
}

dim_of <- function(cx, x) {
  if (!isTRUE(x$is_data_frame)) {
    return(firm_dim(cx, x))
  }
  lapply(c("nrow", "ncol"), function(f) launch_extent(cx, call(f, x$host)))
}

extent_query <- function(axis, otherwise) {
  function(cx, x) if (is.null(dim_of(cx, x))) otherwise(cx, x) else dim_of(cx, x)[[axis]]
}

kind_query <- function(test) function(cx, x) constant_scalar(isTRUE(test(x)))

truth_query <- function(truth) {
  function(cx, x) {
    if (!identical(check_unmixed(cx, x)$type, "logical")) return(constant_scalar(FALSE))
    if (!is.null(x$constant)) return(constant_scalar(identical(as.vector(x$constant), truth)))
    x <- as_vector(cx, x)
    first <- element_or_na(cx, x, constant_scalar(0L))
    new_scalar(cx, "logical", sprintf("(%s == 1) & (%s == %d)", x$length$code, first$code, truth), FALSE)
  }
}

query_builtins <- list(
  length = function(cx, x) length_of(cx, x),
  dim = function(cx, x) if (is.null(dim_of(cx, x))) null_value else listed_vector(cx, dim_of(cx, x)),
  nrow = extent_query(1L, function(cx, x) null_value),
  ncol = extent_query(2L, function(cx, x) null_value),
  NROW = extent_query(1L, length_of),
  NCOL = extent_query(2L, function(cx, x) constant_scalar(1L)),
  nlevels = function(cx, x) launch_extent(cx, if (is.null(x$levels)) 0L else call("length", x$levels)),
  isTRUE = truth_query(TRUE),
  isFALSE = truth_query(FALSE),
  is.null = kind_query(function(x) x$kind == "null"),
  is.function = kind_query(function(x) is_function_value(x)),
  is.list = kind_query(function(x) x$kind == "list"),
  is.factor = kind_query(function(x) !is.null(x$levels)),
  is.matrix = function(cx, x) constant_scalar(length(firm_dim(cx, x)) == 2L),
  is.logical = kind_query(function(x) x$type == "logical"),
  is.integer = kind_query(function(x) x$type == "integer" && is.null(x$levels)),
  is.double = kind_query(function(x) x$type == "double"),
  is.numeric = kind_query(function(x) x$type != "logical" && is.null(x$levels))
)
