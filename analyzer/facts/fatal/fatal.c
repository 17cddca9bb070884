/* A stop through the program's own fatal-error code: who asked for it, and in which words. */
#include <inttypes.h>

#include "facts/facts.h"
#include "facts/fatal/printed.h"
#include "facts/fault/fault.h"
#include "names/wording.h"
#include "process/symtab.h"

enum { LONG_ENOUGH = 60 }; /* letters in a message */

static bool stores_to_constant(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (fault->access != ACCESS_WRITE || !fault->operand || !fault->has_address ||
        dump_mapping_at(subject->process->dump, fault->address))
        return false;
    const struct frame_state state = fault_frame_state(subject);
    return origin_is_constant(origin_of_address(&state, fault->operand));
}

/* GCC gives a path on which a pointer is sure to be null a store of its own, and then a trap. */
static bool is_isolated_path(const struct subject *subject)
{
    const struct frame_state state = fault_frame_state(subject);
    const struct function *function = function_at(state.at);
    const struct operation *store = function_operation(function, state.at);
    return subject->fault->address < NULL_PAGES_END && subject->fault->address != 1 &&
           (!store || store + 1 == function->operations + function->count ||
            store[1].kind == INSTRUCTION_TRAP);
}

static bool stopped_itself(const struct crash *crash)
{
    return crash_text_is(crash, FACT_INSTRUCTION_KIND, "trap") ||
           crash_text_is(crash, FACT_INSTRUCTION_KIND, "breakpoint") ||
           crash_text_is(crash, FACT_SIGNAL_SENDER, "self");
}

static bool runtime_has_spoken(const struct crash *crash)
{
    return crash_text(crash, FACT_ABORT_MESSAGE) || crash_text(crash, FACT_PANIC_RUNTIME) ||
           crash_text(crash, FACT_SANITIZER_REPORT) || crash_holds(crash, FACT_TERMINATE_CALLED);
}

static bool set_message(struct crash *crash, const char *message, const char *source)
{
    if (message) {
        crash_set_text(crash, FACT_ABORT_MESSAGE, message);
        crash_set_text(crash, FACT_ABORT_SOURCE, source);
    }
    return message != NULL;
}

/* The core comes first, because a log may be an earlier run's. But a buffer may have lost its end.
 */
static bool find_printed(const struct subject *subject, const struct phrases *phrases,
                         const struct phrase *phrase, uint64_t *budget)
{
    bool is_whole = phrase->is_certain && !phrase->goes_on && !wording_has_gaps(phrase->wording);
    if (is_whole && (phrase->is_told || !phrases->file))
        return set_message(subject->crash, phrase->whole, "arguments");
    const char *held = printed_in_memory(subject, phrases, phrase, budget);
    const char *logged = printed_in_log(subject, phrases, phrase);
    if (logged && (!held || (strstr(logged, held) && strlen(logged) > strlen(held))))
        return set_message(subject->crash, logged, "log");
    if (held && is_whole && strlen(held) <= strlen(phrase->whole))
        return false;
    return set_message(subject->crash, held, "memory");
}

static void find_message(const struct subject *subject, const struct phrases *phrases,
                         uint64_t *budget)
{
    struct crash *crash = subject->crash;
    for (size_t i = 0; i < phrases->count; i++) {
        const struct phrase *phrase = &phrases->items[i];
        if (find_printed(subject, phrases, phrase, budget))
            return;
        if (!phrase->is_certain)
            continue;
        if (phrases->line && !phrase->is_told && wording_has_gaps(phrase->wording) &&
            find_printed(subject, phrases, &(struct phrase){0}, budget))
            return;
        set_message(crash, wording_shown(phrase->whole, crash->arena),
                    wording_has_gaps(phrase->whole) ? "format" : "arguments");
        return;
    }
    if (phrases->line)
        find_printed(subject, phrases, &(struct phrase){0}, budget);
}

