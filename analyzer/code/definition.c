#include "code/definition.h"

struct visit {
    bool is_seen;
    struct holder holder;         /* just before the operation */
    size_t first_jump, next_jump; /* that lead here, as indexes plus one */
};

struct tracing {
    struct process *process;
    struct code_address point;
    const struct function *function;
    struct visit *visits;
    size_t *pending, pending_count;
    struct definitions found;
    bool has_failed;
};

static bool decode(struct process *process, struct code_address point,
                   const struct operation *operation, struct instruction *instruction)
{
    point.address = operation->address + point.module->bias;
    return code_decode_at(process, point, instruction);
}

static void note(struct tracing *tracing, const struct operation *at, struct holder holder,
                 const struct action *action)
{
    struct definitions *found = &tracing->found;
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].at == at && (!action || found->items[i].action.base == action->base))
            return;
    tracing->has_failed |= found->count == MOST_DEFINITIONS || (at && at->is_conditional);
    if (!tracing->has_failed)
        found->items[found->count++] =
            (struct definition){at, holder, action != NULL, action ? *action : (struct action){0}};
}

/* A conditional move is two ways that merge. */
static void note_choices(struct tracing *tracing, const struct operation *at, struct holder holder,
                         const struct instruction *instruction)
{
    tracing->found.passes_branch = true;
    for (size_t i = 0; i < COUNT_OF(instruction->choices); i++) {
        const struct action move = {ACTION_SET, holder.slot, instruction->choices[i],
                                    .index = NO_REGISTER};
        note(tracing, at, holder, &move);
    }
}

/* Renames the slot as it was before the instruction. Gives true if that wrote it. */
static bool writes_memory(struct tracing *tracing, const struct operation *operation,
                          struct holder *holder)
{
    struct instruction instruction;
    bool moves_base = operation->written & REGISTER_BIT(holder->slot);
    if (operation->kind == INSTRUCTION_CALL || !(moves_base || operation->stores))
        return false;
    if (!decode(tracing->process, tracing->point, operation, &instruction))
        return tracing->has_failed = true;
    const struct action *move =
        moves_base ? instruction_action_on(&instruction, holder->slot) : NULL;
    if (moves_base && (!move || move->kind != ACTION_SET || move->base == NO_REGISTER ||
                       move->index != NO_REGISTER))
        return tracing->has_failed = true;
    if (move)
        *holder = (struct holder){move->base, holder->offset + move->offset, holder->size};
    for (size_t i = 0; i < instruction.action_count; i++) {
        const struct action *store = &instruction.actions[i];
        unsigned size =
            store->width.size ? store->width.size : (unsigned)tracing->process->arch->word_size;
        bool fills = size == holder->size || store->slot == NO_REGISTER ||
                     (size > holder->size && !tracing->process->dump->big_endian);
        if (store->kind == ACTION_STORE && store->base == holder->slot &&
            store->index == NO_REGISTER && store->offset == holder->offset && fills) {
            note(tracing, operation, *holder, store);
            return true;
        }
    }
    for (size_t i = 0; i < instruction.memory_count; i++) {
        const struct memory_operand *operand = &instruction.memory[i];
        if (!operand->writes)
            continue;
        if (operand->base != holder->slot || operand->index != NO_REGISTER)
            tracing->found.passes_stores = true;
        else if (operand->displacement < holder->offset + holder->size &&
                 holder->offset < operand->displacement + operand->size)
            return tracing->has_failed = true;
    }
    return false;
}

static void step_back(struct tracing *tracing, size_t index, struct holder holder)
{
    const struct operation *operation = &tracing->function->operations[index];
    struct instruction instruction;
    if (!holder.size && operation->written & REGISTER_BIT(holder.slot)) {
        bool has_action = operation->kind != INSTRUCTION_CALL &&
                          decode(tracing->process, tracing->point, operation, &instruction);
        if (has_action && instruction.chooses)
            note_choices(tracing, operation, holder, &instruction);
        else
            note(tracing, operation, holder,
                 has_action ? instruction_action_on(&instruction, holder.slot) : NULL);
        return;
    }
    if (holder.size && writes_memory(tracing, operation, &holder))
        return;
    tracing->found.passes_branch |=
        operation->kind == INSTRUCTION_BRANCH || operation->is_conditional;
    tracing->found.passes_stores |= operation->kind == INSTRUCTION_CALL;
    struct visit *visit = &tracing->visits[index];
    if (visit->is_seen) {
        tracing->has_failed |=
            visit->holder.offset != holder.offset || visit->holder.slot != holder.slot;
        return;
    }
    visit->is_seen = true;
    visit->holder = holder;
    tracing->pending[tracing->pending_count++] = index;
}

static bool is_padding(const struct function *function, const struct operation *operation)
{
    return operation->kind == INSTRUCTION_NOP && !operation->is_jumped_to &&
           operation->address != function->entry;
}

/* Where a table of jumps or an exception leads is not known, so such a way is given up. */
static void visit_before(struct tracing *tracing, size_t index, struct holder holder)
{
    const struct function *function = tracing->function;
    bool is_entry = function->operations[index].address == function->entry, is_led_to = is_entry;
    if (is_entry)
        note(tracing, NULL, holder, NULL);
    size_t before = is_entry ? 0 : index;
    while (before > 0 && is_padding(function, &function->operations[before - 1]))
        before--;
    if (before > 0 && function->operations[before - 1].goes_on) {
        step_back(tracing, before - 1, holder);
        is_led_to = true;
    }
    for (size_t jump = tracing->visits[index].first_jump; jump;
         jump = tracing->visits[jump - 1].next_jump) {
        step_back(tracing, jump - 1, holder);
        is_led_to = true;
    }
    tracing->has_failed |= !is_led_to;
}

struct definitions definitions_of(struct process *process, struct code_address point,
                                  const struct function *function, const struct operation *use,
                                  struct holder holder)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct tracing tracing = {process, point, function,
                              ARENA_ARRAY(scratch, struct visit, function->count),
                              .pending = ARENA_ARRAY(scratch, size_t, function->count)};
    for (size_t i = 0; i < function->count; i++) {
        const struct operation *target = function->operations[i].taken;
        if (!target || function->operations[i].kind == INSTRUCTION_CALL)
            continue;
        tracing.visits[i].next_jump = tracing.visits[target - function->operations].first_jump;
        tracing.visits[target - function->operations].first_jump = i + 1;
    }
    visit_before(&tracing, (size_t)(use - function->operations), holder);
    while (tracing.pending_count && !tracing.has_failed) {
        size_t index = tracing.pending[--tracing.pending_count];
        visit_before(&tracing, index, tracing.visits[index].holder);
    }
    if (tracing.has_failed || !function->is_complete)
        tracing.found.count = 0;
    return tracing.found;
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
