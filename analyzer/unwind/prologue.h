/* Works out a row for code that has no unwind tables, by reading its instructions. Addresses of
 * code here have bit 0 set for Thumb. */
#ifndef COREWISE_UNWIND_PROLOGUE_H
#define COREWISE_UNWIND_PROLOGUE_H

#include "unwind/row.h"

struct question {
    struct process *process;
    uint64_t pc;
    bool interrupted;
    uint64_t *budget;    /* of instructions; counted down */
    struct arena *arena; /* for the rows */
};

struct prologue {
    bool reached;    /* a path leads from the start to the PC */
    bool switches;   /* some path goes on through a table, inside a frame */
    bool escapes;    /* some path ends in a tail call or code that cannot be followed */
    bool unfinished; /* the budget ran out */
    /* Unless the PC was reached these describe the function's body. Either may be NULL. */
    const struct row *by_frame_pointer, *by_stack_pointer;
    /* For when the path that really ran called alloca(), and the one followed did not. */
    const struct row *by_other_pointer;
};

/* Follows a function from its first instruction to the PC, through tail calls too. */
struct prologue prologue_from(const struct question *question, uint64_t start);

/* Follows it from the PC to its return, which needs no start. NULL if no path gets there. */
const struct row *prologue_undone(const struct question *question);

#endif
