# Copies the core of a checkout into src/core, so that the package stands alone. Run it in this folder.

# R CMD build works on a copy of this folder alone, but follows the links in checkout/, so the core comes along.
# Git on Windows makes no links. There pkgbuild has run this script before the copy was made.
checkout <- Find(function(folder) file.exists(file.path(folder, "include/weft.h")), c("..", "checkout"))
if (is.null(checkout) && file.exists("src/core/objects.mk")) quit()
if (is.null(checkout)) {
  stop("weft's C sources are missing. Install from a release's tarball, from a whole checkout with ",
       "`R CMD INSTALL r`, or from Git with pkgbuild 1.4.1 or later.", call. = FALSE)
}

# The table that src/base/embedded.h declares.
embedded_table <- function(root) {
  paths <- sort(list.files(root, "\\.(cl|h)$", recursive = TRUE), method = "radix")
  symbols <- sprintf("file_%d", seq_along(paths))
  arrays <- Map(function(path, symbol) {
    bytes <- c(as.integer(readBin(path, "raw", file.size(path))), 0L)
    rows <- vapply(split(bytes, (seq_along(bytes) - 1L) %/% 32L), paste0, "", ",", collapse = "")
    c(sprintf("static const unsigned char %s[] = {", symbol), rows, "};")
  }, file.path(root, paths), symbols)
  c(
    '#include "base/embedded.h"',
    unlist(arrays),
    "const embedded_file embedded_files[] = {",
    sprintf('  {"%s", %s, sizeof %s - 1},', paths, symbols, symbols),
    "  {0, 0, 0}};"
  )
}

# The routines that init.c registers: each definition `SEXP ffi_name(SEXP, ...)` of the glue.
entry_table <- function(paths) {
  code <- paste(unlist(lapply(paths, readLines)), collapse = "\n")
  heads <- regmatches(code, gregexpr("(?<=\n)SEXP ffi_\\w+\\([^)]*\\)(?= \\{)", code, perl = TRUE))[[1L]]
  routines <- sub("^SEXP (\\w+).*", "\\1", heads)
  arities <- lengths(gregexpr("SEXP ", heads, fixed = TRUE)) - 1L
  c(
    "#include <Rinternals.h>",
    "#include <R_ext/Rdynload.h>",
    paste0(heads, ";"),
    "const R_CallMethodDef entries[] = {",
    # The cast through void (*)(void) is the one that compilers take as deliberate.
    sprintf('  {"%s", (DL_FUNC)(void (*)(void))%s, %d},', routines, routines, arities),
    "  {0, 0, 0}};"
  )
}

# The header as one string, and the place of each function's declaration in it.
public_header <- paste(readLines(file.path(checkout, "include/weft.h")), collapse = "\n")
declarations <- gregexpr("(?m)^(?!typedef)\\w[\\w *]*\\bweft_\\w+\\([^;{]*\\);", public_header, perl = TRUE)
declared_name <- function(declaration) sub("(?s)^[^(]*\\b(weft_\\w+)\\(.*", "\\1", declaration, perl = TRUE)

# What callable.c registers.
callable_table <- function() {
  functions <- declared_name(regmatches(public_header, declarations)[[1L]])
  c(
    '#include "weft.h"',
    "#include <R_ext/Rdynload.h>",
    "const R_CallMethodDef callables[] = {",
    sprintf('  {"%s", (DL_FUNC)(void (*)(void))%s, 0},', functions, functions),
    "  {0, 0, 0}};"
  )
}

forwarding_definition <- function(declaration) {
  name <- declared_name(declaration)
  result <- sub(paste0("(?s)", name, "\\(.*"), "", declaration, perl = TRUE)
  parameters <- sub("(?s)^[^(]*\\((.*)\\);$", "\\1", declaration, perl = TRUE)
  # A pointer to a function has its name in the first brackets.
  plain <- gsub("\\(\\*(\\w+)\\)\\([^)]*\\)", "\\1", parameters)
  arguments <- sub("(?s).*?(\\w+)(\\[\\w*\\])?$", "\\1", strsplit(plain, ",", fixed = TRUE)[[1L]], perl = TRUE)
  sprintf(
    'static inline %s {\n  static weft_r_function *found;\n  %s((%s(*)(%s))weft_r_resolve(&found, "%s"))(%s);\n}',
    sub(";$", "", declaration), if (result == "void ") "" else "return ", result, gsub("\\s+", " ", parameters), name,
    toString(setdiff(arguments, "void"))
  )
}

