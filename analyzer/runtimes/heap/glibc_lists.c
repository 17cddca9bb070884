/* The lists of free chunks: each thread's cache, and each arena's fast bins and bins. Since 2.32
 * the first two mangle a link with its own address, and since 2.29 a cached block also holds a key.
 */
#include "process/memory.h"
#include "process/symtab.h"
#include "process/thread_storage.h"
#include "runtimes/heap/glibc.h"
#include "runtimes/runtime.h"

enum { SMALL_CLASSES = 64, STORAGE_REACH = 1024, SMALL_CHANGE = 8, FAST_BINS = 10 };

struct free_list {
    uint64_t first, size; /* a block, and the size of every chunk */
    bool is_cache, is_changing;
    uint64_t cache;
};

struct free_lists {
    struct heap *heap;
    struct free_list *items;
    size_t count;
    bool is_mangled;
    uint64_t key;      /* that all caches share; or 0 */
    bool key_is_cache; /* instead, each cache's own address */
    uint64_t budget;   /* of links to follow */
};

static uint64_t size_of(const struct heap *heap, uint64_t block)
{
    return memory_peek(heap->process, block - heap->word) & ~(uint64_t)CHUNK_FLAGS;
}

static bool could_be_block(const struct heap *heap, uint64_t block)
{
    return block % heap->alignment == 0 && glibc_run_at(heap, block - 2 * heap->word);
}

static void add_list(struct free_lists *lists, struct free_list list)
{
    if (could_be_block(lists->heap, list.first))
        *ARENA_PUSH(lists->heap->process->arena, lists->items, lists->count) = list;
}

/* A cache is a block of counts and then of first blocks. Its size tells how many of each. */
static bool add_cache(struct free_lists *lists, const struct dump_thread *thread, uint64_t cache)
{
    static const struct {
        unsigned classes, count_size;
    } layouts[] = {{64, 1}, {64, 2}, {76, 2}};
    struct heap *heap = lists->heap;
    for (size_t i = 0; could_be_block(heap, cache) && i < COUNT_OF(layouts); i++) {
        uint64_t counts = (uint64_t)layouts[i].classes * layouts[i].count_size;
        if (size_of(heap, cache) - heap->word - (counts + layouts[i].classes * heap->word) >=
            heap->alignment)
            continue;
        const struct words firsts = memory_words(heap->process, cache + counts,
                                                 cache + counts + SMALL_CLASSES * heap->word);
        size_t strays = 0, before = lists->count;
        for (size_t c = 0; c < firsts.count; c++) {
            strays += firsts.values[c] && !could_be_block(heap, firsts.values[c]);
            add_list(lists,
                     (struct free_list){firsts.values[c], 4 * heap->word + c * heap->alignment,
                                        true, glibc_is_busy(heap, thread), cache});
        }
        if (strays <= 2)
            return true;
        lists->count = before;
    }
    return false;
}

static void add_caches(struct free_lists *lists)
{
    struct process *process = lists->heap->process;
    struct module *library = NULL;
    for (size_t i = 0; i < process->module_count; i++)
        library =
            !library && runtime_libc.detect(&process->modules[i]) ? &process->modules[i] : library;
    for (size_t t = 0; t < process->dump->thread_count; t++) {
        const struct dump_thread *thread = &process->dump->threads[t];
        uint64_t storage = library ? thread_storage_of(library, thread) : 0;
        uint64_t pointer = thread->thread_pointer - process->arch->thread_pointer_bias;
        uint64_t from = storage                           ? storage
                        : process->arch->storage_is_below ? pointer - STORAGE_REACH
                                                          : pointer;
        const uint64_t to = from + (storage ? STORAGE_REACH / 4U : STORAGE_REACH);
        /* A static program's storage lies at the very start of its mapping. */
        const struct mapping *mapping = dump_mapping_at(process->dump, storage ? storage : pointer);
        const struct words words =
            memory_words(process, mapping ? larger_of(from, mapping->start) : to, to);
        for (size_t i = 0; i < words.count && !add_cache(lists, thread, words.values[i]); i++)
            continue;
        /* A core may lack the thread pointer. A lone thread's cache is the first block. */
        if (!mapping && process->dump->thread_count == 1 && lists->heap->run_count)
            add_cache(lists, thread, lists->heap->runs->start + 2 * lists->heap->word);
    }
}

