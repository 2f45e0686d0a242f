// What every stage of the front end shares: options, limits and messages.
#ifndef WEFT_FRONT_COMPILER_H
#define WEFT_FRONT_COMPILER_H

#include "front/front.h"

// docs/limits.md states these. They bound the C stack, the time and the memory that any source can take.
enum {
  MAX_SOURCE_BYTES = 32 << 20, // Each #include counts again.
  MAX_INCLUDES = 10000,
  MAX_INCLUDE_DEPTH = 100,
  MAX_TOKENS = 2000000,  // Those that reach the parser, and separately those of directives and macros.
  MAX_WORD_BYTES = 4096, // Of a name or a number.
  MAX_NESTING = 256,     // Of brackets, statements and macro arguments.
  MAX_EXPRESSION_DEPTH = 512,
  MAX_TYPE_DEPTH = 64,
  MAX_LIST = 1024, // Parameters, members, or overloads of a name.
  MAX_OBJECT_BYTES = 256 << 20,
  MAX_INSTRUCTIONS = 2000000,
  MAX_WARNINGS = 20
};

typedef struct {
  text definitions; // -D and -U, as directives.
  LIST(const char *) include_folders;
  LIST(const char *) derivatives; // --forward= and --reverse=, whole. The list outlives `scratch`.
  bool float_literals;            // -cl-single-precision-constant
  bool no_warnings, warnings_are_errors;
} compile_options;

typedef struct {
  const char *macro;
  source_position at; // In the macro's definition.
} macro_origin;

// A token that comes from a macro's body is `at` the outermost use of a macro.
typedef struct {
  source_position at;
  const macro_origin *origin; // Or NULL.
} location;

typedef struct symbol symbol;

typedef struct {
  arena *scratch; // Tokens, types and trees. Nothing in the module may refer to it.
  ir_module *module;
  ir_module *constants; // In `scratch`: where constant expressions are lowered, to be folded.
  front_sources *sources;
  compile_options options;
  text *warnings;
  bool is_own_maths; // The source is a file of stdlib/maths/.
  size_t warning_count, data_bytes, instruction_count;
  LIST(symbol *) needed;          // Functions that a kernel reaches, in the order in which they are lowered.
  LIST(struct library) libraries; // The files of stdlib/builtins/ that have been parsed.
} compiler;

// Fills in `c->options` and the module's flags.
void options_parse(compiler *c, const char *const *words);
// Adds the kernels that the options ask for, to a module that is otherwise finished.
void derivatives_add(ir_module *module, const char *const *options, size_t count);

_Noreturn void error_at(compiler *c, location where, const char *format, ...) PRINTF_LIKE(3, 4);
// Refuses a program that has more than `limit` of `what`.
_Noreturn void limit_at(compiler *c, location where, int limit, const char *what);
void warning_at(compiler *c, location where, const char *format, ...) PRINTF_LIKE(3, 4);
// Counts bytes of strings and static data against their limit.
void count_data(compiler *c, size_t bytes, location where);

#endif
