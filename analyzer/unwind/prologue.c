#include "unwind/prologue.h"

#include "code/explore.h"
#include "process/memory.h"

enum { THUMB_FRAME_POINTER = 7 };

static const struct register_rule lost = {.kind = REGISTER_LOST};

static int64_t difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static struct register_rule pushed_return_address(const struct arch *arch)
{
    return (struct register_rule){
        .kind = REGISTER_STORED, .base = BASE_CFA, .offset = -arch_pushed_size(arch)};
}

static bool is_on_stack(const struct arch *arch, struct symbolic_value term)
{
    return term.kind == TERM_SUM && term.base == arch->sp_register;
}

static void add_saved(struct row *row, int slot, struct register_rule rule)
{
    rule.slot = slot;
    if (rule.kind != REGISTER_SUM || rule.base != slot || rule.offset != 0)
        row->saved[row->count++] = rule;
}

/* Where the value that `slot` had on entry is now. A saved copy is the surer, since the path taken
 * may have missed a change to the register. */
static struct register_rule where(const struct arch *arch, const struct symbolic_state *state,
                                  int slot)
{
    const struct cell *cell = symbolic_cell_holding(state, term_initial(slot));
    if (cell)
        return (struct register_rule){
            .kind = REGISTER_STORED,
            .base = BASE_CFA,
            .offset =
                difference(cell->address.offset, arch_pushed_size(arch) + arch->cfa_above_sp)};
    if (term_equal(state->registers[slot], term_initial(slot)))
        return (struct register_rule){.kind = REGISTER_SUM, .base = slot};
    for (int holder = 0; holder < TARGET_SLOT; holder++)
        if (term_equal(state->registers[holder], term_initial(slot)))
            return (struct register_rule){.kind = REGISTER_SUM, .base = holder};
    return lost;
}

static const struct row *row_from_entry(const struct question *question,
                                        const struct symbolic_state *state, int anchor)
{
    const struct arch *arch = question->process->arch;
    if (anchor == NO_REGISTER || !is_on_stack(arch, state->registers[anchor]))
        return NULL;
    struct register_rule saved[REGISTER_SLOTS];
    struct row row = {.saved = saved};
    row.cfa =
        (struct register_rule){.kind = REGISTER_SUM,
                               .base = anchor,
                               .offset = difference(arch_pushed_size(arch) + arch->cfa_above_sp,
                                                    state->registers[anchor].offset)};
    row.return_address = arch->pushes_return_address ? pushed_return_address(arch)
                                                     : where(arch, state, arch->link_register);
    if (row.return_address.kind == REGISTER_LOST)
        return NULL;
    for (int slot = 0; slot < TARGET_SLOT; slot++)
        if (arch->callee_saved & REGISTER_BIT(slot) && slot != arch->sp_register)
            add_saved(&row, slot, where(arch, state, slot));
    return row_copy(&row, question->arena);
}

/* A register that points into the frame may be walking an array. So it is trusted over the stack
 * pointer only if it points at the frame record. */
static int frame_pointer_of(const struct arch *arch, const struct symbolic_state *state)
{
    const struct frame_record *record = &arch->frame_record;
    int base = record->base_register;
    if (base != NO_REGISTER && !record->back_chain && is_on_stack(arch, state->registers[base])) {
        const struct cell *cell = symbolic_cell_holding(state, term_initial(base));
        if (cell && difference(cell->address.offset, state->registers[base].offset) ==
                        record->saved_base_at)
            return base;
    }
    if (is_on_stack(arch, state->registers[arch->sp_register]))
        return NO_REGISTER;
    int best = NO_REGISTER;
    for (int slot = 0; slot < TARGET_SLOT; slot++) {
        struct symbolic_value term = state->registers[slot];
        if (arch->callee_saved & REGISTER_BIT(slot) && is_on_stack(arch, term) &&
            (best == NO_REGISTER || term.offset > state->registers[best].offset))
            best = slot;
    }
    return best;
}

