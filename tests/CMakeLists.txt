# Each tests/AREA/test_NAME.c is a cmocka program called AREA_NAME. It is linked with the other .c files of
# its folder and of support/. An AREA/extra.cmake may add to them.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB test_programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(program IN LISTS test_programs)
  get_filename_component(area ${program} DIRECTORY)
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${program})

  if(NOT TARGET ${area}_helpers)
    file(GLOB helpers CONFIGURE_DEPENDS ${area}/*.c support/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    add_library(${area}_helpers INTERFACE)
    target_sources(${area}_helpers INTERFACE ${helpers})
  endif()

  add_executable(${name} ${program})
  target_include_directories(${name} PRIVATE .)
  target_compile_definitions(${name} PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${area}_helpers weft_core PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
endforeach()

file(GLOB extras CONFIGURE_DEPENDS */extra.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
