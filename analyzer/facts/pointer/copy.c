/* Facts about a call of memcpy or its kin that faulted. These functions use up their arguments and
 * have no names without debug files, so both are read from the code that called them. */
#include "code/call.h"
#include "code/origin.h"
#include "facts/pointer/address.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/runtime.h"

enum { DEEPEST_CALLER = 3 };

/* In a static program, any code may be. */
static bool may_be_in_libc(struct process *process, uint64_t address)
{
    for (size_t i = 0; i < process->module_count; i++)
        if (runtime_libc.detect(&process->modules[i]))
            return process_module_at(process, address) == &process->modules[i];
    return true;
}

/* Knows memcpy in memcpy@plt, __memcpy_chk and __memcpy_avx_unaligned, but not in a program's own
 * memcpy_s, which takes other arguments. */
static const struct known_call *copier_named(const struct subject *subject,
                                             const struct symbol *symbol)
{
    struct process *process = subject->process;
    const char *name = symbol->name + strspn(symbol->name, "_");
    bool is_variant = string_starts_with(symbol->name, "__") &&
                      (strchr(name, '@') || may_be_in_libc(process, symbol->address));
    const struct frame frame = {
        .function = arena_substring(process->arena, name, strcspn(name, is_variant ? "_@" : "@"))};
    const struct known_call *call = subject->knowledge->call_of(subject->knowledge->rules, &frame);
    return call && !call->says ? call : NULL;
}

static bool find_call(const struct subject *subject, size_t caller, struct call *call)
{
    const struct stack *stack = subject->stack;
    if (caller >= stack->frame_count || stack->frames[caller].guessed ||
        stack->frames[caller].interrupted || stack->frames[caller].signal_frame)
        return false;
    *call = call_of_frame(subject->process, &stack->frames[caller].registers);
    return call->is_decoded;
}

/* Whether the call goes straight to the frame that it led to. After a tail call, the arguments
 * were another function's. */
static bool calls_directly(const struct subject *subject, size_t caller, const struct call *call)
{
    struct symbol callee;
    struct symbol running;
    uint64_t pc = physical_frame_address(&subject->stack->frames[caller - 1]);
    return call->has_target && process_symbol_at(subject->process, call->target.address, &callee) &&
           process_symbol_at(subject->process, pc, &running) && callee.address == running.address;
}

/* A write that ran across a mapping may have changed whatever was loaded from it. */
static bool may_be_overwritten(const struct subject *subject, uint64_t slot)
{
    const struct fault *fault = subject->fault;
    const struct mapping *mapping = dump_mapping_at(subject->process->dump, slot);
    return mapping && mapping->permits & PERMIT_WRITE &&
           fault->address + NULL_PAGES_END >= mapping->start &&
           fault->address <= mapping->end + NULL_PAGES_END;
}

static bool register_at_call(const struct subject *subject, int slot, uint64_t *value)
{
    size_t first = subject->stack->fault_frame + 1;
    for (size_t caller = first; caller < first + DEEPEST_CALLER && slot != NO_REGISTER; caller++) {
        struct call call;
        if (!find_call(subject, caller, &call) ||
            (caller > first && !calls_directly(subject, caller, &call)))
            return false;
        const struct origin *origin =
            origin_at_call(subject->process, &subject->stack->frames[caller].registers, slot);
        struct load_chain chain = origin_loads(origin);
        *value = origin->value;
        if (origin->has_value)
            return chain.load_count == 0 || !may_be_overwritten(subject, chain.loads[0].slot);
        origin = origin_source(origin, true);
        slot = origin->kind == ORIGIN_ENTRY ? origin->slot : NO_REGISTER;
    }
    return false;
}

static bool argument_at_call(const struct subject *subject, int index, uint64_t *value)
{
    const struct arch *arch = subject->process->arch;
    if (index == NO_ARGUMENT)
        return false;
    if (arch->argument_registers[index] != NO_REGISTER)
        return register_at_call(subject, arch->argument_registers[index], value);
    const struct physical_frame *caller = &subject->stack->frames[subject->stack->fault_frame + 1];
    uint64_t sp;
    return registers_get(&caller->registers, arch->sp_register, &sp) &&
           memory_word(subject->process, sp + (size_t)index * arch->word_size, value);
}

/* A repeated string instruction shows how much is left. The length's register is still whole if it
 * exceeds that by just the distance from some other register, the start, to where the copy is. */
