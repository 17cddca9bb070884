/* What the crashed thread's variables and last instructions show of a use after free. */
#ifndef COREWISE_FACTS_HEAP_STALE_H
#define COREWISE_FACTS_HEAP_STALE_H

#include "frames/subject.h"
#include "runtimes/heap/heap.h"

/* `refused` says that the allocator itself stopped the process. */
void provide_stale_uses(const struct subject *subject, struct heap *heap, bool refused);

#endif
