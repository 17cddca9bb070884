/* What one instruction does to the stack and to the flow of control, in terms that are the same for
 * every CPU. Only moves, sums, and loads and stores of whole words are spelt out, which is all that
 * prologues and epilogues are made of. */
#ifndef COREWISE_ARCH_EFFECTS_H
#define COREWISE_ARCH_EFFECTS_H

#include "arch/arch.h"

enum flow {
    FLOW_NEXT,
    FLOW_SYSCALL,
    FLOW_CALL, /* the return address that it pushes is not among its actions */
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_STOP,
};

/* The actions all read the registers as they were before the instruction. */
struct effects {
    unsigned size;
    enum flow flow;
    bool conditional;
    unsigned governs; /* how many of the next instructions it makes conditional: Thumb's IT */
    bool has_target;
    uint64_t target; /* with bit 0 set for Thumb code */
    uint64_t lost;   /* one bit for each slot that it changes in some other way */
    size_t action_count;
    struct action actions[MOST_ACTIONS];
};

/* False if the bytes are too few, or no instruction. */
bool effects_decode(const struct arch *arch, const struct code *code, struct effects *effects);

/* The sizes that a call can have, likeliest first and ended by 0. */
const uint8_t *effects_call_sizes(const struct arch *arch);

#endif
