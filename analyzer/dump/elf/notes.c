/* Streams the notes of a core: its threads, the process, the signal, auxv and NT_FILE. */
#include <elf.h>
#include <inttypes.h>

#include "base/heap.h"
#include "base/limits.h"
#include "base/strings.h"
#include "dump/elf/reader.h"

enum {
    NOTE_HEADER_SIZE = 12,
    OWNER_SIZE = 32,
    WINDOW_SIZE = 16384,
    /* Of a note about a thread or the process, no more than this is of use. */
    USEFUL_SIZE = 1024,
    THREADS_WITH_FLOATS = 1024,
    /* Stepping over a note this large (vector registers) is cheaper than reading it. */
    LARGE_NOTE_SIZE = 4096,
    SHORT_READ_SIZE = 2048,
    SOLARIS_STATUS_NOTE = 10,
};

struct note {
    uint32_t type;
    char owner[OWNER_SIZE];
    struct extent contents;
};

struct note_walk {
    struct elf_core *core;
    struct dump *dump;
    struct dump_thread *threads; /* on the heap, where a large array grows without being copied */
    size_t thread_count, thread_capacity;
    struct thread_state state; /* of the last thread */
    size_t signalled_thread;
    int current_signal;
    uint64_t bytes_left;
    bool by_debugger, has_siginfo, lacks_state;

    size_t read_size;
    struct extent window;
    uint8_t buffer[WINDOW_SIZE];
};

/* Up to `size` bytes, which is at most SHORT_READ_SIZE; valid until the next call. */
static struct bytes peek(struct note_walk *walk, uint64_t offset, size_t size, uint64_t end)
{
    struct extent *window = &walk->window;
    size = (size_t)smaller_of(size, end - offset);
    if (offset < window->offset || offset + size > window->offset + window->size) {
        size_t wanted = (size_t)smaller_of(walk->read_size, end - offset);
        window->offset = offset;
        window->size = store_read(&walk->dump->reader->store, offset, walk->buffer, wanted);
    }
    size_t within = (size_t)(offset - window->offset);
    return (struct bytes){walk->buffer + within, (size_t)smaller_of(size, window->size - within)};
}

static uint8_t *copy_contents(struct note_walk *walk, struct extent contents, size_t *size)
{
    struct dump_reader *reader = walk->dump->reader;
    *size = (size_t)smaller_of(contents.size, LIMIT_NOTE_SIZE);
    if (*size < contents.size)
        dump_add_gap(walk->dump, "limit",
                     "the list of mapped files was read only up to %" PRIu64
                     " MiB (LIMIT_NOTE_SIZE)",
                     LIMIT_NOTE_SIZE / MIB(1));
    struct bytes window = {walk->buffer, (size_t)walk->window.size};
    struct bytes at_hand = bytes_slice(window, contents.offset - walk->window.offset, *size);
    if (at_hand.data)
        return arena_copy(reader->arena, at_hand.data, *size);
    uint8_t *copy = ARENA_ARRAY(reader->arena, uint8_t, *size);
    *size = store_read(&reader->store, contents.offset, copy, *size);
    return copy;
}

static void mix_into_identity(struct dump *dump, struct bytes bytes)
{
    struct cursor words = cursor_over(bytes, false);
    while (cursor_left(&words) >= 8) {
        uint64_t mixed = (dump->identity ^ cursor_uint(&words, 8)) * UINT64_C(0x9e3779b97f4a7c15);
        dump->identity = mixed ^ mixed >> 29;
    }
}

static void read_thread_note(struct note_walk *walk, uint32_t type, struct bytes contents)
{
    struct dump *dump = walk->dump;
    if (!dump->arch || walk->thread_count == 0)
        return;
    dump->arch->read_thread_note(type, dump_cursor(dump, contents), &walk->state);
    struct dump_thread *thread = &walk->threads[walk->thread_count - 1];
    thread->thread_pointer = walk->state.thread_pointer;
    thread->syscall_known = walk->state.syscall_known;
    thread->syscall = walk->state.syscall;
    if (walk->state.has_first_argument && thread->syscall >= 0)
        registers_set(&thread->registers, dump->arch->syscall_argument_registers[0],
                      walk->state.first_argument);
    dump->reader->signature_bits |= walk->state.pointer_authentication_mask;
}

