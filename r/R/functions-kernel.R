#' Write a whole kernel in R
#'
#' `weft_kernel()` turns an R function into a kernel, which runs once for each item of a range. The function asks
#' which item it is, and assigns to elements of its arguments. Items form groups, which can share local memory. See
#' [weft_translation] for the R that it may contain.
#'
#' # The model
#'
#' These functions exist only inside a kernel and its helpers. Axes and indices count from 1.
#'
#' | Function | Meaning |
#' |---|---|
#' | `global_id(axis)` | The item's place in the range. With no axis, its linear index. |
#' | `local_id(axis)`, `group_id(axis)` | Likewise its place in its group, and its group's among the groups. |
#' | `global_size(axis)`, `local_size(axis)`, `num_groups(axis)` | Their counts. With no axis, the product. |
#' | `local_array(dim, type = "double")` | An array that the group shares. Write an element before reading it. |
#' | `barrier()` | Waits until all of the group's items have come here. |
#' | `accumulate(x[i], value)` | Adds to an element, in an order that weft chooses. `x` must have no other use. |
#' | `atomic_add(x[i], value)` | Adds at once, and gives the old value. |
#' | `atomic_sub()`, `atomic_min()`, `atomic_max()`, `atomic_exchange()`, `atomic_cas(x[i], old, new)` | Likewise. |
#' | `cat(...)` | Prints strings and numbers. |
#'
#' It is an error if an atomic or `accumulate()` overflows an integer or meets an integer `NA`, or if `atomic_min()` or
#' `atomic_max()` meets any `NA`. `accumulate()` is fastest into doubles.
#'
#' The group need not divide the range. Surplus items do not run, and count as having reached each barrier. The
#' local memory of such a partial group starts as zeros. Run a new kernel on the device `"check"`, which finds races.
#'
#' @param f A function, or its name. Its value is ignored.
#' @return A function with the arguments of `f`, and these:
#'
#' * `.range`: the number of items along each axis.
#' * `.group`: the size of a group along each axis; axes that are left off have 1. A kernel that uses groups in
#'   any way needs it.
#' * `.device`: one device, as for [weft_map()].
#'
#' That gives a named list of the arguments that the kernel writes. An R vector is never changed: its result is a
#' new vector with the same type and attributes. A [weft_buffer()] is changed in place.
#' @export
#' @examples
#' transpose <- weft_kernel(function(to, from) {
#'   i <- global_id(1)
#'   j <- global_id(2)
#'   to[j, i] <- from[i, j]
#' })
#' transpose(matrix(0, 3, 2), matrix(1:6, 2), .range = c(2, 3))$to
#'
#' # The sum of each group of four.
#' block_sums <- weft_kernel(function(sums, x) {
#'   held <- local_array(4)
#'   held[local_id()] <- x[global_id()]
#'   barrier()
#'   if (local_id() == 1) sums[group_id()] <- sum(held)
#' })
#' block_sums(numeric(3), 1:10, .range = 10, .group = 4)$sums
weft_kernel <- function(f) {
  f <- plain_function(function_given(f, "f", parent.frame()))
  if (is_r_function(f)) stop_argument("f", "must be a function of your own, which assigns to its arguments.")
  options <- list(.range = NULL, .group = NULL, .device = NULL)
  stored_function(f, c(parameters_of(f, names(options)), options), quote(call_kernel()))
}

group_given <- function(group, range) {
  if (is.null(group)) return()
  group <- extents_given(group, ".group", least = 1)
  if (length(group) > length(range)) stop_argument(".group", "has more axes than `.range`.")
  if (any(group[-(1:3)] != 1)) stop_argument(".group", "must be 1 along each axis after the third.")
  c(group, rep(1, length(range) - length(group)))
}

# The code takes its arrays to be distinct. So under another name, a buffer that it writes keeps its old values,
# as an R vector does.
separate_buffers <- function(compiled, values) {
  for (at in compiled$written_at) {
    if (!is_buffer(values[[at]])) next
    for (other in setdiff(.Call(ffi_find_identical, values, values[[at]]), at)) {
      if (other %in% compiled$written_at) {
        stop_weft(sprintf(
          "`%s` and `%s` are the same buffer, and the kernel writes both.",
          compiled$labels[[at]], compiled$labels[[other]]
        ))
      }
      values[[other]] <- weft_buffer(values[[at]], device = describe_buffer(values[[at]])$device)
    }
  }
  values
}

call_kernel <- function() {
  given <- parent.frame()
  state <- parent.env(given)
  derives <- identical(state$version, gradient_version)
  arguments <- if (derives) active_arguments(given, state) else supplied_arguments(given, state)
  if (is.null(given$.range)) stop_argument(".range", "is missing or NULL. It is the number of items to run.")
  range <- extents_given(given$.range, ".range")
  group <- group_given(given$.group, range)

  frame <- new_host_frame(state$f, arguments, range, group)
  compiled <- compiled_for("kernel", frame)
  if (is.null(group) && compiled$kernel$needs_group) {
    stop_argument(".group", "is missing. A kernel with barrier() or local_array() needs it.")
  }
  if (derives) return(launch_derived(compiled, frame, given, state))
  values <- separate_buffers(compiled, bind_parameters(compiled, frame))
  written <- launch_compiled(compiled, values, range, group, given$.device)
  at <- compiled$outputs_at
  written <- structure(written[at], names = unname(compiled$labels[at]))
  if (length(written)) written else invisible(written)
}
