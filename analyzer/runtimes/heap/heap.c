#include "runtimes/heap/heap.h"

#include <stdlib.h>

#include "base/heap.h"
#include "base/sorted.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/heap/glibc.h"
#include "runtimes/heap/lookup.h"

enum { MOST_DAMAGE = 32 };

/* Each is known by its file's name, or where it is linked in, by a symbol. */
static const struct other_allocator {
    const char *name, *file, *symbol;
    bool (*block_around)(struct module *module, uint64_t address, struct heap_block *block);
} others[] = {
    {"jemalloc", "libjemalloc", "je_malloc_conf", jemalloc_block_around},
    {"tcmalloc", "libtcmalloc", "tc_malloc", tcmalloc_block_around},
    {"mimalloc", "libmimalloc", "mi_malloc", mimalloc_block_around},
    {"musl", "ld-musl", "__malloc_context", musl_block_around},
    {"musl", "libc.so", NULL, musl_block_around},
};

static const struct other_allocator *find_other(struct process *process, struct module **module)
{
    struct symbol symbol;
    for (const struct other_allocator *other = others; other < others + COUNT_OF(others); other++) {
        for (size_t i = 0; i < process->module_count; i++) {
            *module = &process->modules[i];
            if (other->symbol ? string_starts_with((*module)->name, other->file)
                              : string_equal((*module)->name, other->file))
                return other;
        }
        *module = process->executable;
        if (other->symbol && symtab_named(*module, other->symbol, &symbol))
            return other;
    }
    return NULL;
}

void heap_add_damage(struct heap *heap, struct heap_damage damage)
{
    struct heap_summary *summary = &heap->summary;
    size_t alike = 0;
    for (size_t i = 0; i < summary->damage_count; i++)
        alike += summary->damage[i].kind == damage.kind;
    if (alike < MOST_DAMAGE)
        *ARENA_PUSH(heap->process->arena, summary->damage, summary->damage_count) = damage;
}

/* An overrun that reaches a free block breaks its links as well, so overruns come first. */
static int by_kind_and_place(const void *a, const void *b)
{
    const struct heap_damage *first = a, *second = b;
    if (first->kind != second->kind)
        return first->kind < second->kind ? -1 : 1;
    return (first->at > second->at) - (first->at < second->at);
}

static void drop_consequences(struct heap *heap)
{
    struct heap_summary *summary = &heap->summary;
    if (summary->damage_count)
        qsort(summary->damage, summary->damage_count, sizeof *summary->damage, by_kind_and_place);
    size_t kept = 0;
    for (size_t i = 0; i < summary->damage_count; i++) {
        const struct heap_damage *damage = &summary->damage[i];
        const struct heap_run *run = glibc_run_at(heap, damage->block);
        uint64_t chunk = damage->block - 2 * heap->word;
        bool is_reached = false;
        for (size_t j = 0; j < kept; j++)
            is_reached |= summary->damage[j].at == chunk + heap->word;
        bool is_passed_over = run && chunk >= run->walked_from && chunk < run->walked_to &&
                              !bit_at(run->begins, run_index(heap, run, chunk));
        if (damage->kind == DAMAGE_OVERFLOW || !(is_reached || (kept && is_passed_over)))
            summary->damage[kept++] = *damage;
    }
    summary->damage_count = kept;
}

static void walk_glibc(struct heap *heap)
{
    for (struct heap_run *run = heap->runs; run && run < heap->runs + heap->run_count; run++) {
        size_t words = (size_t)(run_index(heap, run, run->end) / 64 + 1);
        run->begins = heap_zeroed(words, sizeof *run->begins);
        run->is_free = heap_zeroed(words, sizeof *run->is_free);
    }
    glibc_read_lists(heap);
    if (!glibc_run_at(heap, heap->request.evidence))
        heap->request.evidence = glibc_near_link(heap, heap->request.evidence);
    struct heap_run *nearest = glibc_run_at(heap, heap->request.evidence);
    if (nearest)
        glibc_walk(heap, nearest);
    for (size_t i = 0; i < heap->run_count; i++)
        if (&heap->runs[i] != nearest)
            glibc_walk(heap, &heap->runs[i]);
    drop_consequences(heap);
    glibc_find_mapped(heap);
    for (const struct heap_block *block = heap->mapped;
         block && block < heap->mapped + heap->mapped_count; block++) {
        heap->summary.blocks++;
        heap->summary.bytes_in_use += block->size;
        if (heap->request.visit)
            heap->request.visit(heap->request.data, block->address, block->usable,
                                memory_peek(heap->process, block->address));
    }
}

