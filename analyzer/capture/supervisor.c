#include "capture/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "capture/core_gathering.h"

/* A short command is looked at often, since its whole life may fall between two looks. */
enum { SHORTEST_PAUSE_MS = 1, LONGEST_PAUSE_MS = 50, LOOKS_PER_MS_OF_PAUSE = 20 };

void supervisor_allow_cores(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (setrlimit(RLIMIT_CORE, &limit) != 0 && getrlimit(RLIMIT_CORE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_CORE, &limit);
    }
}

/* What the command gets back of this process's own state. */
struct inheritance {
    sigset_t mask;
    struct rlimit files;
};

/* Every core that is found holds a descriptor. Gives the limit as it was. */
static struct rlimit allow_many_files(void)
{
    struct rlimit usual = {0};
    if (getrlimit(RLIMIT_NOFILE, &usual) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){usual.rlim_max, usual.rlim_max});
    return usual;
}

/* Gives the child's pid, or -1. A pipe that closes unwritten says that exec succeeded. */
static pid_t start(char *const *words, const char *token, const struct inheritance *usual,
                   int *exec_error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &usual->mask, NULL);
        setrlimit(RLIMIT_NOFILE, &usual->files);
        setenv(PROCESS_TREE_VARIABLE, token, 1);
        execvp(words[0], words);
        int error = errno;
        file_write_all(report[1], &error, sizeof error);
        _exit(EXIT_FAILURE);
    }
    close(report[1]);
    if (child > 0 && read(report[0], exec_error, sizeof *exec_error) <= 0)
        *exec_error = 0;
    close(report[0]);
    return child;
}

/* The terminal's signals reach the whole process group by themselves. */
static void pass_signals_on(int signals, pid_t child)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) == sizeof info)
        if (info.ssi_signo != SIGCHLD && (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
            kill(child, (int)info.ssi_signo);
}

/* Orphans become ours, so that they are still known as the command's. */
static bool reap(struct core_search *search, pid_t child, int *wait_status)
{
    bool ended = false;
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        core_search_note_end(search, pid, status);
        if (pid == child)
            *wait_status = status;
        ended |= pid == child;
    }
    return ended;
}

static void attend(struct core_search *search, pid_t child, int signals, int *wait_status)
{
    struct pollfd source = {.fd = signals, .events = POLLIN};
    for (uint64_t looks = 0; !reap(search, child, wait_status);) {
        uint64_t pause =
            smaller_of(SHORTEST_PAUSE_MS + looks / LOOKS_PER_MS_OF_PAUSE, LONGEST_PAUSE_MS);
        if (clock_milliseconds() - search->looked_at >= pause) {
            core_search_look(search);
            looks++;
        }
        poll(&source, 1, (int)pause);
        pass_signals_on(signals, child);
    }
}

bool supervisor_run(struct string_list command, struct string_list reserved, struct arena *arena,
                    struct supervised *result, struct error *err)
{
    static const int attended[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    *result = (struct supervised){0};
    char **words = ARENA_ARRAY(arena, char *, command.count + 1);
    for (size_t i = 0; i < command.count; i++)
        words[i] = arena_string(arena, command.items[i]);
    struct inheritance usual = {.files = allow_many_files()};
    SCOPED(core_search_close) struct core_search search = core_search_open(command, arena);

    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < COUNT_OF(attended); i++)
        sigaddset(&mask, attended[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &mask, &usual.mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    SCOPED(file_close) const int signals = signalfd(-1, &mask, SFD_NONBLOCK | SFD_CLOEXEC);
    pid_t child = signals < 0 ? -1 : start(words, search.variable, &usual, &result->exec_error);
    if (child < 0) {
        error_from_errno(err, ERROR_USAGE, words[0]);
    } else {
        process_tree_add(&search.tree, child);
        attend(&search, child, signals, &result->wait_status);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    /* The Ctrl-C that ended the command should not end the report too. */
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) > 0;)
        continue;
    sigprocmask(SIG_SETMASK, &usual.mask, NULL);
    if (child > 0 && !result->exec_error)
        result->findings = core_gathering_run(&search, result->wait_status != 0, reserved);
    return child > 0;
}
