/* A recursion that keeps no frame pointers, under a function that does. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

#include "scenario.h"

volatile long sink;

OPAQUE long descend(long depth)
{
    volatile long locals[8];
    locals[0] = depth;
    return descend(depth + 1) + locals[0];
}

OPAQUE void evaluate(int size)
{
    volatile char scratch[size];
    scratch[0] = 1;
    sink = descend(scratch[0]);
}

/* As LLVM's handler does, so that the core has the first signal's details. */
static void send_again(int number, siginfo_t *info, void *context)
{
    (void)context;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
}

static void plain(void)
{
    evaluate(16);
    sink++;
}

static void sent_again(void)
{
    static char memory[64 * 1024];
    stack_t stack = {memory, 0, sizeof memory};
    struct sigaction action = {.sa_sigaction = send_again,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
    sigaltstack(&stack, NULL);
    sigaction(SIGSEGV, &action, NULL);
    plain();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"plain", plain}, {"sent-again", sent_again}, {0}};
    return run_scenario(scenarios, argc, argv);
}
