/* What a walk of the heap found. */
#ifndef COREWISE_MODEL_HEAP_H
#define COREWISE_MODEL_HEAP_H

#include "base/strings.h"

enum damage_kind { DAMAGE_OVERFLOW, DAMAGE_STALE_WRITE, DAMAGE_LOOP };

struct heap_damage {
    enum damage_kind kind;
    uint64_t block, size; /* that was overrun, or is free; 0 when that is not known */
    uint64_t at, found;   /* the word that is wrong */
    uint64_t least;       /* bytes beyond the block that were written */
    int64_t change;       /* of a number that lay over the word, if that is small; or 0 */
    const char *owner;    /* an expression that points to the block; or NULL */
};

struct heap_group {
    const char *type; /* may be NULL */
    uint64_t size;    /* of one block; of the largest, if they differ */
    uint64_t count, bytes;
};

struct heap_summary {
    const char *allocator;
    uint64_t blocks, bytes_in_use, bytes_free;
    bool is_walked;   /* if not, blocks can only be looked up */
    bool has_header;  /* that was looked for */
    bool is_cut;      /* by the core's end, or by a limit */
    bool is_changing; /* a thread was inside the allocator, so some damage would not be reported */
    struct heap_damage *damage;
    size_t damage_count;
    struct heap_group *groups; /* largest first */
    size_t group_count;
};

#endif
