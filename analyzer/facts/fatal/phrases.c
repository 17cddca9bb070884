#include "facts/fatal/phrases.h"

#include "facts/fatal/told.h"
#include "names/stable.h"
#include "process/memory.h"

enum { MOST_PHRASES = 24, SENTENCE_LETTERS = 10, FEWEST_LETTERS = 3, LAST_STEPS = 3 };

struct gathering {
    const struct subject *subject;
    const struct fatal_chain *chain;
    struct arena *arena;
    struct phrases phrases;
};

static bool is_sentence(const char *wording)
{
    return strchr(wording, ' ') && wording_letters(wording) >= SENTENCE_LETTERS;
}

static bool is_identifier(const char *text)
{
    while (is_identifier_char(*text) || *text == ':' || *text == '~')
        text++;
    return !*text;
}

/* As __func__ and __PRETTY_FUNCTION__ are. Where the function has no name, any word may be. */
static bool names_function(const struct link *link, const char *text)
{
    for (const struct frame *frame = link->frame; frame >= link->innermost; frame--) {
        if (!is_present(frame->function))
            return is_identifier(text);
        const char *name = unqualified_name(frame->function);
        const char *at = strstr(text, name);
        const char *after = at ? at + strlen(name) : "";
        bool is_declaration = *after == '(' && link->words.file &&
                              memchr(text, ' ', (size_t)(at - text)) && !wording_is_format(text);
        if (at && (*after ? is_declaration : is_identifier(text)))
            return true;
    }
    return false;
}

static void add_phrase(struct gathering *gathering, struct phrase phrase)
{
    struct phrases *phrases = &gathering->phrases;
    for (size_t i = 0; i < phrases->count; i++)
        if (string_equal(phrases->items[i].wording, phrase.wording))
            return;
    if (*phrase.wording && phrases->count < MOST_PHRASES)
        *ARENA_PUSH(gathering->arena, phrases->items, phrases->count) = phrase;
}

static const char *filled(struct arena *arena, const char *format, const struct passed *passed,
                          size_t first)
{
    SCOPED(text_free) struct text out = {0};
    const struct wording_arguments arguments = passed_arguments(passed);
    wording_add_format(&out, format, passed ? &arguments : NULL, first);
    return wording_line(text_string(&out), arena);
}

/* Which argument the text is; CALL_ARGUMENTS if it is none. */
static size_t position_of(struct process *process, const struct call_step *step, const char *text)
{
    size_t i = 0;
    while (i < CALL_ARGUMENTS &&
           !(step->arguments[i].is_constant &&
             string_equal(memory_constant_text(process, step->arguments[i].value), text)))
        i++;
    return i;
}

/* An assertion's format is the same everywhere, and its arguments tell one from another. */
static bool read_format(const struct gathering *gathering, const struct link *link,
                        const struct call_step *step, struct phrase *phrase)
{
    struct process *process = gathering->subject->process;
    size_t first = CALL_ARGUMENTS + 1;
    const char *format = NULL;
    for (size_t i = 0; i < step->texts.count; i++) {
        const char *text = step->texts.items[i];
        size_t position = position_of(process, step, text);
        if (position < first && wording_is_format(text)) {
            first = position;
            format = text;
        }
    }
    if (!format)
        return false;
    phrase->wording = phrase->whole =
        filled(gathering->arena, format, &(struct passed){process, step, false}, first + 1);
    phrase->is_format = true;
    phrase->fixed = filled(gathering->arena, format, NULL, 0);
    bool takes_place =
        link->words.placing == step && position_of(process, step, link->words.file) > first;
    if (takes_place || !is_sentence(phrase->fixed))
        phrase->fixed =
            filled(gathering->arena, format, &(struct passed){process, step, true}, first + 1);
    return true;
}

static bool read_texts(const struct gathering *gathering, const struct link *link,
                       const struct call_step *step, struct phrase *phrase)
{
    struct process *process = gathering->subject->process;
    struct string_list texts = {0};
    for (size_t position = 0; position <= CALL_ARGUMENTS; position++) {
        for (size_t i = 0; i < step->texts.count; i++) {
            const char *text = step->texts.items[i];
            const char *line = wording_line(text, gathering->arena);
            if (position_of(process, step, text) != position || !*line || is_source_place(line) ||
                names_function(link, line))
                continue;
            if (position < CALL_ARGUMENTS || !texts.count)
                string_list_add(&texts, line, gathering->arena);
            if (!phrase->wording || strlen(line) > strlen(phrase->wording))
                phrase->wording = line;
        }
    }
    phrase->whole = phrase->fixed = string_list_join(texts, ": ", gathering->arena);
    phrase->goes_on = step != fatal_own_call(link);
    /* What it printed was made earlier. */
    for (size_t i = 0; i < 2 && step->prints && !texts.count; i++) {
        const char *text =
            filled(gathering->arena, "%s", &(struct passed){process, step, false}, i);
        if (is_sentence(text) && !memory_is_constant(process, step->arguments[i].value)) {
            *phrase = (struct phrase){.wording = text, .whole = text};
            return true;
        }
    }
    return texts.count > 0;
}

