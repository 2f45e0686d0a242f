// Large copies between a discrete GPU and host memory that is not pinned. A driver passes those through
// pinned memory on one thread, which is several times slower than the bus. Here several threads do it, each
// filling or draining one bay of pinned memory while the device copies its other.
#ifndef WEFT_RUNTIME_STAGING_H
#define WEFT_RUNTIME_STAGING_H

#include "runtime/objects.h"

enum {
  STAGING_LEAST_BYTES = 4 << 20,
  // Pinning takes time, so a device gets its bays only once such copies have come to this.
  STAGING_REPAID_BYTES = 128 << 20
};

bool staging_suits(const weft_device *device, size_t size);

// Carries out an upload or a download that suits, all of whose predecessors have ended. When it returns
// nothing of that is running, whatever *status is. False if it has done nothing, and the driver should do the
// copy.
bool staging_copy(weft_device *device, const driver_command *command, weft_status *status);

#endif
