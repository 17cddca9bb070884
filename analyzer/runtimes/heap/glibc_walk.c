/* Goes from each chunk to the next, and on beyond a header that is broken. */
#include <byteswap.h>
#include <stdlib.h>

#include "base/heap.h"
#include "runtimes/heap/glibc.h"

enum { WINDOW = 256 * 1024, SMALL_WINDOW = 4096, CHAIN = 6, FENCE_REACH = 64 };

#define RESUME_REACH MIB(16)

struct walker {
    struct heap *heap;
    struct heap_run *run;
    uint64_t end; /* of the last chunk before the top, if there is one */
    bool swaps, has_ended;
    uint8_t *window;
    uint64_t window_start, window_size;
};

/* Reads little where chunks are large. */
static bool refill(struct walker *walker, uint64_t address)
{
    struct heap *heap = walker->heap;
    bool is_near = address - walker->window_start < walker->window_size + SMALL_WINDOW * 4;
    size_t size = (size_t)smaller_of(is_near ? WINDOW : SMALL_WINDOW, walker->run->end - address);
    walker->window_start = address;
    walker->window_size = heap->request.most_bytes
                              ? dump_read(heap->process->dump, address, walker->window, size)
                              : 0;
    heap->request.most_bytes -= smaller_of(heap->request.most_bytes, size);
    walker->has_ended |= walker->window_size < heap->word;
    return walker->window_size >= heap->word;
}

static inline uint64_t word_at(struct walker *walker, uint64_t address)
{
    uint64_t word = walker->heap->word, wide;
    uint32_t narrow;
    if (address >= walker->run->end ||
        ((address < walker->window_start ||
          address + word > walker->window_start + walker->window_size) &&
         !refill(walker, address)))
        return 0;
    const uint8_t *bytes = walker->window + (address - walker->window_start);
    if (word == sizeof wide) {
        memcpy(&wide, bytes, sizeof wide);
        return walker->swaps ? bswap_64(wide) : wide;
    }
    memcpy(&narrow, bytes, sizeof narrow);
    return walker->swaps ? bswap_32(narrow) : narrow;
}

/* The size that a header states, if a chunk there could have it; or 0. */
static inline uint64_t checked_size(const struct walker *walker, uint64_t chunk, uint64_t header)
{
    const struct heap *heap = walker->heap;
    uint64_t size = header & ~(uint64_t)CHUNK_FLAGS;
    if (header & (CHUNK_MAPPED | (walker->run->is_main ? CHUNK_OTHER_ARENA : 0)))
        return 0;
    if (chunk == walker->end && walker->run->has_top)
        return header & CHUNK_FOLLOWS_USED && walker->run->end - chunk - size < heap->alignment
                   ? size
                   : 0;
    return size >= 4 * heap->word && !(size & (heap->alignment - 1)) && size <= walker->end - chunk
               ? size
               : 0;
}

/* Chunks too small to use end a heap, and stand before memory that others took with sbrk(). */
static bool is_fence(struct walker *walker, uint64_t chunk, uint64_t header)
{
    uint64_t word = walker->heap->word;
    if (!walker->run->has_top && walker->run->end - chunk <= FENCE_REACH)
        return true;
    return header >> 1 == word &&
           word_at(walker, chunk + 3 * word) == 2 * word + CHUNK_FOLLOWS_USED;
}

/* Whether several chunks follow from there, or lead exactly to `goal`. */
static bool begins_chain(struct walker *walker, uint64_t chunk, uint64_t goal, uint64_t avoided)
{
    uint64_t word = walker->heap->word, size = 0;
    for (int i = 0; chunk < goal && chunk != avoided && (i < CHAIN || avoided);
         i++, chunk += size) {
        uint64_t header = word_at(walker, chunk + word);
        if (i && !(header & CHUNK_FOLLOWS_USED) && word_at(walker, chunk) != size)
            return false;
        if (!(size = checked_size(walker, chunk, header)))
            return false;
    }
    return chunk == goal || (!avoided && chunk < goal);
}

static uint64_t resume_after(struct walker *walker, uint64_t chunk)
{
    uint64_t last = smaller_of(walker->end, chunk + RESUME_REACH);
    for (chunk += walker->heap->alignment; chunk < last && !walker->has_ended;
         chunk += walker->heap->alignment)
        if (begins_chain(walker, chunk, walker->end, 0))
            return chunk;
    walker->has_ended |= last < walker->end;
    return last;
}

/* An overrun may leave a size that could be true, which leads the walk astray. Then the real chunks
 * begin inside the last one, and pass over the place where the walk ended. */
