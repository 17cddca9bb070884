/* The layout is that of pcHeader and _func in Go's runtime package. */
#include "binary/symtab/go.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

enum { INDEX_ENTRY_SIZE = 8, INLINE_TABLE = 2, MODULE_TEXT_WORD = 22 };

struct go_table {
    struct cursor whole;
    bool has_start_lines;
    uint64_t instruction_size, function_count, text_start;
    uint64_t names, units, files, values, functions; /* offsets of the parts */
};

/* Newer tables leave the start of the code to the runtime's moduledata, in a section of its own. */
static uint64_t module_text_start(struct image *image)
{
    struct cursor module = image_cursor(image, ".go.module");
    cursor_skip(&module, MODULE_TEXT_WORD * image_word_size(image));
    return cursor_uint(&module, image_word_size(image));
}

static bool read_header(struct image *image, struct go_table *table)
{
    table->whole = image_cursor(image, ".gopclntab");
    if (!table->whole.size)
        table->whole = image_cursor(image, ".data.rel.ro.gopclntab");
    struct cursor header = table->whole;
    size_t word_size = image_word_size(image);
    uint64_t magic = cursor_uint(&header, 4);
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
    if (table->text_start == 0)
        table->text_start = module_text_start(image);
    return !header.failed && (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
           table->text_start != 0 && table->function_count < header.size / INDEX_ENTRY_SIZE;
}

static struct cursor cursor_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = table->whole;
    cursor_seek(&cursor, offset);
    return cursor;
}

static uint64_t number_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = cursor_at(table, offset);
    return cursor_uint(&cursor, 4);
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
    struct cursor cursor = cursor_at(table, offset);
    return cursor_string(&cursor);
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
    return table->text_start + number_at(table, table->functions + index * INDEX_ENTRY_SIZE);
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

static void read_record(const struct go_table *table, uint64_t offset, uint64_t distance,
                        struct go_function *function)
{
    struct cursor record = cursor_at(table, offset + 4);
    function->name = string_at(table, table->names + cursor_uint(&record, 4));
    cursor_skip(&record, 12); /* args, deferreturn, pcsp */
    int32_t file = value_at(table, cursor_uint(&record, 4), distance);
    int32_t line = value_at(table, cursor_uint(&record, 4), distance);
    uint64_t list_count = cursor_uint(&record, 4);
    uint64_t unit = cursor_uint(&record, 4);
    cursor_skip(&record, (table->has_start_lines ? 8 : 4) + 4 * INLINE_TABLE);
    /* The line would be the inlined function's, whose name lies outside this table. */
    bool is_inlined =
        list_count > INLINE_TABLE && value_at(table, cursor_uint(&record, 4), distance) >= 0;
    if (record.failed || is_inlined || file < 0 || line < 0)
        return;
    function->path = string_at(
        table, table->files + number_at(table, table->units + 4 * (unit + (uint64_t)file)));
    function->line = (uint32_t)line;
}

bool go_function_at(struct image *image, uint64_t address, struct go_function *function)
{
    struct go_table table;
    if (!read_header(image, &table) || address < start_of(&table, 0) ||
        address >= start_of(&table, table.function_count))
        return false;
    uint64_t low = 0;
    for (uint64_t high = table.function_count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (start_of(&table, middle) <= address)
            low = middle;
        else
            high = middle;
    }
    *function = (struct go_function){.start = start_of(&table, low)};
    function->size = start_of(&table, low + 1) - function->start;
    uint64_t record = number_at(&table, table.functions + low * INDEX_ENTRY_SIZE + 4);
    read_record(&table, table.functions + record, address - function->start, function);
    return function->name && function->name[0];
}