struct entry_walk {
    const struct question *question;
    struct prologue prologue;
    bool has_state;
    struct symbolic_state state;
};

static bool has_frame(const struct arch *arch, const struct symbolic_state *state)
{
    return !term_equal(state->registers[arch->sp_register], term_initial(arch->sp_register));
}

/* Cases of a switch and landing pads have no visible way in. They run in the function's body,
 * whose frame is as it is at the switch, or else at the first call. */
static void note_body(struct entry_walk *walk, const struct code_path *path, bool is_switch)
{
    if (walk->has_state && (walk->prologue.switches || !is_switch))
        return;
    walk->state = path->state;
    walk->has_state = true;
    walk->prologue.switches = is_switch;
}

/* A jump through the GOT into a module that is not the PC's. */
static bool leaves_for_elsewhere(const struct question *question, const struct code_path *path)
{
    struct process *process = question->process;
    struct symbolic_value target = path->state.registers[TARGET_SLOT];
    uint64_t address;
    if (target.kind != TERM_STORED || target.base != NO_REGISTER ||
        !memory_word(process, (uint64_t)target.offset, &address))
        return false;
    const struct module *module = process_module_at(process, address);
    return module && module != process_module_at(process, question->pc);
}

static bool watch_entry(void *data, enum event event, const struct code_path *path)
{
    struct entry_walk *walk = data;
    const struct question *question = walk->question;
    const struct arch *arch = question->process->arch;
    if (event == (question->interrupted ? EVENT_INSTRUCTION : EVENT_CALLED) &&
        path->address == question->pc) {
        walk->state = path->state;
        walk->has_state = walk->prologue.reached = true;
        return true;
    }
    bool is_switch = event == EVENT_JUMPED && has_frame(arch, &path->state);
    if (event == EVENT_CALLED || is_switch)
        note_body(walk, path, is_switch);
    if (event == EVENT_LOST && *question->budget == 0)
        walk->prologue.unfinished = true;
    else if (event == EVENT_LOST ||
             (event == EVENT_JUMPED && !is_switch && !leaves_for_elsewhere(question, path)))
        walk->prologue.escapes = true;
    return false;
}

struct prologue prologue_from(const struct question *question, uint64_t start)
{
    const struct arch *arch = question->process->arch;
    struct entry_walk walk = {.question = question};
    const struct exploration exploration = {question->process, question->budget, watch_entry,
                                            &walk};
    explore(&exploration, start);
    if (walk.has_state) {
        const struct symbolic_state *state = &walk.state;
        walk.prologue.by_frame_pointer =
            row_from_entry(question, state, frame_pointer_of(arch, state));
        walk.prologue.by_stack_pointer = row_from_entry(question, state, arch->sp_register);
        /* Thumb code has no frame record: its frame pointer, r7, points at the locals. */
        if (arch->thumb_status_bit && start & 1 && !walk.prologue.by_frame_pointer)
            walk.prologue.by_other_pointer = row_from_entry(question, state, THUMB_FRAME_POINTER);
    }
    return walk.prologue;
}

struct departure {
    const struct question *question;
    const struct row *by_return, *by_tail_call;
};

static struct register_rule rule_of(struct symbolic_value term)
{
    if (term.kind == TERM_UNKNOWN || term.base == NO_REGISTER || term.addend != 0)
        return lost;
    return (struct register_rule){.kind = term.kind == TERM_SUM ? REGISTER_SUM : REGISTER_STORED,
                                  .base = term.base,
                                  .offset = term.offset};
}

/* Past a call that never returns lies the next function, which also leads to a return; but that
 * one leaves the stack as it was at the call, where our own function's releases a frame. */
