/* usage: app BUG END [spin]
 * A worker's crash handler wakes the main thread and waits, or spins. The main thread then ends the
 * process in the way that END names. */
#define _GNU_SOURCE
#include <assert.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

static sem_t crashed;
static int spins;
static volatile int amount = -5;

OPAQUE void on_crash(int number)
{
    (void)number;
    sem_post(&crashed);
    for (;;)
        if (!spins)
            pause();
}

static void handle(int number)
{
    static char memory[64 * 1024];
    const stack_t stack = {memory, 0, sizeof memory};
    sigaltstack(&stack, NULL);
    const struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    sigaction(number, &action, NULL);
}

OPAQUE void credit(int *balance)
{
    *balance = 5;
}

OPAQUE void write_null(void)
{
    handle(SIGSEGV);
    credit(NULL);
}

OPAQUE void descend(void)
{
    descend();
    amount++;
}

OPAQUE void overflow(void)
{
    handle(SIGSEGV);
    descend();
}

OPAQUE void check_amount(void)
{
    handle(SIGABRT);
    assert(amount > 0);
}

/* No bug: this is how a collector's barrier, or a page that is loaded on demand, is met. */
OPAQUE void meet_barrier(void)
{
    handle(SIGSEGV);
    credit(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* Nor this: a collector stops threads so. */
OPAQUE void be_suspended(void)
{
    handle(SIGUSR1);
    raise(SIGUSR1);
}

OPAQUE void report_and_abort(void)
{
    signal(SIGABRT, SIG_DFL);
    abort();
}

OPAQUE void report_and_raise(void)
{
    raise_again(SIGSEGV);
}

OPAQUE void fail_a_check(void)
{
    assert(amount == 7);
}

static void await_watchdog(void)
{
    pid_t watched = getpid();
    if (fork() == 0)
        _exit(kill(watched, SIGABRT));
    pause();
}

int main(int argc, char **argv)
{
    static const struct scenario bugs[] = {{"null", write_null},
                                           {"overflow", overflow},
                                           {"assert", check_amount},
                                           {"barrier", meet_barrier},
                                           {"suspended", be_suspended}};
    static const struct scenario ends[] = {{"abort", report_and_abort},
                                           {"raise", report_and_raise},
                                           {"assert", fail_a_check},
                                           {"watchdog", await_watchdog},
                                           {NULL, NULL}};
    if (argc < 3)
        return 2;
    spins = argc > 3;
    sem_init(&crashed, 0, 0);
    pthread_t thread;
    for (size_t i = 0; i < sizeof bugs / sizeof *bugs; i++)
        if (strcmp(argv[1], bugs[i].name) == 0)
            pthread_create(&thread, NULL, worker, (void *)&bugs[i]);
    sem_wait(&crashed);
    usleep(200 * 1000); /* as writing a report would take */
    return run_scenario(ends, 2, argv + 1);
}
