#include "frames/fatal_chain.h"

#include "code/call.h"
#include "frames/conduct.h"
#include "frames/tail_calls.h"
#include "names/clone.h"
#include "names/wording.h"
#include "process/symtab.h"

#define LARGEST_LINK KIB(64)

static bool is_in(const struct subject *subject, const char *set, const struct frame *frame)
{
    return subject->knowledge->in_set(subject->knowledge->rules, set, frame);
}

/* A piece that the compiler moved out of a function has no way back either, and in a stripped file
 * only this tells it from a function: nothing calls it. */
static bool is_whole_function(const struct subject *subject, const struct link *link,
                              const struct function *function)
{
    if (is_present(link->frame->symbol))
        return !symbol_is_split_off(link->frame->symbol);
    if (link->physical + 1 == subject->stack->frame_count)
        return false;
    struct process *process = subject->process;
    struct call call =
        call_of_frame(process, &subject->stack->frames[link->physical + 1].registers);
    return call.kind == CALL_DIRECT &&
           call_beyond_stub(process, call.target).address ==
               function->entry + subject->stack->frames[link->physical].module->bias;
}

/* A server's main loop has no way back either. */
static bool is_straight(const struct conduct *conduct)
{
    return conduct->known && !conduct->calls_in_loop && conduct->branches <= 2 + conduct->calls / 2;
}

static void read_code(const struct subject *subject, struct link *link)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct code_address point = frame_point(subject, link->physical);
    struct usual_path path =
        usual_path_of(function_within(point, NULL, LARGEST_LINK), point, scratch);
    struct conduct conduct = conduct_of(&path, NULL);
    link->words = call_words_of(subject, link->physical);
    link->never_returns =
        conduct.known && !conduct.has_usual_path && is_whole_function(subject, link, path.function);
    link->has_usual_path = conduct.known && conduct.has_usual_path;
    link->only_calls_on =
        conduct.known && conduct.calls <= 1 && is_whole_function(subject, link, path.function);
    link->has_way_out = conduct.known && !conduct.never_returns;
    link->is_straight = is_straight(&conduct);
}

/* A stripped function seems to make a tail call of the piece that was moved out of it. If all its
 * ways lead there, the two are one function that has no way back. */
static void join_piece(const struct subject *subject, struct link *link, struct link *piece)
{
    if (piece->has_way_out || !piece->is_straight)
        return;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const struct code_address end = frame_point(subject, piece->physical);
    const struct code_address jump = {end.module, link->frame->pc - 1, end.mode};
    const struct function *moved = function_within(end, NULL, LARGEST_LINK);
    const struct usual_path path =
        usual_path_of(function_within(jump, NULL, LARGEST_LINK), jump, scratch);
    const struct conduct conduct = conduct_of(&path, NULL);
    if (!is_straight(&conduct))
        return;
    for (size_t i = 0; i < path.function->count; i++) {
        const struct operation *way = &path.function->operations[i];
        if (operation_leaves(way) &&
            !(way->has_target && function_operation(moved, operation_target(way, end.module))))
            return;
    }
    piece->never_returns = link->never_returns = true;
}

static void read_frame(const struct subject *subject, struct frame *frame, struct link *link)
{
    const struct known_call *known = subject->knowledge->call_of(subject->knowledge->rules, frame);
    bool is_told = (known && known->says) || is_in(subject, "helper.fatal", frame);
    if (known && known->says) {
        link->known = known;
        link->is_known_itself = !frame->inlined || frame->tail_call;
        frame->fatal_helper = TRUTH_TRUE;
    }
    link->innermost = link->innermost ? link->innermost : frame;
    link->is_marked = is_told || frame->fatal_helper == TRUTH_TRUE;
    link->frame = frame;
}

static bool ends_tail_call(const struct frame *frame)
{
    return frame->tail_call && !frame[1].tail_call;
}

static void read_links(const struct subject *subject, struct fatal_chain *chain)
{
    const struct thread *thread = crash_thread(subject->crash);
    struct link link = {0};
    for (size_t i = thread->fault_frame; i < thread->frame_count && chain->count < CHAIN_REACH;
         i++) {
        struct frame *frame = &thread->frames[i];
        if (frame->signal_frame || frame->guessed ||
            (thread->elided_count && i >= thread->elided_at))
            return;
        read_frame(subject, frame, &link);
        if (frame->inlined && !ends_tail_call(frame))
            continue;
        link.physical = frame->physical;
        link.is_program = module_is_program(subject, frame_point(subject, link.physical).module) &&
                          !frame->linked_runtime && !is_in(subject, "runtime.function", frame);
        link.is_tail_call = frame->tail_call;
        if (link.is_program && !link.is_tail_call)
            read_code(subject, &link);
        else if (link.is_program && chain->count && !is_present(frame->symbol))
            join_piece(subject, &link, &chain->links[chain->count - 1]);
        chain->links[chain->count++] = link;
        link = (struct link){0};
    }
}

