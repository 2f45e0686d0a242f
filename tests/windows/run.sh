#!/usr/bin/env bash
# Builds weft and its tests for Windows, and runs them under Wine: run.sh BUILD_FOLDER [OPTION_OF_CTEST...]
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath -m "$1")
jobs=$(getconf _NPROCESSORS_ONLN)

if [ ! -f "${WEFT_WINDOWS_PREFIX:-}/lib/pkgconfig/cmocka.pc" ]; then
  echo "Set WEFT_WINDOWS_PREFIX to a folder with cmocka, MPFR and OpenBLAS for Windows: see docs/platforms.md." >&2
  exit 1
fi
export PKG_CONFIG_LIBDIR=$WEFT_WINDOWS_PREFIX/lib/pkgconfig

# OpenCL's headers suit any system, and Wine's opencl.dll calls the host's drivers.
mkdir -p "$build/opencl"
ln -sfn /usr/include/CL "$build/opencl/CL"
cmake -S "$here/../.." -B "$build" -G Ninja -DCMAKE_TOOLCHAIN_FILE="$here/toolchain.cmake" -DWEFT_TESTS=ON \
  -DWEFT_WERROR=ON -DCMAKE_C_FLAGS_RELEASE=-O1 -DOpenCL_INCLUDE_DIR="$build/opencl" \
  -DOpenCL_LIBRARY=/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/opencl.dll >/dev/null
cmake --build "$build" --parallel "$jobs" --target windows_tests

# weft.dll must export weft_* alone, and need only what Windows has.
tables=$(x86_64-w64-mingw32-objdump -p "$build/weft.dll" "$build/weft.exe")
exports=$(sed -n '/^\[Ordinal\/Name Pointer\] Table/,/^$/s/^\t\[.*\] //p' <<<"$tables")
grep -qx weft_launch <<<"$exports"
if grep -v '^weft_' <<<"$exports" || grep 'DLL Name:' <<<"$tables" | grep -viE ' (advapi32|kernel32|msvcrt)\.dll$'; then
  echo "weft.dll or weft.exe should not export or need the above." >&2
  exit 1
fi

export WINEPREFIX=$build/wine WINEDEBUG=-all WINEPATH="Z:$build/compiler;Z:$WEFT_WINDOWS_PREFIX/bin" LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=' # No downloads, and no window for a crash.
export WEFT_TEST_DEVICES=${WEFT_TEST_DEVICES:-cpu,check}
unset PJRT_TEST PJRT_PLUGIN_PATH_CPU
mkdir -p "$WINEPREFIX"
# Otherwise Wine's services would start with a test, and hold its output open.
wineserver --persistent=60 >/dev/null 2>&1 || true
wineboot >/dev/null 2>&1
cd "$build"
ctest --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"
