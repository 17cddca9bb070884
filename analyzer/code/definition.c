#include "code/definition.h"

struct visit {
    bool is_seen;
    int64_t offset;               /* of the holder, just before the operation */
    size_t first_jump, next_jump; /* that lead here, as indexes plus one */
};

struct tracing {
    struct process *process;
    struct code_address point;
    const struct function *function;
    struct holder holder;
    struct visit *visits;
    size_t *pending, pending_count;
    struct definition found;
    bool has_failed;
};

static bool decode(struct process *process, struct code_address point,
                   const struct operation *operation, struct instruction *instruction)
{
    point.address = operation->address + point.module->bias;
    return code_decode_at(process, point, instruction);
}

static void note(struct tracing *tracing, enum definition_kind kind, const struct operation *at,
                 const struct action *action)
{
    struct definition *found = &tracing->found;
    tracing->has_failed |=
        (found->kind != DEFINED_UNKNOWN && (found->kind != kind || found->at != at)) ||
        (at && at->is_conditional);
    found->kind = kind;
    found->at = at;
    found->has_action = action != NULL;
    if (action)
        found->action = *action;
}

/* Moves `offset` to before the instruction. Gives true if that wrote the slot. */
static bool writes_memory(struct tracing *tracing, const struct operation *operation,
                          int64_t *offset)
{
    struct holder holder = tracing->holder;
    struct instruction instruction;
    bool moves_base = operation->written & REGISTER_BIT(holder.slot);
    if (operation->kind == INSTRUCTION_CALL || !(moves_base || operation->stores))
        return false;
    if (!decode(tracing->process, tracing->point, operation, &instruction))
        return tracing->has_failed = true;
    const struct action *move =
        moves_base ? instruction_action_on(&instruction, holder.slot) : NULL;
    if (moves_base && (!move || move->kind != ACTION_SET || move->base != holder.slot ||
                       move->index != NO_REGISTER))
        return tracing->has_failed = true;
    *offset += move ? move->offset : 0;
    for (const struct action *store = instruction.actions;
         store < instruction.actions + instruction.action_count; store++) {
        unsigned size =
            store->width.size ? store->width.size : (unsigned)tracing->process->arch->word_size;
        if (store->kind == ACTION_STORE && store->base == holder.slot &&
            store->index == NO_REGISTER && store->offset == *offset &&
            (size == holder.size || store->slot == NO_REGISTER)) {
            note(tracing, DEFINED_HERE, operation, store);
            return true;
        }
    }
    for (const struct memory_operand *operand = instruction.memory;
         operand < instruction.memory + instruction.memory_count; operand++) {
        if (!operand->writes)
            continue;
        if (operand->base != holder.slot || operand->index != NO_REGISTER)
            tracing->found.passes_stores = true;
        else if (operand->displacement < *offset + holder.size &&
                 *offset < operand->displacement + operand->size)
            return tracing->has_failed = true;
    }
    return false;
}

static void step_back(struct tracing *tracing, size_t index, int64_t offset)
{
    const struct operation *operation = &tracing->function->operations[index];
    struct instruction instruction;
    if (!tracing->holder.size && operation->written & REGISTER_BIT(tracing->holder.slot)) {
        bool has_action = operation->kind != INSTRUCTION_CALL &&
                          decode(tracing->process, tracing->point, operation, &instruction);
        note(tracing, DEFINED_HERE, operation,
             has_action ? instruction_action_on(&instruction, tracing->holder.slot) : NULL);
        return;
    }
    if (tracing->holder.size && writes_memory(tracing, operation, &offset))
        return;
    tracing->found.passes_branch |=
        operation->kind == INSTRUCTION_BRANCH || operation->is_conditional;
    tracing->found.passes_stores |= operation->kind == INSTRUCTION_CALL;
    struct visit *visit = &tracing->visits[index];
    tracing->has_failed |= visit->is_seen && visit->offset != offset;
    if (visit->is_seen)
        return;
    visit->is_seen = true;
    visit->offset = offset;
    tracing->pending[tracing->pending_count++] = index;
}

/* Where a table of jumps or an exception leads is not known, so such a way is given up. */
static void visit_before(struct tracing *tracing, size_t index, int64_t offset)
{
    const struct operation *operation = &tracing->function->operations[index];
    bool is_led_to = operation->address == tracing->function->entry;
    if (is_led_to)
        note(tracing, tracing->holder.size ? DEFINED_HERE : DEFINED_AT_ENTRY, NULL, NULL);
    tracing->has_failed |= is_led_to && tracing->holder.size;
    /* Padding after a jump is not run. */
    size_t before = index;
    while (before > 0 && tracing->function->operations[before - 1].kind == INSTRUCTION_NOP &&
           !tracing->function->operations[before - 1].is_jumped_to &&
           tracing->function->operations[before - 1].address != tracing->function->entry)
        before--;
    if (before > 0 && tracing->function->operations[before - 1].goes_on) {
        step_back(tracing, before - 1, offset);
        is_led_to = true;
    }
    for (size_t jump = tracing->visits[index].first_jump; jump;
         jump = tracing->visits[jump - 1].next_jump) {
        step_back(tracing, jump - 1, offset);
        is_led_to = true;
    }
    tracing->has_failed |= !is_led_to;
}

struct definition definition_of(struct process *process, struct code_address point,
                                const struct function *function, const struct operation *use,
                                struct holder holder)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct tracing tracing = {process,
                              point,
                              function,
                              holder,
                              ARENA_ARRAY(scratch, struct visit, function->count),
                              .pending = ARENA_ARRAY(scratch, size_t, function->count)};
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *target = function->operations[i].taken;
        if (!target || function->operations[i].kind == INSTRUCTION_CALL)
            continue;
        tracing.visits[i].next_jump = tracing.visits[target - function->operations].first_jump;
        tracing.visits[target - function->operations].first_jump = i + 1;
    }
    visit_before(&tracing, (size_t)(use - function->operations), holder.offset);
    while (tracing.pending_count && !tracing.has_failed) {
        size_t index = tracing.pending[--tracing.pending_count];
        visit_before(&tracing, index, tracing.visits[index].offset);
    }
    return tracing.has_failed || !function->is_complete ? (struct definition){0} : tracing.found;
}

bool definition_may_escape(struct process *process, struct code_address point,
                           const struct function *function, struct holder holder, uint64_t reach)
{
    for (const struct operation *at = function->operations;
         at < function->operations + function->count; at++) {
        struct instruction instruction;
        if (at->kind != INSTRUCTION_OTHER || !at->written ||
            !decode(process, point, at, &instruction))
            continue;
        for (size_t i = 0; i < instruction.action_count; i++) {
            const struct action *action = &instruction.actions[i];
            if (action->kind == ACTION_SET && action->base == holder.slot &&
                action->slot != process->arch->sp_register && action->offset <= holder.offset &&
                (uint64_t)(holder.offset - action->offset) <= reach)
                return true;
        }
    }
    return false;
}
