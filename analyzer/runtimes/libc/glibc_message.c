/* glibc's last message. A program that survived one abort, as test frameworks do, keeps that one's
 * message, so it is reported only when something ties it to this abort. */
#include "base/limits.h"
#include "process/symtab.h"
#include "runtimes/libc/libc.h"
#include "runtimes/outline.h"
#include "unwind/delivery.h"

enum {
    SMALLEST_PAGE = 4096,
    GLIBC_DATA_SIZE = 96 * 1024, /* glibc's .bss is smaller, and last in a static program too */
    FRAMES_TO_MESSAGE = 6,       /* two of pthread_kill, raise, abort, and two to spare */
    BYTES_TO_MESSAGE = 1536,     /* what those frames take on the CPUs with the largest */
    SIGNAL_FRAME_DEPTH = 32 * 1024,
};

struct stored_message {
    uint64_t variable; /* __abort_msg */
    char *text;
};

/* glibc maps pages for a struct abort_msg_s: their size in 32 bits, then the text. */
static char *text_in(const struct backtrace *bt, uint64_t block)
{
    uint32_t size = memory_peek32(bt->process, block);
    if (size == 0 || size % SMALLEST_PAGE != 0 || size > MIB(16))
        return NULL;
    return memory_text(bt->process, block + 4);
}

/* With no symbol for __abort_msg, it is the pointer in the library's data that leads to a whole
 * line in a mapping of its own, just large enough. */
static struct stored_message find_by_shape(const struct backtrace *bt, const struct module *libc)
{
    const struct dump *dump = bt->process->dump;
    uint64_t start = libc->end - smaller_of(libc->end - libc->start, GLIBC_DATA_SIZE);
    for (size_t m = dump_mapping_from(dump, start);
         m < dump->mapping_count && dump->mappings[m].start < libc->end; m++) {
        const struct mapping *data = &dump->mappings[m];
        if (!(data->permits & PERMIT_WRITE))
            continue;
        struct words words = memory_words(bt->process, larger_of(data->start, start & ~UINT64_C(7)),
                                          smaller_of(data->end, libc->end));
        for (size_t i = 0; i < words.count; i++) {
            uint64_t block = words.values[i];
            if (block == 0 || block % SMALLEST_PAGE != 0)
                continue;
            const struct mapping *mapping = dump_mapping_at(dump, block);
            char *text = mapping && !mapping->path ? text_in(bt, block) : NULL;
            if (text && string_ends_with(text, "\n") &&
                memory_peek32(bt->process, block) <= strlen(text) + 8 + dump->page_size)
                return (struct stored_message){words.address + i * bt->word, text};
        }
    }
    return (struct stored_message){0};
}

/* glibc calls abort() itself, straight after it has stored the message. */
static enum truth fresh_by_name(const struct backtrace *bt)
{
    size_t frame = backtrace_abort_caller(bt);
    if (frame == NO_FRAME)
        return TRUTH_UNKNOWN;
    const struct module *module = bt->frames[frame - 1].module;
    const char *caller = bt->functions[frame];
    if (bt->frames[frame].module != module)
        return TRUTH_FALSE;
    if (!caller)
        return module && !module->is_executable ? TRUTH_TRUE : TRUTH_UNKNOWN;
    if (strstr(caller, "libc_message") || strstr(caller, "assert_fail_base"))
        return TRUTH_TRUE;
    return caller[0] == '_' || strstr(caller, "malloc") ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static bool stores_to(const struct backtrace *bt, uint64_t function, uint64_t variable)
{
    struct code_address at = code_address_of(bt->process, function);
    const struct function *code = outline_at(at);
    for (size_t i = 0; i < code->count; i++)
        if (code->operations[i].writes_global &&
            code->operations[i].data + at.module->bias == variable)
            return true;
    return false;
}

/* A frame may be in a cold part, so the function that it was entered by counts too. Only x86-64
 * names a variable in one instruction. */
static bool is_stored_by_a_frame(const struct backtrace *bt, uint64_t variable)
{
    for (size_t i = 1; i < FRAMES_TO_MESSAGE && i < bt->frame_count; i++)
        if (!bt->frames[i].guessed &&
            (stores_to(bt, physical_frame_address(&bt->frames[i]), variable) ||
             stores_to(bt, backtrace_frame_entry(bt, i), variable)))
            return true;
    return false;
}

/* __libc_message writes the line from an array of struct iovec. */
static bool begins_pieces(const struct backtrace *bt, struct words words, size_t at, size_t length)
{
    for (; at + 1 < words.count && length > 0; at += 2) {
        if (words.values[at + 1] > length || !dump_mapping_at(bt->process->dump, words.values[at]))
            return false;
        length -= (size_t)words.values[at + 1];
    }
    return length == 0;
}

/* Up to glibc 2.40, an assertion formats its line on the heap. Freeing that spoils its start. */
static bool points_to_copy(const struct backtrace *bt, uint64_t pointer, const char *text)
{
    enum { TAIL = 16 };
    char tail[TAIL];
    size_t length = strlen(text);
    return length > TAIL && pointer % bt->word == 0 &&
           dump_read(bt->process->dump, pointer + length - TAIL, tail, TAIL) == TAIL &&
           memcmp(tail, text + length - TAIL, TAIL) == 0;
}

static bool is_exact(const struct backtrace *bt)
{
    return bt->frame_count > FRAMES_TO_MESSAGE && !bt->frames[FRAMES_TO_MESSAGE].guessed;
}

/* The part of the stack where abort()'s caller has its locals. */
static struct words callers_words(const struct backtrace *bt)
{
    uint64_t size = is_exact(bt) ? backtrace_frame_sp(bt, FRAMES_TO_MESSAGE) - bt->sp : UINT64_MAX;
    return memory_words(bt->process, bt->sp, bt->sp + smaller_of(size, BYTES_TO_MESSAGE));
}

static bool holds_message(const struct backtrace *bt, struct words words, const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < words.count; i++)
        if (begins_pieces(bt, words, i, length) || points_to_copy(bt, words.values[i], text))
            return true;
    return false;
}

