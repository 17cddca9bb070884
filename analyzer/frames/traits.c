/* Recognises, near the fault, the functions that act for their callers: thin wrappers, and helpers
 * that end the process. An optimiser can make any function small, or prove that it always crashes,
 * so where there is DWARF the declaration leads and the code only confirms. */
#include <elf.h>

#include "base/limits.h"
#include "code/call.h"
#include "frames/call_words.h"
#include "frames/conduct.h"
#include "frames/merged_calls.h"
#include "frames/prototype.h"
#include "frames/tail_calls.h"
#include "names/clone.h"
#include "process/symtab.h"
#include "values/code_place.h"

enum {
    FRAMES_EXAMINED = 16,  /* physical ones, from the fault */
    ORDINARY_EXAMINED = 2, /* the first may be in a frame set of the user's */
    CALLERS_COMPLETED = 2, /* beyond the first of those, with the tail calls between them */
    HELPER_CALLS = 32,     /* building an exception's message takes many */
    WRAPPER_CALLS = 4,     /* measure, allocate, give up if that failed, copy */
    STRING_CALLS = 2,      /* make a std::string, and pass it */
    MESSAGE_NUMBERS = 3,   /* that come with one: a condition, a code and a line */
    WRAPPER_OPERATIONS = 24,
    STARTUP_CODE_SIZE = 256, /* that glibc has before __libc_start_main, to call main() */
    ABORT_DEPTH = 4,         /* of abort() below the system call that it makes */
};

#define LARGEST_HELPER KIB(2) /* with no DWARF to suggest that it is one */

/* When a function that ends the process counts as doing so for its caller. */
enum helper_when {
    HELPER_NEVER,
    HELPER_ALWAYS,
    HELPER_IF_IT_THROWS,
    HELPER_IF_IT_ABORTS,   /* itself, and not by an assertion, an exception or another helper */
    HELPER_IF_IT_ENDS,     /* the same, but it may also trap or throw */
    HELPER_IF_GIVEN_WORDS, /* by its caller's code */
};

/* What a function is, given that it crashed at one address. */
struct role {
    enum truth never_returns;
    enum helper_when gives_up;
    enum helper_when gives_up_with_words; /* if its caller hands it a message */
    enum wording least_words;             /* for HELPER_IF_GIVEN_WORDS */
    bool wraps;                           /* the call that crashed */
    bool wraps_a_copy;                    /* which the compiler may have expanded in place */
    bool wraps_release;                   /* if the allocator is what aborted */
    bool takes_block;                     /* a void pointer */
    bool may_be_callback;                 /* it takes one void pointer, as its context */
    bool forwards;                        /* its one pointer, and does nothing else */
};

struct roles {
    struct role *items; /* one for each function at the address, innermost first */
    size_t count;
};

static bool takes_nothing(const struct prototype *prototype)
{
    return prototype->blocks + prototype->texts + prototype->records + prototype->numbers == 0;
}

static bool takes_only_a_number(const struct prototype *prototype)
{
    return prototype->numbers == 1 && !prototype->returns_value &&
           prototype->blocks + prototype->texts + prototype->records == prototype->is_method;
}

static bool may_give_up(const struct prototype *prototype)
{
    return prototype->never_returns || prototype->texts || takes_only_a_number(prototype) ||
           prototype->takes_condition;
}

static enum helper_when gives_up(const struct prototype *prototype, const struct conduct *conduct,
                                 bool takes_message)
{
    if (prototype->texts && prototype->variadic)
        return HELPER_ALWAYS;
    /* A thread's main loop is declared in the same way, but has decisions to make. */
    if (prototype->never_returns)
        return takes_message || conduct->branches <= 2 + conduct->calls / 4 ? HELPER_ALWAYS
                                                                            : HELPER_IF_IT_THROWS;
    if (conduct->usual_calls || conduct->calls > HELPER_CALLS)
        return HELPER_NEVER;
    bool is_bare_check =
        prototype->takes_condition ||
        (takes_only_a_number(prototype) && conduct->calls == 1 && !conduct->writes_global);
    bool checks = (is_bare_check && conduct->has_usual_path) ||
                  (prototype->starts_with_value && takes_message);
    if (checks && !takes_message && !prototype->takes_condition)
        return HELPER_IF_IT_ABORTS;
    if (checks && prototype->records <= 1)
        return HELPER_ALWAYS;
    if (conduct->usual_branches)
        return HELPER_NEVER;
    if (takes_message)
        return HELPER_ALWAYS;
    bool takes_only_a_report = may_give_up(prototype) &&
                               prototype->records == prototype->is_method &&
                               !(takes_only_a_number(prototype) && conduct->calls <= 1);
    return conduct->known && takes_only_a_report ? HELPER_IF_IT_ABORTS : HELPER_NEVER;
}

