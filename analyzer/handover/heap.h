/* Walks the whole heap, for `corewise heap`. */
#ifndef COREWISE_HANDOVER_HEAP_H
#define COREWISE_HANDOVER_HEAP_H

#include "model/heap.h"
#include "pipeline/analyzer.h"

/* In the crash's arena. Fails where the allocator is not one that can be walked. */
bool heap_summarise(const struct subject *subject, struct heap_summary *summary, struct error *err);

#endif
