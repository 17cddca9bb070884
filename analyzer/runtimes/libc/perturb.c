#include "runtimes/libc/perturb.h"

#include <stdlib.h>

#include "process/environment.h"

/* The strings are searched as bytes, since some versions cut the tunables apart where they lie. */
static unsigned long setting(struct bytes strings, const char *name, struct arena *arena)
{
    enum { LONGEST_NUMBER = 16 };
    const char *text = (const char *)strings.data, *end = text + strings.size;
    for (const char *at = text; at && (at = memmem(at, (size_t)(end - at), name, strlen(name)));
         at++) {
        const char *value = at + strlen(name);
        if (at == text || strchr(":=", at[-1]))
            return strtoul(
                arena_substring(arena, value, smaller_of((size_t)(end - value), LONGEST_NUMBER)),
                NULL, 0);
    }
    return 0;
}

const char *perturb_filling_with(struct process *process, uint8_t byte)
{
    struct bytes strings = environment_at_start(process);
    if (strings.size == 0)
        return NULL;
    unsigned long perturb = setting(strings, "glibc.malloc.perturb=", process->arena);
    if (perturb == 0)
        perturb = setting(strings, "MALLOC_PERTURB_=", process->arena);
    if (perturb == 0 || perturb > UINT8_MAX)
        return NULL;
    return byte == perturb ? "free" : byte == (perturb ^ UINT8_MAX) ? "malloc" : NULL;
}
