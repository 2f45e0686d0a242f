pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(stats_helpers PUBLIC PkgConfig::mpfr)
