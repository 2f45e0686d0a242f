// The intermediate representation: typed and structured, shared by every target.
//
// An instruction is also the temporary that it defines. It is assigned once, and is visible to what follows
// it in its own body, nested bodies included. Values leave a block, loop or if through variables or memory.
// There are no vector values and no integers narrower than 32 bits: the front end works lane by lane, and
// re-extends a char or short after each operation. Signedness belongs to operations, not to types.
#ifndef WEFT_IR_IR_H
#define WEFT_IR_IR_H

#include "base/source.h"
#include "ir/ops.h"

typedef struct ir_instr ir_instr;
typedef struct ir_function ir_function;

typedef enum { IR_VOID, IR_BOOL, IR_I32, IR_I64, IR_F32, IR_F64, IR_PTR } ir_type;

// What an access moves. The four narrow cells load as IR_I32, extended by their sign or by zeros.
typedef enum {
  IR_CELL_I8,
  IR_CELL_U8,
  IR_CELL_I16,
  IR_CELL_U16,
  IR_CELL_I32,
  IR_CELL_I64,
  IR_CELL_F32,
  IR_CELL_F64,
  IR_CELL_PTR
} ir_cell;

// Address spaces belong to memories, not to pointers, so they need no declaring.
typedef enum {
  IR_GLOBAL,   // A buffer argument, whether __global or __constant.
  IR_LOCAL,    // One for each group: a __local argument or declaration.
  IR_PRIVATE,  // One for each call of its owner. Its first contents are unspecified.
  IR_STATIC,   // One for each item, set to `data` at each launch.
  IR_CONSTANT, // `data`, never written.
  IR_BY_VALUE  // The bytes of a struct or vector argument, never written.
} ir_space;

// Bytes of a struct that hold floats of one type.
typedef struct {
  uint32_t offset, size;
  ir_type type;
} ir_float_run;
typedef LIST(ir_float_run) ir_float_runs;

// An allocation. A pointer is a memory and a signed byte offset, and never strays into another memory.
// Stored, or cast to an integer, it is (id << IR_POINTER_SHIFT) + offset; the null pointer is 0.
typedef struct ir_memory {
  uint32_t id; // From 1: its place in the module's list, plus one.
  ir_space space;
  const char *name; // The user's, for messages. Never put into generated code.
  source_position at;
  uint64_t size;            // In bytes. 0 for a buffer or __local argument: see IR_MEMORY_SIZE.
  uint32_t align;           // A power of two.
  uint32_t element_size;    // Messages count in elements of this many bytes.
  int parameter;            // The kernel parameter that it stands for, or -1.
  int count_parameter;      // Sized at launch: `size` is multiplied by this integer kernel parameter. Or -1.
  ir_function *owner;       // IR_PRIVATE only.
  struct ir_memory *frames; // For an array of a recursive function: see ir_check_frames().
  const uint8_t *data;      // IR_STATIC and IR_CONSTANT: `size` bytes, or NULL for zeros.
  ir_float_runs floats;     // Of an element that is a struct, in order. Empty if they are not known.
  bool keeps_types;         // Made by a pass that reads each place as the type that it wrote there.
  bool holds_adjoints;      // A shadow of reverse mode.
  bool starts_unset;        // IR_STATIC: it is written before it is read, and needs no first value.
  bool is_unshared;         // IR_GLOBAL: no two groups touch the same part.
  bool named_in_data;       // The `data` of some memory holds a pointer to it.
  bool read_only; // An argument that the kernel's signature says is not written: a store is a fault.
} ir_memory;

enum { IR_POINTER_SHIFT = 48, IR_MAX_MEMORIES = 32767 };

// A mutable scalar of one function, with no address. It starts as zero.
typedef struct {
  uint32_t id; // Its place in the function's list.
  ir_type type;
  const char *name; // May be NULL.
} ir_variable;

