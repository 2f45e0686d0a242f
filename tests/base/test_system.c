// The layer over the operating system.
#define _POSIX_C_SOURCE 200809L
#include "base/decimal.h"
#include "base/file.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/platform.h"
#include "base/process.h"
#include "base/sha256.h"
#include "base/thread.h"
#include "support/support.h"

#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

static arena pool;

#define ARENA_TEST(name)                                                                                     \
  static void name##_body(void *unused);                                                                     \
  static void name(void **state) {                                                                           \
    ASSERT_OK(arena_run(&pool, name##_body, state));                                                         \
    arena_free(&pool);                                                                                       \
  }                                                                                                          \
  static void name##_body(__attribute__((unused)) void *unused)

static const char *hex_of(sha256 *hash) {
  static char hex[DIGEST_HEX_SIZE];
  digest value = sha256_finish(hash);
  digest_hex(&value, hex);
  return hex;
}

// The lengths lie on both sides of each place where the padding changes.
ARENA_TEST(sha256_agrees_with_sha256sum) {
  const char *folder = test_folder(), *input = path_join(&pool, folder, "in"),
             *output = path_join(&pool, folder, "out");
  const char *program = process_find(&pool, "sha256sum");
  assert_non_null(program);
  uint8_t bytes[1000];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(i * i + 7 * i);
  const size_t lengths[] = {0, 1, 55, 56, 63, 64, 65, 119, 120, sizeof bytes};
  for (size_t i = 0; i < COUNT_OF(lengths); i++) {
    size_t length = lengths[i], size = 0;
    assert_true(file_write(&pool, input, bytes, length));
    ASSERT_OK(process_run((const char *[]){program, input, NULL}, output));
    sha256 hash = sha256_start();
    sha256_add(&hash, bytes, length / 3);
    sha256_add(&hash, bytes + length / 3, length - length / 3);
    assert_memory_equal(hex_of(&hash), file_read(&pool, output, 1000, &size), DIGEST_HEX_SIZE - 1);
  }
}

ARENA_TEST(files_are_read_whole_or_refused) {
  const char *folder = path_join(&pool, test_folder(), "a/b/"), *path = path_join(&pool, folder, "é x");
  size_t length = 0;
  assert_false(file_write(&pool, path, "x", 1));
  assert_true(folder_create(&pool, folder));
  assert_true(file_write(&pool, path, "ab\0c", 4));
  assert_memory_equal(file_read(&pool, path, 4, &length), "ab\0c", 5);
  assert_int_equal(length, 4);
  assert_null(file_read(&pool, path, 3, &length));
  ASSERT_CONTAINS(weft_last_error(), "larger than the limit of 3 bytes");
  assert_null(file_read(&pool, "/dev/zero", 100000, &length));
  assert_false(folder_create(&pool, path));

  const char **names = folder_list(&pool, folder);
  assert_string_equal(names[0], "é x");
  assert_null(names[1]);
  assert_string_equal(path_resolve(&pool, path_join(&pool, folder, "../b/./é x")), path_resolve(&pool, path));
  file_remove(path);
  assert_false(file_exists(path) || file_exists(folder));
}

ARENA_TEST(paths_join_and_split) {
  assert_string_equal(path_join(&pool, "a", "b"), "a/b");
  assert_string_equal(path_join(&pool, "a", "/b"), "/b");
  assert_string_equal(path_join(&pool, path_folder(&pool, "x.cl"), "b"), "b");
  assert_string_equal(path_join(&pool, path_folder(&pool, "/x.cl"), "b"), "/b");
  assert_string_equal(path_folder(&pool, "a/b/x.cl"), "a/b");
}

ARENA_TEST(commands_are_words_and_no_more) {
  const char **words = process_split(&pool, " printf\t'%s|' \"a b\"'c' $HOME;x '' ");
  words[0] = process_find(&pool, words[0]);
  const char *output = path_join(&pool, test_folder(), "out");
  ASSERT_OK(process_run(words, output));
  assert_string_equal(file_read(&pool, output, 100, &(size_t){0}), "a bc|$HOME;x||");
  assert_null(process_split(&pool, " ")[0]);
  assert_null(process_find(&pool, "no-such-program"));
  assert_null(process_find(&pool, output));
}

ARENA_TEST(decimals_ignore_the_locale) {
  assert_non_null(setlocale(LC_NUMERIC, "de_DE.UTF-8"));
  text out = {.pool = &pool};
  text_decimal(&out, "%5.1f", 2.5);
  text_format(&out, "%5.1f", 2.5);
  assert_non_null(setlocale(LC_NUMERIC, "C"));
  assert_string_equal(text_string(&out), "  2.5  2,5");
}

static void libraries_bind_tables(void **state) {
  (void)state;
  struct maths {
    double (*root)(double);
    library_function *absent;
  } table;
  const library_symbol symbols[] = {{"sqrt", offsetof(struct maths, root)},
                                    {"sqrt_of_all", offsetof(struct maths, absent)}};
  shared_library *library = NULL;
  ASSERT_FAILS(library_open((const char *[]){"libfirst.so", "libsecond.so", NULL}, &library),
               WEFT_ERROR_UNAVAILABLE, "libfirst.so");
  ASSERT_OK(library_open((const char *[]){"libfirst.so", "libm.so.6", "libm.dylib", "ucrtbase.dll", NULL},
                         &library));
  ASSERT_FAILS(library_bind(library, symbols, 2, &table), WEFT_ERROR_UNAVAILABLE, "`sqrt_of_all`");
  ASSERT_OK(library_bind(library, symbols, 1, &table));
  assert_true(table.root(9) == 3);
  library_close(library);
}

static void memory_is_aligned_and_zeroed(void **state) {
  (void)state;
  for (size_t size = 1; size < 64 << 20; size = size * 3 + 1) {
    char *memory = memory_allocate(size, true);
    assert_int_equal((uintptr_t)memory % 64, 0);
    assert_int_equal(memory[0] | memory[size / 2] | memory[size - 1], 0);
    memory[0] = memory[size - 1] = 1;
    memory_free(memory, size);
  }
  assert_null(memory_allocate(SIZE_MAX, false));
}

#ifdef _WIN32
static bool blocks_signals(void) { return true; } // It sends none to threads.
#else
static bool blocks_signals(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  return sigismember(&blocked, SIGINT) && !sigismember(&blocked, SIGSEGV);
}
#endif

static void *check_own_state(void *is_plain) {
  *(bool *)is_plain = fegetround() == FE_TONEAREST && blocks_signals();
  return NULL;
}

static void threads_start_plain_and_leave_their_parent_alone(void **state) {
  (void)state;
  bool is_plain = false;
  thread other;
  assert_int_equal(fesetround(FE_DOWNWARD), 0);
  ASSERT_OK(thread_start(&other, check_own_state, &is_plain));
  thread_join(other);
  assert_true(is_plain);
  assert_int_equal(fegetround(), FE_DOWNWARD);
  assert_int_equal(fesetround(FE_TONEAREST), 0);
  assert_int_equal(blocks_signals(), ON_WINDOWS);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sha256_agrees_with_sha256sum),
      cmocka_unit_test(files_are_read_whole_or_refused),
      cmocka_unit_test(paths_join_and_split),
      cmocka_unit_test(commands_are_words_and_no_more),
      cmocka_unit_test(decimals_ignore_the_locale),
      cmocka_unit_test(libraries_bind_tables),
      cmocka_unit_test(memory_is_aligned_and_zeroed),
      cmocka_unit_test(threads_start_plain_and_leave_their_parent_alone),
  };
  return RUN_ONCE(tests);
}
