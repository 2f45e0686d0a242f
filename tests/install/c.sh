#!/usr/bin/env bash
# Installs the C archive of `./dev dist`, and builds examples/scale.c outside the checkout in each way that a user
# can. It leaves a copy of the installation in build/prefix.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
export WEFT_CACHE_DIR=$work/cache
archive=$work/weft-c-$version.tar.gz

# expect_example DESCRIPTION COMMAND...
expect_example() {
  [ "$("${@:2}")" = "2.5 5 7.5 10" ] || fail "$1"
  echo "ok: $1"
}

# build SOURCE FOLDER OPTION...
build() {
  with_compiler_cache quietly cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE=None -DWEFT_WERROR=ON "${@:3}"
  with_compiler_cache quietly cmake --build "$2"
}

# pkg_config_example PROGRAM [OPTION]
pkg_config_example() {
  local flags
  # shellcheck disable=SC2162 # pkg-config puts a backslash before a space, as make and eval expect.
  read -a flags <<<"$(pkg-config "${@:2}" --cflags --libs weft)"
  "${CC:-cc}" -o "$1" consumer/scale.c "${flags[@]}"
}

# The sources lie where FetchContent will put them, so that the compiler's cache serves both builds.
bash "$root/tools/dist.sh" c .
mkdir -p fetched/_deps/weft-src
tar -xf "$archive" -C fetched/_deps/weft-src --strip-components=1
build fetched/_deps/weft-src built
quietly cmake --install built --prefix "$work/first"
rm -rf fetched built "$root/build/prefix"
mkdir -p "$root/build"
cp -R first "$root/build/prefix"
mv first prefix # Nothing may remember where it was installed.

mkdir consumer
cp "$root/examples/scale.c" "$root"/tests/install/{CMakeLists.txt,c-shipped.c} consumer
mkdir "consumer/my headers"
echo '#define BY 2.5f' >"consumer/my headers/by.h"
printf '#include "by.h"\nkernel void scale(global float *x) { x[get_global_id(0)] *= BY; }\n' >consumer/scale.cl
PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name weft.pc)")
export PKG_CONFIG_PATH
libraries=$(dirname "$PKG_CONFIG_PATH")

[ "$(prefix/bin/weft --version)" = "weft $(pkg-config --modversion weft)" ] || fail "the versions differ"
[ "$version" = "$(pkg-config --modversion weft)" ] || fail "the R package's version differs"

declared=$("${CC:-cc}" -E -P prefix/include/weft.h | grep -v '^typedef' | grep -oE 'weft_[a-z_0-9]+\(' | tr -d '(' | sort -u)
diff <(echo "$declared") <(nm -D --defined-only -j "$libraries/libweft.so" | sort) ||
  fail "the shared library's exports are not those of weft.h"
diff <(echo "$declared") <(nm -g --defined-only -j "$libraries/libweft.a" | grep -v -e : -e '^$' | sort) ||
  fail "the static library's exports are not those of weft.h"
imports=$(nm -D --undefined-only -j "$libraries/libweft.so")
if grep -E '^_*(stdout|stderr|v?printf(_chk)?|puts|putchar|exit|abort|assert_fail)(@|$)' <<<"$imports"; then
  fail "the library prints or exits"
fi
echo "ok: the libraries export weft.h alone, and neither print nor exit"

pkg_config_example with-shared
expect_example "pkg-config, shared" env "LD_LIBRARY_PATH=$libraries" ./with-shared

build consumer found "-DCMAKE_PREFIX_PATH=$work/prefix"
expect_example "find_package, shared" found/shared
expect_example "find_package, static" found/static
# With this compiler, a launch that needed one would fail.
expect_example "find_package, ahead of time" env WEFT_CC=false found/shipped

rm "$libraries"/libweft.so*
pkg_config_example with-static --static
expect_example "pkg-config, static" ./with-static

rm -r prefix
build consumer fetched "-DWEFT_ARCHIVE=$archive"
expect_example "FetchContent, shared" fetched/shared
expect_example "FetchContent, static" fetched/static
expect_example "FetchContent, ahead of time" env WEFT_CC=false fetched/shipped

echo '#define BY 2' >"consumer/my headers/by.h"
with_compiler_cache quietly cmake --build fetched --target shipped
[ "$(fetched/shipped)" = "2 4 6 8" ] || fail "a change to an included file was missed"
echo "ok: a change to an included file builds the kernels again"
