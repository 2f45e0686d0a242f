// Code that is compiled ahead of time: the record that an object file holds for a module, and its source.
#ifndef WEFT_EMIT_C_AHEAD_H
#define WEFT_EMIT_C_AHEAD_H

#include "emit/c.h"

// Users' programs hold code of earlier releases, which runs only if it has this number. Raise it on any
// change to the records below, to those of c.h, to printf's log, or to how a chunked twin or a fold is
// launched; and when code that an earlier release generated is found to be wrong.
enum { C_AHEAD_VERSION = 1 };

// The generated source has this same text. The first three fields of weft_built are the same in every
// version. The site of a weft_require() has its message in `memory`.
#define C_AHEAD_RECORDS(AS)                                                                                  \
  AS(typedef struct {                                                                                        \
    const char *file, *line_text, *memory; /* `file` and `memory` may be NULL. */                            \
    uint32_t line, offset, kind, is_write, bytes, element_size;                                              \
    int32_t parameter;                                                                                       \
    uint64_t memory_size, scale, bias;                                                                       \
  } c_ahead_site;)                                                                                           \
  AS(typedef struct {                                                                                        \
    const char *key; /* Of the kernel: see runtime/ahead.h. */                                               \
    void (*entry)(void);                                                                                     \
    uint32_t isa, group[3], partial_groups, is_general, traits, gang;                                        \
    uint64_t scratch_bytes, cost, site_count;                                                                \
    const c_ahead_site *sites;                                                                               \
  } c_ahead_code;)                                                                                           \
  AS(struct weft_built {                                                                                     \
    uint64_t version, saved_size;                                                                            \
    const unsigned char *saved;                                                                              \
    const c_ahead_code *codes; /* Ends with a NULL key. */                                                   \
  };)
#define C_AHEAD_DECLARE(...) __VA_ARGS__
C_AHEAD_RECORDS(C_AHEAD_DECLARE)

// The sources of an object file, as they are gathered. Start one as (c_object){.pool = pool}. The functions
// work inside arena_run(pool).
typedef struct {
  const char *source;
  c_isa isa;
} c_unit;

typedef struct {
  arena *pool;
  LIST(c_unit) units;
  const char *symbol; // Of the module at hand, as are the two texts.
  text definitions, rows;
} c_object;

// The symbol is a C identifier.
void c_object_begin_module(c_object *object, const char *symbol);
// Keeps nothing of `code`. A general code has no `wide`, `overlap` or `extra_bits` to exclude a launch.
void c_object_add_code(c_object *object, const char *key, const c_code *code, c_isa isa,
                       const ir_variant *variant);
// The stamp is only stored, as text that can be found in the object file.
void c_object_end_module(c_object *object, const void *saved, size_t size, const char *stamp);

// What emit_c() gave for this code, as far as a launch needs it: no source, and of the program its sites.
c_code c_ahead_restore(arena *pool, const c_ahead_code *code);

#endif
