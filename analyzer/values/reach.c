#include "values/reach.h"

#include "process/memory.h"
#include "values/globals.h"

enum { MOST_FRAMES = 24, MOST_OBJECTS = 50000, MOST_ELEMENTS = 64, DEEPEST_MEMBER = 12 };

/* An object, and how it was got from the one before. */
struct reached_step {
    struct object object;
    const struct reached_step *from;
    const char *name, *field; /* no name for an element, or for what a pointer points to */
    uint64_t index;
    bool is_element;
    int depth;
};

struct reach {
    const struct reaching *reaching;
    struct arena *arena;
    struct reached_step **queue;
    size_t count, taken;
    struct map seen;
};

static bool may_hold_pointer(const struct type *type)
{
    while (type->kind == KIND_ARRAY && type->size)
        type = type_target(type);
    return type_is_pointer(type) || type->kind == KIND_STRUCT;
}

static void add(struct reach *reach, struct reached_step step)
{
    if (reach->count < MOST_OBJECTS && step.depth < DEEPEST_MEMBER &&
        may_hold_pointer(step.object.type))
        *ARENA_PUSH(reach->arena, reach->queue, reach->count) =
            arena_copy(reach->arena, &step, sizeof step);
}

static void add_elements(struct reach *reach, const struct reached_step *from,
                         const struct object *first, uint64_t count)
{
    for (uint64_t i = 0; i < smaller_of(count, MOST_ELEMENTS); i++)
        add(reach,
            (struct reached_step){object_part(first, i * first->type->size, first->type), from,
                                  NULL, from->field, i, true,
                                  from->object.type->kind == KIND_ARRAY ? from->depth + 1 : 0});
}

/* What lies inside a standard container or smart pointer goes by that one's own name. */
static void add_members(struct reach *reach, const struct reached_step *from)
{
    size_t count;
    const struct type *record = from->object.type;
    const struct type_member *members = type_members(record, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = members[i].name;
        bool is_own = name && !string_starts_with(name, "_M_") && !string_starts_with(name, "__");
        struct reached_step step = {.from = from,
                                    .name = is_own ? name : "",
                                    .field = from->field,
                                    .depth = from->depth + 1};
        if (members[i].is_artificial || members[i].is_variant ||
            !may_hold_pointer(members[i].type) ||
            !object_field(&from->object, &members[i], &step.object))
            continue;
        const char *tag = record->tag ? record->tag : type_name(record);
        if (is_own && strchr(tag, '{') && from->field) /* a struct with no name of its own */
            step.field = arena_format(reach->arena, "%s.%s", from->field, name);
        else if (is_own)
            step.field = arena_format(reach->arena, "%.*s.%s", (int)strcspn(tag, "<"), tag, name);
        add(reach, step);
    }
}

/* A block with room for several records may instead hold one that begins with this type, as a
 * table's entry, a list's node or a base class does. */
static bool may_lead_to_array(const struct reached_step *pointer, const struct type *target)
{
    if (target->kind != KIND_STRUCT)
        return true;
    size_t count;
    const struct type_member *members = type_members(target, &count);
    for (size_t i = 0; i < count; i++)
        if (type_is_pointer(members[i].type) &&
            type_target(members[i].type)->plain == target->plain)
            return false;
    return !pointer->is_element && !string_equal(pointer->name, "this");
}

