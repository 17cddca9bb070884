#include "values/arguments.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "binary/dwarf/entries.h"
#include "process/environment.h"
#include "process/memory.h"

enum { SHOWN_TEXT_SIZE = 200 };

struct parameter {
    const char *name;
    const void *declaration; /* its entry, which the concrete one refers to */
    enum value_type type;
    size_t size;
    bool is_signed, points_to_text;
    struct variable_location where;
};

struct parameter_list {
    struct parameter *items;
    size_t count;
};

static bool is_character(Dwarf_Die *type)
{
    uint64_t encoding;
    return dwarf_tag(type) == DW_TAG_base_type && dwarf_bytesize(type) == 1 &&
           entry_number(type, DW_AT_encoding, &encoding) &&
           (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char ||
            encoding == DW_ATE_UTF);
}

static bool classify_number(Dwarf_Die *type, struct parameter *parameter)
{
    int size = dwarf_bytesize(type);
    Dwarf_Die underlying = *type;
    uint64_t encoding = DW_ATE_signed;
    if (dwarf_tag(type) == DW_TAG_enumeration_type) {
        if (!entry_type(type, &underlying))
            underlying = *type;
    } else if (dwarf_tag(type) != DW_TAG_base_type) {
        return false;
    }
    entry_number(&underlying, DW_AT_encoding, &encoding);
    parameter->size = (size_t)size;
    parameter->type = encoding == DW_ATE_boolean ? TYPE_BOOL : TYPE_INT;
    parameter->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    return size >= 1 && size <= 8 &&
           (parameter->is_signed || encoding == DW_ATE_boolean || encoding == DW_ATE_unsigned ||
            encoding == DW_ATE_unsigned_char || encoding == DW_ATE_UTF);
}

/* False for a type that is neither an integer nor a pointer. */
static bool classify(Dwarf_Die *entry, size_t word_size, struct parameter *parameter)
{
    Dwarf_Die type;
    if (!entry_type(entry, &type))
        return false;
    if (!entry_is_pointer(&type))
        return classify_number(&type, parameter);
    parameter->type = TYPE_ADDRESS;
    parameter->size = word_size;
    parameter->points_to_text =
        dwarf_tag(&type) == DW_TAG_pointer_type && entry_type(&type, &type) && is_character(&type);
    return true;
}

static struct parameter *parameter_for(const struct parameter_list *list, Dwarf_Die *entry)
{
    const void *declaration = entry_origin(entry).addr;
    const char *name = entry_name(entry);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].declaration == declaration || string_equal(list->items[i].name, name))
            return &list->items[i];
    }
    return NULL;
}

/* Go lists a function's results among its parameters, and a pack repeats one name. */
static void declare_parameters(const struct frame_view *view, Dwarf_Die *function,
                               struct parameter_list *list)
{
    struct arena *arena = view->place->unit->arena;
    Dwarf_Die child;
    FOR_EACH_CHILD(function, child)
    {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || list->count == LIMIT_ARGUMENTS)
            continue;
        struct parameter parameter = {.name = entry_name(&child),
                                      .declaration = entry_origin(&child).addr};
        if (!is_present(parameter.name) || entry_flag(&child, DW_AT_variable_parameter) ||
            parameter_for(list, &child) ||
            !classify(&child, view->process->arch->word_size, &parameter))
            continue;
        parameter.name = utf8_repaired(parameter.name, arena);
        *ARENA_PUSH(arena, list->items, list->count) = parameter;
    }
}

/* An inlined or cloned copy may list only some of the parameters, and in another order. */
static struct parameter_list *read_parameters(const struct frame_view *view, Dwarf_Die *function)
{
    const struct code_place *place = view->place;
    struct parameter_list *list = ARENA_NEW(place->unit->arena, struct parameter_list);
    Dwarf_Die origin = entry_origin(function);
    declare_parameters(view, &origin, list);
    Dwarf_Die child;
    FOR_EACH_CHILD(function, child)
    {
        struct parameter *parameter =
            dwarf_tag(&child) == DW_TAG_formal_parameter ? parameter_for(list, &child) : NULL;
        if (parameter && parameter->declaration == entry_origin(&child).addr)
            parameter->where = variable_location_of(place->unit, &child, place->address);
    }
    return list;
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

static struct value value_of(const struct parameter *parameter, uint64_t bits)
{
    if (parameter->is_signed)
        return value_of_number(TYPE_INT,
                               (uint64_t)sign_extend(bits, 8 * (unsigned)parameter->size));
    if (parameter->type == TYPE_BOOL)
        return value_of_number(TYPE_BOOL, bits != 0);
    /* The model's integers are signed, so a larger one is shown in hex. */
    return value_of_number(bits > INT64_MAX ? TYPE_ADDRESS : parameter->type, bits);
}

void arguments_fill(const struct frame_view *view, struct activation *activation,
                    struct frame *frame)
{
    if (!activation->parameters)
        activation->parameters = read_parameters(view, activation->entry);
    const struct parameter_list *list = activation->parameters;
    if (list->count == 0)
        return;
    if (list->count == LIMIT_ARGUMENTS)
        crash_warn(view->process->crash, "limit",
                   "a frame's further arguments are left out (LIMIT_ARGUMENTS)");
    struct arena *arena = view->process->arena;
    frame->args = ARENA_ARRAY(arena, struct argument, list->count);
    frame->arg_count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const struct parameter *parameter = &list->items[i];
        struct argument *argument = &frame->args[i];
        argument->name = arena_string(arena, parameter->name);
        argument->value.type = parameter->type;
        uint64_t bits;
        if (!variable_read(view, &parameter->where, parameter->size, &bits))
            continue;
        argument->value = value_of(parameter, bits);
        if (view->options->show_data && parameter->points_to_text)
            argument->data = text_at(view->process, bits);
    }
}
