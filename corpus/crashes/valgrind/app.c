#include <assert.h>
#include <stdlib.h>
#include <string.h>

char *volatile text;
volatile long number;

#define APART __attribute__((noinline))

APART void shout(void)
{
    text[number] = 'A';
}
APART void measure(void)
{
    number = strlen(text) + 1;
}
APART void share(void)
{
    number = 100 / number;
}
APART void check(void)
{
    assert(number > 0);
}
APART long descend(long depth)
{
    return number += descend(depth + 1) + number;
}
APART void flood(void)
{
    for (int i = 0; i < 200; i++)
        text[i] = 'x';
}

int main(int argc, char **argv)
{
    const char *how = argv[argc - 1];
    text = !strcmp(how, "literal") ? "quiet" : !strcmp(how, "wild") ? (char *)0x123456789000 : NULL;
    if (!strcmp(how, "overrun")) {
        text = malloc(8);
        flood();
        for (int i = 0; i < 9; i++)
            text = malloc(8);
    } else if (!strcmp(how, "strlen")) {
        measure();
    } else if (!strcmp(how, "divide")) {
        share();
    } else if (!strcmp(how, "assert")) {
        check();
    } else if (!strcmp(how, "recurse")) {
        descend(0);
    } else {
        shout();
    }
    return (int)number;
}
