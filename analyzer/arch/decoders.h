/* Each CPU's decoder, and what they build their answers with. Call them through
 * instruction_decode(). Those for regular encodings read the bits themselves: Capstone 4 lacks
 * RISC-V and much that today's C libraries use, and loading it costs more than a whole unwind. */
#ifndef COREWISE_ARCH_DECODERS_H
#define COREWISE_ARCH_DECODERS_H

#include "arch/arch.h"

bool decode_aarch64(const struct arch *arch, const struct code *code, struct instruction *out);
bool decode_arm(const struct arch *arch, const struct code *code, struct instruction *out);
bool decode_ppc64(const struct arch *arch, const struct code *code, struct instruction *out);
bool decode_riscv64(const struct arch *arch, const struct code *code, struct instruction *out);
bool decode_s390x(const struct arch *arch, const struct code *code, struct instruction *out);
bool decode_x86(const struct arch *arch, const struct code *code, struct instruction *out);

enum direction { READS = 1, WRITES = 2, UPDATES = READS | WRITES };

/* Bits `high` down to `low` of an encoding. */
static inline int field(uint64_t word, unsigned high, unsigned low)
{
    return (int)(word >> low & ((UINT64_C(1) << (high - low + 1)) - 1));
}

static inline int64_t signed_field(uint64_t word, unsigned high, unsigned low)
{
    return sign_extend(word >> low, high - low + 1);
}

static inline bool has_bit(uint64_t word, unsigned bit)
{
    return word >> bit & 1;
}

static inline struct width width_of(int size, bool is_signed)
{
    return (struct width){(uint8_t)size, is_signed};
}

/* These take NO_REGISTER for a register that reads as zero or that we do not track. What they
 * return may be adjusted, even if it sets no register and so is not listed. */
struct action *add_sum(struct instruction *out, int slot, int base, int index, int64_t scale);
struct action *add_set(struct instruction *out, int slot, int base, int64_t offset);
struct action *add_product(struct instruction *out, int slot, int base, int index, int factor);
struct memory_operand *add_access(struct instruction *out, enum direction access, int base,
                                  int64_t displacement, int size);
/* Loads or stores `slot`, as the latest access says, `at` bytes into it. */
void add_transfer(struct instruction *out, int slot, int at, struct width width);
void mark_written(struct instruction *out, int slot);
void mark_direct(struct instruction *out, enum instruction_kind kind, uint64_t target);
struct action *mark_indirect(struct instruction *out, enum instruction_kind kind, int slot);

#endif
