#include "text/notices.h"

#include <stdlib.h>

#include "model/signal.h"

uint64_t number_of(const char *text)
{
    return text ? strtoull(text, NULL, string_starts_with(text, "0x") ? 16 : 10) : 0;
}

void notice_signal(struct session *session, const char *const *group)
{
    int number = (int)number_of(group[1]);
    session_note_signal(session, number ? number : signal_number(group[1]));
}

void notice_address(struct session *session, const char *const *group)
{
    session->has_address = true;
    session->address = number_of(group[1]);
}

void notice_process(struct session *session, const char *const *group)
{
    int64_t pid = (int64_t)number_of(group[1]);
    if (!session->pid || (pid != session->pid && !session_close_if_crashed(session)))
        session->pid = pid;
}

void notice_process_heading(struct session *session, const char *const *group)
{
    int64_t pid = (int64_t)number_of(group[1]);
    if (pid != session->pid && !session_close_if_crashed(session))
        session->pid = pid;
}

static void name_executable(struct session *session, const char *path, enum naming naming)
{
    if (naming > session->naming && !strstr(path, ".so") && !string_ends_with(path, ".debug")) {
        session->executable = path;
        session->naming = naming;
    }
}

void notice_executable(struct session *session, const char *const *group)
{
    name_executable(session, group[1], NAMED_BY_DEBUGGER);
    if (group[2])
        session->arch = group[2];
}

void notice_command(struct session *session, const char *const *group)
{
    name_executable(session, group[1], NAMED_BY_COMMAND);
}

void notice_core_opened(struct session *session, const char *const *group)
{
    (void)group;
    session_close_if_crashed(session);
}

void notice_paused(struct session *session, const char *const *group)
{
    (void)group;
    session->is_live |= !session_is_report(session);
}

void notice_stack_cut(struct session *session, const char *const *group)
{
    (void)group;
    session_end_stack(session, STOP_LIMIT);
}
