#include "result.h"

#include "report.h"
#include "system.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

bool result_direct(result *results, size_t count, size_t index, const char *path) {
  result *named = &results[index];
  if (strcmp(path, "-") == 0) {
    named->is_printed = true;
    return true;
  }
  if (named->file.path) return complain("--out saves `%s` twice", named->name);
  if (!output_open(path, &named->file)) return false;

  const char *target = named->file.target;
  for (const result *other = results; target && other < results + count; other++)
    if (other != named && other->file.target && strcmp(other->file.target, target) == 0)
      return complain("`%s` and `%s` would both be saved to %s", other->name, named->name, path);
  return true;
}

static bool download(weft_buffer *buffer, array *out) {
  const weft_buffer_info *info = weft_buffer_describe(buffer);
  if (info->rank > ARRAY_MAX_RANK)
    return complain("a result has %d axes, and NumPy's limit is %d", info->rank, ARRAY_MAX_RANK);
  *out =
      (array){.dtype = info->dtype, .rank = info->rank, .is_column_major = info->flags & WEFT_COLUMN_MAJOR};
  for (int axis = 0; axis < info->rank; axis++) out->shape[axis] = info->shape[axis];
  out->data = allocate(info->count, weft_dtype_size(info->dtype));
  return out->data && array_measure(out) && succeeded(weft_buffer_read(buffer, 0, info->count, out->data));
}

static bool print_results(const result *results, size_t count) {
  bool ok = true;
  for (const result *at = results; ok && at < results + count; at++) {
    array values = {0};
    if (at->is_printed) ok = download(at->buffer, &values);
    if (at->is_printed && ok) array_print(stdout, at->name, &values);
    free(values.data);
  }
  return ok;
}

static volatile sig_atomic_t stop_requested;

static void request_stop(int signal_number) { stop_requested = signal_number; }

static bool save_results(result *results, size_t count) {
  system_catch_signals(request_stop); // The default actions would leave staged files behind.

  bool ok = true;
  for (result *at = results; ok && at < results + count; at++) {
    array values = {0};
    if (at->file.path) ok = download(at->buffer, &values) && output_stage(&at->file, &values);
    free(values.data);
    if (stop_requested) return complain("interrupted; no file was changed");
  }
  for (result *at = results; ok && at < results + count; at++) ok = output_commit(&at->file);
  return ok;
}

bool results_deliver(result *results, size_t count) {
  return print_results(results, count) && save_results(results, count);
}
