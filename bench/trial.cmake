# weft_trial, for the benchmark and for the test that runs its kernels at small sizes.
include_guard(GLOBAL)
include(${PROJECT_SOURCE_DIR}/tests/peer/extra.cmake)
set(trial_sources agree.c cases.c parallel.c trial.c)
list(TRANSFORM trial_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(weft_trial STATIC ${trial_sources})
target_include_directories(weft_trial PUBLIC ${CMAKE_CURRENT_LIST_DIR})
target_compile_definitions(weft_trial PUBLIC BENCH_KERNELS="${CMAKE_CURRENT_LIST_DIR}/kernels")
target_link_libraries(weft_trial PUBLIC weft_peer)
