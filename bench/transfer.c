// Times copies between ordinary host memory and a GPU, beside its driver's own copy of the same memory.
#define _POSIX_C_SOURCE 200809L
#include "record.h"

#include "base/clock.h"
#include "base/library.h"
#include "drivers/cuda/cuda.h"
#include "runtime/objects.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: weft_transfer [DEVICE]    (default: cuda)\n";

enum { MIB = 1 << 20, GIB = 1 << 30, TARGET = 3, EXIT_USAGE = 2 };
enum { LEAST_ROUNDS = 3, MOST_ROUNDS = 51, BYTES_FOR_ROUNDS = 256 * MIB };

typedef enum { UP, DOWN, DOWN_TO_FRESH, DIRECTIONS } direction;
static const char *const direction_names[] = {"to the device", "from the device",
                                              "from the device, to fresh pages"};

typedef enum { PLAIN, WEFT, COPIERS } copier;

typedef struct {
  weft_device *device;
  weft_buffer *buffer;
  uint32_t *source, *back;
  // On CUDA. Elsewhere the plain copy is weft's without staging, which is one call of the driver.
  CUresult (*to_device)(CUdeviceptr to, const void *from, size_t size);
  CUresult (*to_host)(void *to, CUdeviceptr from, size_t size);
} rig;

static weft_status copy_on_cuda(const rig *r, direction way, void *host, size_t size) {
  CUdeviceptr address = r->buffer->memory.handle;
  cuda_enter((cuda_device *)r->device->state);
  CUresult result = way == UP ? r->to_device(address, host, size) : r->to_host(host, address, size);
  if (result == CUDA_SUCCESS) result = cuda.cuStreamSynchronize(NULL);
  cuda_leave();
  return cuda_status(result, "copying");
}

static weft_status time_copy(const rig *r, copier who, direction way, void *host, size_t size,
                             double *seconds) {
  setenv("WEFT_WITHOUT", who == PLAIN ? "staging" : "", true);
  double start = clock_now();
  weft_status status = who == PLAIN && r->to_device ? copy_on_cuda(r, way, host, size)
                       : way == UP                  ? weft_buffer_write(r->buffer, 0, size, host)
                                                    : weft_buffer_read(r->buffer, 0, size, host);
  *seconds = clock_now() - start;
  return status;
}

// What one copier has uploaded the other downloads. Each page changes first, so that a skipped piece shows.
static weft_status round_trip(const rig *r, copier up, size_t size,
                              double *const seconds[COPIERS][DIRECTIONS]) {
  for (size_t i = 0; i < size / sizeof *r->source; i += 1024) r->source[i]++;
  weft_status status = time_copy(r, up, UP, r->source, size, seconds[up][UP]);
  copier down = up == PLAIN ? WEFT : PLAIN;
  for (direction way = DOWN; way < DIRECTIONS && status == WEFT_OK; way++) {
    if (!seconds[down][way]) continue;
    void *to = way == DOWN ? r->back : malloc(size);
    status = to ? time_copy(r, down, way, to, size, seconds[down][way]) : fail_out_of_memory();
    if (status == WEFT_OK && memcmp(to, r->source, size) != 0)
      status = fail(WEFT_ERROR_FAULT, "%zu bytes came back changed", size);
    if (way != DOWN) free(to);
  }
  return status;
}

