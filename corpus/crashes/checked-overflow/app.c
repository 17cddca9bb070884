/* A sum that does not fit an int. */
#include <limits.h>

static volatile int balance = INT_MAX;

__attribute__((noinline)) void add_interest(int interest)
{
    balance = balance + interest;
}

int main(int argc, char **argv)
{
    (void)argv;
    add_interest(argc);
    return 0;
}
