# shellcheck shell=bash
# check_as_cran PACKAGE: checks its tarball in the working folder, with no network. A warning is a failure.
check_as_cran() (
  # A repository that lists only weft stands in for CRAN.
  mkdir -p repository/src/contrib
  printf 'Package: weft\nVersion: 0.1.0\n' >repository/src/contrib/PACKAGES
  echo 'options(repos = c(CRAN = Sys.getenv("R_CRAN_WEB")))' >profile.R
  export R_CRAN_WEB=file://$PWD/repository R_PROFILE_USER=$PWD/profile.R
  export _R_CHECK_CRAN_INCOMING_=false _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_TESTS_NLINES_=0

  # R CMD build has run the vignettes. Without --run-donttest, the examples would run twice.
  R CMD check --as-cran --no-manual --no-vignettes --run-donttest "$1"_*.tar.gz ||
    { grep -v " -c " "$1.Rcheck/00install.out"; exit 1; }
  grep -F '[ FAIL' "$1.Rcheck/tests/testthat.Rout" | tail -n 1
  ! grep -q '^Status:.*WARNING' "$1.Rcheck/00check.log"
)
