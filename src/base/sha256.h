// SHA-256 (FIPS 180-4).
#ifndef WEFT_BASE_SHA256_H
#define WEFT_BASE_SHA256_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint8_t bytes[32];
} digest;

typedef struct {
  uint32_t state[8];
  uint64_t length;
  uint8_t block[64];
} sha256;

sha256 sha256_start(void);
void sha256_add(sha256 *hash, const void *bytes, size_t size);
// With its final zero, so that neighbouring strings cannot run together.
void sha256_add_string(sha256 *hash, const char *string);
digest sha256_finish(sha256 *hash);

enum { DIGEST_HEX_SIZE = 65 };
void digest_hex(const digest *value, char out[DIGEST_HEX_SIZE]);

#endif
