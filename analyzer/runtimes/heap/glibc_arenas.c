/* Finds the arenas by their shape. The last of an arena's bins is never used, and an empty bin
 * holds its own address twice. The top comes before the bins, and the next arena after them. */
#include <stdlib.h>

#include "base/sorted.h"
#include "process/memory.h"
#include "runtimes/heap/glibc.h"
#include "runtimes/runtime.h"

enum { BIN_MAP_SIZE = 16, MOST_ARENAS = 4096, MOST_RUNS = 65536, SEARCHED_DATA = 256 * 1024 };
enum { FLAGS_OFFSET = 4, ARENA_IN_PIECES = 2 }; /* glibc's NONCONTIGUOUS_BIT */

static struct module *library_of(struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++)
        if (runtime_libc.detect(&process->modules[i]))
            return &process->modules[i];
    return process->executable;
}

bool glibc_is_busy(const struct heap *heap, const struct dump_thread *thread)
{
    return thread != heap->request.failed && !(thread->syscall_known && thread->syscall >= 0) &&
           process_module_at(heap->process, thread->registers.pc) == library_of(heap->process);
}

static uint64_t next_at(const struct heap *heap, uint64_t bins)
{
    return bins + 2 * ARENA_BINS * heap->word + BIN_MAP_SIZE;
}

static uint64_t find_main_bins(const struct heap *heap)
{
    struct process *process = heap->process;
    const struct dump *dump = process->dump;
    const struct module *library = library_of(process);
    /* Of a binary that is missing, only the code may be known. */
    uint64_t end = library ? library->end + (dump->holds.file_names ? 0 : SEARCHED_DATA) : 0;
    for (size_t m = library ? dump_mapping_from(dump, library->start) : dump->mapping_count;
         m < dump->mapping_count && dump->mappings[m].start < end; m++) {
        const struct mapping *data = &dump->mappings[m];
        if (!(data->permits & PERMIT_WRITE) || (dump->holds.file_names && !data->path))
            continue;
        const struct words words = memory_words(
            process, data->end - smaller_of(data->end - data->start, SEARCHED_DATA), data->end);
        for (size_t i = words.count; i-- > 2 * ARENA_BINS;) {
            uint64_t own = words.address + (i - 3) * heap->word;
            uint64_t bins = own - (2 * ARENA_BINS - 4) * heap->word;
            if (words.values[i] == own && words.values[i - 1] == own &&
                dump_mapping_at(dump, memory_peek(process, bins - 2 * heap->word)) &&
                dump_mapping_at(dump, memory_peek(process, next_at(heap, bins))))
                return bins;
        }
    }
    return 0;
}

/* Since 2.23 a count of threads comes before the size of the arena's memory. */
static uint64_t size_at(const struct heap *heap, uint64_t bins)
{
    uint64_t at = next_at(heap, bins) + 2 * heap->word;
    return memory_peek(heap->process, at) < heap->process->dump->page_size ? at + heap->word : at;
}

static uint64_t first_chunk(const struct heap *heap, uint64_t from)
{
    return from + (-(from + 2 * heap->word) & (heap->alignment - 1));
}

static void add_run(struct heap *heap, struct heap_run run)
{
    const struct mapping *mapping = dump_mapping_at(heap->process->dump, run.start);
    if (mapping && run.start < run.end && dump_mapping_at(heap->process->dump, run.end - 1) &&
        run.end - run.start <= (UINT64_C(1) << 40) && heap->run_count < MOST_RUNS)
        *ARENA_PUSH(heap->process->arena, heap->runs, heap->run_count) = run;
}

/* The top's own size may be what was overwritten. Once the break could not grow, the arena lies in
 * pieces of which no record is kept. */
static void add_main_run(struct heap *heap, const struct heap_arena *arena)
{
    struct process *process = heap->process;
    const struct mapping *mapping = dump_mapping_at(process->dump, arena->top);
    uint64_t size = memory_peek(process, size_at(heap, arena->bins));
    uint64_t end =
        arena->top + (memory_peek(process, arena->top + heap->word) & ~(uint64_t)CHUNK_FLAGS);
    if (end <= arena->top || end > mapping->end ||
        -end % process->dump->page_size >= heap->alignment)
        end = mapping->end;
    end += -end % process->dump->page_size;
    while (mapping > process->dump->mappings && end - mapping->start < size &&
           mapping[-1].end == mapping->start && !mapping[-1].path)
        mapping--;
    uint64_t start = end - smaller_of(size, end);
    bool is_whole = !(memory_peek32(process, arena->address + FLAGS_OFFSET) & ARENA_IN_PIECES) &&
                    dump_mapping_at(process->dump, start) &&
                    start + process->dump->page_size > mapping->start;
    heap->summary.is_cut |= !is_whole;
    if (is_whole)
        add_run(heap,
                (struct heap_run){first_chunk(heap, start), end, arena, true, .has_top = true});
}

/* What the heaps of every arena but the main one are aligned to. */
static uint64_t span_of(const struct heap *heap)
{
    return heap->word == 8 ? MIB(64) : MIB(1);
}

/* Each of another arena's heaps begins with {arena, the heap before, size}. The
 * arena itself follows the first one's header. */
