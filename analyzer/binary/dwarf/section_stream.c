#include "binary/dwarf/blocks.h"

#include "base/heap.h"
#include "binary/dwarf/inflater.h"

enum { BLOCKS_A_MARK = 16, LENGTH_SIZE = 12 };

uint64_t unit_after(struct bytes head, uint64_t offset, bool big_endian)
{
    struct cursor cursor = cursor_over(head, big_endian);
    uint64_t length = cursor_uint(&cursor, 4), end;
    if (length == UINT32_MAX)
        length = cursor_uint(&cursor, 8);
    return !cursor.failed && length && checked_add(offset + cursor.offset, length, &end)
               ? end
               : UINT64_MAX;
}

static void keep(const struct debug_section *section, const uint8_t *block, uint64_t start,
                 uint64_t from, uint64_t to)
{
    if (from < to && block != section->buffer + start)
        memcpy(section->buffer + from, block + (from - start), to - from);
}

/* A header may lie across two blocks, so the start of each block is kept as well. */
static void keep_heads(const struct debug_section *section, const uint8_t *block, size_t number)
{
    struct blocks *blocks = section->blocks;
    const uint64_t start = number * BLOCK_SIZE, end = start + block_size(section, number);
    if (blocks->head < start || blocks->head_end > start)
        keep(section, block, start, start, smaller_of(start + UNIT_HEAD_SIZE, end));
    while (blocks->head < end) {
        blocks->head_end = blocks->head + UNIT_HEAD_SIZE;
        keep(section, block, start, larger_of(blocks->head, start),
             smaller_of(blocks->head_end, end));
        if (blocks->head + LENGTH_SIZE > end)
            return;
        const bool is_wanted = map_get(&section->expected, blocks->head);
        blocks->head = unit_after(bytes_slice(section->bytes, blocks->head, LENGTH_SIZE),
                                  blocks->head, section->image->big_endian);
        blocks->wanted_end = is_wanted ? blocks->head : blocks->wanted_end;
    }
}

static uint8_t *read_block(const struct debug_section *section, struct inflater *inflater,
                           size_t block, bool is_wanted)
{
    struct blocks *blocks = section->blocks;
    uint8_t *out = is_wanted ? section->buffer + block * BLOCK_SIZE : blocks->scratch;
    if (!inflater_read(inflater, out, block_size(section, block)))
        return NULL;
    blocks->is_there[block] |= is_wanted;
    return out;
}

static bool go_back(const struct debug_section *section, size_t first, size_t end)
{
    const struct blocks *blocks = section->blocks;
    while (first < end && blocks->is_there[first])
        first++;
    if (first >= end)
        return true;
    SCOPED(inflater_close)
    struct inflater *inflater = inflater_copy(blocks->marks[first / BLOCKS_A_MARK]);
    for (size_t block = first - first % BLOCKS_A_MARK; block < end; block++)
        if (!read_block(section, inflater, block, block >= first))
            return false;
    image_release(section->image, section->packed); /* the kernel maps far more than was read */
    return true;
}

bool section_stream_fill(struct debug_section *section, size_t first, size_t end)
{
    struct blocks *blocks = section->blocks;
    /* zstd cannot be marked, and what is read whole need not be. */
    const bool keeps_all = section->packing == PACKING_ZSTD || !section->has_units;
    if (!blocks->front) {
        blocks->front = inflater_open(section);
        blocks->marks = heap_zeroed(blocks->count / BLOCKS_A_MARK + 1, sizeof(struct inflater *));
        blocks->scratch = heap_resize(NULL, BLOCK_SIZE, 1);
    }
    if (!go_back(section, first, smaller_of(end, blocks->passed)))
        return false;
    for (; blocks->passed < end && !blocks->has_failed; blocks->passed += !blocks->has_failed) {
        const size_t block = blocks->passed;
        if (!keeps_all && block % BLOCKS_A_MARK == 0)
            blocks->marks[block / BLOCKS_A_MARK] = inflater_copy(blocks->front);
        const uint8_t *bytes =
            read_block(section, blocks->front, block, keeps_all || block >= first);
        blocks->has_failed = !bytes;
        if (!bytes || keeps_all)
            continue;
        keep_heads(section, bytes, block);
        const uint64_t start = block * BLOCK_SIZE;
        if (start < blocks->wanted_end) {
            keep(section, bytes, start, start, start + block_size(section, block));
            blocks->is_there[block] = true;
        }
    }
    return blocks->passed >= end;
}

void section_stream_close(struct blocks *blocks)
{
    for (size_t i = 0; blocks->marks && i <= blocks->count / BLOCKS_A_MARK; i++)
        inflater_close(blocks->marks[i]);
    inflater_close(blocks->front);
    free((void *)blocks->marks);
    free(blocks->scratch);
}
