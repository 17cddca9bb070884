#include "handover/heap.h"

#include "facts/heap/census.h"
#include "facts/heap/owner.h"

enum { OWNERS_SOUGHT = 4 };

bool heap_summarise(const struct subject *subject, struct heap_summary *summary, struct error *err)
{
    SCOPED(heap_close) struct heap *heap = census_take(subject, UINT64_MAX);
    *summary = *heap_summary(heap);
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
