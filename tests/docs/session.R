# Evaluates each file that a line of standard input names, as the console would. FILE.out gets what its last
# expression printed. FILE.unshown gets the errors and warnings of the others, and FILE.last those of the last.
local({
  evaluate <- function(expression) {
    conditions <- character()
    show <- function(label, condition) {
      text <- paste0(label, ": ", conditionMessage(condition))
      conditions <<- c(conditions, text)
      writeLines(text)
    }
    printed <- utils::capture.output(invisible(tryCatch(
      withCallingHandlers(
        {
          result <- withVisible(eval(expression, globalenv()))
          if (result$visible) eval(quote(print(x)), list(x = result$value), globalenv())
        },
        warning = function(condition) {
          show("Warning", condition)
          invokeRestart("muffleWarning")
        },
        message = function(condition) {
          cat(conditionMessage(condition))
          invokeRestart("muffleMessage")
        }
      ),
      error = function(condition) show("Error", condition)
    )))
    list(printed = printed, conditions = conditions)
  }

  requests <- file("stdin", "r")
  while (length(path <- readLines(requests, 1))) {
    last <- list(printed = character(), conditions = character())
    unshown <- character()
    for (expression in as.list(parse(path, keep.source = TRUE, encoding = "UTF-8"))) {
      unshown <- c(unshown, last$conditions)
      last <- evaluate(expression)
    }
    writeLines(last$printed, paste0(path, ".out"))
    writeLines(last$conditions, paste0(path, ".last"))
    writeLines(unshown, paste0(path, ".unshown"))
    cat("\ndone ", path, "\n", sep = "")
    flush(stdout())
  }
})
