#include "unwind/scan.h"

#include "base/limits.h"
#include "process/memory.h"
#include "unwind/delivery.h"
#include "unwind/inference.h"

enum {
    LARGEST_FUNCTION = 256 * 1024,
    TAIL_CALL_EFFORT = 400, /* instructions followed from a function that lies elsewhere */
    CALLERS_CHECKED = 8,
    LARGEST_FRAME_WORDS = 128, /* above a saved link register */
    IN_LINK_REGISTER = 0,
};

enum strength { STRENGTH_NONE, STRENGTH_POSSIBLE, STRENGTH_LIKELY, STRENGTH_PROVED };

struct candidate {
    uint64_t word;
    uint64_t slot; /* where it lies, or IN_LINK_REGISTER */
};

struct scan {
    struct step *step;
    struct process *process;
    struct arena *arena; /* for the rows of candidates */
};

static bool is_near(const struct scan *scan, const struct step *step, uint64_t target)
{
    return step->place->pc + 1 - target < LARGEST_FUNCTION &&
           process_module_at(scan->process, target) == step->place->module;
}

static struct prologue follow_call(const struct scan *scan, const struct step *step,
                                   uint64_t target)
{
    uint64_t effort = is_near(scan, step, target) ? LIMIT_FUNCTION_INSTRUCTIONS : TAIL_CALL_EFFORT;
    return inference_from(step, target, effort, scan->arena);
}

/* Whether the call before the caller's PC can have led to the step's frame. */
static bool call_fits(const struct scan *scan, const struct step *step)
{
    if (step->caller->interrupted || step->caller_place->site->trampoline)
        return true;
    struct call call = inference_call(step);
    uint64_t start;
    if (call.kind != CALL_DIRECT)
        return call.kind != CALL_NONE || !step->caller_place->site->row;
    if (!inference_function_start(step, &start) || start == code_pointer(call.target))
        return true;
    struct prologue prologue =
        follow_call(scan, step, code_pointer(call_beyond_stub(scan->process, call.target)));
    return prologue.reached || prologue.escapes || prologue.switches || prologue.unfinished;
}

/* Unwinds on from the caller just found, as far as tables and prologues go. */
static bool callers_hold_up(const struct scan *scan)
{
    struct physical_frame frames[2] = {*scan->step->caller};
    struct step step = *scan->step;
    for (size_t i = 0; i < CALLERS_CHECKED; i++) {
        step.frame = &frames[i % 2];
        step.caller = &frames[(i + 1) % 2];
        step.place = step.caller_place;
        enum stop stop = step_by_tables(&step);
        if (stop == STOP_NO_UNWIND_INFO) {
            enum inferred inferred = inference_step(&step);
            if (inferred != INFERRED_CALLER)
                return inferred == INFERRED_NOTHING || i > 0;
        } else if (stop != STEP_TAKEN) {
            return stop != STOP_STACK_CORRUPT;
        }
        if (step.caller->interrupted)
            return step.caller_place->is_code != TRUTH_FALSE || i > 0 ||
                   dump_mapping_at(scan->process->dump, frame_sp(scan->process->arch, step.caller));
        if (!inference_climbs(&step) || !call_fits(scan, &step))
            return false;
    }
    return true;
}

/* Tables that count from a frame pointer that is lost still say where the return address lies in
 * the frame. So a guess at that gives the frame pointer, and with it the caller's registers. */
static bool apply_tables_from(struct step *step, struct candidate candidate)
{
    const struct row *row = step->place->site->row;
    struct registers callee = step->frame->registers;
    uint64_t base;
    if (!row || candidate.slot == IN_LINK_REGISTER || row->cfa.kind != REGISTER_SUM ||
        row->return_address.kind != REGISTER_STORED || row->return_address.base != BASE_CFA ||
        registers_get(&callee, row->cfa.base, &base))
        return false;
    uint64_t cfa = candidate.slot - (uint64_t)row->return_address.offset;
    registers_set(&callee, row->cfa.base, cfa - (uint64_t)row->cfa.offset);
    struct row_outcome outcome;
    return row_apply(row, step->place->bias, step->reader, &callee, &step->caller->registers,
                     &outcome) == ROW_APPLIED;
}