static struct dump_thread *add_thread(struct note_walk *walk)
{
    if (walk->thread_count == walk->thread_capacity) {
        walk->thread_capacity = walk->thread_capacity ? 2 * walk->thread_capacity : 4;
        walk->threads = heap_resize(walk->threads, walk->thread_capacity, sizeof *walk->threads);
    }
    walk->state = (struct thread_state){.syscall = -1};
    struct dump_thread *thread = &walk->threads[walk->thread_count++];
    *thread = (struct dump_thread){.number = walk->thread_count, .syscall = -1};
    return thread;
}

/* Up to pr_reg, elf_prstatus is the same on every CPU. */
static void read_status(struct note_walk *walk, struct bytes contents)
{
    struct dump *dump = walk->dump;
    size_t word = dump->word_size;
    struct cursor cursor = dump_cursor(dump, contents);
    cursor_skip(&cursor, 12); /* pr_info */
    int signal = (int)cursor_int(&cursor, 2);
    cursor_seek(&cursor, 16 + word);
    uint64_t blocked = cursor_uint(&cursor, word);
    int64_t tid = cursor_int(&cursor, 4);
    if (cursor.failed)
        return;

    if (signal > 0 && !walk->current_signal) {
        walk->current_signal = signal;
        walk->signalled_thread = walk->thread_count;
    }
    if (walk->thread_count == 0)
        mix_into_identity(dump, contents);
    struct dump_thread *thread = add_thread(walk);
    thread->tid = tid;
    thread->blocked_signals = blocked;

    cursor_skip(&cursor, 12 + 8 * word); /* three more IDs and four times */
    struct bytes block = cursor_bytes(&cursor, cursor_left(&cursor));
    thread->has_registers =
        dump->arch &&
        arch_read_registers(dump->arch, &dump->arch->thread_registers, block, &thread->registers);
    if (thread->has_registers)
        read_thread_note(walk, NT_PRSTATUS, block);
}

static const char *fixed_string(struct bytes field, struct arena *arena)
{
    size_t length = field.data ? strnlen((const char *)field.data, field.size) : 0;
    while (length > 0 && field.data[length - 1] == ' ')
        length--;
    return length ? arena_substring(arena, (const char *)field.data, length) : NULL;
}

static void read_process_info(struct note_walk *walk, struct bytes contents)
{
    struct dump *dump = walk->dump;
    enum { SIZE_WITH_WIDE_IDS = 128 }; /* some 32-bit CPUs have 16-bit user IDs, and some not */
    size_t pid_at = dump->word_size == 8 ? 24 : contents.size == SIZE_WITH_WIDE_IDS ? 16 : 12;
    struct cursor cursor = dump_cursor(dump, contents);
    walk->lacks_state = cursor_uint(&cursor, 2) == 0; /* pr_state and its letter */
    cursor_seek(&cursor, pid_at);
    dump->pid = cursor_int(&cursor, 4);
    dump->parent_pid = cursor_int(&cursor, 4);
    dump->process_group = cursor_int(&cursor, 4);
    cursor_skip(&cursor, 4); /* session */
    dump->name = fixed_string(cursor_bytes(&cursor, 16), dump->reader->arena);
    dump->command_line = fixed_string(cursor_bytes(&cursor, 80), dump->reader->arena);
    mix_into_identity(dump, contents);
}

/* The kernel writes one siginfo. A debugger writes one a thread, and all but the one that stopped
 * the process are its own SIGSTOP. */
