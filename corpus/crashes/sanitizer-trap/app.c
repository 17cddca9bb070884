#include <limits.h>

int table[4];

int main(int argc, char **argv)
{
    (void)argv;
    return argc > 1 ? INT_MAX - 1 + argc : table[argc + 8];
}
