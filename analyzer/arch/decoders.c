#include "arch/decoders.h"

#include <assert.h>

struct memory_operand *add_access(struct instruction *instruction, enum direction access, int base,
                                  int64_t displacement, unsigned size)
{
    assert(instruction->memory_count < COUNT_OF(instruction->memory));
    struct memory_operand *operand = &instruction->memory[instruction->memory_count++];
    *operand = (struct memory_operand){
        .reads = access & READS,
        .writes = access & WRITES,
        .base = base,
        .index = NO_REGISTER,
        .scale = 1,
        .displacement = displacement,
        .size = size,
    };
    return operand;
}

void mark_written(struct instruction *instruction, int slot)
{
    if (slot != NO_REGISTER)
        instruction->written |= REGISTER_BIT(slot);
}

void mark_move(struct instruction *instruction, int to, int from)
{
    mark_written(instruction, to);
    if (from == NO_REGISTER)
        mark_constant(instruction, to, 0);
    else if (to != NO_REGISTER)
        instruction->move = (struct move){to, from};
}

void mark_load(struct instruction *instruction, int to, bool is_whole_word)
{
    mark_written(instruction, to);
    if (is_whole_word)
        instruction->move = (struct move){to, NO_REGISTER};
}

void mark_constant(struct instruction *instruction, int to, uint64_t constant)
{
    mark_written(instruction, to);
    instruction->has_constant = to != NO_REGISTER;
    instruction->constant = constant;
}

void mark_direct(struct instruction *instruction, enum instruction_kind kind, uint64_t target)
{
    instruction->kind = kind;
    instruction->has_target = true;
    instruction->target = target;
}

void mark_indirect(struct instruction *instruction, enum instruction_kind kind, int slot)
{
    instruction->kind = kind;
    instruction->target_register = slot;
}

static bool value_or_zero(const struct code *code, int slot, uint64_t *value)
{
    *value = 0;
    return slot == NO_REGISTER || (code->registers && registers_get(code->registers, slot, value));
}

void resolve_addresses(const struct code *code, uint64_t address_mask,
                       struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->memory_count; i++) {
        struct memory_operand *operand = &instruction->memory[i];
        uint64_t base, index;
        if (!value_or_zero(code, operand->base, &base) ||
            !value_or_zero(code, operand->index, &index))
            continue;
        operand->has_address = true;
        operand->address =
            (base + index * operand->scale + (uint64_t)operand->displacement) & address_mask;
    }
}
