#!/usr/bin/env bash
# Runs parts of the benchmark, and writes a file of results for each. It needs no network.
# Usage: bench/run.sh PROGRAMS RESULTS [PART...]
#   PROGRAMS  the build's bench/ folder
#   RESULTS   the folder to write to; report.R reads bench/results
#   PART      cpu, avx2, pocl, gpu or scaling; by default all that this machine can run
# INTEL_OPENCL is the path of Intel's libintelocl.so, the peer of the parts cpu and avx2.
set -euo pipefail
programs=$1 results=$2
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
unset OCL_ICD_FILENAMES WEFT_DEVICE WEFT_ISA
export WEFT_BENCH_RESULTS=$scratch/results.tsv
rounds=${ROUNDS:-7}

about() { printf 'about\t%s\t\t%s\n' "$1" "$2"; }

# start NAME LIBRARY: begins a file of results, with that OpenCL driver as the only one.
start() {
  name=$1
  printf '\n== %s\n' "$name"
  mkdir "$scratch/$name"
  echo "$2" >"$scratch/$name/peer.icd"
  export OCL_ICD_VENDORS=$scratch/$name/
  {
    printf 'measure\tsubject\trunner\tvalue\n'
    about format 1
    about host "$(LC_ALL=C lscpu | sed -n 's/^Model name: *//p' | head -1)"
    about cores "${WEFT_THREADS:-$(nproc)}"
    about compiler "$(${WEFT_CC:-cc} -v 2>&1 | grep -Eo '(gcc|clang) version [0-9]+' | sed 's/ version//')"
  } >"$WEFT_BENCH_RESULTS"
}

# A part that fails leaves the earlier results as they are.
finish() { mv "$WEFT_BENCH_RESULTS" "$results/$name.tsv"; }

time_first_results() {
  local table=$root/tests/gpu/small_cases.tsv kernel round label
  for round in 1 2 3; do
    for kernel in $(tail -n +2 "$table" | cut -f 1); do
      for label in cold cached; do
        WEFT_CACHE_DIR=$scratch/cache-$kernel-$round "$programs/weft_start" "$table" "$kernel" $label
      done
    done
  done
}

part_cpu() {
  start cpu "$INTEL_OPENCL"
  "$programs/weft_bench" --rounds "$rounds"
  "$programs/weft_bandwidth"
  "$programs/weft_peak"
  time_first_results
  finish
}

part_avx2() {
  start avx2 "$INTEL_OPENCL"
  WEFT_ISA=avx2 "$programs/weft_bench" --rounds "$rounds"
  finish
  start avx2_both "$INTEL_OPENCL"
  WEFT_ISA=avx2 CL_CONFIG_CPU_TARGET_ARCH=core-avx2 "$programs/weft_bench" --rounds "$rounds"
  finish
}

part_pocl() {
  start pocl "$(cat /etc/OpenCL/vendors/pocl*)"
  "$programs/weft_bench" --rounds 3
  finish
}

part_gpu() {
  start gpu libnvidia-opencl.so.1
  "$programs/weft_bench" --rounds "$rounds" --device cuda --device opencl
  "$programs/weft_bandwidth" cuda
  "$programs/weft_peak" cuda
  "$programs/weft_transfer" cuda
  finish
}

part_scaling() {
  start scaling ""
  "$programs/weft_scaling"
  finish
}

parts=("$@")
if [ $# -eq 0 ]; then
  [ -z "${INTEL_OPENCL:-}" ] || parts+=(cpu)
  if [ -n "${INTEL_OPENCL:-}" ] && grep -qw avx512f /proc/cpuinfo; then parts+=(avx2); fi
  parts+=(pocl)
  [ ! -e /dev/nvidiactl ] || parts+=(gpu)
  [ "$(nproc)" -lt 8 ] || parts+=(scaling)
fi
mkdir -p "$results"
for part in "${parts[@]}"; do "part_$part"; done
