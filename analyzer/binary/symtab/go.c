/* The layout is that of pcHeader, _func and moduledata in Go's runtime package. */
#include "binary/symtab/go.h"

#include "model/value.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum { INDEX_ENTRY_SIZE = 8, INLINE_INDEX_LIST = 2, INLINE_TREE_DATA = 3 };

/* Words of the runtime's moduledata. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_DATA_1_18 = 38, MODULE_DATA_1_20 = 40 };

struct go_table {
    bool is_valid;
    struct cursor whole;
    uint64_t address;
    bool has_start_lines;
    uint64_t instruction_size, function_count, text_start;
    uint64_t names, units, files, values, functions; /* offsets of the parts */
    uint64_t function_data; /* the address from which a record's data counts; 0 when unknown */
};

struct record {
    uint64_t start, size;
    const char *name;
    uint64_t frame_sizes, files, lines, inline_indexes; /* lists of values; 0 for none */
    uint64_t unit;
    uint64_t inline_tree; /* 0 when unknown */
};

static struct cursor cursor_from(struct image *image, uint64_t address)
{
    return cursor_over(image_bytes_at(image, address), image->big_endian);
}

static uint64_t module_word(struct image *image, struct cursor module, size_t index)
{
    return cursor_uint_at(module, module.offset + index * image->word_size, image->word_size);
}

static bool read_header(struct image *image, uint64_t address, struct go_table *table)
{
    struct cursor header = table->whole = cursor_from(image, address);
    size_t word_size = image->word_size;
    uint64_t magic = cursor_uint(&header, 4);
    table->address = address;
    table->has_start_lines = magic == MAGIC_1_20;
    cursor_skip(&header, 2);
    table->instruction_size = cursor_uint(&header, 1);
    cursor_skip(&header, 1);
    table->function_count = cursor_uint(&header, word_size);
    cursor_skip(&header, word_size);
    uint64_t *fields[] = {&table->text_start, &table->names,  &table->units,
                          &table->files,      &table->values, &table->functions};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = cursor_uint(&header, word_size);
    return !header.failed && (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
           table->function_count < header.size / INDEX_ENTRY_SIZE;
}

/* It begins with pointers to the table and to the table's names. Before Go 1.26 it has no section
 * of its own, and neither has the table after an external linker has made a PIE. */
static struct cursor find_module(struct image *image, struct go_table *table)
{
    enum { LARGEST_HEADER = 256 };
    struct cursor data = image_cursor(image, ".go.module");
    if (!data.size)
        data = image_cursor(image, ".noptrdata");
    for (; cursor_left(&data); cursor_skip(&data, image->word_size)) {
        uint64_t address = module_word(image, data, 0);
        uint64_t names = module_word(image, data, MODULE_NAMES) - address;
        if (names > 0 && names <= LARGEST_HEADER && read_header(image, address, table) &&
            table->names == names)
            break;
    }
    return data;
}

/* From Go 1.26 that data ends the table's section, which shows it wherever its field has moved. */
static uint64_t find_function_data(struct image *image, struct cursor module,
                                   const struct go_table *table)
{
    enum { FURTHEST_MOVE = 8 };
    if (!image_section(image, ".go.module"))
        return module_word(image, module,
                           table->has_start_lines ? MODULE_DATA_1_20 : MODULE_DATA_1_18);
    for (size_t i = MODULE_DATA_1_20; i < MODULE_DATA_1_20 + FURTHEST_MOVE; i++) {
        uint64_t address = module_word(image, module, i);
        if (address > table->address + table->functions &&
            image_section_at(image, address) == image_section_at(image, table->address))
            return address;
    }
    return 0;
}

static void open_table(void *work, struct image *image)
{
    struct go_table *table = work;
    struct cursor module = find_module(image, table);
    if (cursor_left(&module)) {
        table->text_start = module_word(image, module, MODULE_TEXT);
        table->function_data = find_function_data(image, module, table);
    } else {
        const struct section *section = image_section(image, ".gopclntab");
        if (!section)
            section = image_section(image, ".data.rel.ro.gopclntab");
        if (!section || !read_header(image, section->address, table))
            return;
    }
    table->is_valid = table->text_start != 0;
}

static const struct go_table *table_of(struct image *image)
{
    static const struct image_key key = {sizeof(struct go_table), open_table, NULL};
    return image_work(image, &key);
}

static struct cursor cursor_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = table->whole;
    cursor_seek(&cursor, offset);
    return cursor;
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = cursor_at(table, offset);
    return cursor_string(&cursor);
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->text_start +
           cursor_uint_at(table->whole, table->functions + index * INDEX_ENTRY_SIZE, 4);
}

/* A list of steps, each a change of value and the length of code that it holds for. Gives -1 where
 * there is no value. */
static int32_t value_at(const struct go_table *table, uint64_t list, uint64_t distance)
{
    struct cursor steps = cursor_at(table, table->values + list);
    uint32_t value = UINT32_MAX;
    for (uint64_t covered = 0; list != 0;) {
        uint32_t change = (uint32_t)cursor_uleb(&steps);
        if (steps.failed || (change == 0 && covered > 0))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        covered += cursor_uleb(&steps) * table->instruction_size;
        if (distance < covered)
            return (int32_t)sign_extend(value, 32);
    }
    return -1;
}

