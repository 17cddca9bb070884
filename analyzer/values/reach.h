/* Follows the program's typed pointers, from the frames' variables and the globals outwards. */
#ifndef COREWISE_VALUES_REACH_H
#define COREWISE_VALUES_REACH_H

#include "values/options.h"
#include "values/variables.h"

struct reached {
    uint64_t address; /* that it holds */
    const struct type *pointer;
    const char *field; /* as "ward.roster", or a global's name; NULL for a local */
    const struct reached_step *step;
    /* The object that another pointer led to, and where in memory this one lies inside it. NULL
     * for a variable, or a part of one. */
    const struct object *holder;
    uint64_t slot;
};

struct reaching {
    /* Gives true to stop. Nearer pointers come first, and null ones not at all. */
    bool (*visit)(void *data, const struct reached *reached);
    void *data;
    bool skips_globals; /* which are slow to list in a large program */
    /* How many bytes from there on are one block; 0 if unknown, and less if it must not be entered.
     */
    int64_t (*room_at)(void *heap, uint64_t address);
    void *heap;
};

void reach_pointers(struct process *process, const struct stack *stack,
                    const struct symbol_options *options, const struct reaching *reaching);
/* Such as "ward->roster". */
const char *reach_spelling(const struct reached *reached, struct arena *arena);

#endif
