#include "binary/dwarf/section.h"

#include <elf.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/mman.h>
#include <zstd.h>

#include "arch/linkage.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/huge_pages.h"
#include "base/limits.h"
#include "binary/dwarf/blocks.h"
#include "binary/symtab/table.h"

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which only a recent elf.h has */
    DEFLATE_LONGEST_STEP = 1 << 16,
    BEST_PACKING = 1 << 15, /* zstd can hold 128 KiB in four bytes */
    SECTION_NAME_SIZE = 40,
    LONGEST_LENGTH_FIELD = 12,
    USUAL_UNIT_SIZE = 1 << 15,
    WORTH_CACHING = HUGE_PAGES_MAPPED_FROM,
    WORTH_STREAMING = 16 << 20,
};

static void lose(const struct debug_section *section, const char *code, const char *why)
{
    image_add_loss(section->image, code, "%s of %s %s", section->name, section->image->path, why);
}

static void expect_unpacked(struct debug_section *section, enum packing packing, uint64_t size,
                            struct cursor *header)
{
    section->packed = cursor_bytes(header, cursor_left(header));
    /* The size is the file's claim. Pages cost nothing until they are written, and a refusal
     * loses only this section. */
    if (size > LIMIT_SECTION_SIZE || size > SIZE_MAX) {
        lose(section, "limit", "is too large to unpack (LIMIT_SECTION_SIZE)");
    } else if (header->failed || packing == PACKING_NONE ||
               size / BEST_PACKING > section->packed.size) {
        lose(section, "debug-unusable", "is damaged, or packed in an unknown way");
    } else if (size > 0) {
        section->buffer = huge_pages_map((size_t)size);
        if (!section->buffer)
            lose(section, "debug-unusable", "was not unpacked, for lack of memory");
    }
    if (section->buffer) {
        section->packing = packing;
        section->bytes = (struct bytes){section->buffer, (size_t)size};
    }
}

static void open_compressed(struct debug_section *section, struct image *image, struct bytes stored)
{
    size_t word_size = image->word_size;
    struct cursor header = cursor_over(stored, image->big_endian);
    uint64_t type = cursor_uint(&header, 4);
    cursor_seek(&header, word_size);
    uint64_t size = cursor_uint(&header, word_size);
    cursor_skip(&header, word_size);
    enum packing packing = type == COMPRESSION_ZSTD ? PACKING_ZSTD : PACKING_NONE;
    expect_unpacked(section, type == ELFCOMPRESS_ZLIB ? PACKING_ZLIB : packing, size, &header);
}

/* The older GNU form: a name that starts with .zdebug, then "ZLIB" and a big-endian size. */
static void open_gnu_compressed(struct debug_section *section, struct image *image,
                                const char *name)
{
    char gnu_name[SECTION_NAME_SIZE];
    snprintf(gnu_name, sizeof gnu_name, ".z%s", name + 1);
    const struct section *stored = image_section(image, gnu_name);
    if (!stored || !bytes_start_with(stored->bytes, "ZLIB", 4))
        return;
    struct cursor header = cursor_over(stored->bytes, true);
    cursor_skip(&header, 4);
    uint64_t size = cursor_uint(&header, 8);
    expect_unpacked(section, PACKING_ZLIB, size, &header);
}

static const struct section *relocations_for(struct image *image, const char *prefix,
                                             const char *name)
{
    char full_name[SECTION_NAME_SIZE];
    snprintf(full_name, sizeof full_name, "%s%s", prefix, name);
    return image_section(image, full_name);
}

