/* Questions about C strings and paths. None depends on the locale. */
#ifndef COREWISE_BASE_STRINGS_H
#define COREWISE_BASE_STRINGS_H

#include <ctype.h>

#include "base/arena.h"

struct string_list {
    const char **items;
    size_t count;
};

/* Borrows `item`. Only for a list that this function has built, from {0}. */
void string_list_add(struct string_list *list, const char *item, struct arena *arena);
void string_list_format(struct string_list *list, struct arena *arena, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool string_list_has(struct string_list list, const char *item);
/* Whether the last part of the path matches, ignoring case. `pattern` is a literal, and a POSIX
 * extended regular expression. */
bool path_is_named(const char *path, const char *pattern);
void string_list_add_all(struct string_list *list, struct string_list more, struct arena *arena);
/* A map whose values are lists. */
struct map;
void string_lists_add(struct map *lists, const char *key, const char *item, struct arena *arena);
struct string_list string_lists_get(const struct map *lists, const char *key);
/* Sorts by bytes and drops repeats. */
void string_list_sort_unique(struct string_list *list);
char *string_list_join(struct string_list list, const char *separator, struct arena *arena);
/* The member nearest to a mistyped `word`, or NULL if none is near. */
const char *string_list_nearest(struct string_list list, const char *word);

static inline bool is_identifier_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* NULL equals only NULL. */
bool string_equal(const char *a, const char *b);
bool string_starts_with(const char *string, const char *prefix);
bool string_ends_with(const char *string, const char *suffix);
/* The whole string as a decimal or 0x number; a negative one wraps. */
bool string_to_number(const char *string, uint64_t *number);

/* The start of the line of `text` that `at` is in. */
char *line_start(const char *text, const char *at);

const char *path_basename(const char *path);
/* "." when the path has no folder. */
char *path_folder(const char *path, struct arena *arena);
char *path_join(const char *folder, const char *name, struct arena *arena);

/* Rounded down, to at least two digits: "4096 bytes", "12 MiB". */
const char *size_in_words(uint64_t size, struct arena *arena);

#endif
