/* Optimised code keeps a variable in the register that the instruction used, and DWARF says so.
 * Otherwise the register was filled just before, so we walk back through the moves, loads and sums
 * that filled it until we come to a variable. */
#include "values/pointer_name.h"

#include "base/cursor.h"
#include "base/escape.h"
#include "binary/dwarf/entries.h"
#include "process/memory.h"
#include "values/approach.h"
#include "values/named_object.h"

enum { MOST_QUESTIONS = 200, ZERO_PAGE_SIZE = 4096 };

struct search {
    struct frame_view view;
    struct approach approach;
    size_t last;                /* the step that went through the pointer */
    struct registers registers; /* before it */
    int budget;
};

/* A value that is a named pointer plus an offset. */
struct lead {
    struct named_pointer pointer;
    struct part part;
};

static const struct instruction *instruction_at(const struct search *search, size_t step)
{
    return &search->approach.steps[step].instruction;
}

static struct memory_operand operand_of(const struct sum *sum)
{
    return (struct memory_operand){.base = sum->base,
                                   .index = sum->index,
                                   .scale = sum->scale,
                                   .displacement = sum->displacement};
}

static bool value_before(struct search *search, int slot, size_t step, uint64_t *value);

static uint64_t to_word(const struct search *search, uint64_t value)
{
    return value & UINT64_MAX >> (64 - 8 * search->view.process->arch->word_size);
}

static bool address_before(struct search *search, const struct memory_operand *operand, size_t step,
                           uint64_t *address)
{
    uint64_t base = 0;
    uint64_t index = 0;
    if (operand->thread_local ||
        (operand->base != NO_REGISTER && !value_before(search, operand->base, step, &base)) ||
        (operand->index != NO_REGISTER && !value_before(search, operand->index, step, &index)))
        return false;
    *address = to_word(search, base + index * operand->scale + (uint64_t)operand->displacement);
    return true;
}

static bool is_load(const struct instruction *instruction, int slot)
{
    return instruction->move.to == slot && instruction->move.from == NO_REGISTER;
}

static bool may_store_after(const struct search *search, size_t step)
{
    while (++step < search->last) {
        const struct instruction *instruction = instruction_at(search, step);
        if (instruction->kind == INSTRUCTION_CALL || instruction->memory[0].writes ||
            instruction->memory[1].writes)
            return true;
    }
    return false;
}

/* What a register held before a step: it may still be there, or else is worked out again. */
static bool value_before(struct search *search, int slot, size_t step, uint64_t *value)
{
    size_t writer;
    if (!approach_writer(&search->approach, slot, search->last, &writer) || writer < step)
        return registers_get(&search->registers, slot, value);
    if (--search->budget < 0 || !approach_writer(&search->approach, slot, step, &writer))
        return false;
    const struct instruction *instruction = instruction_at(search, writer);
    if (instruction->has_constant) {
        *value = instruction->constant;
        return true;
    }
    if (instruction->sum.to == slot) {
        struct memory_operand terms = operand_of(&instruction->sum);
        return address_before(search, &terms, writer, value);
    }
    uint64_t address;
    if (is_load(instruction, slot))
        return address_before(search, &instruction->memory[0], writer, &address) &&
               memory_word(search->view.process, address, value);
    return instruction->move.to == slot &&
           value_before(search, instruction->move.from, writer, value);
}

static bool trace_register(struct search *search, int slot, size_t step, struct lead *lead);

static bool trace_terms(struct search *search, int base, int index, unsigned scale, size_t step,
                        struct lead *lead)
{
    uint64_t number = 0;
    if (base == NO_REGISTER || !trace_register(search, base, step, lead) ||
        (index != NO_REGISTER && !value_before(search, index, step, &number)))
        return false;
    lead->part.offset = (int64_t)((uint64_t)lead->part.offset + number * scale);
    lead->part.is_indexed |= index != NO_REGISTER;
    return true;
}

