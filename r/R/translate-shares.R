# Kernels that run a share of the items: those from `first`, `count` of them, along the host frame's `split_axis`.
#
# A share is launched with an offset, so ids, random streams and the items that errors name are those of the whole
# range. So are all lengths and bounds checks. Only two things count from the share's start: its results, and its
# reads of an input that each item reads in its own row alone. The parameter of such an input has `rows`, a host
# expression for c(inner, extent): it is given the share's part of the middle axis of an inner x extent x ... array.

begin_share <- function(cx) {
  axis <- assume(cx, quote(split_axis))
  if (is.null(axis)) return()
  parameter <- function(role) scalar("integer", add_parameter(cx, role, role, dtype = "i32"), maybe_na = FALSE)
  # No one index runs along an axis that has others folded into it.
  row <- if (axis < 3L || cx$rank == 3L) item_position(cx, axis)$code
  cx$share <- list(axis = axis, first = parameter("first"), count = parameter("count"), row = row)
}

# Code for element `k` of an input if that is in the item's own row, and otherwise NULL. Whether the share will have
# its rows or the whole input is known only at the end, so it is a macro of both positions.
row_read <- function(cx, storage, k) {
  parameter <- if (!is.null(cx$share$row) && !is.null(storage$parameter)) cx$parameters[[storage$parameter]]
  if (!identical(parameter$role, "data")) return()
  size <- call("length", parameter$host)
  joined <- k$joined
  if (!identical(joined$code, k$code)) joined <- list(positions = list(k), dim = list(list(host = size)))
  axis <- match(cx$share$row, vapply(joined$positions, `[[`, "", "code"))
  dim <- lapply(joined$dim, `[[`, "host")
  if (is.na(axis) || !all(lengths(dim))) return()
  product <- function(hosts) as.call(c(quote(prod), hosts))
  if (!assume(cx, bquote(.(product(dim)) == .(size) && .(dim[[axis]]) >= range[[.(cx$share$axis)]]))) return()

  rows <- call("c", product(dim[seq_len(axis - 1L)]), dim[[axis]])
  key <- paste(storage$parameter, host_key(rows))
  if (is.null(cx$row_reads[[key]])) {
    cx$row_reads[[key]] <- list(macro = new_name(cx, "read"), parameter = storage$parameter, rows = rows)
  }
  joined$positions[[axis]] <- position_arithmetic(cx, "-", joined$positions[[axis]], cx$share$first)
  joined$dim[[axis]] <- cx$share$count
  sprintf("%s(%s, %s)", cx$row_reads[[key]]$macro, k$code, join_positions(cx, joined$positions, joined$dim)$code)
}

# Defines the macros among the names that the code uses, and gives the names of the inputs that they read.
define_row_reads <- function(cx, used) {
  reads <- Filter(function(read) read$macro %in% used, cx$row_reads)
  inputs <- vapply(reads, function(read) cx$parameters[[read$parameter]]$name, "")
  is_alone <- !inputs %in% c(used, inputs[duplicated(inputs)])
  for (read in reads[is_alone]) cx$parameters[[read$parameter]]$rows <- read$rows
  cx$declarations <- c(cx$declarations, sprintf(
    "#define %s(in_whole, in_share) %s[%s]", vapply(reads, `[[`, "", "macro"), inputs,
    c("in_whole", "in_share")[is_alone + 1L]
  ))
  unname(inputs)
}
