/* eu-stack, and systemd-coredump, which is built on the same library. */
#include "names/printed.h"
#include "text/frame_line.h"
#include "text/notices.h"

/* eu-stack's "[- 1] NAME [- MODULE]", and systemd's "NAME (MODULE [+ 0xOFFSET])". */
static enum wholeness read_frame(const char *line, struct printed_frame *printed,
                                 struct arena *arena)
{
    struct frame *frame = &printed->frame;
    const char *at = frame_read_start(line, printed);
    size_t width = frame->has_pc ? strspn(strstr(line, "0x") + 2, HEX_DIGITS) : 0;
    if ((width != 8 && width != 16) || frame_past_in(at, printed))
        return FRAME_NONE;
    if (string_starts_with(at, "- 1 ") || string_equal(at, "- 1"))
        at = past_spaces(at + 3);
    char *text = arena_format(arena, " %s", at);
    char *dash = last_of(text, " - ");
    char *open = last_of(text, " (");
    bool placed = frame_take_offset(text, frame, arena);
    if (!placed && dash) {
        frame_set_module(frame, dash + 3, arena);
        cut_at(dash);
    } else if (!placed && open && open > text && !strchr(open + 1, ' ') && open[2] != '.' &&
               string_ends_with(open, ")") && strchr(text, '(') == open + 1) {
        frame_set_module(frame, trimmed(open + 2, open + strlen(open) - 1, arena), arena);
        cut_at(open);
    }
    const char *name = past_spaces(text);
    frame_set_function(printed, name, arena);
    if (placed)
        return FRAME_PLACED;
    return name_is_whole(name) && !string_ends_with(name, " -") ? FRAME_BARE : FRAME_OPEN;
}

/* Both tools keep the core's order, in which the crashed thread is first. */
static void thread_heading(struct session *session, const char *const *group)
{
    session->listed = session_thread(session, 0, (int64_t)number_of(group[1]));
    session->lists_all_threads = true;
    if (!session->crashed)
        session->crashed = session->listed;
}

static const struct notice notices[] = {
    {{"Signal: ", "\\bSignal: (\\d\\d?) \\([A-Z0-9]+\\)"}, notice_signal, BEFORE_FRAMES},
    {{"TID ", "\\bTID (\\d{1,9}):$"}, thread_heading, BEFORE_FRAMES},
    {{"Stack trace of thread ", "Stack trace of thread (\\d{1,9}):"},
     thread_heading,
     BEFORE_FRAMES},
    {{"PID", "\\bPID:? (\\d{1,9}) (?:- core|- process|\\()"},
     notice_process_heading,
     BEFORE_FRAMES},
    {{" of user ", "\\bProcess (\\d{1,9}) \\(.*\\) of user"},
     notice_process_heading,
     BEFORE_FRAMES},
    {{"Executable: ", "\\bExecutable: (/.+)"}, notice_executable, BEFORE_FRAMES},
    {{"shown max number of frames", ""}, notice_stack_cut, AFTER_FRAMES},
    END_OF_LIST,
};

const struct format format_elfutils = {
    .recognises = frame_find_number,
    .read_frame = read_frame,
    .notices = notices,
    .source_follows = true,
    .silent_cuts = {64 /* systemd */, 256 /* eu-stack, unless its errors were pasted too */},
    .inlined = INLINED_REPEATS_PC,
};
