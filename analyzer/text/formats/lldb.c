/* lldb: "frame #1: 0x... MODULE`NAME(ARGUMENTS) at FILE:LINE:COLUMN". */
#include "model/signal.h"
#include "names/printed.h"
#include "text/arguments.h"
#include "text/frame_line.h"
#include "text/notices.h"

static const char *recognises(const char *line, const char *from)
{
    static const char marker[] = "frame #";
    (void)line;
    for (const char *at = from; (at = strstr(at, marker)); at++) {
        size_t count = strspn(at + strlen(marker), DIGITS);
        if (count > 0 && count <= NUMBER_DIGITS && at[strlen(marker) + count] == ':')
            return at;
    }
    return NULL;
}

/* Some lldb versions put the arguments in the name's first parentheses, whatever those are. */
static bool read_name(char *name, struct printed_frame *printed, struct arena *arena)
{
    char *list = strchr(name, '(');
    while (list && !arguments_begin(list))
        list = strchr(list + 1, '(');
    const char *end = list ? arguments_end(list) : NULL;
    bool whole = list ? end != NULL : name_is_whole(name);
    if (end)
        arguments_read(list, &printed->frame, arena);
    cut_at(list);
    if (end && string_starts_with(end, "::") && end[2] && strchr("'$(", end[2]))
        name = arena_format(arena, "%s()%s", name, end);
    else if (end && string_ends_with(name, "operator"))
        name = arena_format(arena, "%s()", name);
    frame_set_function(printed, name, arena);
    return whole;
}

/* "MODULE`[OUTER [inlined] ]NAME(ARGUMENTS) at FILE:LINE:COLUMN", or "MODULE`NAME + 12". */
static enum wholeness read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena)
{
    static const char *const tags[] = {" [artificial]", " [inlined]", " [opt]", " [inlined]"};
    static const char inlined[] = " [inlined] ";
    struct frame *frame = &printed->frame;
    const char *at = frame_read_start(text, printed);
    if (!frame->has_pc)
        return FRAME_NONE;
    const char *tick = strchr(at, '`');
    if (!tick) {
        frame_set_module(frame, strchr(at, ' ') ? "" : at, arena);
        return FRAME_BARE;
    }
    frame_set_module(frame, trimmed(at, tick, arena), arena);
    char *name = arena_string(arena, tick + 1);
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (string_ends_with(name, tags[i])) {
            frame->inlined |= tags[i][2] == 'i';
            name[strlen(name) - strlen(tags[i])] = '\0';
        }
    }
    char *source = last_of(name, " at ");
    bool placed = source && frame_read_source(source + strlen(" at "), frame, arena);
    bool cut_short = string_ends_with(name, " at") || string_ends_with(name, " +") ||
                     string_ends_with(name, " [inlined]");
    cut_at(placed ? source : NULL);
    char *plus = last_of(name, " + ");
    if (plus && plus[3] && plus[3 + strspn(plus + 3, DIGITS)] == '\0') {
        placed = true;
        cut_at(plus);
    }
    char *inner = strstr(name, inlined);
    frame->inlined |= inner != NULL;
    bool whole = read_name(inner ? inner + strlen(inlined) : name, printed, arena);
    return placed ? FRAME_PLACED : whole && !cut_short ? FRAME_BARE : FRAME_OPEN;
}

static void read_reason(struct session *session, const char *reason)
{
    static const struct {
        const char *words;
        int code;
    } reasons[] = {
        {"address not mapped", 1},     {"address access protected", 2}, {"invalid permissions", 2},
        {"integer divide by zero", 1}, {"SIGSEGV: invalid address", 1},
    };
    const char *address = strstr(reason, "fault address");
    if (address && strstr(address, "0x"))
        notice_address(session, (const char *[]){reason, strstr(address, "0x")});
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (strstr(reason, reasons[i].words)) {
            session->clues.has_code = true;
            session->clues.code = reasons[i].code;
        }
    }
    /* Older versions say this of a general protection fault too. */
    if (strstr(reason, "invalid address") && session->clues.address == 0)
        session->clues.has_code = false;
}

/* lldb repeats the stop with every listing, and on a core may give it for every thread. */
static void thread_heading(struct session *session, const char *const *group)
{
    struct printed_thread *thread =
        session_thread(session, number_of(group[2]), (int64_t)number_of(group[3]));
    session->listed = thread;
    session->lists_all_threads |= !group[1];
    int signal = group[4] ? signal_number(group[4]) : 0;
    if (group[1] && !session->crashed)
        session->crashed = thread;
    if (!signal || signal == session->signal)
        return;
    session_note_signal(session, signal);
    if (!session->closed && session->signal == signal) {
        session->crashed = thread;
        read_reason(session, group[5]);
    }
}

static void architecture(struct session *session, const char *const *group)
{
    session->arch = group[1];
}

static const struct notice notices[] = {
    {{" launched: ", "\\bProcess (\\d{1,9}) launched: "}, notice_process_heading, BEFORE_FRAMES},
    {{"stop reason = breakpoint", ""}, notice_paused, BEFORE_FRAMES},
    {{"Core file ", "Core file '.*' \\(\\w+\\) was loaded"}, notice_core_opened, BEFORE_FRAMES},
    {{"thread #", "(\\* )?thread #(\\d{1,9})(?:[,:] tid = (\\w+))?(?:$|, (?:.*stop reason = "
                  "(?:signal )?(SIG\\w+)(.*))?)"},
     thread_heading,
     BEFORE_FRAMES},
    {{" stopped", "\\bProcess (\\d{1,9}) stopped"}, notice_process, BEFORE_FRAMES},
    {{" launched: ", " launched: '(.+)' \\((\\w+)\\)"}, notice_executable, BEFORE_FRAMES},
    {{"Current executable set to ", "Current executable set to '(.+)' \\((\\w+)\\)"},
     notice_executable,
     BEFORE_FRAMES},
    {{"target create ", "target create \"([^\"]+)\""}, notice_executable, BEFORE_FRAMES},
    {{"Core file ", "Core file '.*' \\((\\w+)\\) was loaded"}, architecture, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_lldb = {
    .recognises = recognises,
    .read_frame = read_frame,
    .notices = notices,
    .is_debugger = true,
    .inlined = INLINED_MARKED,
};
