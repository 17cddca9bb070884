#include "text/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/escape.h"
#include "base/heap.h"
#include "base/limits.h"

void patterns_close(struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->compiled.capacity; i++)
        pcre2_code_free(patterns->compiled.slots[i].value);
}

static const pcre2_code *compiled(struct patterns *patterns, const struct line_pattern *pattern)
{
    pcre2_code *code = map_get(&patterns->compiled, (uintptr_t)pattern);
    if (code)
        return code;
    int error = 0;
    PCRE2_SIZE offset = 0;
    code =
        pcre2_compile((PCRE2_SPTR)pattern->regex, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    if (!code)
        heap_exhausted(); /* the patterns are our own, so nothing else can fail */
    map_put(&patterns->compiled, (uintptr_t)pattern, code, patterns->arena);
    return code;
}

bool patterns_match(struct patterns *patterns, const struct line_pattern *pattern, const char *line,
                    struct groups *groups)
{
    if (!strstr(line, pattern->needle))
        return false;
    pcre2_match_data *match = pcre2_match_data_create(PATTERN_GROUPS, NULL);
    if (!match)
        heap_exhausted();
    int count = pcre2_match(compiled(patterns, pattern), (PCRE2_SPTR)line,
                            strnlen(line, LIMIT_MESSAGE_SIZE), 0, 0, match, NULL);
    const PCRE2_SIZE *range = pcre2_get_ovector_pointer(match);
    patterns->matched_cut_line |= count > 0 && strlen(line) > LIMIT_MESSAGE_SIZE;
    *groups = (struct groups){0};
    for (int i = 0; i < count; i++, range += 2)
        if (range[0] != PCRE2_UNSET)
            groups->text[i] = utf8_repaired(
                arena_substring(patterns->arena, line + range[0], range[1] - range[0]),
                patterns->arena);
    pcre2_match_data_free(match);
    return count > 0;
}