static void read_repeated(const struct subject *subject, const struct known_call *copier,
                          struct copy_call *copy)
{
    const struct fault *fault = subject->fault;
    const struct registers *registers = &fault->frame->registers;
    const struct memory_operand *target = &fault->instruction.memory[0];
    uint64_t left;
    uint64_t length;
    if (!fault->operand || target->size != 1 || copier->length == NO_ARGUMENT ||
        !registers_get(registers, fault->instruction.count_register, &left) ||
        !registers_get(registers, subject->process->arch->argument_registers[copier->length],
                       &length))
        return;
    for (int slot = 0; slot < REGISTER_SLOTS && left < length; slot++) {
        uint64_t start;
        if (registers_get(registers, slot, &start) && target->address - start == length - left) {
            *copy = (struct copy_call){.has_length = true,
                                       .length = length,
                                       .registers = {NO_REGISTER},
                                       .buffer_count = 1};
            copy->buffers[0] = fault->operand->address - (length - left);
            return;
        }
    }
    /* glibc's memset keeps the start in the length's register, to return it. */
    uint64_t start = length;
    const struct mapping *filled = dump_mapping_at(subject->process->dump, target->address - 1);
    if (copier->reads[0] != NO_ARGUMENT || !filled || start < filled->start ||
        start >= target->address)
        return;
    *copy = (struct copy_call){.has_length = true,
                               .length = left + (target->address - start),
                               .registers = {NO_REGISTER},
                               .buffer_count = 1};
    copy->buffers[0] = start;
}

static void add_buffer(const struct subject *subject, int index, struct copy_call *copy)
{
    if (argument_at_call(subject, index, &copy->buffers[copy->buffer_count]))
        copy->registers[copy->buffer_count++] = subject->process->arch->argument_registers[index];
}

static void read_arguments(const struct subject *subject, const struct known_call *copier,
                           struct copy_call *copy)
{
    enum access access = subject->fault->access;
    copy->has_length = argument_at_call(subject, copier->length, &copy->length);
    if (copier->length != NO_ARGUMENT)
        subject->fault->length_argument =
            subject->process->arch->argument_registers[copier->length];
    if (access != ACCESS_READ)
        add_buffer(subject, copier->writes, copy);
    for (size_t i = 0; access != ACCESS_WRITE && i < COUNT_OF(copier->reads); i++)
        if (access == ACCESS_READ || copier->reads[i] != copier->writes)
            add_buffer(subject, copier->reads[i], copy);
}

/* These functions align and advance their pointers, and may begin at a buffer's far end. */
static void blame_bad_buffer(const struct subject *subject, const struct copy_call *copy)
{
    enum { WIDEST_STEP = 256 };
    struct fault *fault = subject->fault;
    unsigned bits = (unsigned)subject->process->dump->word_size * 8;
    for (size_t i = 0; i < copy->buffer_count; i++) {
        int64_t offset = sign_extend(fault->address - copy->buffers[i], bits);
        bool is_inside = offset >= 0 && copy->has_length && (uint64_t)offset < copy->length;
        if (!dump_mapping_at(subject->process->dump, copy->buffers[i]) &&
            (is_inside || (offset > -WIDEST_STEP && offset < WIDEST_STEP))) {
            fault->has_pointer = true;
            fault->pointer_register =
                fault->pointer == copy->buffers[i] ? fault->pointer_register : NO_REGISTER;
            fault->pointer = copy->buffers[i];
            fault->pointer_argument = copy->registers[i];
            return;
        }
    }
}

void provide_copy_call(const struct subject *subject, struct copy_call *copy)
{
    const struct fault *fault = subject->fault;
    if (!fault->frame || fault->access == ACCESS_EXECUTE)
        return;
    struct call call;
    struct symbol symbol;
    bool has_call = find_call(subject, subject->stack->fault_frame + 1, &call);
    bool names_callee = has_call && call.has_target &&
                        process_symbol_at(subject->process, call.target.address, &symbol);
    const struct known_call *copier = names_callee ? copier_named(subject, &symbol) : NULL;
    bool passed_here = copier || (has_call && !names_callee && (call.has_target || call.has_slot));
    if (!copier && process_symbol_at(subject->process, fault->frame->registers.pc, &symbol))
        copier = copier_named(subject, &symbol);
    if (!copier)
        return;

    crash_set_text(subject->crash, FACT_COPY_FUNCTION, copier->id);
    if (passed_here)
        read_arguments(subject, copier, copy);
    if (!copy->has_length)
        read_repeated(subject, copier, copy);
    blame_bad_buffer(subject, copy);
    unsigned bits = (unsigned)subject->process->dump->word_size * 8;
    if (copy->has_length)
        crash_set_number(subject->crash, FACT_COPY_LENGTH,
                         (uint64_t)sign_extend(copy->length, bits));
}