// Operand 0 of an access is a pointer if `memory` is NULL. Otherwise the access is direct, and operand 0 is
// an IR_I64 byte offset into `memory`.
typedef struct {
  ir_memory *memory;
  ir_cell cell;
  uint8_t lanes; // Consecutive cells: 1, or 2, 3, 4, 8 or 16 for a vector load or store.
  uint8_t align; // The offset must be a multiple of this: the cell's size or more, at most 16.
  uint8_t scale; // Only after ir_narrow_offsets(): unless 0, operand 0 counts units of this many bytes.
  bool is_volatile;
  bool is_unchecked; // The user vouches for its bounds and alignment.
  bool is_sum;       // IR_ATOMIC: it was an accumulate, so it may join others, and its result is not used.
  bool moves_bytes;  // A pass copies or clears a whole memory, whatever the types in it.
  ir_op combine;     // IR_ATOMIC: IR_ADD, IR_AND, IR_OR, IR_XOR, IR_FADD, or a minimum or maximum.
} ir_access;

typedef enum {
  IR_GLOBAL_ID, // offset + group id * local size + local id
  IR_LOCAL_ID,
  IR_GROUP_ID,
  IR_GLOBAL_SIZE, // The range as the user gave it, not rounded up.
  IR_LOCAL_SIZE,  // The full size, in a partial group too.
  IR_GROUP_COUNT, // Rounded up.
  IR_GLOBAL_OFFSET,
  IR_RANK,
  IR_LANE // Only after ir_spread_private_memory(): the item's place in its gang.
} ir_query;

// Items that have returned take no part. Scans run in the order of the linear local id, axis 0 fastest.
typedef enum { IR_REDUCE, IR_SCAN_INCLUSIVE, IR_SCAN_EXCLUSIVE, IR_BROADCAST } ir_collective;

typedef enum {
  IR_FAULT_BOUNDS,    // An access outside its memory.
  IR_FAULT_ALIGNMENT, // An access at an offset that is not a multiple of its alignment.
  IR_FAULT_POINTER,   // An access through a null or made-up pointer, or a store to read-only memory.
  IR_FAULT_DIVISION,  // An integer division by zero.
  IR_FAULT_RECURSION, // Calls nested too deeply.
  IR_FAULT_REQUIRE    // The condition of a weft_require().
} ir_fault_kind;

// What an IR_CHECK reports. For an access, the byte offset is the check's value * scale + bias.
typedef struct {
  ir_fault_kind kind;
  source_position at;
  const ir_memory *memory; // Or NULL.
  const char *message;     // Of IR_FAULT_REQUIRE.
  bool is_write;
  uint32_t bytes; // The size of the access.
  int64_t scale, bias;
  uint32_t item_step; // Where a GPU thread takes several items: how far this one is from its first.
} ir_site;

typedef struct {
  ir_instr *first, *last;
  ir_instr *owner; // The block, loop or if; NULL for a function's body.
} ir_body;

enum {
  IR_MAY_FUSE = 1, // IR_FMUL, IR_FADD, IR_FSUB: contraction is allowed here.
  IR_NO_WRAP = 2,  // IR_ADD, IR_SUB, IR_MUL: proved never to overflow as signed integers.
  IR_REGION = 4,   // IR_BLOCK: see ir_form_regions().
  IR_RARE = 8      // IR_IF: its first arm seldom runs.
};

enum { IR_UNROLL_FULLY = INT32_MAX };

struct ir_instr {
  ir_op op;
  ir_type type;
  uint32_t id; // Unique in its function and below its `instr_count`: passes index their tables by it.
  uint32_t flags;
  source_position at;
  uint32_t count;
  ir_instr **args;
  union {
    uint64_t bits;         // IR_CONST: zero-extended; a float's own bits; a pointer as stored.
    uint32_t index;        // IR_PARAM, IR_EXTRACT, IR_PRINT
    uint32_t unroll;       // IR_LOOP: the user's hint. 0 is none, 1 forbids.
    ir_variable *variable; // IR_GET, IR_SET
    ir_memory *memory;     // IR_ADDRESS, IR_MEMORY_SIZE
    ir_access access;      // IR_LOAD to IR_ACCUMULATE
    ir_function *callee;   // IR_CALL
    ir_instr *target;      // IR_BREAK, IR_GOTO
    ir_math math;          // IR_MATH
    struct {
      ir_query what;
      uint32_t axis; // 0, 1 or 2. Past the rank, sizes are 1 and ids 0.
    } query;
    struct {
      ir_collective what;
      ir_op combine; // IR_ADD, IR_FADD, or a minimum or maximum; unused by IR_BROADCAST.
    } collective;
    struct {
      ir_site *site;
      uint32_t number; // In a lowered program: the site's place in its list, plus one.
    } check;
  };
  ir_body body, otherwise; // `otherwise` is the second arm of an IR_IF.
  ir_body *parent;
  ir_instr *previous, *next;
  ir_instr *replacement; // See ir_replace().
};

