/* Allocators of which only single blocks are looked up. Each checks the records that it reads, and
 * gives false for a layout that it does not know. */
#ifndef COREWISE_RUNTIMES_HEAP_LOOKUP_H
#define COREWISE_RUNTIMES_HEAP_LOOKUP_H

#include "runtimes/heap/heap.h"

bool jemalloc_block_around(struct module *module, uint64_t address, struct heap_block *block);
bool tcmalloc_block_around(struct module *module, uint64_t address, struct heap_block *block);
bool mimalloc_block_around(struct module *module, uint64_t address, struct heap_block *block);
bool musl_block_around(struct module *module, uint64_t address, struct heap_block *block);

enum { RECORD_WORDS = 16 };

/* Offers `take` the words at every `stride` bytes of anonymous memory, up to LIMIT_SEARCH_SIZE.
 * It gives true to stop. For 64-bit, little-endian processes. */
void lookup_scan(struct process *process, size_t stride,
                 bool (*take)(void *data, const uint64_t words[RECORD_WORDS]), void *data);
/* Whether a list that is linked through first words has the block. */
bool lookup_list_has(struct process *process, uint64_t first, uint64_t block);
/* The block of `size` bytes that holds `address`, in a row that begins at `start`. */
struct heap_block lookup_block_in_row(uint64_t start, uint64_t size, uint64_t address);

#endif
