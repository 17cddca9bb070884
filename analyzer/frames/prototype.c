#include "frames/prototype.h"

#include <dwarf.h>

#include "binary/dwarf/entries.h"
#include "values/type.h"

enum { MOST_CHILDREN = 256 };

static void add_parameter(struct prototype *prototype, const struct type *type, bool is_first)
{
    bool is_pointer = type_is_pointer(type);
    const struct type *target = is_pointer ? type_target(type) : type;
    bool is_string = target->tag && string_starts_with(target->tag, "basic_string");
    bool is_text = is_string || (is_pointer && target->kind == KIND_CHARACTER && target->size == 1);
    bool is_number = type->kind >= KIND_BOOL && type->kind <= KIND_COMPLEX;
    bool is_block =
        is_pointer && (type_is_pointer(target) ? type_target(target) : target)->kind == KIND_VOID;
    if (is_first && (is_number || is_block)) {
        prototype->starts_with_value = true;
        prototype->takes_condition = type->kind == KIND_BOOL;
    }
    prototype->takes_string_object |= is_string;
    prototype->blocks += is_block;
    prototype->texts += is_text;
    prototype->numbers += is_number;
    prototype->records += !is_block && !is_text && !is_number;
}

struct prototype prototype_read(struct module *module, Dwarf_Die *function)
{
    /* A clone or an inlined copy lists only the parameters that survived. */
    Dwarf_Die origin = entry_origin(function);
    struct prototype prototype = {.never_returns = entry_flag(function, DW_AT_noreturn)};
    const struct type *result = type_of(module, &origin);
    prototype.returns_value = result->kind != KIND_VOID;
    prototype.returns_pointer = type_is_pointer(result);
    bool is_first = true;
    size_t seen = 0;
    FOR_EACH_CHILD(&origin, child)
    {
        if (++seen > MOST_CHILDREN)
            break;
        int tag = dwarf_tag(&child);
        prototype.variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag != DW_TAG_formal_parameter)
            continue;
        bool is_this = entry_flag(&child, DW_AT_artificial);
        add_parameter(&prototype, type_of(module, &child), is_first);
        prototype.is_method |= is_this;
        is_first &= is_this;
    }
    return prototype;
}
