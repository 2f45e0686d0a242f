# The functions of weft_kernel(): ids and sizes, local memory, barriers, atomics and output.

check_in_kernel <- function(cx) {
  if (cx$kind != "kernel") {
    refuse(cx, "This works only in weft_kernel().", "Use the function's arguments and its value.")
  }
}

# Arguments -------------------------------------------------------------------------------------------------

kernel_argument <- function(cx, value, position) {
  value$argument <- position
  if (position %in% cx$written) {
    value$storage$shared <- TRUE
    cx$parameters[[value$storage$parameter]][c("written", "argument")] <- list(TRUE, position)
  }
  value
}

label_arguments <- function(cx, fun, arguments) {
  matched <- match_arguments(cx, fun$formals, arguments)
  dots <- unlist(matched[["..."]])
  labels <- sprintf("..%d", seq_along(dots))
  labels[nzchar(names(dots))] <- names(dots)[nzchar(names(dots))]
  matched <- c(matched[names(matched) != "..."], structure(as.list(dots), names = labels))
  for (label in names(matched)) {
    key <- arguments[[matched[[label]]]]$storage$parameter
    if (!is.null(key)) cx$parameters[[key]]$label <- label
  }
}

# If the variable is an argument of the kernel that was taken to be read only, the translation starts again.
note_write <- function(cx, name, x) {
  bound <- cx$frame$variables[[name]]
  is_copy <- !name %in% names(cx$frame$formals) && !is.null(bound)
  # A loop that may assign the variable has put a merge in its place.
  origins <- if (cx$kind == "kernel" && identical(bound$kind, "merge")) merge_origins(bound)
  if (length(origins) == 1L) x <- origins[[1L]]
  if (length(origins) > 1L && !is_copy && any(vapply(origins, function(origin) !is.null(origin$argument), NA))) {
    refuse(cx, sprintf("`%s` is the kernel's argument on some paths only.", name), "Give the other value its own name.")
  }
  if (!is.null(x$argument) && !is_copy && !is_reference(x) && !x$argument %in% cx$written) {
    stop(errorCondition("", argument = x$argument, class = "weft_new_write"))
  }
}

# C code for a value that is stored in an argument or in local memory, whose type cannot change.
shared_code <- function(cx, storage, value) {
  cx$effects <- cx$effects + 1L
  if (storage$type == "double") {
    code <- as_type(cx, value, "double")$code
    if (!identical(storage$dtype, "f32")) return(code)
    return(sprintf("isnan(%1$s) & ((uint)as_ulong(%1$s) == 1954) ? as_float(%2$s) : (float)%1$s", code, float_na_bits))
  }
  limits <- switch(
    c(storage$dtype, "i32")[1L], i8 = c(-128, 127), u8 = c(0, 255), i16 = c(-32768, 32767), u16 = c(0, 65535)
  )
  if (storage$type == "logical") limits <- 0:1
  holds_na <- is.null(storage$dtype) || storage$dtype == "i32"
  if (value$type == "double" || !is.null(limits) && (value$type != "logical" || !holds_na)) {
    if (is.null(limits)) limits <- c(-1, 1) * .Machine$integer.max
    fits <- sprintf("(%1$s >= %2$.0f) & (%1$s <= %3$.0f) & (%1$s == (int)%1$s)", value$code, limits[1L], limits[2L])
    message <- sprintf(
      "the value does not fit a vector of %s. Pass one of doubles.",
      if (holds_na) paste0(storage$type, "s") else storage$dtype
    )
    fail_unless(cx, if (holds_na) sprintf("(%s) | %s", fits, is_na_code(value)) else fits, message)
  }
  if (value$type == "double") sprintf("isnan(%1$s) ? INT_MIN : (int)%1$s", value$code) else value$code
}

# Ids and sizes ---------------------------------------------------------------------------------------------

group_extent <- function(cx, axis) {
  if (assume(cx, quote(is.null(group)))) refuse(cx, "This needs the size of the groups.", "Give `.group` in the call.")
  constant_scalar(as.integer(assume(cx, bquote(group[[.(axis)]]))))
}

group_count <- function(cx, axis) {
  launch_extent(cx, bquote(ceiling(range[[.(axis)]] / .(group_extent(cx, axis)$constant))))
}

hardware_position <- function(cx, name, axis, extent) {
  counter_scalar(new_int(cx, sprintf("(int)%s(%d)", name, axis - 1L))$code, extent$host)
}

