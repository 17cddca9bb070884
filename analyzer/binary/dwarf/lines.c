/* DWARF 5, section 6.2. */
#include "binary/dwarf/lines.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "binary/dwarf/entries.h"
#include "binary/range_index.h"

enum { ROWS_BETWEEN_MARKS = 128 };

/* The state machine, just after it has produced a row. */
struct line_row {
    size_t next; /* where the program goes on */
    uint64_t address, file;
    uint32_t line, column;
    bool ends_prologue, ends_sequence;
};

struct file_entry {
    const char *name;
    uint64_t folder;
    struct source_file file; /* its path is joined on first use */
};

struct file_list {
    struct file_entry *entries;
    size_t count;
};

struct line_table {
    struct cursor program;
    unsigned version;
    size_t offset_size;
    unsigned instruction_size, line_range, opcode_base;
    int line_base;
    struct bytes operand_counts;
    struct file_list folders, files;

    struct line_row *marks;
    size_t mark_count;
    struct range_index spans; /* to the mark that each begins with */
};

static const char *string_in(struct debug_unit *unit, enum debug_section_id id, uint64_t offset)
{
    struct cursor strings = cursor_over(debug_section_whole(debug_unit_section(unit, id)), false);
    cursor_seek(&strings, offset);
    return cursor_string(&strings);
}

static void read_field(struct debug_unit *unit, struct cursor *header, struct cursor *format,
                       struct file_entry *entry)
{
    uint64_t content = cursor_uleb(format);
    uint64_t form = cursor_uleb(format);
    size_t offset_size = unit->lines->offset_size;
    const char *string = NULL;
    struct bytes block = {0};
    uint64_t number = 0;
    switch (form) {
    case DW_FORM_string:
        string = cursor_string(header);
        break;
    case DW_FORM_strp:
        string = string_in(unit, DEBUG_STR, cursor_uint(header, offset_size));
        break;
    case DW_FORM_line_strp:
        string = string_in(unit, DEBUG_LINE_STR, cursor_uint(header, offset_size));
        break;
    case DW_FORM_udata:
        number = cursor_uleb(header);
        break;
    case DW_FORM_data1:
        number = cursor_uint(header, 1);
        break;
    case DW_FORM_data2:
        number = cursor_uint(header, 2);
        break;
    case DW_FORM_data4:
        number = cursor_uint(header, 4);
        break;
    case DW_FORM_data8:
        number = cursor_uint(header, 8);
        break;
    case DW_FORM_data16:
        block = cursor_bytes(header, MD5_SIZE);
        break;
    case DW_FORM_block:
        cursor_skip(header, cursor_uleb(header));
        break;
    default:
        header->failed = true;
    }
    if (content == DW_LNCT_path)
        entry->name = string;
    else if (content == DW_LNCT_directory_index)
        entry->folder = number;
    else if (content == DW_LNCT_MD5)
        entry->file.md5 = block.data;
}

static void read_entries(struct debug_unit *unit, struct cursor *header, struct file_list *list)
{
    uint64_t field_count = cursor_uint(header, 1);
    struct cursor formats = *header;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_uleb(header);
    uint64_t count = cursor_uleb(header);
    for (uint64_t i = 0; i < count && field_count > 0 && !header->failed; i++) {
        struct file_entry *entry = ARENA_PUSH(unit->arena, list->entries, list->count);
        struct cursor format = formats;
        for (uint64_t field = 0; field < field_count; field++)
            read_field(unit, header, &format, entry);
    }
}

/* Before version 5 both lists count from 1, and end with an empty name. */
static void read_old_entries(struct debug_unit *unit, struct cursor *header, struct file_list *list,
                             bool are_files)
{
    ARENA_PUSH(unit->arena, list->entries, list->count)->name = NULL;
    for (const char *name; is_present(name = cursor_string(header));) {
        struct file_entry *entry = ARENA_PUSH(unit->arena, list->entries, list->count);
        entry->name = name;
        if (are_files) {
            entry->folder = cursor_uleb(header);
            cursor_uleb(header); /* time */
            cursor_uleb(header); /* size */
        }
    }
}

static bool read_header(struct debug_unit *unit, struct line_table *table)
{
    uint64_t offset;
    if (!entry_number(&unit->head, DW_AT_stmt_list, &offset))
        return false;
    struct cursor header =
        cursor_over(debug_section_unit(debug_unit_section(unit, DEBUG_LINE), offset,
                                       unit->big_endian, &table->offset_size),
                    unit->big_endian);
    table->version = (unsigned)cursor_uint(&header, 2);
    if (table->version < 2 || table->version > 5)
        return false;
    cursor_skip(&header, table->version == 5 ? 2 : 0); /* sizes of an address and a segment */
    uint64_t header_size = cursor_uint(&header, table->offset_size);
    table->program = header;
    cursor_skip(&table->program, header_size);
    table->instruction_size = (unsigned)cursor_uint(&header, 1);
    cursor_skip(&header, table->version >= 4 ? 2 : 1); /* operations a word, default is_stmt */
    table->line_base = (int)cursor_int(&header, 1);
    table->line_range = (unsigned)cursor_uint(&header, 1);
    table->opcode_base = (unsigned)cursor_uint(&header, 1);
    table->operand_counts = cursor_bytes(&header, (uint64_t)table->opcode_base - 1);
    if (table->version == 5) {
        read_entries(unit, &header, &table->folders);
        read_entries(unit, &header, &table->files);
    } else {
        read_old_entries(unit, &header, &table->folders, false);
        read_old_entries(unit, &header, &table->files, true);
    }
    return !header.failed && !table->program.failed && table->line_range > 0;
}

