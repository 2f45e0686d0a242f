#include "commands.h"
#include "report.h"
#include "system.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const kind_names[] = {[WEFT_DEVICE_CPU] = "cpu",
                                         [WEFT_DEVICE_INTEGRATED_GPU] = "integrated gpu",
                                         [WEFT_DEVICE_DISCRETE_GPU] = "discrete gpu",
                                         [WEFT_DEVICE_OTHER] = "other"};

static void print_row(const weft_device_info *device) {
  printf("%-10s %-14s %5" PRIu32 " %6.1f GiB  %-7s  %s", device->name, kind_names[device->kind],
         device->units, (double)device->memory_bytes / (1 << 30), device->has_doubles ? "yes" : "no",
         device->model);
  if (*device->detail) printf(" (%s)", device->detail);
  putchar('\n');
}

static void print_text_field(const char *key, const char *value) {
  printf("\"%s\": \"", key);
  for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
    if (*at < ' ' || *at == '"' || *at == '\\')
      printf("\\u%04x", *at);
    else
      putchar(*at);
  }
  fputs("\", ", stdout);
}

static void print_object(const weft_device_info *device) {
  fputs("  {", stdout);
  print_text_field("name", device->name);
  print_text_field("driver", device->driver);
  print_text_field("kind", kind_names[device->kind]);
  print_text_field("model", device->model);
  print_text_field("detail", device->detail);
  printf("\"units\": %" PRIu32 ", \"memory_bytes\": %" PRIu64 ", \"local_bytes\": %" PRIu64
         ", \"max_group_items\": %zu, \"has_doubles\": %s}",
         device->units, device->memory_bytes, device->local_bytes, device->max_group_items,
         device->has_doubles ? "true" : "false");
}

static void start_plugin(const char *platform) {
  size_t count = 0;
  if (weft_plugin_start(platform, NULL, 0, &count) != WEFT_OK)
    complain("warning: xla:%s is not available: %s", platform, weft_last_error());
}

// The platform that a variable such as PJRT_PLUGIN_PATH_TPU=/lib/tpu.so is for. False for any other variable.
static bool platform_of(const char *variable, char *platform, size_t capacity) {
  static const char prefix[] = "PJRT_PLUGIN_PATH_";
  if (strncmp(variable, prefix, strlen(prefix)) != 0) return false;
  const char *name = variable + strlen(prefix);
  size_t length = strcspn(name, "=");
  if (length >= capacity || strlen(name) <= length + 1) return false;
  for (size_t index = 0; index < length; index++) platform[index] = (char)tolower((unsigned char)name[index]);
  platform[length] = '\0';
  return true;
}

// XLA's devices are listed once their plugin has started: each that the system_environment()ment names, or
// that is found.
static void start_plugins(void) {
  static const char *const usual[] = {"cpu", "cuda", "metal"};
  enum { USUAL = sizeof usual / sizeof usual[0], MAX_NAMED = 16 };
  // Copied first, because a plugin may change the system_environment()ment.
  char named[MAX_NAMED][64];
  size_t count = 0;
  for (char **variable = system_environment(); *variable && count < MAX_NAMED; variable++)
    count += platform_of(*variable, named[count], sizeof named[count]);

  for (size_t index = 0; index < USUAL; index++) {
    bool is_named = false;
    for (size_t other = 0; other < count; other++) is_named |= strcmp(named[other], usual[index]) == 0;
    char *path = NULL;
    if (!is_named && weft_plugin_find(usual[index], &path) == WEFT_OK) start_plugin(usual[index]);
    weft_free(path);
  }
  for (size_t index = 0; index < count; index++) start_plugin(named[index]);
}

void command_devices(bool as_json) {
  start_plugins();
  puts(as_json ? "[" : "NAME       KIND           UNITS     MEMORY  DOUBLES  MODEL");
  for (size_t index = 0; weft_device_list(index); index++) {
    if (as_json) {
      print_object(weft_device_list(index));
      puts(weft_device_list(index + 1) ? "," : "\n]");
    } else {
      print_row(weft_device_list(index));
    }
  }
}