# For each scope: the number of places along an axis, and the item's own from 0.
model_scopes <- list(
  global = list(extent = range_extent, position = item_position),
  local = list(extent = group_extent, position = function(cx, axis) {
    if (axis > 3L) constant_scalar(0L) else hardware_position(cx, "get_local_id", axis, group_extent(cx, axis))
  }),
  group = list(extent = group_count, position = function(cx, axis) {
    if (axis < 3L || cx$rank == 3L) return(hardware_position(cx, "get_group_id", axis, group_count(cx, axis)))
    position_arithmetic(cx, "/", item_position(cx, axis), group_extent(cx, axis))
  })
)

# The axes that an argument means. One past the range's rank has one place.
axes_meant <- function(cx, axis) {
  check_in_kernel(cx)
  if (is.null(axis)) {
    return(seq_len(cx$rank))
  }
  axis <- known_value(cx, axis, "The axis")
  if (!is.numeric(axis) || !isTRUE(axis >= 1 && axis %% 1 == 0)) refuse(cx, "An axis is a whole number, from 1.")
  if (axis <= cx$rank) as.integer(axis)
}

total_extent <- function(cx, extents) {
  if (length(extents)) Reduce(function(a, b) combine_lengths(cx, "*", a, b), extents) else constant_scalar(1L)
}

size_builtin <- function(scope) {
  function(cx, axis = NULL) total_extent(cx, lapply(axes_meant(cx, axis), model_scopes[[scope]]$extent, cx = cx))
}

id_builtin <- function(scope) {
  function(cx, axis = NULL) {
    axes <- axes_meant(cx, axis)
    if (!length(axes)) return(constant_scalar(1L))
    extents <- lapply(axes, model_scopes[[scope]]$extent, cx = cx)
    total <- total_extent(cx, extents)
    position <- join_positions(cx, lapply(axes, model_scopes[[scope]]$position, cx = cx), extents)
    `[[<-`(position_arithmetic(cx, "+", position, 1L), "within", total$host)
  }
}

# Memory ----------------------------------------------------------------------------------------------------

translate_local_array <- function(cx, dim, type = text_value("double")) {
  check_in_kernel(cx)
  type <- sub("^numeric$", "double", known_value(cx, type, "`type`"))
  if (!isTRUE(type %in% scalar_types)) refuse(cx, "`type` must be \"double\", \"integer\" or \"logical\".")
  dim <- vapply(extents_of(cx, dim), function(n) as.integer(known_value(cx, n, "Each dimension")), 0L)
  if (!length(dim) || prod(dim) > 2^24) refuse(cx, "Local memory cannot have this size.", "Use smaller groups.")
  name <- new_name(cx, "a")
  cx$arrays[[name]] <- sprintf("local %s %s[%.0f];", c_type(type), name, max(prod(dim), 1))
  value <- stored_vector(cx, new_storage(name, type, shared = TRUE), constant_scalar(as.integer(prod(dim))))
  value$dim <- if (length(dim) > 1L) lapply(dim, constant_scalar)
  `[[<-`(value, "is_new_reference", TRUE)
}

# Code that acts on other items or the console cannot be moved or repeated.
emit_effect <- function(cx, ...) {
  cx$effects <- cx$effects + 1L
  cx$draws <- cx$draws + 1L
  emit(cx, ...)
  null_value
}

# The array and position that the first argument of accumulate() or an atomic means.
update_target <- function(cx, target) {
  is_indexed <- is.call(target) && as.character(target[[1L]])[1L] %in% c("[", "[[")
  variable <- if (is_indexed) target[[2L]] else target
  x <- if (is.symbol(variable)) read_variable(cx, as.character(variable)) else null_value
  if (is_number(x)) note_write(cx, as.character(variable), x)
  if (!is_reference(x)) {
    refuse(cx, "The target must be an argument of the kernel or a local_array(), or elements of one.")
  }
  list(storage = x$storage, selection = target_selection(cx, x, if (is_indexed) target_indices(cx, target) else list()))
}

# Atomics know nothing of NA, and wrap around. Gives `old`, which the one called `name` found and met with `code`.
check_atomic <- function(cx, name, old, code) {
  is_integer <- old$type == "integer"
  is_sum <- name %in% c("atomic_add", "atomic_sub")
  is_extreme <- name %in% c("atomic_min", "atomic_max")
  if (is_extreme && !is_integer) fail_unless(cx, sprintf("!isnan(%s)", code), "the value is NA.")
  if (is_extreme || is_sum && is_integer) fail_unless(cx, paste0("!", is_na_code(old)), "the target is NA.")
  if (is_sum && is_integer) {
    fits <- sprintf("abs((long)%s %s %s) <= INT_MAX", old$code, if (name == "atomic_add") "+" else "-", code)
    fail_unless(cx, fits, "the result is too large for an integer. Use a target of doubles.")
  }
  old
}

