/* Facts about whether the thread ran out of stack, and which frame took the most of it. */
#include "facts/stack/stack.h"

#include "base/limits.h"
#include "process/memory.h"

enum {
    BELOW_SP = 4096 + 512,       /* what a push, a red zone or a probe reaches */
    UNDECODED_REACH = 64 * 1024, /* the same where the instruction is unknown: it may move SP too */
    SIGNAL_FRAME_SIZE = 4096,
    FIRST_STORES = 512, /* what a prologue writes below SP */
    NEAR_FRAMES = 4,
};

/* The addresses that a physical frame takes on the stack. */
static bool stack_frame_extent(const struct subject *subject, size_t index, uint64_t *low,
                               uint64_t *high)
{
    const struct stack *stack = subject->stack;
    const struct physical_frame *frame = &stack->frames[index];
    int sp = subject->process->arch->sp_register;
    bool has_caller = index + 1 < stack->frame_count && !stack->frames[index + 1].guessed &&
                      !(stack->elided_count && index + 1 == stack->elided_at);
    *high = frame->cfa;
    return !frame->signal_frame && registers_get(&frame->registers, sp, low) &&
           (has_caller ? registers_get(&stack->frames[index + 1].registers, sp, high)
                       : frame->has_cfa && frame->has_cfi == TRUTH_TRUE) &&
           *low <= *high;
}

uint64_t stack_percentage(const struct overflow *overflow, uint64_t size)
{
    uint64_t used = overflow->high - overflow->low;
    return size >= used ? 100 : (uint64_t)((double)size * 100 / (double)used);
}

static const struct mapping *writable_at(const struct dump *dump, uint64_t address)
{
    const struct mapping *mapping = dump_mapping_at(dump, address);
    return mapping && mapping->permits & PERMIT_WRITE ? mapping : NULL;
}

static const struct mapping *main_stack(const struct dump *dump)
{
    return dump->start.main_stack ? writable_at(dump, dump->start.main_stack) : NULL;
}

static const struct mapping *own_stack(const struct subject *subject)
{
    const struct dump *dump = subject->process->dump;
    const struct dump_thread *thread = subject->stack->thread;
    return thread->tid == dump->pid ? main_stack(dump) : writable_at(dump, thread->thread_pointer);
}

/* The stack that holds the caller of one of the innermost frames, if that frame begins above
 * `address`. */
static const struct mapping *stack_of_frame_over(const struct subject *subject, uint64_t address,
                                                 uint64_t largest_frame)
{
    const struct stack *stack = subject->stack;
    size_t end = smaller_of(stack->frame_count, stack->fault_frame + NEAR_FRAMES);
    for (size_t i = stack->fault_frame; i < end; i++) {
        uint64_t low;
        uint64_t high;
        if (!stack_frame_extent(subject, i, &low, &high) || high - low > largest_frame)
            return NULL;
        const struct mapping *mapping = writable_at(subject->process->dump, high);
        if (mapping && high > address)
            return mapping;
    }
    return NULL;
}

/* The stack that a stack pointer has left by its lower end. */
static const struct mapping *stack_above(const struct subject *subject, uint64_t sp)
{
    const struct dump *dump = subject->process->dump;
    const struct mapping *mapping = stack_of_frame_over(subject, sp, UINT64_MAX);
    if (mapping)
        return mapping;

    /* One small step has taken it out of a stack that the program made itself. */
    mapping = writable_at(dump, sp + FIRST_STORES);
    if (mapping)
        return mapping;

    const struct mapping *own = own_stack(subject);
    if (own && own->start > sp && own->start - sp < GIB(64))
        return own;

    size_t first = dump_mapping_from(dump, sp);
    for (size_t i = first; i < smaller_of(dump->mapping_count, first + NEAR_FRAMES); i++)
        if (dump->mappings[i].permits & PERMIT_WRITE && dump->mappings[i].start - sp <= MIB(1))
            return &dump->mappings[i];

    /* A frame of variable size has a frame pointer, which stays behind. */
    uint64_t base = 0;
    registers_get(&subject->fault->frame->registers,
                  subject->process->arch->frame_record.base_register, &base);
    return own && own->start > sp && writable_at(dump, base) == own ? own : NULL;
}

static bool is_within_reach(const struct subject *subject, uint64_t sp)
{
    const struct fault *fault = subject->fault;
    const struct memory_operand *operand = fault->operand;
    int sp_register = subject->process->arch->sp_register;
    /* PowerPC makes a large frame with one indexed store, which also moves the stack pointer. */
    if (operand && operand->base == sp_register &&
        (operand->index == NO_REGISTER || fault->instruction.written & REGISTER_BIT(sp_register)))
        return true;
    return fault->address >= sp || sp - fault->address <= (operand ? BELOW_SP : UNDECODED_REACH);
}

