// Times this process's way from a kernel's source to its first result on `cpu`.
#include "base/clock.h"
#include "record.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

static weft_status time_start(const bench_case *of, const char *label) {
  trial t;
  weft_device *device = NULL;
  weft_status status = trial_start(&t, of, NULL);
  double start = clock_now();
  if (status == WEFT_OK) status = weft_device_open("cpu", &device);
  if (status == WEFT_OK) status = trial_enter(&t, device, NULL);
  double seconds = clock_now() - start;
  if (status == WEFT_OK) {
    printf("%-10s %-7s %7.1f ms\n", of->name, label, 1e3 * seconds);
    record("start", of->name, label, seconds);
  }
  trial_end(&t);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: weft_start TABLE KERNEL LABEL\n", stderr);
    return 2;
  }
  arena pool = {0};
  case_list cases = {0};
  weft_status status = cases_read(&pool, argv[1], false, &cases);
  if (status == WEFT_OK) {
    const bench_case *of = cases_find(&cases, argv[2]);
    status = of ? time_start(of, argv[3]) : fail(WEFT_ERROR_ARGUMENT, "the table has no `%s`", argv[2]);
  }
  if (status != WEFT_OK) fprintf(stderr, "weft_start: %s\n", weft_last_error());
  arena_free(&pool);
  return status == WEFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
