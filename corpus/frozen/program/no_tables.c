/* Built with frame pointers or a back chain, and with no unwind tables or debug information. */
#include "crashes.h"

FRAME static void inner_without_tables(int amount)
{
    volatile char *scratch = __builtin_alloca((unsigned)amount * 16);
    scratch[0] = 1;
    settle(amount);
    steps += scratch[0];
}

FRAME void outer_without_tables(int amount)
{
    inner_without_tables(amount);
    steps++;
}
