#include "model/saying.h"

#include <ctype.h>

static enum saying_kind argument_kind(const char *text, size_t length)
{
    static const char *const endings[] = {[SAYING_TEXT] = "",
                                          [SAYING_FORMAT] = ":format",
                                          [SAYING_NUMBER] = ":int",
                                          [SAYING_STRING] = ":string"};
    for (size_t kind = SAYING_TEXT; kind < COUNT_OF(endings); kind++)
        if (strlen(endings[kind]) == length && memcmp(endings[kind], text, length) == 0)
            return (enum saying_kind)kind;
    return SAYING_MISTAKE;
}

static struct saying_part placeholder(const char *text, size_t length)
{
    if (*text >= '1' && *text < '1' + CALL_ARGUMENTS)
        return (struct saying_part){argument_kind(text + 1, length - 1), text, length,
                                    (size_t)(*text - '1')};
    bool is_pointer = *text == '*';
    struct saying_part part = {is_pointer ? SAYING_POINTER : SAYING_BUFFER, text + is_pointer,
                               length - is_pointer, 0};
    bool is_name = part.length && !isdigit((unsigned char)*part.text);
    for (size_t i = 0; i < part.length; i++)
        is_name &= isalnum((unsigned char)part.text[i]) || part.text[i] == '_';
    return is_name ? part : (struct saying_part){SAYING_MISTAKE, text, length, 0};
}

bool saying_next(const char **at, struct saying_part *part)
{
    const char *text = *at;
    if (!*text)
        return false;
    if (*text != '{' || text[1] == '{') {
        text += *text == '{';
        *part = (struct saying_part){SAYING_LITERAL, text, 1 + strcspn(text + 1, "{"), 0};
        *at = text + part->length;
        return true;
    }
    size_t length = strcspn(text + 1, "}");
    bool is_closed = text[1 + length] == '}';
    *part = is_closed ? placeholder(text + 1, length)
                      : (struct saying_part){SAYING_MISTAKE, text, length + 1, 0};
    *at = text + 1 + length + is_closed;
    return true;
}
