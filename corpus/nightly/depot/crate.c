#include "crate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long blocks_out;

static __attribute__((noreturn, cold)) void broken(const char *file, int line, const char *claim)
{
    fprintf(stderr, "%s:%d: %s\n", file, line, claim);
    abort();
}

#define CLAIM(claim) ((claim) ? (void)0 : broken(__FILE__, __LINE__, #claim))

void heap_return(void *memory, const char *owner)
{
    if (getenv("DEPOT_TRACE"))
        fprintf(stderr, "%s returns %p\n", owner, memory);
    free(memory);
    blocks_out--;
}

char *text_clone(const char *text)
{
    size_t size = strlen(text) + 1;
    char *clone = malloc(size);
    return clone ? memcpy(clone, text, size) : NULL;
}

struct crate *crate_new(size_t size)
{
    struct crate *crate = calloc(1, sizeof *crate);
    crate->size = size;
    crate->bytes = malloc(size);
    blocks_out += 2;
    return crate;
}

void crate_dispose(struct crate *crate)
{
    free(crate);
}

void crate_fill(struct crate *crate, const void *data, size_t size)
{
    memcpy(crate->bytes, data, size);
}

size_t crate_count(const struct crate *first, size_t expected)
{
    size_t bytes = 0;
    for (size_t i = 0; i < expected; i++, first = first->next)
        bytes += first->size;
    return bytes;
}

int crate_relabel(struct crate *crate, int revision)
{
    char label[64];
    snprintf(label, sizeof label, "%zu-r%d", strlen(crate->label), revision);
    return puts(label);
}

void crate_seal(struct crate *crate, int seal)
{
    CLAIM(seal < 0);
    crate->size = 0;
}

void crate_weigh(struct crate *crate, int grams)
{
    CLAIM((size_t)grams == crate->size + 100000);
    crate->size++;
}
