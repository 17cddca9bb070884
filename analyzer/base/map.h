/* Hash tables from numbers or strings to pointers, held in an arena. Start from {0}. */
#ifndef COREWISE_BASE_MAP_H
#define COREWISE_BASE_MAP_H

#include <stdbool.h>

#include "base/arena.h"

struct map_slot {
    uint64_t key;     /* the number, or the string's hash */
    const char *name; /* the string, in a table keyed by strings */
    void *value;      /* NULL in a free slot */
};

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

/* A missing key gives NULL, so `value` may not be NULL. */
void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value, struct arena *arena);
void *map_get_named(const struct map *map, const char *name);
/* Borrows `name`. */
void map_put_named(struct map *map, const char *name, void *value, struct arena *arena);

/* For a map that is a set. False if the key was marked already. The second borrows `name`. */
bool map_mark(struct map *map, uint64_t key, struct arena *arena);
bool map_mark_named(struct map *map, const char *name, struct arena *arena);

/* The key's value, which is first made of `size` zeros if it is missing. The second copies `name`.
 */
void *map_entry(struct map *map, uint64_t key, size_t size, struct arena *arena);
void *map_entry_named(struct map *map, const char *name, size_t size, struct arena *arena);

#endif
