/* The ELF header and the program headers of a core. */
#include <elf.h>
#include <inttypes.h>

#include "base/limits.h"
#include "binary/elf_format.h"
#include "dump/elf/reader.h"

enum { HEADERS_READ_AT_ONCE = 16384, TYPE_END = EI_NIDENT + 2 };

struct header_table {
    uint64_t offset, count, entry_size;
};

static bool check_start(struct bytes head, const char *path, struct error *err)
{
    if (head.size < TYPE_END)
        return error_set(err, ERROR_DAMAGED, "%s: truncated inside its ELF header, after %zu bytes",
                         path, head.size);
    uint8_t width = head.data[EI_CLASS];
    uint8_t order = head.data[EI_DATA];
    if ((width != ELFCLASS32 && width != ELFCLASS64) ||
        (order != ELFDATA2LSB && order != ELFDATA2MSB))
        return error_set(err, ERROR_DAMAGED,
                         "%s: damaged ELF header: no valid word size or byte order", path);

    switch (cursor_uint_at(cursor_over(head, order == ELFDATA2MSB), EI_NIDENT, 2)) {
    case ET_CORE:
        return true;
    case ET_EXEC:
    case ET_DYN:
        return error_set(err, ERROR_NOT_A_CRASH,
                         "%s: an executable or a library, not a core dump; give the core that it "
                         "left (and this file with --exe, if it has moved)",
                         path);
    case ET_REL:
        return error_set(err, ERROR_NOT_A_CRASH, "%s: an object file, not a core dump", path);
    default:
        return error_set(err, ERROR_NOT_A_CRASH, "%s: ELF, but not a core dump", path);
    }
}

static const char *system_named_by(uint8_t os_abi)
{
    switch (os_abi) {
    case ELFOSABI_HPUX:
        return "HP-UX";
    case ELFOSABI_NETBSD:
        return "NetBSD";
    case ELFOSABI_SOLARIS:
        return "Solaris";
    case ELFOSABI_FREEBSD:
        return "FreeBSD";
    case ELFOSABI_OPENBSD:
        return "OpenBSD";
    default:
        return NULL;
    }
}

/* With PN_XNUM the count is in section 0, which the kernel writes last. If truncation took it,
 * the table still ends where the first segment's contents, the notes, begin. */
static uint64_t extended_count(const struct dump *dump, const struct header_table *table,
                               uint64_t sections_at)
{
    struct store *store = &dump->reader->store;
    size_t word = dump->word_size;
    uint8_t raw[sizeof(Elf64_Shdr)];
    size_t got = sections_at ? store_read(store, sections_at, raw, sizeof raw) : 0;
    uint64_t count = cursor_uint_at(dump_cursor(dump, (struct bytes){raw, got}), 12 + 4 * word, 4);
    if (count > 0)
        return count;

    got = store_read(store, table->offset, raw, sizeof raw);
    uint64_t contents_at = cursor_uint_at(dump_cursor(dump, (struct bytes){raw, got}), word, word);
    return contents_at > table->offset ? (contents_at - table->offset) / table->entry_size
                                       : PN_XNUM;
}

static bool read_elf_header(struct elf_core *core, struct header_table *table, struct error *err)
{
    struct dump *dump = core->dump;
    struct dump_reader *reader = dump->reader;
    uint8_t raw[sizeof(Elf64_Ehdr)];
    struct bytes head = {raw, store_read(&reader->store, 0, raw, sizeof raw)};
    if (!check_start(head, dump->path, err))
        return false;
    struct elf_header header;
    if (!elf_read_header(head, &header))
        return error_set(err, ERROR_DAMAGED, "%s: truncated inside its ELF header, after %zu bytes",
                         dump->path, head.size);
    dump->word_size = header.word_size;
    dump->big_endian = header.big_endian;
    dump->elf_machine = header.machine;
    dump->elf_flags = header.flags;
    core->foreign_system = system_named_by(raw[EI_OSABI]);
    core->has_sections = header.section_count > 1;

    *table = (struct header_table){header.segments_at, header.segment_count,
                                   elf_segment_size(header.word_size)};
    if (table->count == 0 || table->offset == 0)
        return error_set(err, ERROR_DAMAGED, "%s: damaged core: it has no valid table of segments",
                         dump->path);
    if (table->count == PN_XNUM)
        table->count = extended_count(dump, table, header.sections_at);
    if (table->count > LIMIT_SEGMENTS)
        return error_set(err, ERROR_LIMIT,
                         "%s: %" PRIu64 " segments, more than %d (LIMIT_SEGMENTS)", dump->path,
                         table->count, LIMIT_SEGMENTS);
    return true;
}

/* False if the header is nonsense. */
static bool add_segment(struct elf_core *core, const struct segment *header)
{
    struct dump *dump = core->dump;
    struct dump_reader *reader = dump->reader;
    uint64_t contents_end, end;
    if (header->type != PT_NOTE && header->type != PT_LOAD)
        return true;
    if (!checked_add(header->offset, header->file_size, &contents_end))
        return false;
    if (header->file_size > 0)
        core->expected_size = larger_of(core->expected_size, contents_end);
    if (header->type == PT_NOTE) {
        *ARENA_PUSH(reader->arena, core->notes, core->note_segment_count) =
            (struct extent){header->offset, header->file_size};
        return true;
    }
    if (!checked_add(header->address, header->memory_size, &end))
        return false;
    if (header->memory_size > 0)
        reader->mappings[dump->mapping_count++] = (struct mapping){
            .start = header->address,
            .end = end,
            .permits = header->flags & (PERMIT_READ | PERMIT_WRITE | PERMIT_EXECUTE),
            .permits_known = true,
            .dumped = smaller_of(header->file_size, header->memory_size),
            .core_offset = header->offset,
        };
    return true;
}

static void read_program_headers(struct elf_core *core, const struct header_table *table)
{
    struct dump *dump = core->dump;
    struct dump_reader *reader = dump->reader;
    if (!checked_add(table->offset, table->count * table->entry_size, &core->expected_size))
        core->expected_size = UINT64_MAX;
    uint64_t reached = store_reach(&reader->store, core->expected_size);
    uint64_t present = (reached - smaller_of(table->offset, reached)) / table->entry_size;
    core->has_all_headers = present == table->count;
    dump->mappings = reader->mappings = ARENA_ARRAY(reader->arena, struct mapping, (size_t)present);

    size_t nonsense = 0;
    uint8_t raw[HEADERS_READ_AT_ONCE];
    for (uint64_t done = 0; done < present;) {
        uint64_t count = smaller_of(present - done, sizeof raw / table->entry_size);
        size_t got = store_read(&reader->store, table->offset + done * table->entry_size, raw,
                                (size_t)(count * table->entry_size));
        struct cursor cursor = dump_cursor(dump, (struct bytes){raw, got});
        while (cursor_left(&cursor) >= table->entry_size) {
            const struct segment header = elf_read_segment(&cursor, dump->word_size);
            nonsense += !add_segment(core, &header);
        }
        done += count;
    }
    if (nonsense)
        dump_add_gap(dump, "core-damaged",
                     "%zu of the core's segments have impossible sizes and were left out",
                     nonsense);
}

bool headers_read(struct elf_core *core, struct error *err)
{
    struct header_table table = {0};
    if (!read_elf_header(core, &table, err))
        return false;
    read_program_headers(core, &table);
    return true;
}
