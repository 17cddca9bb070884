#include "runtimes/loader.h"

#include "base/limits.h"

enum {
    HEAP_SEARCHED = 4 * 1024 * 1024, /* of all heaps together */
    PIECE_SIZE = 64 * 1024,
    LOADER_RECORD_SIZE = 1024, /* from a library's extent to its name */
    LONGEST_NAME = 256,
};

bool loader_detect(const struct module *module)
{
    uint64_t base = module->process->dump->start.loader_base;
    return base ? module->bias == base : string_starts_with(module->name, "ld-");
}

/* free() may have put the block's size over the name's last bytes. */
static const char *name_at(struct process *process, uint64_t address)
{
    const char *name = memory_string(process, address, LONGEST_NAME, process->arena);
    size_t length = 0;
    while (name && name[length] >= ' ' && name[length] <= '~')
        length++;
    if (!name || (name[length] == '\0' && strstr(name, ".so")))
        return name;
    if (!memchr(name, '/', length) && !string_starts_with(name, "lib"))
        return NULL;
    length -= length % process->dump->word_size;
    return arena_format(process->arena, "%.*s...", (int)length, name);
}

/* The record ends with a list of names, whose first node has its text right behind it, and is
 * flagged as not to be freed. */
static const char *name_after(struct process *process, uint64_t extent_at)
{
    size_t word = process->dump->word_size;
    for (uint64_t at = extent_at; at - extent_at < LOADER_RECORD_SIZE; at += word)
        if (memory_peek(process, at) == at + 3 * word && memory_peek32(process, at + 2 * word) == 1)
            return name_at(process, at + 3 * word);
    return NULL;
}

static const char *library_in_piece(struct process *process, uint64_t piece_at, struct bytes piece,
                                    uint64_t address)
{
    const struct dump *dump = process->dump;
    struct cursor cursor = cursor_over(piece, dump->big_endian);
    uint64_t start = 0;
    while (cursor_left(&cursor) >= dump->word_size) {
        uint64_t end = cursor_uint(&cursor, dump->word_size);
        if (start != 0 && start <= address && address < end && end - start < GIB(2) &&
            start % KIB(4) == 0) {
            const char *name = name_after(process, piece_at + cursor.offset);
            if (is_present(name))
                return name;
        }
        start = end;
    }
    return NULL;
}

/* dlclose() frees glibc's record of a library, which keeps its extent and its name until the
 * memory is used again. */
const char *loader_unloaded_library(struct process *process, uint64_t address)
{
    const struct dump *dump = process->dump;
    uint8_t *bytes = ARENA_ARRAY(process->arena, uint8_t, PIECE_SIZE);
    uint64_t budget = HEAP_SEARCHED;
    for (size_t i = 0; i < dump->mapping_count && budget > 0; i++) {
        const struct mapping *heap = &dump->mappings[i];
        if (heap->path || !(heap->permits & PERMIT_WRITE) ||
            !string_equal(memory_region(process, heap->end - 1).kind, "heap"))
            continue;
        for (uint64_t at = heap->start; at < heap->end && budget > 0; at += PIECE_SIZE) {
            size_t size = dump_read(dump, at, bytes, smaller_of(heap->end - at, PIECE_SIZE));
            const char *name = library_in_piece(process, at, (struct bytes){bytes, size}, address);
            if (name)
                return name;
            budget -= PIECE_SIZE;
        }
    }
    return NULL;
}
