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

# The tests of faults/ use a fake driver, and those of rules/ reach a GPU only with WEFT_TEST_WIDE.
left_out=faults/
[ -n "${WEFT_TEST_WIDE:-}" ] || left_out+='|rules/'

# Each process has a context, and more at once fill the GPU's memory.
grep -l RUN_ON_DEVICES ./*/test_*.c | grep -vE "$left_out" | sed -E 's|^\./(.*)/test_(.*)\.c$|\1_\2|' | grep -E "$pattern" |
  xargs -P 8 -I{} bash -c 'sanitize {}'