/* The thread is on other memory, but the fault is just below its own stack. One frame has stepped
 * over the guard; or, with no code to tell, a handler has sent the fault again from its own stack.
 */
static const struct mapping *own_stack_left(const struct subject *subject, uint64_t sp)
{
    const struct dump *dump = subject->process->dump;
    const struct mapping *own = own_stack(subject);
    uint64_t address = subject->fault->address;
    const struct mapping *current = writable_at(dump, sp);
    if (!own || !current || current == own || address >= own->start ||
        own->start - address > UNDECODED_REACH || writable_at(dump, address))
        return NULL;
    bool in_guard = dump_mapping_at(dump, address) && address >= current->end;
    return in_guard || !subject->fault->decoded ? own : NULL;
}

static const struct mapping *exhausted_at_address(const struct subject *subject, uint64_t sp)
{
    uint64_t address = subject->fault->address;
    const struct mapping *current = writable_at(subject->process->dump, sp);
    if (!is_within_reach(subject, sp) || fault_was_popping(subject))
        return NULL;
    const struct mapping *stack = current ? current : stack_above(subject, sp);
    /* One frame may step over the guard into other memory, and then fault on its way back up. */
    if (current && address >= current->end)
        stack = stack_of_frame_over(subject, address, GIB(1));
    return stack && address < stack->start ? stack : NULL;
}

/* With no address, only the stack pointer tells. The kernel gives none when it finds no room for a
 * handler's frame. */
static const struct mapping *exhausted_by_sp(const struct subject *subject, uint64_t sp)
{
    const struct dump *dump = subject->process->dump;
    const struct fault *fault = subject->fault;
    const struct mapping *current = writable_at(dump, sp);
    if (fault->decoded && fault->instruction.kind == INSTRUCTION_PRIVILEGED)
        return NULL;
    if (!current)
        return stack_above(subject, sp);
    if (dump->holds.few_mappings)
        return NULL;
    bool by_kernel = crash_text_is(subject->crash, FACT_SIGNAL_CODE, "SI_KERNEL");
    uint64_t needed = by_kernel ? SIGNAL_FRAME_SIZE : FIRST_STORES;
    return sp - current->start < needed && !writable_at(dump, current->start - 1) ? current : NULL;
}

/* A stack that the program carved out of other memory ends where its frames do. */
static uint64_t top_of(const struct subject *subject, const struct mapping *mapping)
{
    const char *kind = memory_region(subject->process, mapping->start).kind;
    const struct stack *stack = subject->stack;
    if (!string_equal(kind, "heap") && !string_equal(kind, "data") && stack->stop != STOP_OUTERMOST)
        return mapping->end;
    for (size_t i = stack->frame_count; i > stack->fault_frame + 1; i--) {
        uint64_t sp;
        if (registers_get(&stack->frames[i - 1].registers, subject->process->arch->sp_register,
                          &sp) &&
            sp > mapping->start && sp <= mapping->end)
            return sp;
    }
    return mapping->end;
}

static const char *owner_of(const struct subject *subject, size_t physical)
{
    const struct thread *thread = crash_thread(subject->crash);
    for (size_t i = 0; thread && i < thread->frame_count; i++)
        if (thread->frames[i].physical == physical && !thread->frames[i].inlined)
            return frame_label(&thread->frames[i], subject->crash->arena);
    return NULL;
}

static void provide_largest_frame(const struct subject *subject, struct overflow *overflow)
{
    const struct stack *stack = subject->stack;
    size_t owner = stack->fault_frame;
    uint64_t largest = 0;
    for (size_t i = stack->fault_frame; i < stack->frame_count; i++) {
        uint64_t low;
        uint64_t high;
        if (!stack_frame_extent(subject, i, &low, &high) || high > overflow->mapping->end) {
            /* A frame that cannot be measured still holds all that lies beyond the stack. */
            if (i != stack->fault_frame || overflow->low >= overflow->mapping->start)
                continue;
            high = overflow->mapping->start;
            low = overflow->low;
        }
        if (i == stack->fault_frame)
            low = overflow->low;
        if (low >= overflow->low && high > low && high - low > largest) {
            largest = high - low;
            owner = i;
        }
    }
    overflow->largest_frame = owner;
    overflow->largest_size = largest;
    if (largest == 0)
        return;
    crash_set_number(subject->crash, FACT_STACK_FRAME_SIZE, largest);
    crash_set_number(subject->crash, FACT_STACK_FRAME_SHARE, stack_percentage(overflow, largest));
    crash_set_text(subject->crash, FACT_STACK_FRAME_FUNCTION, owner_of(subject, owner));
}

