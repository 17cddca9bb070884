#include "frames/prototype.h"

#include <dwarf.h>

#include "binary/dwarf/entries.h"

enum { MOST_CHILDREN = 256 };

enum parameter_kind { PARAMETER_BLOCK, PARAMETER_TEXT, PARAMETER_RECORD, PARAMETER_NUMBER };

static bool is_string_class(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && string_starts_with(name, "basic_string");
}

static bool is_character(Dwarf_Die *type)
{
    uint64_t encoding;
    return dwarf_tag(type) == DW_TAG_base_type && entry_number(type, DW_AT_encoding, &encoding) &&
           (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char);
}

static enum parameter_kind kind_of(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    if (!entry_type(parameter, &type))
        return PARAMETER_RECORD;
    if (dwarf_tag(&type) == DW_TAG_base_type || dwarf_tag(&type) == DW_TAG_enumeration_type)
        return PARAMETER_NUMBER;
    if (!entry_is_pointer(&type))
        return is_string_class(&type) ? PARAMETER_TEXT : PARAMETER_RECORD;
    if (!entry_type(&type, &type))
        return PARAMETER_BLOCK;
    if (is_character(&type) || is_string_class(&type))
        return PARAMETER_TEXT;
    return entry_is_pointer(&type) && !entry_type(&type, &type) ? PARAMETER_BLOCK
                                                                : PARAMETER_RECORD;
}

static bool is_boolean(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    uint64_t encoding;
    return entry_type(parameter, &type) && entry_number(&type, DW_AT_encoding, &encoding) &&
           encoding == DW_ATE_boolean;
}

static void add_parameter(struct prototype *prototype, Dwarf_Die *parameter, bool is_first)
{
    enum parameter_kind kind = kind_of(parameter);
    if (is_first && (kind == PARAMETER_NUMBER || kind == PARAMETER_BLOCK)) {
        prototype->starts_with_value = true;
        prototype->takes_condition = is_boolean(parameter);
    }
    Dwarf_Die type;
    if (kind == PARAMETER_TEXT && entry_type(parameter, &type) &&
        (!entry_is_pointer(&type) || entry_type(&type, &type)))
        prototype->takes_string_object |= is_string_class(&type);
    prototype->blocks += kind == PARAMETER_BLOCK;
    prototype->texts += kind == PARAMETER_TEXT;
    prototype->records += kind == PARAMETER_RECORD;
    prototype->numbers += kind == PARAMETER_NUMBER;
}

struct prototype prototype_read(Dwarf_Die *function)
{
    /* A clone or an inlined copy lists only the parameters that survived. */
    Dwarf_Die origin = entry_origin(function);
    struct prototype prototype = {.never_returns = entry_flag(function, DW_AT_noreturn)};
    Dwarf_Die result;
    prototype.returns_value = entry_type(&origin, &result);
    prototype.returns_pointer = prototype.returns_value && entry_is_pointer(&result);
    bool is_first = true;
    size_t seen = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD(&origin, child)
    {
        if (++seen > MOST_CHILDREN)
            break;
        int tag = dwarf_tag(&child);
        prototype.variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag != DW_TAG_formal_parameter)
            continue;
        bool is_this = entry_flag(&child, DW_AT_artificial);
        add_parameter(&prototype, &child, is_first);
        prototype.is_method |= is_this;
        is_first &= is_this;
    }
    return prototype;
}
