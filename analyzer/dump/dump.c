#include "dump/dump.h"

#include <elf.h>

#include "base/heap.h"
#include "base/limits.h"
#include "dump/elf/reader.h"

enum { BULK_SIZE = 9 << 20, BULK_MARGIN = 1 << 20 };
enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 1 << 20 };
enum {
    CAN_SIGN_ADDRESSES = 1 << 30,
    FEWEST_ADDRESS_BITS = 36
}; /* AArch64's HWCAP_PACA and VA_BITS */

void core_add_gap(struct dump *dump, const char *code, const char *format, ...)
{
    struct arena *arena = dump->reader->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(arena, format, arguments);
    va_end(arguments);
    *ARENA_PUSH(arena, dump->gaps, dump->gap_count) = (struct dump_gap){code, message};
}

bool dump_recognises(struct bytes head)
{
    return bytes_start_with(head, ELFMAG, SELFMAG) || store_recognises_packing(head);
}

static void choose_arch(struct dump *dump)
{
    dump->arch = arch_find(dump->elf_machine, dump->word_size, dump->big_endian);
    dump->arch_name =
        dump->arch ? dump->arch->name : arch_machine_name(dump->elf_machine, dump->word_size);
    if (!dump->arch_name)
        dump->arch_name = arena_format(dump->reader->arena, "machine-%u", dump->elf_machine);
}

static uint64_t find_page_size(const struct dump *dump)
{
    uint64_t size;
    if (dump_auxv(dump, AT_PAGESZ, &size) && size >= SMALLEST_PAGE && size <= LARGEST_PAGE &&
        (size & (size - 1)) == 0)
        return size;
    return SMALLEST_PAGE;
}

/* Without the kernel's mask (QEMU, old debuggers), any bit above the highest mapping may be part
 * of a signature, unless the CPU is known to lack the feature. */
static void infer_signature_bits(struct dump *dump)
{
    uint64_t capabilities;
    if (!dump->arch || !dump->arch->signs_return_addresses || dump->reader->signature_bits ||
        dump->mapping_count == 0 ||
        (dump_auxv(dump, AT_HWCAP, &capabilities) && !(capabilities & CAN_SIGN_ADDRESSES)))
        return;
    uint64_t highest = dump->mappings[dump->mapping_count - 1].end - 1;
    uint64_t above = UINT64_MAX << FEWEST_ADDRESS_BITS;
    while (highest & above)
        above <<= 1;
    /* Where the core has its code mapped, that tells a signed address from a wild one. */
    for (size_t i = 0; i < dump->mapping_count; i++) {
        if (dump->mappings[i].permits & PERMIT_EXECUTE) {
            dump->reader->possible_signature_bits = above;
            return;
        }
    }
    dump->reader->signature_bits = above;
}

/* Stacks and libraries' data are small. Of a large heap, little but the ends is ever read. */
static void mark_bulk(struct dump *dump)
{
    uint64_t marked = 0;
    for (size_t i = 0; i < dump->mapping_count && marked < LIMIT_UNPACKED_SIZE; i++) {
        const struct mapping *mapping = &dump->mappings[i];
        if (mapping->dumped <= BULK_SIZE)
            continue;
        store_mark_bulk(&dump->reader->store, mapping->core_offset + BULK_MARGIN,
                        mapping->dumped - 2 * (uint64_t)BULK_MARGIN);
        marked += smaller_of(mapping->dumped, LIMIT_UNPACKED_SIZE);
    }
}

/* Says why a packed input is refused where its first bytes alone would mislead. */
static bool explain_packing(const struct dump *dump, struct error *err)
{
    const struct unpacker *unpacker = dump->reader->store.unpacker;
    if (!unpacker || unpacker->stream.decoder.codec == &codec_none)
        return false;
    const char *format = unpacker->stream.decoder.codec->name;
    if (unpacker->size < sizeof(Elf64_Ehdr) && unpacker->end == STREAM_CUT)
        return error_set(err, ERROR_DAMAGED,
                         "%s: truncated: its %s data ends before anything can be unpacked",
                         dump->path, format);
    if (unpacker->size < sizeof(Elf64_Ehdr) && unpacker->end == STREAM_DAMAGED)
        return error_set(err, ERROR_DAMAGED, "%s: damaged %s data", dump->path, format);
    if (err->kind == ERROR_NOT_A_CRASH)
        return error_set(err, ERROR_NOT_A_CRASH,
                         "%s: %s data, but what it holds is not a core dump", dump->path, format);
    return false;
}

static void note_unsupported(struct dump *dump)
{
    const char *system = dump->reader->foreign_system;
    if (system) {
        dump->arch = NULL;
        dump->signal = (struct signal_info){0};
        dump->pid = dump->parent_pid = dump->process_group = 0;
        dump->name = dump->command_line = NULL;
        dump->reader->auxv = (struct bytes){0};
        dump->thread_count = 0;
        core_add_gap(dump, "unsupported-system",
                     "%s cores are not supported, only those of Linux processes; threads and "
                     "registers were not read",
                     system);
    } else if (!dump->arch) {
        if (!arch_has_usual_signal(dump->elf_machine, dump->signal.number))
            dump->signal.number = 0;
        core_add_gap(
            dump, "unsupported-cpu",
            "the CPU (%s, %zu-bit, %s-endian) is not supported; registers and stacks were not read",
            dump->arch_name, 8 * dump->word_size, dump->big_endian ? "big" : "little");
    }
}

