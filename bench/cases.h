// The benchmark's cases. A table has a heading, then a row for each kernel, with tabs between its columns:
//   kernel  cpu_range  gpu_range  group  cpu_args  gpu_args
// A range or group is `1024` or `1024x768`, and a group may be `auto`. Of the arguments, `f64[100]+0.5` is
// 100 uniform draws moved by 0.5, `i32[100]` is zeros, and `f32=2` is a scalar. `i32[100]<7` is
// draws below 7, and `i32[100]/7` rises from 0 to 7 by random steps.
#ifndef WEFT_BENCH_CASES_H
#define WEFT_BENCH_CASES_H

#include "base/arena.h"

enum { CASE_MAX_ARGUMENTS = 16 };

typedef struct {
  weft_dtype dtype; // WEFT_I32, WEFT_F32 or WEFT_F64.
  size_t count;     // 0 for a scalar.
  char form;        // '<', '/', or 0 for the others.
  double value;     // The number that ends the field.
} case_argument;

typedef struct {
  const char *name, *source;
  bool rounding_decides; // Its integer results count the steps until a float passes a limit.
  weft_range range;
  size_t argument_count;
  case_argument arguments[CASE_MAX_ARGUMENTS];
} bench_case;

typedef LIST(bench_case) case_list;

// Sources are KERNEL.cl in bench/kernels. The cases live in the arena.
weft_status cases_read(arena *pool, const char *path, bool gpu_sizes, case_list *out);
// NULL if the kernel is not there.
const bench_case *cases_find(const case_list *cases, const char *name);

// The argument's elements, the same for each seed. NULL if memory runs out; otherwise free() them.
void *case_make_data(const case_argument *argument, uint64_t seed);
size_t case_data_bytes(const case_argument *argument);

#endif
