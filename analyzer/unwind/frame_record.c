#include "unwind/frame_record.h"

#include "unwind/inference.h"

static struct register_rule stored_at(int slot, int base, int64_t offset)
{
    return (struct register_rule){
        .kind = REGISTER_STORED, .slot = slot, .base = base, .offset = offset};
}

/* On AArch64 the record is at the bottom of a frame of unknown size, so it does not give the
 * caller's stack pointer. The caller's own row does: it says where the caller's record lies. */
static void settle_stack_pointer(struct step *step)
{
    const struct arch *arch = step->arch;
    const struct frame_record *record = &arch->frame_record;
    const struct row *row = step->caller_place->site->row;
    uint64_t base;
    if (!row || row->cfa.kind != REGISTER_SUM || row->cfa.base != arch->sp_register ||
        !registers_get(&step->caller->registers, record->base_register, &base))
        return;
    for (size_t i = 0; i < row->count; i++) {
        const struct register_rule *saved = &row->saved[i];
        if (saved->slot != record->base_register || saved->kind != REGISTER_STORED ||
            saved->base != BASE_CFA)
            continue;
        uint64_t cfa = base + (uint64_t)record->saved_base_at - (uint64_t)saved->offset;
        uint64_t sp = cfa - (uint64_t)row->cfa.offset;
        if (sp >= frame_sp(arch, step->caller))
            registers_set(&step->caller->registers, arch->sp_register, sp);
    }
}

static bool find_row(const struct step *step, struct row *row)
{
    const struct arch *arch = step->arch;
    const struct frame_record *record = &arch->frame_record;
    int base = record->base_register;
    uint64_t address, sp = frame_sp(arch, step->frame);
    if (!registers_get(&step->frame->registers, base, &address) ||
        (record->back_chain &&
         !reader_word(step->reader, sp + (uint64_t)record->saved_base_at, &address)) ||
        address < sp || address % arch->word_size != 0)
        return false;

    if (record->back_chain) {
        int64_t size = (int64_t)(address - sp + (uint64_t)arch->cfa_above_sp);
        row->cfa = (struct register_rule){.kind = REGISTER_SUM, .base = base, .offset = size};
        row->return_address =
            stored_at(NO_REGISTER, BASE_CFA, record->return_address_at - arch->cfa_above_sp);
        return true;
    }
    row->cfa =
        (struct register_rule){.kind = REGISTER_SUM,
                               .base = base,
                               .offset = record->return_address_at + (int64_t)arch->word_size};
    row->return_address = stored_at(NO_REGISTER, base, record->return_address_at);
    row->saved[row->count++] = stored_at(base, base, record->saved_base_at);
    return true;
}

/* Runtimes push return addresses that follow no call, but only into code of their own. */
static bool returns_credibly(const struct step *step)
{
    const struct site *site = step->caller_place->site;
    if (site->trampoline || inference_call(step).kind != CALL_NONE)
        return true;
    uint64_t next;
    return (!site->row || site->row_is_doubtful) && step->caller_place->is_code == TRUTH_TRUE &&
           registers_get(&step->caller->registers, step->arch->frame_record.base_register, &next) &&
           next >= frame_sp(step->arch, step->caller);
}

bool frame_record_step(struct step *step)
{
    const struct arch *arch = step->arch;
    const struct frame_record *record = &arch->frame_record;
    struct register_rule saved;
    struct row row = {.saved = &saved};
    if (!find_row(step, &row) || step_by_row(step, &row, TRUST_FRAME_POINTER) != STEP_TAKEN ||
        !inference_climbs(step) || !returns_credibly(step))
        return false;
    step->caller->registers.known &=
        REGISTER_BIT(arch->sp_register) | REGISTER_BIT(record->base_register);
    if (!arch->pushes_return_address && !record->back_chain && record->return_address_at > 0)
        settle_stack_pointer(step);
    return true;
}