/* A JIT object says where its sections were put, but leaves its DWARF as the compiler wrote it. */
static void relocate(struct debug_section *section, struct image *image, const char *name)
{
    const struct section *with_addends = relocations_for(image, ".rela", name);
    const struct section *stored =
        with_addends ? with_addends : relocations_for(image, ".rel", name);
    struct bytes original = debug_section_whole(section);
    if (!stored || original.size == 0)
        return;
    if (!section->buffer) {
        section->buffer = huge_pages_map(original.size);
        if (!section->buffer)
            heap_exhausted();
        section->bytes.data = memcpy(section->buffer, original.data, original.size);
    }
    struct symbol_table symbols = {0};
    symbol_table_static(image, &symbols);
    symbols.placed = image_sections(image, &symbols.placed_count);
    struct cursor entries = cursor_over(stored->bytes, image->big_endian);
    for (struct relocation entry;
         elf_read_relocation(&entries, image->word_size, with_addends, &entry);) {
        size_t width = relocation_width(image->machine, entry.type);
        struct cursor field =
            cursor_over(bytes_slice(original, entry.offset, width), image->big_endian);
        uint64_t addend = with_addends ? entry.addend : cursor_uint(&field, width);
        if (field.size > 0 && entry.symbol < symbols.count)
            store_uint(section->buffer + entry.offset, width,
                       symbol_table_entry(&symbols, (size_t)entry.symbol).address + addend,
                       image->big_endian);
    }
}

void debug_section_open(struct debug_section *section, struct image *image, const char *name)
{
    *section = (struct debug_section){.image = image, .name = name};
    const struct section *stored = image_section(image, name);
    if (!stored)
        open_gnu_compressed(section, image, name);
    else if (stored->flags & SHF_COMPRESSED)
        open_compressed(section, image, stored->bytes);
    else
        section->ready = (section->bytes = stored->bytes).size;
    if (stored && stored->type != SHT_NOBITS && stored->bytes.size < stored->size)
        lose(section, "debug-unusable", "is cut short");
    if (image_is_relocatable(image))
        relocate(section, image, name);
}

void debug_section_close(struct debug_section *section)
{
    if (section->blocks) {
        section_stream_close(section->blocks);
        file_close(&section->blocks->fd);
        free(section->blocks->sums);
        free(section->blocks->is_there);
        free(section->blocks);
    }
    huge_pages_unmap(section->buffer, section->bytes.size);
}

/* libdeflate is three times as fast as zlib, but cannot pause. Given too little room, it stops
 * before the match or stored block that does not fit, so all but the last 64 KiB are valid. To
 * go further it has to start again, so it goes twice as far each time, and past half way to the
 * end. */
static void inflate_up_to(struct debug_section *section, uint64_t end)
{
    size_t size = section->bytes.size;
    uint64_t wanted = larger_of(end, 2 * (uint64_t)section->ready) + DEFLATE_LONGEST_STEP;
    size_t room = wanted > size / 2 ? size : (size_t)wanted;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        heap_exhausted();
    enum libdeflate_result result = libdeflate_zlib_decompress(
        inflater, section->packed.data, section->packed.size, section->buffer, room, NULL);
    libdeflate_free_decompressor(inflater);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE && room < size) {
        section->ready = room - DEFLATE_LONGEST_STEP;
        return;
    }
    if (result == LIBDEFLATE_SUCCESS && room == size)
        section->ready = size;
    section->packing = PACKING_NONE;
}

static void unpack_zstd(struct debug_section *section)
{
    if (ZSTD_decompress(section->buffer, section->bytes.size, section->packed.data,
                        section->packed.size) == section->bytes.size)
        section->ready = section->bytes.size;
    section->packing = PACKING_NONE;
}

static bool is_in_blocks(struct debug_section *section)
{
    const size_t size = section->bytes.size;
    if (section->has_chosen || section->packing == PACKING_NONE || size < WORTH_CACHING ||
        image_is_relocatable(section->image))
        return section->blocks != NULL;
    section->has_chosen = true;
    struct blocks *blocks = section->blocks = heap_zeroed(1, sizeof *blocks);
    *blocks = (struct blocks){(size + BLOCK_SIZE - 1) / BLOCK_SIZE, .fd = -1};
    if (!section_cache_map(section) && size < WORTH_STREAMING) {
        free(blocks->sums);
        free(blocks);
        section->blocks = NULL;
        return false;
    }
    blocks->is_there = heap_zeroed(blocks->count, sizeof *blocks->is_there);
    if (blocks->fd < 0 && section->has_units)
        huge_pages_decline(section->buffer, size);
    return true;
}

