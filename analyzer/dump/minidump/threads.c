/* A minidump's threads, and its exception as a signal. */
#include <elf.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/heap.h"
#include "dump/minidump/reader.h"

enum {
    THREAD_SIZE = 48,
    THREAD_POINTER_AT = 16,
    EXCEPTION_CONTEXT_AT = 160,
    EXCEPTION_WORDS_SIZE = 120
};
enum { BY_LLDB = 0x4c4c4442 };

static struct bytes bytes_of(struct cursor cursor, size_t offset, size_t size)
{
    return bytes_slice((struct bytes){cursor.data, cursor.size}, offset, size);
}

static void read_x86_64(const struct arch *arch, struct cursor context, struct dump_thread *thread)
{
    enum {
        FLAGS_AT = 48,
        STATUS_AT = 68,
        WORDS_AT = 120,
        FLOATS_AT = 256,
        FLOATS_SIZE = 512,
        HAS_FLOATS = 8,
        LLDB_FS_AT = 720,
        LLDB_SIZE = 736
    };
    static const int8_t slots[] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    static const struct register_layout layout = {COUNT_OF(slots), slots, COUNT_OF(slots) - 1, -1};
    thread->has_registers = arch_read_registers(
        arch, &layout, bytes_of(context, WORDS_AT, FLOATS_AT - WORDS_AT), &thread->registers);
    if (cursor_uint_at(context, FLAGS_AT, 4) & HAS_FLOATS)
        thread->floats = bytes_of(context, FLOATS_AT, FLOATS_SIZE);
    thread->registers.status = cursor_uint_at(context, STATUS_AT, 4);
    if (context.size == LLDB_SIZE)
        thread->thread_pointer = cursor_uint_at(context, LLDB_FS_AT, 8);
}

/* On ARM and AArch64 a word of flags is followed by the registers in the kernel's order. */
static void read_context(struct dump *dump, struct cursor context, struct dump_thread *thread)
{
    const struct arch *arch = dump->arch;
    dump->identity = XXH64(context.data, context.size, dump->identity);
    if (dump->elf_machine == EM_X86_64)
        read_x86_64(arch, context, thread);
    else
        thread->has_registers = arch_read_registers(
            arch, &arch->thread_registers,
            bytes_of(context, arch->word_size, arch->thread_registers.word_count * arch->word_size),
            &thread->registers);
    /* Breakpad has the status only of a thread that took a signal. Calls seldom change the mode. */
    uint64_t link = 0;
    if (arch->thumb_status_bit && !thread->registers.status &&
        registers_get(&thread->registers, arch->link_register, &link) &&
        (link & 1 || thread->registers.pc & 2))
        thread->registers.status = arch->thumb_status_bit;
}

/* lldb keeps only its own description of the stop. */
static struct signal_info described(int number, const char *words)
{
    static const struct {
        const char *words;
        int number, code;
    } codes[] = {{"not mapped", LINUX_SIGSEGV, 1},
                 {"invalid address", LINUX_SIGSEGV, 1},
                 {"invalid permissions", LINUX_SIGSEGV, 2},
                 {"access protected", LINUX_SIGSEGV, 2},
                 {"SI_KERNEL", LINUX_SIGSEGV, LINUX_SI_KERNEL},
                 {"illegal address", LINUX_SIGBUS, 2},
                 {"illegal operand", LINUX_SIGILL, 2},
                 {"integer divide", LINUX_SIGFPE, 1}};
    struct signal_info info = {.number = number};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (codes[i].number == number && strstr(words, codes[i].words))
            info = (struct signal_info){number, .has_code = true, codes[i].code};
    const char *label = strstr(words, "fault address"),
               *address = label ? strstr(label, "0x") : NULL;
    info.address = address ? strtoull(address, NULL, 16) : 0;
    /* It says "invalid address" and 0 for a fault that has none, too. */
    if (strstr(words, "invalid address") && !info.address)
        return (struct signal_info){.number = number};
    info.has_address = address && info.has_code && info.code != LINUX_SI_KERNEL;
    return info;
}

