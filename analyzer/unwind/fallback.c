#include "unwind/fallback.h"

#include <elf.h>

#include "modules/memory.h"
#include "unwind/explore.h"
#include "unwind/frame_record.h"
#include "unwind/inference.h"
#include "unwind/scan.h"

/* How far into the code that starts a process or a thread its one call can be. */
enum { START_CODE_SIZE = 96 };

/* A return leaves its target just below the stack pointer, or in the link register. */
static bool came_by_return(const struct step *step)
{
    const struct arch *arch = step->reader->process->arch;
    const struct core *core = step->reader->process->core;
    uint64_t pc = step->frame->registers.pc, word;
    if (registers_get(&step->frame->registers, arch->link_register, &word) &&
        core_code_address(core, word) == pc)
        return true;
    bool pops_pc = arch->link_register == NO_REGISTER || arch->thumb_status_bit;
    return pops_pc &&
           reader_word(step->reader, frame_sp(arch, step->frame) - arch->word_size, &word) &&
           core_code_address(core, word) == pc;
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

/* Whether the frame is at one of the calls that the code at `entry` makes straight away. */
static bool is_near_entry(const struct step *step, uint64_t entry)
{
    struct process *process = step->reader->process;
    uint64_t pc = frame_code_address(process->arch, step->frame);
    if (entry == 0 || pc - entry >= START_CODE_SIZE)
        return false;
    while (entry < pc) {
        struct effects effects;
        if (!effects_at(process, entry, &effects))
            return place_lacks_binary(step->place) && pc - entry < START_CODE_SIZE / 2;
        if (effects.flow == FLOW_RETURN || effects.flow == FLOW_STOP)
            return false;
        entry += effects.size;
    }
    return entry == pc;
}

static bool starts_process(const struct step *step)
{
    enum { ENTRY_AT = 24 };
    struct process *process = step->reader->process;
    uint64_t entry, loader;
    if (core_auxv(process->core, AT_ENTRY, &entry) && is_near_entry(step, entry))
        return true;
    /* The loader runs constructors from its own entry point. */
    return core_auxv(process->core, AT_BASE, &loader) && loader != 0 &&
           memory_word(process, loader + ENTRY_AT, &entry) && is_near_entry(step, loader + entry);
}

static bool watch_clone(void *data, enum event event, const struct path *path)
{
    const uint64_t *pc = data;
    return event == EVENT_CALLED && path->address == *pc;
}

/* A new thread comes out of a system call, tells itself from its parent, and calls a pointer. */
static bool starts_thread(const struct step *step)
{
    enum { LONGEST_WAY = 64 };
    struct process *process = step->reader->process;
    uint64_t pc = frame_code_address(process->arch, step->frame);
    if (step->frame->interrupted || call_before(process, pc).kind != CALL_INDIRECT)
        return false;
    for (uint64_t back = 1; back < START_CODE_SIZE / 2; back++) {
        struct effects effects;
        if (!effects_at(process, pc - back, &effects) || effects.flow != FLOW_SYSCALL)
            continue;
        uint64_t budget = LONGEST_WAY;
        const struct exploration exploration = {process, &budget, watch_clone, &pc};
        if (explore(&exploration, pc - back))
            return true;
    }
    return false;
}

/* The frame pointer of a function that keeps none is some caller's, and would skip the frames in
 * between; so evidence of a nearer caller comes first. Generated code has no such evidence. */
static bool guess_with_frame_record(struct step *step)
{
    bool has_record = frame_record_step(step);
    if (!step->place->module || step->place->site->row)
        return has_record;
    uint64_t end = has_record ? step->return_address_at + 1 : UINT64_MAX;
    return scan_step(step, SCAN_FOR_EVIDENCE, end) || (has_record && frame_record_step(step));
}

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

static enum stop step_without_tables(struct step *step)
{
    if (step->place->module && starts_process(step))
        return STOP_OUTERMOST;
    enum inferred inferred = inference_step(step);
    if (inferred == INFERRED_CALLER || infer_above_interpreter(step))
        return STEP_TAKEN;
    if (step->place->module && !frame_record_step(step) && starts_thread(step))
        return STOP_OUTERMOST;
    if (inferred == INFERRED_GARBAGE_TWICE)
        return STOP_STACK_CORRUPT;
    if (guess_with_frame_record(step))
        return STEP_TAKEN;
    if (inferred == INFERRED_MISSING)
        return STOP_MEMORY_MISSING;
    if (inferred == INFERRED_GARBAGE && step->place->module)
        return STOP_STACK_CORRUPT;
    if (scan_step(step, SCAN_FOR_ANY, UINT64_MAX))
        return STEP_TAKEN;
    uint64_t word;
    if (!reader_word(step->reader, frame_sp(step->reader->process->arch, step->frame), &word))
        return STOP_MEMORY_MISSING;
    return place_lacks_binary(step->place) ? STOP_MODULE_MISSING : STOP_NO_UNWIND_INFO;
}

/* Whether a return address lies in the few words above the frame. */
static bool has_frames_above(const struct step *step, uint64_t start)
{
    enum { WORDS = 256 };
    struct process *process = step->reader->process;
    const struct mapping *stack = core_mapping_at(process->core, start);
    for (uint64_t i = 0; stack && i < WORDS; i++) {
        uint64_t word, address = start + i * process->arch->word_size;
        if (address >= stack->end || !reader_word(step->reader, address, &word))
            break;
        if (memory_is_code(process, word) == TRUTH_TRUE &&
            call_before(process, word).kind >= CALL_INDIRECT)
            return true;
    }
    return false;
}

/* Hand-written CFI often leaves out the pushes, so the code has the last word. Many stacks begin
 * with a return address of zero; but so does one that was smashed with zeros. */
static enum stop doubt_tables(struct step *step)
{
    const struct arch *arch = step->reader->process->arch;
    bool is_zero = step->caller_place && step->caller->registers.pc == 0;
    uint64_t slot = step->return_address_at;
    uint64_t above = is_zero ? frame_sp(arch, step->caller) : 0;
    if (starts_process(step) || (is_zero && (slot == 0 || starts_thread(step))))
        return STOP_OUTERMOST;
    if (inference_step(step) == INFERRED_CALLER)
        return STEP_TAKEN;
    return is_zero && !has_frames_above(step, above) ? STOP_OUTERMOST : STOP_STACK_CORRUPT;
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
    const struct arch *arch = step->reader->process->arch;
    enum stop stop = step_by_tables(step);
    if (stop != STEP_TAKEN || !inference_is_credible(step)) {
        /* A leaf has no frame pointer, and a scan would only hide that its stack is smashed. */
        if (!step->frame->interrupted && !starts_process(step))
            return step_without_tables(step);
        return stop == STEP_TAKEN || stop == STOP_OUTERMOST ? stop : fallback_step(step, stop);
    }
    /* The word that the row points at may be a return address left by an earlier call. */
    uint64_t sp = frame_sp(arch, step->caller);
    if (inference_step(step) == INFERRED_CALLER && frame_sp(arch, step->caller) != sp)
        return STEP_TAKEN;
    return step_by_tables(step);
}
