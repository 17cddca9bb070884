/* stopwatch SECONDS COMMAND...: runs a command with its output discarded, and prints its exit
 * status, wall and CPU time in seconds, and peak memory in KiB.
 *
 * A child inherits its parent's peak memory, so one started by Python could never show less than
 * Python's own. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t child;

static void stop_child(int number)
{
    (void)number;
    kill(child, SIGKILL);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    int sink = open("/dev/null", O_RDWR);
    if (argc < 3 || sink < 0)
        return 2;
    double start = now();
    child = fork();
    if (child < 0)
        return 2;
    if (child == 0) {
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            dup2(sink, fd);
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stop_child, .sa_flags = SA_RESTART}, NULL);
    alarm((unsigned)strtoul(argv[1], NULL, 10));
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        return 2;
    double wall = now() - start;
    printf("%d %f %f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), wall,
           seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), usage.ru_maxrss);
    return 0;
}
