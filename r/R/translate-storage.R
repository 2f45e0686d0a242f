# Arrays, and R's value semantics over them.
#
# A storage is an environment with the C `name` of an array and the R `type` of its elements. It is one of:
#   - an input, which has a `dtype` and the key of its `parameter`;
#   - a private array with `room`. It is written when it is made, and later only through its `owner`, a variable;
#   - `shared`: an argument that a weft_kernel() writes, or local memory.
# No variable holds a lazy vector that reads another variable's array, or a shared one. So an owner may change its
# array in place.

new_storage <- function(name, type, ...) list2env(list(name = name, type = type, writes = 0L, ...), parent = emptyenv())

# The kernel language compiles a kernel again for each size of an array, so sizes come in powers of two.
array_size <- function(n) as.integer(min(2^ceiling(log2(max(n, 1))), .Machine$integer.max))

new_array <- function(cx, type, room, owner = NULL) {
  if (!length(room)) {
    refuse(
      cx, "This vector must be stored, but its length has no bound that is known before the launch.",
      "Make a vector of the greatest length, as by numeric(n), and use a part of it."
    )
  }
  host <- room_host(room)
  size <- if (is.language(host)) launch_extent(cx, call("array_size", host))$code else sprintf("%.0f", max(host, 1))
  name <- new_name(cx, "a")
  cx$arrays[[name]] <- sprintf("%s %s[%s];", c_type(type), name, size)
  new_storage(name, type, room = room, owner = owner)
}

# Converting between float and double would turn NA into NaN.
float_na_bits <- "0x7ff007a2"

load_element <- function(cx, storage, k) {
  cx$loaded <- unique(c(cx$loaded, storage))
  # Like a draw, such a load cannot be moved or repeated.
  if (isTRUE(storage$shared)) cx$draws <- cx$draws + 1L
  while (!is.null(storage$stand_in)) storage <- storage$stand_in
  maybe_na <- is.null(storage$dtype) || storage$dtype %in% c("f64", "f32", "i32")
  code <- row_read(cx, storage, k)
  if (is.null(code)) code <- sprintf("%s[%s]", storage$name, k$code)
  if (identical(storage$dtype, "f32")) {
    name <- new_name(cx)
    emit(cx, "const float ", name, " = ", code, ";")
    code <- sprintf("(as_uint(%s) & INT_MAX) == %s ? %s : %s", name, float_na_bits, na_code("double"), name)
  }
  new_scalar(cx, storage$type, code, maybe_na)
}

store_element <- function(cx, storage, k, value) {
  code <- if (isTRUE(storage$shared)) shared_code(cx, storage, value) else as_type(cx, value, storage$type)$code
  emit(cx, storage$name, "[", k$code, "] = ", code, ";")
}

stored_vector <- function(cx, storage, length) {
  list(
    kind = "vector", type = storage$type, length = length, storage = storage, reads = list(storage),
    element = function(k) load_element(cx, storage, k)
  )
}

copy_into <- function(cx, storage, x, ...) {
  for_each(cx, x$length, function(k) store_element(cx, storage, k, x$element(k)), ...)
}

# Computes the elements here, into a new array.
materialise <- function(cx, x, owner = NULL, type = x$type, ...) {
  if (x$kind == "filtered") {
    return(pack_filtered(cx, x, owner, type))
  }
  x <- as_vector(cx, x)
  storage <- new_array(cx, type, room_of(x$length), owner)
  copy_into(cx, storage, x, ...)
  with_shape(stored_vector(cx, storage, x$length), x)
}

pack_filtered <- function(cx, x, owner = NULL, type = x$type) {
  room <- room_of(x$source$length)
  storage <- new_array(cx, type, room, owner)
  count <- scalar("integer", new_variable(cx, "int", "0"), maybe_na = FALSE)
  for_elements(cx, x, function(element) {
    store_element(cx, storage, count, element)
    emit(cx, count$code, "++;")
  })
  with_shape(stored_vector(cx, storage, varying_length(count, room)), x)
}

# Keeps a long vector lazy, over copies of the short arrays that it reads.
detach_from <- function(cx, x, storages) {
  copies <- lapply(storages, function(storage) {
    materialise(cx, stored_vector(cx, storage, launch_extent(cx, room_host(storage$room))))$storage
  })
  over_copies <- function(f) {
    force(f)
    function(k) {
      before <- lapply(storages, `[[`, "stand_in")
      set <- function(stand_ins) Map(assign, "stand_in", stand_ins, storages)
      set(copies)
      on.exit(set(before))
      f(k)
    }
  }
  if (x$kind == "filtered") {
    x$keep <- over_copies(x$keep)
    x$source$element <- over_copies(x$source$element)
  } else {
    x$element <- over_copies(x$element)
  }
  x$reads <- all_but(x$reads, storages)
  x$negation_of <- NULL
  if (x$kind == "filtered") x$source$reads <- x$reads
  x
}

# setdiff() cannot tell environments apart.
all_but <- function(environments, others) Filter(function(x) !any(vapply(others, identical, NA, x)), environments)

is_reference <- function(x) isTRUE(x$storage$shared)

# Makes a value fit to be kept, while the arrays for which `may_change` is TRUE are written.
settle <- function(cx, x, may_change, owner = NULL) {
  if (x$kind == "list" && !is.null(x$items)) {
    x$items <- lapply(x$items, settle, cx = cx, may_change = may_change)
  }
  if (!x$kind %in% c("vector", "filtered")) {
    return(x)
  }
  changing <- Filter(function(storage) isTRUE(storage$shared) || may_change(storage), x$reads)
  if (is_small(x) && (length(changing) || isTRUE(x$computed) || isTRUE(x$once))) {
    return(materialise(cx, x, owner))
  }
  if (length(changing)) {
    room <- if (x$kind == "vector") room_of(x$length)
    is_no_longer <- function(storage) isTRUE(storage$shared) || identical(storage$room, room)
    if (!is.null(x$storage) || any(vapply(changing, is_no_longer, NA))) {
      return(materialise(cx, x, owner))
    }
    x <- detach_from(cx, x, changing)
  }
  repeatable(cx, x)
}

owner_name <- function(frame, name) paste(frame$id, name)

owned_in <- function(frame) function(storage) isTRUE(startsWith(c(storage$owner, "")[1L], owner_name(frame, "")))
