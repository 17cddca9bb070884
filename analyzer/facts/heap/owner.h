/* Whose a heap block is. */
#ifndef COREWISE_FACTS_HEAP_OWNER_H
#define COREWISE_FACTS_HEAP_OWNER_H

#include "frames/subject.h"
#include "runtimes/heap/heap.h"
#include "values/reach.h"

/* Any text may be NULL. */
struct owner {
    const char *spelling; /* "ward->roster" */
    const char *key;      /* "patient" or "ward.roster", which is the same on every way there */
    const char *pointer;  /* "char *" */
    const char *type;     /* of what the block holds: its vtable's class, or the pointer's target */
    uint64_t type_size;   /* 0 when unknown */
};

struct owner owner_of(const struct subject *subject, struct heap *heap, uint64_t block);
/* For struct reaching; `heap` is a struct heap. */
int64_t owner_room_at(void *heap, uint64_t address);
/* reach_pointers(), with the heap's blocks as its bounds. */
void owner_reach(const struct subject *subject, struct heap *heap, struct reaching reaching);
/* By its tag if it has one, as typedefs and qualifiers differ with the way that leads to it. */
const char *owner_record_name(const struct type *record);

#endif
