#include "facts/heap/stale.h"

#include "code/call.h"
#include "code/origin.h"
#include "frames/tail_calls.h"
#include "values/variables.h"

enum { FRAMES_SEARCHED = 3, MOST_LOOKUPS = 8, DEEPEST_MEMBER = 4, MOST_MEMBERS = 8 };

struct stale_search {
    const struct subject *subject;
    struct heap *heap;
    bool refused;
    size_t lookups; /* in an allocator that is not walked, where each is slow */
};

/* A variable, or a member of one. */
struct holding {
    const char *name, *function;
    bool is_parameter;
};

static bool is_in_message(const struct crash *crash, const char *pointer)
{
    const char *message = crash_text(crash, FACT_ABORT_MESSAGE);
    return message && strstr(message, arena_format(crash->arena, "%s->", pointer));
}

/* A pointer outlives its block harmlessly in the function that freed it, so it counts only where
 * something speaks for a use. */
static bool was_in_use(const struct stale_search *search, const struct holding *holding,
                       const struct type *pointer)
{
    const struct crash *crash = search->subject->crash;
    if (!crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"))
        return holding->is_parameter;
    return type_is_record(type_target(pointer)) &&
           (search->refused || holding->is_parameter || is_in_message(crash, holding->name));
}

static bool is_in_free_block(struct stale_search *search, uint64_t address,
                             struct heap_block *block)
{
    if (!heap_may_hold(search->subject->process, address) || search->lookups == MOST_LOOKUPS)
        return false;
    search->lookups += !heap_summary(search->heap)->is_walked;
    return heap_block_around(search->heap, address, block) && block->state == BLOCK_FREE &&
           block->size && address - block->address < block->usable;
}

/* Only free() writes these values, and only into the block that it is given. */
static bool is_mark(struct stale_search *search, uint64_t value)
{
    struct heap_block block; /* the end of one block is also a link to the next */
    return search->refused && value > UINT16_MAX && heap_summary(search->heap)->is_walked &&
           !heap_block_around(search->heap, value, &block) &&
           (value == heap_key(search->heap) ||
            (heap_find_link(search->heap, value, 1, &block) && block.state == BLOCK_FREE));
}

static const char *phrase_of(const struct holding *holding, struct arena *arena)
{
    return arena_format(arena, "`%s` of `%s`", holding->name,
                        is_present(holding->function) ? holding->function : "?");
}

/* A small struct that is passed by value, such as an iterator, stands for the pointer in it. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_MEMBER. */
static void examine(struct stale_search *search, const struct holding *holding,
                    const struct object *object, int depth)
{
    struct crash *crash = search->subject->crash;
    struct heap_block block;
    struct object member;
    uint64_t value;
    size_t count = 0;
    const bool is_handle = holding->is_parameter && type_is_record(object->type) &&
                           object->type->size <= 2 * search->subject->process->dump->word_size;
    const struct type_member *members =
        is_handle && depth < DEEPEST_MEMBER ? type_members(object->type, &count) : NULL;
    for (size_t i = 0; i < smaller_of(count, MOST_MEMBERS); i++)
        if (object_field(object, &members[i], &member))
            examine(search, holding, &member, depth + 1);
    if (!type_is_pointer(object->type) || !object_number(object, &value))
        return;
    if (!crash_text(crash, FACT_FREED_MARK) && is_mark(search, value))
        crash_set_text(crash, FACT_FREED_MARK, phrase_of(holding, crash->arena));
    if (!crash_text(crash, FACT_FREED_VARIABLE) && was_in_use(search, holding, object->type) &&
        is_in_free_block(search, value, &block)) {
        crash_set_text(crash, FACT_FREED_VARIABLE, phrase_of(holding, crash->arena));
        crash_set_number(crash, FACT_FREED_VARIABLE_BLOCK, block.address);
    }
}

static void examine_variables(struct stale_search *search, struct frame_view *view)
{
    if (!frame_view_open(view))
        return;
    for (size_t i = 0; i < 2 * view->place->activation_count; i++) {
        struct activation *activation = &view->place->activations[i / 2];
        const struct variable_list *list =
            (i % 2 ? variables_locals : variables_parameters)(view, activation);
        for (size_t v = 0; v < list->count; v++) {
            const struct object object = variable_object(view, &list->items[v]);
            examine(search,
                    &(struct holding){list->items[v].name, activation->function, i % 2 == 0},
                    &object, 0);
        }
    }
}

/* Those that calls preserve hold the frame's own values, with or without debug information. */
static void examine_registers(struct stale_search *search, const struct physical_frame *frame)
{
    const struct subject *subject = search->subject;
    uint64_t value;
    for (int slot = 0; slot < REGISTER_SLOTS && !crash_text(subject->crash, FACT_FREED_MARK);
         slot++)
        if (subject->process->arch->callee_saved & REGISTER_BIT(slot) &&
            registers_get(&frame->registers, slot, &value) && is_mark(search, value))
            crash_set_text(subject->crash, FACT_FREED_MARK, "one of the program's registers");
}

/* With no call since, a block that is free now was free when the code touched it. Gives true if the
 * same holds for the caller's code. */
static bool examine_accesses(struct stale_search *search, size_t index, bool is_last_call)
{
    struct process *process = search->subject->process;
    const struct stack *stack = search->subject->stack;
    const struct physical_frame *frame = &stack->frames[index];
    const struct registers *caller = index + 1 < stack->frame_count ? &frame[1].registers : NULL;
    struct registers kept = frame->registers;
    struct code_address at = code_address_in(process, &kept, kept.pc);
    if (!frame->interrupted) {
        at = call_of_frame(process, &kept).at;
        kept.known &= arch_kept_by_calls(process->arch);
    }
    if (!at.module)
        return false;
    const struct accesses recent = origin_accesses(
        &(struct frame_state){process, at, &kept, .caller = caller, .is_last_call = is_last_call});
    struct heap_block block;
    for (const struct load *access = recent.items; access < recent.items + recent.count; access++) {
        if (is_in_free_block(search, access->slot, &block) &&
            access->object - block.address < block.usable) {
            crash_set_number(search->subject->crash, FACT_FREED_TOUCHED, block.address);
            return false;
        }
    }
    return recent.is_since_entry;
}

/* The physical frame that a fatal error's helpers were called from. */
static size_t first_beyond_helpers(const struct subject *subject)
{
    const struct thread *thread = crash_thread(subject->crash);
    size_t first = subject->stack->fault_frame;
    for (size_t i = thread->fault_frame; i + 1 < thread->frame_count; i++)
        if (thread->frames[i].fatal_helper == TRUTH_TRUE)
            first = thread->frames[i + 1].physical;
    return first;
}

void provide_stale_uses(const struct subject *subject, struct heap *heap, bool refused)
{
    const struct stack *stack = subject->stack;
    struct stale_search search = {subject, heap, .refused = refused};
    const bool is_check = !refused && crash_text_is(subject->crash, FACT_SIGNAL_NAME, "SIGABRT");
    bool is_unbroken = heap_summary(heap)->is_walked; /* or look-ups would be too many */
    for (size_t i = first_beyond_helpers(subject), seen = 0;
         i < stack->frame_count && seen < FRAMES_SEARCHED; i++) {
        if (!module_is_program(subject, stack->frames[i].module))
            continue;
        seen++;
        is_unbroken = is_unbroken && examine_accesses(&search, i, is_check && seen == 1);
        examine_variables(
            &search, &(struct frame_view){subject->process, stack, i, .options = subject->symbols});
        examine_registers(&search, &stack->frames[i]);
    }
}
