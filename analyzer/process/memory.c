#include "process/memory.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "base/text.h"
#include "process/module_state.h"

/* What the module's file has at `address`, where memory can only have held the same. */
static struct bytes constant_bytes(struct process *process, uint64_t address)
{
    struct module *module = process_binary_at(process, address);
    if (!module || !module_file(module))
        return (struct bytes){0};
    const struct image *image = module_image(module);
    const struct segment *segment = layout_load_at(&image->layout, address - module->bias);
    if (!segment || (segment->flags & PF_W && !(segment->flags & PF_X)))
        return (struct bytes){0};
    return image_bytes_at(image, address - module->bias);
}

static size_t read_from_file(struct process *process, uint64_t address, uint8_t *out, size_t size)
{
    struct bytes file = constant_bytes(process, address);
    /* Stop where the core may take over again: it shows planted breakpoints. */
    const struct dump *dump = process->dump;
    size_t next = dump_mapping_from(dump, address);
    if (next < dump->mapping_count) {
        const struct mapping *mapping = &dump->mappings[next];
        size = (size_t)smaller_of(size, (mapping->start > address ? mapping->start : mapping->end) -
                                            address);
    }
    size = (size_t)smaller_of(size, file.size);
    if (size)
        memcpy(out, file.data, size);
    return size;
}

size_t memory_read(struct process *process, uint64_t address, void *out, size_t size)
{
    uint8_t *bytes = out;
    size = (size_t)smaller_of(size, UINT64_MAX - address);
    size_t done = dump_read(process->dump, address, bytes, size);
    while (done < size) {
        size_t got = read_from_file(process, address + done, bytes + done, size - done);
        if (!got)
            break;
        done += got;
        if (done < size)
            done += dump_read(process->dump, address + done, bytes + done, size - done);
    }
    return done;
}

bool memory_uint(struct process *process, uint64_t address, size_t width, uint64_t *value)
{
    uint8_t raw[sizeof(uint64_t)];
    if (width > sizeof raw || memory_read(process, address, raw, width) < width)
        return false;
    struct cursor cursor = cursor_over((struct bytes){raw, width}, process->dump->big_endian);
    *value = cursor_uint(&cursor, width);
    return true;
}

bool memory_word(struct process *process, uint64_t address, uint64_t *value)
{
    return memory_uint(process, address, process->dump->word_size, value);
}

char *memory_string(struct process *process, uint64_t address, size_t limit, struct arena *arena)
{
    SCOPED(text_free) struct text text = {0};
    while (text.length < limit) {
        char chunk[256];
        size_t wanted = (size_t)smaller_of(sizeof chunk, limit - text.length);
        size_t got = memory_read(process, address + text.length, chunk, wanted);
        size_t length = strnlen(chunk, got);
        text_add_bytes(&text, chunk, length);
        if (length < got)
            return text_copy(&text, arena);
        if (got < wanted)
            break;
    }
    return NULL;
}

uint64_t memory_peek_uint(struct process *process, uint64_t address, size_t width)
{
    uint64_t value;
    return memory_uint(process, address, width, &value) ? value : 0;
}

uint64_t memory_peek(struct process *process, uint64_t address)
{
    return memory_peek_uint(process, address, process->dump->word_size);
}

uint32_t memory_peek32(struct process *process, uint64_t address)
{
    return (uint32_t)memory_peek_uint(process, address, 4);
}

uint64_t memory_field(struct process *process, uint64_t object, uint64_t index)
{
    return memory_peek(process, object + index * process->dump->word_size);
}

struct words memory_words(struct process *process, uint64_t start, uint64_t end)
{
    struct words words = {.address = start};
    if (end <= start)
        return words;
    size_t size = (size_t)smaller_of(end - start, LIMIT_SEARCH_SIZE);
    uint8_t *raw = arena_array(process->arena, size, 1);
    size = memory_read(process, start, raw, size);
    struct cursor cursor = cursor_over((struct bytes){raw, size}, process->dump->big_endian);
    words.count = size / process->dump->word_size;
    words.values = ARENA_ARRAY(process->arena, uint64_t, words.count);
    for (size_t i = 0; i < words.count; i++)
        words.values[i] = cursor_uint(&cursor, process->dump->word_size);
    return words;
}

bool memory_is_constant(struct process *process, uint64_t address)
{
    const struct mapping *mapping = dump_mapping_at(process->dump, address);
    if (mapping && mapping->permits_known && (mapping->permits & PERMIT_WRITE))
        return false;
    return process_module_at(process, address) != NULL;
}

static bool looks_like_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\033')
            return false;
    }
    return length > 0;
}

char *memory_counted_text(struct process *process, uint64_t address, uint64_t length)
{
    size_t size = (size_t)smaller_of(length, LIMIT_MESSAGE_SIZE);
    char text[LIMIT_MESSAGE_SIZE];
    if (memory_read(process, address, text, size) != size || !looks_like_text(text, size))
        return NULL;
    char *copy = arena_substring(process->arena, text, size);
    return size < length ? arena_format(process->arena, "%s...", copy) : copy;
}

char *memory_text(struct process *process, uint64_t address)
{
    enum { FIRST_TEXT_READ = 256 };
    char text[LIMIT_MESSAGE_SIZE + 1];
    size_t size = memory_read(process, address, text, FIRST_TEXT_READ);
    if (size == FIRST_TEXT_READ && !memchr(text, '\0', size))
        size = memory_read(process, address, text, sizeof text);
    size_t length = strnlen(text, size);
    return length < size || size == sizeof text ? memory_counted_text(process, address, length)
                                                : NULL;
}

char *memory_constant_text(struct process *process, uint64_t address)
{
    return memory_is_constant(process, address) ? memory_text(process, address) : NULL;
}
