/* Finds the freed heap block that a bad pointer was read from. */
#ifndef COREWISE_FACTS_HEAP_FREED_H
#define COREWISE_FACTS_HEAP_FREED_H

#include "facts/fault/fault.h"
#include "runtimes/heap/heap.h"

/* `loads` led to the bad pointer; there may be none. */
void provide_freed_block(const struct subject *subject, struct heap *heap,
                         const struct load_chain *loads);

#endif
