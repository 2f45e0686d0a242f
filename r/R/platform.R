# Where R keeps its own tools on each system.

is_windows <- function() .Platform$OS.type == "windows"

# The command for GCC of the newest Rtools that is installed, or NULL. Another GCC may come first on the PATH.
rtools_compiler <- function(variables = Sys.getenv(), drive = "C:") {
  homes <- unclass(variables)[grepl("^RTOOLS[0-9]+_HOME$", names(variables))]
  usual <- Sys.glob(file.path(drive, "rtools[0-9]*"))
  homes <- c(homes[order(names(homes), decreasing = TRUE)], sort(usual, decreasing = TRUE))
  path <- Find(file.exists, file.path(homes, "x86_64-w64-mingw32.static.posix", "bin", "gcc.exe"))
  if (!is.null(path)) paste0('"', path, '"')
}

# The paths of LAPACK and BLAS, which R does not report on Windows.
own_algebra_libraries <- function() {
  if (!is_windows()) return(c(La_library(), extSoftVersion()[["BLAS"]]))
  file.path(R.home("bin"), c("Rlapack.dll", "Rblas.dll"))
}
