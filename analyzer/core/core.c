#include "core/core.h"

#include <elf.h>
#include <inttypes.h>

#include "base/heap.h"
#include "core/reader.h"

enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };

void core_add_gap(struct core *core, const char *code, const char *format, ...)
{
    struct arena *arena = core->reader->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(arena, format, arguments);
    va_end(arguments);
    *ARENA_PUSH(arena, core->gaps, core->gap_count) = (struct core_gap){code, message};
}

bool core_recognises(struct bytes head)
{
    return bytes_start_with(head, ELFMAG, SELFMAG);
}

static void choose_arch(struct core *core)
{
    core->arch = arch_find(core->elf_machine, core->word_size, core->big_endian);
    core->arch_name =
        core->arch ? core->arch->name : arch_machine_name(core->elf_machine, core->word_size);
    if (!core->arch_name)
        core->arch_name = arena_format(core->reader->arena, "machine-%u", core->elf_machine);
}

static uint64_t find_page_size(const struct core *core)
{
    uint64_t size;
    if (core_auxv(core, AT_PAGESZ, &size) && size >= SMALLEST_PAGE && size <= LARGEST_PAGE &&
        (size & (size - 1)) == 0)
        return size;
    return SMALLEST_PAGE;
}

static bool read_core(struct core *core, struct source *source, struct error *err)
{
    struct core_reader *reader = core->reader;
    if (!store_open(&reader->store, source, reader->arena, err) || !headers_read(core, err))
        return false;
    choose_arch(core);
    reader->code_mask = reader->data_mask = UINT64_MAX;
    if (!notes_read(core, err))
        return false;
    mappings_finish(core);
    core->page_size = find_page_size(core);
    core->truncated = reader->expected_size > reader->store.size;
    if (core->truncated)
        core_add_gap(core, "core-truncated", "%" PRIu64 " bytes are missing",
                     reader->expected_size - reader->store.size);
    if (core->thread_count == 0)
        return error_set(err, ERROR_DAMAGED, "%s: damaged core: it describes no thread",
                         core->path);
    return true;
}

struct core *core_open(struct source *source, struct arena *arena, struct error *err)
{
    struct core *core = ARENA_NEW(arena, struct core);
    core->path = arena_string(arena, source->path);
    core->reader = ARENA_NEW(arena, struct core_reader);
    core->reader->arena = arena;
    if (read_core(core, source, err))
        return core;
    core_close(core);
    return NULL;
}

void core_close(struct core *core)
{
    store_close(&core->reader->store);
    free(core->threads);
    core->threads = NULL;
    core->thread_count = 0;
}

size_t core_mapping_from(const struct core *core, uint64_t address)
{
    size_t low = 0, high = core->mapping_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (core->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool mapping_holds(const struct core *core, size_t index, uint64_t address)
{
    return index < core->mapping_count && core->mappings[index].start <= address &&
           address < core->mappings[index].end;
}

const struct mapping *core_mapping_at(const struct core *core, uint64_t address)
{
    size_t *last = &core->reader->last_mapping;
    if (!mapping_holds(core, *last, address))
        *last = core_mapping_from(core, address);
    return mapping_holds(core, *last, address) ? &core->mappings[*last] : NULL;
}

size_t core_read(const struct core *core, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const struct mapping *mapping = core_mapping_at(core, address + done);
        if (!mapping || address + done - mapping->start >= mapping->dumped)
            break;
        uint64_t within = address + done - mapping->start;
        size_t wanted = (size_t)smaller_of(size - done, mapping->dumped - within);
        size_t got = store_read_cached(&core->reader->store, mapping->core_offset + within,
                                       (uint8_t *)out + done, wanted);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

bool core_auxv(const struct core *core, uint64_t type, uint64_t *value)
{
    struct cursor entries = core_cursor(core, core->reader->auxv);
    while (cursor_left(&entries) >= 2 * core->word_size) {
        uint64_t found = cursor_uint(&entries, core->word_size);
        if (found == AT_NULL)
            break;
        if (found == type) {
            *value = cursor_uint(&entries, core->word_size);
            return true;
        }
        cursor_skip(&entries, core->word_size);
    }
    return false;
}

uint64_t core_code_address(const struct core *core, uint64_t address)
{
    return address & core->reader->code_mask;
}

uint64_t core_data_address(const struct core *core, uint64_t address)
{
    return address & core->reader->data_mask;
}

int core_descriptor(const struct core *core)
{
    return store_descriptor(&core->reader->store);
}
