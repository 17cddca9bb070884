/* Where a bad pointer, a zero divisor or a wild length came from. */
#include "values/provenance.h"

#include <inttypes.h>

#include "base/escape.h"
#include "code/call.h"
#include "facts/facts.h"
#include "facts/pointer/address.h"
#include "frames/tail_calls.h"
#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"

enum { MOST_TERMS = 16, LOWEST_FLIPPED_BIT = 32 };

/* The register that held the pointer itself, before an index or an offset was added. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_TERMS. */
static const struct origin *find_pointer(const struct origin *origin, uint64_t pointer, int depth)
{
    if (!origin || depth == MOST_TERMS)
        return NULL;
    if (origin->slot != NO_REGISTER && origin->has_value && origin->value == pointer &&
        (origin->kind != ORIGIN_SUM || !origin->index))
        return origin;
    if (origin->kind != ORIGIN_SUM && origin->kind != ORIGIN_COPY)
        return NULL;
    const struct origin *base = find_pointer(origin->base, pointer, depth + 1);
    const struct origin *index =
        origin->scale == 1 ? find_pointer(origin->index, pointer, depth + 1) : NULL;
    return base && index ? NULL : base ? base : index;
}

static bool start_at_call(const struct subject *subject, int slot, struct provenance *start)
{
    if (start->view.index + 1 >= subject->stack->frame_count || slot == NO_REGISTER)
        return false;
    struct call call =
        call_of_frame(subject->process, &subject->stack->frames[++start->view.index].registers);
    start->at = call.at;
    start->holder.slot = slot;
    return call.is_decoded;
}

static bool start_at_bad_call(const struct subject *subject, struct provenance *start)
{
    const struct fault *fault = subject->fault;
    const struct memory_operand *operand = &fault->branch.memory[0];
    bool is_in_memory = fault->branch.target_register == NO_REGISTER;
    if (!fault->has_branch || fault->transfer != TRANSFER_CALL ||
        (is_in_memory &&
         (!fault->branch.memory_count || operand->index != NO_REGISTER || operand->thread_local)) ||
        !start_at_call(subject, is_in_memory ? operand->base : fault->branch.target_register,
                       start))
        return false;
    if (is_in_memory)
        start->holder = (struct holder){operand->base, operand->displacement, operand->size};
    return start->at.address == fault->branch_at;
}

static const char *start_at_pointer(const struct subject *subject, struct provenance *start)
{
    const struct fault *fault = subject->fault;
    start->is_pointer = true;
    start->value = fault->pointer;
    if (!fault->has_pointer || dump_mapping_at(subject->process->dump, fault->pointer))
        return NULL;
    if (fault->access == ACCESS_EXECUTE)
        return start_at_bad_call(subject, start) ? "pointer" : NULL;
    if (fault->pointer_argument != NO_REGISTER)
        return start_at_call(subject, fault->pointer_argument, start) ? "pointer" : NULL;
    start->holder.slot = fault->pointer_register;
    if (fault->pointer_register != NO_REGISTER)
        return "pointer";
    const struct frame_state state = fault_frame_state(subject);
    const struct origin *held =
        fault->operand ? find_pointer(origin_of_address(&state, fault->operand), fault->pointer, 0)
                       : NULL;
    if (!held)
        return NULL;
    start->at.address = held->at;
    start->holder.slot = held->slot;
    return "pointer";
}

/* Gives what the value is called, or NULL if there is none to follow. */
static const char *find_start(const struct subject *subject, struct provenance *start)
{
    const struct fault *fault = subject->fault;
    const struct instruction *instruction = &fault->instruction;
    uint64_t number;
    if (fault->decoded && instruction->kind == INSTRUCTION_DIVIDE &&
        crash_number(subject->crash, FACT_INSTRUCTION_DIVISOR, &number) && number == 0) {
        const struct memory_operand *operand = &instruction->memory[0];
        if (!instruction->memory_count)
            start->holder.slot = instruction->division.slot;
        else if (operand->index == NO_REGISTER && !operand->thread_local)
            start->holder = (struct holder){operand->base, operand->displacement, operand->size};
        return start->holder.size || start->holder.slot != NO_REGISTER ? "divisor" : NULL;
    }
    if (!fault_is_about_memory(subject->crash) || fault->overflow)
        return NULL;
    if (crash_number(subject->crash, FACT_COPY_LENGTH, &start->value) && start->value > INT32_MAX)
        return start_at_call(subject, fault->length_argument, start) ? "length" : NULL;
    return start_at_pointer(subject, start);
}

/* The programmer's own function at an address, and not what a header inlined there. */
static const struct frame *actor_at(const struct subject *subject, const struct provenance *end)
{
    size_t count;
    const struct frame *frame =
        symbolize_address(subject->process, end->at.address, subject->symbols, &count);
    if (end->has_several_places)
        for (; count > 1; count--)
            frame++;
    const struct knowledge *knowledge = subject->knowledge;
    for (; count; count--, frame++)
        if (!knowledge->in_set(knowledge->rules, "runtime.function", frame))
            return is_present(frame->function) ? frame : NULL;
    return NULL;
}

