# The core is compiled once and packed three ways:
#   weft::weft    the shared library
#   weft::static  the static library
#   weft_core     an archive with the internal names and headers visible, for tests
# The first two show weft_* alone, so that no name of a user's program can collide with the core's.
if(NOT WIN32)
  find_package(Threads REQUIRED)
  set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)
endif()

file(GLOB_RECURSE stdlib_files CONFIGURE_DEPENDS stdlib/*.cl stdlib/*.h)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/stdlib -DOUTPUT=${PROJECT_BINARY_DIR}/embedded_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${stdlib_files} cmake/embed.cmake
  VERBATIM)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/base/${other_system}/[^/]*$")
add_library(weft_objects OBJECT ${core_sources} embedded_files.c)
target_include_directories(weft_objects PRIVATE include src)
set_target_properties(weft_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(weft_core STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weft_objects>)
target_include_directories(weft_core PUBLIC include src)
target_link_libraries(weft_core PUBLIC ${system_libraries})

set(merge_objects ${CMAKE_C_COMPILER} -r -nostdlib -o weft.o $<TARGET_OBJECTS:weft_objects>)
if(APPLE)
  set(export_option "-Wl,-exported_symbol,_weft_*")
  list(APPEND merge_objects ${export_option})
else()
  set(export_option "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  list(APPEND merge_objects COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=weft_* weft.o)
  target_compile_options(weft_objects PRIVATE -fno-semantic-interposition)
endif()
add_custom_command(
  OUTPUT weft.o
  COMMAND ${merge_objects}
  DEPENDS weft_objects $<TARGET_OBJECTS:weft_objects>
  VERBATIM COMMAND_EXPAND_LISTS)

add_library(weft_static STATIC weft.o)
set_target_properties(weft_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)
add_library(weft::static ALIAS weft_static)

add_library(weft_shared SHARED $<TARGET_OBJECTS:weft_objects>)
target_link_options(weft_shared PRIVATE ${export_option})
set_target_properties(weft_shared PROPERTIES EXPORT_NAME weft VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
if(WIN32)
  set_target_properties(weft_shared PROPERTIES PREFIX "")
endif()
add_library(weft::weft ALIAS weft_shared)

foreach(library weft_shared weft_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weft)
endforeach()
