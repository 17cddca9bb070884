/* Packages: DWARF 5, section 7.3.5, and the GNU version 2 that came before it. */
#include "binary/dwarf/package.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/strings.h"
#include "base/text.h"
#include "binary/dwarf/section.h"
#include "binary/dwarf/wrapper.h"

enum part { INFO, ABBREV, STR_OFFSETS, LOC, LOCLISTS, RNGLISTS, STR, INDEX, PART_COUNT };

static const struct {
    const char *name;
    uint32_t gnu_column, column; /* what each version of the index calls it; 0 for nothing */
} parts[PART_COUNT] = {
    [INFO] = {".debug_info.dwo", 1, 1},
    [ABBREV] = {".debug_abbrev.dwo", 3, 3},
    [STR_OFFSETS] = {".debug_str_offsets.dwo", 6, 6},
    [LOC] = {".debug_loc.dwo", 5, 0},
    [LOCLISTS] = {".debug_loclists.dwo", 0, 5},
    [RNGLISTS] = {".debug_rnglists.dwo", 0, 8},
    [STR] = {".debug_str.dwo", 0, 0},
    [INDEX] = {".debug_cu_index", 0, 0},
};

enum { INDEX_HEADER_SIZE = 16, ID_SIZE = 8, CELL_SIZE = 4, MOST_COLUMNS = 16 };

struct package {
    struct debug_section sections[PART_COUNT];
    uint64_t extracted; /* bytes, of all units so far */
};

struct index {
    struct cursor cursor;
    bool is_gnu;
    uint64_t columns, rows, slots;
};

static void release_package(void *work)
{
    struct package *package = work;
    for (size_t i = 0; i < PART_COUNT; i++)
        debug_section_close(&package->sections[i]);
}

static void start_package(void *work, struct image *holder)
{
    struct package *package = work;
    for (size_t i = 0; i < PART_COUNT; i++)
        debug_section_open(&package->sections[i], holder, parts[i].name);
}

static const struct image_key package_key = {sizeof(struct package), start_package,
                                             release_package};

static uint64_t number_at(const struct index *index, uint64_t offset, size_t width)
{
    return cursor_uint_at(index->cursor, INDEX_HEADER_SIZE + offset, width);
}

static bool open_index(struct bytes bytes, bool big_endian, struct index *index)
{
    struct cursor *cursor = &index->cursor;
    *cursor = cursor_over(bytes, big_endian);
    index->is_gnu = cursor_uint(cursor, 4) == 2;
    index->columns = cursor_uint(cursor, 4);
    index->rows = cursor_uint(cursor, 4);
    index->slots = cursor_uint(cursor, 4);
    return index->columns <= MOST_COLUMNS &&
           index->slots <= cursor_left(cursor) / (ID_SIZE + CELL_SIZE);
}

