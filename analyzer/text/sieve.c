#include "text/sieve.h"

#include "base/limits.h"
#include "text/session.h"

enum { LINES_BEFORE = 12, LINES_AFTER = 12, GRAM = 4, SLOT_BITS = 16 };

/* A text that every line of some kind has. It is found by its first four bytes. */
struct needle {
    const char *text;
    const struct line_pattern *pattern; /* NULL for a message's */
    struct needle *next;
};

struct sieve {
    struct arena *arena, *scratch;
    const struct knowledge *knowledge;
    struct patterns patterns;
    uint8_t has_needles[1 << SLOT_BITS];
    struct map needles; /* by slot */
    unsigned lines_to_keep;
    struct text passed; /* the latest lines that were not kept */
};

static uint32_t slot_of(const char *at)
{
    uint32_t gram;
    memcpy(&gram, at, GRAM);
    return gram * UINT32_C(0x9e3779b1) >> (32 - SLOT_BITS);
}

static void add_gram(struct sieve *sieve, const char *gram, const char *text,
                     const struct line_pattern *pattern)
{
    const uint32_t slot = slot_of(gram);
    const struct needle needle = {text, pattern, map_get(&sieve->needles, slot)};
    map_put(&sieve->needles, slot, arena_copy(sieve->arena, &needle, sizeof needle), sieve->arena);
    sieve->has_needles[slot] = true;
}

/* Shorter ones are left to the lines near another. */
static void add_needle(struct sieve *sieve, const char *text, const struct line_pattern *pattern)
{
    if (strlen(text) >= GRAM)
        add_gram(sieve, text, text, pattern);
    for (const char *digit = "0123456789abcdef"; string_equal(text, "[0x") && *digit; digit++)
        add_gram(sieve, (char[]){'[', '0', 'x', *digit}, text, pattern);
}

struct sieve *sieve_open(const struct knowledge *knowledge)
{
    struct arena *arena = arena_open();
    struct sieve *sieve = ARENA_NEW(arena, struct sieve);
    sieve->arena = arena;
    sieve->scratch = arena_open();
    sieve->knowledge = knowledge;
    sieve->patterns = (struct patterns){.arena = arena};
    for (const struct format *const *format = text_formats; *format; format++) {
        for (const struct frame_pattern *frame = (*format)->frames; frame && frame->pattern.regex;
             frame++)
            if (frame->rigour == STRICT)
                add_needle(sieve, frame->pattern.needle, &frame->pattern);
        for (const struct notice *notice = (*format)->notices; notice->read; notice++)
            add_needle(sieve, notice->pattern.needle, &notice->pattern);
    }
    const struct string_list needles = knowledge->message_needles(knowledge->rules);
    for (size_t i = 0; i < needles.count; i++)
        add_needle(sieve, needles.items[i], NULL);
    return sieve;
}

void sieve_close(struct sieve *sieve)
{
    if (!sieve)
        return;
    patterns_close(&sieve->patterns);
    text_free(&sieve->passed);
    arena_close(sieve->scratch);
    arena_close(sieve->arena);
}

static bool has_numbered_frame(struct sieve *sieve, const char *line)
{
    const char *marker = strchr(line, '#') ? format_find_frame(line, line) : NULL;
    if (!marker)
        return false;
    struct printed_frame printed;
    arena_reset(sieve->scratch);
    return strstr(marker, " 0x") ||
           (strlen(marker) < LIMIT_NAME_SIZE &&
            format_read_frame(marker, &printed, sieve->scratch) != FRAME_NONE);
}

static bool has_needle(struct sieve *sieve, const char *line, size_t length, const char *rest)
{
    for (size_t i = 0; i + GRAM <= length; i++) {
        const uint32_t slot = slot_of(line + i);
        for (const struct needle *needle = sieve->has_needles[slot] ? map_get(&sieve->needles, slot)
                                                                    : NULL;
             needle; needle = needle->next) {
            struct message message;
            if (!string_starts_with(line + i, needle->text))
                continue;
            arena_reset(sieve->scratch);
            if (needle->pattern ? patterns_match(&sieve->patterns, needle->pattern, line, NULL)
                                : sieve->knowledge->read_message(sieve->knowledge->rules, line,
                                                                 rest, &message, sieve->scratch))
                return true;
        }
        if (i > LIMIT_MESSAGE_SIZE)
            break;
    }
    return false;
}

static bool goes_on_with_a_crash(struct sieve *sieve, const char *line)
{
    for (const struct format *const *format = text_formats; *format; format++) {
        for (const struct frame_pattern *frame = (*format)->frames; frame && frame->pattern.regex;
             frame++)
            if (patterns_match(&sieve->patterns, &frame->pattern, line, NULL))
                return true;
        for (const struct notice *notice = (*format)->notices; notice->read; notice++)
            if (strlen(notice->pattern.needle) < GRAM &&
                patterns_match(&sieve->patterns, &notice->pattern, line, NULL))
                return true;
    }
    return false;
}

static void keep_passed(struct sieve *sieve, size_t most_lines, struct text *kept)
{
    const char *start = text_string(&sieve->passed), *at = start + sieve->passed.length;
    for (size_t lines = 0; at > start && (at[-1] != '\n' || lines++ < most_lines);)
        at--;
    text_add(kept, at);
    text_truncate(&sieve->passed, 0);
}

void sieve_pass(struct sieve *sieve, char *lines, struct text *kept)
{
    for (char *line = lines, *next; *line; line = next) {
        char *end = strchrnul(line, '\n');
        const char ending = *end;
        next = end + (ending != '\0');
        *end = '\0';
        const bool matters = has_needle(sieve, line, (size_t)(end - line), next) ||
                             has_numbered_frame(sieve, line) ||
                             (sieve->lines_to_keep && goes_on_with_a_crash(sieve, line));
        *end = ending;
        if (matters) {
            keep_passed(sieve, LINES_BEFORE, kept);
            sieve->lines_to_keep = LINES_AFTER;
        }
        text_add_bytes(sieve->lines_to_keep ? kept : &sieve->passed, line, (size_t)(next - line));
        sieve->lines_to_keep -= sieve->lines_to_keep && !matters;
    }
    struct text *passed = &sieve->passed;
    if (passed->length > 2 * LIMIT_LOG_SIZE)
        text_drop_start(passed, passed->length - LIMIT_LOG_SIZE - 1);
}

void sieve_finish(struct sieve *sieve, struct text *kept)
{
    keep_passed(sieve, SIZE_MAX, kept);
}