/* Looks for the signal frame of an abort other than the present one, and gives its stack pointer
 * or 0. Such a frame has a PC in the C library, and the arguments of tgkill. */
static uint64_t find_other_abort(const struct backtrace *bt, uint64_t start, uint64_t end)
{
    const struct arch *arch = bt->process->arch;
    const struct module *libc = bt->frames[0].module;
    struct words words = memory_words(bt->process, start, end);
    for (size_t i = 0; libc && i < words.count; i++) {
        if (words.values[i] < libc->start || words.values[i] >= libc->end)
            continue;
        for (size_t l = 0; l < arch->signal_frame_count; l++) {
            struct signal_frame frame =
                signal_frame_with_pc_at(arch, &arch->signal_frames[l], start + i * bt->word);
            struct registers saved;
            uint64_t sp;
            if (signal_frame_registers(bt->process, frame, &saved) &&
                registers_get(&saved, arch->sp_register, &sp) && sp != bt->sp &&
                delivery_just_sent(bt->process->dump, bt->thread, &saved) == LINUX_SIGABRT)
                return sp;
        }
    }
    return 0;
}

static enum truth fresh_by_stack(const struct backtrace *bt, const char *text)
{
    struct words words = callers_words(bt);
    if (words.count == 0 || strlen(text) > LIMIT_MESSAGE_SIZE)
        return TRUTH_UNKNOWN;
    /* The locals of an earlier abort can outlast it in the gaps of today's frames. So little has
     * then run since, that its signal frame is still below them. */
    if (holds_message(bt, words, text))
        return truth_of(
            !find_other_abort(bt, backtrace_dead_stack(bt, SIGNAL_FRAME_DEPTH), bt->sp));
    if (is_exact(bt))
        return TRUTH_FALSE;
    /* A handler may be repeating the abort, but without frames that looks like one survived. */
    uint64_t sp = find_other_abort(bt, bt->sp, bt->sp + SIGNAL_FRAME_DEPTH);
    return sp && holds_message(bt, memory_words(bt->process, sp, sp + BYTES_TO_MESSAGE), text)
               ? TRUTH_UNKNOWN
               : TRUTH_FALSE;
}

/* For a dump that has only the stack: the longest line that an array there spells. */
static char *line_of_pieces(const struct backtrace *bt)
{
    const struct words words = callers_words(bt);
    char *longest = NULL;
    for (size_t first = 0; first < words.count; first++) {
        char *line = arena_string(bt->arena, "");
        for (size_t at = first; at + 1 < words.count && !string_ends_with(line, "\n"); at += 2) {
            const uint64_t length = words.values[at + 1];
            const char *piece = length && length < LIMIT_MESSAGE_SIZE
                                    ? memory_counted_text(bt->process, words.values[at], length)
                                    : NULL;
            if (!piece)
                break;
            line = arena_format(bt->arena, "%s%s", line, piece);
        }
        if (string_ends_with(line, "\n") && strlen(line) > (longest ? strlen(longest) : 1))
            longest = line;
    }
    return longest;
}

char *glibc_message(const struct backtrace *bt)
{
    const struct physical_frame *frame = &bt->frames[0];
    if (frame->module && frame->module->is_vdso && bt->frame_count > 1)
        frame++;
    enum truth fresh = fresh_by_name(bt);
    if (!frame->module || fresh == TRUTH_FALSE)
        return NULL;

    struct symbol symbol;
    struct stored_message message =
        symtab_named(frame->module, "__abort_msg", &symbol)
            ? (struct stored_message){symbol.address,
                                      text_in(bt, memory_peek(bt->process, symbol.address))}
            : find_by_shape(bt, frame->module);
    if (!message.text && fresh == TRUTH_TRUE && bt->process->dump->holds.only_stacks)
        return line_of_pieces(bt);
    if (!message.text || fresh == TRUTH_TRUE || is_stored_by_a_frame(bt, message.variable))
        return message.text;
    fresh = fresh_by_stack(bt, message.text);
    if (fresh == TRUTH_UNKNOWN)
        crash_set_bool(bt->crash, FACT_ABORT_UNCONFIRMED, true);
    return fresh == TRUTH_FALSE ? NULL : message.text;
}
