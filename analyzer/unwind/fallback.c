#include "unwind/fallback.h"

#include "unwind/frame_record.h"
#include "unwind/inference.h"
#include "unwind/outermost.h"
#include "unwind/scan.h"
#include "unwind/signal_frame.h"

/* A return leaves its target just below the stack pointer, or in the link register. */
static bool came_by_return(const struct step *step)
{
    const struct arch *arch = step->arch;
    const struct dump *dump = step->process->dump;
    uint64_t pc = step->frame->registers.pc, word;
    if (registers_get(&step->frame->registers, arch->link_register, &word) &&
        dump_code_address(dump, word) == pc)
        return true;
    bool pops_pc = arch->pushes_return_address || arch->thumb_status_bit;
    return pops_pc &&
           reader_word(step->reader, frame_sp(arch, step->frame) - arch->word_size, &word) &&
           dump_code_address(dump, word) == pc;
}

enum stop fallback_from_bad_pc(struct step *step)
{
    bool returned = came_by_return(step);
    enum stop stop = step_from_entry(step, TRUST_CALL_SITE);
    if (stop == STOP_MEMORY_MISSING)
        return stop;
    if (stop == STEP_TAKEN) {
        enum call_kind call = inference_call(step).kind;
        /* The word below may be left from some earlier use; zero often is. */
        bool called =
            returned && step->frame->registers.pc != 0 ? call == CALL_INDIRECT : call != CALL_NONE;
        if (called || step->caller_place->site->trampoline)
            return STEP_TAKEN;
    }
    /* What is left is a jump from inside some function. */
    return !returned && scan_step(step, SCAN_FOR_ANY, UINT64_MAX) ? STEP_TAKEN : STOP_STACK_CORRUPT;
}

/* The frame pointer of a function that keeps none is some caller's, and would skip the frames in
 * between; so evidence of a nearer caller comes first. Generated code has no such evidence. */
static bool guess_with_frame_record(struct step *step)
{
    bool has_record = frame_record_step(step);
    struct place *place = step->place;
    if (!place->module || place->site->row || (has_record && place->keeps_frame_record))
        return has_record;
    if (scan_step(step, SCAN_FOR_EVIDENCE, has_record ? step->return_address_at + 1 : UINT64_MAX))
        return true;
    place->keeps_frame_record = has_record;
    return has_record && frame_record_step(step);
}

/* qemu-user leaves its vDSO out of the core. */
static bool is_in_absent_vdso(const struct place *place)
{
    return place->module && place->module->is_vdso && !module_image(place->module);
}

/* Its functions only make a system call, with no frame. */
static bool leave_absent_vdso(struct step *step)
{
    return !step->process->dump->holds.vdso && is_in_absent_vdso(step->place) &&
           step_from_entry(step, TRUST_CALL_SITE) == STEP_TAKEN && inference_is_credible(step);
}

/* Nothing in the vDSO calls out, so a return to it is a handler's. */
static bool find_unreadable_trampoline(const struct step *step, uint64_t sp)
{
    struct place *place = step->place;
    if (place_lacks_binary(place))
        return scan_finds_trampoline(step, place->pc, sp);
    if (!is_in_absent_vdso(place))
        return false;
    place->site->trampoline = signal_frame_layout_fitting(step->process, sp);
    return place->site->trampoline != NULL;
}

static enum stop step_without_tables(struct step *step)
{
    if (step->place->module && outermost_of_process(step))
        return STOP_OUTERMOST;
    if (step->place->module && outermost_of_fiber(step)) {
        step->frame->interrupted = true; /* so that it is named after the function at its PC */
        return STOP_OUTERMOST;
    }
    uint64_t sp = frame_sp(step->arch, step->frame);
    if (!step->frame->interrupted && find_unreadable_trampoline(step, sp)) {
        step->frame->signal_frame = true;
        return step_by_tables(step);
    }
    if (step->frame->interrupted && leave_absent_vdso(step))
        return STEP_TAKEN;
    const struct step_hooks *hooks = step->process->step_hooks;
    if (hooks && !step->place->module && hooks->step_generated(step))
        return STEP_TAKEN;
    enum inferred inferred = inference_step(step);
    if (inferred == INFERRED_CALLER || (hooks && hooks->guess_caller(step)))
        return STEP_TAKEN;
    if (step->place->module && !frame_record_step(step) && outermost_of_thread(step))
        return STOP_OUTERMOST;
    if (outermost_by_back_chain(step))
        return STOP_OUTERMOST;
    if (inferred == INFERRED_GARBAGE_TWICE)
        return STOP_STACK_CORRUPT;
    if (guess_with_frame_record(step))
        return STEP_TAKEN;
    if (inferred == INFERRED_MISSING)
        return STOP_MEMORY_MISSING;
    if (inferred == INFERRED_ZERO && step->place->module)
        return outermost_below(step, sp) ? STOP_OUTERMOST : STOP_STACK_CORRUPT;
    if (inferred == INFERRED_GARBAGE && step->place->module)
        return STOP_STACK_CORRUPT;
    if (scan_step(step, SCAN_FOR_ANY, UINT64_MAX))
        return STEP_TAKEN;
    uint64_t word;
    if (!reader_word(step->reader, sp, &word))
        return STOP_MEMORY_MISSING;
    return place_lacks_binary(step->place) ? STOP_MODULE_MISSING : STOP_NO_UNWIND_INFO;
}

/* Hand-written CFI often leaves out the pushes, so the code has the last word. */
static enum stop doubt_tables(struct step *step)
{
    bool is_zero = step->caller_place && step->caller->registers.pc == 0;
    uint64_t slot = step->return_address_at;
    uint64_t above = is_zero ? frame_sp(step->arch, step->caller) : 0;
    if (outermost_of_process(step) || (is_zero && (slot == 0 || outermost_of_thread(step))))
        return STOP_OUTERMOST;
    if (inference_step(step) == INFERRED_CALLER)
        return STEP_TAKEN;
    return is_zero && outermost_below(step, above) ? STOP_OUTERMOST : STOP_STACK_CORRUPT;
}

enum stop fallback_step(struct step *step, enum stop by_tables)
{
    if (by_tables == STOP_MEMORY_MISSING || step->place->site->trampoline)
        return by_tables;
    /* What is tried and fails must not be taken for the frame's CFA. */
    bool has_cfa = step->frame->has_cfa;
    uint64_t cfa = step->frame->cfa;
    enum stop stop =
        by_tables == STOP_STACK_CORRUPT ? doubt_tables(step) : step_without_tables(step);
    if (stop != STEP_TAKEN) {
        step->frame->has_cfa = has_cfa;
        step->frame->cfa = cfa;
    }
    return stop;
}

enum stop fallback_check_tables(struct step *step)
{
    enum stop stop = step_by_tables(step);
    if (stop != STEP_TAKEN || !inference_is_credible(step)) {
        /* A leaf has no frame pointer, and a scan would only hide that its stack is smashed. */
        if (!step->frame->interrupted && !outermost_of_process(step))
            return step_without_tables(step);
        return stop == STEP_TAKEN || stop == STOP_OUTERMOST ? stop : fallback_step(step, stop);
    }
    /* The word that the row points at may be a return address left by an earlier call. */
    uint64_t sp = frame_sp(step->arch, step->caller);
    if (inference_step(step) == INFERRED_CALLER && frame_sp(step->arch, step->caller) != sp)
        return STEP_TAKEN;
    return step_by_tables(step);
}
