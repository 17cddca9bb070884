/* What any handler, shell or supervisor may say of a crash. None of it makes a text a crash. */
#include "model/signal.h"
#include "text/notices.h"

static void mentioned(struct session *session, const char *const *group)
{
    const int signal = signal_in(group[GROUP_SIGNAL]);
    if (!signal_dumps_core(signal))
        return;
    if (session->latest)
        session->closed |= session->format->has_handler && !session->fault;
    else if (session->has_died)
        session->closed = true;
    else
        session->clues.signal = signal;
}

static void detail(struct session *session, const char *const *group)
{
    if (!session->latest && !session->clues.has_address)
        notice_details(session, group);
}

static void ended(struct session *session, const char *const *group)
{
    const int signal = signal_in(group[GROUP_SIGNAL]);
    const int64_t pid = (int64_t)number_of(group[GROUP_PID]);
    const bool is_its_own =
        session->latest ? session->format->is_own : session->fault || last_words_are_fatal(session);
    if (!signal_dumps_core(signal) || !is_its_own || session->has_died ||
        (pid && session->pid && pid != session->pid))
        return;
    session->clues.signal = session->clues.signal ? session->clues.signal : signal;
    session->has_died = true;
    session->end = session->line_end;
}

static const struct notice notices[] = {
    {{"ignal", "(?i)(?:caught|received|got|fatal|handling|crashed with|exiting on)"
               "(?: fatal)? signal:? \\(?(?<signal>SIG[A-Z]+|\\d\\d?\\b|Segmentation"
               " fault|Aborted|Bus error|Floating point exception|Illegal instruction)"},
     mentioned,
     BEFORE_FRAMES},
    /* gdb in another language. */
    {{"SIG", "^[^#\"=]*\\b(?<signal>SIG(?:SEGV|ABRT|BUS|FPE|ILL|TRAP))(?: \\S+)?"
             " ?(?:[,(:]|\\xef\\xbc\\x8c|\\xe3\\x80\\x81)"},
     mentioned,
     BEFORE_FRAMES},
    {{"ault addr", "(?i)\\bfault addr(?:ess)?[ :=]+(?<address>0x" HEX ")"}, detail, BEFORE_FRAMES},
    {{"address", "(?i)\\b(?:SIGSEGV|segmentation fault|signal 11)\\b[^#]* (?:at|for|accessing)"
                 " address:? (?<address>0x" HEX ")"},
     detail,
     BEFORE_FRAMES},
    {{"Received signal 11 SEGV_", "Received signal 11 SEGV_\\w+ (?<address>" HEX ")$"},
     detail,
     BEFORE_FRAMES},
    {{"(core dumped)",
      "(?<signal>SIG[A-Z]+|\\d\\d?\\b|Segmentation fault|Aborted|Bus error|Floating"
      " point exception|Illegal instruction) +\\(core dumped\\)"},
     ended,
     BEFORE_FRAMES},
    {{"Aborted", "^(?<signal>Aborted)$"}, ended, BEFORE_FRAMES},
    {{" signal ", "(?:\\(PID (?<pid>\\d+)\\) was terminated by|terminated abnormally due"
                  " to|killed by|exited on) signal (?<signal>\\d+)"},
     ended,
     BEFORE_FRAMES},
    {{"Main process exited", "code=(?:dumped|killed), status=(?<signal>\\d+)/"},
     ended,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_prose = {
    .notices = notices,
};
