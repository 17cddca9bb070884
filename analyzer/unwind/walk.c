#include "unwind/walk.h"

#include "arch/trap.h"
#include "process/function_range.h"
#include "process/memory.h"
#include "unwind/delivery.h"
#include "unwind/fallback.h"
#include "unwind/first_signal.h"
#include "unwind/fold.h"
#include "unwind/skip.h"

enum { X86_BREAKPOINT = 0xcc };

struct walk {
    struct process *process;
    const struct engine *engine;
    struct stack *stack;
    bool crashed;
    uint64_t fault_depth;
    unsigned irregular_steps;
    uint64_t budget;
    uint64_t skip_from; /* the depth at which to try one next */
    struct occurrences occurrences;
    struct reader reader;
    struct fold fold;
};

static void add_frame(struct walk *walk, struct physical_frame *frame, struct place *place)
{
    const struct site *site = place->site;
    frame->module = place->module;
    frame->has_cfi = place->has_cfi;
    frame->signal_frame = site->trampoline || (site->row && site->row->signal_frame);
    frame->has_cfa = false;
    frame->cfa = 0;
    occurrences_count(&walk->occurrences, place, walk->fold.depth);
    fold_add(&walk->fold);
}

static enum stop native_step(struct step *step)
{
    const struct site *site = step->place->site;
    if (step->place->is_code == TRUTH_FALSE && !site->trampoline)
        return fallback_from_bad_pc(step);
    if (place_is_outermost(step->place))
        return STOP_OUTERMOST;
    enum stop stop;
    if (site->hook && site->hook->step(step, &stop))
        return stop;
    if (site->row_is_doubtful)
        return fallback_check_tables(step);
    stop = step_by_tables(step);
    return stop == STEP_TAKEN || stop == STOP_OUTERMOST ? stop : fallback_step(step, stop);
}

/* A regular step climbs, and reads its return address on the way. Only the others, such as a leaf's
 * or a switch of stacks, can make a walk endless. */
static bool goes_round(struct walk *walk, const struct step *step)
{
    const struct arch *arch = step->arch;
    uint64_t sp = frame_sp(arch, step->frame);
    uint64_t caller_sp = frame_sp(arch, step->caller);
    uint64_t slot = step->return_address_at;
    bool read_from_stack = slot >= sp && slot <= caller_sp + (uint64_t)arch->cfa_above_sp + 64;
    if (caller_sp > sp && (read_from_stack || step->frame->signal_frame))
        return false;
    if (slot == 0 && step->caller_place == step->place)
        return true;
    walk->irregular_steps++;
    return fold_holds(&walk->fold, arch, step->caller);
}

/* The outermost handler of a crash holds the signal that began it. */
static void cross_signal_frame(struct walk *walk, const struct step *step)
{
    const struct signal_frame frame = {step->place->site->trampoline,
                                       frame_sp(walk->process->arch, step->frame)};
    if (!walk->crashed || !frame.layout ||
        !first_signal_in_frame(walk->process, walk->stack->thread, frame, &walk->stack->signal))
        return;
    walk->fault_depth = walk->fold.depth;
    fold_keep_from_next(&walk->fold);
    if (walk->fault_depth < walk->fold.inner)
        walk->stack->fault_frame = (size_t)walk->fault_depth;
}

/* x86 stops after a breakpoint, which is outside its function when nothing follows it there. The
 * PC is then as good as a return address. */
static void step_back_from_breakpoint(struct walk *walk, struct step *step)
{
    struct process *process = walk->process;
    uint64_t pc = step->caller->registers.pc, byte, start, end;
    if (walk->stack->signal.info.number != LINUX_SIGTRAP || !trap_marks_faults(process->arch) ||
        !memory_uint(process, pc - 1, 1, &byte) || byte != X86_BREAKPOINT)
        return;
    struct place *before = place_at(process, pc, false);
    if (before->module && function_range_at(before->module, pc - 1, &start, &end) && end == pc) {
        step->caller->interrupted = false;
        step->caller_place = before;
    }
}

