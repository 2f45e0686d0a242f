#include "runtime/module_format.h"

#include "base/sha256.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 3, NUMBER_BYTES = 8 };

static const char magic[] = "weft module";

static digest checksum_of(const void *bytes, size_t size) {
  sha256 hash = sha256_start();
  sha256_add(&hash, bytes, size);
  return sha256_finish(&hash);
}

// ---- Writing ----

typedef struct {
  uint8_t *bytes; // If NULL, they are only counted.
  size_t size;
} writer;

static void put_bytes(writer *out, const void *bytes, size_t size) {
  if (out->bytes) memcpy(out->bytes + out->size, bytes, size);
  out->size += size;
}

static void put_number(writer *out, uint64_t number) {
  for (int k = 0; k < NUMBER_BYTES; k++) put_bytes(out, &(uint8_t){(uint8_t)(number >> 8 * k)}, 1);
}

static void put_string(writer *out, const char *bytes, size_t length) {
  put_number(out, length);
  put_bytes(out, bytes, length);
}

static void put_file(writer *out, const char *name, const char *bytes, size_t length) {
  put_string(out, name, strlen(name));
  put_string(out, bytes, length);
}

// The oldest that can hold it.
static uint64_t version_for(const front_sources *sources) {
  for (const char *const *option = sources->input.options; *option; option++)
    if (front_is_derivative(*option)) return 3;
  return sources->shard_count ? 2 : 1;
}

static void put_sources(writer *out, const front_sources *sources) {
  const front_input *input = &sources->input;
  put_bytes(out, magic, sizeof magic);
  uint64_t version = version_for(sources);
  put_number(out, version);

  size_t option_count = 0;
  while (input->options[option_count]) option_count++;
  put_number(out, option_count);
  for (size_t k = 0; k < option_count; k++) put_string(out, input->options[k], strlen(input->options[k]));

  put_number(out, 1 + sources->included.count);
  put_file(out, input->path ? input->path : "", input->bytes, input->length);
  for (size_t k = 0; k < sources->included.count; k++) {
    const source_file *file = sources->included.items[k];
    put_file(out, file->name, file->bytes, file->length);
  }
  if (version >= 2) put_number(out, sources->shard_count);
}

weft_status module_encode(const front_sources *sources, void **out, size_t *size) {
  writer counted = {0};
  put_sources(&counted, sources);
  writer saved = {.bytes = malloc(counted.size + sizeof(digest))};
  if (!saved.bytes) return fail_out_of_memory();
  put_sources(&saved, sources);
  digest checksum = checksum_of(saved.bytes, saved.size);
  put_bytes(&saved, &checksum, sizeof checksum);
  *out = saved.bytes;
  *size = saved.size;
  return WEFT_OK;
}

// ---- Reading ----

typedef struct {
  arena *pool;
  const uint8_t *next;
  size_t left;
  uint64_t version;
} reader;

static _Noreturn void refuse(const reader *in) {
  arena_fail(in->pool, WEFT_ERROR_ARGUMENT, "the saved module is damaged or cut short");
}

static const uint8_t *take_bytes(reader *in, uint64_t size) {
  if (size > in->left) refuse(in);
  const uint8_t *bytes = in->next;
  in->next += size;
  in->left -= size;
  return bytes;
}

static uint64_t take_number(reader *in) {
  const uint8_t *bytes = take_bytes(in, NUMBER_BYTES);
  uint64_t number = 0;
  for (int k = 0; k < NUMBER_BYTES; k++) number |= (uint64_t)bytes[k] << 8 * k;
  return number;
}

static const char *take_string(reader *in) {
  uint64_t length = take_number(in);
  const char *bytes = (const char *)take_bytes(in, length);
  if (memchr(bytes, 0, length)) refuse(in);
  return arena_string(in->pool, bytes, length);
}

static const source_file *take_file(reader *in) {
  source_file *file = ARENA_NEW(in->pool, source_file);
  file->name = take_string(in);
  file->bytes = take_string(in);
  file->length = strlen(file->bytes);
  return file;
}

// Gives a reader of what lies between the version and the checksum.
static reader open_envelope(arena *pool, const uint8_t *bytes, size_t size) {
  reader in = {pool, bytes, size, 0};
  if (memcmp(take_bytes(&in, sizeof magic), magic, sizeof magic) != 0)
    arena_fail(pool, WEFT_ERROR_ARGUMENT, "these bytes are not a saved module");
  uint64_t version = in.version = take_number(&in);
  if (version == 0 || in.left < sizeof(digest)) refuse(&in);
  in.left -= sizeof(digest);
  digest checksum = checksum_of(bytes, size - sizeof checksum);
  if (memcmp(in.next + in.left, &checksum, sizeof checksum) != 0) refuse(&in);
  if (version > FORMAT_VERSION)
    arena_fail(pool, WEFT_ERROR_UNSUPPORTED,
               "the module was saved in format %llu, by a later release than weft " WEFT_VERSION
               "; update weft",
               (unsigned long long)version);
  return in;
}

front_sources *module_decode(arena *pool, const void *bytes, size_t size) {
  reader in = open_envelope(pool, bytes, size);
  LIST(const char *) options = {0};
  for (uint64_t count = take_number(&in); count > 0; count--) LIST_PUSH(pool, options, take_string(&in));
  LIST_PUSH(pool, options, NULL);

  uint64_t file_count = take_number(&in);
  if (file_count == 0) refuse(&in);
  const source_file *first = take_file(&in);
  front_sources *sources = ARENA_NEW(pool, front_sources);
  sources->is_saved = true;
  sources->input =
      (front_input){first->name[0] ? first->name : NULL, first->bytes, first->length, options.items};
  while (--file_count > 0) LIST_PUSH(pool, sources->included, take_file(&in));
  uint64_t shard_count = in.version >= 2 ? take_number(&in) : 0;
  if (in.left > 0 || shard_count > sources->included.count) refuse(&in);
  sources->shard_count = shard_count;
  return sources;
}
