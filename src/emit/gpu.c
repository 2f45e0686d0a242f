// The outline of a GPU program: its types, memories and functions.
#include "base/embedded.h"
#include "emit/gpu_printer.h"
#include "ir/passes.h"

#include <inttypes.h>

// Downstream compilers turn small arrays into registers, where an unset element need not keep one value
// between its check and its use as an index.
enum { ZEROED_PRIVATE_BYTES = 256, WORDS_PER_LINE = 8 };
enum { LARGEST_ROOMY_KERNEL = 200 };

size_t gpu_parameter_words(const ir_parameter *parameter) {
  if (parameter->kind == IR_PARAMETER_BYTES)
    return parameter->element_size ? (parameter->element_size + 7) / 8 : 1;
  return parameter->kind == IR_PARAMETER_LOCAL ? 2 : 1;
}

static uint64_t padded_size(const ir_memory *memory) {
  return memory->size ? (memory->size + 15) / 16 * 16 : 16;
}

static const char *array(gpu_printer *p, const ir_memory *memory) {
  uint64_t words = memory->size ? (memory->size + 3) / 4 : 1;
  return arena_format(p->pool, "u32 m%" PRIu32 "[%" PRIu64 "] ALIGNED(%" PRIu32 ")", memory->id, words,
                      memory->align < 4 ? 4 : memory->align);
}

static void print_constant(gpu_printer *p, const ir_memory *memory) {
  text_format(p->out, "CONSTANT_DATA %s = {", array(p, memory));
  if (!memory->data || !memory->size) text_add(p->out, "0");
  for (uint64_t at = 0; memory->data && at < memory->size; at += 4) {
    uint32_t word = 0;
    for (uint64_t k = 0; k < 4 && at + k < memory->size; k++) word |= (uint32_t)memory->data[at + k] << 8 * k;
    text_format(p->out, "%s0x%" PRIx32 ",", at / 4 % WORDS_PER_LINE ? " " : "\n  ", word);
  }
  text_add(p->out, "};\n");
}

static void print_launch_type(gpu_printer *p, gpu_code *code) {
  const ir_kernel *kernel = p->program->kernel;
  gpu_line(p, "typedef struct {");
  gpu_line(p, "  u64 size[3], offset[3], group_count[3], rank, first_group[3], first_item[3];");
  code->word_count = sizeof(gpu_header) / 8;
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_parameter *parameter = &kernel->parameters.items[i];
    code->word_count += gpu_parameter_words(parameter);
    if (parameter->kind == IR_PARAMETER_SCALAR) {
      ir_type type = kernel->entry->parameters.items[i];
      p->needs.doubles |= type == IR_F64;
      gpu_line(p, "  %s p%zu ALIGNED(8);", ir_type_name(type), i);
    } else if (parameter->kind == IR_PARAMETER_BYTES) {
      gpu_line(p, "  u64 p%zu[%zu];", i, gpu_parameter_words(parameter));
    } else {
      gpu_line(p, parameter->kind == IR_PARAMETER_LOCAL ? "  u64 p%zu, at%zu;" : "  u64 p%zu;", i, i);
    }
  }
  gpu_line(p, "} launch_words;\n");
}

// What every function of an item can reach.
static void print_context_type(gpu_printer *p) {
  gpu_line(p, "typedef struct {");
  gpu_line(p, "  fault_context fault;");
  if (p->is_serial) gpu_line(p, "  u32 lane;");
  for (size_t i = 0; i < p->program->memories.count; i++) {
    const ir_memory *memory = p->program->memories.items[i];
    if (memory->space == IR_STATIC) gpu_line(p, "  %s;", array(p, memory));
  }
  if (p->program->log) gpu_line(p, "  GLOBAL char *m%" PRIu32 ";", p->program->log->id);
  gpu_line(p, "} item_context;\n");
}

