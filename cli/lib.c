#include "lib.h"

#include "report.h"
#include "system.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *joined(const char *first, const char *second, const char *third) {
  size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
  char *whole = allocate(size, 1);
  if (whole) snprintf(whole, size, "%s%s%s", first, second, third);
  return whole;
}

static bool is_sorted(const weft_library_info *info) {
  return !*info->problem || complain("%s", info->problem);
}

static bool print_order(const weft_library_info *info) {
  for (size_t k = 0; k < info->sorted_count; k++) puts(info->shards[k]->stem);
  return true;
}

static bool write_index(const lib_request *given, const weft_library *library) {
  char *usual = joined(given->folder, "/", "kernel_dependency_index.tsv");
  bool ok = usual && succeeded(weft_library_write_index(library, given->out ? given->out : usual));
  free(usual);
  return ok;
}

static unsigned tagging_flags(const lib_request *given) {
  return given->is_dry_run ? WEFT_LIBRARY_DRY_RUN : 0;
}

static bool tag_shards(const lib_request *given, const weft_library *library) {
  const char **changed = NULL;
  if (!succeeded(weft_library_tag(library, tagging_flags(given), &changed))) return false;
  for (const char **stem = changed; *stem; stem++) printf("%s/%s.cl\n", given->folder, *stem);
  weft_free(changed);
  return true;
}

// The kernel's @library_deps with `name` among them, to free(); or NULL.
static const char **libraries_of(const weft_library *kernel, const char *name) {
  const weft_tag *tag = weft_library_describe(kernel)->shards[0]->tags;
  while (tag->name && strcmp(tag->name, "library_deps") != 0) tag++;
  size_t count = 0;
  bool has_name = false;
  for (; tag->name && tag->values[count]; count++) has_name |= strcmp(tag->values[count], name) == 0;
  const char **names = allocate(count + 2, sizeof *names);
  for (size_t k = 0; names && k < count; k++) names[k] = tag->values[k];
  if (names && !has_name) names[count] = name;
  return names;
}

static bool write_kernel_tags(const lib_request *given, const char *path, const char *name,
                              const weft_calls *calls, const char *const *closure) {
  weft_library *kernel = NULL;
  if (!succeeded(weft_library_open_files((const char *[]){path, NULL}, 0, &kernel))) return false;
  size_t count = 0;
  while (closure[count]) count++;
  char digits[24];
  snprintf(digits, sizeof digits, "%zu", count);

  const char **libraries = libraries_of(kernel, name);
  char *names[] = {joined("calls_", name, ""), joined("depends_", name, ""),
                   joined("all_depends_", name, "_count"), joined("all_depends_", name, "")};
  weft_tag tags[] = {{"library_deps", libraries},
                     {names[0], calls->symbols},
                     {names[1], calls->stems},
                     {"calls_opencl_builtin", calls->builtins},
                     {names[2], (const char *[]){digits, NULL}},
                     {names[3], closure},
                     {0}};
  bool changed = false, ok = libraries && names[0] && names[1] && names[2] && names[3] &&
                             succeeded(weft_file_set_tags(path, tags, tagging_flags(given), &changed));
  if (changed) puts(path);
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) free(names[k]);
  free(libraries);
  weft_library_release(kernel);
  return ok;
}

static bool tag_kernels(const lib_request *given, const weft_library *library) {
  char *folder = system_resolve(given->folder);
  if (!folder) return complain("cannot find `%s`: %s", given->folder, strerror(errno));
  const char *name = given->name ? given->name : strrchr(folder, '/') + 1;
  bool ok = true;
  for (const char **path = given->kernels; ok && *path; path++) {
    weft_calls *calls = NULL;
    const char **closure = NULL;
    ok = succeeded(weft_library_calls(library, *path, &calls)) &&
         succeeded(weft_library_closure(library, calls->stems, &closure)) &&
         write_kernel_tags(given, *path, name, calls, closure);
    weft_free(calls);
    weft_free(closure);
  }
  free(folder);
  return ok;
}

static bool equals(const char *a, const char *b) { return strcmp(a, b) == 0; }

static bool perform(const char *action, const lib_request *given) {
  if (equals(action, "subset")) return lib_subset(given);
  weft_library *library = NULL;
  if (!succeeded(weft_library_open(given->folder, 0, &library))) return false;
  const weft_library_info *info = weft_library_describe(library);
  bool ok = (info->count || complain("`%s` has no .cl files", given->folder)) && is_sorted(info);
  if (ok && equals(action, "sort")) ok = print_order(info);
  if (ok && equals(action, "index")) ok = write_index(given, library);
  if (ok && equals(action, "tag")) ok = (*given->kernels ? tag_kernels : tag_shards)(given, library);
  weft_library_release(library);
  return ok;
}

static void append(const char **list, const char *item) {
  while (*list) list++;
  *list = item;
}

// "--name" value | "--name=" value. Moves *next past the value.
static bool take_setting(const char *action, char *option, char ***next, lib_request *out) {
  char *value = strchr(option, '=');
  if (value) *value++ = '\0';
  const char **setting = NULL;
  if (equals(option, "--out") && (equals(action, "index") || equals(action, "subset"))) setting = &out->out;
  if (equals(option, "--name") && equals(action, "tag")) setting = &out->name;
  if (!setting) return complain("`weft lib %s` has no option %s", action, option);
  if (!value && **next) value = *(*next)++;
  if (!value || !*value) return complain("%s needs a value", option);
  if (*setting) return complain("%s is given twice", option);
  *setting = value;
  return true;
}

static bool take_word(const char *action, char ***next, lib_request *out) {
  char *word = *(*next)++;
  if (equals(action, "tag") && equals(word, "--dry-run"))
    out->is_dry_run = true;
  else if (equals(action, "subset") && word[0] == '-' && (word[1] == 'D' || word[1] == 'I') && word[2])
    append(out->options, word);
  else if (word[0] == '-')
    return take_setting(action, word, next, out);
  else if (!out->folder)
    out->folder = word;
  else if (equals(action, "subset") || equals(action, "tag"))
    append(out->kernels, word);
  else
    return complain("`weft lib %s` has no use for '%s'", action, word);
  return true;
}

static bool parse(char **words, lib_request *out) {
  const char *action = *words ? *words++ : "";
  if (!equals(action, "sort") && !equals(action, "index") && !equals(action, "subset") &&
      !equals(action, "tag"))
    return complain("`weft lib` needs one of sort, index, subset and tag");
  while (*words)
    if (!take_word(action, &words, out)) return false;
  if (!out->folder) return complain("`weft lib %s` needs a folder of .cl files", action);
  if ((equals(action, "subset") || out->name) && !*out->kernels)
    return complain("`weft lib %s%s` needs a file of kernels after the folder", action,
                    out->name ? " --name" : "");
  return true;
}

int lib_main(int count, char **words) {
  enum { EXIT_USAGE = 2 };
  lib_request given = {.kernels = allocate((size_t)count + 1, sizeof(char *)),
                       .options = allocate((size_t)count + 1, sizeof(char *))};
  int status = EXIT_USAGE;
  if (given.kernels && given.options && parse(words, &given))
    status = perform(words[0], &given) && flush_results() ? EXIT_SUCCESS : EXIT_FAILURE;
  else
    fputs("Try `weft --help`.\n", stderr);
  free(given.kernels);
  free(given.options);
  return status;
}
