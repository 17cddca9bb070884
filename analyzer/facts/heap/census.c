/* Blocks are grouped by the class that their vtable names, or else by size. A size gets the type of
 * the typed pointers that lead to its blocks, if they agree. */
#include "facts/heap/census.h"

#include <stdlib.h>

#include "facts/heap/owner.h"

enum { EXACT_SIZES = 4096, MOST_GROUPS = 20, MOST_TABLES = 65536 };

struct size_group {
    struct heap_group group;
    size_t votes, dissent;
};

struct census {
    struct process *process;
    struct heap *heap;
    uint64_t lowest_table, highest_table;
    struct map by_table, by_large_size;
    struct size_group by_size[EXACT_SIZES / 4];
    struct size_group **groups;
    size_t count;
    struct size_group no_class;
};

/* Large sizes that are within an eighth of each other go together. */
static struct size_group *group_of_size(struct census *census, uint64_t size)
{
    if (size < EXACT_SIZES)
        return &census->by_size[size / 4];
    unsigned shift = 60 - (unsigned)__builtin_clzll(size);
    uint64_t key = size >> shift << shift;
    struct size_group *group = map_get(&census->by_large_size, key);
    if (!group)
        map_put(&census->by_large_size, key,
                group = ARENA_NEW(census->process->arena, struct size_group),
                census->process->arena);
    return group;
}

static struct size_group *group_of_class(struct census *census, uint64_t table)
{
    struct process *process = census->process;
    if (table < census->lowest_table || table > census->highest_table ||
        !process_module_at(process, table))
        return NULL;
    struct size_group *group = map_get(&census->by_table, table);
    struct vtable vtable;
    if (!group && census->by_table.count < MOST_TABLES) {
        group = &census->no_class;
        if (vtable_at(process, table, &vtable)) {
            group = ARENA_NEW(process->arena, struct size_group);
            group->group.type = vtable.class_name;
        }
        map_put(&census->by_table, table, group, process->arena);
    }
    return group == &census->no_class ? NULL : group;
}

static void count_block(void *data, uint64_t address, uint64_t usable, uint64_t first_word)
{
    (void)address;
    struct census *census = data;
    struct size_group *group = group_of_class(census, first_word);
    group = group ? group : group_of_size(census, usable);
    if (!group->group.count++)
        *ARENA_PUSH(census->process->arena, census->groups, census->count) = group;
    group->group.bytes += usable;
    group->group.size = larger_of(group->group.size, usable);
}

static bool vote(void *data, const struct reached *reached)
{
    struct census *census = data;
    const struct type *type = type_target(reached->pointer);
    int64_t room =
        type->kind == KIND_STRUCT && type->size ? owner_room_at(census->heap, reached->address) : 0;
    if (room <= 0 || (uint64_t)room - type->size >= 24)
        return false;
    struct size_group *group = group_of_size(census, (uint64_t)room);
    const char *name = owner_record_name(type);
    if (!group->group.type)
        group->group.type = arena_string(census->process->arena, name);
    *(string_equal(group->group.type, name) ? &group->votes : &group->dissent) += 1;
    return false;
}

static int by_bytes(const void *a, const void *b)
{
    const struct heap_group *first = &(*(struct size_group *const *)a)->group;
    const struct heap_group *second = &(*(struct size_group *const *)b)->group;
    return first->bytes != second->bytes
               ? (first->bytes < second->bytes) - (first->bytes > second->bytes)
               : (first->size < second->size) - (first->size > second->size);
}

const struct dump_thread *census_failed_thread(const struct subject *subject)
{
    const struct crash *crash = subject->crash;
    return crash_holds(crash, FACT_SIGNAL_FAULT) || crash_text_is(crash, FACT_SIGNAL_SENDER, "self")
               ? subject->stack->thread
               : NULL;
}

struct heap *census_take(const struct subject *subject, uint64_t most_bytes)
{
    enum { CONVINCING_VOTES = 16 };
    struct process *process = subject->process;
    struct census *census = ARENA_NEW(process->arena, struct census);
    census->process = process;
    census->lowest_table = process->module_count ? process->modules[0].start : UINT64_MAX;
    census->highest_table =
        process->module_count ? process->modules[process->module_count - 1].end : 0;
    census->heap =
        heap_open(process, &(struct heap_request){0, most_bytes, census_failed_thread(subject),
                                                  count_block, .data = census});
    if (!census->count)
        return census->heap;
    owner_reach(subject, census->heap, (struct reaching){vote, .data = census});
    qsort((void *)census->groups, census->count, sizeof *census->groups, by_bytes);
    struct heap_summary *summary = heap_summary(census->heap);
    for (size_t i = 0; i < smaller_of(census->count, MOST_GROUPS); i++) {
        struct size_group *group = census->groups[i];
        if (group->votes &&
            (8 * group->dissent > group->votes ||
             group->votes < smaller_of(CONVINCING_VOTES, (group->group.count + 1) / 2)))
            group->group.type = NULL;
        *ARENA_PUSH(process->arena, summary->groups, summary->group_count) = group->group;
    }
    return census->heap;
}
