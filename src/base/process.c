#include "base/process.h"

#include "base/text.h"

#include <string.h>

const char **process_split(arena *pool, const char *command) {
  static const char spaces[] = " \t\r\n";
  LIST(const char *) words = {0};
  for (const char *p = command + strspn(command, spaces); *p; p += strspn(p, spaces)) {
    text word = {.pool = pool};
    for (char quote = 0; *p && (quote || !strchr(spaces, *p)); p++) {
      if (*p == quote)
        quote = 0;
      else if (!quote && (*p == '"' || *p == '\''))
        quote = *p;
      else
        text_append(&word, p, 1);
    }
    LIST_PUSH(pool, words, text_string(&word));
  }
  LIST_PUSH(pool, words, NULL);
  return words.items;
}

const char **process_changed_environment(arena *pool, const char *const *changes) {
  LIST(const char *) variables = {0};
  for (const char *const *old = process_environment(pool); *old; old++) {
    size_t length = strcspn(*old, "=");
    const char *const *change = changes;
    while (*change && (strcspn(*change, "=") != length || strncmp(*change, *old, length) != 0)) change++;
    if (!*change) LIST_PUSH(pool, variables, *old);
  }
  for (; *changes; changes++)
    if (strchr(*changes, '=')) LIST_PUSH(pool, variables, *changes);
  LIST_PUSH(pool, variables, NULL);
  return variables.items;
}
