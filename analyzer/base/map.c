#include "base/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The slot that holds the key, or the free one where it belongs. */
static struct map_slot *find_slot(const struct map *map, uint64_t key, const char *name)
{
    size_t mask = map->capacity - 1;
    uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    for (size_t i = (size_t)(mixed >> 32) & mask;; i = (i + 1) & mask) {
        struct map_slot *slot = &map->slots[i];
        if (!slot->value || (slot->key == key && (!name || strcmp(slot->name, name) == 0)))
            return slot;
    }
}

static void put(struct map *map, struct map_slot entry, struct arena *arena)
{
    if (2 * map->count >= map->capacity) {
        struct map old = *map;
        map->capacity = old.capacity ? 2 * old.capacity : 16;
        map->slots = ARENA_ARRAY(arena, struct map_slot, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].value)
                *find_slot(map, old.slots[i].key, old.slots[i].name) = old.slots[i];
    }
    struct map_slot *slot = find_slot(map, entry.key, entry.name);
    map->count += !slot->value;
    *slot = entry;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find_slot(map, key, NULL)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value, struct arena *arena)
{
    put(map, (struct map_slot){key, NULL, value}, arena);
}

void *map_get_named(const struct map *map, const char *name)
{
    return map->count ? find_slot(map, XXH3_64bits(name, strlen(name)), name)->value : NULL;
}

void map_put_named(struct map *map, const char *name, void *value, struct arena *arena)
{
    put(map, (struct map_slot){XXH3_64bits(name, strlen(name)), name, value}, arena);
}

bool map_mark(struct map *map, uint64_t key, struct arena *arena)
{
    const size_t before = map->count;
    map_put(map, key, map, arena);
    return map->count > before;
}

bool map_mark_named(struct map *map, const char *name, struct arena *arena)
{
    const size_t before = map->count;
    map_put_named(map, name, map, arena);
    return map->count > before;
}

void *map_entry(struct map *map, uint64_t key, size_t size, struct arena *arena)
{
    void *value = map_get(map, key);
    if (!value)
        map_put(map, key, value = arena_array(arena, 1, size), arena);
    return value;
}

void *map_entry_named(struct map *map, const char *name, size_t size, struct arena *arena)
{
    void *value = map_get_named(map, name);
    if (!value)
        map_put_named(map, arena_string(arena, name), value = arena_array(arena, 1, size), arena);
    return value;
}
