/* A process's heap, as its allocator's own records have it. No debug information is needed. */
#ifndef COREWISE_RUNTIMES_HEAP_HEAP_H
#define COREWISE_RUNTIMES_HEAP_HEAP_H

#include "model/heap.h"
#include "runtimes/allocator.h"

struct heap_request {
    uint64_t evidence;                /* an address whose surroundings are walked first; or 0 */
    uint64_t most_bytes;              /* to read; then the walk stops short */
    const struct dump_thread *failed; /* that may be inside the allocator because of the damage */
    /* For each block in use; may be NULL. */
    void (*visit)(void *data, uint64_t address, uint64_t usable, uint64_t first_word);
    void *data;
    uint64_t header; /* a value to look for in the headers that follow a block in use; or 0 */
};

struct heap;

/* Walks glibc's heaps. Never NULL; the summary has no allocator if none is known. */
struct heap *heap_open(struct process *process, const struct heap_request *request);
void heap_close(struct heap *heap);
SCOPED_POINTER(heap_close, struct heap)

struct heap_summary *heap_summary(struct heap *heap);
/* By the kind of its mapping alone. */
bool heap_may_hold(struct process *process, uint64_t address);
/* The block that holds `address`, under any allocator that we read. */
bool heap_block_around(struct heap *heap, uint64_t address, struct heap_block *block);

#endif
