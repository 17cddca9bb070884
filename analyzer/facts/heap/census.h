/* What fills the heap. */
#ifndef COREWISE_FACTS_HEAP_CENSUS_H
#define COREWISE_FACTS_HEAP_CENSUS_H

#include "frames/subject.h"
#include "runtimes/heap/heap.h"

/* Opens the heap, and gives its summary the largest groups of blocks. The caller closes it. */
struct heap *census_take(const struct subject *subject, uint64_t most_bytes);
/* The crashed thread, unless the process was only stopped. */
const struct dump_thread *census_failed_thread(const struct subject *subject);

#endif
