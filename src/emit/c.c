// The CPU's last passes, and the outline of the source.
#include "base/embedded.h"
#include "base/processor.h"
#include "emit/c_printer.h"
#include "ir/passes.h"

#include <inttypes.h>

enum { SCRATCH_ALIGNMENT = 64 };
static const uint64_t most_scratch_bytes = UINT64_C(1) << 31;

static const struct {
  uint32_t register_bytes;
  const char *preludes[10];
} isas[] = {
    [C_ISA_BASELINE] = {16,
                        {"scalar", "registers", "vector_masks", "generic", "neon", "maths", "accesses",
                         "entry"}},
    [C_ISA_AVX2] = {32,
                    {"scalar", "registers", "vector_masks", "generic", "avx2", "maths", "accesses", "entry"}},
    [C_ISA_AVX512] = {64,
                      {"scalar", "registers", "bit_masks", "generic", "avx512", "maths", "accesses",
                       "entry"}},
};

// The source arrives optimised and in whole registers, so most of GCC's -O2 only costs time. The baseline
// keeps it, for the prelude's loops over lanes. Without -fexpensive-optimizations there is no vzeroupper.
const char *const *emit_c_flags(c_isa isa, bool is_clang) {
#define COMMON                                                                                               \
  "-w", "-pipe", "-std=gnu11", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno"
#define GCC COMMON, "-fno-tree-ter", "-ftrack-macro-expansion=0", "-fira-region=one"
#define LEAN_GCC                                                                                             \
  GCC, "-O1", "-fexpensive-optimizations", "-fcaller-saves", "-freorder-blocks-algorithm=stc",               \
      "-falign-loops", "-fno-thread-jumps", "-fno-tree-dse", "-fno-dse", "-fno-ipa-pure-const"
#define CLANG COMMON, "-O2", "-fbracket-depth=8192"
#define AVX2 "-mavx2", "-mfma", "-mbmi", "-mtune=haswell"
#define AVX512                                                                                               \
  "-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mfma", "-mbmi", "-mtune=skylake-avx512",          \
      "-mprefer-vector-width=512"
  static const char *const flags[3][2][32] = {
      {{GCC, "-O2"}, {CLANG}}, {{LEAN_GCC, AVX2}, {CLANG, AVX2}}, {{LEAN_GCC, AVX512}, {CLANG, AVX512}}};
  return flags[isa][is_clang];
}

