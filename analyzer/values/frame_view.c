#include "values/frame_view.h"

#include <dwarf.h>

#include "values/entry_value.h"
#include "values/type.h"

/* What holds for every variable at one address. */
struct frame_setup {
    struct expression frame_base;
    bool in_prologue;
    bool calls_keep_registers;
};

struct evaluation {
    const struct frame_view *view;
    const struct expression *expression;
};

bool frame_view_open(struct frame_view *view)
{
    const struct physical_frame *frame = &view->stack->frames[view->index];
    view->place = code_place_with_scopes(frame->module, physical_frame_address(frame));
    return view->place != NULL;
}

struct expression expression_of(const struct debug_unit *unit, Dwarf_Die *entry, unsigned name,
                                uint64_t address)
{
    struct expression expression = {0};
    if (!dwarf_attr(entry, name, &expression.attribute) ||
        !debug_unit_location(unit, &expression.attribute, address, &expression.ops,
                             &expression.count))
        expression.count = 0;
    return expression;
}

static const struct frame_setup *setup_of(struct code_place *place)
{
    if (place->setup)
        return place->setup;
    struct frame_setup *setup = place->setup = ARENA_NEW(place->unit->arena, struct frame_setup);
    Dwarf_Die *function = &place->scopes.entries[0];
    setup->frame_base = expression_of(place->unit, function, DW_AT_frame_base, place->address);
    uint64_t start;
    uint64_t end;
    setup->in_prologue = scope_entry_range(function, &start, &end) && place->address >= start &&
                         place->address < lines_prologue_end(place->unit, start, end);
    /* Go has a convention of its own, in which a call may change every register. */
    setup->calls_keep_registers = dwarf_srclang(&place->unit->root) != DW_LANG_Go;
    return setup;
}

bool expression_read_indexed(const struct expression *expression, const Dwarf_Op *op,
                             uint64_t *value)
{
    Dwarf_Attribute own = expression->attribute;
    Dwarf_Attribute entry;
    return dwarf_getlocation_attr(&own, op, &entry) == 0 &&
           (dwarf_formaddr(&entry, value) == 0 || dwarf_formudata(&entry, value) == 0);
}

static bool size_of_conversion(const struct evaluation *evaluation, const Dwarf_Op *op,
                               uint64_t *size)
{
    Dwarf_Attribute own = evaluation->expression->attribute;
    Dwarf_Die entry;
    *size = 0;
    if (op->number == 0 || dwarf_getlocation_die(&own, op, &entry) != 0)
        return op->number == 0;
    const struct frame_view *view = evaluation->view;
    const struct type *type = type_at(view_module(view), &entry);
    *size = type->is_signed ? -type->size : type->size;
    return type_is_integral(type) && type->size >= 1 && type->size <= sizeof *size;
}

static bool resolve(void *data, const Dwarf_Op *op, uint64_t *value)
{
    const struct evaluation *evaluation = data;
    const struct frame_view *view = evaluation->view;
    switch (op->atom) {
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
        if (!expression_read_indexed(evaluation->expression, op, value))
            return false;
        *value += view_module(view)->bias;
        return true;
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        return expression_read_indexed(evaluation->expression, op, value);
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        return size_of_conversion(evaluation, op, value);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
    case DW_OP_GNU_parameter_ref:
        return entry_value_find(view, evaluation->expression, op, value);
    default:
        return false;
    }
}

static bool uses_frame_base(const struct expression *expression)
{
    for (size_t i = 0; i < expression->count; i++) {
        if (expression->ops[i].atom == DW_OP_fbreg)
            return true;
    }
    return false;
}

bool frame_view_evaluate(const struct frame_view *view, const struct expression *expression,
                         struct location *location)
{
    if (expression->count == 0)
        return false;
    const struct physical_frame *frame = &view->stack->frames[view->index];
    const struct frame_setup *setup = setup_of(view->place);
    const struct arch *arch = view->process->arch;
    uint64_t kept =
        REGISTER_BIT(arch->sp_register) | (setup->calls_keep_registers ? arch->callee_saved : 0);
    const struct registers *registers = &frame->registers;
    struct registers masked;
    if (!frame->interrupted && (registers->known & ~kept)) {
        masked = *registers;
        masked.known &= kept;
        registers = &masked;
    }
    struct expression_context context = {
        .process = view->process,
        .registers = registers,
        .bias = frame->module->bias,
        .has_cfa = frame->has_cfa,
        .cfa = frame->cfa,
    };
    struct location base;
    if (uses_frame_base(expression) &&
        expression_evaluate(&context, setup->frame_base.ops, setup->frame_base.count, &base)) {
        context.has_frame_base = true;
        context.frame_base = base.value;
    }
    context.resolve = resolve;
    context.data = &(struct evaluation){view, expression};
    return expression_evaluate(&context, expression->ops, expression->count, location);
}

/* In the prologue, only what the caller put on the stack is already where DWARF says. */
bool frame_view_has_stored(const struct frame_view *view, uint64_t address)
{
    const struct frame_setup *setup = setup_of(view->place);
    const struct expression *base = &setup->frame_base;
    return !setup->in_prologue || (view->process->arch->argument_registers[0] == NO_REGISTER &&
                                   base->count == 1 && base->ops[0].atom == DW_OP_call_frame_cfa &&
                                   address >= view->stack->frames[view->index].cfa);
}
