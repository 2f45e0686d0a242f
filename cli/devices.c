#include "commands.h"

#include <inttypes.h>
#include <stdio.h>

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

void command_devices(bool as_json) {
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
