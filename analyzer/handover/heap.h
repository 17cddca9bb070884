/* Walks the whole heap, for `corewise heap`. */
#ifndef COREWISE_HANDOVER_HEAP_H
#define COREWISE_HANDOVER_HEAP_H

#include "model/address.h"
#include "model/heap.h"
#include "pipeline/analyzer.h"

struct process;

/* In the crash's arena. Fails where the allocator is not one that can be walked. */
bool heap_summarise(const struct subject *subject, struct heap_summary *summary, struct error *err);

/* Gives each record that is in a heap its block, and that one's owner. */
void heap_describe_addresses(struct process *process, struct address_record *records, size_t count);

#endif
