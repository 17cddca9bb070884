/* gdb: "#1  0x... in NAME (ARGUMENTS) at FILE:LINE". */
#include <stdlib.h>

#include "model/signal.h"
#include "text/arguments.h"
#include "text/frame_line.h"
#include "text/notices.h"

enum { LISTS_TRIED = 32, LONGEST_WORD = 12 };

static bool looks_like_library(const char *path)
{
    const char *suffix = strstr(path_basename(path), ".so");
    return suffix && suffix[3 + strspn(suffix + 3, ".0123456789")] == '\0';
}

/* What follows gdb's arguments. A space may be missing, where the line was broken at it. */
static enum wholeness read_place(const char *at, struct frame *frame, struct arena *arena)
{
    at = past_spaces(at);
    if (!*at)
        return FRAME_BARE;
    /* Frame filters say "at" of a library too, and a translation has other words for both. */
    const char *second = past_spaces(at + strcspn(at, " "));
    if (*second && !strchr(second, ' ') && second - at < LONGEST_WORD && !strchr("([+-", *at)) {
        if (*second == '/' && looks_like_library(second)) {
            frame_set_module(frame, second, arena);
            return FRAME_PLACED;
        }
        if (frame_read_source(second, frame, arena))
            return FRAME_PLACED;
    }
    if (string_starts_with(at, "at")) {
        char *source = arena_string(arena, past_spaces(at + 2));
        char *library = strstr(source, " from /");
        if (library)
            frame_set_module(frame, library + strlen(" from "), arena);
        cut_at(library);
        return frame_read_source(source, frame, arena) ? FRAME_PLACED : FRAME_OPEN;
    }
    if (string_starts_with(at, "from")) {
        const char *path = past_spaces(at + 4);
        if (!*path || strchr(path, '='))
            return FRAME_OPEN;
        frame_set_module(frame, path, arena);
        return looks_like_library(path) ? FRAME_PLACED : FRAME_BARE;
    }
    return string_starts_with("at", at) || string_starts_with("from", at) ? FRAME_OPEN : FRAME_NONE;
}

/* "NAME (ARGUMENTS) PLACE", where the name may have parentheses of its own. */
static enum wholeness read_call(const char *name, struct printed_frame *printed,
                                struct arena *arena)
{
    size_t tries = 0;
    for (const char *at = name; (at = strchr(at, '(')) && tries < LISTS_TRIED; at++) {
        bool has_arguments = arguments_begin(at);
        if (!has_arguments && at[1] != ')' && !string_starts_with(at, "(...)"))
            continue;
        tries++;
        const char *end = arguments_end(at);
        enum wholeness wholeness = end ? read_place(end, &printed->frame, arena) : FRAME_OPEN;
        if (wholeness == FRAME_NONE && !has_arguments)
            continue;
        frame_set_function(printed, trimmed(name, at, arena), arena);
        if (end)
            arguments_read(at, &printed->frame, arena);
        printed->variables_unreadable =
            strstr(at, "=<error reading variable: Cannot access memory") != NULL;
        return wholeness == FRAME_NONE ? FRAME_OPEN : wholeness;
    }
    return FRAME_NONE;
}

static enum wholeness read_frame(const char *text, struct printed_frame *printed,
                                 struct arena *arena)
{
    const char *at = frame_read_start(text, printed);
    printed->frame.signal_frame = string_starts_with(at, "<signal handler called>");
    if (printed->frame.signal_frame || string_starts_with(at, "<function called from gdb>"))
        return FRAME_PLACED;
    if (printed->frame.has_pc) {
        const char *name = frame_past_in(at, printed);
        return name ? read_call(name, printed, arena) : FRAME_NONE;
    }
    /* Without an address, only a place tells a frame from prose such as "#2 fix main ()". */
    enum wholeness wholeness = read_call(at, printed, arena);
    return wholeness == FRAME_PLACED || printed->frame.arg_count ? wholeness : FRAME_NONE;
}

/* From gdb's "Thread 0x7f3b94272440 (LWP 19771)", "LWP 19771" or "process 19771". */
static int64_t tid_in(const char *description)
{
    const char *lwp = strstr(description, "LWP ");
    const char *process = strstr(description, "process ");
    return (int64_t)number_of(lwp ? lwp + 4 : process ? process + 8 : NULL);
}

