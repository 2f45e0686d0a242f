// Reading and writing .npy files, against those that NumPy wrote.
#define _XOPEN_SOURCE 700
#include "program.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEP "run kernels.cl keep --device check --range 1 "
#define DOUBLE "run kernels.cl scale --device check by=2 "

static void reads_prints_and_writes_each_dtype_and_layout(void **state) {
  (void)state;
  enter_scratch();
  const char *const cases[][2] = {
      {"bool.npy", "# x bool[3]\n0\n1\n1\n"},
      {"i8.npy", "# x i8[3]\n-128\n1\n127\n"},
      {"i16.npy", "# x i16[3]\n-32768\n1\n32767\n"},
      {"i32.npy", "# x i32[3]\n-2147483648\n1\n2147483647\n"},
      {"i64.npy", "# x i64[3]\n-9223372036854775808\n1\n9223372036854775807\n"},
      {"u8.npy", "# x u8[3]\n0\n1\n255\n"},
      {"u16.npy", "# x u16[3]\n0\n1\n65535\n"},
      {"u32.npy", "# x u32[3]\n0\n1\n4294967295\n"},
      {"u64.npy", "# x u64[3]\n0\n1\n18446744073709551615\n"},
      {"f32.npy", "# x f32[3]\n0.1\nnan\n-inf\n"},
      {"f64.npy", "# x f64[3]\n0.30000000000000004\n-0\n4.94065645841247e-324\n"},
      {"matrix.npy", "# x f64[2,3]\n1.5 2 3\n4 5 6\n"},
      {"matrix_fortran.npy", "# x f64[2,3]\n1.5 2 3\n4 5 6\n"},
      {"scalar.npy", "# x f64[]\n2\n"},
      {"empty.npy", "# x f64[0,3]\n"},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    assert_prints(weft(KEEP "x=%s --out x=- --out x=copy.npy", cases[index][0]), cases[index][1]);
    assert_same_file("copy.npy", cases[index][0]);
  }
}

static void save_with_header(const char *path, const char *header, size_t data_size) {
  static contents matrix;
  load("matrix.npy", &matrix);
  char bytes[512] = {0};
  size_t length = (size_t)sprintf(bytes, "\x93NUMPY\1%c%c%c%s", 0, (int)strlen(header), 0, header);
  memcpy(bytes + length, matrix.bytes + matrix.length - 6 * sizeof(double), 6 * sizeof(double));
  save(path, bytes, length + data_size);
}

static void reads_each_version_byte_order_and_spelling(void **state) {
  (void)state;
  enter_scratch();
  save_with_header("terse.npy", "{\"shape\":(2L,3L,),\"fortran_order\":False,\"descr\":\"<f8\"}", 48);
  const char *const paths[] = {"matrix_version2.npy", "matrix_version3.npy", "matrix_big_endian.npy",
                               "terse.npy"};
  for (size_t index = 0; index < COUNT_OF(paths); index++) {
    assert_prints(weft(DOUBLE "--range 6 x=%s --out x=%s", paths[index], paths[index]), "");
    assert_same_file(paths[index], "matrix_doubled.npy");
  }
}

static void kernels_see_fortran_order_as_stored(void **state) {
  (void)state;
  enter_scratch();
  assert_prints(weft(DOUBLE "--range 2 x=matrix_fortran.npy"), "# x f64[2,3]\n3 2 3\n8 5 6\n");
}

