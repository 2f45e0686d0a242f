#' @details
#' [weft_map()] and [weft_vectorize()] run a plain R function as a kernel, and [weft_objective()] makes one
#' into a likelihood with its gradient.
#'
#' Compile OpenCL C with [weft_module()], and call kernels on R vectors or on [weft_buffer()]s, which stay on
#' their device between calls. [weft_devices()] lists what they can run on. [weft_program()] compiles
#' StableHLO for the same buffers.
#'
#' # Settings
#'
#' * `options(weft.device = )`, else the environment variable `WEFT_DEVICE`, is the device of a call that
#'   names none and has no buffers. The default is `"cpu"`.
#' * `options(weft.progress = )` says whether a wait of more than two seconds shows its progress. The default
#'   is `interactive()`.
#' * `WEFT_THREADS` is the number of threads on `cpu`. The default is one for each processor.
#' * `WEFT_CC` is the C compiler for `cpu`. The default is the one that R built this package with.
#' * `WEFT_CACHE_DIR` holds compiled code and plugins. The default is `tools::R_user_dir("weft", "cache")`.
#'
#' Set the environment variables before the first use of a device.
#'
#' @useDynLib weft, .registration = TRUE
#' @keywords internal
"_PACKAGE"

is_under_check <- function() {
  nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
}

default_cache_folder <- function() {
  if (is_under_check()) file.path(tempdir(), "weft") else path.expand(tools::R_user_dir("weft", "cache"))
}

# 0 is one for each processor.
default_threads <- function() if (is_under_check()) 2L else 0L

.onLoad <- function(libname, pkgname) {
  .Call(ffi_configure, default_cache_folder(), if (is_windows()) rtools_compiler())
  .Call(ffi_set_threads, default_threads())
  libraries <- own_algebra_libraries()
  .Call(ffi_set_lapack, libraries[[1L]], libraries[[2L]])
  Sys.setenv(TF_CPP_MIN_LOG_LEVEL = variable_or("TF_CPP_MIN_LOG_LEVEL", "1"))
  register_safetensors()
}