static uint64_t aligned(uint64_t bytes) {
  return (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
}

static void print_constant(c_printer *p, const ir_memory *memory) {
  // A small table is loaded whole, into registers.
  uint64_t size = memory->size < C_TABLE_BYTES ? C_TABLE_BYTES : memory->size;
  text_format(&p->out, "static const char mem%u[%" PRIu64 "] __attribute__((aligned(64))) = \"", memory->id,
              size);
  for (uint64_t k = 0; memory->data && k < memory->size; k++)
    text_format(&p->out, "%s\\%o", k % 32 ? "" : "\"\n  \"", memory->data[k]);
  text_add(&p->out, "\";\n");
}

// Returns the bytes of the group's own local memory.
static uint64_t place_memories(c_printer *p) {
  uint64_t group_bytes = 0;
  p->places = ARENA_ARRAY(p->pool, uint64_t, p->program->module->memories.count + 1);
  p->declared_in = ARENA_ARRAY(p->pool, const ir_body *, p->program->module->memories.count + 1);
  for (size_t k = 0; k < p->program->memories.count; k++) {
    const ir_memory *memory = p->program->memories.items[k];
    if (memory->space == IR_CONSTANT) print_constant(p, memory);
    if (memory->parameter >= 0 || memory->space == IR_CONSTANT || memory->space == IR_GLOBAL) continue;
    uint64_t *end = memory->space == IR_LOCAL ? &group_bytes : &p->gang_bytes;
    p->places[memory->id] = *end;
    *end += aligned(memory->size);
  }
  return group_bytes;
}

static void take_up(c_printer *p, const ir_function *function) {
  ir_across across = function == p->program->kernel->entry ? IR_ACROSS_GANG : IR_ACROSS_CALL;
  p->function = function;
  p->shapes = ir_find_uniformity(p->pool, function, p->gang == 1 ? IR_ACROSS_ONE : across, NULL);
  p->mask_sizes = ARENA_ARRAY(p->pool, uint8_t, function->instr_count);
  c_find_records(p);
  p->wants_tiles = c_wants_tiles(p);
  text_add(&p->out, "\n");
}

static const char *passed_type(c_printer *p, ir_type type, bool is_vector) {
  return is_vector ? c_vector_type(p, type) : type == IR_BOOL ? "_Bool" : ir_type_name(type);
}

// It returns whether the launch must stop.
static void print_function(c_printer *p) {
  const ir_function *function = p->function;
  text parameters = {.pool = p->pool};
  if (c_is_vector_code(p, function)) text_format(&parameters, ", const mask%u *running", p->mask_size);
  for (size_t k = 0; k < function->parameters.count; k++) {
    bool is_vector = c_takes_vector(p, function, k);
    text_format(&parameters, ", const %s %sp%zu", passed_type(p, function->parameters.items[k], is_vector),
                is_vector ? "*" : "", k);
  }
  if (function->result)
    text_format(&parameters, ", %s *returned",
                passed_type(p, function->result, c_is_vector_code(p, function)));

  c_open(p, "static __attribute__((noinline)) int function%u(context *c%s) ", function->id,
         text_string(&parameters));
  c_line(p, "BEGIN_FUNCTION");
  if (c_is_vector_code(p, function)) {
    C_EACH_REGISTER (r, p, p->mask_size) c_line(p, "mask%u m_%u = running[%u];", p->mask_size, r, r);
  }
  c_print_shared_memories(p);
  c_print_gang_memories(p, &function->body);
  c_print_variables(p);
  c_print_body(p, &function->body);
  c_line(p, "END_FUNCTION");
  c_close(p);
}

static uint64_t cost_of(const ir_program *program) {
  uint64_t cost = 1;
  for (size_t k = 0; k < program->module->functions.count; k++) {
    IR_WALK (instr, program->module->functions.items[k]) {
      if (instr->op == IR_LOOP || instr->op == IR_CALL) return UINT64_MAX;
      cost += instr->op == IR_MATH ? 50 : instr->op != IR_CONST;
    }
  }
  return cost;
}

static bool divides_integers(const ir_program *program) {
  for (size_t k = 0; k < program->module->functions.count; k++) {
    IR_WALK (instr, program->module->functions.items[k]) {
      if (instr->op >= IR_SDIV && instr->op <= IR_UREM) return true;
    }
  }
  return false;
}

// Chooses the gang, and shapes the program for it.
static void prepare(c_printer *p, ir_program *program, bool spans_rows) {
  ir_module *module = program->module;
  if (spans_rows) ir_flatten_group(program);
  for (size_t k = 0; k < module->functions.count; k++) {
    if (ir_optimises(module, IR_OPT_SHARED_ARMS)) ir_share_arms(program, module->functions.items[k]);
    if (ir_optimises(module, IR_OPT_SIGNS)) ir_fold_signs(module, module->functions.items[k]);
    if (ir_optimises(module, IR_OPT_TWIN_COUNTERS)) ir_twin_counters(program, module->functions.items[k]);
    ir_narrow_offsets(program, module->functions.items[k]);
    ir_clean(program, module->functions.items[k]);
  }
  p->gang = c_choose_gang(program, p->register_bytes, &p->mask_size);
  if (p->gang > 1 && ir_optimises(module, IR_OPT_STRAIGHTENING)) ir_straighten_indices(program, p->gang);
  if (p->gang > 1) ir_spread_private_memory(program, p->gang);
  ir_form_regions(program);
  if (p->gang > 1) ir_find_uniform_calls(program);
  ir_list_contents(program);
}

c_code emit_c(arena *pool, const ir_module *module, const ir_kernel *kernel, const ir_variant *variant,
              c_isa isa, ir_maths_finder *find_maths) {
  c_printer p = {.pool = pool, .out = {.pool = pool}, .register_bytes = isas[isa].register_bytes};
  bool spans_rows = variant->group[0] < p.register_bytes / 4 && ir_group_items(variant) > variant->group[0];
  // Otherwise the loops over a partial group just stop short.
  bool runs_whole_groups = kernel->cooperates || spans_rows;
  ir_target target = {.find_maths = find_maths,
                      .has_fma = isa != C_ISA_BASELINE || PROCESSOR_ALWAYS_FUSES,
                      .has_scaling = isa == C_ISA_AVX512,
                      .stack_bytes = IR_CPU_STACK_BYTES,
                      .runs_surplus_items = runs_whole_groups,
                      .stops_at_fault = true};
  ir_program *program = ir_lower(pool, module, kernel, variant, &target);
  p.program = program;
  prepare(&p, program, spans_rows);
  c_find_streamed(&p);

  c_line(&p, "#define REGISTER_BYTES %u\n#define GANG %u\n#define SPANS_ROWS %d", p.register_bytes, p.gang,
         spans_rows);
  for (size_t k = 0; k < COUNT_OF(isas[isa].preludes) && isas[isa].preludes[k]; k++)
    text_add(&p.out, embedded_text(C_TEXT(&p, "targets/cpu/%s.h", isas[isa].preludes[k])));
  if (divides_integers(program)) text_add(&p.out, embedded_text("targets/cpu/division.h"));
  uint64_t group_bytes = place_memories(&p);
  text outline = p.out;

  p.out = (text){.pool = pool};
  for (size_t k = 0; k < program->module->functions.count; k++) {
    take_up(&p, program->module->functions.items[k]);
    if (p.function == program->kernel->entry)
      c_print_entry(&p, runs_whole_groups);
    else
      print_function(&p);
  }

  const uint32_t *group = program->variant.group;
  uint64_t gangs = kernel->cooperates ? (uint64_t)(group[0] + p.gang - 1) / p.gang * group[1] * group[2] : 1;
  uint64_t scratch_bytes = group_bytes + gangs * aligned(p.gang_bytes);
  if (scratch_bytes > most_scratch_bytes)
    source_fail(pool, WEFT_ERROR_UNSUPPORTED, kernel->at,
                "a group of `%s` needs %" PRIu64
                " bytes of private and local memory; the limit on cpu is %" PRIu64,
                kernel->name, scratch_bytes, most_scratch_bytes);
  if (p.gathers && ir_optimises(module, IR_OPT_SINGLE_LOADS))
    text_add(&outline, embedded_text("targets/cpu/gathers.h"));
  if (p.streams) text_add(&outline, embedded_text("targets/cpu/streaming.h"));
  text_format(&outline, "#define GROUP_BYTES %" PRIu64 "\n#define GANG_BYTES %" PRIu64 "\n%s", group_bytes,
              aligned(p.gang_bytes), text_string(&p.out));
  return (c_code){text_string(&outline), program, scratch_bytes, p.gang, cost_of(program), p.wants_tiles};
}
