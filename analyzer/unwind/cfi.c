#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/heap.h"

/* No CPU has a register that we track above this DWARF number. */
enum { LAST_COLUMN = 127 };

/* libdw spells every rule as an expression. This recovers the simple ones. */
static struct register_rule rule_of(const struct arch *arch, const Dwarf_Op *ops, size_t count,
                                    struct arena *arena)
{
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (struct register_rule){.kind = REGISTER_SUM, .base = arch_slot(arch, ops[0].number)};

    struct register_rule rule = {.kind = REGISTER_STORED, .base = BASE_CFA};
    size_t used = 1;
    if (used < count && ops[used].atom == DW_OP_plus_uconst)
        rule.offset = (int64_t)ops[used++].number;
    if (used < count && ops[used].atom == DW_OP_stack_value) {
        rule.kind = REGISTER_SUM;
        used++;
    }
    if (ops[0].atom == DW_OP_call_frame_cfa && used == count)
        return rule;
    return (struct register_rule){.kind = REGISTER_EXPRESSION,
                                  .ops = arena_copy(arena, ops, count * sizeof *ops),
                                  .op_count = count};
}

static struct register_rule unchanged(int slot)
{
    return (struct register_rule){.kind = REGISTER_SUM, .slot = slot, .base = slot};
}

static struct register_rule read_column(Dwarf_Frame *frame, const struct arch *arch, int column,
                                        struct arena *arena)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    int slot = arch_slot(arch, (uint64_t)column);
    errno = 0;
    if (!heap_unless_exhausted(dwarf_frame_register(frame, column, room, &ops, &count) == 0) ||
        (count == 0 && ops))
        return (struct register_rule){.kind = REGISTER_LOST, .slot = slot};
    if (count == 0)
        return unchanged(slot);
    struct register_rule rule = rule_of(arch, ops, count, arena);
    rule.slot = slot;
    return rule;
}

/* In .debug_frame, libdw 0.188 takes AArch64's DW_CFA_AARCH64_negate_ra_state for SPARC's
 * DW_CFA_GNU_window_save, which has the same number, and so makes up these rules. */
static bool is_sparc_window_rule(const struct register_rule *rule)
{
    if (rule->slot >= 16)
        return rule->kind == REGISTER_STORED && rule->offset == (rule->slot - 16) * 8;
    return rule->slot >= 8 && rule->kind == REGISTER_SUM && rule->base == rule->slot + 16;
}

static struct register_rule column_rule(Dwarf_Frame *frame, const struct arch *arch, int column,
                                        struct arena *arena)
{
    struct register_rule rule = read_column(frame, arch, column, arena);
    if (arch->signs_return_addresses && is_sparc_window_rule(&rule))
        return unchanged(rule.slot);
    return rule;
}

static struct register_rule cfa_rule(Dwarf_Frame *frame, const struct arch *arch)
{
    Dwarf_Op *ops;
    size_t count;
    errno = 0;
    if (!heap_unless_exhausted(dwarf_frame_cfa(frame, &ops, &count) == 0) || count == 0)
        return (struct register_rule){.kind = REGISTER_LOST};
    if (count == 1 && ops[0].atom == DW_OP_bregx)
        return (struct register_rule){.kind = REGISTER_SUM,
                                      .base = arch_slot(arch, ops[0].number),
                                      .offset = (int64_t)ops[0].number2};
    return (struct register_rule){.kind = REGISTER_EXPRESSION, .ops = ops, .op_count = count};
}

/* libdw reports a register that the CFI does not mention by its own idea of the ABI, which on
 * x86-64 keeps rax and loses rbx. So "lost" and "unchanged" both leave it to our descriptor. */
static bool says_something(const struct register_rule *rule, const struct arch *arch)
{
    if (rule->slot == arch->sp_register && rule->kind == REGISTER_SUM && rule->base == BASE_CFA &&
        rule->offset == -arch->cfa_above_sp)
        return false;
    bool is_unchanged = rule->kind == REGISTER_SUM && rule->base == rule->slot;
    return rule->kind != REGISTER_LOST && !is_unchanged;
}

const struct row *cfi_row_at(Dwarf_CFI *cfi, const struct arch *arch, uint64_t address,
                             struct arena *arena)
{
    SCOPED(free) Dwarf_Frame *frame = NULL;
    errno = 0;
    if (!cfi || !heap_unless_exhausted(dwarf_cfi_addrframe(cfi, address, &frame) == 0))
        return NULL;

    struct register_rule saved[REGISTER_SLOTS];
    struct row row = {.cfa = cfa_rule(frame, arch), .saved = saved};
    int return_column = dwarf_frame_info(frame, NULL, NULL, &row.signal_frame);
    if (return_column < 0)
        return NULL;
    row.return_address = column_rule(frame, arch, return_column, arena);

    for (int column = 0; column <= LAST_COLUMN && row.count < REGISTER_SLOTS; column++) {
        if (column == return_column || arch_slot(arch, (uint64_t)column) == NO_REGISTER)
            continue;
        saved[row.count] = column_rule(frame, arch, column, arena);
        if (says_something(&saved[row.count], arch))
            row.count++;
    }
    return row_copy(&row, arena);
}