static void add_own_runs(struct heap *heap, const struct heap_arena *arena)
{
    struct process *process = heap->process;
    uint64_t span = span_of(heap), header = arena->address % span;
    uint64_t start = arena->top - arena->top % span;
    for (size_t i = 0; start && memory_peek(process, start) == arena->address && i < MOST_RUNS;
         i++) {
        uint64_t from = start + header == arena->address
                            ? size_at(heap, arena->bins) + 2 * heap->word
                            : start + header;
        add_run(heap, (struct heap_run){
                          first_chunk(heap, from),
                          start + smaller_of(memory_peek(process, start + 2 * heap->word), span),
                          arena, .has_top = i == 0});
        start = memory_peek(process, start + heap->word);
    }
}

/* A process with one thread takes no lock. */
static bool is_changing(const struct heap *heap, uint64_t arena)
{
    const struct dump *dump = heap->process->dump;
    if (dump->thread_count > 1 && memory_peek32(heap->process, arena) == 0)
        return false;
    for (size_t i = 0; i < dump->thread_count; i++)
        if (glibc_is_busy(heap, &dump->threads[i]))
            return true;
    return !heap->request.failed && dump->thread_count > 1;
}

static struct heap_arena *add_arena(struct heap *heap, uint64_t address, uint64_t bins)
{
    struct heap_arena *arena = ARENA_NEW(heap->process->arena, struct heap_arena);
    *arena = (struct heap_arena){address, bins, memory_peek(heap->process, bins - 2 * heap->word),
                                 is_changing(heap, address)};
    heap->summary.is_changing |= arena->is_changing;
    return *ARENA_PUSH(heap->process->arena, heap->arenas, heap->arena_count) = arena;
}

/* The ring of arenas gives their addresses. With the right offset of their bins, it goes on from
 * the second: back to the main one, or to another that lies at the same place in its heap. */
static uint64_t offset_of_bins(const struct heap *heap, uint64_t main_bins)
{
    enum { FURTHEST_BINS = 128 };
    uint64_t next = memory_peek(heap->process, next_at(heap, main_bins));
    for (uint64_t offset = heap->word; offset <= FURTHEST_BINS && main_bins - next > FURTHEST_BINS;
         offset += heap->word) {
        const uint64_t third = memory_peek(heap->process, next_at(heap, next + offset));
        if (third == main_bins - offset ||
            ((third - next) % span_of(heap) == 0 && dump_mapping_at(heap->process->dump, third)))
            return offset;
    }
    return main_bins - next <= FURTHEST_BINS ? main_bins - next : 0;
}

void glibc_find_runs(struct heap *heap)
{
    heap->word = heap->process->dump->word_size;
    uint64_t bins = find_main_bins(heap), offset = bins ? offset_of_bins(heap, bins) : 0;
    if (!offset)
        return;
    /* Some 32-bit CPUs align blocks to 16 bytes, which takes one more fast bin. */
    heap->alignment = heap->word == 8 || offset > 60 ? 16 : 8;
    heap->summary.allocator = "glibc";
    const struct heap_arena *arena = add_arena(heap, bins - offset, bins);
    if (arena->top != bins - 2 * heap->word) /* as it is until the first malloc() */
        add_main_run(heap, arena);
    for (uint64_t next;
         (next = memory_peek(heap->process, next_at(heap, arena->bins))) != bins - offset && next &&
         heap->arena_count < MOST_ARENAS;)
        add_own_runs(heap, arena = add_arena(heap, next, next + offset));
    SORT(heap->runs, heap->run_count, by_first_member);
    size_t kept = 0;
    for (size_t i = 0; i < heap->run_count; i++)
        if (!kept || heap->runs[i].start >= heap->runs[kept - 1].end)
            heap->runs[kept++] = heap->runs[i];
    heap->run_count = kept;
}

struct heap_run *glibc_run_at(const struct heap *heap, uint64_t address)
{
    size_t index = COUNT_UP_TO(heap->runs, heap->run_count, end, address);
    return index < heap->run_count && heap->runs[index].start <= address ? &heap->runs[index]
                                                                         : NULL;
}

/* A large block has a mapping of its own, which the kernel may have joined to its neighbours. */
void glibc_find_mapped(struct heap *heap)
{
    enum { PAGES_TRIED = 64 };
    struct process *process = heap->process;
    const struct dump *dump = process->dump;
    for (const struct mapping *mapping = dump->mappings;
         mapping < dump->mappings + dump->mapping_count; mapping++) {
        size_t misses = mapping->path || !(mapping->permits & PERMIT_WRITE) ||
                                glibc_run_at(heap, mapping->end - 1)
                            ? PAGES_TRIED
                            : 0;
        for (uint64_t at = mapping->start;
             at - mapping->start < mapping->dumped && misses < PAGES_TRIED;) {
            uint64_t chunk = first_chunk(heap, at),
                     header = memory_peek(process, chunk + heap->word);
            uint64_t size = (header & ~(uint64_t)CHUNK_FLAGS) + (chunk - at);
            bool is_one = (header & CHUNK_FLAGS) == CHUNK_MAPPED && size &&
                          size % dump->page_size == 0 && size <= mapping->end - at &&
                          memory_peek(process, chunk) == chunk - at;
            if (is_one)
                *ARENA_PUSH(process->arena, heap->mapped, heap->mapped_count) =
                    (struct heap_block){BLOCK_IN_USE, chunk + 2 * heap->word, size,
                                        .usable = at + size - chunk - 2 * heap->word};
            misses = is_one ? 0 : misses + 1;
            at += is_one ? size : dump->page_size;
        }
    }
}