/* A helper puts words of its own around those that it is given, as around an expression. */
static void widen_message(const struct subject *subject, const struct phrases *phrases,
                          uint64_t *budget)
{
    const char *message = crash_text(subject->crash, FACT_ABORT_MESSAGE);
    if (!message || wording_letters(message) > LONG_ENOUGH || !phrases->count ||
        phrases->items[0].is_told)
        return;
    for (size_t i = phrases->spoken; i < phrases->count; i++) {
        const struct phrase *phrase = &phrases->items[i];
        if (!wording_has_gaps(phrase->wording))
            continue;
        const char *held = printed_in_memory(subject, phrases, phrase, budget);
        const char *line = held ? held : printed_in_log(subject, phrases, phrase);
        if (line && strstr(line, message) && strlen(line) > strlen(message)) {
            set_message(subject->crash, line, held ? "memory" : "log");
            return;
        }
    }
}

/* Lines move with every edit, and folders with every build. */
static const char *without_places(const char *wording, struct arena *arena)
{
    SCOPED(text_free) struct text out = {0};
    while (*wording) {
        size_t length = strcspn(wording, " ()[]\"',");
        bool is_place = is_source_place(arena_substring(arena, wording, length));
        text_add_bytes(&out, is_place ? "..." : wording, is_place ? strlen("...") : length);
        wording += length;
        if (*wording)
            text_add_char(&out, *wording++);
    }
    return text_copy(&out, arena);
}

static const struct phrase *first_certain(const struct phrases *phrases)
{
    for (size_t i = 0; i < phrases->count; i++)
        if (phrases->items[i].is_certain)
            return &phrases->items[i];
    return NULL;
}

/* Once a helper is inlined, its words and its caller's cannot be told apart. None is inlined that
 * takes a format or is exported, and a nameless caller is known within one build only. */
static bool is_same_in_every_build(const struct subject *subject, const struct fatal_chain *chain,
                                   const struct phrases *phrases, const struct phrase *phrase)
{
    if (phrase->is_told)
        return true;
    if (chain->speaker == chain->count || phrase >= phrases->items + phrases->spoken)
        return false;
    const struct link *speaker = &chain->links[chain->speaker], *helper = speaker - 1;
    if (!is_present(speaker->frame->function))
        return true;
    if (!chain->speaker || !helper->is_program || speaker->innermost->fatal_helper == TRUTH_TRUE)
        return false;
    struct module *module = subject->stack->frames[helper->physical].module;
    return phrase->is_format || module != subject->stack->frames[speaker->physical].module ||
           symtab_exports(module, helper->frame->symbol);
}

void provide_fatal(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct thread *thread = crash_thread(crash);
    if (!thread || thread->fault_frame >= thread->frame_count || !subject->process->arch ||
        runtime_has_spoken(crash))
        return;
    struct fatal_chain chain = {.is_by_store = stores_to_constant(subject)};
    if (!chain.is_by_store && !stopped_itself(crash))
        return;
    fatal_chain_find(subject, &chain);
    const struct phrases phrases = phrases_of(subject, &chain);
    const struct phrase *certain = first_certain(&phrases);
    if (chain.is_by_store) {
        bool has_words = certain && (phrases.file || !is_isolated_path(subject));
        if (!has_words && subject->fault->address != 1)
            return;
        crash_set_bool(crash, FACT_ABORT_BY_STORE, true);
    }
    fatal_chain_mark(&chain);
    uint64_t budget = LIMIT_SEARCH_SIZE;
    find_message(subject, &phrases, &budget);
    widen_message(subject, &phrases, &budget);
    if (certain && certain->fixed && is_same_in_every_build(subject, &chain, &phrases, certain))
        crash_set_text(crash, FACT_ABORT_WORDING,
                       without_places(wording_shown(certain->fixed, crash->arena), crash->arena));
    if (phrases.line)
        crash_set_text(
            crash, FACT_ABORT_PLACE,
            arena_format(crash->arena, "%s:%" PRIu64, path_basename(phrases.file), phrases.line));
    if (chain.may_be_shared && !phrases.spoken)
        crash_set_bool(crash, FACT_ABORT_SHARED, true);
}
