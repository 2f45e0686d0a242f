#define _POSIX_C_SOURCE 200809L
#include "npy.h"

#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_LENGTH = sizeof magic - 1, MAX_HEADER = 1 << 16, DATA_ALIGNMENT = 64 };

static const char *const type_codes[] = {
    [WEFT_BOOL] = "b1", [WEFT_I8] = "i1",  [WEFT_I16] = "i2", [WEFT_I32] = "i4",
    [WEFT_I64] = "i8",  [WEFT_U8] = "u1",  [WEFT_U16] = "u2", [WEFT_U32] = "u4",
    [WEFT_U64] = "u8",  [WEFT_F32] = "f4", [WEFT_F64] = "f8"};
static const char host_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

typedef struct {
  const char *path;
  FILE *file;
  const char *at; // In the header's text.
  char descr[32];
  bool is_structured, is_swapped;
  array *values;
} reader;

static bool damaged(const reader *in, const char *why) {
  return complain("%s is damaged: %s", in->path, why);
}

static bool unreadable(const char *path) { return complain("cannot read %s: %s", path, strerror(errno)); }

static bool read_bytes(const reader *in, void *to, size_t size) {
  if (fread(to, 1, size, in->file) == size) return true;
  return ferror(in->file) ? unreadable(in->path) : damaged(in, "it ends too soon");
}

// ---- The header, which is a Python dictionary ----

static bool take(reader *in, const char *token) {
  in->at += strspn(in->at, " \t\r\n");
  size_t length = strlen(token);
  if (strncmp(in->at, token, length) != 0) return false;
  in->at += length;
  return true;
}

static bool take_string(reader *in, char *to, size_t capacity) {
  if (!take(in, "'") && !take(in, "\"")) return false;
  const char *end = strchr(in->at, in->at[-1]);
  if (!end || (size_t)(end - in->at) >= capacity) return false;
  snprintf(to, capacity, "%.*s", (int)(end - in->at), in->at);
  in->at = end + 1;
  return true;
}

static bool take_descr(reader *in) {
  in->is_structured = take(in, "[");
  return !in->is_structured && take_string(in, in->descr, sizeof in->descr);
}

static bool take_order(reader *in) {
  in->values->is_column_major = take(in, "True");
  return in->values->is_column_major || take(in, "False");
}

// "(" { extent "," } [ extent ] ")"
static bool take_shape(reader *in) {
  array *values = in->values;
  if (!take(in, "(")) return false;
  while (!take(in, ")")) {
    if (values->rank == ARRAY_MAX_RANK || !extent_parse(&in->at, &values->shape[values->rank++]))
      return false;
    take(in, "L"); // Python 2's long integers.
    if (!take(in, ",")) return take(in, ")");
  }
  return true;
}

// "{" { key ":" value "," } [ key ":" value ] "}", with each key once
static bool take_dictionary(reader *in) {
  static const struct {
    const char *key;
    bool (*take_value)(reader *in);
  } fields[] = {{"descr", take_descr}, {"fortran_order", take_order}, {"shape", take_shape}};
  enum { FIELDS = sizeof fields / sizeof fields[0] };

  bool seen[FIELDS] = {false};
  for (int entry = 0; entry < FIELDS; entry++) {
    char key[16];
    if (!take(in, entry ? "," : "{") || !take_string(in, key, sizeof key) || !take(in, ":")) return false;
    int field = 0;
    while (field < FIELDS && strcmp(key, fields[field].key) != 0) field++;
    if (field == FIELDS || seen[field] || !fields[field].take_value(in)) return false;
    seen[field] = true;
  }
  take(in, ",");
  return take(in, "}");
}

static bool find_dtype(reader *in) {
  char order = in->descr[0];
  const char *code = in->descr + (order && strchr("<>|=", order));
  in->is_swapped = (order == '<' || order == '>') && order != host_order;
  for (weft_dtype dtype = WEFT_BOOL; dtype <= WEFT_F64; dtype++) {
    in->values->dtype = dtype;
    if (strcmp(code, type_codes[dtype]) == 0) return true;
  }
  return complain("%s holds elements of type '%s'; weft reads booleans, integers, float32 and float64",
                  in->path, in->descr);
}

