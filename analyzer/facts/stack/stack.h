/* What the parts of provide_stack() share. */
#ifndef COREWISE_FACTS_STACK_STACK_H
#define COREWISE_FACTS_STACK_STACK_H

#include "facts/fault/fault.h"

/* A stack that ran out. All of it from `low` to `high` was in use. */
struct overflow {
    const struct mapping *mapping;
    uint64_t low, high;
    size_t largest_frame;  /* its index */
    uint64_t largest_size; /* 0 when no frame could be measured */
};

void provide_stack_damage(const struct subject *subject);
void provide_fall(const struct subject *subject);

uint64_t stack_percentage(const struct overflow *overflow, uint64_t size);

#endif
