#include "text/notices.h"

#include <ctype.h>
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
    session->clues.has_address = true;
    session->clues.address = number_of(group[1]);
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

uint64_t hex_of(const char *text)
{
    return text ? strtoull(text, NULL, 16) : 0;
}

struct meaning {
    const char *words;
    int number;
};

static int meaning_of(const char *text, const struct meaning *meanings)
{
    while (meanings->words && !strcasestr(text, meanings->words))
        meanings++;
    return meanings->number;
}

int signal_in(const char *text)
{
    static const struct meaning meanings[] = {
        {"segmentation", LINUX_SIGSEGV}, {"SEGV", LINUX_SIGSEGV},
        {"abort", LINUX_SIGABRT},        {"ABRT", LINUX_SIGABRT},
        {"bus", LINUX_SIGBUS},           {"floating", LINUX_SIGFPE},
        {"FPE", LINUX_SIGFPE},           {"ILL", LINUX_SIGILL},
        {"trap", LINUX_SIGTRAP},         {NULL, 0}};
    if (!text)
        return 0;
    if (isdigit((unsigned char)*text))
        return (int)smaller_of(number_of(text), LINUX_LAST_SIGNAL);
    return string_starts_with(text, "SIG") ? signal_number(text) : meaning_of(text, meanings);
}

static void read_code(struct trace_clues *clues, const char *text)
{
    static const struct meaning meanings[] = {{"not mapped", 1},
                                              {"not within mapped", 1},
                                              {"permissions", 2},
                                              {"divide by zero", 1},
                                              {"divide-by-zero", 1},
                                              {"Non-existent", 2},
                                              {"Illegal opcode", 1},
                                              {"General Protection", LINUX_SI_KERNEL},
                                              {NULL, 0}};
    const bool is_number = isdigit((unsigned char)*text) || *text == '-';
    clues->code = is_number ? (int)strtol(text, NULL, 0) : meaning_of(text, meanings);
    clues->has_code = is_number || clues->code;
}

void clues_add(struct trace_clues *clues, struct trace_clues more)
{
    clues->signal = clues->signal ? clues->signal : more.signal;
    if (clues->has_address || (!more.has_address && (clues->has_code || !more.has_code)))
        return;
    more.signal = clues->signal;
    *clues = more;
}

void notice_details(struct session *session, const char *const *group)
{
    struct trace_clues *clues = &session->clues;
    if (group[GROUP_CODE])
        read_code(clues, group[GROUP_CODE]);
    if (group[GROUP_ADDRESS]) {
        clues->has_address = true;
        clues->address = hex_of(group[GROUP_ADDRESS]);
    }
    if (group[GROUP_SP] && !clues->has_sp) {
        clues->has_sp = true;
        clues->sp = hex_of(group[GROUP_SP]);
    }
    if (group[GROUP_ACCESS])
        clues->access = tolower((unsigned char)*group[GROUP_ACCESS]) == 'w' ? "write" : "read";
    if (group[GROUP_PID] && !session->pid)
        session->pid = (int64_t)number_of(group[GROUP_PID]);
    if (group[GROUP_PROGRAM])
        name_executable(session, group[GROUP_PROGRAM], NAMED_BY_COMMAND);
}

void notice_crash(struct session *session, const char *const *group)
{
    session_note_signal(session, signal_in(group[GROUP_SIGNAL]));
    if (!session->closed)
        notice_details(session, group);
}

void notice_fault(struct session *session, const char *const *group)
{
    session->closed |=
        session->fault || session->has_died || (session->latest && session_has_crash(session));
    if (session->closed)
        return;
    notice_crash(session, group);
    const struct printed_frame fault = listing_frame_of(session->speaker, group, session->arena);
    if (fault.frame.pc || fault.frame.has_offset || group[GROUP_SIGNAL])
        session->fault = arena_copy(session->arena, &fault, sizeof fault);
    session->end = session->line_end;
}

void notice_listing(struct session *session, const char *const *group)
{
    notice_details(session, group);
    session->expected = session->speaker;
    session->continues = session->gap_had_address = false;
    session->gap = 0;
}

void notice_thread(struct session *session, const char *const *group)
{
    const uint64_t number = number_of(group[GROUP_NUMBER]);
    const int64_t tid = (int64_t)number_of(group[GROUP_TID]);
    notice_listing(session, group);
    session->listed =
        session_thread(session, number || tid ? number : session->thread_count + 1, tid);
    session->listed->state = group[GROUP_STATE];
    if (!session->crashed)
        session->crashed = session->listed;
}

void notices_place(struct session *session, struct trace_placement placement)
{
    *ARENA_PUSH(session->arena, session->placements.items, session->placements.count) = placement;
}