/* It either has no way back, or is a logger whose highest level is fatal. */
static bool reports_and_stops(const struct prototype *prototype, const struct conduct *conduct)
{
    if (prototype->returns_value || !prototype->texts)
        return false;
    return (prototype->starts_with_value && prototype->numbers && !prototype->records) ||
           (conduct->never_returns && conduct->branches <= conduct->calls / 4);
}

static bool may_wrap(const struct prototype *prototype, bool in_library)
{
    unsigned pointers = prototype->blocks + prototype->texts + prototype->records;
    return !prototype->never_returns && pointers > 0 && pointers + prototype->numbers <= 5 &&
           (prototype->blocks || !prototype->records ||
            (in_library && pointers + prototype->numbers == 1));
}

static bool wraps(const struct prototype *prototype, const struct conduct *conduct)
{
    if (prototype->blocks)
        return conduct->calls <= WRAPPER_CALLS && (prototype->numbers || !conduct->follows_pointer);
    if (prototype->records)
        return false;
    if (conduct->calls > 1)
        return prototype->returns_pointer && conduct->calls <= WRAPPER_CALLS;
    return prototype->texts > 1 || !(conduct->follows_pointer || conduct->writes_global);
}

static struct role declared_role(const struct prototype *prototype, const struct conduct *conduct)
{
    bool may_take_message = prototype->texts && prototype->numbers <= MESSAGE_NUMBERS;
    struct role role = {.gives_up = gives_up(prototype, conduct, false),
                        .gives_up_with_words = gives_up(prototype, conduct, may_take_message)};
    if (role.gives_up_with_words != HELPER_ALWAYS && reports_and_stops(prototype, conduct))
        role.gives_up_with_words = HELPER_IF_IT_ENDS;
    /* A short std::string is built from numbers in the code, so its words cannot be seen. */
    if (prototype->takes_string_object && conduct->never_returns)
        role.gives_up = role.gives_up_with_words;
    if (prototype->never_returns || conduct->never_returns ||
        (takes_nothing(prototype) && conduct->known && !conduct->has_usual_path))
        role.never_returns = TRUTH_TRUE;
    if (!may_wrap(prototype, true))
        return role;
    role.wraps = wraps(prototype, conduct);
    role.takes_block = prototype->blocks > 0;
    role.may_be_callback = prototype->blocks == 1;
    role.wraps_a_copy = role.wraps && conduct->known && !conduct->calls &&
                        prototype->numbers == 1 && prototype->blocks + prototype->texts == 2;
    role.wraps_release = conduct->calls <= (prototype->blocks ? WRAPPER_CALLS : 1);
    role.forwards = conduct->calls == 1 && !conduct->follows_pointer && !conduct->writes_global;
    return role;
}

/* A part that the compiler split off, as in f.cold or f.part.0, does less than its function. */
static bool is_whole_function(struct code_address point)
{
    const struct code_place *place = code_place_at(point.module, point.address);
    return !place->symbol || !symbol_is_split_off(place->symbol);
}

static struct role role_from_code(struct code_address point, struct arena *scratch)
{
    struct usual_path path =
        usual_path_of(function_within(point, NULL, LARGEST_HELPER), point, scratch);
    struct conduct conduct = conduct_of(&path, NULL);
    if (!conduct.known)
        return (struct role){0};
    bool is_whole = is_whole_function(point);
    bool is_small = is_whole && conduct.operations <= WRAPPER_OPERATIONS && !conduct.passes_global;
    bool forwards = is_small && conduct.calls == 1;
    bool stores_result = conduct.writes_global && !conduct.reads_global;
    return (struct role){
        .never_returns = is_whole ? truth_of(conduct.never_returns) : TRUTH_UNKNOWN,
        .gives_up = conduct.calls <= HELPER_CALLS ? HELPER_IF_GIVEN_WORDS : HELPER_NEVER,
        .least_words = conduct.usual_calls ? WORDING_FORMAT : WORDING_SENTENCE,
        .wraps = forwards && !conduct.follows_pointer && !stores_result,
        /* An allocator's callback chooses between realloc() and free(). */
        .wraps_release = forwards || (is_small && conduct.calls == 2 && conduct.branches &&
                                      !conduct.follows_pointer),
    };
}

