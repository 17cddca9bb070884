/* A CPU's integer registers, each known or not. */
#ifndef COREWISE_ARCH_REGISTERS_H
#define COREWISE_ARCH_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* A register's slot is its DWARF number, except where arch_slot() folds a high number down. */
enum { REGISTER_SLOTS = 36, NO_REGISTER = -1 };

#define REGISTER_BIT(slot) (UINT64_C(1) << (slot))
#define REGISTER_RANGE(first, last) (REGISTER_BIT((last) + 1) - REGISTER_BIT(first))

struct registers {
    uint64_t pc;
    uint64_t status; /* the flags register; on ARM it says whether `pc` is in Thumb code */
    uint64_t known;  /* one bit a slot */
    uint64_t value[REGISTER_SLOTS];
};

/* Any slot may be asked for or set; one out of range is never known. */
static inline bool registers_get(const struct registers *registers, int slot, uint64_t *value)
{
    if (slot < 0 || slot >= REGISTER_SLOTS || !(registers->known & REGISTER_BIT(slot)))
        return false;
    *value = registers->value[slot];
    return true;
}

static inline void registers_set(struct registers *registers, int slot, uint64_t value)
{
    if (slot < 0 || slot >= REGISTER_SLOTS)
        return;
    registers->value[slot] = value;
    registers->known |= REGISTER_BIT(slot);
}

#endif
