#!/usr/bin/env bash
# Checks the example package as CRAN would, then runs it with no compiler. R_LIBS must lead to an installed weft.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/install/check.sh
source "$root/tests/install/check.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
R CMD build "$root/examples/glm-package" >/dev/null
check_as_cran weftglm

R_LIBS=$work/weftglm.Rcheck${R_LIBS:+:$R_LIBS} WEFT_CACHE_DIR=$work/cache Rscript "$root/tests/install/glm.R"
