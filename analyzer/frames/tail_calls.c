#include "frames/tail_calls.h"

#include "base/limits.h"
#include "code/call.h"
#include "code/origin.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "values/code_place.h"

enum {
    MOST_EXITS = 64, /* of one function */
    MOST_FUNCTIONS_SEARCHED = 32,
};

#define LARGEST_FUNCTION KIB(16)

struct module_kind {
    const char *module; /* the name that `is_runtime` was asked of */
    bool is_runtime;
};

/* How well a jump explains the frame that was found below it. */
enum fit { FIT_NONE, FIT_POSSIBLE, FIT_SAME_LIBRARY, FIT_EXACT };

struct search {
    const struct subject *subject;
    struct code_address callee;
    unsigned functions_left;
};

struct code_address frame_point(const struct subject *subject, size_t physical)
{
    const struct physical_frame *frame = &subject->stack->frames[physical];
    return (struct code_address){frame->module, physical_frame_address(frame),
                                 arch_is_thumb(subject->process->arch, &frame->registers)};
}

bool module_is_program(const struct subject *subject, struct module *module)
{
    if (!module || module->is_jit || !module_image(module))
        return false;
    static const struct image_key key = {.size = sizeof(struct module_kind)};
    struct module_kind *cache = image_work(module_image(module), &key);
    if (!string_equal(cache->module, module->name)) {
        cache->module = arena_string(module_image(module)->arena, module->name);
        cache->is_runtime = module_is_runtime(subject->symbols, module);
    }
    return !cache->is_runtime;
}

static bool is_in_plt(struct code_address at)
{
    return at.module && symtab_is_in_plt(at.module, at.address);
}

/* Sees through a stub of the PLT. The module is NULL where the stub does not show its target. */
static struct code_address beyond_plt(struct code_address to)
{
    if (!is_in_plt(to))
        return to;
    struct code_address beyond = call_beyond_stub(to.module->process, to);
    return beyond.address == to.address ? (struct code_address){0} : beyond;
}

/* The first jump out of a function from `*index` on, which is moved past it; or NULL. */
static const struct operation *next_exit(const struct function *function, size_t *index)
{
    while (*index < function->count) {
        const struct operation *jump = &function->operations[(*index)++];
        if (jump->kind != INSTRUCTION_RETURN && operation_leaves(jump))
            return jump;
    }
    return NULL;
}

/* Memory may have changed since the call, so only the very start of a function is believed. */
static struct code_address computed_destination(struct process *process,
                                                const struct physical_frame *frame)
{
    struct code_address to = origin_callee(process, &frame->registers);
    struct part_range parts[MOST_PARTS];
    bool is_start = function_parts(to, NULL, parts) && parts->start + to.module->bias == to.address;
    return is_start ? to : (struct code_address){0};
}

/* Clones and cold parts go by their function's name. */
static bool in_one_function(struct code_address a, struct code_address b)
{
    if (!a.module || a.module != b.module)
        return false;
    const struct code_place *first = code_place_at(a.module, a.address);
    const struct code_place *second = code_place_at(b.module, b.address);
    if (!first || !second || !first->has_start || !second->has_start)
        return false;
    return first->start == second->start ||
           (first->function && string_equal(first->function, second->function));
}

/* NOLINTBEGIN(misc-no-recursion): bounded by MOST_TAIL_CALLS. */
static enum fit best_fit(struct search *search, struct code_address function, unsigned depth);

static enum fit fit_of(struct search *search, struct code_address from,
                       const struct operation *jump, unsigned depth)
{
    struct code_address to = beyond_plt(operation_destination(jump, from.module));
    if (!to.module) {
        if (is_in_plt(operation_destination(jump, from.module)))
            return search->callee.module != from.module ? FIT_SAME_LIBRARY : FIT_NONE;
        return FIT_POSSIBLE;
    }
    if (in_one_function(to, search->callee))
        return FIT_EXACT;
    if (!module_is_program(search->subject, to.module))
        return to.module == search->callee.module ? FIT_SAME_LIBRARY : FIT_NONE;
    return best_fit(search, to, depth + 1);
}

