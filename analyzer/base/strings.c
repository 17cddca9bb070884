#include "base/strings.h"

#include <errno.h>
#include <inttypes.h>
#include <regex.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"

enum { LONGEST_WORD = 80 };

void string_list_add(struct string_list *list, const char *item, struct arena *arena)
{
    *ARENA_PUSH(arena, list->items, list->count) = item;
}

void string_list_format(struct string_list *list, struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_list_add(list, arena_vformat(arena, format, arguments), arena);
    va_end(arguments);
}

bool string_list_has(struct string_list list, const char *item)
{
    for (size_t i = 0; i < list.count; i++)
        if (string_equal(list.items[i], item))
            return true;
    return false;
}

void string_list_sort_unique(struct string_list *list)
{
    if (list->count < 2)
        return;
    qsort(list->items, list->count, sizeof *list->items, by_first_string);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (strcmp(list->items[i], list->items[kept - 1]) != 0)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

char *string_list_join(struct string_list list, const char *separator, struct arena *arena)
{
    SCOPED(text_free) struct text joined = {0};
    for (size_t i = 0; i < list.count; i++) {
        text_add(&joined, i ? separator : "");
        text_add(&joined, list.items[i]);
    }
    return text_copy(&joined, arena);
}

static char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t best = i + j;
            if (i && j) {
                bool same = lower_case(a[i - 1]) == lower_case(b[j - 1]);
                best = smaller_of(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = smaller_of(best, cost[i - 1][j - 1] + (same ? 0U : 1U));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller_of(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

const char *string_list_nearest(struct string_list list, const char *word)
{
    size_t length = strlen(word);
    size_t best = length / 3 + 2;
    const char *nearest = NULL;
    for (size_t i = 0; i < list.count && length <= LONGEST_WORD; i++) {
        const char *item = list.items[i];
        if (strlen(item) > LONGEST_WORD)
            continue;
        size_t distance = edit_distance(word, length, item, strlen(item));
        if (length >= 3 && distance > 2 && string_starts_with(item, word))
            distance = 2;
        if (distance < best && distance < length) {
            best = distance;
            nearest = item;
        }
    }
    return nearest;
}

bool string_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

bool string_to_number(const char *string, uint64_t *number)
{
    bool negative = *string == '-';
    const char *digits = string + negative;
    bool hex = digits[0] == '0' && lower_case(digits[1]) == 'x';
    digits += hex ? 2 : 0;
    if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    uint64_t magnitude = strtoull(digits, NULL, hex ? 16 : 10);
    *number = negative ? 0 - magnitude : magnitude;
    return errno == 0;
}

char *line_start(const char *text, const char *at)
{
    char *end = memrchr(text, '\n', (size_t)(at - text));
    return end ? end + 1 : (char *)text;
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path, struct arena *arena)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_string(arena, ".");
    return arena_substring(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *folder, const char *name, struct arena *arena)
{
    name += strspn(name, "/");
    size_t folder_length = strlen(folder);
    size_t name_size = strlen(name) + 1;
    char *path = ARENA_ARRAY(arena, char, folder_length + 1 + name_size);
    char *end = mempcpy(path, folder, folder_length);
    if (folder_length && end[-1] != '/')
        *end++ = '/';
    memcpy(end, name, name_size);
    return path;
}

const char *size_in_words(uint64_t size, struct arena *arena)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; size >= 10 * UINT64_C(1024) && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return arena_format(arena, "%" PRIu64 " %s", size, size == 1 ? "byte" : units[unit]);
}

void string_list_add_all(struct string_list *list, struct string_list more, struct arena *arena)
{
    for (size_t i = 0; i < more.count; i++)
        string_list_add(list, more.items[i], arena);
}

void string_lists_add(struct map *lists, const char *key, const char *item, struct arena *arena)
{
    string_list_add(map_entry_named(lists, key, sizeof(struct string_list), arena), item, arena);
}

struct string_list string_lists_get(const struct map *lists, const char *key)
{
    const struct string_list *list = map_get_named(lists, key);
    return list ? *list : (struct string_list){0};
}

bool path_is_named(const char *path, const char *pattern)
{
    static struct {
        const char *pattern;
        regex_t regex;
    } compiled[8];
    size_t i = 0;
    while (i + 1 < COUNT_OF(compiled) && compiled[i].pattern && compiled[i].pattern != pattern)
        i++;
    if (compiled[i].pattern != pattern) {
        if (compiled[i].pattern)
            regfree(&compiled[i].regex);
        if (regcomp(&compiled[i].regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
            heap_exhausted();
        compiled[i].pattern = pattern;
    }
    return regexec(&compiled[i].regex, path_basename(path), 0, NULL, 0) == 0;
}
