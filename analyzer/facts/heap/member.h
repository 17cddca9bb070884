/* The struct in the heap that the bad pointer is a member of, and what became of its block. */
#ifndef COREWISE_FACTS_HEAP_MEMBER_H
#define COREWISE_FACTS_HEAP_MEMBER_H

#include "frames/subject.h"
#include "runtimes/heap/heap.h"

void provide_bad_member(const struct subject *subject, struct heap *heap);

#endif
