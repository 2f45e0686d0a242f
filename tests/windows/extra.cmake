if(WIN32)
  target_link_libraries(windows_kernels PRIVATE random_helpers)
  target_compile_definitions(windows_system PRIVATE WEFT_LIBRARY="$<TARGET_FILE:weft_shared>")
  # Wine ends a process's threads with SIGQUIT. Once the host's PoCL is loaded, that can kill the process, and
  # this test leaves threads running. So it gets a folder with no drivers.
  set_property(TEST speed_runtime_threads APPEND PROPERTY ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_CURRENT_LIST_DIR}/)
endif()
