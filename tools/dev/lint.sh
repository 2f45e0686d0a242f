# shellcheck shell=bash
# ./dev lint.

# tidy OPTION...: runs clang-tidy on each file that standard input names.
tidy() { xargs -0 -P "$jobs" -I{} clang-tidy --quiet {} "$@" 2>&1 | sed '/ generated\.$/d'; }

# R CMD check does the work of object_usage_linter, with the namespace at hand. cyclocomp_linter takes as long as
# all the others, and is no default of lintr's since 3.2.
lint_r() {
  Rscript -e 'found <- lapply(commandArgs(TRUE), function(folder) print(lintr::lint_dir(folder, relative_path = FALSE)))' \
    -e 'quit(status = any(lengths(found) > 0))' r bench examples tests
}

command_lint() {
  need_test_libraries
  need_program clang-format
  need_program clang-tidy
  need_program shellcheck
  need_program mypy
  need_mingw
  need_r
  need_r_package lintr
  install_missing

  local failed=0 sources=(bench cli examples include src tests) glue_flags windows_flags lintr_job
  mkdir -p build
  lint_r >build/lintr.log 2>&1 & # It keeps to one core.
  lintr_job=$!

  step clang-format
  find "${sources[@]}" r/src -path r/src/core -prune -o -name '*.[ch]' -print0 |
    xargs -0 clang-format --dry-run --Werror || failed=1

  step "The direction of includes"
  bash tools/check-includes.sh || failed=1

  step clang-tidy
  configure lint -DWEFT_TESTS=ON -DWEFT_BENCH=ON
  find "${sources[@]}" \( -path 'examples/*-package' -o -name windows -o -name libfuzzer \) -prune -o -name '*.c' -print0 |
    tidy -p build/lint || failed=1
  glue_flags=(-Wall -Wextra -Werror -Iinclude '-DWEFT_R_COMPILER="cc"' -isystem "$(Rscript -e 'cat(R.home("include"))')")
  printf '%s\0' r/src/*.c r/src/posix/*.c examples/*-package/src/*.c | tidy -- "${glue_flags[@]}" || failed=1
  printf '%s\0' tests/fuzz/libfuzzer/*.c |
    tidy -- "${glue_flags[@]}" -I. -Isrc -Itests -DFUZZ_TARGET=restored_target '-DR_HOME_FOLDER=""' || failed=1
  "${CC:-cc}" -fsyntax-only "${glue_flags[@]}" r/src/*.c r/src/posix/*.c || failed=1

  step "MinGW's warnings, and clang-tidy on the code for Windows"
  windows_flags=(-std=gnu11 -Isrc "${glue_flags[@]}" -D__USE_MINGW_ANSI_STDIO=1 -D_FILE_OFFSET_BITS=64)
  find cli src r/src -path r/src/core -prune -o -path '*/windows/*.c' -print0 |
    tidy -- --target=x86_64-w64-mingw32 "${windows_flags[@]}" || failed=1
  find tests/windows -name '*.c' -print0 |
    tidy -- --target=x86_64-w64-mingw32 "${windows_flags[@]}" -Itests -idirafter /usr/include \
      -include tests/windows/unix/unix.h '-DWEFT_LIBRARY=""' '-DHOST_COMPILER=""' || failed=1
  find cli src r/src \( -name posix -o -path r/src/core \) -prune -o -name '*.c' -print0 |
    xargs -0 -P "$jobs" -n 32 x86_64-w64-mingw32-gcc -fsyntax-only "${windows_flags[@]}" || failed=1

  step lintr
  wait "$lintr_job" || failed=1
  cat build/lintr.log

  step mypy # The peers that these scripts import need not be installed.
  find bench tests -name '*.py' -print0 |
    xargs -0 mypy --strict --ignore-missing-imports --allow-untyped-decorators --cache-dir build/mypy || failed=1

  step ShellCheck
  find bench tests tools -path tools/dev -prune -o -name '*.sh' -print0 |
    xargs -0 shellcheck --external-sources --check-sourced dev .ci/run r/configure r/configure.win || failed=1
  return $failed
}
