/* usage: app null|vdso|fiber */
#include <time.h>
#include <ucontext.h>

#include "scenario.h"

OPAQUE void store(int *where)
{
    *where = 1;
}

OPAQUE void update(void)
{
    store(NULL);
}

/* The coarse clock is read in the vDSO itself, whatever the machine's clock source. */
OPAQUE void read_clock(void)
{
    struct timespec *volatile nowhere = NULL;
    clock_gettime(CLOCK_REALTIME_COARSE, nowhere);
}

OPAQUE void start_fiber(void)
{
    static char stack[64 * 1024];
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){stack, 0, sizeof stack};
    fiber.uc_link = NULL;
    makecontext(&fiber, update, 0);
    setcontext(&fiber);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"null", update}, {"vdso", read_clock}, {"fiber", start_fiber}, {NULL, NULL}};
    return run_scenario(scenarios, argc, argv);
}
