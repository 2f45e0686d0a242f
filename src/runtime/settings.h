// What the environment or the host program has set. The strings are copies, made inside arena_run(pool).
#ifndef WEFT_RUNTIME_SETTINGS_H
#define WEFT_RUNTIME_SETTINGS_H

#include "emit/c.h"
#include "ir/optimisations.h"

// NULL if the variable is unset or empty.
const char *settings_variable(const char *name);

// What weft_set_compiler() was given, or NULL.
const char *settings_host_compiler(arena *pool);
// NULL if the user has no place for one.
const char *settings_cache_folder(arena *pool);

enum { SETTINGS_MAX_THREADS = 1024 };
// Fails if WEFT_THREADS is no such count.
weft_status settings_threads(int *out);

// The best that the processor has, or that of WEFT_ISA. Fails if that is unknown or more than it has.
weft_status settings_isa(c_isa *out);
extern const char *const settings_isa_names[];

// WEFT_WITHOUT, which may be empty, and whether it leaves this optimisation on.
const char *settings_without(void);
bool settings_optimises(ir_optimisation which);

#endif
