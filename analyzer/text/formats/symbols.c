/* backtrace_symbols(): "MODULE(NAME+0xOFFSET)[0xPC]", and the servers that print it. */
#include "text/notices.h"

/* A bare name is that of a program that was found through PATH. */
static void keep_bare_name(struct frame *frame, struct arena *arena)
{
    (void)arena;
    if (!frame->module_path)
        frame->module_path = frame->module;
}

static void fault_follows(struct session *session, const char *const *group)
{
    (void)group;
    session->shows_fault_next = !session->latest;
}

static void report_begun(struct session *session, const char *const *group)
{
    if (!session->latest || !session_close_if_crashed(session))
        notice_details(session, group);
}

/* A star marks the one that crashed. */
static void redis_thread(struct session *session, const char *const *group)
{
    if (!session->signal || (session->latest && session->format != &format_symbols))
        return;
    notice_thread(session, group);
    if (string_ends_with(group[0], "*"))
        session->crashed = session->listed;
}

static const struct frame_pattern frames[] = {
    /* These two overwrite their program's name with a title. */
    {{"[0x", "(?:(?<module>postgres):|(?<module>[\\w/.-]*(?:redis|valkey|keydb)-"
             "(?:server|sentinel)) )[^(]*\\((?:\\+0x(?<offset>" HEX ")|(?<function>.+?)"
             "(?:\\+(?<within>0x" HEX "|0))?)?\\) ?\\[0x(?<pc>" HEX ")\\]"},
     STRICT,
     NULL},
    {{"[0x", "(?<![^\\s\"])(?<source>[^\\s(]+:\\d+)\\((?:\\+0x(?<offset>" HEX ")|(?<function>.+?)"
             "(?:\\+(?<within>0x" HEX "|0))?)?\\) ?\\[0x(?<pc>" HEX ")\\]"},
     STRICT,
     NULL},
    {{"[0x", "(?:(?<number>\\d+): |(?<![^\\s\"\\]]))(?<module>[^\\s(\"\\[\\]]*)\\((?:\\+0x"
             "(?<offset>" HEX ")|(?<function>.+?)(?:\\+(?<within>0x" HEX "|0))?)?\\) ?\\[0x"
             "(?<pc>" HEX ")\\]"},
     STRICT,
     NULL},
    {{"[0x", "(?<![^\\s\"])(?<module>\\.?/[^\\s(\\[]+) ?\\[0x(?<pc>" HEX ")\\]$"}, STRICT, NULL},
    {{"[0x", "(?:^|\\s)(?<module>[\\w.-]*)\\[0x(?<pc>" HEX ")\\]$"}, LOOSE, NULL},
    /* Ceph's C functions. */
    {{"()", "(?:\\s(?<number>\\d+): |\\s\")(?<function>\\w+)\\(\\)(?:\",?)?$"}, LOOSE, NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    /* Redis and Valkey. */
    {{"crashed by signal: ", "crashed by signal: (?<signal>\\d+)(?:, si_code: (?<code>-?\\d+))?"},
     notice_crash,
     BEFORE_FRAMES},
    {{"Accessing address: ", "Accessing address: (?:(?<address>0x" HEX ")|\\((?<address>)nil\\))"},
     notice_details,
     BEFORE_FRAMES},
    {{"EIP:", "EIP:$"}, fault_follows, BEFORE_FRAMES},
    {{" ", "^(?<tid>\\d{1,9}) [\\w.:-]{1,16}(?<crashed> \\*)?$"}, redis_thread, BEFORE_FRAMES},
    /* Open MPI. */
    {{"Process received signal", ":(?<pid>\\d+)\\] \\*\\*\\* Process received signal"},
     report_begun,
     BEFORE_FRAMES},
    {{"] Signal: ", "\\] Signal: .* \\((?<signal>\\d+)\\)$"}, notice_crash, BEFORE_FRAMES},
    {{"] Signal code: ", "\\] Signal code: .*\\((?<code>-?\\d+)\\)$"},
     notice_details,
     BEFORE_FRAMES},
    {{"Failing at address: ",
      "Failing at address: (?:(?<address>0x" HEX ")|\\((?<address>)nil\\))"},
     notice_details,
     BEFORE_FRAMES},
    /* MySQL and MariaDB. */
    {{" got signal ", "(?<program>mysqld|mariadbd) got signal (?<signal>\\d+)"},
     notice_crash,
     BEFORE_FRAMES},
    {{", PID: ", "TRAP: .*, PID: (?<pid>\\d+)"}, report_begun, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_symbols = {
    .frames = frames,
    .notices = notices,
    .adjust = keep_bare_name,
    .is_own = true,
    .has_handler = true,
};
