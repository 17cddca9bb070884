#include "text/lines.h"

#include <ctype.h>

#include "base/limits.h"

enum { MARKERS_TRIED = 4, CONTINUATIONS = 100, NARROWEST_WRAP = 40 };

/* Reads one line into `out`, which stops growing at LIMIT_NAME_SIZE. Returns its width. */
static size_t read_line(const char **next, struct text *out)
{
    size_t length = strcspn(*next, "\n");
    text_truncate(out, 0);
    text_add_bytes(out, *next, smaller_of(length, LIMIT_NAME_SIZE));
    *next += length + ((*next)[length] == '\n');
    return out->length;
}

static void trim_end(struct text *text)
{
    size_t length = text->length;
    while (length > 0 && isspace((unsigned char)text->data[length - 1]))
        length--;
    text_truncate(text, length);
}

bool lines_open(struct lines *lines, const char *text)
{
    *lines = (struct lines){.next = text, .scratch = arena_open()};
    size_t widest = 0;
    size_t nearly_widest = 0;
    for (const char *at = text; *at;) {
        size_t width = read_line(&at, &lines->line);
        lines->text_width = larger_of(lines->text_width, width);
        if (!format_find_frame(text_string(&lines->line), text_string(&lines->line)))
            continue;
        if (width > lines->wrap_width) {
            nearly_widest = width - lines->wrap_width < 4 ? widest : 0;
            widest = 0;
            lines->wrap_width = width;
        }
        widest += width == lines->wrap_width;
        nearly_widest += width < lines->wrap_width && lines->wrap_width - width < 4;
    }
    lines->hard_wrapped = widest > 2 + nearly_widest && lines->wrap_width >= NARROWEST_WRAP;
    return lines->wrap_width > 0;
}

void lines_close(struct lines *lines)
{
    text_free(&lines->line);
    text_free(&lines->margin);
    text_free(&lines->joined);
    arena_close(lines->scratch);
}

const char *lines_next(struct lines *lines)
{
    if (!*lines->next)
        return NULL;
    lines->line_start = lines->next;
    lines->width = read_line(&lines->next, &lines->line);
    lines->ends_in_space = string_ends_with(text_string(&lines->line), " ");
    trim_end(&lines->line);
    return text_string(&lines->line);
}

/* Margins are alike when they differ only in their numbers and spacing. */
static const char *past_margin(const char *line, const char *margin)
{
    static const char digits[] = "0123456789";
    const char *at = line;
    while (*margin) {
        size_t spaces = strspn(margin, " \t*");
        if (spaces && !margin[spaces])
            return at + (at > line && *at == ' ');
        at += strspn(at, " \t");
        margin += spaces;
        if (isdigit((unsigned char)*margin) && isdigit((unsigned char)*at)) {
            margin += strspn(margin, digits);
            at += strspn(at, digits);
        } else if (*margin++ != *at++) {
            return line;
        }
    }
    return at;
}

const char *lines_past_margin(const struct lines *lines)
{
    return past_margin(text_string(&lines->line), text_string(&lines->margin));
}

/* eu-stack prints a frame's source alone on the next line, indented by four. */
static bool begins_source_line(const char *body)
{
    return strspn(body, " ") == 4 && body[4] && !strchr(body + 4, ' ') &&
           strpbrk(body, "/.") != NULL;
}

static void join_source_line(struct lines *lines)
{
    struct text *next = &lines->joined;
    for (size_t i = 0; i < CONTINUATIONS && lines->width == lines->text_width; i++) {
        const char *after = lines->next;
        size_t width = read_line(&after, next);
        trim_end(next);
        const char *word = text_string(next);
        if (!*word || strchr(word, ' ') ||
            (width < lines->width && !isdigit((unsigned char)word[next->length - 1])))
            return;
        text_add(&lines->line, word);
        lines->next = after;
        lines->width = width;
    }
}

void lines_join_path(struct lines *lines)
{
    const char *body = lines_past_margin(lines);
    if (begins_source_line(body) && lines->width >= NARROWEST_WRAP)
        join_source_line(lines);
    body = lines_past_margin(lines);
    if (!string_starts_with(body + strspn(body, " \t"), "0x"))
        return;
    struct text *next = &lines->joined;
    for (size_t i = 0; i < CONTINUATIONS && *lines->next; i++) {
        const char *after = lines->next;
        size_t width = read_line(&after, next);
        trim_end(next);
        const char *word = past_margin(text_string(next), text_string(&lines->margin));
        word += strspn(word, " \t");
        bool begins = *word && strchr("/[", *word) && !strpbrk(lines_past_margin(lines), "/[");
        bool runs_on = lines->width == lines->wrap_width && lines->width >= NARROWEST_WRAP;
        if (!*word || strchr(word, ' ') || (!begins && !runs_on))
            return;
        text_format(&lines->line, "%s%s", begins ? " " : "", word);
        lines->next = after;
        lines->width = width;
    }
}

