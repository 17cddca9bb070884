/* The frames of HotSpot's template interpreter. */
#include "runtimes/runtime.h"
#include "unwind/inference.h"

/* On the way from compiled code into the JVM's interpreter the stack grows by the arguments, so
 * the interpreter keeps its caller's real stack pointer just below its frame record. */
static bool infer_above_interpreter(struct step *step)
{
    enum { MOST_ARGUMENT_BYTES = 4096, WORDS_BELOW = 3 };
    const struct arch *arch = step->reader->process->arch;
    uint64_t sp = frame_sp(arch, step->frame), real_sp;
    if (step->place->module || step->frame->trust != TRUST_FRAME_POINTER ||
        !reader_word(step->reader, sp - WORDS_BELOW * arch->word_size, &real_sp) || real_sp <= sp ||
        real_sp - sp > MOST_ARGUMENT_BYTES)
        return false;
    registers_set(&step->frame->registers, arch->sp_register, real_sp);
    if (inference_step(step) == INFERRED_CALLER)
        return true;
    registers_set(&step->frame->registers, arch->sp_register, sp);
    return false;
}

const struct runtime runtime_jvm = {.guess_caller = infer_above_interpreter};
