#!/usr/bin/env bash
# Fails if a file includes a header that the layout table of docs/architecture.md does not give its folder.
# Run it from the root of the tree.
set -euo pipefail

# shellcheck disable=SC2016
find include src cli r/src -path r/src/core -prune -o -name '*.[ch]' -print0 | xargs -0 awk '
  function starts_with(string, start) { return index(string, start) == 1 }
  function complain(message) {
    print FILENAME ":" FNR ": " message > "/dev/stderr"
    failed = 1
  }

  # As a path from the root, or "" for a header of the system or a public one.
  function resolve(name, is_quoted,    path) {
    path = FILENAME
    sub("[^/]*$", name, path)
    while (sub("[^/]*/[.][.]/", "", path)) continue
    if (is_quoted && exists(path)) return path
    return exists("src/" name) ? "src/" name : ""
  }
  function exists(path,    line, status) {
    status = (getline line < path)
    close(path)
    return status >= 0
  }

  FILENAME == "docs/architecture.md" {
    if (/^## /) in_layout = $0 == "## Layout"
    if (!in_layout || split($0, cells, "|") != 5) next
    folder_count = split(cells[2], folders, "`")
    header_count = split(cells[4], headers, "`")
    for (i = 2; i < folder_count; i += 2) {
      allowed[folders[i]] = folders[i]
      for (k = 2; k < header_count; k += 2) allowed[folders[i]] = allowed[folders[i]] " src/" headers[k]
    }
    next
  }

  FNR == 1 {
    starts = ""
    for (folder in allowed) if (starts_with(FILENAME, folder)) starts = starts " " allowed[folder]
    start_count = split(starts, permitted, " ")
    if (!start_count) complain("its folder is not in the layout table of docs/architecture.md")
  }

  /^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, parts, /["<>]/)
    header = resolve(parts[2], $0 ~ /include[ \t]*"/)
    if (header == "") next
    for (i = 1; i <= start_count; i++) if (starts_with(header, permitted[i])) next
    complain("the layout table of docs/architecture.md does not let it include " header)
  }

  END { exit failed }
' docs/architecture.md
