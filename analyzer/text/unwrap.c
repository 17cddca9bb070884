#include "text/unwrap.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/strings.h"

static char *move(char *out, const char *in, size_t size)
{
    return (char *)memmove(out, in, size) + size;
}

/* RFC 2045. A copy of the body alone lacks the header, but no tool prints "=3D0x". */
static void undo_quoted_printable(char *text)
{
    if (!strstr(text, "ncoding: quoted-printable") && !strstr(text, "=3D0x"))
        return;
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in == '=' && in[1] == '\n') {
            in++;
        } else if (*in == '=' && strspn(in + 1, "0123456789ABCDEF") >= 2 &&
                   (in[1] != '0' || in[2] != '0')) {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
}

/* The length of the HTML tag at `at`; 0 for anything else, such as a template's argument. */
static size_t tag_length(const char *at, bool *ends_line)
{
    static const char blocks[] = " br p div pre tr li blockquote ",
                      others[] = " code span a font b i u tt em strong td wbr o:p html body ";
    const char *name = at + 1 + (at[1] == '/');
    size_t length = 0, whole = strcspn(at + 1, "<>") + 2;
    char word[16] = " ";
    for (;
         length < sizeof word - 3 && (isalpha((unsigned char)name[length]) || name[length] == ':');
         length++)
        word[length + 1] = (char)tolower((unsigned char)name[length]);
    word[length + 1] = ' ';
    *ends_line = strstr(blocks, word) != NULL;
    return length && name[length] && strchr(" \n/>", name[length]) && at[whole - 1] == '>' &&
                   (*ends_line || strstr(others, word))
               ? whole
               : 0;
}

static size_t entity_length(const char *at, char *meant)
{
    static const char *const entities[] = {"<&lt;",   ">&gt;",   "&&amp;", "\"&quot;",
                                           "'&apos;", " &nbsp;", " &#160;"};
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        *meant = entities[i][0];
        if (string_starts_with(at, entities[i] + 1))
            return strlen(entities[i] + 1);
    }
    char *end = NULL;
    const long number = at[1] != '#'   ? 0
                        : at[2] == 'x' ? strtol(at + 3, &end, 16)
                                       : strtol(at + 2, &end, 10);
    *meant = (char)number;
    return number > 0 && number < 0x80 && *end == ';' ? (size_t)(end + 1 - at) : 0;
}

static void undo_html(char *text)
{
    static const char *const signs[] = {"</pre>",  "</p>", "</div>", "</code>",
                                        "</span>", "<br",  "<BR"};
    bool has_tags = false;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        has_tags = has_tags || strstr(text, signs[i]);
    if (!has_tags && !strstr(text, "&lt;") && !strstr(text, "&gt;") && !strstr(text, "&#") &&
        !strstr(text, "&quot;") && !strstr(text, "&nbsp;"))
        return;
    char *out = text, meant;
    bool ends_line;
    for (const char *in = text; *in;) {
        size_t length;
        if (*in == '<' && has_tags && (length = tag_length(in, &ends_line))) {
            if (ends_line && in[length] != '\n' && out > text && out[-1] != '\n')
                *out++ = '\n';
        } else if (*in == '&' && (length = entity_length(in, &meant))) {
            *out++ = meant;
        } else {
            *out++ = *in;
            length = 1;
        }
        in += length;
    }
    *out = '\0';
}

/* rsyslog writes a line break as #012, and a tab as #011. */
static void undo_syslog(char *text)
{
    char *out = strstr(text, "#01");
    if (!out)
        return;
    for (const char *in = out; *in;) {
        const bool is_escape = (string_starts_with(in, "#012") || string_starts_with(in, "#011")) &&
                               !string_starts_with(in + 4, " pc ");
        *out++ = (char)(!is_escape ? *in : in[3] == '2' ? '\n' : '\t');
        in += is_escape ? 4 : 1;
    }
    *out = '\0';
}

/* A prompt may come in the middle of a line, and the line break after it is the user's. */
static void drop_pager_prompts(char *text)
{
    static const char *const prompts[] = {
        "--Type <RET> for more, q to quit, c to continue without paging--",
        "---Type <return> to continue, or q <return> to quit---"};
    for (size_t i = 0; i < COUNT_OF(prompts); i++) {
        char *out = text;
        const char *in = text;
        for (const char *prompt; (prompt = strstr(in, prompts[i]));) {
            const char *line = line_start(in, prompt), *after = prompt + strlen(prompts[i]);
            const size_t typed = strspn(after, "cq ");
            const bool is_alone = after[typed] == '\n' &&
                                  !memchr(line, '#', (size_t)(prompt - line)) &&
                                  !memchr(line, '=', (size_t)(prompt - line));
            out = move(out, in, (size_t)((is_alone ? line : prompt) - in));
            in = after[typed] == '\n' ? after + typed + 1 : after;
        }
        if (in > text)
            move(out, in, strlen(in) + 1);
    }
}

/* Docker's log files and `journalctl -o json` hold a line, or a whole report, in each object. */
static void undo_json_lines(char *text)
{
    static const char *const keys[] = {"log", "MESSAGE", "message", "msg"};
    if (!string_starts_with(text, "{\"") && !strstr(text, "\n{\""))
        return;
    char *out = text;
    for (const char *in = text; *in;) {
        const size_t length = strcspn(in, "\n"), whole = length + (in[length] == '\n');
        json_t *object = *in == '{' ? json_loadb(in, length, 0, NULL) : NULL;
        const char *message = NULL;
        for (size_t i = 0; !message && i < COUNT_OF(keys); i++)
            message = json_string_value(json_object_get(object, keys[i]));
        out = message ? move(out, message, strlen(message)) : move(out, in, whole);
        if (message && !string_ends_with(message, "\n"))
            *out++ = '\n';
        json_decref(object);
        in += whole;
    }
    *out = '\0';
}

static size_t rank_length(const char *line)
{
    const size_t length = *line == '[' ? strcspn(line, " \n") : 0;
    return length > 2 && line[length - 1] == ']' && isdigit((unsigned char)line[length - 2]) &&
                   memchr(line, ':', length)
               ? length
               : 0;
}

/* The ranks of an MPI job die together, and their lines, each tagged [HOST:PID], are shuffled. */
static void sort_ranks(char *text)
{
    for (char *start = text; (start = strstr(start, "*** Process received signal ***"));) {
        char *found = start;
        start = line_start(text, start);
        SCOPED(arena_close) struct arena *arena = arena_open();
        struct map by_tag = {0};
        struct string_list **ranks = NULL;
        size_t count = 0;
        char *line = start;
        for (char *end; rank_length(line) && (end = strchr(line, '\n')); line = end + 1) {
            const char *tag = arena_substring(arena, line, rank_length(line));
            struct string_list *rank = map_get_named(&by_tag, tag);
            if (!rank) {
                rank = *ARENA_PUSH(arena, ranks, count) = ARENA_NEW(arena, struct string_list);
                map_put_named(&by_tag, tag, rank, arena);
            }
            string_list_add(rank, arena_substring(arena, line, (size_t)(end + 1 - line)), arena);
        }
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < ranks[i]->count; j++)
                start = move(start, ranks[i]->items[j], strlen(ranks[i]->items[j]));
        start = line > found ? line : strchrnul(found, '\n');
    }
}

void unwrap_text(char *text)
{
    undo_json_lines(text);
    undo_quoted_printable(text);
    undo_html(text);
    undo_syslog(text);
    drop_pager_prompts(text);
    sort_ranks(text);
}