const struct call_step *fatal_own_call(const struct link *link)
{
    return link->words.step_count ? &link->words.steps[link->words.step_count - 1] : NULL;
}

static bool has_format(const struct call_step *step)
{
    for (size_t i = 0; step && i < step->texts.count; i++) {
        const char *text = step->texts.items[i];
        if (wording_is_format(text) && (strchr(text, ' ') || string_equal(text, "%s")))
            return true;
    }
    return false;
}

static bool has_sentence(const struct call_step *step)
{
    for (size_t i = 0; step && i < step->texts.count; i++)
        if (strchr(step->texts.items[i], ' '))
            return true;
    return false;
}

static bool says_something(const struct link *link)
{
    for (size_t i = 0; i < link->words.step_count; i++) {
        const struct call_step *step = &link->words.steps[i];
        if (has_format(step) ||
            ((step->prints || step == fatal_own_call(link)) && has_sentence(step)))
            return true;
    }
    return link->words.file != NULL;
}

/* What lies between a helper and the end. */
struct inside {
    bool returns; /* a function of the program's that has a way back */
    bool decides; /* such a one, with words of its own: it found the error */
    bool places;  /* and those name its place in the source */
};

static bool is_sure_helper(const struct link *link, const struct link *caller, struct inside inside)
{
    const struct call_step *call = fatal_own_call(caller);
    bool is_placed = call && caller->words.placing == call;
    if (link->known)
        return true;
    if (!link->is_program || inside.places)
        return false;
    if (has_format(call) || (is_placed && has_sentence(call)))
        return !inside.decides || link->never_returns;
    if (is_placed)
        return link->never_returns || !inside.returns;
    /* A logger's object is made with the place, and its destructor ends the process. */
    return caller->words.file && caller->words.is_conditional && link->never_returns &&
           link->is_straight;
}

/* A function that only ever aborts is a helper, unless it is the program's own and simply does so.
 * Being called with words, from outside its library or under no name tells them apart. */
static bool is_likely_helper(const struct subject *subject, const struct link *link,
                             const struct link *caller)
{
    if (!link->is_program || link->is_marked)
        return true;
    if (link->is_tail_call)
        return link->never_returns || (caller && has_sentence(fatal_own_call(caller)));
    if (link->has_way_out && says_something(link))
        return false;
    if (!caller || !link->never_returns || !link->is_straight || link->frame->path)
        return caller && link->never_returns && link->is_straight && !says_something(link) &&
               caller->words.is_conditional && says_something(caller);
    struct module *module = subject->stack->frames[link->physical].module;
    return !is_present(link->frame->symbol) || symtab_exports(module, link->frame->symbol) ||
           (caller->words.is_conditional && says_something(caller));
}

void fatal_chain_mark(const struct fatal_chain *chain)
{
    for (const struct link *link = chain->links; link < chain->links + chain->speaker; link++) {
        for (struct frame *frame = link->innermost; link->is_program && frame <= link->frame;
             frame++) {
            frame->fatal_helper = TRUTH_TRUE;
            frame->thin = TRUTH_FALSE;
        }
    }
}

/* A library's exported function that calls abort() with no word of why, and whose source is not at
 * hand, is as likely to act for its callers as not. */
static bool may_be_shared(const struct subject *subject, const struct fatal_chain *chain)
{
    if (chain->speaker == chain->count)
        return false;
    const struct link *link = &chain->links[chain->speaker];
    return !link->frame->path &&
           !(link > chain->links && link[-1].is_program && link->words.file) &&
           symtab_exports(subject->stack->frames[link->physical].module, link->frame->symbol);
}

void fatal_chain_find(const struct subject *subject, struct fatal_chain *chain)
{
    read_links(subject, chain);
    struct inside inside = {0};
    for (size_t i = 0; i < chain->count; i++) {
        const struct link *link = &chain->links[i];
        const struct link *caller = i + 1 < chain->count ? link + 1 : NULL;
        bool is_sure = caller && is_sure_helper(link, caller, inside);
        /* A helper that is known by name cuts what it called, but not a function that decided. */
        bool is_named = link->is_program && link->is_marked && !inside.decides;
        if (is_sure || is_named ||
            (chain->speaker == i && is_likely_helper(subject, link, caller))) {
            chain->speaker = i + 1;
            inside = (struct inside){0};
        } else if (link->is_program && !link->never_returns) {
            inside.returns = true;
            inside.decides |= says_something(link);
            inside.places |= link->words.file != NULL;
        }
    }
    chain->may_be_shared = may_be_shared(subject, chain);
}
