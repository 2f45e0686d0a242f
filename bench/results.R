# The files that run.sh writes. A row has a measure, its subject, who ran it, and a value in seconds, bytes or
# operations. Rows of the measure `about` describe the run.

read_table <- function(path) read.delim(path, colClasses = "character", quote = "")

# NULL if that part has not been run.
read_run <- function(folder, name) {
  path <- file.path(folder, paste0(name, ".tsv"))
  if (!file.exists(path)) return(NULL)
  run <- read_table(path)
  if (!identical(about(run, "format"), "1")) stop(path, " is not a file of results in format 1.", call. = FALSE)
  run
}

about <- function(run, subject, runner = "") {
  run$value[run$measure == "about" & run$subject == subject & run$runner == runner]
}

# Named by subject, in the order of the run. Repeated figures give their median.
figures <- function(run, measure, runner = "") {
  rows <- run[run$measure == measure & run$runner == runner, ]
  vapply(split(as.numeric(rows$value), factor(rows$subject, unique(rows$subject))), median, 0)
}

speed_ups <- function(run, mode, device, kernels) {
  found <- figures(run, "peer")[kernels] / figures(run, mode, device)[kernels]
  if (anyNA(found)) stop("The results lack ", toString(kernels[is.na(found)]), ": run ./dev bench.", call. = FALSE)
  found
}

geometric_mean <- function(x) exp(mean(log(x)))

describe_host <- function(run) {
  sprintf("%s cores of %s, with %s", about(run, "cores"), gsub("\\((R|TM)\\)", "", about(run, "host")),
          sub("clang", "Clang", sub("gcc", "GCC", about(run, "compiler"))))
}

describe_gpu <- function(run) sprintf("%s (%s)", about(run, "model", "cuda"), about(run, "detail", "cuda"))

# Its version keeps three numbers at most.
describe_peer <- function(run) sub("( [0-9]+(\\.[0-9]+){0,2})[^ ]*$", "\\1", gsub("\\(R\\)", "", about(run, "peer")))

# The least time that each kernel could take, by its bytes and by its operations.
least_seconds <- function(run, cases, work) {
  work <- work[match(cases$kernel, work$kernel), ]
  ranges <- lapply(strsplit(cases[[paste0(about(run, "sizes"), "_range")]], "x"), as.numeric)
  total <- function(formulas) {
    mapply(function(formula, range) prod(range) * eval(str2lang(formula), list(width = range[1])), formulas, ranges)
  }
  data.frame(
    memory = unname(total(work$bytes)) / max(figures(run, "copy")),
    arithmetic = unname(total(work$operations) / figures(run, "peak")[work$type]),
    type = work$type
  )
}