static void skip_ahead(struct walk *walk, struct step *step)
{
    struct fold *fold = &walk->fold;
    struct position position = {step->caller->registers, step->caller_place, fold->depth};
    uint64_t reached = skip_frames(&walk->reader, &walk->occurrences, fold->outer, &position);
    walk->skip_from = reached + fold->outer;
    if (position.depth == fold->depth)
        return;
    bool guessed = step->caller->guessed;
    fold_skip_to(fold, position.depth);
    step->caller = fold_spare(fold);
    *step->caller = (struct physical_frame){
        .registers = position.registers, .trust = TRUST_CFI, .guessed = guessed};
    step->caller_place = position.place;
}

static enum stop stop_at_limit(const struct walk *walk, const char *limit)
{
    crash_warn(walk->process->crash, "limit", "a stack was cut short (%s)", limit);
    return STOP_LIMIT;
}

static enum stop climb(struct walk *walk)
{
    const struct engine *engine = walk->engine;
    struct step step = {.process = walk->process,
                        .arch = walk->process->arch,
                        .reader = &walk->reader,
                        .thread = walk->stack->thread,
                        .budget = &walk->budget,
                        .caller = fold_spare(&walk->fold)};
    *step.caller = (struct physical_frame){
        .registers = walk->stack->thread->registers, .trust = TRUST_CONTEXT, .interrupted = true};
    step.caller_place = place_at(walk->process, step.caller->registers.pc, true);
    step_back_from_breakpoint(walk, &step);
    if (engine)
        engine->start(engine->data);

    while (walk->fold.depth < LIMIT_FRAMES) {
        step.frame = step.caller;
        step.place = step.caller_place;
        add_frame(walk, step.frame, step.place);
        step.caller = fold_spare(&walk->fold);

        enum stop stop = engine ? engine->step(engine->data, &step) : native_step(&step);
        if (stop != STEP_TAKEN)
            return walk->budget == 0 && stop != STOP_OUTERMOST
                       ? stop_at_limit(walk, "LIMIT_GUESSED_STEPS")
                       : stop;
        if (goes_round(walk, &step))
            return STOP_CYCLE;
        if (walk->irregular_steps > LIMIT_IRREGULAR_STEPS)
            return stop_at_limit(walk, "LIMIT_IRREGULAR_STEPS");
        step.caller->guessed = step.frame->guessed || step.caller->trust == TRUST_SCAN;
        if (step.frame->signal_frame) {
            cross_signal_frame(walk, &step);
            step_back_from_breakpoint(walk, &step);
        }
        if (walk->fold.depth >= walk->skip_from && !step.caller->interrupted)
            skip_ahead(walk, &step);
    }
    return stop_at_limit(walk, "LIMIT_FRAMES");
}

static void walk_keeping(struct walk *walk, size_t outer_frames)
{
    *walk->stack = (struct stack){.thread = walk->stack->thread};
    if (walk->crashed)
        walk->stack->signal.info = walk->process->dump->signal;
    walk->occurrences.stack = walk->crashed ? walk->stack : NULL;
    walk->occurrences.depth = 0;
    walk->skip_from = walk->engine ? UINT64_MAX : FOLD_MOST_INNER;
    walk->fault_depth = 0;
    walk->irregular_steps = 0;
    walk->budget = LIMIT_GUESSED_STEPS;
    fold_start(&walk->fold, outer_frames);
    walk->stack->stop = climb(walk);
}

void walk_thread(struct process *process, const struct dump_thread *thread, bool crashed,
                 const struct engine *engine, struct arena *arena, struct stack *stack)
{
    /* Large, and for the most part never touched: so no initialiser. */
    struct walk walk;
    walk.process = process;
    walk.engine = engine;
    walk.occurrences.arena = arena;
    walk.stack = stack;
    walk.crashed = crashed;
    stack->thread = thread;
    reader_start(&walk.reader, process);
    walk_keeping(&walk, LIMIT_OUTER_FRAMES);

    /* A handler that ran away can push the fault into the fold. */
    uint64_t from_signal_frame = walk.fold.depth - walk.fault_depth + 1;
    if (walk.fault_depth >= walk.fold.inner && from_signal_frame > LIMIT_OUTER_FRAMES &&
        from_signal_frame <= FOLD_MOST_OUTER)
        walk_keeping(&walk, (size_t)from_signal_frame);

    fold_index(&walk.fold, walk.fault_depth, &stack->fault_frame);
    fold_finish(&walk.fold, arena, stack);
}
