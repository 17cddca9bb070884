/* Finds a function that ran past its last instruction into whatever the linker put next. Compilers
 * leave out the return on a path that they take to be impossible. */
#include <inttypes.h>

#include "base/escape.h"
#include "facts/code_reading.h"
#include "facts/function_scan.h"
#include "facts/stack.h"
#include "modules/function_range.h"
#include "modules/memory.h"
#include "modules/symtab.h"
#include "symbols/demangle.h"

enum { WIDEST_PADDING = 32, NEAR_FRAMES = 3, NEAR_WORDS = 32 };

struct function {
    uint64_t start, end;
};

static bool function_before(struct module *module, uint64_t address, struct function *function)
{
    for (uint64_t back = 1; back <= WIDEST_PADDING; back++)
        if (function_range_at(module, address - back, &function->start, &function->end))
            return function->end <= address;
    return false;
}

/* Where the call before a return address goes; 0 if the instruction does not say. */
static uint64_t callee_before(struct process *process, uint64_t return_address)
{
    struct instruction call;
    size_t attempt = 0;
    bool found = code_find_call(process, return_address, false, NULL, &attempt, &call);
    return found && call.has_target ? call.target : 0;
}

/* The function that was called to make a frame. What an earlier one had pushed is still on the
 * stack, and hides its caller from the unwinder. */
static uint64_t entered_at(const struct subject *subject, size_t index)
{
    struct process *process = subject->process;
    const struct stack *stack = subject->stack;
    if (index + 1 < stack->frame_count && stack->frames[index + 1].trust == TRUST_CFI)
        return callee_before(process, stack->frames[index + 1].registers.pc);
    const struct physical_frame *frame = &stack->frames[index];
    uint64_t word;
    for (size_t i = 0; frame->has_cfa && i < NEAR_WORDS; i++)
        if (memory_word(process, frame->cfa + i * process->core->word_size, &word) &&
            memory_is_code(process, word) == TRUTH_TRUE)
            return callee_before(process, word);
    return 0;
}

/* Assembly runs from one function into the next on purpose. */
static bool is_cxx(struct module *module, uint64_t address)
{
    struct symbol symbol;
    return symtab_at(module, address, &symbol) && string_starts_with(symbol.name, "_Z");
}

static bool is_padding(const struct subject *subject, const struct physical_frame *frame,
                       struct function *before)
{
    const struct fault *fault = subject->fault;
    return frame == fault->frame && fault->decoded &&
           fault->instruction.kind == INSTRUCTION_BREAKPOINT &&
           function_before(frame->module, fault->instruction_at + 1, before) &&
           before->end == fault->instruction_at &&
           function_scan_at(subject->process, before->start, false).end != END_CLOSED;
}

/* Unknown if it could have, and the frame's caller does not show what it called. */
static enum truth fell_into(const struct subject *subject, size_t index, struct function *before)
{
    const struct physical_frame *frame = &subject->stack->frames[index];
    struct function running;
    if (!frame->module || frame->signal_frame)
        return TRUTH_FALSE;
    if (is_padding(subject, frame, before))
        return TRUTH_TRUE;
    if (!function_range_at(frame->module, physical_frame_address(frame), &running.start,
                           &running.end))
        return TRUTH_FALSE;
    uint64_t entry = entered_at(subject, index);
    if (entry == running.start || !function_before(frame->module, running.start, before) ||
        (entry != before->start && !is_cxx(frame->module, before->start)))
        return TRUTH_FALSE;
    struct function_scan scan = function_scan_at(subject->process, before->start, false);
    if (entry == before->start)
        return truth_of(scan.end != END_CLOSED);
    /* Any frame may follow such a function by chance, so only the oddest ones count. */
    bool is_odd = frame == subject->fault->frame || (index + 1 == subject->stack->frame_count &&
                                                     subject->stack->stop == STOP_STACK_CORRUPT);
    return scan.end == END_OPEN && is_odd ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static const char *name_of(struct module *module, uint64_t start, struct arena *arena)
{
    struct symbol symbol;
    const char *name =
        symtab_at(module, start, &symbol)
            ? demangle_symbol(symbol.name, arena)
            : arena_format(arena, "%s+0x%" PRIx64, module->name, start - module->bias);
    return utf8_repaired(name, arena);
}

static bool provide_fall_into(const struct subject *subject, size_t index)
{
    struct function before;
    enum truth fell = fell_into(subject, index, &before);
    if (fell == TRUTH_FALSE)
        return false;
    struct module *module = subject->stack->frames[index].module;
    crash_set_text(subject->crash, FACT_STACK_FELL_FROM,
                   name_of(module, before.start, subject->crash->arena));
    crash_set_bool(subject->crash, FACT_STACK_FELL_SURELY, fell == TRUTH_TRUE);
    return true;
}

void provide_fall(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    if (!subject->fault->frame || subject->process->arch->link_register != NO_REGISTER)
        return;
    size_t end = smaller_of(stack->frame_count, stack->fault_frame + NEAR_FRAMES);
    for (size_t i = stack->fault_frame; i < end; i++)
        if (provide_fall_into(subject, i))
            return;
    if (stack->stop == STOP_STACK_CORRUPT && end < stack->frame_count)
        provide_fall_into(subject, stack->frame_count - 1);
}
