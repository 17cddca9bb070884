#include "code/symbolic.h"

static const struct symbolic_value unknown = {.kind = TERM_UNKNOWN};

struct symbolic_value term_initial(int slot)
{
    return (struct symbolic_value){.kind = TERM_SUM, .base = slot};
}

bool term_equal(struct symbolic_value a, struct symbolic_value b)
{
    return a.kind != TERM_UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset &&
           a.addend == b.addend;
}

void symbolic_start(struct symbolic_state *state)
{
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        state->registers[slot] = term_initial(slot);
    state->cell_count = 0;
}

static struct symbolic_value term_of(const struct symbolic_state *state, int slot)
{
    return slot == NO_REGISTER ? term_initial(NO_REGISTER) : state->registers[slot];
}

static struct symbolic_value plus(struct symbolic_value term, uint64_t amount)
{
    int64_t *part = term.kind == TERM_SUM ? &term.offset : &term.addend;
    *part = (int64_t)((uint64_t)*part + amount);
    return term;
}

static bool is_constant(struct symbolic_value term)
{
    return term.kind == TERM_SUM && term.base == NO_REGISTER;
}

const struct cell *symbolic_cell_holding(const struct symbolic_state *state,
                                         struct symbolic_value value)
{
    for (size_t i = 0; i < state->cell_count; i++)
        if (term_equal(state->cells[i].value, value))
            return &state->cells[i];
    return NULL;
}

static size_t cell_index(const struct symbolic_state *state, struct symbolic_value address)
{
    size_t i = 0;
    while (i < state->cell_count && !term_equal(state->cells[i].address, address))
        i++;
    return i;
}

static struct symbolic_value load(const struct symbolic_state *state, struct symbolic_value address)
{
    if (address.kind != TERM_SUM)
        return unknown;
    size_t i = cell_index(state, address);
    if (i < state->cell_count)
        return state->cells[i].value;
    address.kind = TERM_STORED;
    return address;
}

/* Cells are few, so they are spent on what a caller could want back. */
static bool is_worth_a_cell(const struct arch *arch, struct symbolic_value address,
                            struct symbolic_value value)
{
    if (address.kind != TERM_SUM || address.base != arch->sp_register ||
        value.kind == TERM_UNKNOWN || value.base == NO_REGISTER)
        return false;
    if (value.kind == TERM_STORED || value.base == arch->sp_register)
        return value.base == arch->sp_register;
    return value.offset == 0 &&
           (value.base == arch->link_register || arch->callee_saved & REGISTER_BIT(value.base));
}

static void store(struct symbolic_state *state, const struct arch *arch,
                  struct symbolic_value address, struct symbolic_value value)
{
    size_t i = cell_index(state, address);
    if (i < state->cell_count)
        state->cells[i].value = value;
    else if (i < MOST_CELLS && is_worth_a_cell(arch, address, value))
        state->cells[state->cell_count++] = (struct cell){address, value};
}

/* Constants are kept as addresses are, without a sign. Offsets from a register have one. */
static struct symbolic_value sum_of(const struct symbolic_state *state, const struct arch *arch,
                                    const struct action *action)
{
    struct symbolic_value sum = term_of(state, action->base), index = term_of(state, action->index);
    uint64_t amount = (uint64_t)action->offset;
    if (action->thread_local || action->has_factor)
        return unknown;
    if (is_constant(index)) {
        amount = action_sum(action, 0, (uint64_t)index.offset);
    } else if (is_constant(sum) && action->scale == 1 && !action->index_width.size) {
        amount += (uint64_t)sum.offset;
        sum = index;
    } else {
        return unknown;
    }
    struct width word = {(uint8_t)arch->word_size, !is_constant(sum)};
    sum = plus(sum, width_extend(word, amount));
    if (is_constant(sum))
        sum.offset = (int64_t)width_extend(word, (uint64_t)sum.offset);
    return sum;
}

static struct symbolic_value result_of(const struct symbolic_state *state,
                                       const struct action *action, struct symbolic_value sum)
{
    if (action->kind == ACTION_LOAD)
        return action->width.size ? unknown : load(state, sum);
    if (is_constant(sum))
        sum.offset = (int64_t)width_extend(action->width, (uint64_t)sum.offset);
    return is_constant(sum) || !action->width.size ? sum : unknown;
}

static void lose(struct symbolic_state *state, uint64_t slots)
{
    for (int slot = 0; slot < REGISTER_SLOTS && slots >> slot; slot++)
        if (slots & REGISTER_BIT(slot))
            state->registers[slot] = unknown;
}

/* Once a register is restored, its saved copy may be overwritten unseen. */
static void forget_copy(struct symbolic_state *state, struct symbolic_value value)
{
    const struct cell *cell = symbolic_cell_holding(state, value);
    if (cell)
        state->cells[cell - state->cells] = state->cells[--state->cell_count];
}

void symbolic_run(struct symbolic_state *state, const struct arch *arch,
                  const struct instruction *instruction)
{
    struct symbolic_value results[MOST_ACTIONS];
    for (size_t i = 0; i < instruction->action_count; i++) {
        const struct action *action = &instruction->actions[i];
        struct symbolic_value sum = sum_of(state, arch, action);
        results[i] = result_of(state, action, sum);
        if (action->kind == ACTION_STORE && action->slot != NO_REGISTER && !action->width.size)
            store(state, arch, sum, state->registers[action->slot]);
    }
    state->registers[TARGET_SLOT] = unknown;
    lose(state, instruction->written);
    for (size_t i = 0; i < instruction->action_count; i++) {
        const struct action *action = &instruction->actions[i];
        if (action->kind == ACTION_STORE)
            continue;
        state->registers[action->slot] = results[i];
        if (term_equal(results[i], term_initial(action->slot)))
            forget_copy(state, results[i]);
    }
}

void symbolic_call(struct symbolic_state *state, const struct arch *arch)
{
    lose(state, ~arch_kept_by_calls(arch));
}
