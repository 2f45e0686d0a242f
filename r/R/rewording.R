# The core's messages about a translated function, put in the user's terms.

# Replaces the generated names in a message by their labels, or else by `other`.
with_labels <- function(message, labels, other) {
  names <- gregexpr("`(d_)*[a-z][0-9]+`", message)
  known <- labels[gsub("`", "", regmatches(message, names)[[1L]], fixed = TRUE)]
  regmatches(message, names) <- list(ifelse(is.na(known), other, sprintf("`%s`", known)))
  message
}

# ---- Faults ----

# C calls this. A fault that the core found by itself, such as a race, cites the generated source, uses its names,
# and counts from 0.
fault_in_r_terms <- function(message, labels) {
  if (grepl("^entry\\w*: ", message)) {
    message <- gsub("^entry\\w*: |\nin entry\\w*\\(.*", "", message)
    for (axis in 3:1) message <- sub(paste("axis", axis - 1L), paste("axis", axis), message, fixed = TRUE)
  }
  message <- sub("kernel `entry\\w*`", "the function", message)
  lines <- strsplit(message, "\n", fixed = TRUE)[[1L]]
  placed <- grep("^<[^ ]*>:[0-9]+:[0-9]+: ", lines)
  if (!identical(placed[1L], 1L)) return(message)
  message <- paste(sub("^[^ ]* ", "", sub(" here", "", lines[placed], fixed = TRUE)), collapse = " ")

  places <- gregexpr("(?<=element |item |item \\(|[0-9], )[0-9]+", message, perl = TRUE)
  regmatches(message, places) <- list(sprintf("%.0f", as.double(regmatches(message, places)[[1L]]) + 1))
  sub("memory an array", "memory", with_labels(message, labels, "an array"), fixed = TRUE)
}

# The core counts through the third and later axes of a range as one.
naming_all_axes <- function(range, code) {
  if (length(range) <= 3L) return(code)
  tryCatch(code, weft_error_fault = function(error) {
    places <- gregexpr("item \\([0-9]+, [0-9]+, \\K[0-9]+(?=\\))", error$message, perl = TRUE)
    indices <- arrayInd(as.double(regmatches(error$message, places)[[1L]]), range[-(1:2)])
    regmatches(error$message, places) <- list(apply(indices, 1L, function(item) toString(as.integer(item))))
    stop(error)
  })
}

# ---- Derivatives that are refused ----

reasons_in_r_terms <- c(
  "^cannot differentiate `[^`]*` in its argument (`[^`]*`).*" = "there is no derivative of this function in \\1",
  "^cannot differentiate `[^`]*`, which is internal.*" = "there is no derivative of this function",
  "^cannot differentiate `[^`]*`: " = ""
)

# The compiler cites a line of the generated source, either first or as the call that leads into a header.
refusal_in_r_terms <- function(message, places, labels = character(), is_second = FALSE) {
  line <- regmatches(message, regexpr("(?<=<source>:)[0-9]+", message, perl = TRUE))
  place <- c(places[as.integer(line)], "")[1L]
  reason <- sub("^[^ ]*:[0-9]+:[0-9]+: (error: )?", "", sub("\n.*", "", message))
  for (pattern in names(reasons_in_r_terms)) reason <- gsub(pattern, reasons_in_r_terms[[pattern]], reason)
  reason <- with_labels(reason, labels, "a vector")
  sprintf(
    "Cannot differentiate %s%s.\n%s%s.", if (nzchar(place)) sprintf("`%s`", place) else "the function",
    if (is_second) " twice" else "", toupper(substr(reason, 1L, 1L)), sub("\\.$", "", substring(reason, 2L))
  )
}
