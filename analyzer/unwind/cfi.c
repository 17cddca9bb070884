#include "unwind/cfi.h"

#include <dwarf.h>

#include "base/heap.h"

/* No CPU has a register that we track above this DWARF number. */
enum { LAST_COLUMN = 127 };

/* libdw spells every rule as an expression. This recovers the simple ones. */
static struct recipe recipe_of(const struct arch *arch, const Dwarf_Op *ops, size_t count,
                               struct arena *arena)
{
    if (count == 1 && ops[0].atom == DW_OP_regx)
        return (struct recipe){.kind = RECIPE_SUM, .base = arch_slot(arch, ops[0].number)};

    struct recipe recipe = {.kind = RECIPE_STORED, .base = BASE_CFA};
    size_t used = 1;
    if (used < count && ops[used].atom == DW_OP_plus_uconst)
        recipe.offset = (int64_t)ops[used++].number;
    if (used < count && ops[used].atom == DW_OP_stack_value) {
        recipe.kind = RECIPE_SUM;
        used++;
    }
    if (ops[0].atom == DW_OP_call_frame_cfa && used == count)
        return recipe;
    return (struct recipe){.kind = RECIPE_EXPRESSION,
                           .ops = arena_copy(arena, ops, count * sizeof *ops),
                           .op_count = count};
}

static struct recipe unchanged(int slot)
{
    return (struct recipe){.kind = RECIPE_SUM, .slot = slot, .base = slot};
}

static struct recipe read_column(Dwarf_Frame *frame, const struct arch *arch, int column,
                                 struct arena *arena)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    int slot = arch_slot(arch, (uint64_t)column);
    if (dwarf_frame_register(frame, column, room, &ops, &count) != 0 || (count == 0 && ops))
        return (struct recipe){.kind = RECIPE_LOST, .slot = slot};
    if (count == 0)
        return unchanged(slot);
    struct recipe recipe = recipe_of(arch, ops, count, arena);
    recipe.slot = slot;
    return recipe;
}

/* In .debug_frame, libdw 0.188 takes AArch64's DW_CFA_AARCH64_negate_ra_state for SPARC's
 * DW_CFA_GNU_window_save, which has the same number, and so makes up these rules. */
static bool is_sparc_window_rule(const struct recipe *recipe)
{
    if (recipe->slot >= 16)
        return recipe->kind == RECIPE_STORED && recipe->offset == (recipe->slot - 16) * 8;
    return recipe->slot >= 8 && recipe->kind == RECIPE_SUM && recipe->base == recipe->slot + 16;
}

static struct recipe column_recipe(Dwarf_Frame *frame, const struct arch *arch, int column,
                                   struct arena *arena)
{
    struct recipe recipe = read_column(frame, arch, column, arena);
    if (arch->signs_return_addresses && is_sparc_window_rule(&recipe))
        return unchanged(recipe.slot);
    return recipe;
}

static struct recipe cfa_recipe(Dwarf_Frame *frame, const struct arch *arch)
{
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return (struct recipe){.kind = RECIPE_LOST};
    if (count == 1 && ops[0].atom == DW_OP_bregx)
        return (struct recipe){.kind = RECIPE_SUM,
                               .base = arch_slot(arch, ops[0].number),
                               .offset = (int64_t)ops[0].number2};
    return (struct recipe){.kind = RECIPE_EXPRESSION, .ops = ops, .op_count = count};
}

/* libdw reports a register that the CFI does not mention by its own idea of the ABI, which on
 * x86-64 keeps rax and loses rbx. So "lost" and "unchanged" both leave it to our descriptor. */
static bool says_something(const struct recipe *recipe, const struct arch *arch)
{
    if (recipe->slot == arch->sp_register && recipe->kind == RECIPE_SUM &&
        recipe->base == BASE_CFA && recipe->offset == -arch->cfa_above_sp)
        return false;
    bool is_unchanged = recipe->kind == RECIPE_SUM && recipe->base == recipe->slot;
    return recipe->kind != RECIPE_LOST && !is_unchanged;
}

const struct row *cfi_row_at(Dwarf_CFI *cfi, const struct arch *arch, uint64_t address,
                             struct arena *arena)
{
    SCOPED(free) Dwarf_Frame *frame = NULL;
    if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
        return NULL;

    struct recipe saved[REGISTER_SLOTS];
    struct row row = {.cfa = cfa_recipe(frame, arch), .saved = saved};
    int return_column = dwarf_frame_info(frame, NULL, NULL, &row.signal_frame);
    if (return_column < 0)
        return NULL;
    row.return_address = column_recipe(frame, arch, return_column, arena);

    for (int column = 0; column <= LAST_COLUMN && row.count < REGISTER_SLOTS; column++) {
        if (column == return_column || arch_slot(arch, (uint64_t)column) == NO_REGISTER)
            continue;
        saved[row.count] = column_recipe(frame, arch, column, arena);
        if (says_something(&saved[row.count], arch))
            row.count++;
    }
    return row_copy(&row, arena);
}
