#include "text/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "text/notices.h"

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = (*(struct printed_frame *const *)left)->number;
    uint64_t b = (*(struct printed_frame *const *)right)->number;
    return (a > b) - (a < b);
}

static void link_inlined(struct printed_frame *callee, struct printed_frame *caller)
{
    struct frame *inner = &callee->frame;
    struct frame *outer = &caller->frame;
    if (caller->number != callee->number + 1 || inner->signal_frame || outer->signal_frame)
        return;
    if (caller->format->inlined == INLINED_CALLER_LACKS_PC && !outer->has_pc && outer->function) {
        inner->inlined = true;
        outer->has_pc = inner->has_pc;
        outer->pc = inner->pc;
    } else if (caller->format->inlined == INLINED_REPEATS_PC) {
        inner->inlined = inner->pc == outer->pc && !string_equal(inner->function, outer->function);
    }
}

static void order_frames(struct printed_thread *thread)
{
    if (thread->frame_count > 1)
        qsort((void *)thread->frames, thread->frame_count, sizeof *thread->frames, compare_numbers);
    for (size_t i = thread->frame_count; thread->begins_at_fault && i-- > 0;)
        thread->frames[i]->number -= thread->frames[0]->number;
    for (size_t i = 1; i < thread->frame_count; i++)
        link_inlined(thread->frames[i - 1], thread->frames[i]);
}

/* The strings behind arguments are the process's private data. */
static void drop_strings(struct crash *crash)
{
    for (size_t t = 0; t < crash->thread_count; t++)
        for (size_t f = 0; f < crash->threads[t].frame_count; f++)
            for (size_t a = 0; a < crash->threads[t].frames[f].arg_count; a++)
                crash->threads[t].frames[f].args[a].data = NULL;
}

static void fill_crash(struct session *session, struct crash *crash)
{
    for (size_t i = 0; i < session->thread_count; i++)
        order_frames(session->threads[i]);
    crash_set_text(crash, FACT_INPUT_KIND, session->latest ? "backtrace" : "log");
    listing_finish(session);
    crash_set_text(crash, FACT_PROCESS_ARCH, session->arch);
    crash->executable = session->executable;
    places_assign(session, crash);
    stacks_build(session, crash);
    registers_find_fault(session, crash);
    signals_set_facts(session, crash);
    last_words_set_facts(session, crash);
    drop_strings(crash);
    if (session->has_further_threads)
        crash_warn(crash, "limit", "further threads are left out (LIMIT_THREADS)");
    if (session->patterns->matched_cut_line)
        crash_warn(crash, "limit", "a long message is cut short (LIMIT_MESSAGE_SIZE)");
    if (session->has_cut_frame)
        crash_warn(crash, "limit", "a long frame is read only in part (LIMIT_NAME_SIZE)");
    if (session->has_cut_arguments)
        crash_warn(crash, "limit", "a frame's further arguments are left out (LIMIT_ARGUMENTS)");
}

const char *trace_own_lines(const char *text, int64_t pid, struct arena *arena)
{
    const char *own = arena_format(arena, "[%" PRId64 "]: ", pid);
    const char *tag = pid ? strstr(text, own) : NULL;
    const char *name = tag;
    while (name && name > text && !strchr(" \n", name[-1]))
        name--;
    if (name == tag)
        return text;
    char *copy = arena_string(arena, text);
    name = arena_substring(arena, name, (size_t)(tag - name) + 1);
    for (char *at = copy; (at = strstr(at, name));) {
        char *start = line_start(copy, at);
        bool is_own = string_starts_with(at + strlen(name) - 1, own);
        at = strchrnul(at, '\n');
        if (!is_own)
            memset(start, ' ', (size_t)(at - start));
    }
    return copy;
}

static void read_log(struct session *session, const char *log)
{
    SCOPED(lines_close) struct lines lines;
    lines_open(&lines, log);
    while (lines_next(&lines))
        last_words_read(session, &lines);
    session->logged_count = session->message_count;
    session->log_lines = session->line_count;
}

bool trace_read(const struct trace_part *part, const char *log, const struct knowledge *knowledge,
                struct crash *crash, struct trace_placements *placements)
{
    if (!part->is_crash)
        return false;
    SCOPED(patterns_close) struct patterns patterns = {.arena = crash->arena};
    struct session session = {
        .arena = crash->arena,
        .patterns = &patterns,
        .knowledge = knowledge,
        .executable = crash->executable,
        .naming = crash->executable ? NAMED_BY_USER : NAMED_NOWHERE,
    };
    if (log)
        read_log(&session, trace_own_lines(log, part->pid, crash->arena));
    SCOPED(lines_close) struct lines lines;
    const char *text = trace_own_lines(part->text, part->pid, crash->arena);
    lines_open(&lines, text);
    while (lines_next(&lines)) {
        size_t at = (size_t)(lines.line_start - text);
        if (at >= part->stack_start && at < part->stack_end && !session.closed)
            session_read_line(&session, &lines);
        else
            last_words_read(&session, &lines);
    }
    crash->pid = part->pid;
    clues_add(&session.clues, part->clues);
    if (!session.signal)
        session.first_signal = session.signal = session.clues.signal;
    fill_crash(&session, crash);
    *placements = session.placements;
    return true;
}
