/* The instructions that may have given a register or a stack slot the value that it has at another.
 */
#ifndef COREWISE_CODE_DEFINITION_H
#define COREWISE_CODE_DEFINITION_H

#include "code/function.h"

/* A register; or with a size, the memory at an offset from it. */
struct holder {
    int slot;
    int64_t offset;
    unsigned size;
};

enum { MOST_DEFINITIONS = 8 };

struct definition {
    const struct operation *at; /* NULL when the function was entered with it */
    struct holder holder;       /* as it is named there */
    bool has_action;
    struct action action;
};

struct definitions {
    struct definition items[MOST_DEFINITIONS];
    size_t count;       /* 0 unless they are all known */
    bool passes_branch; /* on the way from one */
    bool passes_stores; /* calls, or stores that could go anywhere */
};

/* `function` is that around `point`, and holds `use`. */
struct definitions definitions_of(struct process *process, struct code_address point,
                                  const struct function *function, const struct operation *use,
                                  struct holder holder);
/* Whether the function takes the address of a slot, or of one up to `reach` bytes below it. */
bool definition_may_escape(struct process *process, struct code_address point,
                           const struct function *function, struct holder holder, uint64_t reach);

#endif
