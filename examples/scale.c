// Scales four numbers on the device that WEFT_DEVICE names, else on the CPU.
//   cc scale.c $(pkg-config --cflags --libs weft) && ./a.out
#include <stdio.h>
#include <weft.h>

static const char source[] = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";

int main(void) {
  enum { COUNT = 4 };
  float x[COUNT] = {1, 2, 3, 4};
  weft_module *module = NULL;
  weft_kernel *kernel = NULL;
  weft_buffer *buffer = NULL;

  weft_status status = weft_module_compile(source, NULL, &module);
  if (status == WEFT_OK) status = weft_module_kernel(module, "scale", &kernel);
  if (status == WEFT_OK) status = weft_buffer_create(NULL, WEFT_F32, 1, (int64_t[]){COUNT}, x, &buffer);
  if (status == WEFT_OK) {
    weft_arg args[] = {weft_arg_buffer(buffer), weft_arg_float(2.5)};
    status = weft_launch(kernel, NULL, &(weft_range){.rank = 1, .size = {COUNT}}, args, 2);
  }
  if (status == WEFT_OK) status = weft_buffer_read(buffer, 0, COUNT, x); // Waits for the launch.

  if (status == WEFT_OK)
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
  else
    fprintf(stderr, "%s\n", weft_last_error());

  weft_buffer_release(buffer);
  weft_kernel_release(kernel);
  weft_module_release(module);
  return status != WEFT_OK;
}
