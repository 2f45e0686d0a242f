pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(maths_helpers PUBLIC PkgConfig::mpfr)
