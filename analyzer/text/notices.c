/* Reads what debuggers print around their frames: threads, signals, programs and mappings. */
#include <stdlib.h>

#include "model/signal.h"
#include "text/session.h"

typedef void notice_reader(struct session *session, const char *const *group);

static uint64_t number_of(const char *text)
{
    return text ? strtoull(text, NULL, string_starts_with(text, "0x") ? 16 : 10) : 0;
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

static void gdb_thread_heading(struct session *session, const char *const *group)
{
    session->listed = session_thread(session, number_of(group[1]), tid_in(group[2]));
    session->lists_all_threads = true;
}

static void gdb_current_thread(struct session *session, const char *const *group)
{
    select_thread(session, number_of(group[1]), tid_in(group[2]));
    if (!session->crashed)
        session->crashed = session->selected;
}

static void gdb_thread_command(struct session *session, const char *const *group)
{
    if (!session->crashed)
        session->crashed = session->selected ? session->selected : session_thread(session, 1, 0);
    session->listed = session->selected =
        session_thread(session, number_of(group[1]), tid_in(group[2]));
}

static void gdb_signal_received(struct session *session, const char *const *group)
{
    int signal = signal_number(group[2]);
    session->is_live |= !signal_dumps_core(signal);
    session_note_signal(session, signal);
    if (!session->closed && session->signal == signal) {
        select_thread(session, group[1] ? number_of(group[1]) : 1, 0);
        session->crashed = session->selected;
    }
}

static void gdb_switched_to_crash(struct session *session, const char *const *group)
{
    if (session->crashed && !session->crashed->tid)
        session->crashed->tid = tid_in(group[1]);
}

static void named_signal(struct session *session, const char *const *group)
{
    session_note_signal(session, signal_number(group[1]));
}

static void numbered_signal(struct session *session, const char *const *group)
{
    session_note_signal(session, (int)number_of(group[1]));
}

static void set_address(struct session *session, const char *text)
{
    session->has_address = true;
    session->address = number_of(text);
}

static void read_lldb_reason(struct session *session, const char *reason)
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
        set_address(session, strstr(address, "0x"));
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (strstr(reason, reasons[i].words)) {
            session->has_code = true;
            session->code = reasons[i].code;
        }
    }
    /* Older versions say this of a general protection fault too. */
    if (strstr(reason, "invalid address") && session->address == 0)
        session->has_code = false;
}

/* lldb repeats the stop with every listing, and on a core may give it for every thread. */
static void lldb_thread_heading(struct session *session, const char *const *group)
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
        read_lldb_reason(session, group[5]);
    }
}

/* Both tools keep the core's order, in which the crashed thread is first. */
static void elfutils_thread_heading(struct session *session, const char *const *group)
{
    session->listed = session_thread(session, 0, (int64_t)number_of(group[1]));
    session->lists_all_threads = true;
    if (!session->crashed)
        session->crashed = session->listed;
}

static void process_id(struct session *session, const char *const *group)
{
    int64_t pid = (int64_t)number_of(group[1]);
    if (!session->pid || (pid != session->pid && !session_close_if_crashed(session)))
        session->pid = pid;
}

