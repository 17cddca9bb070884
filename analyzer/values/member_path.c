#include "values/member_path.h"

#include <dwarf.h>

#include "base/strings.h"
#include "binary/dwarf/entries.h"

enum { DEEPEST_MEMBER = 32 };

struct descent {
    struct object *object;
    uint64_t offset;
    const char *separator; /* before the next member's name */
    struct arena *arena;
    struct part beyond; /* an index that is still to be applied, to an array that has its stride */
};

/* 0 when it has no size, as an incomplete type or an open-ended array has not. */
static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool is_record(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

static bool is_open_ended(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_array_type && size_of(type) == 0;
}

/* Bit-fields share their bytes, so none is ever chosen. */
static bool find_member(Dwarf_Die *record, uint64_t offset, Dwarf_Die *member, uint64_t *start)
{
    bool found = false;
    uint64_t largest = 0;
    Dwarf_Die child;
    FOR_EACH_CHILD(record, child)
    {
        int tag = dwarf_tag(&child);
        Dwarf_Die type;
        uint64_t at;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            !entry_number(&child, DW_AT_data_member_location, &at) || at > offset ||
            dwarf_hasattr(&child, DW_AT_bit_size) || !entry_type(&child, &type) ||
            (offset - at >= size_of(&type) && !is_open_ended(&type)))
            continue;
        /* A member may lie in a base class's padding, and an empty class may lie anywhere. */
        if (!found || at > *start || (at == *start && size_of(&type) >= largest)) {
            largest = size_of(&type);
            *member = child;
            *start = at;
        }
        found = true;
    }
    return found;
}

static bool is_smart_pointer(Dwarf_Die *record)
{
    const char *name = entry_name(record);
    return name &&
           (string_starts_with(name, "unique_ptr<") || string_starts_with(name, "shared_ptr<"));
}

/* A lambda's captures are members of a class without a name; gcc puts two underscores before each.
 */
static bool is_closure(struct object *object)
{
    return strcmp(object->text, "__closure") == 0 ||
           (strcmp(object->text, "this") == 0 && dwarf_tag(&object->type) == DW_TAG_class_type &&
            !entry_name(&object->type));
}

static bool enter_member(struct descent *descent)
{
    struct object *object = descent->object;
    Dwarf_Die member;
    uint64_t start = 0;
    if (!find_member(&object->type, descent->offset, &member, &start) ||
        entry_flag(&member, DW_AT_artificial))
        return false;
    if (descent->offset == 0 && descent->separator[0] == '.' && is_smart_pointer(&object->type))
        object->is_handle = true;
    const char *name = entry_name(&member);
    if (is_present(name) && is_closure(object)) {
        object->text = string_starts_with(name, "__") ? name + 2 : name;
        descent->separator = ".";
    } else if (is_present(name) && !object->is_handle) {
        object->text =
            arena_format(descent->arena, "%s%s%s", object->text, descent->separator, name);
        descent->separator = ".";
    }
    descent->offset -= start;
    return entry_type(&member, &object->type);
}

static uint64_t element_count(Dwarf_Die *dimension)
{
    uint64_t number;
    if (entry_number(dimension, DW_AT_count, &number))
        return number;
    return entry_number(dimension, DW_AT_upper_bound, &number) ? number + 1 : 0;
}

static bool enter_element(struct descent *descent)
{
    struct object *object = descent->object;
    Dwarf_Die element;
    if (!entry_type(&object->type, &element))
        return false;
    uint64_t size = size_of(&element);
    if (size && descent->beyond.computed > 0 && (uint64_t)descent->beyond.stride % size == 0) {
        descent->offset += (uint64_t)descent->beyond.computed;
        descent->beyond.computed = 0;
    }
    uint64_t strides[DEEPEST_MEMBER];
    size_t rank = 0;
    Dwarf_Die dimension;
    FOR_EACH_CHILD(&object->type, dimension)
    {
        if (rank == DEEPEST_MEMBER || dwarf_hasattr(&dimension, DW_AT_lower_bound))
            return false;
        for (size_t i = 0; i < rank; i++)
            strides[i] *= element_count(&dimension);
        strides[rank++] = size;
    }
    for (size_t i = 0; i < rank; i++) {
        if (strides[i] == 0)
            return false;
        const char *format = descent->separator[0] == '.' ? "" : "[0]";
        object->text = arena_format(descent->arena, "%s%s[%llu]", object->text, format,
                                    (unsigned long long)(descent->offset / strides[i]));
        descent->separator = ".";
        descent->offset %= strides[i];
    }
    object->type = element;
    return true;
}

static bool descend(struct descent *descent, uint64_t size)
{
    Dwarf_Die *type = &descent->object->type;
    for (int depth = 0; depth < DEEPEST_MEMBER; depth++) {
        bool is_array = dwarf_tag(type) == DW_TAG_array_type;
        if (!is_array && !is_record(type))
            return descent->offset == 0 && size_of(type) == size;
        if (!(is_array ? enter_element(descent) : enter_member(descent)))
            break;
    }
    return false;
}

bool object_narrow(struct object *object, struct part part, struct arena *arena)
{
    struct descent descent = {object, (uint64_t)part.offset, ".", .arena = arena};
    return part.offset >= 0 &&
           (descent.offset < size_of(&object->type) || is_open_ended(&object->type)) &&
           descend(&descent, part.size);
}

bool object_behind(const struct object *pointer, struct part part, struct object *object,
                   struct arena *arena)
{
    Dwarf_Die pointer_type = pointer->type;
    *object = (struct object){0};
    uint64_t size = entry_type(&pointer_type, &object->type) ? size_of(&object->type) : 0;
    if (size == 0 || size > INT64_MAX)
        return false;
    const char *text =
        pointer->text[0] == '*' ? arena_format(arena, "(%s)", pointer->text) : pointer->text;
    bool is_reference = dwarf_tag(&pointer_type) != DW_TAG_pointer_type;
    struct descent descent = {object, (uint64_t)part.offset, is_reference ? "." : "->",
                              .arena = arena};
    Dwarf_Die member;
    uint64_t start;
    bool is_inside =
        descent.offset < size || (part.offset > 0 && is_record(&object->type) &&
                                  find_member(&object->type, descent.offset, &member, &start));
    if (!is_inside && part.index_count == 1 && is_record(&object->type) &&
        (part.stride == 0 || part.stride % (int64_t)size != 0)) {
        /* The index may be one into an array member, and have run past the record. */
        struct object element = {text, .type = object->type};
        struct descent inner = {&element, (uint64_t)part.offset - (uint64_t)part.computed,
                                descent.separator, arena, part};
        bool is_exact = descend(&inner, part.size), is_array = inner.beyond.computed == 0;
        if (is_array && part.stride != 0)
            *object = element;
        if (is_array || part.stride != 0 || part.computed % (int64_t)size != 0)
            return object->text && is_exact;
    }
    if (is_inside && (!part.index_count || is_record(&object->type) || is_reference)) {
        object->text = text;
    } else if (!is_reference && (part.index_count || !is_record(&object->type))) {
        int64_t index = part.offset / (int64_t)size - (part.offset % (int64_t)size < 0);
        object->text = arena_format(arena, "%s[%lld]", text, (long long)index);
        descent.offset -= (uint64_t)index * size;
        descent.separator = ".";
    } else {
        /* A fixed offset beyond a record comes of a cast. */
        return false;
    }
    bool is_exact = descend(&descent, part.size);
    if (descent.separator[0] != '.')
        object->text = arena_format(arena, "*%s", pointer->text);
    return is_exact;
}
