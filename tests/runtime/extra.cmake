add_dependencies(runtime_unload weft_shared)
target_compile_definitions(runtime_unload PRIVATE WEFT_LIBRARY="$<TARGET_FILE:weft_shared>")