/* 2.43 has none, so a word counts only if it leads to a chunk of the right size. */
static void add_fast_bins(struct free_lists *lists, const struct heap_arena *arena)
{
    struct heap *heap = lists->heap;
    uint64_t count = FAST_BINS + (heap->alignment > 2 * heap->word);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t block =
            memory_peek(heap->process, arena->bins - (2 + count - i) * heap->word) + 2 * heap->word;
        if (size_of(heap, block) == (i + 2) * 2 * heap->word)
            add_list(lists, (struct free_list){block, (i + 2) * 2 * heap->word,
                                               .is_changing = arena->is_changing});
    }
}

/* The cache links blocks, and a fast bin their chunks. */
static uint64_t decode(const struct free_lists *lists, const struct free_list *list, uint64_t block,
                       uint64_t link, bool is_mangled)
{
    link ^= is_mangled ? block >> LINK_SHIFT : 0;
    return link && !list->is_cache ? link + 2 * lists->heap->word : link;
}

static bool is_next(const struct heap *heap, const struct free_list *list, uint64_t block)
{
    return !block || (could_be_block(heap, block) && size_of(heap, block) == list->size);
}

/* No release is recorded, so the lists' first blocks vote. */
static void learn_marks(struct free_lists *lists)
{
    struct heap *heap = lists->heap;
    int64_t mangled = 0, own_keys = 0, lead = 0, caches = 0, agreeing = 0;
    for (const struct free_list *list = lists->items; list && list < lists->items + lists->count;
         list++) {
        uint64_t link = memory_peek(heap->process, list->first);
        uint64_t key = memory_peek(heap->process, list->first + heap->word);
        mangled += is_next(heap, list, decode(lists, list, list->first, link, true)) * 2 -
                   is_next(heap, list, decode(lists, list, list->first, link, false));
        if (!list->is_cache)
            continue;
        caches++;
        own_keys += key == list->cache;
        lists->key = lead ? lists->key : key;
        lead += key == lists->key ? 1 : -1;
    }
    for (const struct free_list *list = lists->items; list && list < lists->items + lists->count;
         list++)
        agreeing +=
            list->is_cache && memory_peek(heap->process, list->first + heap->word) == lists->key;
    struct symbol newer;
    bool is_recent = false;
    for (size_t i = 0; i < heap->process->module_count && mangled <= 0; i++)
        is_recent |= runtime_libc.detect(&heap->process->modules[i]) &&
                     symtab_exported(&heap->process->modules[i], "__libc_single_threaded", &newer);
    lists->is_mangled = mangled > 0 || is_recent;
    lists->key_is_cache = 2 * own_keys > caches;
    heap->key = lists->is_mangled ? lists->key : 0;
    if (!lists->is_mangled || agreeing < 2 || 2 * agreeing <= caches)
        lists->key = 0;
}

static int64_t small_change(uint64_t found, uint64_t expected)
{
    int64_t whole = (int64_t)(found - expected), high = whole / (INT64_C(1) << 32);
    if (whole >= -SMALL_CHANGE && whole <= SMALL_CHANGE)
        return whole;
    return (uint32_t)whole == 0 && high >= -SMALL_CHANGE && high <= SMALL_CHANGE ? high : 0;
}

static void add_stale_write(struct heap *heap, uint64_t block, uint64_t at, int64_t change)
{
    const struct heap_run *run = glibc_run_at(heap, block - 2 * heap->word);
    const uint64_t usable = size_of(heap, block) - heap->word;
    heap_add_damage(heap, (struct heap_damage){DAMAGE_STALE_WRITE, block,
                                               run && usable < run->end - block ? usable : 0, at,
                                               memory_peek(heap->process, at), .change = change});
}

static int64_t change_of_link(const struct free_lists *lists, const struct free_list *list,
                              uint64_t block, uint64_t link)
{
    for (int64_t change = -SMALL_CHANGE / 2; change <= SMALL_CHANGE / 2; change++)
        for (unsigned shift = 0; shift < 8 * lists->heap->word; shift += 32)
            if (is_next(lists->heap, list,
                        decode(lists, list, block, link - ((uint64_t)change << shift),
                               lists->is_mangled)))
                return change;
    return 0;
}

/* False if the chunk was met before. */
static bool mark_free(struct heap *heap, uint64_t block)
{
    struct heap_run *run = glibc_run_at(heap, block - 2 * heap->word);
    uint64_t index = run_index(heap, run, block - 2 * heap->word);
    bool is_new = !bit_at(run->is_free, index);
    set_bit(run->is_free, index);
    return is_new;
}

