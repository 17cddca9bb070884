#include "dump/dump.h"

#include <elf.h>

#include "base/heap.h"
#include "base/sorted.h"
#include "dump/format.h"

static const struct dump_format *const formats[] = {&elf_core_format, &minidump_format};

void dump_add_gap(struct dump *dump, const char *code, const char *format, ...)
{
    struct arena *arena = dump->reader->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(arena, format, arguments);
    va_end(arguments);
    *ARENA_PUSH(arena, dump->reader->gaps, dump->gap_count) =
        (struct warning){code, .message = message};
    dump->gaps = dump->reader->gaps;
}

void dump_set_mappings(struct dump *dump, struct mapping_list mappings)
{
    dump->mappings = dump->reader->mappings = mappings.items;
    dump->mapping_count = mappings.count;
}

static const struct dump_format *format_of(struct bytes head)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (bytes_start_with(head, formats[i]->magic, strlen(formats[i]->magic)))
            return formats[i];
    return NULL;
}

bool dump_recognises(struct bytes head)
{
    return format_of(head) || store_recognises_packing(head);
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

static bool read_dump(struct dump *dump, struct error *err)
{
    struct store *store = &dump->reader->store;
    uint8_t head[8];
    const struct dump_format *format =
        format_of((struct bytes){head, store_read(store, 0, head, sizeof head)});
    if (format ? format->read(dump, err)
               : error_set(err, ERROR_NOT_A_CRASH, "%s: not a core dump", dump->path))
        return true;
    return !store->is_sealed && store_check(store, err) && explain_packing(dump, err);
}

const struct dump *dump_open(struct source *source, struct arena *arena, struct error *err)
{
    struct dump *dump = ARENA_NEW(arena, struct dump);
    dump->path = arena_string(arena, source->path);
    dump->reader = ARENA_NEW(arena, struct dump_reader);
    dump->reader->arena = arena;
    if (store_open(&dump->reader->store, source, arena, err) && read_dump(dump, err))
        return dump;
    dump_close(dump);
    return NULL;
}

const struct dump *dump_blank(uint16_t elf_machine, size_t word_size, bool big_endian,
                              struct mapping *mappings, size_t count, struct arena *arena)
{
    enum { SMALLEST_PAGE = 4096 };
    struct dump *dump = ARENA_NEW(arena, struct dump);
    *dump = (struct dump){.arch = arch_find(elf_machine, word_size, big_endian),
                          .elf_machine = elf_machine,
                          .word_size = word_size,
                          .big_endian = big_endian,
                          .page_size = SMALLEST_PAGE,
                          .threads = ARENA_NEW(arena, struct dump_thread),
                          .thread_count = 1,
                          .reader = ARENA_NEW(arena, struct dump_reader)};
    dump_set_mappings(dump, (struct mapping_list){mappings, count});
    return dump;
}

void dump_close(const struct dump *dump)
{
    store_close(&dump->reader->store);
    free(dump->reader->threads);
}

size_t dump_mapping_from(const struct dump *dump, uint64_t address)
{
    return COUNT_UP_TO(dump->mappings, dump->mapping_count, end, address);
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

static const struct mapping *piece_at(const struct dump *dump, uint64_t address)
{
    if (!dump->holds.only_stacks)
        return dump_mapping_at(dump, address);
    const struct mapping *piece = mapping_list_from(dump->reader->pieces, address);
    return piece && piece->start <= address ? piece : NULL;
}

size_t dump_read(const struct dump *dump, uint64_t address, void *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const struct mapping *mapping = piece_at(dump, address + done);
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

bool dump_uint(const struct dump *dump, uint64_t address, size_t width, uint64_t *value)
{
    uint8_t raw[sizeof *value];
    struct cursor cursor =
        dump_cursor(dump, (struct bytes){raw, dump_read(dump, address, raw, width)});
    *value = cursor_uint(&cursor, width);
    return !cursor.failed;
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

struct file_span dump_file(const struct dump *dump)
{
    return store_file(&dump->reader->store);
}

bool dump_is_plain_file(const struct dump *dump)
{
    return !dump->reader->store.unpacker;
}
