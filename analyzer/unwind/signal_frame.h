/* Reads the frame that the kernel pushes before it runs a signal handler. */
#ifndef COREWISE_UNWIND_SIGNAL_FRAME_H
#define COREWISE_UNWIND_SIGNAL_FRAME_H

#include "process/process.h"

struct signal_frame {
    const struct signal_frame_layout *layout;
    uint64_t address; /* that the layout's offsets count from */
};

/* The layout whose trampoline begins at `pc`, or NULL. */
const struct signal_frame_layout *signal_frame_layout_at(struct process *process, uint64_t pc);
/* Where the trampoline cannot be read: the layout that makes sense of the frame at `sp`; or NULL.
 */
const struct signal_frame_layout *signal_frame_layout_fitting(struct process *process, uint64_t sp);

/* The registers of the code that the signal interrupted. */
bool signal_frame_registers(struct process *process, struct signal_frame frame,
                            struct registers *registers);
/* The word at one of the layout's offsets. False where the layout has none. */
bool signal_frame_word(struct process *process, struct signal_frame frame, int offset,
                       uint64_t *value);

/* The frame of this layout that has its saved PC at `address`. */
static inline struct signal_frame signal_frame_with_pc_at(const struct arch *arch,
                                                          const struct signal_frame_layout *layout,
                                                          uint64_t address)
{
    uint64_t registers_at = address - (uint64_t)layout->registers.pc_word * arch->word_size;
    return (struct signal_frame){layout, registers_at - (uint64_t)layout->registers_at};
}

#endif
