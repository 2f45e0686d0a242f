// Where memories lie, what pointers mean, and checked accesses.
#include "drivers/check/machine.h"

#include <string.h>

// In a stored pointer to private memory, the level of the frame lies this far up the offset.
enum { LEVEL_SHIFT = 32 };

static const uint64_t LARGEST_PRIVATE = (uint64_t)1 << (LEVEL_SHIFT - 1);

static uint64_t rounded_up(uint64_t size) {
  return (size + sizeof(check_value) - 1) / sizeof(check_value) * sizeof(check_value);
}

static uint64_t declared_size(check_machine *m, const ir_memory *memory) {
  uint64_t size = memory->size;
  bool overflows = memory->count_parameter >= 0 &&
                   __builtin_mul_overflow(size, m->launch->arguments[memory->count_parameter].bits, &size);
  if (overflows || size >= LARGEST_PRIVATE - m->declared_bytes)
    source_fail(m->pool, WEFT_ERROR_UNSUPPORTED, memory->at,
                "`%s` is too large: on `check`, a kernel's arrays must come to less than 2 GiB",
                memory->name);
  m->declared_bytes += size;
  return size;
}

static check_history *new_history(const check_machine *m, uint64_t size) {
  if (!m->subject->diagnoses) return NULL;
  shadow empty = {.size = size};
  return arena_copy(m->pool, &(check_history){empty, empty, empty, empty, empty}, sizeof(check_history));
}

static void place_local(check_machine *m, check_region *region) {
  region->bytes = arena_alloc(m->pool, region->size, 1);
  region->history = new_history(m, region->size);
  LIST_PUSH(m->pool, m->locals, region);
}

static void place_declared(check_machine *m, const ir_memory *memory) {
  check_region *region = &m->regions[memory->id];
  if (region->memory) return;
  *region = (check_region){.memory = memory, .size = declared_size(m, memory)};
  if (memory->space == IR_PRIVATE) {
    check_routine *routine = &m->code.routines[memory->owner->id];
    region->offset = routine->private_bytes;
    routine->private_bytes += rounded_up(region->size);
  } else if (memory->space == IR_STATIC) {
    region->offset = m->static_bytes;
    m->static_bytes += rounded_up(region->size);
    LIST_PUSH(m->pool, m->statics, region);
  } else if (memory->space == IR_LOCAL) {
    place_local(m, region);
  } else {
    region->bytes = memory->data ? (uint8_t *)memory->data : arena_alloc(m->pool, region->size, 1);
  }
}

// Only a buffer that is written can race. One that is passed twice has one history.
static void watch_buffer(check_machine *m, size_t written) {
  const ir_kernel *kernel = m->subject->kernel;
  const driver_memory *buffer = &m->launch->arguments[written].memory;
  check_history *history = new_history(m, buffer->size);
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const driver_memory *other = &m->launch->arguments[i].memory;
    if (kernel->parameters.items[i].kind == IR_PARAMETER_BUFFER && other->host == buffer->host &&
        other->size <= buffer->size)
      m->regions[kernel->parameters.items[i].memory->id].history = history;
  }
}

static void place_arguments(check_machine *m) {
  const ir_kernel *kernel = m->subject->kernel;
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_memory *memory = kernel->parameters.items[i].memory;
    if (!memory) continue;
    const driver_memory *given = &m->launch->arguments[i].memory;
    m->regions[memory->id] = (check_region){.memory = memory, .size = given->size, .bytes = given->host};
    if (memory->space == IR_LOCAL) place_local(m, &m->regions[memory->id]);
  }
  for (size_t i = 0; i < kernel->parameters.count; i++) {
    const ir_parameter *parameter = &kernel->parameters.items[i];
    if (parameter->kind == IR_PARAMETER_BUFFER && parameter->writes) watch_buffer(m, i);
  }

  const ir_memory *log = m->subject->log;
  if (log)
    m->regions[log->id] = (check_region){
        .memory = log, .size = IR_LOG_WORDS * sizeof(uint64_t), .bytes = (uint8_t *)m->report->log};
}

void check_place_memories(check_machine *m) {
  const ir_module *module = m->subject->module;
  m->regions = ARENA_ARRAY(m->pool, check_region, module->memories.count + 1);
  place_arguments(m);
  for (size_t i = 0; i < module->memories.count; i++)
    if (module->memories.items[i]->named_in_data) place_declared(m, module->memories.items[i]);
  for (size_t i = 0; i < m->code.steps.count; i++) {
    const check_step *step = &m->code.steps.items[i];
    if (step->op == IR_ADDRESS || step->op == IR_MEMORY_SIZE) place_declared(m, step->instr->memory);
    if (step->instr && ir_is_access(step->instr) && step->instr->access.memory)
      place_declared(m, step->instr->access.memory);
  }
}

static const check_region *region_of(const check_machine *m, check_value pointer) {
  bool exists = pointer.memory <= m->subject->module->memories.count && m->regions[pointer.memory].memory;
  return exists ? &m->regions[pointer.memory] : NULL;
}

enum { INNERMOST = -1 };

static const check_frame *find_frame(const check_machine *m, const ir_function *function, int level) {
  for (size_t i = m->item->frames.count; i-- > 0;) {
    const check_frame *frame = &m->item->frames.items[i];
    if (frame->routine->function == function && (level == INNERMOST || frame->level == level)) return frame;
  }
  return NULL;
}

check_value check_address(const check_machine *m, const ir_memory *memory) {
  check_value pointer = {.memory = (uint16_t)memory->id};
  const check_frame *frame = memory->space == IR_PRIVATE ? find_frame(m, memory->owner, INNERMOST) : NULL;
  if (frame) {
    pointer.level = frame->level;
    pointer.serial = frame->serial;
  }
  return pointer;
}

