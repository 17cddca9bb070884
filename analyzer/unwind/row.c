#include "unwind/row.h"

#include "unwind/expression.h"

struct application {
    struct reader *reader;
    const struct registers *callee;
    uint64_t bias;
    struct row_outcome *outcome;
};

static bool locate(const struct application *application, const struct register_rule *rule,
                   struct location *location)
{
    const struct expression_context context = {.process = application->reader->process,
                                               .registers = application->callee,
                                               .bias = application->bias,
                                               .has_cfa = application->outcome->has_cfa,
                                               .cfa = application->outcome->cfa};
    return expression_evaluate(&context, rule->ops, rule->op_count, location);
}

static enum row_result follow_any(const struct application *application,
                                  const struct register_rule *rule, uint64_t *value,
                                  uint64_t *address)
{
    struct location location = {.value = application->outcome->cfa};
    if (rule->kind == REGISTER_LOST)
        return ROW_NEEDS_REGISTER;
    if (rule->kind == REGISTER_EXPRESSION) {
        if (!locate(application, rule, &location))
            return ROW_NEEDS_REGISTER;
    } else {
        if (rule->base != BASE_CFA &&
            !registers_get(application->callee, rule->base, &location.value))
            return ROW_NEEDS_REGISTER;
        location.kind = rule->kind == REGISTER_STORED ? LOCATION_MEMORY : LOCATION_VALUE;
        location.value += (uint64_t)rule->offset;
        location.value &= application->reader->word_mask;
    }
    *value = location.value;
    if (location.kind != LOCATION_MEMORY)
        return ROW_APPLIED;
    *address = location.value;
    return reader_word(application->reader, *address, value) ? ROW_APPLIED : ROW_NEEDS_MEMORY;
}

/* Nearly every rule is a word stored near the CFA, and a deep stack follows millions. */
static inline enum row_result follow(const struct application *application,
                                     const struct register_rule *rule, uint64_t *value,
                                     uint64_t *address)
{
    if (rule->kind != REGISTER_STORED || rule->base != BASE_CFA)
        return follow_any(application, rule, value, address);
    *address = application->outcome->cfa + (uint64_t)rule->offset;
    return reader_word(application->reader, *address, value) ? ROW_APPLIED : ROW_NEEDS_MEMORY;
}

static bool find_cfa(const struct application *application, const struct register_rule *rule,
                     uint64_t *cfa)
{
    if (rule->kind == REGISTER_SUM) {
        if (!registers_get(application->callee, rule->base, cfa))
            return false;
        *cfa = (*cfa + (uint64_t)rule->offset) & application->reader->word_mask;
        return true;
    }
    uint64_t address;
    if (rule->kind != REGISTER_EXPRESSION)
        return follow_any(application, rule, cfa, &address) == ROW_APPLIED;
    /* The CFA's expression gives a value, where those of registers give a place. */
    struct location location;
    if (!locate(application, rule, &location))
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
    if (row->return_address.kind == REGISTER_LOST)
        return ROW_OUTERMOST;
    if (!outcome->has_cfa)
        return ROW_NEEDS_REGISTER;

    *caller = *callee;
    caller->known &= arch->callee_saved;
    if (!arch->pushes_return_address)
        caller->known &= ~REGISTER_BIT(arch->link_register);
    registers_set(caller, arch->sp_register, outcome->cfa - (uint64_t)arch->cfa_above_sp);
    enum row_result result =
        follow(&application, &row->return_address, &caller->pc, &outcome->return_address_at);
    if (result != ROW_APPLIED)
        return result;

    for (size_t i = 0; i < row->count; i++) {
        const struct register_rule *rule = &row->saved[i];
        uint64_t value, address;
        if (follow(&application, rule, &value, &address) == ROW_APPLIED)
            registers_set(caller, rule->slot, value);
        else if (rule->slot != arch->sp_register)
            caller->known &= ~REGISTER_BIT(rule->slot);
    }
    return ROW_APPLIED;
}

struct row row_of_plain_frame(const struct arch *arch, int64_t size)
{
    int64_t pushed = arch_pushed_size(arch), cfa = size + pushed + arch->cfa_above_sp;
    struct row row = {.cfa = {REGISTER_SUM, .base = arch->sp_register, .offset = cfa},
                      .return_address = {REGISTER_SUM, .base = arch->link_register}};
    if (pushed || size > 0)
        row.return_address = (struct register_rule){REGISTER_STORED, .base = BASE_CFA,
                                                    .offset = pushed ? -pushed : -cfa};
    return row;
}

const struct row *row_copy(const struct row *row, struct arena *arena)
{
    struct row *copy = arena_copy(arena, row, sizeof *row);
    copy->saved =
        row->count ? arena_copy(arena, row->saved, row->count * sizeof *row->saved) : NULL;
    return copy;
}
