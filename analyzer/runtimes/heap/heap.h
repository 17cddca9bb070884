/* A process's heap, as its allocator's own records have it. No debug information is needed. */
#ifndef COREWISE_RUNTIMES_HEAP_HEAP_H
#define COREWISE_RUNTIMES_HEAP_HEAP_H

#include "model/heap.h"
#include "process/process.h"

enum block_state { BLOCK_NONE, BLOCK_IN_USE, BLOCK_FREE };

struct heap_block {
    enum block_state state;
    uint64_t address; /* as malloc() returned it */
    uint64_t size;   /* from there to the next block; 0 for one that has merged into unused space */
    uint64_t usable; /* how much of that is the program's */
};

/* What free() wrote in a block, and a stale pointer would read; 0 for none. A block that was handed
 * out again keeps its link until that is overwritten. */
struct heap_marks {
    uint64_t words[2];
};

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

struct heap_marks heap_marks_of(struct heap *heap, const struct heap_block *block);
/* A block whose link is one of the `count` values from `least` on. */
bool heap_find_link(struct heap *heap, uint64_t least, uint64_t count, struct heap_block *block);
/* Whether the value has the form of a mangled link, which no block need hold any longer. */
bool heap_is_link(const struct heap *heap, uint64_t value);
/* The mark that all blocks in the threads' caches have; or 0. */
uint64_t heap_key(const struct heap *heap);

#endif
