/* The notes that a program gave Crashpad: its own, and those of each module. */
#include "base/escape.h"
#include "base/strings.h"
#include "dump/minidump/reader.h"

enum { SIMPLE_AT = 36, MASK_AT = 56, TYPE_STRING = 1 };

static const char *text_at(struct minidump *file, uint64_t offset)
{
    const struct bytes text = minidump_counted(file, offset);
    return utf8_repaired(
        arena_substring(file->arena, text.size ? (const char *)text.data : "", text.size),
        file->arena);
}

/* An entry is a name, perhaps a type, and a value. */
static void read_table(struct minidump *file, struct cursor table, bool is_typed)
{
    struct string_list *annotations = &file->dump->annotations;
    for (uint64_t count = cursor_uint(&table, 4);
         count-- && cursor_left(&table) && file->allowance;) {
        const char *name = text_at(file, cursor_uint(&table, 4));
        const bool is_text = !is_typed || (uint16_t)cursor_uint(&table, 4) == TYPE_STRING;
        const uint64_t value = cursor_uint(&table, 4);
        if (is_text && !table.failed && *name)
            string_list_format(annotations, file->arena, "%s=%s", name, text_at(file, value));
    }
}

void minidump_read_annotations(struct minidump *file)
{
    struct cursor info = minidump_stream(file, MINIDUMP_CRASHPAD, NULL);
    cursor_seek(&info, SIMPLE_AT);
    read_table(file, minidump_located(file, &info), false);
    struct cursor modules = minidump_located(file, &info);
    for (uint64_t count = cursor_uint(&modules, 4);
         count-- && cursor_left(&modules) && file->allowance;) {
        cursor_skip(&modules, 4);
        struct cursor module = minidump_located(file, &modules);
        cursor_skip(&module, 12); /* a version, and a list that only macOS fills */
        read_table(file, minidump_located(file, &module), false);
        read_table(file, minidump_located(file, &module), true);
    }
    const uint64_t mask = cursor_uint_at(info, MASK_AT, 8);
    if (mask && file->dump->arch->signs_return_addresses)
        file->dump->reader->signature_bits = mask;
}
