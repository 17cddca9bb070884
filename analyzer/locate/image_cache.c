#include "locate/image_cache.h"

#include "base/heap.h"
#include "base/map.h"
#include "base/text.h"

/* Paths are cheap to keep, but a batch of many folders tries ever more of them. */
enum { PATHS_PER_IMAGE = 64 };

struct entry {
    const char *key;
    struct image *image; /* NULL for a path that gave none */
    int error;
    uint64_t used;
};

struct image_cache {
    struct arena *arena; /* for the entries and maps, which trimming rebuilds */
    struct packages *packages;
    struct entry **entries;
    size_t count;
    uint64_t size; /* of their files */
    struct map by_key, by_path;
    uint64_t clock;
    uint64_t kept_count, kept_size; /* by the last trim, which may have been more than the limits */
};

struct image_cache *image_cache_open(struct packages *packages)
{
    struct image_cache *cache = heap_zeroed(1, sizeof *cache);
    cache->arena = arena_open();
    cache->packages = packages;
    return cache;
}

void image_cache_close(struct image_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        image_close(cache->entries[i]->image);
    arena_close(cache->arena);
    free(cache);
}

static struct entry *add(struct image_cache *cache, const char *key, struct image *image)
{
    struct entry *entry = ARENA_NEW(cache->arena, struct entry);
    *entry = (struct entry){
        .key = arena_string(cache->arena, key), .image = image, .used = cache->clock};
    *ARENA_PUSH(cache->arena, cache->entries, cache->count) = entry;
    cache->size += image->bytes.size;
    map_put_named(&cache->by_key, entry->key, entry, cache->arena);
    return entry;
}

static int latest_first(const void *a, const void *b)
{
    uint64_t left = (*(struct entry *const *)a)->used;
    uint64_t right = (*(struct entry *const *)b)->used;
    return (left < right) - (left > right);
}

static bool *heaviness_of(struct image *image)
{
    static const struct image_key key = {.size = sizeof(bool)};
    return image_work(image, &key);
}

static void keep_recent(struct image_cache *cache, uint64_t last_core, bool keeps_heavy)
{
    struct image_cache old = *cache;
    *cache =
        (struct image_cache){.arena = arena_open(), .packages = old.packages, .clock = old.clock};
    if (old.count)
        qsort((void *)old.entries, old.count, sizeof(struct entry *), latest_first);
    for (size_t i = 0; i < old.count; i++) {
        const struct entry *entry = old.entries[i];
        /* A program with more libraries than the limit keeps them for its next core. */
        bool fits = i < LIMIT_CACHED_IMAGES / 2 && (keeps_heavy || !*heaviness_of(entry->image)) &&
                    cache->size + entry->image->bytes.size <= LIMIT_CACHED_SIZE / 2;
        if (fits || entry->used == last_core)
            add(cache, entry->key, entry->image)->used = entry->used;
        else
            image_close(entry->image);
    }
    cache->kept_count = cache->count;
    cache->kept_size = cache->size;
    arena_close(old.arena);
}

void image_cache_trim(struct image_cache *cache)
{
    uint64_t last_core = cache->clock++;
    if (cache->count > larger_of(LIMIT_CACHED_IMAGES, 2 * cache->kept_count) ||
        cache->size > larger_of(LIMIT_CACHED_SIZE, 2 * cache->kept_size) ||
        cache->by_path.count > (size_t)LIMIT_CACHED_IMAGES * PATHS_PER_IMAGE)
        keep_recent(cache, last_core, true);
}

void image_cache_note_heavy(struct image_cache *cache, struct image *image)
{
    if (*heaviness_of(image))
        return;
    *heaviness_of(image) = true;
    keep_recent(cache, cache->clock, false);
}

static struct image *use(struct image_cache *cache, struct entry *entry)
{
    if (!entry)
        return NULL;
    entry->used = cache->clock;
    return entry->image;
}

static struct entry *open_entry(struct image_cache *cache, const char *path)
{
    struct image *image = packages_open_image(cache->packages, path);
    if (!image)
        return arena_copy(cache->arena, &(struct entry){.error = errno}, sizeof(struct entry));
    /* The size tells a stripped copy from a whole one. */
    const char *build_id = arena_hex(cache->arena, image->notes.build_id);
    SCOPED(free) char *real = build_id ? NULL : realpath(path, NULL);
    const char *file = real ? real : path;
    const char *key = arena_format(cache->arena, "%s %zu %s", build_id ? "build" : "file",
                                   image->bytes.size, build_id ? build_id : file);
    struct entry *entry = map_get_named(&cache->by_key, key);
    if (!entry)
        return add(cache, key, image);
    image_close(image);
    return entry;
}

struct image *image_cache_file(struct image_cache *cache, const char *path)
{
    struct entry *entry = map_get_named(&cache->by_path, path);
    if (!entry) {
        entry = open_entry(cache, path);
        map_put_named(&cache->by_path, arena_string(cache->arena, path), entry, cache->arena);
    }
    errno = entry->error;
    return use(cache, entry);
}

struct image *image_cache_twin(struct image_cache *cache, const char *path, const char *kind)
{
    if (!image_cache_file(cache, path))
        return NULL;
    const struct entry *first = map_get_named(&cache->by_path, path);
    SCOPED(text_free) struct text key = {0};
    text_format(&key, "twin of %s for %s", first->key, kind);
    struct entry *twin = map_get_named(&cache->by_key, key.data);
    struct image *image = twin ? NULL : packages_open_image(cache->packages, path);
    heap_unless_exhausted(twin || image);
    return use(cache, image ? add(cache, key.data, image) : twin);
}

struct image *image_cache_get(struct image_cache *cache, const char *key)
{
    return use(cache, map_get_named(&cache->by_key, key));
}

void image_cache_put(struct image_cache *cache, const char *key, struct image *image)
{
    add(cache, key, image);
}
