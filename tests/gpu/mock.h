// OpenCL devices with the limits of other makers' GPUs. They refuse what those would, and hand the rest to
// the first real device.
#ifndef WEFT_TESTS_GPU_MOCK_H
#define WEFT_TESTS_GPU_MOCK_H

#include "support/support.h"

typedef enum { MOCK_AMD, MOCK_INTEL, MOCK_MODEST, MOCK_COUNT } mock_model;

typedef struct {
  size_t from_source, from_binary; // Programs made.
  size_t threads[3], group[3];     // Of the last launch.
  bool rejects_binaries;
} mock_record;

extern mock_record mock;

// Before weft first uses OpenCL. False if there is no real device.
bool mock_install(void);
// Its limits are enforced until another is opened.
weft_device *mock_open(mock_model model);

#endif