/* The "address" is the first word of siginfo's union, unless Crashpad has spelt that out. */
static struct signal_info signal_of(struct minidump *file, struct cursor record, uint64_t pc)
{
    struct dump *dump = file->dump;
    cursor_seek(&record, 8);
    const int number = (int)cursor_int(&record, 4), code = (int)cursor_int(&record, 4);
    cursor_skip(&record, 8);
    const uint64_t address = cursor_uint(&record, 8), count = cursor_uint(&record, 4);
    cursor_skip(&record, 4);
    if (number <= 0 || number > LINUX_LAST_SIGNAL)
        return (struct signal_info){0};
    if (code == BY_LLDB || (code == 0 && address == pc)) {
        const struct bytes words = cursor_bytes(&record, code ? EXCEPTION_WORDS_SIZE : 0);
        dump->holds.live_process = true;
        return described(
            number,
            words.size ? arena_substring(file->arena, (const char *)words.data, words.size) : "");
    }
    /* Breakpad's core2md, and its older clients, leave the code out. */
    if (code == LINUX_SI_USER && count == 0 && (!address || signal_can_come_from_cpu(number)) &&
        !minidump_stream(file, MINIDUMP_CRASHPAD, NULL).size)
        return (struct signal_info){.number = number};
    const uint64_t first = cursor_uint(&record, 8), second = cursor_uint(&record, 8);
    uint8_t raw[32] = {0}, *fields = raw + 8 + dump->word_size;
    store_uint(raw, 4, (uint64_t)number, false);
    store_uint(raw + 8, 4, (uint64_t)code, false);
    store_uint(fields, 8,
               code <= 0 && count >= 2 && number != LINUX_SIGSYS ? (uint32_t)first | second << 32
                                                                 : address,
               false);
    struct signal_info info = {.number = number};
    dump_decode_siginfo(dump, (struct bytes){raw, sizeof raw}, &info);
    info.has_sender &= info.sender_pid > 0 && (count >= 2 || dump->word_size == 8);
    info.has_syscall &= count > 0;
    info.syscall = info.has_syscall ? (int32_t)first : 0;
    return info;
}

/* lldb writes one for each thread that has stopped. */
static void read_exception(struct minidump *file)
{
    struct dump *dump = file->dump;
    struct dump_thread *threads = dump->reader->threads;
    size_t index = 0;
    for (struct cursor record; !dump->signal.number &&
                               (record = minidump_stream(file, MINIDUMP_EXCEPTION, &index)).size;) {
        const int64_t tid = cursor_int(&record, 4);
        size_t at = 0;
        while (at < dump->thread_count && threads[at].tid != tid)
            at++;
        file->allowance -= smaller_of(file->allowance, at);
        struct dump_thread thread = at < dump->thread_count
                                        ? threads[at]
                                        : (struct dump_thread){tid, at + 1, .syscall = -1};
        cursor_seek(&record, EXCEPTION_CONTEXT_AT);
        const struct cursor context = minidump_located(file, &record);
        if (context.size)
            read_context(dump, context, &thread);
        if (record.failed || (at == dump->thread_count && !thread.has_registers))
            continue;
        dump->signal = signal_of(file, record, thread.registers.pc);
        if (dump->signal.number == LINUX_SIGSTOP)
            dump->signal.number = 0;
        if (!dump->signal.number && (dump->holds.live_process || at == dump->thread_count))
            continue;
        memmove(threads + 1, threads, at * sizeof *threads);
        threads[0] = thread;
        dump->thread_count += at == dump->thread_count;
        return;
    }
}

void minidump_read_threads(struct minidump *file)
{
    struct dump *dump = file->dump;
    struct cursor list = minidump_list(file, MINIDUMP_THREADS, THREAD_SIZE);
    const size_t count = smaller_of(list.size / THREAD_SIZE, LIMIT_THREADS);
    if (count < list.size / THREAD_SIZE)
        dump_add_gap(dump, "limit", "further threads are left out (LIMIT_THREADS)");
    dump->threads = dump->reader->threads = heap_zeroed(count + 1, sizeof *dump->threads);
    for (; dump->thread_count < count; dump->thread_count++) {
        struct dump_thread *thread = &dump->reader->threads[dump->thread_count];
        *thread = (struct dump_thread){cursor_int(&list, 4), dump->thread_count + 1, .syscall = -1};
        cursor_skip(&list, THREAD_POINTER_AT - 4);
        thread->thread_pointer = cursor_uint(&list, 8);
        const uint64_t start = cursor_uint(&list, 8), size = cursor_uint(&list, 4);
        minidump_add_piece(file, start, size, cursor_uint(&list, 4));
        dump->identity += (uint64_t)thread->tid;
        read_context(dump, minidump_located(file, &list), thread);
    }
    read_exception(file);
}
