if(WIN32)
  target_link_libraries(windows_kernels PRIVATE random_helpers)
  target_compile_definitions(windows_system PRIVATE WEFT_LIBRARY="$<TARGET_FILE:weft_shared>")
endif()
