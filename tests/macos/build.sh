#!/usr/bin/env bash
# Compiles and links for macOS, which it cannot run: build.sh ZIG BUILD_FOLDER. Zig has Clang, the system's
# headers and a linker for Mach-O.
set -euo pipefail
cd "$(dirname "$0")/../.."
zig=$1 build=$2
r_headers=$(Rscript -e 'cat(R.home("include"))')
mkdir -p "$build"
cmake -DROOT="$PWD/stdlib" -DOUTPUT="$build/embedded_files.c" -P cmake/embed.cmake
mapfile -t core < <(find src -name windows -prune -o -name '*.c' -print)

for processor in aarch64 x86_64; do
  cc=("$zig" cc -target "$processor-macos" -std=gnu11 -O0 -g0 -fno-sanitize=all -Wall -Wextra -Werror -Iinclude)
  out=$build/$processor
  mkdir -p "$out"
  "${cc[@]}" -Isrc -shared -o "$out/libweft.dylib" "${core[@]}" "$build/embedded_files.c"
  "${cc[@]}" -o "$out/weft" cli/*.c cli/posix/*.c "$out/libweft.dylib"
  "${cc[@]}" '-DWEFT_R_COMPILER="cc"' -isystem "$r_headers" -shared -Wl,-undefined,dynamic_lookup \
    -o "$out/weft.so" r/src/*.c r/src/posix/*.c "$out/libweft.dylib"
  echo "Built the library, the command line and the R package's glue for $processor."
done
