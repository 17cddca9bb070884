#include "values/named_object.h"

#include "values/globals.h"
#include "values/variables.h"

/* The variables in scope at one address, innermost and latest first. Start from {view}. */
struct local_walk {
    const struct frame_view *view;
    struct activation *activation;
    size_t taken; /* of that activation's */
};

static const struct variable *next_local(struct local_walk *walk)
{
    const struct code_place *place = walk->view->place;
    if (!walk->activation)
        walk->activation = place->activations;
    for (; walk->activation < place->activations + place->activation_count; walk->activation++) {
        const struct variable_list *locals = variables_locals(walk->view, walk->activation);
        const struct variable_list *parameters = variables_parameters(walk->view, walk->activation);
        size_t left = locals->count + parameters->count - walk->taken++;
        if (left > parameters->count)
            return &locals->items[left - parameters->count - 1];
        if (left > 0)
            return &parameters->items[left - 1];
        walk->taken = 0;
    }
    return NULL;
}

static struct named_pointer pointer_of(const struct local_walk *walk, const struct variable *local)
{
    return (struct named_pointer){{local->name, local->type, false}, walk->activation->function};
}

static bool is_in_register(const struct frame_view *view, const struct variable *local, int slot)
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
    struct frame_view earlier = *view;
    if (!(earlier.place = code_place_with_scopes(view_module(view), address)))
        return false;
    /* Every match is a true name for the value. The most useful is the programmer's own, in a
     * function that is still on the stack. */
    int best = -1;
    struct local_walk walk = {.view = &earlier};
    for (const struct variable *local; (local = next_local(&walk));) {
        if (!is_in_register(view, local, slot) || !type_is_pointer(local->type))
            continue;
        bool is_own = !is_reserved(walk.activation->function) && !is_reserved(local->name);
        int merit = 2 * is_own + is_running(view->place, walk.activation);
        if (merit > best) {
            best = merit;
            *pointer = pointer_of(&walk, local);
        }
    }
    return best >= 0;
}

static bool narrow(const struct frame_view *view, uint64_t offset, uint64_t size,
                   struct spelt *object)
{
    struct part part = {.offset = (int64_t)offset, .size = size};
    return naming_narrow(object, part, view->process->arena);
}

bool naming_in_local(const struct frame_view *view, uint64_t address, uint64_t size,
                     struct named_pointer *named)
{
    struct local_walk walk = {.view = view};
    for (const struct variable *local; (local = next_local(&walk));) {
        const struct object object = variable_object(view, local);
        *named = pointer_of(&walk, local);
        if (!object.held && object.address <= address &&
            narrow(view, address - object.address, size, &named->object))
            return true;
    }
    return false;
}

bool naming_in_global(const struct frame_view *view, uint64_t address, uint64_t size,
                      struct named_pointer *named)
{
    struct object global;
    if (!global_at(view_module(view), view->place->unit, address, &global))
        return false;
    *named = (struct named_pointer){{global.spelling, global.type, false},
                                    view->place->activations[0].function};
    return narrow(view, address - global.address, size, &named->object);
}

bool pointer_that_is_null(const struct frame_view *view, struct named_pointer *pointer)
{
    size_t count = 0;
    struct local_walk walk = {.view = view};
    for (const struct variable *local;
         (local = next_local(&walk)) && walk.activation == view->place->activations;) {
        const struct object object = variable_object(view, local);
        uint64_t value;
        if (type_is_pointer(local->type) && object_number(&object, &value) && value == 0) {
            *pointer = pointer_of(&walk, local);
            count++;
        }
    }
    return count == 1;
}
