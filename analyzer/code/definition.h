/* The one instruction that gave a register or a stack slot its value, on every way to another. */
#ifndef COREWISE_CODE_DEFINITION_H
#define COREWISE_CODE_DEFINITION_H

#include "code/function.h"

/* A register; or with a size, the memory at an offset from it. */
struct holder {
    int slot;
    int64_t offset;
    unsigned size;
};

enum definition_kind { DEFINED_UNKNOWN, DEFINED_AT_ENTRY, DEFINED_HERE };

struct definition {
    enum definition_kind kind; /* unknown too where different ones merge */
    const struct operation *at;
    bool has_action;
    struct action action;
    bool passes_branch; /* on the way from there */
    bool passes_stores; /* calls, or stores that could go anywhere */
};

/* `function` is that around `point`, and holds `use`. */
struct definition definition_of(struct process *process, struct code_address point,
                                const struct function *function, const struct operation *use,
                                struct holder holder);
/* Whether the function takes the address of a slot, or of one up to `reach` bytes below it. */
bool definition_may_escape(struct process *process, struct code_address point,
                           const struct function *function, struct holder holder, uint64_t reach);

#endif
