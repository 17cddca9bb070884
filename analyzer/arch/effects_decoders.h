/* The decoders behind effects_decode(), and what they build their answers with. Those for CPUs with
 * regular encodings read the bits themselves: they need a few dozen instructions, Capstone 4 has
 * no RISC-V, and loading it would cost more than a whole unwind. */
#ifndef COREWISE_ARCH_EFFECTS_DECODERS_H
#define COREWISE_ARCH_EFFECTS_DECODERS_H

#include "arch/effects.h"

bool effects_of_x86(const struct arch *arch, const struct code *code, struct effects *effects);
bool effects_of_aarch64(const struct arch *arch, const struct code *code, struct effects *effects);
bool effects_of_arm(const struct arch *arch, const struct code *code, struct effects *effects);
bool effects_of_riscv(const struct arch *arch, const struct code *code, struct effects *effects);
bool effects_of_ppc64(const struct arch *arch, const struct code *code, struct effects *effects);
bool effects_of_s390x(const struct arch *arch, const struct code *code, struct effects *effects);

void effects_set(struct effects *effects, int slot, int base, int64_t offset);
void effects_combine(struct effects *effects, int slot, int base, int other, bool subtract);
void effects_load(struct effects *effects, int slot, int base, int64_t offset);
void effects_store(struct effects *effects, int slot, int base, int64_t offset);
void effects_transfer(struct effects *effects, bool load, int slot, int base, int64_t offset);
void effects_lose(struct effects *effects, int slot);
void effects_go_to(struct effects *effects, enum flow flow, uint64_t target);
void effects_go_through(struct effects *effects, enum flow flow, int slot);
void effects_branch(struct effects *effects, uint64_t target);

/* Bits `high` down to `low` of an encoding. */
static inline int field(uint64_t word, unsigned high, unsigned low)
{
    return (int)(word >> low & ((UINT64_C(1) << (high - low + 1)) - 1));
}

static inline int64_t signed_field(uint64_t word, unsigned high, unsigned low)
{
    return sign_extend(word >> low, high - low + 1);
}

#endif
