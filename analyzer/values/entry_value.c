/* DWARF 5, section 3.4, and the GNU extension that came before it. */
#include "values/entry_value.h"

#include <dwarf.h>

#include "base/limits.h"
#include "binary/dwarf/entries.h"
#include "process/symtab.h"

/* An argument may itself have been passed on, so one variable can take several questions. */
enum { MOST_QUESTIONS = 6 };

struct passed_value {
    uint64_t register_number; /* UINT64_MAX when it is not passed in one */
    const void *parameter;    /* the entry of one that was optimised away; or NULL */
    struct expression value;
};

/* What one address has to say, as a caller and as a callee. */
struct call_record {
    bool may_reenter; /* by a tail call, which would leave no frame */
    bool has_own_entry;
    uint64_t own_entry;
    struct map questions; /* from an operation to the struct passed_value that it asks for */

    bool has_entry; /* of the function called; the file's own address */
    uint64_t entry;
    const char *callee_name;
    struct expression target;
    struct passed_value *values;
    size_t value_count;
};

static bool is_call_site(Dwarf_Die *entry)
{
    return dwarf_tag(entry) == DW_TAG_call_site || dwarf_tag(entry) == DW_TAG_GNU_call_site;
}

static bool has_tail_call(Dwarf_Die *scope, int depth, size_t *budget)
{
    FOR_EACH_CHILD(scope, child)
    {
        int tag = dwarf_tag(&child);
        if (*budget == 0 || depth == LIMIT_DIE_DEPTH)
            return true;
        --*budget;
        if (is_call_site(&child) && (dwarf_hasattr(&child, DW_AT_call_tail_call) ||
                                     dwarf_hasattr(&child, DW_AT_GNU_tail_call)))
            return true;
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            has_tail_call(&child, depth + 1, budget))
            return true;
    }
    return false;
}

static bool may_reenter(Dwarf_Die *function)
{
    bool lists_them = dwarf_hasattr(function, DW_AT_call_all_calls) ||
                      dwarf_hasattr(function, DW_AT_call_all_tail_calls) ||
                      dwarf_hasattr(function, DW_AT_GNU_all_call_sites) ||
                      dwarf_hasattr(function, DW_AT_GNU_all_tail_call_sites);
    size_t budget = LIMIT_FUNCTION_INSTRUCTIONS;
    return !lists_them || has_tail_call(function, 0, &budget);
}

static bool find_call_site(const struct code_place *place, Dwarf_Die *site)
{
    for (size_t i = place->scopes.count; i > 0; i--) {
        FOR_EACH_CHILD(&place->scopes.entries[i - 1], child)
        {
            if (!is_call_site(&child))
                continue;
            unsigned name =
                dwarf_tag(&child) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
            Dwarf_Attribute attribute;
            Dwarf_Addr returns_to;
            if (dwarf_formaddr(dwarf_attr(&child, name, &attribute), &returns_to) == 0 &&
                returns_to == place->address + 1) {
                *site = child;
                return true;
            }
        }
    }
    return false;
}

static void read_call_site(const struct code_place *place, Dwarf_Die *site,
                           struct call_record *record)
{
    bool is_gnu = dwarf_tag(site) == DW_TAG_GNU_call_site;
    struct debug_unit *unit = place->unit;
    Dwarf_Die other;
    if (entry_follow(site, is_gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &other)) {
        uint64_t end;
        record->has_entry =
            scope_entry_range(&other, &record->entry, &end) && record->entry >= unit->lowest_code;
        record->callee_name = entry_symbol_name(&other);
    }
    record->target = expression_of(
        unit, site, is_gnu ? DW_AT_GNU_call_site_target : DW_AT_call_target, place->address);
    FOR_EACH_CHILD(site, child)
    {
        struct expression where = expression_of(unit, &child, DW_AT_location, place->address);
        bool is_named =
            entry_follow(&child, is_gnu ? DW_AT_abstract_origin : DW_AT_call_parameter, &other);
        *ARENA_PUSH(unit->arena, record->values, record->value_count) = (struct passed_value){
            .register_number = expression_register(where.ops, where.count),
            .parameter = is_named ? other.addr : NULL,
            .value =
                expression_of(unit, &child, is_gnu ? DW_AT_GNU_call_site_value : DW_AT_call_value,
                              place->address),
        };
    }
}

