/* Reads only the headers of FDEs, since libdw tells where a row begins but not its function.
 * Formats: the Linux Standard Base, "Exception Frames", and DWARF 5, section 6.4.1. */
#include "binary/fde.h"

#include "base/sorted.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

enum { WIDTH_MASK = 0x07, FORMAT_MASK = 0x0f, BASE_MASK = 0x70, INDEX_ENTRY_SIZE = 8 };

/* The linker's sorted index is searched in place. FDEs that it does not list are sorted here. */
struct function_ranges {
    uint64_t header_address, table_address;
    struct bytes index;
    struct fde *ranges;
    size_t range_count;
};

/* .eh_frame, its header or .debug_frame. */
struct table {
    const struct image *image;
    struct cursor cursor;
    uint64_t address;
    bool is_debug_frame;
};

static struct table table_over(const struct image *image, struct bytes bytes, uint64_t address)
{
    return (struct table){image, cursor_over(bytes, image->big_endian), .address = address};
}

static uint64_t read_number(struct table *table, unsigned encoding)
{
    struct cursor *cursor = &table->cursor;
    size_t width = (size_t)1 << (encoding & WIDTH_MASK) >> 1;
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return cursor_uint(cursor, table->image->word_size);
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
    return table->image->word_size == 4 ? (uint32_t)value : value;
}

/* Moves `*offset` on to the next entry, even if this one is of an unknown kind. */
static bool read_entry(const struct table *table, Dwarf_Off *offset, Dwarf_CFI_Entry *entry)
{
    Elf_Data data = {.d_buf = (void *)table->cursor.data, .d_size = table->cursor.size};
    const Dwarf_Off start = *offset;
    *offset = UINT64_MAX;
    return start < data.d_size && dwarf_next_cfi(table->image->bytes.data, &data,
                                                 !table->is_debug_frame, start, offset, entry) == 0;
}

/* How the FDEs of an .eh_frame CIE encode their addresses. */
static unsigned address_encoding(struct table table, Dwarf_Off cie)
{
    Dwarf_CFI_Entry entry;
    if (!read_entry(&table, &cie, &entry) || !dwarf_cfi_cie_p(&entry))
        return DW_EH_PE_omit;
    if (entry.cie.augmentation[0] != 'z')
        return DW_EH_PE_absptr;
    cursor_seek(&table.cursor, (uint64_t)(entry.cie.augmentation_data - table.cursor.data));
    for (const char *letter = entry.cie.augmentation + 1; *letter && strchr("RLPSBG", *letter);
         letter++) {
        if (*letter == 'R')
            return (unsigned)cursor_uint(&table.cursor, 1);
        if (*letter == 'L')
            cursor_skip(&table.cursor, 1);
        if (*letter == 'P')
            read_number(&table, (unsigned)cursor_uint(&table.cursor, 1));
    }
    return DW_EH_PE_absptr;
}

/* All zeros unless the entry at `*offset` is an FDE. Moves on as read_entry() does. */
static struct fde read_fde(struct table table, Dwarf_Off *offset)
{
    struct fde range = {.address = table.is_debug_frame ? 0 : table.address + *offset};
    Dwarf_CFI_Entry entry;
    if (!read_entry(&table, offset, &entry) || dwarf_cfi_cie_p(&entry))
        return (struct fde){0};
    unsigned encoding =
        table.is_debug_frame ? DW_EH_PE_absptr : address_encoding(table, entry.fde.CIE_pointer);
    cursor_seek(&table.cursor, (uint64_t)(entry.fde.start - table.cursor.data));
    range.start = read_address(&table, encoding);
    range.end = range.start + read_number(&table, encoding);
    /* A linker leaves the FDEs of discarded functions at address 0. */
    return !table.cursor.failed && range.start != 0 && range.start < range.end ? range
                                                                               : (struct fde){0};
}

static void add_section(struct function_ranges *ranges, struct image *image, const char *name)
{
    const struct section *section = image_section(image, name);
    if (!section || section->flags & SHF_COMPRESSED)
        return;
    struct table table = table_over(image, section->bytes, section->address);
    table.is_debug_frame = strcmp(name, ".debug_frame") == 0;
    for (Dwarf_Off offset = 0; offset < section->bytes.size;) {
        const struct fde range = read_fde(table, &offset);
        if (range.start)
            *ARENA_PUSH(image->arena, ranges->ranges, ranges->range_count) = range;
    }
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
    ranges->table_address = read_address(&header, pointer_encoding);
    uint64_t entries = read_number(&header, count_encoding);
    if (version != 1 || entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        entries > cursor_left(&header.cursor) / INDEX_ENTRY_SIZE)
        return;
    ranges->header_address = segment->address;
    ranges->index = cursor_bytes(&header.cursor, entries * INDEX_ENTRY_SIZE);
}

static void start_ranges(void *work, struct image *image)
{
    struct function_ranges *ranges = work;
    find_index(ranges, image);
    if (ranges->index.size == 0)
        add_section(ranges, image, ".eh_frame");
    add_section(ranges, image, ".debug_frame");
    SORT(ranges->ranges, ranges->range_count, by_first_member);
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

    const uint64_t start = ranges->table_address;
    Dwarf_Off offset = index_word(ranges, image, 2 * low - 1) - start;
    const struct fde range =
        read_fde(table_over(image, image_bytes_at(image, start), start), &offset);
    return range.start <= address ? range : (struct fde){0};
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
