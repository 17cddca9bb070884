/* Facts about the recursion in a core: from its frames, or failing that from the stack's bytes. */
#include <inttypes.h>

#include "base/map.h"
#include "facts/stack/stack.h"
#include "frames/symbolize.h"
#include "model/recursion.h"
#include "process/memory.h"
#include "unwind/first_signal.h"

enum {
    SAMPLE_SIZE = 32 * 1024,
    FEWEST_IN_SAMPLE = 8,
    MOST_TRIED = 16, /* addresses in a sample that could be a signal trampoline */
};

/* The unwinder counted each address, in the folded frames too. The first frame there gets it all.
 */
static const uint64_t *weights_of(const struct thread *thread, const struct stack *stack,
                                  struct arena *arena)
{
    if (stack->elided_count == 0 || stack->occurrence_count == 0)
        return NULL;
    struct map occurrences = {0}, firsts = {0};
    for (size_t i = 0; i < stack->occurrence_count; i++)
        map_put(&occurrences, stack->occurrences[i].address, &stack->occurrences[i], arena);
    uint64_t *weights = ARENA_ARRAY(arena, uint64_t, thread->frame_count);
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        if (thread->frames[i].physical >= stack->frame_count)
            continue;
        struct physical_frame *frame = &stack->frames[thread->frames[i].physical];
        uint64_t address = physical_frame_address(frame);
        const struct occurrence *occurrence = map_get(&occurrences, address);
        if (!map_get(&firsts, address))
            map_put(&firsts, address, frame, arena);
        weights[i] = occurrence && map_get(&firsts, address) == frame ? occurrence->count : 0;
    }
    return weights;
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

static bool provide_from_frames(const struct subject *subject, const struct overflow *overflow)
{
    struct crash *crash = subject->crash;
    const struct thread *thread = crash_thread(crash);
    if (!thread)
        return false;
    struct recursion found =
        recursion_find(thread, weights_of(thread, subject->stack, crash->arena), crash->arena);
    /* Calls that were inlined into one another, or left by jumps, took no stack. */
    if (found.depth < 2)
        return false;
    recursion_set_facts(&found, crash);
    if (overflow && found.outermost->physical < subject->stack->frame_count)
        provide_share(subject, overflow, found.innermost->physical, found.outermost->physical);
    return true;
}

static const char *name_of_code(struct process *process, uint64_t address)
{
    struct module *module = process_module_at(process, address);
    return module ? symbolize_label(module, address, true)
                  : arena_format(process->arena, "0x%" PRIx64, address);
}

/* Counts each address of code among the words of one piece of the stack. */
static struct map sample_stack(struct process *process, uint64_t start)
{
    const struct dump *dump = process->dump;
    start -= start % dump->word_size;
    const struct words words = memory_words(process, start, start + SAMPLE_SIZE);
    struct map counts = {0};
    for (size_t i = 0; i < words.count; i++) {
        uint64_t word = dump_code_address(dump, words.values[i]);
        if (map_get(&counts, word) || memory_is_code(process, word) == TRUTH_TRUE)
            ++*(uint64_t *)map_entry(&counts, word, sizeof(uint64_t), process->arena);
    }
    return counts;
}

/* A handler that is entered for a fault returns to a trampoline, with the kernel's frame above. */
static bool heads_frame_of_fault(const struct subject *subject, uint64_t start,
                                 uint64_t return_address)
{
    struct process *process = subject->process;
    size_t size = process->dump->word_size;
    uint64_t word;
    start -= start % size;
    for (uint64_t at = start; at - start < SAMPLE_SIZE && memory_word(process, at, &word);
         at += size) {
        if (word != return_address)
            continue;
        struct signal_frame frame = {signal_frame_layout_fitting(process, at + size), at + size};
        struct first_signal signal;
        return frame.layout &&
               first_signal_in_frame(process, subject->stack->thread, frame, &signal);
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
        if (heads_frame_of_fault(subject, middle, counts.slots[i].key))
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
    if (functions.count > 0)
        recursion_set_facts(&(struct recursion){.functions = functions}, subject->crash);
    return functions.count > 0;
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

void provide_recursion(const struct subject *subject)
{
    const struct overflow *overflow = subject->fault->overflow;
    if (subject->stack->frame_count == 0 ||
        subject->crash->facts[FACT_RECURSION_FUNCTIONS].state == VALUE_ABSENT)
        return;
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
