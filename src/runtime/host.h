// The host program's handlers, which are called only on its own threads.
#ifndef WEFT_RUNTIME_HOST_H
#define WEFT_RUNTIME_HOST_H

#include "base/error.h"

// Says that the calling thread is one of weft's, and asks whether it is.
void host_disown_thread(void);
bool host_owns_thread(void);
// Gives back a thread of the host's that was disowned for a while.
void host_reown_thread(void);

// These keep the text for host_deliver(). They may be called on any thread.
weft_status host_print(const char *text, size_t length);
void host_warn(const char *format, ...) PRINTF_LIKE(1, 2);

// Whether a wait on this thread would call an interrupt or progress handler.
bool host_watches_waits(void);

// These call the host program, so no lock may be held.
void host_deliver(void);
void host_show(const weft_progress *progress);
bool host_interrupts(void);

#endif
