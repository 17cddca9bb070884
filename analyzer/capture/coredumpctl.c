#include "capture/coredumpctl.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"

/* `pid` may be NULL. */
static bool ask(const char *verb, const char *pid, time_t since, int stream, int output,
                struct arena *arena)
{
    const char *from = arena_format(arena, "--since=@%lld", (long long)since);
    const char *words[] = {"coredumpctl", "--no-pager", "--no-legend", from, verb, pid, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&actions, output, stream);
    pid_t child = 0;
    int failure = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 1;
    while (!failure && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

/* A row is "Fri 2025-01-03 12:00:00 UTC PID UID GID SIG COREFILE EXE", in every version. */
static const char *pid_in_row(const char *row, struct arena *arena)
{
    for (const char *at = row; *(at += strspn(at, " \t"));) {
        size_t length = strcspn(at, " \t");
        if (strspn(at, "0123456789") == length)
            return arena_substring(arena, at, length);
        at += length;
    }
    return NULL;
}

/* What `coredumpctl list` writes to that stream. */
static char *listing(time_t since, int stream, struct arena *arena)
{
    struct error ignored;
    struct stat status = {0};
    SCOPED(file_close) const int fd = file_open_temporary(&ignored);
    if (fd >= 0) {
        ask("list", NULL, since, stream, fd, arena);
        fstat(fd, &status);
    }
    size_t size = (size_t)smaller_of((uint64_t)status.st_size, LIMIT_TEXT_SIZE);
    char *text = ARENA_ARRAY(arena, char, size + 1);
    file_read_at(fd, 0, text, size);
    return text;
}

/* Its status is the same as for no crashes. It goes on "were found", or "were opened". */
bool coredumpctl_has_journal(struct arena *arena)
{
    return !strstr(listing(time(NULL), STDERR_FILENO, arena), "No journal files");
}

struct string_list coredumpctl_list(time_t since, struct arena *arena)
{
    struct string_list pids = {0};
    char *rows = listing(since, STDOUT_FILENO, arena);
    for (const char *row; (row = strsep(&rows, "\n"));) {
        const char *pid = pid_in_row(row, arena);
        if (pid)
            string_list_add(&pids, pid, arena);
    }
    string_list_sort_unique(&pids);
    return pids;
}

bool coredumpctl_dump(const char *pid, time_t since, int fd, struct arena *arena)
{
    return ask("dump", pid, since, STDOUT_FILENO, fd, arena);
}
