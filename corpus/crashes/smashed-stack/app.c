/* usage: app text|zeros|unmapped [fault]
 * A copy runs over a return address. With `fault` the program dies before it returns. */
#include "scenario.h"

OPAQUE void fill(void *buffer, unsigned long word, int and_fault)
{
    for (int i = 0; i < 12; i++)
        ((volatile unsigned long *)buffer)[i] = word;
    if (and_fault)
        *(volatile int *)0x10 = 1;
}

/* Returns before the crash, and leaves its return addresses on the stack. */
OPAQUE int warm_up(int depth)
{
    return depth > 0 ? warm_up(depth - 1) + 1 : 0;
}

OPAQUE void read_name(unsigned long word, int and_fault)
{
    char name[16];
    fill(name, word, and_fault);
}

OPAQUE void read_record(unsigned long word, int and_fault)
{
    volatile char untouched[512];
    untouched[511] = 0;
    read_name(word, and_fault);
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "text";
    unsigned long word = strcmp(how, "zeros") == 0      ? 0
                         : strcmp(how, "unmapped") == 0 ? 0x41414141
                                                        : 0x4141414141414141;
    warm_up(40);
    read_record(word, argc > 2);
    return 0;
}
