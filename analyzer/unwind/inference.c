#include "unwind/inference.h"

#include "base/limits.h"
#include "names/clone.h"
#include "process/function_range.h"
#include "process/symtab.h"

struct call inference_call(const struct step *step)
{
    struct place *place = step->caller_place;
    if (!place->has_call)
        place->call = call_of_frame(step->process, &step->caller->registers);
    place->has_call = true;
    return place->call;
}

bool inference_climbs(const struct step *step)
{
    const struct dump *dump = step->process->dump;
    uint64_t sp = frame_sp(dump->arch, step->frame);
    uint64_t caller_sp = frame_sp(dump->arch, step->caller);
    if (caller_sp < sp || (caller_sp == sp && !step->frame->interrupted))
        return false;
    /* After an overflow the stack pointer is in a guard, or in nothing. */
    const struct mapping *stack = dump_mapping_at(dump, sp);
    return !stack || !(stack->permits & PERMIT_WRITE) || caller_sp <= stack->end;
}

bool inference_is_credible(const struct step *step)
{
    const struct place *place = step->caller_place;
    /* An interpreter's generated code pushes return addresses of its own making. */
    bool generated = !place->module && place->is_code == TRUTH_TRUE;
    return inference_climbs(step) &&
           (place->site->trampoline || generated || place_is_outermost(place) ||
            inference_call(step).kind != CALL_NONE);
}

bool inference_try(struct step *step, const struct row *row, enum trust trust)
{
    return row && step_by_row(step, row, trust) == STEP_TAKEN && inference_is_credible(step);
}

bool inference_function_start(const struct step *step, uint64_t *start)
{
    const struct place *place = step->place;
    struct symbol symbol;
    uint64_t end;
    if (symtab_at(place->module, place->address, &symbol)) {
        /* The cold part of a function is entered with the frame already built. */
        if (symbol_is_cold(symbol.name))
            return false;
        *start = symbol.address;
    } else if (!function_range_at(place->module, place->address, start, &end)) {
        return false;
    }
    *start |= frame_code_address(step->arch, step->frame) - place->pc;
    return true;
}

static struct question question_of(const struct step *step, uint64_t *left, struct arena *arena)
{
    return (struct question){step->process, frame_code_address(step->arch, step->frame),
                             step->frame->interrupted, left, arena};
}

struct prologue inference_from(const struct step *step, uint64_t start, uint64_t effort,
                               struct arena *arena)
{
    uint64_t allowed = smaller_of(effort, *step->budget), left = allowed;
    const struct question question = question_of(step, &left, arena);
    struct prologue prologue = prologue_from(&question, start);
    *step->budget -= allowed - left;
    return prologue;
}

static const struct prologue *prologue_of(const struct step *step)
{
    struct site *site = step->place->site;
    struct inference *inference = &site->inference;
    uint64_t start;
    if (!inference->has_prologue && inference_function_start(step, &start))
        inference->prologue = inference_from(step, start, LIMIT_FUNCTION_INSTRUCTIONS, site->arena);
    /* An answer cut short by this stack's budget must not be kept for other cores. */
    inference->has_prologue |= *step->budget > 0;
    return &inference->prologue;
}

static const struct row *undone_of(const struct step *step)
{
    struct inference *inference = &step->place->site->inference;
    if (inference->has_undone)
        return inference->undone;
    uint64_t allowed = smaller_of(LIMIT_FUNCTION_INSTRUCTIONS, *step->budget), left = allowed;
    const struct question question = question_of(step, &left, step->place->site->arena);
    inference->undone = prologue_undone(&question);
    *step->budget -= allowed - left;
    inference->has_undone |= *step->budget > 0;
    return inference->undone;
}

struct attempt {
    enum inferred result;
    uint64_t return_address_at;
};

static struct attempt attempt(struct step *step, const struct row *row)
{
    if (!row)
        return (struct attempt){INFERRED_NOTHING, 0};
    enum stop stop = step_by_row(step, row, TRUST_PROLOGUE);
    enum inferred result = INFERRED_NOTHING;
    if (stop == STEP_TAKEN && inference_is_credible(step))
        result = INFERRED_CALLER;
    else if (stop == STOP_MEMORY_MISSING)
        result = INFERRED_MISSING;
    else if (stop == STOP_STACK_CORRUPT && step->caller_place && inference_climbs(step))
        result = step->caller->registers.pc ? INFERRED_GARBAGE : INFERRED_ZERO;
    return (struct attempt){result, step->return_address_at};
}

static struct attempt attempt_prologue(struct step *step, const struct prologue *prologue)
{
    struct attempt first = attempt(step, prologue->by_frame_pointer);
    if (first.result == INFERRED_CALLER)
        return first;
    struct attempt second = attempt(step, prologue->by_stack_pointer);
    if (second.result != INFERRED_CALLER) {
        struct attempt third = attempt(step, prologue->by_other_pointer);
        if (third.result == INFERRED_CALLER)
            return third;
    }
    return second.result == INFERRED_NOTHING ? first : second;
}

enum inferred inference_step(struct step *step)
{
    const struct prologue *prologue = prologue_of(step);
    struct attempt entry = {INFERRED_NOTHING, 0};
    if (prologue->reached)
        entry = attempt_prologue(step, prologue);
    if (entry.result == INFERRED_CALLER)
        return INFERRED_CALLER;

    struct attempt exit = attempt(step, undone_of(step));
    if (exit.result == INFERRED_CALLER ||
        (!prologue->reached && attempt_prologue(step, prologue).result == INFERRED_CALLER))
        return INFERRED_CALLER;
    if (entry.result == INFERRED_GARBAGE && exit.result == INFERRED_GARBAGE &&
        entry.return_address_at == exit.return_address_at)
        return INFERRED_GARBAGE_TWICE;
    return entry.result == INFERRED_NOTHING ? exit.result : entry.result;
}
