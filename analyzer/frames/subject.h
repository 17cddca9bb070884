/* A crash whose threads have their frames, with the process that they came from. */
#ifndef COREWISE_FRAMES_SUBJECT_H
#define COREWISE_FRAMES_SUBJECT_H

#include "frames/symbolize.h"
#include "model/knowledge.h"

struct fault;

struct subject {
    struct process *process;
    struct crash *crash;
    const struct dump_thread *const *threads; /* in the crash's order: the crashed one is first */
    const struct stack *stack;                /* the crashed thread's; may have no frames */
    const struct symbol_options *symbols;
    const struct knowledge *knowledge;
    bool skips_heap;     /* the command has no use for its facts */
    const char *log;     /* what the process printed; may be NULL */
    struct fault *fault; /* facts_gather() supplies it, and provide_instruction() fills it */
};

/* Adds the frames that tail calls removed, and says what each function near the fault is like. */
void provide_frame_traits(const struct subject *subject);

#endif
