#!/usr/bin/env bash
# Builds the R package's tarball, checks it outside the checkout as CRAN would, and runs the examples on it.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/install/check.sh
source "$root/tests/install/check.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$root/r" && Rscript bootstrap.R)
cd "$work"
echo 'CFLAGS = -O0' >quick.mk # For the copy that is installed only to knit the vignettes.
R_COMPILE_PKGS=0 R_MAKEVARS_USER=$work/quick.mk R CMD build "$root/r" >/dev/null

# PoCL would compile a kernel again for each size of group. The example package's tests leave that on.
export POCL_CACHE_DIR=$work/pocl
echo 'CFLAGS = -O2' >no-debug.mk # Debugging information takes long to make.
NOT_CRAN=true POCL_WORK_GROUP_SPECIALIZATION=0 R_MAKEVARS_USER=$work/no-debug.mk check_as_cran weft
rm -rf "$root/build/library/weft" && mkdir -p "$root/build/library" && cp -R weft.Rcheck/weft "$root/build/library" # For the docs.

export R_LIBS=$work/weft.Rcheck${R_LIBS:+:$R_LIBS} WEFT_CACHE_DIR=$work/cache
cp -R "$root/examples" "my examples"
Rscript "my examples/demo.R" demo.png
test -s demo.png
[ "${PJRT_TEST:-}" != 1 ] || Rscript "$root/tests/install/ffi.R" "$root/examples/ffi-package"
bash "$root/tests/install/glm.sh"
