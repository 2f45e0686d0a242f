# weft_peer, for the tests and the benchmark alike.
include_guard(GLOBAL)
find_package(OpenCL REQUIRED)
add_library(weft_peer STATIC ${CMAKE_CURRENT_LIST_DIR}/peer.c)
target_include_directories(weft_peer PUBLIC ${CMAKE_CURRENT_LIST_DIR}/..)
target_link_libraries(weft_peer PUBLIC weft_core PRIVATE OpenCL::OpenCL)