static void read_record(const struct go_table *table, uint64_t offset, struct record *record)
{
    struct cursor fields = cursor_at(table, offset + 4);
    record->name = string_at(table, table->names + cursor_uint(&fields, 4));
    cursor_skip(&fields, 8); /* args, deferreturn */
    record->frame_sizes = cursor_uint(&fields, 4);
    record->files = cursor_uint(&fields, 4);
    record->lines = cursor_uint(&fields, 4);
    uint64_t list_count = cursor_uint(&fields, 4);
    record->unit = cursor_uint(&fields, 4);
    cursor_skip(&fields, table->has_start_lines ? 7 : 3);
    uint64_t data_count = cursor_uint(&fields, 1);
    if (list_count > INLINE_INDEX_LIST)
        record->inline_indexes =
            cursor_uint_at(table->whole, fields.offset + INLINE_INDEX_LIST * UINT64_C(4), 4);
    uint64_t tree =
        cursor_uint_at(table->whole, fields.offset + 4 * (list_count + INLINE_TREE_DATA), 4);
    if (data_count > INLINE_TREE_DATA && tree != UINT32_MAX && table->function_data)
        record->inline_tree = table->function_data + tree;
}

static bool record_at(const struct go_table *table, uint64_t address, struct record *record)
{
    if (!table->is_valid || address < start_of(table, 0) ||
        address >= start_of(table, table->function_count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table->function_count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    *record = (struct record){.start = start_of(table, low)};
    record->size = start_of(table, low + 1) - record->start;
    uint64_t offset =
        cursor_uint_at(table->whole, table->functions + low * INDEX_ENTRY_SIZE + 4, 4);
    read_record(table, table->functions + offset, record);
    return is_present(record->name);
}

bool go_function_at(struct image *image, uint64_t address, struct go_function *function)
{
    const struct go_table *table = table_of(image);
    struct record record;
    if (!record_at(table, address, &record))
        return false;
    *function = (struct go_function){record.name, record.start, record.size,
                                     value_at(table, record.frame_sizes, address - record.start)};
    return true;
}

/* An inlinedCall has the callee's name, and the place of an instruction that stands for the call.
 */
static const char *read_inlined_call(struct image *image, const struct record *record,
                                     int32_t index, uint64_t *distance)
{
    const struct go_table *table = table_of(image);
    struct cursor call = cursor_from(image, record->inline_tree);
    uint64_t at = (uint64_t)index;
    cursor_skip(&call, table->has_start_lines ? 16 * at + 4 : 20 * at + 12);
    uint64_t name = table->names + cursor_uint(&call, 4);
    *distance = cursor_uint(&call, 4);
    bool begins_a_name = name < table->units && string_equal(string_at(table, name - 1), "");
    return record->inline_tree && !call.failed && begins_a_name && *distance < record->size
               ? string_at(table, name)
               : NULL;
}

size_t go_positions_at(struct image *image, uint64_t address, struct go_position *positions,
                       size_t capacity)
{
    const struct go_table *table = table_of(image);
    struct record record;
    if (!record_at(table, address, &record))
        return 0;
    uint64_t distance = address - record.start;
    for (size_t count = 0; count < capacity; count++) {
        int32_t file = value_at(table, record.files, distance);
        int32_t line = value_at(table, record.lines, distance);
        int32_t call = value_at(table, record.inline_indexes, distance);
        uint64_t path =
            cursor_uint_at(table->whole, table->units + 4 * (record.unit + (uint32_t)file), 4);
        positions[count] = (struct go_position){
            .function = call < 0 ? record.name : read_inlined_call(image, &record, call, &distance),
            .path = string_at(table, table->files + path),
            .line = (uint32_t)line,
        };
        if (file < 0 || line < 0 || !is_present(positions[count].function) ||
            !is_present(positions[count].path))
            return 0;
        if (call < 0)
            return count + 1;
    }
    return 0;
}

/* Source: debug/buildinfo. Before Go 1.18 the header points to the string instead. */
const char *go_version(struct image *image)
{
    enum { FLAGS_AT = 15, HEADER_SIZE = 32, HAS_STRINGS = 2, LONGEST = 64 };
    struct cursor info = image_cursor(image, ".go.buildinfo");
    uint64_t length;
    if (cursor_uint_at(info, FLAGS_AT, 1) & HAS_STRINGS) {
        cursor_seek(&info, HEADER_SIZE);
        length = cursor_uleb(&info);
    } else {
        struct cursor string =
            cursor_from(image, cursor_uint_at(info, FLAGS_AT + 1, image->word_size));
        length = module_word(image, string, 1);
        info = cursor_from(image, module_word(image, string, 0));
    }
    struct bytes text = cursor_bytes(&info, smaller_of(length, LONGEST));
    return text.size ? arena_substring(image->arena, (const char *)text.data, text.size) : NULL;
}
