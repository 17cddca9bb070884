#include "names/printed.h"

#include "base/escape.h"
#include "base/strings.h"
#include "names/demangle.h"
#include "names/syntax.h"

bool name_is_whole(const char *printed)
{
    const char *at = printed;
    while (at && *at)
        at = name_past_piece(printed, at);
    return at != NULL;
}

static const char *past_qualifiers(const char *at)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        if (string_starts_with(at, qualifiers[i]))
            at += strlen(qualifiers[i]);
    return at;
}

/* Parentheses that a name and its parameters follow are the return type's: decltype(x) f(int). */
static bool ends_return_type(const char *end)
{
    end = past_qualifiers(end);
    end += strspn(end, "*&");
    return *end == ' ' && strchr(end, '(') && !string_starts_with(end, " (.") &&
           !string_starts_with(end, " [") && !string_starts_with(end, " requires ");
}

/* The name lies between the last space and the parameters, but spaces after "operator" are its
 * own. Parameters that "::" follows belong to the function around a lambda, and Go writes a method
 * as main.(*T).f. */
static char *without_type(const char *printed, struct arena *arena)
{
    const char *start = printed;
    const char *at = printed;
    bool keeps_spaces = strstr(printed, " thunk to ") || strstr(printed, " function for ");
    while (*at && !string_starts_with(at, " [clone ") && !string_starts_with(at, " (.")) {
        const char *end = name_past_piece(printed, at);
        if (!end)
            return arena_string(arena, start);
        keeps_spaces |= (at == start || at[-1] == ':') && string_starts_with(at, "operator") &&
                        strchr(" <>=!+-*/%&|^~,([\"", at[strlen("operator")]);
        if (*at == '(' && string_starts_with(past_qualifiers(end), "::"))
            end = past_qualifiers(end);
        else if (*at == '(' && at > start && at[-1] != '.' &&
                 (keeps_spaces || !ends_return_type(end)))
            break;
        else if (*at == ' ' && *end && !keeps_spaces)
            start = end += strspn(end, "*&");
        at = end;
    }
    return arena_substring(arena, start, (size_t)(at - start));
}

const char *function_as_in_core(const char *printed, struct arena *arena)
{
    if (!printed[strspn(printed, "?")] || string_equal(printed, "n/a") ||
        string_equal(printed, "(unknown)") || string_equal(printed, "<unknown>") ||
        string_equal(printed, "<null>") || string_starts_with(printed, "___lldb_unnamed_symbol"))
        return NULL;
    char *name = name_without_tags(without_type(printed, arena));
    if (string_starts_with(name, "__GI_"))
        name += strlen("__GI_");
    if (!*name)
        return NULL;
    return strpbrk(name, " <(") ? utf8_repaired(name, arena) : demangle_symbol(name, arena);
}
