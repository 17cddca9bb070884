#include "values/variables.h"

#include <dwarf.h>

#include "base/escape.h"
#include "binary/dwarf/entries.h"

struct listing {
    const struct code_place *place;
    struct module *module;
    struct variable_list *list;
    int tag;
    size_t first; /* of the scope at hand */
};

static struct variable *listed(const struct listing *listing, Dwarf_Die *entry)
{
    const void *declaration = entry_origin(entry).addr;
    const char *name = entry_name(entry);
    for (size_t i = listing->first; i < listing->list->count; i++) {
        struct variable *variable = &listing->list->items[i];
        if (variable->declaration == declaration ||
            (listing->tag == DW_TAG_formal_parameter && string_equal(variable->name, name)))
            return variable;
    }
    return NULL;
}

/* Go lists a function's results among its parameters, and a pack repeats one name. */
static void declare(const struct listing *listing, Dwarf_Die *entry)
{
    struct arena *arena = listing->place->unit->arena;
    struct variable_list *list = listing->list;
    const char *name = entry_name(entry);
    if (list->count == LIMIT_ARGUMENTS || !is_present(name) || listed(listing, entry) ||
        entry_flag(entry, DW_AT_variable_parameter) || dwarf_hasattr(entry, DW_AT_declaration))
        return;
    for (size_t i = 0; i < list->count; i++)
        list->items[i].is_hidden |= string_equal(list->items[i].name, name);
    *ARENA_PUSH(arena, list->items, list->count) = (struct variable){
        .name = utf8_repaired(name, arena),
        .type = type_of(listing->module, entry),
        .where = variable_location_of(listing->place->unit, entry, listing->place->address),
        .declaration = entry_origin(entry).addr,
        .is_hidden = listing->tag == DW_TAG_variable && entry_flag(entry, DW_AT_artificial),
    };
}

/* An inlined or cloned copy may list only some of them, and in another order. */
static void add_scope(struct listing *listing, Dwarf_Die *scope)
{
    const struct code_place *place = listing->place;
    listing->first = listing->list->count;
    Dwarf_Die origin = entry_origin(scope);
    FOR_EACH_CHILD(&origin, child)
    {
        if (dwarf_tag(&child) == listing->tag)
            declare(listing, &child);
    }
    if (origin.addr == scope->addr)
        return;
    FOR_EACH_CHILD(scope, child)
    {
        if (dwarf_tag(&child) != listing->tag)
            continue;
        struct variable *variable = listed(listing, &child);
        if (!variable && listing->tag == DW_TAG_variable)
            declare(listing, &child);
        if (!variable || variable->declaration != entry_origin(&child).addr)
            continue;
        const struct variable_location where =
            variable_location_of(place->unit, &child, place->address);
        if (dwarf_hasattr(&child, DW_AT_location) || where.is_constant)
            variable->where = where;
        if (dwarf_hasattr(&child, DW_AT_type))
            variable->type = type_of(listing->module, &child);
    }
}

static struct listing begin_listing(const struct frame_view *view, int tag)
{
    return (struct listing){view->place, view_module(view),
                            ARENA_NEW(view->place->unit->arena, struct variable_list), tag, 0};
}

const struct variable_list *variables_parameters(const struct frame_view *view,
                                                 struct activation *activation)
{
    if (!activation->parameters) {
        struct listing listing = begin_listing(view, DW_TAG_formal_parameter);
        add_scope(&listing, activation->entry);
        activation->parameters = listing.list;
    }
    return activation->parameters;
}

const struct variable_list *variables_locals(const struct frame_view *view,
                                             struct activation *activation)
{
    if (activation->locals)
        return activation->locals;
    struct listing listing = begin_listing(view, DW_TAG_variable);
    const struct scopes *scopes = &view->place->scopes;
    Dwarf_Die *end = activation == view->place->activations ? scopes->entries + scopes->count
                                                            : activation[-1].entry;
    for (Dwarf_Die *scope = activation->entry; scope < end; scope++)
        add_scope(&listing, scope);
    return activation->locals = listing.list;
}

/* An array's length may be a variable, or an expression in the frame. */
static uint64_t length_in_frame(const struct frame_view *view, const struct type *array)
{
    Dwarf_Die bound = array->bound, holder;
    unsigned name = dwarf_hasattr(&bound, DW_AT_count) ? DW_AT_count : DW_AT_upper_bound;
    const struct code_place *place = view->place;
    struct location location = {0};
    if (entry_follow(&bound, name, &holder)) {
        const struct variable_location where =
            variable_location_of(place->unit, &holder, place->address);
        const struct object length =
            location_in_frame(view, &where, type_of(view_module(view), &holder));
        if (!object_number(&length, &location.value))
            return 0;
    } else {
        struct frame_view counted = *view;
        counted.questions = &(unsigned){0};
        const struct expression expression =
            expression_of(place->unit, &bound, name, place->address);
        if (!frame_view_evaluate(&counted, &expression, &location))
            return 0;
    }
    return location.value + (name == DW_AT_upper_bound);
}

struct object variable_object(const struct frame_view *view, const struct variable *variable)
{
    const struct type *type = variable->type;
    if (type->kind == KIND_ARRAY && !type->count && type->bound.addr)
        type = type_array_of(type_target(type), length_in_frame(view, type), view->process->arena);
    struct object object = location_in_frame(view, &variable->where, type);
    object.spelling = variable->name;
    return object;
}

bool variable_named(const struct frame_view *view, struct activation *activation, const char *name,
                    struct object *object)
{
    const struct variable_list *lists[] = {variables_locals(view, activation),
                                           variables_parameters(view, activation)};
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = lists[l]->count; i-- > 0;) {
            if (string_equal(lists[l]->items[i].name, name)) {
                *object = variable_object(view, &lists[l]->items[i]);
                return true;
            }
        }
    }
    return false;
}
