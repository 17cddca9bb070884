/* HotSpot: the frames of its interpreter, and its last message. */
#include "process/symtab.h"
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

static uint64_t address_of(struct module *module, const char *name)
{
    struct symbol symbol;
    return symtab_named(module, name, &symbol) ? symbol.address : 0;
}

/* The first thread to fail fills in the static members of VMError, for hs_err_pid*.log. */
static const char *jvm_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "VMError::report_and_die");
    struct module *jvm = frame == NO_FRAME ? NULL : bt->frames[frame].module;
    if (!jvm)
        return NULL;
    const char *kind = memory_text(
        bt->process, memory_peek(bt->process, address_of(jvm, "_ZN7VMError8_messageE")));
    const char *detail = memory_text(bt->process, address_of(jvm, "_ZN7VMError11_detail_msgE"));
    if (kind && detail)
        return arena_format(bt->arena, "%s: %s", kind, detail);
    return kind ? kind : detail;
}

const struct runtime runtime_jvm = {
    .message = jvm_message, .may_trap = true, .guess_caller = infer_above_interpreter};
