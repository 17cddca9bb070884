/* What is known about the code at one PC. The work is done once: what depends only on a binary is
 * kept on its image for later cores, and the rest on the process for its other threads. */
#ifndef COREWISE_UNWIND_PLACE_H
#define COREWISE_UNWIND_PLACE_H

#include "base/map.h"
#include "code/call.h"
#include "unwind/prologue.h"

/* What reading the instructions said about a place that tables do not explain. */
struct inference {
    bool has_prologue, has_undone;
    struct prologue prologue; /* by following the function from its first instruction */
    const struct row *undone; /* by following it from here to its return */
};

/* The part that is the same in every process that loads the binary. */
struct site {
    const struct row *row; /* from unwind tables; may be NULL */
    bool row_is_doubtful;  /* it may not hold here, so the code has the last word */
    bool is_plain;         /* skip_frames() may follow the row, and nothing else is to be done */
    const struct step_hook *hook; /* may be NULL */
    const struct signal_frame_layout *trampoline;
    struct inference inference;
    struct arena *arena; /* that holds the site */
};

struct place {
    uint64_t pc;
    uint64_t address;      /* inside the instruction that was running */
    struct module *module; /* may be NULL */
    uint64_t bias;
    struct site *site;
    enum truth is_code;
    enum truth has_cfi;
    bool keeps_frame_record; /* no nearer caller was found than the one that its record names */
    bool has_call;
    struct call call;          /* that comes before it */
    struct place *last_caller; /* while skipping */
    size_t occurrence;         /* where the walk last listed it */
};

/* `interrupted` is false when `pc` is a return address. */
struct place *place_at(struct process *process, uint64_t pc, bool interrupted);

/* Whether a runtime says that its function begins a stack. */
bool place_is_outermost(const struct place *place);
/* Whether it lies in a module whose binary was not found. */
bool place_lacks_binary(const struct place *place);

#endif
