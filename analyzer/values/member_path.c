#include "values/member_path.h"

#include "base/strings.h"

enum { DEEPEST_MEMBER = 32 };

struct descent {
    struct spelt *object;
    uint64_t offset;
    const char *separator; /* before the next member's name */
    struct arena *arena;
    struct part beyond; /* an index that is still to be applied, to an array that has its stride */
};

static bool is_open_ended(const struct type *type)
{
    return type->kind == KIND_ARRAY && type->size == 0;
}

/* Bit-fields share their bytes, so none is ever chosen. */
static const struct type_member *member_at(const struct type *record, uint64_t offset)
{
    const struct type_member *found = NULL;
    size_t count;
    const struct type_member *members = type_members(record, &count);
    for (const struct type_member *member = members; member && member < members + count; member++) {
        if (member->is_virtual || member->is_variant || member->is_discriminant ||
            member->bit_size || member->offset > offset ||
            (offset - member->offset >= member->type->size && !is_open_ended(member->type)))
            continue;
        /* A member may lie in a base class's padding, and an empty class may lie anywhere. */
        if (!found || member->offset > found->offset ||
            (member->offset == found->offset && member->type->size >= found->type->size))
            found = member;
    }
    return found;
}

static bool is_smart_pointer(const struct type *record)
{
    return record->tag && (string_starts_with(record->tag, "unique_ptr<") ||
                           string_starts_with(record->tag, "shared_ptr<"));
}

/* A lambda's captures are members of a class without a name; gcc puts two underscores before each.
 */
static bool is_closure(struct spelt *object)
{
    return strcmp(object->text, "__closure") == 0 ||
           (strcmp(object->text, "this") == 0 && !object->type->tag);
}

static bool enter_member(struct descent *descent)
{
    struct spelt *object = descent->object;
    const struct type_member *member = member_at(object->type, descent->offset);
    if (!member || member->is_artificial)
        return false;
    if (descent->offset == 0 && descent->separator[0] == '.' && is_smart_pointer(object->type))
        object->is_handle = true;
    const char *name = member->name;
    if (is_present(name) && is_closure(object)) {
        object->text = string_starts_with(name, "__") ? name + 2 : name;
        descent->separator = ".";
    } else if (is_present(name) && !object->is_handle) {
        object->text =
            arena_format(descent->arena, "%s%s%s", object->text, descent->separator, name);
        descent->separator = ".";
    }
    descent->offset -= member->offset;
    object->type = member->type;
    return true;
}

static bool enter_element(struct descent *descent)
{
    struct spelt *object = descent->object;
    const struct type *element = type_target(object->type), *least = element;
    for (int depth = 0; least->kind == KIND_ARRAY && depth < DEEPEST_MEMBER; depth++)
        least = type_target(least);
    if (!element->size || !least->size)
        return false;
    if (descent->beyond.computed > 0 && (uint64_t)descent->beyond.stride % least->size == 0) {
        descent->offset += (uint64_t)descent->beyond.computed;
        descent->beyond.computed = 0;
    }
    object->text = arena_format(descent->arena, "%s%s[%llu]", object->text,
                                descent->separator[0] == '.' ? "" : "[0]",
                                (unsigned long long)(descent->offset / element->size));
    descent->separator = ".";
    descent->offset %= element->size;
    object->type = element;
    return true;
}

static bool descend(struct descent *descent, uint64_t size)
{
    for (int depth = 0; depth < DEEPEST_MEMBER; depth++) {
        const struct type *type = descent->object->type;
        bool is_array = type->kind == KIND_ARRAY;
        if (!is_array && type->kind != KIND_STRUCT)
            return descent->offset == 0 && type->size == size;
        if (!(is_array ? enter_element(descent) : enter_member(descent)))
            break;
    }
    return false;
}

bool naming_narrow(struct spelt *object, struct part part, struct arena *arena)
{
    struct descent descent = {object, (uint64_t)part.offset, ".", .arena = arena};
    return part.offset >= 0 &&
           (descent.offset < object->type->size || is_open_ended(object->type)) &&
           descend(&descent, part.size);
}

bool naming_behind(const struct spelt *pointer, struct part part, struct spelt *object,
                   struct arena *arena)
{
    *object = (struct spelt){.type = type_target(pointer->type)};
    uint64_t size = object->type->size;
    bool is_record = object->type->kind == KIND_STRUCT;
    if (size == 0 || size > INT64_MAX)
        return false;
    const char *text =
        pointer->text[0] == '*' ? arena_format(arena, "(%s)", pointer->text) : pointer->text;
    bool is_reference = pointer->type->kind == KIND_REFERENCE;
    struct descent descent = {object, (uint64_t)part.offset, is_reference ? "." : "->",
                              .arena = arena};
    bool is_inside = descent.offset < size ||
                     (part.offset > 0 && is_record && member_at(object->type, descent.offset));
    if (!is_inside && part.index_count == 1 && is_record &&
        (part.stride == 0 || part.stride % (int64_t)size != 0)) {
        /* The index may be one into an array member, and have run past the record. */
        struct spelt element = {text, .type = object->type};
        struct descent inner = {&element, (uint64_t)part.offset - (uint64_t)part.computed,
                                descent.separator, arena, part};
        bool is_exact = descend(&inner, part.size), is_array = inner.beyond.computed == 0;
        if (is_array && part.stride != 0)
            *object = element;
        if (is_array || part.stride != 0 || part.computed % (int64_t)size != 0)
            return object->text && is_exact;
    }
    if (is_inside && (!part.index_count || is_record || is_reference)) {
        object->text = text;
    } else if (!is_reference && (part.index_count || !is_record)) {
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