/* The PID that a tool begins with. */
static void process_heading(struct session *session, const char *const *group)
{
    int64_t pid = (int64_t)number_of(group[1]);
    if (pid != session->pid && !session_close_if_crashed(session))
        session->pid = pid;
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

static void paused(struct session *session, const char *const *group)
{
    (void)group;
    session->is_live |= !session->latest || session->dialect != DIALECT_SANITIZER;
}

static void core_opened(struct session *session, const char *const *group)
{
    (void)group;
    session_close_if_crashed(session);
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

static void name_executable(struct session *session, const char *path, enum naming naming)
{
    if (naming > session->naming && !strstr(path, ".so") && !string_ends_with(path, ".debug")) {
        session->executable = path;
        session->naming = naming;
    }
}

static void executable(struct session *session, const char *const *group)
{
    name_executable(session, group[1], NAMED_BY_DEBUGGER);
    if (group[2])
        session->arch = group[2];
}

static void command(struct session *session, const char *const *group)
{
    name_executable(session, group[1], NAMED_BY_COMMAND);
}

static void architecture(struct session *session, const char *const *group)
{
    session->arch = group[1];
}

static void mapping(struct session *session, const char *const *group)
{
    struct text_region region = {number_of(group[1]), number_of(group[2]), group[3],
                                 group[4] ? group[4] : ""};
    if (region.start < region.end)
        *ARENA_PUSH(session->arena, session->regions, session->region_count) = region;
    session->regions_are_complete |= string_equal(region.name, "[stack]");
}

static void signal_info(struct session *session, const char *const *group)
{
    session->has_code = true;
    session->code = (int)strtol(group[1], NULL, 10);
}

static void signal_address(struct session *session, const char *const *group)
{
    set_address(session, group[1]);
}

static void address_asked(struct session *session, const char *const *group)
{
    (void)group;
    session->address_follows = true;
}

static void value_printed(struct session *session, const char *const *group)
{
    if (session->address_follows)
        set_address(session, group[1]);
    session->address_follows = false;
}

static void stack_cut(struct session *session, const char *const *group)
{
    (void)group;
    session_end_stack(session, STOP_LIMIT);
}

static void stack_stopped(struct session *session, const char *const *group)
{
    /* gdb asks "corrupt stack?" whenever it loses its way, as in code with no unwind tables. */
    session_end_stack(session, strstr(group[1], "Cannot access memory")      ? STOP_MEMORY_MISSING
                               : strstr(group[1], "identical to this frame") ? STOP_CYCLE
                                                                             : STOP_UNKNOWN);
}

#define ADDRESS "(0x[0-9a-f]{1,16})"

static const struct notice {
    struct line_pattern pattern;
    notice_reader *read;
    bool follows_frames; /* so the crash before it reaches at least this far */
} notices[] = {
    {{"Starting program: ", ""}, run_started, false},
    {{" launched: ", "\\bProcess (\\d{1,9}) launched: "}, process_heading, false},
    {{"reakpoint ", "\\b[Bb]reakpoint [\\d.]+(?:,|$)"}, paused, false},
    {{"Continuing.", "Continuing\\.$"}, paused, false},
    {{"Core was generated by `", ""}, core_opened, false},
    {{"Core file ", "Core file '.*' \\(\\w+\\) was loaded"}, core_opened, false},
    {{"[New LWP ", "\\[New LWP (\\d{1,9})\\]"}, new_lwp, false},
    {{"Sanitizer: ", "(?:==(\\d{1,9})== ?)?(?:ERROR|WARNING): \\w+Sanitizer: "},
     report_begun,
     false},
    {{": runtime error: ", "^[^\"]*:\\d+: runtime error: "}, report_begun, false},
    {{"SUMMARY: ", "SUMMARY: \\w+Sanitizer"}, report_ended, true},
    {{"Thread ", "\\bThread (?:\\d+\\.)?(\\d{1,9}) \\(((?:Thread|LWP|process) .*)"},
     gdb_thread_heading,
     false},
    {{"[Current thread", "\\[Current thread is (?:\\d+\\.)?(\\d{1,9}) (.*)"},
     gdb_current_thread,
     false},
    {{"[Switching to thread", "\\[Switching to thread (?:\\d+\\.)?(\\d{1,9}) (.*)"},
     gdb_thread_command,
     false},
    {{"[Switching to ", "\\[Switching to ((?:Thread|LWP|process) .*)"},
     gdb_switched_to_crash,
     false},
    {{" received signal ",
      "\\b(?:Program|Thread (?:\\d+\\.)?(\\d{1,9})(?: \".*\")?) received signal (SIG\\w+)"},
     gdb_signal_received,
     false},
    {{"terminated with signal ", "\\bProgram terminated with signal (SIG\\w+)"},
     named_signal,
     false},
    {{"terminated with signal ", "\\bProgram terminated with signal (\\d\\d?),"},
     numbered_signal,
     false},
    {{"Signal: ", "\\bSignal: (\\d\\d?) \\([A-Z0-9]+\\)"}, numbered_signal, false},
    {{"thread #", "(\\* )?thread #(\\d{1,9})(?:[,:] tid = (\\w+))?(?:$|, (?:.*stop reason = "
                  "(?:signal )?(SIG\\w+)(.*))?)"},
     lldb_thread_heading,
     false},
    {{"TID ", "\\bTID (\\d{1,9}):$"}, elfutils_thread_heading, false},
    {{"Stack trace of thread ", "Stack trace of thread (\\d{1,9}):"},
     elfutils_thread_heading,
     false},
    {{"PID", "\\bPID:? (\\d{1,9}) (?:- core|- process|\\()"}, process_heading, false},
    {{" of user ", "\\bProcess (\\d{1,9}) \\(.*\\) of user"}, process_heading, false},
    {{"rocess ", "(?:^process|\\bProcess) (\\d{1,9})(?:$| stopped)"}, process_id, false},
    {{"Reading symbols from ", "Reading symbols from (.+?)\\.\\.\\."}, executable, false},
    {{"Starting program: ", "Starting program: (\\S+)"}, executable, false},
    {{" launched: ", " launched: '(.+)' \\((\\w+)\\)"}, executable, false},
    {{"Executable: ", "\\bExecutable: (/.+)"}, executable, false},
    {{"Current executable set to ", "Current executable set to '(.+)' \\((\\w+)\\)"},
     executable,
     false},
    {{"target create ", "target create \"([^\"]+)\""}, executable, false},
    {{"Core was generated by `", "Core was generated by `([^ ']+?):?(?:[ ']|$)"}, command, false},
    {{"Core file ", "Core file '.*' \\((\\w+)\\) was loaded"}, architecture, false},
    {{" 0x", "(?<!\\w)" ADDRESS " +" ADDRESS " +0x[0-9a-f]+ +0x[0-9a-f]+(?: +([-r][-w][-x][ps]))?"
             "(?: +(\\S.*))?$"},
     mapping,
     true},
    {{" Yes", ADDRESS " +" ADDRESS " +Yes(?: \\(\\*\\))?(x){0} +(\\S.*)$"}, mapping, true},
    {{"si_code = ", "\\bsi_code = (-?\\d{1,9})"}, signal_info, true},
    {{"si_addr = ", "\\bsi_addr = " ADDRESS}, signal_address, true},
    {{"si_addr", "\\$_siginfo\\S*si_addr$"}, address_asked, true},
    {{"$", "\\$\\d+ = (?:\\(void \\*\\) )?" ADDRESS "$"}, value_printed, true},
    {{"(More stack frames follow", ""}, stack_cut, true},
    {{"shown max number of frames", ""}, stack_cut, true},
    {{"Backtrace stopped: ", "Backtrace stopped: (.*)"}, stack_stopped, true},
};

/* eu-stack gives a frame's source on a line of its own. */
static bool read_source_line(struct session *session, const char *body)
{
    const struct printed_frame *latest = session->latest;
    if (!latest || latest->dialect != DIALECT_ELFUTILS || latest->frame.path || *body != ' ')
        return false;
    body += strspn(body, " ");
    return !strchr(body, ' ') && strchr(body, '.') &&
           frame_read_source(body, &session->latest->frame, session->arena);
}

void notices_read(struct session *session, const char *line, const char *body)
{
    if (read_source_line(session, body)) {
        session->end = session->line_end;
        return;
    }
    struct groups groups;
    for (size_t i = 0; i < COUNT_OF(notices) && !session->closed; i++) {
        if (!patterns_match(session->patterns, &notices[i].pattern, line, &groups))
            continue;
        notices[i].read(session, groups.text);
        if (notices[i].follows_frames && session->latest && !session->frames_are_stale)
            session->end = session->line_end;
    }
}