static bool went_astray(struct walker *walker, uint64_t last, uint64_t broken, uint64_t resumed)
{
    if (broken - last > WINDOW / 4)
        return false;
    for (uint64_t chunk = last + 4 * walker->heap->word; chunk < broken;
         chunk += walker->heap->alignment)
        if (begins_chain(walker, chunk, resumed, broken))
            return true;
    return false;
}

static void add_overflow(struct walker *walker, uint64_t before, uint64_t chunk)
{
    struct heap *heap = walker->heap;
    uint64_t header = word_at(walker, chunk + heap->word), least = 1;
    while (!heap->process->dump->big_endian && header > walker->run->end - walker->run->start &&
           least < heap->word && header >> 8 * least)
        least++;
    if (!walker->run->arena->is_changing)
        heap_add_damage(heap,
                        (struct heap_damage){DAMAGE_OVERFLOW, before ? before + 2 * heap->word : 0,
                                             before ? chunk - before - heap->word : 0,
                                             chunk + heap->word, header, .least = least});
}

/* A chunk is counted once the next one has said whether it is in use. */
static inline void count_chunk(struct walker *walker, uint64_t chunk, uint64_t size,
                               uint64_t first_word, bool is_used)
{
    struct heap *heap = walker->heap;
    uint64_t index = run_index(heap, walker->run, chunk);
    set_bit(walker->run->begins, index);
    if (!is_used || bit_at(walker->run->is_free, index)) {
        set_bit(walker->run->is_free, index);
        heap->summary.bytes_free += size;
        return;
    }
    heap->summary.blocks++;
    heap->summary.bytes_in_use += size;
    if (heap->request.visit)
        heap->request.visit(heap->request.data, chunk + 2 * heap->word, size - heap->word,
                            first_word);
}

/* Gives the chunk to go on with. */
static uint64_t pass_break(struct walker *walker, const uint64_t before[2], uint64_t chunk,
                           uint64_t header)
{
    bool is_harmless = is_fence(walker, chunk, header);
    uint64_t resumed = chunk < walker->end ? resume_after(walker, chunk) : walker->run->end;
    if (is_harmless)
        return resumed;
    if (before[1] && went_astray(walker, before[0], chunk, resumed))
        add_overflow(walker, before[1], before[0]);
    else
        add_overflow(walker, before[0], chunk);
    return resumed;
}

static uint64_t walk_from(struct walker *walker, uint64_t chunk)
{
    struct heap *heap = walker->heap;
    uint64_t before[2] = {0}, first_word = 0;
    while (chunk <= walker->end && chunk < walker->run->end) {
        uint64_t repeated = word_at(walker, chunk), header = word_at(walker, chunk + heap->word);
        if (walker->has_ended)
            return before[0] ? before[0] : chunk;
        uint64_t size = checked_size(walker, chunk, header);
        bool follows_free = !(header & CHUNK_FOLLOWS_USED) && before[0];
        bool agrees = !follows_free || repeated == chunk - before[0];
        if (before[0])
            count_chunk(walker, before[0], chunk - before[0], first_word, !follows_free || !agrees);
        if (!size) {
            set_bit(walker->run->begins, run_index(heap, walker->run, chunk));
            chunk = pass_break(walker, before, chunk, header);
            before[0] = before[1] = 0;
            continue;
        }
        heap->summary.has_header |= header == heap->request.header && !follows_free;
        if (!agrees)
            add_overflow(walker, before[0], chunk);
        if (chunk == walker->end) {
            count_chunk(walker, chunk, size, 0, false);
            break;
        }
        first_word = word_at(walker, chunk + 2 * heap->word);
        before[1] = agrees ? before[0] : 0;
        before[0] = chunk;
        chunk += size;
    }
    return walker->run->end;
}

void glibc_walk(struct heap *heap, struct heap_run *run)
{
    const union {
        uint16_t number;
        uint8_t first;
    } order = {1};
    uint8_t *window = heap_zeroed(1, WINDOW);
    struct walker walker = {
        heap, run,
        run->has_top ? smaller_of(larger_of(run->arena->top, run->start), run->end) : run->end,
        heap->process->dump->big_endian == order.first, .window = window};
    uint64_t reach = heap->request.most_bytes / 2, evidence = heap->request.evidence;
    run->walked_from = run->start;
    if (evidence - run->start > reach && evidence - run->start < walker.end - run->start)
        run->walked_from =
            resume_after(&walker, run->start + (evidence - run->start - reach) / heap->alignment *
                                                   heap->alignment);
    run->walked_to = walk_from(&walker, run->walked_from);
    heap->summary.is_cut |= run->walked_from > run->start || walker.has_ended;
    free(window);
}
