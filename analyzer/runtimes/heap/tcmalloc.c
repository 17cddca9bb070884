/* The tcmalloc of gperftools 2.7 to 2.10. A span's record is its first page, its length, two links,
 * its free objects and a word of bits. A block that waits between two caches is not seen as free.
 */
#include "process/memory.h"
#include "process/symtab.h"
#include "process/thread_storage.h"
#include "runtimes/heap/lookup.h"

enum { PAGE_SHIFT = 13, LIST_SIZE = 32, SIZE_IN_LIST = 24, CLASSES = 128 };

struct span_search {
    struct process *process;
    uint64_t address, cache;
    struct heap_block found;
    uint64_t size_class;
};

static uint64_t size_of_class(const struct span_search *search, uint64_t size_class)
{
    return memory_peek32(search->process, search->cache + size_class * LIST_SIZE + SIZE_IN_LIST);
}

static bool take_span(void *data, const uint64_t words[RECORD_WORDS])
{
    struct span_search *search = data;
    uint64_t start = words[0] << PAGE_SHIFT, size = words[1] << PAGE_SHIFT;
    if (words[0] >> 40 || words[1] >> 24 || search->address - start >= size ||
        words[5] >> 28 & 0xf || !dump_mapping_at(search->process->dump, start) ||
        !dump_mapping_at(search->process->dump, start + size - 1))
        return false;
    uint64_t size_class = words[5] >> 16 & 0xff, location = words[5] >> 24 & 3;
    uint64_t object = size_class && size_class < CLASSES ? size_of_class(search, size_class) : size;
    if (!object || object > size || (words[5] & 0xffff) > size / object)
        return false;
    search->size_class = size_class;
    search->found = lookup_block_in_row(start, object, search->address);
    if (location ||
        (size_class && lookup_list_has(search->process, words[4], search->found.address)))
        search->found.state = BLOCK_FREE;
    return true;
}

bool tcmalloc_block_around(struct module *module, uint64_t address, struct heap_block *block)
{
    struct process *process = module->process;
    struct symbol caches, own;
    if (!symtab_named(module, "_ZN8tcmalloc11ThreadCache13thread_heaps_E", &caches) ||
        !symtab_named(module, "_ZN8tcmalloc11ThreadCache17threadlocal_data_E", &own))
        return false;
    struct span_search search = {process, address, .cache = memory_peek(process, caches.address)};
    if (size_of_class(&search, 1) != 8 || size_of_class(&search, 2) != 16 ||
        size_of_class(&search, 3) != 32)
        return false;
    lookup_scan(process, 8, take_span, &search);
    *block = search.found;
    for (size_t i = 0; search.size_class && i < process->dump->thread_count; i++) {
        uint64_t storage = thread_storage_of(module, &process->dump->threads[i]);
        uint64_t cache = storage ? memory_peek(process, storage + own.address) : 0;
        if (cache &&
            lookup_list_has(process, memory_peek(process, cache + search.size_class * LIST_SIZE),
                            block->address))
            block->state = BLOCK_FREE;
    }
    return block->state != BLOCK_NONE;
}