translate_update <- function(cx, call, operation) {
  check_in_kernel(cx)
  wanted <- if (operation == "atomic_cmpxchg") alist(target = , old = , new = ) else alist(target = , value = ) # nolint
  matched <- match_arguments(cx, wanted, as.list(call)[-1L])
  if (length(matched) < length(wanted)) refuse(cx, sprintf("It needs the arguments %s.", toString(names(wanted))))
  operands <- lapply(matched[names(wanted)[-1L]], function(k) check_numeric(cx, evaluate(cx, call[[k + 1L]])))
  target <- update_target(cx, call[[matched$target + 1L]])
  storage <- target$storage
  if (storage$type == "logical" || !c(storage$dtype, "i32")[1L] %in% c("f64", "f32", "i32")) {
    refuse(cx, "The target must hold doubles, floats or integers.")
  }
  if (operation == "atomic_cmpxchg" && storage$type == "double") refuse(cx, "The target must hold integers.")
  # Only an atomic shows whether a sum of integers overflows.
  is_summed <- operation == "accumulate" && storage$type == "double" && !is.null(storage$dtype)
  update <- function(k, operands) {
    codes <- vapply(operands, function(x) {
      if (storage$type == "integer" && x$maybe_na) fail_unless(cx, paste0("!", is_na_code(x)), "the value is NA.")
      sprintf("(%s)", shared_code(cx, storage, x))
    }, "")
    name <- if (operation == "accumulate" && !is_summed) "atomic_add" else operation
    code <- sprintf("%s(&%s[%s], %s)", name, storage$name, target$selection$at(k)$code, toString(codes))
    if (is_summed) return(emit_effect(cx, code, ";"))
    cx$draws <- cx$draws + 1L
    check_atomic(cx, name, new_scalar(cx, storage$type, code), codes[[1L]])
  }
  if (operation == "accumulate") {
    if (is_summed) uses_header(cx, "weft/reduce.h")
    value <- simplify_vector(operands$value)
    if (value$kind != "scalar") {
      value <- as_vector(cx, value)
      require_same_length(cx, value$length, target$selection$count, "the value and the target have different lengths.")
    }
    for_each(cx, target$selection$count, function(k) update(k, list(element_of(value, k))))
    return(null_value)
  }
  require_same_length(cx, target$selection$count, constant_scalar(1L), "the target must be one element.")
  update(constant_scalar(0L), lapply(operands, as_scalar, cx = cx, what = "The value"))
}

# Output ----------------------------------------------------------------------------------------------------

translate_cat <- function(cx, ..., sep = text_value(" ")) {
  if (sep$kind != "text") refuse(cx, "`sep` must be a string.")
  pieces <- list()
  for (x in Filter(function(x) x$kind != "null", list(...))) {
    if (x$kind == "text") {
      pieces <- c(pieces, lapply(escape_percent(x$text), function(text) list(format = text)))
    } else {
      x <- as_vector(cx, x)
      count <- known_value(cx, x$length, "The length of what is shown")
      if (count > 32L) refuse(cx, "cat() shows at most 32 elements of a vector.", "Use a loop.")
      pieces <- c(pieces, lapply(seq_len(count) - 1L, function(k) shown_scalar(cx, x$element(constant_scalar(k)))))
    }
  }
  format <- paste(vapply(pieces, `[[`, "", "format"), collapse = escape_percent(sep$text[1L]))
  emit_effect(cx, "printf(", toString(c(c_string(format), unlist(lapply(pieces, `[[`, "code")))), ");")
}

# A format and its argument.
shown_scalar <- function(cx, x) {
  if (x$type == "logical") {
    return(list(format = "%s", code = sprintf("%1$s == 1 ? \"TRUE\" : %1$s == 0 ? \"FALSE\" : \"NA\"", x$code)))
  }
  list(format = if (x$type == "double") "%.7g" else "%.10g", code = as_type(cx, x, "double")$code)
}

model_builtins <- list(
  global_id = id_builtin("global"),
  local_id = id_builtin("local"),
  group_id = id_builtin("group"),
  global_size = size_builtin("global"),
  local_size = size_builtin("local"),
  num_groups = size_builtin("group"),
  local_array = translate_local_array,
  barrier = function(cx) {
    check_in_kernel(cx)
    emit_effect(cx, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);")
  },
  cat = translate_cat
)