static bool arrive_at(const struct scan *scan, struct candidate candidate, uint64_t sp)
{
    struct step *step = scan->step;
    if (!apply_tables_from(step, candidate)) {
        step->caller->registers = (struct registers){.pc = candidate.word};
        registers_set(&step->caller->registers, scan->process->arch->sp_register, sp);
    }
    step->return_address_at = candidate.slot;
    step->frame->has_cfa = false;
    return step_arrive(step, TRUST_SCAN, false) == STEP_TAKEN && inference_climbs(step) &&
           callers_hold_up(scan);
}

/* A pushed return address is the top of its frame. A saved link register may be anywhere in it, so
 * each size of frame is tried in turn. */
static bool adopt(const struct scan *scan, struct candidate candidate)
{
    const struct arch *arch = scan->process->arch;
    if (candidate.slot == IN_LINK_REGISTER)
        return arrive_at(scan, candidate, frame_sp(arch, scan->step->frame));
    if (arch->frame_record.back_chain)
        return arrive_at(scan, candidate,
                         candidate.slot - (uint64_t)arch->frame_record.return_address_at);
    size_t tries = arch->pushes_return_address ? 1 : LARGEST_FRAME_WORDS;
    for (size_t i = 1; i <= tries; i++)
        if (arrive_at(scan, candidate, candidate.slot + i * arch->word_size))
            return true;
    return false;
}

static bool predicts(const struct scan *scan, const struct row *row, struct candidate candidate)
{
    struct step *step = scan->step;
    if (!inference_try(step, row, TRUST_PROLOGUE))
        return false;
    return candidate.slot == IN_LINK_REGISTER || step->return_address_at == candidate.slot;
}

/* The function's start is now known, which spares the next thread or core the search. */
static void remember(const struct scan *scan, uint64_t start)
{
    struct site *site = scan->step->place->site;
    if (!site->inference.prologue.reached)
        site->inference.prologue =
            inference_from(scan->step, start, LIMIT_FUNCTION_INSTRUCTIONS, site->arena);
}

static enum strength weigh_direct_call(const struct scan *scan, struct candidate candidate,
                                       uint64_t target)
{
    const struct place *place = scan->step->place;
    if (place_lacks_binary(place) && process_module_at(scan->process, target) == place->module)
        return STRENGTH_LIKELY;
    struct prologue prologue = follow_call(scan, scan->step, target);
    bool has_row = prologue.by_frame_pointer || prologue.by_stack_pointer;
    if (prologue.reached && !has_row)
        return STRENGTH_LIKELY;
    if (prologue.reached) {
        if (!predicts(scan, prologue.by_frame_pointer, candidate) &&
            !predicts(scan, prologue.by_stack_pointer, candidate) &&
            !predicts(scan, prologue.by_other_pointer, candidate))
            return prologue.by_stack_pointer ? STRENGTH_NONE : STRENGTH_POSSIBLE;
        return STRENGTH_PROVED;
    }
    /* The PC may be in a case of the switch. If so, the frame there puts the return address here.
     */
    if (prologue.switches && is_near(scan, scan->step, target) &&
        (predicts(scan, prologue.by_frame_pointer, candidate) ||
         predicts(scan, prologue.by_stack_pointer, candidate)))
        return STRENGTH_LIKELY;
    return prologue.escapes ? STRENGTH_POSSIBLE : STRENGTH_NONE;
}

bool scan_finds_trampoline(const struct step *step, uint64_t pc, uint64_t sp)
{
    struct process *process = step->process;
    const struct arch *arch = process->arch;
    bool may_have_handler =
        delivery_ended_itself(process->dump) == TRUTH_TRUE || delivery_blocks_a_crash(step->thread);
    if (!arch->pushes_return_address || !may_have_handler)
        return false;
    for (size_t i = 0; i < arch->signal_frame_count; i++) {
        const struct signal_frame frame = {&arch->signal_frames[i], sp};
        if (delivery_is_evident(process, step->thread, frame)) {
            struct place *place = place_at(process, pc, false);
            /* Only this core shows it, and the site may be kept with an image for the next. */
            place->site = arena_copy(process->arena, place->site, sizeof *place->site);
            place->site->arena = process->arena;
            place->site->trampoline = frame.layout;
            place->address = place->pc;
            return true;
        }
    }
    return false;
}

