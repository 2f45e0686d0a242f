# Each tests/AREA/test_NAME.c is a cmocka program called AREA_NAME. It is linked with the other .c files of
# its folder (the library AREA_helpers) and of support/. An AREA/extra.cmake may add to them. Programs with
# "thread" in their name make up the target threaded_tests, which `./dev test` also runs under TSan.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Tests find de_DE.UTF-8, whose decimal mark is a comma, whether or not the system has it.
set(locales ${PROJECT_BINARY_DIR}/locales)
if(NOT WIN32 AND NOT EXISTS ${locales}/de_DE.UTF-8)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8)
endif()
# PoCL would compile a kernel again for each size of group.
set(test_environment POCL_WORK_GROUP_SPECIALIZATION=0 WEFT_CACHE_DIR=${PROJECT_BINARY_DIR}/cache
                     POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl LOCPATH=${locales})

add_library(test_basics INTERFACE)
target_include_directories(test_basics INTERFACE .)
target_compile_definitions(test_basics INTERFACE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
# An oracle must round as it is written, also where the processor can fuse.
target_compile_options(test_basics INTERFACE -ffp-contract=off)
target_link_libraries(test_basics INTERFACE weft_core PkgConfig::cmocka)

function(add_helpers area dependency)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/*.c)
  list(FILTER sources EXCLUDE REGEX "/test_[^/]*$")
  if(sources)
    add_library(${area}_helpers STATIC ${sources})
    target_link_libraries(${area}_helpers PUBLIC ${dependency})
  else()
    add_library(${area}_helpers INTERFACE)
    target_link_libraries(${area}_helpers INTERFACE ${dependency})
  endif()
endfunction()

add_helpers(support test_basics)
add_custom_target(threaded_tests)

file(GLOB test_programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
list(FILTER test_programs EXCLUDE REGEX "^${other_system}/")
foreach(program IN LISTS test_programs)
  get_filename_component(area ${program} DIRECTORY)
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${program})
  if(NOT TARGET ${area}_helpers)
    add_helpers(${area} support_helpers)
  endif()

  list(APPEND test_names ${name})
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE ${area}_helpers)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 300)
  if(name MATCHES thread)
    add_dependencies(threaded_tests ${name})
  endif()
endforeach()

file(GLOB extras CONFIGURE_DEPENDS */extra.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
if(WIN32)
  include(windows/suite.cmake)
endif()
