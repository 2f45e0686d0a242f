# shellcheck shell=bash
# What the scripts here share. They work outside the checkout, in a folder whose path has a space.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
version=$(sed -n 's/^Version: //p' "$root/r/DESCRIPTION")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/my work"
mkdir "$work"
cd "$work" || exit

fail() { echo "FAILED: $*" >&2 && exit 1; }

# Shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || fail "$*"$'\n'"$output"
}

# The core is built for each route, but compiled only for the first of its kind.
with_compiler_cache() { PATH=/usr/lib/ccache:$PATH CCACHE_DIR=$root/build/ccache "$@"; }

# A repository that lists only weft stands in for CRAN, so that R needs no network.
leave_cran_alone() {
  mkdir -p "$scratch/repository/src/contrib"
  printf 'Package: weft\nVersion: %s\n' "$version" >"$scratch/repository/src/contrib/PACKAGES"
  echo 'options(repos = c(CRAN = Sys.getenv("R_CRAN_WEB")))' >"$scratch/profile.R"
  export R_CRAN_WEB=file://$scratch/repository R_PROFILE_USER=$scratch/profile.R
}

# check_as_cran PACKAGE: checks its tarball in the working folder. A warning is a failure.
check_as_cran() (
  leave_cran_alone
  export _R_CHECK_CRAN_INCOMING_=false _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_TESTS_NLINES_=0

  # R CMD build has run the vignettes. Without --run-donttest, the examples would run twice.
  R CMD check --as-cran --no-manual --no-vignettes --run-donttest "$1"_*.tar.gz ||
    { grep -v " -c " "$1.Rcheck/00install.out"; exit 1; }
  grep -F '[ FAIL' "$1.Rcheck/tests/testthat.Rout" | tail -n 1
  ! grep -q '^Status:.*WARNING' "$1.Rcheck/00check.log"
)
