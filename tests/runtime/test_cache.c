// The disk cache of compiled code.
#define _GNU_SOURCE
#include "base/file.h"
#include "runtime/cache.h"
#include "runtime/child.h"
#include "support/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  arena pool;
  digest key;
  const char *stored; // NULL to load.
  char loaded[64];
} request;

static void serve(void *context) {
  request *it = context;
  size_t size = 0;
  if (it->stored) cache_store(&it->pool, &it->key, it->stored, strlen(it->stored));
  const char *bytes = it->stored ? NULL : cache_load(&it->pool, &it->key, &size);
  (void)snprintf(it->loaded, sizeof it->loaded, "%s",
                 !bytes                  ? "a miss"
                 : strlen(bytes) == size ? bytes
                                         : "the wrong size");
}

static digest key_of(int number) { return (digest){{(uint8_t)number, (uint8_t)(number >> 8)}}; }

static const char *ask(int number, const char *stored) {
  static request it;
  it = (request){.key = key_of(number), .stored = stored};
  weft_status status = arena_run(&it.pool, serve, &it);
  arena_free(&it.pool);
  return status == WEFT_OK ? it.loaded : "an error";
}

static void store(int number, const char *bytes) { assert_string_equal(ask(number, bytes), "a miss"); }
static const char *load(int number) { return ask(number, NULL); }

static const char *within(const char *folder, const char *name) {
  enum { SIZE = 160 };
  char *path = test_memory(SIZE, 1);
  assert_in_range(snprintf(path, SIZE, "%s/%s", folder, name), 1, SIZE - 1);
  return path;
}

static const char *entry_in(const char *folder, int number) {
  char name[DIGEST_HEX_SIZE + 8];
  digest key = key_of(number);
  digest_hex(&key, name);
  memcpy(name + DIGEST_HEX_SIZE - 1, ".weft", sizeof ".weft");
  return within(folder, name);
}

static const char *new_cache(void) {
  const char *folder = within(test_folder(), "caché/weft");
  test_variable("WEFT_CACHE_DIR", folder);
  return folder;
}

static bool is_private(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && (status.st_mode & 077) == 0;
}

static void keeps_entries_privately(void **state) {
  (void)state;
  const char *folder = new_cache();
  assert_string_equal(load(1), "a miss");
  store(1, "one");
  store(2, "");
  assert_string_equal(load(1), "one");
  assert_string_equal(load(2), "");
  assert_true(is_private(folder) && is_private(entry_in(folder, 1)));
}

static void the_host_program_yields_to_the_environment(void **state) {
  (void)state;
  const char *hosts = test_folder(), *users = test_folder(), *stated = new_cache();
  ASSERT_OK(weft_set_cache_dir(hosts));
  store(1, "x");
  test_variable("WEFT_CACHE_DIR", NULL);
  store(2, "x");
  ASSERT_OK(weft_set_cache_dir(NULL));
  test_variable("XDG_CACHE_HOME", users);
  store(3, "x");
  assert_true(file_exists(entry_in(stated, 1)) && file_exists(entry_in(hosts, 2)) &&
              file_exists(entry_in(within(users, "weft"), 3)));
  assert_false(file_exists(entry_in(hosts, 1)));
}

static void a_tilde_is_the_home_folder(void **state) {
  (void)state;
  const char *home = test_folder();
  test_variable("HOME", home);
  test_variable("WEFT_CACHE_DIR", "~/kernels");
  store(1, "x");
  assert_true(file_exists(entry_in(within(home, "kernels"), 1)));
  test_variable("HOME", NULL);
  store(2, "x");
  assert_string_equal(load(2), "a miss");
}

static void any_damage_is_a_miss(void **state) {
  (void)state;
  const char *folder = new_cache(), *path = entry_in(folder, 1);
  store(1, "payload");
  file_status whole;
  assert_true(file_inspect(path, &whole));
  for (off_t at = 0; at < (off_t)whole.size; at++) {
    assert_int_equal(truncate(path, at), 0);
    assert_string_equal(load(1), "a miss");
    store(1, "payload");
    int file = open(path, O_RDWR);
    char byte = 0;
    assert_int_equal(pread(file, &byte, 1, at), 1);
    assert_int_equal(pwrite(file, &(char){(char)(byte ^ 1)}, 1, at), 1);
    close(file);
    assert_string_equal(load(1), "a miss");
    store(1, "payload");
  }
  assert_string_equal(load(1), "payload");
  assert_int_equal(rename(path, entry_in(folder, 2)), 0);
  assert_string_equal(load(2), "a miss");
}

