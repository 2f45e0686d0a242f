// A make-believe GPU, behind fakes of CUDA's, NVRTC's and OpenCL's libraries, so that weft's own drivers run
// with no hardware. It does work as late as it may, so ASan sees memory that was freed too soon. Kernels are
// interpreted, and must not fault.
#ifndef WEFT_TESTS_FAULTS_CARD_H
#define WEFT_TESTS_FAULTS_CARD_H

#include "base/library.h"
#include "runtime/driver.h"

typedef struct {
  bool is_absent;            // The real libraries load instead.
  atomic_bool is_paused;     // No work finishes.
  atomic_bool has_crashed;   // Work is dropped, and every call on a context fails.
  atomic_bool skips_kernels; // They are only counted.
  atomic_long launches, failed_submits;
  atomic_long objects, events; // Handed out and not released. Events are not among the objects.
} card_controls;

extern card_controls card;

enum { CARD_GROUP_ITEMS = 64, CARD_MEMORY_BYTES = 1 << 30, CARD_IMAGE_BYTES = 6000 };

// ---- For the fakes ----

typedef struct {
  const char *name;
  library_function *function;
} fake_function;
#define FAKE_ENTRY(name)                                                                                     \
  { #name, (library_function *)name }

typedef struct {
  const char *name;
  const fake_function *functions; // NULL-ended.
} fake_library;

extern const fake_library fake_cuda, fake_nvrtc, fake_opencl;

// One that the fake lacks aborts if it is called.
library_function *fake_find(const fake_library *library, const char *name);

// Zeroed, and counted.
void *card_new(atomic_long *count, size_t size);
void card_delete(atomic_long *count, void *object);
// Counted as an object, and full of rubbish.
void *card_memory(size_t size);

// Compiled code. A fake aborts on any other, as a real driver might.
void card_write_image(void *to);
void card_check_image(const void *image);

// Each queues work, and gives its ticket. The card works in the order of tickets, from 1.
uint64_t card_copy(void *to, const void *from, size_t size);
uint64_t card_fill(void *to, const void *pattern, size_t pattern_size, size_t size);
// The launch that this thread is submitting, whose buffers' handles are their addresses.
uint64_t card_launch(uint64_t *log);
const driver_launch *card_submitted_launch(void);
// Deletes the object once the work so far is done.
void card_delete_later(void *object);

// Says no the first time that it is asked about unfinished work.
bool card_has_done(uint64_t ticket);
void card_await(uint64_t ticket);

#endif
