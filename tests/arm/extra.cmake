# It has flags in every build, for the linter.
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR [[","]] emulator_words)
add_library(arm_spawn STATIC EXCLUDE_FROM_ALL arm/spawn.c)
target_compile_definitions(arm_spawn PRIVATE "EMULATOR_WORDS=\"${emulator_words}\"")
target_link_options(arm_spawn INTERFACE LINKER:--wrap=posix_spawn,--undefined=__wrap_posix_spawn)

if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu-aarch64)
  target_link_libraries(test_basics INTERFACE arm_spawn)
  target_link_libraries(weft_program PRIVATE arm_spawn)
endif()
