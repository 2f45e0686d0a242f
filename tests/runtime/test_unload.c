// Unloading the shared library.
#include "base/clock.h"
#include "base/library.h"
#include "runtime/child.h"
#include "support/support.h"

#define FIND(name) ((__typeof__(name) *)library_find(library, #name))

static void launch_an_endless_kernel(shared_library *library) {
  weft_module *module = NULL;
  weft_kernel *k = NULL;
  weft_buffer *x = NULL;
  const char *source =
      "kernel void k(global uint *x) { while (x[get_global_id(0)] != 1) x[get_global_id(0)] += 2; }";
  assert_int_equal(FIND(weft_module_compile)(source, NULL, &module), WEFT_OK);
  assert_int_equal(FIND(weft_module_kernel)(module, "k", &k), WEFT_OK);
  assert_int_equal(FIND(weft_buffer_create)(NULL, WEFT_U32, 1, (int64_t[]){1000}, NULL, &x), WEFT_OK);
  assert_int_equal(FIND(weft_launch)(k, NULL, &(weft_range){.rank = 1, .size = {1000}},
                                     (weft_arg[]){weft_arg_buffer(x)}, 1),
                   WEFT_OK);
  FIND(weft_buffer_release)(x);
  FIND(weft_kernel_release)(k);
  FIND(weft_module_release)(module);
}

static bool always(void *unused) { return !unused; }

static void running_work_survives_it(void **state) {
  (void)state;
  test_variable("WEFT_DEVICE", "cpu");
  shared_library *library = NULL;
  ASSERT_OK(library_open((const char *[]){WEFT_LIBRARY, NULL}, &library));
  launch_an_endless_kernel(library);
  library_close(library);
  clock_sleep(0.05);

  ASSERT_OK(library_open((const char *[]){WEFT_LIBRARY, NULL}, &library));
  weft_device *cpu = NULL;
  assert_int_equal(FIND(weft_device_open)("cpu", &cpu), WEFT_OK);
  FIND(weft_set_interrupt_handler)(always, NULL);
  assert_int_equal(FIND(weft_device_sync)(cpu), WEFT_ERROR_CANCELLED);
  library_close(library);
  child_finish(child_start(always, NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(running_work_survives_it)};
  return RUN_ONCE(tests);
}
