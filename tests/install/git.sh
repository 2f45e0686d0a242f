#!/usr/bin/env bash
# Installs the R package with remotes::install_git(), from a repository of the working tree, and runs it.
set -euo pipefail
# shellcheck source=tests/install/common.sh
source "$(dirname "$0")/common.sh"

bash "$root/tools/dist.sh" tree repository
git -C repository init --quiet
git -C repository add --all
git -C repository -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit --quiet -m Snapshot

leave_cran_alone
mkdir library
echo 'CFLAGS = -O0' >quick.mk
export R_LIBS=$work/library${R_LIBS:+:$R_LIBS} WEFT_CACHE_DIR=$work/cache
R_COMPILE_PKGS=0 R_MAKEVARS_USER=$work/quick.mk with_compiler_cache quietly \
  Rscript -e 'remotes::install_git(commandArgs(TRUE), subdir = "r")' "file://${work// /%20}/repository"
rm -rf repository

Rscript - <<'R'
options(warn = 2) # The interpreter would warn.
library(weft, lib.loc = "library")
grid <- seq(1, 6, length.out = 512)
x <- faithful$eruptions
density_at <- function(i) mean(dnorm(grid[i], x, 0.1))
stopifnot(all.equal(weft_map(512, density_at, .device = "cpu"), sapply(1:512, density_at)))
writeLines("ok: remotes::install_git()")
R
