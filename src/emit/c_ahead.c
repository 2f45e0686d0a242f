#include "emit/c_ahead.h"

#include <inttypes.h>
#include <string.h>

#define AS_TEXT(...) #__VA_ARGS__ "\n"

void c_object_begin_module(c_object *object, const char *symbol) {
  object->symbol = symbol;
  object->definitions = object->rows = (text){.pool = object->pool};
  text_add(&object->definitions, "#include <stdint.h>\n" C_AHEAD_RECORDS(AS_TEXT));
}

enum { SUMS_ATOMICALLY = 1, WANTS_TILES = 2 }; // A code's traits.

// As a literal of octal escapes, or as a null pointer.
static void print_bytes(text *out, const char *bytes, size_t length) {
  text_add(out, bytes ? "\"" : "0, ");
  if (!bytes) return;
  for (size_t k = 0; k < length; k++) text_format(out, "\\%o", (unsigned char)bytes[k]);
  text_add(out, "\", ");
}

static void print_string(text *out, const char *string) {
  print_bytes(out, string, string ? strlen(string) : 0);
}

// A site has its own copy of the line that it cites, so it means the same to any later front end.
static void print_site(text *out, const ir_site *site) {
  static const source_file nowhere = {.bytes = ""};
  static const ir_memory none = {0};
  const source_file *file = site->at.file ? site->at.file : &nowhere;
  const ir_memory *memory = site->memory ? site->memory : &none;
  uint32_t offset = site->at.file ? site->at.offset : 0, start = offset;
  while (start && file->bytes[start - 1] != '\n' && file->bytes[start - 1] != '\r') start--;

  text_add(out, "  {");
  print_string(out, file->name);
  print_bytes(out, file->bytes + start, strcspn(file->bytes + offset, "\r\n") + offset - start);
  const char *name = site->memory && !memory->name ? "" : memory->name;
  print_string(out, site->kind == IR_FAULT_REQUIRE ? site->message : name);
  text_format(out, "%u, %u, %d, %d, %u, %u, %d, %" PRIu64 "u, %" PRIu64 "u, %" PRIu64 "u},\n", site->at.line,
              offset - start, (int)site->kind, site->is_write, site->bytes, (unsigned)memory->element_size,
              (int)memory->parameter, memory->size, (uint64_t)site->scale, (uint64_t)site->bias);
}

static const ir_site *restore_site(arena *pool, const c_ahead_site *stored) {
  source_file *file = ARENA_NEW(pool, source_file);
  *file =
      (source_file){.name = stored->file, .bytes = stored->line_text, .length = strlen(stored->line_text)};
  ir_memory *memory = ARENA_NEW(pool, ir_memory);
  *memory = (ir_memory){.name = stored->memory,
                        .size = stored->memory_size,
                        .element_size = stored->element_size,
                        .parameter = stored->parameter,
                        .count_parameter = -1};
  bool is_required = stored->kind == IR_FAULT_REQUIRE;
  ir_site site = {.kind = (ir_fault_kind)stored->kind,
                  .at = {stored->file ? file : NULL, stored->offset, stored->line},
                  .memory = stored->memory && !is_required ? memory : NULL,
                  .message = is_required ? stored->memory : NULL,
                  .is_write = stored->is_write,
                  .bytes = stored->bytes,
                  .scale = (int64_t)stored->scale,
                  .bias = (int64_t)stored->bias};
  return arena_copy(pool, &site, sizeof site);
}

void c_object_add_code(c_object *object, const char *key, const c_code *code, c_isa isa,
                       const ir_variant *variant) {
  arena *pool = object->pool;
  const ir_program *program = code->program;
  const char *entry = arena_format(pool, "weft_code_%zu_%s", object->units.count, object->symbol);
  LIST_PUSH(pool, object->units,
            (c_unit){arena_format(pool, "#define " C_ENTRY_NAME " %s\n%s", entry, code->source), isa});

  text *out = &object->definitions;
  text_format(out, "void %s(void);\nstatic const c_ahead_site %s_sites[] = {\n", entry, entry);
  for (size_t k = 0; k < program->sites.count; k++) print_site(out, program->sites.items[k]);
  text_add(out, "  {0}};\n");
  text_format(&object->rows,
              "  {\"%s\", %s, %d, {%u, %u, %u}, %d, %d, %d, %u, %" PRIu64 "u, %" PRIu64
              "u, %zu, %s_sites},\n",
              key, entry, (int)isa, variant->group[0], variant->group[1], variant->group[2],
              variant->partial_groups, variant->overlap,
              (program->sums_atomically ? SUMS_ATOMICALLY : 0) | (code->wants_tiles ? WANTS_TILES : 0),
              code->gang, code->scratch_bytes, code->cost, program->sites.count, entry);
}

c_code c_ahead_restore(arena *pool, const c_ahead_code *code) {
  ir_program *program = ARENA_NEW(pool, ir_program);
  program->sums_atomically = code->traits & SUMS_ATOMICALLY;
  for (size_t k = 0; k < code->site_count; k++)
    LIST_PUSH(pool, program->sites, restore_site(pool, &code->sites[k]));
  return (c_code){NULL, program, code->scratch_bytes, code->gang, code->cost, code->traits & WANTS_TILES};
}

void c_object_end_module(c_object *object, const void *saved, size_t size, const char *stamp) {
  text *out = &object->definitions;
  text_format(out, "static const char weft_stamp[] __attribute__((used)) = \"%s\";\n", stamp);
  text_format(out, "static const c_ahead_code weft_codes[] = {\n%s  {0}};\n", text_string(&object->rows));
  text_format(out,
              "__attribute__((visibility(\"default\"))) const struct weft_built %s = {\n"
              "  %d, %zu, (const unsigned char *)",
              object->symbol, C_AHEAD_VERSION, size);
  print_bytes(out, saved, size);
  text_add(out, "weft_codes};\n");
  LIST_PUSH(object->pool, object->units, (c_unit){text_string(out), C_ISA_BASELINE});
}
