// The optimisations that `--without=NAME,NAME` and WEFT_WITHOUT switch off. Only cuda-tables changes a bit,
// but for the rounding of floats summed into a large target, which follows the width of a gang or warp.
#ifndef WEFT_IR_OPTIMISATIONS_H
#define WEFT_IR_OPTIMISATIONS_H

#include "base/text.h"
#include "ir/ir.h"

// clang-format off
#define IR_OPTIMISATIONS(X) \
  /* Every target. */ \
  X(SELECTS, "selects", "short branches become selects") \
  X(UNROLLING, "unrolling", "short counted loops are unrolled") \
  X(PROMOTION, "promotion", "private arrays with constant indices become variables") \
  X(RANGES, "ranges", "intervals decide comparisons and checks") \
  X(HOISTING, "hoisting", "a counted loop's checks are made once, ahead of it") \
  X(HEADERS, "headers", "fixed loads in a loop's condition are made once, ahead of it") \
  /* Maths on cpu. */ \
  X(SHARED_ARMS, "shared-arms", "what both arms of a branch begin with is done once") \
  X(RARE_CASES, "rare-cases", "the special cases of maths are kept off the usual path") \
  X(SIGNS, "signs", "a minus sign in a product moves to a constant") \
  X(WIDE_GANGS, "wide-gangs", "a value takes several registers, which hides latency") \
  X(EXTREMES, "extremes", "a choice of the lesser or greater float is one instruction") \
  X(LOOKUPS, "lookups", "an index into a table in registers is not masked twice") \
  /* Memory on cpu. */ \
  X(NARROWING, "narrowing", "indices are computed in 32 bits, where they stay linear") \
  X(STRAIGHTENING, "straightening", "clamped and wrapped indices are contiguous away from the border") \
  X(RECORDS, "records", "arrays of structs move as whole registers, and are shuffled") \
  X(PREFETCHING, "prefetching", "streams are fetched ahead of their use") \
  X(STREAMING, "streaming", "a large output is stored around the caches, where that is faster") \
  X(SINGLE_LOADS, "single-loads", "a gather is a load for each lane, where the instruction is slow") \
  X(LANE_LOOPS, "lane-loops", "accesses made lane by lane ignore the mask when it is full") \
  X(TILING, "tiling", "a range that is walked down columns runs in tiles") \
  /* Control flow on cpu. */ \
  X(MASK_CHAINS, "mask-chains", "a branch's comparisons are made under the running mask") \
  X(BORDERS, "borders", "away from the borders that a condition names, a gang takes one arm without masks") \
  X(BOUNDED_REGIONS, "bounded-regions", "gangs past a test such as `local id < n` are not run") \
  X(SEPARATE_MEMORIES, "separate-memories", "the C compiler is told that local memories do not overlap") \
  X(TWIN_COUNTERS, "twin-counters", "a counter that is read after a divergent loop stays scalar in it") \
  X(RECIPROCALS, "reciprocals", "32-bit division by a uniform value multiplies instead") \
  X(LONE_WALKS, "lone-walks", "items that only walk along rows of their own run one at a time") \
  X(BIT_TESTS, "bit-tests", "`(a & b) == 0` is one instruction of AVX-512") \
  X(NARROW_GANGS, "narrow-gangs", "divergent loops of quick integer steps get a gang of two registers") \
  X(SCALAR_EXITS, "scalar-exits", "the uniform half of a loop's condition is a scalar branch") \
  /* GPUs. */ \
  X(BUNDLES, "bundles", "a GPU thread takes several items") \
  X(GPU_TILES, "gpu-tiles", "a GPU kernel that runs down columns gets narrow, tall groups") \
  X(MERGED_CHECKS, "merged-checks", "a run of checks is one branch on NVIDIA's GPUs") \
  X(ARM_CHECKS, "arm-checks", "there, checks that start both arms of a branch move ahead of it") \
  X(LATE_CHECKS, "late-checks", "there, a loop that only reads reports its first fault when it ends") \
  X(PTX, "ptx", "NVIDIA's OpenCL is given PTX, so that a thread can stop at a fault") \
  X(GPU_PREFETCH, "gpu-prefetch", "a sum on NVIDIA's GPUs asks early for what it will read") \
  X(PLAIN_ROOTS, "plain-roots", "rsqrt skips the care for subnormals where there are none") \
  X(ALIGNED_BUFFERS, "aligned-buffers", "NVIDIA's compiler may move a record's members at once") \
  X(ROOMY_LOOPS, "roomy-loops", "a small loop on NVIDIA's GPUs may take more registers, to overlap its loads") \
  X(WARP_SUMS, "warp-sums", "a CUDA warp that accumulates to one cell adds once") \
  X(CUDA_TABLES, "cuda-tables", "exp, log and log1p of doubles on CUDA use tables; the last bit may differ") \
  /* The runtime, which only WEFT_WITHOUT reaches. */ \
  X(SHARES, "shares", "each thread of a cpu launch starts on a run of groups of its own") \
  X(BRIEF_LAUNCHES, "brief-launches", "a cpu kernel whose last launch was brief wakes no helper at first") \
  X(SHARED_COPIES, "shared-copies", "several threads copy or fill large host memory") \
  X(STAGING, "staging", "several threads pass a large copy to or from a GPU through pinned memory") \
  /* The end of the list. */
// clang-format on

typedef enum {
#define X(id, name, effect) IR_OPT_##id,
  IR_OPTIMISATIONS(X)
#undef X
      IR_OPT_COUNT
} ir_optimisation;

static inline bool ir_optimises(const ir_module *module, ir_optimisation which) {
  return !(module->without >> which & 1);
}

// A bit for each optimisation that the list names, between commas; `all` names them all. If some name is none
// of them, *unknown is set to its place in the list.
uint64_t ir_named_optimisations(const char *list, const char **unknown);

// Switches them off in the module. An unknown name gives only a warning, so that a program or a saved module
// outlives the optimisations that it names.
void ir_switch_off(ir_module *module, const char *list, text *warnings);

#endif
