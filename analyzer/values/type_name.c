/* Spells a type as a declaration would, from the inside out. */
#include <dwarf.h>
#include <inttypes.h>

#include "base/limits.h"
#include "binary/dwarf/entries.h"
#include "values/type_store.h"

/* Of the types that one name is made of. Damaged ones could refer to each other without end. */
enum { MOST_PARTS_OF_A_NAME = 64 };

struct spelling {
    struct arena *arena;
    int parts;
};

static int tag_of(const struct type *type)
{
    Dwarf_Die entry = type->entry;
    return entry.addr ? dwarf_tag(&entry) : 0;
}

static const char *own_name(const struct type *type, struct arena *arena)
{
    Dwarf_Die entry = type->entry;
    int tag = tag_of(type);
    if (tag == 0 || tag == DW_TAG_base_type)
        return type->tag ? type->tag : "void";
    const char *name = entry_qualified_name(&entry, arena);
    if (tag == DW_TAG_typedef || (name && !entry_is_c(&entry)))
        return name ? name : "?";
    const char *keyword = type->kind == KIND_ENUM    ? "enum"
                          : type->kind == KIND_UNION ? "union"
                                                     : "struct";
    return arena_format(arena, "%s %s", keyword, name ? name : "{...}");
}

static const char *qualifier_of(int tag)
{
    return tag == DW_TAG_const_type      ? "const"
           : tag == DW_TAG_volatile_type ? "volatile"
           : tag == DW_TAG_atomic_type   ? "_Atomic"
                                         : "restrict";
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_PARTS_OF_A_NAME. */
static const char *spell(struct spelling *spelling, const struct type *type, const char *inner);

static const char *parameters_of(struct spelling *spelling, const struct type *function)
{
    struct string_list names = {0};
    Dwarf_Die entry = function->entry;
    FOR_EACH_CHILD(&entry, child)
    {
        if (spelling->parts >= MOST_PARTS_OF_A_NAME)
            break;
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            string_list_add(&names, spell(spelling, type_store_follow(function->store, &child), ""),
                            spelling->arena);
        else if (dwarf_tag(&child) == DW_TAG_unspecified_parameters)
            string_list_add(&names, "...", spelling->arena);
    }
    return names.count ? string_list_join(names, ", ", spelling->arena) : "void";
}

static const char *spell_qualified(struct spelling *spelling, const struct type *type,
                                   const char *inner)
{
    Dwarf_Die entry = type->entry;
    const struct type *bare = type_store_follow(type->store, &entry);
    const char *qualifier = qualifier_of(tag_of(type));
    if (type_is_pointer(bare) && tag_of(bare) != DW_TAG_typedef)
        return spell(spelling, bare,
                     arena_format(spelling->arena, " %s%s%s", qualifier, *inner ? " " : "", inner));
    const char *rest = spell(spelling, bare, inner);
    return string_starts_with(rest, qualifier)
               ? rest
               : arena_format(spelling->arena, "%s %s", qualifier, rest);
}

/* `inner` is the part of the declarator that is already spelt. */
static const char *spell(struct spelling *spelling, const struct type *type, const char *inner)
{
    struct arena *arena = spelling->arena;
    int tag = tag_of(type);
    if (++spelling->parts > MOST_PARTS_OF_A_NAME || strlen(inner) > LIMIT_NAME_SIZE)
        return "...";
    if (tag != DW_TAG_typedef && entry_is_alias(tag))
        return spell_qualified(spelling, type, inner);
    bool is_named = tag == DW_TAG_typedef || (type->tag && tag != DW_TAG_subprogram);
    if (!is_named && (type_is_pointer(type) || type->kind == KIND_MEMBER_POINTER)) {
        const char *sign = tag == DW_TAG_rvalue_reference_type ? "&&"
                           : type->kind == KIND_REFERENCE      ? "&"
                           : type->kind == KIND_POINTER        ? "*"
                                                               : "::*";
        return spell(spelling, type_target(type), arena_format(arena, "%s%s", sign, inner));
    }
    if (is_named || (type->kind != KIND_ARRAY && type->kind != KIND_FUNCTION))
        return arena_format(arena, "%s%s%s", own_name(type, arena), *inner ? " " : "", inner);
    if (*inner == '*' || *inner == '&' || *inner == ':')
        inner = arena_format(arena, "(%s)", inner);
    if (type->kind == KIND_FUNCTION)
        inner = arena_format(arena, "%s(%s)", inner, tag ? parameters_of(spelling, type) : "");
    else if (type->count)
        inner = arena_format(arena, "%s[%" PRIu64 "]", inner, type->count);
    else
        inner = arena_format(arena, "%s[]", inner);
    return spell(spelling, type_target(type), inner);
}
/* NOLINTEND(misc-no-recursion) */

const char *type_name(const struct type *type)
{
    if (!type->details->name) {
        SCOPED(arena_close) struct arena *scratch = arena_open();
        type->details->name =
            arena_string(type->store->arena, spell(&(struct spelling){scratch, 0}, type, ""));
    }
    return type->details->name;
}
