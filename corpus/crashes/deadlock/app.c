/* Gets its threads stuck in the way that the first argument names, and then ends in the way that
 * the second one does. */
#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

pthread_mutex_t ledger;
struct {
    long balance;
    pthread_mutex_t lock;
} account;
pthread_rwlock_t catalogue = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;

static pthread_barrier_t both_hold_one;
static pthread_t first, second;
static const char *mode;
static volatile int steps;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

NOINLINE void *post_entry(void *unused)
{
    if (is("rwlock") || is("rwlock-reader"))
        pthread_rwlock_wrlock(&catalogue);
    else
        pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_hold_one);
    if (is("abandoned"))
        return unused;
    if (is("self"))
        pthread_mutex_lock(&ledger);
    else if (is("join"))
        pthread_join(second, NULL);
    else if (is("contention"))
        pause();
    else if (is("condition"))
        pthread_cond_wait(&work_ready, &ledger);
    else
        pthread_mutex_lock(&account.lock);
    steps++;
    return unused;
}

NOINLINE void *audit(void *unused)
{
    struct timespec tomorrow = {time(NULL) + 86400, 0};
    pthread_mutex_lock(&account.lock);
    pthread_barrier_wait(&both_hold_one);
    if (is("rwlock"))
        pthread_rwlock_wrlock(&catalogue);
    else if (is("rwlock-reader"))
        pthread_rwlock_rdlock(&catalogue);
    else if (is("timed"))
        pthread_mutex_timedlock(&ledger, &tomorrow);
    else if (is("condition"))
        pthread_cond_wait(&work_ready, &account.lock);
    else
        pthread_mutex_lock(&ledger);
    steps++;
    return unused;
}

static int count_threads_in_state(const char *states)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        char path[300], state = '?';
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (file && fscanf(file, "%*d %*s %c", &state) == 1 && strchr(states, state))
            count++;
        if (file)
            fclose(file);
    }
    closedir(tasks);
    return count;
}

static void wait_until_the_others_sleep(void)
{
    for (int quiet = 0; quiet < 3; usleep(2000))
        quiet = count_threads_in_state("RDt") == 1 ? quiet + 1 : 0;
}

static void on_alarm(int number)
{
    (void)number;
    abort();
}

NOINLINE void watchdog(const char *ending)
{
    wait_until_the_others_sleep();
    if (strcmp(ending, "abort") == 0)
        abort();
    if (strcmp(ending, "fault") == 0)
        *(volatile int *)(size_t)(steps * 0) = 1;
    if (strcmp(ending, "alarm") == 0) {
        signal(SIGALRM, on_alarm);
        pthread_kill(first, SIGALRM);
    } else if (strcmp(ending, "stop") == 0) {
        raise(SIGSTOP);
    } else if (fork() == 0) {
        kill(getppid(), SIGQUIT);
        _exit(0);
    }
    pause();
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    mode = argv[1];
    signal(SIGQUIT, SIG_DFL);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (is("recursive"))
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    if (is("robust"))
        pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    if (is("inherit"))
        pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&ledger, &kind);
    pthread_mutex_init(&account.lock, &kind);
    pthread_barrier_init(&both_hold_one, NULL, 2);
    pthread_create(&second, NULL, audit, NULL);
    pthread_create(&first, NULL, post_entry, NULL);
    watchdog(argv[2]);
    return 0;
}
