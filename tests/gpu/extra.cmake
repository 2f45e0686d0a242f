include(${PROJECT_SOURCE_DIR}/bench/trial.cmake)
target_link_libraries(gpu_benchmark PRIVATE weft_trial)

find_package(OpenCL REQUIRED)
target_include_directories(gpu_declarations SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
find_path(CUDA_HEADERS cuda.h PATHS /usr/local/cuda/include)
if(CUDA_HEADERS)
  target_include_directories(gpu_declarations SYSTEM PRIVATE ${CUDA_HEADERS})
  target_compile_definitions(gpu_declarations PRIVATE HAS_CUDA_HEADERS)
endif()

# Oclgrind stands in for the OpenCL driver. It reports what it finds, and does not change the exit status.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(CMAKE_CROSSCOMPILING)
  message(STATUS "Skipping the tests under Oclgrind, which is for the build machine's processor")
  return()
endif()
foreach(program operations benchmark)
  add_test(NAME gpu_${program}_under_oclgrind COMMAND gpu_${program})
  set_tests_properties(gpu_${program}_under_oclgrind PROPERTIES
    ENVIRONMENT "${test_environment};OCL_ICD_VENDORS=${OCLGRIND_DRIVER};WEFT_TEST_DEVICES=opencl;OCLGRIND_DATA_RACES=1"
    FAIL_REGULAR_EXPRESSION "Kernel:[ \t]+weft_entry"
    TIMEOUT 300)
endforeach()
