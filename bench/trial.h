// One case, run on the peer and on weft's devices from the same inputs.
#ifndef WEFT_BENCH_TRIAL_H
#define WEFT_BENCH_TRIAL_H

#include "cases.h"
#include "peer/peer.h"

enum { TRIAL_MAX_ENTRIES = 16 };

// The case's kernel, compiled one way and bound to buffers on one device.
typedef struct {
  const bench_case *of;
  weft_device *device;
  weft_kernel *kernel;
  weft_arg args[CASE_MAX_ARGUMENTS];
} trial_entry;

typedef struct {
  const bench_case *of;
  peer_kernel *peer;
  void *inputs[CASE_MAX_ARGUMENTS];
  void *expected[CASE_MAX_ARGUMENTS]; // The peer's results, for the buffers that the kernel writes.
  void *scratch;
  size_t entry_count;
  trial_entry entries[TRIAL_MAX_ENTRIES];
} trial;

// Makes the data, and launches the peer once. With a NULL peer, no results are compared. End the trial even
// if it could not be started.
weft_status trial_start(trial *t, const bench_case *of, peer_device *peer);
// Adds an entry, and launches it once. WEFT_ERROR_FAULT, saying where, if its results are not the peer's.
// Entries in a row on one device share their buffers, so that the place of the pages favours none.
weft_status trial_enter(trial *t, weft_device *device, const char *const *options);
void trial_end(trial *t);

// Each launches again, and waits. They take a trial and a trial_entry.
weft_status trial_launch_peer(void *context);
weft_status trial_launch_entry(void *context);

#endif
