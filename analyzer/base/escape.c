#include "base/escape.h"

#include <assert.h>
#include <strings.h>

size_t utf8_decode(const char *at, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)at;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *code_point = code;
    return length;
}

const char *utf8_repaired(const char *string, struct arena *arena)
{
    SCOPED(text_free) struct text repaired = {0};
    const char *valid_from = string;
    const char *at = string;
    while (at && *at) {
        uint32_t code;
        size_t length = (uint8_t)*at < 0x80 ? 1 : utf8_decode(at, &code);
        if (length == 0) {
            text_add_bytes(&repaired, valid_from, (size_t)(at - valid_from));
            text_format(&repaired, "\\x%02x", (uint8_t)*at);
            valid_from = ++at;
        }
        at += length;
    }
    if (valid_from == string)
        return string;
    text_add(&repaired, valid_from);
    return text_copy(&repaired, arena);
}

/* Characters that move the cursor, reorder text, or may not appear in XML. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

bool utf8_has_control(const char *string)
{
    for (const char *at = string; *at; at++) {
        uint32_t code = 0;
        if (utf8_decode(at, &code) && is_control(code))
            return true;
    }
    return false;
}

struct escapes {
    const char *replacement[128]; /* for ASCII characters that are special */
    const char *backslash;        /* how the one in \xNN is written */
    bool has_unicode_escapes;     /* \uNNNN stands for the character, rather than showing it */
};

static void escape(struct text *out, const char *string, const struct escapes *dialect)
{
    for (const char *at = string; *at;) {
        const char *plain = at;
        while (*at >= ' ' && *at <= '~' && !dialect->replacement[(uint8_t)*at])
            at++;
        text_add_bytes(out, plain, (size_t)(at - plain));
        if (!*at)
            break;

        uint32_t code = 0;
        size_t length = utf8_decode(at, &code);
        if (length == 1 && dialect->replacement[code])
            text_add(out, dialect->replacement[code]);
        else if (length && !is_control(code))
            text_add_bytes(out, at, length);
        else if (length && dialect->has_unicode_escapes)
            text_format(out, "\\u%04x", code);
        else if (length > 1)
            text_format(out, "%su%04x", dialect->backslash, code);
        else
            text_format(out, "%sx%02x", dialect->backslash, (uint8_t)*at);
        at += length ? length : 1;
    }
}

void escape_terminal(struct text *out, const char *string)
{
    static const struct escapes terminal = {{['\n'] = "\\n", ['\t'] = " "}, "\\", false};
    escape(out, string, &terminal);
}

void escape_terminal_lines(struct text *out, const char *string)
{
    static const struct escapes lines = {{['\n'] = "\n", ['\t'] = " "}, "\\", false};
    escape(out, string, &lines);
}

void escape_json(struct text *out, const char *string)
{
    static const struct escapes json = {
        {['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"}, "\\\\", true};
    /* Nearly every string needs no escape, and a large report has millions of them. */
    size_t length = strlen(string);
    char *copy = text_reserve(out, length + 2);
    bool plain = true;
    for (size_t i = 0; i < length; i++) {
        uint8_t c = (uint8_t)string[i];
        plain &= (c >= ' ') & (c <= '~') & (c != '"') & (c != '\\');
    }
    if (plain) {
        copy[0] = copy[length + 1] = '"';
        memcpy(copy + 1, string, length); /* NOLINT(bugprone-not-null-terminated-result) */
        text_extend(out, length + 2);
        return;
    }
    text_add_char(out, '"');
    escape(out, string, &json);
    text_add_char(out, '"');
}

void escape_markup(struct text *out, const char *string)
{
    /* clang-format off */
    static const struct escapes markup = {
        {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
         ['\n'] = "\n", ['\t'] = " "}, "\\", false};
    /* clang-format on */
    escape(out, string, &markup);
}

/* Where the first character is that would make a list or a heading of a line that starts so. */
static const char *block_marker(const char *string)
{
    const char *at = string + strspn(string, " \t\n");
    size_t digits = strspn(at, "0123456789");
    at += digits;
    return *at && strchr(digits ? ".)" : "-+=", *at) ? at : NULL;
}

/* GitHub and GitLab make links of bare addresses. */
static bool starts_link(const char *string, const char *at)
{
    return (*at == ':' && at[1] == '/') ||
           (*at == '.' && at - string >= 3 && strncasecmp(at - 3, "www", 3) == 0);
}

static bool is_in_mail_address(const char *string, const char *at)
{
    return *at == '@' && at > string && at[-1] != ' ' && at[strcspn(at, ". ")] == '.';
}

void escape_markdown(struct text *out, const char *string)
{
    /* clang-format off */
    static const struct escapes markdown = {
        {['\\'] = "\\\\", ['`'] = "\\`", ['*'] = "\\*", ['_'] = "\\_", ['['] = "\\[", [']'] = "\\]",
         ['|'] = "\\|", ['#'] = "\\#", ['~'] = "\\~", ['$'] = "\\$", ['@'] = "\\@", ['&'] = "&amp;",
         ['<'] = "&lt;", ['>'] = "&gt;", ['\n'] = " ", ['\t'] = " "}, "\\\\", false};
    /* clang-format on */
    const char *marker = block_marker(string);
    SCOPED(text_free) struct text run = {0};
    /* Indented text would be a block of code. */
    if (*string && strchr(" \t\n", *string)) {
        text_add(out, "&#32;");
        string++;
    }
    for (const char *at = string;; at++) {
        bool is_mail = is_in_mail_address(string, at);
        if (!*at || at == marker || is_mail || starts_link(string, at)) {
            escape(out, text_string(&run), &markdown);
            text_truncate(&run, 0);
            if (!*at)
                return;
            /* Mail addresses are looked for after escapes are undone, but not across markup. */
            text_add(out, is_mail ? "<!---->" : "\\");
        }
        text_add_char(&run, *at);
    }
}

void utf8_add(struct text *out, uint32_t code_point)
{
    if (!code_point || code_point > 0x10ffff || (code_point >= 0xd800 && code_point < 0xe000))
        code_point = 0xfffd;
    unsigned more =
        (unsigned)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    text_add_char(out, (char)((more ? 0xff80U >> more : 0) | code_point >> 6 * more));
    while (more-- > 0)
        text_add_char(out, (char)(0x80 | (code_point >> 6 * more & 0x3f)));
}

void escape_line(struct text *out, const char *format, ...)
{
    SCOPED(text_free) struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&line, format, arguments);
    va_end(arguments);
    escape_terminal(out, text_string(&line));
    text_add_char(out, '\n');
}

void escape_format(struct text *out, void (*escaper)(struct text *out, const char *string),
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *gap; (gap = strchr(format, '%')); format = gap + strlen("%s")) {
        assert(gap[1] == 's');
        text_add_bytes(out, format, (size_t)(gap - format));
        escaper(out, va_arg(arguments, const char *));
    }
    va_end(arguments);
    text_add(out, format);
}
