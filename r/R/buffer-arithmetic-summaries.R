# Summaries of a buffer. The device reduces it to a few numbers with the same summary, and R's own function
# finishes. So R decides about NA, empty vectors, types and further arguments.

# A shorter buffer is read, which costs no more than reading the partial results.
least_summarised <- 16384

# Each item walks down one column of a block of rows, and leaves its two results, the count of the elements that
# it used, and whether it met an NA.
summary_source <- "
  #define NA_DOUBLE as_double(0x7ff80000000007a2UL)
  double from_double(double x) { return x; }
  double from_float(float x) { return (as_uint(x) & 0x7fffffff) == 0x7ff007a2 ? NA_DOUBLE : x; }
  double from_int(int x) { return x == INT_MIN ? NA_DOUBLE : x; }

  #define SUMMARY(name, first, second, step) \\
    kernel void name(global double *parts, global const T *x, long n, int rows) { \\
      long width = get_global_size(0), start = get_global_id(1) * rows * width + get_global_id(0); \\
      double a = first, b = second, used = 0, has_na = 0; \\
      for (int row = 0; row < rows && start + row * width < n; row++) { \\
        double v = FROM_T(x[start + row * width]); \\
        if (isnan(v)) has_na += (uint)as_ulong(v) == 1954; \\
        else { step; used++; } \\
      } \\
      long items = width * get_global_size(1), item = get_global_id(1) * width + get_global_id(0); \\
      parts[item] = a, parts[items + item] = b, parts[2 * items + item] = used, parts[3 * items + item] = has_na; \\
    }
  // Knuth's two-sum keeps what each addition rounds away.
  SUMMARY(total, 0, 0, double s = a + v; double z = s - a; b += (a - (s - z)) + (v - z); a = s)
  SUMMARY(extremes, INFINITY, -INFINITY, a = v < a ? v : a; b = v > b ? v : b)
  // A fraction and a power of two, so that nothing overflows on the way.
  SUMMARY(product, 1, 0, int e; int f; a = frexp(a * frexp(v, &e), &f); b += e + f)
"

summary_modules <- new.env(parent = emptyenv())

summary_module <- function(dtype) {
  if (is.null(summary_modules[[dtype]])) {
    type <- switch(dtype,
      f64 = "double", f32 = "float", i32 = "int", i16 = "short", i8 = "char", u16 = "ushort", u8 = "uchar", "bool"
    )
    options <- paste0(c("-DT=", "-DFROM_T=from_"), c(type, if (startsWith(dtype, "f")) type else "int"))
    summary_modules[[dtype]] <- weft_module(summary_source, options = options)
  }
  summary_modules[[dtype]]
}

summarise_on_device <- function(x, name) {
  info <- describe_buffer(x)
  is_host <- startsWith(info$device, "cpu") || startsWith(info$device, "check")
  # A row is what the device runs in step, so that memory is read in order.
  width <- if (is_host) 16 else 256
  rows <- max(64, ceiling(info$length / width / if (is_host) 64 else 256))
  range <- c(width, ceiling(info$length / width / rows))
  kernel <- summary_module(info$dtype)[[name]]
  parts <- new_buffer(NULL, "f64", info$device, c(prod(range), 4))
  parts <- as_array(kernel(parts, x, info$length, rows, .range = range, .group = if (is_host) c(width, 1))$parts)
  used <- sum(parts[, 3L])
  left_out <- if (any(parts[, 4L] > 0)) NA_real_ else if (used < info$length) NaN
  list(first = parts[, 1L], second = parts[, 2L], used = used, left_out = left_out)
}

multiply_scaled <- function(fractions, exponents) {
  exponent <- sum(exponents)
  while (length(fractions) > 1L) {
    pairs <- matrix(c(fractions, if (length(fractions) %% 2L) 1), 2L)
    fractions <- pairs[1L, ] * pairs[2L, ]
    is_small <- !is.na(fractions) & abs(fractions) < 0.5
    fractions <- fractions * (1 + is_small)
    exponent <- exponent - sum(is_small)
  }
  if (!is.finite(fractions) || fractions == 0) return(fractions)
  fractions * 2^(exponent %/% 2) * 2^(exponent - exponent %/% 2)
}

is_summarised <- function(x) {
  is_buffer(x) && length(x) >= least_summarised && !has_integer64(x) && .Call(ffi_buffer_runs_doubles, x)
}

# A short vector for which the function `name` gives what it gives for the buffer, with or without na.rm. NULL if
# that takes all the elements, as when infinities meet.
stand_in <- function(x, name) {
  type <- r_type_of(x)
  if (name %in% c("any", "all") && type != "logical") return()
  parts <- summarise_on_device(x, switch(name, sum = "total", prod = "product", "extremes"))
  values <- switch(name,
    sum = sum(parts$first, parts$second),
    prod = multiply_scaled(parts$first, parts$second),
    if (parts$used > 0) c(min(parts$first), max(parts$second))
  )
  if (anyNA(values) || name == "sum" && !is.finite(values)) return()
  if (name == "sum" && type == "logical") type <- "integer"
  if (name == "prod" || name == "sum" && abs(values) > .Machine$integer.max) type <- "double"
  as.vector(c(values, parts$left_out), type)
}

#' @export
Summary.weft_buffer <- function(..., na.rm = FALSE) { # nolint: object_name_linter.
  name <- .Generic
  arguments <- list(...)
  # Of several products, one may overflow where the whole does not.
  if (!"finite" %in% names(arguments) && (name != "prod" || length(arguments) == 1L)) {
    arguments <- lapply(arguments, function(x) {
      short <- if (is_summarised(x)) stand_in(x, name)
      if (is.null(short)) x else short
    })
  }
  call_on_values(get(name), arguments, na.rm = na.rm)
}

#' @export
mean.weft_buffer <- function(x, trim = 0, na.rm = FALSE, ...) { # nolint: object_name_linter.
  if (identical(trim, 0) && is_summarised(x)) {
    parts <- summarise_on_device(x, "total")
    if (!isTRUE(na.rm) && !is.null(parts$left_out) && !is.nan(parts$left_out)) return(NA_real_)
    total <- sum(parts$first, parts$second)
    if (is.finite(total)) return(sum(total, if (!isTRUE(na.rm)) parts$left_out) / parts$used)
  }
  mean(numbers_in(x), trim, na.rm, ...)
}

#' @export
anyNA.weft_buffer <- function(x, recursive = FALSE) {
  if (!is_summarised(x)) return(any(is.na(as_array(x, check = FALSE))))
  !is.null(summarise_on_device(x, "extremes")$left_out)
}
