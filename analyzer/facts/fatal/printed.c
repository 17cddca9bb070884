#include "facts/fatal/printed.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/heap.h"
#include "names/wording.h"

enum {
    SHORTEST_NEEDLE = 5,
    LONGEST_LINE = 1024,
    PLACE_REACH = 12, /* from a file's name to its line, as in `, line ` */
    MOST_FITS = 64,
};

#define CHUNK KIB(256)
#define STACK_REACH KIB(64) /* on either side of the stack pointer */

struct search {
    const struct subject *subject;
    const struct phrases *phrases;
    const struct phrase *phrase;
    struct bytes needle;
    uint64_t *budget;
    const char *found;
    size_t fits;
    bool is_ambiguous;
};

static bool begin_search(const struct subject *subject, const struct phrases *phrases,
                         const struct phrase *phrase, struct search *search)
{
    *search = (struct search){.subject = subject, .phrases = phrases, .phrase = phrase};
    search->needle =
        wording_needle(phrase->wording ? phrase->wording : path_basename(phrases->file));
    return search->needle.size >= SHORTEST_NEEDLE;
}

static const char *after_number(const char *text, size_t reach, uint64_t number)
{
    for (const char *at = text; *at && (size_t)(at - text) < reach;) {
        char *end = NULL;
        if (isdigit((unsigned char)*at) && strtoull(at, &end, 10) == number)
            return end;
        at = end ? end : at + 1;
    }
    return NULL;
}

/* Where the words begin, in a line that first names the place; or NULL. */
static const char *after_place(const struct phrases *phrases, const char *line)
{
    const char *file = phrases->file && phrases->line ? path_basename(phrases->file) : NULL;
    const char *at = file ? strstr(line, file) : NULL;
    at = at ? after_number(at + strlen(file), PLACE_REACH, phrases->line) : NULL;
    return at ? at + strspn(at, "]):,; \t") : NULL;
}

/* Times, pids and levels' numbers come before a message, and have digits. */
static size_t start_of_words(const char *line, size_t start)
{
    for (size_t at = start; at > 0 && !isdigit((unsigned char)line[at - 1]); at--)
        if (at == 1 || (line[at - 2] == ' ' && isalpha((unsigned char)line[at - 1])))
            start = at - 1;
    return start;
}

/* A buffer has leftovers around its text, so it gives no more than the phrase can account for. */
static const char *message_in(const struct search *search, const char *line, bool is_log)
{
    const struct phrase *phrase = search->phrase;
    const char *placed = after_place(search->phrases, line);
    size_t start = 0, end = 0;
    if (phrase->wording ? !wording_fits(phrase->wording, line, &start, &end)
                        : !placed || !wording_letters(placed))
        return NULL;
    placed = placed && (!phrase->wording || placed <= line + start) ? placed : NULL;
    if (placed)
        start = (size_t)(placed - line);
    else if (is_log)
        start = start_of_words(line, start);
    if (is_log || placed || phrase->goes_on)
        end = strlen(line);
    struct arena *arena = search->subject->process->arena;
    return wording_line(arena_substring(arena, line + start, end - start), arena);
}

static bool is_printable(uint8_t byte)
{
    return (byte >= ' ' && byte != 0x7f) || byte == '\t';
}

/* A text that was built up in steps leaves its beginnings behind. */
static void note_fit(struct search *search, const char *message)
{
    search->fits++;
    if (!search->found || strstr(message, search->found))
        search->found = message;
    else if (!strstr(search->found, message))
        search->is_ambiguous = true;
}

static void look_at(struct search *search, struct bytes memory, size_t hit)
{
    size_t start = hit, end = hit;
    while (start > 0 && hit - start < LONGEST_LINE && is_printable(memory.data[start - 1]))
        start--;
    while (end < memory.size && end - hit < LONGEST_LINE && is_printable(memory.data[end]))
        end++;
    /* Copies may lie end to end, and only the last has an end of its own. */
    const struct bytes needle = search->needle;
    if (memmem(memory.data + hit + 1, end - smaller_of(end, hit + 1), needle.data, needle.size))
        return;
    for (const uint8_t *copy;
         (copy = memmem(memory.data + start, hit - start, needle.data, needle.size));)
        start = (size_t)(copy - memory.data) + needle.size;
    if (end == memory.size || (memory.data[end] && !strchr("\r\n", memory.data[end])))
        return;
    struct arena *arena = search->subject->process->arena;
    const char *line = arena_substring(arena, (const char *)memory.data + start, end - start);
    const char *message = message_in(search, line, false);
    if (message && utf8_repaired(message, arena) == message)
        note_fit(search, message);
}

