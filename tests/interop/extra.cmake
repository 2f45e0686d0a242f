find_package(OpenCL REQUIRED)
target_link_libraries(interop_helpers INTERFACE runtime_helpers xla_helpers)
target_link_libraries(interop_native PRIVATE OpenCL::OpenCL)
set_tests_properties(interop_contexts PROPERTIES SKIP_RETURN_CODE 77)

# For the linter. run.sh builds it as a user would, and runs it.
pkg_check_modules(open_mpi IMPORTED_TARGET ompi-c)
if(open_mpi_FOUND)
  add_executable(example_heat EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/heat.c)
  target_link_libraries(example_heat PRIVATE weft::weft PkgConfig::open_mpi)
endif()
