/* What every format does with its list of mappings. */
#include <stdlib.h>

#include "base/sorted.h"
#include "dump/format.h"

static const char deleted_suffix[] = " (deleted)";

static int by_start(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->dumped != b->dumped)
        return a->dumped > b->dumped ? -1 : 1;
    return (a->core_offset > b->core_offset) - (a->core_offset < b->core_offset);
}

const struct mapping *mapping_list_from(struct mapping_list list, uint64_t address)
{
    const size_t index = COUNT_UP_TO(list.items, list.count, end, address);
    return index < list.count ? &list.items[index] : NULL;
}

void mapping_cut_front(struct mapping *mapping, uint64_t new_start)
{
    uint64_t cut = new_start - mapping->start;
    mapping->start = new_start;
    mapping->core_offset += smaller_of(cut, mapping->dumped);
    mapping->dumped -= smaller_of(cut, mapping->dumped);
    if (mapping->path)
        mapping->file_offset += cut;
}

void mappings_make_disjoint(struct mapping_list *list)
{
    size_t ordered = 1;
    while (ordered < list->count && list->items[ordered - 1].end <= list->items[ordered].start)
        ordered++;
    if (ordered >= list->count)
        return;

    qsort(list->items, list->count, sizeof *list->items, by_start);
    size_t kept = 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct mapping mapping = list->items[i];
        if (mapping.end <= covered)
            continue;
        if (mapping.start < covered)
            mapping_cut_front(&mapping, covered);
        covered = mapping.end;
        list->items[kept++] = mapping;
    }
    list->count = kept;
}

bool mapping_strip_deleted(char *path, size_t length)
{
    size_t suffix = sizeof deleted_suffix - 1;
    if (length <= suffix || memcmp(path + length - suffix, deleted_suffix, suffix) != 0)
        return false;
    path[length - suffix] = '\0';
    return true;
}
