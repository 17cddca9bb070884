#include "unwind/symbolic.h"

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

static struct symbolic_value combine(struct symbolic_value a, struct symbolic_value b,
                                     bool subtract)
{
    if (is_constant(b))
        return plus(a, subtract ? -(uint64_t)b.offset : (uint64_t)b.offset);
    return is_constant(a) && !subtract ? plus(b, (uint64_t)a.offset) : unknown;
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

static struct symbolic_value result_of(const struct symbolic_state *state,
                                       const struct action *action)
{
    struct symbolic_value base = term_of(state, action->base);
    struct symbolic_value sum = plus(base, (uint64_t)action->offset);
    if (action->index != NO_REGISTER)
        sum = combine(sum, term_of(state, action->index), action->scale < 0);
    return action->kind == ACTION_LOAD ? load(state, sum) : sum;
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
                  const struct effects *effects)
{
    struct symbolic_value results[MOST_ACTIONS];
    for (size_t i = 0; i < effects->action_count; i++) {
        const struct action *action = &effects->actions[i];
        results[i] = result_of(state, action);
        if (action->kind == ACTION_STORE)
            store(state, arch, results[i], state->registers[action->slot]);
    }
    state->registers[TARGET_SLOT] = unknown;
    lose(state, effects->lost);
    for (size_t i = 0; i < effects->action_count; i++) {
        const struct action *action = &effects->actions[i];
        if (action->kind == ACTION_STORE)
            continue;
        state->registers[action->slot] = results[i];
        if (term_equal(results[i], term_initial(action->slot)))
            forget_copy(state, results[i]);
    }
}

void symbolic_call(struct symbolic_state *state, const struct arch *arch)
{
    lose(state, ~(arch->callee_saved | REGISTER_BIT(arch->sp_register)));
}