static bool begins_place(const char *text)
{
    static const char *const beginnings[] = {"at ", "from ", "(", "+ ", "- ", "[", "const"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (string_starts_with(text, beginnings[i]))
            return !string_starts_with(text, "(More") &&
                   (*text != '[' || string_starts_with(text, "[clone ") ||
                    string_starts_with(text, "[inlined]"));
    return string_equal(text, "at") || string_equal(text, "from");
}

/* What a tool prints after a frame, which a frame that happens to fill its line must not take. */
static bool stands_alone(const char *more, const struct format *format)
{
    const char *words = more + strspn(more, " \t");
    const char *marker = format_find_frame(more, more);
    /* A line may be cut after the "#1" of "{lambda()#1}". */
    if (marker && (marker == more || marker[-1] != ')'))
        return true;
    return string_starts_with(words, "(gdb)") || string_starts_with(words, "(lldb)") ||
           (format->source_follows &&
            (begins_source_line(more) || string_starts_with(more, "TID ")));
}

/* Whether the latest line looks like the end of a name, and the listing goes on after it. */
static bool ends_name_amid_frames(const struct lines *lines, const char *words)
{
    const char *rest = words + strcspn(words, " (<");
    if (*rest == ' ' && !begins_place(words) && !begins_place(rest + 1))
        return false;
    SCOPED(text_free) struct text following = {0};
    const char *next = lines->next;
    read_line(&next, &following);
    const char *line = text_string(&following);
    return lines->width == lines->wrap_width || begins_source_line(line) ||
           format_find_frame(line, line);
}

/* Where eu-stack's and lldb's frames end cannot be told from the frame, so a cut in the middle of
 * a word is believed only of a text that is full of them, or that has no longer line. */
static bool may_run_on(const struct lines *lines, const struct printed_frame *printed,
                       enum wholeness wholeness, bool was_cut, const char *more)
{
    if (wholeness <= FRAME_OPEN || (wholeness == FRAME_BARE && begins_place(more)))
        return true;
    return was_cut && (lines->hard_wrapped || printed->format->ends_in_place ||
                       (lines->wrap_width == lines->text_width &&
                        lines->wrap_width >= NARROWEST_WRAP && ends_name_amid_frames(lines, more)));
}

/* Joins lines for as long as they may belong to the frame, and keeps the best reading. `joined`
 * holds the first on entry, and that reading's text on return. */
static enum wholeness join_continuations(struct lines *lines, const char *margin)
{
    struct text *joined = &lines->joined;
    struct printed_frame printed;
    arena_reset(lines->scratch);
    enum wholeness latest = format_read_frame(text_string(joined), &printed, lines->scratch);
    enum wholeness best = latest;
    size_t best_length = joined->length;
    const char *best_next = lines->next;
    lines->frame_is_cut = lines->width == LIMIT_NAME_SIZE;
    for (size_t i = 0; i < CONTINUATIONS && joined->length < LIMIT_NAME_SIZE; i++) {
        size_t width = lines->width;
        bool was_cut = width == lines->wrap_width;
        bool needs_space = !was_cut || lines->ends_in_space;
        if ((latest == FRAME_PLACED && !was_cut) || !lines_next(lines))
            break;
        const char *more = past_margin(text_string(&lines->line), margin);
        const char *words = more + strspn(more, " \t");
        /* After a break between words, only what adds to the frame is believed to be part of it. */
        bool is_likely = may_run_on(lines, &printed, latest, was_cut, words);
        bool word_did_not_fit = width + 1 + strcspn(words, " ") > lines->wrap_width &&
                                lines->wrap_width >= NARROWEST_WRAP;
        bool lacked_name = !printed.frame.function && !printed.frame.module;
        if (!*words || stands_alone(more, printed.format) ||
            (!is_likely && (!word_did_not_fit || latest == FRAME_PLACED)))
            break;
        text_add(joined, needs_space || !is_likely || words > more ? " " : "");
        text_add(joined, words);
        arena_reset(lines->scratch);
        latest = format_read_frame(text_string(joined), &printed, lines->scratch);
        if (latest > FRAME_OPEN && latest >= best && (is_likely || lacked_name || latest > best)) {

            best = latest;
            best_length = joined->length;
            best_next = lines->next;
        }
    }
    lines->frame_is_cut |= joined->length >= LIMIT_NAME_SIZE;
    text_truncate(joined, best_length);
    lines->next = best_next;
    return best;
}

/* Whether a line whose frame does not yet parse has the look of one: gdb pads the number. */
static bool could_begin_frame(const char *marker)
{
    const char *rest = marker + strcspn(marker, " \t");
    return *marker != '#' || rest - marker > 2 || !*rest || rest[1] == ' ' || rest[1] == '0' ||
           strchr(rest, '(');
}

bool lines_take_frame(struct lines *lines, struct printed_frame *printed, struct arena *arena)
{
    const char *start = lines->line_start;
    const char *line = text_string(&lines->line);
    const char *marker = format_find_frame(line, line);
    for (size_t tries = 0; marker && tries < MARKERS_TRIED; tries++) {
        size_t offset = (size_t)(marker - line);
        const char *later = format_find_frame(line, marker + 1);
        /* Inside a string, it is some variable's value or a program's source. */
        if (memchr(line, '"', offset) && (memchr(line, '=', offset) || strstr(marker, "\\n\"")))
            return false;
        /* A build tool's margin can look like a marker: "#5 0.312 #0  0x...". */
        bool is_margin = later && !memchr(marker, '(', (size_t)(later - marker));
        if (!is_margin && could_begin_frame(marker)) {
            SCOPED(text_free) struct text margin = {0};
            text_add_bytes(&margin, line, offset);
            text_truncate(&lines->joined, 0);
            text_add(&lines->joined, marker);
            if (join_continuations(lines, text_string(&margin)) != FRAME_NONE) {
                text_truncate(&lines->margin, 0);
                text_add(&lines->margin, text_string(&margin));
                return format_read_frame(text_string(&lines->joined), printed, arena) != FRAME_NONE;
            }
            lines->next = start;
            line = lines_next(lines);
        }
        marker = format_find_frame(line, line + offset + 1);
    }
    return false;
}
