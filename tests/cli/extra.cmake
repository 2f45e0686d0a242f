target_compile_definitions(cli_helpers PRIVATE WEFT_PROGRAM="$<TARGET_FILE:weft_program>")
add_dependencies(cli_helpers weft_program)