static void provide_overflow(const struct subject *subject, struct overflow *overflow)
{
    const struct mapping *mapping = overflow->mapping;
    bool is_main = mapping == main_stack(subject->process->dump);
    const char *kind = memory_region(subject->process, mapping->start).kind;
    bool is_whole = is_main ? overflow->low + UNDECODED_REACH >= mapping->start
                            : !string_equal(kind, "heap") && !string_equal(kind, "data");
    crash_set_bool(subject->crash, FACT_SIGNAL_FAULT, true);
    crash_set_bool(subject->crash, FACT_STACK_IS_MAIN, is_main);
    if (is_whole && !subject->process->dump->holds.few_mappings)
        crash_set_number(subject->crash, FACT_STACK_SIZE, mapping->end - mapping->start);
    provide_largest_frame(subject, overflow);
}

/* A size that is negative, or larger than the address space, takes the stack pointer above its
 * frame or out of all memory. Only a frame pointer still shows where the frame began. */
static bool provide_impossible_frame(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct dump *dump = subject->process->dump;
    const struct stack *stack = subject->stack;
    uint64_t sp = fault->sp;
    if (!fault->frame || !fault->has_address || fault->access == ACCESS_EXECUTE ||
        writable_at(dump, sp) ||
        fault->address + BELOW_SP - dump_data_address(dump, sp) > 2 * BELOW_SP ||
        fault_was_popping(subject) || stack->fault_frame + 1 >= stack->frame_count)
        return false;
    uint64_t cfa = fault->frame->cfa;
    const struct mapping *mapping = fault->frame->has_cfa ? writable_at(dump, cfa) : NULL;
    if (!mapping || sp < cfa || stack->frames[stack->fault_frame + 1].guessed)
        return false;

    struct crash *crash = subject->crash;
    crash_set_bool(crash, FACT_STACK_EXHAUSTED, true);
    crash_set_bool(crash, FACT_STACK_IS_MAIN, mapping == main_stack(dump));
    crash_set_number(crash, FACT_STACK_FRAME_SIZE, cfa - sp);
    crash_set_number(crash, FACT_STACK_FRAME_SHARE, 100);
    crash_set_text(crash, FACT_STACK_FRAME_FUNCTION, owner_of(subject, stack->fault_frame));
    crash_set_absent(crash, FACT_RECURSION_FUNCTIONS);
    return true;
}

static enum truth find_overflow(const struct subject *subject, struct overflow *overflow)
{
    const struct fault *fault = subject->fault;
    const struct crash *crash = subject->crash;
    if (!fault_is_about_memory(crash) || crash->facts[FACT_FAULT_ADDRESS].state == VALUE_ABSENT ||
        fault->access == ACCESS_EXECUTE || fault->misaligned)
        return TRUTH_FALSE;
    uint64_t sp = fault->sp;
    if (!fault->frame)
        return TRUTH_UNKNOWN;

    overflow->mapping =
        fault->has_address ? exhausted_at_address(subject, sp) : exhausted_by_sp(subject, sp);
    overflow->low = fault->has_address ? smaller_of(sp, fault->address) : sp;
    if (!overflow->mapping && fault->has_address) {
        overflow->mapping = own_stack_left(subject, sp);
        overflow->low = fault->address - sp < MIB(64) ? sp : fault->address;
    }
    if (!overflow->mapping)
        return TRUTH_FALSE;
    overflow->high = top_of(subject, overflow->mapping);
    return truth_of(overflow->low < overflow->high);
}

/* A minidump may not say where a stack ends, and often lacks the one that has run out. */
static bool faults_at_stack_pointer(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct process *process = subject->process;
    return process->dump->holds.only_stacks && fault->has_address &&
           fault->access != ACCESS_EXECUTE &&
           crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGSEGV") && !fault->misaligned &&
           !fault_was_popping(subject) && !fault_is_non_canonical(subject->process, fault->sp) &&
           fault->sp > MIB(1) &&
           (fault->address + BELOW_SP - fault->sp < 2 * BELOW_SP ||
            (fault->operand && fault->operand->base == process->arch->sp_register &&
             fault->operand->index == NO_REGISTER));
}

void provide_stack(const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    if (stack->frame_count == 0 || !subject->process->arch)
        return;
    crash_set_number(subject->crash, FACT_STACK_DEPTH, stack->frame_count + stack->elided_count);
    provide_stack_damage(subject);
    provide_fall(subject);
    if (provide_impossible_frame(subject))
        return;

    struct overflow *overflow = ARENA_NEW(subject->process->arena, struct overflow);
    enum truth exhausted = find_overflow(subject, overflow);
    if (exhausted != TRUTH_UNKNOWN)
        crash_set_bool(subject->crash, FACT_STACK_EXHAUSTED,
                       exhausted == TRUTH_TRUE || faults_at_stack_pointer(subject));
    if (exhausted == TRUTH_TRUE) {
        provide_overflow(subject, overflow);
        subject->fault->overflow = overflow;
    }
}
