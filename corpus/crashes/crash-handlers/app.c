/* usage: app HANDLER [altstack|bare]
 * A write through a null pointer, under each kind of signal handler.
 *   altstack  the handler runs on a stack of its own, in the heap
 *   bare      it does not ask for a siginfo */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "scenario.h"

struct account {
    long reserved[9];
    long balance;
};

static int extra_flags = SA_SIGINFO;
static volatile int sink;

OPAQUE void credit(struct account *account)
{
    account->balance = 5;
}

OPAQUE void settle(void)
{
    credit(NULL);
}

static void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags | extra_flags};
    sigaction(number, &action, NULL);
}

OPAQUE void on_fault_raise(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

OPAQUE void on_signal_abort(int number)
{
    sink = number;
    signal(SIGABRT, SIG_DFL);
    abort();
}

OPAQUE void on_signal_fault(int number)
{
    *(volatile int *)(long)(number & 0x7000) = 1;
}

static void raises(void)
{
    handle(SIGSEGV, on_fault_raise, SA_NODEFER);
    settle();
}

static void returns(void)
{
    handle(SIGSEGV, on_fault_raise, 0);
    settle();
}

static void aborts(void)
{
    handle(SIGSEGV, on_signal_abort, 0);
    settle();
}

OPAQUE void on_fault_kill(int number)
{
    signal(number, SIG_DFL);
    kill(getpid(), number);
    pause();
}

static void kills(void)
{
    static const struct scenario in_thread = {"settle", settle};
    handle(SIGSEGV, on_fault_kill, 0);
    run_in_thread(&in_thread);
}

static void nested(void)
{
    handle(SIGABRT, on_fault_raise, SA_NODEFER);
    handle(SIGSEGV, abort_on_signal, 0);
    settle();
}

OPAQUE void on_fault_again(int number)
{
    if (++sink == 400)
        signal(number, SIG_DFL);
    on_signal_fault(number);
}

OPAQUE void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        settle();
}

static void runs_away(void)
{
    handle(SIGSEGV, on_fault_again, SA_NODEFER);
    descend(100);
}

static void deep(void)
{
    handle(SIGSEGV, on_signal_abort, 0);
    descend(1000);
}

OPAQUE int divide(int by)
{
    return sink / by;
}

static void division(void)
{
    handle(SIGFPE, on_signal_abort, 0);
    sink = divide(0);
}

OPAQUE void give_up(void)
{
    abort();
}

static void abort_handled(void)
{
    handle(SIGABRT, on_fault_raise, SA_NODEFER);
    give_up();
}

static char *volatile barrier;

static void on_barrier(int number)
{
    sink = number;
    mprotect(barrier, 1, PROT_READ | PROT_WRITE);
}

/* Survives one fault first, as a collector's write barrier does, so that the thread's record of its
 * last trap is a stale one. */
OPAQUE void spin(int timer)
{
    barrier = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, on_barrier, SA_RESETHAND);
    *(volatile char *)barrier = 1;
    const struct itimerval soon = {.it_value = {0, 2000}};
    setitimer(timer, &soon, NULL);
    for (;;)
        sink++;
}

static void watchdog(void)
{
    handle(SIGALRM, on_signal_abort, 0);
    spin(ITIMER_REAL);
}

static void profiler(void)
{
    handle(SIGPROF, on_signal_fault, 0);
    spin(ITIMER_PROF);
}

static void terminated(void)
{
    handle(SIGTERM, on_signal_abort, 0);
    kill(getpid(), SIGTERM);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"raises", raises},     {"returns", returns},   {"aborts", aborts},
        {"kills", kills},       {"nested", nested},     {"runs-away", runs_away},
        {"deep", deep},         {"division", division}, {"abort", abort_handled},
        {"watchdog", watchdog}, {"profiler", profiler}, {"terminated", terminated},
        {NULL, NULL},
    };
    for (int i = 2; i < argc; i++) {
        if (strcmp(argv[i], "bare") == 0)
            extra_flags &= ~SA_SIGINFO;
        if (strcmp(argv[i], "altstack") == 0) {
            const stack_t stack = {malloc(64 * 1024), 0, 64 * 1024};
            sigaltstack(&stack, NULL);
            extra_flags |= SA_ONSTACK;
        }
    }
    return run_scenario(scenarios, 2, argv);
}
