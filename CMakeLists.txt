cmake_minimum_required(VERSION 3.16)
project(weft VERSION 0.1.0 LANGUAGES C)

option(WEFT_TESTS "Build the tests" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
find_package(Threads REQUIRED)

file(GLOB_RECURSE stdlib_files CONFIGURE_DEPENDS stdlib/*.cl stdlib/*.h)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=${PROJECT_BINARY_DIR}/embedded_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${stdlib_files} cmake/embed.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
add_library(weft_core STATIC ${core_sources} embedded_files.c)
target_include_directories(weft_core PUBLIC include src)
target_compile_options(weft_core PRIVATE -Wall -Wextra $<$<BOOL:${WEFT_WERROR}>:-Werror>)
target_link_libraries(weft_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
