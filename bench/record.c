#include "record.h"

#include <stdio.h>
#include <stdlib.h>

void record_text(const char *measure, const char *subject, const char *runner, const char *text) {
  const char *path = getenv("WEFT_BENCH_RESULTS");
  if (!path) return;
  FILE *file = fopen(path, "a");
  if (file) fprintf(file, "%s\t%s\t%s\t%s\n", measure, subject, runner, text);
  if (file && fclose(file) == 0) return;
  perror(path);
  exit(EXIT_FAILURE);
}

void record(const char *measure, const char *subject, const char *runner, double value) {
  char text[32];
  snprintf(text, sizeof text, "%.5g", value);
  record_text(measure, subject, runner, text);
}
