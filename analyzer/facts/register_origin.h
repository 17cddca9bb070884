/* Follows a register back through the instructions that ran just before some address. */
#ifndef COREWISE_FACTS_REGISTER_ORIGIN_H
#define COREWISE_FACTS_REGISTER_ORIGIN_H

#include "modules/process.h"

struct register_origin {
    bool has_value;
    uint64_t value; /* for a loaded one, what that memory holds now */
    bool loaded;    /* from `slot`, which is at some offset from `object` */
    uint64_t slot;
    uint64_t object;
    bool has_terms; /* it is the sum of two terms, the second of which may be a constant */
    struct term {
        uint64_t value;
        bool is_variable; /* as loaded or passed in, with nothing done to it */
    } terms[2];
    int entry_register; /* the function was entered with the value here; or NO_REGISTER */
};

/* `registers` are those known just before the instruction at `address`. */
struct register_origin register_origin_find(struct process *process, uint64_t address,
                                            const struct registers *registers, int slot);

#endif
