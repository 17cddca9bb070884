#include "names/syntax.h"

#include <ctype.h>

#include "base/strings.h"

static bool is_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* `at` itself, if no operator with a bracket in it begins there. */
static const char *past_operator(const char *name, const char *at)
{
    static const char *const symbols[] = {"()",  "[]",  " new[]", " delete[]", "<=>",
                                          "<<=", ">>=", "->*",    "<<",        ">>",
                                          "<=",  ">=",  "->",     "<",         ">"};
    if (*at != 'o' || (at > name && is_identifier(at[-1])) || !string_starts_with(at, "operator"))
        return at;
    const char *symbol = at + strlen("operator");
    /* Clang puts no space between operator< and its template arguments. */
    if (string_starts_with(symbol, "<<") && is_identifier(symbol[2]))
        return symbol + 1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (string_starts_with(symbol, symbols[i]))
            return symbol + strlen(symbols[i]);
    return at;
}

/* Inside other brackets < and > may be comparisons, and need not be counted. */
const char *name_past_piece(const char *name, const char *at)
{
    size_t angles = 0, others = 0;
    do {
        const char *next = string_starts_with(at, "->") ? at + 2 : past_operator(name, at);
        if (!*at)
            return NULL;
        if (next > at) {
            at = next;
            continue;
        }
        char c = *at++;
        if (strchr("([{", c))
            others++;
        else if (others > 0)
            others -= strchr(")]}", c) != NULL;
        else if (c == '<')
            angles++;
        else if (c == '>' && angles > 0)
            angles--;
    } while (angles > 0 || others > 0);
    return at;
}

char *name_without_tags(char *name)
{
    enum { HASH_DIGITS = 16, HASH_LENGTH = HASH_DIGITS + 3 };
    if (!name)
        return NULL;
    const char *end;
    for (char *tag = name; (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    size_t length = strlen(name);
    if (length > HASH_LENGTH && string_starts_with(name + length - HASH_LENGTH, "::h") &&
        strspn(name + length - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS)
        name[length - HASH_LENGTH] = '\0';
    return name;
}
