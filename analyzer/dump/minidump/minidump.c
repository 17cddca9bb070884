/* The minidump of a Linux process, as Breakpad, Crashpad or lldb writes it. */
#include <elf.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/strings.h"
#include "dump/minidump/reader.h"

enum {
    HEADER_SIZE = 32,
    FORMAT_VERSION = 0xa793,
    PLATFORM_AT = 20,
    PLATFORM_LINUX = 0x8201,
    PLATFORM_ANDROID = 0x8203
};
enum { SHORT_NAME_SIZE = 15, HAS_PID = 1 };

static const char *platform_name(uint64_t platform)
{
    enum { LAST_WINDOWS = 3, MACOS = 0x8101, IOS = 0x8102 };
    return platform <= LAST_WINDOWS ? "Windows"
           : platform == MACOS      ? "macOS"
           : platform == IOS        ? "iOS"
                                    : "another system";
}

/* A cut explains whatever is missing. */
static bool fail_damaged(const struct dump *dump, const char *lack, struct error *err)
{
    return error_set(err, ERROR_DAMAGED, "%s: damaged minidump: %s", dump->path,
                     dump->truncated ? "it is cut short; copy it again" : lack);
}

static bool read_system(struct minidump *file, struct error *err)
{
    static const struct {
        unsigned number;
        uint16_t machine;
        size_t word_size;
    } cpus[] = {{9, EM_X86_64, 8}, {12, EM_AARCH64, 8}, {0x8003, EM_AARCH64, 8}, {5, EM_ARM, 4}};
    struct dump *dump = file->dump;
    struct cursor system = minidump_stream(file, MINIDUMP_SYSTEM, NULL);
    const uint64_t cpu = cursor_uint(&system, 2);
    cursor_seek(&system, PLATFORM_AT);
    const uint64_t platform = cursor_uint(&system, 4);
    if (system.failed)
        return fail_damaged(dump, "it does not say what system it is from", err);
    if (platform != PLATFORM_LINUX && platform != PLATFORM_ANDROID)
        return error_set(err, ERROR_UNSUPPORTED,
                         "%s: a minidump from %s; corewise reads only those from Linux", dump->path,
                         platform_name(platform));
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        if (cpus[i].number != cpu)
            continue;
        dump->elf_machine = cpus[i].machine;
        dump->word_size = cpus[i].word_size;
        dump->arch = arch_find(dump->elf_machine, dump->word_size, false);
        dump->arch_name = dump->arch->name;
        return true;
    }
    return error_set(err, ERROR_UNSUPPORTED,
                     "%s: a minidump from another CPU than x86-64, AArch64 or ARM", dump->path);
}

static int64_t number_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), NULL, 10) : 0;
}

static void read_process(struct minidump *file)
{
    struct dump *dump = file->dump;
    const char *status = minidump_text(file, MINIDUMP_STATUS),
               *command = minidump_text(file, MINIDUMP_COMMAND_LINE);
    struct cursor miscellany = minidump_stream(file, MINIDUMP_MISCELLANY, NULL);
    cursor_skip(&miscellany, 4);
    dump->pid = cursor_uint(&miscellany, 4) & HAS_PID ? cursor_int(&miscellany, 4)
                                                      : number_after(status, "\nTgid:");
    dump->parent_pid = number_after(status, "\nPPid:");
    dump->command_line =
        *command ? arena_substring(file->arena, command, strnlen(command, LIMIT_MESSAGE_SIZE))
                 : NULL;
    const char *name = dump->module_count ? path_basename(dump->modules[0].path) : NULL;
    dump->name = name ? arena_substring(file->arena, name, strnlen(name, SHORT_NAME_SIZE)) : NULL;
}

/* Crashpad has no stream for it, but keeps the top of the first stack. The entries that we read
 * follow these two. */
static struct bytes auxv_on_stack(struct minidump *file)
{
    enum { SEARCHED = 1 << 20, TICKS = 100 };
    const struct dump *dump = file->dump;
    const size_t word = dump->word_size;
    uint64_t sp = 0;
    for (size_t i = 0; i < dump->thread_count; i++)
        if (dump->threads[i].tid == dump->pid)
            registers_get(&dump->threads[i].registers, dump->arch->sp_register, &sp);
    const struct mapping *stack = mapping_list_from(file->pieces, sp);
    if (!sp || !stack)
        return (struct bytes){0};
    const uint64_t size = smaller_of(stack->dumped, SEARCHED) / word * word;
    struct cursor words = minidump_part(file, stack->core_offset + stack->dumped - size, size);
    for (size_t at = words.size; at >= word; at -= word) {
        struct cursor entry = words;
        cursor_seek(&entry, at - word);
        if (cursor_uint(&entry, word) == AT_PAGESZ && cursor_uint(&entry, word) &&
            cursor_uint(&entry, word) == AT_CLKTCK && cursor_uint(&entry, word) == TICKS)
            return (struct bytes){words.data + at - word, words.size - (at - word)};
    }
    return (struct bytes){0};
}

static void read_start(struct minidump *file)
{
    struct dump *dump = file->dump;
    const struct cursor stream = minidump_stream(file, MINIDUMP_AUXV, NULL);
    const uint64_t vdso = dump->start.vdso;
    auxv_read(dump, stream.size ? (struct bytes){stream.data, stream.size} : auxv_on_stack(file));
    dump->start.vdso = dump->start.vdso ? dump->start.vdso : vdso;
}

static bool read_minidump(struct dump *dump, struct error *err)
{
    struct store *store = &dump->reader->store;
    store_seal(store, LIMIT_UNPACKED_SIZE);
    enum { MOST_READS = 16 }; /* of each byte, on average */
    struct minidump file = {
        dump, dump->reader->arena,
        .allowance = smaller_of(LIMIT_MINIDUMP_TABLES_SIZE, MIB(1) + MOST_READS * store->size)};
    struct cursor header = minidump_part(&file, 0, HEADER_SIZE);
    cursor_skip(&header, 4);
    if (cursor_uint(&header, 2) != FORMAT_VERSION)
        return store_check(store, err) &&
               error_set(err,
                         memchr(header.data, 0, header.size) ? ERROR_DAMAGED : ERROR_NOT_A_CRASH,
                         "%s: begins like a minidump, but is none", dump->path);
    cursor_skip(&header, 2);
    const uint64_t count = cursor_uint(&header, 4);
    const struct cursor directory =
        minidump_part(&file, cursor_uint(&header, 4), count * DIRECTORY_ENTRY_SIZE);
    file.directory = (struct bytes){directory.data, directory.size};
    dump->identity = XXH64(header.data, header.size, 0);
    dump->page_size = 4096;
    dump->holds = (struct dump_holds){.execute_permits = true,
                                      .exact_guards = true,
                                      .vdso = true,
                                      .kernel_layout = true,
                                      .kernel_signals = true,
                                      .exact_registers = true,
                                      .only_stacks = true};
    if (!store_check(store, err) || !read_system(&file, err))
        return false;
    minidump_read_threads(&file);
    minidump_read_memory(&file);
    read_process(&file);
    read_start(&file);
    minidump_read_annotations(&file);
    if (!file.allowance)
        return error_set(
            err, ERROR_LIMIT,
            "%s: the minidump's tables overlap or are too large (LIMIT_MINIDUMP_TABLES_SIZE)",
            dump->path);
    if (!dump->thread_count)
        return fail_damaged(dump, "it holds no thread", err);
    if (dump->truncated)
        dump_add_gap(dump, "core-truncated", "the minidump is cut short; copy it again");
    return store_check(store, err);
}

const struct dump_format minidump_format = {"MDMP", read_minidump};
