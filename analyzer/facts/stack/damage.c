/* Facts about signs that a buffer on the stack was overrun, short of a failed canary check. */
#include "base/limits.h"
#include "code/reading.h"
#include "facts/fault/fault.h"
#include "facts/stack/stack.h"
#include "process/function_range.h"
#include "process/memory.h"

enum {
    LONGEST_PROLOGUE = 8, /* instructions up to the one that sets the frame pointer */
    NEAR_LOCALS = 1024,
    SINCE_RETURN = 64, /* bytes of code that can run before one of them needs a local */
};

/* An overrun reaches a return address by way of the word below it. */
static bool data_reaches_return_address(const struct subject *subject, uint64_t sp)
{
    const struct dump *dump = subject->process->dump;
    uint64_t below;
    return subject->process->arch->pushes_return_address &&
           memory_word(subject->process, sp - 2 * dump->word_size, &below) &&
           (below == subject->fault->address || fault_is_filler(dump, below));
}

/* Whether the function begins by saving the register and copying the stack pointer to it. */
static bool keeps_frame_pointer(const struct subject *subject, int slot)
{
    const struct physical_frame *frame = subject->fault->frame;
    struct code code = {0};
    struct instruction step;
    uint64_t end;
    if (!frame->module || arch_is_thumb(subject->process->arch, &frame->registers) ||
        !function_range_at(frame->module, frame->registers.pc, &code.address, &end))
        return false;
    int sp = subject->process->arch->sp_register;
    for (unsigned seen = 0, pushes = 0; seen < LONGEST_PROLOGUE && pushes < 2; seen++) {
        if (code_decode(subject->process, code, &step) != TRUTH_TRUE)
            return false;
        const struct action *copy = instruction_action_on(&step, slot);
        if (copy && action_is_move(copy) && copy->base == sp)
            return true;
        pushes += (step.written & REGISTER_BIT(sp)) != 0;
        code.address += step.size;
    }
    return false;
}

/* The frame pointer points nowhere near the stack, and the fault came from using it, or from a pop
 * after an epilogue had copied it to the stack pointer. */
static bool lost_frame_pointer(const struct subject *subject, uint64_t sp)
{
    const struct fault *fault = subject->fault;
    const struct arch *arch = subject->process->arch;
    int slot = arch->frame_record.base_register;
    uint64_t base;
    if (!registers_get(&fault->frame->registers, slot, &base) ||
        memory_allows(subject->process, base, true))
        return false;
    /* Both pointers are as they were, but the stack has been unmapped from under them. */
    if (sp - base < NEAR_LOCALS && base >= NULL_PAGES_END &&
        crash_holds(subject->crash, FACT_FAULT_AMONG_LIBRARIES))
        return false;
    return (fault->operand->base == slot ? base - sp > MIB(64) : fault_was_popping(subject)) &&
           keeps_frame_pointer(subject, slot);
}

/* The pointer was a local variable, in a frame whose return address holds the like. */
static bool lost_local(const struct subject *subject, const struct mapping *stack)
{
    const struct fault *fault = subject->fault;
    size_t callers = subject->stack->frame_count - subject->stack->fault_frame - 1;
    /* AArch64 saves it below the locals, so that an overrun reaches the caller's instead. */
    bool is_callers = callers == 1 && !subject->process->arch->pushes_return_address;
    if (!fault->has_pointer || !fault->frame->has_cfa || fault->frame->has_cfi != TRUTH_TRUE ||
        subject->stack->stop != STOP_STACK_CORRUPT || (callers != 0 && !is_callers))
        return false;
    const struct dump *dump = subject->process->dump;
    uint64_t cfa = fault->frame->cfa;
    uint64_t return_address;
    if (!memory_word(subject->process, is_callers ? cfa + dump->word_size : cfa - dump->word_size,
                     &return_address) ||
        (return_address != fault->pointer && !fault_is_filler(dump, return_address)))
        return false;
    struct load_chain origin = fault_pointer_origin(subject);
    return origin.load_count > 0 && origin.loads[0].slot >= stack->start &&
           origin.loads[0].slot < fault->frame->cfa && fault->frame->cfa < stack->end;
}

/* Whether a frame record near `sp` leads to another, as in code that keeps frame pointers. */
static bool has_frame_records(struct process *process, uint64_t sp)
{
    size_t size = process->dump->word_size;
    uint64_t saved, next, link;
    for (uint64_t at = sp; at - sp < NEAR_LOCALS && memory_word(process, at + size, &link);
         at += size)
        if (memory_is_code(process, link) == TRUTH_TRUE && memory_word(process, at, &saved) &&
            saved > at && saved - at < MIB(1) && memory_word(process, saved + size, &next) &&
            memory_is_code(process, next) == TRUTH_TRUE)
            return true;
    return false;
}

/* With no instruction to read: a function has just returned here and popped a frame pointer that
 * points nowhere, and the fault is where that pointer's locals would be. */
static bool popped_bad_frame_pointer(const struct subject *subject, uint64_t sp)
{
    struct process *process = subject->process;
    const struct fault *fault = subject->fault;
    const struct registers *registers = &fault->frame->registers;
    size_t size = process->dump->word_size;
    uint64_t base, popped, link;
    if (!process->arch->pushes_return_address ||
        !registers_get(registers, process->arch->frame_record.base_register, &base) ||
        dump_mapping_at(process->dump, base) || base - fault->address > NEAR_LOCALS)
        return false;
    if (sp == fault->address)
        return base < NULL_PAGES_END; /* an epilogue has copied it to the stack pointer */
    if (!memory_word(process, sp - 2 * size, &popped) || popped != base ||
        !memory_word(process, sp - size, &link) || registers->pc - link > SINCE_RETURN)
        return false;
    return base != fault->address || has_frame_records(process, sp);
}

static const char *overwritten(const struct subject *subject, uint64_t sp)
{
    const struct fault *fault = subject->fault;
    const struct mapping *stack = dump_mapping_at(subject->process->dump, sp);
    if (fault->transfer == TRANSFER_RETURN)
        return data_reaches_return_address(subject, sp) ? "return" : "";
    if (!fault->decoded && fault->access != ACCESS_EXECUTE && popped_bad_frame_pointer(subject, sp))
        return "frame-pointer";
    if (!fault->operand)
        return "";
    if (lost_frame_pointer(subject, sp))
        return "frame-pointer";
    return stack && lost_local(subject, stack) ? "local" : "";
}

void provide_stack_damage(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->has_address || !fault->frame)
        return;
    crash_set_text(subject->crash, FACT_STACK_OVERWRITTEN, overwritten(subject, fault->sp));
    if (fault->transfer == TRANSFER_RETURN)
        crash_set_text(subject->crash, FACT_STACK_KIND,
                       memory_region(subject->process, fault->sp).kind);
}
