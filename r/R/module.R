#' Compile kernels and call them
#'
#' `weft_module()` compiles OpenCL C. Each kernel becomes a function of the module, and runs on any device:
#' `m$name(..., .range, .group = NULL, .offset = NULL, .device = NULL)`.
#'
#' # Calling a kernel
#'
#' * `...` are the kernel's arguments, matched by exact name and then by position. They
#'   [convert][weft_buffer()] to the parameters' types.
#' * `.range` is the number of work-items along each of one to three axes. The first axis is the fastest, as
#'   the rows of a matrix are.
#' * `.group` is the size of a group along each axis. A kernel with barriers or local memory needs it.
#' * `.offset` is the first `get_global_id()` along each axis.
#' * `.device` is a [device][weft_device()] or its name. By default it is that of the buffers, else
#'   `weft_device()`.
#' * `.fallback = TRUE` runs the call on `cpu` [if a GPU fails][weft_fallback].
#'
#' | Parameter | Argument |
#' |---|---|
#' | `global` or `constant` pointer | A vector, matrix or array, or a [weft_buffer()] of the pointer's dtype. |
#' | `local` pointer | `weft_local(n)` |
#' | scalar | One number. |
#' | vector, such as `float4` | A number for each lane. |
#' | struct, or pointer to one | A raw vector of its bytes. |
#'
#' The call gives a named list of the arguments that the kernel writes. An R vector is never changed: its result
#' is a new vector with the same `dim` and names, and the call waits for it. A buffer is changed in place, and a
#' call on buffers and scalars alone returns at once, unless the kernel writes nothing.
#'
#' What a kernel writes with `printf` goes to the console once its work is waited for. For what can go wrong, see
#' [weft_error]. Modules and kernels can be [saved][weft_saving].
#'
#' @param code The source, as a string or as lines.
#' @param file The path of the source, in place of `code`.
#' @param options The compiler's options, one to an element: `"-DNAME=VALUE"`, `"-IDIR"`, `"--unchecked"` to
#'   drop the checks on accesses, `"--ragged"` to allow a range that `.group` does not divide, OpenCL's
#'   `"-cl-*"`, and `"--reverse=KERNEL:a,b"` or `"--forward=KERNEL:a,b"` to add a [derived kernel][weft_gradient()].
#' @param libraries [Kernel libraries][weft_libraries] whose functions, macros, types and variables the source may
#'   use: folders of `.cl` files, or the names of packages that have a `cl` folder.
#' @param n A number of elements of local memory.
#' @return `weft_module()` gives a named list of functions, of class `weft_module`.
#' @export
#' @examples
#' m <- weft_module("
#'   kernel void scale(global double *x, double by) { x[get_global_id(0)] *= by; }
#'
#'   kernel void reverse(global int *x, local int *held) {
#'     held[get_local_id(0)] = x[get_global_id(0)];
#'     barrier(CLK_LOCAL_MEM_FENCE);
#'     x[get_global_id(0)] = held[get_local_size(0) - 1 - get_local_id(0)];
#'   }")
#' m
#' m$scale(x = c(1, NA, 3), by = 10, .range = 3)
#' m$reverse(1:8, weft_local(4), .range = 8, .group = 4)$x
weft_module <- function(code = NULL, file = NULL, options = character(), libraries = character()) {
  if (is.null(code) == is.null(file)) stop_weft("Give either `code` or `file`.", argument = "code")
  if (is.null(options)) options <- character()
  check_strings(options, "options")
  options <- c(options, library_options(libraries))
  if (is.null(file)) {
    code <- source_text(code)
  } else {
    check_strings(file, "file")
    if (length(file) != 1L) stop_argument("file", "must be one path.")
    file <- path.expand(file)
  }

  handle <- .Call(ffi_module_compile, code, file, options)
  new_module(handle)
}

new_module <- function(handle) {
  info <- .Call(ffi_module_describe, handle)
  if (nzchar(info$warnings)) warn_weft(sub("\n$", "", info$warnings, useBytes = TRUE), "compile")
  kernels <- lapply(info$kernels, new_kernel, module = handle)
  structure(kernels, names = info$kernels, class = "weft_module")
}

check_strings <- function(x, argument) {
  if (!is.character(x) || anyNA(x)) stop_argument(argument, "must be a character vector with no NA.")
}

source_text <- function(code) {
  check_strings(code, "code")
  if (length(code) == 1L && grepl("^[^\n;{]*\\.cl$", code, useBytes = TRUE)) {
    stop_argument("code", "is source, not a path. Did you mean `file = \"", code, "\"`?")
  }
  utf8_text(code)
}

utf8_text <- function(code) {
  # In the C locale, enc2utf8() would spell out each byte of a script's accents as "<c3>".
  if (length(code)) Encoding(code)[Encoding(code) == "unknown" & validUTF8(code)] <- "UTF-8"
  paste(enc2utf8(code), collapse = "\n")
}

new_kernel <- function(name, module) {
  described_kernel(.Call(ffi_module_kernel, module, name))
}

described_kernel <- function(info) {
  structure(
    if (info$has_results) kernel_function(info$handle) else quiet_kernel_function(info$handle),
    signature = info$signature, needs_group = info$needs_group, class = "weft_kernel"
  )
}

# Users' files hold these closures and their environments. So they name nothing of ours but ffi_launch, which
# must take these arguments in every later release. It finds `.group`, `.offset` and `.device` among the dots.
kernel_function <- function(handle) {
  handle <- handle # The value, in place of a promise and its code.
  function(..., .range = NULL) .Call(ffi_launch, handle, list(...), .range)
}

# For a kernel that writes no buffer.
quiet_kernel_function <- function(handle) {
  handle <- handle
  function(..., .range = NULL) invisible(.Call(ffi_launch, handle, list(...), .range))
}

#' @rdname weft_module
#' @export
weft_local <- function(n) {
  if (!is.numeric(n) || length(n) != 1L || !isTRUE(n >= 0 && n <= 2^53 && n == trunc(n))) {
    stop_argument("n", "must be one whole number, not negative.")
  }
  structure(as.double(n), class = "weft_local")
}

#' @export
print.weft_local <- function(x, ...) {
  writeLines(sprintf("<weft_local of %.0f elements>", unclass(x)))
  invisible(x)
}

#' @export
`$.weft_module` <- function(x, name) {
  kernel <- .subset2(x, name)
  if (is.null(kernel)) stop_no_kernel(x, name)
  kernel
}

stop_no_kernel <- function(module, name) {
  known <- if (length(module)) paste0("`", names(module), "`", collapse = ", ") else "none"
  stop_weft(sprintf("The module has no kernel `%s`. It has %s.", name, known), argument = name)
}

#' @export
print.weft_module <- function(x, ...) {
  writeLines(c("<weft_module>", sprintf("  $%s", vapply(x, format, ""))))
  invisible(x)
}

#' @export
format.weft_kernel <- function(x, ...) {
  attr(x, "signature")
}

#' @export
print.weft_kernel <- function(x, ...) {
  writeLines(c(paste("<weft_kernel>", format(x)), if (attr(x, "needs_group")) "It needs a `.group`."))
  invisible(x)
}
