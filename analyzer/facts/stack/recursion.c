/* Facts about recursion. It need not have a period, so this counts how often each call occurs. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/map.h"
#include "facts/stack/stack.h"
#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "unwind/first_signal.h"

enum {
    FEWEST_REPEATS = 3,
    RAREST =
        32, /* a call belongs to the recursion if the commonest is at most this much commoner */
    SAMPLE_SIZE = 32 * 1024,
    FEWEST_IN_SAMPLE = 8,
    MOST_TRIED = 16, /* addresses in a sample that could be a signal trampoline */
};

/* The same for every frame of one function, named or not. */
static const char *function_of(const struct frame *frame, struct arena *arena)
{
    if (is_present(frame->function) || !is_present(frame->module) || !frame->has_start)
        return utf8_repaired(frame_label(frame, arena), arena);
    return utf8_repaired(arena_format(arena, "%s+0x%" PRIx64, frame->module, frame->start), arena);
}

/* Maps each address that recurs to its occurrence, and returns their total count. */
static uint64_t find_recurring(const struct stack *stack, struct map *recurring,
                               struct arena *arena)
{
    uint64_t commonest = 0;
    for (size_t i = 0; i < stack->occurrence_count; i++)
        if (stack->occurrences[i].last_depth >= stack->fault_frame)
            commonest = larger_of(commonest, stack->occurrences[i].count);
    if (commonest < FEWEST_REPEATS)
        return 0;

    uint64_t total = 0;
    for (size_t i = 0; i < stack->occurrence_count; i++) {
        struct occurrence *occurrence = &stack->occurrences[i];
        if (occurrence->count >= larger_of(2, commonest / RAREST) &&
            occurrence->last_depth >= stack->fault_frame) {
            map_put(recurring, occurrence->address, occurrence, arena);
            total += occurrence->count;
        }
    }
    return total;
}

static bool recurs(const struct stack *stack, const struct map *recurring,
                   const struct frame *frame)
{
    return frame_is_seen(frame) && frame->physical < stack->frame_count &&
           map_get(recurring, physical_frame_address(&stack->frames[frame->physical]));
}

static void provide_share(const struct subject *subject, const struct overflow *overflow,
                          size_t innermost, size_t outermost)
{
    const struct stack *stack = subject->stack;
    int sp = subject->process->arch->sp_register;
    uint64_t low;
    uint64_t high = overflow->high;
    if (outermost + 1 < stack->frame_count)
        registers_get(&stack->frames[outermost + 1].registers, sp, &high);
    if (!registers_get(&stack->frames[innermost].registers, sp, &low) || low >= high)
        return;
    /* One call that allocates far more than the others does not make the recursion deep. */
    uint64_t size = high - low;
    if (overflow->largest_frame >= innermost && overflow->largest_frame <= outermost)
        size -= smaller_of(size, overflow->largest_size);
    crash_set_number(subject->crash, FACT_RECURSION_SHARE, stack_percentage(overflow, size));
}

/* The first and last calls of a recurring function come from elsewhere, so this goes by name. */
static void provide_extent(const struct subject *subject, const struct overflow *overflow,
                           const struct thread *thread, const struct map *members)
{
    struct arena *arena = subject->crash->arena;
    const struct frame *innermost = NULL;
    const struct frame *outermost = NULL;
    const struct frame *entry = NULL;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (!frame_is_seen(frame) || frame->physical >= subject->stack->frame_count)
            continue;
        if (map_get_named(members, function_of(frame, arena))) {
            innermost = innermost ? innermost : frame;
            outermost = frame;
            entry = NULL;
        } else if (outermost && !entry && !(thread->elided_count && i == thread->elided_at)) {
            entry = frame;
        }
    }
    if (entry)
        crash_set_text(subject->crash, FACT_RECURSION_ENTRY, frame_label(entry, arena));
    if (overflow && innermost)
        provide_share(subject, overflow, innermost->physical, outermost->physical);
}

static bool provide_from_frames(const struct subject *subject, const struct overflow *overflow)
{
    struct crash *crash = subject->crash;
    const struct thread *thread = crash_thread(crash);
    struct map recurring = {0};
    uint64_t depth = find_recurring(subject->stack, &recurring, crash->arena);
    if (depth == 0 || !thread)
        return false;

    struct map members = {0};
    struct string_list functions = {0};
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        if (!recurs(subject->stack, &recurring, &thread->frames[i]))
            continue;
        const char *function = function_of(&thread->frames[i], crash->arena);
        if (!map_get_named(&members, function)) {
            map_put_named(&members, function, &thread->frames[i], crash->arena);
            string_list_add(&functions, function, crash->arena);
        }
    }
    string_list_sort_unique(&functions);
    crash_set_list(crash, FACT_RECURSION_FUNCTIONS, functions);
    crash_set_number(crash, FACT_RECURSION_MEMBERS, functions.count);
    crash_set_number(crash, FACT_RECURSION_DEPTH, depth);
    provide_extent(subject, overflow, thread, &members);
    return functions.count > 0;
}

