/* Follows a register back through the instructions that ran just before some address. */
#ifndef COREWISE_CODE_ORIGIN_H
#define COREWISE_CODE_ORIGIN_H

#include "code/reading.h"

/* A word was read from `slot`, which is at some offset from `object`. */
struct load {
    uint64_t slot, object;
    uint64_t array; /* `object`, less any index that was added in a step of its own */
};

enum { LONGEST_LOAD_CHAIN = 3 };

struct register_origin {
    bool has_value;
    uint64_t value;                        /* for a loaded one, what that memory holds now */
    struct load loads[LONGEST_LOAD_CHAIN]; /* of the value, then of that load's object, and so on */
    size_t load_count;
    uint64_t array; /* that it was loaded from, at an index which is lost; or 0 */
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
/* The same in a function whose caller's registers are known, from which an argument that has been
 * overwritten since can be worked out again. */
struct register_origin register_origin_with_caller(struct process *process, uint64_t address,
                                                   const struct registers *registers, int slot,
                                                   const struct registers *caller);
/* The same for the word that the instruction at `address` reads from `memory`. */
struct register_origin register_origin_of_load(struct process *process, uint64_t address,
                                               const struct registers *registers,
                                               const struct memory_operand *memory);

/* Where the call that a frame is in went; or address 0. That of an indirect call is read again from
 * where it was kept, and may have changed since. */
struct code_address origin_callee(struct process *process, const struct registers *caller);

#endif
