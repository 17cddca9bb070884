/* Crashes, and has Crashpad's handler write a minidump first. With -DLIBRARY it is libscale.so.
 * usage: reporter HANDLER null|check|overflow */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int weigh(const int *parcel, const char *label);

#ifdef LIBRARY
int weigh(const int *parcel, const char *label)
{
    return *parcel + *label;
}
#else
static const char *handler;
static char option[64], spare_stack[1 << 16];
static struct __attribute__((packed)) {
    uint64_t info, context;
    int32_t thread;
} exception;

static void report(int number, siginfo_t *info, void *context)
{
    exception.info = (uintptr_t)info;
    exception.context = (uintptr_t)context;
    exception.thread = gettid();
    if (fork() == 0)
        execl(handler, handler, "--database=reports", "--annotation=customer=Müller & <Sons>",
              option, (char *)NULL);
    wait(NULL);
    signal(number, SIG_DFL);
    raise(number);
}

static void check_stock(int count)
{
    if (count < 0)
        __asm__("int3; ud2");
}

static int descend(int depth)
{
    return descend(depth + 1) + 1;
}

int main(int argc, char **argv)
{
    const struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (argc != 3)
        return 2;
    handler = argv[1];
    snprintf(option, sizeof option, "--trace-parent-with-exception=%p", (void *)&exception);
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    if (strcmp(argv[2], "check") == 0)
        check_stock(-1);
    if (strcmp(argv[2], "overflow") == 0)
        return descend(0);
    return weigh(NULL, getenv("TOKEN"));
}
#endif
