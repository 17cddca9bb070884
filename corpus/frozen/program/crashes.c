/* One program with many ways to crash: crashes MODE. Every function that a test expects to see in
 * a stack is kept out of line and does something after its call, so that it keeps its frame. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "crashes.h"

struct account {
    char owner[72];
    int balance;
};

volatile int steps;
static struct account *volatile no_account;
static void (*volatile no_callback)(int);
static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

FRAME static void credit(struct account *account, int amount)
{
    account->balance = amount; /* null write */
}

FRAME void settle(int amount)
{
    credit(no_account, amount);
    steps++;
}

FRAME static int balance_of(const struct account *account)
{
    return account->balance; /* null read */
}

FRAME static void audit(int amount)
{
    steps = balance_of(no_account) + amount;
}

FRAME static void withdraw(int amount)
{
    assert(amount < 0);
    steps++;
}

FRAME static void descend(int depth)
{
    volatile char level[40];
    level[0] = (char)depth;
    if (depth > 0)
        descend(depth + 1);
    steps += level[0];
}

FRAME static void notify(int amount)
{
    no_callback(amount); /* null call */
    steps++;
}

FRAME static void give_up(int amount)
{
    if (amount > 0)
        __builtin_trap();
}

FRAME static void pause_here(int amount)
{
#if defined __x86_64__ || defined __i386__
    __asm__ volatile("int3");
#elif defined __aarch64__
    __asm__ volatile("brk #0");
#elif defined __arm__
    __asm__ volatile(".inst.n 0xde01");
#elif defined __riscv
    __asm__ volatile("ebreak");
#elif defined __powerpc64__
    __asm__ volatile("twge 2, 2");
#elif defined __s390x__
    __asm__ volatile(".short 1");
#endif
    steps += amount;
}

FRAME static void credit_tagged(int amount)
{
    credit((struct account *)((uintptr_t)0x5a << (8 * sizeof(uintptr_t) - 8)), amount);
    steps++;
}

FRAME static void on_fault(int number)
{
    raise(number);
    steps++;
}

FRAME static void on_fault_with_info(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    abort();
}

FRAME static void settle_under_handler(int amount)
{
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = on_fault_with_info, .sa_flags = SA_SIGINFO},
              NULL);
    settle(amount);
    steps++;
}

FRAME static void settle_under_plain_handler(int amount)
{
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND | SA_NODEFER},
              NULL);
    settle(amount);
    steps++;
}

/* The signal is blocked while the handler raises it, so it arrives once the handler has returned.
 */
FRAME static void settle_under_returning_handler(int amount)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_RESETHAND}, NULL);
    settle(amount);
    steps++;
}

static pthread_t start_thread(void *(*function)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_create(&thread, &attributes, function, NULL);
    return thread;
}

FRAME static void *worker(void *unused)
{
    usleep(200000); /* until the main thread waits */
    settle(5);
    steps++;
    return unused;
}

FRAME static void settle_in_thread(int amount)
{
    pthread_join(start_thread(worker), NULL);
    steps += amount;
}

FRAME static void *post_entry(void *unused)
{
    pthread_mutex_lock(&ledger);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&journal);
    return unused;
}

FRAME static void *replay_journal(void *unused)
{
    pthread_mutex_lock(&journal);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&ledger);
    return unused;
}

FRAME static void hang_until_killed(int amount)
{
    if (fork() == 0) {
        sleep(2);
        _exit(kill(getppid(), SIGQUIT));
    }
    signal(SIGQUIT, SIG_DFL);
    pthread_barrier_init(&both_hold_one, NULL, 2);
    start_thread(post_entry);
    pthread_join(start_thread(replay_journal), NULL);
    steps += amount;
}

static const struct {
    const char *name;
    void (*crash)(int);
} modes[] = {
    {"null-write", settle},
    {"null-read", audit},
    {"assertion", withdraw},
    {"overflow", descend},
    {"null-call", notify},
    {"trap", give_up},
    {"breakpoint", pause_here},
    {"tagged", credit_tagged},
    {"handler", settle_under_handler},
    {"plain-handler", settle_under_plain_handler},
    {"returning-handler", settle_under_returning_handler},
    {"thread", settle_in_thread},
    {"deadlock", hang_until_killed},
    {"exception", load_ledger},
    {"no-tables", outer_without_tables},
};

FRAME static void dispatch(const char *mode)
{
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (strcmp(mode, modes[i].name) == 0)
            modes[i].crash(5);
    steps++;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        dispatch(argv[1]);
    return 2;
}
