/* Reads only the headers of FDEs, since libdw tells where a row begins but not its function.
 * Formats: the Linux Standard Base, "Exception Frames", and DWARF 5, section 6.4.1. */
#include "binary/fde.h"

#include "base/sorted.h"

#include <dwarf.h>
#include <stdlib.h>

enum { WIDTH_MASK = 0x07, FORMAT_MASK = 0x0f, BASE_MASK = 0x70, INDEX_ENTRY_SIZE = 8 };

/* The linker's sorted index is searched in place. FDEs that it does not list are sorted here. */
struct function_ranges {
    uint64_t header_address;
    struct bytes index;
    struct fde *ranges;
    size_t range_count;
};

/* .eh_frame, its header or .debug_frame. */
struct table {
    struct cursor cursor;
    uint64_t address;
    size_t word_size;
    bool is_debug_frame;
};

static struct table table_over(const struct image *image, struct bytes bytes, uint64_t address)
{
    return (struct table){.cursor = cursor_over(bytes, image->big_endian),
                          .address = address,
                          .word_size = image->word_size};
}

static uint64_t read_number(struct table *table, unsigned encoding)
{
    struct cursor *cursor = &table->cursor;
    size_t width = (size_t)1 << (encoding & WIDTH_MASK) >> 1;
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return cursor_uint(cursor, table->word_size);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_sleb(cursor);
    case DW_EH_PE_udata2:
    case DW_EH_PE_udata4:
    case DW_EH_PE_udata8:
        return cursor_uint(cursor, width);
    case DW_EH_PE_sdata2:
    case DW_EH_PE_sdata4:
    case DW_EH_PE_sdata8:
        return (uint64_t)cursor_int(cursor, width);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uint64_t read_address(struct table *table, unsigned encoding)
{
    uint64_t here = table->address + table->cursor.offset;
    uint64_t value = read_number(table, encoding);
    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        value += here;
    else if (encoding & BASE_MASK)
        table->cursor.failed = true;
    return table->word_size == 4 ? (uint32_t)value : value;
}

struct record {
    uint64_t start, id_at, end; /* offsets in the table */
    uint64_t id;                /* of an FDE, where its CIE is */
    bool is_cie;
};

static bool read_record(struct table *table, struct record *record)
{
    struct cursor *cursor = &table->cursor;
    record->start = cursor->offset;
    uint64_t length = cursor_uint(cursor, 4);
    bool wide = length == UINT32_MAX;
    if (wide)
        length = cursor_uint(cursor, 8);
    if (length == 0 || length > cursor_left(cursor))
        return false;
    record->id_at = cursor->offset;
    record->end = cursor->offset + length;
    record->id = cursor_uint(cursor, wide ? 8 : 4);
    uint64_t debug_cie_id = wide ? UINT64_MAX : UINT32_MAX;
    record->is_cie = record->id == (table->is_debug_frame ? debug_cie_id : 0);
    return !cursor->failed;
}

/* How the FDEs of the .eh_frame CIE at the cursor encode their addresses. */
static unsigned address_encoding(struct table cie)
{
    enum { LONGEST_AUGMENTATION = 16 };
    struct cursor *cursor = &cie.cursor;
    struct record record;
    if (!read_record(&cie, &record) || !record.is_cie)
        return DW_EH_PE_omit;
    uint64_t version = cursor_uint(cursor, 1);
    char letters[LONGEST_AUGMENTATION] = {0};
    for (size_t i = 0; i + 1 < sizeof letters && (i == 0 || letters[i - 1]); i++)
        letters[i] = (char)cursor_uint(cursor, 1);
    if (letters[0] != 'z')
        return DW_EH_PE_absptr;

    cursor_uleb(cursor); /* code alignment */
    cursor_sleb(cursor); /* data alignment */
    if (version == 1)    /* the return address's column */
        cursor_skip(cursor, 1);
    else
        cursor_uleb(cursor);
    cursor_uleb(cursor); /* the size of what the letters describe */
    for (const char *letter = letters + 1; *letter; letter++) {
        if (*letter == 'R')
            return (unsigned)cursor_uint(cursor, 1);
        if (*letter == 'L')
            cursor_skip(cursor, 1);
        if (*letter == 'P')
            read_number(&cie, (unsigned)cursor_uint(cursor, 1));
    }
    return DW_EH_PE_absptr;
}

static bool read_range(struct table *fde, unsigned encoding, struct fde *range)
{
    range->start = read_address(fde, encoding);
    range->end = range->start + read_number(fde, encoding);
    /* A linker leaves the FDEs of discarded functions at address 0. */
    return !fde->cursor.failed && range->start != 0 && range->start < range->end;
}

static void add_ranges(struct function_ranges *ranges, struct table table, struct arena *arena)
{
    struct record record;
    while (read_record(&table, &record)) {
        if (!record.is_cie) {
            struct table cie = table, fde = table;
            cursor_seek(&cie.cursor, record.id_at - record.id);
            unsigned encoding = table.is_debug_frame ? DW_EH_PE_absptr : address_encoding(cie);
            struct fde range = {.address = table.is_debug_frame ? 0 : table.address + record.start};
            if (read_range(&fde, encoding, &range))
                *ARENA_PUSH(arena, ranges->ranges, ranges->range_count) = range;
        }
        cursor_seek(&table.cursor, record.end);
    }
}

static void add_section(struct function_ranges *ranges, struct image *image, const char *name)
{
    const struct section *section = image_section(image, name);
    if (!section || section->flags & SHF_COMPRESSED)
        return;
    struct table table = table_over(image, section->bytes, section->address);
    table.is_debug_frame = strcmp(name, ".debug_frame") == 0;
    add_ranges(ranges, table, image->arena);
}

static void find_index(struct function_ranges *ranges, const struct image *image)
{
    const struct segment *segment = layout_find(&image->layout, PT_GNU_EH_FRAME);
    if (!segment)
        return;
    struct table header =
        table_over(image, image_bytes_at(image, segment->address), segment->address);
    uint64_t version = cursor_uint(&header.cursor, 1);
    unsigned pointer_encoding = (unsigned)cursor_uint(&header.cursor, 1);
    unsigned count_encoding = (unsigned)cursor_uint(&header.cursor, 1);
    uint64_t entry_encoding = cursor_uint(&header.cursor, 1);
    read_number(&header, pointer_encoding);
    uint64_t entries = read_number(&header, count_encoding);
    if (version != 1 || entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        entries > cursor_left(&header.cursor) / INDEX_ENTRY_SIZE)
        return;
    ranges->header_address = segment->address;
    ranges->index = cursor_bytes(&header.cursor, entries * INDEX_ENTRY_SIZE);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct fde *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

static void start_ranges(void *work, struct image *image)
{
    struct function_ranges *ranges = work;
    find_index(ranges, image);
    if (ranges->index.size == 0)
        add_section(ranges, image, ".eh_frame");
    add_section(ranges, image, ".debug_frame");
    SORT(ranges->ranges, ranges->range_count, compare_ranges);
}

/* The index is pairs of words: a function's start, and its FDE's address. */
static uint64_t index_word(const struct function_ranges *ranges, const struct image *image,
                           size_t number)
{
    struct cursor cursor = cursor_over(ranges->index, image->big_endian);
    cursor_seek(&cursor, number * 4);
    return ranges->header_address + (uint64_t)cursor_int(&cursor, 4);
}

static struct fde last_indexed(const struct function_ranges *ranges, const struct image *image,
                               uint64_t address)
{
    size_t low = 0, high = ranges->index.size / INDEX_ENTRY_SIZE;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index_word(ranges, image, 2 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return (struct fde){0};

    uint64_t fde_at = index_word(ranges, image, 2 * low - 1);
    struct table fde = table_over(image, image_bytes_at(image, fde_at), fde_at);
    struct record record;
    struct fde range = {.address = fde_at};
    if (!read_record(&fde, &record) || record.is_cie)
        return (struct fde){0};
    uint64_t cie_at = fde_at + record.id_at - record.id;
    unsigned encoding = address_encoding(table_over(image, image_bytes_at(image, cie_at), cie_at));
    return read_range(&fde, encoding, &range) && range.start <= address ? range : (struct fde){0};
}

struct fde fde_before(struct image *image, uint64_t address)
{
    static const struct image_key key = {sizeof(struct function_ranges), start_ranges, NULL};
    const struct function_ranges *ranges = image_work(image, &key);
    struct fde indexed = last_indexed(ranges, image, address);
    size_t below = COUNT_UP_TO(ranges->ranges, ranges->range_count, start, address);
    struct fde sorted = below ? ranges->ranges[below - 1] : (struct fde){0};
    return indexed.start >= sorted.start ? indexed : sorted;
}
