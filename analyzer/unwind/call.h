/* The call instruction that a return address follows. Addresses have bit 0 set for Thumb. */
#ifndef COREWISE_UNWIND_CALL_H
#define COREWISE_UNWIND_CALL_H

#include "process/process.h"

enum call_kind {
    CALL_NONE,
    CALL_UNREADABLE, /* the code is in neither the core nor a binary */
    CALL_INDIRECT,
    CALL_DIRECT,
};

struct call {
    enum call_kind kind;
    uint64_t target; /* of a direct one, beyond any PLT stub */
};

struct call call_before(struct process *process, uint64_t return_address);

#endif