static void print_private_memories(gpu_printer *p, const ir_function *function) {
  for (size_t i = 0; i < p->program->memories.count; i++) {
    const ir_memory *memory = p->program->memories.items[i];
    if (memory->space != IR_PRIVATE || memory->owner != function) continue;
    bool is_zeroed = !p->program->module->unchecked && memory->size <= ZEROED_PRIVATE_BYTES;
    gpu_line(p, "%s%s;", array(p, memory), is_zeroed ? " = {0}" : "");
  }
}

static void print_function(gpu_printer *p, const ir_function *function) {
  p->needs.doubles |= function->result == IR_F64;
  text_format(p->out, "%s %s function%" PRIu32 "(item_context *item",
              p->stays_apart[function->id] ? "FUNCTION_APART" : "FUNCTION", ir_type_name(function->result),
              function->id);
  for (size_t i = 0; i < function->parameters.count; i++) {
    p->needs.doubles |= function->parameters.items[i] == IR_F64;
    text_format(p->out, ", %s p%zu", ir_type_name(function->parameters.items[i]), i);
  }
  text_add(p->out, ") {\n");
  p->depth++;
  print_private_memories(p, function);
  gpu_print_body(p, function);
  p->depth--;
  gpu_line(p, "}\n");
}

// `restrict` lets a compiler move accesses across barriers and fences, so it cannot be promised of a buffer
// that items may talk through.
static void print_pointer_parameter(gpu_printer *p, const ir_memory *memory) {
  bool is_written = p->program->kernel->parameters.items[memory->parameter].writes;
  bool is_alone = !p->program->variant.overlap && !(is_written && p->communicates);
  if (memory->space == IR_LOCAL) {
    text_format(p->out, ",\n    LOCAL aligned_bytes *m%" PRIu32, memory->id);
  } else {
    text_format(p->out, ",\n    GLOBAL %schar *%sm%" PRIu32, is_alone && !is_written ? "const " : "",
                is_alone ? "RESTRICT " : "", memory->id);
  }
}

// Left to itself, ptxas holds a small kernel to the registers that let the most threads run. A loop gains
// more from having several turns' loads in flight.
static bool wants_registers(const ir_program *program) {
  const ir_function *entry = program->kernel->entry;
  if (program->module->functions.count > 1 || ir_function_size(entry) > LARGEST_ROOMY_KERNEL) return false;
  IR_WALK (instr, entry) {
    if (gpu_is_global_load(instr) && gpu_loop_around(instr)) return true;
  }
  return false;
}

static void print_entry_signature(gpu_printer *p, gpu_code *code) {
  const ir_program *program = p->program;
  const uint32_t *group = p->threads;
  if (group[0])
    gpu_line(p, "ENTRY_FOR_GROUP(%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")", group[0], group[1], group[2]);
  code->wants_registers =
      !group[0] && p->dialect->takes_ptx && gpu_optimises(p, IR_OPT_ROOMY_LOOPS) && wants_registers(program);
  if (!group[0])
    gpu_line(p, "%sENTRY_UP_TO(%d)", code->wants_registers ? "ROOMY_" : "", GPU_FREE_GROUP_ITEMS);
  text_add(p->out, GPU_ENTRY_NAME "(const launch_words launch");
  if (program->sites.count) text_add(p->out, ", FAULT_PARAMETERS");
  if (program->log) text_add(p->out, ", GLOBAL char *log_words");
  for (size_t i = 0; i < program->memories.count; i++) {
    const ir_memory *memory = program->memories.items[i];
    bool is_pointer =
        memory->space == IR_GLOBAL || (memory->space == IR_LOCAL && !p->dialect->static_local_bytes);
    if (memory->parameter < 0 || !is_pointer) continue;
    LIST_PUSH(p->pool, code->pointers, (uint32_t)memory->parameter);
    print_pointer_parameter(p, memory);
  }
  text_add(p->out, ") {\n");
}

