#include "names/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>

#include "base/limits.h"

enum { FEWEST_LETTERS = 3 };

static const char gaps[] = {GAP_TEXT, GAP_NUMBER, 0};

struct conversion {
    size_t length; /* 0 if there is none here */
    char letter;
    bool is_plain; /* it has no flag, width or precision */
    bool is_long;
    bool has_star;
};

/* Also knows the {} of fmt and its kin, as a conversion of no known kind. */
static struct conversion conversion_at(const char *text)
{
    if (*text == '{') {
        size_t inside = text[1] == ':' ? strspn(text + 1, ":#.<>0123456789xXdf") : 0;
        return (struct conversion){.length = text[1 + inside] == '}' ? inside + 2 : 0};
    }
    if (*text != '%')
        return (struct conversion){0};
    size_t flags = strspn(text + 1, "-+#'.*$0123456789");
    const char *size = text + 1 + flags;
    size_t sizes = strspn(size, "hljztqL");
    if (!isalpha((unsigned char)size[sizes]))
        return (struct conversion){0};
    return (struct conversion){.length = flags + sizes + 2,
                               .letter = size[sizes],
                               .is_plain = !flags && *size != 'h',
                               .is_long = sizes || size[sizes] == 'p',
                               .has_star = strcspn(text, "*$") <= flags};
}

bool wording_is_format(const char *text)
{
    for (; *text; text += 1 + (text[0] == '%' && text[1] == '%'))
        if (conversion_at(text).length)
            return true;
    return false;
}

static void add_number(struct text *out, struct conversion conversion, uint64_t value)
{
    if (conversion.letter == 'd' || conversion.letter == 'i')
        text_add_decimal(out, conversion.is_long ? (int64_t)value : (int32_t)value);
    else if (conversion.letter == 'u')
        text_format(out, "%" PRIu64, conversion.is_long ? value : (uint32_t)value);
    else
        text_format(out, "%" PRIx64, conversion.is_long ? value : (uint32_t)value);
}

static void add_conversion(struct text *out, struct conversion conversion,
                           const struct wording_arguments *arguments, size_t index)
{
    char letter = conversion.letter;
    bool is_known = arguments && conversion.is_plain;
    const char *text = is_known && letter == 's' ? arguments->text(arguments->data, index) : NULL;
    uint64_t value;
    if (text)
        text_add(out, text);
    else if (is_known && strchr("diux", letter) &&
             arguments->number(arguments->data, index, &value))
        add_number(out, conversion, value);
    else
        text_add_char(out, letter && strchr("diuxXo", letter) ? GAP_NUMBER : GAP_TEXT);
}

void wording_add_format(struct text *out, const char *format,
                        const struct wording_arguments *arguments, size_t first)
{
    while (*format && out->length < LIMIT_MESSAGE_SIZE) {
        struct conversion conversion = conversion_at(format);
        if (!conversion.length) {
            text_add_char(out, *format);
            format += 1 + (format[0] == '%' && format[1] == '%');
            continue;
        }
        format += conversion.length;
        /* After any other, it is not known which register holds the next argument. */
        if (conversion.has_star || !conversion.letter || !strchr("diuxXoscpm", conversion.letter))
            arguments = NULL;
        add_conversion(out, conversion, arguments, first);
        first += conversion.letter != 'm';
    }
}

static size_t letters_in(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += isalpha((unsigned char)text[i]) || (unsigned char)text[i] > SCHAR_MAX;
    return count;
}

size_t wording_letters(const char *wording)
{
    return letters_in(wording, strlen(wording));
}

char *wording_line(const char *wording, struct arena *arena)
{
    const char *first = wording + strspn(wording, " \t\r\n");
    const char *line = first;
    while (*line && letters_in(line, strcspn(line, "\n")) < FEWEST_LETTERS) {
        line += strcspn(line, "\n");
        line += strspn(line, " \t\r\n");
    }
    line = *line ? line : first;
    size_t length = strcspn(line, "\n");
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return arena_substring(arena, line, length);
}

bool wording_has_gaps(const char *wording)
{
    return strpbrk(wording, gaps) != NULL;
}

char *wording_shown(const char *wording, struct arena *arena)
{
    SCOPED(text_free) struct text out = {0};
    while (*wording) {
        size_t length = strcspn(wording, gaps);
        text_add_bytes(&out, wording, length);
        text_add(&out, wording[length] ? "..." : "");
        wording += length + strspn(wording + length, gaps);
    }
    return text_copy(&out, arena);
}

struct bytes wording_needle(const char *wording)
{
    struct bytes longest = {(const uint8_t *)wording, 0};
    while (*wording) {
        size_t length = strcspn(wording, gaps);
        if (length > longest.size)
            longest = (struct bytes){(const uint8_t *)wording, length};
        wording += length + strspn(wording + length, gaps);
    }
    return longest;
}

static size_t number_length(const char *text)
{
    size_t blanks = strspn(text, " ");
    size_t digits = strspn(text + blanks, "+-0123456789abcdefABCDEFx");
    return digits ? blanks + digits : 0;
}

/* Where the wording ends if it begins at `at`, or NULL. Each gap takes as little as it can. */
static const char *fit_from(const char *wording, const char *at)
{
    while (*wording) {
        size_t open = strspn(wording, gaps);
        bool is_number = open == 1 && *wording == GAP_NUMBER;
        wording += open;
        size_t length = strcspn(wording, gaps);
        size_t reach = !open ? 0 : is_number ? number_length(at) : strlen(at);
        /* A format that was copied fits itself. */
        if (open && (conversion_at(at).length || (is_number && !reach)))
            return NULL;
        if (!length)
            return at + reach;
        const char *from = at + is_number;
        at = memmem(from, smaller_of(strlen(from), reach - is_number + length), wording, length);
        if (!at)
            return NULL;
        at += length;
        wording += length;
    }
    return at;
}

bool wording_fits(const char *wording, const char *line, size_t *start, size_t *end)
{
    size_t open = strspn(wording, gaps);
    const char *rest = wording + open;
    size_t length = strcspn(rest, gaps);
    for (const char *at = line; length && (at = memmem(at, strlen(at), rest, length)); at++) {
        const char *after = fit_from(rest, at);
        if (!after)
            continue;
        /* How much a gap at the start took is not known; one word is sure. */
        while (open && at > line && at[-1] != ' ')
            at--;
        if (open && conversion_at(at).length)
            return false;
        *start = (size_t)(at - line);
        *end = (size_t)(after - line);
        return true;
    }
    return false;
}
