// A doubly linked list whose links live inside its members, so that joining one cannot fail.
#ifndef WEFT_BASE_RING_H
#define WEFT_BASE_RING_H

#include <stdbool.h>
#include <stddef.h>

// Both a list's head, whose `owner` is NULL, and a member's link. Zeroed, it is empty or in no list.
typedef struct ring {
  struct ring *next, *previous;
  void *owner;
} ring;

// The owner of the next or previous link, or NULL at the end. From the head, these are the first and the
// last.
static inline void *ring_next(const ring *link) { return link->next ? link->next->owner : NULL; }
static inline void *ring_previous(const ring *link) { return link->previous ? link->previous->owner : NULL; }

static inline void ring_append(ring *head, ring *link, void *owner) {
  *link = (ring){.next = head, .previous = head->previous ? head->previous : head, .owner = owner};
  link->previous->next = link;
  head->previous = link;
}

// Does nothing to a link that is in no list.
static inline void ring_remove(ring *link) {
  if (!link->next) return;
  link->next->previous = link->previous;
  link->previous->next = link->next;
  link->next = link->previous = NULL;
}

// Removes the first member and gives it, or NULL.
static inline void *ring_take(ring *head) {
  void *first = ring_next(head);
  if (!first) return NULL;
  ring *link = head->next;
  head->next = link->next;
  head->next->previous = head;
  link->next = link->previous = NULL;
  return first;
}

#endif
