#include "facts/facts.h"

#include "facts/fault/fault.h"
#include "frames/asserted.h"
#include "frames/locals.h"
#include "runtimes/script.h"

/* So late, because the providers before it count on native frames alone. */
static void provide_script_frames(const struct subject *subject)
{
    script_weave(subject, subject->stack, &subject->crash->threads[0]);
}

void facts_gather(const struct subject *subject)
{
    static void (*const providers[])(const struct subject *) = {
        provide_process,       provide_signal,
        provide_instruction,   provide_thumb,
        provide_address,       provide_stack,
        provide_loader,        provide_sender,
        provide_last_words,    provide_last_words_cut_short,
        provide_halts,         provide_waits,
        provide_frame_traits,  provide_asserting_frame,
        provide_crossings,     provide_fatal,
        provide_origin,        provide_heap,
        provide_tested_locals, provide_script_frames,
        provide_recursion,
    };
    struct fault fault = {.pointer_register = NO_REGISTER,
                          .pointer_argument = NO_REGISTER,
                          .length_argument = NO_REGISTER};
    struct subject with_fault = *subject;
    with_fault.fault = &fault;
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        providers[i](&with_fault);
}