# weft.h for other packages, in which each function calls the one that R has registered.
forwarding_header <- function() {
  header <- public_header
  regmatches(header, declarations) <- list(vapply(regmatches(header, declarations)[[1L]], forwarding_definition, ""))
  resolver <- c(
    "#include <R_ext/Rdynload.h>",
    "",
    "// This copy is for R packages, and calls weft through R. A package's first call must be on R's thread.",
    "typedef void weft_r_function(void);",
    "typedef DL_FUNC weft_r_finder(const char *name);",
    "#ifdef _WIN32",
    "__attribute__((selectany)) weft_r_finder *weft_r_find = 0;",
    "#else",
    '__attribute__((weak, visibility("hidden"))) weft_r_finder *weft_r_find;',
    "#endif",
    "",
    "static inline weft_r_function *weft_r_resolve(weft_r_function **slot, const char *name) {",
    "  weft_r_function *found = __atomic_load_n(slot, __ATOMIC_RELAXED);",
    "  if (found) return found;",
    '  if (!weft_r_find) weft_r_find = (weft_r_finder *)(weft_r_function *)R_GetCCallable("weft", "weft_r_find");',
    "  found = (weft_r_function *)weft_r_find(name);",
    '  if (!found) found = (weft_r_function *)R_GetCCallable("weft", name); // An older weft: R raises the error.',
    "  __atomic_store_n(slot, found, __ATOMIC_RELAXED);",
    "  return found;",
    "}"
  )
  last_include <- "#include <stdint.h>\n"
  sub(last_include, paste0(last_include, paste0(resolver, "\n", collapse = "")), header, fixed = TRUE)
}

# R CMD build drops every folder called "check", so the copy of that driver goes by another name.
copy_check_driver <- function(folder) {
  driver <- Find(dir.exists, file.path(checkout, c("src/drivers/check", "checker")))
  copy <- file.path(folder, "drivers/checker")
  unlink(file.path(folder, "drivers/check"), recursive = TRUE)
  stopifnot(dir.create(copy), file.copy(list.files(driver, full.names = TRUE), copy))
  for (path in list.files(folder, "\\.[ch]$", recursive = TRUE, full.names = TRUE)) {
    lines <- sub('^#include "drivers/check/', '#include "drivers/checker/', readLines(path), useBytes = TRUE)
    writeLines(lines, path, useBytes = TRUE)
  }
}

assemble_core <- function(folder) {
  dir.create(folder)
  parts <- list.files(file.path(checkout, c("include", "src")), full.names = TRUE)
  stopifnot(file.copy(parts, folder, recursive = TRUE))
  copy_check_driver(folder)
  writeLines(embedded_table(file.path(checkout, "stdlib")), file.path(folder, "embedded_files.c"))
  writeLines(entry_table(list.files("src", "\\.c$", full.names = TRUE)), file.path(folder, "entries.c"))
  writeLines(callable_table(), file.path(folder, "callables.c"))

  glue <- grep("^core/", list.files("src", "\\.c$", recursive = TRUE), value = TRUE, invert = TRUE)
  sources <- c(glue, file.path("core", list.files(folder, "\\.c$", recursive = TRUE)))
  objects <- sort(sub("\\.c$", ".o", sources), method = "radix")
  # Makevars and Makevars.win each take one system's folders.
  system <- ifelse(basename(dirname(objects)) %in% c("posix", "windows"), basename(dirname(objects)), "package")
  lists <- vapply(split(objects, system), paste, "", collapse = " \\\n  ")
  writeLines(paste0(toupper(names(lists)), "_OBJECTS = ", lists), file.path(folder, "objects.mk"))
}

fingerprint <- function(folder) {
  paths <- list.files(folder, "\\.(c|h|mk)$", recursive = TRUE)
  paste(paths, tools::md5sum(file.path(folder, paths)))
}

fresh <- file.path(tempdir(), "core")
assemble_core(fresh)

# Make does not know which headers an object depends on, so any change starts the build afresh.
if (!identical(fingerprint(fresh), fingerprint("src/core"))) {
  unlink(c("src/core", "src/*.o", "src/*/*.o", "src/*.so", "src/*.dll"), recursive = TRUE)
  stopifnot(file.copy(fresh, "src", recursive = TRUE))
}

# For packages with LinkingTo.
writeLines(forwarding_header(), "inst/include/weft.h")
stopifnot(file.copy(file.path(checkout, "include/weft_ffi.h"), "inst/include", overwrite = TRUE))
