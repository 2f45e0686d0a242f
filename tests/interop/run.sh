#!/usr/bin/env bash
# DLPack with NumPy and, where there is a GPU, CuPy; and the MPI example. Neither Python nor MPI runs cleanly under
# a sanitiser, so these take an installation.
# Usage: run.sh PREFIX
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PKG_CONFIG_PATH=$(dirname "$(find "$(cd "$1" && pwd)" -name weft.pc)")
export PKG_CONFIG_PATH
libraries=$(pkg-config --variable=libdir weft)
export WEFT_LIBRARY=$libraries/libweft.so WEFT_CACHE_DIR=$work/cache OPENBLAS_NUM_THREADS=1

python3 -B "$here/exchange.py" numpy
python3 -B "$here/exchange.py" cupy

read -ra flags <<<"$(pkg-config --cflags --libs weft)"
mpicc -Wall -Wextra -Werror "$here/../../examples/heat.c" "${flags[@]}" "-Wl,-rpath,$libraries" -o "$work/heat"
python3 -B "$here/heat.py" "$work/heat"
