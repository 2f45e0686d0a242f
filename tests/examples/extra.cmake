add_executable(example_scale ${PROJECT_SOURCE_DIR}/examples/scale.c)
target_link_libraries(example_scale PRIVATE weft::static)
foreach(device cpu check opencl)
  add_test(NAME example_scale_${device} COMMAND example_scale)
  set_tests_properties(example_scale_${device} PROPERTIES PASS_REGULAR_EXPRESSION "^2.5 5 7.5 10\n"
                       ENVIRONMENT "${test_environment};WEFT_DEVICE=${device}")
endforeach()
if(CMAKE_CROSSCOMPILING) # The build machine's drivers are for another processor.
  set_tests_properties(example_scale_opencl PROPERTIES SKIP_REGULAR_EXPRESSION "`opencl` is not available")
endif()
