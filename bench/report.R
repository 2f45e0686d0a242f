# Writes the tables of performance.md, each between <!-- NAME --> and <!-- end -->, and the chart speed.svg.
#
#   Rscript bench/report.R [RESULTS [DOCS]]    from the root; by default bench/results and docs
source("bench/results.R")
source("bench/chart.R")

given <- commandArgs(trailingOnly = TRUE)
folders <- replace(c("bench/results", "docs"), seq_along(given), given)
parts <- c("cpu", "avx2", "avx2_both", "pocl", "gpu", "scaling")
runs <- Filter(length, sapply(parts, read_run, folder = folders[1], simplify = FALSE))
sets <- list(
  numerics = read_table("bench/kernels/cases.tsv"),
  "other shapes" = read_table("bench/kernels/more_cases.tsv")
)
work <- read_table("bench/work.tsv")

ratio <- function(x) sprintf("%.2f", x)
percent <- function(x) sprintf("%.0f%%", 100 * x)
rounded <- function(x) trimws(formatC(signif(x, 3), digits = 3, format = "fg", big.mark = ","))

# The first column is of names, and the others are of figures.
markdown <- function(columns) {
  row <- function(cells) paste("|", do.call(paste, c(unname(cells), sep = " | ")), "|")
  c(row(as.list(names(columns))), paste0("|---|", strrep("--:|", length(columns) - 1)), row(columns))
}

# ---- Tables of kernels. Below a column's kernels come their geometric mean, and their least. ----

plain_column <- function(cells) c(cells, "", "")
ratio_column <- function(x) c(ratio(x), sprintf("**%s**", ratio(c(geometric_mean(x), min(x)))))
time_column <- function(seconds, kernels) plain_column(rounded(1e3 * seconds[kernels]))

# columns_for() takes a set's cases.
kernel_tables <- function(columns_for) {
  unlist(lapply(names(sets), function(name) {
    kernels <- setNames(list(c(sets[[name]]$kernel, "**geometric mean**", "**least**")), name)
    c("", markdown(c(kernels, columns_for(sets[[name]]))))
  }))
}

device_columns <- function(run, device, kernels) {
  checked <- speed_ups(run, "checked", device, kernels)
  unchecked <- speed_ups(run, "unchecked", device, kernels)
  cost <- function(x) sprintf("%+d%%", round(100 * (x - 1)))
  costs <- c(cost(unchecked / checked), sprintf("**%s**", cost(geometric_mean(unchecked / checked))), "")
  setNames(list(ratio_column(checked), ratio_column(unchecked), costs),
           c(sprintf("`%s`", device), "`--unchecked`", "cost of checks"))
}

limit_column <- function(run, device, cases) {
  least <- least_seconds(run, cases, work)
  share <- pmax(least$memory, least$arithmetic) / figures(run, "checked", device)[cases$kernel]
  plain_column(paste(percent(share), "of", ifelse(least$memory > least$arithmetic, "memory", least$type)))
}

against_peer <- function(run, peer, device) {
  kernel_tables(function(cases) {
    times <- list(time_column(figures(run, "peer"), cases$kernel),
                  time_column(figures(run, "checked", device), cases$kernel))
    c(setNames(times, paste0(c(peer, "weft"), ", ms")), device_columns(run, device, cases$kernel),
      list("share of the limit" = limit_column(run, device, cases)))
  })
}

# ---- Sections. Each is NULL if its results are missing. ----

cpu_section <- function(run = runs[["cpu"]]) {
  if (is.null(run)) return(NULL)
  instructions <- sub("512", "-512", toupper(about(run, "detail", "cpu")))
  c(sprintf("%s, using %s. The peer is %s.", describe_host(run), instructions, describe_peer(run)),
    against_peer(run, "Intel", "cpu"))
}

other_cpu_section <- function() {
  headings <- c(cpu = "against Intel", avx2 = "AVX2 against Intel's AVX-512", avx2_both = "AVX2 against Intel's AVX2",
                pocl = "against PoCL")
  chosen <- runs[intersect(names(headings), names(runs))]
  if (!length(chosen)) return(NULL)
  c(sprintf("%s. Peers: %s.", paste(unique(vapply(chosen, describe_host, "")), collapse = "; "),
            paste(unique(vapply(chosen, describe_peer, "")), collapse = " and ")),
    kernel_tables(function(cases) {
      columns <- lapply(chosen, function(run) ratio_column(speed_ups(run, "checked", "cpu", cases$kernel)))
      setNames(columns, headings[names(chosen)])
    }))
}