// Parameters and the result are scalars. The front end passes a vector lane by lane, and passes a struct, or
// returns a struct or vector, through a pointer to private memory. Running off the end returns zero.
struct ir_function {
  uint32_t id; // Its place in the module's list.
  const char *name;
  source_position at;
  ir_type result;
  LIST(ir_type) parameters;
  LIST(ir_variable *) variables;
  ir_body body;
  uint32_t instr_count;
  bool is_pure; // Known to have no effect, so that an unused call may be dropped, and equal calls shared.

  // Set by ir_find_uniform_calls().
  bool only_computes;         // Its result follows from its arguments, and it has no effect.
  bool is_scalar;             // Its arguments and its result are uniform.
  bool *is_uniform_parameter; // NULL if none is.
};

typedef enum {
  IR_PARAMETER_SCALAR, // Read with IR_PARAM; a narrow integer arrives extended, a bool as an IR_I32 0 or 1.
  IR_PARAMETER_BUFFER,
  IR_PARAMETER_LOCAL,
  IR_PARAMETER_BYTES // A struct or vector by value.
} ir_parameter_kind;

typedef struct {
  const char *name;
  const char *type_name; // As a signature shows it: "__global const float4 *".
  source_position at;
  ir_parameter_kind kind;
  weft_dtype dtype;      // Of the scalar, the pointee, or one lane of it. WEFT_U8 if is_opaque.
  uint32_t lanes;        // 1, or the vector's width as written (3 takes the room of 4).
  uint32_t element_size; // Of the value or pointee, in bytes.
  bool is_opaque;        // A struct, union or void.
  bool is_const;         // The pointee is const or __constant.
  bool may_size_memory;  // The source names it as a length. See ir_sizes_memory().
  ir_memory *memory;     // NULL for a scalar.
  bool reads, writes;    // What the kernel may do to `memory`. Set by ir_analyse_kernels().
  bool accumulates;      // Some of those writes are IR_ACCUMULATE. Likewise.
  size_t shadow_of; // In a derived kernel: the place, plus one, of the parameter that it shadows. Else 0.
} ir_parameter;

typedef struct {
  const char *name;
  source_position at;
  // Never called by other functions. It has one parameter for each of the kernel's, IR_VOID for those that
  // are memories.
  ir_function *entry;
  LIST(ir_parameter) parameters;
  size_t required_group[3]; // reqd_work_group_size, or zeros.
  bool is_derived;          // By ir_differentiate(), which makes every return a jump to the end.

  // Set by ir_analyse_kernels(), over all that the entry calls.
  bool cooperates;  // It has barriers, collectives or local memory, so its group size must be stated.
  bool sees_groups; // It asks for local ids, group ids, or their sizes.
  bool sees_range;  // An item can tell a launch of part of the range from one of the whole.
  bool uses_doubles;
  bool uses_atomics64;
  bool prints;
  uint64_t local_bytes; // Of its __local declarations.

  bool is_chunked; // ir_chunk_kernel() made it: each group goes through a long run of the range, in order.
} ir_kernel;

// One printf. Each conversion in `text` is C's for one scalar, with no length modifier, and takes the next
// operand: an IR_I64, already extended, for d i o u x X c; an IR_F64 otherwise. The front end has spelt out
// vector conversions and folded in strings.
typedef struct {
  const char *text;
  uint32_t count;
} ir_format;