static void read_roles(struct code_address point, bool in_library, struct roles *roles,
                       struct arena *arena)
{
    SCOPED(arena_close) struct arena *scratch = arena_open();
    Dwarf_Die scopes[MOST_SCOPES];
    size_t count = symbolize_scopes(point.module, point.address, scopes, MOST_SCOPES);
    roles->count = larger_of(count, 1);
    roles->items = ARENA_ARRAY(arena, struct role, roles->count);
    if (count == 0)
        roles->items[0] = role_from_code(point, scratch);

    struct usual_path path = {0};
    for (size_t i = 0; i < count && count < MOST_SCOPES; i++) {
        struct prototype prototype = prototype_read(point.module, &scopes[i]);
        if (!(in_library && (may_give_up(&prototype) || takes_nothing(&prototype))) &&
            !may_wrap(&prototype, in_library))
            continue;
        if (!path.function)
            path = usual_path_of(function_within(point, &scopes[count - 1], LARGEST_HOST), point,
                                 scratch);
        struct conduct conduct = conduct_of(&path, i + 1 < count ? &scopes[i] : NULL);
        if (conduct.known)
            roles->items[i] = declared_role(&prototype, &conduct);
    }
}

static const struct roles *roles_at(struct code_address point, bool in_library)
{
    static const struct image_key keys[2] = {{.size = sizeof(struct map)},
                                             {.size = sizeof(struct map)}};
    struct map *known = image_work(module_image(point.module), &keys[in_library]);
    struct roles *roles = map_get(known, point.address - point.module->bias);
    if (!roles) {
        struct arena *arena = module_image(point.module)->arena;
        roles = ARENA_NEW(arena, struct roles);
        read_roles(point, in_library, roles, arena);
        map_put(known, point.address - point.module->bias, roles, arena);
    }
    return roles;
}

struct examination {
    const struct subject *subject;
    bool aborted;
    bool deliberate;        /* it aborted or trapped */
    bool in_library;        /* it was deliberate, or the fault is in the runtime */
    bool in_copy;           /* the fault is in an instruction that stands for memcpy or its kin */
    bool is_in_code;        /* the fault is, so no wrapper is to blame for a bad jump */
    uint64_t runtime_start; /* in a static executable; or 0 */
    bool is_static;         /* the runtime is part of the program */
    unsigned ordinary;      /* how many ordinary functions have been met */
    unsigned callers;       /* and how many physical frames since the first */
    const struct module *refusing; /* where the first of them is */
    bool after_helper;             /* the last frame was a fatal helper */
    struct frame *done;            /* the thread's frames so far, with tail calls put back */
    size_t done_count;
    size_t fault_frame;
};

/* The frames at one address. */
struct site {
    struct code_address point;
    const struct code_address *caller; /* may be NULL */
    struct frame *frames;
    size_t frame_count;
    size_t first_role;
};

/* An inlined function's words are loaded in its own code, and a std::string is made before the
 * call. */
static bool is_given_words(const struct examination *examination, const struct site *site,
                           const struct frame *frame)
{
    bool is_inlined = frame->inlined && !frame->tail_call;
    size_t physical = frame->physical + !frame->inlined;
    if (physical >= examination->subject->stack->frame_count)
        return false;
    if (!is_inlined && site->caller && call_wording(*site->caller) != WORDING_NONE)
        return true;
    const struct call_words words = call_words_of(examination->subject, physical);
    size_t reach = is_inlined ? words.step_count : smaller_of(words.step_count, STRING_CALLS);
    for (size_t i = words.step_count - reach; i < words.step_count; i++)
        for (size_t j = 0; j < words.steps[i].texts.count; j++)
            if (strchr(words.steps[i].texts.items[j], ' ') &&
                (is_inlined || !words.steps[i].prints))
                return true;
    return false;
}

