#include "rules/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/heap.h"
#include "base/limits.h"
#include "base/map.h"
#include "rules/regex_needles.h"

/* A batch asks the same questions of the same names in every core, and PCRE2 takes 100 ns or more
 * for each. So every short string has a row of answers, one for each regex. */
enum {
    REMEMBERED_LENGTH = 512,
    MEMO_SIZE = 4 << 20,
    RUNS_BEFORE_JIT = 500,
    RECENT_COUNT = 64,
    SPARE_ANSWERS = 256, /* in a row, for regexes that are yet to be read */
};

struct regex {
    struct regexes *owner;
    struct span source;
    size_t index;
    struct string_list needles; /* found on first use */
    pcre2_code *code;
    unsigned runs;
    pcre2_code *metered; /* for long subjects: it calls count_step() before each item */
    struct regex *next;
};

/* Spares hashing a string again for each regex. */
struct recent {
    const char *subject;
    uint8_t *answers;
    uint64_t epoch;
};

struct regexes {
    struct arena *arena;
    struct regex *first;
    size_t count;
    pcre2_match_context *limits;
    pcre2_match_data *match;

    struct arena *memo_arena;
    struct map memo; /* string to answers: 0 for not yet asked, or else an enum truth plus 1 */
    size_t memo_size;
    size_t row_size;
    struct recent recent[RECENT_COUNT];
    uint64_t epoch;
};

struct regexes *regexes_open(struct arena *arena)
{
    struct regexes *regexes = ARENA_NEW(arena, struct regexes);
    regexes->arena = arena;
    regexes->memo_arena = arena_open();
    regexes->limits = pcre2_match_context_create(NULL);
    regexes->match = pcre2_match_data_create(1, NULL);
    if (!regexes->limits || !regexes->match)
        heap_exhausted();
    pcre2_set_match_limit(regexes->limits, LIMIT_REGEX_STEPS);
    pcre2_set_heap_limit(regexes->limits, LIMIT_REGEX_MEMORY / KIB(1));
    return regexes;
}

void regexes_close(struct regexes *regexes)
{
    for (struct regex *regex = regexes->first; regex; regex = regex->next) {
        pcre2_code_free(regex->code);
        pcre2_code_free(regex->metered);
    }
    pcre2_match_data_free(regexes->match);
    pcre2_match_context_free(regexes->limits);
    arena_close(regexes->memo_arena);
}

struct regex *regexes_add(struct regexes *regexes, struct span source)
{
    struct regex *regex = ARENA_NEW(regexes->arena, struct regex);
    *regex = (struct regex){
        .owner = regexes, .source = source, .index = regexes->count++, .next = regexes->first};
    regexes->first = regex;
    if (regexes->count > regexes->row_size) {
        regexes->row_size = regexes->count + SPARE_ANSWERS;
        regexes->memo = (struct map){0};
        regexes->epoch++;
    }
    return regex;
}

void regexes_forget_addresses(struct regexes *regexes)
{
    regexes->epoch++;
    if (regexes->memo_size >= MEMO_SIZE) {
        arena_reset(regexes->memo_arena);
        regexes->memo = (struct map){0};
        regexes->memo_size = 0;
    }
}

struct span regex_source(const struct regex *regex)
{
    return regex->source;
}

static pcre2_code *compile(const struct regex *regex, uint32_t options, struct text *problem,
                           const char **where)
{
    const char *pattern = regex->source.start + 1;
    const char *end = regex->source.start + regex->source.length - 1;
    options |= PCRE2_DUPNAMES;
    for (; *end != '/'; end--)
        options |= *end == 'i' ? PCRE2_CASELESS : PCRE2_EXTENDED;

    int code = 0;
    PCRE2_SIZE offset = 0;
    size_t length = (size_t)(end - pattern);
    pcre2_code *compiled =
        pcre2_compile((PCRE2_SPTR)pattern, length, options, &code, &offset, NULL);
    if (!compiled && problem) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(code, message, sizeof message);
        text_add(problem, (const char *)message);
        *where = pattern + smaller_of(offset, length);
    }
    return compiled;
}

bool regex_compile(struct regex *regex, struct text *problem, const char **where)
{
    if (!regex->code)
        regex->code = compile(regex, 0, problem, where);
    return regex->code != NULL;
}

void regex_group_names(const struct regex *regex, struct string_list *names, struct arena *arena)
{
    uint32_t count = 0;
    uint32_t entry_size = 0;
    const char *table = NULL;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&table);
    /* An entry is the group's number in two bytes, then its name. */
    for (size_t i = 0; i < count; i++)
        string_list_add(names, table + i * entry_size + 2, arena);
}

struct string_list regex_needles(struct regex *regex)
{
    if (!regex->needles.count)
        regex->needles = needles_of_regex(regex->source, regex->owner->arena);
    return regex->needles;
}

static bool may_match(struct regex *regex, const char *subject)
{
    struct string_list needles = regex_needles(regex);
    for (size_t i = 0; i < needles.count; i++)
        if (strstr(subject, needles.items[i]))
            return true;
    return false;
}