/* Frames that came before anything named their thread are that thread's. */
static void select_thread(struct session *session, uint64_t number, int64_t tid)
{
    struct printed_thread *unnamed = session->selected;
    bool adopt = unnamed && !unnamed->number && !unnamed->tid && number &&
                 !map_get(&session->threads_by_key, number << 1);
    if (adopt) {
        unnamed->number = number;
        map_put(&session->threads_by_key, number << 1, unnamed, session->arena);
    }
    session->selected = session_thread(session, number, tid);
}

static void thread_heading(struct session *session, const char *const *group)
{
    session->listed = session_thread(session, number_of(group[1]), tid_in(group[2]));
    session->lists_all_threads = true;
}

static void current_thread(struct session *session, const char *const *group)
{
    select_thread(session, number_of(group[1]), tid_in(group[2]));
    if (!session->crashed)
        session->crashed = session->selected;
}

static void thread_command(struct session *session, const char *const *group)
{
    if (!session->crashed)
        session->crashed = session->selected ? session->selected : session_thread(session, 1, 0);
    session->listed = session->selected =
        session_thread(session, number_of(group[1]), tid_in(group[2]));
}

static void signal_received(struct session *session, const char *const *group)
{
    int signal = signal_number(group[2]);
    session->is_live |= !signal_dumps_core(signal);
    session_note_signal(session, signal);
    if (!session->closed && session->signal == signal) {
        select_thread(session, group[1] ? number_of(group[1]) : 1, 0);
        session->crashed = session->selected;
    }
}

static void switched_to_crash(struct session *session, const char *const *group)
{
    if (session->crashed && !session->crashed->tid)
        session->crashed->tid = tid_in(group[1]);
}

static void new_lwp(struct session *session, const char *const *group)
{
    if (!session->first_lwp && !session_has_crash(session))
        session->first_lwp = (int64_t)number_of(group[1]);
}

static void run_started(struct session *session, const char *const *group)
{
    (void)group;
    if (session_close_if_crashed(session))
        return;
    session->starts_run = session->is_live = true;
    session->frames_are_stale = session->latest != NULL;
    session->pid = 0;
    session->region_count = 0;
    session->message_count = session->logged_count;
}

static void mapping(struct session *session, const char *const *group)
{
    struct text_region region = {number_of(group[1]), number_of(group[2]), group[3],
                                 group[4] ? group[4] : ""};
    if (region.start < region.end)
        *ARENA_PUSH(session->arena, session->regions, session->region_count) = region;
    if (*region.name == '/' && strstr(group[0], " Yes"))
        notices_place(session, (struct trace_placement){region.name, PLACED_BY_TEXT, region.start,
                                                        .size = region.end - region.start});
    else if (*region.name == '/' && strstr(group[0], " 0x0 "))
        notices_place(session, (struct trace_placement){region.name, PLACED_BY_START,
                                                        .address = region.start});
    session->regions_are_complete |= string_equal(region.name, "[stack]");
}

static void signal_info(struct session *session, const char *const *group)
{
    session->clues.has_code = true;
    session->clues.code = (int)strtol(group[1], NULL, 10);
}

static void address_asked(struct session *session, const char *const *group)
{
    (void)group;
    session->address_follows = true;
}

static void value_printed(struct session *session, const char *const *group)
{
    if (session->address_follows)
        notice_address(session, group);
    session->address_follows = false;
}

static void stack_stopped(struct session *session, const char *const *group)
{
    /* gdb asks "corrupt stack?" whenever it loses its way, as in code with no unwind tables. */
    session_end_stack(session, strstr(group[1], "Cannot access memory")      ? STOP_MEMORY_MISSING
                               : strstr(group[1], "identical to this frame") ? STOP_CYCLE
                                                                             : STOP_UNKNOWN);
}

/* DrKonqi cuts its own handler's frames out. */
static void crash_handler(struct session *session, const char *const *group)
{
    (void)group;
    if (!session->listed)
        session->listed = session->selected ? session->selected : session_thread(session, 1, 0);
    session->crashed = session->listed;
    session->listed->begins_at_fault = true;
}

static void register_shown(struct session *session, const char *const *group)
{
    if (!map_get_named(&session->registers, group[1]))
        map_put_named(&session->registers, group[1], (void *)group[2], session->arena);
}

static void instruction_shown(struct session *session, const char *const *group)
{
    if (session->instruction)
        return;
    session->instruction_at = number_of(group[1]);
    session->instruction = group[2];
}

static void source_shown(struct session *session, const char *const *group)
{
    if (!session->source_text && session->signal)
        session->source_text = group[1];
}

