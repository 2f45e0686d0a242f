#include "library/select.h"

#include "library/catalogue.h"

#include <string.h>

// Why one shard comes after another. A cycle is cut at its weakest link, but never at a tag.
typedef enum { FOR_TEST, FOR_FUNCTION, FOR_NAME, FOR_TAG } reason;

typedef struct {
  unit *to; // NULL once it is cut.
  reason why;
  const char *name;
} shard_link;

typedef LIST(shard_link) link_list;

// One of two sibling folders was drawn on, and nothing said which.
typedef struct {
  const shelf *taken, *passed;
  bool is_reported;
} guess;

typedef struct {
  arena *pool;
  catalogue *all;
  text *warnings;
  LIST(guess) guesses;
  unit_list chosen; // The module's own source is first.
  LIST(link_list) links;
  size_t tags_followed; // Of the chosen.
} selection;

const char *library_option(const char *word) {
  static const char prefix[] = "--library=";
  return strncmp(word, prefix, sizeof prefix - 1) == 0 ? word + sizeof prefix - 1 : NULL;
}

// ---- Which of several shards is meant ----

// Lower is nearer.
static size_t distance(const selection *job, const unit *user, const unit *other, bool may_guess) {
  if (!other->shelf || other->shelf == user->shelf) return 0;
  bool is_foreign = user->shelf && user->shelf->tree != other->shelf->tree;
  return 1 + (may_guess ? other->shelf->rank : other->shelf->tier) + (is_foreign ? job->all->shelf_count : 0);
}

static bool is_provided(claim c) { return map_get(&c.unit->provides.seen, c.definition->name) != NULL; }

// Positive if `a` is the better, and 0 if nothing tells them apart.
static int compare_claims(const selection *job, const unit *user, claim a, claim b, bool may_guess) {
  size_t from_a = distance(job, user, a.unit, may_guess), from_b = distance(job, user, b.unit, may_guess);
  const int differences[] = {
      (a.definition->kind > NAME_PROVIDED) - (b.definition->kind > NAME_PROVIDED),
      (a.unit == user) - (b.unit == user),
      a.unit->is_chosen - b.unit->is_chosen,
      b.unit->outline.has_kernels - a.unit->outline.has_kernels,
      b.definition->is_private - a.definition->is_private,
      (from_a < from_b) - (from_a > from_b),
      (a.definition->kind > NAME_MACRO) - (b.definition->kind > NAME_MACRO),
      is_provided(a) - is_provided(b),
      a.definition->kind <= NAME_TYPE ? b.unit->outline.has_functions - a.unit->outline.has_functions : 0};
  for (size_t k = 0; k < COUNT_OF(differences); k++)
    if (differences[k]) return differences[k];
  return 0;
}

typedef bool claim_filter(claim c);

// A macro that its file takes back is of no use to another, and a kernel's file keeps its macros to itself.
static bool defines(claim c) {
  if (c.definition->kind != NAME_MACRO || c.unit->is_chosen) return c.definition->kind != NAME_DECLARED;
  return !c.definition->is_private && !c.unit->outline.has_kernels;
}

static bool defines_code(claim c) { return c.definition->kind > NAME_MACRO; }

static bool declares(claim c) {
  return c.definition->kind == NAME_DECLARED && (c.unit->is_chosen || !c.unit->outline.has_functions);
}

// An #ifdef brings in a file of settings, but not one of functions that has a switch of the same name.
static bool configures(claim c) {
  return c.definition->kind == NAME_MACRO && defines(c) &&
         (c.unit->is_chosen || !c.unit->outline.has_functions);
}

// Its unit is NULL if there is none.
static claim best_claim(const selection *job, const unit *user, const claim_list *claims,
                        claim_filter *suits) {
  claim best = {0};
  const unit *rival = NULL, *compared = NULL;
  for (size_t k = 0; k < claims->count; k++) {
    claim next = claims->items[k];
    // Shards come before the source, whose macros and types are of no use to them.
    bool is_late = user->shelf && !next.unit->shelf &&
                   (next.definition->kind == NAME_MACRO || next.definition->kind == NAME_TYPE);
    if (is_late || !suits(next)) continue;
    int order = best.unit ? compare_claims(job, user, next, best, true) : 1;
    if (order > 0) {
      best = next;
      rival = compared = NULL;
    } else if (order == 0 && next.unit != best.unit && next.unit != compared) {
      compared = next.unit;
      if (strcmp(next.unit->info->text, best.unit->info->text) != 0) rival = next.unit;
    }
  }
  if (rival && !best.unit->is_chosen && best.definition->kind >= NAME_VARIABLE)
    arena_fail(
        job->pool, WEFT_ERROR_COMPILE,
        "`%s` uses `%s`, which both `%s` and `%s` define; choose one with a line such as `// @depends: %s`",
        user->info->path, best.definition->name, best.unit->info->path, rival->info->path,
        best.unit->info->stem);
  return best;
}