/* Rows count from 1. */
static uint64_t find_row(const struct index *index, uint64_t id)
{
    uint64_t mask = index->slots - 1;
    uint64_t slot = id & mask;
    for (uint64_t i = 0; i < index->slots; i++) {
        uint64_t row = number_at(index, index->slots * ID_SIZE + slot * CELL_SIZE, CELL_SIZE);
        if (row == 0 || number_at(index, slot * ID_SIZE, ID_SIZE) == id)
            return row;
        slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
}

/* After the slots come a row of headings, the rows of offsets, and then the rows of sizes. */
static uint64_t cell(const struct index *index, uint64_t row, uint64_t column)
{
    uint64_t table = index->slots * (ID_SIZE + CELL_SIZE);
    return number_at(index, table + (row * index->columns + column) * CELL_SIZE, CELL_SIZE);
}

static struct bytes share_of(const struct index *index, uint64_t row, enum part part,
                             struct bytes whole)
{
    uint32_t heading = index->is_gnu ? parts[part].gnu_column : parts[part].column;
    for (uint64_t column = 0; heading && column < index->columns; column++)
        if (cell(index, 0, column) == heading)
            return bytes_slice(whole, cell(index, row, column),
                               cell(index, index->rows + row, column));
    return (struct bytes){0};
}

/* A package has one table of strings for the whole program, too large to copy for each unit. Where
 * the unit's own cannot be picked out, or would come to more, `sections` is left as it is. */
static void gather_strings(const struct split_identity *unit, bool big_endian,
                           struct wrapped_section *sections, struct text *offsets,
                           struct text *strings)
{
    size_t width = unit->offset_size;
    struct cursor old = cursor_over(sections[STR_OFFSETS].bytes, big_endian);
    struct bytes header = cursor_bytes(&old, unit->version < 5 ? 0 : 2 * width);
    text_add_bytes(offsets, header.data, header.size);
    while (cursor_left(&old) >= width && strings->length <= sections[STR].bytes.size) {
        struct cursor all = cursor_over(sections[STR].bytes, big_endian);
        cursor_seek(&all, cursor_uint(&old, width));
        const char *string = cursor_string(&all);
        if (!string)
            return;
        store_uint((uint8_t *)text_extend(offsets, width), width, strings->length, big_endian);
        text_add_bytes(strings, string, strlen(string) + 1);
    }
    if (cursor_left(&old) >= width)
        return;
    sections[STR_OFFSETS].bytes = (struct bytes){(const uint8_t *)offsets->data, offsets->length};
    sections[STR].bytes = (struct bytes){(const uint8_t *)strings->data, strings->length};
}

/* gcc gives each type unit a section of its own, and libdw reads only the first of one name. */
static void join_units(struct image *holder, struct wrapped_section *info, struct text *units)
{
    size_t count;
    const struct section *sections = image_sections(holder, &count);
    for (size_t i = 0; i < count && units->length <= holder->bytes.size; i++)
        if (string_equal(sections[i].name, info->name) && !(sections[i].flags & SHF_COMPRESSED))
            text_add_bytes(units, sections[i].bytes.data, sections[i].bytes.size);
    if (units->length > info->bytes.size)
        info->bytes = (struct bytes){(const uint8_t *)units->data, units->length};
}

static uint64_t row_of(struct image *holder, uint64_t unit_id, struct index *index)
{
    struct package *package = image_work(holder, &package_key);
    struct bytes bytes = debug_section_whole(&package->sections[INDEX]);
    return open_index(bytes, holder->big_endian, index) ? find_row(index, unit_id) : 0;
}

bool debug_package_lists(struct image *holder, uint64_t unit_id)
{
    struct index index;
    return row_of(holder, unit_id, &index) != 0;
}

int debug_package_extract(struct image *holder, const struct split_identity *unit)
{
    struct package *package = image_work(holder, &package_key);
    struct index index;
    uint64_t row = row_of(holder, unit->id, &index);
    if (row == 0 && package->sections[INDEX].bytes.size > 0)
        return -1;

    struct wrapped_section sections[INDEX];
    for (enum part part = 0; part < INDEX; part++) {
        struct bytes whole = debug_section_whole(&package->sections[part]);
        sections[part] = (struct wrapped_section){
            .name = parts[part].name,
            .bytes = row && part != STR ? share_of(&index, row, part, whole) : whole};
    }
    SCOPED(text_free) struct text offsets = {0};
    SCOPED(text_free) struct text strings = {0};
    SCOPED(text_free) struct text units = {0};
    if (!row)
        join_units(holder, &sections[INFO], &units);
    else
        gather_strings(unit, holder->big_endian, sections, &offsets, &strings);
    /* Files in memory escape a worker's limit, and a bad index can give each unit everything. */
    for (enum part part = 0; part < INDEX; part++)
        package->extracted += sections[part].bytes.size;
    if (package->extracted > LIMIT_SECTION_SIZE)
        return -1;
    return debug_wrapper_file(holder, sections, INDEX);
}
