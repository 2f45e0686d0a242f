// Makes the nth call of a kind go wrong, and counts what the process holds. The linker puts these wrappers
// between the core and the C library (extra.cmake), so the core is the one that ships.
#ifndef WEFT_TESTS_FAULTS_INJECT_H
#define WEFT_TESTS_FAULTS_INJECT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  CALL_ALLOCATION, // Of heap, mapped memory, a thread or a locale.
  CALL_THREAD,     // A thread's start alone.
  CALL_ARENA,      // For a piece of an arena. Any may be the one that needs a new block.
  CALL_DRIVER,     // Into a fake driver.
  CALL_FILE        // On a file or folder, or to start a program or load a library.
} call_kind;

typedef struct {
  call_kind kind;
  bool lasts;           // All later calls of the kind fail too.
  int error;            // The errno of a file call.
  const char *folder;   // Unless NULL, only file calls inside it count.
  void (*mishap)(void); // Unless NULL, it comes before the call, which then goes ahead.
} fault_plan;

// Calls count from 1, on all threads.
void faults_arm(const fault_plan *plan, long nth);
// Whether the nth call came.
bool faults_disarm(void);
// Counts a call, and says whether it must fail.
bool fault_strikes(call_kind kind);
// While it is set, this thread's calls neither count nor fail.
extern _Thread_local bool is_spared;

// Live, and from the core or the tests. The C library's own are not seen.
typedef struct {
  long blocks, bytes, mapped_bytes, libraries;
} holdings;

holdings holdings_now(void);
// The most `bytes` since it was last called.
long holdings_take_peak(void);

// These are not counted, and do not fail.
void *__real_calloc(size_t count, size_t size);
void __real_free(void *memory);

#endif
