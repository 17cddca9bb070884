#include "values/named_object.h"

#include <dwarf.h>

#include "binary/dwarf/entries.h"
#include "process/symtab.h"

enum { DEEPEST_NAMESPACE = 16 };

struct local {
    struct object object;
    struct variable_location where;
    const struct activation *activation;
};

/* The variables in scope at one address, innermost and latest first. */
struct local_list {
    struct local *items;
    size_t count;
};

static void add_locals(struct code_place *place, Dwarf_Die *scope,
                       const struct activation *activation)
{
    struct local_list *list = place->locals;
    size_t first = list->count;
    Dwarf_Die child;
    FOR_EACH_CHILD(scope, child)
    {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
            continue;
        struct local local = {.object.text = entry_name(&child), .activation = activation};
        if (!is_present(local.object.text) || !entry_type(&child, &local.object.type))
            continue;
        local.where = variable_location_of(place->unit, &child, place->address);
        *ARENA_PUSH(place->unit->arena, list->items, list->count) = local;
    }
    for (size_t last = list->count; first + 1 < last; first++, last--) {
        struct local swapped = list->items[first];
        list->items[first] = list->items[last - 1];
        list->items[last - 1] = swapped;
    }
}

static const struct local_list *locals_at(struct code_place *place)
{
    if (place->locals)
        return place->locals;
    place->locals = ARENA_NEW(place->unit->arena, struct local_list);
    const struct activation *activation = place->activations;
    for (size_t i = place->scopes.count; i > 0; i--) {
        Dwarf_Die *scope = &place->scopes.entries[i - 1];
        add_locals(place, scope, activation);
        if (activation->entry == scope)
            activation++;
    }
    return place->locals;
}

static struct named_pointer pointer_of(const struct local *local)
{
    return (struct named_pointer){local->object, local->activation->function};
}

static bool is_pointer(const struct object *object)
{
    Dwarf_Die type = object->type;
    return entry_is_pointer(&type);
}

static bool is_in_register(const struct frame_view *view, const struct local *local, int slot)
{
    const struct expression *expression = &local->where.expression;
    uint64_t number = expression_register(expression->ops, expression->count);
    return number != UINT64_MAX && arch_slot(view->process->arch, number) == slot;
}

static bool is_running(const struct code_place *place, const struct activation *activation)
{
    for (size_t i = 0; i < place->activation_count; i++) {
        if (place->activations[i].entry->addr == activation->entry->addr)
            return true;
    }
    return false;
}

/* Names that the language reserves for its library are not the programmer's own. */
static bool is_reserved(const char *name)
{
    return name && (string_starts_with(name, "__") || string_starts_with(name, "std::"));
}

bool pointer_in_register(const struct frame_view *view, uint64_t address, int slot,
                         struct named_pointer *pointer)
{
    struct module *module = view->stack->frames[view->index].module;
    struct code_place *place = code_place_at(module, address);
    code_place_read_source(module, place);
    if (place->scopes.count == 0)
        return false;
    /* Every match is a true name for the value. The most useful is the programmer's own, in a
     * function that is still on the stack. */
    const struct local_list *locals = locals_at(place);
    int best = -1;
    for (size_t i = 0; i < locals->count; i++) {
        const struct local *local = &locals->items[i];
        if (!is_in_register(view, local, slot) || !is_pointer(&local->object))
            continue;
        bool is_own = !is_reserved(local->activation->function) && !is_reserved(local->object.text);
        int merit = 2 * is_own + is_running(view->place, local->activation);
        if (merit > best) {
            best = merit;
            *pointer = pointer_of(local);
        }
    }
    return best >= 0;
}

static bool narrow_to_pointer(const struct frame_view *view, uint64_t offset, struct object *object)
{
    struct part part = {.offset = (int64_t)offset, .size = view->process->arch->word_size};
    return object_narrow(object, part, view->process->arena) && is_pointer(object);
}

bool pointer_in_local(const struct frame_view *view, uint64_t address,
                      struct named_pointer *pointer)
{
    const struct local_list *locals = locals_at(view->place);
    for (size_t i = 0; i < locals->count; i++) {
        struct location location;
        *pointer = pointer_of(&locals->items[i]);
        if (variable_locate(view, &locals->items[i].where, &location) &&
            location.kind == LOCATION_MEMORY && location.value <= address &&
            narrow_to_pointer(view, address - location.value, &pointer->object))
            return true;
    }
    return false;
}

/* A declaration is known by its name, and a definition by its address. */
static bool declares(const struct frame_view *view, Dwarf_Die *variable,
                     const struct symbol *symbol)
{
    struct location location;
    if (dwarf_hasattr(variable, DW_AT_location)) {
        struct variable_location where =
            variable_location_of(view->place->unit, variable, view->place->address);
        return variable_locate(view, &where, &location) && location.kind == LOCATION_MEMORY &&
               location.value == symbol->address;
    }
    const char *name = entry_linkage_name(variable);
    if (!name)
        name = entry_name(variable);
    return name && dwarf_hasattr(variable, DW_AT_declaration) &&
           string_starts_with(symbol->name, name) && strcspn(symbol->name, "@") == strlen(name);
}

struct global_search {
    const struct frame_view *view;
    const struct symbol *symbol;
    const void *furthest; /* entry seen; damaged links could lead back, and around many times */
    struct object *found;
};

static void find_global(struct global_search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die child;
    FOR_EACH_CHILD(parent, child)
    {
        if (search->found->text || child.addr <= search->furthest)
            return;
        search->furthest = child.addr;
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable && declares(search->view, &child, search->symbol) &&
            entry_type(&child, &search->found->type))
            search->found->text = entry_name(&child);
        else if (tag == DW_TAG_namespace && depth < DEEPEST_NAMESPACE)
            find_global(search, &child, depth + 1);
    }
}

bool pointer_in_global(const struct frame_view *view, uint64_t address,
                       struct named_pointer *pointer)
{
    struct module *owner = process_module_at(view->process, address);
    struct symbol symbol;
    if (!owner || !symtab_at(owner, address, &symbol) || symbol.is_function)
        return false;
    struct debug_unit *unit = view->place->unit;
    const char *key = arena_format(view->process->arena, "%s %llx", symbol.name,
                                   (unsigned long long)(symbol.address - owner->bias));
    struct object *global = map_get_named(&unit->globals, key);
    if (!global) {
        global = ARENA_NEW(unit->arena, struct object);
        find_global(&(struct global_search){view, &symbol, unit->root.addr, global}, &unit->root,
                    0);
        map_put_named(&unit->globals, arena_string(unit->arena, key), global, unit->arena);
    }
    *pointer = (struct named_pointer){*global, view->place->activations[0].function};
    return global->text && narrow_to_pointer(view, address - symbol.address, &pointer->object);
}

bool pointer_that_is_null(const struct frame_view *view, struct named_pointer *pointer)
{
    const struct local_list *locals = locals_at(view->place);
    size_t count = 0;
    for (size_t i = 0; i < locals->count && locals->items[i].activation == view->place->activations;
         i++) {
        const struct local *local = &locals->items[i];
        uint64_t value;
        if (is_pointer(&local->object) &&
            variable_read(view, &local->where, view->process->arch->word_size, &value) &&
            value == 0) {
            *pointer = pointer_of(local);
            count++;
        }
    }
    return count == 1;
}
