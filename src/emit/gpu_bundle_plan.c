// Whether a thread should take several items, and which. gpu_bundle.c does the rewriting.
#include "emit/gpu_printer.h"
#include "ir/passes.h"

enum {
  WARP_THREADS = 32,
  LEAST_THREADS = 64,           // A unit holds only so many groups.
  LOCAL_BYTES_PER_THREAD = 128, // With more, local memory limits the threads that a unit holds.
  // Past these sizes there is enough work to hide the loads, and the registers would run out.
  MATH_SIZE = 24,
  LARGEST_LOOSE_KERNEL = 120,
  LARGEST_COOPERATING_KERNEL = 400,
  LARGEST_FILTER = 480,
  MOST_VARYING_VARIABLES = 12
};

// Items that run one after another must not wait on each other, and they have no private memory of their own.
static bool allows_bundles(const ir_program *program, const ir_uniformity *shapes, const ir_instr *instr) {
  if (instr->op == IR_CALL || instr->op == IR_FENCE || instr->op == IR_RETURN) return false;
  if (instr->op == IR_BARRIER) return !gpu_may_part(shapes, instr);
  if (instr->op == IR_LOOP)
    return program->kernel->cooperates && !shapes->parks[instr->id] && !shapes->leaks[instr->id];
  if (!ir_is_access(instr)) return true;
  ir_space space = instr->access.memory->space;
  return !instr->access.is_volatile && space != IR_PRIVATE && space != IR_STATIC;
}

// The device's compiler unrolls a loop with no barrier or check, and so overlaps the loads of several turns.
static bool is_in_plain_loop(const ir_instr *instr) {
  const ir_instr *loop = gpu_loop_around(instr);
  if (!loop) return false;
  IR_WALK_INSIDE (inner, loop) {
    if (inner->op == IR_BARRIER || inner->op == IR_CHECK) return false;
  }
  return true;
}

// Many loads, of which a good part are weights that every item reads. A bundle reads those once.
static bool is_filter(const ir_function *entry, const ir_uniformity *shapes) {
  enum { LEAST_WEIGHTS = 8 };
  size_t loads = 0, weights = 0;
  IR_WALK (instr, entry) {
    if (!gpu_is_global_load(instr)) continue;
    loads++;
    weights += ir_is_uniform(shapes->values[instr->id]);
  }
  return weights >= LEAST_WEIGHTS && 3 * weights >= loads;
}

static size_t largest_bundled(const ir_kernel *kernel, const ir_uniformity *shapes) {
  if (kernel->cooperates) return LARGEST_COOPERATING_KERNEL;
  return is_filter(kernel->entry, shapes) ? LARGEST_FILTER : LARGEST_LOOSE_KERNEL;
}

static bool gains_from_bundles(const ir_program *program, const ir_uniformity *shapes,
                               const ir_shape *along_row) {
  const ir_function *entry = program->kernel->entry;
  size_t size = ir_function_size(entry);
  size_t variables = 0;
  bool waits_for_loads = false;
  IR_WALK (instr, entry) {
    if (!allows_bundles(program, shapes, instr)) return false;
    // Interleaving would keep a record's members from being stored at once.
    if (instr->op == IR_STORE && gpu_pattern_of(along_row, instr) == GPU_PICKS_MEMBER) return false;
    waits_for_loads |= gpu_is_global_load(instr) && !is_in_plain_loop(instr);
    if (instr->op == IR_MATH) size += MATH_SIZE;
  }
  for (size_t i = 0; i < entry->variables.count; i++) variables += !ir_is_uniform(shapes->variables[i]);
  return waits_for_loads && variables <= MOST_VARYING_VARIABLES &&
         size <= largest_bundled(program->kernel, shapes);
}

// Rows are shared out before columns, so that neighbouring threads keep their neighbouring elements.
static gpu_bundle divide_group(const ir_program *program) {
  const ir_variant *variant = &program->variant;
  for (uint32_t items = GPU_MOST_BUNDLED; items > 1; items /= 2) {
    uint64_t threads = (uint64_t)ir_group_items(variant) / items;
    if (threads < LEAST_THREADS || threads % WARP_THREADS) continue;
    if (program->kernel->local_bytes > threads * LOCAL_BYTES_PER_THREAD) continue;
    if (variant->bundle_axes & 1 << 1 && variant->group[1] % items == 0) return (gpu_bundle){items, 1};
    if (variant->bundle_axes & 1 << 0 && variant->group[0] % (items * WARP_THREADS) == 0)
      return (gpu_bundle){items, 0};
  }
  return (gpu_bundle){1, 0};
}

static bool runs_down_columns(const ir_program *program, const ir_uniformity *shapes,
                              const ir_shape *along_row) {
  const ir_function *entry = program->kernel->entry;
  const ir_shape *along_column = gpu_find_strides(program->module->pool, entry, shapes, 1);
  IR_WALK (instr, entry) {
    if (gpu_pattern_of(along_row, instr) == GPU_JUMPS && gpu_pattern_of(along_column, instr) == GPU_STREAMS)
      return true;
  }
  return false;
}

// In a narrow, tall group each warp covers 16 by 8 items, and so whole sectors of memory in both directions.
static gpu_bundle choose_tile(ir_variant *variant) {
  variant->group[0] = GPU_FREE_GROUP_ITEMS / GPU_BUNDLE_ROWS * GPU_MOST_BUNDLED;
  variant->group[1] = GPU_BUNDLE_ROWS;
  variant->group[2] = 1;
  return (gpu_bundle){GPU_MOST_BUNDLED, 0};
}

// One row of threads. Along axis 1 a thread's items are then neighbours, which share a stencil's loads.
static gpu_bundle choose_row(ir_variant *variant, uint32_t axis) {
  variant->group[0] = GPU_FREE_GROUP_ITEMS;
  variant->group[1] = variant->group[2] = 1;
  variant->group[axis] *= GPU_MOST_BUNDLED;
  return (gpu_bundle){GPU_MOST_BUNDLED, axis};
}

gpu_bundle gpu_plan_bundle(ir_program *program) {
  const gpu_bundle none = {1, 0};
  const ir_module *module = program->module;
  const ir_function *entry = program->kernel->entry;
  ir_variant *variant = &program->variant;
  if (!variant->bundle_axes || !ir_optimises(module, IR_OPT_BUNDLES)) return none;
  ir_uniformity shapes = ir_find_uniformity(module->pool, entry, IR_ACROSS_GROUP, NULL);
  const ir_shape *along_row = gpu_find_strides(module->pool, entry, &shapes, 0);
  if (!gains_from_bundles(program, &shapes, along_row)) return none;
  if (variant->group[0]) return divide_group(program);
  if (!(variant->bundle_axes & 1 << 1)) return choose_row(variant, 0);
  bool is_tiled = ir_optimises(module, IR_OPT_GPU_TILES) && runs_down_columns(program, &shapes, along_row);
  return is_tiled ? choose_tile(variant) : choose_row(variant, 1);
}
