/* A message of which only a part is known: a printf format with what could be filled in. */
#ifndef COREWISE_NAMES_WORDING_H
#define COREWISE_NAMES_WORDING_H

#include "base/bytes.h"
#include "base/text.h"

/* A wording is a string in which these bytes stand for what is not known. */
enum { GAP_TEXT = 1, GAP_NUMBER = 2 };

/* A call's integer and pointer arguments. Each function gives false or NULL for an unknown one. */
struct wording_arguments {
    const void *data;
    bool (*number)(const void *data, size_t index, uint64_t *value);
    const char *(*text)(const void *data, size_t index);
};

bool wording_is_format(const char *text);
/* Adds the format, filled from the argument `first` on. `arguments` may be NULL. */
void wording_add_format(struct text *out, const char *format,
                        const struct wording_arguments *arguments, size_t first);
/* The first line that has words in it, or else the first that has anything; trimmed. */
char *wording_line(const char *wording, struct arena *arena);

bool wording_has_gaps(const char *wording);
size_t wording_letters(const char *wording);
/* With "..." for each gap. */
char *wording_shown(const char *wording, struct arena *arena);

/* The longest stretch without a gap, which every text that fits holds. */
struct bytes wording_needle(const char *wording);
/* Whether a part of the line fits, and which. */
bool wording_fits(const char *wording, const char *line, size_t *start, size_t *end);

#endif