static void print_local_memories(gpu_printer *p, gpu_code *code) {
  uint64_t limit = p->dialect->static_local_bytes;
  for (size_t i = 0; i < p->program->memories.count; i++) {
    const ir_memory *memory = p->program->memories.items[i];
    if (memory->space != IR_LOCAL) continue;
    if (memory->parameter >= 0) {
      if (limit)
        gpu_line(p, "char *m%" PRIu32 " = dynamic_local + (u32)launch.at%d;", memory->id, memory->parameter);
    } else if (limit && code->local_bytes > limit) {
      gpu_line(p, "char *m%" PRIu32 " = dynamic_local + %" PRIu64 ";", memory->id, code->dynamic_bytes);
      code->dynamic_bytes += padded_size(memory);
    } else {
      gpu_line(p, "LOCAL_DATA %s;", array(p, memory));
    }
  }
}

// This lets the compiler move a record's members in one access. It costs the read-only loads, so other
// buffers go without.
static void print_alignments(gpu_printer *p) {
  const ir_function *entry = p->program->kernel->entry;
  ir_uniformity group = ir_find_uniformity(p->pool, entry, IR_ACROSS_GROUP, NULL);
  const ir_shape *strides = gpu_find_strides(p->pool, entry, &group, 0);
  bool *is_printed = ARENA_ARRAY(p->pool, bool, p->program->module->memories.count + 1);
  IR_WALK (instr, entry) {
    if (gpu_pattern_of(strides, instr) != GPU_PICKS_MEMBER || is_printed[instr->access.memory->id]) continue;
    is_printed[instr->access.memory->id] = true;
    gpu_line(p, "ASSUME_ALIGNED(m%" PRIu32 ", %d);", instr->access.memory->id, GPU_MAX_ACCESS_BYTES);
  }
}

static void print_entry(gpu_printer *p, gpu_code *code) {
  const ir_program *program = p->program;
  const ir_function *entry = program->kernel->entry;
  print_entry_signature(p, code);
  p->depth++;
  print_local_memories(p, code);
  print_private_memories(p, entry);
  gpu_line(p, "item_context context, *const item = &context;");
  if (program->log) gpu_line(p, "item->m%" PRIu32 " = log_words;", program->log->id);
  if (program->sites.count) {
    gpu_line(p, "START_CHECKS();");
    p->waits = gpu_find_waits(p->pool, entry);
  }
  if (p->waits && p->has_barriers && !p->dialect->target.stops_at_fault) {
    gpu_line(p, "LOCAL_DATA u32 group_leaves;");
    code->local_bytes += sizeof(uint32_t);
  }
  if (p->dialect->takes_ptx && !program->variant.unaligned && gpu_optimises(p, IR_OPT_ALIGNED_BUFFERS))
    print_alignments(p);
  if (p->dialect->takes_ptx && gpu_optimises(p, IR_OPT_GPU_PREFETCH))
    p->prefetches = gpu_plan_prefetches(program);
  gpu_print_body(p, entry);
  p->depth--;
  gpu_line(p, "}");
}

static void survey(gpu_printer *p, gpu_code *code) {
  IR_WALK (instr, p->program->kernel->entry) {
    p->has_barriers |= instr->op == IR_BARRIER;
    p->communicates |= (instr->op >= IR_ATOMIC && instr->op <= IR_BARRIER) ||
                       (ir_is_access(instr) && instr->access.is_volatile);
  }
  for (size_t i = 0; i < p->program->memories.count; i++) {
    const ir_memory *memory = p->program->memories.items[i];
    if (memory->parameter >= 0) continue;
    if (memory->space == IR_LOCAL) code->local_bytes += padded_size(memory);
    if (memory->space == IR_CONSTANT) code->constant_bytes += padded_size(memory);
    if (ir_is_per_item(memory)) code->private_bytes += padded_size(memory);
  }
}

static void print_program(gpu_printer *p, gpu_code *code) {
  const ir_program *program = p->program;
  print_launch_type(p, code);
  print_context_type(p);
  for (size_t i = 0; i < program->memories.count; i++)
    if (program->memories.items[i]->space == IR_CONSTANT) print_constant(p, program->memories.items[i]);
  for (size_t i = 0; i + 1 < program->module->functions.count; i++)
    print_function(p, program->module->functions.items[i]);
  print_entry(p, code);
}

