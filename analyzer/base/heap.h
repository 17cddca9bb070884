/* Heap memory for what outlives an arena. Nothing here returns NULL: running out ends the process.
 */
#ifndef COREWISE_BASE_HEAP_H
#define COREWISE_BASE_HEAP_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/compiler.h"

/* The status that the process then ends with, by which a worker's parent knows the cause. */
enum { HEAP_EXHAUSTED_STATUS = 71 };

/* Ends it by quick_exit(), so that a handler may first say why. */
_Noreturn void heap_exhausted(void);
/* For a library that gives the same failure for "not there" as for "no memory". Clear errno before
 * the call, and pass whether it succeeded, which is returned. */
bool heap_unless_exhausted(bool succeeded);
void *heap_zeroed(size_t count, size_t size);
void *heap_resize(void *memory, size_t count, size_t size);

/* For SCOPED(free), on a pointer of any type. */
static inline void free_scoped(void *held)
{
    free(*(void **)held);
}

#endif
