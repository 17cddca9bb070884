#include "report/page.h"

#include "base/escape.h"

enum { LABEL_WIDTH = 10 };

#define PLAIN "\033[0m"

static const char *const styles[] = {
    [STYLE_BOLD] = "\033[1m",
    [STYLE_DIM] = "\033[2m",
    [STYLE_ALARM] = "\033[1;31m",
    [STYLE_CAUTION] = "\033[33m",
};

struct page page_into(const struct page *page, struct text *out)
{
    return (struct page){.out = out, .arena = page->arena, .full = page->full};
}

size_t page_width_of(const char *text)
{
    size_t width = 0;
    for (const char *at = text; *at; at++) {
        if (*at == '\033' && strchr(at, 'm'))
            at = strchr(at, 'm');
        else
            width += (*at & 0xc0) != 0x80;
    }
    return width;
}

static size_t current_column(const struct page *page)
{
    const char *text = text_string(page->out);
    const char *line_end = memrchr(text, '\n', page->out->length);
    return page_width_of(line_end ? line_end + 1 : text);
}

void page_add(const struct page *page, enum style style, const char *text)
{
    bool styled = page->colour && style != STYLE_PLAIN;
    text_add(page->out, styled ? styles[style] : "");
    escape_terminal(page->out, text);
    text_add(page->out, styled ? PLAIN : "");
}

void page_line(const struct page *page, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    page_add(page, style, arena_vformat(page->arena, format, arguments));
    va_end(arguments);
    text_add_char(page->out, '\n');
}

void page_pad(const struct page *page, size_t column, size_t least)
{
    size_t at = current_column(page);
    text_add_repeated(page->out, ' ', at + least < column ? column - at : least);
}

/* How much of `text` goes on a line with `room` columns. A word is never split. */
static size_t fitting_length(const char *text, size_t room)
{
    size_t fitting = 0;
    size_t width = 0;
    for (size_t i = 0; width <= room || !fitting; i++) {
        if (text[i] == '\0' || text[i] == '\n')
            return i;
        if (text[i] == ' ')
            fitting = i;
        width += (text[i] & 0xc0) != 0x80;
    }
    return fitting;
}

void page_wrap(const struct page *page, size_t indent, enum style style, const char *text)
{
    do {
        page_pad(page, *text == '\n' ? 0 : indent, 0);
        size_t column = current_column(page);
        size_t length = fitting_length(text, column < PAGE_WIDTH ? PAGE_WIDTH - column : 0);
        page_line(page, style, "%.*s", (int)length, text);
        text += length + (text[length] != '\0');
    } while (*text);
}

void page_field(const struct page *page, size_t label_column, const char *label, const char *text)
{
    page_pad(page, label_column, 0);
    page_add(page, STYLE_BOLD, label);
    page_wrap(page, label_column + LABEL_WIDTH, STYLE_PLAIN, text);
}
