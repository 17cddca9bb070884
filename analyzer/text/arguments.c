#include "text/arguments.h"

#include <ctype.h>

#include "base/limits.h"

static const char nameless[] = "(null)"; /* lldb's */
static const char at_entry[] = "@entry";

/* The length of the `name` or `name@entry` before an equals sign, or 0. */
static size_t name_length(const char *at)
{
    size_t length = string_starts_with(at, nameless) ? strlen(nameless) : 0;
    while (isalnum((unsigned char)at[length]) || (at[length] && strchr("_$#.~", at[length])))
        length++;
    if (length && string_starts_with(at + length, at_entry))
        length += strlen(at_entry);
    return at[length] == '=' ? length : 0;
}

bool arguments_begin(const char *at)
{
    return *at == '(' && name_length(at + 1 + strspn(at + 1, " ")) > 0;
}

/* Past one character, or past a whole string or character constant. */
static const char *step(const char *at)
{
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        return *at ? at + 1 : at;
    }
    if (at[0] == '\'' && at[1] == '\\' && at[2] && at[3] == '\'')
        return at + 4;
    return at[0] == '\'' && at[1] && at[2] == '\'' ? at + 3 : at + 1;
}

/* The comma before the next argument, the list's `)`, or the end of the text. */
static const char *value_end(const char *at)
{
    for (size_t depth = 0; *at; at = step(at)) {
        if (*at == '(' || *at == '{')
            depth++;
        else if ((*at == ')' || *at == '}') && depth > 0)
            depth--;
        else if (*at == ')' || (*at == ',' && !depth && name_length(at + 1 + strspn(at + 1, " "))))
            break;
    }
    return at;
}

const char *arguments_end(const char *at)
{
    do
        at = value_end(at + 1);
    while (*at == ',');
    return *at ? at + 1 : NULL;
}

/* False for what is no integer, pointer or bool: a float, a struct, an enum's name. */
static bool read_value(const char *at, struct value *value)
{
    at += *at == '@'; /* a reference */
    char word[32] = "";
    size_t length = strcspn(at, " ,):");
    if (length < sizeof word)
        memcpy(word, at, length);
    uint64_t number = 0;
    if (string_equal(word, "true") || string_equal(word, "false"))
        *value = value_of_number(TYPE_BOOL, *word == 't');
    else if (string_equal(word, "nullptr"))
        *value = value_of_number(TYPE_ADDRESS, 0);
    else if (string_to_number(word, &number))
        *value = value_of_number(
            word[1] == 'x' || (*word != '-' && number > INT64_MAX) ? TYPE_ADDRESS : TYPE_INT,
            number);
    else
        return *at == '<' || *at == '"';
    return true;
}

static const char *read_string(const char *at, const char *end, struct arena *arena)
{
    const char *quote = memchr(at, '"', (size_t)(end - at));
    if (!quote)
        return NULL;
    char *string = ARENA_ARRAY(arena, char, (size_t)(end - quote));
    size_t length = 0;
    for (at = quote + 1; at < end && *at != '"'; at++) {
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\');
        string[length++] = *at;
    }
    return string;
}

void arguments_read(const char *at, struct frame *frame, struct arena *arena)
{
    while ((*at == '(' || *at == ',') && frame->arg_count < LIMIT_ARGUMENTS) {
        const char *name = at + 1 + strspn(at + 1, " ");
        size_t length = name_length(name);
        if (length == 0)
            return;
        const char *value = name + length + 1;
        at = value_end(value);
        /* n=n@entry=5 is a value that has not changed; n@entry=5 alone may be stale. */
        size_t unchanged = name_length(value);
        value += unchanged ? unchanged + 1 : 0;

        struct argument argument = {.name = arena_substring(arena, name, length)};
        if (*name == '(' || string_ends_with(argument.name, at_entry) ||
            !read_value(value, &argument.value))
            continue;
        argument.data = read_string(value, at, arena);
        *ARENA_PUSH(arena, frame->args, frame->arg_count) = argument;
    }
}