/* Either term of a plain sum may be the pointer, but not both. */
static bool trace_address(struct search *search, const struct memory_operand *operand, size_t step,
                          struct lead *lead)
{
    if (operand->thread_local)
        return false;
    bool by_base = trace_terms(search, operand->base, operand->index, operand->scale, step, lead);
    struct lead other;
    bool by_index =
        operand->scale == 1 && trace_terms(search, operand->index, operand->base, 1, step, &other);
    if (by_base == by_index)
        return false;
    if (by_index)
        *lead = other;
    unsigned bits = 8 * (unsigned)search->view.process->arch->word_size;
    lead->part.offset =
        sign_extend((uint64_t)lead->part.offset + (uint64_t)operand->displacement, bits);
    return true;
}

static bool trace_member(struct search *search, const struct memory_operand *operand, size_t step,
                         struct named_pointer *pointer)
{
    struct lead holder;
    if (!trace_address(search, operand, step, &holder))
        return false;
    holder.part.size = search->view.process->arch->word_size;
    pointer->function = holder.pointer.function;
    return object_behind(&holder.pointer.object, holder.part, &pointer->object,
                         search->view.process->arena) &&
           entry_is_pointer(&pointer->object.type);
}

/* The pointer that `step` fetched from `source`, into register `to` if that is not NO_REGISTER. */
static bool trace_fetch(struct search *search, const struct memory_operand *source, int to,
                        size_t step, struct lead *lead)
{
    *lead = (struct lead){0};
    uint64_t address;
    if (!address_before(search, source, step, &address))
        return trace_member(search, source, step, &lead->pointer);
    /* A register that differs from its supposed source was filled on some other path. */
    uint64_t stored;
    uint64_t loaded;
    if (to != NO_REGISTER && !may_store_after(search, step) &&
        memory_word(search->view.process, address, &stored) &&
        value_before(search, to, step + 1, &loaded) && stored != loaded)
        return false;
    return pointer_in_local(&search->view, address, &lead->pointer) ||
           trace_member(search, source, step, &lead->pointer) ||
           pointer_in_global(&search->view, address, &lead->pointer);
}

/* Without optimisation, a smart pointer's operator is a real call. It is a fetch from `*this`. */
static bool trace_handle(struct search *search, int slot, size_t step, struct lead *lead)
{
    struct process *process = search->view.process;
    const struct instruction *call = instruction_at(search, step);
    struct memory_operand self = {.base = process->arch->argument_registers[0],
                                  .index = NO_REGISTER};
    struct module *module = call->has_target ? process_module_at(process, call->target) : NULL;
    const struct code_place *callee = module ? code_place_at(module, call->target) : NULL;
    const char *name = callee ? callee->function : NULL;
    return name && self.base != NO_REGISTER && string_starts_with(name, "std::") &&
           (string_ends_with(name, "::operator->") || string_ends_with(name, "::operator*") ||
            string_ends_with(name, "::get")) &&
           trace_fetch(search, &self, slot, step, lead) && lead->pointer.object.is_handle;
}

static bool trace_register(struct search *search, int slot, size_t step, struct lead *lead)
{
    if (--search->budget < 0)
        return false;
    *lead = (struct lead){0};
    if (pointer_in_register(&search->view, search->approach.steps[step].address, slot,
                            &lead->pointer))
        return true;
    size_t writer;
    if (!approach_writer(&search->approach, slot, step, &writer))
        return false;
    const struct instruction *instruction = instruction_at(search, writer);
    if (is_load(instruction, slot))
        return trace_fetch(search, &instruction->memory[0], slot, writer, lead);
    if (instruction->kind == INSTRUCTION_CALL)
        return trace_handle(search, slot, writer, lead);
    if (instruction->move.to == slot)
        return trace_register(search, instruction->move.from, writer, lead);
    struct memory_operand terms = operand_of(&instruction->sum);
    return instruction->sum.to == slot && trace_address(search, &terms, writer, lead);
}

/* Where gcc can see that a pointer is null, it accesses the bare offset. */
static bool trace_folded_null(struct search *search, const struct memory_operand *operand,
                              struct lead *lead)
{
    *lead = (struct lead){.part = {.offset = operand->displacement, .size = operand->size}};
    struct object member;
    return operand->base == NO_REGISTER && operand->index == NO_REGISTER &&
           !operand->thread_local && operand->displacement > 0 &&
           operand->displacement < ZERO_PAGE_SIZE &&
           pointer_that_is_null(&search->view, &lead->pointer) &&
           object_behind(&lead->pointer.object, lead->part, &member, search->view.process->arena) &&
           !string_ends_with(member.text, "]");
}

