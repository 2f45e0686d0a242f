// No lock lies on the way of a helper that is awake: sixteen threads that meet at one would put each other to
// sleep, and waking takes as long as a small launch.
#include "base/crew.h"

#include "base/clock.h"

#include <math.h>

// Each member wakes this many more, so that the caller does not pay for them all.
enum { WAKES = 4 };
enum { OPEN = 1, INSIDE = 2 };

// In seconds. Work often comes back to back, so a thread spins for as long as it has just worked, within
// these.
static const double shortest_spin = 100e-6, longest_spin = 1e-3;
static const double patience_interval = 0.05;

typedef struct crew_helper {
  crew_bell call;
  crew *crew;
  int member;
  atomic_bool must_stop;
  thread thread;
} crew_helper;

// ---- Bells ----

static void bell_init(crew_bell *bell) {
  bell->has_rung = bell->has_sleeper = false;
  mutex_init(&bell->lock);
  condition_init(&bell->change);
}

static void ring(crew_bell *bell) {
  bell->has_rung = true;
  if (!bell->has_sleeper) return;
  // Once the lock is free, the sleeper is either waiting or has seen the ring.
  mutex_lock(&bell->lock);
  mutex_unlock(&bell->lock);
  condition_signal(&bell->change);
}

static void await_ring(crew_bell *bell, double seconds_worked) {
  double until = clock_now() + fmin(fmax(seconds_worked, shortest_spin), longest_spin);
  while (!bell->has_rung && clock_now() < until) thread_yield();
  if (!bell->has_rung) {
    mutex_lock(&bell->lock);
    bell->has_sleeper = true;
    while (!bell->has_rung) condition_wait(&bell->change, &bell->lock);
    bell->has_sleeper = false;
    mutex_unlock(&bell->lock);
  }
  bell->has_rung = false;
}

// ---- Members ----

// Gives the seconds that it took.
static double take_part(crew *it, int member) {
  double since = clock_now();
  for (int other = WAKES * member + 1; other <= WAKES * (member + 1) && other < it->size; other++)
    ring(&it->helpers[other]->call);
  it->work(it->context, member);
  return clock_now() - since;
}

// A helper that wakes late may find the door shut, or open on later work.
static void *help(void *context) {
  crew_helper *self = context;
  crew *it = self->crew;
  for (double seconds_worked = 0;;) {
    await_ring(&self->call, seconds_worked);
    if (self->must_stop) return NULL;
    bool is_wanted = atomic_fetch_add(&it->door, INSIDE) & OPEN && self->member < it->size;
    seconds_worked = is_wanted ? take_part(it, self->member) : 0;
    if (atomic_fetch_sub(&it->door, INSIDE) == INSIDE) ring(&it->last_left);
  }
}

static bool add_helper(crew *it) {
  int member = it->helper_count + 1;
  if (!it->helpers[member]) it->helpers[member] = memory_allocate(sizeof(crew_helper), false);
  crew_helper *helper = it->helpers[member];
  if (!helper) return false;
  *helper = (crew_helper){.crew = it, .member = member};
  bell_init(&helper->call);
  if (thread_start(&helper->thread, help, helper) != WEFT_OK) return false;
  it->helper_count++;
  return true;
}

// ---- Callers ----

void crew_init(crew *it) {
  mutex_init(&it->lock);
  condition_init(&it->is_free);
  bell_init(&it->last_left);
  it->is_taken = false;
  it->helper_count = 0;
  it->door = 0;
}

static bool take_turn(crew *it, const int *gives_up) {
  mutex_lock(&it->lock);
  while (it->is_taken && !__atomic_load_n(gives_up, __ATOMIC_RELAXED))
    condition_wait_for(&it->is_free, &it->lock, patience_interval);
  bool was_free = !it->is_taken;
  it->is_taken = true;
  mutex_unlock(&it->lock);
  return was_free;
}

static void end_turn(crew *it) {
  mutex_lock(&it->lock);
  it->is_taken = false;
  condition_signal(&it->is_free);
  mutex_unlock(&it->lock);
}

bool crew_run(crew *it, crew_work *work, void *context, int size, const int *gives_up) {
  if (!take_turn(it, gives_up)) return false;
  // If no more can be started, fewer will do.
  while (it->helper_count + 1 < size)
    if (!add_helper(it)) size = it->helper_count + 1;
  it->work = work;
  it->context = context;
  it->size = size;
  it->door += OPEN;
  double seconds_worked = take_part(it, 0);
  it->door -= OPEN;
  while (it->door) await_ring(&it->last_left, seconds_worked);
  end_turn(it);
  return true;
}

void crew_stop(crew *it) {
  if (!take_turn(it, &(int){1})) return;
  for (int member = 1; member <= it->helper_count; member++) {
    it->helpers[member]->must_stop = true;
    ring(&it->helpers[member]->call);
  }
  for (; it->helper_count; it->helper_count--) thread_join(it->helpers[it->helper_count]->thread);
  end_turn(it);
}
