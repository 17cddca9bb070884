#include "arch/instruction.h"

#include "arch/arch.h"

/* Gives each action one spelling, however its CPU puts it. */
static void simplify(struct action *action, struct width word)
{
    if (action->width.size >= word.size)
        action->width = (struct width){0};
    if (action->index_width.size >= word.size)
        action->index_width = (struct width){0};
    if (action->kind == ACTION_SET && action->width.size &&
        action->index_width.size >= action->width.size)
        action->index_width = (struct width){0};
    bool is_lone_index = action->base == NO_REGISTER && action->scale == 1 && !action->has_factor;
    if (is_lone_index && action->kind == ACTION_SET && !action->offset && !action->width.size) {
        action->width = action->index_width;
        action->index_width = (struct width){0};
    }
    if (is_lone_index && !action->index_width.size) {
        action->base = action->index;
        action->index = NO_REGISTER;
    }
    if (action_is_constant(action)) {
        action->offset = (int64_t)width_extend(action->width, (uint64_t)action->offset);
        action->width = (struct width){0};
    }
    if (action->base == NO_REGISTER && action->index == NO_REGISTER && !action->thread_local)
        action->offset = (int64_t)width_extend(word, (uint64_t)action->offset);
}

static bool value_or_zero(const struct code *code, int slot, uint64_t *value)
{
    *value = 0;
    return slot == NO_REGISTER || (code->registers && registers_get(code->registers, slot, value));
}

static void resolve(const struct code *code, struct width word, struct memory_operand *operand)
{
    uint64_t base, index;
    if (operand->is_partial || (operand->thread_local && !code->thread_pointer) ||
        !value_or_zero(code, operand->base, &base) || !value_or_zero(code, operand->index, &index))
        return;
    struct action sum = action_at(ACTION_SET, NO_REGISTER, operand);
    base += operand->thread_local ? code->thread_pointer : 0;
    operand->address = width_extend(word, action_sum(&sum, base, index));
    operand->has_address = true;
}

bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction)
{
    memset(instruction, 0, offsetof(struct instruction, actions));
    instruction->target_register = instruction->count_register = NO_REGISTER;
    if (!arch || code->bytes.size == 0 || !arch->decode(arch, code, instruction))
        return false;
    struct width word = {.size = (uint8_t)arch->word_size};
    instruction->target = width_extend(word, instruction->target);
    instruction->conditional |= instruction->kind == INSTRUCTION_BRANCH;
    instruction->halts |= instruction->kind == INSTRUCTION_TRAP && !instruction->conditional;
    for (size_t i = 0; i < instruction->action_count; i++)
        simplify(&instruction->actions[i], word);
    for (size_t i = 0; i < instruction->memory_count; i++)
        resolve(code, word, &instruction->memory[i]);
    return true;
}

const struct action *instruction_action_on(const struct instruction *instruction, int slot)
{
    for (size_t i = instruction->action_count; i-- > 0 && !instruction->conditional;)
        if (instruction->actions[i].slot == slot && instruction->actions[i].kind != ACTION_STORE)
            return &instruction->actions[i];
    return NULL;
}

bool instruction_falls_through(const struct instruction *instruction)
{
    bool leaves = instruction->kind == INSTRUCTION_JUMP || instruction->kind == INSTRUCTION_RETURN;
    return instruction->conditional || !(leaves || instruction->halts);
}

uint64_t width_extend(struct width width, uint64_t value)
{
    if (width.size == 0)
        return value;
    return width.is_signed ? (uint64_t)sign_extend(value, 8U * width.size)
                           : value & UINT64_MAX >> (64 - 8 * width.size);
}

uint64_t action_sum(const struct action *action, uint64_t base, uint64_t index)
{
    return base + width_extend(action->index_width, index) * (uint64_t)action->scale +
           (uint64_t)action->offset;
}

struct action action_at(enum action_kind kind, int slot, const struct memory_operand *operand)
{
    return (struct action){.kind = kind,
                           .slot = slot,
                           .base = operand->base,
                           .index = operand->index,
                           .index_width = operand->index_width,
                           .thread_local = operand->thread_local,
                           .scale = operand->scale,
                           .offset = operand->displacement};
}