static struct call_record *record_of(struct code_place *place)
{
    if (!place->calls) {
        place->calls = ARENA_NEW(place->unit->arena, struct call_record);
        place->calls->may_reenter = may_reenter(&place->scopes.entries[0]);
        uint64_t end;
        place->calls->has_own_entry =
            scope_entry_range(&place->scopes.entries[0], &place->calls->own_entry, &end);
        Dwarf_Die site;
        if (find_call_site(place, &site))
            read_call_site(place, &site, place->calls);
    }
    return place->calls;
}

/* A value must not depend on --full, so one module's frames never ask the runtime's. */
static bool open_caller(const struct frame_view *view, struct frame_view *caller)
{
    const struct stack *stack = view->stack;
    *caller = *view;
    caller->index++;
    if (!view->options || caller->index >= stack->frame_count ||
        (stack->elided_count > 0 && caller->index == stack->elided_at))
        return false;
    const struct physical_frame *frame = &stack->frames[caller->index];
    if (!frame->module || frame->interrupted || frame->signal_frame || frame->guessed)
        return false;
    if (frame->module != view_module(view) && module_is_runtime(view->options, frame->module) &&
        !module_is_runtime(view->options, view_module(view)))
        return false;
    return frame_view_open(caller);
}

/* Otherwise the caller called some other function, which came here by a tail call. */
static bool was_called_directly(const struct frame_view *view, const struct frame_view *caller)
{
    const struct call_record *call = record_of(caller->place);
    const struct call_record *own = record_of(view->place);
    if (!own->has_own_entry)
        return false;
    uint64_t entry = own->own_entry + view_module(view)->bias;
    struct symbol symbol;
    struct location target;
    if (call->has_entry)
        return call->entry + view_module(caller)->bias == entry;
    if (call->callee_name)
        return (view->place->start == own->own_entry &&
                string_equal(view->place->symbol, call->callee_name)) ||
               symtab_alias(view_module(view), entry, call->callee_name, &symbol);
    return frame_view_evaluate(caller, &call->target, &target) && target.value == entry;
}

static void read_question(const struct expression *expression, const Dwarf_Op *op,
                          struct passed_value *wanted)
{
    Dwarf_Attribute own = expression->attribute;
    *wanted = (struct passed_value){.register_number = UINT64_MAX};
    if (op->atom == DW_OP_GNU_parameter_ref) {
        Dwarf_Die parameter;
        if (dwarf_getlocation_die(&own, op, &parameter) == 0)
            wanted->parameter = parameter.addr;
        return;
    }
    Dwarf_Attribute inner;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_getlocation_attr(&own, op, &inner) == 0 &&
        dwarf_getlocation(&inner, &ops, &count) == 0)
        wanted->register_number = expression_register(ops, count);
}

/* NULL for one that we cannot put, such as what some memory held. */
static const struct passed_value *
question_of(struct code_place *place, const struct expression *expression, const Dwarf_Op *op)
{
    struct map *questions = &record_of(place)->questions;
    struct passed_value *wanted = map_get(questions, (uintptr_t)op);
    if (!wanted) {
        wanted = ARENA_NEW(place->unit->arena, struct passed_value);
        read_question(expression, op, wanted);
        map_put(questions, (uintptr_t)op, wanted, place->unit->arena);
    }
    return wanted->parameter || wanted->register_number != UINT64_MAX ? wanted : NULL;
}

bool entry_value_find(const struct frame_view *view, const struct expression *expression,
                      const Dwarf_Op *op, uint64_t *value)
{
    if (++*view->questions > MOST_QUESTIONS || record_of(view->place)->may_reenter)
        return false;
    const struct passed_value *wanted = question_of(view->place, expression, op);
    struct frame_view caller;
    if (!wanted || !open_caller(view, &caller))
        return false;
    const struct call_record *call = record_of(caller.place);
    for (size_t i = 0; i < call->value_count; i++) {
        const struct passed_value *passed = &call->values[i];
        if (wanted->parameter ? passed->parameter != wanted->parameter
                              : passed->register_number != wanted->register_number)
            continue;
        struct location location;
        if (!was_called_directly(view, &caller) ||
            !frame_view_evaluate(&caller, &passed->value, &location))
            return false;
        *value = location.value;
        return true;
    }
    return false;
}