// ---- Guesses ----

static guess *find_guess(const selection *job, const shelf *taken, const shelf *passed) {
  for (size_t k = 0; k < job->guesses.count; k++)
    if (job->guesses.items[k].taken == taken && job->guesses.items[k].passed == passed)
      return &job->guesses.items[k];
  return NULL;
}

static void note_guess(selection *job, const shelf *taken, const shelf *passed) {
  if (taken && passed && taken != passed && taken->tier == passed->tier && !find_guess(job, taken, passed))
    LIST_PUSH(job->pool, job->guesses, (guess){taken, passed, false});
}

// Whether `other` is like no definition in the shard that was taken or, between folders, in its folder.
static bool differs(const claim_list *claims, const unit *taken, claim other) {
  for (size_t k = 0; k < claims->count; k++) {
    claim own = claims->items[k];
    bool is_taken =
        own.unit == taken || (own.unit->shelf == taken->shelf && other.unit->shelf != taken->shelf);
    if (is_taken && own.definition->hash == other.definition->hash) return false;
  }
  return other.definition->kind != NAME_PROVIDED;
}

static void warn_of_guess(const selection *job, claim taken, claim passed, const char *tag,
                          const char *value) {
  if (job->all->hides_warnings) return;
  const char *sentence = arena_format(
      job->pool,
      "`%s` is taken from `%s`, but `%s` defines it otherwise; choose one with a line such as `// @%s: %s`",
      taken.definition->name, taken.unit->info->path, passed.unit->info->path, tag, value);
  if (job->all->refuses_warnings) arena_fail(job->pool, WEFT_ERROR_COMPILE, "%s", sentence);
  text_format(job->warnings, "%s: warning: %s\n", job->all->source->info->path, sentence);
}

// A guess between folders settles the names that its shards use as well, so any of those may show it up.
static void check_guesses(selection *job, const unit *user, const claim_list *claims, claim found) {
  for (size_t k = 0; found.unit && k < claims->count; k++) {
    claim other = claims->items[k];
    if (other.unit == found.unit || other.unit->is_chosen || !defines(other)) continue;
    bool is_tie = compare_claims(job, user, other, found, false) >= 0;
    if (is_tie) note_guess(job, found.unit->shelf, other.unit->shelf);
    guess *made = find_guess(job, found.unit->shelf, other.unit->shelf);
    if (made && !made->is_reported && differs(claims, found.unit, other)) {
      made->is_reported = true;
      warn_of_guess(job, found, other, "library_deps", made->taken->name);
    } else if (is_tie && !made && differs(claims, found.unit, other)) {
      warn_of_guess(job, found, other, "depends", found.unit->info->stem);
      return;
    }
  }
}

// ---- Choosing ----

static void choose(selection *job, unit *added) {
  if (added->is_chosen) return;
  added->is_chosen = true;
  added->node = job->chosen.count;
  LIST_PUSH(job->pool, job->chosen, added);
  LIST_PUSH(job->pool, job->links, (link_list){0});
}

static void add_link(selection *job, const unit *from, shard_link added) {
  choose(job, added.to);
  if (added.to != from && added.to->shelf) LIST_PUSH(job->pool, job->links.items[from->node], added);
}

static unit *find_stem(selection *job, const unit *user, const char *stem) {
  const unit_list *namesakes = map_get(&job->all->by_stem, stem);
  if (!namesakes)
    arena_fail(job->pool, WEFT_ERROR_COMPILE, "`%s` depends on `%s`, and no library has a %s.cl",
               user->info->path, stem, stem);
  unit *best = namesakes->items[0];
  for (size_t k = 1; k < namesakes->count; k++)
    if (distance(job, user, namesakes->items[k], true) < distance(job, user, best, true))
      best = namesakes->items[k];
  for (size_t k = 0; !best->is_chosen && best->shelf != user->shelf && k < namesakes->count; k++)
    note_guess(job, best->shelf, namesakes->items[k]->shelf);
  return best;
}

// Adds all that manifests and @depends ask for, so that names are looked up among those first.
static void follow_tags(selection *job) {
  while (job->tags_followed < job->chosen.count) {
    const unit *user = job->chosen.items[job->tags_followed++];
    unit_list preload = user->shelf ? user->shelf->tree->preload : (unit_list){0};
    unit *before = NULL;
    for (size_t k = 0; k < preload.count && preload.items[k] != user; k++) before = preload.items[k];
    if (preload.count) choose(job, preload.items[preload.count - 1]);
    if (before) add_link(job, user, (shard_link){before, FOR_TAG, NULL});
    for (const char *const *stem = user->info->depends; stem && *stem; stem++)
      add_link(job, user, (shard_link){find_stem(job, user, *stem), FOR_TAG, NULL});
  }
}

