include(trial.cmake)
add_executable(weft_bench main.c)
target_link_libraries(weft_bench PRIVATE weft_trial)