static bool releases_frame(const struct question *question, const struct code_path *path,
                           struct symbolic_value sp)
{
    const struct arch *arch = question->process->arch;
    struct symbolic_value initial = term_initial(arch->sp_register);
    int64_t pushed = arch_pushed_size(arch);
    if (path->has_called && path->sp_at_call.kind == sp.kind && path->sp_at_call.base == sp.base &&
        difference(sp.offset, path->sp_at_call.offset) <= pushed)
        return false;
    if (sp.base != initial.base)
        return true;
    return question->interrupted ? sp.offset >= pushed : sp.offset > pushed;
}

static const struct row *row_at_exit(const struct question *question, const struct code_path *path,
                                     struct symbolic_value sp, struct symbolic_value return_address)
{
    const struct arch *arch = question->process->arch;
    /* s390x reloads its stack pointer from the caller's frame, beside the return address. */
    if (sp.kind == TERM_STORED && arch->cfa_above_sp && return_address.kind == TERM_STORED)
        sp = (struct symbolic_value){
            TERM_SUM, return_address.base,
            difference(return_address.offset, arch->frame_record.return_address_at), 0};
    struct register_rule saved[REGISTER_SLOTS];
    struct row row = {
        .cfa = rule_of(sp), .return_address = rule_of(return_address), .saved = saved};
    /* GCC's x86 code that realigns the stack keeps the old stack pointer in its frame. */
    if (sp.kind == TERM_STORED && sp.base == arch->frame_record.base_register &&
        arch_pushed_size(arch))
        row.return_address = pushed_return_address(arch);
    else if (sp.kind == TERM_STORED)
        return NULL;
    if (row.cfa.kind == REGISTER_LOST || row.return_address.kind == REGISTER_LOST ||
        !releases_frame(question, path, sp))
        return NULL;
    row.cfa.offset = difference(row.cfa.offset, -arch->cfa_above_sp);
    for (int slot = 0; slot < TARGET_SLOT; slot++)
        if (arch->callee_saved & REGISTER_BIT(slot) && slot != arch->sp_register)
            add_saved(&row, slot, rule_of(path->state.registers[slot]));
    return row_copy(&row, question->arena);
}

/* An indirect jump is a tail call if the frame has just been released, or if this is a stub that
 * never had one. Otherwise it is a switch, and says nothing. */
static const struct row *row_at_tail_call(const struct question *question,
                                          const struct code_path *path)
{
    enum { LONGEST_STUB = 6 };
    const struct arch *arch = question->process->arch;
    struct symbolic_value sp = path->state.registers[arch->sp_register];
    struct symbolic_value target = path->state.registers[TARGET_SLOT];
    bool is_stub =
        path->length <= LONGEST_STUB && target.kind == TERM_STORED && target.base == NO_REGISTER;
    if (sp.kind != TERM_SUM || !(is_stub || has_frame(arch, &path->state)))
        return NULL;
    if (!arch->pushes_return_address)
        return row_at_exit(question, path, sp, path->state.registers[arch->link_register]);
    struct symbolic_value return_address = {TERM_STORED, sp.base, sp.offset, 0};
    sp.offset = difference(sp.offset, -arch_pushed_size(arch));
    return row_at_exit(question, path, sp, return_address);
}

static bool watch_departure(void *data, enum event event, const struct code_path *path)
{
    struct departure *departure = data;
    const struct question *question = departure->question;
    const struct symbolic_value *registers = path->state.registers;
    if (event == EVENT_JUMPED && !departure->by_tail_call)
        departure->by_tail_call = row_at_tail_call(question, path);
    if (event == EVENT_RETURNED)
        departure->by_return =
            row_at_exit(question, path, registers[question->process->arch->sp_register],
                        registers[TARGET_SLOT]);
    return departure->by_return != NULL;
}

const struct row *prologue_undone(const struct question *question)
{
    struct departure departure = {.question = question};
    const struct exploration exploration = {question->process, question->budget, watch_departure,
                                            &departure};
    explore(&exploration, question->pc);
    return departure.by_return ? departure.by_return : departure.by_tail_call;
}