static void follow_list(struct free_lists *lists, const struct free_list *list)
{
    struct heap *heap = lists->heap;
    uint64_t key = !list->is_cache ? 0 : lists->key_is_cache ? list->cache : lists->key;
    for (uint64_t block = list->first, link, found; block && lists->budget; lists->budget--) {
        if (!mark_free(heap, block)) {
            if (!list->is_changing)
                heap_add_damage(heap, (struct heap_damage){DAMAGE_LOOP, block,
                                                           list->size - heap->word, .at = block});
            return;
        }
        if (!memory_word(heap->process, block, &link) ||
            !memory_word(heap->process, block + heap->word, &found))
            return;
        uint64_t next = decode(lists, list, block, link, lists->is_mangled);
        const bool leaves_runs = next && !could_be_block(heap, next);
        /* It may lead to a part of the heap that was not found. */
        const bool is_broken =
            leaves_runs && (next % heap->alignment || size_of(heap, next) != list->size);
        if (!list->is_changing && is_broken)
            add_stale_write(heap, block, block, change_of_link(lists, list, block, link));
        else if (!list->is_changing && key && found != key)
            add_stale_write(heap, block, block + heap->word, small_change(found, key));
        block = leaves_runs ? 0 : next;
    }
}

static bool could_be_link(const struct heap *heap, const struct heap_arena *arena, uint64_t chunk)
{
    return could_be_block(heap, chunk + 2 * heap->word) ||
           (chunk + 2 * heap->word - arena->bins < 2 * ARENA_BINS * heap->word &&
            (chunk - arena->bins) % (2 * heap->word) == 0);
}

/* Gives the chunk whose link was the first to be wrong, or 0. */
static uint64_t follow_bin(struct free_lists *lists, const struct heap_arena *arena, uint64_t bin)
{
    struct heap *heap = lists->heap;
    uint64_t ahead = 2 * heap->word, behind = 3 * heap->word, next, back;
    for (uint64_t chunk = bin; lists->budget; chunk = next, lists->budget--) {
        if (!memory_word(heap->process, chunk + ahead, &next))
            return 0;
        bool leads_on = next == bin || could_be_block(heap, next + 2 * heap->word);
        if (leads_on && !memory_word(heap->process, next + behind, &back))
            return 0;
        if (!leads_on ||
            (back != chunk && could_be_link(heap, arena, back) && !small_change(back, chunk)))
            return chunk;
        if (back != chunk && next != bin)
            add_stale_write(heap, next + 2 * heap->word, next + behind, small_change(back, chunk));
        if (next == bin || back != chunk)
            return 0;
    }
    return 0;
}

/* The way back shows what a broken link should have been. */
static void check_bins(struct free_lists *lists, const struct heap_arena *arena)
{
    struct heap *heap = lists->heap;
    for (uint64_t i = 0; i < ARENA_BINS && !arena->is_changing; i++) {
        uint64_t bin = arena->bins + (2 * i - 2) * heap->word,
                 broken = follow_bin(lists, arena, bin);
        if (!broken || broken == bin)
            continue;
        uint64_t block = broken + 2 * heap->word, after = bin;
        for (uint64_t before;
             lists->budget &&
             (before = memory_peek(heap->process, after + 3 * heap->word)) != broken &&
             could_be_block(heap, before + 2 * heap->word);
             lists->budget--)
            after = before;
        add_stale_write(heap, block, block, small_change(memory_peek(heap->process, block), after));
    }
}

void glibc_read_lists(struct heap *heap)
{
    enum { BYTES_A_LINK = 512 }; /* following one takes about as long as walking that much */
    struct free_lists lists = {heap, .budget = heap->request.most_bytes / BYTES_A_LINK};
    uint64_t most = 0;
    for (size_t i = 0; i < heap->run_count; i++)
        most += (heap->runs[i].end - heap->runs[i].start) / heap->word;
    lists.budget = smaller_of(lists.budget, most);
    add_caches(&lists);
    for (size_t i = 0; i < heap->arena_count; i++)
        add_fast_bins(&lists, heap->arenas[i]);
    learn_marks(&lists);
    for (size_t i = 0; i < lists.count; i++)
        follow_list(&lists, &lists.items[i]);
    for (size_t i = 0; i < heap->arena_count; i++)
        check_bins(&lists, heap->arenas[i]);
    heap->summary.is_cut |= most && !lists.budget;
}
