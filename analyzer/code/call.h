/* The call instruction that a return address follows. */
#ifndef COREWISE_CODE_CALL_H
#define COREWISE_CODE_CALL_H

#include "code/reading.h"

enum call_kind {
    CALL_NONE,       /* or a direct one to what is not code, which cannot have come back */
    CALL_UNREADABLE, /* the code is in neither the core nor a binary */
    CALL_INDIRECT,
    CALL_DIRECT, /* also through a word that cannot change, as in the GOT */
};

struct call {
    enum call_kind kind;
    bool is_decoded;
    bool has_target; /* in the instruction itself */
    bool has_slot;   /* a word at a fixed address holds the target */
    struct code_address at;
    struct code_address target; /* with either of those, as it is now */
};

struct call call_before(struct process *process, struct code_address return_to);
/* The one that a frame with these registers is in. */
struct call call_of_frame(struct process *process, const struct registers *registers);

/* Where the code at `target` jumps on to, if it is a stub such as the PLT's; or else `target`. */
struct code_address call_beyond_stub(struct process *process, struct code_address target);

/* Whether the instruction at `at` reads a word that is about to be called or jumped to. */
bool call_is_loaded_at(struct process *process, struct code_address at);

#endif
