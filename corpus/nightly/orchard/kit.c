#include "kit.h"

#include <stdarg.h>
#include <stdio.h>

volatile int season = 1;
int baskets_out;

static void curtain(void)
{
    fflush(NULL);
    abort();
}

void sorry(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    curtain();
    exit(1);
}

void enough(int code)
{
    fprintf(stderr, "stopping with code %d\n", code);
    abort();
}

void insist(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "expected %s\n", what);
        abort();
    }
}

void no_way(void)
{
    fputs("cannot happen\n", stderr);
    abort();
}

void toss(void *block)
{
    if (block)
        free(block);
    baskets_out--;
}

char *twin(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    if (!copy)
        sorry("out of memory");
    return memcpy(copy, text, size);
}

void basket_add(struct basket *basket, const void *bytes, size_t size)
{
    basket->bytes = realloc(basket->bytes, basket->used + size);
    memcpy(basket->bytes + basket->used, bytes, size);
    basket->used += size;
}
