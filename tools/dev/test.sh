# shellcheck shell=bash
# ./dev test and ./dev fuzz.

# The sanitisers of older compilers cannot start under the wide address randomisation of newer kernels.
fixed_addresses() {
  if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

# test_sanitised NAME SANITISERS TARGET TEST_PATTERN
test_sanitised() {
  configure "$1" -DWEFT_TESTS=ON -DWEFT_WERROR=ON -DWEFT_SANITIZE="$2" -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS_DEBUG="-Og -g1"
  build "$1" "$3"
  (cd "build/$1" && fixed_addresses ctest --parallel "$jobs" --output-on-failure --no-tests=error -R "$4")
}

test_c() {
  step "C and command-line tests, under ASan and UBSan"
  test_sanitised address address,undefined all .
}

test_threads() {
  step "Threaded tests, under TSan"
  test_sanitised thread thread threaded_tests thread
}

test_install() {
  step "The C archive: installed, and through FetchContent"
  bash tests/install/c.sh

  step "DLPack with NumPy, and the MPI example"
  provide_numpy
  bash tests/interop/run.sh build/prefix
}

test_r() {
  step "The R package, from its tarball and from Git"
  MAKEFLAGS=-j$jobs bash tests/install/r.sh
}

# test_docs PART...: uses what the parts install and r have installed, if they are among those that have run.
test_docs() {
  [[ " $* " == *" install "* ]] || test_install
  [[ " $* " == *" r "* ]] || install_r_package
  step "The snippets and links of the docs"
  export R_LIBS=$root/build/library${R_LIBS:+:$R_LIBS}
  python3 -B tests/docs/test_check.py build/prefix
  python3 -B tests/docs/check.py build/prefix
}

test_arm() {
  step "C and command-line tests for AArch64, under qemu"
  bash tests/arm/run.sh
}

test_windows() {
  step "C and command-line tests for Windows, under Wine"
  bash tests/windows/run.sh build/windows
}

test_macos() {
  [ -d build/zig ] || fetch_wheel zig 'ziglang==0.17.*'
  step "Compiling and linking for macOS"
  bash tests/macos/build.sh build/zig/ziglang/zig build/macos
}

# R CMD check keeps to one core, so it runs beside the other parts, and its output is shown last.
run_parts() {
  local part r_job=
  mkdir -p build
  if [[ $# -gt 1 && " $* " == *" r "* ]]; then
    set -m # The job gets a process group, so that all of it can be stopped.
    test_r >build/r.log 2>&1 </dev/null &
    r_job=$!
    set +m
    # shellcheck disable=SC2064
    trap "kill -- -$r_job 2>/dev/null" EXIT
  fi
  for part in "$@"; do [[ $part == docs || $part == r && $r_job ]] || "test_$part"; done
  [ -n "$r_job" ] || return 0

  local status=0
  wait "$r_job" || status=$?
  trap - EXIT
  cat build/r.log
  return $status
}

command_test() {
  local parts=("$@") part
  [ $# -gt 0 ] || parts=(c threads install r docs)
  for part in "${parts[@]}"; do
    case $part in
    c | threads | install | r | docs) ;;
    arm) need_arm ;;
    windows) need_mingw && need_program wine "wine wine64" ;;
    macos) ;;
    *) usage >&2 && exit 2 ;;
    esac
  done

  need_test_libraries
  need_program clang
  need_program oclgrind
  need_program ccache
  need_dist
  for package in bit64 callr remotes testthat withr; do need_r_package $package; done
  need_program qpdf
  need_program python3
  install_missing
  provide_nvrtc
  provide_plugin
  export CI=true # Makes a missing `opencl` a failure, and not a skip.
  run_parts "${parts[@]}"
  [[ " ${parts[*]} " != *" docs "* ]] || test_docs "${parts[@]}"
  step "All tests passed"
}

command_fuzz() {
  local targets=(source annotations indexes npy saved restored) target
  if [[ " ${targets[*]} " == *" ${1:-} "* ]]; then
    targets=("$1")
    shift
  fi
  [[ $# -le 1 && ${1:-600} =~ ^[1-9][0-9]*$ ]] || { usage >&2 && exit 2; }

  need_test_libraries
  need_r
  need_program clang
  install_missing
  need libFuzzer libclang-rt-dev compgen -G "$(clang --print-runtime-dir)/libclang_rt.fuzzer*"
  install_missing
  configure fuzz -DWEFT_TESTS=ON -DCMAKE_C_COMPILER=clang -DWEFT_SANITIZE=address,undefined \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG="-O1 -g1 -fsanitize=fuzzer-no-link"
  for target in "${targets[@]}"; do
    step "Fuzzing $target"
    build fuzz "libfuzzer_$target"
    fixed_addresses bash tests/fuzz/run.sh build/fuzz "$target" "${1:-600}"
  done
}
