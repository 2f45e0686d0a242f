# A user's project, which c.sh copies out of the checkout.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)

if(WEFT_ARCHIVE)
  include(FetchContent)
  FetchContent_Declare(weft URL ${WEFT_ARCHIVE})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED)
endif()

add_executable(shared scale.c)
target_link_libraries(shared PRIVATE weft::weft)
add_executable(static scale.c)
target_link_libraries(static PRIVATE weft::static)

add_executable(shipped c-shipped.c)
target_link_libraries(shipped PRIVATE weft::weft)
weft_add_kernels(shipped scale.cl OPTIONS "-Imy headers" GROUPS 16x16)
