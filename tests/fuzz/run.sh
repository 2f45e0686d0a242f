#!/usr/bin/env bash
# run.sh BUILD TARGET SECONDS: runs a libFuzzer program for so much CPU time, or until its first finding. The
# corpus stays in the build folder, so the next run goes on from it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "$1" && pwd)
target=$2
kept=$build/runs/$target
mkdir -p "$kept/corpus" "$kept/seeds"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

[ "$target" != restored ] || export ASAN_OPTIONS=detect_leaks=0 # R never frees its own memory.
status=0
TIMEFORMAT="$target: %0U s of user and %0S s of system time"
time WEFT_FUZZ_SEEDS=$kept/seeds WEFT_FUZZ_SECONDS=$3 "$build/tests/libfuzzer_$target" "$kept/corpus" "$kept/seeds" \
  -dict="$here/dictionaries/$target.dict" -artifact_prefix="$kept/" -timeout=60 -report_slow_units=5 \
  -close_fd_mask=2 -print_final_stats=1 >"$kept/log" 2>&1 || status=$?
if [ $status -eq 0 ]; then
  grep number_of_executed_units "$kept/log"
else
  tail -n 60 "$kept/log"
  echo "Once this is fixed, put the input in tests/fuzz/findings/$target/."
fi
exit $status