/* With `from` past the end, it gets only the headers before `end`. */
static bool fill_blocks(struct debug_section *section, uint64_t from, uint64_t end)
{
    const struct blocks *blocks = section->blocks;
    const size_t first = (size_t)(from / BLOCK_SIZE),
                 last =
                     (size_t)((smaller_of(end, section->bytes.size) + BLOCK_SIZE - 1) / BLOCK_SIZE);
    if (blocks->fd < 0)
        return section_stream_fill(section, first, last);
    /* If the cache fails, what has been handed out must be there again. */
    return section_cache_check(section, first, last) ||
           section_stream_fill(section, 0, blocks->count);
}

/* The valid bytes, which reach `end` unless the section is shorter or damaged. */
static struct bytes debug_section_up_to(struct debug_section *section, uint64_t end)
{
    end = smaller_of(end, section->bytes.size);
    if (end > section->ready && is_in_blocks(section))
        section->ready = fill_blocks(section, 0, end) ? (size_t)end : section->ready;
    else if (end > section->ready && section->packing == PACKING_ZLIB)
        inflate_up_to(section, end);
    else if (end > section->ready && section->packing == PACKING_ZSTD)
        unpack_zstd(section);
    return (struct bytes){section->bytes.data, section->ready};
}

/* For bytes that are needed and not merely expected, so never on the thread that prefetches. */
static struct bytes needed_between(struct debug_section *section, uint64_t from, uint64_t end)
{
    if (from > section->ready && is_in_blocks(section) && fill_blocks(section, from, end))
        return section->bytes;
    struct bytes valid = debug_section_up_to(section, end);
    if (section->buffer && valid.size < smaller_of(end, section->bytes.size))
        lose(section, "debug-unusable", "could not be unpacked");
    return valid;
}

void debug_section_release(const struct debug_section *section)
{
    if (section->bytes.size < WORTH_STREAMING)
        return;
    if (!section->buffer)
        image_release(section->image, section->bytes);
    else if (section->blocks && section->blocks->fd >= 0)
        madvise(section->buffer, section->bytes.size, MADV_DONTNEED);
}

struct bytes debug_section_whole(struct debug_section *section)
{
    return needed_between(section, 0, UINT64_MAX);
}

struct bytes debug_section_expect(struct debug_section *section, uint64_t offset)
{
    if (section->has_units && is_in_blocks(section)) {
        fill_blocks(section, section->bytes.size + BLOCK_SIZE, offset);
        return (struct bytes){0};
    }
    bool is_ready = offset < section->ready && section->ready - offset >= LONGEST_LENGTH_FIELD;
    return debug_section_up_to(section, is_ready ? 0 : offset + USUAL_UNIT_SIZE);
}

struct bytes debug_section_unit(struct debug_section *section, uint64_t offset, bool big_endian,
                                size_t *offset_size)
{
    if (offset >= section->bytes.size)
        return (struct bytes){0};
    debug_section_expect(section, offset);
    struct cursor header =
        cursor_over(needed_between(section, offset, offset + LONGEST_LENGTH_FIELD), big_endian);
    cursor_seek(&header, offset);
    uint64_t length = cursor_uint(&header, 4);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_uint(&header, 8);
    if (header.failed || length > section->bytes.size - header.offset)
        return (struct bytes){0};
    return bytes_slice(needed_between(section, offset, header.offset + length), header.offset,
                       length);
}

void debug_section_heads(struct debug_section *section)
{
    if (!is_in_blocks(section) ||
        !fill_blocks(section, section->bytes.size + BLOCK_SIZE, UINT64_MAX))
        debug_section_whole(section);
}

void debug_section_around(struct debug_section *section, uint64_t offset, bool big_endian)
{
    debug_section_expect(section, offset + LONGEST_LENGTH_FIELD);
    uint64_t start = 0, next = 0;
    for (; next <= offset && next < section->bytes.size;
         next = unit_after(bytes_slice(section->bytes, start, LONGEST_LENGTH_FIELD), start,
                           big_endian))
        start = next;
    size_t offset_size;
    debug_section_unit(section, start, big_endian, &offset_size);
}
