/* The ELF core of a Linux process, as the kernel, a debugger or qemu-user writes it. */
#include <elf.h>

#include "base/heap.h"
#include "base/limits.h"
#include "dump/elf/reader.h"

enum { BULK_SIZE = 9 << 20, BULK_MARGIN = 1 << 20 };

static void choose_arch(struct dump *dump)
{
    dump->arch = arch_find(dump->elf_machine, dump->word_size, dump->big_endian);
    dump->arch_name =
        dump->arch ? dump->arch->name : arch_machine_name(dump->elf_machine, dump->word_size);
    if (!dump->arch_name)
        dump->arch_name = arena_format(dump->reader->arena, "machine-%u", dump->elf_machine);
}

static struct dump_holds holds_of(enum elf_writer writer, bool file_names)
{
    return (struct dump_holds){
        .file_names = file_names,
        .all_code = file_names || writer == WRITER_QEMU,
        .exact_mappings = writer == WRITER_KERNEL,
        .execute_permits = writer != WRITER_UNKNOWN,
        .exact_guards = writer != WRITER_DEBUGGER,
        .readable_pages = writer == WRITER_QEMU,
        .vdso = writer != WRITER_QEMU,
        .kernel_layout = writer != WRITER_QEMU,
        .kernel_signals = writer != WRITER_QEMU,
        .exact_registers = true,
        .live_process = writer == WRITER_DEBUGGER,
    };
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

static void note_unsupported(struct elf_core *core)
{
    struct dump *dump = core->dump;
    const char *system = core->foreign_system;
    if (system) {
        dump->arch = NULL;
        dump->signal = (struct signal_info){0};
        dump->pid = dump->parent_pid = dump->process_group = 0;
        dump->name = dump->command_line = NULL;
        core->auxv = (struct bytes){0};
        dump->thread_count = 0;
        dump_add_gap(dump, "unsupported-system",
                     "%s cores are not supported, only those of Linux processes; threads and "
                     "registers were not read",
                     system);
    } else if (!dump->arch) {
        if (!arch_has_usual_signal(dump->elf_machine, dump->signal.number))
            dump->signal.number = 0;
        dump_add_gap(
            dump, "unsupported-cpu",
            "the CPU (%s, %zu-bit, %s-endian) is not supported; registers and stacks were not read",
            dump->arch_name, 8 * dump->word_size, dump->big_endian ? "big" : "little");
    }
}

/* Valgrind writes no auxiliary vector, and lists a page of its tool, which it loads at one address.
 */
static bool is_from_valgrind(const struct elf_core *core)
{
    enum { TOOL_START = 0x58000000, TOOL_SIZE = 0x1000000 };
    const struct dump *dump = core->dump;
    const size_t next = dump_mapping_from(dump, TOOL_START);
    return dump->arch && !core->auxv.size && !dump->signal.has_code && next < dump->mapping_count &&
           dump->mappings[next].start - TOOL_START < TOOL_SIZE;
}

/* Its translated code writes the other registers back only now and then. */
static void forget_stale_registers(struct dump *dump)
{
    const int exact[] = {dump->arch->sp_register, dump->arch->link_register,
                         dump->arch->frame_record.base_register};
    uint64_t kept = 0;
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        kept |= exact[i] == NO_REGISTER ? 0 : REGISTER_BIT(exact[i]);
    for (size_t i = 0; i < dump->thread_count; i++) {
        dump->reader->threads[i].registers.known &= kept;
        dump->reader->threads[i].syscall_known = false;
        dump->reader->threads[i].floats = (struct bytes){0};
    }
    dump->holds.exact_registers = false;
}

static bool holds_memory(const struct dump *dump)
{
    for (size_t i = 0; i < dump->mapping_count; i++)
        if (dump->mappings[i].dumped && dump->mappings[i].core_offset < dump->reader->store.size)
            return true;
    return false;
}

/* Memory alone still tells which program it was, and perhaps its last words. */
static bool do_without_threads(struct elf_core *core, struct error *err)
{
    struct dump *dump = core->dump;
    if (!core->foreign_system && !holds_memory(dump)) {
        if (dump->truncated)
            return error_set(err, ERROR_DAMAGED, "%s: too little is left to analyse: %s",
                             dump->path, truncation_describe(core));
        return error_set(err, ERROR_DAMAGED, "%s: damaged core: it holds no thread and no memory",
                         dump->path);
    }
    if (!core->foreign_system)
        dump_add_gap(dump, "core-no-threads",
                     "the notes that hold the threads and the signal are %s",
                     dump->truncated ? "in the part that is missing" : "missing or damaged");
    struct dump_reader *reader = dump->reader;
    dump->threads = reader->threads = heap_resize(reader->threads, 1, sizeof *reader->threads);
    reader->threads[0] = (struct dump_thread){.number = 1, .tid = dump->pid, .syscall = -1};
    dump->thread_count = 1;
    return true;
}

static bool read_core(struct dump *dump, struct error *err)
{
    struct elf_core core = {.dump = dump};
    struct store *store = &dump->reader->store;
    if (!headers_read(&core, err))
        return false;
    mark_bulk(dump);
    store_seal(store, core.expected_size);
    choose_arch(dump);
    if (!notes_read(&core, err) || !store_check(store, err))
        return false;
    note_unsupported(&core);
    origin_read(&core);
    mappings_finish(&core);
    dump->holds = holds_of(core.writer, dump->holds.file_names);
    if (is_from_valgrind(&core))
        forget_stale_registers(dump);
    auxv_read(dump, core.auxv);
    guards_restore(&core);
    truncation_note(&core);
    return dump->thread_count > 0 || do_without_threads(&core, err);
}

const struct dump_format elf_core_format = {ELFMAG, read_core};
