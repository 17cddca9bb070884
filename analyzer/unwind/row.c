#include "unwind/row.h"

#include "unwind/expression.h"

struct application {
    struct reader *reader;
    const struct registers *callee;
    uint64_t bias;
    struct row_outcome *outcome;
};

static bool locate(const struct application *application, const struct recipe *recipe,
                   struct location *location)
{
    const struct expression_context context = {.process = application->reader->process,
                                               .registers = application->callee,
                                               .bias = application->bias,
                                               .has_cfa = application->outcome->has_cfa,
                                               .cfa = application->outcome->cfa};
    return expression_evaluate(&context, recipe->ops, recipe->op_count, location);
}

static enum row_result follow_any(const struct application *application,
                                  const struct recipe *recipe, uint64_t *value, uint64_t *address)
{
    struct location location = {.value = application->outcome->cfa};
    if (recipe->kind == RECIPE_LOST)
        return ROW_NEEDS_REGISTER;
    if (recipe->kind == RECIPE_EXPRESSION) {
        if (!locate(application, recipe, &location))
            return ROW_NEEDS_REGISTER;
    } else {
        if (recipe->base != BASE_CFA &&
            !registers_get(application->callee, recipe->base, &location.value))
            return ROW_NEEDS_REGISTER;
        location.kind = recipe->kind == RECIPE_STORED ? LOCATION_MEMORY : LOCATION_VALUE;
        location.value += (uint64_t)recipe->offset;
        location.value &= application->reader->word_mask;
    }
    *value = location.value;
    if (location.kind != LOCATION_MEMORY)
        return ROW_APPLIED;
    *address = location.value;
    return reader_word(application->reader, *address, value) ? ROW_APPLIED : ROW_NEEDS_MEMORY;
}

/* Nearly every recipe is a word stored near the CFA, and a deep stack follows millions. */
static inline enum row_result follow(const struct application *application,
                                     const struct recipe *recipe, uint64_t *value,
                                     uint64_t *address)
{
    if (recipe->kind != RECIPE_STORED || recipe->base != BASE_CFA)
        return follow_any(application, recipe, value, address);
    *address = application->outcome->cfa + (uint64_t)recipe->offset;
    return reader_word(application->reader, *address, value) ? ROW_APPLIED : ROW_NEEDS_MEMORY;
}

static bool find_cfa(const struct application *application, const struct recipe *recipe,
                     uint64_t *cfa)
{
    if (recipe->kind == RECIPE_SUM) {
        if (!registers_get(application->callee, recipe->base, cfa))
            return false;
        *cfa = (*cfa + (uint64_t)recipe->offset) & application->reader->word_mask;
        return true;
    }
    uint64_t address;
    if (recipe->kind != RECIPE_EXPRESSION)
        return follow_any(application, recipe, cfa, &address) == ROW_APPLIED;
    /* The CFA's expression gives a value, where those of registers give a place. */
    struct location location;
    if (!locate(application, recipe, &location))
        return false;
    *cfa = location.value;
    return true;
}

enum row_result row_apply(const struct row *row, uint64_t bias, struct reader *reader,
                          const struct registers *callee, struct registers *caller,
                          struct row_outcome *outcome)
{
    const struct arch *arch = reader->process->arch;
    const struct application application = {reader, callee, bias, outcome};
    *outcome = (struct row_outcome){0};
    outcome->has_cfa = find_cfa(&application, &row->cfa, &outcome->cfa);
    if (row->return_address.kind == RECIPE_LOST)
        return ROW_OUTERMOST;
    if (!outcome->has_cfa)
        return ROW_NEEDS_REGISTER;

    *caller = *callee;
    caller->known &= arch->callee_saved;
    if (arch->link_register != NO_REGISTER)
        caller->known &= ~REGISTER_BIT(arch->link_register);
    registers_set(caller, arch->sp_register, outcome->cfa - (uint64_t)arch->cfa_above_sp);
    enum row_result result =
        follow(&application, &row->return_address, &caller->pc, &outcome->return_address_at);
    if (result != ROW_APPLIED)
        return result;

    for (size_t i = 0; i < row->count; i++) {
        const struct recipe *recipe = &row->saved[i];
        uint64_t value, address;
        if (follow(&application, recipe, &value, &address) == ROW_APPLIED)
            registers_set(caller, recipe->slot, value);
        else if (recipe->slot != arch->sp_register)
            caller->known &= ~REGISTER_BIT(recipe->slot);
    }
    return ROW_APPLIED;
}

const struct row *row_copy(const struct row *row, struct arena *arena)
{
    struct row *copy = arena_copy(arena, row, sizeof *row);
    copy->saved =
        row->count ? arena_copy(arena, row->saved, row->count * sizeof *row->saved) : NULL;
    return copy;
}