static void require(selection *job, const unit *user, claim found, reason why) {
  if (!found.unit) return;
  add_link(job, user, (shard_link){found.unit, why, found.definition->name});
  follow_tags(job);
}

// Adds to `names` those that any macro of this name expands to.
static void resolve(selection *job, const unit *user, const char *name, name_set *names) {
  const claim_list *claims = map_get(&job->all->claims, name);
  if (!claims || map_get(&job->all->defined, name)) return;
  claim found = best_claim(job, user, claims, defines);
  check_guesses(job, user, claims, found);
  if (!found.unit) found = best_claim(job, user, claims, declares); // Enough for code that is never called.
  if (found.unit && found.definition->is_alias) { // It renames a function for its definition too.
    require(job, user, found, FOR_NAME);
    found = best_claim(job, user, claims, defines_code);
    if (found.unit && found.unit->outline.has_kernels) found.unit = NULL;
  }
  require(job, user, found, found.unit && found.definition->kind == NAME_FUNCTION ? FOR_FUNCTION : FOR_NAME);

  bool is_own = found.unit == user;
  for (size_t k = 0; k < claims->count; k++) {
    claim other = claims->items[k];
    if (!other.unit->is_chosen || (other.unit != user && other.definition->is_private)) continue;
    if (other.definition->kind == NAME_MACRO && !is_own) require(job, user, other, FOR_TEST);
    string_list uses = other.definition->uses.list;
    for (size_t u = 0; u < uses.count; u++) name_set_add(job->pool, names, uses.items[u]);
  }
}

// A definition comes after any macro that renames it.
static void follow_aliases(selection *job, const unit *user, const definition *own) {
  const claim_list *claims = map_get(&job->all->claims, own->name);
  for (size_t k = 0; own->kind > NAME_MACRO && k < claims->count; k++) {
    claim other = claims->items[k];
    if (other.definition->is_alias && !other.definition->is_private && other.unit->is_chosen)
      require(job, user, other, FOR_TEST);
  }
}

// What `user` defines under #ifndef is a default. It yields to a plain definition, or to a default of a
// folder that is preferred.
static void follow_overrides(selection *job, const unit *user, const claim_list *claims) {
  for (size_t k = 0; user->shelf && k < claims->count; k++) {
    claim other = claims->items[k];
    if (!other.unit->is_chosen || !other.unit->shelf || !configures(other) || other.definition->is_private)
      continue;
    bool is_default = map_get(&other.unit->outline.tests.seen, other.definition->name) != NULL;
    if (!is_default || other.unit->shelf->rank < user->shelf->rank) require(job, user, other, FOR_TEST);
  }
}

static void follow_names(selection *job, const unit *user) {
  const outline *own = &user->outline;
  for (size_t k = 0; k < own->definitions.count; k++) follow_aliases(job, user, own->definitions.items[k]);
  name_set names = {0};
  for (size_t k = 0; k < own->uses.list.count; k++) name_set_add(job->pool, &names, own->uses.list.items[k]);
  for (size_t k = 0; k < names.list.count; k++) resolve(job, user, names.list.items[k], &names);
  for (size_t k = 0; k < own->tests.list.count; k++) {
    const char *name = own->tests.list.items[k];
    const claim_list *claims = map_get(&job->all->claims, name);
    if (!claims || map_get(&job->all->defined, name)) continue;
    claim found = best_claim(job, user, claims, configures);
    if (found.unit == user) follow_overrides(job, user, claims);
    bool is_near =
        found.unit && (!user->shelf || !found.unit->shelf || found.unit->shelf->tree == user->shelf->tree);
    if (is_near) require(job, user, found, FOR_TEST);
  }
}

// A shard that is chosen late may have a macro for a name that was resolved early, so this goes round again.
static void choose_all(selection *job) {
  for (size_t known = 0; known < job->chosen.count;) {
    known = job->chosen.count;
    follow_tags(job);
    for (size_t k = 0; k < job->chosen.count; k++) {
      link_list *links = &job->links.items[k];
      while (links->count && links->items[links->count - 1].why != FOR_TAG) links->count--;
      follow_names(job, job->chosen.items[k]);
    }
  }
}

// ---- Ordering ----

