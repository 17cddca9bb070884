#include "text/frame_line.h"
#include "text/session.h"

/* A frame goes to the first that can read it. */
static const struct format *const formats[] = {&format_lldb, &format_gdb, &format_sanitizer,
                                               &format_elfutils};

const char *format_find_frame(const char *line, const char *from)
{
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *at = formats[i]->recognises(line, from);
        if (at && (!first || at < first))
            first = at;
    }
    return first;
}

enum wholeness format_read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *printed = (struct printed_frame){.format = formats[i]};
        enum wholeness wholeness = formats[i]->recognises(text, text) == text
                                       ? formats[i]->read_frame(text, printed, arena)
                                       : FRAME_NONE;
        if (wholeness != FRAME_NONE)
            return wholeness;
    }
    /* All that is left of a frame that was cut short is a word after "in". */
    *printed = (struct printed_frame){.format = &format_gdb};
    const char *name =
        *text == '#' ? frame_past_in(frame_read_start(text, printed), printed) : NULL;
    if (!name)
        return FRAME_NONE;
    frame_set_function(printed, trimmed(name, name + strcspn(name, " "), arena), arena);
    return FRAME_OPEN;
}

void format_read_notices(struct session *session, const char *line)
{
    struct groups groups;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        for (const struct notice *notice = formats[i]->notices; notice->read; notice++) {
            if (session->closed ||
                !patterns_match(session->patterns, &notice->pattern, line, &groups))
                continue;
            notice->read(session, groups.text);
            if (notice->place == AFTER_FRAMES && session->latest && !session->frames_are_stale)
                session->end = session->line_end;
        }
    }
}