static const char *callee_of(struct process *process, const struct provenance *end)
{
    struct symbol symbol;
    if (!process_symbol_at(process, end->callee.address, &symbol))
        return NULL;
    const char *name = arena_substring(process->arena, symbol.name, strcspn(symbol.name, "@"));
    return utf8_repaired(demangle_symbol(name, process->arena), process->arena);
}

static const char *memory_phrase(struct process *process, const struct provenance *end)
{
    struct arena *arena = process->arena;
    const char *kind = end->has_address ? memory_region(process, end->address).kind : NULL;
    bool is_heap = string_equal(kind, "heap");
    if (end->name)
        return is_heap ? arena_format(arena, "`%s`, at 0x%" PRIx64 " in the heap", end->name,
                                      end->address)
                       : arena_format(arena, "`%s`", end->name);
    return kind ? arena_format(arena, "0x%" PRIx64 ", in %s memory", end->address, kind) : "memory";
}

static bool is_unchecked(const struct provenance *end)
{
    return end->kind == PROVENANCE_RESULT && !end->was_tested && !end->value;
}

static const char *deed_of(const struct subject *subject, const struct provenance *end,
                           const struct frame *actor, const char *noun, const char *source)
{
    struct arena *arena = subject->process->arena;
    bool is_passed = end->view.index > subject->stack->fault_frame;
    switch (end->kind) {
    case PROVENANCE_RESULT:
        return arena_format(arena, "got the %s from %s%s", noun,
                            source ? arena_format(arena, "`%s()`", source) : "a call",
                            is_unchecked(end) ? " and did not check it" : "");
    case PROVENANCE_MEMORY:
        return arena_format(arena, "read the %s from %s", noun,
                            memory_phrase(subject->process, end));
    case PROVENANCE_CONSTANT:
        /* An inlined call's constant arguments are put in place by its own lines. */
        return arena_format(arena, "%sset the %s to %s", actor->inlined ? "or its caller " : "",
                            noun,
                            end->value        ? "a constant"
                            : end->is_pointer ? "NULL"
                                              : "0");
    case PROVENANCE_COMPUTED:
        return arena_format(arena, "computed the %s", noun);
    default:
        return is_passed
                   ? arena_format(arena, "passed the %s on; its way there is not certain", noun)
                   : NULL;
    }
}

static void describe(const struct subject *subject, const struct provenance *end, const char *noun)
{
    static const char *const kinds[] = {"argument", "result", "memory", "constant", "computed"};
    struct crash *crash = subject->crash;
    const struct frame *actor =
        module_is_program(subject, end->at.module) ? actor_at(subject, end) : NULL;
    const char *source =
        end->kind == PROVENANCE_RESULT ? callee_of(subject->process, end) : end->name;
    const char *deed = actor ? deed_of(subject, end, actor, noun, source) : NULL;
    bool adds_nothing = end->view.index == subject->stack->fault_frame &&
                        end->kind == PROVENANCE_MEMORY && !end->has_address && !source &&
                        !(actor && actor->line);
    if (!deed || adds_nothing)
        return;
    const char *place =
        actor->path && actor->line && !end->has_several_places
            ? arena_format(crash->arena, "%s:%" PRIu32, path_basename(actor->path), actor->line)
            : NULL;
    crash_set_text(crash, FACT_ORIGIN_KIND, kinds[end->kind]);
    crash_set_text(crash, FACT_ORIGIN_FUNCTION, actor->function);
    crash_set_text(crash, FACT_ORIGIN_PLACE, place);
    crash_set_text(crash, FACT_ORIGIN_SOURCE, source);
    if (is_unchecked(end))
        crash_set_bool(crash, FACT_ORIGIN_UNCHECKED, true);
    crash_set_text(crash, FACT_ORIGIN_SUMMARY,
                   arena_format(crash->arena, "`%s`%s %s.", actor->function,
                                place ? arena_format(crash->arena, " (%s)", place) : "", deed));
}

/* With a lower bit, too many neighbours of a mapping would do. */
static void provide_flipped_bit(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    const struct dump *dump = subject->process->dump;
    if (!fault->has_pointer || fault->is_indexed || dump_mapping_at(dump, fault->pointer))
        return;
    for (unsigned bit = LOWEST_FLIPPED_BIT; bit < 8 * dump->word_size; bit++) {
        uint64_t valid = fault->pointer ^ UINT64_C(1) << bit;
        const struct mapping *mapping = dump_mapping_at(dump, valid);
        if (mapping && mapping->dumped && valid > UINT32_MAX && fault->pointer > UINT32_MAX)
            crash_set_number(subject->crash, FACT_FAULT_POINTER_FLIPPED_BIT, bit);
    }
}

void provide_origin(const struct subject *subject)
{
    if (!subject->fault->frame || !subject->process->arch)
        return;
    provide_flipped_bit(subject);
    struct provenance provenance = {.view = {subject->process, subject->stack,
                                             subject->stack->fault_frame,
                                             .options = subject->symbols},
                                    .at = fault_frame_state(subject).at,
                                    .holder.slot = NO_REGISTER};
    const char *noun = find_start(subject, &provenance);
    if (!noun)
        return;
    provenance_follow(&provenance);
    subject->fault->is_from_memory = provenance.kind == PROVENANCE_MEMORY;
    if (subject->fault->is_from_memory && provenance.has_address)
        subject->fault->read_from = provenance.address;
    describe(subject, &provenance, noun);
}