static bool holds_memory(const struct dump *dump)
{
    for (size_t i = 0; i < dump->mapping_count; i++)
        if (dump->mappings[i].dumped && dump->mappings[i].core_offset < dump->reader->store.size)
            return true;
    return false;
}

/* Memory alone still tells which program it was, and perhaps its last words. */
static bool do_without_threads(struct dump *dump, struct error *err)
{
    if (!dump->reader->foreign_system && !holds_memory(dump)) {
        if (dump->truncated)
            return error_set(err, ERROR_DAMAGED, "%s: too little is left to analyse: %s",
                             dump->path, truncation_describe(dump));
        return error_set(err, ERROR_DAMAGED, "%s: damaged core: it holds no thread and no memory",
                         dump->path);
    }
    if (!dump->reader->foreign_system)
        core_add_gap(dump, "core-no-threads",
                     "the notes that hold the threads and the signal are %s",
                     dump->truncated ? "in the part that is missing" : "missing or damaged");
    dump->threads = heap_resize(dump->threads, 1, sizeof *dump->threads);
    dump->threads[0] = (struct dump_thread){.tid = dump->pid, .syscall = -1};
    dump->thread_count = 1;
    return true;
}

static bool read_core(struct dump *dump, struct source *source, struct error *err)
{
    struct dump_reader *reader = dump->reader;
    struct store *store = &reader->store;
    if (!store_open(store, source, reader->arena, err))
        return false;
    if (!headers_read(dump, err))
        return store_check(store, err) && explain_packing(dump, err);
    mark_bulk(dump);
    store_seal(store, reader->expected_size);
    choose_arch(dump);
    if (!notes_read(dump, err) || !store_check(store, err))
        return false;
    note_unsupported(dump);
    origin_read(dump);
    mappings_finish(dump);
    infer_signature_bits(dump);
    dump->page_size = find_page_size(dump);
    guards_restore(dump);
    truncation_note(dump);
    return dump->thread_count > 0 || do_without_threads(dump, err);
}

struct dump *dump_open(struct source *source, struct arena *arena, struct error *err)
{
    struct dump *dump = ARENA_NEW(arena, struct dump);
    dump->path = arena_string(arena, source->path);
    dump->reader = ARENA_NEW(arena, struct dump_reader);
    dump->reader->arena = arena;
    if (read_core(dump, source, err))
        return dump;
    dump_close(dump);
    return NULL;
}

void dump_close(struct dump *dump)
{
    store_close(&dump->reader->store);
    free(dump->threads);
    dump->threads = NULL;
    dump->thread_count = 0;
}

size_t dump_mapping_from(const struct dump *dump, uint64_t address)
{
    size_t low = 0, high = dump->mapping_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (dump->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool mapping_holds(const struct dump *dump, size_t index, uint64_t address)
{
    return index < dump->mapping_count && dump->mappings[index].start <= address &&
           address < dump->mappings[index].end;
}

const struct mapping *dump_mapping_at(const struct dump *dump, uint64_t address)
{
    size_t *last = &dump->reader->last_mapping;
    if (!mapping_holds(dump, *last, address))
        *last = dump_mapping_from(dump, address);
    return mapping_holds(dump, *last, address) ? &dump->mappings[*last] : NULL;
}

size_t dump_read(const struct dump *dump, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const struct mapping *mapping = dump_mapping_at(dump, address + done);
        if (!mapping || address + done - mapping->start >= mapping->dumped)
            break;
        uint64_t within = address + done - mapping->start;
        size_t wanted = (size_t)smaller_of(size - done, mapping->dumped - within);
        size_t got = store_read_cached(&dump->reader->store, mapping->core_offset + within,
                                       (uint8_t *)out + done, wanted);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

bool dump_auxv(const struct dump *dump, uint64_t type, uint64_t *value)
{
    struct cursor entries = core_cursor(dump, dump->reader->auxv);
    while (cursor_left(&entries) >= 2 * dump->word_size) {
        uint64_t found = cursor_uint(&entries, dump->word_size);
        if (found == AT_NULL)
            break;
        if (found == type) {
            *value = cursor_uint(&entries, dump->word_size);
            return true;
        }
        cursor_skip(&entries, dump->word_size);
    }
    return false;
}

uint64_t dump_code_address(const struct dump *dump, uint64_t address)
{
    const struct dump_reader *reader = dump->reader;
    if (dump->arch && dump->arch->thumb_status_bit)
        return address & ~UINT64_C(1);
    if (reader->signature_bits)
        return dump_data_address(dump, address) & ~reader->signature_bits;
    uint64_t stripped = address & ~reader->possible_signature_bits;
    return stripped != address && dump_mapping_at(dump, stripped) ? stripped : address;
}

uint64_t dump_data_address(const struct dump *dump, uint64_t address)
{
    /* Bit 55 picks the kernel's half of the address space, where the top byte is no tag. */
    bool may_be_tagged = dump->arch && dump->arch->ignores_top_byte && !(address >> 55 & 1);
    return may_be_tagged ? address & UINT64_MAX >> 8 : address;
}

bool dump_calls_through_descriptors(const struct dump *dump)
{
    enum { ABI_VERSION_2 = 2 };
    return dump->arch && dump->arch->may_use_descriptors &&
           (dump->elf_flags & EF_PPC64_ABI) != ABI_VERSION_2;
}

bool dump_check_reads(const struct dump *dump, struct error *err)
{
    return store_check(&dump->reader->store, err);
}

int dump_descriptor(const struct dump *dump)
{
    return store_descriptor(&dump->reader->store);
}