static void read_siginfo(struct note_walk *walk, struct bytes contents)
{
    struct dump *dump = walk->dump;
    struct signal_info info;
    walk->has_siginfo = true;
    if (!dump->arch || dump->signal.number || !dump_decode_siginfo(dump, contents, &info) ||
        info.number == LINUX_SIGSTOP)
        return;
    if (walk->current_signal && walk->current_signal != LINUX_SIGSTOP &&
        info.number != walk->current_signal)
        return;
    dump->signal = info;
    walk->signalled_thread = walk->thread_count ? walk->thread_count - 1 : 0;
}

static const char *system_of_owner(const char *owner)
{
    static const char *const systems[] = {"FreeBSD", "NetBSD", "OpenBSD", "DragonFly", "QNX"};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (string_starts_with(owner, systems[i]))
            return systems[i];
    if (string_equal(owner, "win32"))
        return "Cygwin";
    if (string_equal(owner, "VMCOREINFO") || string_equal(owner, "QEMU"))
        return "whole-machine";
    return NULL;
}

static void read_note(struct note_walk *walk, const struct note *note, uint64_t end)
{
    struct dump *dump = walk->dump;
    struct dump_reader *reader = dump->reader;
    bool is_generic = string_equal(note->owner, "CORE");
    if (!is_generic && !string_equal(note->owner, "LINUX")) {
        walk->by_debugger |= string_equal(note->owner, "GDB");
        if (!walk->core->foreign_system)
            walk->core->foreign_system = system_of_owner(note->owner);
        return;
    }
    if (is_generic && note->type == NT_FILE) {
        if (!walk->core->file_note)
            walk->core->file_note =
                copy_contents(walk, note->contents, &walk->core->file_note_size);
        return;
    }
    if (!is_generic && note->contents.size > USEFUL_SIZE)
        return;

    size_t size = (size_t)smaller_of(note->contents.size, USEFUL_SIZE);
    struct bytes contents = peek(walk, note->contents.offset, size, end);
    if (note->type == NT_PRSTATUS) {
        read_status(walk, contents);
    } else if (note->type == NT_PRPSINFO) {
        if (!dump->pid && !dump->name && !dump->command_line)
            read_process_info(walk, contents);
    } else if (note->type == NT_SIGINFO) {
        read_siginfo(walk, contents);
    } else if (note->type == NT_AUXV && !walk->core->auxv.data) {
        walk->core->auxv =
            (struct bytes){arena_copy(reader->arena, contents.data, contents.size), contents.size};
        mix_into_identity(dump, contents);
    } else if (dump->arch && note->type == dump->arch->floats.note_type) {
        if (walk->thread_count > 0 && walk->thread_count <= THREADS_WITH_FLOATS)
            walk->threads[walk->thread_count - 1].floats = (struct bytes){
                arena_copy(reader->arena, contents.data, contents.size), contents.size};
    } else if (is_generic && note->type == SOLARIS_STATUS_NOTE) {
        walk->core->foreign_system = "Solaris";
    } else if (!is_generic) {
        read_thread_note(walk, note->type, contents);
    }
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

/* False if there is no note's header at `offset`. */
static bool read_note_header(struct note_walk *walk, uint64_t offset, uint64_t end,
                             struct note *note)
{
    struct cursor cursor =
        dump_cursor(walk->dump, peek(walk, offset, NOTE_HEADER_SIZE + OWNER_SIZE, end));
    uint64_t owner_size = cursor_uint(&cursor, 4);
    *note = (struct note){.contents.size = cursor_uint(&cursor, 4)};
    note->type = (uint32_t)cursor_uint(&cursor, 4);
    note->contents.offset = offset + NOTE_HEADER_SIZE + padded(owner_size);
    struct bytes owner = cursor_bytes(&cursor, smaller_of(owner_size, OWNER_SIZE - 1));
    if (cursor.failed || note->contents.offset > end)
        return false;
    if (owner.size)
        memcpy(note->owner, owner.data, owner.size);
    return owner_size || note->contents.size || note->type;
}

static bool is_padding(struct bytes rest)
{
    for (size_t i = 0; i < rest.size; i++)
        if (rest.data[i])
            return false;
    return true;
}

static void read_segment(struct note_walk *walk, struct extent segment)
{
    struct dump *dump = walk->dump;
    uint64_t end = smaller_of(segment.offset + segment.size, dump->reader->store.size);
    bool is_cut = end < segment.offset + segment.size;
    uint64_t offset = segment.offset;
    while (offset < end && walk->thread_count <= LIMIT_THREADS && walk->bytes_left > 0) {
        struct note note;
        bool whole = read_note_header(walk, offset, end, &note);
        if (whole && note.contents.size > end - note.contents.offset) {
            note.contents.size = end - note.contents.offset;
            whole = false;
            if (is_cut)
                read_note(walk, &note, end);
        }
        if (!whole) {
            if (!is_cut && !is_padding(peek(walk, offset, NOTE_HEADER_SIZE, end)))
                dump_add_gap(dump, "core-damaged",
                             "the core's notes are damaged from byte %" PRIu64
                             " on; threads may be missing",
                             offset);
            return;
        }
        read_note(walk, &note, end);
        walk->read_size = note.contents.size > LARGE_NOTE_SIZE ? SHORT_READ_SIZE : WINDOW_SIZE;
        uint64_t next = note.contents.offset + padded(note.contents.size);
        walk->bytes_left -= smaller_of(next - offset, walk->bytes_left);
        offset = next;
    }
}

static enum elf_writer guess_writer(const struct note_walk *walk)
{
    if (walk->by_debugger || walk->core->has_sections)
        return WRITER_DEBUGGER;
    if (walk->has_siginfo || walk->core->file_note)
        return WRITER_KERNEL;
    /* An old kernel writes as few notes as QEMU does, but fills in the process's state. */
    return walk->lacks_state && walk->core->auxv.size ? WRITER_QEMU : WRITER_UNKNOWN;
}

static void keep_threads(struct note_walk *walk)
{
    struct dump *dump = walk->dump;
    if (walk->thread_count == 0)
        return;
    struct dump_thread signalled = walk->threads[walk->signalled_thread];
    memmove(walk->threads + 1, walk->threads, walk->signalled_thread * sizeof signalled);
    walk->threads[0] = signalled;
    /* QEMU fills the word for the system call's number with something else. */
    for (size_t i = 0; walk->core->writer == WRITER_QEMU && i < walk->thread_count; i++) {
        walk->threads[i].syscall_known = false;
        walk->threads[i].syscall = -1;
    }
    dump->threads = dump->reader->threads = walk->threads;
    dump->thread_count = walk->thread_count;
    if (!dump->pid)
        dump->pid = signalled.tid;
}

bool notes_read(struct elf_core *core, struct error *err)
{
    struct dump *dump = core->dump;
    struct note_walk walk;
    memset(&walk, 0, offsetof(struct note_walk, buffer));
    walk.core = core;
    walk.dump = dump;
    walk.read_size = WINDOW_SIZE;
    walk.bytes_left = LIMIT_NOTES_SIZE;
    for (size_t i = 0; i < core->note_segment_count; i++)
        read_segment(&walk, core->notes[i]);

    core->writer = guess_writer(&walk);
    keep_threads(&walk);
    if (!dump->signal.number && walk.current_signal != LINUX_SIGSTOP)
        dump->signal.number = walk.current_signal;
    if (walk.thread_count > LIMIT_THREADS)
        return error_set(err, ERROR_LIMIT, "%s: more than %d threads (LIMIT_THREADS)", dump->path,
                         LIMIT_THREADS);
    if (walk.bytes_left == 0)
        return error_set(err, ERROR_LIMIT,
                         "%s: more than %" PRIu64 " GiB of notes (LIMIT_NOTES_SIZE)", dump->path,
                         LIMIT_NOTES_SIZE / GIB(1));
    return true;
}
