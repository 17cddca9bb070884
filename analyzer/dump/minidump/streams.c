/* Finds the parts of a minidump. */
#include "dump/minidump/reader.h"

struct cursor minidump_part(struct minidump *file, uint64_t offset, uint64_t size)
{
    struct store *store = &file->dump->reader->store;
    const uint64_t there = smaller_of(size, store->size - smaller_of(offset, store->size));
    file->dump->truncated |= there < size;
    size = smaller_of(there, file->allowance);
    file->allowance -= size;
    uint8_t *bytes = ARENA_ARRAY(file->arena, uint8_t, (size_t)size);
    return cursor_over((struct bytes){bytes, store_read(store, offset, bytes, (size_t)size)},
                       false);
}

struct cursor minidump_located(struct minidump *file, struct cursor *location)
{
    const uint64_t size = cursor_uint(location, 4);
    return minidump_part(file, cursor_uint(location, 4), size);
}

struct cursor minidump_stream(struct minidump *file, enum stream_type type, size_t *index)
{
    size_t first = 0;
    for (index = index ? index : &first; *index < file->directory.size / DIRECTORY_ENTRY_SIZE;) {
        struct cursor entry = cursor_over(
            bytes_slice(file->directory, (*index)++ * DIRECTORY_ENTRY_SIZE, DIRECTORY_ENTRY_SIZE),
            false);
        if (cursor_uint(&entry, 4) == type)
            return minidump_located(file, &entry);
    }
    return (struct cursor){0};
}

struct cursor minidump_list(struct minidump *file, enum stream_type type, size_t entry_size)
{
    struct cursor list = minidump_stream(file, type, NULL);
    const uint64_t size = cursor_uint(&list, 4) * entry_size;
    /* Some writers pad the count to eight bytes. */
    cursor_skip(&list, cursor_left(&list) == size + 4 ? 4 : 0);
    return cursor_over(
        cursor_bytes(&list, smaller_of(size, cursor_left(&list) / entry_size * entry_size)), false);
}

struct bytes minidump_counted(struct minidump *file, uint64_t offset)
{
    struct cursor length = minidump_part(file, offset, 4);
    const struct cursor bytes =
        minidump_part(file, offset + 4, smaller_of(cursor_uint(&length, 4), LIMIT_NAME_SIZE));
    return (struct bytes){bytes.data, bytes.size};
}

char *minidump_text(struct minidump *file, enum stream_type type)
{
    const struct cursor stream = minidump_stream(file, type, NULL);
    char *text =
        arena_substring(file->arena, stream.size ? (const char *)stream.data : "", stream.size);
    for (size_t i = 0; i + 1 < stream.size; i++)
        text[i] = (char)(text[i] ? text[i] : ' ');
    return text;
}
