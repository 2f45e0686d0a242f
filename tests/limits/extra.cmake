target_sources(limits_helpers PRIVATE ${PROJECT_SOURCE_DIR}/bench/shapes.c)
target_include_directories(limits_helpers PUBLIC ${PROJECT_SOURCE_DIR})