uint64_t check_pointer_bits(check_value pointer) {
  return ((uint64_t)pointer.memory << IR_POINTER_SHIFT) + ((uint64_t)pointer.level << LEVEL_SHIFT) +
         pointer.bits;
}

// Takes the nearest multiple of 2^shift out of *bits, and leaves a signed remainder.
static uint16_t take_above(uint64_t *bits, int shift) {
  uint16_t above = (uint16_t)((*bits + ((uint64_t)1 << (shift - 1))) >> shift);
  *bits -= (uint64_t)above << shift;
  return above;
}

check_value check_pointer(const check_machine *m, uint64_t bits) {
  check_value pointer = {.bits = bits};
  pointer.memory = take_above(&pointer.bits, IR_POINTER_SHIFT);
  const check_region *region = region_of(m, pointer);
  if (!region || region->memory->space != IR_PRIVATE) return pointer;

  check_value nested = pointer;
  nested.level = take_above(&nested.bits, LEVEL_SHIFT);
  return find_frame(m, region->memory->owner, nested.level) ? nested : pointer;
}

static uint8_t *start_of(check_machine *m, const check_region *region, check_value pointer) {
  const ir_memory *memory = region->memory;
  if (memory->space == IR_STATIC) return m->item->stack + region->offset;
  if (memory->space != IR_PRIVATE) return region->bytes;

  const check_frame *frame = find_frame(m, memory->owner, pointer.level);
  if (!frame || (pointer.serial && pointer.serial != frame->serial)) {
    const char *message =
        arena_format(m->pool, "access to `%s` through a pointer after `%s` has returned, by item %s",
                     memory->name, memory->owner->name, check_item_name(m, m->item->number));
    check_fail(m, check_blame(m, m->item, m->step), message, NULL, NULL);
  }
  return m->item->stack + frame->base + frame->routine->slots * sizeof(check_value) + region->offset;
}

static bool is_writable(const ir_memory *memory) {
  return !memory->read_only && memory->space != IR_CONSTANT && memory->space != IR_BY_VALUE;
}

// The region that the current step may touch through this pointer.
static const check_region *checked_region(check_machine *m, check_value pointer) {
  const ir_instr *instr = m->step->instr;
  const check_region *region = region_of(m, pointer);
  bool is_write = instr->op != IR_LOAD;
  uint32_t bytes = ir_access_bytes(&instr->access);

  ir_fault_kind kind = IR_FAULT_POINTER;
  if (region && (!is_write || is_writable(region->memory))) {
    bool is_inside = bytes <= region->size && pointer.bits <= region->size - bytes;
    if (is_inside && (pointer.bits & (instr->access.align - 1U)) == 0) return region;
    kind = is_inside ? IR_FAULT_ALIGNMENT : IR_FAULT_BOUNDS;
  }
  ir_site site = {.kind = kind,
                  .memory = region ? region->memory : NULL,
                  .is_write = is_write,
                  .bytes = bytes,
                  .scale = 1};
  check_fault(m, site, (int64_t)pointer.bits);
}

// Hosts are little-endian, as the kernel language says that every device is.
static uint64_t read_bits(const uint8_t *from, ir_cell cell) {
  uint64_t bits = 0;
  memcpy(&bits, from, ir_cell_size(cell));
  if (cell == IR_CELL_I8) return (uint32_t)(int8_t)bits;
  if (cell == IR_CELL_I16) return (uint32_t)(int16_t)bits;
  return bits;
}

// What an atomic step leaves in a cell that held `old`.
static uint64_t updated(const check_step *step, const check_value *slots, uint64_t old) {
  const ir_access *access = &step->instr->access;
  ir_type type = ir_cell_type(access->cell);
  uint64_t operand = slots[step->args[1]].bits;
  switch (step->op) {
  case IR_EXCHANGE: return operand;
  case IR_COMPARE_EXCHANGE: return old == operand ? slots[step->args[2]].bits : old;
  case IR_ACCUMULATE: return ir_combine(ir_is_float(type) ? IR_FADD : IR_ADD, type, old, operand);
  default: return ir_combine(access->combine, type, old, operand);
  }
}

void check_access(check_machine *m, check_value *slots) {
  const check_step *step = m->step;
  const ir_access *access = &step->instr->access;
  check_value pointer = slots[step->args[0]];
  if (access->memory) {
    pointer = check_address(m, access->memory);
    pointer.bits = slots[step->args[0]].bits;
  }
  const check_region *region = checked_region(m, pointer);
  uint8_t *start = start_of(m, region, pointer);

  uint32_t size = ir_cell_size(access->cell);
  for (uint32_t lane = 0; lane < access->lanes; lane++) {
    uint64_t offset = pointer.bits + (uint64_t)lane * size;
    if (step->op == IR_STORE) {
      check_value value = slots[step->instr->args[1 + lane]->id];
      uint64_t bits = access->cell == IR_CELL_PTR ? check_pointer_bits(value) : value.bits;
      if (region->history) check_note_access(m, region, offset, memcmp(start + offset, &bits, size) != 0);
      memcpy(start + offset, &bits, size);
      continue;
    }
    if (region->history) check_note_access(m, region, offset, step->op != IR_LOAD);
    uint64_t old = read_bits(start + offset, access->cell);
    if (step->op == IR_LOAD) {
      slots[step->other + lane] =
          access->cell == IR_CELL_PTR ? check_pointer(m, old) : (check_value){.bits = old};
    } else {
      uint64_t bits = updated(step, slots, old);
      memcpy(start + offset, &bits, size);
      slots[step->result].bits = old;
    }
  }
}