static void print_cell_types(const gpu_printer *p, text *out) {
  for (ir_cell cell = 0; cell < IR_CELL_PTR; cell++) {
    for (uint32_t lanes = 1; lanes <= GPU_MAX_ACCESS_BYTES; lanes *= 2) {
      if (!(p->lanes_used[cell] & lanes)) continue;
      const char *name = arena_format(p->pool, "%sx%" PRIu32, gpu_cell_name(cell), lanes);
      if (lanes == 1) text_format(out, "typedef %s MAY_ALIAS %s;\n", gpu_cell_name(cell), name);
      if (lanes > 1) p->dialect->declare_vector(out, name, cell, lanes);
    }
  }
}

static void print_geometry(const ir_variant *variant, text *out) {
  text_format(out, "\ntypedef %s index;\n", variant->wide ? "u64" : "u32");
  for (int axis = 0; axis < 3; axis++) {
    char name = "xyz"[axis];
    if (variant->group[axis]) text_format(out, "#define GROUP_%c %" PRIu32 "\n", name, variant->group[axis]);
    if (!variant->group[axis]) text_format(out, "#define GROUP_%c THREAD_COUNT(%c)\n", name, name);
  }
  text_add(out, "\n");
}

static void shape_for_threads(gpu_printer *p, ir_program *program, gpu_code *code) {
  p->is_serial = p->dialect->avoids_barriers && program->kernel->cooperates;
  if (p->is_serial) gpu_serialise_groups(program);
  gpu_bundle bundle = p->is_serial ? (gpu_bundle){1, 0} : gpu_plan_bundle(program);
  if (bundle.items > 1) gpu_bundle_items(program, bundle);
  for (int axis = 0; axis < 3; axis++) code->threads[axis] = p->is_serial ? 1 : program->variant.group[axis];
  code->threads[bundle.axis] /= bundle.items;
  code->bundle_axis = bundle.axis;
  for (size_t i = 0; p->dialect->target.stops_at_fault && i < program->module->functions.count; i++) {
    ir_function *function = program->module->functions.items[i];
    if (gpu_optimises(p, IR_OPT_ARM_CHECKS)) gpu_lift_arm_checks(program->module, function);
    if (gpu_optimises(p, IR_OPT_LATE_CHECKS)) gpu_defer_loop_checks(program->module, function);
    if (gpu_optimises(p, IR_OPT_MERGED_CHECKS)) gpu_merge_checks(program, function);
  }
}

gpu_code gpu_emit(arena *pool, const gpu_dialect *dialect, const ir_module *module, const ir_kernel *kernel,
                  const ir_variant *variant) {
  ir_program *lowered = ir_lower(pool, module, kernel, variant, &dialect->target);
  gpu_code code = {.program = lowered};
  text program = {.pool = pool};
  gpu_printer p = {
      .pool = pool, .dialect = dialect, .program = lowered, .threads = code.threads, .out = &program};
  shape_for_threads(&p, lowered, &code);
  survey(&p, &code);
  gpu_plan_calls(&p);
  print_program(&p, &code);

  text shared = {.pool = pool};
  gpu_print_shared_operations(&p, &shared);

  // Only now is it known what the program needs ahead of it.
  text source = {.pool = pool};
  dialect->prelude(&source, p.needs);
  text_add(&source, embedded_text(dialect->takes_ptx ? "targets/ptx.h" : "targets/opencl_portable.cl"));
  print_geometry(&lowered->variant, &source);
  if (p.keeps_calls) text_add(&source, "#define KEEPS_CALLS\n");
  text_add(&source, embedded_text("targets/gpu.h"));
  if (p.is_serial) text_add(&source, embedded_text("targets/opencl_serial.cl"));
  text_add(&source, "\n");
  print_cell_types(&p, &source);
  text_add(&source, text_string(&shared));
  text_add(&source, text_string(&program));
  code.source = text_string(&source);
  return code;
}