/* Frames that the report gives no line for by default, the C library's, are left alone: what we
 * say must not depend on --full, nor cost the inflating of their DWARF. */
static bool has_own_source(const struct process *process, size_t physical)
{
    const struct thread *thread = crash_thread(process->crash);
    for (size_t i = 0; thread && i < thread->frame_count; i++) {
        if (thread->frames[i].physical == physical)
            return thread->frames[i].path && !thread->frames[i].extra_source;
    }
    return false;
}

static bool begin_search(struct search *search, struct process *process, const struct stack *stack,
                         size_t index)
{
    search->view = (struct frame_view){.process = process, .stack = stack, .index = index};
    search->budget = MOST_QUESTIONS;
    if (index >= stack->frame_count || !stack->frames[stack->fault_frame].interrupted ||
        !has_own_source(process, index) || !frame_view_open(&search->view))
        return false;
    approach_decode(&stack->frames[index], search->view.place, &search->approach);
    search->last = search->approach.count - 1;
    search->registers = stack->frames[stack->fault_frame].registers;
    return search->approach.count > 0;
}

static bool trace_access(struct search *search, const struct memory_operand *operand,
                         struct lead *lead, struct pointer_name *name)
{
    const struct physical_frame *frame = &search->view.stack->frames[search->view.index];
    if (search->approach.steps[search->last].address != frame->registers.pc ||
        (!trace_address(search, operand, search->last, lead) &&
         !trace_folded_null(search, operand, lead)))
        return false;
    struct object accessed;
    lead->part.size = operand->size;
    object_behind(&lead->pointer.object, lead->part, &accessed, search->view.process->arena);
    name->access = accessed.text;
    name->has_value = operand->has_address;
    name->value = to_word(search, operand->address - (uint64_t)lead->part.offset);
    return true;
}

/* Nothing ran after the call, so only its own push separates the two frames' registers. */
static bool trace_call(struct search *search, struct lead *lead, struct pointer_name *name)
{
    const struct physical_frame *caller = &search->view.stack->frames[search->view.index];
    const struct instruction *call = instruction_at(search, search->last);
    int sp = search->view.process->arch->sp_register;
    uint64_t value;
    if (call->kind != INSTRUCTION_CALL || call->has_target ||
        !registers_get(&caller->registers, sp, &value))
        return false;
    registers_set(&search->registers, sp, value);
    bool is_traced;
    if (call->target_register != NO_REGISTER)
        is_traced = registers_get(&search->registers, call->target_register, &value) &&
                    trace_register(search, call->target_register, search->last, lead);
    else
        is_traced = address_before(search, &call->memory[0], search->last, &value) &&
                    memory_word(search->view.process, value, &value) &&
                    trace_fetch(search, &call->memory[0], NO_REGISTER, search->last, lead);
    name->has_value = true;
    name->value = value;
    /* Any other value means that the function called went on to the bad address by a jump. */
    return is_traced && lead->part.offset == 0 &&
           dump_code_address(search->view.process->dump, value) == search->registers.pc;
}

/* The library's private members mean nothing to the reader, unless the pointer is one of them. */
static const char *without_internals(const char *access, const char *pointer, struct arena *arena)
{
    const char *internal = strstr(pointer, "._M_") ? NULL : strstr(access, "._M_");
    size_t length = internal ? (size_t)(internal - access) : strlen(access);
    return utf8_repaired(arena_substring(arena, access, length), arena);
}

bool pointer_name_find(struct process *process, const struct stack *stack,
                       const struct memory_operand *operand, struct pointer_name *name)
{
    struct search search;
    struct lead lead;
    struct pointer_name found = {0};
    if (!begin_search(&search, process, stack, stack->fault_frame + (operand ? 0 : 1)) ||
        !(operand ? trace_access(&search, operand, &lead, &found)
                  : trace_call(&search, &lead, &found)) ||
        search.budget < 0 || !lead.pointer.function)
        return false;
    struct arena *arena = process->arena;
    found.pointer = arena_string(arena, utf8_repaired(lead.pointer.object.text, arena));
    found.access = found.access ? without_internals(found.access, found.pointer, arena) : NULL;
    found.function = arena_string(arena, lead.pointer.function);
    *name = found;
    return true;
}