typedef struct ir_module {
  arena *pool; // Holds the module and all that it refers to.
  LIST(ir_function *) functions;
  LIST(ir_memory *) memories;
  LIST(ir_kernel *) kernels;
  LIST(ir_format) formats;
  size_t made;        // Instructions, with those that have been removed.
  bool unchecked;     // --unchecked
  bool awaits_checks; // While it is lowered: a load may yet turn out to fault, even if its value is unused.
  bool ragged;        // --ragged
  uint64_t without;   // --without: see optimisations.h.

  // Compiles every function of a file of stdlib/gradient/ for a type, into another module of the pool.
  const struct ir_module *(*compile_rules)(arena *pool, const char *path, ir_type type);
  struct ir_rulebook *rulebook; // What has been loaded so. See gradient_rules_library.h.
} ir_module;

#define IR_EACH(instr, in_body) for (ir_instr *instr = (in_body)->first; instr; instr = instr->next)

// In bytes; 1 for IR_BOOL.
uint32_t ir_type_size(ir_type type);
uint32_t ir_cell_size(ir_cell cell);
ir_type ir_cell_type(ir_cell cell);
// The cell that holds a whole value of the type, which is not IR_BOOL.
ir_cell ir_type_cell(ir_type type);
uint32_t ir_access_bytes(const ir_access *access);
const char *ir_type_name(ir_type type);

static inline bool ir_is_float(ir_type type) { return type == IR_F32 || type == IR_F64; }
static inline bool ir_is_integer(ir_type type) { return type == IR_I32 || type == IR_I64; }
static inline bool ir_is_access(const ir_instr *instr) {
  return instr->op >= IR_LOAD && instr->op <= IR_ACCUMULATE;
}
static inline bool ir_is_construct(const ir_instr *instr) {
  return instr->op >= IR_BLOCK && instr->op <= IR_IF;
}
// Depends on its operands and the launch alone, and cannot fail: it may be moved, repeated or dropped.
static inline bool ir_is_pure(const ir_instr *instr) { return instr->op <= IR_LAST_PURE; }

static inline bool ir_is_writable(const ir_memory *memory) {
  return !memory->read_only && memory->space != IR_CONSTANT && memory->space != IR_BY_VALUE;
}
static inline bool ir_is_per_item(const ir_memory *memory) {
  return memory->space == IR_PRIVATE || memory->space == IR_STATIC;
}
static inline bool ir_has_fixed_size(const ir_memory *memory) {
  return (memory->parameter < 0 && memory->count_parameter < 0) || memory->space == IR_BY_VALUE;
}

// The memory that the instruction names, or NULL.
ir_memory *ir_memory_of(const ir_instr *instr);

// The value of an IR_CONST: an integer extended by its sign, or a float.
int64_t ir_signed_value(const ir_instr *constant);
double ir_float_value(const ir_instr *constant);

// The instruction after this one in the order of the text, entering nested bodies; NULL after the last.
ir_instr *ir_walk(const ir_instr *instr);
// The same, but past the bodies of this one.
ir_instr *ir_walk_past(const ir_instr *instr);
#define IR_WALK(instr, function) for (ir_instr *instr = (function)->body.first; instr; instr = ir_walk(instr))
// Over all that a construct holds, at any depth.
#define IR_WALK_INSIDE(instr, construct)                                                                     \
  for (ir_instr *instr = ir_walk(construct), *instr##_end = ir_walk_past(construct); instr != instr##_end;   \
       instr = ir_walk(instr))

// Whether `instr` is `construct` or lies inside it.
bool ir_within(const ir_instr *instr, const ir_instr *construct);

// The result of an operation from IR_ADD to IR_MATH, on operands held as IR_CONST holds them. Constant
// folding and the interpreter share it. IR_MAD is fused, and IR_MATH is the C library's.
uint64_t ir_evaluate(const ir_instr *instr, const uint64_t *operands);
// The same for the two-operand `combine` of an atomic or a collective.
uint64_t ir_combine(ir_op op, ir_type type, uint64_t a, uint64_t b);
// The value that `combine` leaves others unchanged with.
uint64_t ir_identity(ir_op op, ir_type type);

// Abandons the module's arena with WEFT_ERROR_INTERNAL, naming `stage`, if a rule of this header is broken.
void ir_verify(const ir_module *module, const char *stage);

void ir_print_module(text *out, const ir_module *module);
void ir_print_function(text *out, const ir_function *function);

#endif
