#include "text/patterns.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/escape.h"
#include "base/heap.h"
#include "base/limits.h"
#include "base/strings.h"

void patterns_close(struct patterns *patterns)
{
    pcre2_match_data_free(patterns->match);
}

/* They are our own and never change, so they are kept for as long as the process lasts. */
static const pcre2_code *compiled(const struct line_pattern *pattern)
{
    enum { RUNS_BEFORE_JIT = 100 };
    struct entry {
        pcre2_code *code;
        unsigned runs;
    };
    static struct arena *arena;
    static struct map by_pattern;
    struct entry *entry = map_get(&by_pattern, (uintptr_t)pattern);
    if (!entry) {
        int error = 0;
        PCRE2_SIZE offset = 0;
        arena = arena ? arena : arena_open();
        entry = ARENA_NEW(arena, struct entry);
        entry->code = pcre2_compile((PCRE2_SPTR)pattern->regex, PCRE2_ZERO_TERMINATED,
                                    PCRE2_DUPNAMES, &error, &offset, NULL);
        if (!entry->code)
            heap_exhausted(); /* nothing else can fail */
        map_put(&by_pattern, (uintptr_t)pattern, entry, arena);
    }
    if (++entry->runs == RUNS_BEFORE_JIT)
        pcre2_jit_compile(entry->code, PCRE2_JIT_COMPLETE);
    return entry->code;
}

static const char *group_text(const struct patterns *patterns, const char *line, size_t number)
{
    const PCRE2_SIZE *range = pcre2_get_ovector_pointer(patterns->match) + 2 * number;
    if (range[0] == PCRE2_UNSET)
        return NULL;
    return utf8_repaired(arena_substring(patterns->arena, line + range[0], range[1] - range[0]),
                         patterns->arena);
}

static void take_named(const struct patterns *patterns, const pcre2_code *code, const char *line,
                       size_t count, struct groups *groups)
{
    static const char *const names[] = {"number", "pc",     "function", "within", "module",
                                        "offset", "source", "file",     "line",   "build",
                                        "signal", "code",   "address",  "access", "sp",
                                        "pid",    "tid",    "program",  "state"};
    uint32_t entries = 0, size = 0;
    PCRE2_SPTR entry = NULL;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &entries);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&entry);
    for (; entries--; entry += size) {
        const size_t number = (size_t)entry[0] << 8 | entry[1];
        for (size_t i = 0; number < count && i < COUNT_OF(names); i++)
            if (!groups->text[NUMBERED_GROUPS + i] &&
                string_equal((const char *)entry + 2, names[i]))
                groups->text[NUMBERED_GROUPS + i] = group_text(patterns, line, number);
    }
}

bool patterns_match(struct patterns *patterns, const struct line_pattern *pattern, const char *line,
                    struct groups *groups)
{
    if (!strstr(line, pattern->needle))
        return false;
    if (!patterns->match && !(patterns->match = pcre2_match_data_create(PATTERN_GROUPS, NULL)))
        heap_exhausted();
    const pcre2_code *code = compiled(pattern);
    const int count = pcre2_match(code, (PCRE2_SPTR)line, strnlen(line, LIMIT_MESSAGE_SIZE), 0, 0,
                                  patterns->match, NULL);
    if (count <= 0 || !groups)
        return count > 0;
    patterns->matched_cut_line |= strlen(line) > LIMIT_MESSAGE_SIZE;
    *groups = (struct groups){0};
    for (size_t i = 0; i < smaller_of((size_t)count, NUMBERED_GROUPS); i++)
        groups->text[i] = group_text(patterns, line, i);
    take_named(patterns, code, line, (size_t)count, groups);
    return true;
}
