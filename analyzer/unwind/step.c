#include "unwind/step.h"

#include "unwind/signal_frame.h"

/* A stack that the core leaves out, or a frame that points at nothing? */
static enum stop why_unreadable(const struct step *step, uint64_t address)
{
    const struct dump *dump = step->process->dump;
    const struct mapping *mapping = dump_mapping_at(dump, address);
    if (mapping)
        return mapping->permits_known && !(mapping->permits & PERMIT_READ) ? STOP_STACK_CORRUPT
                                                                           : STOP_MEMORY_MISSING;
    /* Some small cores do not even list the stack. */
    uint64_t sp = frame_sp(dump->arch, step->frame);
    bool stack_unlisted = step->frame->trust == TRUST_CONTEXT && !dump_mapping_at(dump, sp) &&
                          !(dump->holds.exact_mappings && dump->holds.file_names);
    return stack_unlisted || dump->holds.few_mappings ? STOP_MEMORY_MISSING : STOP_STACK_CORRUPT;
}

enum stop step_arrive(struct step *step, enum trust trust, bool interrupted)
{
    struct process *process = step->process;
    const struct arch *arch = process->arch;
    struct physical_frame *caller = step->caller;
    struct registers *registers = &caller->registers;
    if (!interrupted && !arch->pushes_return_address) {
        registers->status = registers->pc & 1 ? arch->thumb_status_bit : 0;
        registers->pc = dump_code_address(process->dump, registers->pc);
    }
    caller->trust = trust;
    caller->interrupted = interrupted;
    /* Recursion comes back to the same place again and again. */
    bool same = registers->pc == step->place->pc && interrupted == step->frame->interrupted;
    step->caller_place = same ? step->place : place_at(process, registers->pc, interrupted);
    bool credible = registers->pc != 0 && step->caller_place->is_code != TRUTH_FALSE;
    return interrupted || credible ? STEP_TAKEN : STOP_STACK_CORRUPT;
}

enum stop step_by_row(struct step *step, const struct row *row, enum trust trust)
{
    struct physical_frame *frame = step->frame;
    struct row_outcome outcome;
    enum row_result result = row_apply(row, step->place->bias, step->reader, &frame->registers,
                                       &step->caller->registers, &outcome);
    frame->has_cfa = outcome.has_cfa;
    frame->cfa = outcome.cfa;
    step->return_address_at = outcome.return_address_at;
    step->caller_place = NULL;
    switch (result) {
    case ROW_APPLIED:
        return step_arrive(step, trust, row->signal_frame);
    case ROW_OUTERMOST:
        return STOP_OUTERMOST;
    case ROW_NEEDS_MEMORY:
        return why_unreadable(step, outcome.return_address_at);
    default:
        return STOP_NO_UNWIND_INFO;
    }
}

enum stop step_from_entry(struct step *step, enum trust trust)
{
    const struct row row = row_of_plain_frame(step->arch, 0);
    return step_by_row(step, &row, trust);
}

static enum stop step_over_signal(struct step *step)
{
    const struct signal_frame frame = {step->place->site->trampoline,
                                       frame_sp(step->arch, step->frame)};
    step->return_address_at = 0;
    step->caller_place = NULL;
    if (!signal_frame_registers(step->process, frame, &step->caller->registers))
        return why_unreadable(step, frame.address + (uint64_t)frame.layout->registers_at);
    return step_arrive(step, TRUST_CFI, true);
}

enum stop step_by_tables(struct step *step)
{
    const struct site *site = step->place->site;
    if (site->row)
        return step_by_row(step, site->row, TRUST_CFI);
    if (site->trampoline)
        return step_over_signal(step);
    step->caller_place = NULL;
    return STOP_NO_UNWIND_INFO;
}
