/* One step up a stack: from a frame to its caller. */
#ifndef COREWISE_UNWIND_STEP_H
#define COREWISE_UNWIND_STEP_H

#include "unwind/place.h"
#include "unwind/unwind.h"

/* What a step gives when it has found the caller. */
#define STEP_TAKEN STOP_UNKNOWN

struct step {
    struct process *process;
    const struct arch *arch;
    struct reader *reader;
    const struct dump_thread *thread;
    struct physical_frame *frame; /* gains its CFA */
    struct place *place;
    uint64_t *budget; /* of instructions and stack words to examine in this stack; counted down */

    struct physical_frame *caller; /* gains its registers, trust and `interrupted` */
    struct place *caller_place;
    uint64_t return_address_at; /* 0 unless it was in memory */
};

/* How to leave a function whose tables are not the whole truth: it begins a stack, switches to
 * another, or was never really called. */
struct step_hook {
    /* False to leave the step to the usual methods. NULL for a function that begins a stack. */
    bool (*step)(struct step *step, enum stop *stop);
};

/* What runtimes know about their own stacks. */
struct step_hooks {
    /* NULL for an ordinary function. The answer is kept with the module's binary. */
    const struct step_hook *(*at)(struct module *module, uint64_t address);
    /* For code that ELF's tables leave out; may give NULL. It is kept likewise. */
    const struct row *(*row_at)(struct module *module, uint64_t address, struct arena *arena);
    /* For code in no module, of which a runtime keeps records. */
    bool (*step_generated)(struct step *step);
    /* Tried for a frame with no tables, once its code has not shown its caller. */
    bool (*guess_caller)(struct step *step);
};

/* By a signal frame or the unwind tables. STOP_NO_UNWIND_INFO where there are none. */
enum stop step_by_tables(struct step *step);
/* A caller whose PC cannot be code is STOP_STACK_CORRUPT; `caller` still holds that PC. */
enum stop step_by_row(struct step *step, const struct row *row, enum trust trust);
/* As if the frame's function had only just been called. */
enum stop step_from_entry(struct step *step, enum trust trust);

/* For a caller whose registers are in place, with its return address as stored. */
enum stop step_arrive(struct step *step, enum trust trust, bool interrupted);

static inline uint64_t frame_sp(const struct arch *arch, const struct physical_frame *frame)
{
    return frame->registers.value[arch->sp_register];
}

/* Its PC, with bit 0 set for Thumb. */
static inline uint64_t frame_code_address(const struct arch *arch,
                                          const struct physical_frame *frame)
{
    return frame->registers.pc | (frame->registers.status & arch->thumb_status_bit ? 1 : 0);
}

#endif