// The prototype that lets `user` come before the function that a link is for. Its unit is NULL if none does.
static claim prototype_for(const selection *job, const unit *user, const shard_link *call) {
  if (call->why != FOR_FUNCTION) return (claim){0};
  claim found = best_claim(job, user, map_get(&job->all->claims, call->name), declares);
  return found.unit == user || (found.unit && found.unit != call->to && found.unit->shelf) ? found
                                                                                           : (claim){0};
}

// What it would cost to drop all the links from one shard to another.
static reason strength(const selection *job, size_t from, size_t to) {
  reason most = FOR_TEST;
  for (size_t k = 0; k < job->links.items[from].count; k++) {
    const shard_link *next = &job->links.items[from].items[k];
    if (next->to != job->chosen.items[to]) continue;
    bool lacks_prototype =
        next->why == FOR_FUNCTION && !prototype_for(job, job->chosen.items[from], next).unit;
    reason why = lacks_prototype ? FOR_NAME : next->why;
    if (why > most) most = why;
  }
  return most;
}

static _Noreturn void refuse_cycle(const selection *job, node_list cycle) {
  text path = {.pool = job->pool};
  for (size_t k = 0; k < cycle.count; k++)
    text_format(&path, "%s -> ", job->chosen.items[cycle.items[k]]->info->stem);
  const weft_shard_info *first = job->chosen.items[cycle.items[0]]->info;
  arena_fail(job->pool, WEFT_ERROR_COMPILE, "the @depends of `%s` lead to a cycle: %s%s", first->path,
             text_string(&path), first->stem);
}

static bool is_intact(const selection *job, size_t from, size_t to) {
  for (size_t k = 0; k < job->links.items[from].count; k++)
    if (job->links.items[from].items[k].to == job->chosen.items[to]) return true;
  return false;
}

// Where no prototype helps, the compiler will say which name comes too late.
static void cut_cycle(selection *job, node_list cycle) {
  size_t from = 0, to = 0;
  reason weakest = FOR_TAG;
  for (size_t k = 0; k < cycle.count; k++) {
    size_t node = cycle.items[k], next = cycle.items[(k + 1) % cycle.count];
    if (!is_intact(job, node, next)) return;
    reason why = strength(job, node, next);
    if (why > weakest) continue;
    weakest = why;
    from = node;
    to = next;
  }
  if (weakest == FOR_TAG) refuse_cycle(job, cycle);

  const unit *user = job->chosen.items[from];
  for (size_t k = 0; k < job->links.items[from].count; k++) {
    shard_link *cut = &job->links.items[from].items[k];
    if (cut->to != job->chosen.items[to]) continue;
    claim prototype = prototype_for(job, user, cut);
    cut->to = NULL;
    require(job, user, prototype, FOR_NAME);
  }
}

static ordering order_chosen(const selection *job) {
  node_list *needs = ARENA_ARRAY(job->pool, node_list, job->chosen.count);
  for (size_t node = 0; node < job->chosen.count; node++) {
    link_list links = job->links.items[node];
    for (size_t k = 0; k < links.count; k++)
      if (links.items[k].to) LIST_PUSH(job->pool, needs[node], links.items[k].to->node);
  }
  return order_nodes(job->pool, needs, job->chosen.count, false);
}

static ordering select_in_order(selection *job) {
  choose(job, job->all->source);
  for (size_t known = 0;;) {
    if (known < job->chosen.count) choose_all(job);
    known = job->chosen.count;
    ordering order = order_chosen(job);
    if (!order.cycles.count) return order;
    for (size_t k = 0; k < order.cycles.count; k++) cut_cycle(job, order.cycles.items[k]);
  }
}

const source_file **library_select(arena *pool, const char *path, const char *bytes,
                                   const char *const *options, text *warnings) {
  bool has_libraries = false;
  for (const char *const *option = options; *option; option++)
    has_libraries |= library_option(*option) != NULL;
  if (!has_libraries) return ARENA_NEW(pool, const source_file *);

  arena *scratch = arena_scratch(pool);
  selection job = {
      .pool = scratch, .all = catalogue_build(scratch, path, bytes, options), .warnings = warnings};
  ordering order = select_in_order(&job);
  LIST(const source_file *) files = {0};
  for (size_t k = 0; k < order.nodes.count; k++) {
    const unit *next = job.chosen.items[order.nodes.items[k]];
    if (!next->shelf) continue;
    source_file *file = ARENA_NEW(pool, source_file);
    file->name = arena_format(pool, "%s", next->info->path);
    file->length = strlen(next->info->text);
    file->bytes = arena_string(pool, next->info->text, file->length);
    LIST_PUSH(pool, files, file);
  }
  LIST_PUSH(pool, files, NULL);
  arena_free(scratch);
  return files.items;
}
