/* Facts about the pointer that the faulting access went through. */
#include "facts/pointer/address.h"
#include "process/memory.h"
#include "runtimes/allocator.h"
#include "values/pointer_name.h"

static void set_pointer(struct fault *fault, uint64_t pointer, int slot)
{
    fault->has_pointer = true;
    fault->pointer = pointer;
    fault->pointer_register = slot;
}

/* In base + index, unscaled, the compiler may put the pointer in either. */
static void choose_between(const struct dump *dump, struct fault *fault, uint64_t base,
                           uint64_t index)
{
    const struct memory_operand *operand = fault->operand;
    bool base_is_mapped = dump_mapping_at(dump, base);
    bool index_is_mapped = dump_mapping_at(dump, index);
    bool is_base;
    if (base_is_mapped || index_is_mapped)
        is_base = base_is_mapped;
    else if (smaller_of(base, index) < NULL_PAGES_END && larger_of(base, index) > UINT32_MAX)
        is_base = base > index;
    else if (fault->address < NULL_PAGES_END || base == index)
        is_base = base <= index;
    else
        return;
    set_pointer(fault, is_base ? base : index, is_base ? operand->base : operand->index);
}

static void find_pointer_in_operand(const struct dump *dump, struct fault *fault)
{
    const struct memory_operand *operand = fault->operand;
    const struct registers *registers = &fault->frame->registers;
    uint64_t base = 0;
    uint64_t index = 0;
    bool has_base = registers_get(registers, operand->base, &base);
    bool has_index = registers_get(registers, operand->index, &index);
    uint64_t displacement = (uint64_t)operand->displacement;
    if (operand->thread_local || (!has_base && !has_index))
        return;

    fault->is_indexed = has_index;
    /* Code that is not position-independent has an array's address in the instruction. */
    if (!has_base || (dump_mapping_at(dump, displacement) && !dump_mapping_at(dump, base)))
        set_pointer(fault, displacement, NO_REGISTER);
    else if (has_index && operand->scale == 1)
        choose_between(dump, fault, dump_data_address(dump, base), dump_data_address(dump, index));
    else
        set_pointer(fault, dump_data_address(dump, base), operand->base);
}

/* The index or the field's offset may be added first, and the access go through the sum. Where the
 * operand's own sum leaves a doubt, the origin of its terms may settle it likewise. */
static void look_behind_sum(const struct subject *subject)
{
    struct fault *fault = subject->fault;
    const struct dump *dump = subject->process->dump;
    struct frame_state frame = fault_frame_state(subject);
    const struct origin *sum =
        origin_source(fault->has_pointer ? origin_of(&frame, fault->pointer_register)
                                         : origin_of_address(&frame, fault->operand),
                      true);
    if (sum->kind != ORIGIN_SUM || sum->width.size || !sum->base || !sum->base->has_value ||
        !sum->has_value)
        return;
    /* What a prologue did to the stack pointer is no offset from a pointer. */
    int sp = subject->process->arch->sp_register;
    if (sum->base->slot == sp && (!sum->index || sum->slot == sp))
        return;
    uint64_t offset = fault->has_pointer ? 0 : (uint64_t)sum->offset;
    struct width word = {.size = (uint8_t)dump->word_size};
    const uint64_t terms[] = {sum->base->value,
                              width_extend(word, sum->value - sum->base->value - offset)};
    const bool is_variable[] = {origin_is_variable(sum->base), origin_is_variable(sum->index) &&
                                                                   sum->scale == 1 &&
                                                                   (uint64_t)sum->offset == offset};
    fault->is_indexed |= is_variable[0] && is_variable[1];
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        uint64_t other = terms[1 - i];
        /* A constant that is large enough to be an address may be the pointer. */
        bool is_only_variable =
            is_variable[i] && !is_variable[1 - i] &&
            (other <= INT32_MAX || width_extend(word, -other) <= NULL_PAGES_END);
        if (dump_mapping_at(dump, terms[i]) ||
            (is_only_variable && !dump_mapping_at(dump, other))) {
            set_pointer(fault, terms[i], NO_REGISTER);
            return;
        }
    }
}

/* For *p++ the compiler may step first and then read p[-1], which the source never says. */
static bool has_stepped_ahead(const struct subject *subject, uint64_t pointer)
{
    const struct fault *fault = subject->fault;
    return fault->operand && pointer - fault->address == fault->operand->size &&
           function_loops_at(fault_frame_state(subject).at) == TRUTH_TRUE;
}

static void provide_name(const struct subject *subject)
{
    struct fault *fault = subject->fault;
    struct pointer_name name = {0};
    if (!pointer_name_find(subject->process, subject->stack, fault->operand, &name))
        return;
    crash_set_text(subject->crash, FACT_FAULT_POINTER_NAME, name.pointer);
    crash_set_text(subject->crash, FACT_FAULT_POINTER_FUNCTION, name.function);
    uint64_t value = dump_data_address(subject->process->dump, name.value);
    if (!name.has_value || !has_stepped_ahead(subject, value))
        crash_set_text(subject->crash, FACT_FAULT_EXPRESSION, name.access);
    if (fault->operand && name.has_value && (!fault->has_pointer || value != fault->pointer))
        set_pointer(fault, value, NO_REGISTER);
}

