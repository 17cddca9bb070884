/* Runs instructions on symbols instead of values: each register is known in terms of the registers
 * as they were where the run began, or not at all. */
#ifndef COREWISE_CODE_SYMBOLIC_H
#define COREWISE_CODE_SYMBOLIC_H

#include "arch/arch.h"

enum term_kind {
    TERM_UNKNOWN,
    TERM_SUM,    /* base + offset */
    TERM_STORED, /* the word that was at base + offset, plus the addend */
};

struct symbolic_value {
    enum term_kind kind;
    int base; /* a slot as it was at the start; NO_REGISTER for none */
    int64_t offset;
    int64_t addend;
};

/* A word that the run has stored. */
struct cell {
    struct symbolic_value address, value;
};

enum { MOST_CELLS = 24 };

struct symbolic_state {
    struct symbolic_value registers[REGISTER_SLOTS];
    size_t cell_count;
    struct cell cells[MOST_CELLS];
};

void symbolic_start(struct symbolic_state *state);
void symbolic_run(struct symbolic_state *state, const struct arch *arch,
                  const struct instruction *instruction);
/* Forgets what a callee may change. */
void symbolic_call(struct symbolic_state *state, const struct arch *arch);

/* What `slot` held at the start. */
struct symbolic_value term_initial(int slot);
bool term_equal(struct symbolic_value a, struct symbolic_value b);
/* The first cell that holds `value`, or NULL. */
const struct cell *symbolic_cell_holding(const struct symbolic_state *state,
                                         struct symbolic_value value);

#endif
