target_sources(fuzz_helpers PRIVATE ${PROJECT_SOURCE_DIR}/cli/array.c ${PROJECT_SOURCE_DIR}/cli/npy.c
                                    ${PROJECT_SOURCE_DIR}/cli/report.c)
target_include_directories(fuzz_helpers PRIVATE ${PROJECT_SOURCE_DIR})

# `./dev fuzz` compiles everything with libFuzzer's counters, and builds the programs libfuzzer_TARGET.
if(CMAKE_C_FLAGS_DEBUG MATCHES "fuzzer-no-link")
  foreach(target source annotations indexes npy saved restored)
    add_executable(libfuzzer_${target} fuzz/libfuzzer/main.c)
    target_compile_definitions(libfuzzer_${target} PRIVATE FUZZ_TARGET=${target}_target)
    target_link_libraries(libfuzzer_${target} PRIVATE fuzz_helpers -fsanitize=fuzzer)
  endforeach()

  pkg_check_modules(r REQUIRED libR)
  pkg_get_variable(r_home libR rhome)
  file(GLOB glue_sources ${PROJECT_SOURCE_DIR}/r/src/*.c ${PROJECT_SOURCE_DIR}/r/src/posix/*.c)
  add_library(r_glue STATIC ${glue_sources})
  target_compile_definitions(r_glue PUBLIC WEFT_R_COMPILER="cc" R_HOME_FOLDER="${r_home}")
  target_include_directories(r_glue SYSTEM PUBLIC ${r_INCLUDE_DIRS})
  target_link_libraries(r_glue PUBLIC weft_core ${r_LINK_LIBRARIES})
  target_sources(libfuzzer_restored PRIVATE fuzz/libfuzzer/restored.c)
  target_include_directories(libfuzzer_restored PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(libfuzzer_restored PRIVATE r_glue)
endif()
