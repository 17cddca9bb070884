/* The reports of AddressSanitizer and its kin. */
#include "text/frame_line.h"
#include "text/notices.h"

/* "NAME FILE:LINE:COLUMN" or "NAME (MODULE+0xOFFSET)". */
static enum wholeness read_frame(const char *line, struct printed_frame *printed,
                                 struct arena *arena)
{
    const char *at = frame_read_start(line, printed);
    const char *name = frame_past_in(at, printed);
    if (!name && !(printed->frame.has_pc && string_starts_with(at, "(/")))
        return FRAME_NONE;
    char *text = arena_string(arena, name ? name : at);
    cut_at(strstr(text, " (BuildId: "));
    if (!frame_take_offset(text, &printed->frame, arena)) {
        char *space = strrchr(text, ' ');
        /* addr2line gives "??:?" or "FILE:?" where it knows no line. */
        if (!space || (!string_ends_with(space, ":?") &&
                       !frame_read_source(space + 1, &printed->frame, arena)))
            return FRAME_NONE;
        cut_at(space);
    }
    frame_set_function(printed, text, arena);
    return FRAME_PLACED;
}

static void report_begun(struct session *session, const char *const *group)
{
    if (session_close_if_crashed(session))
        return;
    session->in_report = true;
    if (group[1])
        session->pid = (int64_t)number_of(group[1]);
}

static void report_ended(struct session *session, const char *const *group)
{
    (void)group;
    session->in_report = false;
}

/* ThreadSanitizer shows no addresses. */
static const struct frame_pattern frames[] = {
    {{"+0x", "#(?<number>\\d+) (?!0x)(?<function>\\S.*) (?:(?<source>\\S+:\\d+)|\\S+) "
             "\\((?<module>\\S+)\\+0x(?<offset>" HEX ")\\)"
             "(?: \\(BuildId: (?<build>[0-9a-f]+)\\))?$"},
     STRICT,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Sanitizer: ", "(?:==(\\d{1,9})== ?)?(?:ERROR|WARNING): \\w+Sanitizer: "},
     report_begun,
     BEFORE_FRAMES},
    {{": runtime error: ", "^[^\"]*:\\d+: runtime error: "}, report_begun, BEFORE_FRAMES},
    {{"SUMMARY: ", "SUMMARY: \\w+Sanitizer"}, report_ended, AFTER_FRAMES},
    END_OF_LIST,
};

const struct format format_sanitizer = {
    .recognises = frame_find_number,
    .read_frame = read_frame,
    .frames = frames,
    .notices = notices,
    .is_report = true,
    .inlined = INLINED_REPEATS_PC,
};
