// The dispatcher: a cache of compiled programs, keyed by what a call's arguments are like.
//
// The user's functions can do anything, and that includes calling the same dispatcher. So entries are R
// objects, which a call protects for itself, and no pointer into the cache is held while R code runs.
#ifndef WEFT_R_DISPATCH_H
#define WEFT_R_DISPATCH_H

#include "tree.h"

// The arguments of dispatcher().
typedef struct {
  int capacity;
  SEXP compile, static_names, backend, default_device, extractor, context;
  bool moves_inputs, is_pjrt;
} dispatch_settings;

// Room for `count` pointers: an array of SMALL_TREE on the stack if that will do. Whatever a call takes from
// R costs more than its instructions, as it brings the next collection closer.
#define SCRATCH(small, count) ((count) <= SMALL_TREE ? (void *)(small) : R_alloc(count, sizeof(void *)))

// ---- dispatch_key.c ----

typedef enum { LEAF_STATIC, LEAF_ARRAY, LEAF_RDATA } leaf_kind;

typedef struct {
  leaf_kind kind;
  int type; // An array's weft_dtype, or the SEXPTYPE of R's data.
  shape size;
} abstract_value;

// It points into itself, so it must not be copied.
typedef struct {
  flat_tree arguments;
  int static_count;
  SEXP *inputs;   // For each dynamic leaf, R's data as they are, or an array's $data.
  int64_t *words; // Each leaf's abstract value, and then the address of the device for the backend "pjrt".
  size_t word_count, word_room;
  SEXP objects; // Compared by identical(): see below.
  uint64_t hash;
  int64_t small_words[4 * SMALL_TREE];
  SEXP small_inputs[SMALL_TREE];
} call_key;

// In a key's objects, the static leaves follow these. The device is NULL where the words have it. A key
// that would have only NULLs there has no list at all.
enum { KEY_CONTEXT, KEY_DEVICE, KEY_STATICS };

// Checks the arguments and describes them. Returns what default_device() gave, or NULL if it was not called.
// `out->objects` and the result are left protected.
SEXP key_build(const dispatch_settings *settings, SEXP args, call_key *out);
// Reads the abstract value at *words, and moves on to the next leaf's.
abstract_value next_abstract_value(const int64_t **words);
// Refuses a key that later calls could not be compared with.
void key_check_depth(const call_key *key);
// The argument of the user's compile().
SEXP compile_info(const call_key *key, SEXP args, SEXP default_device);

// "`x$a`", for a leaf counted from 0.
const char *input_name(const call_key *key, int leaf);
// The argument is a list, which evaluates to itself, or C's NULL for none.
SEXP call_with(SEXP function, SEXP argument);
// False if x is no vector of whole numbers that can be extents.
bool read_extents(SEXP x, shape *out);
SEXP extents_vector(shape size);

// ---- dispatch_cache.c ----

SEXP cache_new(void);
int cache_size(SEXP cache);
// The plan that was stored under an equal key, which is then the most recently used; or R's NULL.
SEXP cache_find(SEXP cache, const call_key *key);
// The key must be absent. A full cache drops its least recently used entry.
void cache_add(SEXP cache, int capacity, const call_key *key, SEXP plan);

// ---- dispatch_plan.c ----

// Checks what compile() returned, and makes of it what plan_run() needs.
SEXP plan_new(const dispatch_settings *settings, const call_key *key, SEXP compiled);
SEXP plan_run(const dispatch_settings *settings, const call_key *key, SEXP plan);

#endif
