// Compiling the kernels of this folder, with weft and with a real driver.
#ifndef WEFT_TESTS_LANGUAGE_SOURCES_H
#define WEFT_TESTS_LANGUAGE_SOURCES_H

#include "peer/peer.h"
#include "support/support.h"

// A source that only includes the file.
const char *including(const char *file);
// The kernel `test`, with this folder searched for includes.
weft_kernel *language_kernel(const char *source);
// The same kernel, untranslated. Without a driver this skips the test, except in CI.
void run_on_peer(const char *source, weft_range range, const peer_arg *args, size_t count);

#endif
