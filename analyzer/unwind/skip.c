#include "unwind/skip.h"

#include "base/limits.h"

static bool is_stored_near_cfa(const struct register_rule *rule)
{
    return rule->kind == REGISTER_STORED && rule->base == BASE_CFA;
}

bool skip_can_follow(const struct row *row, const struct arch *arch)
{
    for (size_t i = 0; i < row->count; i++)
        if (!is_stored_near_cfa(&row->saved[i]))
            return false;
    bool base_survives = row->cfa.base == arch->sp_register ||
                         (row->cfa.base >= 0 && arch->callee_saved & REGISTER_BIT(row->cfa.base));
    return row->cfa.kind == REGISTER_SUM && base_survives && !row->signal_frame &&
           is_stored_near_cfa(&row->return_address) && row->return_address.offset < 0;
}

static struct place *caller_place(struct process *process, struct place *place, uint64_t pc)
{
    if (!place->last_caller || place->last_caller->pc != pc)
        place->last_caller = place_at(process, pc, false);
    return place->last_caller;
}

/* A failure leaves `at` in no useful state. */
static inline bool stride(struct reader *reader, const struct arch *arch, struct position *at)
{
    const struct row *row = at->place->site->row;
    struct registers *registers = &at->registers;
    if (!at->place->site->is_plain || !(registers->known & REGISTER_BIT(row->cfa.base)))
        return false;
    uint64_t cfa = registers->value[row->cfa.base] + (uint64_t)row->cfa.offset;
    uint64_t sp = cfa - (uint64_t)arch->cfa_above_sp;
    uint64_t slot = cfa + (uint64_t)row->return_address.offset;
    uint64_t callee_sp = registers->value[arch->sp_register];
    if (sp <= callee_sp || slot < callee_sp || !reader_word(reader, slot, &registers->pc))
        return false;
    registers->value[arch->sp_register] = sp;
    for (size_t i = 0; i < row->count; i++) {
        const struct register_rule *saved = &row->saved[i];
        if (!reader_word(reader, cfa + (uint64_t)saved->offset, &registers->value[saved->slot]))
            return false;
        registers->known |= REGISTER_BIT(saved->slot);
    }
    if (!arch->pushes_return_address) {
        registers->status = registers->pc & 1 ? arch->thumb_status_bit : 0;
        registers->pc = dump_code_address(reader->process->dump, registers->pc);
    }
    at->place = caller_place(reader->process, at->place, registers->pc);
    return at->place->site->is_plain;
}

uint64_t skip_frames(struct reader *reader, struct occurrences *occurrences, uint64_t margin,
                     struct position *position)
{
    const struct arch *arch = reader->process->arch;
    struct position at = *position;
    struct position recent = at;
    while (at.depth + margin < LIMIT_FRAMES) {
        for (uint64_t end = at.depth + margin; at.depth < end; at.depth++) {
            occurrences_count(occurrences, at.place, at.depth);
            if (!stride(reader, arch, &at))
                return at.depth;
        }
        *position = recent;
        recent = at;
    }
    return at.depth;
}
