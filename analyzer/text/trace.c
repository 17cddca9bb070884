#include "text/trace.h"

#include <stdlib.h>

#include "base/limits.h"
#include "text/lines.h"
#include "text/session.h"

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = (*(struct printed_frame *const *)left)->number;
    uint64_t b = (*(struct printed_frame *const *)right)->number;
    return (a > b) - (a < b);
}

/* gdb gives the address only for the innermost of the calls that share a physical frame. The other
 * tools repeat it, as they do for a recursion, but there the function repeats too. */
static void link_inlined(struct printed_frame *callee, struct printed_frame *caller)
{
    struct frame *inner = &callee->frame;
    struct frame *outer = &caller->frame;
    if (caller->number != callee->number + 1 || inner->signal_frame || outer->signal_frame)
        return;
    if (caller->dialect == DIALECT_GDB && !outer->has_pc && outer->function) {
        inner->inlined = true;
        outer->has_pc = inner->has_pc;
        outer->pc = inner->pc;
    } else if (caller->dialect != DIALECT_GDB && caller->dialect != DIALECT_LLDB) {
        inner->inlined = inner->pc == outer->pc && !string_equal(inner->function, outer->function);
    }
}

static void order_frames(struct printed_thread *thread)
{
    if (thread->frame_count > 1)
        qsort((void *)thread->frames, thread->frame_count, sizeof *thread->frames, compare_numbers);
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
    crash_set_text(crash, FACT_INPUT_KIND, "backtrace");
    crash_set_text(crash, FACT_PROCESS_ARCH, session->arch);
    crash->pid = session->pid;
    crash->executable = session->executable;
    places_assign(session, crash);
    stacks_build(session, crash);
    signals_set_facts(session, crash);
    last_words_set_facts(session, crash);
    drop_strings(crash);
    if (session->has_further_stacks)
        crash_warn(crash, "several-backtraces",
                   "the text holds backtraces of more than one stop; only the first was read");
    if (session->has_further_threads)
        crash_warn(crash, "limit", "further threads are left out (LIMIT_THREADS)");
    if (session->patterns.matched_cut_line)
        crash_warn(crash, "limit", "a long message is cut short (LIMIT_MESSAGE_SIZE)");
}

static void warn_if_cut(const struct lines *lines, const struct printed_frame *printed,
                        struct crash *crash)
{
    if (lines->frame_is_cut)
        crash_warn(crash, "limit", "a long frame is read only in part (LIMIT_NAME_SIZE)");
    if (printed->frame.arg_count == LIMIT_ARGUMENTS)
        crash_warn(crash, "limit", "a frame's further arguments are left out (LIMIT_ARGUMENTS)");
}

static void session_close(struct session *session)
{
    patterns_close(&session->patterns);
}
SCOPED_VALUE(session_close, struct session)

static void read_log(struct session *session, const char *log)
{
    SCOPED(lines_close) struct lines lines;
    lines_open(&lines, log);
    for (const char *line; (line = lines_next(&lines));)
        last_words_read(session, line, line);
}

bool trace_read(const char *text, const char *log, struct crash *crash)
{
    SCOPED(lines_close) struct lines lines;
    if (!lines_open(&lines, text))
        return false;
    SCOPED(session_close)
    struct session session = {
        .arena = crash->arena,
        .patterns = {.arena = crash->arena},
        .executable = crash->executable,
        .naming = crash->executable ? NAMED_BY_USER : NAMED_NOWHERE,
    };
    if (log)
        read_log(&session, log);
    while (lines_next(&lines)) {
        struct printed_frame printed;
        if (lines_take_frame(&lines, &printed, crash->arena)) {
            warn_if_cut(&lines, &printed, crash);
            session_add_frame(&session, &printed);
        } else {
            lines_join_path(&lines);
            notices_read(&session, text_string(&lines.line), lines_past_margin(&lines));
            last_words_read(&session, text_string(&lines.line), lines_past_margin(&lines));
        }
    }
    if (!session.latest)
        return false;
    fill_crash(&session, crash);
    return true;
}
