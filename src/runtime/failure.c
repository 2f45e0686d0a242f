#include "runtime/failure.h"

#include <stdlib.h>
#include <string.h>

static failure out_of_memory = {.status = WEFT_ERROR_MEMORY, .message = "out of memory"};

failure *failure_capture(weft_status status) {
  if (status == WEFT_OK) return NULL;
  size_t size = strlen(weft_last_error()) + 1;
  failure *it = malloc(sizeof *it + size);
  if (!it) {
    out_of_memory.given = false;
    return &out_of_memory;
  }
  *it = (failure){.references = 1, .status = status, .message = memcpy(it + 1, weft_last_error(), size)};
  return it;
}

failure *failure_retain(failure *it) {
  if (it) it->references++;
  return it;
}

void failure_release(failure *it) {
  if (it && it != &out_of_memory && --it->references == 0) free(it);
}

weft_status failure_give(failure *it) {
  if (!it) return WEFT_OK;
  it->given = true;
  return fail(it->status, "%s", it->message);
}

weft_status failure_give_poison(failure *it) {
  if (!it || !it->given) return failure_give(it);
  return fail(it->status, "%s\nThis earlier failure has poisoned the buffer, until it is wholly overwritten.",
              it->message);
}

void failure_list_note(failure_list *list, failure *it) {
  size_t kept = 0;
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i]->given)
      failure_release(list->items[i]);
    else
      list->items[kept++] = list->items[i];
  }
  bool is_repeat = kept && list->items[kept - 1] == it;
  if (!is_repeat && kept < COUNT_OF(list->items)) list->items[kept++] = failure_retain(it);
  list->count = kept;
}

failure *failure_list_take(failure_list *list) {
  failure *first = NULL;
  for (size_t i = 0; i < list->count; i++) {
    if (!first && !list->items[i]->given)
      first = list->items[i];
    else
      failure_release(list->items[i]);
  }
  list->count = 0;
  return first;
}
