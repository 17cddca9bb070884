/* The marks that glibc's free() leaves, read without its debug information. A small block gets a
 * link to the next free one in its first word, mangled with its own address >> 12 ("safe-linking"),
 * and in the thread's cache a random key in its second. A larger block goes into a bin, or joins
 * the top of the heap. The largest have mappings of their own, which free() removes. */
#ifndef COREWISE_RUNTIMES_LIBC_GLIBC_HEAP_H
#define COREWISE_RUNTIMES_LIBC_GLIBC_HEAP_H

#include "process/process.h"

enum { HEAP_LINK_SHIFT = 12, HEAP_ALIGNMENT = 16, HEAP_SMALLEST_MAPPED = 128 * 1024 };

struct heap_block {
    uint64_t address; /* as malloc() returned it */
    uint64_t size;    /* with its header; 0 once it has joined the top */
    uint64_t link, key;
    bool is_linked;
    bool surely_free; /* malloc() leaves the link in a block that it hands out again */
};

/* False unless a block with the marks of free() begins at `address`. */
bool heap_freed_at(struct process *process, uint64_t address, struct heap_block *block);
/* Whether a block that is in use begins at `address`, and its size with its header. */
bool heap_in_use_at(struct process *process, uint64_t address, uint64_t *size);
/* The block that holds `address` and is surely free, if it begins not far below. */
bool heap_freed_around(struct process *process, uint64_t address, struct heap_block *block);
/* Whether a linked block with no key is on one of its arena's lists, and so still free. */
bool heap_is_in_fast_bin(struct process *process, const struct heap_block *block);
/* The key that every block in a thread's cache has. `storage` is that thread's thread pointer. */
bool heap_cache_key(struct process *process, uint64_t storage, uint64_t *key);
/* The size of the largest mapping that free() has removed, up to 32 MiB; or 0. */
uint64_t heap_largest_unmapped(struct process *process);

/* Where free() looks for the arena of a block whose header says that it is not the main one's. */
bool heap_arena_of(struct process *process, uint64_t address, uint64_t *arena);

/* A random word has bits set and clear in every quarter, unlike a count or an address. */
bool heap_could_be_key(const struct dump *dump, uint64_t word);

#endif
