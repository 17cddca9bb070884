/* Where a renderer writes, and the means of laying out plain text there. All of them escape. */
#ifndef COREWISE_REPORT_PAGE_H
#define COREWISE_REPORT_PAGE_H

#include "base/text.h"

enum { PAGE_WIDTH = 100 };

struct page {
    struct text *out;
    struct arena *arena; /* for what is made on the way */
    bool colour;
    bool full;
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_ALARM, STYLE_CAUTION };

/* A page like this one that writes elsewhere, without colour. */
struct page page_into(const struct page *page, struct text *out);

void page_add(const struct page *page, enum style style, const char *text);
void page_line(const struct page *page, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Adds spaces up to `column`, and at least `least` of them. */
void page_pad(const struct page *page, size_t column, size_t least);
/* Goes on from where the line is, wraps to `indent`, and ends the line. */
void page_wrap(const struct page *page, size_t indent, enum style style, const char *text);
/* The same after a label in the margin, which starts at `label_column`. */
void page_field(const struct page *page, size_t label_column, const char *label, const char *text);

/* In characters. */
size_t page_width_of(const char *text);

#endif
