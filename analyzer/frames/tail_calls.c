#include "frames/tail_calls.h"

#include "base/limits.h"
#include "code/origin.h"
#include "code/reading.h"
#include "frames/code_place.h"
#include "process/memory.h"

enum {
    STUB_INSTRUCTIONS = 2, /* a landing pad, and the jump */
    MOST_EXITS = 64,
    MOST_FUNCTIONS_SEARCHED = 32,
};

#define LARGEST_FUNCTION KIB(16)

/* A call, or a jump out of a function. Addresses are the file's own. */
struct tail_transfer {
    uint64_t last_byte;
    bool has_target;
    uint64_t target;
    uint64_t slot;   /* that holds the target, for a call through the GOT; or 0 */
    bool is_foreign; /* it goes through the PLT */
};

struct call {
    struct tail_transfer transfer;
    bool is_computed; /* through a register, or memory that registers address */
    struct instruction instruction;
};

struct exits {
    struct tail_transfer *items;
    size_t count;
};

/* How well a jump explains the frame that was found below it. */
enum fit { FIT_NONE, FIT_POSSIBLE, FIT_SAME_LIBRARY, FIT_EXACT };

struct search {
    const struct subject *subject;
    struct code_point callee;
    unsigned functions_left;
};

struct code_point frame_point(const struct subject *subject, size_t physical)
{
    const struct physical_frame *frame = &subject->stack->frames[physical];
    return (struct code_point){frame->module, physical_frame_address(frame),
                               arch_is_thumb(subject->process->arch, &frame->registers)};
}

bool module_is_program(const struct subject *subject, struct module *module)
{
    const struct symbol_options *options = subject->symbols;
    if (!module || module->is_jit || !module_image(module))
        return false;
    struct traits_cache *cache = traits_cache_of(module);
    if (!string_equal(cache->module, module->name)) {
        cache->module = arena_string(image_arena(module_image(module)), module->name);
        cache->is_runtime = options->is_runtime && options->is_runtime(options->data, module->name);
    }
    return !cache->is_runtime;
}

static uint64_t fixed_slot(const struct instruction *instruction)
{
    const struct memory_operand *memory = &instruction->memory[0];
    bool is_fixed = !instruction->has_target && instruction->target_register == NO_REGISTER &&
                    instruction->memory_count && memory->base == NO_REGISTER &&
                    memory->index == NO_REGISTER;
    return is_fixed ? (uint64_t)memory->displacement : 0;
}

/* Sees through a stub of the PLT, to the slot that it jumps by where that is plain. */
static struct tail_transfer transfer_to(struct code_point from, bool has_target, uint64_t target,
                                        uint64_t slot)
{
    struct module *module = from.module;
    const struct section *section =
        has_target ? image_section_at(module_image(module), target - module->bias) : NULL;
    bool is_stub = section && section->name && strstr(section->name, "plt");
    struct instruction instruction;
    struct code code = {.address = target};
    for (unsigned i = 0; is_stub && !slot && i < STUB_INSTRUCTIONS; i++) {
        if (code_decode(module->process, code, &instruction) != TRUTH_TRUE)
            break;
        slot = instruction.kind == INSTRUCTION_JUMP ? fixed_slot(&instruction) : 0;
        code.address += instruction.size;
    }
    return (struct tail_transfer){
        .last_byte = from.address - module->bias,
        .has_target = has_target && !is_stub,
        .target = target - module->bias,
        .slot = slot ? slot - module->bias : 0,
        .is_foreign = is_stub,
    };
}

/* The call whose last byte is at `point`. */
static const struct call *call_at(struct code_point point)
{
    static const unsigned sizes[] = {5, 7, 6, 4, 3, 2};
    struct module *module = point.module;
    struct map *calls = &traits_cache_of(module)->calls;
    struct call *call = map_get(calls, point.address - module->bias);
    if (call)
        return call;
    struct arena *arena = image_arena(module_image(module));
    call = ARENA_NEW(arena, struct call);
    map_put(calls, point.address - module->bias, call, arena);
    struct instruction *found = &call->instruction;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct code code = {.address = point.address + 1 - sizes[i], .thumb = point.thumb};
        if (code_decode(module->process, code, found) == TRUTH_TRUE &&
            found->kind == INSTRUCTION_CALL && found->size == sizes[i]) {
            call->transfer =
                transfer_to(point, found->has_target, found->target, fixed_slot(found));
            call->is_computed = !found->has_target && !call->transfer.slot;
            break;
        }
    }
    return call;
}

static const struct exits *exits_of(struct code_point function)
{
    struct module *module = function.module;
    struct map *known = &traits_cache_of(module)->exits;
    struct exits *exits = map_get(known, function.address - module->bias);
    if (exits)
        return exits;
    struct arena *arena = image_arena(module_image(module));
    exits = ARENA_NEW(arena, struct exits);
    map_put(known, function.address - module->bias, exits, arena);

    SCOPED(arena_close) struct arena *scratch = arena_open();
    struct body body = body_read(function, NULL, LARGEST_FUNCTION, scratch);
    for (size_t i = 0; i < body.count && exits->count < MOST_EXITS; i++) {
        const struct operation *jump = &body.operations[i];
        if (jump->kind == INSTRUCTION_RETURN || !operation_leaves(&body, jump))
            continue;
        function.address = jump->address + jump->size - 1;
        *ARENA_PUSH(arena, exits->items, exits->count) =
            transfer_to(function, jump->has_target, jump->target, jump->slot);
    }
    return exits;
}

