/* Works out the facts about a crash, one provider for each family. */
#ifndef COREWISE_FACTS_FACTS_H
#define COREWISE_FACTS_FACTS_H

#include "frames/symbolize.h"
#include "unwind/unwind.h"

struct fault;

struct subject {
    struct process *process;
    const struct stack *stack; /* the crashed thread's; may have no frames */
    struct crash *crash;       /* its threads are complete, in the core's order */
    const struct symbol_options *symbols;
    struct fault *fault; /* facts_gather() supplies it, and provide_instruction() fills it */
};

void facts_gather(const struct subject *subject);

/* The providers, in the order that they run. Each may read the facts of those before it. */
void provide_process(const struct subject *subject);
void provide_signal(const struct subject *subject);
void provide_instruction(const struct subject *subject);
void provide_thumb(const struct subject *subject);
void provide_address(const struct subject *subject);
void provide_stack(const struct subject *subject);
void provide_recursion(const struct subject *subject); /* once tail calls are recovered */
void provide_loader(const struct subject *subject);
void provide_sender(const struct subject *subject);
void provide_last_words(const struct subject *subject);
void provide_terminate_handler(const struct subject *subject);
void provide_halts(const struct subject *subject);
void provide_waits(const struct subject *subject);
void provide_frame_traits(const struct subject *subject);

#endif
