#!/usr/bin/env bash
# Builds the C suite for AArch64 in build/arm, and runs it under qemu. Arguments go to ctest.
# WEFT_CC=clang has Clang compile the kernels.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build
jobs=$(getconf _NPROCESSORS_ONLN)

# apt keeps its lists in a folder of ours, so the machine's own packages stay as they are.
unpack_libraries() (
  local state=$build/arm-packages package
  rm -rf "$state"
  mkdir -p "$state/lists/partial"
  cd "$state"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$state")
  "${apt[@]}" update
  "${apt[@]}" download libcmocka0 libcmocka-dev libmpfr6 libmpfr-dev libgmp10 libgmp-dev \
    ocl-icd-libopencl1 ocl-icd-opencl-dev opencl-c-headers liblapack3 libblas3 libgfortran5
  for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
  mv unpacked "$build/arm-libraries"
  rm -r "$state"
)

# stand_in NAME PROGRAM [OPTION]: the tests find that cross compiler under the name of a native one.
stand_in() {
  printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$(command -v "$2")" "${3:-}" >"$build/arm/compilers/$1"
  chmod +x "$build/arm/compilers/$1"
}

# The drivers and plugins of this machine are not for AArch64. Without CI, a missing `opencl` is a skip.
unset CI PJRT_TEST PJRT_PLUGIN_PATH_CPU PJRT_PLUGIN_PATH_CUDA

[ -d "$build/arm-libraries" ] || unpack_libraries
cmake -S . -B build/arm -G Ninja -DCMAKE_TOOLCHAIN_FILE=tests/arm/toolchain.cmake --no-warn-unused-cli \
  -DWEFT_TESTS=ON -DWEFT_WERROR=ON -DCMAKE_C_FLAGS_RELEASE=-O2 >/dev/null
cmake --build build/arm --parallel "$jobs" >build/arm/build.log || { cat build/arm/build.log && exit 1; }

if [ ! -d build/arm/compilers ]; then
  mkdir build/arm/compilers
  stand_in cc aarch64-linux-gnu-gcc
  stand_in gcc aarch64-linux-gnu-gcc
  stand_in clang clang --target=aarch64-linux-gnu
fi
cd build/arm
PATH=$PWD/compilers:$PATH ctest --parallel "$jobs" --output-on-failure --no-tests=error "$@"
