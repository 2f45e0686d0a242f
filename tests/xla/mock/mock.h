// A plugin that passes every call on to the real one for CPUs, counts what it hands out, and misbehaves on
// request. It exports this struct as `mock`.
#ifndef WEFT_TESTS_XLA_MOCK_H
#define WEFT_TESTS_XLA_MOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// Its global ids are this much more than its ordinals.
enum { MOCK_ID_OFFSET = 40 };

typedef enum { MOCK_AS_IS, MOCK_STRIDED, MOCK_TILED, MOCK_WRONG_RANK, MOCK_TRANSPOSED } mock_layout;

typedef struct {
  // Set before it is loaded.
  const char *real_path;
  int major_version, minor_version; // Both 0 for the real ones.

  mock_layout layout;
  atomic_int exhausted_runs; // So many runs fail for want of memory.
  atomic_int hidden_polls;   // So many times, an event seems not to be ready.
  bool (*fails)(void);       // Unless NULL, asked of each call that destroys nothing.

  atomic_int errors, events, buffers, executables; // Those that have not been destroyed.
  atomic_int calls[128];                           // By place in the table.
  int launch_id;
  unsigned char options[64]; // Of the last compile.
  size_t options_size;
} mock_plugin;

#endif
