/* Finds a function that ran past its last instruction into whatever the linker put next. Compilers
 * leave out the return on a path that they take to be impossible. */

#include "code/call.h"
#include "code/function.h"
#include "code/origin.h"
#include "facts/stack/stack.h"
#include "frames/symbolize.h"
#include "names/clone.h"
#include "process/function_range.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/runtime.h"

enum {
    WIDEST_PADDING = 32,
    NEAR_FRAMES = 3,
    ABORT_FRAMES = 12,
    NEAR_WORDS = 32,
    LONGEST_RUN = 16,
    LONGEST_CLEANUP = 32
};

static const struct function *code_of(struct module *module, uint64_t address)
{
    return function_at((struct code_address){module, address, MODE_PLAIN});
}

static bool function_before(struct module *module, uint64_t address, struct part_range *function)
{
    for (uint64_t back = 1; back <= WIDEST_PADDING; back++)
        if (function_range_at(module, address - back, &function->start, &function->end))
            return function->end <= address;
    return false;
}

/* The function that was called to make a frame. */
struct entry {
    uint64_t address; /* 0 when unknown */
    bool is_direct;
    bool is_unwound; /* the unwinder found the call, and no search */
};

static struct entry entry_from(struct process *process, const struct registers *caller)
{
    struct call call = call_of_frame(process, caller);
    uint64_t address = call_beyond_stub(process, origin_callee(process, caller)).address;
    return (struct entry){address, .is_direct = call.has_target && call.target.address == address};
}

/* What an earlier function had pushed is still on the stack, and hides its caller from the
 * unwinder. */
static struct entry entered_at(const struct subject *subject, size_t index)
{
    struct process *process = subject->process;
    const struct stack *stack = subject->stack;
    const struct physical_frame *frame = &stack->frames[index];
    if (index + 1 < stack->frame_count && stack->frames[index + 1].trust == TRUST_CFI) {
        const struct physical_frame *caller = &stack->frames[index + 1];
        struct entry entry = entry_from(process, &caller->registers);
        entry.is_unwound = !frame->guessed && !caller->signal_frame && !caller->interrupted;
        return entry;
    }
    struct registers caller = {0};
    for (size_t i = 0; frame->has_cfa && i < NEAR_WORDS; i++) {
        if (memory_word(process, frame->cfa + i * process->dump->word_size, &caller.pc) &&
            memory_is_code(process, caller.pc) == TRUTH_TRUE)
            return entry_from(process, &caller);
    }
    return (struct entry){0};
}

static bool has_compiled_source(const struct subject *subject, size_t index)
{
    const struct thread *thread = crash_thread(subject->crash);
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        const char *suffix =
            frame->physical == index && frame->path ? strrchr(frame->path, '.') : NULL;
        if (suffix)
            return suffix[1] == 'c' || suffix[1] == 'C' || suffix[1] == 'h';
    }
    return false;
}

static bool is_padding(const struct subject *subject, const struct physical_frame *frame,
                       struct part_range *before)
{
    const struct fault *fault = subject->fault;
    return frame == fault->frame && fault->decoded &&
           fault->instruction.kind == INSTRUCTION_BREAKPOINT &&
           function_before(frame->module, fault->instruction_at + 1, before) &&
           before->end == fault->instruction_at &&
           code_of(frame->module, before->start)->end != END_CLOSED;
}

/* Whether the frame is the one that called into a library, as to abort or to throw. */
static bool is_first_own(const struct stack *stack, size_t index)
{
    for (size_t i = stack->fault_frame; i < index; i++)
        if (stack->frames[i].module == stack->frames[index].module)
            return false;
    return true;
}

/* GCC moves the paths that abort or throw out of line, to where it also puts functions that it
 * takes to be never run. */
static bool is_whole_function(struct module *module, uint64_t start)
{
    struct symbol symbol;
    return symtab_at(module, start, &symbol) && !symbol_is_cold(symbol.name);
}

/* It has no return, and its last instruction calls a function that has one. */
static bool ends_in_plain_call(struct module *module, struct part_range function)
{
    const struct function *code = code_of(module, function.start);
    if (code->end != END_AFTER_CALL || code->has_return)
        return false;
    struct entry callee = entry_from(module->process, &(struct registers){.pc = function.end});
    return function_at(code_address_of(module->process, callee.address))->has_return;
}

