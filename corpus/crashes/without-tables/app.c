/* usage: app null|assertion|call [thread|handler|altstack]
 * Each layer has a shape that makes its frame hard to measure without unwind tables. */
#include <alloca.h>
#include <assert.h>

#include "scenario.h"

static void (*volatile ending)(int *);
static volatile int sink;

/* Returns before the crash, and leaves its return addresses on the stack. */
OPAQUE int warm_up(int depth)
{
    return depth > 0 ? warm_up(depth - 1) + 1 : 0;
}

OPAQUE void store(int *where)
{
    *where = 1;
}

OPAQUE void insist(int *where)
{
    assert(where != NULL);
}

OPAQUE void with_stale_locals(void)
{
    volatile char untouched[300];
    untouched[299] = 0;
    ending(NULL);
}

OPAQUE void with_switch(int choice)
{
    switch (choice) {
    case 0:
        sink += 3;
        break;
    case 1:
        sink *= warm_up(1);
        break;
    case 2:
        sink ^= 9;
        break;
    case 3:
        warm_up(30);
        with_stale_locals();
        break;
    case 4:
        sink <<= 1;
        break;
    case 5:
        sink -= warm_up(2);
        break;
    }
}

OPAQUE void with_alloca(int size)
{
    volatile char *room = alloca(size);
    room[0] = 3;
    with_switch(room[0]);
    room[1] = 0;
}

OPAQUE void with_alignment(void)
{
    _Alignas(64) volatile char aligned[64];
    aligned[0] = 100;
    with_alloca(aligned[0]);
}

OPAQUE void with_stack_arguments(long a, long b, long c, long d, long e, long f, long g, long h,
                                 long i)
{
    with_alignment();
    sink = a + b + c + d + e + f + g + h + i;
}

OPAQUE void never_returning(void)
{
    for (;;)
        with_stack_arguments(1, 2, 3, 4, 5, 6, 7, 8, sink);
}

OPAQUE void with_large_frame(void)
{
    volatile char large[70000];
    large[sink] = 0;
    warm_up(30);
    never_returning();
}

static void null(void)
{
    ending = store;
    with_large_frame();
}

static void assertion(void)
{
    ending = insist;
    with_large_frame();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"null", null}, {"assertion", assertion}, {"call", with_large_frame}, {NULL, NULL}};
    return run_scenario(scenarios, argc, argv);
}