gpu_section <- function(run = runs[["gpu"]]) {
  if (is.null(run)) return(NULL)
  c(sprintf("%s. The peer is NVIDIA's OpenCL, in driver %s.", describe_gpu(run), sub(".* ", "", describe_peer(run))),
    against_peer(run, "NVIDIA", "cuda"))
}

opencl_section <- function(run = runs[["gpu"]]) {
  if (is.null(run)) return(NULL)
  kernel_tables(function(cases) device_columns(run, "opencl", cases$kernel))[-1]
}

limits_section <- function() {
  chosen <- runs[intersect(c("cpu", "gpu"), names(runs))]
  if (!length(chosen)) return(NULL)
  columns <- lapply(chosen, function(run) {
    copy <- figures(run, "copy")
    plain <- copy[startsWith(names(copy), "memcpy")]
    rates <- figures(run, "bandwidth")[c("triad", "heat", "sum")]
    c(rounded(max(copy) / 1e9), names(which.max(copy)), rounded(figures(run, "peak")[c("f32", "f64", "i32")] / 1e9),
      percent(rates / max(copy)),
      if (length(plain)) c(rounded(max(plain) / 1e9), percent(rates / max(plain))) else rep("", 4))
  })
  streams <- c("triad", "heat", "a sum through `accumulate()`")
  measures <- c("copy bandwidth, GB/s", "which was reached by", paste(c("f32", "f64", "i32"), "peak, G operations/s"),
                paste0(streams, ", of the copy bandwidth"), "`memcpy`, GB/s", paste0(streams, ", of `memcpy`"))
  markdown(c(list(measure = measures), setNames(columns, c(cpu = "`cpu`", gpu = "`cuda`")[names(chosen)])))
}

start_section <- function(run = runs[["cpu"]]) {
  if (is.null(run)) return(NULL)
  cold <- figures(run, "start", "cold")
  markdown(list(kernel = names(cold), "cold, ms" = rounded(1e3 * cold),
                "from the disk cache, ms" = rounded(1e3 * figures(run, "start", "cached"))))
}

transfer_section <- function(run = runs[["gpu"]]) {
  if (is.null(run)) return(NULL)
  plain <- figures(run, "transfer", "plain")
  weft <- figures(run, "transfer", "weft")
  c(sprintf("The GPU above, on a host with %s.", describe_host(run)), "",
    markdown(list(copy = names(plain), "the driver's, ms" = rounded(1e3 * plain), "weft, ms" = rounded(1e3 * weft),
                  "speed-up" = ratio(plain / weft))))
}

scaling_section <- function(run = runs[["scaling"]]) {
  if (is.null(run)) return(NULL)
  threads <- figures(run, "scaling", "threads")
  processes <- figures(run, "scaling", "processes")
  c(paste0(describe_host(run), "."), "",
    markdown(list(kernel = names(threads), "threads, launches/s" = rounded(threads),
                  "processes, launches/s" = rounded(processes), share = percent(threads / processes))))
}

# ---- The page and the chart ----

fill <- function(page, name, lines) {
  first <- match(sprintf("<!-- %s -->", name), page)
  last <- first + match("<!-- end -->", page[-seq_len(max(first, 1, na.rm = TRUE))])
  if (is.na(last)) stop("performance.md has lost the markers of `", name, "`.", call. = FALSE)
  c(page[1:first], if (is.null(lines)) "Not measured." else lines, "", page[last:length(page)])
}

panel <- function(run, device, title, hardware) {
  if (is.null(run)) return(NULL)
  speeds <- lapply(sets, function(cases) speed_ups(run, "checked", device, cases$kernel))
  list(title = title, hardware = hardware(run), sets = speeds)
}

sections <- list(
  cpu = cpu_section(), "other peers" = other_cpu_section(), cuda = gpu_section(), opencl = opencl_section(),
  limits = limits_section(), start = start_section(), transfer = transfer_section(), scaling = scaling_section()
)
path <- file.path(folders[2], "performance.md")
page <- readLines(path)
for (name in names(sections)) page <- fill(page, name, sections[[name]])
writeLines(page, path, useBytes = TRUE)

panels <- Filter(length, list(
  panel(runs[["cpu"]], "cpu", "CPU: weft against Intel's OpenCL", describe_host),
  panel(runs[["gpu"]], "cuda", "GPU: weft against NVIDIA's OpenCL", describe_gpu)
))
if (length(panels)) writeLines(draw_chart(panels), file.path(folders[2], "speed.svg"), useBytes = TRUE)
