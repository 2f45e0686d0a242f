#!/usr/bin/env bash
# Checks the R tarball of `./dev dist` as CRAN would, and runs the examples on it. Then installs from Git.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

with_compiler_cache quietly bash "$root/tools/dist.sh" r .
tar -tf weft_*.tar.gz | { ! grep -E '^weft/(checkout|configure|bootstrap)'; } || fail "the tarball needs a checkout"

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
bash "$root/tests/install/git.sh"
