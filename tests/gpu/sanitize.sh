#!/usr/bin/env bash
# Runs the tests of every device on `cuda`, under NVIDIA's compute-sanitizer.
# Usage: tests/gpu/sanitize.sh BUILD [TOOL [PATTERN]]
#   BUILD    a build with -DWEFT_TESTS=ON, and none of the compiler's sanitisers
#   TOOL     memcheck (the default), racecheck, synccheck or initcheck
#   PATTERN  of the programs' names
set -euo pipefail
build=$(cd "$1" && pwd) tool=${2:-memcheck} pattern=${3:-.}
cd "$(dirname "$0")/.."
export WEFT_TEST_DEVICES=cuda WEFT_CACHE_DIR=$build/cache LOCPATH=$build/locales build tool

# Some tests make a driver call fail on purpose, as by asking for too much memory.
sanitize() {
  local log=$build/$1.$tool.log
  if compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no "$build/tests/$1" >"$log" 2>&1; then
    echo "clean: $1"
  else
    echo "FAILED: $1; see $log"
    return 1
  fi
}
export -f sanitize

# The tests of faults/ use a fake driver, and some others reach a GPU only with WEFT_TEST_WIDE.
programs() {
  grep -l RUN_ON_DEVICES ./*/test_*.c | grep -v faults/ |
    if [ -n "${WEFT_TEST_WIDE:-}" ]; then cat; else xargs grep -L 'WEFT_TEST_WIDE.*RUN_ON_DEVICES'; fi
}

# Each process has a context, and more at once fill the GPU's memory.
programs | sed -E 's|^\./(.*)/test_(.*)\.c$|\1_\2|' | grep -E "$pattern" |
  xargs -P 8 -I{} bash -c 'sanitize {}'