static void refuses_a_damaged_file_by_name(void **state) {
  (void)state;
  enter_scratch();
  const struct {
    const char *descr, *rest;
    size_t data_size;
    const char *message;
  } cases[] = {
      {"'<f8'", "'shape': (2, 3)}", 47,
       "bad.npy is damaged: its header promises 48 bytes of data, and it has 47"},
      {"'<f8'", "'shape': (2, 3)}", 49, "and it has 49"},
      {"'<f8'", "'shape': (1000000000000,)}", 48, "promises 8000000000000 bytes"},
      {"'<f8'", "'shape': (9999999999, 9999999999)}", 48, "impossibly large"},
      {"'<f8'", "'shape': (-6,)}", 48, "bad.npy is damaged: its header"},
      {"'<f8'", "'shape': (6,)} more", 48, "bad.npy is damaged: its header"},
      {"'<f8'", "'descr': '<f8'}", 8, "bad.npy is damaged: its header"},
      {"'<f8'", "'shape", 48, "bad.npy is damaged: its header"},
      {"'<f2'", "'shape': (24,)}", 48, "bad.npy holds elements of type '<f2'"},
      {"'|O'", "'shape': (6,)}", 48, "bad.npy holds elements of type '|O'"},
      {"[('a', '<f8')]", "'shape': (6,)}", 48, "bad.npy holds a structured array"},
  };
  for (size_t index = 0; index < COUNT_OF(cases); index++) {
    char header[128];
    sprintf(header, "{'descr': %s, 'fortran_order': False, %s", cases[index].descr, cases[index].rest);
    save_with_header("bad.npy", header, cases[index].data_size);
    assert_complains(weft(KEEP "x=bad.npy"), 1, cases[index].message);
  }

  const char *const starts[][2] = {{"", "bad.npy is not a .npy file"},
                                   {"1,2,3\n4,5,6\n", "bad.npy is not a .npy file"},
                                   {"PK\3\4", "bad.npy is a zip archive"},
                                   {"\x93NUMPY", "bad.npy is damaged: it ends too soon"},
                                   {"\x93NUMPY\4\1", "bad.npy has .npy version 4.1"}};
  for (size_t index = 0; index < COUNT_OF(starts); index++) {
    save("bad.npy", starts[index][0], strlen(starts[index][0]));
    assert_complains(weft(KEEP "x=bad.npy"), 1, starts[index][1]);
  }
  assert_complains(weft(KEEP "x=absent.npy"), 1, "cannot read absent.npy");
  assert_complains(weft(KEEP "x=/"), 1, "cannot read /");
}

static void a_failure_leaves_existing_files_alone(void **state) {
  (void)state;
  enter_scratch();
  assert_prints(weft(KEEP "x=matrix.npy --out x=precious.npy"), "");
  assert_complains(weft(DOUBLE "--range 7 x=matrix.npy --out x=precious.npy"), 1, "`x` at element 6");

  const char *mixed = "run kernels.cl mixed --device check --range 2 --group 2 sums=f32[2] wide=i64[9000] "
                      "x=[1,2] v=f32.npy r=f64.npy big=0 held=local[2] --out sums=precious.npy";
  assert_complains(weft("%s --out wide=absent/wide.npy", mixed), 1, "cannot write absent/wide.npy");
  assert_complains(weft("%s --out wide=.", mixed), 1, "it is a folder");
  assert_complains(weft("%s --out wide=./precious.npy", mixed), 1, "both be saved");

  // The first output fits, and the second does not.
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, usual.rlim_max}), 0);
  const outcome *run = weft("%s --out wide=wide.npy", mixed);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
  assert_complains(run, 1, "cannot write wide.npy");

  assert_same_file("precious.npy", "matrix.npy");
  assert_int_not_equal(access("wide.npy", F_OK), 0);
  glob_t staged;
  assert_int_equal(glob(".weft-*", 0, NULL, &staged), GLOB_NOMATCH);
}

static void replacing_a_file_keeps_its_mode_and_links(void **state) {
  (void)state;
  enter_scratch();
  save("private.npy", "old", 3);
  assert_int_equal(chmod("private.npy", 0640), 0);
  assert_int_equal(symlink("private.npy", "link.npy"), 0);
  assert_prints(weft(KEEP "x=matrix.npy --out x=link.npy"), "");

  struct stat status;
  assert_same_file("private.npy", "matrix.npy");
  assert_int_equal(stat("private.npy", &status), 0);
  assert_int_equal(status.st_mode & 0777, 0640);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_prints_and_writes_each_dtype_and_layout),
      cmocka_unit_test(reads_each_version_byte_order_and_spelling),
      cmocka_unit_test(kernels_see_fortran_order_as_stored),
      cmocka_unit_test(refuses_a_damaged_file_by_name),
      cmocka_unit_test(a_failure_leaves_existing_files_alone),
      cmocka_unit_test(replacing_a_file_keeps_its_mode_and_links),
  };
  return RUN_ONCE(tests);
}