struct meter {
    uint64_t steps;
    size_t position;
};

static int count_step(pcre2_callout_block *block, void *data)
{
    struct meter *meter = data;
    size_t position = block->current_position;
    meter->steps += 1 + (position > meter->position ? position - meter->position : 0);
    meter->position = position;
    return meter->steps > LIMIT_REGEX_SEARCH_STEPS ? PCRE2_ERROR_MATCHLIMIT : 0;
}

/* PCRE2 counts steps anew at each place where a match could start, and a log has a million. */
static int search(struct regex *regex, const char *subject, pcre2_match_data *match)
{
    size_t length = strlen(subject);
    if (length > LIMIT_MESSAGE_SIZE && !regex->metered)
        regex->metered = compile(regex, PCRE2_AUTO_CALLOUT, NULL, NULL);
    bool is_metered = length > LIMIT_MESSAGE_SIZE && regex->metered;
    struct meter meter = {0};
    if (length < REMEMBERED_LENGTH && ++regex->runs == RUNS_BEFORE_JIT)
        pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    /* Machine code has other limits, so only the interpreter may give up. */
    const int quick = regex->runs >= RUNS_BEFORE_JIT && length < REMEMBERED_LENGTH
                          ? pcre2_match(regex->code, (PCRE2_SPTR)subject, length, 0, 0, match,
                                        regex->owner->limits)
                          : PCRE2_ERROR_JIT_STACKLIMIT;
    if (quick >= PCRE2_ERROR_NOMATCH)
        return quick;
    pcre2_set_callout(regex->owner->limits, is_metered ? count_step : NULL, &meter);
    return pcre2_match(is_metered ? regex->metered : regex->code, (PCRE2_SPTR)subject, length, 0,
                       PCRE2_NO_JIT, match, regex->owner->limits);
}

static enum truth run(struct regex *regex, const char *subject, pcre2_match_data *match)
{
    if (!regex_compile(regex, NULL, NULL))
        return TRUTH_UNKNOWN;
    int result = search(regex, subject, match);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return TRUTH_UNKNOWN;
    return truth_of(result >= 0);
}

/* NULL for a string that is not remembered. */
static uint8_t *answers_for(struct regexes *regexes, const char *subject)
{
    struct recent *recent = &regexes->recent[(uintptr_t)subject / 8 % RECENT_COUNT];
    if (recent->subject == subject && recent->epoch == regexes->epoch)
        return recent->answers;
    size_t length = strnlen(subject, REMEMBERED_LENGTH);
    if (length == REMEMBERED_LENGTH)
        return NULL;

    uint8_t *answers = map_get_named(&regexes->memo, subject);
    if (!answers && regexes->memo_size < MEMO_SIZE) {
        struct arena *arena = regexes->memo_arena;
        answers = ARENA_ARRAY(arena, uint8_t, regexes->row_size);
        map_put_named(&regexes->memo, arena_string(arena, subject), answers, arena);
        regexes->memo_size += regexes->row_size + length + sizeof(struct map_slot);
    }
    *recent = (struct recent){subject, answers, regexes->epoch};
    return answers;
}

enum truth regex_test(struct regex *regex, const char *subject)
{
    uint8_t *answers = answers_for(regex->owner, subject);
    if (!answers && !may_match(regex, subject))
        return TRUTH_FALSE;
    if (answers && answers[regex->index])
        return (enum truth)(answers[regex->index] - 1);
    enum truth truth = run(regex, subject, regex->owner->match);
    if (answers)
        answers[regex->index] = (uint8_t)(truth + 1);
    return truth;
}

/* Of the groups with this name, the first that took part in the match. */
static const PCRE2_SIZE *group_range(const struct regex *regex, const char *group,
                                     const PCRE2_SIZE *ranges)
{
    PCRE2_SPTR entry = NULL;
    PCRE2_SPTR last = NULL;
    int entry_size = pcre2_substring_nametable_scan(regex->code, (PCRE2_SPTR)group, &entry, &last);
    for (; entry_size > 0 && entry <= last; entry += entry_size) {
        const PCRE2_SIZE *range = &ranges[2 * (size_t)(entry[0] << 8 | entry[1])];
        if (range[0] != PCRE2_UNSET)
            return range;
    }
    return NULL;
}

enum truth regex_find(struct regex *regex, const char *subject, const char *group,
                      struct span *found)
{
    if (!may_match(regex, subject) || !regex_compile(regex, NULL, NULL) ||
        (group && pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)group) ==
                      PCRE2_ERROR_NOSUBSTRING))
        return TRUTH_FALSE;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    if (!match)
        heap_exhausted();
    enum truth truth = run(regex, subject, match);
    const PCRE2_SIZE *range = truth == TRUTH_TRUE ? pcre2_get_ovector_pointer(match) : NULL;
    if (range && group)
        range = group_range(regex, group, range);
    if (range)
        *found = (struct span){subject + range[0], range[1] > range[0] ? range[1] - range[0] : 0};
    pcre2_match_data_free(match);
    return truth == TRUTH_UNKNOWN ? truth : truth_of(range != NULL);
}
