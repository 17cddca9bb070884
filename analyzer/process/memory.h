/* The crashed process's memory: dumped pages first, then verified read-only file pages. */
#ifndef COREWISE_PROCESS_MEMORY_H
#define COREWISE_PROCESS_MEMORY_H

#include "process/process.h"

/* Copies up to `size` bytes from `address` and returns how many were available. A short
 * count means the page was not captured, not that it was unmapped: ask memory_region(). */
size_t memory_read(struct process *process, uint64_t address, void *out, size_t size);
/* In the core's byte order. */
bool memory_uint(struct process *process, uint64_t address, size_t width, uint64_t *value);
bool memory_word(struct process *process, uint64_t address, uint64_t *value);
/* These give 0 for what was not captured. */
uint64_t memory_peek(struct process *process, uint64_t address);
uint32_t memory_peek32(struct process *process, uint64_t address);
uint64_t memory_peek_uint(struct process *process, uint64_t address, size_t width);
/* The word that is `index` words into an object. */
uint64_t memory_field(struct process *process, uint64_t object, uint64_t index);

struct words {
    uint64_t address; /* of the first */
    uint64_t *values;
    size_t count;
};

/* As many of the words in [start, end) as were captured. */
struct words memory_words(struct process *process, uint64_t start, uint64_t end);

/* NULL unless a NUL comes within `limit` readable bytes. */
char *memory_string(struct process *process, uint64_t address, size_t limit, struct arena *arena);
/* For messages. These give NULL unless the bytes look like text, and cut it at LIMIT_MESSAGE_SIZE.
 */
char *memory_text(struct process *process, uint64_t address);
char *memory_counted_text(struct process *process, uint64_t address, uint64_t length);
char *memory_constant_text(struct process *process, uint64_t address);

/* Whether the address is in a part of a binary that the process could not write to. */
bool memory_is_constant(struct process *process, uint64_t address);
/* Whether instructions could run there. A module's headers answer where the core cannot. */
enum truth memory_is_code(struct process *process, uint64_t address);

struct region {
    const char *kind;  /* one of MAPPING_KINDS; NULL when the core cannot say */
    const char *perms; /* such as "rw-p"; follows is_present() */
    uint64_t start, end;
    const struct mapping *mapping; /* may be NULL */
};

struct region memory_region(struct process *process, uint64_t address);

/* Also yes where the core cannot tell. What can be written can be read. */
bool memory_allows(struct process *process, uint64_t address, bool write);

#endif
