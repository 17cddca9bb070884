/* CPython's strings, numbers and tables of lines. */
#include <inttypes.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "process/memory.h"
#include "runtimes/python/python.h"

enum { LONGEST_TEXT = 1024, SHOWN_TEXT = 200, LARGEST_TABLE = 1 << 22, MOST_LOCALS = 64 };

static const char *type_name_of(const struct python *python, uint64_t object)
{
    struct process *process = python->process;
    return memory_text(process,
                       memory_peek(process, memory_peek(process, object + python->at.type) +
                                                python->at.type_name));
}

/* The state has a compact string's width in three bits, and two flags above them. A build without
 * the GIL keeps those in its second byte. */
const char *python_text(const struct python *python, uint64_t object)
{
    struct process *process = python->process;
    uint32_t state = memory_peek32(process, object + python->at.text_state) >>
                     (python->at.type > 8 && python->minor > 13 ? 8 : 2);
    uint64_t width = state & 7, length = memory_peek(process, object + python->at.length);
    bool is_compact = state & 8, is_ascii = state & 16;
    if (!is_compact || (width != 1 && width != 2 && width != 4) || length >> 40)
        return NULL;
    uint64_t start = object + python->at.ascii_text + (is_ascii ? 0 : python->minor < 12 ? 24 : 16);
    uint8_t raw[4 * LONGEST_TEXT];
    size_t size = (size_t)(smaller_of(length, LONGEST_TEXT) * width);
    if (memory_read(process, start, raw, size) != size)
        return NULL;
    SCOPED(text_free) struct text text = {0};
    for (struct cursor cursor = cursor_over((struct bytes){raw, size}, process->dump->big_endian);
         cursor_left(&cursor);)
        utf8_add(&text, (uint32_t)cursor_uint(&cursor, (size_t)width));
    return text_copy(&text, process->arena);
}

static int64_t read_change(struct cursor *cursor)
{
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6)
        number |= (uint64_t)((byte = (unsigned)cursor_uint(cursor, 1)) & 63) << shift;
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Objects/locations.md: an entry's first byte has the top bit, its kind, and its length less one.
 */
static int64_t line_in_locations(struct cursor cursor, int64_t line, int64_t unit)
{
    enum { FIRST_SHORT_STEP = 10, FIRST_LONG_STEP = 13, NO_LINE = 15 };
    while (cursor_left(&cursor)) {
        uint64_t first = cursor_uint(&cursor, 1), kind = first >> 3 & 15;
        if (!(first & 128))
            continue;
        if (kind >= FIRST_SHORT_STEP && kind < NO_LINE)
            line +=
                kind < FIRST_LONG_STEP ? (int64_t)kind - FIRST_SHORT_STEP : read_change(&cursor);
        if ((unit -= (int64_t)(first & 7) + 1) < 0)
            return kind == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Pairs of steps. In 3.9 a pair says where a line begins, and in 3.10 how far it goes. */
static int64_t line_in_pairs(struct cursor cursor, int64_t line, int64_t offset, bool has_ranges)
{
    while (cursor_left(&cursor) >= 2) {
        offset -= (int64_t)cursor_uint(&cursor, 1);
        int64_t step = cursor_int(&cursor, 1);
        if (offset < 0)
            return !has_ranges ? line : step == INT8_MIN ? 0 : line + step;
        line += has_ranges && step == INT8_MIN ? 0 : step;
    }
    return has_ranges ? 0 : line;
}

uint32_t python_line(const struct python *python, uint64_t code, int64_t unit)
{
    struct process *process = python->process;
    uint64_t table = memory_peek(process, code + python->at.lines);
    int64_t line = (int32_t)memory_peek32(process, code + python->at.first_line);
    size_t size =
        (size_t)smaller_of(memory_peek(process, table + python->at.length), LARGEST_TABLE);
    SCOPED(arena_close) struct arena *scratch = arena_open();
    uint8_t *bytes = ARENA_ARRAY(scratch, uint8_t, size + 1);
    struct cursor cursor = cursor_over(
        (struct bytes){bytes, memory_read(process, table + python->at.bytes, bytes, size)}, false);
    if (unit >= 0)
        line = python->minor > 10 ? line_in_locations(cursor, line, unit)
                                  : line_in_pairs(cursor, line, 2 * unit, python->minor == 10);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Digits have 30 bits. Since 3.12 their count and the sign share a word. */
static const char *integer_text(const struct python *python, uint64_t object)
{
    struct process *process = python->process;
    uint64_t head = memory_peek(process, object + python->at.number),
             digits = object + python->at.number + 8;
    bool is_negative = python->minor < 12 ? (int64_t)head < 0 : (head & 3) == 2;
    uint64_t count = python->minor >= 12 ? head >> 3 : is_negative ? -head : head;
    uint64_t value = (count > 0 ? memory_peek32(process, digits) : 0) +
                     (count > 1 ? (uint64_t)memory_peek32(process, digits + 4) << 30 : 0);
    return count > 2 ? "<int>"
                     : arena_format(process->arena, "%s%" PRIu64, is_negative ? "-" : "", value);
}

static const char *value_text(const struct python *python, uint64_t object)
{
    struct process *process = python->process;
    const char *type = type_name_of(python, object), *text;
    union {
        uint64_t bits;
        double real;
    } number = {memory_peek(process, object + python->at.number)};
    if (string_equal(type, "str") && (text = python_text(python, object)))
        return arena_format(process->arena, "'%.*s'%s", SHOWN_TEXT, text,
                            strlen(text) > SHOWN_TEXT ? "..." : "");
    if (string_equal(type, "int"))
        return integer_text(python, object);
    if (string_equal(type, "bool"))
        return string_equal(integer_text(python, object), "0") ? "False" : "True";
    if (string_equal(type, "float"))
        return arena_format(process->arena, "%.15g", number.real);
    if (string_equal(type, "NoneType"))
        return "None";
    return type ? arena_format(process->arena, "<%s at 0x%" PRIx64 ">", type, object) : NULL;
}

void python_add_locals(const struct python *python, uint64_t address, uint64_t code,
                       struct frame *frame)
{
    struct process *process = python->process;
    uint64_t names = memory_peek(process, code + python->at.local_names);
    for (uint64_t i = 0;
         i < smaller_of(memory_peek(process, names + python->at.length), MOST_LOCALS); i++) {
        const char *name =
            python_text(python, memory_peek(process, names + python->at.items + 8 * i));
        uint64_t object = memory_peek(process, address + python->at.locals + 8 * i) & ~UINT64_C(3);
        const char *text = name && object ? value_text(python, object) : NULL;
        if (text)
            *ARENA_PUSH(process->arena, frame->locals, frame->local_count) =
                (struct local){.shown = {utf8_repaired(name, process->arena),
                                         .text = utf8_repaired(text, process->arena)},
                               .without_data = "<shown with --show-data>",
                               .is_on_line = true};
    }
}
