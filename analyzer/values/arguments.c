#include "values/arguments.h"

#include "base/escape.h"
#include "process/environment.h"
#include "process/memory.h"
#include "values/variables.h"

enum { SHOWN_TEXT_SIZE = 200 };

bool arguments_include(const struct type *type)
{
    return (type_is_integral(type) || type_is_pointer(type)) && type->size >= 1 &&
           type->size <= sizeof(uint64_t);
}

struct value arguments_value_of(const struct object *object)
{
    const struct type *type = object->type;
    enum value_type kind = type_is_pointer(type)     ? TYPE_ADDRESS
                           : type->kind == KIND_BOOL ? TYPE_BOOL
                                                     : TYPE_INT;
    uint64_t bits;
    if (!object_number(object, &bits))
        return (struct value){.type = kind};
    if (kind == TYPE_BOOL)
        return value_of_number(kind, bits != 0);
    /* The model's integers are signed, so a larger one is shown in hex. */
    return value_of_number(!type->is_signed && bits > INT64_MAX ? TYPE_ADDRESS : kind, bits);
}

static bool points_to_text(const struct type *type)
{
    return type->kind == KIND_POINTER && type_target(type)->kind == KIND_CHARACTER &&
           type_target(type)->size == 1;
}

static const char *text_at(struct process *process, uint64_t address)
{
    char text[SHOWN_TEXT_SIZE + 1] = "";
    address = dump_data_address(process->dump, address);
    size_t size = memory_read(process, address, text, SHOWN_TEXT_SIZE);
    if (size == 0 || environment_holds(process, address))
        return NULL;
    const char *rest = memchr(text, '\0', size) ? "" : "...";
    return utf8_repaired(arena_format(process->arena, "%.*s%s", (int)size, text, rest),
                         process->arena);
}

void arguments_fill(const struct frame_view *view, struct activation *activation,
                    struct frame *frame)
{
    const struct variable_list *list = variables_parameters(view, activation);
    if (list->count == 0)
        return;
    if (list->count == LIMIT_ARGUMENTS)
        crash_warn(view->process->crash, "limit",
                   "a frame's further arguments are left out (LIMIT_ARGUMENTS)");
    struct arena *arena = view->process->arena;
    frame->args = ARENA_ARRAY(arena, struct argument, list->count);
    frame->arg_count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct variable *parameter = &list->items[i];
        if (!arguments_include(parameter->type))
            continue;
        const struct object object = variable_object(view, parameter);
        struct argument *argument = &frame->args[frame->arg_count++];
        argument->name = arena_string(arena, parameter->name);
        argument->value = arguments_value_of(&object);
        if (argument->value.state == VALUE_PRESENT && view->options->show_data &&
            points_to_text(parameter->type))
            argument->data = text_at(view->process, argument->value.number);
    }
}
