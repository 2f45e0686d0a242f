test_that("the newest Rtools that has a compiler is chosen, and one that a variable names comes first", {
  drive <- withr::local_tempdir()
  install <- function(folder) {
    path <- file.path(drive, folder, "x86_64-w64-mingw32.static.posix", "bin", "gcc.exe")
    dir.create(dirname(path), recursive = TRUE)
    file.create(path)
    paste0('"', path, '"')
  }
  expect_null(rtools_compiler(c(PATH = drive), drive))
  install("rtools43")
  newest <- install("rtools44")
  dir.create(file.path(drive, "rtools45"))
  expect_identical(rtools_compiler(c(PATH = drive), drive), newest)
  stated <- install("my tools")
  variables <- c(RTOOLS44_HOME = file.path(drive, "my tools"), RTOOLS45_HOME = file.path(drive, "gone"))
  expect_identical(rtools_compiler(variables, drive), stated)
})

test_that("use_weft() gives its rule to the Makevars that Windows reads instead", {
  path <- withr::local_tempdir()
  writeLines("Package: ported", file.path(path, "DESCRIPTION"))
  dir.create(file.path(path, "src"))
  writeLines("PKG_LIBS = -lws2_32", file.path(path, "src", "Makevars.win"))
  suppressMessages(use_weft(path))
  for (name in c("Makevars", "Makevars.win")) {
    expect_true("$(SHLIB): weft_kernels.o" %in% readLines(file.path(path, "src", name)))
  }
  expect_false(file.exists(file.path(path, "src", "Makevars.ucrt")))
})
