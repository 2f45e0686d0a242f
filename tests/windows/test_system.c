// Windows's half of the layer over the operating system. This program is also the child that it starts.
#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/process.h"
#include "base/system.h"
#include "base/text.h"
#include "base/windows/win32.h"
#include "support/support.h"

#include <fcntl.h>
#include <sddl.h>
#include <stdio.h>

static arena pool;
static const char *self;
// No single code page has all of these letters.
#define FOREIGN "é 名 я"

#define ARENA_TEST(name)                                                                                     \
  static void name##_body(void *unused);                                                                     \
  static void name(void **state) {                                                                           \
    ASSERT_OK(arena_run(&pool, name##_body, state));                                                         \
    arena_free(&pool);                                                                                       \
  }                                                                                                          \
  static void name##_body(__attribute__((unused)) void *unused)

static const char *text_in(const char *path) {
  const char *bytes = file_read(&pool, path, 1 << 20, &(size_t){0});
  assert_non_null(bytes);
  return bytes;
}

static const char *put(const char *folder, const char *name, const char *bytes) {
  const char *path = path_join(&pool, folder, name);
  assert_true(folder_create(&pool, path_folder(&pool, path)) &&
              file_write(&pool, path, bytes, strlen(bytes)));
  return path;
}

static const char *foreign_folder(void) {
  const char *folder = path_join(&pool, path_resolve(&pool, test_folder()), FOREIGN);
  assert_true(folder_create(&pool, folder));
  return folder;
}

static const char *with_backslashes(const char *path) {
  char *copy = arena_format(&pool, "%s", path);
  for (char *at = strchr(copy, '/'); at; at = strchr(at, '/')) *at = '\\';
  return copy;
}

ARENA_TEST(paths_have_drives_and_backslashes) {
  const char *joins[][3] = {{"C:\\a", "b\\c", "C:/a/b/c"},   {"C:\\", "b", "C:/b"},
                            {"a", "D:\\b", "D:/b"},          {"C:", "b", "C:b"},
                            {"a", "\\\\s\\d\\b", "//s/d/b"}, {"\\\\s\\d\\", "b", "//s/d/b"},
                            {"\\\\s\\d", "b", "//s/d/b"}};
  for (size_t i = 0; i < COUNT_OF(joins); i++)
    assert_string_equal(path_join(&pool, joins[i][0], joins[i][1]), joins[i][2]);
  const char *splits[][3] = {{"C:\\a\\b.cl", "C:\\a", "b.cl"},
                             {"C:/b", "C:/", "b"},
                             {"C:b", "C:", "b"},
                             {"//s/d/b", "//s/d/", "b"},
                             {"b", "", "b"}};
  for (size_t i = 0; i < COUNT_OF(splits); i++) {
    assert_string_equal(path_folder(&pool, splits[i][0]), splits[i][1]);
    assert_string_equal(path_name(splits[i][0]), splits[i][2]);
  }
  test_variable("USERPROFILE", "C:\\Users\\" FOREIGN);
  assert_string_equal(path_expand_home(&pool, "~\\a"), "C:/Users/" FOREIGN "/a");
  test_variable("XDG_CACHE_HOME", NULL);
  test_variable("LOCALAPPDATA", "C:\\Local");
  assert_string_equal(folder_for_caches(&pool), "C:/Local");
}

ARENA_TEST(files_keep_their_bytes_at_any_depth) {
  const char *top = foreign_folder(), *folder = top;
  while (strlen(folder) < 400) folder = path_join(&pool, folder, "a folder with a long name");
  const char *path = put(folder, FOREIGN, "old");
  assert_true(file_replace(&pool, with_backslashes(path), "a\r\nb\n\x1a.", 7));
  assert_string_equal(text_in(path), "a\r\nb\n\x1a.");
  assert_string_equal(path_resolve(&pool, with_backslashes(path)), path);
  const char **names = folder_list(&pool, folder);
  assert_string_equal(names[0], FOREIGN);
  assert_null(names[1]);
  assert_string_equal(system_match(&pool, arena_format(&pool, "%s/", top), "A*/?*name")[0],
                      path_join(&pool, top, "a folder with a long name/a folder with a long name"));
  system_remove_tree(top);
  assert_false(file_inspect(top, &(file_status){0}));
}

ARENA_TEST(a_file_that_stays_open_is_left_whole) {
  const char *folder = foreign_folder(), *path = put(folder, "a", "old");
  FILE *reader = fopen(path, "rb");
  assert_false(file_write(&pool, path, "new", 3));
  fclose(reader);
  ASSERT_CONTAINS(weft_last_error(), "cannot write");
  assert_string_equal(text_in(path), "old");
  assert_null(folder_list(&pool, folder)[1]);
}

ARENA_TEST(what_everyone_may_write_is_not_private) {
  const char *folder = foreign_folder(), *paths[] = {put(folder, "a", ""), folder};
  PSECURITY_DESCRIPTOR open_to_all = NULL;
  assert_true(ConvertStringSecurityDescriptorToSecurityDescriptorA("D:(A;;FA;;;WD)", SDDL_REVISION_1,
                                                                   &open_to_all, NULL));
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    file_status status;
    assert_true(file_inspect(paths[i], &status) && status.is_private);
    assert_true(SetFileSecurityA(paths[i], DACL_SECURITY_INFORMATION, open_to_all));
    assert_true(file_inspect(paths[i], &status) && !status.is_private);
  }
  LocalFree(open_to_all);
}

static void release_module(void *module) { weft_module_release(module); }

ARENA_TEST(kernels_run_from_foreign_folders_and_leave_nothing_there) {
  const char *folder = foreign_folder(), *temporaries = path_join(&pool, folder, "tmp");
  put(folder, "near/a.h", "#define A \\\r\n 2\r\n#include \"../b.h\"\r\n");
  put(folder, "b.h", "#define B 3\r\n");
  put(folder, "far/c.h", "#define C 7\r\n");
  const char *path =
      put(folder, "k.cl",
          "#include \"near\\a.h\"\r\n#include <c.h>\r\nkernel void k(global int *x) { *x = A * B * C; }\r\n");
  assert_true(folder_create(&pool, temporaries));
  test_variable("TMP", with_backslashes(temporaries));
  test_variable("WEFT_CACHE_DIR", with_backslashes(path_join(&pool, folder, "cache")));

  weft_module *module = NULL;
  const char *options[] = {arena_format(&pool, "-I%s\\far", with_backslashes(folder)), NULL};
  ASSERT_OK(weft_module_compile_file(with_backslashes(path), options, &module));
  at_test_end(release_module, module);
  weft_buffer *x = BUFFER(device_named("cpu"), int32_t, 0);
  ASSERT_OK(LAUNCH(kernel_in(module, "k"), range_1d(1, 0), weft_arg_buffer(x)));
  ASSERT_HOLDS(x, int32_t, 42);
  assert_string_equal(take_output(WEFT_OUTPUT_WARNING), "");
  assert_non_null(folder_list(&pool, path_join(&pool, folder, "cache"))[0]);
  const char **left = folder_list(&pool, temporaries);
  assert_string_equal(left[0], "weft-loaded");
  assert_null(left[1]);
}

ARENA_TEST(arguments_and_variables_arrive_as_they_were) {
  const char *log = path_join(&pool, foreign_folder(), "log");
  const char *words[] = {self,       "echo",     "",          "a b", "\"",    "a\\",
                         "a\\\\\"b", "\\\\s\\d", "%PATH%&|^", "\t",  FOREIGN, NULL};
  text expected = {.pool = &pool};
  for (const char **word = words + 2; *word; word++) text_format(&expected, "[%s]", *word);
  test_variable("Weft_Test_Word", "old");
  process_terms terms = {(const char *[]){"WEFT_TEST_WORD=" FOREIGN, NULL}, 60, NULL};
  assert_int_equal(process_supervise(&pool, words, log, &terms), PROCESS_ENDED);
  assert_string_equal(text_in(log), arena_format(&pool, "%s" FOREIGN, expected.bytes));
}

ARENA_TEST(only_programs_on_the_path_are_found) {
  const char *folder = path_join(&pool, foreign_folder(), "a;b"), *program = put(folder, "tool.exe", "");
  put(folder, "script.bat", "");
  test_variable("PATH", arena_format(&pool, "C:\\none;;\"%s\"", with_backslashes(folder)));
  assert_string_equal(process_find(&pool, "tool"), program);
  assert_non_null(process_find(&pool, "tool.EXE"));
  assert_null(process_find(&pool, "script.bat"));
  ASSERT_FAILS(process_run((const char *[]){program, NULL}, path_join(&pool, folder, "log")),
               WEFT_ERROR_SYSTEM, "could not start");
}

static const char *awaited_path;
static bool has_appeared(void) { return file_exists(awaited_path); }

// A file can be removed only once no process has it open.
ARENA_TEST(an_interrupted_child_dies_with_all_that_it_started) {
  const char *folder = foreign_folder(), *log = path_join(&pool, folder, "log");
  awaited_path = path_join(&pool, folder, "held");
  process_terms terms = {(const char *[]){NULL}, 60, has_appeared};
  assert_int_equal(
      process_supervise(&pool, (const char *[]){self, "delegate", awaited_path, NULL}, log, &terms),
      PROCESS_INTERRUPTED);
  for (double since = clock_now(); has_appeared() && clock_now() - since < 20; clock_sleep(0.01))
    file_remove(awaited_path);
  assert_false(has_appeared());

  terms.is_interrupted = NULL;
  assert_int_equal(process_supervise(&pool, (const char *[]){self, "crash", NULL}, log, &terms),
                   PROCESS_CRASHED);
  ASSERT_CONTAINS(weft_last_error(), "crashed (exception 0xC0000005)");
  ASSERT_FAILS(process_run((const char *[]){self, "fail", NULL}, log), WEFT_ERROR_SYSTEM,
               "exited with status 3");
}

// The child returns from main() while the DLL's threads are busy.
ARENA_TEST(a_process_ends_while_the_dll_is_at_work) {
  process_terms terms = {(const char *[]){NULL}, 60, NULL};
  const char *log = path_join(&pool, test_folder(), "log");
  assert_int_equal(process_supervise(&pool, (const char *[]){self, "abandon", NULL}, log, &terms),
                   PROCESS_ENDED);
}

static void leave_folder(void *next) { assert_int_equal(chdir(next), 0); }

ARENA_TEST(a_dll_is_found_on_the_path_and_not_in_the_current_folder) {
  size_t size = 0;
  const char *folder = foreign_folder(), *bytes = file_read(&pool, WEFT_LIBRARY, 1 << 28, &size);
  assert_true(file_write(&pool, path_join(&pool, folder, "copy.dll"), bytes, size));
  assert_int_equal(chdir(folder), 0);
  at_test_end(leave_folder, "/");
  shared_library *library = NULL;
  ASSERT_FAILS(library_open((const char *[]){"copy.dll", NULL}, &library), WEFT_ERROR_UNAVAILABLE,
               "copy.dll");
  test_variable("PATH", with_backslashes(folder));
  ASSERT_OK(library_open((const char *[]){"copy.dll", NULL}, &library));
  assert_non_null(library_find(library, "weft_version"));
  library_close(library);
}

// ---- The child ----

#define FIND(name) ((__typeof__(name) *)library_find(library, #name))

static int abandon_work(void) {
  shared_library *library = NULL;
  weft_module *module = NULL;
  weft_kernel *k = NULL;
  weft_buffer *x = NULL;
  const char *source =
      "kernel void k(global uint *x) { while (x[get_global_id(0)] != 1) x[get_global_id(0)] += 2; }";
  bool failed = library_open((const char *[]){WEFT_LIBRARY, NULL}, &library) ||
                FIND(weft_module_compile)(source, NULL, &module) ||
                FIND(weft_module_kernel)(module, "k", &k) ||
                FIND(weft_buffer_create)(NULL, WEFT_U32, 1, (int64_t[]){1000}, NULL, &x) ||
                FIND(weft_launch)(k, NULL, &(weft_range){.rank = 1, .size = {1000}},
                                  (weft_arg[]){weft_arg_buffer(x)}, 1);
  clock_sleep(0.05);
  return failed;
}

static int act(const char *part, char **words) {
  setmode(STDOUT_FILENO, O_BINARY);
  if (strcmp(part, "abandon") == 0) return abandon_work();
  if (strcmp(part, "echo") == 0) {
    while (*words) printf("[%s]", *words++);
    return fputs(process_variable("WEFT_TEST_WORD"), stdout) < 0;
  }
  if (strcmp(part, "delegate") == 0)
    return (int)_spawnl(_P_WAIT, self, "self", "hold", arena_format(&pool, "\"%s\"", words[0]), NULL);
  if (strcmp(part, "hold") == 0 && fopen(words[0], "wb")) clock_sleep(100);
  if (strcmp(part, "crash") == 0) {
    process_forgo_core();
    *(volatile int *)words[0] = 1;
  }
  return 3;
}

int main(int argc, char **argv) {
  self = _pgmptr;
  if (argc > 1) return act(argv[1], argv + 2);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(paths_have_drives_and_backslashes),
      cmocka_unit_test(files_keep_their_bytes_at_any_depth),
      cmocka_unit_test(a_file_that_stays_open_is_left_whole),
      cmocka_unit_test(what_everyone_may_write_is_not_private),
      cmocka_unit_test(kernels_run_from_foreign_folders_and_leave_nothing_there),
      cmocka_unit_test(arguments_and_variables_arrive_as_they_were),
      cmocka_unit_test(only_programs_on_the_path_are_found),
      cmocka_unit_test(an_interrupted_child_dies_with_all_that_it_started),
      cmocka_unit_test(a_process_ends_while_the_dll_is_at_work),
      cmocka_unit_test(a_dll_is_found_on_the_path_and_not_in_the_current_folder),
  };
  return RUN_ONCE(tests);
}