static void provide_argument(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct arch *arch = subject->process->arch;
    const struct registers *registers = &fault->frame->registers;
    struct code_address at = fault_frame_state(subject).at;
    const struct operation *operation = function_operation(function_at(at), at);
    uint64_t untouched = operation ? ~operation->changed : 0;
    for (size_t i = 0; i < COUNT_OF(arch->argument_registers); i++) {
        int slot = arch->argument_registers[i];
        uint64_t value;
        /* Too many things are zero for an equal value to prove anything. */
        if (registers_get(registers, slot, &value) && untouched & REGISTER_BIT(slot) &&
            (slot == fault->pointer_register || (value != 0 && value == fault->pointer))) {
            crash_set_number(subject->crash, FACT_FAULT_POINTER_ARGUMENT, i + 1);
            return;
        }
    }
}

static uint8_t byte_of(uint64_t word, size_t index)
{
    return (uint8_t)(word >> (8 * index));
}

/* A string copied over a pointer fills it, or ends inside it. */
static void provide_text(const struct subject *subject, uint64_t pointer)
{
    enum { SHORTEST = 4, REAL_POINTER_BYTES = 6 };
    const struct dump *dump = subject->process->dump;
    char text[sizeof pointer + 1] = {0};
    for (size_t i = 0; i < dump->word_size; i++)
        text[i] = (char)byte_of(pointer, dump->big_endian ? dump->word_size - 1 - i : i);
    size_t length = strlen(text);
    for (size_t i = 0; i < dump->word_size; i++)
        if (i < length ? text[i] < ' ' || text[i] > '~' : text[i] != '\0')
            return;
    /* The addresses of executables and the heap begin with bytes that read as U or V. */
    if (length >= SHORTEST && !(length == REAL_POINTER_BYTES && strchr("UV~", text[length - 1])))
        crash_set_text(subject->crash, FACT_FAULT_POINTER_TEXT, text);
}

/* The lowest quarter is left out, since an offset may have been added; but with all ones that would
 * take in every small negative number. Returns whether the allocator wrote the bytes. */
static bool provide_fill(const struct subject *subject, uint64_t pointer)
{
    size_t size = subject->process->dump->word_size;
    size_t top = size - (subject->process->arch->ignores_top_byte ? 2 : 1);
    uint8_t fill = byte_of(pointer, top);
    for (size_t i = fill == UINT8_MAX ? 0 : size / 4; i < top; i++)
        if (byte_of(pointer, i) != fill)
            return false;
    const char *filler =
        fill != 0 ? allocator_of(subject->process)->filling_with(subject->process, fill) : NULL;
    if (filler)
        crash_set_text(subject->crash, FACT_FAULT_POINTER_FILLER, filler);
    if (filler || (fill != 0 && fill != UINT8_MAX))
        crash_set_number(subject->crash, FACT_FAULT_POINTER_FILL, fill);
    return filler != NULL;
}

void provide_pointer_name(const struct subject *subject)
{
    struct fault *fault = subject->fault;
    const struct dump *dump = subject->process->dump;
    if (!fault->frame)
        return;
    if (fault->access == ACCESS_EXECUTE)
        set_pointer(fault, fault->address,
                    fault->has_branch ? fault->branch.target_register : NO_REGISTER);
    else if (fault->operand)
        find_pointer_in_operand(dump, fault);
    if (fault->operand && (!fault->has_pointer || (fault->pointer_register != NO_REGISTER &&
                                                   !dump_mapping_at(dump, fault->pointer))))
        look_behind_sum(subject);
    if (fault->operand || (fault->has_branch && fault->transfer == TRANSFER_CALL))
        provide_name(subject);
}

void provide_pointer(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    struct crash *crash = subject->crash;
    const struct dump *dump = subject->process->dump;
    if (!fault->frame)
        return;
    if (fault->has_pointer) {
        unsigned bits = (unsigned)dump->word_size * 8;
        crash_set_number(crash, FACT_FAULT_POINTER, fault->pointer);
        crash_set_number(crash, FACT_FAULT_OFFSET,
                         (uint64_t)sign_extend(fault->address - fault->pointer, bits));
        crash_set_text(crash, FACT_FAULT_POINTER_KIND,
                       memory_region(subject->process, fault->pointer).kind);
    }
    if (fault->has_pointer && fault->operand)
        provide_argument(subject);

    uint64_t pointer = fault->has_pointer ? fault->pointer : fault->address;
    if (!dump_mapping_at(dump, pointer) && !provide_fill(subject, pointer))
        provide_text(subject, pointer);
}
