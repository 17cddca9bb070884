#include "arch/decoders.h"

#include <assert.h>

static struct action *add_action(struct instruction *out, struct action action)
{
    assert(out->action_count < MOST_ACTIONS);
    struct action *added = &out->actions[out->action_count];
    *added = action;
    out->action_count += action.slot != NO_REGISTER || action.kind == ACTION_STORE;
    if (action.kind != ACTION_STORE && action.slot != TARGET_SLOT)
        mark_written(out, action.slot);
    return added;
}

struct action *add_sum(struct instruction *out, int slot, int base, int index, int64_t scale)
{
    return add_action(out,
                      (struct action){.slot = slot, .base = base, .index = index, .scale = scale});
}

struct action *add_set(struct instruction *out, int slot, int base, int64_t offset)
{
    struct action *action = add_sum(out, slot, base, NO_REGISTER, 1);
    action->offset = offset;
    return action;
}

struct action *add_product(struct instruction *out, int slot, int base, int index, int factor)
{
    struct action *action =
        add_sum(out, slot, base, factor == NO_REGISTER ? NO_REGISTER : index, 1);
    action->has_factor = action->index != NO_REGISTER;
    action->factor = factor;
    return action;
}

struct memory_operand *add_access(struct instruction *out, enum direction access, int base,
                                  int64_t displacement, int size)
{
    assert(out->memory_count < COUNT_OF(out->memory));
    struct memory_operand *operand = &out->memory[out->memory_count++];
    *operand = (struct memory_operand){
        .reads = access & READS,
        .writes = access & WRITES,
        .base = base,
        .index = NO_REGISTER,
        .scale = 1,
        .displacement = displacement,
        .size = (unsigned)size,
    };
    return operand;
}

void add_transfer(struct instruction *out, int slot, int at, struct width width)
{
    const struct memory_operand *operand = &out->memory[out->memory_count - 1];
    if (operand->is_partial) {
        mark_written(out, operand->writes || slot == TARGET_SLOT ? NO_REGISTER : slot);
        return;
    }
    struct action action = action_at(operand->writes ? ACTION_STORE : ACTION_LOAD, slot, operand);
    action.offset = (int64_t)((uint64_t)action.offset + (uint64_t)at);
    action.width = width;
    add_action(out, action);
}

void mark_written(struct instruction *out, int slot)
{
    if (slot != NO_REGISTER)
        out->written |= REGISTER_BIT(slot);
}

void mark_direct(struct instruction *out, enum instruction_kind kind, uint64_t target)
{
    out->kind = kind;
    out->has_target = true;
    out->target = target;
}

struct action *mark_indirect(struct instruction *out, enum instruction_kind kind, int slot)
{
    out->kind = kind;
    out->target_register = slot;
    return add_set(out, TARGET_SLOT, slot, 0);
}