static bool follow(struct reach *reach, const struct reached_step *step)
{
    const struct reaching *reaching = reach->reaching;
    struct object target;
    if (!object_follow(&step->object, &target) || target.held || !target.address)
        return false;
    const struct reached_step *holder = step;
    while (holder->from && !type_is_pointer(holder->from->object.type))
        holder = holder->from;
    if (reaching->visit(reaching->data,
                        &(struct reached){target.address, step->object.type, step->field, step,
                                          holder->from ? &holder->object : NULL,
                                          step->object.address}))
        return true;
    if (!dump_mapping_at(target.process->dump, target.address))
        return false;
    uint64_t key = target.address ^ (uintptr_t)target.type->plain << 20;
    if (!may_hold_pointer(target.type) || !target.type->size ||
        !map_mark(&reach->seen, key, reach->arena))
        return false;
    int64_t room = reaching->room_at(reaching->heap, target.address);
    object_most_derived(&target, &target);
    if (room >= 2 * (int64_t)target.type->size && (uint64_t)room % target.type->size < 32 &&
        may_lead_to_array(step, target.type))
        add_elements(reach, step, &target, (uint64_t)room / target.type->size);
    else if (room >= 0)
        add(reach, (struct reached_step){target, step, .field = step->field});
    return false;
}

/* Gives true once the visitor has had enough. */
static bool drain(struct reach *reach)
{
    while (reach->taken < reach->count) {
        const struct reached_step *step = reach->queue[reach->taken++];
        const struct type *type = step->object.type;
        if (type->kind == KIND_STRUCT) {
            add_members(reach, step);
        } else if (type->kind == KIND_ARRAY) {
            const struct object first = object_part(&step->object, 0, type_target(type));
            add_elements(reach, step, &first, type->count);
        } else if (follow(reach, step)) {
            return true;
        }
    }
    return false;
}

static void add_global(void *data, const struct object *global)
{
    add(data, (struct reached_step){*global, .name = global->spelling, .field = global->spelling});
}

static void add_frame(struct reach *reach, const struct frame_view *view)
{
    for (size_t i = 0; i < 2 * view->place->activation_count; i++) {
        const struct variable_list *list = (i % 2 ? variables_locals : variables_parameters)(
            view, &view->place->activations[i / 2]);
        for (size_t v = 0; v < list->count; v++)
            if (may_hold_pointer(list->items[v].type) &&
                !string_starts_with(list->items[v].name, "__"))
                add(reach, (struct reached_step){variable_object(view, &list->items[v]),
                                                 .name = list->items[v].name});
    }
}

void reach_pointers(struct process *process, const struct stack *stack,
                    const struct symbol_options *options, const struct reaching *reaching)
{
    struct reach reach = {reaching, .arena = process->arena};
    struct module *own = NULL;
    for (size_t i = stack->fault_frame;
         i < smaller_of(stack->frame_count, stack->fault_frame + MOST_FRAMES); i++) {
        struct frame_view view = {process, stack, i, .options = options};
        struct module *module = stack->frames[i].module;
        if (!module || module_is_runtime(options, module) || !frame_view_open(&view))
            continue;
        own = own ? own : module;
        add_frame(&reach, &view);
    }
    if (drain(&reach) || reaching->skips_globals)
        return;
    reach.count = reach.taken = 0;
    reach.queue = NULL;
    if (own && own != process->executable)
        globals_visit(own, add_global, &reach);
    if (process->executable)
        globals_visit(process->executable, add_global, &reach);
    drain(&reach);
}

const char *reach_spelling(const struct reached *reached, struct arena *arena)
{
    enum { MOST_STEPS = 12 };
    const char *text = "";
    int steps = 0;
    for (const struct reached_step *step = reached->step; step; step = step->from) {
        const struct reached_step *from = step->from;
        while (from && from->name && !*from->name)
            from = from->from;
        bool is_arrow = from && !from->name && !from->is_element &&
                        from->from->object.type->kind == KIND_POINTER;
        if (++steps == MOST_STEPS)
            return arena_format(arena, "...%s", text);
        if (step->is_element)
            text = arena_format(arena, "[%llu]%s", (unsigned long long)step->index, text);
        else if (is_present(step->name))
            text = arena_format(arena, "%s%s%s",
                                !from      ? ""
                                : is_arrow ? "->"
                                           : ".",
                                step->name, text);
        else if (!step->name && type_is_pointer(step->object.type))
            text = arena_format(arena, "[0]%s", text);
    }
    return text;
}
