#include "arch/instruction.h"

#include "arch/arch.h"

static void list_actions(struct instruction *instruction)
{
    const struct sum *sum = &instruction->sum;
    bool widens = instruction->widening.to != NO_REGISTER;
    struct move move = widens ? instruction->widening : instruction->move;
    struct action action = {.slot = move.to, .base = move.from, .index = NO_REGISTER, .scale = 1};
    if (instruction->has_constant && instruction->written) {
        action.slot = __builtin_ctzll(instruction->written);
        action.offset = (int64_t)instruction->constant;
    } else if (sum->to != NO_REGISTER) {
        action = (struct action){.slot = sum->to,
                                 .base = sum->base,
                                 .index = sum->index,
                                 .scale = sum->scale,
                                 .offset = sum->displacement};
    } else if (move.from == NO_REGISTER) {
        action = action_at(ACTION_LOAD, move.to, &instruction->memory[0]);
    }
    if (widens)
        action.width = (struct width){4, instruction->widens_signed};
    if (action.slot != NO_REGISTER)
        instruction->actions[instruction->action_count++] = action;
}

bool instruction_decode(const struct arch *arch, const struct code *code,
                        struct instruction *instruction)
{
    *instruction = (struct instruction){
        .target_register = NO_REGISTER,
        .move = {.to = NO_REGISTER, .from = NO_REGISTER},
        .widening = {.to = NO_REGISTER, .from = NO_REGISTER},
        .sum = {.to = NO_REGISTER, .base = NO_REGISTER, .index = NO_REGISTER, .scale = 1},
        .count_register = NO_REGISTER,
    };
    if (!arch || code->bytes.size == 0 || !arch->decode(code, instruction))
        return false;
    instruction->conditional |= instruction->kind == INSTRUCTION_BRANCH;
    instruction->halts |= instruction->kind == INSTRUCTION_TRAP && !instruction->conditional;
    list_actions(instruction);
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