static const char *name_of_code(struct process *process, uint64_t address)
{
    struct module *module = process_module_at(process, address);
    struct symbol symbol;
    if (!module)
        return arena_format(process->arena, "0x%" PRIx64, address);
    const char *name =
        symtab_at(module, address - 1, &symbol)
            ? demangle_symbol(symbol.name, process->arena)
            : arena_format(process->arena, "%s+0x%" PRIx64, module->name, address - module->bias);
    return utf8_repaired(name, process->arena);
}

/* Counts each address of code among the words of one piece of the stack. */
static struct map sample_stack(struct process *process, uint64_t start)
{
    const struct dump *dump = process->dump;
    uint8_t *bytes = ARENA_ARRAY(process->arena, uint8_t, SAMPLE_SIZE);
    size_t size = dump_read(dump, start - start % dump->word_size, bytes, SAMPLE_SIZE);
    struct cursor cursor = cursor_over((struct bytes){bytes, size}, dump->big_endian);
    struct map counts = {0};
    while (cursor_left(&cursor) >= dump->word_size) {
        uint64_t word = dump_code_address(dump, cursor_uint(&cursor, dump->word_size));
        uint64_t *count = map_get(&counts, word);
        if (!count && memory_is_code(process, word) == TRUTH_TRUE) {
            count = ARENA_NEW(process->arena, uint64_t);
            map_put(&counts, word, count, process->arena);
        }
        if (count)
            ++*count;
    }
    return counts;
}

/* A handler that is entered for a fault returns to a trampoline, with the kernel's frame above. */
static bool heads_frame_of_fault(struct process *process, uint64_t start, uint64_t return_address)
{
    size_t size = process->dump->word_size;
    uint64_t word;
    start -= start % size;
    for (uint64_t at = start; at - start < SAMPLE_SIZE && memory_word(process, at, &word);
         at += size) {
        if (word != return_address)
            continue;
        struct signal_frame frame = {signal_frame_layout_fitting(process, at + size), at + size};
        struct first_signal signal;
        return frame.layout && first_signal_in_frame(process, frame, &signal);
    }
    return false;
}

/* With the binaries, the unwinder goes back through such frames to the first fault. */
static void provide_faulting_handler(const struct subject *subject, const struct overflow *overflow)
{
    uint64_t low = larger_of(overflow->low, overflow->mapping->start);
    uint64_t middle = low + (overflow->high - low) / 2;
    struct map counts = sample_stack(subject->process, middle);
    for (size_t i = 0, tried = 0; i < counts.capacity && tried < MOST_TRIED; i++) {
        const uint64_t *count = counts.slots[i].value;
        if (!count || *count < 2)
            continue;
        tried++;
        if (heads_frame_of_fault(subject->process, middle, counts.slots[i].key))
            crash_set_text(subject->crash, FACT_RECURSION_DOUBT, "faulting-handler");
    }
}

/* Where the stack cannot be walked, as without the binaries, a recursion still shows as the same
 * return addresses over and over, both at the stack's end and half-way up. */
static bool provide_from_samples(const struct subject *subject, const struct overflow *overflow)
{
    struct process *process = subject->process;
    uint64_t low = larger_of(overflow->low, overflow->mapping->start);
    struct map at_end = sample_stack(process, low);
    struct map half_way = sample_stack(process, low + (overflow->high - low) / 2);

    struct string_list functions = {0};
    for (size_t i = 0; i < half_way.capacity; i++) {
        const uint64_t *count = half_way.slots[i].value;
        if (count && *count >= FEWEST_IN_SAMPLE && map_get(&at_end, half_way.slots[i].key))
            string_list_add(&functions, name_of_code(process, half_way.slots[i].key),
                            process->arena);
    }
    string_list_sort_unique(&functions);
    if (functions.count == 0)
        return false;
    crash_set_list(subject->crash, FACT_RECURSION_FUNCTIONS, functions);
    crash_set_number(subject->crash, FACT_RECURSION_MEMBERS, functions.count);
    return true;
}

/* A step by the frame pointer passes over every function that keeps none, as if all were one. */
static bool may_hide_frames(const struct subject *subject, const struct overflow *overflow)
{
    size_t caller = overflow->largest_frame + 1;
    return overflow->low + SAMPLE_SIZE >= overflow->mapping->start &&
           caller < subject->stack->frame_count &&
           subject->stack->frames[caller].trust == TRUST_FRAME_POINTER &&
           stack_percentage(overflow, overflow->largest_size) >= 50;
}

void provide_recursion(const struct subject *subject, const struct overflow *overflow)
{
    if (overflow && !subject->fault->decoded)
        provide_faulting_handler(subject, overflow);
    if (overflow && may_hide_frames(subject, overflow) && provide_from_samples(subject, overflow)) {
        /* Calls made between the turns of a loop with alloca() in it leave the same trail. */
        if (!crash_text(subject->crash, FACT_RECURSION_DOUBT))
            crash_set_text(subject->crash, FACT_RECURSION_DOUBT, "one-frame");
        return;
    }
    if (provide_from_frames(subject, overflow))
        return;
    if (overflow && subject->stack->stop != STOP_OUTERMOST &&
        stack_percentage(overflow, overflow->largest_size) < 50)
        provide_from_samples(subject, overflow);
    else
        crash_set_absent(subject->crash, FACT_RECURSION_FUNCTIONS);
}
