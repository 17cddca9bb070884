#include "core/core.h"

#include <elf.h>

#include "base/heap.h"
#include "base/limits.h"
#include "core/reader.h"

enum { BULK_SIZE = 9 << 20, BULK_MARGIN = 1 << 20 };
enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };
enum {
    CAN_SIGN_ADDRESSES = 1 << 30,
    FEWEST_ADDRESS_BITS = 36
}; /* AArch64's HWCAP_PACA and VA_BITS */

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
    return bytes_start_with(head, ELFMAG, SELFMAG) || store_recognises_packing(head);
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

/* Without the kernel's mask (QEMU, old debuggers), any bit above the highest mapping may be part
 * of a signature, unless the CPU is known to lack the feature. */
static void infer_signature_bits(struct core *core)
{
    uint64_t capabilities;
    if (!core->arch || !core->arch->signs_return_addresses || core->reader->signature_bits ||
        core->mapping_count == 0 ||
        (core_auxv(core, AT_HWCAP, &capabilities) && !(capabilities & CAN_SIGN_ADDRESSES)))
        return;
    uint64_t highest = core->mappings[core->mapping_count - 1].end - 1;
    uint64_t above = UINT64_MAX << FEWEST_ADDRESS_BITS;
    while (highest & above)
        above <<= 1;
    /* Where the core has its code mapped, that tells a signed address from a wild one. */
    for (size_t i = 0; i < core->mapping_count; i++) {
        if (core->mappings[i].permits & PERMIT_EXECUTE) {
            core->reader->possible_signature_bits = above;
            return;
        }
    }
    core->reader->signature_bits = above;
}

/* Stacks and libraries' data are small. Of a large heap, little but the ends is ever read. */
static void mark_bulk(struct core *core)
{
    uint64_t marked = 0;
    for (size_t i = 0; i < core->mapping_count && marked < LIMIT_UNPACKED_SIZE; i++) {
        const struct mapping *mapping = &core->mappings[i];
        if (mapping->dumped <= BULK_SIZE)
            continue;
        store_mark_bulk(&core->reader->store, mapping->core_offset + BULK_MARGIN,
                        mapping->dumped - 2 * (uint64_t)BULK_MARGIN);
        marked += smaller_of(mapping->dumped, LIMIT_UNPACKED_SIZE);
    }
}

/* Says why a packed input is refused where its first bytes alone would mislead. */
static bool explain_packing(const struct core *core, struct error *err)
{
    const struct unpacker *unpacker = core->reader->store.unpacker;
    if (!unpacker || unpacker->stream.decoder.codec == &codec_none)
        return false;
    const char *format = unpacker->stream.decoder.codec->name;
    if (unpacker->size < sizeof(Elf64_Ehdr) && unpacker->end == STREAM_CUT)
        return error_set(err, ERROR_DAMAGED,
                         "%s: truncated: its %s data ends before anything can be unpacked",
                         core->path, format);
    if (unpacker->size < sizeof(Elf64_Ehdr) && unpacker->end == STREAM_DAMAGED)
        return error_set(err, ERROR_DAMAGED, "%s: damaged %s data", core->path, format);
    if (err->kind == ERROR_NOT_A_CRASH)
        return error_set(err, ERROR_NOT_A_CRASH,
                         "%s: %s data, but what it holds is not a core dump", core->path, format);
    return false;
}

static void note_unsupported(struct core *core)
{
    const char *system = core->reader->foreign_system;
    if (system) {
        core->arch = NULL;
        core->signal = (struct signal_info){0};
        core->pid = core->parent_pid = core->process_group = 0;
        core->name = core->command_line = NULL;
        core->reader->auxv = (struct bytes){0};
        core->thread_count = 0;
        core_add_gap(core, "unsupported-system",
                     "%s cores are not supported, only those of Linux processes; threads and "
                     "registers were not read",
                     system);
    } else if (!core->arch) {
        if (!arch_has_usual_signal(core->elf_machine, core->signal.number))
            core->signal.number = 0;
        core_add_gap(
            core, "unsupported-cpu",
            "the CPU (%s, %zu-bit, %s-endian) is not supported; registers and stacks were not read",
            core->arch_name, 8 * core->word_size, core->big_endian ? "big" : "little");
    }
}

static bool holds_memory(const struct core *core)
{
    for (size_t i = 0; i < core->mapping_count; i++)
        if (core->mappings[i].dumped && core->mappings[i].core_offset < core->reader->store.size)
            return true;
    return false;
}

/* Memory alone still tells which program it was, and perhaps its last words. */
static bool do_without_threads(struct core *core, struct error *err)
{
    if (!core->reader->foreign_system && !holds_memory(core)) {
        if (core->truncated)
            return error_set(err, ERROR_DAMAGED, "%s: too little is left to analyse: %s",
                             core->path, truncation_describe(core));
        return error_set(err, ERROR_DAMAGED, "%s: damaged core: it holds no thread and no memory",
                         core->path);
    }
    if (!core->reader->foreign_system)
        core_add_gap(core, "core-no-threads",
                     "the notes that hold the threads and the signal are %s",
                     core->truncated ? "in the part that is missing" : "missing or damaged");
    core->threads = heap_resize(core->threads, 1, sizeof *core->threads);
    core->threads[0] = (struct core_thread){.tid = core->pid, .syscall = -1};
    core->thread_count = 1;
    return true;
}

static bool read_core(struct core *core, struct source *source, struct error *err)
{
    struct core_reader *reader = core->reader;
    struct store *store = &reader->store;
    if (!store_open(store, source, reader->arena, err))
        return false;
    if (!headers_read(core, err))
        return store_check(store, err) && explain_packing(core, err);
    mark_bulk(core);
    store_seal(store, reader->expected_size);
    choose_arch(core);
    if (!notes_read(core, err) || !store_check(store, err))
        return false;
    note_unsupported(core);
    origin_read(core);
    mappings_finish(core);
    infer_signature_bits(core);
    core->page_size = find_page_size(core);
    guards_restore(core);
    truncation_note(core);
    return core->thread_count > 0 || do_without_threads(core, err);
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
    const struct core_reader *reader = core->reader;
    if (core->arch && core->arch->thumb_status_bit)
        return address & ~UINT64_C(1);
    if (reader->signature_bits)
        return core_data_address(core, address) & ~reader->signature_bits;
    uint64_t stripped = address & ~reader->possible_signature_bits;
    return stripped != address && core_mapping_at(core, stripped) ? stripped : address;
}

uint64_t core_data_address(const struct core *core, uint64_t address)
{
    /* Bit 55 picks the kernel's half of the address space, where the top byte is no tag. */
    bool may_be_tagged = core->arch && core->arch->ignores_top_byte && !(address >> 55 & 1);
    return may_be_tagged ? address & UINT64_MAX >> 8 : address;
}

bool core_calls_through_descriptors(const struct core *core)
{
    enum { ABI_VERSION_2 = 2 };
    return core->arch && core->arch->may_use_descriptors &&
           (core->elf_flags & EF_PPC64_ABI) != ABI_VERSION_2;
}

bool core_check_reads(const struct core *core, struct error *err)
{
    return store_check(&core->reader->store, err);
}

int core_descriptor(const struct core *core)
{
    return store_descriptor(&core->reader->store);
}
