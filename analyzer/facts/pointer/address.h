/* The parts of provide_address(). Each is for a fault that has an address. */
#ifndef COREWISE_FACTS_POINTER_ADDRESS_H
#define COREWISE_FACTS_POINTER_ADDRESS_H

#include "facts/fault/fault.h"

/* A call of memcpy or its kin that faulted. */
struct copy_call {
    bool has_length;
    uint64_t length;
    uint64_t buffers[2]; /* those of its buffers that are known */
    int registers[2];    /* in which they were passed; or NO_REGISTER */
    size_t buffer_count;
};

/* These two fill in the fault's pointer, which the others use. */
void provide_pointer_name(const struct subject *subject);
void provide_copy_call(const struct subject *subject, struct copy_call *copy);
void provide_pointer(const struct subject *subject);
void provide_virtual_call(const struct subject *subject);
void provide_edge(const struct subject *subject, const struct copy_call *copy);
void provide_nearest(const struct subject *subject);
void provide_foreign_block(const struct subject *subject);
void provide_released(const struct subject *subject);

#endif