static enum fit best_fit(struct search *search, struct code_address function, unsigned depth)
{
    if (depth >= MOST_TAIL_CALLS || search->functions_left == 0)
        return FIT_NONE;
    search->functions_left--;
    const struct function *code = function_within(function, NULL, LARGEST_FUNCTION);
    const struct operation *jump;
    enum fit best = FIT_NONE;
    for (size_t i = 0, exits = 0; exits < MOST_EXITS && (jump = next_exit(code, &i)); exits++) {
        enum fit fit = fit_of(search, function, jump, depth);
        best = fit > best ? fit : best;
    }
    return best;
}
/* NOLINTEND(misc-no-recursion) */

static struct tail_call frames_at(const struct subject *subject, struct code_address function,
                                  const struct operation *jump)
{
    struct tail_call call = {.jump = function};
    call.jump.address = jump->address + jump->size - 1 + function.module->bias;
    call.frames =
        symbolize_address(subject->process, call.jump.address, subject->symbols, &call.frame_count);
    return call;
}

/* Either of two jumps may have been taken: keeps only the frames that they have in common. */
static void keep_common(struct tail_call *call, const struct tail_call *rival)
{
    size_t common = 0;
    while (common < call->frame_count && common < rival->frame_count) {
        struct frame *ours = &call->frames[call->frame_count - 1 - common];
        const struct frame *theirs = &rival->frames[rival->frame_count - 1 - common];
        if (common > 0 && !string_equal(ours->function, theirs->function))
            break;
        common++;
        if (ours->line != theirs->line)
            ours->line = ours->column = 0;
    }
    size_t dropped = call->frame_count - common;
    call->frames += dropped;
    call->frames_dropped += dropped;
    call->frame_count = common;
}

/* Finds the jump by which `*function` left, and moves on to where that leads, if it is certain. */
static bool follow(struct search *search, struct code_address *function, unsigned depth,
                   struct tail_call *call)
{
    const struct function *code = function_within(*function, NULL, LARGEST_FUNCTION);
    const struct operation *jump;
    enum fit best = FIT_NONE;
    struct code_address next = {0};
    for (size_t i = 0, exits = 0; exits < MOST_EXITS && (jump = next_exit(code, &i)); exits++) {
        search->functions_left = MOST_FUNCTIONS_SEARCHED;
        enum fit fit = fit_of(search, *function, jump, depth);
        if (fit == FIT_NONE || fit < best)
            continue;
        struct tail_call found = frames_at(search->subject, *function, jump);
        struct code_address to = beyond_plt(operation_destination(jump, function->module));
        if (fit > best) {
            best = fit;
            *call = found;
            next = to;
            continue;
        }
        keep_common(call, &found);
        if (to.address != next.address)
            next.module = NULL;
    }
    *function = next;
    return best != FIT_NONE;
}

size_t tail_calls_find(const struct subject *subject, size_t caller, bool thorough,
                       struct tail_call calls[MOST_TAIL_CALLS])
{
    const struct physical_frame *frame = &subject->stack->frames[caller];
    if (frame->interrupted || frame->signal_frame || frame->guessed ||
        !module_is_program(subject, frame->module))
        return 0;
    struct search search = {.subject = subject, .callee = frame_point(subject, caller - 1)};
    struct call call = call_of_frame(subject->process, &frame->registers);
    struct code_address function = beyond_plt(call.target);
    if (call.kind == CALL_INDIRECT && !call.has_slot && thorough)
        function = computed_destination(subject->process, frame);
    unsigned count = 0;
    while (count < MOST_TAIL_CALLS && !in_one_function(function, search.callee) &&
           module_is_program(subject, function.module) &&
           follow(&search, &function, count, &calls[count]))
        count++;
    return count;
}
