// The frame around a kernel. The records are those of src/emit/c.h and src/ir/lower.h.
typedef struct {
  u32 site, turn;
  i64 value;
  u64 item[3];
} fault_record;

typedef struct {
  i64 size[3], group[3], offset[3], group_count[3], rank;
  const struct { u64 value, size; } * arguments;
  fault_record *fault;
  const int *cancel;
  u64 *log;
} launch_record;

typedef struct {
  const launch_record *launch;
  char *gang;
  u32 site, lane, turn; // Of a fault; site 0 if the launch was cancelled.
  i64 value;
} context;

#define argument_i32(bits) ((i32)(bits))
#define argument_i64(bits) ((i64)(bits))
#define argument_f32(bits) s_bitcast_f32_i32(bits)
#define argument_f64(bits) s_bitcast_f64_i64(bits)

#define IS_CANCELLED RARE(__atomic_load_n(cancel, __ATOMIC_RELAXED))
#define HAS_FAULTED RARE(__atomic_load_n(&c->launch->fault->site, __ATOMIC_RELAXED))
#define LOOP_UNLESS(must_stop)                                                                               \
  for (;; ({                                                                                                 \
         if (must_stop) goto stop;                                                                           \
       }))
#define LOOP LOOP_UNLESS(IS_CANCELLED)
#define WAITING_LOOP LOOP_UNLESS(IS_CANCELLED || HAS_FAULTED)
#define SWAP(a, b) (a ^= b, b ^= a, a ^= b)
#define SAVE(variable, home) (*(__typeof__(variable) *)(gang + home) = variable)
#define RESTORE(variable, home) (variable = *(const __typeof__(variable) *)(gang + home))
#define FAULT(number, lanes, its_value, its_turn)                                                            \
  const u64 lane = __builtin_ctzll(lanes);                                                                   \
  c->site = number, c->lane = lane, c->value = its_value, c->turn = its_turn;                                \
  goto stop

static __attribute__((noinline, cold)) void report(const launch_record *launch, u32 site, u32 turn, i64 value,
                                                   i64 x, i64 y, i64 z, i64 first_x, i64 first_y,
                                                   i64 first_z) {
  u32 unclaimed = 0;
  fault_record *fault = launch->fault;
  if (!__atomic_compare_exchange_n(&fault->site, &unclaimed, site, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    return;
  if (SPANS_ROWS)
    z = x / launch->group[0] / launch->group[1], y = x / launch->group[0] % launch->group[1],
    x %= launch->group[0];
  fault->value = value, fault->turn = turn;
  fault->item[0] = first_x + x, fault->item[1] = first_y + y, fault->item[2] = first_z + z;
}

// The compiler takes the result for fresh memory, and so keeps what it has loaded across stores to others.
static __attribute__((noinline, malloc)) char *separate(char *memory) {
  __asm__ volatile("" : "+r"(memory));
  return memory;
}

#define BEGIN_FUNCTION                                                                                       \
  const int *const cancel = c->launch->cancel;                                                               \
  char *const gang = c->gang;
#define END_FUNCTION                                                                                         \
  return 0;                                                                                                  \
  stop:                                                                                                      \
  return 1;

#define THREE(array)                                                                                         \
  { array[0], array[1], array[2] }
#define BEGIN_ENTRY                                                                                          \
  context frame = {launch}, *const c = &frame;                                                               \
  const int *const cancel = launch->cancel;                                                                  \
  const i64 size[] = THREE(launch->size), group[] = THREE(launch->group), offset[] = THREE(launch->offset);  \
  const i64 group_count[] = THREE(launch->group_count);                                                      \
  const u64 row = first / group_count[0];                                                                    \
  i64 group_id[] = {first % group_count[0], row % group_count[1], row / group_count[1]}, local_id[3] = {0};  \
  i64 first_id[3];
#define FENCE_STREAMS
#define END_ENTRY                                                                                            \
  FENCE_STREAMS return 0;                                                                                    \
  stop:                                                                                                      \
  FENCE_STREAMS                                                                                              \
  if (c->site)                                                                                               \
    report(launch, c->site, c->turn, c->value, local_id[0] + c->lane, local_id[1], local_id[2], first_id[0], \
           first_id[1], first_id[2]);                                                                        \
  return 1;

#define FIRST_ID(axis) (first_id[axis] = offset[axis] + group_id[axis] * group[axis])
#define CARRY(axis) (++group_id[axis] == group_count[axis] && !(group_id[axis] = 0))
#define EACH_GROUP                                                                                           \
  for (; FIRST_ID(0), FIRST_ID(1), FIRST_ID(2), first < end; first++, CARRY(0) && CARRY(1) && CARRY(2))      \
    if (IS_CANCELLED)                                                                                        \
      goto stop;                                                                                             \
    else
#define CLIPPED(axis) s_smin_i64(group[axis], size[axis] - group_id[axis] * group[axis])

#define ALONG(axis, step, end) for (local_id[axis] = 0; local_id[axis] < end; local_id[axis] += step)
#define EACH_GANG ALONG(2, 1, extent[2]) ALONG(1, 1, extent[1]) ALONG(0, GANG, extent[0])
#define FIRST_GANG ALONG(2, 1, 1) ALONG(1, 1, 1) ALONG(0, GANG, 1)
#define GANG_NUMBER                                                                                          \
  ((local_id[2] * extent[1] + local_id[1]) * ((extent[0] + GANG - 1) / GANG) + (u64)local_id[0] / GANG)
#define IS_PARTIAL_GANG (extent[0] % GANG && extent[0] - local_id[0] < GANG)