static enum strength weigh(const struct scan *scan, struct candidate candidate, uint64_t *callee)
{
    struct process *process = scan->process;
    uint64_t pc = dump_code_address(process->dump, candidate.word);
    if (pc == 0 || memory_is_code(process, pc) != TRUTH_TRUE)
        return STRENGTH_NONE;
    if (signal_frame_layout_at(process, pc))
        return STRENGTH_POSSIBLE;
    struct call call = call_before(process, code_address_of(process, candidate.word));
    switch (call.kind) {
    case CALL_DIRECT:
        *callee = code_pointer(call_beyond_stub(process, call.target));
        return weigh_direct_call(scan, candidate, *callee);
    case CALL_INDIRECT:
        return STRENGTH_POSSIBLE;
    case CALL_UNREADABLE:
        return scan_finds_trampoline(scan->step, pc, candidate.slot + process->arch->word_size)
                   ? STRENGTH_LIKELY
                   : STRENGTH_NONE;
    default:
        return STRENGTH_NONE;
    }
}

/* After a call that the function itself made, the link register points back into it. */
static bool is_in_other_function(const struct scan *scan, uint64_t word)
{
    const struct place *place =
        place_at(scan->process, dump_code_address(scan->process->dump, word), false);
    if (place->module != scan->step->place->module || place->has_cfi == TRUTH_TRUE)
        return true;
    if (place_lacks_binary(place))
        return false;
    return !inference_from(scan->step, word, LIMIT_FUNCTION_INSTRUCTIONS, scan->arena).reached;
}

/* A guess is held back until the search is over: a proof further up overrules it. */
struct best {
    enum strength strength;
    struct candidate candidate;
};

static bool consider(const struct scan *scan, struct candidate candidate, enum strength least,
                     struct best *best)
{
    uint64_t callee = 0;
    enum strength strength = weigh(scan, candidate, &callee);
    if (strength == STRENGTH_PROVED) {
        remember(scan, callee);
        return true;
    }
    if (strength != STRENGTH_NONE && candidate.slot == IN_LINK_REGISTER)
        strength = is_in_other_function(scan, candidate.word) ? STRENGTH_LIKELY : STRENGTH_NONE;
    if (best->strength == STRENGTH_NONE && strength >= least && adopt(scan, candidate))
        *best = (struct best){strength, candidate};
    return false;
}

/* After an overflow the stack pointer lies below the stack. */
static void find_range(const struct scan *scan, uint64_t *start, uint64_t *end)
{
    const struct dump *dump = scan->process->dump;
    uint64_t sp = frame_sp(dump->arch, scan->step->frame);
    size_t index = dump_mapping_from(dump, sp);
    if (index + 1 < dump->mapping_count && !(dump->mappings[index].permits & PERMIT_WRITE))
        index++;
    *start = sp - sp % dump->word_size;
    if (index == dump->mapping_count || dump->mappings[index].start > sp + MIB(1)) {
        *end = 0;
        return;
    }
    *start = larger_of(*start, dump->mappings[index].start);
    *end = smaller_of(*end, dump->mappings[index].end);
    if (*end > *start)
        *end = *start + smaller_of(*end - *start, LIMIT_SCAN_WORDS * dump->word_size);
}

bool scan_step(struct step *step, enum scan_demand demand, uint64_t end)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct scan scan = {step, step->process, arena};
    const struct arch *arch = scan.process->arch;
    enum strength least = demand == SCAN_FOR_ANY ? STRENGTH_POSSIBLE : STRENGTH_LIKELY;
    struct best best = {STRENGTH_NONE, {0}};
    struct candidate candidate = {.slot = IN_LINK_REGISTER};
    if (step->frame->interrupted &&
        registers_get(&step->frame->registers, arch->link_register, &candidate.word) &&
        consider(&scan, candidate, least, &best))
        return true;

    bool can_prove = !place_lacks_binary(step->place);
    find_range(&scan, &candidate.slot, &end);
    uint64_t furthest = candidate.slot + LIMIT_SCAN_WORDS * arch->word_size;
    for (; candidate.slot<end && * step->budget> 0; candidate.slot += arch->word_size) {
        --*step->budget;
        if ((best.strength != STRENGTH_NONE && !can_prove) ||
            !reader_word(step->reader, candidate.slot, &candidate.word))
            break;
        if (consider(&scan, candidate, least, &best))
            return true;
    }
    if (best.strength == STRENGTH_NONE && demand == SCAN_FOR_ANY && candidate.slot == furthest)
        crash_warn(scan.process->crash, "limit",
                   "the search of a stack for a caller was given up (LIMIT_SCAN_WORDS)");
    return best.strength != STRENGTH_NONE && adopt(&scan, best.candidate);
}