/* A thread's function or a callback takes a void pointer too, but acts for nobody. */
static bool is_called_back(const struct subject *subject, const struct frame *frame)
{
    return !frame->inlined && frame->physical + 1 < subject->stack->frame_count &&
           call_of_frame(subject->process, &subject->stack->frames[frame->physical + 1].registers)
                   .kind == CALL_INDIRECT;
}

static bool is_fatal_helper(const struct examination *examination, const struct site *site,
                            const struct role *role, const struct frame *frame)
{
    const struct crash *crash = examination->subject->crash;
    bool throws = crash_text(crash, FACT_EXCEPTION_TYPE) != NULL;
    /* Another module's code made the decision, so a text passed here was only data. */
    if (examination->refusing && examination->refusing != site->point.module)
        return false;
    enum helper_when when = examination->deliberate ? role->gives_up : HELPER_NEVER;
    if (examination->deliberate && role->gives_up_with_words != HELPER_NEVER &&
        role->gives_up_with_words != when && is_given_words(examination, site, frame))
        when = role->gives_up_with_words;
    switch (when) {
    case HELPER_ALWAYS:
        return true;
    case HELPER_IF_IT_THROWS:
        return throws;
    case HELPER_IF_IT_ABORTS:
        return examination->aborted && !throws && !examination->after_helper &&
               !examination->ordinary && !crash_holds(crash, FACT_TERMINATE_CALLED) &&
               !crash_text(crash, FACT_ABORT_MESSAGE) &&
               !is_called_back(examination->subject, frame);
    case HELPER_IF_IT_ENDS:
        return !examination->after_helper && (throws || !crash_text(crash, FACT_ABORT_MESSAGE));
    case HELPER_IF_GIVEN_WORDS:
        /* One that calls a helper has words of its own, unless it hands on a whole message. */
        if (examination->after_helper && role->never_returns != TRUTH_TRUE)
            return false;
        return site->caller && call_wording(*site->caller) >= role->least_words;
    default:
        return false;
    }
}

static void apply_role(struct examination *examination, const struct site *site,
                       const struct role *role, struct frame *frame)
{
    bool faulted = examination->done_count == examination->fault_frame;
    bool is_helper = is_fatal_helper(examination, site, role, frame);
    bool is_thin = faulted ? role->wraps_a_copy || (role->wraps && examination->in_copy)
                           : role->wraps || (role->wraps_release && examination->aborted) ||
                                 (role->forwards && examination->in_library);
    if (frame->never_returns == TRUTH_UNKNOWN)
        frame->never_returns = role->never_returns;
    frame->fatal_helper = truth_of(is_helper);
    const bool only_frees =
        role->forwards && examination->aborted; /* as an allocator's hook does */
    is_thin =
        is_thin && examination->is_in_code &&
        (only_frees || !role->may_be_callback || !is_called_back(examination->subject, frame));
    if (is_thin && !is_helper && role->takes_block)
        frame->untyped = TRUTH_TRUE;
    frame->thin = truth_of(is_thin && !is_helper);
    examination->after_helper = is_helper;
    bool may_be_runtime = frame->linked_runtime || (examination->is_static && !frame->path) ||
                          (frame->function && (frame->function[0] == '_' ||
                                               string_starts_with(frame->function, "std::")));
    examination->ordinary += !is_helper && !is_thin && !may_be_runtime;
    if (examination->ordinary && !examination->refusing)
        examination->refusing = site->point.module;
}

static bool is_linked_runtime(const struct examination *examination, const struct frame *frame,
                              const struct module *module, uint64_t address)
{
    return examination->runtime_start && (!frame->path || frame->extra_source) &&
           module == examination->subject->process->executable &&
           address >= examination->runtime_start;
}

static void add_site(struct examination *examination, const struct site *site, bool examine)
{
    const struct subject *subject = examination->subject;
    bool has_roles = examine && module_is_program(subject, site->point.module);
    const struct roles *roles = has_roles ? roles_at(site->point, examination->in_library) : NULL;
    for (size_t i = 0; i < site->frame_count; i++) {
        struct frame frame = site->frames[i];
        frame.linked_runtime =
            is_linked_runtime(examination, &frame, site->point.module, site->point.address);
        if (roles && site->first_role + i < roles->count)
            apply_role(examination, site, &roles->items[site->first_role + i], &frame);
        *ARENA_PUSH(subject->process->arena, examination->done, examination->done_count) = frame;
    }
}