static const struct notice notices[] = {
    {{"[KCrash Handler]", ""}, crash_handler, BEFORE_FRAMES},
    {{"), signal: ", "Application: .*\\((?<program>[^()]+)\\), signal: (?<signal>.+)"},
     notice_crash,
     BEFORE_FRAMES},
    {{" 0x", "(?:^|\\s)([re][a-ds][xip]|[re][bi]p|[rx]\\d\\d?|sp|pc|lr|fp)(?:  +| = )" ADDRESS
             "(?:\\s|$)"},
     register_shown,
     AFTER_FRAMES},
    {{"> 0x", "[=-]> +" ADDRESS "(?: <.*>)?:\\s+([a-z].*?)(?:\\s+(?:# |; |// |<).*)?$"},
     instruction_shown,
     AFTER_FRAMES},
    {{"\t", "^\\d+\\t(?!\\S+: |in )(.*)"}, source_shown, BEFORE_FRAMES},
    {{"Starting program: ", ""}, run_started, BEFORE_FRAMES},
    {{"reakpoint ", "\\b[Bb]reakpoint [\\d.]+,"}, notice_paused, BEFORE_FRAMES},
    {{"Continuing.", "Continuing\\.$"}, notice_paused, BEFORE_FRAMES},
    {{"Core was generated by `", ""}, notice_core_opened, BEFORE_FRAMES},
    {{"[New LWP ", "\\[New LWP (\\d{1,9})\\]"}, new_lwp, BEFORE_FRAMES},
    {{"Thread ", "\\bThread (?:\\d+\\.)?(\\d{1,9}) \\(((?:Thread|LWP|process) .*)"},
     thread_heading,
     BEFORE_FRAMES},
    {{"[Current thread", "\\[Current thread is (?:\\d+\\.)?(\\d{1,9}) (.*)"},
     current_thread,
     BEFORE_FRAMES},
    {{"[Switching to thread", "\\[Switching to thread (?:\\d+\\.)?(\\d{1,9}) (.*)"},
     thread_command,
     BEFORE_FRAMES},
    {{"[Switching to ", "\\[Switching to ((?:Thread|LWP|process) .*)"},
     switched_to_crash,
     BEFORE_FRAMES},
    {{" received signal ",
      "\\b(?:Program|Thread (?:\\d+\\.)?(\\d{1,9})(?: \".*\")?) received signal (SIG\\w+)"},
     signal_received,
     BEFORE_FRAMES},
    {{"terminated with signal ", "\\bProgram terminated with signal (SIG\\w+|\\d\\d?(?=,))"},
     notice_signal,
     BEFORE_FRAMES},
    {{"process ", "^process (\\d{1,9})$"}, notice_process, BEFORE_FRAMES},
    {{"Reading symbols from ", "Reading symbols from (.+?)\\.\\.\\."},
     notice_executable,
     BEFORE_FRAMES},
    {{"Starting program: ", "Starting program: (\\S+)"}, notice_executable, BEFORE_FRAMES},
    {{"Core was generated by `", "Core was generated by `([^ ']+?):?(?:[ ']|$)"},
     notice_command,
     BEFORE_FRAMES},
    {{" 0x", "(?<!\\w)" ADDRESS " +" ADDRESS " +0x[0-9a-f]+ +0x[0-9a-f]+(?: +([-r][-w][-x][ps]))?"
             "(?: +(\\S.*))?$"},
     mapping,
     AFTER_FRAMES},
    {{" Yes", ADDRESS " +" ADDRESS " +Yes(?: \\(\\*\\))?(x){0} +(\\S.*)$"}, mapping, AFTER_FRAMES},
    {{"si_code = ", "\\bsi_code = (-?\\d{1,9})"}, signal_info, AFTER_FRAMES},
    {{"si_addr = ", "\\bsi_addr = " ADDRESS}, notice_address, true},
    {{"si_addr", "\\$_siginfo\\S*si_addr$"}, address_asked, AFTER_FRAMES},
    {{"$", "\\$\\d+ = (?:\\(void \\*\\) )?" ADDRESS "$"}, value_printed, AFTER_FRAMES},
    {{"(More stack frames follow", ""}, notice_stack_cut, AFTER_FRAMES},
    {{"Backtrace stopped: ", "Backtrace stopped: (.*)"}, stack_stopped, AFTER_FRAMES},
    END_OF_LIST,
};

const struct format format_gdb = {
    .recognises = frame_find_number,
    .read_frame = read_frame,
    .notices = notices,
    .is_debugger = true,
    .ends_in_place = true,
    .inlined = INLINED_CALLER_LACKS_PC,
};
