#include "process/memory.h"

#include "base/cursor.h"
#include "base/text.h"
#include "process/module_state.h"

/* What the module's file has at `address`, where memory can only have held the same. */
static struct bytes constant_bytes(struct process *process, uint64_t address)
{
    struct module *module = process_binary_at(process, address);
    if (!module || !module_file(module))
        return (struct bytes){0};
    const struct image *image = module_image(module);
    const struct segment *segment = layout_load_at(image_layout(image), address - module->bias);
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