static void what_others_can_write_is_not_loaded(void **state) {
  (void)state;
  const char *folder = new_cache();
  store(1, "one");
  assert_int_equal(chmod(entry_in(folder, 1), 0666), 0);
  assert_string_equal(load(1), "a miss");
  store(1, "one");
  assert_int_equal(chmod(folder, 0770), 0);
  assert_string_equal(load(1), "a miss");
  store(2, "two");
  assert_false(file_exists(entry_in(folder, 2)));
  ASSERT_OK(weft_device_sync(device_named("cpu")));
  ASSERT_CONTAINS(take_output(WEFT_OUTPUT_WARNING), "because other users can write there\n");
}

static void an_unusable_folder_does_no_harm(void **state) {
  (void)state;
  const char *folder = new_cache();
  store(1, "one");
  assert_int_equal(chmod(folder, 0500), 0);
  store(2, "two");
  assert_string_equal(load(1), "one");
  assert_int_equal(chmod(folder, 0700), 0);

  assert_int_equal(rename(folder, within(test_folder(), "gone")), 0);
  assert_string_equal(load(1), "a miss");
  store(1, "again");
  assert_string_equal(load(1), "again");

  test_variable("WEFT_CACHE_DIR", within(entry_in(folder, 1), "under-a-file"));
  store(1, "one");
  assert_string_equal(load(1), "a miss");
}

static void plant(const char *path, off_t size, time_t last_used) {
  int file = open(path, O_WRONLY | O_CREAT, 0600);
  assert_int_equal(ftruncate(file, size), 0);
  assert_int_equal(futimens(file, (struct timespec[]){{last_used, 0}, {last_used, 0}}), 0);
  close(file);
}

static void the_least_used_entries_make_room(void **state) {
  (void)state;
  const char *folder = new_cache(), *users_own = within(folder, "notes.weft");
  store(1, "old but used");
  assert_int_equal(utimensat(AT_FDCWD, entry_in(folder, 1), (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
  assert_string_equal(load(1), "old but used");
  plant(users_own, CACHE_MAX_BYTES, 2);
  plant(entry_in(folder, 2), CACHE_MAX_BYTES / 2, 3);
  plant(entry_in(folder, 3), CACHE_MAX_BYTES / 2, 4);
  store(4, "new");
  assert_false(file_exists(entry_in(folder, 2)));
  assert_true(file_exists(entry_in(folder, 3)) && file_exists(users_own));

  for (int i = 0; i < CACHE_MAX_ENTRIES - 3; i++) plant(entry_in(folder, 10 + i), 0, 10);
  store(5, "newer");
  assert_false(file_exists(entry_in(folder, 3)));
  assert_true(file_exists(entry_in(folder, 10)));
  assert_string_equal(load(1), "old but used");
}

static bool store_and_load(void *own) {
  for (int i = 0; i < 300; i++) {
    ask(1, own);
    const char *found = load(1);
    if (strcmp(found, "short") != 0 && strcmp(found, "rather longer than that") != 0) return false;
  }
  return true;
}

static void racing_processes_see_whole_entries(void **state) {
  (void)state;
  new_cache();
  pid_t children[4];
  for (size_t i = 0; i < COUNT_OF(children); i++)
    children[i] = child_start(store_and_load, i % 2 ? "short" : "rather longer than that");
  for (size_t i = 0; i < COUNT_OF(children); i++) child_finish(children[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(keeps_entries_privately),
      cmocka_unit_test(the_host_program_yields_to_the_environment),
      cmocka_unit_test(a_tilde_is_the_home_folder),
      cmocka_unit_test(any_damage_is_a_miss),
      cmocka_unit_test(what_others_can_write_is_not_loaded),
      cmocka_unit_test(an_unusable_folder_does_no_harm),
      cmocka_unit_test(the_least_used_entries_make_room),
      cmocka_unit_test(racing_processes_see_whole_entries),
  };
  return RUN_ONCE(tests);
}