static void report(size_t size, direction way, double plain, double weft) {
  char amount[32];
  char subject[96];
  snprintf(amount, sizeof amount, "%zu %s",
           size >> (size >= GIB   ? 30
                    : size >= MIB ? 20
                                  : 10),
           size >= GIB   ? "GiB"
           : size >= MIB ? "MiB"
                         : "KiB");
  snprintf(subject, sizeof subject, "%s %s", amount, direction_names[way]);
  printf("%-40s %9.3f %9.3f %7.1f %7.1f %8.2fx", subject, 1e3 * plain, 1e3 * weft,
         1e-9 * (double)size / plain, 1e-9 * (double)size / weft, plain / weft);
  if (size == GIB) {
    printf("  %s %dx", plain / weft >= TARGET ? "meets" : "MISSES", TARGET);
    record("transfer", subject, "plain", plain);
    record("transfer", subject, "weft", weft);
  }
  putchar('\n');
  fflush(stdout);
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static weft_status run_size(const rig *r, size_t size) {
  size_t rounds = (size_t)fmin(fmax(BYTES_FOR_ROUNDS / (double)size, LEAST_ROUNDS), MOST_ROUNDS);
  // Only a large allocation is sure to be untouched.
  direction ways = size == GIB ? DIRECTIONS : DOWN_TO_FRESH;
  double times[COPIERS][DIRECTIONS][MOST_ROUNDS];
  for (size_t round = 0; round < rounds; round++) {
    double *seconds[COPIERS][DIRECTIONS] = {0};
    for (copier who = PLAIN; who < COPIERS; who++)
      for (direction way = UP; way < ways; way++) seconds[who][way] = &times[who][way][round];
    for (copier who = PLAIN; who < COPIERS; who++) {
      weft_status status = round_trip(r, who, size, (double *const(*)[DIRECTIONS])seconds);
      if (status != WEFT_OK) return status;
    }
  }
  for (direction way = UP; way < ways; way++) {
    for (copier who = PLAIN; who < COPIERS; who++)
      qsort(times[who][way], rounds, sizeof(double), compare_times);
    report(size, way, times[PLAIN][way][rounds / 2], times[WEFT][way][rounds / 2]);
  }
  return WEFT_OK;
}

static weft_status find_cuda_copies(rig *r) {
  static const library_symbol symbols[] = {{"cuMemcpyHtoD_v2", offsetof(rig, to_device)},
                                           {"cuMemcpyDtoH_v2", offsetof(rig, to_host)}};
  shared_library *library = NULL;
  weft_status status = library_open((const char *[]){"libcuda.so.1", NULL}, &library);
  if (status == WEFT_OK) status = library_bind(library, symbols, COUNT_OF(symbols), r);
  library_close(library); // The driver keeps it loaded.
  return status;
}

static weft_status equip(rig *r, const char *name) {
  weft_status status = weft_device_open(name, &r->device);
  if (status == WEFT_OK && r->device->driver == &cuda_driver) status = find_cuda_copies(r);
  if (status != WEFT_OK) return status;
  r->source = malloc(GIB);
  r->back = malloc(GIB);
  if (!r->source || !r->back) return fail_out_of_memory();
  for (uint32_t i = 0; i < GIB / sizeof *r->source; i++) r->back[i] = r->source[i] = i * 2654435761U;

  double start = clock_now();
  status = weft_buffer_create(r->device, WEFT_U8, 1, &(int64_t){GIB}, r->source, &r->buffer);
  if (status == WEFT_OK)
    printf("%s: %s\nThe process's first buffer, of 1 GiB from the host, took %.1f ms.\n\n", r->device->name,
           r->device->info.model, 1e3 * (clock_now() - start));
  return status;
}

int main(int argc, char **argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    fputs(usage, stderr);
    return EXIT_USAGE;
  }
  static const size_t sizes[] = {64 << 10, MIB, 4 * (size_t)MIB, 16 * (size_t)MIB, 64 * (size_t)MIB, GIB};
  rig r = {0};
  weft_status status = equip(&r, argc == 2 ? argv[1] : "cuda");
  if (status == WEFT_OK)
    printf("%60s %15s\n%-40s %9s %9s %7s %7s %9s\n", "milliseconds", "GB/s", "copy", "plain", "weft", "plain",
           "weft", "speed-up");
  for (size_t i = 0; i < COUNT_OF(sizes) && status == WEFT_OK; i++) status = run_size(&r, sizes[i]);
  if (status == WEFT_OK) puts("\nAll bytes came back unchanged.");
  if (status != WEFT_OK) fprintf(stderr, "weft_transfer: %s\n", weft_last_error());
  weft_buffer_release(r.buffer);
  weft_device_release(r.device);
  free(r.source);
  free(r.back);
  return status == WEFT_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
