#!/usr/bin/env bash
# Checks the example package as CRAN would, then runs it with no compiler. R_LIBS must lead to an installed weft.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"
R CMD build "$root/examples/glm-package" >/dev/null
check_as_cran weftglm

R_LIBS=$work/weftglm.Rcheck${R_LIBS:+:$R_LIBS} WEFT_CACHE_DIR=$work/cache Rscript "$root/tests/install/glm.R"
