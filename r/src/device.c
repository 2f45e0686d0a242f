#include "glue.h"

#include <string.h>

static bool is_string(SEXP x) {
  return TYPEOF(x) == STRSXP && XLENGTH(x) == 1 && STRING_ELT(x, 0) != NA_STRING;
}

// Never NULL, which would stand for the default device.
static SEXP device_attribute(SEXP x) {
  SEXP device = Rf_getAttrib(x, Rf_install("device"));
  return device == R_NilValue ? x : device;
}

weft_device *device_get(SEXP x, subject about) {
  if (x == R_NilValue) {
    x = Rf_GetOption1(Rf_install("weft.device"));
    about.argument = "options(weft.device)";
  }
  // A context has a device, and that has a name.
  if (Rf_inherits(x, "clContext")) x = device_attribute(x);
  if (Rf_inherits(x, "clDeviceID")) x = device_attribute(x);
  if (TYPEOF(x) == VECSXP && XLENGTH(x) > 0 && Rf_inherits(x, "weft_device")) x = VECTOR_ELT(x, 0);
  if (x != R_NilValue && !is_string(x))
    stop_argument(about, "must be one device, or one name such as \"cpu\" or \"cuda:0\".");

  weft_device *device = NULL;
  weft_status status = weft_device_open(x == R_NilValue ? NULL : CHAR(STRING_ELT(x, 0)), &device);
  weft_device_release(device);
  settle_about(status, (subject){.argument = about.argument});
  return device;
}

bool device_is_host(const weft_device *device) {
  const char *driver = weft_device_describe(device)->driver;
  return strcmp(driver, "cpu") == 0 || strcmp(driver, "check") == 0;
}

weft_device *kernel_device(weft_device *device) {
  const weft_device_info *info = weft_device_describe(device);
  if (strcmp(info->driver, "xla") != 0 || !info->kernel_device) return device;
  weft_device *partner = NULL;
  settle(weft_device_open(info->kernel_device, &partner));
  weft_device_release(partner);
  return partner;
}

weft_device *launch_device(SEXP device, SEXP buffer, subject about_buffer) {
  if (device != R_NilValue || buffer == R_NilValue)
    return kernel_device(device_get(device, (subject){.argument = ".device"}));
  return kernel_device(weft_buffer_describe(handle_get(buffer, HANDLE_BUFFER, about_buffer))->device);
}

// device_get() relies on the name coming first.
static SEXP as_list(const weft_device_info *info) {
  static const char *const kind_names[] = {[WEFT_DEVICE_CPU] = "cpu",
                                           [WEFT_DEVICE_INTEGRATED_GPU] = "integrated gpu",
                                           [WEFT_DEVICE_DISCRETE_GPU] = "discrete gpu",
                                           [WEFT_DEVICE_OTHER] = "other"};
  const char *names[] = {"name",  "driver",       "kind",        "model",           "detail",
                         "units", "memory_bytes", "local_bytes", "max_group_items", "has_doubles",
                         ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(list, 0, utf8_string(info->name));
  SET_VECTOR_ELT(list, 1, utf8_string(info->driver));
  SET_VECTOR_ELT(list, 2, utf8_string(kind_names[info->kind]));
  SET_VECTOR_ELT(list, 3, utf8_string(info->model));
  SET_VECTOR_ELT(list, 4, utf8_string(info->detail));
  SET_VECTOR_ELT(list, 5, Rf_ScalarInteger((int)info->units));
  SET_VECTOR_ELT(list, 6, Rf_ScalarReal((double)info->memory_bytes));
  SET_VECTOR_ELT(list, 7, Rf_ScalarReal((double)info->local_bytes));
  SET_VECTOR_ELT(list, 8, Rf_ScalarReal((double)info->max_group_items));
  SET_VECTOR_ELT(list, 9, Rf_ScalarLogical(info->has_doubles));
  UNPROTECT(1);
  return list;
}

SEXP ffi_device_list(void) {
  size_t count = 0;
  while (weft_device_list(count)) count++;
  settle(WEFT_OK);

  SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)count));
  for (size_t index = 0; index < count; index++)
    SET_VECTOR_ELT(list, (R_xlen_t)index, as_list(weft_device_list(index)));
  UNPROTECT(1);
  return list;
}

SEXP ffi_device_describe(SEXP device) {
  return as_list(weft_device_describe(device_get(device, (subject){.argument = "device"})));
}

SEXP ffi_device_sync(SEXP device) {
  settle(weft_device_sync(device_get(device, (subject){.argument = "x"})));
  return R_NilValue;
}