/* Gives true if it produced a row. */
static bool run_extended(struct cursor *program, struct line_row *row)
{
    struct cursor operands =
        cursor_over(cursor_bytes(program, cursor_uleb(program)), program->big_endian);
    uint64_t opcode = cursor_uint(&operands, 1);
    if (opcode == DW_LNE_set_address && cursor_left(&operands) <= 8)
        row->address = cursor_uint(&operands, cursor_left(&operands));
    row->ends_sequence = opcode == DW_LNE_end_sequence;
    return row->ends_sequence;
}

static bool run_standard(const struct line_table *table, struct cursor *program, unsigned opcode,
                         struct line_row *row)
{
    switch (opcode) {
    case 0:
        return run_extended(program, row);
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb(program);
        break;
    case DW_LNS_set_file:
        row->file = cursor_uleb(program);
        break;
    case DW_LNS_set_column:
        row->column = (uint32_t)cursor_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255 - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_uint(program, 2);
        break;
    case DW_LNS_set_prologue_end:
        row->ends_prologue = true;
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.data[opcode - 1]; i++)
            cursor_uleb(program);
    }
    return false;
}

static bool next_row(const struct line_table *table, struct line_row *row)
{
    if (row->ends_sequence)
        *row = (struct line_row){.next = row->next, .file = 1, .line = 1};
    row->ends_prologue = false;
    struct cursor program = table->program;
    program.offset = row->next;
    for (bool produced = false; !produced;) {
        if (cursor_left(&program) == 0)
            return false;
        unsigned opcode = program.data[program.offset++];
        if (opcode < table->opcode_base) {
            produced = run_standard(table, &program, opcode, row);
            continue;
        }
        unsigned step = opcode - table->opcode_base;
        row->address += step / table->line_range * table->instruction_size;
        row->line += (uint32_t)(table->line_base + (int)(step % table->line_range));
        produced = true;
    }
    row->next = program.offset;
    return true;
}

static void mark_rows(struct debug_unit *unit, struct line_table *table)
{
    struct line_row row = {.next = table->program.offset, .ends_sequence = true};
    while (next_row(table, &row)) {
        bool is_kept = row.address >= unit->lowest_code;
        while (!row.ends_sequence) {
            struct line_row mark = row;
            for (int i = 0; i < ROWS_BETWEEN_MARKS && !row.ends_sequence; i++) {
                if (!next_row(table, &row))
                    return;
            }
            if (is_kept) {
                range_index_add(&table->spans, mark.address, row.address, table->mark_count,
                                unit->arena);
                *ARENA_PUSH(unit->arena, table->marks, table->mark_count) = mark;
            }
        }
    }
}

static struct line_table *table_of(struct debug_unit *unit)
{
    if (!unit->lines) {
        unit->lines = ARENA_NEW(unit->arena, struct line_table);
        if (read_header(unit, unit->lines))
            mark_rows(unit, unit->lines);
    }
    return unit->lines;
}

static const char *under(const char *folder, const char *name, struct arena *arena)
{
    if (name[0] == '/' || !is_present(folder) || strcmp(folder, ".") == 0)
        return name;
    return path_join(folder, string_starts_with(name, "./") ? name + 2 : name, arena);
}

const struct source_file *lines_file(struct debug_unit *unit, uint64_t number)
{
    struct line_table *table = table_of(unit);
    if (number >= table->files.count || !is_present(table->files.entries[number].name))
        return NULL;
    struct file_entry *entry = &table->files.entries[number];
    if (entry->file.path)
        return &entry->file;
    const char *path = entry->name;
    if (entry->folder > 0 && entry->folder < table->folders.count)
        path = under(table->folders.entries[entry->folder].name, path, unit->arena);
    const char *built_in = entry_string(&unit->head, DW_AT_comp_dir);
    if (!built_in && table->folders.count > 0)
        built_in = table->folders.entries[0].name;
    entry->file.path = utf8_repaired(under(built_in, path, unit->arena), unit->arena);
    return &entry->file;
}

/* The last row at or before `address`. */
static bool row_at(struct line_table *table, uint64_t address, struct line_row *row)
{
    uint64_t mark;
    if (!range_index_find(&table->spans, address, &mark))
        return false;
    *row = table->marks[mark];
    for (struct line_row next = *row;
         next_row(table, &next) && !next.ends_sequence && next.address <= address;)
        *row = next;
    return true;
}

struct source_position lines_position(struct debug_unit *unit, uint64_t address)
{
    struct line_row row;
    if (!row_at(table_of(unit), address, &row))
        return (struct source_position){0};
    return (struct source_position){lines_file(unit, row.file), row.line, row.column};
}

/* clang marks the place. gcc starts a new row there, and at no other address before it. */
uint64_t lines_prologue_end(struct debug_unit *unit, uint64_t start, uint64_t end)
{
    struct line_table *table = table_of(unit);
    struct line_row row;
    if (!row_at(table, start, &row))
        return end;
    uint64_t second = end;
    do {
        if (row.ends_prologue)
            return row.address;
        if (row.address > start)
            second = smaller_of(second, row.address);
    } while (next_row(table, &row) && !row.ends_sequence && row.address < end);
    return second;
}
