/* Frames that a pattern reads from one line. Most have no numbers, so their order makes the stack.
 */
#include "base/limits.h"
#include "text/frame_line.h"
#include "text/notices.h"

enum {
    LONGEST_GAP = 3,    /* of other lines, inside a listing */
    HANDLER_REACH = 12, /* frames from the top to the signal's trampoline */
    STUB_ALIGNMENT = 16,
};

struct printed_frame listing_frame_of(const struct format *format, const char *const *group,
                                      struct arena *arena)
{
    struct printed_frame printed = {.format = format};
    struct frame *frame = &printed.frame;
    const char *function = group[GROUP_FUNCTION];
    if (function)
        frame_set_function(&printed, function, arena);
    if (group[GROUP_MODULE] && *group[GROUP_MODULE] != '?')
        frame_set_module(frame, group[GROUP_MODULE], arena);
    if (group[GROUP_SOURCE] && *group[GROUP_SOURCE] != '?')
        frame_read_source(group[GROUP_SOURCE], frame, arena);
    if (group[GROUP_FILE]) {
        frame->path = group[GROUP_FILE];
        frame->line = (uint32_t)number_of(group[GROUP_LINE]);
    }
    frame->has_pc = group[GROUP_PC] != NULL;
    frame->pc = hex_of(group[GROUP_PC]);
    frame->has_offset = group[GROUP_OFFSET] && frame->module;
    frame->offset = hex_of(group[GROUP_OFFSET]);
    frame->has_within = group[GROUP_WITHIN] && frame->function && !strpbrk(function, " (");
    frame->within = number_of(group[GROUP_WITHIN]);
    frame->symbol = frame->has_within ? function : NULL;
    if (format->adjust)
        format->adjust(frame, arena);
    return printed;
}

static void take_frame(struct session *session, const struct format *format,
                       const struct frame_pattern *pattern, const char *const *group)
{
    struct printed_frame printed = listing_frame_of(format, group, session->arena);
    printed.frame.language = pattern->language;
    const uint64_t number = number_of(group[GROUP_NUMBER]);
    const bool continues = session->expected == format && session->continues && session->latest &&
                           (!group[GROUP_NUMBER] || number > session->printed_number);
    printed.number = format->is_report ? number : continues ? session->latest->number + 1 : 0;
    printed.frame.guessed = continues && !format->is_report &&
                            (session->gap_had_address || session->latest->frame.guessed);
    if (group[GROUP_BUILD] && printed.frame.module &&
        session->placements.count < LIMIT_INNER_FRAMES)
        notices_place(
            session, (struct trace_placement){group[GROUP_MODULE], .build_id = group[GROUP_BUILD]});
    if (session->shows_fault_next) {
        session->fault = arena_copy(session->arena, &printed, sizeof printed);
        session->shows_fault_next = false;
        return;
    }
    if (!session->dropping || format->is_report)
        session_add_frame(session, &printed);
    session->expected = format;
    session->continues = true;
    session->printed_number = number;
    session->gap = 0;
    session->gap_had_address = false;
}

static bool read_frame(struct session *session, const struct format *format, const char *line)
{
    struct groups groups;
    for (const struct frame_pattern *pattern = format->frames; pattern && pattern->pattern.regex;
         pattern++) {
        if ((pattern->rigour == STRICT || session->expected == format) &&
            patterns_match(session->patterns, &pattern->pattern, line, &groups)) {
            take_frame(session, format, pattern, groups.text);
            return true;
        }
    }
    return false;
}

bool listing_read_line(struct session *session, const char *line)
{
    const struct format *expected = session->expected;
    struct groups groups;
    if (!*line)
        return false;
    if (expected && expected->source.regex &&
        patterns_match(session->patterns, &expected->source, line, &groups)) {
        if (session->continues && session->latest && !session->dropping &&
            !session->latest->frame.path && session->gap == 0) {
            frame_read_source(groups.text[GROUP_SOURCE], &session->latest->frame, session->arena);
            session->end = session->line_end;
        }
        return true;
    }
    if (expected && read_frame(session, expected, line))
        return true;
    for (size_t i = 0; text_formats[i]; i++)
        if (text_formats[i] != expected && read_frame(session, text_formats[i], line))
            return true;
    session->gap_had_address |= strstr(line, "[0x") || strstr(line, "+0x");
    if (++session->gap > LONGEST_GAP)
        session->expected = NULL;
    return false;
}

static bool is_same_place(const struct frame *a, const struct frame *b)
{
    if (a->has_pc && b->has_pc)
        return a->pc - b->pc + 1 <= 2;
    return a->has_offset && b->has_offset && a->offset == b->offset &&
           string_equal(a->module, b->module);
}

/* The C library's stub is seldom named, but it is aligned, as few return addresses are. Some tools
 * print each address less one. */
static bool is_trampoline(const struct session *session, const struct frame *frame)
{
    const uint64_t address = frame->has_pc ? frame->pc : frame->offset;
    const bool is_aligned =
        (frame->has_pc || frame->has_offset) && (address + 1) % STUB_ALIGNMENT <= 1;
    return frame->signal_frame || session_in_set(session, "runtime.trampoline", frame) ||
           (is_aligned && !frame->function &&
            (!frame->module || session_in_set(session, "runtime.library", frame)));
}

/* How many frames at the top are the handler's. */
static size_t handler_depth(const struct session *session, const struct printed_thread *thread)
{
    const size_t reach = smaller_of(thread->frame_count, HANDLER_REACH);
    for (size_t i = 0; session->fault && i < reach; i++)
        if (is_same_place(&thread->frames[i]->frame, &session->fault->frame))
            return i;
    size_t depth = 0;
    for (size_t i = 0; i < reach && session->format->has_handler; i++) {
        const struct frame *frame = &thread->frames[i]->frame;
        if (i + 1 < thread->frame_count + (session->fault != NULL) && is_trampoline(session, frame))
            return i + 1;
        if (session_in_set(session, "runtime.sender", frame))
            break;
        if (session_in_set(session, "helper.handler", frame))
            depth = i + 1;
    }
    return depth;
}

static void insert_frame(struct printed_thread *thread, size_t at, struct printed_frame *printed,
                         struct arena *arena)
{
    ARENA_PUSH(arena, thread->frames, thread->frame_count);
    for (size_t i = thread->frame_count - 1; i > at; i--)
        (thread->frames[i] = thread->frames[i - 1])->number++;
    thread->frames[at] = printed;
    printed->number = at;
}

void listing_finish(struct session *session)
{
    struct printed_frame *fault = session->fault;
    if (fault && !session->latest) {
        session->has_died = false;
        session_add_frame(session, fault);
        session_end_stack(session, STOP_LIMIT);
        return;
    }
    struct printed_thread *thread = (struct printed_thread *)stacks_crashed_thread(session);
    if (!thread || !session->format->is_own)
        return;
    const size_t depth = handler_depth(session, thread);
    if (fault && (depth == thread->frame_count ||
                  !is_same_place(&thread->frames[depth]->frame, &fault->frame)))
        insert_frame(thread, depth, fault, session->arena);
    if (depth && depth < thread->frame_count)
        thread->frames[depth - 1]->frame.signal_frame = true;
    for (size_t i = 0; !depth && session->format->printing_module && i < thread->frame_count &&
                       !thread->frames[i]->frame.function;
         i++)
        thread->frames[i]->frame.module = session->format->printing_module;
}
