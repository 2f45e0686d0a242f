pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
target_sources(rules_helpers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/stats/big.c)
target_link_libraries(rules_helpers PUBLIC PkgConfig::mpfr)