/* Its module is NULL where that is not known. */
static struct code_point destination_of(struct code_point from,
                                        const struct tail_transfer *transfer)
{
    struct process *process = from.module->process;
    uint64_t address = transfer->target + from.module->bias;
    if (!transfer->has_target &&
        !(transfer->slot && memory_word(process, transfer->slot + from.module->bias, &address)))
        return (struct code_point){0};
    return (struct code_point){process_module_at(process, address), address, from.thumb};
}

static bool value_at_call(struct process *process, const struct physical_frame *frame,
                          const struct instruction *call, int slot, uint64_t *value)
{
    *value = 0;
    if (slot == NO_REGISTER)
        return true;
    struct registers saved = frame->registers;
    saved.known &= process->arch->callee_saved | REGISTER_BIT(process->arch->sp_register);
    struct register_origin origin =
        register_origin_find(process, saved.pc - call->size, &saved, slot);
    *value = origin.value;
    return origin.has_value;
}

/* Memory may have changed since the call, so only the very start of a function is believed. */
static struct code_point computed_destination(struct process *process,
                                              const struct physical_frame *frame,
                                              const struct instruction *call)
{
    const struct memory_operand *memory = &call->memory[0];
    uint64_t target;
    uint64_t base;
    uint64_t index;
    bool known =
        call->target_register != NO_REGISTER
            ? value_at_call(process, frame, call, call->target_register, &target)
            : value_at_call(process, frame, call, memory->base, &base) &&
                  value_at_call(process, frame, call, memory->index, &index) &&
                  memory_word(process,
                              base + index * memory->scale + (uint64_t)memory->displacement,
                              &target);
    if (!known)
        return (struct code_point){0};
    struct code_point to = {.address = dump_code_address(process->dump, target)};
    to.thumb = to.address != target && process->arch->thumb_status_bit;
    to.module = process_module_at(process, to.address);
    uint64_t start;
    uint64_t end;
    bool is_start = to.module && function_extent(to, &start, &end) && start == to.address;
    return is_start ? to : (struct code_point){0};
}

/* Clones and cold parts go by their function's name. */
static bool in_one_function(struct code_point a, struct code_point b)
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
static enum fit best_fit(struct search *search, struct code_point function, unsigned depth);

static enum fit fit_of(struct search *search, struct code_point from,
                       const struct tail_transfer *jump, unsigned depth)
{
    struct code_point to = destination_of(from, jump);
    if (!to.module) {
        if (jump->is_foreign)
            return search->callee.module != from.module ? FIT_SAME_LIBRARY : FIT_NONE;
        return FIT_POSSIBLE;
    }
    if (in_one_function(to, search->callee))
        return FIT_EXACT;
    if (!module_is_program(search->subject, to.module))
        return to.module == search->callee.module ? FIT_SAME_LIBRARY : FIT_NONE;
    return best_fit(search, to, depth + 1);
}

static enum fit best_fit(struct search *search, struct code_point function, unsigned depth)
{
    if (depth >= MOST_TAIL_CALLS || search->functions_left == 0)
        return FIT_NONE;
    search->functions_left--;
    const struct exits *exits = exits_of(function);
    enum fit best = FIT_NONE;
    for (size_t i = 0; i < exits->count; i++) {
        enum fit fit = fit_of(search, function, &exits->items[i], depth);
        best = fit > best ? fit : best;
    }
    return best;
}
/* NOLINTEND(misc-no-recursion) */

static struct tail_call frames_at(const struct subject *subject, struct code_point function,
                                  const struct tail_transfer *jump)
{
    struct tail_call call = {.jump = function};
    call.jump.address = jump->last_byte + function.module->bias;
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
static bool follow(struct search *search, struct code_point *function, unsigned depth,
                   struct tail_call *call)
{
    const struct exits *exits = exits_of(*function);
    enum fit best = FIT_NONE;
    struct code_point next = {0};
    for (size_t i = 0; i < exits->count; i++) {
        const struct tail_transfer *jump = &exits->items[i];
        search->functions_left = MOST_FUNCTIONS_SEARCHED;
        enum fit fit = fit_of(search, *function, jump, depth);
        if (fit == FIT_NONE || fit < best)
            continue;
        struct tail_call found = frames_at(search->subject, *function, jump);
        struct code_point to = destination_of(*function, jump);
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
    struct code_point from = frame_point(subject, caller);
    const struct call *call = call_at(from);
    struct code_point function = destination_of(from, &call->transfer);
    if (call->is_computed && thorough)
        function = computed_destination(subject->process, frame, &call->instruction);
    unsigned count = 0;
    while (count < MOST_TAIL_CALLS && !in_one_function(function, search.callee) &&
           module_is_program(subject, function.module) &&
           follow(&search, &function, count, &calls[count]))
        count++;
    return count;
}
