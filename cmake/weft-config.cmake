# Defines weft::weft (shared) and weft::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake")