/* Whether each function from `start` on runs into the next, up to the one that is running. */
static bool runs_on_to(struct module *module, uint64_t start, struct part_range reached)
{
    for (size_t i = 0; i < LONGEST_RUN && reached.start > start; i++)
        if (!function_before(module, reached.start, &reached) ||
            code_of(module, reached.start)->end == END_CLOSED)
            return false;
    return reached.start == start;
}

/* Whether the function that was called has no other way to the code that is running. */
static enum truth fell_from_entry(const struct subject *subject, size_t index, struct entry entry,
                                  struct part_range running)
{
    struct module *module = subject->stack->frames[index].module;
    if (entry.address == 0 || process_module_at(subject->process, entry.address) != module)
        return TRUTH_FALSE;
    const struct function *code = code_of(module, entry.address);
    if (code->end == END_CLOSED)
        return TRUTH_FALSE;
    enum truth may_omit = runtimes_may_omit_return(module, entry.address);
    if (runs_on_to(module, entry.address, running)) {
        bool is_compiled = may_omit != TRUTH_FALSE ||
                           (entry.is_direct && code->end == END_AFTER_CALL) ||
                           has_compiled_source(subject, index);
        if (!is_compiled)
            return TRUTH_FALSE;
        return entry.is_direct || may_omit == TRUTH_TRUE ? TRUTH_TRUE : TRUTH_UNKNOWN;
    }
    /* What it ran into has jumped on, by a tail call or to a part that was moved out of line. */
    if (may_omit == TRUTH_FALSE || !code->stays_inside || !entry.is_unwound)
        return TRUTH_FALSE;
    if (entry.is_direct)
        return TRUTH_TRUE;
    return code->end == END_OPEN ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static bool calls(struct module *module, const struct operation *call, const char *prefix)
{
    return call->kind == INSTRUCTION_CALL && call->has_target &&
           string_starts_with(symtab_name_at(module, call->target + module->bias), prefix);
}

/* A function that runs on into its own cleanup for exceptions deletes its locals a second time. */
static bool deletes_in_cleanup(struct process *process, const struct physical_frame *frame)
{
    struct call call = call_of_frame(process, &frame->registers);
    if (frame->interrupted || !call.has_target ||
        !string_starts_with(symtab_name_at(frame->module, call.target.address), "_Zd"))
        return false;
    const struct function *code = function_at(call.at);
    const struct operation *step = function_operation(code, call.at);
    for (size_t i = 0; step && step->goes_on && i < LONGEST_CLEANUP; i++) {
        if (calls(frame->module, ++step, "_Unwind_Resume"))
            return !code->has_return;
        if (step->kind != INSTRUCTION_OTHER && step->kind != INSTRUCTION_BRANCH &&
            !calls(frame->module, step, "_Zd"))
            return false;
    }
    return false;
}

/* Unknown if it could have, and the frame's caller does not show what it called. */
static enum truth fell_into(const struct subject *subject, size_t index, struct part_range *before)
{
    const struct physical_frame *frame = &subject->stack->frames[index];
    struct part_range running;
    if (!frame->module || frame->signal_frame)
        return TRUTH_FALSE;
    if (is_padding(subject, frame, before))
        return TRUTH_TRUE;
    if (!function_range_at(frame->module, physical_frame_address(frame), &running.start,
                           &running.end))
        return TRUTH_FALSE;
    *before = running;
    if (deletes_in_cleanup(subject->process, frame))
        return TRUTH_UNKNOWN;
    struct entry entry = entered_at(subject, index);
    if (entry.address >= running.start && entry.address < running.end)
        return TRUTH_FALSE;
    before->start = entry.address;
    enum truth fell = fell_from_entry(subject, index, entry, running);
    if (fell != TRUTH_FALSE)
        return fell;

