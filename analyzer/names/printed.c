#include "names/printed.h"

#include <ctype.h>

#include "base/escape.h"
#include "base/strings.h"
#include "names/demangle.h"

static bool is_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static bool at_operator(const char *name, const char *at)
{
    return *at == 'o' && (at == name || !is_identifier(at[-1])) &&
           string_starts_with(at, "operator") && !is_identifier(at[strlen("operator")]);
}

/* An operator's own brackets and spaces are part of the name: operator(), operator new[]. */
static const char *past_operator(const char *at)
{
    at += strlen("operator");
    if (string_starts_with(at, "()") || string_starts_with(at, "[]"))
        return at + 2;
    if (*at == ' ')
        return at + strcspn(at, "(");
    at += strspn(at, "<>=!+-*/%&|^~,");
    return at + string_starts_with(at, " <");
}

/* Just past the bracket that closes the one at `at`, or NULL. */
static const char *past_brackets(const char *name, const char *at)
{
    size_t depth = 0;
    while (*at) {
        if (at_operator(name, at)) {
            at = past_operator(at);
            continue;
        }
        char c = *at++;
        if (c == '-' && *at == '>')
            at++;
        else if (strchr("<([{", c))
            depth++;
        else if (strchr(">)]}", c) && --depth == 0)
            return at;
    }
    return NULL;
}

bool name_is_whole(const char *printed)
{
    const char *at = printed;
    while (at && *at) {
        if (at_operator(printed, at))
            at = past_operator(at);
        else
            at = strchr("<([{", *at) ? past_brackets(printed, at) : at + 1;
    }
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

/* The name lies between the last space and the parameters. Parameters that "::" follows belong to
 * the function around a lambda, and Go writes a method as main.(*T).f. */
static char *without_type(const char *printed, struct arena *arena)
{
    const char *start = printed;
    const char *at = printed;
    bool is_thunk = strstr(printed, " thunk to ") || strstr(printed, " function for ");
    while (*at && !string_starts_with(at, " [clone ") && !string_starts_with(at, " (.")) {
        if (at_operator(printed, at)) {
            at = past_operator(at);
        } else if (strchr("<([{", *at)) {
            const char *end = past_brackets(printed, at);
            if (*at == '(' && end && string_starts_with(past_qualifiers(end), "::"))
                end = past_qualifiers(end);
            else if (*at == '(' && at > start && at[-1] != '.')
                break;
            at = end ? end : at + strlen(at);
        } else if (*at++ == ' ' && *at && !is_thunk) {
            start = at + strspn(at, "*&");
            at = start;
        }
    }
    return arena_substring(arena, start, (size_t)(at - start));
}

static void remove_between(char *name, const char *opening, char closing)
{
    for (char *at = name; (at = strstr(at, opening));) {
        const char *end = strchr(at, closing);
        if (!end)
            return;
        memmove(at, end + 1, strlen(end + 1) + 1);
    }
}

static void remove_rust_hash(char *name)
{
    enum { DIGITS = 16, LENGTH = DIGITS + 3 };
    size_t length = strlen(name);
    if (length > LENGTH && string_starts_with(name + length - LENGTH, "::h") &&
        strspn(name + length - DIGITS, "0123456789abcdef") == DIGITS)
        name[length - LENGTH] = '\0';
}

const char *function_as_in_core(const char *printed, struct arena *arena)
{
    if (!*printed || string_equal(printed, "??") || string_equal(printed, "n/a") ||
        string_starts_with(printed, "___lldb_unnamed_symbol"))
        return NULL;
    char *name = without_type(printed, arena);
    remove_between(name, "[abi:", ']');
    remove_rust_hash(name);
    if (string_starts_with(name, "__GI_"))
        name += strlen("__GI_");
    if (!*name)
        return NULL;
    return strpbrk(name, " <(") ? utf8_repaired(name, arena) : demangle_symbol(name, arena);
}
