#include "handover/heap.h"

#include "facts/heap/census.h"
#include "facts/heap/owner.h"
#include "facts/onset.h"

enum { OWNERS_SOUGHT = 4 };

bool heap_summarise(const struct subject *subject, struct heap_summary *summary, struct error *err)
{
    SCOPED(heap_close) struct heap *heap = census_take(subject, UINT64_MAX);
    *summary = *heap_summary(heap);
    if (subject->process->dump->holds.only_stacks && !summary->group_count)
        return error_set(err, ERROR_UNSUPPORTED, "%s: this minidump holds no heap; get a core",
                         subject->crash->path);
    if (!summary->allocator)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s: no heap of glibc's was found; the program may have allocated "
                         "nothing, or use another allocator",
                         subject->crash->path);
    for (size_t i = 0; i < smaller_of(summary->damage_count, OWNERS_SOUGHT); i++)
        if (summary->damage[i].block)
            summary->damage[i].owner = owner_of(subject, heap, summary->damage[i].block).spelling;
    return true;
}

static bool is_c_library(const void *data, const char *module)
{
    (void)data;
    return string_starts_with(module, "libc.");
}

void heap_describe_addresses(struct process *process, struct address_record *records, size_t count)
{
    static const struct symbol_options symbols = {.is_runtime = is_c_library};
    SCOPED(heap_close) struct heap *heap = NULL;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct subject subject = {0};
    for (struct address_record *record = records; record < records + count; record++) {
        struct heap_block block;
        if (!string_equal(record->kind, "heap") && !string_equal(record->kind, "anonymous"))
            continue;
        if (!heap)
            heap = heap_open(
                process, &(struct heap_request){record->address, .most_bytes = LIMIT_HEAP_SIZE});
        if (!heap_block_around(heap, record->address, &block))
            continue;
        if (!subject.process)
            subject = onset_find(process, UNWINDER_NATIVE, &symbols, scratch);
        const struct owner owner = owner_of(&subject, heap, block.address);
        record->block = block.address;
        record->block_size = block.size ? block.usable : 0;
        record->is_free = block.state == BLOCK_FREE;
        record->block_type = owner.type;
        record->owner = owner.spelling
                            ? arena_format(process->arena, "%s (%s)", owner.spelling, owner.pointer)
                            : NULL;
    }
}
