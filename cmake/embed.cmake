# Writes the table that src/base/embedded.h declares: cmake -DROOT=stdlib -DOUTPUT=file.c -P embed.cmake
file(GLOB_RECURSE paths RELATIVE "${ROOT}" "${ROOT}/*.cl" "${ROOT}/*.h")
set(arrays "")
set(rows "")
set(index 0)
foreach(path IN LISTS paths)
  file(READ "${ROOT}/${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file_${index}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${path}\", file_${index}, sizeof file_${index} - 1},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/embedded.h\"\n${arrays}const embedded_file embedded_files[] = {\n${rows}  {0, 0, 0}};\n")
