# Debian's cross compiler for AArch64, with the libraries that run.sh unpacks.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

get_filename_component(libraries ${CMAKE_CURRENT_LIST_DIR}/../../build/arm-libraries ABSOLUTE)
set(CMAKE_FIND_ROOT_PATH ${libraries})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES ${libraries}/usr/include ${libraries}/usr/include/aarch64-linux-gnu)
set(ENV{PKG_CONFIG_LIBDIR} ${libraries}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${libraries})

# qemu's default processor has pointer authentication, which is slow to imitate.
find_program(QEMU qemu-aarch64 REQUIRED)
set(folder ${libraries}/usr/lib/aarch64-linux-gnu)
set(search_path /usr/aarch64-linux-gnu/lib:${folder}:${folder}/lapack:${folder}/blas)
set(CMAKE_CROSSCOMPILING_EMULATOR ${QEMU} -cpu neoverse-n1 -L /usr/aarch64-linux-gnu
                                  -E LD_LIBRARY_PATH=${search_path} -E WEFT_TEST_QEMU=1)