static void search_range(struct search *search, uint64_t start, uint64_t end)
{
    enum { MARGIN = LONGEST_LINE + 1 };
    uint8_t *buffer = heap_zeroed(1, CHUNK + 2 * MARGIN);
    for (uint64_t at = start; at < end && *search->budget && search->fits < MOST_FITS;
         at += CHUNK) {
        size_t before = (size_t)smaller_of(at - start, MARGIN);
        size_t size = dump_read(search->subject->process->dump, at - before, buffer,
                                before + (size_t)smaller_of(end - at, CHUNK + MARGIN));
        *search->budget -= smaller_of(*search->budget, size);
        for (size_t from = before; from < size && search->fits < MOST_FITS; from++) {
            const uint8_t *hit =
                memmem(buffer + from, size - from, search->needle.data, search->needle.size);
            if (!hit || (from = (size_t)(hit - buffer)) >= before + CHUNK)
                break;
            look_at(search, (struct bytes){buffer, size}, from);
        }
    }
    free(buffer);
}

static uint64_t stack_pointer(const struct dump *dump, const struct registers *registers)
{
    return registers->value[dump->arch->sp_register];
}

static bool is_stack(const struct dump *dump, const struct mapping *mapping)
{
    for (size_t i = 0; i < dump->thread_count; i++)
        if (stack_pointer(dump, &dump->threads[i].registers) - mapping->start <
            mapping->end - mapping->start)
            return !mapping->path;
    return false;
}

/* Small mappings first: a logger's buffer is more often there than in a server's pool. */
static void search_data(struct search *search)
{
    const struct dump *dump = search->subject->process->dump;
    for (uint64_t least = 0, most = MIB(1); least < UINT64_MAX && *search->budget;) {
        for (size_t i = 0; i < dump->mapping_count && *search->budget; i++) {
            const struct mapping *mapping = &dump->mappings[i];
            if (mapping->dumped > least && mapping->dumped <= most &&
                mapping->permits & PERMIT_WRITE && !is_stack(dump, mapping))
                search_range(search, mapping->start,
                             mapping->start + smaller_of(mapping->dumped, LIMIT_SEARCH_SIZE / 4));
        }
        least = most;
        most = most < LIMIT_SEARCH_SIZE ? most * 8 : UINT64_MAX;
    }
}

const char *printed_in_memory(const struct subject *subject, const struct phrases *phrases,
                              const struct phrase *phrase, uint64_t *budget)
{
    struct search search;
    if (!begin_search(subject, phrases, phrase, &search))
        return NULL;
    search.budget = budget;
    const struct dump *dump = subject->process->dump;
    uint64_t sp =
        stack_pointer(dump, &subject->stack->frames[subject->stack->fault_frame].registers);
    const struct mapping *stack = dump_mapping_at(dump, sp);
    if (stack)
        search_range(&search, sp - smaller_of(sp - stack->start, STACK_REACH),
                     sp + smaller_of(stack->end - sp, STACK_REACH));
    if (!search.found)
        search_data(&search);
    return search.is_ambiguous ? NULL : search.found;
}

/* Processes may share a log, so a line with this one's pid is taken before a later one. */
const char *printed_in_log(const struct subject *subject, const struct phrases *phrases,
                           const struct phrase *phrase)
{
    struct search search;
    if (!subject->log || !begin_search(subject, phrases, phrase, &search))
        return NULL;
    struct arena *arena = subject->process->arena;
    const char *log = subject->log;
    const char *needle =
        arena_substring(arena, (const char *)search.needle.data, search.needle.size);
    const char *recent[MOST_FITS];
    size_t count = 0;
    for (const char *at = log; (at = strstr(at, needle)); at += larger_of(strcspn(at, "\n"), 1))
        recent[count++ % MOST_FITS] = at;
    for (size_t i = count; i-- > count - smaller_of(count, MOST_FITS);) {
        const char *start = line_start(log, recent[i % MOST_FITS]);
        const char *line =
            arena_substring(arena, start, smaller_of(strcspn(start, "\n"), 2 * LONGEST_LINE));
        const char *message = message_in(&search, line, true);
        if (message && after_number(line, LONGEST_LINE, (uint64_t)subject->crash->pid))
            return message;
        search.found = search.found ? search.found : message;
    }
    return search.found;
}