/* Whether the helpers inside a link call anything but each other. */
static bool may_print(const struct fatal_chain *chain, const struct link *link)
{
    while (link-- > chain->links)
        if (link->is_program && !link->only_calls_on)
            return true;
    return false;
}

static bool read_step(const struct gathering *gathering, const struct link *link,
                      const struct call_step *step, struct phrase *phrase)
{
    const struct fatal_chain *chain = gathering->chain;
    *phrase = (struct phrase){0};
    if (!read_format(gathering, link, step, phrase) && !read_texts(gathering, link, step, phrase))
        return false;
    bool calls_helper = link > chain->links && link[-1].is_program;
    bool is_handed = step == fatal_own_call(link) && calls_helper && may_print(chain, link);
    bool has_words = wording_letters(phrase->wording) >= FEWEST_LETTERS;
    if (link->words.placing == step && (is_handed || step->prints))
        phrase->is_certain = has_words || !wording_has_gaps(phrase->wording);
    else if (is_handed || step->prints)
        phrase->is_certain = has_words;
    else if (step != fatal_own_call(link))
        phrase->is_certain = is_sentence(phrase->wording) && link->words.is_conditional &&
                             (calls_helper || link->words.file ||
                              step + 1 == fatal_own_call(link) || chain->is_by_store);
    /* A function that made no decision, and means to go on, was only saying how far it had got. */
    return phrase->is_certain ||
           (has_words && (link->words.is_conditional || link->words.file || !link->has_way_out));
}

/* With no decision before the stop, what it printed on the way may be about anything. */
static bool reports_progress(const struct gathering *gathering, const struct link *link)
{
    return link == &gathering->chain->links[gathering->chain->speaker] && !link->words.file &&
           !link->words.is_conditional && !link->has_usual_path;
}

/* Sentences come first, since a prefix or a name says less. */
static void add_link(struct gathering *gathering, const struct link *link)
{
    size_t count = link->words.step_count;
    size_t first = reports_progress(gathering, link) ? count - smaller_of(count, LAST_STEPS) : 0;
    for (int round = 0; round < 3 - reports_progress(gathering, link); round++) {
        for (size_t i = first; i < count; i++) {
            struct phrase phrase;
            if (read_step(gathering, link, &link->words.steps[i], &phrase) &&
                round == (!phrase.is_certain ? 2 : !is_sentence(phrase.wording)))
                add_phrase(gathering, phrase);
        }
    }
    if (!gathering->phrases.file) {
        gathering->phrases.file = link->words.file;
        gathering->phrases.line = link->words.line;
    }
}

/* Where a function has a way back, and only one text on its ways to the stop, that is the one. */
static void add_nearby(struct gathering *gathering, const struct link *link)
{
    struct string_list texts = call_words_nearby(gathering->subject, link->physical);
    struct phrases *phrases = &gathering->phrases;
    size_t before = phrases->count, sentences = 0;
    for (size_t i = 0; i < texts.count; i++) {
        const char *wording = filled(gathering->arena, texts.items[i], NULL, 0);
        if (!is_sentence(wording) || names_function(link, texts.items[i]))
            continue;
        sentences++;
        add_phrase(gathering, (struct phrase){wording, wording, wording, .goes_on = true});
    }
    if (sentences == 1 && phrases->count > before && link->has_usual_path)
        phrases->items[before].is_certain = true;
}

/* One known function may call another, and the outer one was given the program's own words. */
static void add_told(struct gathering *gathering)
{
    const struct fatal_chain *chain = gathering->chain;
    for (size_t i = smaller_of(chain->speaker + 1, chain->count); i-- > 0;) {
        const struct link *link = &chain->links[i];
        if (!link->known)
            continue;
        struct module *module = gathering->subject->stack->frames[link->physical].module;
        struct passed passed = {gathering->subject->process, NULL, false};
        if (i + 1 < chain->count && link->is_known_itself)
            passed.step = fatal_own_call(link + 1);
        const char *wording = told_wording(link, module, &passed);
        passed.constants_only = true;
        if (wording_letters(wording))
            add_phrase(gathering,
                       (struct phrase){wording, wording, told_wording(link, module, &passed),
                                       .is_certain = true, .is_told = true});
    }
}

struct phrases phrases_of(const struct subject *subject, const struct fatal_chain *chain)
{
    struct gathering gathering = {subject, chain, subject->process->arena, {0}};
    add_told(&gathering);
    for (size_t i = smaller_of(chain->speaker + 1, chain->count); i-- > 0;) {
        if (!chain->links[i].is_program)
            continue;
        add_link(&gathering, &chain->links[i]);
        if (!reports_progress(&gathering, &chain->links[i]))
            add_nearby(&gathering, &chain->links[i]);
        if (i == chain->speaker)
            gathering.phrases.spoken = gathering.phrases.count;
    }
    return gathering.phrases;
}
