# shellcheck shell=bash
# ./dev bench.

bench_launch() {
  install_r_package
  Rscript bench/launch.R "$@"
}

bench_functions() {
  install_r_package
  Rscript bench/functions.R "$@"
}

bench_objective() {
  install_r_package
  provide_jax
  Rscript bench/objective.R "$@"
}

bench_dispatch() {
  install_r_package
  provide_plugin
  provide_jax
  Rscript bench/dispatch.R "$@"
}

build_benchmarks() {
  need_cmake
  need_opencl
  install_missing
  configure release -DWEFT_BENCH=ON
  build release benchmarks
}

bench_report() {
  need R r-base-core command -v Rscript
  install_missing
  step "Writing docs/performance.md and docs/speed.svg"
  Rscript bench/report.R
}

bench_parts() {
  local part
  for part in "$@"; do
    case $part in cpu | avx2 | pocl | gpu | scaling) ;; *) usage >&2 && exit 2 ;; esac
  done
  OCL_ICD_VENDORS='' need_opencl
  build_benchmarks
  provide_intel
  [ ! -e /dev/nvidiactl ] || provide_nvrtc
  bash bench/run.sh build/release/bench bench/results "$@"
  bench_report
}

# The peer is Intel's runtime, unless a device, a peer or a folder of drivers is named.
bench_kernels() {
  build_benchmarks
  if [[ -z ${OCL_ICD_VENDORS:-}${WEFT_DEVICE:-} && $* != *--device* && $* != *--peer* && $* != *--help* ]]; then
    provide_intel
    [ -z "${INTEL_OPENCL:-}" ] || export OCL_ICD_VENDORS=$root/build/intel/vendors/
  fi
  build/release/bench/weft_bench "$@"
}

bench_compiling() {
  build_benchmarks
  local table
  rm -rf build/release/cache
  for table in growth cc refusals; do
    step "$table"
    WEFT_CACHE_DIR=$root/build/release/cache build/release/bench/weft_compiling $table
  done
}

command_bench() {
  case ${1:-} in
  launch | dispatch | functions | objective | compiling | report) "bench_$1" "${@:2}" ;;
  "" | cpu | avx2 | pocl | gpu | scaling) bench_parts "$@" ;;
  *) bench_kernels "$@" ;;
  esac
}
