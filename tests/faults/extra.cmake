# The linker sends these calls, the core's too, to inject.c and to the fake drivers.
foreach(name IN ITEMS malloc calloc realloc posix_memalign free mmap munmap pthread_create newlocale
                      open read write close mkdir mkostemp mkdtemp rename opendir posix_spawn
                      dlopen dlsym dlclose arena_alloc arena_copy arena_string arena_grow cuda_submit opencl_submit)
  target_link_options(faults_helpers PUBLIC LINKER:--wrap=${name} LINKER:--undefined=__wrap_${name})
endforeach()
target_link_libraries(faults_helpers PUBLIC runtime_helpers)

add_dependencies(faults_programs xla_mock)
target_compile_definitions(faults_programs PRIVATE MOCK_PATH="$<TARGET_FILE:xla_mock>")