/* They have no place on the stack of their own, and so are marked as inlined into their caller. */
static void add_tail_calls(struct examination *examination, size_t physical, bool thorough,
                           bool examine)
{
    const struct subject *subject = examination->subject;
    struct code_address caller = frame_point(subject, physical);
    struct tail_call calls[MOST_TAIL_CALLS];
    for (size_t i = tail_calls_find(subject, physical, thorough, calls); i-- > 0;) {
        for (size_t j = 0; j < calls[i].frame_count; j++) {
            struct frame *frame = &calls[i].frames[j];
            frame->pc++;
            frame->offset++;
            frame->inlined = true;
            frame->tail_call = true;
            frame->trust = subject->stack->frames[physical].trust;
            frame->physical = physical;
        }
        struct site site = {calls[i].jump, i ? &calls[i - 1].jump : &caller, calls[i].frames,
                            calls[i].frame_count, calls[i].frames_dropped};
        add_site(examination, &site, examine);
    }
}

/* Where the site's call is shared by several paths, gives it the frames of the one that ran. */
static void follow_true_path(const struct subject *subject, size_t physical, struct site *site)
{
    if (!module_is_program(subject, site->point.module) ||
        !merged_call_resolve(&site->point, &subject->stack->frames[physical]))
        return;
    struct frame whole = site->frames[site->frame_count - 1];
    site->frames = symbolize_address(subject->process, site->point.address, subject->symbols,
                                     &site->frame_count);
    for (size_t i = 0; i < site->frame_count; i++) {
        struct frame *frame = &site->frames[i];
        frame->pc = whole.pc;
        frame->offset = whole.offset;
        frame->physical = physical;
        frame->trust = whole.trust;
        frame->guessed = whole.guessed;
        frame->has_cfi = whole.has_cfi;
    }
    site->frames[site->frame_count - 1].args = whole.args;
    site->frames[site->frame_count - 1].arg_count = whole.arg_count;
}

/* Adds the frames of one physical frame, which begin at `first`, and returns how many there are. */
static size_t add_physical_frame(struct examination *examination, const struct thread *thread,
                                 size_t first)
{
    const struct subject *subject = examination->subject;
    const struct stack *stack = subject->stack;
    size_t physical = thread->frames[first].physical;
    struct site site = {.point = frame_point(subject, physical), .frames = &thread->frames[first]};
    while (first + site.frame_count < thread->frame_count &&
           site.frames[site.frame_count].physical == physical)
        site.frame_count++;

    struct code_address caller = {0};
    if (physical + 1 < stack->frame_count)
        caller = frame_point(subject, physical + 1);
    site.caller = module_is_program(subject, caller.module) ? &caller : NULL;

    /* What came before was a terminate handler. */
    const char *function = site.frames[site.frame_count - 1].function;
    if (examination->aborted && function && string_starts_with(function, "__cxa_")) {
        examination->ordinary = examination->callers = 0;
        examination->refusing = NULL;
    }
    bool is_near = physical >= stack->fault_frame &&
                   physical - stack->fault_frame < FRAMES_EXAMINED &&
                   examination->ordinary < ORDINARY_EXAMINED;
    bool in_cycle = crash_holds(subject->crash, FACT_STACK_EXHAUSTED);
    examination->callers += examination->ordinary > 0;
    bool may_be_in_key = physical - stack->fault_frame < FRAMES_EXAMINED &&
                         examination->callers <= CALLERS_COMPLETED;
    if (physical > stack->fault_frame && (in_cycle || may_be_in_key))
        add_tail_calls(examination, physical, may_be_in_key, is_near && !examination->ordinary);
    size_t count = site.frame_count;
    if (is_near && examination->aborted && !examination->ordinary)
        follow_true_path(subject, physical, &site);
    add_site(examination, &site, is_near);
    return count;
}

/* Whatever a helper called in order to give up is part of it. In a stripped static program that
 * goes for abort() too, which is known only as the first function that never returns. */
