#include "arch/effects_decoders.h"

#include <elf.h>

static const struct decoder {
    uint16_t elf_machine;
    uint8_t call_sizes[10];
    bool (*decode)(const struct arch *arch, const struct code *code, struct effects *effects);
} decoders[] = {
    {EM_X86_64, {5, 6, 2, 3, 4, 7}, effects_of_x86},
    {EM_386, {5, 6, 2, 3, 4, 7}, effects_of_x86},
    {EM_AARCH64, {4}, effects_of_aarch64},
    {EM_ARM, {4, 2}, effects_of_arm},
    {EM_RISCV, {4, 2}, effects_of_riscv},
    {EM_PPC64, {4}, effects_of_ppc64},
    {EM_S390, {6, 2, 4}, effects_of_s390x},
};

static const struct decoder *decoder_for(const struct arch *arch)
{
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (decoders[i].elf_machine == arch->elf_machine)
            return &decoders[i];
    return NULL;
}

bool effects_decode(const struct arch *arch, const struct code *code, struct effects *effects)
{
    const struct decoder *decoder = decoder_for(arch);
    memset(effects, 0, offsetof(struct effects, actions));
    if (!decoder || code->bytes.size == 0 || !decoder->decode(arch, code, effects))
        return false;
    effects->target &= UINT64_MAX >> (64 - 8 * arch->word_size);
    return true;
}

const uint8_t *effects_call_sizes(const struct arch *arch)
{
    static const uint8_t none[] = {0};
    const struct decoder *decoder = decoder_for(arch);
    return decoder ? decoder->call_sizes : none;
}

/* A decoder passes NO_REGISTER for one that is not tracked, such as a zero register. */
static void add_action(struct effects *effects, struct action action)
{
    if (action.slot != NO_REGISTER && effects->action_count < MOST_ACTIONS)
        effects->actions[effects->action_count++] = action;
}

void effects_set(struct effects *effects, int slot, int base, int64_t offset)
{
    add_action(effects, (struct action){.kind = ACTION_SET,
                                        .slot = slot,
                                        .base = base,
                                        .index = NO_REGISTER,
                                        .offset = offset});
}

void effects_combine(struct effects *effects, int slot, int base, int other, bool subtract)
{
    add_action(
        effects,
        (struct action){.slot = slot, .base = base, .index = other, .scale = subtract ? -1 : 1});
}

void effects_load(struct effects *effects, int slot, int base, int64_t offset)
{
    add_action(effects, (struct action){.kind = ACTION_LOAD,
                                        .slot = slot,
                                        .base = base,
                                        .index = NO_REGISTER,
                                        .offset = offset});
}

void effects_store(struct effects *effects, int slot, int base, int64_t offset)
{
    add_action(effects, (struct action){.kind = ACTION_STORE,
                                        .slot = slot,
                                        .base = base,
                                        .index = NO_REGISTER,
                                        .offset = offset});
}

void effects_transfer(struct effects *effects, bool load, int slot, int base, int64_t offset)
{
    (load ? effects_load : effects_store)(effects, slot, base, offset);
}

void effects_lose(struct effects *effects, int slot)
{
    if (slot != NO_REGISTER)
        effects->lost |= REGISTER_BIT(slot);
}

void effects_go_to(struct effects *effects, enum flow flow, uint64_t target)
{
    effects->flow = flow;
    effects->has_target = true;
    effects->target = target;
}

void effects_go_through(struct effects *effects, enum flow flow, int slot)
{
    effects->flow = flow;
    effects_set(effects, TARGET_SLOT, slot, 0);
}

void effects_branch(struct effects *effects, uint64_t target)
{
    effects_go_to(effects, FLOW_JUMP, target);
    effects->conditional = true;
}
