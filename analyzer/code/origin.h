/* Follows a value back through the instructions that must have run just before some address. */
#ifndef COREWISE_CODE_ORIGIN_H
#define COREWISE_CODE_ORIGIN_H

#include "code/function.h"

enum origin_kind {
    ORIGIN_UNKNOWN,
    ORIGIN_ENTRY,  /* the function was entered with it in `slot` */
    ORIGIN_COPY,   /* of `base` */
    ORIGIN_SUM,    /* base + index * scale + offset; a constant has neither term */
    ORIGIN_LOAD,   /* from the address `base` */
    ORIGIN_RESULT, /* returned by a call to `callee`, whose first argument was `base` */
};

/* A node of a tree, which lives as long as the process. */
struct origin {
    enum origin_kind kind;
    int slot;                    /* that held it; NO_REGISTER for a value inside an instruction */
    uint64_t at;                 /* the instruction that used it */
    struct origin *base, *index; /* may be NULL */
    int64_t scale, offset;
    struct width width; /* applied last */
    uint64_t callee;    /* 0 when unknown */

    bool has_value;
    uint64_t value;
    bool may_be_stale;   /* it was worked out from writable memory, as that is now */
    bool no_store_since; /* nothing was stored or called after it was made */
};

/* What is known of a frame just before one of its instructions. */
struct frame_state {
    struct process *process;
    struct code_address at;
    const struct registers *registers;
    const struct registers *caller;  /* if given, a lost argument is worked out from there */
    const struct function *function; /* NULL for function_at() */
    bool is_last_call;               /* it is a call of a function that ends the process */
};

/* None of these gives NULL. TARGET_SLOT asks where the instruction itself calls or jumps to. */
const struct origin *origin_of(const struct frame_state *frame, int slot);
const struct origin *origin_of_address(const struct frame_state *frame,
                                       const struct memory_operand *operand);
/* At the call that a frame with these registers is in. */
const struct origin *origin_at_call(struct process *process, const struct registers *caller,
                                    int slot);
/* Where that call went; or address 0. An indirect one's target may have changed since. */
struct code_address origin_callee(struct process *process, const struct registers *caller);

/* The first node that is no copy; with `whole`, no copy of a whole word. */
const struct origin *origin_source(const struct origin *origin, bool whole);
/* Whether it is as loaded or passed in, with nothing done to it. NULL is not. */
bool origin_is_variable(const struct origin *origin);

/* Whether the code alone fixes it. NULL, a term that is missing, counts too. */
bool origin_is_constant(const struct origin *origin);

/* A word was read from `slot`, which is at some offset from `object`. */
struct load {
    uint64_t slot, object;
    uint64_t array; /* `object`, less any index that was added in a step of its own */
};

struct load_chain {
    struct load loads[3]; /* of a pointer, then of that load's object, and so on */
    size_t load_count;
    uint64_t array; /* that it was loaded from, at an index which is lost; or 0 */
};

struct load_chain origin_loads(const struct origin *origin);

/* The memory that was read or written since the last call, nearest first. */
struct accesses {
    struct load items[16];
    size_t count;
    bool is_since_entry; /* the function has called nothing yet */
};

struct accesses origin_accesses(const struct frame_state *frame);

#endif