    /* Any frame may follow such a function by chance, so only the oddest ones count. */
    bool is_lost =
        index + 1 == subject->stack->frame_count && subject->stack->stop == STOP_STACK_CORRUPT;
    bool is_odd = is_lost || frame == subject->fault->frame ||
                  (entry.address == 0 && is_first_own(subject->stack, index) &&
                   is_whole_function(frame->module, running.start));
    if (!is_odd || !function_before(frame->module, running.start, before))
        return TRUTH_FALSE;
    if (runtimes_may_omit_return(frame->module, before->start) == TRUTH_FALSE)
        return TRUTH_FALSE;
    bool could_have = code_of(frame->module, before->start)->end == END_OPEN ||
                      (is_lost && ends_in_plain_call(frame->module, *before));
    return could_have ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

static void set_fall(const struct subject *subject, struct module *module, uint64_t start,
                     bool surely)
{
    crash_set_text(subject->crash, FACT_STACK_FELL_FROM, symbolize_label(module, start, false));
    crash_set_bool(subject->crash, FACT_STACK_FELL_SURELY, surely);
}

/* The next function has returned through what the first had pushed. The address that the first
 * one's last call returned to, which is its own end, still lies just below that. */
static bool provide_fall_into_return(const struct subject *subject)
{
    struct process *process = subject->process;
    const struct fault *fault = subject->fault;
    uint64_t link;
    struct part_range function;
    if (fault->access != ACCESS_EXECUTE || fault->has_branch ||
        !memory_word(process, fault->sp - 2 * process->dump->word_size, &link))
        return false;
    struct module *module = process_module_at(process, link);
    if (!module || !function_range_at(module, link - 1, &function.start, &function.end) ||
        function.end != link || !ends_in_plain_call(module, function))
        return false;
    set_fall(subject, module, function.start, false);
    return true;
}

/* Clang puts a function's cleanup for exceptions behind its end. Running into that resumes an
 * exception that was never thrown. */
static bool provide_fall_into_cleanup(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    const struct thread *thread = crash_thread(subject->crash);
    if (!thread || !fault_is_about_memory(subject->crash))
        return false;
    size_t end = smaller_of(thread->frame_count, thread->fault_frame + NEAR_FRAMES);
    for (size_t i = thread->fault_frame; i < end; i++) {
        size_t caller = thread->frames[i].physical + 1;
        if (!string_equal(thread->frames[i].function, "_Unwind_Resume") ||
            caller >= stack->frame_count)
            continue;
        const struct physical_frame *frame = &stack->frames[caller];
        struct part_range function;
        if (!frame->module ||
            !function_range_at(frame->module, physical_frame_address(frame), &function.start,
                               &function.end) ||
            code_of(frame->module, function.start)->has_return)
            return false;
        set_fall(subject, frame->module, function.start, false);
        return true;
    }
    return false;
}

static bool provide_fall_into(const struct subject *subject, size_t index)
{
    struct part_range before;
    enum truth fell = fell_into(subject, index, &before);
    if (fell == TRUTH_FALSE)
        return false;
    set_fall(subject, subject->stack->frames[index].module, before.start, fell == TRUTH_TRUE);
    return true;
}

/* A compiler that takes the path after a loop to be impossible removes the loop's test. */
static void provide_endless(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->operand || !fault->frame->module)
        return;
    struct code_address at = {fault->frame->module, fault->instruction_at, MODE_PLAIN};
    const struct function *code = function_at(at);
    if (function_loops_at(at) == TRUTH_TRUE && code->stays_inside && !code->has_return &&
        runtimes_may_omit_return(fault->frame->module, fault->instruction_at) == TRUTH_TRUE)
        crash_set_bool(subject->crash, FACT_STACK_ENDLESS, true);
}

void provide_fall(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    bool aborted = crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGABRT");
    if ((!subject->fault->frame && !aborted) || !subject->process->arch->pushes_return_address)
        return;
    provide_endless(subject);
    if (provide_fall_into_return(subject) || provide_fall_into_cleanup(subject))
        return;
    size_t end =
        smaller_of(stack->frame_count, stack->fault_frame + (aborted ? ABORT_FRAMES : NEAR_FRAMES));
    for (size_t i = stack->fault_frame; i < end; i++)
        if (provide_fall_into(subject, i))
            return;
    if (stack->stop == STOP_STACK_CORRUPT && end < stack->frame_count)
        provide_fall_into(subject, stack->frame_count - 1);
}