struct heap *heap_open(struct process *process, const struct heap_request *request)
{
    struct heap *heap = ARENA_NEW(process->arena, struct heap);
    *heap = (struct heap){process, .request = *request};
    if (!process->arch)
        return heap;
    glibc_find_runs(heap);
    heap->summary.is_walked = heap->summary.allocator != NULL;
    if (heap->summary.is_walked)
        walk_glibc(heap);
    struct module *module;
    const struct other_allocator *other =
        heap->summary.blocks ? NULL : find_other(process, &module);
    if (other)
        heap->summary = (struct heap_summary){.allocator = other->name, .is_cut = true};
    /* The arena has no shape until the first malloc(). */
    for (size_t i = 0;
         !heap->summary.allocator && !process->dump->truncated && i < process->module_count; i++)
        if (string_equal(process->modules[i].name, "libc.so.6"))
            heap->summary.allocator = "glibc";
    return heap;
}

void heap_close(struct heap *heap)
{
    for (size_t i = 0; heap && i < heap->run_count; i++) {
        free(heap->runs[i].begins);
        free(heap->runs[i].is_free);
    }
}

struct heap_summary *heap_summary(struct heap *heap)
{
    return &heap->summary;
}

bool heap_may_hold(struct process *process, uint64_t address)
{
    const char *kind = memory_region(process, address).kind;
    return string_equal(kind, "heap") || string_equal(kind, "anonymous");
}

/* A block's last word is the next chunk's first. Nothing is known where the walk had to resume. */
static bool block_in_run(const struct heap *heap, const struct heap_run *run, uint64_t address,
                         struct heap_block *block)
{
    uint64_t index = run_index(heap, run, address - 2 * heap->word);
    if (address - 2 * heap->word < run->walked_from || address >= run->walked_to)
        return false;
    while (index > 0 && !bit_at(run->begins, index))
        index -= index % 64 == 63 && !run->begins[index / 64] && index > 63 ? 64 : 1;
    uint64_t chunk = run->start + index * heap->alignment;
    uint64_t size = memory_peek(heap->process, chunk + heap->word) & ~(uint64_t)CHUNK_FLAGS;
    for (size_t i = 0; i < heap->summary.damage_count; i++)
        if (heap->summary.damage[i].at == chunk + heap->word)
            return false;
    bool is_top = run->has_top && chunk == run->arena->top;
    *block =
        (struct heap_block){bit_at(run->is_free, index) ? BLOCK_FREE : BLOCK_IN_USE,
                            chunk + 2 * heap->word, is_top ? 0 : size, .usable = size - heap->word};
    return address - block->address < size;
}

bool heap_block_around(struct heap *heap, uint64_t address, struct heap_block *block)
{
    struct process *process = heap->process;
    const struct heap_run *run = glibc_run_at(heap, address - 2 * heap->word);
    if (run)
        return block_in_run(heap, run, address, block);
    size_t above = COUNT_UP_TO(heap->mapped, heap->mapped_count, address, address);
    if (above && address - heap->mapped[above - 1].address < heap->mapped[above - 1].usable) {
        *block = heap->mapped[above - 1];
        return true;
    }
    const struct mapping *mapping = dump_mapping_at(process->dump, address);
    struct module *module;
    const struct other_allocator *other =
        mapping && mapping->permits & PERMIT_WRITE && process->arch &&
                process->dump->word_size == 8 && !process->dump->big_endian &&
                !string_equal(memory_region(process, address).kind, "stack")
            ? find_other(process, &module)
            : NULL;
    return other && other->block_around(module, address, block);
}