static bool read_header_length(const reader *in, size_t *out) {
  char start[MAGIC_LENGTH] = {0};
  if (fread(start, 1, MAGIC_LENGTH, in->file) < MAGIC_LENGTH && ferror(in->file)) return unreadable(in->path);
  if (memcmp(start, "PK\3\4", 4) == 0)
    return complain("%s is a zip archive (.npz): unzip it, and give one of its .npy files", in->path);
  if (memcmp(start, magic, MAGIC_LENGTH) != 0) return complain("%s is not a .npy file", in->path);

  unsigned char version[2], length[4] = {0};
  if (!read_bytes(in, version, sizeof version)) return false;
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return complain("%s has .npy version %d.%d; weft reads 1.0, 2.0 and 3.0", in->path, version[0],
                    version[1]);
  if (!read_bytes(in, length, version[0] == 1 ? 2 : 4)) return false;
  *out = length[0] | (size_t)length[1] << 8 | (size_t)length[2] << 16 | (size_t)length[3] << 24;
  return *out <= MAX_HEADER || damaged(in, "its header is over 64 KiB long");
}

static bool read_header(reader *in) {
  size_t length = 0;
  if (!read_header_length(in, &length)) return false;
  char *header = allocate(length + 1, 1);
  bool was_read = header && read_bytes(in, header, length);
  in->at = header;
  bool is_valid = was_read && take_dictionary(in) && take(in, "") && in->at == header + length;
  in->at = NULL;
  free(header);

  if (!was_read) return false;
  if (in->is_structured)
    return complain("%s holds a structured array: save array.view(numpy.uint8) to pass its bytes", in->path);
  if (!is_valid) return damaged(in, "its header does not give descr, fortran_order and shape");
  return find_dtype(in) && (array_measure(in->values) || damaged(in, "its shape is impossibly large"));
}

// ---- The elements ----

// Asked first, so that a header's false claim allocates nothing.
static bool has_stated_size(const reader *in) {
  struct stat status;
  if (fstat(fileno(in->file), &status) != 0 || !S_ISREG(status.st_mode)) return true;
  uint64_t present = (uint64_t)(status.st_size - ftello(in->file));
  return present == in->values->bytes ||
         complain("%s is damaged: its header promises %zu bytes of data, and it has %" PRIu64, in->path,
                  in->values->bytes, present);
}

static void reverse(unsigned char *bytes, size_t size) {
  for (size_t low = 0, high = size - 1; low < high; low++, high--) {
    unsigned char kept = bytes[low];
    bytes[low] = bytes[high];
    bytes[high] = kept;
  }
}

static bool read_elements(const reader *in) {
  array *values = in->values;
  size_t size = weft_dtype_size(values->dtype);
  unsigned char *bytes = values->data = allocate(values->count, size);
  if (!bytes || !read_bytes(in, bytes, values->bytes)) return false;

  if (in->is_swapped)
    for (size_t at = 0; at < values->bytes; at += size) reverse(bytes + at, size);
  if (values->dtype == WEFT_BOOL)
    for (size_t at = 0; at < values->bytes; at++) bytes[at] = bytes[at] != 0;
  return true;
}

bool npy_read(const char *path, array *out) {
  array values = {0};
  reader in = {.path = path, .file = fopen(path, "rb"), .values = &values};
  if (!in.file) return unreadable(path);

  bool ok = read_header(&in) && has_stated_size(&in) && read_elements(&in);
  fclose(in.file);
  if (ok)
    *out = values;
  else
    free(values.data);
  return ok;
}

void npy_write(FILE *to, const array *values) {
  char header[64 + ARRAY_MAX_RANK * 21];
  int length = sprintf(header, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                       weft_dtype_size(values->dtype) == 1 ? '|' : host_order, type_codes[values->dtype],
                       values->is_column_major ? "True" : "False");
  for (int axis = 0; axis < values->rank; axis++)
    length += sprintf(header + length, "%s%" PRId64, axis ? ", " : "", values->shape[axis]);
  length += sprintf(header + length, "%s), }", values->rank == 1 ? "," : "");

  // Blanks and a newline end the header where the data is aligned.
  int lead = MAGIC_LENGTH + 4;
  int padded = (lead + length + DATA_ALIGNMENT) / DATA_ALIGNMENT * DATA_ALIGNMENT - lead;
  fprintf(to, "%s%c%c%c%c%-*s\n", magic, 1, 0, padded % 256, padded / 256, padded - 1, header);
  fwrite(values->data, 1, values->bytes, to);
}
