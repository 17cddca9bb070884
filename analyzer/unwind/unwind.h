/* From a thread's registers to its physical frames. */
#ifndef COREWISE_UNWIND_UNWIND_H
#define COREWISE_UNWIND_UNWIND_H

#include "process/process.h"

enum unwinder { UNWINDER_NATIVE, UNWINDER_LIBUNWIND, UNWINDER_BOTH };

struct physical_frame {
    struct registers registers; /* those that could be recovered */
    struct module *module;      /* may be NULL */
    uint64_t cfa;
    bool has_cfa;
    enum trust trust;
    bool guessed;      /* it, or a frame that it called, was found by a scan */
    bool interrupted;  /* its PC is the next instruction to run, not a return address */
    bool signal_frame; /* the kernel's signal trampoline */
    enum truth has_cfi;
};

/* An address inside the instruction that the frame was running: the one to look up. */
static inline uint64_t physical_frame_address(const struct physical_frame *frame)
{
    return frame->registers.pc - (frame->interrupted || frame->signal_frame ? 0 : 1);
}

/* How often one address occurs in a stack, folded frames included. */
struct occurrence {
    uint64_t address; /* as from physical_frame_address() */
    uint64_t count;
};

/* The signal that began the crash, which a handler may have followed with another. */
struct first_signal {
    struct signal_info info;
    bool handled;       /* it was recovered from a signal frame, live or dead */
    const char *access; /* "read", "write" or "execute" where that frame says so */
};

struct stack {
    const struct dump_thread *thread;
    struct physical_frame *frames; /* innermost first */
    size_t frame_count;
    size_t elided_at;
    uint64_t elided_count;
    enum stop stop;
    size_t fault_frame;

    /* For a crashed thread alone. */
    struct first_signal signal;
    struct occurrence *occurrences; /* innermost first */
    size_t occurrence_count;
};

/* Always gives a stack, perhaps empty; gaps become the crash's warnings. With `crashed`, the thread
 * is taken to be the one that crashed, and its handlers are searched for the first signal. */
void unwind_thread(struct process *process, const struct dump_thread *thread, bool crashed,
                   enum unwinder unwinder, struct arena *arena, struct stack *stack);

#endif
