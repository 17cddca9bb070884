/* Follows every path from one instruction on, symbolically, visiting each instruction once. Calls
 * are stepped over. Addresses of code here have bit 0 set for Thumb. */
#ifndef COREWISE_CODE_EXPLORE_H
#define COREWISE_CODE_EXPLORE_H

#include "code/symbolic.h"
#include "process/process.h"

struct code_path {
    uint64_t address; /* of the next instruction */
    unsigned length;
    unsigned governed; /* how many of the next instructions are conditional */
    bool has_called;
    struct symbolic_value sp_at_call; /* at the latest one */
    struct symbolic_state state;
};

enum event {
    EVENT_INSTRUCTION, /* the path is about to run one */
    EVENT_CALLED,      /* it has come back from a call */
    EVENT_RETURNED,    /* to TARGET_SLOT */
    EVENT_JUMPED,      /* likewise, by an indirect jump */
    EVENT_LOST,        /* its next instruction could not be read or decoded */
};

struct exploration {
    struct process *process;
    uint64_t *budget; /* of instructions; counted down */
    /* Returns true to end the exploration. */
    bool (*watch)(void *data, enum event event, const struct code_path *path);
    void *data;
};

/* Whether `watch` ended it. Running out of budget is an EVENT_LOST. */
bool explore(const struct exploration *exploration, uint64_t start);

#endif