static void spread_helpers_inwards(const struct examination *examination, struct thread *thread)
{
    struct frame *frames = &thread->frames[thread->fault_frame];
    size_t count = smaller_of(thread->frame_count - thread->fault_frame, FRAMES_EXAMINED);
    size_t depth = examination->aborted && examination->is_static ? ABORT_DEPTH : 0;
    for (size_t i = 0; i < smaller_of(count, depth) && !frames[i].function; i++) {
        if (frames[i].never_returns != TRUTH_TRUE)
            continue;
        for (size_t j = 0; j <= i; j++)
            frames[j].fatal_helper = TRUTH_TRUE;
        break;
    }
    for (size_t i = count; i-- > 1;) {
        if (frames[i].fatal_helper == TRUTH_TRUE && frames[i - 1].never_returns == TRUTH_TRUE)
            frames[i - 1].fatal_helper = TRUTH_TRUE;
    }
}

/* Linkers put the C library after the program's own objects, and near its start the function that
 * the entry point calls. Returns 0 unless the stack bears that out, by a frame that lies before. */
static uint64_t static_runtime_start(const struct subject *subject)
{
    struct code_address entry = {.module = subject->process->executable,
                                 .address = subject->process->dump->start.entry};
    struct symbol symbol;
    if (!module_is_program(subject, entry.module) || !entry.address)
        return 0;
    const struct function *function = function_within(entry, NULL, LARGEST_HELPER);
    uint64_t start = symtab_named(entry.module, "__libc_start_main", &symbol) ? symbol.address : 0;
    for (size_t i = 0; i < function->count && !start; i++) {
        const struct operation *call = &function->operations[i];
        if (call->kind == INSTRUCTION_CALL && call->has_target && !call->taken)
            start = call->target + entry.module->bias;
    }
    for (size_t i = subject->stack->fault_frame; i < subject->stack->frame_count; i++) {
        struct code_address at = {entry.module,
                                  .address = physical_frame_address(&subject->stack->frames[i])};
        if (!function_operation(function, at) && at.address < start &&
            start - at.address > STARTUP_CODE_SIZE)
            return start;
    }
    return 0;
}

/* A deadlock is named after where other threads wait. */
static void mark_runtime_of_other_threads(const struct examination *examination)
{
    const struct subject *subject = examination->subject;
    for (size_t i = 0; i < subject->crash->thread_count; i++) {
        struct thread *thread = &subject->crash->threads[i];
        for (size_t j = 0; j < thread->frame_count && !thread->crashed; j++) {
            struct frame *frame = &thread->frames[j];
            uint64_t address = frame->pc - 1; /* a call may be its function's last instruction */
            frame->linked_runtime = is_linked_runtime(
                examination, frame, process_module_at(subject->process, address), address);
        }
    }
}

void provide_frame_traits(const struct subject *subject)
{
    const struct crash *crash = subject->crash;
    struct thread *thread = crash_thread(crash);
    if (!thread || thread->fault_frame >= thread->frame_count || !subject->process->arch)
        return;
    struct examination examination = {
        .subject = subject,
        .aborted = crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"),
        .deliberate = crash_text_is(crash, FACT_SIGNAL_NAME, "SIGILL") ||
                      crash_text_is(crash, FACT_SIGNAL_NAME, "SIGTRAP") ||
                      crash_text_is(crash, FACT_INSTRUCTION_KIND, "trap"),
        .is_static = subject->process->dump->start.without_loader,
        .fault_frame = thread->fault_frame,
    };
    examination.deliberate |= examination.aborted;
    struct module *faulting = subject->stack->frames[subject->stack->fault_frame].module;
    examination.is_in_code = faulting && !crash_text_is(crash, FACT_FAULT_ACCESS, "execute");
    const char *instruction = crash_text(crash, FACT_INSTRUCTION_TEXT);
    examination.in_copy = instruction && string_starts_with(instruction, "rep");
    examination.in_library =
        examination.deliberate || (faulting && !module_is_program(subject, faulting));
    examination.runtime_start = examination.is_static ? static_runtime_start(subject) : 0;
    size_t inner = thread->elided_count ? thread->elided_at : thread->frame_count;
    size_t at = 0;
    while (at < inner)
        at += add_physical_frame(&examination, thread, at);
    if (thread->elided_count)
        thread->elided_at = examination.done_count;
    add_site(&examination,
             &(struct site){.frames = &thread->frames[at], .frame_count = thread->frame_count - at},
             false);
    thread->frames = examination.done;
    thread->frame_count = examination.done_count;
    spread_helpers_inwards(&examination, thread);
    if (examination.runtime_start && crash->facts[FACT_DEADLOCK_THREADS].list.count)
        mark_runtime_of_other_threads(&examination);
}
