#include "locate/package_index.h"

#include "locate/id_memo.h"

/* Listing this much of a package costs about as much as opening a file. */
enum { BYTES_A_FILE = 2048 };

static struct archive_tree *tree_at(struct package_index *index, size_t number)
{
    struct archive_tree *tree = packages_add(index->packages, index->paths.items[number]);
    if (tree && tree->failure.kind && !index->failure)
        index->failure = &tree->failure;
    return tree;
}

static void add_keys(struct text *out, const struct map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            text_format(out, "%s/", map->slots[i].name);
}

static void read_contents(struct package_index *index)
{
    struct id_memo memo = {0};
    id_memo_load(&memo, "packages", index->paths, index->arena);
    index->contents = ARENA_ARRAY(index->arena, const char *, index->paths.count);
    for (size_t i = 0; i < index->paths.count; i++) {
        const uint64_t stamp = id_memo_stamp(index->paths.items[i]);
        index->contents[i] = map_get(&memo.known, stamp);
        const struct archive_tree *tree = index->contents[i] ? NULL : tree_at(index, i);
        if (tree) {
            SCOPED(text_free) struct text keys = {0};
            text_add_char(&keys, '/');
            add_keys(&keys, &tree->binaries);
            index->contents[i] = text_copy(&keys, index->arena);
            memo.learned += (size_t)(tree->file.size / BYTES_A_FILE);
        }
        if (stamp && index->contents[i] && !(tree && tree->failure.kind))
            id_memo_note(&memo, stamp, index->contents[i]);
    }
    id_memo_close(&memo);
}

void package_index_find(struct package_index *index, const char *key, struct string_list *found,
                        struct arena *arena)
{
    if (!index->paths.count)
        return;
    wanted_add(packages_wanted(index->packages), key);
    if (!index->contents)
        read_contents(index);
    const char *entry = arena_format(arena, "/%s/", key);
    for (size_t i = 0; i < index->paths.count; i++)
        if (index->contents[i] && strstr(index->contents[i], entry))
            tree_add_binaries(tree_at(index, i), key, found, arena);
}
