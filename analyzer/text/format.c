#include "text/frame_line.h"
#include "text/session.h"

const struct format *const text_formats[] = {&format_lldb,       &format_gdb,
                                             &format_sanitizer,  &format_elfutils,
                                             &format_android,    &format_llvm,
                                             &format_gfortran,   &format_valgrind,
                                             &format_symbols,    &format_glog,
                                             &format_clickhouse, &format_node,
                                             &format_jvm,        &format_python,
                                             &format_go,         &format_rust,
                                             &format_kernel,     &format_instrumentation,
                                             &format_prose,      NULL};

const char *format_find_frame(const char *line, const char *from)
{
    const char *first = NULL;
    for (size_t i = 0; text_formats[i]->recognises; i++) {
        const char *at = text_formats[i]->recognises(line, from);
        if (at && (!first || at < first))
            first = at;
    }
    return first;
}

enum wholeness format_read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena)
{
    for (size_t i = 0; text_formats[i]->recognises; i++) {
        *printed = (struct printed_frame){.format = text_formats[i]};
        enum wholeness wholeness = text_formats[i]->recognises(text, text) == text
                                       ? text_formats[i]->read_frame(text, printed, arena)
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
    for (size_t i = 0; text_formats[i]; i++) {
        for (const struct notice *notice = text_formats[i]->notices; notice->read; notice++) {
            if (session->closed ||
                !patterns_match(session->patterns, &notice->pattern, line, &groups))
                continue;
            session->speaker = text_formats[i];
            notice->read(session, groups.text);
            if (notice->place == AFTER_FRAMES && session->latest && !session->frames_are_stale)
                session->end = session->line_end;
        }
    }
}
