#include "facts/heap/owner.h"

#include "names/stable.h"
#include "process/memory.h"

struct owner_search {
    struct arena *arena;
    uint64_t block;
    struct owner owner;
    int merit;
};

int64_t owner_room_at(void *heap, uint64_t address)
{
    struct heap_block block;
    if (!heap_summary(heap)->is_walked || !heap_block_around(heap, address, &block))
        return 0;
    return block.state == BLOCK_FREE ? -1 : address == block.address ? (int64_t)block.usable : 0;
}

void owner_reach(const struct subject *subject, struct heap *heap, struct reaching reaching)
{
    reaching.room_at = owner_room_at;
    reaching.heap = heap;
    reach_pointers(subject->process, subject->stack, subject->symbols, &reaching);
}

const char *owner_record_name(const struct type *record)
{
    return type_name(record->plain->tag ? record->plain : record);
}

static const char *bare_name(const struct type *record, struct arena *arena)
{
    const char *name = owner_record_name(record);
    static const char *const words[] = {"const ", "volatile ", "struct ", "union "};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        name += string_starts_with(name, words[i]) ? strlen(words[i]) : 0;
    return strchr(name, '{') && !record->plain->tag ? NULL : stable_function_name(name, arena);
}

/* A record's type says the most. Then a member or a global says more than a local, and a typed
 * pointer more than a void one. */
static bool take(void *data, const struct reached *reached)
{
    struct owner_search *search = data;
    const struct type *target = type_target(reached->pointer);
    const bool is_record = type_is_record(target);
    const int merit =
        1 + (target->kind != KIND_VOID) + 2 * (reached->field != NULL) + 4 * is_record;
    if (reached->address != search->block || merit <= search->merit)
        return false;
    search->merit = merit;
    const char *key = is_record ? bare_name(target, search->arena) : NULL;
    search->owner =
        (struct owner){reach_spelling(reached, search->arena), key ? key : reached->field,
                       type_name(reached->pointer), is_record ? type_name(target) : NULL,
                       target->kind == KIND_STRUCT ? target->size : 0};
    return target->kind != KIND_VOID && reached->field;
}

struct owner owner_of(const struct subject *subject, struct heap *heap, uint64_t block)
{
    struct process *process = subject->process;
    struct owner_search search = {process->arena, .block = block};
    owner_reach(subject, heap, (struct reaching){take, .data = &search});
    struct vtable vtable;
    if (vtable_at(process, memory_peek(process, block), &vtable) && !vtable.offset_to_top) {
        search.owner.type = vtable.class_name;
        search.owner.key = stable_function_name(vtable.class_name, process->arena);
        search.owner.type_size = 0;
    }
    return search.owner;
}
